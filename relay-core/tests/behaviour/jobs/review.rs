use relay_core::{JobDecision::*, blocking::SessionClient};

use super::*;

on_every_store![
    reviewed_work_is_done_only_once_it_is_accepted,
    work_that_is_sent_back_returns_to_its_taker,
    work_that_is_sent_back_is_ready_if_its_taker_has_gone,
    work_that_is_sent_back_is_ready_if_its_resources_are_held,
    a_cancelled_jobs_taker_is_told_and_fenced,
    a_retry_gives_a_failed_job_all_of_its_attempts,
    a_decision_that_does_not_fit_the_status_is_a_conflict,
];

fn submitted(world: &World) -> (SessionClient, SessionClient, Job) {
    let [lead, worker] = world.agents(["lead", "worker"]);
    add(&lead, AddJob::new("Work").review(true).resources(["a"]));
    let job = do_next(&worker);
    (lead, worker, job)
}

fn reviewed_work_is_done_only_once_it_is_accepted(world: World) {
    let (lead, _, job) = submitted(&world);
    let later = add(&lead, AddJob::new("Later").after([&job.id]));
    world.run_for(DAY);
    assert_eq!((world.job(&job.id).status, world.job(&later).status), (Submitted, Waiting));
    assert!(only_notice(&lead).contains("accept or revise"));
    assert_eq!(decide(&lead, &job.id, Accept).unwrap().status, Done);
    assert_eq!(world.job(&later).status, Ready);
}

fn work_that_is_sent_back_returns_to_its_taker(world: World) {
    let (lead, worker, job) = submitted(&world);
    let back = lead.call(DecideJob::new(&job.id, Revise).note("Add a test")).unwrap().job;
    assert_eq!((back.status, back.attempt, back.taker.as_ref()), (Taken, 1, Some(worker.id())));
    assert_eq!(world.claimed(), ["file:a"]);
    assert!(only_notice(&worker).contains("Add a test"));
    assert_eq!(worker.call(job.submit("With a test")).unwrap().job.status, Submitted);
}

fn work_that_is_sent_back_is_ready_if_its_taker_has_gone(world: World) {
    let (lead, worker, job) = submitted(&world);
    worker.call(Close::new()).unwrap();
    assert_eq!(world.job(&job.id).status, Submitted);
    lead.call(DecideJob::new(&job.id, Revise).note("Add a test")).unwrap();
    let next = take(&world.agent("next"));
    assert_eq!((next.attempt, next.failures, next.note.as_deref()), (2, 0, Some("Add a test")));
}

fn work_that_is_sent_back_is_ready_if_its_resources_are_held(world: World) {
    let (lead, _, job) = submitted(&world);
    world.agent("other").call(AcquireClaim::new("a")).unwrap();
    assert_eq!(decide(&lead, &job.id, Revise).unwrap().status, Ready);
}

fn a_cancelled_jobs_taker_is_told_and_fenced(world: World) {
    let [lead, worker] = world.agents(["lead", "worker"]);
    add(&lead, AddJob::new("Work").resources(["a"]));
    let job = take(&worker);
    assert_eq!(decide(&lead, &job.id, Cancel).unwrap().status, Cancelled);
    assert!(only_notice(&worker).contains("stop work"));
    assert_eq!(world.claimed(), [""; 0]);
    assert_eq!(code(worker.call(job.submit("Done"))), ErrorCode::Conflict);
}

fn a_retry_gives_a_failed_job_all_of_its_attempts(world: World) {
    let [lead, worker] = world.agents(["lead", "worker"]);
    let id = add_plain(&lead, "Work");
    use_up_attempts(&worker);
    assert_eq!(decide(&lead, &id, Retry).unwrap().status, Ready);
    use_up_attempts(&worker);
    assert_eq!((world.job(&id).status, world.job(&id).attempt), (Failed, 6));
}

fn a_decision_that_does_not_fit_the_status_is_a_conflict(world: World) {
    let lead = world.agent("lead");
    let id = add_plain(&lead, "Work");
    for decision in [Accept, Revise, Retry] {
        assert_eq!(code(decide(&lead, &id, decision)), ErrorCode::Conflict);
    }
    do_next(&lead);
    assert_eq!(code(decide(&lead, &id, Cancel)), ErrorCode::Conflict);
}
