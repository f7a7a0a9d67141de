//! What the engine keeps on its own account: events, requests and timers.

use std::fmt;

use relay_protocol::{
    ApprovalId, EffectId, Event, InvitationId, JobId, MemberId, MessageId, RequestId, ScheduleId,
    SessionId, TaskId, Timestamp,
};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Bookmark, Cells};
use crate::{
    port::{Column, Key, Table},
    secrets::Digest,
    view::{IntoKey, Record},
};

impl Record for Event {
    const TABLE: &'static Table = &Table::new("events", &[Column::int("seq")], 1, &[]);

    fn cells(&self) -> Key {
        self.seq.key()
    }
}

/// A request that has been carried out, kept so that its retry changes nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RequestRecord {
    /// The session, the member or the host that the id belongs to.
    pub caller: String,
    /// The nonce of the session's generation, or 0.
    pub nonce: i64,
    pub id: RequestId,
    pub fingerprint: Digest,
    pub at: Timestamp,
    /// The reply, without any secret that it held.
    pub reply: Box<RawValue>,
}

impl Record for RequestRecord {
    const TABLE: &'static Table = &Table::new(
        "requests",
        &[Column::text("caller"), Column::int("nonce"), Column::text("id")],
        3,
        &[],
    );

    fn cells(&self) -> Key {
        (&self.caller, self.nonce, &self.id).key()
    }
}

/// Something to do at a set time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Timer {
    /// See whether the lone session of a provisional workspace has been silent too long.
    Abandonment,
    Invitation(InvitationId),
    Claim(SessionId, String),
    Message(MessageId),
    Deadline(TaskId),
    Effect(EffectId),
    Waker(SessionId),
    /// Consider again a wake that was held back.
    Wake(SessionId),
    /// Give up on a spawned session that has not joined.
    Join(SessionId),
    Approval(ApprovalId),
    /// Remove the oldest rows of the audit trail.
    Audit,
    Watcher(SessionId),
    Schedule(ScheduleId),
    /// Drop a background task's output.
    Output(SessionId, String),
    /// See whether a pair has been silent too long.
    Contact(String),
    /// Go on with the retention's pass from here, or start one.
    Retention(Option<Bookmark>),
    /// Go on through the sessions that are not closed, after this one.
    Sessions(SessionPass, PassCursor),

    /// Go on undoing what a fast clock did, from after this timer's key.
    Rewind(Cells),
    /// Probe the processes of those who have work in hand.
    Liveness,
    /// Look at a taken job's lease, or tell another seeker of a ready one.
    Job(JobId),
    /// Go on telling the jobs that come after this one, from the one after this `seq`.
    Dependents(JobId, u64),
    /// Go on cancelling the jobs of revoked members, from the one after this rank.
    Orphans(u64),
}

/// Work on more sessions than one commit should hold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum SessionPass {
    /// Close those of this member.
    Revocation(MemberId),
    /// Close the stand-ins of the pair with this id, and unlink what was under them.
    Unpairing(String),
    MachineRename {
        from: String,
        to: String,
    },
}

impl Timer {
    /// The due time of the next step of long work. It is before any clock's time, so that the step
    /// runs ahead of every call and every other timer.
    pub(crate) fn at_once() -> Timestamp {
        Timestamp::from_millis(0)
    }
}

/// The last session that a pass has been through, by shelf and by when they were heard from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct PassCursor {
    pub shelf: String,
    pub heard_at: Timestamp,
    pub session: SessionId,
}

impl fmt::Display for Timer {
    /// Part of the stored key, and so of the format.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Abandonment => write!(f, "abandonment"),
            Self::Retention(_) => write!(f, "retention"),
            Self::Invitation(id) => write!(f, "invitation/{id}"),
            Self::Claim(session, resource) => write!(f, "claim/{session}/{resource}"),
            Self::Message(id) => write!(f, "message/{id}"),
            Self::Deadline(id) => write!(f, "deadline/{id}"),
            Self::Effect(id) => write!(f, "effect/{id}"),
            Self::Waker(id) => write!(f, "waker/{id}"),
            Self::Wake(id) => write!(f, "wake/{id}"),
            Self::Join(id) => write!(f, "join/{id}"),
            Self::Approval(id) => write!(f, "approval/{id}"),
            Self::Contact(relay) => write!(f, "contact/{relay}"),
            Self::Audit => write!(f, "audit"),
            Self::Liveness => write!(f, "liveness"),

            Self::Rewind(_) => write!(f, "rewind"),
            Self::Orphans(_) => write!(f, "orphans"),
            Self::Job(id) => write!(f, "job/{id}"),
            Self::Dependents(id, _) => write!(f, "dependents/{id}"),
            Self::Sessions(SessionPass::Revocation(id), _) => write!(f, "revocation/{id}"),
            Self::Sessions(SessionPass::Unpairing(id), _) => write!(f, "unpairing/{id}"),
            Self::Sessions(SessionPass::MachineRename { from, .. }, _) => {
                write!(f, "machine_rename/{from}")
            }
            Self::Watcher(id) => write!(f, "watcher/{id}"),
            Self::Schedule(id) => write!(f, "schedule/{id}"),
            Self::Output(session, task) => write!(f, "output/{session}/{task}"),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TimerRecord {
    pub due_at: Timestamp,
    pub timer: Timer,
    /// By whose clock it is due then. Format 1 does not say.
    #[serde(default)]
    pub set_at: Timestamp,
}

impl TimerRecord {
    pub(crate) fn key(due_at: Timestamp, timer: &Timer) -> Key {
        (due_at, &timer.to_string()).key()
    }
}

impl Record for TimerRecord {
    const TABLE: &'static Table =
        &Table::new("timers", &[Column::int("due_at"), Column::text("name")], 2, &[]);

    fn cells(&self) -> Key {
        Self::key(self.due_at, &self.timer)
    }
}

/// A timer that could not run, kept for `relay doctor` so that it blocks nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SetAside {
    pub name: String,
    pub at: Timestamp,
    pub cause: String,
}

impl Record for SetAside {
    const TABLE: &'static Table = &Table::new("timers_set_aside", &[Column::text("name")], 1, &[]);

    fn cells(&self) -> Key {
        (&self.name).key()
    }
}
