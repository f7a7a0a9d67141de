//! What hosts report about sessions, and subscriptions to it.

use serde::{Deserialize, Serialize};

use crate::{
    RequestId, SessionId, SessionRef, SubscriptionId, Timestamp,
    declare::{choices, commands, is_default, replies},
};

choices! {
    /// Something that a host or a hook saw a session do.
    pub enum Happening {
        /// A person wrote a prompt, which starts a turn.
        UserPrompt = "user_prompt",
        /// A turn started for another reason, such as a wake.
        TurnStarted = "turn_started",
        /// The turn is getting on, as when a tool has run.
        Progress = "progress",
        /// The turn is waiting for a person.
        NeedsInput = "needs_input",
        /// The turn ended.
        TurnEnded = "turn_ended",
        /// The harness hit an error.
        Error = "error",
        /// One of its subagents finished.
        SubagentFinished = "subagent_finished",
        /// A background task started.
        TaskStarted = "task_started",
        /// A background task printed something.
        TaskOutput = "task_output",
        /// A background task ended. With an exit code other than 0 it failed.
        TaskFinished = "task_finished",
        /// A background task failed.
        TaskFailed = "task_failed",
    }

    /// What a watcher can be told of. Tasks here are a harness's background tasks.
    pub enum WatchEvent {
        /// A session asked a person something. Never held back.
        QuestionAsked = "question_asked",
        /// A person answered. Never held back.
        QuestionAnswered = "question_answered",
        /// A session hit an error. Never held back.
        Error = "error",
        /// A turn ended.
        TurnEnd = "turn_end",
        /// A subagent finished.
        SubagentFinished = "subagent_finished",
        /// A background task started.
        TaskStarted = "task_started",
        /// A background task ended well.
        TaskFinished = "task_finished",
        /// A background task failed.
        TaskFailed = "task_failed",
        /// A working session has been quiet for long.
        Stalled = "stalled",
        /// The watched sessions were busy, and all are now idle.
        AllIdle = "all_idle",
        /// The host announced a restart.
        RelayRestarted = "relay_restarted",
        /// A session died, left or was closed while it was at work. Never held back.
        SessionLost = "session_lost",
    }

    /// How a background task stands.
    pub enum BackgroundState {
        /// It has not ended.
        Running = "running",
        /// It ended well.
        Finished = "finished",
        /// It ended badly.
        Failed = "failed",
    }
}

/// A daily window of local time in which events are held. It may run overnight.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct QuietHours {
    /// When it starts, such as `23:00`.
    pub from: String,
    /// When it ends, such as `07:30`.
    pub to: String,
    /// An IANA zone, such as `Europe/Berlin`.
    pub tz: String,
}

impl QuietHours {
    /// The window from `from` until `to` in the zone `tz`.
    pub fn new(from: impl Into<String>, to: impl Into<String>, tz: impl Into<String>) -> Self {
        Self { from: from.into(), to: to.into(), tz: tz.into() }
    }
}

