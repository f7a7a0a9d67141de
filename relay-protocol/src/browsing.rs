//! Lists for a person's screen: whole items, over the whole history, a page to a call.

use std::collections::BTreeMap;

use crate::{
    Claim, Message, MessageId, MessageKind, Receipt, Session, SessionId, SessionRef,
    declare::{commands, is_default, replies},
};

commands! {
    /// Lists sessions with their claims and groups, in an order that their activity does not change.
    ///
    /// The current ones come by group, as each was arranged, and then by handle. A search, or a
    /// listing with the older ones, goes by handle through a bounded stretch for each call, so
    /// follow `next_cursor` even past an empty page.
    pub struct BrowseSessions {
        fn new();
        /// Words that must all be in its names, focus, checkout, status, intent, claims or group.
        /// They are looked for in every session, however old.
        query: Option<String>,
        /// Also those long silent, and the closed ones of the caller's member or of any it oversees.
        older: bool,
        /// The `next_cursor` of the page before.
        cursor: Option<String>,
        /// The size of the page: 20 by default, at most 100.
        limit: Option<u32>,
    }

    /// Lists the messages that the caller may read, whole and newest first. It moves no receipt.
    ///
    /// Each call goes through a bounded stretch, so follow `next_cursor` even past an empty page.
    pub struct BrowseMessages {
        fn new();
        /// Words that must all be in the text or the subject, in any letter case.
        query: Option<String>,
        /// Only from or to this session.
        session: Option<SessionRef>,
        /// Only in the thread of this message.
        thread_id: Option<MessageId>,
        /// Only of this kind.
        kind: Option<MessageKind>,
        /// The `next_cursor` of the page before.
        cursor: Option<u64>,
        /// The size of the page: 20 by default, at most 100.
        limit: Option<u32>,
    }

    /// Lists the caller's pending mail, whole: what needs a reply, then what needs an
    /// acknowledgement, then the rest, each oldest first. It moves no receipt.
    pub struct BrowseInbox {
        fn new();
        /// The `next_cursor` of the page before.
        cursor: Option<u64>,
        /// The size of the page: 20 by default, at most 100.
        limit: Option<u32>,
    }
}

replies! {
    /// A session, with what is shown beside it.
    pub struct SessionEntry {
        /// The session.
        pub session: Session,
        /// The name of its group.
        pub group: Option<String>,
        /// Its live claims.
        pub claims: Vec<Claim>,
    }

    /// One page of sessions.
    pub struct SessionEntries with damaged {
        /// The page.
        pub entries: Vec<SessionEntry>,
        /// Where the listing goes on, if it does.
        pub next_cursor: Option<String>,
    }

    /// A message, with what is shown beside it.
    pub struct MessageEntry {
        /// The message.
        pub message: Message,
        /// Those of its receipts that the caller may see.
        pub receipts: Vec<Receipt>,
        /// The start of what it answers, if the caller may read that.
        pub question: Option<String>,
    }

    /// One page of messages. It ends early once it holds 256 KiB.
    pub struct MessageEntries with damaged {
        /// The page.
        pub entries: Vec<MessageEntry>,
        /// What the sessions on this page are called: an agent's handle, or a person's name.
        pub names: BTreeMap<SessionId, String>,
        /// For an inbox, how many messages are pending in all.
        #[serde(default, skip_serializing_if = "is_default")]
        pub pending: u32,
        /// Where the listing goes on, if it does.
        pub next_cursor: Option<u64>,
    }
}
