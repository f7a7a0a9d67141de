//! Sessions: opening, handing over, leaving and closing.

use serde::{Deserialize, Serialize};

use crate::{
    Data, GroupId, Handle, Intent, Job, LeaseId, MemberId, RequestId, Secret, Selection, SessionId,
    SessionRef, Status, TaskBrief, Timestamp,
    declare::{choices, commands, is_default, replies},
};

choices! {
    /// Who is behind a session.
    pub enum SessionKind {
        /// One agent conversation.
        Agent = "agent",
        /// A member in person.
        Human = "human",
    }

    /// Where a session is in its life. Stored mail is kept in every state.
    pub enum SessionState {
        /// Spawned, and not yet joined.
        Starting = "starting",
        /// In use.
        Open = "open",
        /// Its conversation left or its process ended. Mail is queued until it comes back.
        Away = "away",
        /// Ended. New mail is refused, and only a handover or a replacement reopens it.
        Closed = "closed",
    }

    /// How likely a session is to respond, derived from its state, its process and its activity.
    pub enum Presence {
        /// Seen within three heartbeats.
        Online = "online",
        /// Quiet, but probably still there.
        Idle = "idle",
        /// Gone, or silent for long.
        Offline = "offline",
    }

    /// Why a session is away.
    pub enum AwayReason {
        /// It left, or its harness said that the conversation had ended.
        Left = "left",
        /// Its process was found dead.
        ProcessEnded = "process_ended",
    }

    /// Why a session was closed.
    pub enum CloseReason {
        /// It closed itself.
        Closed = "closed",
        /// Its member was revoked.
        Revoked = "revoked",
        /// It was unused, and a handover brought another session to its conversation.
        Displaced = "displaced",
        /// Someone else closed it.
        Archived = "archived",
        /// It was spawned, and its launch failed or it never joined.
        NeverJoined = "never_joined",
    }
}

/// An operating-system process, named well enough to tell it from a later one with the same pid.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Process {
    /// The machine's name.
    pub machine: String,
    /// The process id.
    pub pid: u32,
    /// When it started, in whatever unit the machine's process probe uses.
    pub start_time: u64,
    /// The set of pids that it belongs to, where a machine has several.
    #[serde(default, skip_serializing_if = "is_default")]
    pub namespace: Option<u64>,
    /// Which start of its machine it belongs to, since two machines may have one name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub boot: Option<u32>,
    /// Which installed system ran it, where that is known. It tells a restart from another machine.
    #[serde(default, skip_serializing_if = "is_default")]
    pub system: Option<u32>,
}

impl Process {
    /// A process on a machine with one set of pids.
    pub fn new(machine: impl Into<String>, pid: u32, start_time: u64) -> Self {
        Self { machine: machine.into(), pid, start_time, namespace: None, boot: None, system: None }
    }
}

/// Which session a handover moves, and from which generation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Handover {
    /// The session to move.
    pub session: SessionRef,
    /// Its current generation.
    pub generation: u64,
}

impl Handover {
    /// Of `session`, which is now at `generation`.
    pub fn new(session: impl Into<SessionRef>, generation: u64) -> Self {
        Self { session: session.into(), generation }
    }
}

impl From<&Session> for Handover {
    fn from(session: &Session) -> Self {
        Self::new(&session.id, session.generation)
    }
}

impl From<&Opened> for Handover {
    fn from(opened: &Opened) -> Self {
        Self::new(&opened.session_id, opened.generation)
    }
}

impl From<&Session> for SessionRef {
    fn from(session: &Session) -> Self {
        Self::from(&session.id)
    }
}

