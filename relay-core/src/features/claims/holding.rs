//! Claims: holds on resources.

use relay_protocol::{
    Claim, ClaimEnd, ClaimMode, Error, ErrorCode, EventKind, JobId, SessionId, Timestamp, make,
};

use super::{records::ClaimRecord, resource};
use crate::{
    Result,
    features::{
        mail, seams, sessions,
        sessions::{Viewpoint, records::SessionRecord},
        settings,
    },
    frame::{Actor, Input, OrSkip, Rewind, Timed, Tx, guard},
    host::Action,
    limits::seconds,
    port::Key,
    text::quote,
    view::Record,
};

/// A resource is part of a key, which every store must be able to index.
const RESOURCE_BYTES: usize = 1_024;

/// How often a resource is cleaned and spelled at most. Spelling can bring a secret to light, as
/// when backslashes become the slashes of a URL with a password.
const SPELLING_ROUNDS: usize = 8;

pub(super) fn admit_resource(
    input: &mut Input<'_>,
    field: &str,
    spelling: &mut String,
) -> Result<()> {
    for _ in 0..SPELLING_ROUNDS {
        let given = spelling.clone();
        input.text(field, spelling, RESOURCE_BYTES)?;
        *spelling =
            resource::normalise(spelling).map_err(|problem| Error::invalid(field, problem))?;
        if *spelling == given {
            break;
        }
    }
    if spelling.len() > RESOURCE_BYTES || spelling.contains(char::is_control) {
        let problem = format!("takes at most {RESOURCE_BYTES} bytes on one line");
        return Err(Error::invalid(field, problem));
    }
    Ok(())
}

/// Admits what is to be claimed, which must be able to protect something.
pub(crate) fn admit_wanted(
    input: &mut Input<'_>,
    field: &str,
    spelling: &mut String,
) -> Result<()> {
    admit_resource(input, field, spelling)?;
    resource::must_name_one_path(spelling).map_err(|problem| Error::invalid(field, problem))
}

/// A job's claim lasts as long as the job's lease, which its holder's activity renews.
fn ends_at(tx: &Tx<'_>, claim: &ClaimRecord, holder: &SessionRecord) -> Timestamp {
    match claim.job {
        Some(_) => claim.expires_at.max(holder.last_seen + seconds(tx.limits.job_lease_seconds)),
        None => claim.expires_at,
    }
}

pub(crate) fn view(tx: &Tx<'_>, claim: ClaimRecord, holder: &SessionRecord) -> Claim {
    make!(Claim {
        expires_at: ends_at(tx, &claim, holder),
        handle: holder.handle.clone(),
        resource: claim.resource,
        session_id: claim.session,
        mode: claim.mode,
        guarded: claim.guarded,
        reason: claim.reason,
        fence: claim.fence,
        job_id: claim.job,
    })
}

/// A claim as someone who may not be its holder sees it. A job's claim has its title as a reason.
pub(crate) async fn view_for(
    tx: &mut Tx<'_>,
    actor: &Actor,
    claim: ClaimRecord,
    holder: &SessionRecord,
) -> Result<Claim> {
    let mut claim = view(tx, claim, holder);
    if let Some(job) = &claim.job_id
        && !seams::may_see_job(tx, actor, job).await.or_skip()?
    {
        claim.job_id = None;
        claim.reason = None;
    }
    Ok(claim)
}

pub(super) fn end(tx: &mut Tx<'_>, claim: ClaimRecord, reason: ClaimEnd) {
    tx.remove(&claim);
    tx.emit(EventKind::ClaimEnded { session_id: claim.session, resource: claim.resource, reason });
}

/// Ends another session's claim and tells it. A job cannot go on without one of its claims.
pub(super) async fn take_away(
    tx: &mut Tx<'_>,
    actor: &Actor,
    claim: ClaimRecord,
    reason: ClaimEnd,
) -> Result<()> {
    let by = match (reason, actor.session_id()) {
        (ClaimEnd::TakenOver, Some(own)) => format!("taken over by {own}, since you had gone"),
        _ if actor.is_host() => "freed by the host".to_owned(),
        _ => "freed by a person".to_owned(),
    };
    let mut text =
        format!("Your claim on {} was {by}. Do not change it unclaimed.", quote(&claim.resource));
    end(tx, claim.clone(), reason);
    if let Some(job) = &claim.job {
        seams::job_claim_taken_away(tx, job, reason).await?;
        text += &format!(" The job {job} is no longer yours.");
    }
    mail::notify_from(tx, actor, &claim.session, text).await
}

pub(crate) async fn held_by(tx: &mut Tx<'_>, session: &SessionId) -> Result<Vec<ClaimRecord>> {
    Ok(tx.scan(ClaimRecord::under(session, tx.limits.claims)).await?.records)
}

/// Ends the claims that a session took with `job`, or with `None` those that it took by themselves.
pub(crate) async fn end_all(
    tx: &mut Tx<'_>,
    session: &SessionId,
    job: Option<&JobId>,
    reason: ClaimEnd,
) -> Result<()> {
    for claim in held_by(tx, session).await? {
        if claim.job.as_ref() == job {
            end(tx, claim, reason);
        }
    }
    Ok(())
}

