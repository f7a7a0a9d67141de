//! Acquiring, releasing and listing claims.

use relay_protocol::{
    AcquireClaim, Acquired, ClaimEnd, ClaimMode, Claims, Error, ErrorCode, ListClaims,
    ReleaseClaim, Released, make,
};

use super::{admitting, holding, lookup, lookup::Overlapping, records::ClaimRecord, resource};
use crate::{
    Result,
    features::{
        holds,
        holds::machine::Hold,
        sessions,
        sessions::{Viewpoint, records::SessionRecord},
        settings,
    },
    frame::{Actor, Input, OrSkip, Rule, Tx, authority},
    limits::{LABEL_CHARS, seconds},
    port::Access,
    view::Record,
};

/// Refuses a claim that others are in the way of, or takes theirs over.
async fn clear_the_way(
    tx: &mut Tx<'_>,
    actor: &Actor,
    session: &SessionRecord,
    wanted: &AcquireClaim,
    live: &Overlapping,
) -> Result<()> {
    let own = &session.id;
    let clashes = |other: &&ClaimRecord| {
        other.session != *own
            && (wanted.mode == ClaimMode::Exclusive || other.mode == ClaimMode::Exclusive)
    };
    let mut rivals = Vec::new();
    for rival in Vec::from_iter(live.claims.iter().filter(clashes)) {
        if lookup::are_kin(session, &*tx.need_shared(&rival.session).await?) {
            continue;
        }
        let refusal = lookup::held_error(tx, actor, rival).await?;
        if !wanted.take_over || refusal.details().holder_present != Some(false) {
            return Err(refusal);
        }
        rivals.push(rival);
    }
    let cause = format!("it was taken over by {own}, since you had gone");
    for &rival in &rivals {
        // It may have ended with another of its job's.
        if let Some(rival) = tx.get(rival.primary_key()).await? {
            holding::lose(tx, &rival, ClaimEnd::TakenOver, &cause).await?;
        }
    }
    Ok(())
}

/// The claim that is asked for. A renewal keeps whatever it does not mention.
fn terms(
    tx: &Tx<'_>,
    wanted: &AcquireClaim,
    resource: &str,
    session: &SessionRecord,
    earlier: Option<&ClaimRecord>,
) -> ClaimRecord {
    let hold = match wanted.lease_seconds {
        Some(lease) => Hold::until(tx.now, tx.now + seconds(lease)),
        None => {
            let patience = seconds(tx.limits.claim_seconds);
            let limit = seconds(tx.limits.max_claim_seconds).max(patience);
            let mut hold = Hold::new(tx.now, holds::holder(tx, session), patience, limit);
            hold.check_at = earlier.map_or(hold.check_at, |it| it.hold.check_at.max(hold.check_at));
            hold
        }
    };
    ClaimRecord {
        session: session.id.clone(),
        resource: resource.to_owned(),
        mode: wanted.mode,
        guarded: wanted.guarded || earlier.is_some_and(|earlier| earlier.guarded),
        reason: wanted.reason.clone().or_else(|| earlier?.reason.clone()),
        hold,
        fence: 0,
        job: None,
    }
}

impl Rule for AcquireClaim {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        admitting::admit_wanted(input, "resource", &mut self.resource)?;
        input.list("also", &self.also, input.limits.claims_per_session)?;
        self.also.iter_mut().try_for_each(|it| admitting::admit_wanted(input, "also", it))?;
        input.range("lease_seconds", self.lease_seconds, 1..=input.limits.max_claim_seconds)?;
        input.optional("reason", &mut self.reason, LABEL_CHARS)?;
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Acquired> {
        let session = actor.session(tx).await?;
        let mut held = lookup::owned_by(tx, session.id.as_str()).await?.len();
        let mut renewed = None;
        let mut granted = Vec::new();
        for resource in Vec::from_iter([&self.resource].into_iter().chain(&self.also)) {
            let live = Overlapping::find(tx, std::slice::from_ref(resource)).await?;
            clear_the_way(tx, actor, &session, self, &live).await?;
            let earlier = live.own(&session.id, resource);
            let claim = terms(tx, self, resource, &session, earlier);
            let claim = holding::grant(tx, claim, earlier, held).await?;
            granted.push(lookup::view(tx, claim, &session));
            held += usize::from(earlier.is_none());
            renewed.get_or_insert(earlier.is_some());
        }
        Ok(make!(Acquired {
            claim: granted.remove(0),
            also: granted,
            renewed: renewed == Some(true),
            held: true,
            redacted: tx.redacted,
        }))
    }

    async fn replay(&self, tx: &mut Tx<'_>, _: &Actor, mut reply: Acquired) -> Result<Acquired> {
        let ignore_case = settings::current(tx).await?.ignore_case;
        let held = lookup::held_by(tx, &reply.claim.session_id).await?;
        reply.held = [&reply.claim].into_iter().chain(&reply.also).all(|granted| {
            held.iter().any(|claim| {
                claim.fence == granted.fence
                    && resource::same(&claim.resource, &granted.resource, ignore_case)
            })
        });
        Ok(reply)
    }
}

impl Rule for ReleaseClaim {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        admitting::admit_resource(input, "resource", &mut self.resource)?;
        input.ids("holder", &self.holder)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Released> {
        let holder = match &self.holder {
            Some(name) => sessions::find(tx, actor, name).await?.id,
            None => actor.own_id()?.clone(),
        };
        let is_own = actor.session_id() == Some(&holder);
        if !is_own {
            authority::FREE_A_CLAIM.check(actor)?;
        }
        let ignore_case = settings::current(tx).await?.ignore_case;
        let mut named = lookup::held_by(tx, &holder).await?;
        named.retain(|claim| resource::may_be_same(&claim.resource, &self.resource, ignore_case));
        named.retain(|claim| self.fence.is_none_or(|fence| fence == claim.fence));
        if is_own {
            let job = named.iter().find_map(|claim| claim.job.clone());
            named.retain(|claim| claim.job.is_none());
            if let (Some(job), []) = (job, named.as_slice()) {
                let message = format!("you hold that for {job}; submit or release the job");
                return Err(Error::new(ErrorCode::Conflict, message));
            }
        }
        let cause =
            if actor.is_host() { "it was freed by the host" } else { "it was freed by a person" };
        for claim in &named {
            if is_own {
                holding::end(tx, claim, ClaimEnd::Released).await?;
            } else if let Some(claim) = tx.get(claim.primary_key()).await? {
                holding::lose(tx, &claim, ClaimEnd::Freed, cause).await?;
            }
        }
        Ok(make!(Released { released: !named.is_empty() }))
    }
}

impl Rule for ListClaims {
    const ACCESS: Access = Access::Read;
    const SHOWS_ONLY_STATE: bool = true;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        self.resource.iter_mut().try_for_each(|it| admitting::admit_resource(input, "resource", it))
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Claims> {
        let viewpoint = Viewpoint::of(tx, actor).await?;
        let ignore_case = settings::current(tx).await?.ignore_case;
        let page = tx.scan(ClaimRecord::by(ClaimRecord::BY_HOLDER, (), tx.limits.claims)).await?;
        let mut claims = Vec::new();
        for claim in page.records {
            let overlaps =
                |wanted: &String| resource::overlap(wanted, &claim.resource, ignore_case);
            if self.resource.as_ref().is_none_or(overlaps)
                && let Some(holder) = tx.need(&claim.session).await.map(Some).or_skip()?
                && viewpoint.sees(tx, &holder).await?
            {
                claims.push(lookup::view_for(tx, actor, claim, &holder).await?);
            }
        }
        Ok(make!(Claims { claims }))
    }
}
