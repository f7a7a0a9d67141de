//! The signs that a session is there.

use relay_protocol::{Presence, Process, SessionState, Status, WorkState};

use crate::{
    host::Liveness,
    limits::seconds,
    machines::presence::Signs,
    records::SessionRecord,
    rules::{frame::Tx, seams},
};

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
        waker: seams::can_be_woken(tx, session),
        told: session.told_presence(),
        process: liveness(tx, session.process.as_ref().filter(|_| open)),
        silence: tx.now.since(session.last_seen),
        cadence: seconds(session.heartbeat_seconds.unwrap_or(tx.limits.heartbeat_seconds)),
    }
}

pub(crate) fn is_present(tx: &Tx<'_>, session: &SessionRecord) -> bool {
    signs(tx, session).presence(tx.limits) != Presence::Offline
}

/// Whether nothing has been heard from it for so long that it is taken for gone.
pub(crate) fn is_gone(tx: &Tx<'_>, session: &SessionRecord) -> bool {
    tx.now.since(session.heard_at()) >= seconds(tx.limits.inactive_seconds)
}

/// What a session says about work in hand cannot be true once it has gone.
pub(crate) fn status_when_offline(session: &SessionRecord) -> Option<Status> {
    let in_hand = |status: &Status| matches!(status.state, WorkState::Working | WorkState::Waiting);
    session.status().cloned().filter(|status| !in_hand(status))
}
