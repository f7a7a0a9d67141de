//! What a job remembers of who worked on it, and what they said.

use crate::{
    Attachment, Handle, SessionId, Spend, Timestamp,
    declare::{choices, is_default, replies},
};

choices! {
    /// How an attempt ended.
    pub enum AttemptEnd {
        /// Its work was handed in.
        Submitted = "submitted",
        /// Its worker gave up.
        Failed = "failed",
        /// Its worker gave the job back.
        Released = "released",
        /// Its worker needed a person's answer.
        Blocked = "blocked",
        /// Its worker split the job.
        Split = "split",
        /// Its worker put the job off.
        Snoozed = "snoozed",
        /// Its worker left, or was closed.
        Left = "left",
        /// Its worker's process ended.
        Died = "died",
        /// Nothing was heard of its worker for too long.
        Silent = "silent",
        /// It reached its time limit.
        TimedOut = "timed_out",
        /// The job was cancelled or changed, or one of its claims was freed.
        TakenBack = "taken_back",
    }
}

replies! {
    /// One take of a job.
    pub struct Attempt {
        /// Its number, from 1.
        pub number: u64,
        /// Its worker, unless the reader may not see that session.
        pub worker: Option<SessionId>,
        /// That worker's short name at the time.
        pub handle: Option<Handle>,
        /// When it began.
        pub started_at: Timestamp,
        /// When it ended.
        #[serde(default, skip_serializing_if = "is_default")]
        pub ended_at: Option<Timestamp>,
        /// How.
        #[serde(default, skip_serializing_if = "is_default")]
        pub end: Option<AttemptEnd>,
        /// Whether it counts as one of the job's failures.
        #[serde(default, skip_serializing_if = "is_default")]
        pub counts: bool,
        /// What its steps reported.
        #[serde(default, skip_serializing_if = "is_default")]
        pub usage: Spend,
    }

    /// Something that was said of a job.
    pub struct JobNote {
        /// The step or the decision that it came with, or `answer` or `edit`.
        pub kind: String,
        /// Who said it, unless it was the host or the reader may not see that session.
        pub by: Option<SessionId>,
        /// That session's short name at the time.
        pub handle: Option<Handle>,
        /// When.
        pub at: Timestamp,
        /// In which attempt.
        pub attempt: u64,
        /// Which submission it led up to or was about, from 1.
        pub round: u64,
        /// The words.
        #[serde(default, skip_serializing_if = "is_default")]
        pub text: Option<String>,
        /// For work that was sent back, the evidence that it had been handed in with.
        #[serde(default, skip_serializing_if = "is_default")]
        pub evidence: Option<String>,
        /// What was attached.
        #[serde(default, skip_serializing_if = "is_default")]
        pub attachments: Vec<Attachment>,
    }

    /// A person's answer, which stays with the job for whoever takes it.
    pub struct JobAnswer {
        /// What a worker asked.
        pub question: String,
        /// The answer, or `None` if the question was dismissed.
        pub answer: Option<String>,
    }
}
