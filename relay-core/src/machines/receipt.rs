//! How a receipt moves, and when its message leaves the inbox.

use relay_protocol::{
    MessageKind::{self, Answer, Decision, Handoff, Notice, Question, Request},
    ReceiptState::{self, Acknowledged, Retrieved},
};
use serde::{Deserialize, Serialize};

/// What a recipient must do before a message leaves its inbox.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Duty {
    /// Read it.
    Read,
    /// Nothing is owed, but it stays until acknowledged so that a lost response cannot lose it.
    Keep,
    /// Acknowledge it.
    Acknowledge,
    /// Reply to it.
    Reply,
}

impl Duty {
    pub(crate) fn of(kind: MessageKind, room: bool, about_task: bool) -> Self {
        match kind {
            Question | Request => Self::Reply,
            Decision | Handoff if !room => Self::Acknowledge,
            Answer => Self::Keep,
            Notice if about_task => Self::Keep,
            _ => Self::Read,
        }
    }

    /// Whether the sender is waiting for something, so that a reminder is worth its tokens.
    pub(crate) fn is_owed(self) -> bool {
        matches!(self, Self::Acknowledge | Self::Reply)
    }

    pub(crate) fn is_pending_at(self, state: ReceiptState) -> bool {
        state < if self == Self::Read { Retrieved } else { Acknowledged }
    }
}

/// Where a receipt goes, if it moves: skipping is allowed, and going back is ignored.
pub(crate) fn advance(from: ReceiptState, to: ReceiptState) -> Option<ReceiptState> {
    (to > from).then_some(to)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_receipt_only_moves_forward() {
        let order = ["queued", "offered", "retrieved", "acknowledged", "answered"];
        assert_eq!(ReceiptState::NAMES, order);
        for (i, &from) in ReceiptState::ALL.iter().enumerate() {
            for (j, &to) in ReceiptState::ALL.iter().enumerate() {
                assert_eq!(advance(from, to), (j > i).then_some(to));
            }
        }
    }

    #[test]
    fn every_kind_leaves_the_inbox_at_its_own_state() {
        let cases = [
            (MessageKind::Note, false, false, Retrieved, false),
            (MessageKind::Note, true, false, Retrieved, false),
            (Question, false, false, Acknowledged, true),
            (Request, false, false, Acknowledged, true),
            (MessageKind::Prompt, false, false, Retrieved, false),
            (Answer, false, false, Acknowledged, false),
            (Decision, false, false, Acknowledged, true),
            (Decision, true, false, Retrieved, false),
            (Handoff, false, false, Acknowledged, true),
            (Handoff, true, false, Retrieved, false),
            (Notice, false, false, Retrieved, false),
            (Notice, false, true, Acknowledged, false),
        ];
        for (kind, room, about_task, leaves_at, owed) in cases {
            let duty = Duty::of(kind, room, about_task);
            assert_eq!(duty.is_owed(), owed, "{kind}");
            for &state in ReceiptState::ALL {
                assert_eq!(duty.is_pending_at(state), state < leaves_at, "{kind} at {state}");
            }
        }
    }
}
