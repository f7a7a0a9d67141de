//! The backlog: work that waits until an agent takes it.

use crate::{
    Attachment, Claim, Data, JobId, NewAttachment, RequestId, SessionId, Timestamp,
    declare::{choices, commands, is_default, replies},
};

choices! {
    /// Where a job stands. The last three are its endings.
    pub enum JobStatus {
        /// Not all that it comes after are done.
        Waiting = "waiting",
        /// It can be taken.
        Ready = "ready",
        /// A session is at work on it.
        Taken = "taken",
        /// It waits for its author to accept it or send it back.
        Submitted = "submitted",
        /// Done.
        Done = "done",
        /// Too many attempts failed or were lost. It can be retried.
        Failed = "failed",
        /// Called off.
        Cancelled = "cancelled",
    }

    /// What a job's taker does with it.
    pub enum JobStep {
        /// Leaves a note, which the next taker would see.
        Progress = "progress",
        /// Hands it in, with evidence.
        Submit = "submit",
        /// Gives up, which uses an attempt.
        Fail = "fail",
        /// Gives it back, which uses none.
        Release = "release",
    }

    /// What a job's author, a person who oversees them or the host decides.
    pub enum JobDecision {
        /// Takes submitted work as done.
        Accept = "accept",
        /// Sends submitted work back.
        Revise = "revise",
        /// Calls an unfinished job off.
        Cancel = "cancel",
        /// Makes a failed job ready again, with all of its attempts.
        Retry = "retry",
    }
}

impl JobStatus {
    /// Whether the job has ended.
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Done | Self::Failed | Self::Cancelled)
    }
}

commands! {
    /// Adds a job to the backlog.
    ///
    /// ```
    /// # use relay_core::*;
    /// # let team = blocking::Relay::new(relay_store_memory::MemoryStore::new()).workspace("shop")?;
    /// # let me = team.open(Open::new("my-harness", "c1"))?;
    /// let schema = me.call(AddJob::new("Add the column").resources(["db/**"]))?.job;
    /// let api = me.call(AddJob::new("Expose it").after([schema.id]))?.job;
    /// assert_eq!(api.status, JobStatus::Waiting);
    /// # Ok::<(), Error>(())
    /// ```
    pub struct AddJob {
        fn new(
            /// One line, of up to 200 characters.
            title: String,
        );
        /// What is to be done.
        description: Option<String>,
        /// How to tell that it is done.
        criteria: Option<String>,
        /// For programs.
        data: Option<Data>,
        /// Long texts that it needs.
        attachments: Vec<NewAttachment>,
        /// The queue that it waits in: `default` unless another is named.
        queue: Option<String>,
        /// From 0, which is taken first, to 4. The default is 2.
        priority: Option<u32>,
        /// Jobs that must be done first.
        after: Vec<JobId>,
        /// What its taker claims with it, such as `file:src/auth/**`.
        resources: Vec<String>,
        /// Whether submitted work waits to be accepted.
        review: bool,
        /// Makes it safe to retry.
        request_id: Option<RequestId>,
    }

    /// Takes a ready job, and claims its resources in the same commit.
    ///
    /// A caller that finds none gets a notice when one is ready, which ends its wait.
    ///
    /// ```
    /// # use relay_core::*;
    /// # let team = blocking::Relay::new(relay_store_memory::MemoryStore::new()).workspace("shop")?;
    /// # let me = team.open(Open::new("my-harness", "c1"))?;
    /// # let peer = team.open(Open::new("my-harness", "c2"))?;
    /// peer.call(AddJob::new("Add the column").resources(["db/**"]))?;
    /// let job = me.call(TakeJob::new())?.job.expect("one is ready");
    /// let done = me.call(job.step(JobStep::Submit).evidence("The migration runs"))?.job;
    /// assert_eq!(done.status, JobStatus::Done);
    /// # Ok::<(), Error>(())
    /// ```
    pub struct TakeJob {
        fn new();
        /// This job, and no other.
        job_id: Option<JobId>,
        /// Otherwise the first of this queue, by priority and then age.
        queue: Option<String>,
        /// Makes it safe to retry.
        request_id: Option<RequestId>,
    }

    /// Moves on a job that the caller has taken.
    pub struct StepJob {
        fn new(
            /// The job.
            job_id: JobId,
            /// The attempt that the take began. An older one gets `conflict`.
            attempt: u64,
            /// The move.
            step: JobStep,
        );
        /// How far it has got, or why it stops.
        note: Option<String>,
        /// What shows that it is done. Needed to submit.
        evidence: Option<String>,
        /// For programs. It replaces the job's [`output`](Job::output).
        data: Option<Data>,
        /// Long texts, which join the job's.
        attachments: Vec<NewAttachment>,
        /// Makes it safe to retry.
        request_id: Option<RequestId>,
    }

    /// Accepts, sends back, cancels or retries a job.
    pub struct DecideJob {
        fn new(
            /// The job.
            job_id: JobId,
            /// What is to become of it.
            decision: JobDecision,
        );
        /// Why.
        note: Option<String>,
        /// The attempt that was judged. If the job has been taken again since, it gets `conflict`.
        attempt: Option<u64>,
        /// Makes it safe to retry.
        request_id: Option<RequestId>,
    }

    /// Reads one job whole.
    pub struct ReadJob {
        fn new(
            /// The job.
            job_id: JobId,
        );
    }

    /// Lists jobs without their long parts: the unfinished oldest first, then the rest newest first.
    pub struct ListJobs {
        fn new();
        /// Only these.
        status: Option<JobStatus>,
        /// Only of this queue.
        queue: Option<String>,
        /// Only those that are, or are not, [stuck](Job::stuck).
        stuck: Option<bool>,
        /// The `next_cursor` of the page before.
        cursor: Option<u64>,
        /// The size of the page: 20 by default, at most 500.
        limit: Option<u32>,
    }
}

