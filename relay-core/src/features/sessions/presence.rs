//! The signs that a session is there.

use relay_protocol::{Presence, Process, SessionState, Status, WorkState};

use super::{
    parts::Waker,
    records::SessionRecord,
    signs::{Signs, Whereabouts},
};
use crate::{frame::Tx, host::Liveness, limits::seconds};

pub(crate) fn liveness(tx: &Tx<'_>, process: Option<&Process>) -> Liveness {
    process.map_or(Liveness::Unknown, |process| tx.probed.liveness(&*tx.host.probe, process))
}

pub(crate) fn is_dead(tx: &Tx<'_>, session: &SessionRecord) -> bool {
    liveness(tx, session.process.as_ref()) == Liveness::Dead
}

pub(crate) fn signs(tx: &Tx<'_>, session: &SessionRecord) -> Signs {
    let open = session.state == SessionState::Open;
    Signs {
        state: session.state,
        waker: has_waker(tx, session),
        told: session.told_presence(),
        process: if open { liveness(tx, session.process.as_ref()) } else { Liveness::Unknown },
        silence: tx.now.since(session.last_seen),
        cadence: seconds(session.heartbeat_seconds.unwrap_or(tx.limits.heartbeat_seconds)),
        lease: session.lease.as_ref().is_some_and(|lease| lease.until.is_some()),
        departure: session.departure,
    }
}

pub(crate) fn whereabouts(tx: &Tx<'_>, session: &SessionRecord) -> Whereabouts {
    signs(tx, session).whereabouts(tx.limits)
}

pub(crate) fn is_present(tx: &Tx<'_>, session: &SessionRecord) -> bool {
    signs(tx, session).presence(tx.limits) != Presence::Offline
}

/// Whether nothing has been heard from it for so long that it is taken for gone.
pub(crate) fn is_long_silent(tx: &Tx<'_>, session: &SessionRecord) -> bool {
    tx.now.since(session.heard_at()) >= seconds(tx.limits.inactive_seconds)
}

/// What a session says about work in hand cannot be true once it has gone.
pub(crate) fn status_when_offline(session: &SessionRecord) -> Option<Status> {
    let in_hand = |status: &Status| matches!(status.state, WorkState::Working | WorkState::Waiting);
    session.status().cloned().filter(|status| !in_hand(status))
}

pub(crate) fn has_waker(tx: &Tx<'_>, session: &SessionRecord) -> bool {
    let alive = |waker: &Waker| liveness(tx, waker.process.as_ref()) != Liveness::Dead;
    session.waker.as_ref().is_some_and(alive) && !is_dead(tx, session)
}
