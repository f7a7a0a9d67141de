//! How a session moves through its life.

use relay_protocol::SessionState::{self, Away, Closed, Open, Starting};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Change {
    /// Its own conversation called or opened.
    Call,
    /// It left, or its process ended.
    Leave,
    Close,
    /// The next generation took it, by handover or replacement.
    Succeed,
}

/// The state after a change, or `None` if the change does not apply.
pub(crate) fn next(state: SessionState, change: Change) -> Option<SessionState> {
    match (state, change) {
        (Starting | Open | Away, Change::Call) => Some(Open),
        (Open, Change::Leave) => Some(Away),
        (Starting | Open | Away, Change::Close) => Some(Closed),
        (Open | Away | Closed, Change::Succeed) => Some(Open),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_change_from_every_state() {
        let row = |state| {
            [Change::Call, Change::Leave, Change::Close, Change::Succeed].map(|c| next(state, c))
        };
        assert_eq!(row(Starting), [Some(Open), None, Some(Closed), None]);
        assert_eq!(row(Open), [Some(Open), Some(Away), Some(Closed), Some(Open)]);
        assert_eq!(row(Away), [Some(Open), None, Some(Closed), Some(Open)]);
        assert_eq!(row(Closed), [None, None, None, Some(Open)]);
    }
}
