//! Sessions, and what points at them.

use relay_protocol::{
    AwayReason, Data, Handle, Intent, MemberId, Presence, Process, SessionId, SessionKind,
    SessionState, Status, Timestamp, WorkState, make,
};
use serde::{Deserialize, Serialize};

use super::parts::{Activity, ProcessLease, StandIn, TeamPlace, Turn, Waker};
use crate::{
    features::members::records::{Credential, MemberRecord},
    port::{Column, Index, Key, Table},
    secrets::Digest,
    view::{DueAt, Findings, IntoKey, Record, Tie, is_default},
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
    pub takes_own_stops: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub intent: Option<Intent>,
    /// Whether it has been silent for so long that what it had set going has been ended.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lapsed: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub waker: Option<Waker>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub lease: Option<ProcessLease>,
    /// Why it is away, while it is.
    #[serde(default, skip_serializing_if = "is_default")]
    pub departure: Option<AwayReason>,
    /// How often it has started again, and so may have forgotten what it holds.
    #[serde(default, skip_serializing_if = "is_default")]
    pub restarts: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub place: TeamPlace,
    #[serde(default, skip_serializing_if = "is_default")]
    pub activity: Activity,
    #[serde(default, skip_serializing_if = "is_default")]
    pub stand_in: Option<Box<StandIn>>,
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
            takes_own_stops: false,
            intent: None,
            lapsed: false,
            waker: None,
            lease: None,
            departure: None,
            restarts: 0,
            place: TeamPlace::default(),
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

    pub(crate) fn is_closed(&self) -> bool {
        self.state == SessionState::Closed
    }

    /// Whether it is starting, and not for the first time.
    pub(crate) fn is_relaunching(&self) -> bool {
        self.state == SessionState::Starting
            && self.place.spawn.as_ref().is_some_and(|origin| origin.has_exited)
    }

    /// The name under which the host launches it.
    pub(crate) fn provider(&self) -> &str {
        match &self.place.spawn {
            Some(origin) if !origin.provider.is_empty() => &origin.provider,
            _ => &self.harness,
        }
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

    /// Takes `now` for its last sign of work, if it is working.
    pub(crate) fn renew_progress(&mut self, now: Timestamp) {
        self.activity.progress_at = self.is_working().then_some(now);
    }

    /// Takes over what a stand-in's own relay says of its turn.
    pub(crate) fn mirror_activity(&mut self, progress_at: Option<Timestamp>, needs_input: bool) {
        self.activity.turn = Some(if progress_at.is_some() { Turn::Busy } else { Turn::Idle });
        self.activity.progress_at = progress_at;
        self.activity.needs_input = needs_input;
    }

    pub(crate) fn parent(&self) -> Option<&SessionId> {
        self.place.parent.as_ref()
    }

    pub(crate) fn title(&self) -> Option<&str> {
        self.place.profile.title.as_deref()
    }

    /// Whether it stands in for a session of a paired relay.
    pub(crate) fn is_remote(&self) -> bool {
        self.stand_in.is_some()
    }

    pub(crate) fn stand_in(&self) -> Option<&StandIn> {
        self.stand_in.as_deref()
    }

    /// Makes it a stand-in, if it is not one yet.
    pub(crate) fn stand_in_mut(&mut self) -> &mut StandIn {
        self.stand_in.get_or_insert_default()
    }

    /// For a stand-in, what its own relay last said of it.
    pub(crate) fn told_presence(&self) -> Option<Presence> {
        self.stand_in.as_ref()?.presence
    }

    pub(crate) fn paired_parent(&self) -> Option<&SessionId> {
        self.place.paired_parent.as_ref()
    }

    /// Whether one of the two is the other's parent on a paired relay.
    pub(crate) fn is_linked_across(&self, other: &Self) -> bool {
        self.paired_parent() == Some(&other.id) || other.paired_parent() == Some(&self.id)
    }

    /// When it must have joined, or its waker or its lease runs out.
    fn due_at(&self) -> Option<Timestamp> {
        match &self.place.spawn {
            Some(origin) if self.state == SessionState::Starting => Some(origin.join_by),
            _ => {
                let waker = self.waker.as_ref().map(|waker| waker.until);
                let lease = self.lease.as_ref().and_then(|lease| lease.until);
                waker.into_iter().chain(lease).min()
            }
        }
    }

    /// Brings back to `now` what a clock that was fast has stamped later.
    pub(crate) fn rewind_stamps(&mut self, now: Timestamp) {
        self.last_seen = self.last_seen.min(now);
        self.activity.progress_at = self.activity.progress_at.map(|at| at.min(now));
        if let Some(waker) = &mut self.waker {
            waker.renewed_at = waker.renewed_at.min(now);
        }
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
    const DUE_AT: Option<DueAt<Self>> = Some(Self::due_at);
    // A child is bound by its ancestors' lists.
    const SESSIONS: &'static [Tie] = &[Tie::Needs(Self::BY_PARENT)];

    fn cells(&self) -> Key {
        let shelf = self.shelf().name();
        let slot_of = if self.is_agent() && !self.is_closed() { Some(&self.member) } else { None };
        let TeamPlace { parent, group, spawn, .. } = &self.place;
        let group = if !self.is_closed() { group.as_ref() } else { None };
        let creator =
            if self.is_working() { spawn.as_ref().map(|origin| &origin.creator) } else { None };
        let heard_at = self.heard_at();
        (&self.id, &self.handle, shelf, heard_at, parent.as_ref(), group, creator, slot_of).key()
    }

    fn check(&self, it: &mut Findings<'_>) {
        it.needs(MemberRecord::at(&self.member));
        let grant = self.place.spawn.as_ref().and_then(|origin| origin.grant.as_ref());
        for secret in self.key.iter().chain(grant) {
            it.needs(Credential::at(secret));
        }
        if let Some(native_id) = &self.native_id {
            it.needs(Binding::at((&self.member, &self.harness, native_id)));
        }
        if self.is_agent() && !self.is_closed() {
            it.is_one_of("agent sessions", self.member.as_str());
        }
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

    fn check(&self, it: &mut Findings<'_>) {
        it.needs_unless_pruned(SessionRecord::at(&self.fence.session));
    }
}

/// Apart from its session, which is rewritten with each stamp of activity.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SessionData {
    pub session: SessionId,
    pub data: Data,
}

impl Record for SessionData {
    const TABLE: &'static Table = &Table::new("session_data", &[Column::text("session")], 1, &[]);
    const SESSIONS: &'static [Tie] = &[Tie::PartOf];

    fn cells(&self) -> Key {
        (&self.session).key()
    }
}
