mod access;
mod adding;
mod leases;
mod news;
mod review;
mod seekers;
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

fn use_up_attempts(taker: &Client) {
    for _ in 0..3 {
        taker.call(take(taker).step(JobStep::Fail).note("It broke")).unwrap();
    }
}

fn decide(by: &Client, id: &JobId, decision: JobDecision) -> Result<Job> {
    by.call(DecideJob::new(id, decision)).map(|reply| reply.job)
}

impl World {
    fn job(&self, id: &JobId) -> Job {
        self.team.call(ReadJob::new(id)).unwrap().job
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
