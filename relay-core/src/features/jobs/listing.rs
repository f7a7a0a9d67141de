//! Showing jobs.

use relay_protocol::{
    Job, JobReply, JobStatus, Jobs, ListJobs, ReadJob, SessionId, Timestamp, make,
};

use super::{
    records::{Dependency, JobRecord},
    visibility,
};
use crate::{
    Result,
    features::{
        attachments, mail,
        sessions::{Viewpoint, records::SessionRecord},
    },
    frame::{Actor, History, Input, OrSkip, PAGE, Pass, Rule, Tx},
    limits::{MAX_LISTING_PAGE, seconds},
    port::{Access, Value},
    text::{json_bytes, one_line},
    view::Record,
};

/// When a taken job's lease ends, if its taker is not heard from again.
pub(super) fn lease_end(tx: &Tx<'_>, job: &JobRecord, taker: &SessionRecord) -> Timestamp {
    job.due_at.unwrap_or_default().max(taker.last_seen + seconds(tx.limits.job_lease_seconds))
}

fn show(tx: &Tx<'_>, job: JobRecord, taker: Option<&SessionRecord>) -> Job {
    let holder = if job.status == JobStatus::Taken { taker } else { None };
    make!(Job {
        lease_ends_at: holder.map(|holder| lease_end(tx, &job, holder)),
        taker: taker.map(|taker| taker.id.clone()),
        stuck: !job.stuck_on.is_empty(),
        author: job.author.map(|author| author.session),
        id: job.id,
        title: job.title,
        status: job.status,
        attempt: job.attempt,
        after: job.after,
        queue: job.queue,
        priority: job.priority,
        waiting_for: job.waiting_for,
        failures: job.failures,
        review: job.review,
        note: job.note,
        description: job.description,
        criteria: job.criteria,
        resources: job.resources,
        data: job.data,
        evidence: job.evidence,
        output: job.output,
        attachments: job.attachments,
    })
}

/// A job without its taker, if the caller may not see that session.
pub(super) async fn view(tx: &mut Tx<'_>, actor: &Actor, job: JobRecord) -> Result<Job> {
    let mut taker = None;
    if let Some(id) = &job.taker
        && let Some(session) = tx.get_shared::<SessionRecord>(id).await.or_skip()?
        && (actor.session_id() == Some(id)
            || Viewpoint::of(tx, actor).await?.sees(tx, &session).await?)
    {
        taker = Some(session);
    }
    Ok(show(tx, job, taker.as_deref()))
}

pub(super) async fn reply(tx: &mut Tx<'_>, actor: &Actor, job: JobRecord) -> Result<JobReply> {
    Ok(make!(JobReply { job: view(tx, actor, job).await?, redacted: tx.redacted }))
}

fn without_long_parts(job: JobRecord) -> JobRecord {
    JobRecord {
        note: job.note.as_deref().map(|note| one_line(note, 200)),
        description: None,
        criteria: None,
        resources: Vec::new(),
        data: None,
        evidence: None,
        output: None,
        attachments: Vec::new(),
        ..job
    }
}

pub(crate) async fn taken_by(tx: &mut Tx<'_>, session: &SessionId) -> Result<Vec<JobRecord>> {
    if tx.head.backlog.unfinished == 0 {
        return Ok(Vec::new());
    }
    Ok(tx.scan_all(JobRecord::by(JobRecord::BY_TAKER, session, PAGE)).await?.records)
}

/// A session's own jobs, as a listing shows them.
pub(crate) async fn briefs(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<Vec<Job>> {
    let taken = taken_by(tx, &session.id).await?;
    Ok(taken.into_iter().map(|job| show(tx, without_long_parts(job), Some(session))).collect())
}

/// Everyone who has taken a job.
pub(crate) async fn takers(tx: &mut Tx<'_>) -> Result<Vec<SessionId>> {
    if tx.head.backlog.unfinished == 0 {
        return Ok(Vec::new());
    }
    let all = tx.limits.jobs as usize;
    let taken = tx.scan(JobRecord::by(JobRecord::BY_TAKER, (), all)).await?.records;
    Ok(taken.into_iter().filter_map(|job| job.taker).collect())
}

pub(super) fn admit_queue(input: &Input<'_>, queue: &mut Option<String>) -> Result<()> {
    let Some(queue) = queue else { return Ok(()) };
    *queue = queue.trim().to_lowercase();
    input.id("queue", queue)
}

impl Rule for ReadJob {
    const ACCESS: Access = Access::Read;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("job_id", &self.job_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<JobReply> {
        let job = visibility::find(tx, actor, &self.job_id).await?;
        reply(tx, actor, job).await
    }
}

impl Rule for ListJobs {
    const ACCESS: Access = Access::Read;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        admit_queue(input, &mut self.queue)?;
        input.range("limit", self.limit, 1..=MAX_LISTING_PAGE)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Jobs> {
        let limit = self.limit.unwrap_or(20) as usize;
        // No index covers these filters, so they look through a longer stretch for each page.
        let size =
            if self.queue.is_some() || self.stuck.is_some() { limit.max(500) } else { limit } + 1;
        let scan = match self.status {
            Some(status) => JobRecord::by(JobRecord::BY_STATUS, status.as_str(), size),
            None => JobRecord::by(JobRecord::BY_RANK, (), size),
        };
        let page = tx.scan(scan.after(self.cursor.unwrap_or(0))).await?;
        let mut next_cursor = match page.next.as_deref() {
            Some(&[Value::Int(rank), _]) => Some(rank.unsigned_abs()),
            _ => None,
        };
        let mut jobs = Vec::new();
        let mut bytes = mail::ENVELOPE_BYTES;
        let mut last_rank = None;
        for job in page.records {
            let passes = self.queue.as_ref().is_none_or(|queue| *queue == job.queue)
                && self.stuck.is_none_or(|stuck| stuck != job.stuck_on.is_empty());
            if !passes || !visibility::may_see(tx, actor, &job).await.or_skip()? {
                continue;
            }
            let rank = job.rank();
            let job = view(tx, actor, without_long_parts(job)).await?;
            bytes += json_bytes(&job) + 1;
            if jobs.len() == limit || bytes > tx.limits.inbox_bytes && !jobs.is_empty() {
                next_cursor = last_rank;
                break;
            }
            jobs.push(job);
            last_rank = Some(rank);
        }
        Ok(make!(Jobs { jobs, next_cursor }))
    }
}

impl History for JobRecord {
    fn changed_at(&self) -> Timestamp {
        self.updated_at
    }

    async fn prune(self, tx: &mut Tx<'_>, pass: &mut Pass) -> Result<()> {
        // Whoever takes a job that comes after it is given its evidence.
        if self.status.is_finished()
            && tx.scan(Dependency::under(self.seq, 1)).await?.next.is_none()
        {
            attachments::prune(tx, pass, &self.attachments);
            pass.remove(tx, &self);
        }
        Ok(())
    }
}
