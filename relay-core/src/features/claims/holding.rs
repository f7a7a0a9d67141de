//! Granting a claim, and the ways in which it ends.

use relay_protocol::{ClaimEnd, ClaimMode, Error, ErrorCode, EventKind, SessionId};

use super::{lookup, records::ClaimRecord, resource};
use crate::{
    Result,
    features::{holds, holds::machine::Loss, mail::topics::Topic, seams},
    frame::{Rewind, Timed, Tx, guard, unless_damaged},
    host::Action,
    limits::seconds,
    port::Key,
    text::quote,
    view::Record,
};

/// Stores a claim in place of an earlier one of its owner's, and gives it its fence. Nothing may be
/// in its way. `others` is how many more its holder has.
pub(crate) async fn grant(
    tx: &mut Tx<'_>,
    mut claim: ClaimRecord,
    earlier: Option<&ClaimRecord>,
    others: usize,
) -> Result<ClaimRecord> {
    // A host's rule about a path must hold in every repository.
    let path = resource::without_repository(&claim.resource);
    let action = Action::Claim { resource: &path, mode: claim.mode };
    guard::ask(tx, Some(&claim.session), &[], action).await?;
    let limits = tx.limits;
    match earlier {
        Some(earlier) => {
            tx.remove(earlier);
            // Others may have been granted a higher fence while it was shared.
            let is_no_stronger =
                earlier.mode == ClaimMode::Exclusive || claim.mode == ClaimMode::Shared;
            if is_no_stronger && earlier.session == claim.session {
                claim.fence = earlier.fence;
            }
        }
        None if others >= limits.claims_per_session || tx.head.claims as usize >= limits.claims => {
            let message = format!(
                "a session holds at most {} claims and a workspace {}; release some, or claim a \
                 whole folder with /**",
                limits.claims_per_session, limits.claims
            );
            return Err(Error::new(ErrorCode::Limit, message));
        }
        None => tx.head.claims += 1,
    }
    if claim.fence == 0 {
        tx.head.last_fence = tx.head.last_fence.saturating_add(1);
        claim.fence = tx.head.last_fence;
    }
    let ClaimRecord { session: session_id, resource, mode, .. } = claim.clone();
    tx.emit(EventKind::ClaimAcquired { session_id, resource, mode });
    tx.put(claim.clone());
    holds::regained(tx, &claim.session, &claim.resource).await?;
    Ok(claim)
}

/// Ends a claim that its holder, or its job, has done with.
pub(crate) async fn end(tx: &mut Tx<'_>, claim: &ClaimRecord, reason: ClaimEnd) -> Result<()> {
    tx.remove(claim);
    note_end(tx, claim.session.clone(), &claim.resource, reason).await
}

async fn note_end(
    tx: &mut Tx<'_>,
    session_id: SessionId,
    resource: &str,
    reason: ClaimEnd,
) -> Result<()> {
    tx.head.claims = tx.head.claims.saturating_sub(1);
    tx.emit(EventKind::ClaimEnded { session_id, resource: resource.to_owned(), reason });
    unless_damaged!(tx, Box::pin(seams::claim_ended(tx, resource)));
    Ok(())
}

/// The same for all of one [owner's](ClaimRecord::owner_for).
pub(crate) async fn end_all(tx: &mut Tx<'_>, owner: &str, reason: ClaimEnd) -> Result<()> {
    for claim in lookup::owned_by(tx, owner).await? {
        end(tx, &claim, reason).await?;
    }
    Ok(())
}

/// Ends a claim against its holder's will, and tells it. A job cannot go on without one of its claims.
pub(super) async fn lose(
    tx: &mut Tx<'_>,
    claim: &ClaimRecord,
    reason: ClaimEnd,
    cause: &str,
) -> Result<()> {
    end(tx, claim, reason).await?;
    tell(tx, &claim.session, &claim.resource, reason, cause).await?;
    if let Some(job) = &claim.job {
        seams::job_claim_taken_away(tx, job, reason).await?;
    }
    Ok(())
}

async fn tell(
    tx: &mut Tx<'_>,
    holder: &SessionId,
    resource: &str,
    reason: ClaimEnd,
    cause: &str,
) -> Result<()> {
    let topic = if reason == ClaimEnd::Expired { Topic::Expiries } else { Topic::Losses };
    let words = format!("Your claim on {}: {cause}. Do not change it unclaimed.", quote(resource));
    holds::tell_of_loss(tx, holder, &topic, resource, &words).await
}

impl Timed for ClaimRecord {
    async fn on_due(self, tx: &mut Tx<'_>) -> Result<()> {
        let patience = seconds(tx.limits.claim_seconds);
        match holds::review(tx, self.hold, &self.session, patience).await? {
            Ok(hold) => {
                tx.put(Self { hold, ..self });
                Ok(())
            }
            Err(loss) => lose(tx, &self, ClaimEnd::Expired, loss.cause()).await,
        }
    }

    /// Even a damaged one stops blocking others when its time is up.
    async fn on_due_damaged(tx: &mut Tx<'_>, key: Key, damage: Error) -> Result<()> {
        let [holder, resource] = key.as_slice() else { return Err(damage) };
        let holder = SessionId::from(holder.to_string());
        let resource = resource.to_string();
        tx.view.delete(Self::TABLE, key);
        note_end(tx, holder.clone(), &resource, ClaimEnd::Expired).await?;
        tell(tx, &holder, &resource, ClaimEnd::Expired, Loss::TimedOut.cause()).await
    }

    fn rewind(&mut self, rewind: Rewind) {
        holds::rewind(&mut self.hold, rewind);
    }
}
