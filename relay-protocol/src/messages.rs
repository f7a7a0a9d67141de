//! Writing messages.

use serde::{Deserialize, Serialize};

use crate::{
    Attachment, Data, Handle, MemberId, MessageId, NewAttachment, ReceiptState, RequestId,
    SessionId, SessionRef, TaskId, Timestamp,
    declare::{choices, commands, is_default, replies},
};

choices! {
    /// What a message is for, which decides what its recipient owes.
    pub enum MessageKind {
        /// Information. Nothing is owed.
        Note = "note",
        /// Asks for knowledge. A reply is owed.
        Question = "question",
        /// Asks for action. A reply is owed.
        Request = "request",
        /// Starts a turn. Made by a spawn or a schedule.
        Prompt = "prompt",
        /// Replies to a question or a request.
        Answer = "answer",
        /// Records a choice. An addressee owes an acknowledgement.
        Decision = "decision",
        /// Passes work on. An addressee owes an acknowledgement.
        Handoff = "handoff",
        /// From the relay itself.
        Notice = "notice",
    }

    /// Whether an answer is the last.
    #[derive(Default)]
    pub enum Phase {
        /// More will follow.
        Progress = "progress",
        /// The one final answer of this recipient.
        #[default]
        Final = "final",
    }

    /// Whether a message still stands.
    #[derive(Default)]
    pub enum Standing {
        /// It stands.
        #[default]
        Current = "current",
        /// Its asker, or a later decision, took it back.
        Withdrawn = "withdrawn",
        /// A later decision, or a later step of its task, replaced it.
        Superseded = "superseded",
        /// Its time to live ran out.
        Expired = "expired",
    }

    /// Whether anyone was there when a message was sent.
    pub enum Reach {
        /// The recipient was spawned and has not yet joined.
        Starting = "starting",
        /// The recipient is online or idle.
        Running = "running",
        /// The recipient has been silent for long.
        Offline = "offline",
        /// The recipient left, or its process ended.
        Ended = "ended",
    }
}

/// Whom to write to: an exact session, or whichever session the caller selected for a member.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Target {
    /// This session.
    Session(SessionRef),
    /// The caller's selection for this member.
    Member(MemberId),
}

macro_rules! targets {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Target {
            fn from(source: $source) -> Self {
                Self::$variant(source.into())
            }
        }
    )*};
}

targets! {
    &str => Session, String => Session, SessionRef => Session, SessionId => Session,
    &SessionId => Session, Handle => Session, &Handle => Session, &crate::Session => Session,
    MemberId => Member, &MemberId => Member
}

