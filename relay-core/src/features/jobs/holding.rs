//! A job in a session's hands: its claims, its lease, and the ways in which it is lost.

use relay_protocol::{Claim, ClaimEnd, ClaimMode, JobId, JobStatus, SessionId};

use super::{dependents, listing, machine, moving, records::JobRecord, seekers, visibility};
use crate::{
    Result,
    features::{
        claims,
        claims::{LiveClaims, records::ClaimRecord},
        sessions::{liveness, records::SessionRecord},
    },
    frame::{OrSkip, Rewind, Timed, Tx},
    limits::seconds,
};

/// Gives a job to a session with a new lease, and claims its resources. Nothing is in their way.
pub(super) async fn give(
    tx: &mut Tx<'_>,
    job: &mut JobRecord,
    taker: &SessionRecord,
) -> Result<Vec<Claim>> {
    moving::leave_status(tx, job, JobStatus::Taken, ClaimEnd::Released).await?;
    let until = tx.now + seconds(tx.limits.job_lease_seconds.max(1));
    job.taker = Some(taker.id.clone());
    job.due_at = Some(until);
    moving::store(tx, job);
    liveness::watch(tx, taker).await?;

    let mut granted = Vec::new();
    if job.resources.is_empty() {
        return Ok(granted);
    }
    let mut live = LiveClaims::load(tx).await?;
    for resource in &job.resources {
        let claim = ClaimRecord {
            session: taker.id.clone(),
            resource: resource.clone(),
            mode: ClaimMode::Exclusive,
            guarded: true,
            reason: Some(job.title.clone()),
            expires_at: until,
            fence: 0,
            job: Some(job.id.clone()),
        };
        let claim = live.grant(tx, claim).await?;
        granted.push(claims::view(tx, claim, taker));
    }
    Ok(granted)
}

/// Ends an attempt that has failed or was lost.
pub(super) async fn use_up_attempt(
    tx: &mut Tx<'_>,
    job: &mut JobRecord,
    reason: ClaimEnd,
    acting: Option<&SessionId>,
) -> Result<()> {
    job.failures = job.failures.saturating_add(1);
    let status = machine::after_failure(job.failures, tx.limits.job_attempts);
    dependents::move_to(tx, job, status, reason, acting).await
}

/// A job's time has come.
///
/// Activity renews a lease without touching the job, so its end is only worked out here.
async fn reach_time(tx: &mut Tx<'_>, mut job: JobRecord) -> Result<()> {
    let Some(taker) = job.taker.as_ref().filter(|_| job.status == JobStatus::Taken) else {
        job.due_at = None;
        tx.put(job.clone());
        return seekers::offer(tx, job).await;
    };
    // A taker that cannot be read can show no activity.
    let taker = tx.get::<SessionRecord>(taker).await.or_skip()?;
    match taker.map(|taker| listing::lease_end(tx, &job, &taker)) {
        Some(end) if end > tx.now => {
            job.due_at = Some(end);
            tx.put(job);
            Ok(())
        }
        _ => use_up_attempt(tx, &mut job, ClaimEnd::Expired, None).await,
    }
}

/// A session has gone, and its attempts are lost.
pub(crate) async fn lose_all(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<()> {
    let reason = if session.is_closed() { ClaimEnd::Closed } else { ClaimEnd::Released };
    for mut job in listing::taken_by(tx, &session.id).await? {
        use_up_attempt(tx, &mut job, reason, None).await?;
    }
    Ok(())
}

/// Takes a job back because one of its claims was. That is a lost attempt if its taker had gone.
pub(crate) async fn take_back(tx: &mut Tx<'_>, id: &JobId, reason: ClaimEnd) -> Result<()> {
    let Some(mut job) = visibility::by_id(tx, id).await.or_skip()? else { return Ok(()) };
    match reason {
        _ if job.status != JobStatus::Taken => Ok(()),
        ClaimEnd::TakenOver => use_up_attempt(tx, &mut job, reason, None).await,
        _ => dependents::move_to(tx, &mut job, JobStatus::Ready, reason, None).await,
    }
}

impl Timed for JobRecord {
    async fn on_due(self, tx: &mut Tx<'_>) -> Result<()> {
        reach_time(tx, self).await
    }

    fn rewind(&mut self, rewind: Rewind) {
        self.due_at.iter_mut().for_each(|at| rewind.apply(at));
    }
}