commands! {
    /// Opens the session of a native conversation: the one it already has, or a new one.
    ///
    /// With [`handover`](Self::handover()) it hands an existing session to this conversation.
    ///
    /// ```
    /// # use relay_core::*;
    /// # let team = blocking::Relay::new(relay_store_memory::MemoryStore::new()).workspace("shop")?;
    /// let open = Open::new("my-harness", "conversation-3").focus("Split the auth module");
    /// let first = team.open(open.clone())?;
    /// // After a crash, the same conversation gets the same session.
    /// assert_eq!(team.open(open)?.id(), first.id());
    /// # Ok::<(), Error>(())
    /// ```
    pub struct Open {
        fn unbound(
            /// The harness's name, such as `codex`. Any name will do.
            harness as "provider": String,
        );
        /// The harness's own id for the conversation.
        native_id as "native_session_id": Option<String>,
        /// What the session is working on, shown to others.
        focus as "task": Option<String>,
        /// A label for the folder that it works in.
        checkout as "workspace": Option<String>,
        /// The branch that it works on.
        branch: Option<String>,
        /// The short name of a new session. One is made up if this is absent.
        ///
        /// If another session of the member holds it, and is closed or its process is dead, a
        /// host takes that session over.
        handle: Option<Handle>,
        /// The id of a new session, for hosts only. It takes over in the same way as a handle.
        session_id: Option<SessionId>,
        /// Refuses a taken id or handle instead of taking its session over, as for an id that was
        /// reserved ahead of time.
        insert_only: bool,
        /// The process whose end makes the session away.
        process: Option<Process>,
        /// How often the host promises a heartbeat or another call.
        heartbeat_seconds: Option<u32>,
        /// Whether the harness stops its agent from breaking guarded claims.
        enforces_claims: bool,
        /// Whether its checkout takes names that differ only in letter case for one file. The
        /// workspace's claims then do too.
        ignores_case: bool,
        /// Whether the harness reports the conversation's start and end.
        manages_life_cycle: bool,
        /// Whether it [leases](crate::LeaseEffects) its own stops, which the host is then not offered.
        takes_own_stops: bool,
        /// Issues a session key, which replaces any earlier one. Always so under a token.
        keyed: bool,
        /// The session to hand over to this conversation.
        handover: Option<Handover>,
        /// A spawn's grant, which makes this conversation the session that is starting.
        grant: Option<Secret>,
        /// For a subagent, its parent's native id. A new session is put under that one's.
        parent_native_id: Option<String>,
        /// For programs. It replaces what an earlier open gave, and reading the session shows it.
        data: Option<Data>,
        /// Makes it safe to retry when there is no native id to recognise it by.
        request_id: Option<RequestId>,
    }

    /// Says that the session is still there. Any other call does that too.
    pub struct Heartbeat {
        fn new();
    }

    /// Promises that the session's process is running, for a host that cannot look at it. If the
    /// promise is not renewed in time, the process is taken to have ended.
    ///
    /// It is not activity, and opens no session.
    pub struct KeepAlive {
        fn new(
            /// The same for as long as the process runs. One that is heard again was only cut off, as
            /// on a laptop that slept, and its session gets back what it can of its jobs.
            lease: LeaseId,
        );
        /// How long the promise lasts: 60 by default.
        lease_seconds: Option<u32>,
    }

    /// Makes a session away. Its mail waits, and its next call brings it back.
    pub struct Leave {
        fn new();
        /// Another session, which only a person or the host may name.
        session: Option<SessionRef>,
        /// The harness says that the conversation has ended, so even a spawned session that is
        /// still at work goes away.
        ended: bool,
    }

    /// Closes the caller's session for good, which frees its claims and finishes its intent.
    ///
    /// ```
    /// # use relay_core::*;
    /// # let team = blocking::Relay::new(relay_store_memory::MemoryStore::new()).workspace("shop")?;
    /// # let me = team.open(Open::new("my-harness", "c1"))?;
    /// # let peer = team.open(Open::new("my-harness", "c2"))?;
    /// me.call(AcquireClaim::new("src/**"))?;
    /// me.call(Close::new())?;
    /// assert!(peer.call(ListClaims::new())?.claims.is_empty());
    /// # Ok::<(), Error>(())
    /// ```
    pub struct Close {
        fn new();
    }

    /// Makes away every session whose process has died. A host calls this now and then.
    pub struct Sweep {
        fn new();
    }
}

impl Open {
    /// Opens the session of this native conversation.
    pub fn new(harness: impl Into<String>, native_id: impl Into<String>) -> Self {
        Self::unbound(harness).native_id(native_id)
    }
}

