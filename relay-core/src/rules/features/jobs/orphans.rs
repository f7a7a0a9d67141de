//! The jobs of a revoked member, whose word no longer sets anyone to work.

use relay_protocol::{ClaimEnd, JobStatus};

use super::dependents;
use crate::{
    Result,
    records::{JobRecord, MemberRecord, Timer},
    rules::{
        base::messages::{self, Prepaid},
        frame::{Tx, timers},
    },
    view::Record,
};

/// The jobs that one step goes through.
const STEP: usize = 64;

pub(super) async fn is_orphan(tx: &mut Tx<'_>, job: &JobRecord) -> Result<bool> {
    let Some(author) = &job.author else { return Ok(false) };
    Ok(tx.need_shared::<MemberRecord>(&author.member).await?.revoked)
}

/// Cancels those among the next few unfinished jobs. No call is decided before the rest are.
pub(crate) async fn cancel(tx: &mut Tx<'_>, after: u64) -> Result<()> {
    if tx.head.backlog().unfinished == 0 {
        return Ok(());
    }
    let mut jobs = tx.scan(JobRecord::by(JobRecord::BY_RANK, (), STEP).after(after)).await?.records;
    jobs.retain(|job| !job.status.is_finished());
    if let Some(last) = jobs.last() {
        timers::set(tx, Timer::at_once(), Timer::Orphans(last.rank()));
    }
    for job in jobs {
        let before = tx.savepoint();
        let cancelled = cancel_one(tx, job.seq).await;
        tx.skip_if_damaged(&before, cancelled)?;
    }
    Ok(())
}

async fn cancel_one(tx: &mut Tx<'_>, seq: u64) -> Result<()> {
    // Read again, since one that it comes after may just have been cancelled.
    let mut job: JobRecord = tx.need(seq).await?;
    // Work that was handed in is there to be judged.
    if job.status == JobStatus::Submitted || !is_orphan(tx, &job).await? {
        return Ok(());
    }
    let at_work = job.taker.clone();
    let author = job.author_id().cloned();
    job.note = Some("Its author's access was revoked.".to_owned());
    let reason = ClaimEnd::Released;
    dependents::move_to(tx, &mut job, JobStatus::Cancelled, reason, author.as_ref()).await?;
    if let Some(taker) = at_work {
        let text =
            format!("Job {} was cancelled, since its author was revoked; stop work on it.", job.id);
        messages::notify(tx, &taker, text, Prepaid::Job).await?;
    }
    Ok(())
}
