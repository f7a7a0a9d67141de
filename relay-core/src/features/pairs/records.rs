//! Pairs, their outboxes, and what is remembered of the sessions on their far side.

use relay_protocol::{
    MemberId, MessageId, PairLevel, PairState, SessionId, Timestamp, UserQuestionId,
};
use serde::{Deserialize, Serialize};

use super::wire::{Name, OutboxEntry, RemoteSubscription, Stamp, Tagged};
use crate::{
    features::{
        mail::records::MessageRecord,
        members::records::{Credential, MemberRecord},
        sessions::records::SessionRecord,
    },
    port::{Column, Index, Key, Table},
    secrets::Digest,
    view::{DueAt, Findings, HeadState, IntoKey, Record, is_default},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct PairRecord {
    pub relay: String,
    /// New each time that a name is paired, so that nothing of a revoked pair carries over.
    pub id: String,
    /// The member that owns its stand-ins. No person is behind it.
    pub member: MemberId,
    /// The other side's id for the pair, from the first contact on.
    pub peer: Option<Name>,
    pub key: Option<Digest>,
    pub level: PairLevel,
    pub granted: Option<PairLevel>,
    /// The additions to the wire that the other relay takes.
    #[serde(default, skip_serializing_if = "is_default")]
    pub additions: u32,

    pub state: PairState,
    pub contact_at: Option<Timestamp>,
    /// When its timer is due, while it is up.
    pub check_at: Option<Timestamp>,
    /// Whether watchers have yet to be told what came of a gap.
    pub catching_up: bool,
    pub problem: Option<String>,

    /// Our last entry, the last that it has acknowledged, and how many between those are kept.
    pub sent: u64,
    pub acked: u64,
    pub queued: u32,
    /// How many of those are events, which have a cap of their own and must not crowd mail out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub queued_events: u32,
    /// Its last entry that we have taken.
    pub taken: u64,
    /// The last of those that had a tag.
    #[serde(default, skip_serializing_if = "is_default")]
    pub last_taken: Option<Tagged>,
    pub roster_acked: Stamp,
    pub roster_taken: Stamp,
}

impl PairRecord {
    /// Our id for something of the other relay's.
    pub(crate) fn local<Id: From<String>>(&self, name: &Name) -> Id {
        format!("{}/{}", self.id, name.as_str()).into()
    }

    pub(crate) fn owns(&self, id: &SessionId) -> bool {
        Self::id_owns(&self.id, id)
    }

    /// Whether a session is a stand-in of the pair with the id `pair`.
    pub(crate) fn id_owns(pair: &str, session: &SessionId) -> bool {
        session.as_str().split_once('/').is_some_and(|(prefix, _)| prefix == pair)
    }

    pub(crate) fn backlog(&self) -> u32 {
        self.queued.saturating_sub(self.queued_events)
    }

    pub(crate) fn is_revoked(&self) -> bool {
        self.state == PairState::Revoked
    }
}

impl Record for PairRecord {
    const TABLE: &'static Table = &Table::new("pairs", &[Column::text("relay")], 1, &[]);
    const DUE_AT: Option<DueAt<Self>> = Some(|pair| pair.check_at);

    fn cells(&self) -> Key {
        (&self.relay).key()
    }

    fn check(&self, it: &mut Findings<'_>) {
        it.needs(MemberRecord::at(&self.member));
        if let Some(key) = &self.key {
            it.needs(Credential::at(key));
        }
        if !self.is_revoked() {
            it.is_one_of("pairs", HeadState::NAME);
        }
    }
}

/// What a pair's latest roster listed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct RosterRecord {
    pub pair: String,
    pub sessions: Vec<SessionId>,
    pub questions: Vec<UserQuestionId>,
}

impl Record for RosterRecord {
    const TABLE: &'static Table = &Table::new("rosters", &[Column::text("pair")], 1, &[]);

    fn cells(&self) -> Key {
        (&self.pair).key()
    }

    fn check(&self, it: &mut Findings<'_>) {
        for session in &self.sessions {
            it.needs(SessionRecord::at(session));
        }
    }
}

/// What one local session has had to do with one pair.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct PairSessionState {
    pub pair: String,
    pub session: SessionId,
    /// The generation, and so the conversation, in which a person unlocked the pair.
    pub unlocked: Option<u64>,
    /// The latest stand-ins that wrote to it, which it may answer, and that it wrote to.
    pub callers: Vec<SessionId>,
    pub callees: Vec<SessionId>,
    /// What the other relay was last told that it watches.
    pub watching: Vec<RemoteSubscription>,
    pub last_event: u64,
    /// Of the events from a gap that it has yet to be told about.
    pub kept: u64,
    pub dropped: u64,
}

impl Record for PairSessionState {
    const TABLE: &'static Table =
        &Table::new("dealings", &[Column::text("pair"), Column::text("session")], 2, &[]);

    fn cells(&self) -> Key {
        (&self.pair, &self.session).key()
    }

    fn check(&self, it: &mut Findings<'_>) {
        it.needs_unless_pruned(SessionRecord::at(&self.session));
    }
}

/// An entry that the other relay has not acknowledged.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct OutboxRecord {
    pub pair: String,
    /// For an event, the watcher and the subscription whose allowance it counts against.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stream: Option<String>,
    pub entry: OutboxEntry,
}

impl OutboxRecord {
    pub(crate) const BY_STREAM: &Index = &Self::TABLE.indexes[0];
}

impl Record for OutboxRecord {
    const TABLE: &'static Table = &Table::new(
        "outbox",
        &[Column::text("pair"), Column::int("seq"), Column::text("stream")],
        2,
        &[Index::new("by_stream", &[0, 2, 1])],
    );

    fn cells(&self) -> Key {
        (&self.pair, self.entry.seq, self.stream.as_ref()).key()
    }
}

/// Finds our copies of a paired relay's message: one for each recipient.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Arrival {
    pub sender: SessionId,
    pub original: MessageId,
    pub seq: u64,
}

impl Record for Arrival {
    const TABLE: &'static Table = &Table::new(
        "arrivals",
        &[Column::text("sender"), Column::text("original"), Column::int("seq")],
        3,
        &[],
    );

    fn cells(&self) -> Key {
        (&self.sender, self.original.as_str(), self.seq).key()
    }

    fn check(&self, it: &mut Findings<'_>) {
        it.needs(MessageRecord::at(self.seq));
    }
}
