//! Effects: records of what must happen outside, committed with their cause and leased to a host.

use relay_protocol::*;

use super::{
    Actor, Gate, Input, Rule, Tx, callers::forbidden, messages, teams::spawns, timers, wakes,
};
use crate::{
    Result,
    limits::seconds,
    port::Access,
    records::{EffectRecord, SessionRecord, Timer},
    text::quote,
    view::Record,
};

pub(super) const LEASE_SECONDS: std::ops::RangeInclusive<u32> = 1..=3_600;

/// Never to grow: a host that names no kind must not be handed one that it has never heard of.
const DEFAULT_KINDS: &[EffectKind] =
    &[EffectKind::Wake, EffectKind::Launch, EffectKind::Stop, EffectKind::Push];

pub(super) fn raise(tx: &mut Tx<'_>, kind: EffectKind, session: &SessionId) -> EffectId {
    let (id, session): (EffectId, _) = (tx.host.new_id("eff"), session.clone());
    let until = tx.now + seconds(tx.limits.unleased_effect_seconds);
    timers::set(tx, until, Timer::Effect(id.clone()));
    tx.emit(EventKind::EffectRaised { effect_id: id.clone(), kind, session_id: session.clone() });
    tx.put(EffectRecord {
        id: id.clone(),
        kind,
        session,
        order: tx.ledger.last_event,
        asker: None,
        lease: None,
        until,
    });
    id
}

async fn of_session(tx: &mut Tx<'_>, session: &SessionId) -> Result<Vec<EffectRecord>> {
    Ok(tx.scan(EffectRecord::by(EffectRecord::BY_SESSION, session, 100)).await?.records)
}

/// Raises an effect unless one like it is still waiting for a host.
pub(super) async fn raise_once(
    tx: &mut Tx<'_>,
    kind: EffectKind,
    session: &SessionId,
) -> Result<()> {
    let waiting = |effect: &EffectRecord| effect.kind == kind && effect.lease.is_none();
    if !of_session(tx, session).await?.iter().any(waiting) {
        raise(tx, kind, session);
    }
    Ok(())
}

/// Asks for a stop, and has `asker` told if no host carries it out.
pub(super) async fn raise_stop(
    tx: &mut Tx<'_>,
    session: &SessionId,
    asker: Option<&SessionId>,
) -> Result<()> {
    raise_once(tx, EffectKind::Stop, session).await?;
    for effect in of_session(tx, session).await? {
        if effect.kind == EffectKind::Stop && effect.lease.is_none() {
            tx.put(EffectRecord { asker: asker.cloned(), ..effect });
        }
    }
    Ok(())
}

async fn tell_of_failed_stop(
    tx: &mut Tx<'_>,
    effect: &EffectRecord,
    detail: Option<&str>,
) -> Result<()> {
    let Some(asker) = &effect.asker else { return Ok(()) };
    let handle = tx.need::<SessionRecord>(&effect.session).await?.handle;
    let why = detail.map(|detail| format!(": {}", quote(detail))).unwrap_or_default();
    messages::notify(tx, asker, format!("{handle} was not stopped{why}.")).await.map(drop)
}

/// Removes an effect. `outcome` is `None` for one that no host ever took.
pub(super) fn remove(tx: &mut Tx<'_>, effect: &EffectRecord, outcome: Option<EffectOutcome>) {
    timers::cancel(tx, effect.until, Timer::Effect(effect.id.clone()));
    tx.delete::<EffectRecord>(&effect.id);
    let (effect_id, session_id) = (effect.id.clone(), effect.session.clone());
    tx.emit(EventKind::EffectEnded { effect_id, kind: effect.kind, session_id, outcome });
}

async fn conclude(
    tx: &mut Tx<'_>,
    effect: EffectRecord,
    outcome: Option<EffectOutcome>,
    detail: Option<&str>,
) -> Result<()> {
    remove(tx, &effect, outcome);
    match effect.kind {
        EffectKind::Wake => wakes::concluded(tx, &effect.session, outcome).await,
        // After any other outcome the session may yet join, and its own timer decides.
        EffectKind::Launch if matches!(outcome, None | Some(EffectOutcome::Failed)) => {
            spawns::give_up(tx, &effect.session, "could not be launched", detail).await
        }
        EffectKind::Stop if matches!(outcome, None | Some(EffectOutcome::Failed)) => {
            tell_of_failed_stop(tx, &effect, detail).await
        }
        _ => Ok(()),
    }
}

