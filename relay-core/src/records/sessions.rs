//! Sessions, and what points at them.

use relay_protocol::{
    Handle, Intent, MemberId, Presence, Process, SessionId, SessionKind, SessionState, Status,
    Timestamp, WorkState, make,
};
use serde::{Deserialize, Serialize};

use super::{Activity, Place, StandIn, Turn, Waker, is_default};
use crate::{
    port::{Column, Index, Key, Table},
    secrets::Digest,
    view::{IntoKey, Record},
};

/// One generation of one session. A call is let in only while its fence is the session's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Fence {
    pub session: SessionId,
    pub generation: u64,
    /// Random, because an id and a generation can both come back after a purge or a restore.
    pub nonce: i64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SessionRecord {
    pub id: SessionId,
    pub member: MemberId,
    pub kind: SessionKind,
    pub handle: Handle,
    pub state: SessionState,
    pub generation: u64,
    pub nonce: i64,
    /// Whether this generation began with a handover, which its winner may repeat.
    #[serde(default, skip_serializing_if = "is_default")]
    pub handed_over: bool,
    pub harness: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub native_id: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub key: Option<Digest>,
    pub focus: String,
    pub checkout: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub branch: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub process: Option<Process>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub heartbeat_seconds: Option<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub enforces_claims: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub manages_life_cycle: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub intent: Option<Intent>,
    /// Whether it has been silent for so long that what it had set going has been ended.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lapsed: bool,
    // Each of these four is one feature's, and has its accessors beside that feature's records.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) waker: Option<Waker>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) place: Place,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) activity: Activity,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) stand_in: Option<Box<StandIn>>,
    pub opened_at: Timestamp,
    pub last_seen: Timestamp,
}

impl SessionRecord {
    pub(crate) const BY_HANDLE: &Index = &Self::TABLE.indexes[0];
    /// By shelf and then by activity. A closed session is on its member's shelf.
    pub(crate) const BY_ACTIVITY: &Index = &Self::TABLE.indexes[1];
    pub(crate) const BY_PARENT: &Index = &Self::TABLE.indexes[2];
    /// Those that are not closed, by group.
    pub(crate) const BY_GROUP: &Index = &Self::TABLE.indexes[3];
    /// The spawned ones that are at work, by creator.
    pub(crate) const WORKING_FOR: &Index = &Self::TABLE.indexes[4];
    /// The agents' that are not closed, by member and then by activity.
    pub(crate) const BY_MEMBER: &Index = &Self::TABLE.indexes[5];

    /// An open session of which nothing more is known.
    pub(crate) fn new(
        id: SessionId,
        member: MemberId,
        handle: Handle,
        kind: SessionKind,
        now: Timestamp,
    ) -> Self {
        Self {
            id,
            member,
            kind,
            handle,
            state: SessionState::Open,
            generation: 0,
            nonce: 0,
            handed_over: false,
            harness: kind.to_string(),
            native_id: None,
            key: None,
            focus: String::new(),
            checkout: String::new(),
            branch: None,
            process: None,
            heartbeat_seconds: None,
            enforces_claims: false,
            manages_life_cycle: false,
            intent: None,
            lapsed: false,
            waker: None,
            place: Place::default(),
            activity: Activity::default(),
            stand_in: None,
            opened_at: now,
            last_seen: now,
        }
    }

    pub(crate) fn fence(&self) -> Fence {
        Fence { session: self.id.clone(), generation: self.generation, nonce: self.nonce }
    }

    /// When it, or its waker, was last heard from. This is what keeps it listed.
    pub(crate) fn heard_at(&self) -> Timestamp {
        self.waker.as_ref().map_or(self.last_seen, |waker| waker.renewed_at.max(self.last_seen))
    }

