//! What the backlog costs.

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex},
};

use relay_core::{
    AcquireClaim, AddJob, ApplyPlan, Job, JobId, Limits, TakeJob,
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

/// With no cache and no sync, so that neither hides what the store makes of its size.
fn uncached(site: &Site) -> Result<Workspace> {
    let mut limits: Limits = team::uncached();
    limits.batch = 1_000;
    let store = SqliteOptions::new().durability(Durability::ProcessCrash).open(site.file())?;
    team::workspace(team::builder(store).limits(limits))
}

/// A worker before a backlog, half of which waits for the other half.
fn facing(site: &Site, jobs: usize) -> Result<SessionClient> {
    let team = uncached(site)?;
    let lead = team.open(conversation("lead"))?;
    let ready = (0..jobs / 2).map(|nth| add().resources([format!("src/{nth}.rs")]));
    let ready = together(ready.map(|job| lead.as_async().call(job)))?;
    together(ready.iter().map(|it| lead.as_async().call(add().after([&it.job.id]))))?;
    Ok(team.open(conversation("worker"))?)
}

/// The time of each worker's takes.
fn takes(site: &Site, workers: [SessionClient; 2]) -> Result<[Spread; 2]> {
    let mut samples = [Vec::new(), Vec::new()];
    for _ in 0..site.scaled(1_000, 3) {
        for (worker, samples) in workers.iter().zip(&mut samples) {
            let (time, taken) = micros(|| worker.call(take()))?;
            samples.push(time);
            worker.call(found(taken.job)?.submit("The tests pass"))?;
            worker.call(add())?;
        }
    }
    Ok(samples.map(|samples| Spread::of(&samples)))
}

pub(super) fn take_size(site: &Site) -> Figures {
    let [large, small] = takes(site, [facing(site, site.scaled(10_000, 100))?, facing(site, 10)?])?;
    let what = "A take on SQLite among 10,000 unfinished jobs, against 10";
    Ok(vec![Ratio::new("job_take_size", what, "µs", large, small).aiming(AtMost(1.5))])
}

/// A worker whose one free job stands behind these many, all of which want what another holds.
fn behind(site: &Site, jobs: usize) -> Result<SessionClient> {
    let team = uncached(site)?;
    let lead = team.open(conversation("lead"))?;
    lead.call(AcquireClaim::new("Cargo.lock"))?;
    together((0..jobs).map(|_| lead.as_async().call(add().resources(["Cargo.lock"]))))?;
    lead.call(add())?;
    Ok(team.open(conversation("worker"))?)
}

pub(super) fn take_held_up(site: &Site) -> Figures {
    let [many, few] = takes(site, [behind(site, site.scaled(5_000, 50))?, behind(site, 5)?])?;
    let what = "A take on SQLite behind 5,000 held-up jobs, against 5";
    Ok(vec![Ratio::new("job_take_held_up", what, "µs", many, few).aiming(AtMost(2.0))])
}

/// Each job has a file, and comes after two that stand later in the plan.
fn plan(jobs: usize) -> ApplyPlan {
    let job = |nth: usize| {
        let earlier = [2 * nth + 1, 2 * nth + 2].into_iter().filter(|&earlier| earlier < jobs);
        let job = AddJob::new("Move the login handler").description(TEXT).key(format!("job-{nth}"));
        job.after(earlier.map(|nth| format!("job-{nth}"))).resources([format!("src/{nth}.rs")])
    };
    ApplyPlan::new().jobs((0..jobs).map(job)).request_id(request_id())
}

pub(super) fn plan_size(site: &Site) -> Figures {
    let mut samples = [Vec::new(), Vec::new()];
    for _ in 0..site.scaled(21, 1) {
        for (jobs, samples) in [1_000, 100].into_iter().zip(&mut samples) {
            let lead = on_sqlite(site)?.open(conversation("lead"))?;
            let plan = plan(jobs);
            samples.push(micros(|| lead.call(plan))?.0 / 1_000.0);
        }
    }
    let [large, small] = samples.map(|samples| Spread::of(&samples));
    let what = "A plan of 1,000 jobs applied on SQLite, against one of 100";
    Ok(vec![Ratio::new("plan_size", what, "ms", large, small).aiming(AtMost(10.0))])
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