/// Every claim of the workspace, read once for a decision about several resources.
pub(crate) struct LiveClaims {
    claims: Vec<ClaimRecord>,
    ignore_case: bool,
}

impl LiveClaims {
    pub(crate) async fn load(tx: &mut Tx<'_>) -> Result<Self> {
        let ignore_case = settings::current(tx).await?.ignore_case;
        let claims = tx.scan(ClaimRecord::under((), tx.limits.claims + 1)).await?.whole()?;
        Ok(Self { claims, ignore_case })
    }

    pub(crate) fn all(&self) -> &[ClaimRecord] {
        &self.claims
    }

    pub(crate) fn overlap(&self, a: &str, b: &str) -> bool {
        resource::overlap(a, b, self.ignore_case)
    }

    /// A claim that keeps `session` from a job with these resources: another's, or another job's.
    pub(crate) fn in_the_way(
        &self,
        session: &SessionId,
        resources: &[String],
    ) -> Option<&ClaimRecord> {
        let mut rivals = self.claims.iter().filter(|it| it.session != *session || it.job.is_some());
        rivals.find(|rival| resources.iter().any(|wanted| self.overlap(wanted, &rival.resource)))
    }

    pub(super) fn own(&self, session: &SessionId, wanted: &str) -> Option<&ClaimRecord> {
        let mut own = self.claims.iter().filter(|claim| claim.session == *session);
        own.find(|claim| resource::same(&claim.resource, wanted, self.ignore_case))
    }

    /// Stores a claim in place of its holder's earlier one on the resource, and gives it its fence.
    pub(crate) async fn grant(
        &mut self,
        tx: &mut Tx<'_>,
        mut claim: ClaimRecord,
    ) -> Result<ClaimRecord> {
        let action = Action::Claim { resource: &claim.resource, mode: claim.mode };
        guard::ask(tx, Some(&claim.session), &[], action).await?;
        let limits = tx.limits;
        let earlier = self.own(&claim.session, &claim.resource).cloned();
        let own = self.claims.iter().filter(|other| other.session == claim.session).count();
        let full = own >= limits.claims_per_session || self.claims.len() >= limits.claims;
        // Past the cap the scan may have missed a rival, so not even a renewal is safe.
        if full && earlier.is_none() || self.claims.len() > limits.claims {
            let message = format!(
                "a session holds at most {} claims and a workspace {}; release some, or claim a \
                 whole folder with /**",
                limits.claims_per_session, limits.claims
            );
            return Err(Error::new(ErrorCode::Limit, message));
        }
        if let Some(earlier) = earlier {
            tx.remove(&earlier);
            self.claims
                .retain(|it| it.session != earlier.session || it.resource != earlier.resource);
            claim.reason = claim.reason.or(earlier.reason);
            // Others may have been granted a higher fence while it was shared.
            if earlier.mode == ClaimMode::Exclusive || claim.mode == ClaimMode::Shared {
                claim.fence = earlier.fence;
            }
        }
        if claim.fence == 0 {
            tx.head.last_fence = tx.head.last_fence.saturating_add(1);
            claim.fence = tx.head.last_fence;
        }
        let ClaimRecord { session: session_id, resource, mode, .. } = claim.clone();
        tx.emit(EventKind::ClaimAcquired { session_id, resource, mode });
        tx.put(claim.clone());
        self.claims.push(claim.clone());
        Ok(claim)
    }
}

/// Says who holds a claim that is in the caller's way, and whether it is still there.
pub(crate) async fn held_error(
    tx: &mut Tx<'_>,
    actor: &Actor,
    claim: &ClaimRecord,
) -> Result<Error> {
    let holder: SessionRecord = tx.need(&claim.session).await?;
    let until = ends_at(tx, claim, &holder);
    if !Viewpoint::of(tx, actor).await?.sees(tx, &holder).await? {
        let message =
            format!("that overlaps a claim that is held until {until}; claim something else");
        return Ok(Error::new(ErrorCode::Conflict, message));
    }
    let present = sessions::is_present(tx, &holder);
    let advice = if present {
        "it is still there, so ask it, or claim something else"
    } else {
        "it has gone, so you can acquire the claim with take_over"
    };
    let message = format!(
        "{} ({}) holds {}, {}, until {until}; {advice}",
        holder.handle,
        holder.id,
        quote(&claim.resource),
        claim.mode
    );
    Ok(Error::new(ErrorCode::Conflict, message).with(|details| {
        details.session_id = Some(holder.id);
        details.holder_present = Some(present);
    }))
}

impl Timed for ClaimRecord {
    async fn on_due(self, tx: &mut Tx<'_>) -> Result<()> {
        end(tx, self, ClaimEnd::Expired);
        Ok(())
    }

    /// Even a damaged one stops blocking others when its time is up.
    fn on_due_damaged(tx: &mut Tx<'_>, key: Key, _: Error) -> Result<()> {
        if let [session, resource] = key.as_slice() {
            let session_id = session.to_string().into();
            let resource = resource.to_string();
            tx.emit(EventKind::ClaimEnded { session_id, resource, reason: ClaimEnd::Expired });
        }
        tx.view.delete(Self::TABLE, key);
        Ok(())
    }

    fn rewind(&mut self, rewind: Rewind) {
        rewind.apply(&mut self.expires_at);
    }
}