    pub(crate) fn shelf(&self) -> Shelf<'_> {
        let is_human = self.stand_in.as_ref().map_or(!self.is_agent(), |stand_in| stand_in.human);
        match self.state {
            SessionState::Closed => Shelf::Closed(&self.member),
            _ if is_human => Shelf::People,
            _ if self.lapsed => Shelf::Lapsed,
            SessionState::Away if self.waker.is_none() && !self.is_told_present() => Shelf::Away,
            _ => Shelf::Live,
        }
    }

    fn is_told_present(&self) -> bool {
        self.told_presence().is_some_and(|presence| presence != Presence::Offline)
    }

    /// Brings back to `now` what a clock that was fast has stamped later.
    pub(crate) fn rewind(&mut self, now: Timestamp) {
        self.last_seen = self.last_seen.min(now);
        self.activity.progress_at = self.activity.progress_at.map(|at| at.min(now));
        if let Some(waker) = &mut self.waker {
            waker.renewed_at = waker.renewed_at.min(now);
        }
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.state == SessionState::Closed
    }

    /// Reported turns are believed over the session's own status.
    pub(crate) fn is_working(&self) -> bool {
        let says_so =
            self.place.status.as_ref().is_some_and(|status| status.state == WorkState::Working);
        let busy = self.activity.turn.map_or(says_so, |turn| turn == Turn::Busy);
        self.state == SessionState::Starting || self.state == SessionState::Open && busy
    }

    pub(crate) fn needs_input(&self) -> bool {
        self.state == SessionState::Open && self.activity.needs_input
    }

    pub(crate) fn status(&self) -> Option<&Status> {
        self.place.status.as_ref()
    }

    pub(crate) fn set_status(&mut self, status: Option<Status>) {
        self.place.status = status;
    }

    /// It has a prompt to do, and so is at work until its turn ends or it says otherwise.
    pub(crate) fn start_work(&mut self) {
        self.activity.turn = None;
        self.set_status(Some(make!(Status { state: WorkState::Working, note: None })));
    }

    /// The paired relay that it is on, unless it is on this one.
    pub(crate) fn relay(&self) -> Option<&str> {
        self.stand_in.as_ref().map(|stand_in| stand_in.relay.as_str())
    }

    pub(crate) fn is_agent(&self) -> bool {
        self.kind == SessionKind::Agent
    }
}

/// Where a session is listed, so that those that have ended never stand among those that have not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shelf<'a> {
    /// Agents that may be there: starting, open, or wakeable.
    Live,
    Away,
    Lapsed,
    People,
    Closed(&'a MemberId),
}

impl<'a> Shelf<'a> {
    /// Starts the name of every shelf but those of closed sessions, which it sorts before.
    pub(crate) const NOT_CLOSED: char = '#';

    pub(crate) fn name(self) -> &'a str {
        match self {
            Self::Live => "#live",
            Self::Away => "#away",
            Self::Lapsed => "#lapsed",
            Self::People => "#people",
            Self::Closed(member) => member.as_str(),
        }
    }
}

impl Record for SessionRecord {
    const HAS_OWN_WRITER: bool = true;
    const TABLE: &'static Table = &Table::new(
        "sessions",
        &[
            Column::text("id"),
            Column::text("handle"),
            Column::text("shelf"),
            Column::int("heard_at"),
            Column::text("parent"),
            Column::text("live_group"),
            Column::text("working_for"),
            Column::text("slot_of"),
        ],
        1,
        &[
            Index::new("by_handle", &[1, 0]),
            Index::new("by_activity", &[2, 3, 0]),
            Index::new("by_parent", &[4, 0]),
            Index::new("by_group", &[5, 0]),
            Index::new("working_for", &[6, 0]),
            Index::new("by_member", &[7, 3, 0]),
        ],
    );

    fn cells(&self) -> Key {
        let shelf = self.shelf().name();
        let slot_of = Some(&self.member).filter(|_| self.is_agent() && !self.is_closed());
        let Place { parent, group, spawn, .. } = &self.place;
        let group = group.as_ref().filter(|_| !self.is_closed());
        let creator = spawn.as_ref().filter(|_| self.is_working()).map(|origin| &origin.creator);
        let heard_at = self.heard_at();
        (&self.id, &self.handle, shelf, heard_at, parent.as_ref(), group, creator, slot_of).key()
    }
}

/// A native conversation and the generation that it was given. It stays after a handover or a
/// close, when its dead fence is what keeps the conversation from opening a session by accident.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Binding {
    pub member: MemberId,
    pub harness: String,
    pub native_id: String,
    pub fence: Fence,
}

impl Record for Binding {
    const TABLE: &'static Table = &Table::new(
        "bindings",
        &[Column::text("member"), Column::text("harness"), Column::text("native_id")],
        3,
        &[],
    );

    fn cells(&self) -> Key {
        (&self.member, &self.harness, &self.native_id).key()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SelectionRecord {
    pub session: SessionId,
    pub member: MemberId,
    pub target: SessionId,
}

impl Record for SelectionRecord {
    const TABLE: &'static Table =
        &Table::new("selections", &[Column::text("session"), Column::text("member")], 2, &[]);

    fn cells(&self) -> Key {
        (&self.session, &self.member).key()
    }
}
