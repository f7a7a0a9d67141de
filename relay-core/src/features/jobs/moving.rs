//! Storing a job, and what every change of its status brings with it.

use relay_protocol::{ClaimEnd, Error, ErrorCode, EventKind, JobStatus};

use super::records::{Dependency, JobRecord};
use crate::{Result, features::claims, frame::Tx};

/// Stores a job, and logs how it stands.
pub(super) fn store(tx: &mut Tx<'_>, job: &mut JobRecord) {
    job.updated_at = tx.now;
    tx.emit(EventKind::JobChanged {
        job_id: job.id.clone(),
        status: job.status,
        attempt: job.attempt,
        author_id: job.author_id().cloned(),
        taker_id: job.taker.clone(),
    });
    tx.put(job.clone());
}

pub(super) fn must_have_room(tx: &Tx<'_>) -> Result<()> {
    let max = tx.limits.jobs;
    if tx.head.backlog.unfinished >= max {
        let message =
            format!("a workspace holds at most {max} unfinished jobs; cancel some, or wait");
        return Err(Error::new(ErrorCode::Limit, message));
    }
    Ok(())
}

/// Gives a job a new status, and ends what it had only under the old one: its timer, its claims
/// for `reason`, and its place among the unfinished.
pub(super) async fn leave_status(
    tx: &mut Tx<'_>,
    job: &mut JobRecord,
    status: JobStatus,
    reason: ClaimEnd,
) -> Result<()> {
    job.due_at = None;
    if let (JobStatus::Taken, Some(taker)) = (job.status, &job.taker)
        && !job.resources.is_empty()
    {
        claims::end_all(tx, taker, Some(&job.id), reason).await?;
    }
    let unfinished = &mut tx.head.backlog.unfinished;
    *unfinished = unfinished
        .saturating_add(job.status.is_finished().into())
        .saturating_sub(status.is_finished().into());
    if status.is_finished() {
        for earlier in job.after.iter().filter_map(JobRecord::seq_of) {
            tx.delete::<Dependency>((earlier, job.seq));
        }
        job.stuck_on.clear();
    }
    if !matches!(status, JobStatus::Taken | JobStatus::Submitted | JobStatus::Done) {
        job.taker = None;
    }
    job.status = status;
    Ok(())
}
