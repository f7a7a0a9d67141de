use relay_core::PlanChange::{Added, Changed, Finished, Unchanged};

use super::*;

on_every_store![
    a_plan_is_added_in_any_order_in_one_commit,
    a_plan_holds_up_to_a_thousand_jobs,
    a_plan_applied_again_changes_what_differs_and_says_which,
    a_dry_run_only_says,
    a_bad_plan_names_its_job_and_field_and_changes_nothing,
    a_plan_cannot_close_a_cycle_through_a_job_that_it_does_not_name,
    a_plan_cannot_change_anothers_job,
    a_key_is_unique_and_works_wherever_an_id_does,
    a_script_adds_a_few_hundred_jobs_at_once,
    jobs_are_found_by_label_and_by_words,
    jobs_are_counted_by_status_and_queue,
    a_plan_replaces_a_jobs_attachment_only_if_that_has_changed,
];

fn apply<const N: usize>(author: &Client, jobs: [AddJob; N]) -> Result<Vec<PlanChange>> {
    let applied = author.call(ApplyPlan::new().jobs(jobs))?;
    Ok(applied.jobs.into_iter().map(|job| job.change).collect())
}

fn a_plan_is_added_in_any_order_in_one_commit(world: World) {
    let (world, store) = world.faulty();
    let lead = world.agent("lead");
    store.plan([]);
    let plan = [keyed("page").after(["api"]), keyed("api").after(["schema"]), keyed("schema")];
    assert_eq!(apply(&lead, plan).unwrap(), [Added; 3]);
    assert_eq!(store.script().write_locks, 1);
    assert_eq!([(); 3].map(|()| do_next(&lead).title), ["schema", "api", "page"]);
}

fn a_plan_holds_up_to_a_thousand_jobs(world: World) {
    let chain = |length: usize| {
        let job = |n: usize| {
            keyed(&format!("j{n}")).after((n + 1 < length).then(|| format!("j{}", n + 1)))
        };
        ApplyPlan::new().jobs((0..length).map(job))
    };
    assert_eq!(field(world.team.call(chain(1_001))), "jobs");
    world.team.call(chain(1_000)).unwrap();
    decide(&world.team.as_host(), &"j999".into(), JobDecision::Cancel).unwrap();
    assert_eq!(world.named("j0").stuck_behind.as_deref(), Some("j999"));
    assert_eq!(world.backlog().counts.stuck, 999);
}

fn a_plan_applied_again_changes_what_differs_and_says_which(world: World) {
    let lead = world.agent("lead");
    apply(&lead, ["done", "same", "differs", "unnamed"].map(keyed)).unwrap();
    do_next(&lead);
    let again = [
        keyed("done").priority(0),
        keyed("same"),
        keyed("differs").description("More").after(["new"]),
        keyed("new"),
    ];
    let applied = lead.call(ApplyPlan::new().jobs(again)).unwrap().jobs;
    let changes: Vec<_> = applied.iter().map(|job| job.change).collect();
    assert_eq!(changes, [Finished, Unchanged, Changed, Added]);
    assert_eq!(applied[2].fields, ["description", "after"]);
    assert_eq!(world.named("done").priority, 2);
    assert_eq!([world.named("differs").status, world.named("unnamed").status], [Waiting, Ready]);
}

fn a_dry_run_only_says(world: World) {
    let lead = world.agent("lead");
    apply(&lead, [keyed("old")]).unwrap();
    let before = (world.backlog(), world.named("old"), world.events());
    let plan = ApplyPlan::new().jobs([keyed("old").priority(0), keyed("new")]).dry_run(true);
    let said = lead.call(plan).unwrap().jobs;
    assert_eq!([said[0].change, said[1].change], [Changed, Added]);
    assert_eq!((world.backlog(), world.named("old"), world.events()), before);
}

fn a_bad_plan_names_its_job_and_field_and_changes_nothing(world: World) {
    let lead = world.agent("lead");
    let before = world.dump();
    for (bad, field, words) in [
        (keyed("b").after(["b"]), "jobs[1].after", "b after b"),
        (keyed("b").after(["nothing"]), "jobs[1].after", "no job \"nothing\""),
        (keyed("a"), "jobs[1].key", "two jobs"),
        (keyed("b c"), "jobs[1].key", "letters"),
        (keyed("b").priority(9), "jobs[1].priority", "job \"b\""),
        (keyed("b").reviewer("nobody"), "jobs[1].reviewer", "nobody"),
        (AddJob::new("No key"), "jobs[1].key", "job 2"),
    ] {
        let error = apply(&lead, [keyed("a"), bad]).unwrap_err();
        assert_eq!(error.details().field.as_deref(), Some(field), "{error}");
        assert!(error.message().contains(words), "{error}");
    }
    assert_eq!(world.dump(), before);
}

