use super::*;

on_every_store![
    a_job_keeps_each_attempts_worker_times_and_cause,
    a_job_keeps_each_note_and_attachment_with_its_writer_and_round,
    usage_is_summed_by_job_worker_and_queue,
    usage_that_is_no_amount_is_refused,
];

fn a_job_keeps_each_attempts_worker_times_and_cause(world: World) {
    add(&world.owner(), keyed("a"));
    let first = world.agent("first");
    let job = take(&first);
    world.advance(MINUTE);
    fail(&first, &job);
    take(&world.mortal("second", 1));
    world.kill(1);
    world.run_for(MINUTE);
    do_next(&world.agent("third"));
    let attempts = world.restarted().named("a").attempts;
    let told: Vec<_> = attempts
        .iter()
        .map(|it| format!("{} {}", it.handle.as_ref().unwrap(), it.end.unwrap()))
        .collect();
    assert_eq!(told, ["first failed", "second died", "third submitted"]);
    assert_eq!(attempts[0].ended_at.unwrap().since(attempts[0].started_at).as_secs(), MINUTE);
}

fn a_job_keeps_each_note_and_attachment_with_its_writer_and_round(world: World) {
    let [lead, worker] = world.agents(["lead", "worker"]);
    add(&lead, keyed("a").review(true));
    let job = take(&worker);
    worker.call(job.submit("One").attachments([("first.diff", "+1")])).unwrap();
    lead.call(DecideJob::new("a", JobDecision::Revise).note("Add a test")).unwrap();
    worker.call(job.submit("Two").note("Tested")).unwrap();
    let notes = world.team.call(ReadJob::new("a")).unwrap().notes;
    let told: Vec<_> = notes
        .iter()
        .map(|it| format!("{} {} {}", it.handle.as_ref().unwrap(), it.kind, it.round))
        .collect();
    assert_eq!(told, ["worker submit 1", "lead revise 1", "worker submit 2"]);
    assert_eq!(notes[0].attachments[0].name, "first.diff");
    assert_eq!(notes[1].evidence.as_deref(), Some("One"));
}

fn usage_is_summed_by_job_worker_and_queue(world: World) {
    world.team.call(ApplyPlan::new().jobs([keyed("a"), keyed("b").queue("docs")])).unwrap();
    let [first, second] = world.agents(["first", "second"]);
    let spent =
        |times: u32| Spend::new(u64::from(times) * 100, u64::from(times), f64::from(times) / 10.0);
    let step = |worker: &Client, key, step| {
        let step = take_named(worker, key)
            .step(step)
            .evidence("So")
            .usage(spent(1))
            .request_id(format!("{key} {step}"));
        worker.call(step.clone()).unwrap();
        worker.call(step).unwrap();
    };
    step(&first, "a", JobStep::Fail);
    step(&second, "a", JobStep::Submit);
    step(&second, "b", JobStep::Submit);
    let mut backlog = world.restarted().backlog();
    backlog.workers.sort_by(|a, b| a.handle.cmp(&b.handle));
    assert_eq!((world.named("a").usage, backlog.usage), (spent(2), spent(3)));
    assert_eq!([backlog.workers[0].usage, backlog.workers[1].usage], [spent(1), spent(2)]);
    assert_eq!([backlog.queues[0].usage, backlog.queues[1].usage], [spent(2), spent(1)]);
}

fn usage_that_is_no_amount_is_refused(world: World) {
    let worker = world.agent("worker");
    add(&worker, keyed("a"));
    let job = take(&worker);
    for cost in [-1.0, f64::NAN, f64::INFINITY] {
        assert_eq!(
            field(worker.call(job.submit("Done").usage(Spend::new(0, 0, cost)))),
            "usage.cost"
        );
    }
}
