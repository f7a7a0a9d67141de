//! Leasing effects to a host, and what follows from their outcomes.

use relay_protocol::{
    Done, Effect, EffectKind, EffectOutcome, Effects, Error, ErrorCode, LeaseEffects, LeaseId,
    ReportEffect, Timestamp, make,
};

use crate::{
    Result,
    features::{
        effects, effects::records::EffectRecord, mail, sessions::records::SessionRecord,
        spawns::launches, wakes,
    },
    frame::{Actor, Feature, Input, Rewind, Rule, SessionCheck, Timed, Tx, forbidden},
    limits::{LABEL_CHARS, seconds},
    port::Access,
    text::quote,
    view::Record,
};

pub(super) static FEATURE: Feature = Feature::EMPTY;

async fn tell_of_failed_stop(
    tx: &mut Tx<'_>,
    effect: &EffectRecord,
    detail: Option<&str>,
) -> Result<()> {
    let Some(asker) = &effect.asker else { return Ok(()) };
    let handle = tx.need::<SessionRecord>(&effect.session).await?.handle;
    let why = detail.map(|detail| format!(": {}", quote(detail))).unwrap_or_default();
    let text = format!("{handle} was not stopped{why}.");
    mail::notify_because_of(tx, &effect.session, asker, text).await
}

async fn conclude(
    tx: &mut Tx<'_>,
    effect: EffectRecord,
    outcome: Option<EffectOutcome>,
    detail: Option<&str>,
) -> Result<()> {
    effects::remove(tx, &effect, outcome);
    match effect.kind {
        EffectKind::Wake => wakes::concluded(tx, &effect.session, outcome).await,
        // After any other outcome the session may yet join, and its own timer decides.
        EffectKind::Launch if matches!(outcome, None | Some(EffectOutcome::Failed)) => {
            launches::give_up(tx, &effect.session, "could not be launched", detail).await
        }
        EffectKind::Stop if matches!(outcome, None | Some(EffectOutcome::Failed)) => {
            tell_of_failed_stop(tx, &effect, detail).await
        }
        _ => Ok(()),
    }
}

/// The effects that this caller could take, at most `limit` of each kind.
async fn available(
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
        offered = effects::of_session(tx, actor.own_id()?).await?;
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
    let mut messages = 0;
    let mut launch = None;
    let needed = match effect.kind {
        EffectKind::Wake => {
            messages = wakes::take(tx, &session).await?;
            messages > 0
        }
        EffectKind::Launch => {
            launch = launches::launch(tx, session.clone()).await?;
            launch.is_some()
        }
        _ => true,
    };
    if !needed {
        return conclude(tx, effect, None, None).await.map(|()| None);
    }
    let harness = if launch.is_some() { session.provider() } else { &session.harness }.to_owned();
    let lease: LeaseId = tx.host.new_id("lse");
    effect.lease = Some(lease.clone());
    effect.until = until;
    tx.put(effect.clone());
    Ok(Some(make!(Effect {
        id: effect.id,
        kind: effect.kind,
        lease,
        expires_at: until,
        session_id: session.id,
        harness,
        native_id: session.native_id,
        messages,
        launch,
    })))
}

impl Rule for LeaseEffects {
    const ACCESS: Access = Access::Read;
    const SESSION_CHECK: SessionCheck = SessionCheck::Passive;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        self.kinds.sort();
        self.kinds.dedup();
        input.range("limit", self.limit, 1..=100)?;
        input.range("lease_seconds", self.lease_seconds, effects::LEASE_SECONDS)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Effects> {
        let kinds = if self.kinds.is_empty() { EffectKind::ALL } else { &self.kinds };
        let limit = self.limit.unwrap_or(16) as usize;
        let until = tx.now + seconds(self.lease_seconds.unwrap_or(60));
        let mut effects = Vec::new();
        for effect in available(tx, actor, kinds, limit).await? {
            if effects.len() < limit {
                effects.extend(lease(tx, effect, until).await?);
            }
        }
        Ok(make!(Effects { effects }))
    }
}

impl Rule for ReportEffect {
    const SESSION_CHECK: SessionCheck = SessionCheck::Passive;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("effect_id", &self.effect_id)?;
        input.id("lease", &self.lease)?;
        input.optional("detail", &mut self.detail, LABEL_CHARS)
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

impl Timed for EffectRecord {
    async fn on_due(self, tx: &mut Tx<'_>) -> Result<()> {
        let outcome = self.lease.as_ref().map(|_| match self.kind {
            EffectKind::Launch => EffectOutcome::Failed,
            _ => EffectOutcome::Unknown,
        });
        conclude(tx, self, outcome, Some("no host carried it out in time")).await
    }

    fn rewind(&mut self, rewind: Rewind) {
        rewind.apply(&mut self.until);
    }
}
