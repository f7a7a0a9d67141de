mod access;
mod adding;
mod editing;
mod failing;
mod history;
mod leases;
mod news;
mod plans;
mod queues;
mod races;
mod review;
mod seekers;
mod steps;
mod supervision;
mod taking;
mod tools;

use relay_core::{JobStatus::*, blocking::Client, *};

use crate::{shorthand::*, world::*};

#[track_caller]
fn add(author: &Client, job: AddJob) -> JobId {
    author.call(job).unwrap().job.id
}

#[track_caller]
fn add_plain(author: &Client, title: &str) -> JobId {
    add(author, AddJob::new(title))
}

#[track_caller]
fn try_take(taker: &Client) -> Option<Job> {
    taker.call(TakeJob::new()).unwrap().job
}

#[track_caller]
fn take(taker: &Client) -> Job {
    try_take(taker).expect("no job was ready")
}

/// Takes the first ready job, and hands it in.
#[track_caller]
fn do_next(taker: &Client) -> Job {
    taker.call(take(taker).submit("The tests pass")).unwrap().job
}

/// Fails the first ready job for good. A take by name does not wait for the back-off.
fn use_up_attempts(taker: &Client) {
    let mut job = take(taker);
    while fail(taker, &job).status != JobStatus::Failed {
        job = take_named(taker, job.id.as_str());
    }
}

#[track_caller]
fn take_named(taker: &Client, name: &str) -> Job {
    taker.call(TakeJob::new().job_id(name)).unwrap().job.unwrap()
}

#[track_caller]
fn fail(taker: &Client, job: &Job) -> Job {
    taker.call(job.step(JobStep::Fail).note("It broke")).unwrap().job
}

/// Why a take finds nothing.
#[track_caller]
fn why_not(taker: &Client) -> NoJob {
    taker.call(TakeJob::new()).unwrap().reason.expect("a job was taken")
}

/// A job whose key is its title.
fn keyed(key: &str) -> AddJob {
    AddJob::new(key).key(key)
}

fn decide(by: &Client, id: &JobId, decision: JobDecision) -> Result<Job> {
    by.call(DecideJob::new(id, decision)).map(|reply| reply.job)
}

impl World {
    fn job(&self, id: &JobId) -> Job {
        self.team.call(ReadJob::new(id)).unwrap().job
    }

    fn named(&self, key: &str) -> Job {
        self.job(&key.into())
    }

    fn backlog(&self) -> Backlog {
        self.team.call(ReadBacklog::new()).unwrap()
    }

    fn claimed(&self) -> Vec<String> {
        let claims = self.team.call(ListClaims::new()).unwrap().claims;
        claims.into_iter().map(|claim| claim.resource).collect()
    }
}

/// The text of the one message that is pending.
#[track_caller]
fn only_notice(client: &Client) -> String {
    let [notice] = peek(client).try_into().unwrap();
    assert_eq!(notice.kind, MessageKind::Notice);
    notice.text
}
