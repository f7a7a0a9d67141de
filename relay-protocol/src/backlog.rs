//! The backlog as a whole: plans, queues, and what the work has cost.

use serde::{Deserialize, Serialize};

use crate::{
    AddJob, Handle, Job, JobId, RequestId, SessionId, Timestamp,
    declare::{choices, commands, is_default, replies},
};

choices! {
    /// What applying a plan does to one of its jobs.
    pub enum PlanChange {
        /// It is new.
        Added = "added",
        /// It differed, and now is as the plan says.
        Changed = "changed",
        /// It was as the plan says.
        Unchanged = "unchanged",
        /// It has ended, and is left as it is.
        Finished = "finished",
    }
}

/// Tokens and money.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Spend {
    /// Tokens that a model read.
    pub tokens_in: u64,
    /// Tokens that it wrote.
    pub tokens_out: u64,
    /// In whatever currency the team keeps, to a millionth.
    pub cost: f64,
}

impl Spend {
    /// These tokens, at this cost.
    pub fn new(tokens_in: u64, tokens_out: u64, cost: f64) -> Self {
        Self { tokens_in, tokens_out, cost }
    }
}

impl std::ops::AddAssign for Spend {
    fn add_assign(&mut self, more: Self) {
        self.tokens_in = self.tokens_in.saturating_add(more.tokens_in);
        self.tokens_out = self.tokens_out.saturating_add(more.tokens_out);
        self.cost = ((self.cost + more.cost) * 1e6).round() / 1e6;
    }
}

commands! {
    /// Adds a whole plan in one commit, or not at all. Applied again, it changes the unfinished jobs
    /// that differ and adds the new ones. It leaves those that it does not name.
    ///
    /// An error's field, such as `jobs[3].after`, says which job is at fault.
    ///
    /// ```
    /// # use relay_core::*;
    /// # let team = blocking::Relay::new(relay_store_memory::MemoryStore::new()).workspace("shop")?;
    /// let plan = ApplyPlan::new().jobs([
    ///     AddJob::new("Scope logins by tenant").key("logins").after(["schema"]),
    ///     AddJob::new("Add tenant_id").key("schema"),
    /// ]);
    /// assert_eq!(team.call(plan.clone())?.jobs[0].change, PlanChange::Added);
    /// assert_eq!(team.call(plan)?.jobs[0].change, PlanChange::Unchanged);
    /// # Ok::<(), Error>(())
    /// ```
    pub struct ApplyPlan {
        fn new();
        /// Up to 1,000, in any order, each with a key.
        jobs: Vec<AddJob>,
        /// Only says what would change.
        dry_run: bool,
        /// Makes it safe to retry.
        request_id: Option<RequestId>,
    }

    /// Pauses or limits a queue. What is left out stays as it is.
    pub struct ConfigureQueue {
        fn new(
            /// The queue, which need have no job yet.
            queue: String,
        );
        /// Whether nothing is taken from it. Work in hand goes on.
        paused: Option<bool>,
        /// The most of its jobs that are taken at once. 0 is no limit.
        max_taken: Option<u32>,
        /// The cost at which takes stop. 0 is no limit.
        budget: Option<f64>,
        /// The tokens, in and out together, at which takes stop. 0 is no limit.
        token_budget: Option<u64>,
    }

    /// Counts the whole backlog without reading it, and says what in it needs a person.
    pub struct ReadBacklog {
        fn new();
        /// Leaves out the workers, so that the reply does not grow with the team.
        without_workers: bool,
    }

    /// Says whether jobs have ended, and with what. To wait for that, use `Client::wait_for_jobs`.
    pub struct PollJobs {
        fn new();
        /// Up to 100. With none, it is over once no job can move without a person.
        job_ids: Vec<JobId>,
        /// With no ids, only this queue counts.
        queue: Option<String>,
    }
}

