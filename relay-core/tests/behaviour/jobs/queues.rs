use super::*;

on_every_store![
    a_paused_queue_gives_no_job_and_work_in_hand_goes_on,
    a_queue_limits_the_jobs_that_are_taken_at_once,
    takes_stop_at_a_queues_budget_and_its_person_is_told,
    a_budget_can_be_of_tokens,
];

fn configure(world: &World, change: impl FnOnce(ConfigureQueue) -> ConfigureQueue) {
    world.owner().call(change(ConfigureQueue::new("default"))).unwrap();
}

fn start(world: &World) -> (blocking::SessionClient, blocking::SessionClient, Job) {
    world.team.call(ApplyPlan::new().jobs(["a", "b"].map(keyed))).unwrap();
    let [busy, idle] = world.agents(["busy", "idle"]);
    let job = take(&busy);
    (busy, idle, job)
}

fn a_paused_queue_gives_no_job_and_work_in_hand_goes_on(world: World) {
    let (busy, idle, job) = start(&world);
    configure(&world, |queue| queue.paused(true));
    assert_eq!(why_not(&idle), NoJob::Paused);
    assert_eq!(code(idle.call(TakeJob::new().job_id("b"))), ErrorCode::Conflict);
    assert_eq!(busy.call(job.submit("Done")).unwrap().job.status, Done);
    configure(&world, |queue| queue.paused(false));
    assert!(only_notice(&idle).contains("is ready"));
}

fn a_queue_limits_the_jobs_that_are_taken_at_once(world: World) {
    let (busy, idle, job) = start(&world);
    configure(&world, |queue| queue.max_taken(1));
    assert_eq!(why_not(&idle), NoJob::Full);
    busy.call(job.submit("Done")).unwrap();
    assert!(only_notice(&idle).contains("is ready"));
}

fn takes_stop_at_a_queues_budget_and_its_person_is_told(world: World) {
    let (busy, idle, job) = start(&world);
    configure(&world, |queue| queue.budget(1.0));
    for _ in 0..11 {
        busy.call(job.step(JobStep::Progress).usage(Spend::new(0, 0, 0.1))).unwrap();
    }
    assert_eq!(why_not(&idle), NoJob::OverBudget);
    assert!(only_notice(&world.owner()).contains("reached its budget"));
    configure(&world, |queue| queue.budget(2.0));
    assert_eq!((take(&idle).title.as_str(), peek(&world.owner())), ("b", vec![]));
}

fn a_budget_can_be_of_tokens(world: World) {
    let (busy, _, job) = start(&world);
    configure(&world, |queue| queue.token_budget(1_000));
    let submit = job.submit("Done").usage(Spend::new(900, 100, 0.0)).next(TakeJob::new());
    assert_eq!(busy.call(submit).unwrap().next.unwrap().reason, Some(NoJob::OverBudget));
}

#[test]
fn a_queue_is_listed_only_while_it_has_a_job_or_a_setting() {
    let world = World::memory();
    add_plain(&world.agent("lead"), "Keeps the workspace");
    let spare = || ConfigureQueue::new("spare");
    for (set, unset) in [
        (spare().paused(true), spare().paused(false)),
        (spare().max_taken(1), spare().max_taken(0)),
    ] {
        world.team.call(set).unwrap();
        assert_eq!(world.backlog().queues.len(), 2);
        world.team.call(unset).unwrap();
        assert_eq!(world.backlog().queues.len(), 1);
    }
}
