//! Whom a commit concerns, so that it wakes no one else.

use relay_protocol::{
    EventKind, SessionId,
    internal::{Wakes, meaning_of},
};

/// Whose waits some events may have ended.
#[derive(Debug, Default)]
pub(crate) struct WakeSet {
    pub sessions: Vec<SessionHash>,
    /// A session has gone, which matters to anyone waiting for its answer.
    pub departure: bool,
    pub everyone: bool,
}

/// Names a session alike in every process. Two that collide are only woken for each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SessionHash(pub i64);

impl SessionHash {
    /// FNV-1a, which must not change while engines of two versions can share a store.
    pub(crate) fn of(session: &SessionId) -> Self {
        let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
        Self(session.as_str().bytes().fold(0xcbf2_9ce4_8422_2325, step).cast_signed())
    }
}

impl WakeSet {
    pub(crate) fn everyone() -> Self {
        Self { everyone: true, ..Self::default() }
    }

    pub(crate) fn note(&mut self, event: &EventKind) {
        match meaning_of(event).wakes {
            Wakes::Sessions(sessions) => self.sessions.extend(sessions.iter().map(SessionHash::of)),
            Wakes::Departure(sessions) => {
                self.departure = true;
                self.sessions.extend(sessions.iter().map(SessionHash::of));
            }
            Wakes::Everyone => self.everyone = true,
        }
    }
}