commands! {
    /// Asks one session a question. [`Post::question`] asks several.
    ///
    /// ```
    /// # use relay_core::*;
    /// # let team = blocking::Relay::new(relay_store_memory::MemoryStore::new()).workspace("shop")?;
    /// # let me = team.open(Open::new("my-harness", "c1"))?;
    /// # let peer = team.open(Open::new("my-harness", "c2"))?;
    /// let sent = me.call(Ask::new(peer.id(), "Is tenant_id nullable?").request_id("q1"))?;
    /// assert_eq!(peer.call(Check::new())?.inbox.messages[0].id, sent.message_id);
    /// # Ok::<(), Error>(())
    /// ```
    pub struct Ask {
        fn new(
            /// Whom to ask.
            to: Target,
            /// The question.
            question: String,
        );
        /// Fails with `not_live`, queueing nothing, if no one is there.
        live: bool,
        /// How long the question stays open. The asker is told if it expires unanswered.
        ttl_seconds: Option<u32>,
        /// For programs.
        data: Option<Data>,
        /// Long texts, such as a diff or a log.
        attachments: Vec<NewAttachment>,
        /// Makes it safe to retry.
        request_id: Option<RequestId>,
    }

    /// Replies to a question or a request that the caller received.
    ///
    /// ```
    /// # use relay_core::*;
    /// # let team = blocking::Relay::new(relay_store_memory::MemoryStore::new()).workspace("shop")?;
    /// # let me = team.open(Open::new("my-harness", "c1"))?;
    /// # let peer = team.open(Open::new("my-harness", "c2"))?;
    /// let asked = peer.call(Ask::new(me.id(), "Is tenant_id nullable?"))?;
    /// me.call(Answer::new(asked.message_id, "No."))?;
    /// assert_eq!(peer.call(Check::new())?.inbox.messages[0].text, "No.");
    /// # Ok::<(), Error>(())
    /// ```
    pub struct Answer {
        fn new(
            /// What is being answered.
            question_id: MessageId,
            /// The answer.
            answer: String,
        );
        /// Whether more will follow.
        phase: Phase,
        /// References to files, commits or pages.
        artifacts: Vec<String>,
        /// For programs.
        data: Option<Data>,
        /// Long texts, such as a diff or a log.
        attachments: Vec<NewAttachment>,
        /// Makes it safe to retry.
        request_id: Option<RequestId>,
    }

    /// Sends a note, a question, a request or a decision.
    ///
    /// ```
    /// # use relay_core::*;
    /// # let team = blocking::Relay::new(relay_store_memory::MemoryStore::new()).workspace("shop")?;
    /// # let me = team.open(Open::new("my-harness", "c1"))?;
    /// # let peer = team.open(Open::new("my-harness", "c2"))?;
    /// me.call(Post::note("I moved the login handler.").to([peer.id()]))?;
    /// me.call(Post::decision("Everyone: we use UUIDs."))?;
    /// assert_eq!(peer.call(Check::new())?.inbox.messages.len(), 2);
    /// # Ok::<(), Error>(())
    /// ```
    pub struct Post {
        fn new(
            /// One of those four kinds.
            kind: MessageKind,
            /// The text.
            text: String,
        );
        /// The recipients. With none, a note or a decision goes to the room.
        to: Vec<Target>,
        /// One line on what it is about.
        subject: Option<String>,
        /// References to files, commits or pages.
        artifacts: Vec<String>,
        /// An earlier message whose thread this one joins.
        thread_id: Option<MessageId>,
        /// How long it stays pending.
        ttl_seconds: Option<u32>,
        /// Earlier decisions that this decision replaces.
        supersedes: Vec<MessageId>,
        /// Earlier decisions that this decision takes back.
        withdraws: Vec<MessageId>,
        /// Fails with `not_live`, queueing nothing, if any recipient is not there.
        live: bool,
        /// For programs.
        data: Option<Data>,
        /// Long texts, such as a diff or a log.
        attachments: Vec<NewAttachment>,
        /// Makes it safe to retry.
        request_id: Option<RequestId>,
    }

    /// Passes work on, and can release the caller's claims and close it in the same commit.
    pub struct Handoff {
        fn new(
            /// What is finished.
            done: String,
        );
        /// What is left.
        remaining: Option<String>,
        /// What stands in the way.
        blockers: Option<String>,
        /// How the finished part was checked.
        verification: Option<String>,
        /// Anything else, put first.
        text: Option<String>,
        /// The recipients. With none it goes to the room.
        to: Vec<Target>,
        /// One line on what it is about.
        subject: Option<String>,
        /// References to files, commits or pages.
        artifacts: Vec<String>,
        /// How long it stays pending.
        ttl_seconds: Option<u32>,
        /// Releases all of the caller's claims.
        release_claims: bool,
        /// Closes the caller's session, which releases its claims too.
        close: bool,
        /// For programs.
        data: Option<Data>,
        /// Long texts, such as a diff or a log.
        attachments: Vec<NewAttachment>,
        /// Makes it safe to retry.
        request_id: Option<RequestId>,
    }

    /// Takes back an open question or request that the caller sent.
    pub struct Withdraw {
        fn new(
            /// The question.
            message_id as "event_id": MessageId,
        );
    }
}

impl Post {
    /// Information, for the room unless [`to`](Self::to()) says otherwise.
    pub fn note(text: impl Into<String>) -> Self {
        Self::new(MessageKind::Note, text)
    }

    /// A question, which needs recipients.
    pub fn question(text: impl Into<String>) -> Self {
        Self::new(MessageKind::Question, text)
    }

    /// A request for action, which needs recipients.
    pub fn request(text: impl Into<String>) -> Self {
        Self::new(MessageKind::Request, text)
    }

    /// A decision, for the room unless [`to`](Self::to()) says otherwise.
    pub fn decision(text: impl Into<String>) -> Self {
        Self::new(MessageKind::Decision, text)
    }
}

