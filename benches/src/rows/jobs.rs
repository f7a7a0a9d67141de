//! What the backlog costs.

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex},
};

use relay_core::{
    AddJob, Job, JobId, JobStep, Limits, TakeJob,
    blocking::{SessionClient, Workspace},
};
use relay_store_sqlite::{Durability, SqliteOptions, SqliteStore};

use super::Figures;
use crate::{
    Result,
    figure::{
        Ratio, Spread,
        Target::{AtLeast, AtMost},
    },
    site::Site,
    team::{self, Caller, TEXT, conversation, request_id, together},
    timing::{Operation, in_tasks, micros, rates, repeat},
};

fn add() -> AddJob {
    AddJob::new("Move the login handler").description(TEXT).request_id(request_id())
}

fn take() -> TakeJob {
    TakeJob::new().request_id(request_id())
}

fn found(job: Option<Job>) -> Result<Job> {
    Ok(job.ok_or("a take found no job")?)
}

/// A worker before a backlog, half of which waits for the other half. With no cache and no sync,
/// so that neither hides what the store makes of its size.
fn facing(site: &Site, jobs: usize) -> Result<SessionClient> {
    let mut limits: Limits = team::uncached();
    limits.batch = 1_000;
    let store = SqliteOptions::new().durability(Durability::ProcessCrash).open(site.file())?;
    let team = team::workspace(team::builder(store).limits(limits))?;
    let lead = team.open(conversation("lead"))?;
    let ready = (0..jobs / 2).map(|nth| add().resources([format!("src/{nth}.rs")]));
    let ready = together(ready.map(|job| lead.as_async().call(job)))?;
    together(ready.iter().map(|it| lead.as_async().call(add().after([&it.job.id]))))?;
    Ok(team.open(conversation("worker"))?)
}

pub(super) fn take_size(site: &Site) -> Figures {
    let workers = [facing(site, site.scaled(10_000, 100))?, facing(site, 10)?];
    let mut samples = [Vec::new(), Vec::new()];
    for _ in 0..site.scaled(1_000, 3) {
        for (worker, samples) in workers.iter().zip(&mut samples) {
            let (time, taken) = micros(|| worker.call(take()))?;
            samples.push(time);
            worker.call(found(taken.job)?.step(JobStep::Release))?;
        }
    }
    let [large, small] = samples.map(|samples| Spread::of(&samples));
    let what = "A take on SQLite among 10,000 unfinished jobs, against 10";
    Ok(vec![Ratio::new("job_take_size", what, "µs", large, small).aiming(AtMost(1.5))])
}

fn on_sqlite(site: &Site) -> Result<Workspace> {
    team::workspace(team::builder(SqliteStore::open(site.file())?))
}

pub(super) fn cycle(site: &Site) -> Figures {
    let worker = on_sqlite(site)?.open(conversation("worker"))?;
    let cycle = || {
        worker.call(add())?;
        let job = found(worker.call(take())?.job)?;
        Ok(worker.call(job.submit("The tests pass").request_id(request_id())).map(drop)?)
    };
    let senders = Caller::open(&on_sqlite(site)?, "agent", 1)?;
    let three_sends = || (0..3).try_for_each(|_| senders[0].send());
    let [cycles, sends] =
        rates(site, [&mut |until| repeat(until, cycle), &mut |until| repeat(until, three_sends)])?;
    let what = "An add, a take and a submit by one blocking caller on SQLite, against three sends";
    Ok(vec![Ratio::new("job_cycle", what, "cycles/s", cycles, sends).aiming(AtLeast(0.7))])
}

/// Adds a job and takes whichever is first, which is seldom its own.
#[derive(Clone)]
struct Taker {
    session: SessionClient,
    given: Arc<Mutex<BTreeSet<JobId>>>,
}

impl Operation for Taker {
    async fn run(&self) -> Result {
        let session = self.session.as_async();
        session.call(add()).await?;
        let job = found(session.call(take()).await?.job)?;
        if !self.given.lock().map_err(|_| "a taker panicked")?.insert(job.id.clone()) {
            return Err(format!("{} was given twice", job.id).into());
        }
        session.call(job.submit("The tests pass").request_id(request_id())).await?;
        Ok(())
    }
}

pub(super) fn take_64(site: &Site) -> Figures {
    let takers = |count: usize| {
        let team = on_sqlite(site)?;
        let given = Arc::default();
        let taker = |nth| {
            let session = team.open(conversation(&format!("worker-{nth}")))?;
            Ok(Taker { session, given: Arc::clone(&given) })
        };
        (0..count).map(taker).collect::<Result<Vec<_>>>()
    };
    let many = takers(64)?;
    let one = takers(1)?;
    let [many, one] = rates(
        site,
        [&mut |until| in_tasks(&site.runtime, &many, until), &mut |until| {
            in_tasks(&site.runtime, &one, until)
        }],
    )?;
    let what = "That cycle by 64 async callers on one queue, with no job given twice, against one";
    Ok(vec![Ratio::new("job_take_64", what, "cycles/s", many, one).aside()])
}
