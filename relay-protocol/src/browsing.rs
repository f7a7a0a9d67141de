//! Lists for a person's screen: whole items, over the whole history, a page to a call.

use std::collections::BTreeMap;

use crate::{
    Claim, Job, JobId, JobNote, JobStatus, Message, MessageId, MessageKind, Receipt, Session,
    SessionId, SessionRef,
    declare::{commands, is_default, replies},
};

commands! {
    /// Lists sessions with their claims, jobs and groups.
    ///
    /// Of the current ones, those that need input come first. Then come the agents that are there, by
    /// group, as each was arranged, and by handle; then people; then the agents that have gone. A
    /// search, or a listing with the older ones, goes by handle through a bounded stretch for each
    /// call, so follow `next_cursor` even past an empty page.
    pub struct BrowseSessions {
        fn new();
        /// Only the agents that are there: those that need input, those whose turn ended in an error,
        /// those that work or hold a job, and then the idle. It is ignored with `query` or `older`.
        busy_first: bool,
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

    /// Lists jobs without their long parts: unfinished ones in the order of taking, by priority and
    /// then age, and finished ones from the last to end.
    ///
    /// A search of finished ones goes through a bounded stretch, so follow `next_cursor` even past
    /// an empty page.
    pub struct BrowseJobs {
        fn new();
        /// Only these. By default, all that are unfinished.
        status: Option<JobStatus>,
        /// In place of a status, up to 500 ids or keys. One that names no job is left out.
        job_ids: Vec<JobId>,
        /// Only of this queue.
        queue: Option<String>,
        /// Only those that are, or are not, [stuck](Job::stuck).
        stuck: Option<bool>,
        /// Only those whose key, text or labels hold all these words.
        query: Option<String>,
        /// The `next_cursor` of the page before.
        cursor: Option<u64>,
        /// The size of the page: 20 by default, at most 500.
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
        /// Those of the jobs that it holds which the caller may see, as a listing shows them.
        #[serde(default, skip_serializing_if = "is_default")]
        pub jobs: Vec<Job>,
    }

    /// How many agents are there, by what they are doing.
    #[derive(Copy, Default)]
    pub struct AgentCounts {
        /// Held up until a person answers them.
        pub needs_input: u32,
        /// Stopped by an error, such as a usage limit.
        pub in_error: u32,
        /// In a turn, or holding a job.
        pub working: u32,
        /// The rest.
        pub idle: u32,
    }

    /// A job, with what is shown beside it.
    pub struct JobEntry {
        /// The job, as a listing shows it.
        pub job: Job,
        /// The start of the last thing that was said of it, with its writer.
        #[serde(default, skip_serializing_if = "is_default")]
        pub last_note: Option<JobNote>,
        /// The start of its latest evidence.
        #[serde(default, skip_serializing_if = "is_default")]
        pub evidence: Option<String>,
        /// For a ready job, a claim that keeps it from being taken by any but the claim's holder.
        #[serde(default, skip_serializing_if = "is_default")]
        pub claim: Option<Claim>,
        /// Whether the caller may edit, cancel or retry it.
        pub may_change: bool,
        /// Whether the caller may accept its work, or send that back.
        pub may_review: bool,
    }

    /// One page of jobs.
    pub struct JobEntries with damaged {
        /// The page.
        pub entries: Vec<JobEntry>,
        /// How many the whole listing has, unless that takes going through more finished jobs.
        pub total: Option<u32>,
        /// Where the listing goes on, if it does.
        pub next_cursor: Option<u64>,
    }

    /// One page of sessions.
    pub struct SessionEntries with damaged {
        /// The page.
        pub entries: Vec<SessionEntry>,
        /// With `busy_first`, all that the listing has.
        #[serde(default, skip_serializing_if = "is_default")]
        pub counts: Option<AgentCounts>,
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
