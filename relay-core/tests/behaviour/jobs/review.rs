use relay_core::{JobDecision::*, blocking::SessionClient};
use serde_json::json;

use super::*;
use crate::retention::acknowledge_all;

on_every_store![
    reviewed_work_is_done_only_once_it_is_accepted,
    work_that_is_sent_back_returns_to_its_taker,
    work_that_is_sent_back_is_ready_if_its_taker_has_gone,
    claims_last_until_the_work_is_accepted,
    a_decision_on_an_earlier_submission_is_a_conflict,
    a_decision_that_names_no_submission_cannot_accept_unread_work,
    a_named_reviewer_is_told_and_decides,
    a_review_waits_for_a_person_once_its_judge_has_gone,
    a_briefing_lists_the_reviews_that_are_owed,
    no_session_accepts_its_own_work,
    the_notice_of_a_submission_goes_once_it_is_judged,
    a_repeated_submit_says_how_the_job_stands_now,
    a_later_job_is_given_nothing_from_an_attempt_that_failed,
    accepted_work_that_must_land_goes_only_to_a_worker_that_lands,
    a_cancelled_jobs_taker_is_told_and_fenced,
    a_retry_gives_a_failed_job_all_of_its_attempts,
    a_decision_that_does_not_fit_the_status_is_a_conflict,
    a_verdict_with_no_note_does_not_quote_the_workers_own,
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

fn claims_last_until_the_work_is_accepted(world: World) {
    let (lead, worker, job) = submitted(&world);
    worker.call(Close::new()).unwrap();
    world.run_for(DAY);
    let other = world.agent("other");
    assert_eq!(code(other.call(AcquireClaim::new("a").take_over(true))), ErrorCode::Conflict);
    decide(&lead, &job.id, Accept).unwrap();
    other.call(AcquireClaim::new("a")).unwrap();
}

/// Has a person send the work back, and its worker hand in other work.
fn resubmit(world: &World, worker: &SessionClient, job: &Job) -> Job {
    decide(&world.owner(), &job.id, Revise).unwrap();
    worker.call(job.submit("Never read")).unwrap().job
}

fn a_decision_on_an_earlier_submission_is_a_conflict(world: World) {
    let (lead, worker, read) = submitted(&world);
    let latest = resubmit(&world, &worker, &read);
    for decision in [Accept, Revise, Cancel] {
        assert_eq!(code(lead.call(read.decide(decision))), ErrorCode::Conflict);
    }
    assert_eq!(lead.call(latest.decide(Accept)).unwrap().job.status, Done);
}

fn a_decision_that_names_no_submission_cannot_accept_unread_work(world: World) {
    let (lead, worker, read) = submitted(&world);
    resubmit(&world, &worker, &read);
    assert_eq!(code(decide(&lead, &read.id, Accept)), ErrorCode::Conflict);
    assert_eq!(decide(&world.owner(), &read.id, Accept).unwrap().status, Done);
}

fn a_named_reviewer_is_told_and_decides(world: World) {
    let [lead, worker, critic] = world.agents(["lead", "worker", "critic"]);
    let id = add(&lead, AddJob::new("Work").reviewer("critic"));
    assert_eq!(do_next(&worker).status, Submitted);
    assert_eq!(peek(&lead), []);
    assert!(only_notice(&critic).contains("accept or revise"));
    assert_eq!(code(decide(&critic, &id, Cancel)), ErrorCode::Forbidden);
    assert_eq!(decide(&critic, &id, Accept).unwrap().status, Done);
    assert!(only_notice(&lead).contains("is done"));
}

fn a_review_waits_for_a_person_once_its_judge_has_gone(world: World) {
    let (lead, _, job) = submitted(&world);
    assert_eq!(world.backlog().for_a_person, []);
    lead.call(Leave::new()).unwrap();
    assert_eq!(world.backlog().for_a_person[0].id, job.id);
}

fn a_briefing_lists_the_reviews_that_are_owed(world: World) {
    let (lead, worker, job) = submitted(&world);
    acknowledge_all(&lead);
    let names_it = |client: &Client| {
        format!("{:?}", client.call(Brief::new()).unwrap()).contains(job.id.as_str())
    };
    assert!(names_it(&lead));
    decide(&lead, &job.id, Accept).unwrap();
    assert!(!names_it(&lead) && !names_it(&worker));
}

fn no_session_accepts_its_own_work(world: World) {
    let lead = world.agent("lead");
    let id = add(&lead, AddJob::new("Work").review(true));
    do_next(&lead);
    assert_eq!(code(decide(&lead, &id, Accept)), ErrorCode::Forbidden);
    assert_eq!(world.backlog().for_a_person[0].id, id);
    assert!(only_notice(&world.owner()).contains("accept or revise"));
}

fn the_notice_of_a_submission_goes_once_it_is_judged(world: World) {
    let (lead, _, job) = submitted(&world);
    decide(&world.owner(), &job.id, Revise).unwrap();
    assert_eq!(peek(&lead), []);
}

fn a_repeated_submit_says_how_the_job_stands_now(world: World) {
    let [lead, worker] = world.agents(["lead", "worker"]);
    let id = add(&lead, AddJob::new("Work").review(true));
    let submit = take(&worker).submit("Green").request_id("1");
    assert!(!worker.call(submit.clone()).unwrap().replayed);
    decide(&lead, &id, Revise).unwrap();
    let again = worker.call(submit).unwrap();
    assert_eq!((again.job.status, again.replayed), (Taken, true));
}

fn a_later_job_is_given_nothing_from_an_attempt_that_failed(world: World) {
    let [lead, first, second] = world.agents(["lead", "first", "second"]);
    add(&lead, keyed("pick"));
    add(&lead, keyed("use").after(["pick"]));
    let wrong = take(&first).step(JobStep::Fail).data(json!({"port": 80}));
    first.call(wrong.attachments([("wrong.diff", "+80")])).unwrap();
    second.call(take(&second).submit("8443").attachments([("right.diff", "+8443")])).unwrap();
    let [earlier] = lead.call(TakeJob::new()).unwrap().earlier.try_into().unwrap();
    let attached: Vec<_> = earlier.attachments.iter().map(|it| it.name.as_str()).collect();
    assert_eq!((earlier.data, attached), (None, vec!["right.diff"]));
}

fn accepted_work_that_must_land_goes_only_to_a_worker_that_lands(world: World) {
    let [lead, worker] = world.agents(["lead", "worker"]);
    let id = add(&lead, AddJob::new("Work").review(true).resources(["a"]));
    worker.call(take(&worker).submit("Green").to_land(true)).unwrap();
    assert_eq!(decide(&lead, &id, Accept).unwrap().status, JobStatus::Landing);
    assert_eq!((try_take(&worker), world.claimed().len()), (None, 1));
    let job = worker.call(TakeJob::new().lands(true)).unwrap().job.unwrap();
    assert_eq!(worker.call(job.step(JobStep::Land)).unwrap().job.status, Done);
    assert_eq!(world.claimed(), [""; 0]);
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

fn a_verdict_with_no_note_does_not_quote_the_workers_own(world: World) {
    let [lead, worker] = world.agents(["lead", "worker"]);
    let id = add(&lead, AddJob::new("Migrate").review(true));
    worker.call(take(&worker).submit("Green").note("I could drop the old table")).unwrap();
    decide(&world.owner(), &id, JobDecision::Revise).unwrap();
    let sent_back = only_notice(&worker);
    assert!(sent_back.contains("sent back") && !sent_back.contains("drop"), "{sent_back}");

    worker.call(StepJob::current(JobStep::Progress).note("I will drop it")).unwrap();
    decide(&world.owner(), &id, JobDecision::Cancel).unwrap();
    let cancelled = only_notice(&worker);
    assert!(cancelled.contains("cancelled") && !cancelled.contains("drop"), "{cancelled}");
}
