//! The parts of a session's record that later features keep.

use relay_protocol::{
    ApprovalKind, GroupId, LeaseId, MessageId, Presence, Process, Profile, SessionId, Status,
    Timestamp,
};
use serde::{Deserialize, Serialize};

use crate::{features::scopes::machine::List, secrets::Digest, view::is_default};

/// What has been reported of a session's turns. It is empty, and not stored, if nothing has.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Activity {
    #[serde(skip_serializing_if = "is_default")]
    pub turn: Option<Turn>,
    #[serde(skip_serializing_if = "is_default")]
    pub needs_input: bool,
    /// Its last sign of work while it is working. A heartbeat is none.
    #[serde(skip_serializing_if = "is_default")]
    pub progress_at: Option<Timestamp>,
    /// The final answers that it has sent in this turn, and to whom.
    #[serde(skip_serializing_if = "is_default")]
    pub answers: Vec<(SessionId, MessageId)>,
    /// What its last turn failed with, until it is at work again.
    #[serde(skip_serializing_if = "is_default")]
    pub error: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Turn {
    Idle,
    Busy,
    /// It only handles the relay's notices, which is not work: mutual watchers would loop.
    Notices,
}

/// A session's place in a team. For a session outside any, it is empty and is not stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TeamPlace {
    #[serde(skip_serializing_if = "is_default")]
    pub parent: Option<SessionId>,
    /// The session inside whose conversation it runs, wherever it is linked later.
    #[serde(skip_serializing_if = "is_default")]
    pub subagent_of: Option<SessionId>,
    /// A parent on the other side of a pair, under which it is still a root.
    #[serde(skip_serializing_if = "is_default")]
    pub paired_parent: Option<SessionId>,
    /// Kept through a close, or closing and reopening would shed the group's lists.
    #[serde(skip_serializing_if = "is_default")]
    pub group: Option<GroupId>,
    #[serde(skip_serializing_if = "is_default")]
    pub lists: Vec<List>,
    #[serde(skip_serializing_if = "is_default")]
    pub status: Option<Status>,
    #[serde(skip_serializing_if = "is_default")]
    pub profile: Profile,
    #[serde(skip_serializing_if = "is_default")]
    pub spawn: Option<Origin>,
    /// The approvals that are remembered for it.
    #[serde(skip_serializing_if = "is_default")]
    pub permits: Vec<ApprovalKind>,
    /// Its prompts to other agents since a person last wrote to it.
    #[serde(skip_serializing_if = "is_default")]
    pub prompts: u32,
}

/// How a spawned session came to be.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Origin {
    pub creator: SessionId,
    /// From when its launch is leased until it joins.
    pub grant: Option<Digest>,
    pub join_by: Timestamp,
    pub may_spawn: bool,
    /// Whether its creator has been told that its process ended.
    pub exit_told: bool,
    /// How its latest turn ended, until its creator has been told.
    #[serde(default, skip_serializing_if = "is_default")]
    pub last_words: Option<String>,
    /// What was asked for, which need not be the harness that joined. Empty before format 3.
    #[serde(default, skip_serializing_if = "is_default")]
    pub provider: String,
    /// The generation that its launched process has. A later one is another conversation's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub generation: u64,
    /// From when the host reports its exit until it is back. Only then is it launched again.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_exited: bool,
    /// The latest prompt since its launch, which its process may exit without reading.
    #[serde(default, skip_serializing_if = "is_default")]
    pub prompt: Option<MessageId>,
}

/// A live connection that can wake a session.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Waker {
    pub lease: LeaseId,
    pub renewed_at: Timestamp,
    pub until: Timestamp,
    pub process: Option<Process>,
}

/// A promise that a session's process runs, for one that cannot be looked at.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ProcessLease {
    pub id: LeaseId,
    /// `None` once it has run out.
    pub until: Option<Timestamp>,
    /// Whether it has been given more time, since the relay may have been out of reach.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_extended: bool,
    /// How long it was asked for, if that was said.
    #[serde(default, skip_serializing_if = "is_default")]
    pub seconds: Option<u32>,
}

/// What makes a session record a stand-in for a session of a paired relay.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct StandIn {
    pub relay: String,
    pub person: String,
    pub human: bool,
    /// Its own relay's word, while the roster lists it.
    pub presence: Option<Presence>,
    /// How many events it has been sent as a watcher.
    pub events: u64,
}
