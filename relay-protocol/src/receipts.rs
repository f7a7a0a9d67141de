//! Reading messages, and the receipts that reading leaves.

use crate::{
    Message, MessageId, MessageKind, Selection, SessionId, Standing, TaskBrief, Timestamp,
    declare::{choices, commands, is_default, replies},
};

choices! {
    /// How far a message has got with one recipient. It only moves forward, in this order.
    pub enum ReceiptState {
        /// Stored.
        Queued = "queued",
        /// A hook or a cut-down listing put it before the agent.
        Offered = "offered",
        /// Its whole text was returned to the recipient.
        Retrieved = "retrieved",
        /// The recipient said so, or sent a progress answer. Not agreement.
        Acknowledged = "acknowledged",
        /// The recipient sent its final answer.
        Answered = "answered",
    }

    /// Why a wait ended.
    pub enum WaitReason {
        /// A message is queued for the caller.
        Message = "message",
        /// The question has its final answer.
        Answered = "answered",
        /// The question was withdrawn or has expired, or its recipients are closed.
        Unanswerable = "unanswerable",
        /// Every recipient that was there when it was asked has since gone.
        RecipientsGone = "recipients_gone",
        /// Nothing happened in the time allowed.
        Timeout = "timeout",
    }
}

commands! {
    /// Reads the caller's inbox, which marks what it returns whole as retrieved.
    ///
    /// ```
    /// # use relay_core::*;
    /// # let team = blocking::Relay::new(relay_store_memory::MemoryStore::new()).workspace("shop")?;
    /// # let me = team.open(Open::new("my-harness", "c1"))?;
    /// # let peer = team.open(Open::new("my-harness", "c2"))?;
    /// peer.call(Post::note("The build is green.").to([me.id()]))?;
    /// assert_eq!(me.call(Check::new())?.inbox.messages[0].text, "The build is green.");
    /// // A note leaves the inbox once it has been read.
    /// assert!(me.call(Check::new())?.inbox.messages.is_empty());
    /// # Ok::<(), Error>(())
    /// ```
    pub struct Check {
        fn new();
        /// Replaces what the session says that it is working on.
        focus as "task": Option<String>,
        /// Reads the history after this cursor, from 0, instead of what is pending.
        after: Option<u64>,
        /// Moves no receipt.
        peek: bool,
        /// Gives no message unless one is new. A check that waits sets it.
        if_new: bool,
        /// Binds a session that was opened with no native id.
        native_id as "native_session_id": Option<String>,
    }

    /// Says what a harness should show its agent now, and marks that offered.
    ///
    /// That is queued mail, and reminders of earlier mail on which something is owed.
    ///
    /// ```
    /// # use relay_core::*;
    /// # let team = blocking::Relay::new(relay_store_memory::MemoryStore::new()).workspace("shop")?;
    /// # let me = team.open(Open::new("my-harness", "c1"))?;
    /// # let peer = team.open(Open::new("my-harness", "c2"))?;
    /// peer.call(Post::note("The build is green.").to([me.id()]))?;
    /// let mail = render::inbox(&me.call(NextTurn::new().retrieve(true))?);
    /// assert!(mail.is_some_and(|for_the_model| for_the_model.contains("green")));
    /// # Ok::<(), Error>(())
    /// ```
    pub struct NextTurn {
        fn new();
        /// The turn is already under way, so a reminder is repeated only after a minute.
        mid_turn: bool,
        /// The most bytes that the messages may take when rendered for a model.
        max_bytes: Option<u32>,
        /// What is given whole is sure to reach the model, so mark it retrieved. A note then leaves
        /// the inbox, and is not paid for again at the next check.
        retrieve: bool,
        /// The turn is about to end, so remind the session, once, of a job that it still holds.
        stopping: bool,
    }

    /// Tells senders that the caller has taken note of these messages.
    ///
    /// ```
    /// # use relay_core::*;
    /// # let team = blocking::Relay::new(relay_store_memory::MemoryStore::new()).workspace("shop")?;
    /// # let me = team.open(Open::new("my-harness", "c1"))?;
    /// # let peer = team.open(Open::new("my-harness", "c2"))?;
    /// let decided = peer.call(Post::decision("We use UUIDs.").to([me.id()]))?;
    /// me.call(Acknowledge::one(decided.message_id))?;
    /// assert_eq!(me.call(Check::new())?.inbox.pending, 0);
    /// # Ok::<(), Error>(())
    /// ```
    pub struct Acknowledge {
        fn new();
        /// The messages. There is no way to say "all".
        message_ids as "event_ids": Vec<MessageId>,
    }

    /// Reads one message whole, with its receipts.
    pub struct ReadMessage {
        fn new(
            /// A message that the caller sent or received, or one of the room's.
            message_id as "event_id": MessageId,
        );
        /// Moves no receipt.
        peek: bool,
    }

    /// Lists the caller's messages and the room's, newest first, without bodies. Moves no receipt.
    pub struct ListMessages {
        fn new();
        /// Only this kind.
        kind: Option<MessageKind>,
        /// The `next_cursor` of the page before.
        cursor: Option<u64>,
        /// The size of the page: 20 by default, at most 500.
        limit: Option<u32>,
        /// Every message that a person may oversee: for the host, the owner and admins all of
        /// them, and for a member those of their own sessions.
        all: bool,
    }

    /// Says whether a wait would end now. It consumes nothing and never blocks.
    pub struct Poll {
        fn new();
        /// A question whose answer is awaited.
        question_id as "event_id": Option<MessageId>,
        /// Further such questions, up to 32 in all.
        question_ids as "event_ids": Vec<MessageId>,
        /// Ends at the last of them to be settled, and not at the first. Their own answers then do
        /// not end it early, though other mail does.
        all: bool,
        /// Gives their final answers too.
        answers: bool,
    }
}

