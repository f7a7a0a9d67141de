use super::*;

on_every_store![
    an_edit_changes_only_what_it_names,
    an_edit_is_told_to_the_taker,
    a_takers_claims_follow_the_jobs_resources,
    a_taker_loses_a_job_that_now_comes_after_another,
    an_edit_cannot_make_a_cycle,
    an_edit_frees_a_job_of_one_that_was_cancelled,
    only_an_unfinished_job_is_edited_and_only_by_whoever_is_in_charge,
    a_cancelled_job_can_be_reopened_and_a_failed_one_cancelled,
    every_job_behind_a_cancelled_one_is_stuck_and_names_it,
];

fn chain(world: &World) -> blocking::SessionClient {
    let lead = world.agent("lead");
    let plan = [keyed("a").resources(["a"]), keyed("b").after(["a"]), keyed("c").after(["b"])];
    lead.call(ApplyPlan::new().jobs(plan)).unwrap();
    lead
}

fn an_edit_changes_only_what_it_names(world: World) {
    let lead = world.agent("lead");
    add(&lead, keyed("a").description("Old").criteria("Green").labels(["db"]));
    world.advance(MINUTE);
    let edit = EditJob::new("a").title("New").description("").priority(0).queue("docs");
    let job = lead.call(edit).unwrap().job;
    assert_eq!((job.title.as_str(), job.description, job.priority), ("New", None, 0));
    assert_eq!((job.criteria.as_deref(), job.labels), (Some("Green"), vec!["db".to_owned()]));
    assert_eq!(job.updated_at.since(job.added_at).as_secs(), MINUTE);
    assert_eq!(why_not(&lead), NoJob::NoSuchQueue);
    assert!(lead.call(TakeJob::new().queue("docs")).unwrap().job.is_some());
}

fn an_edit_is_told_to_the_taker(world: World) {
    let lead = chain(&world);
    let worker = world.agent("worker");
    let job = take(&worker);
    lead.call(EditJob::new("a").criteria("Also on Windows")).unwrap();
    assert!(only_notice(&worker).contains("Changed: criteria"));
    worker.call(job.submit("Done")).unwrap();
    assert_eq!(peek(&worker), []);
}

fn a_takers_claims_follow_the_jobs_resources(world: World) {
    let lead = chain(&world);
    take(&world.agent("worker"));
    lead.call(AcquireClaim::new("held")).unwrap();
    let to = |resource: &str| lead.call(EditJob::new("a").resources(vec![resource.to_owned()]));
    assert_eq!(code(to("held")), ErrorCode::Conflict);
    to("z").unwrap();
    let mut claimed = world.claimed();
    claimed.sort();
    assert_eq!(claimed, ["file:held", "file:z"]);
}

fn a_taker_loses_a_job_that_now_comes_after_another(world: World) {
    let lead = chain(&world);
    let worker = world.agent("worker");
    take(&worker);
    let first = add_plain(&lead, "Forgotten");
    let job = lead.call(EditJob::new("a").after(vec![first])).unwrap().job;
    assert_eq!((job.status, job.failures, world.claimed().len()), (Waiting, 0, 0));
    assert!(only_notice(&worker).contains("stop work"));
}

fn an_edit_cannot_make_a_cycle(world: World) {
    let lead = chain(&world);
    for earlier in ["a", "c"] {
        assert_eq!(field(lead.call(EditJob::new("a").after(vec![earlier.into()]))), "after");
    }
    assert_eq!(world.named("a").status, Ready);
}

fn an_edit_frees_a_job_of_one_that_was_cancelled(world: World) {
    let lead = chain(&world);
    decide(&lead, &"a".into(), JobDecision::Cancel).unwrap();
    assert_eq!(lead.call(EditJob::new("b").after(Vec::new())).unwrap().job.status, Ready);
    assert_eq!((world.named("c").stuck, peek(&lead)), (false, vec![]));
}

fn only_an_unfinished_job_is_edited_and_only_by_whoever_is_in_charge(world: World) {
    let lead = chain(&world);
    let worker = world.agent("worker");
    let job = take(&worker);
    assert_eq!(code(worker.call(EditJob::new("a").title("Easier"))), ErrorCode::Forbidden);
    worker.call(job.submit("Done")).unwrap();
    assert_eq!(code(lead.call(EditJob::new("a").title("Harder"))), ErrorCode::Conflict);
}

fn a_cancelled_job_can_be_reopened_and_a_failed_one_cancelled(world: World) {
    let lead = chain(&world);
    use_up_attempts(&world.agent("worker"));
    assert_eq!(decide(&lead, &"a".into(), JobDecision::Cancel).unwrap().status, Cancelled);
    assert_eq!(decide(&lead, &"a".into(), JobDecision::Reopen).unwrap().status, Ready);
    assert_eq!([(); 3].map(|()| do_next(&lead).title), ["a", "b", "c"]);
}

fn every_job_behind_a_cancelled_one_is_stuck_and_names_it(world: World) {
    let lead = chain(&world);
    let causes = || ["b", "c"].map(|key| world.named(key).stuck_behind);
    decide(&lead, &"a".into(), JobDecision::Cancel).unwrap();
    assert_eq!(causes(), [Some("a".to_owned()), Some("a".to_owned())]);
    decide(&lead, &"a".into(), JobDecision::Reopen).unwrap();
    assert_eq!(causes(), [None, None]);
}
