//! Messages and their receipts.

use relay_protocol::{
    Attachment, Data, Handle, MemberId, MessageId, MessageKind, Phase, ReceiptState, SessionId,
    Standing, TaskId, Timestamp,
};
use serde::{Deserialize, Serialize};

use super::{
    machine::{Duty, WakeNeed},
    window::Window,
};
use crate::{
    features::attachments::records::AttachmentRecord,
    port::{Column, Index, Key, Table},
    view::{DueAt, Findings, IntoKey, Record, Tie, is_default},
};

/// The counters of one inbox, apart from its session so that a send rewrites little. A session has
/// one from the moment that it first sends or receives.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Mailbox {
    pub session: SessionId,
    pub pending: u32,
    /// The hops of the latest message that it got, which its next message builds on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hops: u32,
    /// The same for crossings between relays.
    #[serde(default, skip_serializing_if = "is_default")]
    pub crossings: u32,
}

impl Mailbox {
    pub(crate) fn new(session: &SessionId) -> Self {
        Self { session: session.clone(), pending: 0, hops: 0, crossings: 0 }
    }
}

impl Record for Mailbox {
    const TABLE: &'static Table = &Table::new("mailboxes", &[Column::text("session")], 1, &[]);
    const SESSIONS: &'static [Tie] = &[Tie::PartOf];

    fn cells(&self) -> Key {
        (&self.session).key()
    }

    fn check(&self, it: &mut Findings<'_>) {
        it.counts("pending messages", self.session.as_str(), self.pending);
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Sender {
    pub session: SessionId,
    pub member: MemberId,
    pub handle: Handle,
    /// Whether a verified person wrote it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub person: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct MessageRecord {
    pub seq: u64,
    /// `msg_<seq>_<check>`: the key needs no index, and a mistyped id names nothing.
    pub id: MessageId,
    pub kind: MessageKind,
    /// `None` for the relay itself.
    pub from: Option<Sender>,
    /// Everyone who has a receipt.
    pub to: Vec<SessionId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub room: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub subject: Option<String>,
    pub text: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub artifacts: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub data: Option<Data>,
    /// A task's notice only lists its step's, which are the task's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub attachments: Vec<Attachment>,
    pub sent_at: Timestamp,
    #[serde(default, skip_serializing_if = "is_default")]
    pub expires_at: Option<Timestamp>,
    /// Whether it was a question that had all its answers when that time came.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_outlived_expiry: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub thread: Option<MessageId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub reply_to: Option<MessageId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub phase: Option<Phase>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub task: Option<TaskId>,
    /// Whether it is a notice of what a person has decided.
    #[serde(default, skip_serializing_if = "is_default")]
    pub verdict: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub standing: Standing,
    #[serde(default, skip_serializing_if = "is_default")]
    pub supersedes: Vec<MessageId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub withdraws: Vec<MessageId>,
    /// The first decisions that this one descends from.
    #[serde(default, skip_serializing_if = "is_default")]
    pub roots: Vec<u64>,
    /// How many messages by agents have led to this one since a person spoke.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hops: u32,
    /// How many times that chain has crossed between relays.
    #[serde(default, skip_serializing_if = "is_default")]
    pub crossings: u32,
    /// Its id on the paired relay that it came from.
    #[serde(default, skip_serializing_if = "is_default")]
    pub original: Option<MessageId>,
    /// What a notice is about, by which a later one finds it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub topic: Option<String>,
    /// What each of its last lines is about, for a notice that grows and shrinks.
    #[serde(default, skip_serializing_if = "is_default")]
    pub causes: Vec<String>,
}

impl MessageRecord {
    /// By the sender's session, or by [`Self::ROOM`] whoever sent it.
    pub(crate) const BY_ORIGIN: &Index = &Self::TABLE.indexes[0];
    /// All of a thread but its first message, by the `seq` of that one.
    pub(crate) const BY_THREAD: &Index = &Self::TABLE.indexes[1];
    /// The room's, by the sender's session.
    pub(crate) const BY_ROOM_SENDER: &Index = &Self::TABLE.indexes[2];
    /// No session id can look like this.
    pub(crate) const ROOM: &str = "#room";

    pub(crate) fn seq_of(id: &MessageId) -> Option<u64> {
        id.as_str().strip_prefix("msg_")?.split_once('_')?.0.parse().ok()
    }

    pub(crate) fn sender(&self) -> Option<&SessionId> {
        self.from.as_ref().map(|sender| &sender.session)
    }

    pub(crate) fn is_from_person(&self) -> bool {
        self.from.as_ref().is_some_and(|sender| sender.person)
    }

    pub(crate) fn urgency(&self) -> WakeNeed {
        WakeNeed::of(
            self.kind,
            self.phase,
            self.room,
            self.is_from_person() || self.verdict || self.task.is_some(),
        )
    }

    pub(crate) fn duty(&self) -> Duty {
        Duty::of(self.kind, self.room, self.task.is_some())
    }

    fn due_at(&self) -> Option<Timestamp> {
        let can_expire = self.standing == Standing::Current && !self.has_outlived_expiry;
        if can_expire { self.expires_at } else { None }
    }
}

impl Record for MessageRecord {
    const TABLE: &'static Table = &Table::new(
        "messages",
        &[
            Column::int("seq"),
            Column::text("origin"),
            Column::int("thread"),
            Column::text("room_sender"),
        ],
        1,
        &[
            Index::new("by_origin", &[1, 0]),
            Index::new("by_thread", &[2, 0]),
            Index::new("by_room_sender", &[3, 0]),
        ],
    );
    const DUE_AT: Option<DueAt<Self>> = Some(Self::due_at);
    const SESSIONS: &'static [Tie] =
        &[Tie::Mentions(Self::BY_ORIGIN), Tie::Mentions(Self::BY_ROOM_SENDER)];

    fn cells(&self) -> Key {
        let origin =
            if self.room { Some(Self::ROOM) } else { self.sender().map(SessionId::as_str) };
        let thread = self.thread.as_ref().and_then(Self::seq_of);
        let room_sender = if self.room { self.sender() } else { None };
        (self.seq, origin, thread, room_sender).key()
    }

    fn check(&self, it: &mut Findings<'_>) {
        it.require(self.seq <= it.head.last_message, "is numbered past the head's last message");
        it.require(Self::seq_of(&self.id) == Some(self.seq), "has another's id");
        if let Some(sender) = self.sender() {
            it.needs(Mailbox::at(sender));
        }
        for to in &self.to {
            it.needs(ReceiptRecord::at((to, self.seq)));
        }
        if self.task.is_none() {
            for attachment in &self.attachments {
                it.needs(AttachmentRecord::at(attachment.id.as_str()));
            }
        }
        if self.standing == Standing::Current {
            for &root in &self.roots {
                it.needs(DecisionHead::at((root, self.seq)));
            }
        }
    }
}

/// Holds all that is needed to move it, so that a damaged message can still be acknowledged.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ReceiptRecord {
    pub session: SessionId,
    pub seq: u64,
    pub message: MessageId,
    pub from: Option<SessionId>,
    pub duty: Duty,
    #[serde(default, skip_serializing_if = "is_default")]
    pub urgency: WakeNeed,
    pub state: ReceiptState,
    pub at: Timestamp,
    pub pending: bool,
    /// Whether the recipient was already gone when the message was sent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub absent: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub replied: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub reminded_at: Option<Timestamp>,
    /// Whether the recipient's paired relay refused the message.
    #[serde(default, skip_serializing_if = "is_default")]
    pub refused: bool,
    /// Whether the asker's paired relay refused the final answer, so that another may be sent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub answer_refused: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub topic: Option<String>,
}

