//! The jobs of a revoked member, whose word no longer sets anyone to work.

use relay_protocol::JobStatus;
use serde::{Deserialize, Serialize};

use super::{life, machine::JobEvent, records::JobRecord, visibility};
use crate::{
    Result,
    frame::{Chore, Tx, chores, unless_damaged},
    view::Record,
};

/// The jobs that one step goes through.
const STEP: usize = 64;

/// Cancels those among the next few unfinished jobs. No call is decided before the rest are.
pub(crate) async fn cancel(tx: &mut Tx<'_>, after: u64) -> Result<()> {
    if tx.head.backlog.counts.unfinished() == 0 {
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
    if job.status == JobStatus::Submitted || !visibility::is_orphan(tx, &job).await? {
        return Ok(());
    }
    job.note = Some("Its author's access was revoked.".to_owned());
    life::apply(tx, &mut job, JobEvent::Cancel, None).await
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
