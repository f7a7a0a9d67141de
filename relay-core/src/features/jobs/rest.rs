//! Whether anything in the backlog can still move with no word from a person or a reviewer.

use relay_protocol::JobCounts;

use super::{lines, queue_records::QueueRecord, records::JobRecord};
use crate::{
    Result,
    features::claims::records::ClaimRecord,
    frame::{PAGE, Tx},
    view::Record,
};

/// Whether a job is at work or waits for a time, in a queue that goes on giving them out.
fn is_under_way(record: &QueueRecord) -> bool {
    let counts = record.queue.counts;
    counts.taken > 0 || record.stoppage().is_none() && counts.delayed > 0
}

/// Whether it has a job for some worker or other.
pub(super) fn has_free_jobs(tx: &Tx<'_>, record: &QueueRecord) -> bool {
    let JobCounts { ready, held_up, landing, .. } = record.queue.counts;
    let may_be_freed = held_up > 0 && !tx.head.backlog.open_lines.is_empty();
    record.stoppage().is_none() && (ready > held_up || landing > 0 || may_be_freed)
}

pub(super) async fn busy_queues(tx: &mut Tx<'_>) -> Result<Vec<QueueRecord>> {
    Ok(tx.scan_all(QueueRecord::by(QueueRecord::BUSY_FIRST, false, PAGE)).await?.records)
}

/// Whether a queue that has no job to give will get none by itself.
pub(super) async fn is_at_rest(tx: &mut Tx<'_>, record: &QueueRecord) -> Result<bool> {
    let JobCounts { waiting, stuck, held_up, .. } = record.queue.counts;
    if is_under_way(record) {
        return Ok(false);
    }
    if record.stoppage().is_some() || waiting == stuck && held_up == 0 {
        return Ok(true);
    }
    let mut others = busy_queues(tx).await?;
    others.retain(|other| other.queue.name != record.queue.name);
    if others.iter().any(|other| is_under_way(other) || has_free_jobs(tx, other)) {
        return Ok(false);
    }
    Ok(held_up == 0 || !waits_for_a_claim_to_end(tx, &record.queue.name).await?)
}

/// A job's claim may wait for a review, but any other ends by itself.
async fn waits_for_a_claim_to_end(tx: &mut Tx<'_>, queue: &str) -> Result<bool> {
    let claims = tx.scan_all(ClaimRecord::under((), PAGE)).await?.records;
    let line = |claim: &ClaimRecord| {
        JobRecord::by(JobRecord::IN_LINE, (&lines::behind_claim(&claim.resource), queue), 1).into()
    };
    let lines: Vec<_> = claims.iter().filter(|claim| claim.job.is_none()).map(line).collect();
    tx.view.finds_any(&lines).await
}