replies! {
    /// What a plan did.
    pub struct AppliedPlan {
        /// In the plan's order.
        pub jobs: Vec<PlannedJob>,
        /// Whether a secret was removed from the text.
        #[serde(default, skip_serializing_if = "is_default")]
        pub redacted: bool,
    }

    /// One job of a plan.
    pub struct PlannedJob {
        /// Its key.
        pub key: String,
        /// Its id, unless a dry run would have added it.
        pub id: Option<JobId>,
        /// What became of it.
        pub change: PlanChange,
        /// The fields that differed.
        #[serde(default, skip_serializing_if = "is_default")]
        pub fields: Vec<String>,
    }

    /// How many jobs have each status. Pruned ones are not counted.
    #[derive(Copy, Default)]
    pub struct JobCounts {
        /// Waiting for other jobs, or for a time.
        pub waiting: u32,
        /// Ready.
        pub ready: u32,
        /// Taken.
        pub taken: u32,
        /// Waiting for a person's answer.
        pub blocked: u32,
        /// Waiting for review.
        pub submitted: u32,
        /// Accepted, and waiting to land.
        pub landing: u32,
        /// Done.
        pub done: u32,
        /// Failed.
        pub failed: u32,
        /// Cancelled.
        pub cancelled: u32,
        /// Those of `waiting` that are behind one which failed or was cancelled.
        pub stuck: u32,
        /// Those of `waiting` that wait only for a time.
        pub delayed: u32,
        /// Those of `ready` that takes have passed over, for a claim, a cap or the host's guard.
        pub held_up: u32,
    }

    /// A queue.
    #[derive(Default)]
    pub struct Queue {
        /// Its name.
        pub name: String,
        /// Its jobs.
        pub counts: JobCounts,
        /// Whether nothing is taken from it.
        #[serde(default, skip_serializing_if = "is_default")]
        pub paused: bool,
        /// The most of its jobs that are taken at once.
        #[serde(default, skip_serializing_if = "is_default")]
        pub max_taken: Option<u32>,
        /// The cost at which takes stop.
        #[serde(default, skip_serializing_if = "is_default")]
        pub budget: Option<f64>,
        /// The tokens at which takes stop.
        #[serde(default, skip_serializing_if = "is_default")]
        pub token_budget: Option<u64>,
        /// What its jobs' steps have reported.
        #[serde(default, skip_serializing_if = "is_default")]
        pub usage: Spend,
    }

    /// A session that has reported usage or failed a job.
    pub struct WorkerStanding {
        /// The session.
        pub session_id: SessionId,
        /// Its short name.
        pub handle: Handle,
        /// What its steps have reported.
        pub usage: Spend,
        /// Until when it is given no job, having failed three in a row.
        pub rests_until: Option<Timestamp>,
    }

    /// The whole backlog.
    pub struct Backlog with damaged {
        /// The jobs of all queues.
        pub counts: JobCounts,
        /// What they have cost.
        pub usage: Spend,
        /// Up to 200 queues, by name. Those with unfinished jobs are the last to be left out.
        pub queues: Vec<Queue>,
        /// The workers that the caller may see.
        pub workers: Vec<WorkerStanding>,
        /// The first 20 of each kind that only a person can move on: blocked, failed, and
        /// submitted with no agent there to review it.
        pub for_a_person: Vec<Job>,
    }

    /// How some jobs stand.
    pub struct JobResults {
        /// Whether each has ended or is stuck or, with none named, nothing more can move.
        pub is_over: bool,
        /// Those that were named, with their evidence and output.
        pub jobs: Vec<Job>,
        /// The jobs of the queue, or of all.
        pub counts: JobCounts,
    }
}

impl JobCounts {
    /// The jobs that have not ended.
    pub fn unfinished(&self) -> u32 {
        self.waiting + self.ready + self.taken + self.blocked + self.submitted + self.landing
    }

    /// All jobs.
    pub fn total(&self) -> u32 {
        self.unfinished() + self.done + self.failed + self.cancelled
    }
}

impl std::ops::AddAssign for JobCounts {
    fn add_assign(&mut self, more: Self) {
        self.waiting = self.waiting.saturating_add(more.waiting);
        self.ready = self.ready.saturating_add(more.ready);
        self.taken = self.taken.saturating_add(more.taken);
        self.blocked = self.blocked.saturating_add(more.blocked);
        self.submitted = self.submitted.saturating_add(more.submitted);
        self.landing = self.landing.saturating_add(more.landing);
        self.done = self.done.saturating_add(more.done);
        self.failed = self.failed.saturating_add(more.failed);
        self.cancelled = self.cancelled.saturating_add(more.cancelled);
        self.stuck = self.stuck.saturating_add(more.stuck);
        self.delayed = self.delayed.saturating_add(more.delayed);
        self.held_up = self.held_up.saturating_add(more.held_up);
    }
}

impl Queue {
    /// Whether its usage has reached a budget.
    pub fn is_over_budget(&self) -> bool {
        let tokens = self.usage.tokens_in.saturating_add(self.usage.tokens_out);
        self.budget.is_some_and(|budget| self.usage.cost >= budget)
            || self.token_budget.is_some_and(|budget| tokens >= budget)
    }
}

/// The queue of a job or a take that names none.
pub const DEFAULT_QUEUE: &str = "default";
