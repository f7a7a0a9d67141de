//! Acquiring, releasing and listing claims.

use relay_protocol::{
    AcquireClaim, Acquired, Claim, ClaimEnd, ClaimMode, Claims, Error, ErrorCode, ListClaims,
    ReleaseClaim, Released, make,
};

use super::{
    holding,
    holding::{
        LiveClaims, admit_resource, admit_wanted, end, held_by, held_error, take_away, view,
    },
    records::ClaimRecord,
    resource,
};
use crate::{
    Result,
    features::{sessions, sessions::Viewpoint, settings},
    frame::{Actor, Input, OrSkip, Rule, Tx, authority},
    limits::{LABEL_CHARS, seconds},
    port::Access,
    view::Record,
};

/// Refuses a claim that others are in the way of, or takes theirs over. Says whether it took any.
async fn clear_the_way(
    tx: &mut Tx<'_>,
    actor: &Actor,
    wanted: &AcquireClaim,
    live: &LiveClaims,
) -> Result<bool> {
    let clashes = |other: &&ClaimRecord| {
        actor.session_id() != Some(&other.session)
            && (wanted.mode == ClaimMode::Exclusive || other.mode == ClaimMode::Exclusive)
            && live.overlap(&wanted.resource, &other.resource)
    };
    let rivals: Vec<_> = live.all().iter().filter(clashes).collect();
    for &rival in &rivals {
        let refusal = held_error(tx, actor, rival).await?;
        if !wanted.take_over || refusal.details().holder_present != Some(false) {
            return Err(refusal);
        }
    }
    for &rival in &rivals {
        // It may have ended with another of its job's.
        if let Some(rival) = tx.get((&rival.session, &rival.resource)).await? {
            take_away(tx, actor, rival, ClaimEnd::TakenOver).await?;
        }
    }
    Ok(!rivals.is_empty())
}

impl Rule for AcquireClaim {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        admit_wanted(input, "resource", &mut self.resource)?;
        input.range("lease_seconds", self.lease_seconds, 1..=input.limits.max_claim_seconds)?;
        input.optional("reason", &mut self.reason, LABEL_CHARS)?;
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Acquired> {
        let session = actor.session(tx).await?;
        let mut live = LiveClaims::load(tx).await?;
        if clear_the_way(tx, actor, self, &live).await? {
            live = LiveClaims::load(tx).await?;
        }
        let earlier = live.own(&session.id, &self.resource).cloned();
        let renewed = earlier.is_some();
        let claim = match earlier.filter(|earlier| earlier.job.is_some()) {
            // It stays the job's, and lasts as long.
            Some(earlier) => ClaimRecord { guarded: earlier.guarded || self.guarded, ..earlier },
            None => ClaimRecord {
                session: session.id.clone(),
                resource: self.resource.clone(),
                mode: self.mode,
                guarded: self.guarded,
                reason: self.reason.clone(),
                expires_at: tx.now + seconds(self.lease_seconds.unwrap_or(tx.limits.claim_seconds)),
                fence: 0,
                job: None,
            },
        };
        let claim = live.grant(tx, claim).await?;
        let claim = view(tx, claim, &session);
        Ok(make!(Acquired { claim, renewed, held: true, redacted: tx.redacted }))
    }

    async fn replay(&self, tx: &mut Tx<'_>, mut reply: Acquired) -> Result<Acquired> {
        let Claim { session_id, resource, fence, .. } = &reply.claim;
        let ignore_case = settings::current(tx).await?.ignore_case;
        reply.held = held_by(tx, session_id).await?.iter().any(|claim| {
            claim.fence == *fence && resource::same(&claim.resource, resource, ignore_case)
        });
        Ok(reply)
    }
}

impl Rule for ReleaseClaim {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        admit_resource(input, "resource", &mut self.resource)?;
        input.ids("holder", &self.holder)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Released> {
        let holder = match &self.holder {
            Some(name) => sessions::find(tx, actor, name).await?.id,
            None => actor.own_id()?.clone(),
        };
        let own = actor.session_id() == Some(&holder);
        if !own {
            authority::FREE_A_CLAIM.check(actor)?;
        }
        let ignore_case = settings::current(tx).await?.ignore_case;
        let mut named = held_by(tx, &holder).await?;
        named.retain(|claim| resource::same(&claim.resource, &self.resource, ignore_case));
        named.retain(|claim| self.fence.is_none_or(|fence| fence == claim.fence));
        let released = !named.is_empty();
        for claim in named {
            match &claim.job {
                _ if !own => take_away(tx, actor, claim, ClaimEnd::Freed).await?,
                Some(job) => {
                    let message = format!("you hold that for {job}; submit or release the job");
                    return Err(Error::new(ErrorCode::Conflict, message));
                }
                None => end(tx, claim, ClaimEnd::Released),
            }
        }
        Ok(make!(Released { released }))
    }
}

impl Rule for ListClaims {
    const ACCESS: Access = Access::Read;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        self.resource
            .iter_mut()
            .try_for_each(|spelling| admit_resource(input, "resource", spelling))
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Claims> {
        let viewpoint = Viewpoint::of(tx, actor).await?;
        let ignore_case = settings::current(tx).await?.ignore_case;
        let page = tx.scan(ClaimRecord::under((), tx.limits.claims)).await?;
        let mut claims = Vec::new();

        for claim in page.records {
            let overlaps =
                |wanted: &String| resource::overlap(wanted, &claim.resource, ignore_case);
            if self.resource.as_ref().is_none_or(overlaps)
                && let Some(holder) = tx.need(&claim.session).await.map(Some).or_skip()?
                && viewpoint.sees(tx, &holder).await?
            {
                claims.push(holding::view_for(tx, actor, claim, &holder).await?);
            }
        }
        Ok(make!(Claims { claims }))
    }
}
