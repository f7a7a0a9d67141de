//! How a session moves through its life.

use relay_protocol::SessionState::{self, Away, Closed, Open, Starting};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Transition {
    /// Its own conversation called or opened.
    Call,
    /// It left, or its process ended.
    Leave,
    Close,
    /// The next generation took it, by handover or replacement.
    Succeed,
}

/// The state after a change, or `None` if the change does not apply.
pub(crate) fn next(state: SessionState, change: Transition) -> Option<SessionState> {
    match (state, change) {
        (Starting | Open | Away, Transition::Call) => Some(Open),
        (Open, Transition::Leave) => Some(Away),
        (Starting | Open | Away, Transition::Close) => Some(Closed),
        (Open | Away | Closed, Transition::Succeed) => Some(Open),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_change_from_every_state() {
        let row = |state| {
            [Transition::Call, Transition::Leave, Transition::Close, Transition::Succeed]
                .map(|c| next(state, c))
        };
        assert_eq!(row(Starting), [Some(Open), None, Some(Closed), None]);
        assert_eq!(row(Open), [Some(Open), Some(Away), Some(Closed), Some(Open)]);
        assert_eq!(row(Away), [Some(Open), None, Some(Closed), Some(Open)]);
        assert_eq!(row(Closed), [None, None, None, Some(Open)]);
    }
}
