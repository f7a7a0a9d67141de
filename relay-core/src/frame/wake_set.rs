//! Whom a commit concerns, so that it wakes no one else.

use relay_protocol::{
    EventKind, SessionId,
    internal::{Wakes, meaning_of},
};

/// Whose waits some events may have ended.
#[derive(Debug, Default)]
pub(crate) struct WakeSet {
    pub sessions: Vec<SessionId>,
    /// A session has gone, which matters to anyone waiting for its answer.
    pub departure: bool,
    pub everyone: bool,
}

impl WakeSet {
    pub(crate) fn note(&mut self, event: &EventKind) {
        match meaning_of(event).wakes {
            Wakes::Sessions(sessions) => self.sessions.extend(sessions.iter().cloned()),
            Wakes::Departure(sessions) => {
                self.departure = true;
                self.sessions.extend(sessions.iter().cloned());
            }
            Wakes::Everyone => self.everyone = true,
        }
    }
}