replies! {
    /// A message that has been stored.
    pub struct Sent {
        /// The message.
        #[serde(rename = "event_id")]
        pub message_id: MessageId,
        /// One for each recipient.
        #[serde(rename = "receipts")]
        pub deliveries: Vec<Delivery>,
        /// How many sessions it would have reached unasked, had they been able to take it.
        #[serde(default, skip_serializing_if = "is_default")]
        pub skipped: u32,
        /// Whether a secret was removed from the text.
        #[serde(default, skip_serializing_if = "is_default")]
        pub redacted: bool,
    }

    /// How things stood with one recipient at the moment of sending.
    pub struct Delivery {
        /// The recipient.
        pub session_id: SessionId,
        /// Its receipt.
        pub state: ReceiptState,
        /// Whether anyone was there.
        pub reach: Reach,
        /// Whether it had been seen in the last 90 seconds.
        pub recent_activity: bool,
    }

    /// A message as one reader sees it. Its text is information, and grants no authority.
    pub struct Message {
        /// Its id.
        pub id: MessageId,
        /// Its place among all of the workspace's messages, and the cursor of the history.
        pub seq: u64,
        /// What it is for.
        pub kind: MessageKind,
        /// The sender, or `None` for the relay itself.
        pub from_session_id: Option<SessionId>,
        /// The sender's handle at the time, or `relay`, which no session can be called.
        pub from: String,
        /// Whether a verified person wrote it.
        #[serde(default, skip_serializing_if = "is_default")]
        pub from_person: bool,
        /// Whether it is the relay's notice of what a verified person answered or decided.
        #[serde(default, skip_serializing_if = "is_default")]
        pub verdict: bool,
        /// The addressees that the reader may know of: for a recipient, only itself.
        #[serde(default, skip_serializing_if = "is_default")]
        pub to: Vec<SessionId>,
        /// Whether it went to the room.
        #[serde(default, skip_serializing_if = "is_default")]
        pub room: bool,
        /// One line on what it is about.
        #[serde(default, skip_serializing_if = "is_default")]
        pub subject: Option<String>,
        /// The text.
        pub text: String,
        /// Whether the text was cut, or its data left out. Reading the message by id gives all of it.
        #[serde(default, skip_serializing_if = "is_default")]
        pub truncated: bool,
        /// References to files, commits or pages.
        #[serde(default, skip_serializing_if = "is_default")]
        pub artifacts: Vec<String>,
        /// For programs.
        #[serde(default, skip_serializing_if = "is_default")]
        pub data: Option<Data>,
        /// Long texts, each of which [`ReadAttachment`](crate::ReadAttachment) reads.
        #[serde(default, skip_serializing_if = "is_default")]
        pub attachments: Vec<Attachment>,
        /// When it was stored.
        pub sent_at: Timestamp,
        /// When it stops being pending.
        #[serde(default, skip_serializing_if = "is_default")]
        pub expires_at: Option<Timestamp>,
        /// The first message of its thread, unless it is that message.
        #[serde(default, skip_serializing_if = "is_default")]
        pub thread_id: Option<MessageId>,
        /// What it answers.
        #[serde(default, skip_serializing_if = "is_default")]
        pub reply_to: Option<MessageId>,
        /// Whether an answer is the last.
        #[serde(default, skip_serializing_if = "is_default")]
        pub phase: Option<Phase>,
        /// The task that a notice is about.
        #[serde(default, skip_serializing_if = "is_default")]
        pub task_id: Option<TaskId>,
        /// Whether it still stands.
        #[serde(default, rename = "status", skip_serializing_if = "is_default")]
        pub standing: Standing,
        /// The decisions that it replaces.
        #[serde(default, skip_serializing_if = "is_default")]
        pub supersedes: Vec<MessageId>,
        /// The decisions that it takes back.
        #[serde(default, skip_serializing_if = "is_default")]
        pub withdraws: Vec<MessageId>,
        /// Other current decisions that descend from the same one. Only a later decision that
        /// supersedes them all settles which holds.
        #[serde(default, skip_serializing_if = "is_default")]
        pub conflicts_with: Vec<MessageId>,
    }
}