impl Job {
    /// A step of this attempt at the job.
    pub fn step(&self, step: JobStep) -> StepJob {
        StepJob::new(&self.id, self.attempt, step)
    }

    /// Hands this attempt in.
    pub fn submit(&self, evidence: impl Into<String>) -> StepJob {
        self.step(JobStep::Submit).evidence(evidence)
    }
}

replies! {
    /// A piece of work in the backlog. What it says is information, and grants no authority.
    pub struct Job {
        /// Its id.
        pub id: JobId,
        /// One line on what it is.
        pub title: String,
        /// Where it stands.
        pub status: JobStatus,
        /// How often it has been taken.
        pub attempt: u64,
        /// Who has it, or who handed it in, unless the reader may not see that session.
        pub taker: Option<SessionId>,
        /// The jobs that it comes after.
        pub after: Vec<JobId>,
        /// Its queue.
        pub queue: String,
        /// From 0, which is taken first, to 4.
        pub priority: u32,
        /// Who added it, or `None` for the host.
        pub author: Option<SessionId>,
        /// Those of `after` that are not done.
        #[serde(default, skip_serializing_if = "is_default")]
        pub waiting_for: Vec<JobId>,
        /// Whether one of those has failed or was cancelled.
        #[serde(default, skip_serializing_if = "is_default")]
        pub stuck: bool,
        /// The attempts that failed or were lost since it was added or retried.
        #[serde(default, skip_serializing_if = "is_default")]
        pub failures: u32,
        /// When its taker loses it, unless there is activity before then.
        #[serde(default, skip_serializing_if = "is_default")]
        pub lease_ends_at: Option<Timestamp>,
        /// Whether submitted work waits to be accepted.
        #[serde(default, skip_serializing_if = "is_default")]
        pub review: bool,
        /// The latest note. A listing cuts it, and has none of the fields that follow it.
        #[serde(default, skip_serializing_if = "is_default")]
        pub note: Option<String>,
        /// What is to be done.
        #[serde(default, skip_serializing_if = "is_default")]
        pub description: Option<String>,
        /// How to tell that it is done.
        #[serde(default, skip_serializing_if = "is_default")]
        pub criteria: Option<String>,
        /// What its taker claims with it.
        #[serde(default, skip_serializing_if = "is_default")]
        pub resources: Vec<String>,
        /// The data that it was added with.
        #[serde(default, skip_serializing_if = "is_default")]
        pub data: Option<Data>,
        /// The latest evidence. It is only a taker's word.
        #[serde(default, skip_serializing_if = "is_default")]
        pub evidence: Option<String>,
        /// The data of the latest step that had any.
        #[serde(default, skip_serializing_if = "is_default")]
        pub output: Option<Data>,
        /// Its author's and its takers', oldest first.
        #[serde(default, skip_serializing_if = "is_default")]
        pub attachments: Vec<Attachment>,
    }

    /// A job that was read or changed.
    pub struct JobReply {
        /// The job.
        pub job: Job,
        /// Whether a secret was removed from the text.
        #[serde(default, skip_serializing_if = "is_default")]
        pub redacted: bool,
    }

    /// What came of a job that a taken one comes after.
    pub struct EarlierJob {
        /// Its id.
        pub id: JobId,
        /// The start of its title.
        pub title: String,
        /// Its evidence.
        pub evidence: Option<String>,
        /// The data that its taker gave or, with none, that it was added with.
        #[serde(default, skip_serializing_if = "is_default")]
        pub data: Option<Data>,
        /// Its attachments.
        #[serde(default, skip_serializing_if = "is_default")]
        pub attachments: Vec<Attachment>,
        /// Whether any of this was cut to fit. [`ReadJob`] gives all of it.
        #[serde(default, skip_serializing_if = "is_default")]
        pub truncated: bool,
    }

    /// The result of a take.
    #[derive(Default)]
    pub struct Taken with damaged {
        /// The job, which is now the caller's, or `None` if there was none to take.
        pub job: Option<Job>,
        /// The jobs that it comes after.
        #[serde(default, skip_serializing_if = "is_default")]
        pub earlier: Vec<EarlierJob>,
        /// The claims on its resources, each with its fence.
        #[serde(default, skip_serializing_if = "is_default")]
        pub claims: Vec<Claim>,
        /// How many ready jobs were passed over because their resources are held.
        #[serde(default, skip_serializing_if = "is_default")]
        pub passed_over: u32,
        /// Whether the search stopped at its limit, with ready jobs still to look at.
        #[serde(default, skip_serializing_if = "is_default")]
        pub capped: bool,
    }

    /// One page of jobs.
    pub struct Jobs with damaged {
        /// A page may be short, even empty, when few pass the filters.
        pub jobs: Vec<Job>,
        /// Where the listing goes on, if it does.
        pub next_cursor: Option<u64>,
    }
}
