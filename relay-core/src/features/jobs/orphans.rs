//! The jobs of a revoked member, whose word no longer sets anyone to work.

use relay_protocol::{ClaimEnd, JobStatus};
use serde::{Deserialize, Serialize};

use super::{dependents, records::JobRecord};
use crate::{
    Result,
    features::{mail, mail::Exemption, members::records::MemberRecord},
    frame::{Chore, Tx, chores, unless_damaged},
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
    if tx.head.backlog.unfinished == 0 {
        return Ok(());
    }
    let mut jobs = tx.scan(JobRecord::by(JobRecord::BY_RANK, (), STEP).after(after)).await?.records;
    jobs.retain(|job| !job.status.is_finished());
    if let Some(last) = jobs.last() {
        chores::go_on(tx, CancelOrphans { after: last.rank() }).await?;
    }
    for job in jobs {
        unless_damaged!(tx, cancel_one(tx, job.seq));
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
        mail::notify(tx, &taker, text, Exemption::Job).await?;
    }
    Ok(())
}

/// Goes on from the job after this rank.
#[derive(Serialize, Deserialize)]
pub(super) struct CancelOrphans {
    after: u64,
}

impl Chore for CancelOrphans {
    const KIND: &'static str = "orphans";

    async fn run(self, tx: &mut Tx<'_>) -> Result<()> {
        cancel(tx, self.after).await
    }
}
