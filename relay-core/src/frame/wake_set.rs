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
    pub(crate) fn of(session: &SessionId) -> Self {
        Self(crate::view::stable_hash(session.as_str().as_bytes()).cast_signed())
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
