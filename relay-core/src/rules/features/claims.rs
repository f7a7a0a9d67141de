//! Claims: holds on resources.

use relay_protocol::{
    AcquireClaim, Acquired, Claim, ClaimEnd, ClaimMode, Claims, Error, ErrorCode, EventKind,
    Handle, ListClaims, ReleaseClaim, Released, SessionId, make,
};

use crate::{
    Result,
    limits::seconds,
    machines::resource,
    port::Access,
    records::{ClaimRecord, SessionRecord, Timer},
    rules::{
        base::{
            sessions::{self, Viewpoint},
            settings,
        },
        frame::{Actor, Input, Rule, Tx, authority, timers},
    },
    text::quote,
    view::Record,
};

/// A resource is part of a key, which every store must be able to index.
const RESOURCE_BYTES: usize = 1_024;

fn admit_resource(input: &mut Input<'_>, spelling: &mut String) -> Result<()> {
    input.text("resource", spelling, RESOURCE_BYTES)?;
    *spelling =
        resource::normalise(spelling).map_err(|problem| Error::invalid("resource", problem))?;
    if spelling.len() > RESOURCE_BYTES || spelling.contains(char::is_control) {
        let problem = format!("takes at most {RESOURCE_BYTES} bytes on one line");
        return Err(Error::invalid("resource", problem));
    }
    Ok(())
}

fn view(claim: ClaimRecord, handle: Handle) -> Claim {
    let ClaimRecord { session: session_id, resource, mode, guarded, reason, expires_at } = claim;
    make!(Claim { resource, session_id, handle, mode, guarded, reason, expires_at })
}

fn timer(claim: &ClaimRecord) -> Timer {
    Timer::Claim(claim.session.clone(), claim.resource.clone())
}

fn remove(tx: &mut Tx<'_>, claim: &ClaimRecord) {
    timers::cancel(tx, claim.expires_at, timer(claim));
    tx.delete::<ClaimRecord>((&claim.session, &claim.resource));
}

fn end(tx: &mut Tx<'_>, claim: ClaimRecord, reason: ClaimEnd) {
    remove(tx, &claim);
    tx.emit(EventKind::ClaimEnded { session_id: claim.session, resource: claim.resource, reason });
}

/// It does not read the claim, so even a damaged one stops blocking others when its time is up.
pub(crate) fn expire(tx: &mut Tx<'_>, session_id: SessionId, resource: String) -> Result<()> {
    tx.delete::<ClaimRecord>((&session_id, &resource));
    tx.emit(EventKind::ClaimEnded { session_id, resource, reason: ClaimEnd::Expired });
    Ok(())
}

async fn held_by(tx: &mut Tx<'_>, session: &SessionId) -> Result<Vec<ClaimRecord>> {
    Ok(tx.scan(ClaimRecord::under(session, tx.limits.claims)).await?.records)
}

pub(crate) async fn end_all(tx: &mut Tx<'_>, session: &SessionId, reason: ClaimEnd) -> Result<()> {
    held_by(tx, session).await?.into_iter().for_each(|claim| end(tx, claim, reason));
    Ok(())
}

async fn held_error(tx: &mut Tx<'_>, actor: &Actor, claim: &ClaimRecord) -> Result<Error> {
    let holder: SessionRecord = tx.need(&claim.session).await?;
    let seen = Viewpoint::of(tx, actor).await?.sees(tx, &holder).await?;
    let resource = quote(&claim.resource);
    let ClaimRecord { mode, expires_at, .. } = claim;
    let message = if seen {
        format!(
            "{} ({}) holds {resource}, {mode}, until {expires_at}; ask it, or claim something else",
            holder.handle, holder.id
        )
    } else {
        format!("that overlaps a claim that is held until {expires_at}; claim something else")
    };
    let error = Error::new(ErrorCode::Conflict, message);
    Ok(error.with(|details| details.session_id = seen.then_some(holder.id)))
}

impl Rule for AcquireClaim {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        admit_resource(input, &mut self.resource)?;
        input.range("lease_seconds", self.lease_seconds, 1..=input.limits.max_claim_seconds)?;
        input.optional("reason", &mut self.reason, input.limits.label_chars)?;
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Acquired> {
        let session = actor.session(tx).await?;
        let limits = tx.limits;
        let ignore_case = settings::current(tx).await?.ignore_case;
        let live = tx.scan(ClaimRecord::under((), limits.claims + 1)).await?.whole()?;
        let (own, others): (Vec<_>, Vec<_>) = live.iter().partition(|c| c.session == session.id);
        let clashes = |other: &&&ClaimRecord| {
            (self.mode == ClaimMode::Exclusive || other.mode == ClaimMode::Exclusive)
                && resource::overlap(&self.resource, &other.resource, ignore_case)
        };
        if let Some(other) = others.iter().find(clashes) {
            return Err(held_error(tx, actor, other).await?);
        }
        let earlier = own.iter().find(|c| resource::same(&c.resource, &self.resource, ignore_case));
        let full = own.len() >= limits.claims_per_session || live.len() >= limits.claims;
        // Past the cap the scan may have missed a rival, so not even a renewal is safe.
        if full && earlier.is_none() || live.len() > limits.claims {
            let message = format!(
                "a session holds at most {} claims and a workspace {}; release some, or claim a \
                 whole folder with /**",
                limits.claims_per_session, limits.claims
            );
            return Err(Error::new(ErrorCode::Limit, message));
        }
        if let Some(earlier) = earlier {
            remove(tx, earlier);
        }
        let claim = ClaimRecord {
            session: session.id.clone(),
            resource: self.resource.clone(),
            mode: self.mode,
            guarded: self.guarded,
            reason: self.reason.clone().or_else(|| earlier?.reason.clone()),
            expires_at: tx.now + seconds(self.lease_seconds.unwrap_or(limits.claim_seconds)),
        };
        timers::set(tx, claim.expires_at, timer(&claim));
        let resource = claim.resource.clone();
        tx.emit(EventKind::ClaimAcquired { session_id: session.id, resource, mode: claim.mode });
        tx.put(claim.clone());
        let claim = view(claim, session.handle);
        Ok(make!(Acquired { claim, renewed: earlier.is_some(), redacted: tx.redacted }))
    }
}

impl Rule for ReleaseClaim {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        admit_resource(input, &mut self.resource)?;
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
        let released = !named.is_empty();
        let reason = if own { ClaimEnd::Released } else { ClaimEnd::Freed };
        named.into_iter().for_each(|claim| end(tx, claim, reason));
        Ok(make!(Released { released }))
    }
}

impl Rule for ListClaims {
    const ACCESS: Access = Access::Read;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        self.resource.iter_mut().try_for_each(|spelling| admit_resource(input, spelling))
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Claims> {
        let viewpoint = Viewpoint::of(tx, actor).await?;
        let ignore_case = settings::current(tx).await?.ignore_case;
        let page = tx.scan(ClaimRecord::under((), tx.limits.claims)).await?;
        let mut claims = Vec::new();
        let mut damaged = page.damaged;
        for claim in page.records {
            let overlaps =
                |wanted: &String| resource::overlap(wanted, &claim.resource, ignore_case);
            if self.resource.as_ref().is_none_or(overlaps) {
                match tx.need::<SessionRecord>(&claim.session).await {
                    Ok(holder) if viewpoint.sees(tx, &holder).await? => {
                        claims.push(view(claim, holder.handle));
                    }
                    Ok(_) => {}
                    Err(_) => damaged.push(claim.session.to_string()),
                }
            }
        }
        Ok(make!(Claims { claims, damaged }))
    }
}
