//! What paired relays send each other. `wire.md` describes it for other implementers.
//!
//! Entries wait in the outbox as they are, so this is part of the stored format too.

use relay_protocol::{
    Error, MessageKind, PairLevel, Phase, Presence, Profile, ReceiptState, SessionState, Standing,
    Status, Timestamp, Urgency, UserQuestionState, WatchEvent,
};
use serde::{Deserialize, Serialize};

use crate::view::is_default;

pub(crate) const VERSION: u32 = 1;
/// The additions to that version that this relay takes. Each is sent only to a relay that has it.
pub(crate) const ADDITIONS: u32 = 1;

/// An id or a handle, as its own relay spells it. It has no slash, so it can never name a stand-in
/// and nothing passes through one relay to a third.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Name(String);

impl Name {
    /// One of our own ids or, from a stand-in's id, the one that its relay knows.
    pub(crate) fn of(id: &impl AsRef<str>) -> Self {
        Self(id.as_ref().rsplit('/').next().unwrap_or_default().to_owned())
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn id<Id: From<String>>(&self) -> Id {
        self.0.clone().into()
    }
}

impl TryFrom<String> for Name {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._-:".contains(&byte);
        let valid = (1..=128).contains(&name.len()) && name.bytes().all(allowed);
        match valid && !crate::secrets::appears_in(&name) {
            true => Ok(Self(name)),
            false => Err("a name takes 1 to 128 of A-Z a-z 0-9 . _ - :"),
        }
    }
}

/// One side's whole word in one exchange. Requests and replies have the same shape.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Batch {
    pub version: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub additions: u32,
    /// The sender's id for the pair, which is new each time that it pairs.
    pub pair: Name,
    pub at: Timestamp,
    /// The sender has taken every entry of ours up to this one.
    pub ack: u64,
    /// The last of those that had a tag.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ack_of: Option<Tagged>,
    /// The latest of our rosters that it has.
    pub roster_ack: Stamp,
    /// `entries` holds all that it still has after `after`, up to and including `through`.
    pub after: u64,
    pub through: u64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub entries: Vec<OutboxEntry>,
    /// It has more beyond `through`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub more: bool,
    /// A rate guard has made it leave some of our entries for later.
    #[serde(default, skip_serializing_if = "is_default")]
    pub held: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub revoked: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub roster: Option<Roster>,
}

/// Orders one relay's rosters, so that a late one never replaces a newer one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub changes: u64,
    pub at: Timestamp,
}

/// How things stand on one relay. It is sent whole and never queued, since only the latest matters.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Roster {
    pub stamp: Stamp,
    /// What the receiver may do on the sender.
    pub level: PairLevel,
    pub sessions: Vec<Card>,
    pub questions: Vec<RemoteQuestion>,
}

/// A session, as a paired relay is told of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Card {
    pub id: Name,
    pub handle: Name,
    pub person: String,
    /// Whether it is a person's own session. That is only shown, and earns it nothing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub human: bool,
    pub harness: String,
    pub recap: String,
    pub checkout: String,
    pub state: SessionState,
    pub presence: Presence,
    pub last_seen: Timestamp,
    #[serde(default, skip_serializing_if = "is_default")]
    pub status: Option<Status>,
    /// Its last sign of work, while it is working.
    #[serde(default, skip_serializing_if = "is_default")]
    pub progress_at: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub needs_input: bool,
}

/// A user question of a session in the roster.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RemoteQuestion {
    pub id: Name,
    pub session: Name,
    pub state: UserQuestionState,
    pub question: String,
    pub options: Vec<String>,
    pub recommendation: Option<String>,
    pub detail: Option<String>,
    pub urgency: Urgency,
    pub asked_at: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct OutboxEntry {
    pub seq: u64,
    pub at: Timestamp,
    /// Random, so that an entry can be told from one that a restored relay gave the same number.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tag: Option<u32>,
    #[serde(flatten)]
    pub item: Item,
}

/// Names one entry for good.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Tagged {
    pub seq: u64,
    pub tag: u32,
}

impl OutboxEntry {
    pub(crate) fn tagged(&self) -> Option<Tagged> {
        self.tag.map(|tag| Tagged { seq: self.seq, tag })
    }

    /// Whether it has taken the number of another entry.
    pub(crate) fn usurps(&self, other: Tagged) -> bool {
        self.seq == other.seq && self.tag != Some(other.tag)
    }
}

/// In all of these `to` is one of the receiver's sessions, and `from` one of the sender's.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Item {
    /// Something that a session wants done, and that the receiver may refuse.
    Request {
        from: Box<Card>,
        request: RemoteRequest,
    },
    Refused {
        to: Name,
        request: Undo,
        error: Error,
    },
    /// A message of the receiver's has got further.
    Receipt {
        from: Name,
        message: Name,
        state: ReceiptState,
    },
    /// A message of the sender's no longer stands.
    Ended {
        from: Name,
        message: Name,
        standing: Standing,
    },
    /// A word from the sender itself, such as a person's verdict on an approval.
    Notice {
        to: Name,
        text: String,
    },
    /// `number` counts the events for `to`, so that a gap shows how many were dropped.
    Event {
        from: Name,
        to: Name,
        number: u64,
        event: WatchEvent,
        text: String,
    },
    Unlinked {
        from: Name,
        to: Name,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum RemoteRequest {
    Message(Box<RemoteMessage>),
    /// Replaces all that the session watches on the receiver.
    Watch {
        subscriptions: Vec<RemoteSubscription>,
    },
    Link {
        to: Name,
    },
    Update {
        to: Name,
        profile: Box<Profile>,
        group: Option<String>,
    },
    Stop {
        to: Name,
    },
    Archive {
        to: Name,
    },
    /// A person's answer to a user question: an option's number from 1, text, or both. With
    /// neither, a dismissal.
    Settle {
        question: Name,
        option: Option<usize>,
        text: Option<String>,
    },
    /// Starts a session with the id `to`. Its prompt follows as a message, and is quoted in `text`.
    Spawn {
        to: Name,
        text: String,
        provider: Option<String>,
        profile: Box<Profile>,
    },
    /// Puts a question to the person of the session that it names.
    Ask(Box<RemoteQuestion>),
    Withdraw {
        question: Name,
    },
}

/// One message for one recipient.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RemoteMessage {
    pub id: Name,
    pub to: Name,
    pub kind: MessageKind,
    pub text: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub subject: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub artifacts: Vec<String>,
    /// The receiver's message that an answer is to.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reply_to: Option<Name>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub phase: Option<Phase>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub thread: Option<Thread>,
    pub hops: u32,
    /// Counting this one, or 0 for a reply.
    pub crossings: u32,
}

/// The first message of a thread, by the id that the relay it began on gave it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Thread {
    Sender(Name),
    Receiver(Name),
}

/// The part of a subscription that the watched relay applies.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct RemoteSubscription {
    pub id: Name,
    pub sessions: Vec<Name>,
    /// Every session there.
    #[serde(default, skip_serializing_if = "is_default")]
    pub all: bool,
    pub events: Vec<WatchEvent>,
    #[serde(default, rename = "match", skip_serializing_if = "is_default")]
    pub matching: Option<String>,
}

/// Enough of a refused request for its own relay to take it back.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Undo {
    Message { id: Name, to: Name },
    Watch { subscriptions: Vec<Name> },
    Link { to: Name },
    Steer { to: Name },
    Settle { question: Name },
    Spawn { to: Name },
    Ask { question: Name },
}
