//! What goes on beside the work: showing that the worker is there, and finding that its job is not.

use std::{sync::Arc, time::Duration};

use futures_lite::FutureExt;
use relay_protocol::{Job, JobStatus, PollJobs};

use super::{
    Interruption,
    shift::{Held, Shift},
};

/// A third of the lease.
const RENEWAL: Duration = Duration::from_secs(20);
/// The longest that a job runs unwatched, so that most short ones cost no call and wake no thread.
const GRACE: Duration = Duration::from_secs(1);
/// A cancellation ends a look at once. Any other loss is found when the look is over.
const LOOK: Duration = Duration::from_secs(10);

/// Runs until the worker is closed.
pub(super) async fn run(shift: Arc<Shift>) {
    let closed = shift.until_phase(|state| state.is_closed);
    closed.or(renew(&shift)).or(watch(&shift)).await;
}

async fn renew(shift: &Shift) {
    shift.until_phase(|state| state.has_begun).await;
    loop {
        shift.connection.clock().sleep(RENEWAL).await;
        // A refusal, such as a closed session's, also meets the worker's next take or step.
        if let Err(error) = shift.call(shift.keep_alive()).await {
            tracing::warn!(%error, "a worker could not renew its lease");
        }
    }
}

async fn watch(shift: &Shift) {
    loop {
        shift.until(|| shift.in_hand()).await;
        shift.connection.clock().sleep(GRACE).await;
        let Some(held) = shift.in_hand() else { continue };
        let is_over = || (!held.standing().is_in_hand()).then_some(());
        shift.until(is_over).or(watch_job(shift, &held)).await;
    }
}

async fn watch_job(shift: &Shift, held: &Held) {
    let connection = &*shift.connection;
    let mut span = Duration::ZERO;
    loop {
        let poll = PollJobs::new().job_ids([&held.job.id]);
        let loss = match shift.persist(|| connection.wait_for_jobs(poll.clone(), span)).await {
            Ok(results) => results.jobs.first().and_then(|now| loss(&held.job, now)),
            Err(error) => {
                tracing::warn!(%error, job = %held.job.id, "a worker cannot see its job");
                Some(Interruption::Lost)
            }
        };
        span = LOOK;
        let Some(loss) = loss else { continue };
        shift.until(|| (held.standing().steps_under_way == 0).then_some(())).await;
        // A process that slept through its lease gets back what no other has taken.
        if loss == Interruption::Lost && is_regained(shift, held).await {
            continue;
        }
        return shift.lose(held, loss);
    }
}

async fn is_regained(shift: &Shift, held: &Held) -> bool {
    let look = async {
        shift.call(shift.keep_alive()).await?;
        shift.call(relay_protocol::ReadJob::new(&held.job.id)).await
    };
    look.await.is_ok_and(|now| loss(&held.job, &now.job).is_none())
}

/// Why a job that was `taken` is not the worker's `now`.
pub(super) fn loss(taken: &Job, now: &Job) -> Option<Interruption> {
    match now.status {
        JobStatus::Taken if now.attempt == taken.attempt => None,
        JobStatus::Cancelled => Some(Interruption::Cancelled),
        _ => Some(Interruption::Lost),
    }
}