commands! {
    /// Reports what a session is doing, for its presence and its watchers.
    ///
    /// ```
    /// # use relay_core::*;
    /// # let team = blocking::Relay::new(relay_store_memory::MemoryStore::new()).workspace("shop")?;
    /// # let me = team.open(Open::new("my-harness", "c1"))?;
    /// # let peer = team.open(Open::new("my-harness", "c2"))?;
    /// me.call(Report::new(Happening::TurnStarted))?;
    /// assert!(peer.call(ReadSession::new(me.id()))?.working);
    /// me.call(Report::new(Happening::TurnEnded).text("All tests pass."))?;
    /// # Ok::<(), Error>(())
    /// ```
    pub struct Report {
        fn new(
            /// What happened.
            happening: Happening,
        );
        /// The session, when the host reports for it.
        session: Option<SessionRef>,
        /// The last reply, the error, the question, or a background task's title or output.
        text: Option<String>,
        /// The harness's own name for a background task.
        task_id: Option<String>,
        /// A background task's exit code.
        exit_code: Option<i32>,
        /// The session's permission mode now. `ask` and `plan` count as read-only.
        mode: Option<String>,
        /// Whether a turn that starts only handles the relay's notices. If this is absent, it is
        /// so when all of the session's unread mail is such notices.
        notices_only: Option<bool>,
        /// The label of the folder that the session has moved to.
        checkout: Option<String>,
        /// With `checkout`, the branch there, if it is on one.
        branch: Option<String>,
        /// Makes it safe to retry.
        request_id: Option<RequestId>,
    }

    /// Tells those who watch for it that the relay's host was restarted on purpose. For the host.
    pub struct AnnounceRestart {
        fn new();
        /// Who wanted it.
        wanted_by: Option<String>,
        /// Makes it safe to retry.
        request_id: Option<RequestId>,
    }

    /// Reads the last lines that were reported for a background task, until an hour after its end.
    pub struct ReadOutput {
        fn new(
            /// The session.
            session: SessionRef,
            /// The background task.
            task_id: String,
        );
        /// How many: 40 by default, at most 200.
        lines: Option<u32>,
    }

    /// Has the relay tell the caller, in notices, what other sessions do.
    pub struct Subscribe {
        fn new();
        /// Up to 50 sessions, or the one word `all`.
        sessions: Vec<SessionRef>,
        /// Up to 50 sessions to leave out of `all`.
        exclude: Vec<SessionRef>,
        /// What to be told. By default all but `question_answered`, `task_started`,
        /// `task_finished` and `relay_restarted`.
        events: Vec<WatchEvent>,
        /// Ends the subscription at its first event.
        once: bool,
        /// Only events whose text holds this, in any letter case.
        matching as "match": Option<String>,
        /// How long a working session must be quiet to be stalled: 15 by default, up to 1,440.
        stalled_minutes: Option<u32>,
        /// Reports the sessions this often while any is busy.
        heartbeat_minutes: Option<u32>,
        /// Gathers events into one notice this often.
        digest_minutes: Option<u32>,
        /// Holds events during this window.
        quiet_hours: Option<QuietHours>,
        /// Makes it safe to retry.
        request_id: Option<RequestId>,
    }

    /// Ends one of the caller's subscriptions, and drops the events that only it was holding.
    pub struct Unsubscribe {
        fn new(
            /// The subscription.
            subscription_id: SubscriptionId,
        );
    }

    /// Lists the caller's subscriptions, or those that a person may oversee.
    pub struct ListSubscriptions {
        fn new();
    }

    /// Moves subscriptions, with their held events, between two sessions of one member.
    pub struct TransferSubscriptions {
        fn new();
        /// Whose they are. By default the caller's.
        from: Option<SessionRef>,
        /// Whose they become. By default the caller's.
        to: Option<SessionRef>,
        /// Only this one.
        subscription_id: Option<SubscriptionId>,
    }
}

replies! {
    /// Something that a harness runs beside a session's turns.
    pub struct BackgroundTask {
        /// The harness's own name for it.
        pub id: String,
        /// What it is.
        pub title: Option<String>,
        /// How it stands.
        pub state: BackgroundState,
        /// Its exit code.
        pub exit_code: Option<i32>,
    }

    /// The end of a background task's output.
    pub struct Output {
        /// The task.
        pub task: BackgroundTask,
        /// Its last lines, without secrets.
        pub lines: Vec<String>,
    }

    /// One session's standing wish to hear about others.
    pub struct Subscription {
        /// Its id.
        #[serde(rename = "subscription_id")]
        pub id: SubscriptionId,
        /// Who is told.
        pub watcher_id: SessionId,
        /// Whether it watches every session.
        pub all: bool,
        /// The sessions that it watches.
        pub sessions: Vec<SessionId>,
        /// The sessions that it leaves out of all.
        #[serde(default, skip_serializing_if = "is_default")]
        pub exclude: Vec<SessionId>,
        /// What it tells of.
        pub events: Vec<WatchEvent>,
        /// Whether it ends at its first event.
        #[serde(default, skip_serializing_if = "is_default")]
        pub once: bool,
        /// What an event's text must hold.
        #[serde(default, rename = "match", skip_serializing_if = "is_default")]
        pub matching: Option<String>,
        /// How long a working session must be quiet to be stalled.
        pub stalled_minutes: u32,
        /// How often it reports while any session is busy.
        #[serde(default, skip_serializing_if = "is_default")]
        pub heartbeat_minutes: Option<u32>,
        /// How often it delivers.
        #[serde(default, skip_serializing_if = "is_default")]
        pub digest_minutes: Option<u32>,
        /// When it holds events.
        #[serde(default, skip_serializing_if = "is_default")]
        pub quiet_hours: Option<QuietHours>,
        /// How many events it is holding.
        pub held: u32,
        /// When the first of those go.
        pub held_until: Option<Timestamp>,
    }

    /// Some subscriptions.
    pub struct Subscriptions with damaged {
        /// Oldest first for each watcher.
        pub subscriptions: Vec<Subscription>,
    }
}
