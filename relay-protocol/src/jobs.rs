//! The backlog: work that waits until an agent takes it.

use crate::{
    Attachment, Attempt, Claim, Data, JobAnswer, JobId, JobNote, NewAttachment, RequestId,
    SessionId, SessionRef, Spend, Timestamp, UserQuestionId,
    declare::{choices, commands, is_default, replies},
};

choices! {
    /// Where a job stands. The last three are its endings.
    pub enum JobStatus {
        /// Not all that it comes after are done, or its time has not come.
        Waiting = "waiting",
        /// It can be taken.
        Ready = "ready",
        /// A session is at work on it.
        Taken = "taken",
        /// It waits for a person to answer a question.
        Blocked = "blocked",
        /// It waits for its reviewer to accept it or send it back.
        Submitted = "submitted",
        /// It is accepted, and waits for a worker that [`lands`](TakeJob::lands) it.
        Landing = "landing",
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
        /// Gives it back, which uses none. Nor do those that follow.
        Release = "release",
        /// Gives it back until a person has answered a question.
        Block = "block",
        /// Gives it back until its parts are done.
        Split = "split",
        /// Gives it back until a time, as at a usage limit.
        Snooze = "snooze",
        /// Says that accepted work has landed, and so is done.
        Land = "land",
    }

    /// What a job's author, a person who oversees them or the host decides.
    pub enum JobDecision {
        /// Takes submitted work as done.
        Accept = "accept",
        /// Sends submitted work back.
        Revise = "revise",
        /// Calls off a job that is not done.
        Cancel = "cancel",
        /// Starts a failed or cancelled job again, with all of its attempts.
        Retry = "retry",
        /// The same.
        Reopen = "reopen",
    }

    /// Why a take found nothing.
    pub enum NoJob {
        /// Every job of the queue has ended.
        Finished = "finished",
        /// Jobs remain, but each is taken, waits for something, or cannot be given to this worker.
        HeldUp = "held_up",
        /// The queue has no job.
        NoSuchQueue = "no_such_queue",
        /// The queue is paused.
        Paused = "paused",
        /// As many of its jobs are taken as it allows.
        Full = "full",
        /// It has reached its budget.
        OverBudget = "over_budget",
        /// The worker has failed three jobs in a row, and is rested.
        Resting = "resting",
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
        /// A name of your choice, unique in the workspace, which works wherever its id does.
        key: Option<String>,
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
        /// The session that accepts it, in place of its author.
        reviewer: Option<SessionRef>,
        /// Words to find it by.
        labels: Vec<String>,
        /// The time before which it is not ready.
        not_before: Option<Timestamp>,
        /// Makes it safe to retry.
        request_id: Option<RequestId>,
    }

    /// Changes an unfinished job, and tells its taker. What is left out stays as it is.
    pub struct EditJob {
        fn new(
            /// The job.
            job_id: JobId,
        );
        /// Its title.
        title: Option<String>,
        /// Its description. An empty one removes it.
        description: Option<String>,
        /// Its criteria. Empty ones remove them.
        criteria: Option<String>,
        /// Its data.
        data: Option<Data>,
        /// Its queue.
        queue: Option<String>,
        /// Its priority.
        priority: Option<u32>,
        /// All that it comes after. If one is not done, its taker loses it. Cancelled parts are dropped too.
        after: Option<JobIds>,
        /// All of its resources.
        resources: Option<Texts>,
        /// Whether submitted work waits to be accepted.
        review: Option<bool>,
        /// Its reviewer.
        reviewer: Option<SessionRef>,
        /// All of its labels.
        labels: Option<Texts>,
        /// The time before which it is not ready. One that has passed ends a snooze or a back-off.
        not_before: Option<Timestamp>,
        /// Its [`edits`](Job::edits) as the caller saw them. If it was edited since, it gets `conflict`.
        edits: Option<u64>,
        /// Makes it safe to retry.
        request_id: Option<RequestId>,
    }

    /// Takes a ready job, and claims its resources in the same commit.
    ///
    /// A caller that finds none is told why, and gets a notice when one is ready. To wait for one, use
    /// `Client::wait_for_job`. A session that has started again is first given the job that it holds.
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
        /// This job and no other, even if it is backing off or the caller is rested.
        job_id: Option<JobId>,
        /// Otherwise the first of this queue, by priority and then age.
        queue: Option<String>,
        /// Only a job of the caller's own member, or of its agents.
        own_member: bool,
        /// Also one that is accepted and waits to land.
        lands: bool,
        /// The caller is at work on no job, so one that it still holds is given first, such as
        /// work that was sent back to it.
        idle: bool,
        /// The caller shares its session with an agent whose work it checks. From now on the agent's
        /// takes are refused, and a submit without `to_land` only leaves its evidence in a note.
        supervises: bool,
        /// For how long the caller goes on waiting, and so is the first to be offered a job.
        wait_seconds: Option<u32>,
        /// Ends that wait once no job can move without a person.
        until_done: bool,
        /// Makes it safe to retry.
        request_id: Option<RequestId>,
    }

    /// Moves on a job that the caller has taken.
    pub struct StepJob {
        fn new(
            /// The job, or an empty id for the one that the caller holds.
            job_id: JobId,
            /// The attempt that the take began, or 0 for the caller's own. An older one gets `conflict`.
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
        /// What a person is asked. Needed to block.
        question: Option<String>,
        /// The answers to choose from.
        options: Vec<String>,
        /// The jobs that it is split into. They inherit its author, queue and review.
        parts: Vec<AddJob>,
        /// When a snooze ends.
        until: Option<Timestamp>,
        /// Or how long it lasts.
        seconds: Option<u32>,
        /// That submitted work, once it is accepted, still has to land.
        to_land: bool,
        /// What has been spent since the last step.
        usage: Option<Spend>,
        /// A take to make in the same commit. Its queue is this job's unless it names another.
        next: Option<TakeJob>,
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
        /// The submission that was read. If there has been a later one, it gets `conflict`. It is
        /// needed once work has been handed in twice, unless the caller itself sent it back.
        submission: Option<u64>,
        /// Its status as the caller saw it. If it has another now, it gets `conflict`.
        status: Option<JobStatus>,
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

    /// Lists jobs without their long parts: the unfinished oldest first, then the rest, last to end first.
    pub struct ListJobs {
        fn new();
        /// Only these.
        status: Option<JobStatus>,
        /// Only of this queue.
        queue: Option<String>,
        /// Only those that are, or are not, [stuck](Job::stuck).
        stuck: Option<bool>,
        /// Only those with this label.
        label: Option<String>,
        /// Only those whose key, text or labels hold all these words.
        query: Option<String>,
        /// The `next_cursor` of the page before.
        cursor: Option<u64>,
        /// The size of the page: 20 by default, at most 500.
        limit: Option<u32>,
    }
}

type JobIds = Vec<JobId>;
type Texts = Vec<String>;

impl TakeJob {
    /// Whether a wait for a job ends with this reply.
    pub fn is_settled_by(&self, taken: &Taken) -> bool {
        taken.job.is_some() || self.until_done && taken.at_rest
    }

    /// The take of a caller that goes on waiting for this long.
    pub fn waiting(self, timeout: std::time::Duration) -> Self {
        self.wait_seconds(u32::try_from(timeout.as_millis().div_ceil(1_000)).unwrap_or(u32::MAX))
    }
}

impl StepJob {
    /// A step of the job that the caller holds.
    pub fn current(step: JobStep) -> Self {
        Self::new("", 0, step)
    }
}

impl Job {
    /// Its key, or else its id.
    pub fn name(&self) -> &str {
        self.key.as_deref().unwrap_or(self.id.as_str())
    }

    /// A decision on the submission that this copy of the job shows.
    pub fn decide(&self, decision: JobDecision) -> DecideJob {
        DecideJob::new(&self.id, decision).submission(self.submission)
    }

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
        /// The name that its author gave it.
        #[serde(default, skip_serializing_if = "is_default")]
        pub key: Option<String>,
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
        /// Those of `after` and `parts` that are not done.
        #[serde(default, skip_serializing_if = "is_default")]
        pub waiting_for: Vec<JobId>,
        /// Whether it is behind one that has failed or was cancelled, however far.
        #[serde(default, skip_serializing_if = "is_default")]
        pub stuck: bool,
        /// The key or the id of that one.
        #[serde(default, skip_serializing_if = "is_default")]
        pub stuck_behind: Option<String>,
        /// Why takes pass it over, though it is ready.
        #[serde(default, skip_serializing_if = "is_default")]
        pub held_up: Option<String>,
        /// The time that it waits for, as after a snooze or a failure.
        #[serde(default, skip_serializing_if = "is_default")]
        pub not_before: Option<Timestamp>,
        /// The question that it is blocked on.
        #[serde(default, skip_serializing_if = "is_default")]
        pub question_id: Option<UserQuestionId>,
        /// The jobs that it was split into.
        #[serde(default, skip_serializing_if = "is_default")]
        pub parts: Vec<JobId>,
        /// Its labels.
        #[serde(default, skip_serializing_if = "is_default")]
        pub labels: Vec<String>,
        /// Who accepts it, in place of its author.
        #[serde(default, skip_serializing_if = "is_default")]
        pub reviewer: Option<SessionId>,
        /// How often it has been handed in.
        #[serde(default, skip_serializing_if = "is_default")]
        pub submission: u64,
        /// How often it has been edited.
        #[serde(default, skip_serializing_if = "is_default")]
        pub edits: u64,
        /// Whether its work has been accepted, and has only to land.
        #[serde(default, skip_serializing_if = "is_default")]
        pub accepted: bool,
        /// Whether a verified person wrote it, so that it is that person's word.
        #[serde(default, skip_serializing_if = "is_default")]
        pub from_person: bool,
        /// When it was added.
        #[serde(default)]
        pub added_at: Timestamp,
        /// When it last changed, which for one that has ended is when it did.
        #[serde(default)]
        pub updated_at: Timestamp,
        /// How long its attempts that have ended took.
        #[serde(default, skip_serializing_if = "is_default")]
        pub seconds: u64,
        /// What its steps have reported.
        #[serde(default, skip_serializing_if = "is_default")]
        pub usage: Spend,
        /// Its latest 50 attempts, oldest first. A listing has only the last.
        #[serde(default, skip_serializing_if = "is_default")]
        pub attempts: Vec<Attempt>,
        /// The attempts that failed or were lost since it was added or retried.
        #[serde(default, skip_serializing_if = "is_default")]
        pub failures: u32,
        /// The soonest that its taker can lose it by silence or at the time limit.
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
        /// What people have answered about it.
        #[serde(default, skip_serializing_if = "is_default")]
        pub answers: Vec<JobAnswer>,
        /// Its author's and its takers', oldest first.
        #[serde(default, skip_serializing_if = "is_default")]
        pub attachments: Vec<Attachment>,
    }

    /// A job that was read or changed.
    pub struct JobReply {
        /// The job.
        pub job: Job,
        /// For a read, the latest 200 things that were said of it, oldest first.
        #[serde(default, skip_serializing_if = "is_default")]
        pub notes: Vec<JobNote>,
        /// What the step's `next` took, unless that take was refused. The step stands either way.
        #[serde(default, skip_serializing_if = "is_default")]
        pub next: Option<Taken>,
        /// Whether this answers a retry, and the job has moved on since. It is shown as it stands now.
        #[serde(default, skip_serializing_if = "is_default")]
        pub replayed: bool,
        /// Whether a secret was removed from the text.
        #[serde(default, skip_serializing_if = "is_default")]
        pub redacted: bool,
    }

    /// What came of a job that a taken one comes after.
    pub struct EarlierJob {
        /// Its id.
        pub id: JobId,
        /// Its key.
        #[serde(default, skip_serializing_if = "is_default")]
        pub key: Option<String>,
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
        /// Why there was none.
        #[serde(default, skip_serializing_if = "is_default")]
        pub reason: Option<NoJob>,
        /// Whether there was none, and no job can move without a person or a reviewer.
        #[serde(default, skip_serializing_if = "is_default")]
        pub at_rest: bool,
        /// Whether the caller held the job already.
        #[serde(default, skip_serializing_if = "is_default")]
        pub resumed: bool,
        /// The jobs that it comes after, and its parts.
        #[serde(default, skip_serializing_if = "is_default")]
        pub earlier: Vec<EarlierJob>,
        /// The claims on its resources, each with its fence.
        #[serde(default, skip_serializing_if = "is_default")]
        pub claims: Vec<Claim>,
        /// How many ready jobs of the queue are passed over because their resources are held.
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