fn a_plan_cannot_close_a_cycle_through_a_job_that_it_does_not_name(world: World) {
    let lead = world.agent("lead");
    apply(&lead, [keyed("a"), keyed("b").after(["a"])]).unwrap();
    let error = apply(&lead, [keyed("a").after(["c"]), keyed("c").after(["b"])]).unwrap_err();
    assert!(error.message().contains("a after c after b after a"), "{error}");
}

fn a_plan_cannot_change_anothers_job(world: World) {
    let [lead, other] = world.agents(["lead", "other"]);
    apply(&lead, [keyed("a")]).unwrap();
    assert_eq!(code(apply(&other, [keyed("a").priority(0)])), ErrorCode::Forbidden);
    assert_eq!(apply(&world.owner(), [keyed("a").priority(0)]).unwrap(), [Changed]);
}

fn a_key_is_unique_and_works_wherever_an_id_does(world: World) {
    let [lead, worker] = world.agents(["lead", "worker"]);
    let id = add(&lead, keyed("schema").review(true));
    assert_eq!(code(lead.call(keyed("schema"))), ErrorCode::Conflict);
    assert_eq!(world.job(&id).key.as_deref(), Some("schema"));
    assert_eq!(world.job(&add(&lead, AddJob::new("Later").after(["schema"]))).after, [id]);
    lead.call(EditJob::new("schema").priority(1)).unwrap();
    take_named(&worker, "schema");
    worker.call(StepJob::new("schema", 1, JobStep::Submit).evidence("Done")).unwrap();
    lead.call(DecideJob::new("schema", JobDecision::Accept)).unwrap();
    assert!(lead.call(PollJobs::new().job_ids(["schema"])).unwrap().is_over);
}

fn a_script_adds_a_few_hundred_jobs_at_once(world: World) {
    let lead = world.agent("lead");
    (0..300).for_each(|_| drop(add_plain(&lead, "Step")));
    send_note(&lead, "owner", "Adding them used none of my mail");
}

fn jobs_are_found_by_label_and_by_words(world: World) {
    let plan = [
        keyed("a").labels(["Backend"]).description("Scope logins by tenant"),
        keyed("b").labels(["backend", "urgent"]),
        keyed("c").criteria("Each tenant has its own logins"),
    ];
    apply(&world.owner(), plan).unwrap();
    let found = |list: ListJobs| -> String {
        world.team.call(list).unwrap().jobs.into_iter().map(|job| job.title).collect()
    };
    assert_eq!(found(ListJobs::new().label("BACKEND")), "ab");
    assert_eq!(found(ListJobs::new().query("Tenant logins")), "ac");
    assert_eq!(found(ListJobs::new().query("tenant").label("backend")), "a");
}

fn jobs_are_counted_by_status_and_queue(world: World) {
    let lead = world.agent("lead");
    apply(&lead, [keyed("a"), keyed("b"), keyed("c").after(["b"]), keyed("d").queue("docs")])
        .unwrap();
    do_next(&lead);
    take(&lead);
    let Backlog { counts, queues, .. } = world.restarted().backlog();
    assert_eq!((counts.done, counts.taken, counts.waiting, counts.ready), (1, 1, 1, 1));
    let queues: Vec<_> = queues.iter().map(|it| (it.name.as_str(), it.counts.total())).collect();
    assert_eq!(queues, [("default", 3), ("docs", 1)]);
}

fn a_plan_replaces_a_jobs_attachment_only_if_that_has_changed(world: World) {
    let lead = world.agent("lead");
    let plan = |text: &str| [keyed("a").attachments([NewAttachment::new("spec", text)])];
    let changes = ["One", "One", "Other"].map(|text| apply(&lead, plan(text)).unwrap()[0]);
    assert_eq!(changes, [Added, Unchanged, Changed]);
    assert_eq!(world.named("a").attachments.last().unwrap().bytes, 5);
}