impl ReceiptRecord {
    /// The pending ones of a session, in the order of its inbox.
    pub(crate) const PENDING: &Index = &Self::TABLE.indexes[0];

    /// The pending ones of a session that have a topic, oldest first.
    pub(crate) const BY_TOPIC: &Index = &Self::TABLE.indexes[1];

    pub(crate) fn rank(state: ReceiptState) -> i64 {
        match state {
            ReceiptState::Queued => 0,
            ReceiptState::Offered => 1,
            _ => 2,
        }
    }
}

impl Record for ReceiptRecord {
    const TABLE: &'static Table = &Table::new(
        "receipts",
        &[
            Column::text("session"),
            Column::int("seq"),
            Column::int("pending_rank"),
            Column::text("pending_topic"),
        ],
        2,
        &[Index::new("pending", &[0, 2, 1]), Index::new("by_topic", &[0, 3, 1])],
    );
    const SESSIONS: &'static [Tie] = &[Tie::Mentions(&Self::TABLE.key)];

    fn cells(&self) -> Key {
        let rank = self.pending.then(|| Self::rank(self.state));
        let topic = if self.pending { self.topic.as_ref() } else { None };
        (&self.session, self.seq, rank, topic).key()
    }

    fn check(&self, it: &mut Findings<'_>) {
        it.needs(MessageRecord::at(self.seq));
        it.needs(Mailbox::at(&self.session));
        if self.pending {
            it.require(
                self.duty.is_pending_at(self.state),
                format_args!("is pending though {}", self.state),
            );
            it.is_one_of("pending messages", self.session.as_str());
        }
    }
}

/// A current decision that descends from `root`. Two under one root are a conflict.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct DecisionHead {
    pub root: u64,
    pub seq: u64,
    pub id: MessageId,
}

impl Record for DecisionHead {
    const TABLE: &'static Table =
        &Table::new("decision_heads", &[Column::int("root"), Column::int("seq")], 2, &[]);

    fn cells(&self) -> Key {
        (self.root, self.seq).key()
    }

    fn check(&self, it: &mut Findings<'_>) {
        it.needs(MessageRecord::at(self.seq));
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
