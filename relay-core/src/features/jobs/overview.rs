//! The backlog as a whole: its counts, what in it needs a person, and whether it has run its course.

use relay_protocol::{
    Backlog, Job, JobResults, JobStatus, NoJob, PollJobs, ReadBacklog, SessionId, Spend,
    WorkerStanding, make,
};

use super::{
    news,
    queue_records::{Count, QueueRecord, WorkerRecord},
    queues,
    records::{JobRecord, Outlook},
    rest, showing, visibility,
};
use crate::{
    Result,
    features::sessions::records::SessionRecord,
    frame::{Actor, Input, OrSkip, PAGE, Rule, Tx},
    port::Access,
    view::Record,
};

/// How many of each kind are named that need a person.
const NAMED: usize = 20;
/// The most jobs that one poll names.
const POLLED: usize = 100;

async fn with_status(tx: &mut Tx<'_>, status: JobStatus, limit: usize) -> Result<Vec<JobRecord>> {
    if *Count::Status(status).within(&mut tx.head.backlog.counts) == 0 {
        return Ok(Vec::new());
    }
    Ok(tx.scan(JobRecord::by(JobRecord::BY_STATUS, status.as_str(), limit)).await?.records)
}

/// The submitted jobs that a session is to accept or send back.
pub(crate) async fn reviews_owed(tx: &mut Tx<'_>, session: &SessionId) -> Result<Vec<JobRecord>> {
    if tx.head.backlog.counts.submitted == 0 {
        return Ok(Vec::new());
    }
    let submitted = JobRecord::by(JobRecord::BY_STATUS, JobStatus::Submitted.as_str(), PAGE);
    let mut jobs = tx.scan_all(submitted).await?.records;
    jobs.retain(|job| job.judge() == Some(session) && job.taker.as_ref() != Some(session));
    Ok(jobs)
}

/// The oldest ready jobs that the caller may see, and that nothing holds up.
pub(crate) async fn ready_for(tx: &mut Tx<'_>, actor: &Actor) -> Result<Vec<JobRecord>> {
    let mut seen = Vec::new();
    for job in with_status(tx, JobStatus::Ready, PAGE).await? {
        if seen.len() == NAMED {
            break;
        }
        if job.held_up.is_none() && visibility::may_see(tx, actor, &job).await.or_skip()? {
            seen.push(job);
        }
    }
    Ok(seen)
}

/// The queues that have jobs and give none, each with why.
pub(crate) async fn stopped_queues(tx: &mut Tx<'_>) -> Result<Vec<(String, NoJob)>> {
    if tx.head.backlog.counts.unfinished() == 0 {
        return Ok(Vec::new());
    }
    let stopped = |record: QueueRecord| record.stoppage().map(|why| (record.queue.name, why));
    Ok(rest::busy_queues(tx).await?.into_iter().filter_map(stopped).collect())
}

async fn for_a_person(tx: &mut Tx<'_>, actor: &Actor) -> Result<Vec<Job>> {
    let mut jobs = Vec::new();
    for status in [JobStatus::Blocked, JobStatus::Submitted, JobStatus::Failed] {
        let full = jobs.len() + NAMED;
        for job in with_status(tx, status, PAGE).await? {
            let is_an_agents = status == JobStatus::Submitted
                && news::has_agent_to_judge(tx, &job).await.or_skip()?;
            if jobs.len() < full
                && !is_an_agents
                && visibility::may_see(tx, actor, &job).await.or_skip()?
            {
                jobs.push(showing::view(tx, actor, showing::without_long_parts(job)).await?);
            }
        }
    }
    Ok(jobs)
}

async fn standings(tx: &mut Tx<'_>, actor: &Actor) -> Result<Vec<WorkerStanding>> {
    let mut workers = tx.scan(WorkerRecord::under((), tx.limits.scan)).await?.records;
    workers.retain(|worker| worker.usage != Spend::default() || worker.rests_until.is_some());
    tx.prefetch(workers.iter().map(|it| SessionRecord::at(&it.session)).collect::<Vec<_>>())
        .await?;
    let mut standings = Vec::new();
    for WorkerRecord { session: session_id, usage, rests_until, .. } in workers {
        if let Some(session) = showing::seen(tx, actor, Some(&session_id)).await? {
            let handle = session.handle.clone();
            standings.push(make!(WorkerStanding { session_id, handle, usage, rests_until }));
        }
    }
    Ok(standings)
}

impl Rule for ReadBacklog {
    const ACCESS: Access = Access::Read;
    const SHOWS_ONLY_STATE: bool = true;

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Backlog> {
        let records =
            tx.scan(QueueRecord::by(QueueRecord::BUSY_FIRST, (), queues::LISTED)).await?.records;
        let mut queues: Vec<_> = records.into_iter().map(|record| record.queue).collect();
        queues.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(make!(Backlog {
            counts: tx.head.backlog.counts,
            usage: tx.head.backlog.usage,
            queues,
            workers: if self.without_workers { Vec::new() } else { standings(tx, actor).await? },
            for_a_person: for_a_person(tx, actor).await?,
        }))
    }
}

impl Rule for PollJobs {
    const ACCESS: Access = Access::Read;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.list("job_ids", &self.job_ids, POLLED)?;
        input.ids("job_ids", &self.job_ids)?;
        queues::admit(input, &mut self.queue)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<JobResults> {
        let mut counts = tx.head.backlog.counts;
        let mut watched = Vec::new();
        if let Some(name) = &self.queue {
            watched.push(queues::get(tx, name).await?);
            counts = watched[0].queue.counts;
        }
        let mut is_over = true;
        let mut jobs = Vec::new();
        for name in &self.job_ids {
            let job = visibility::find(tx, actor, name).await?;
            is_over &= job.outlook() != Outlook::Pending;
            jobs.push(showing::view(tx, actor, job).await?);
        }
        if jobs.is_empty() {
            if self.queue.is_none() {
                watched = rest::busy_queues(tx).await?;
            }
            for queue in &watched {
                is_over = is_over
                    && !rest::has_free_jobs(tx, queue)
                    && rest::is_at_rest(tx, queue).await?;
            }
        }
        Ok(make!(JobResults { is_over, jobs, counts }))
    }
}
