//! Finding messages again.

use crate::{
    Message, MessageId, MessageKind, SessionId, SessionRef, Timestamp,
    declare::{commands, is_default, replies},
};

commands! {
    /// Finds the messages that the caller may read, newest first. It moves no receipt.
    ///
    /// Each call goes through a bounded stretch of the history, so follow `next_cursor` until there
    /// is none, even past an empty page.
    pub struct SearchMessages {
        fn new();
        /// Words that must all be in the text or the subject, in any letter case.
        query: Option<String>,
        /// Only from this session.
        from: Option<SessionRef>,
        /// Only in the thread of this message.
        thread_id: Option<MessageId>,
        /// Only of this kind.
        kind: Option<MessageKind>,
        /// The `next_cursor` of the page before.
        cursor: Option<u64>,
        /// The size of the page: 20 by default, at most 500.
        limit: Option<u32>,
    }

    /// Reads what the caller may of a thread, oldest first. It moves no receipt.
    pub struct ReadThread {
        fn new(
            /// Any message of the thread.
            thread_id: MessageId,
        );
        /// The `next_cursor` of the page before.
        cursor: Option<u64>,
    }
}

replies! {
    /// A message that a search found.
    pub struct Match {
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
        /// When it was stored.
        pub sent_at: Timestamp,
        /// The first message of its thread, unless it is that message.
        #[serde(default, skip_serializing_if = "is_default")]
        pub thread_id: Option<MessageId>,
        /// Up to 200 characters around the first word found, on one line.
        pub excerpt: String,
    }

    /// One page of a search.
    pub struct Matches with damaged {
        /// Newest first.
        pub messages: Vec<Match>,
        /// Where the search goes on, until the history ends.
        pub next_cursor: Option<u64>,
    }

    /// One page of a thread.
    pub struct ThreadPage with damaged {
        /// Oldest first, each of them whole.
        pub messages: Vec<Message>,
        /// Where the thread goes on, if it does.
        pub next_cursor: Option<u64>,
    }
}
