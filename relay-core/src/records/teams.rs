//! Trees, groups, guards, approvals and the audit trail.

use relay_protocol::{
    Approval, ApprovalKind, ApprovalState, AuditRow, Catalog, GroupId, MemberId, Profile,
    SessionId, Status, Timestamp,
};
use serde::{Deserialize, Serialize};

use super::{HeadState, SessionRecord, is_default};
use crate::{
    machines::{scope::List, window::Window},
    port::{Column, Index, Key, Table},
    secrets::Digest,
    view::{IntoKey, Record},
};

/// A session's place in a team. For a session outside any, it is empty and is not stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Place {
    #[serde(skip_serializing_if = "is_default")]
    pub parent: Option<SessionId>,
    /// A parent on the other side of a pair, under which it is still a root.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) paired_parent: Option<SessionId>,
    /// Kept through a close, or closing and reopening would shed the group's lists.
    #[serde(skip_serializing_if = "is_default")]
    pub group: Option<GroupId>,
    #[serde(skip_serializing_if = "is_default")]
    pub lists: Vec<List>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) status: Option<Status>,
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

impl SessionRecord {
    pub(crate) fn place(&self) -> &Place {
        &self.place
    }

    pub(crate) fn place_mut(&mut self) -> &mut Place {
        &mut self.place
    }

    /// Changes when a spawned session must have joined.
    pub(crate) fn set_join_time(&mut self, at: Timestamp) {
        if let Some(origin) = &mut self.place.spawn {
            origin.join_by = at;
        }
    }

    pub(crate) fn parent(&self) -> Option<&SessionId> {
        self.place.parent.as_ref()
    }

    pub(crate) fn title(&self) -> Option<&str> {
        self.place.profile.title.as_deref()
    }
}

impl HeadState {
    pub(crate) fn last_audit(&self) -> u64 {
        self.last_audit
    }

    /// Numbers one more row of the audit trail.
    pub(crate) fn next_audit(&mut self) -> u64 {
        self.last_audit = self.last_audit.saturating_add(1);
        self.last_audit
    }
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
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct GroupRecord {
    pub id: GroupId,
    pub name: Option<String>,
    pub head: Option<SessionId>,
    /// Whether a person made or arranged it, so that it stays when it is emptied.
    pub kept: bool,
    pub position: u64,
    /// Members placed by hand.
    pub order: Vec<SessionId>,
    pub lists: Vec<List>,
}

impl Record for GroupRecord {
    const TABLE: &'static Table = &Table::new("groups", &[Column::text("id")], 1, &[]);

    fn cells(&self) -> Key {
        (&self.id).key()
    }
}

/// The state of one guard: of one sender to one recipient, of a tree, of a thread, or of a member's
/// messages to many. One also notes when a kind of refusal was last audited.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Meter {
    pub name: String,
    /// A recipient's or a tree's meter says nothing once this is an hour old.
    pub used_at: Timestamp,
    #[serde(skip_serializing_if = "is_default")]
    pub short: Window,
    #[serde(skip_serializing_if = "is_default")]
    pub long: Window,
    #[serde(skip_serializing_if = "is_default")]
    pub count: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub last_sender: Option<SessionId>,
    #[serde(skip_serializing_if = "is_default")]
    pub paused_until: Option<Timestamp>,
}

impl Record for Meter {
    const TABLE: &'static Table = &Table::new("meters", &[Column::text("name")], 1, &[]);

    fn cells(&self) -> Key {
        (&self.name).key()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ApprovalRecord {
    pub approval: Approval,
    /// Who may decide: the session's member or, for a link, the parent's.
    pub member: MemberId,
    pub expires_at: Timestamp,
    /// Whether it is only the record of one that was given and has been acted on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_used: bool,
}

impl ApprovalRecord {
    pub(crate) const BY_SESSION: &Index = &Self::TABLE.indexes[0];
    pub(crate) const BY_AGE: &Index = &Self::TABLE.indexes[1];
}

impl Record for ApprovalRecord {
    const TABLE: &'static Table = &Table::new(
        "approvals",
        &[
            Column::text("id"),
            Column::text("session"),
            Column::int("settled"),
            Column::int("asked_at"),
        ],
        1,
        &[Index::new("by_session", &[1, 2, 3, 0]), Index::new("by_age", &[2, 3, 0])],
    );

    fn cells(&self) -> Key {
        let Approval { id, session_id, state, asked_at, .. } = &self.approval;
        (id, session_id, *state != ApprovalState::Pending, *asked_at).key()
    }
}

impl Record for AuditRow {
    const TABLE: &'static Table = &Table::new("audit", &[Column::int("seq")], 1, &[]);

    fn cells(&self) -> Key {
        self.seq.key()
    }
}

impl Record for Catalog {
    const TABLE: &'static Table = &Table::new("catalogs", &[Column::text("name")], 1, &[]);

    fn cells(&self) -> Key {
        CATALOG.key()
    }
}

pub(crate) const CATALOG: &str = "host";