replies! {
    /// A session that has been opened, with what its agent needs to pick up where it was.
    pub struct Opened {
        /// The session's address.
        pub session_id: SessionId,
        /// The session's key, if the open was keyed.
        #[serde(default, skip_serializing_if = "is_default")]
        pub session_key: Option<Secret>,
        /// How many times the session has changed hands.
        pub generation: u64,
        /// The session's short name.
        pub handle: Handle,
        /// What the session is working on.
        #[serde(rename = "task")]
        pub focus: String,
        /// Whether the session existed before.
        pub resumed: bool,
        /// Its selections.
        pub selections: Vec<Selection>,
        /// Its active tasks.
        #[serde(default, rename = "coordination_tasks", skip_serializing_if = "is_default")]
        pub tasks: Vec<TaskBrief>,
        /// The jobs that it has taken, as a listing shows them.
        #[serde(default, skip_serializing_if = "is_default")]
        pub jobs: Vec<Job>,
        /// Its intent.
        #[serde(default, skip_serializing_if = "is_default")]
        pub intent: Option<Intent>,
        /// Whether a secret was removed from the text.
        #[serde(default, skip_serializing_if = "is_default")]
        pub redacted: bool,
    }

    /// A session as others see it.
    pub struct Session {
        /// Its address.
        pub id: SessionId,
        /// Its short name.
        pub handle: Handle,
        /// Whether it is an agent's or a person's.
        pub kind: SessionKind,
        /// Its member.
        pub member_id: MemberId,
        /// Its member's name.
        pub person: String,
        /// Its harness.
        #[serde(rename = "provider")]
        pub harness: String,
        /// What it is working on.
        #[serde(rename = "task")]
        pub focus: String,
        /// The focus on one short line.
        pub recap: String,
        /// The label of the folder that it works in.
        #[serde(rename = "workspace")]
        pub checkout: String,
        /// The branch that it works on.
        #[serde(default, skip_serializing_if = "is_default")]
        pub branch: Option<String>,
        /// The machine that it runs on.
        #[serde(default, skip_serializing_if = "is_default")]
        pub machine: Option<String>,
        /// How likely it is to respond.
        pub presence: Presence,
        /// Whether it was seen in the last 90 seconds.
        pub recent_activity: bool,
        /// When it was last seen, to within a few seconds.
        pub last_seen: Timestamp,
        /// Where it is in its life.
        pub state: SessionState,
        /// Whether it belongs to the caller's member.
        pub own: bool,
        /// How many times it has changed hands.
        pub generation: u64,
        /// Whether the caller has selected it.
        pub selected: bool,
        /// What it says that it is doing.
        pub intent: Option<Intent>,
        /// Whether its harness stops it from breaking guarded claims.
        #[serde(default, skip_serializing_if = "is_default")]
        pub enforces_claims: bool,
        /// Whether its harness reports the conversation's start and end.
        #[serde(default, skip_serializing_if = "is_default")]
        pub manages_life_cycle: bool,
        /// What it was opened with. Discovery leaves it out.
        #[serde(default, skip_serializing_if = "is_default")]
        pub data: Option<Data>,
        /// Whether something can wake it.
        #[serde(default, skip_serializing_if = "is_default")]
        pub wakeable: bool,
        /// Its parent, if it has one that the caller may see.
        #[serde(default, skip_serializing_if = "is_default")]
        pub parent_id: Option<SessionId>,
        /// The paired relay that it is on, unless it is on this one.
        #[serde(default, skip_serializing_if = "is_default")]
        pub relay: Option<String>,
        /// Its parent on the other side of a pair. It is still a root on its own.
        #[serde(default, skip_serializing_if = "is_default")]
        pub paired_parent_id: Option<SessionId>,
        /// Its group.
        #[serde(default, skip_serializing_if = "is_default")]
        pub group_id: Option<GroupId>,
        /// What its creator calls it.
        #[serde(default, skip_serializing_if = "is_default")]
        pub title: Option<String>,
        /// What it says about its work.
        #[serde(default, skip_serializing_if = "is_default")]
        pub status: Option<Status>,
        /// Whether it is starting or in a turn. With no turns reported, whether its status says so.
        #[serde(default, skip_serializing_if = "is_default")]
        pub working: bool,
        /// Whether its turn is held up until a person answers it, as at a request for permission.
        #[serde(default, skip_serializing_if = "is_default")]
        pub needs_input: bool,
        /// The error that its last turn ended with, such as a usage limit. Only its own member reads the words.
        #[serde(default, skip_serializing_if = "is_default")]
        pub error: Option<String>,
    }

    /// A session that is now closed.
    pub struct Closed {
        /// True, unless a paired relay has only been asked to close it.
        pub closed: bool,
        /// The session.
        pub session_id: SessionId,
    }

    /// What a sweep found.
    pub struct Swept {
        /// The sessions that it made away.
        pub away: Vec<SessionId>,
    }

    /// The reply of a command that has nothing to report.
    #[derive(Default)]
    pub struct Done {}
}
