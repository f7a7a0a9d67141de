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
    /// A spawned session is launched once more.
    Relaunch,
    /// That launch came to nothing.
    FailToJoin,
}

/// The state after a change, or `None` if the change does not apply.
pub(crate) fn next(state: SessionState, change: Transition) -> Option<SessionState> {
    match (state, change) {
        (Starting | Open | Away, Transition::Call) => Some(Open),
        (Open, Transition::Leave) => Some(Away),
        (Starting | Open | Away, Transition::Close) => Some(Closed),
        (Starting | Open | Away | Closed, Transition::Succeed) => Some(Open),
        (Away, Transition::Relaunch) => Some(Starting),
        (Starting, Transition::FailToJoin) => Some(Away),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_change_from_every_state() {
        use Transition::{Call, Close, FailToJoin, Leave, Relaunch, Succeed};

        let row =
            |state| [Call, Leave, Close, Succeed, Relaunch, FailToJoin].map(|it| next(state, it));
        assert_eq!(row(Starting), [Some(Open), None, Some(Closed), Some(Open), None, Some(Away)]);
        assert_eq!(row(Open), [Some(Open), Some(Away), Some(Closed), Some(Open), None, None]);
        assert_eq!(row(Away), [Some(Open), None, Some(Closed), Some(Open), Some(Starting), None]);
        assert_eq!(row(Closed), [None, None, None, Some(Open), None, None]);
    }
}