pub(super) async fn expire(tx: &mut Tx<'_>, id: &EffectId) -> Result<()> {
    let effect: EffectRecord = tx.need(id).await?;
    let outcome = effect.lease.as_ref().map(|_| match effect.kind {
        EffectKind::Launch => EffectOutcome::Failed,
        _ => EffectOutcome::Unknown,
    });
    conclude(tx, effect, outcome, Some("no host carried it out in time")).await
}

/// The effects that this caller could take, at most `limit` of each kind.
async fn on_offer(
    tx: &mut Tx<'_>,
    actor: &Actor,
    kinds: &[EffectKind],
    limit: usize,
) -> Result<Vec<EffectRecord>> {
    let mut offered = Vec::new();
    if actor.is_host() {
        for kind in kinds {
            offered.extend(
                tx.scan(EffectRecord::by(EffectRecord::READY, kind.as_str(), limit)).await?.records,
            );
        }
    } else {
        offered = of_session(tx, actor.own_id()?).await?;
        offered.retain(|effect| {
            effect.lease.is_none() && kinds.contains(&effect.kind) && is_own(effect.kind)
        });
    }
    Ok(offered)
}

/// Whether a session's own process can carry this kind out.
fn is_own(kind: EffectKind) -> bool {
    matches!(kind, EffectKind::Wake | EffectKind::Stop)
}

async fn lease(
    tx: &mut Tx<'_>,
    mut effect: EffectRecord,
    until: Timestamp,
) -> Result<Option<Effect>> {
    let session: SessionRecord = tx.need(&effect.session).await?;
    let (mut messages, mut launch) = (0, None);
    let needed = match effect.kind {
        EffectKind::Wake => {
            messages = wakes::take(tx, &session).await?;
            messages > 0
        }
        EffectKind::Launch => {
            launch = spawns::launch(tx, session.clone());
            launch.is_some()
        }
        _ => true,
    };
    if !needed {
        return conclude(tx, effect, None, None).await.map(|()| None);
    }
    let lease: LeaseId = tx.host.new_id("lse");
    timers::cancel(tx, effect.until, Timer::Effect(effect.id.clone()));
    timers::set(tx, until, Timer::Effect(effect.id.clone()));
    (effect.lease, effect.until) = (Some(lease.clone()), until);
    tx.put(effect.clone());
    Ok(Some(make!(Effect {
        id: effect.id,
        kind: effect.kind,
        lease,
        expires_at: until,
        session_id: session.id,
        harness: session.harness,
        native_id: session.native_id,
        messages,
        launch,
    })))
}

impl Rule for LeaseEffects {
    const ACCESS: Access = Access::Read;
    const GATE: Gate = Gate::Passive;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        self.kinds.sort();
        self.kinds.dedup();
        input.range("limit", self.limit, 1..=100)?;
        input.range("lease_seconds", self.lease_seconds, LEASE_SECONDS)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Effects> {
        let kinds = if self.kinds.is_empty() { DEFAULT_KINDS } else { &self.kinds };
        let limit = self.limit.unwrap_or(16) as usize;
        let until = tx.now + seconds(self.lease_seconds.unwrap_or(60));
        let mut effects = Vec::new();
        for effect in on_offer(tx, actor, kinds, limit).await? {
            if effects.len() < limit {
                effects.extend(lease(tx, effect, until).await?);
            }
        }
        Ok(make!(Effects { effects }))
    }
}

impl Rule for ReportEffect {
    const GATE: Gate = Gate::Passive;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("effect_id", &self.effect_id)?;
        input.id("lease", &self.lease)?;
        input.optional("detail", &mut self.detail, input.limits.label_chars)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Done> {
        let held = |effect: &EffectRecord| effect.lease.as_ref() == Some(&self.lease);
        let Some(effect) = tx.get(&self.effect_id).await?.filter(held) else {
            let message =
                "that lease has ended, and the effect with it; there is nothing to report";
            return Err(Error::new(ErrorCode::Conflict, message));
        };
        if !(actor.is_host() || actor.session_id() == Some(&effect.session) && is_own(effect.kind))
        {
            return Err(forbidden(
                "only the host, or the session that it is for, reports an effect",
            ));
        }
        conclude(tx, effect, Some(self.outcome), self.detail.as_deref()).await?;
        Ok(Done::default())
    }
}
