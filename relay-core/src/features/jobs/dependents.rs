//! What a job's ending, or its retry, does to the jobs that come after it.

use relay_protocol::{ClaimEnd, JobId, JobStatus, SessionId};
use serde::{Deserialize, Serialize};

use super::{
    moving, news,
    records::{Dependency, JobRecord},
    visibility,
};
use crate::{
    Result,
    frame::{Chore, Tx, chores, unless_damaged},
    port::Value,
    view::Record,
};

/// The jobs that one step goes through.
const STEP: usize = 64;

/// Moves a job to any status but `Taken`, and lets those know whom it concerns. The session that
/// is `acting` needs no notice.
pub(super) async fn move_to(
    tx: &mut Tx<'_>,
    job: &mut JobRecord,
    status: JobStatus,
    reason: ClaimEnd,
    acting: Option<&SessionId>,
) -> Result<()> {
    let was_finished = job.status.is_finished();
    moving::leave_status(tx, job, status, reason).await?;
    moving::store(tx, job);
    if acting != job.author_id() {
        news::tell_of_status(tx, job).await?;
    }
    if was_finished != status.is_finished() {
        pass_on(tx, job, 0).await?;
    }
    Ok(())
}

/// Brings the next few jobs that come after `earlier` in line with it. No call is decided before
/// the timer for the rest has run.
async fn pass_on(tx: &mut Tx<'_>, earlier: &JobRecord, after: u64) -> Result<()> {
    let page = tx.scan(Dependency::under(earlier.seq, STEP).after(after)).await?;
    if let Some(&[Value::Int(last)]) = page.next.as_deref() {
        chores::go_on(tx, PassOn { job: earlier.id.clone(), after: last.unsigned_abs() }).await?;
    }
    tx.prefetch(page.records.iter().map(|it| JobRecord::at(it.later)).collect::<Vec<_>>()).await?;
    for dependency in page.records {
        unless_damaged!(tx, follow(tx, dependency.later, earlier));
    }
    Ok(())
}

async fn follow(tx: &mut Tx<'_>, later: u64, earlier: &JobRecord) -> Result<()> {
    let mut job: JobRecord = tx.need(later).await?;
    if job.status != JobStatus::Waiting {
        return Ok(());
    }
    let was_stuck = !job.stuck_on.is_empty();
    note(&mut job, earlier);
    moving::store(tx, &mut job);
    if !was_stuck {
        news::tell_of_being_stuck(tx, &job).await?;
    }
    Ok(())
}

/// Takes account, in a waiting job, of how one that it comes after stands.
pub(super) fn note(job: &mut JobRecord, earlier: &JobRecord) {
    job.stuck_on.retain(|id| *id != earlier.id);
    match earlier.status {
        JobStatus::Done => job.waiting_for.retain(|id| *id != earlier.id),
        JobStatus::Failed | JobStatus::Cancelled => job.stuck_on.push(earlier.id.clone()),
        _ => {}
    }
    if job.waiting_for.is_empty() {
        job.status = JobStatus::Ready;
    }
}

/// Goes on telling the jobs that come after one, from the one after this `seq`.
#[derive(Serialize, Deserialize)]
pub(super) struct PassOn {
    job: JobId,
    after: u64,
}

impl Chore for PassOn {
    const KIND: &'static str = "dependents";

    fn subject(&self) -> &str {
        self.job.as_str()
    }

    async fn run(self, tx: &mut Tx<'_>) -> Result<()> {
        let job = visibility::need(tx, &self.job).await?;
        pass_on(tx, &job, self.after).await
    }
}
