//! Taking a job.

use relay_protocol::{
    EarlierJob, Error, ErrorCode, JobId, JobStatus, SessionState, TakeJob, Taken, make,
};

use super::{adding, holding, listing, orphans, records::JobRecord, seekers, visibility};
use crate::{
    Result,
    features::{
        claims,
        claims::LiveClaims,
        mail,
        mail::{rate_limits, receipts},
        sessions::records::SessionRecord,
    },
    frame::{Actor, Input, OrSkip, Rule, Tx, forbidden},
    port::Key,
    text::{first_bytes, json_bytes},
    view::Record,
};

/// The first ready job of a queue that a session can have. `taken` notes how the search went.
async fn search(
    tx: &mut Tx<'_>,
    session: &SessionRecord,
    queue: &str,
    taken: &mut Taken,
) -> Result<Option<JobRecord>> {
    let mut live = None;
    let mut after = Key::new();
    let mut left = tx.limits.job_search.max(1);
    // Nearly always it is the first, so the pages start small.
    let mut size = 1;
    loop {
        let page = tx.scan(JobRecord::by(JobRecord::READY, queue, size).after(after)).await?;
        if left == 0 {
            taken.capped = page.next.is_some();
            return Ok(None);
        }
        for job in page.records {
            if !visibility::is_open_to(tx, &job, session).await.or_skip()?
                || orphans::is_orphan(tx, &job).await.map(Some).or_skip()? != Some(false)
            {
                continue;
            }
            if live.is_none() && !job.resources.is_empty() {
                live = Some(LiveClaims::load(tx).await?);
            }
            if live
                .as_ref()
                .is_none_or(|live| live.in_the_way(&session.id, &job.resources).is_none())
            {
                return Ok(Some(job));
            }
            taken.passed_over += 1;
        }
        let Some(next) = page.next else { return Ok(None) };
        after = next;
        left -= size;
        size = (size * 8).clamp(1, left.max(1));
    }
}

/// The job that the caller names, if it can be taken now.
async fn named(tx: &mut Tx<'_>, actor: &Actor, id: &JobId) -> Result<JobRecord> {
    let job = visibility::find(tx, actor, id).await?;
    if job.status != JobStatus::Ready {
        let message = format!("job {id} is {}, not ready; take another", job.status);
        return Err(Error::new(ErrorCode::Conflict, message));
    }
    if orphans::is_orphan(tx, &job).await? {
        return Err(forbidden(format!("the author of job {id} was revoked; take another")));
    }
    if !job.resources.is_empty() {
        let live = LiveClaims::load(tx).await?;
        if let Some(claim) = live.in_the_way(actor.own_id()?, &job.resources) {
            return Err(claims::held_error(tx, actor, claim).await?);
        }
    }
    Ok(job)
}

/// What came of a job, within `bytes`. Its data goes first, and then its evidence is cut.
fn summary(job: JobRecord, bytes: usize) -> EarlierJob {
    let mut summary = make!(EarlierJob {
        id: job.id,
        title: first_bytes(&job.title, 60).to_owned(),
        evidence: job.evidence,
        data: job.output.or(job.data),
        attachments: job.attachments,
        truncated: false,
    });
    while json_bytes(&summary) > bytes {
        summary.truncated = true;
        if summary.data.take().is_some() {
            continue;
        }
        match &mut summary.evidence {
            Some(text)
                if text.len() > bytes / 2 || summary.attachments.is_empty() && !text.is_empty() =>
            {
                text.truncate(first_bytes(text, text.len() * 3 / 4).len());
            }
            _ if summary.attachments.pop().is_some() => {}
            _ => break,
        }
    }
    summary
}

/// The jobs that one comes after, as far as the caller may see them, within one page.
async fn earlier_jobs(tx: &mut Tx<'_>, actor: &Actor, job: &JobRecord) -> Result<Vec<EarlierJob>> {
    let seqs = job.after.iter().filter_map(JobRecord::seq_of);
    tx.prefetch(seqs.map(JobRecord::at).collect::<Vec<_>>()).await?;
    let mut left = tx.limits.inbox_bytes.saturating_sub(mail::ENVELOPE_BYTES);
    let mut summaries = Vec::new();
    for (at, id) in job.after.iter().enumerate() {
        // One may have been pruned while this job had failed.
        if let Some(earlier) = visibility::by_id(tx, id).await.or_skip()?
            && visibility::may_see(tx, actor, &earlier).await.or_skip()?
        {
            let summary = summary(earlier, left / (job.after.len() - at));
            left = left.saturating_sub(json_bytes(&summary) + 1);
            summaries.push(summary);
        }
    }
    Ok(summaries)
}

impl Rule for TakeJob {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.ids("job_id", &self.job_id)?;
        listing::admit_queue(input, &mut self.queue)?;
        if self.job_id.is_some() && self.queue.is_some() {
            return Err(Error::invalid("queue", "cannot be given together with job_id"));
        }
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Taken> {
        let session = actor.session(tx).await?;
        if session.state == SessionState::Away {
            let message = "your session's process has ended, so the job would be lost; open again";
            return Err(Error::new(ErrorCode::Conflict, message));
        }
        let max = tx.limits.jobs_per_session;
        if listing::taken_by(tx, &session.id).await?.len() >= max {
            let message = format!("you have {max} jobs; submit or release one first");
            return Err(Error::new(ErrorCode::Limit, message));
        }
        receipts::open_mailbox(tx, &session.id).await?;
        let mut taken = Taken::default();
        let queue = self.queue.as_deref().unwrap_or(adding::DEFAULT_QUEUE);
        let found = match &self.job_id {
            Some(id) => Some(named(tx, actor, id).await?),
            None => search(tx, &session, queue, &mut taken).await?,
        };

        let Some(mut job) = found else {
            seekers::join(tx, &session.id, queue).await?;
            return Ok(taken);
        };
        rate_limits::charge_for_job(tx, actor).await?;
        seekers::leave(tx, &session.id, &job.queue).await?;
        job.attempt = job.attempt.saturating_add(1);
        taken.claims = holding::give(tx, &mut job, &session).await?;
        taken.earlier = earlier_jobs(tx, actor, &job).await?;
        taken.job = Some(listing::view(tx, actor, job).await?);
        Ok(taken)
    }
}