impl Acknowledge {
    /// Acknowledges one message.
    pub fn one(message_id: impl Into<MessageId>) -> Self {
        Self::new().message_ids([message_id])
    }
}

replies! {
    /// One page of a session's mail.
    #[derive(Default)]
    pub struct Inbox {
        /// Queued first, then offered, then retrieved, each oldest first. In the history, by `seq`.
        pub messages: Vec<Message>,
        /// How many messages were pending when the page was made, on it or not.
        pub pending: u32,
        /// How many pending messages the page left out.
        #[serde(default, skip_serializing_if = "is_default")]
        pub omitted: u32,
        /// Whether there is more than this page.
        pub has_more: bool,
        /// Where the history goes on. `None` when this is not the history.
        pub next_cursor: Option<u64>,
        /// Whether messages after the history's cursor may have been pruned, and so be missing.
        #[serde(default, skip_serializing_if = "is_default")]
        pub pruned: bool,
        /// The session's active tasks.
        #[serde(default, rename = "coordination_tasks", skip_serializing_if = "is_default")]
        pub tasks: Vec<TaskBrief>,
        /// Messages or other records that could not be read.
        #[serde(default, skip_serializing_if = "is_default")]
        pub damaged: Vec<String>,
    }

    /// The result of a check.
    pub struct Checked {
        /// The caller's session.
        pub session_id: SessionId,
        /// What it is working on.
        #[serde(rename = "task")]
        pub focus: String,
        /// Its selections.
        pub selections: Vec<Selection>,
        /// Its mail.
        pub inbox: Inbox,
        /// Whether a secret was removed from the text.
        #[serde(default, skip_serializing_if = "is_default")]
        pub redacted: bool,
    }

    /// How far one message has got with one recipient.
    pub struct Receipt {
        /// The message.
        #[serde(rename = "event_id")]
        pub message_id: MessageId,
        /// The recipient.
        pub session_id: SessionId,
        /// How far.
        pub state: ReceiptState,
        /// When it got there.
        pub at: Timestamp,
        /// Whether the recipient's paired relay refused the message, so that it gets no further.
        #[serde(default, skip_serializing_if = "is_default")]
        pub refused: bool,
    }

    /// Receipts after an acknowledgement.
    pub struct Receipts {
        /// One for each message named.
        pub receipts: Vec<Receipt>,
    }

    /// One whole message.
    pub struct MessageDetail {
        /// The message.
        pub message: Message,
        /// For its sender all of them, and for a recipient its own.
        pub receipts: Vec<Receipt>,
    }

    /// A message without its body.
    pub struct MessageSummary {
        /// Its id.
        pub id: MessageId,
        /// Its place among all of the workspace's messages.
        pub seq: u64,
        /// What it is for.
        pub kind: MessageKind,
        /// The sender, or `None` for the relay itself.
        pub from_session_id: Option<SessionId>,
        /// The sender's handle at the time, or `relay`.
        pub from: String,
        /// Whether it went to the room.
        #[serde(default, skip_serializing_if = "is_default")]
        pub room: bool,
        /// Its subject, cut to 160 bytes.
        #[serde(default, skip_serializing_if = "is_default")]
        pub subject: Option<String>,
        /// The size of its text.
        pub text_bytes: u64,
        /// How many artifacts it names.
        #[serde(default, skip_serializing_if = "is_default")]
        pub artifacts: u32,
        /// When it was stored.
        pub sent_at: Timestamp,
        /// Whether it still stands.
        #[serde(default, rename = "status", skip_serializing_if = "is_default")]
        pub standing: Standing,
    }

    /// One page of a listing.
    pub struct MessagePage with damaged {
        /// Newest first. A page may be short, even empty, when few are of the kind asked for.
        pub messages: Vec<MessageSummary>,
        /// Where the listing goes on, if it does.
        pub next_cursor: Option<u64>,
    }

    /// How a wait ended.
    pub struct Waited {
        /// Whether nothing happened.
        pub timed_out: bool,
        /// What ended it.
        pub reason: WaitReason,
        /// Those of [`Poll::question_ids`] that are answered, or no longer can be.
        #[serde(default, skip_serializing_if = "is_default")]
        pub settled: Vec<MessageId>,
        /// If they were asked for, the final answers so far, within one page. Their receipts do not move.
        #[serde(default, skip_serializing_if = "is_default")]
        pub answers: Vec<crate::Message>,
    }
}
