//! The one writer of jobs, which keeps their counts in step.

use relay_protocol::{Error, ErrorCode, EventKind, JobStatus};

use super::{
    queue_records::{Count, QueueRecord},
    queues,
    records::JobRecord,
};
use crate::{Result, frame::Tx};

/// Stores a job that is new, and logs it.
pub(super) async fn insert(tx: &mut Tx<'_>, job: &JobRecord) -> Result<()> {
    log(tx, job);
    write(tx, None, job).await
}

/// Stores a job, and logs how it stands.
pub(super) async fn store(tx: &mut Tx<'_>, job: &mut JobRecord) -> Result<()> {
    job.updated_at = tx.now;
    log(tx, job);
    store_quietly(tx, job).await
}

/// Stores a change that is no news.
pub(super) async fn store_quietly(tx: &mut Tx<'_>, job: &JobRecord) -> Result<()> {
    let before = tx.need_shared::<JobRecord>(job.seq).await?;
    write(tx, Some(&before), job).await
}

fn log(tx: &mut Tx<'_>, job: &JobRecord) {
    tx.emit(EventKind::JobChanged {
        job_id: job.id.clone(),
        status: job.status,
        attempt: job.attempt,
        author_id: job.author_id().cloned(),
        taker_id: job.taker.clone(),
    });
    queues::stir(tx, &job.queue);
}

/// Stores a job in place of `before`, which is what its counts know of it.
pub(crate) async fn write(
    tx: &mut Tx<'_>,
    before: Option<&JobRecord>,
    job: &JobRecord,
) -> Result<()> {
    tx.stage(job.clone());
    if before
        .is_some_and(|before| before.queue == job.queue && Count::of(before).eq(Count::of(job)))
    {
        return Ok(());
    }
    let mut queue = queues::get(tx, &job.queue).await?;
    count(tx, &mut queue, job, 1);
    match before {
        Some(before) if before.queue == job.queue => count(tx, &mut queue, before, -1),
        Some(before) => uncount(tx, before).await?,
        None => {}
    }
    let at_work =
        [Some(job), before].into_iter().flatten().find(|it| it.status == JobStatus::Taken);
    if let Some(worker) = at_work.and_then(|it| it.taker.as_ref()) {
        queues::note_worker(&mut queue, worker, tx.now);
    }
    queues::store(tx, queue);
    Ok(())
}

/// Takes a job out of its queue's counts.
pub(super) async fn uncount(tx: &mut Tx<'_>, job: &JobRecord) -> Result<()> {
    let mut queue = queues::get(tx, &job.queue).await?;
    count(tx, &mut queue, job, -1);
    queues::stir(tx, &job.queue);
    queues::store(tx, queue);
    Ok(())
}

fn count(tx: &mut Tx<'_>, queue: &mut QueueRecord, job: &JobRecord, by: i32) {
    for counts in [&mut queue.queue.counts, &mut tx.head.backlog.counts] {
        for count in Count::of(job) {
            let number = count.within(counts);
            *number = number.saturating_add_signed(by);
        }
    }
}

pub(super) fn must_have_room(tx: &Tx<'_>) -> Result<()> {
    let max = tx.limits.jobs;
    if tx.head.backlog.counts.unfinished() >= max {
        let message =
            format!("a workspace holds at most {max} unfinished jobs; cancel some, or wait");
        return Err(Error::new(ErrorCode::Limit, message));
    }
    Ok(())
}
