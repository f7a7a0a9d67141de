//! Tasks: shared work between a coordinator and one peer.

use crate::{
    Attachment, Data, MessageId, NewAttachment, RequestId, SessionId, Target, TaskId, Timestamp,
    declare::{choices, commands, is_default, replies},
};

choices! {
    /// Where a task stands. The first three are active and the rest are final.
    pub enum TaskStatus {
        /// Waiting for the peer to accept.
        Offered = "offered",
        /// With the peer.
        Working = "working",
        /// Waiting for the coordinator to judge the evidence.
        Submitted = "submitted",
        /// Done.
        Complete = "complete",
        /// Given up by either side, or out of time.
        Blocked = "blocked",
        /// Called off by the coordinator.
        Cancelled = "cancelled",
    }

    /// A move that one side makes.
    pub enum Step {
        /// The peer takes the offer.
        Accept = "accept",
        /// The peer hands in its work, with evidence.
        Submit = "submit",
        /// The coordinator sends the work back.
        Revise = "revise",
        /// The coordinator takes the work, with evidence.
        Complete = "complete",
        /// Either side gives up.
        Block = "block",
        /// The coordinator calls it off.
        Cancel = "cancel",
    }

    /// A session's side of a task.
    pub enum TaskRole {
        /// It made the task.
        Coordinator = "coordinator",
        /// It was offered the task.
        Peer = "peer",
    }
}

impl TaskStatus {
    /// Whether the task can still change.
    pub fn is_active(self) -> bool {
        matches!(self, Self::Offered | Self::Working | Self::Submitted)
    }
}

commands! {
    /// Offers a task to a peer.
    ///
    /// ```
    /// # use relay_core::*;
    /// # let team = blocking::Relay::new(relay_store_memory::MemoryStore::new()).workspace("shop")?;
    /// # let me = team.open(Open::new("my-harness", "c1"))?;
    /// # let peer = team.open(Open::new("my-harness", "c2"))?;
    /// let offer = CreateTask::new(peer.id(), "Index tenant_id", "Login uses it", "Login is slow");
    /// let task = me.call(offer)?.task;
    /// let task = peer.call(task.step(Step::Accept, "On it"))?.task;
    /// let task = peer.call(task.step(Step::Submit, "Done").evidence("EXPLAIN shows it"))?.task;
    /// let task = me.call(task.step(Step::Complete, "Thanks").evidence("It takes 3 ms"))?.task;
    /// assert_eq!(task.status, TaskStatus::Complete);
    /// # Ok::<(), Error>(())
    /// ```
    pub struct CreateTask {
        fn new(
            /// The peer.
            to: Target,
            /// What is to be done.
            objective: String,
            /// How to tell that it is done.
            criteria: String,
            /// A word to the peer.
            note: String,
        );
        /// How long until the task is blocked: an hour by default, from a minute to a day.
        deadline_seconds: Option<u32>,
        /// For programs.
        data: Option<Data>,
        /// Long texts, such as a diff or a log.
        attachments: Vec<NewAttachment>,
        /// Makes it safe to retry.
        request_id: Option<RequestId>,
    }

    /// Moves a task on, and tells the other side in the same commit.
    ///
    /// The host, and a person who oversees either side, can also cancel it.
    pub struct StepTask {
        fn new(
            /// The task.
            task_id: TaskId,
            /// The version that the caller last saw.
            version: u64,
            /// The move.
            step: Step,
            /// A word to the other side.
            note: String,
        );
        /// What shows that the criteria are met. Needed to submit and to complete.
        evidence: Option<String>,
        /// For programs.
        data: Option<Data>,
        /// Long texts, such as a diff or a log.
        attachments: Vec<NewAttachment>,
        /// Makes it safe to retry.
        request_id: Option<RequestId>,
    }

    /// Offers an active task to another peer, with its history. The first can no longer step it.
    ///
    /// For its coordinator, a person who oversees the coordinator, and the host.
    pub struct ReassignTask {
        fn new(
            /// The task.
            task_id: TaskId,
            /// The version that the caller last saw.
            version: u64,
            /// The new peer.
            to: Target,
            /// A word to it.
            note: String,
        );
        /// How long from now until the task is blocked: an hour by default.
        deadline_seconds: Option<u32>,
        /// Makes it safe to retry.
        request_id: Option<RequestId>,
    }

    /// Reads one task with all of its steps.
    pub struct ReadTask {
        fn new(
            /// The task.
            task_id: TaskId,
        );
    }

    /// Lists the caller's tasks, or those that a person may oversee: active first, newest first.
    pub struct ListTasks {
        fn new();
        /// The most to return: 20 by default, at most 200.
        limit: Option<u32>,
        /// The `next_cursor` of the page before.
        cursor: Option<u64>,
    }
}

