//! Effects: records of what must happen outside, committed with their cause.

pub(crate) mod records;

use relay_protocol::{EffectId, EffectKind, EffectOutcome, EventKind, SessionId, SessionState};

use self::records::EffectRecord;
use crate::{
    Result,
    features::sessions::records::SessionRecord,
    frame::{Feature, Tx, kinds},
    limits::seconds,
    view::Record,
};

pub(super) static FEATURE: Feature =
    Feature { records: kinds![EffectRecord: timed], ..Feature::EMPTY };

pub(crate) const LEASE_SECONDS: std::ops::RangeInclusive<u32> = 1..=3_600;

pub(crate) fn raise(tx: &mut Tx<'_>, kind: EffectKind, session: &SessionId) -> EffectId {
    let id: EffectId = tx.host.new_id("eff");
    let session = session.clone();
    let until = tx.now + seconds(tx.limits.unleased_effect_seconds);
    tx.emit(EventKind::EffectRaised { effect_id: id.clone(), kind, session_id: session.clone() });
    tx.put(EffectRecord {
        id: id.clone(),
        kind,
        session,
        order: tx.head.last_event,
        asker: None,
        is_own: false,
        lease: None,
        until,
    });
    id
}

pub(crate) async fn of_session(tx: &mut Tx<'_>, session: &SessionId) -> Result<Vec<EffectRecord>> {
    Ok(tx.scan(EffectRecord::by(EffectRecord::BY_SESSION, session, 100)).await?.records)
}

/// Raises an effect unless one like it is still waiting for a host.
pub(crate) async fn raise_once(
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
pub(crate) async fn raise_stop(
    tx: &mut Tx<'_>,
    session: &SessionRecord,
    asker: Option<&SessionId>,
) -> Result<()> {
    raise_once(tx, EffectKind::Stop, &session.id).await?;
    let is_own = session.takes_own_stops && session.state == SessionState::Open;
    for effect in of_session(tx, &session.id).await? {
        if effect.kind == EffectKind::Stop && effect.lease.is_none() {
            tx.put(EffectRecord { asker: asker.cloned(), is_own, ..effect });
        }
    }
    Ok(())
}

/// Removes an effect. `outcome` is `None` for one that no host ever took.
pub(crate) fn remove(tx: &mut Tx<'_>, effect: &EffectRecord, outcome: Option<EffectOutcome>) {
    tx.remove(effect);
    let effect_id = effect.id.clone();
    let session_id = effect.session.clone();
    tx.emit(EventKind::EffectEnded { effect_id, kind: effect.kind, session_id, outcome });
}
