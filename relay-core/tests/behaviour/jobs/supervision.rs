use relay_core::{blocking::Client, *};

use super::add;
use crate::world::{World, code};

on_every_store![
    an_agents_submit_under_a_supervisor_only_leaves_its_evidence,
    an_agent_under_a_supervisor_takes_no_job,
    work_that_needs_no_review_lands_in_the_attempt_that_handed_it_in,
    what_an_attempt_spent_is_counted_after_its_agent_has_ended_it,
];

fn supervise(worker: &Client) -> Job {
    worker.call(TakeJob::new().supervises(true).lands(true)).unwrap().job.unwrap()
}

fn an_agents_submit_under_a_supervisor_only_leaves_its_evidence(world: World) {
    let [lead, worker] = world.agents(["lead", "worker"]);
    let id = add(&lead, AddJob::new("a"));
    worker.call(supervise(&worker).submit("The tests pass")).unwrap();
    let read = lead.call(ReadJob::new(id)).unwrap();
    assert_eq!((read.job.status, read.job.submission), (JobStatus::Taken, 0));
    let [note] = read.notes.try_into().unwrap();
    assert_eq!((note.kind.as_str(), note.evidence.as_deref()), ("submit", Some("The tests pass")));
}

fn an_agent_under_a_supervisor_takes_no_job(world: World) {
    let [lead, worker] = world.agents(["lead", "worker"]);
    let [_, second] = ["a", "b"].map(|title| add(&lead, AddJob::new(title)));
    let job = supervise(&worker);
    assert_eq!(code(worker.call(TakeJob::new())), ErrorCode::Forbidden);
    worker.call(job.step(JobStep::Block).question("Which?").next(TakeJob::new())).unwrap();
    assert_eq!(world.job(&second).status, JobStatus::Ready);
}

fn work_that_needs_no_review_lands_in_the_attempt_that_handed_it_in(world: World) {
    let [lead, worker] = world.agents(["lead", "worker"]);
    add(&lead, AddJob::new("a").resources(["src/**"]));
    let job = supervise(&worker);
    world.team.call(ConfigureQueue::new("default").paused(true)).unwrap();
    let kept = worker.call(job.submit("Checked").to_land(true)).unwrap().job;
    assert_eq!((kept.status, kept.accepted, kept.attempt), (JobStatus::Taken, true, 1));
    assert_eq!(world.claimed(), ["file:src/**"]);
    let done = worker.call(job.step(JobStep::Land)).unwrap().job;
    assert_eq!((done.status, done.attempts.len(), world.claimed().len()), (JobStatus::Done, 1, 0));
}

fn what_an_attempt_spent_is_counted_after_its_agent_has_ended_it(world: World) {
    let [lead, worker, other] = world.agents(["lead", "worker", "other"]);
    add(&lead, AddJob::new("a"));
    let job = supervise(&worker);
    worker.call(job.step(JobStep::Release)).unwrap();
    supervise(&other);
    let spent = Spend::new(10, 2, 0.5);
    let now = worker.call(job.step(JobStep::Progress).usage(spent)).unwrap().job;
    assert_eq!((now.usage, now.attempts[0].usage), (spent, spent));
    assert_eq!((now.attempt, now.taker.as_ref()), (2, Some(other.id())));
    assert_eq!(lead.call(ReadBacklog::new()).unwrap().usage, spent);
    assert_eq!(code(other.call(job.step(JobStep::Progress).usage(spent))), ErrorCode::Conflict);
}