impl Task {
    /// A step from this version of the task.
    pub fn step(&self, step: Step, note: impl Into<String>) -> StepTask {
        StepTask::new(&self.id, self.version, step, note)
    }
}

replies! {
    /// Shared work.
    pub struct Task {
        /// Its id.
        pub id: TaskId,
        /// Where it stands.
        pub status: TaskStatus,
        /// 1 when it is made, and one more with each step.
        pub version: u64,
        /// The session that made it.
        pub coordinator_id: SessionId,
        /// The session that it was offered to.
        pub peer_id: SessionId,
        /// What is to be done.
        pub objective: String,
        /// How to tell that it is done.
        pub criteria: String,
        /// The latest step's note.
        pub note: String,
        /// The latest evidence. It is only a participant's word.
        pub evidence: Option<String>,
        /// When it is blocked if it is still active.
        pub deadline: Timestamp,
        /// The latest data. A listing leaves it out.
        #[serde(default, skip_serializing_if = "is_default")]
        pub data: Option<Data>,
        /// The latest step's attachments.
        #[serde(default, skip_serializing_if = "is_default")]
        pub attachments: Vec<Attachment>,
    }

    /// An active task, as an inbox shows it.
    pub struct TaskBrief {
        /// Its id.
        pub id: TaskId,
        /// Where it stands.
        pub status: TaskStatus,
        /// The version that the next step needs.
        pub version: u64,
        /// The reader's side.
        pub role: TaskRole,
        /// The start of the objective.
        pub objective: String,
        /// When it is blocked if it is still active.
        pub deadline: Timestamp,
    }

    /// A task after a step.
    pub struct Stepped {
        /// The task.
        pub task: Task,
        /// The notice to the other side.
        #[serde(rename = "event_id")]
        pub notice_id: MessageId,
        /// Whether a secret was removed from the text.
        #[serde(default, skip_serializing_if = "is_default")]
        pub redacted: bool,
    }

    /// One entry in a task's history.
    pub struct TaskStep {
        /// The version that it made.
        pub version: u64,
        /// The status that it led to.
        pub status: TaskStatus,
        /// Who made the step, or `None` for the deadline or the host.
        pub by: Option<SessionId>,
        /// Its note.
        pub note: String,
        /// Its evidence.
        pub evidence: Option<String>,
        /// When.
        pub at: Timestamp,
        /// Its data.
        #[serde(default, skip_serializing_if = "is_default")]
        pub data: Option<Data>,
        /// Its attachments.
        #[serde(default, skip_serializing_if = "is_default")]
        pub attachments: Vec<Attachment>,
        /// The peer that it took the task from, if it reassigned it.
        #[serde(default, skip_serializing_if = "is_default")]
        pub reassigned_from: Option<SessionId>,
    }

    /// A task and how it got there.
    pub struct TaskHistory {
        /// The task.
        pub task: Task,
        /// Every step, oldest first.
        pub history: Vec<TaskStep>,
    }

    /// Some tasks.
    pub struct Tasks with damaged {
        /// Active first, newest first.
        pub tasks: Vec<Task>,
        /// Where the listing goes on, if it does.
        #[serde(default, skip_serializing_if = "is_default")]
        pub next_cursor: Option<u64>,
    }
}
