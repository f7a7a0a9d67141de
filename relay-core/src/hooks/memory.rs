//! What one run of a hook leaves for the next.

use relay_protocol::{MessageId, WorkspaceId};
use serde::{Deserialize, Serialize};

/// What a conversation's hooks remember. Keep one for each conversation, and save it only once the
/// hook's output has been written. Losing it costs a repeated warning or message, and no more.
///
/// With it, [`respond_with`](super::HookEvent::respond_with) also:
///
/// - briefs the model as its conversation starts, and after a compaction;
/// - marks mail that it showed whole as retrieved, once the turn has gone on;
/// - warns of each ordinary claim only once;
/// - follows a move to another checkout or branch;
/// - delivers mail at the first stop of a woken turn, and drops a wake whose mail has been read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct HookMemory {
    /// No later run will see it.
    #[serde(skip)]
    pub(super) is_unkept: bool,
    /// Messages that were shown whole, though the client may yet drop them.
    pub(super) shown: Vec<MessageId>,
    /// Whether anything has been shown that the model may not have had.
    pub(super) has_unseen: bool,
    pub(super) is_in_turn: bool,
    /// Whether the relay started this turn, and no stop hook has continued it.
    pub(super) is_woken: bool,
    pub(super) owes_briefing: bool,
    /// The claims that the model has been warned of, the latest last: each one's workspace, unless
    /// that is its own, and its fence.
    pub(super) warned_of: Vec<(Option<WorkspaceId>, u64)>,
    /// The first file of the last edit that was checked, where only a later hook can say if not.
    pub(super) checked: Option<String>,
    /// The checkout and the branch.
    pub(super) place: Option<(String, Option<String>)>,
    /// Background tasks that have left the client's list, and whose outcome may still come.
    pub(super) vanished: Vec<String>,
}

impl HookMemory {
    /// For a hook that has nowhere to keep one, and so does none of that.
    pub fn unkept() -> Self {
        Self { is_unkept: true, ..Self::default() }
    }

    /// Has the next hook that can reach the model brief it.
    pub fn owe_briefing(&mut self) {
        self.owes_briefing = true;
    }

    /// What was shown and not confirmed stays pending, and a check gives it again.
    pub(super) fn end_turn(&mut self) {
        self.shown.clear();
        self.has_unseen = false;
        self.is_in_turn = false;
        self.is_woken = false;
    }
}
