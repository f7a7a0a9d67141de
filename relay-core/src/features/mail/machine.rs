//! How a receipt moves, when its message leaves the inbox, and whether it is worth a model's turn.

use relay_protocol::{
    MessageKind,
    MessageKind::{Answer, Decision, Handoff, Notice, Question, Request},
    Phase, ReceiptState,
    ReceiptState::{Acknowledged, Retrieved},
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum WakeNeed {
    /// It waits for the next turn.
    #[default]
    Quiet,
    /// It wakes, within the budget.
    Wakes,
    /// It wakes whatever the budget says.
    Exempt,
}

impl WakeNeed {
    /// `privileged` is for a person's message or verdict, and a task's notice.
    pub(crate) fn of(
        kind: MessageKind,
        phase: Option<Phase>,
        room: bool,
        privileged: bool,
    ) -> Self {
        match (kind, phase) {
            _ if room => Self::Quiet,
            (MessageKind::Note, _) | (_, Some(Phase::Progress)) => Self::Quiet,
            // Not even an answer is exempt, or two agents that answer and ask again would never be
            // slowed. One that is being waited for ends the wait, which needs no wake.
            _ if privileged => Self::Exempt,
            _ => Self::Wakes,
        }
    }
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

    #[test]
    fn everything_addressed_wakes_but_notes_and_progress() {
        use MessageKind::*;
        for &kind in MessageKind::ALL {
            let expected = match kind {
                Note => WakeNeed::Quiet,
                _ => WakeNeed::Wakes,
            };
            assert_eq!(WakeNeed::of(kind, None, false, false), expected);
            assert_eq!(WakeNeed::of(kind, None, true, true), WakeNeed::Quiet);
        }
        assert_eq!(WakeNeed::of(Answer, Some(Phase::Progress), false, true), WakeNeed::Quiet);
        assert_eq!(WakeNeed::of(Question, None, false, true), WakeNeed::Exempt);
    }
}
