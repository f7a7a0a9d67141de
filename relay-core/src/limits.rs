//! The caps and periods that several rules share, and every number that a host can change.

use std::time::Duration;

use relay_protocol::Error;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Result;

const MINUTE: u32 = 60;
const HOUR: u32 = 60 * MINUTE;
const DAY: u32 = 24 * HOUR;

// These are fixed, since no host has a reason to change them.

/// What a session says that it is working on.
pub(crate) const FOCUS_CHARS: usize = 1_000;
/// The focus as discovery shows it.
pub(crate) const RECAP_CHARS: usize = 200;
/// A checkout label, a branch, a subject, a reason or a search.
pub(crate) const LABEL_CHARS: usize = 500;
/// What counts as recent activity.
pub(crate) const RECENT_SECONDS: u32 = 90;
/// The silence after which an offline session fails a live send.
pub(crate) const LIVE_SECONDS: u32 = 10;
/// An intent's summary.
pub(crate) const INTENT_CHARS: usize = 280;
/// An intent's resource hints.
pub(crate) const INTENT_RESOURCES: usize = 32;
/// The largest page of discovery.
pub(crate) const MAX_DISCOVERY_PAGE: u32 = 1_000;
/// The matches that a search gives, unless it asks for another number.
pub(crate) const SEARCH_PAGE: u32 = 20;
/// Earlier decisions that one decision may supersede or withdraw.
pub(crate) const DECISION_LINKS: usize = 16;
/// The longest time to live.
pub(crate) const MAX_TTL_SECONDS: u32 = 366 * DAY;
/// The largest page of a listing of messages.
pub(crate) const MAX_LISTING_PAGE: u32 = 500;
/// Questions that one wait covers.
pub(crate) const AWAITED_QUESTIONS: usize = 32;
/// A job's title.
pub(crate) const JOB_TITLE_CHARS: usize = 200;
/// A job's key, or one of its labels.
pub(crate) const JOB_KEY_CHARS: usize = 100;
/// A job's labels.
pub(crate) const JOB_LABELS: usize = 16;
/// Jobs of one plan.
pub(crate) const PLAN_JOBS: usize = 1_000;
/// Entries of one scope list.
pub(crate) const SCOPE_ENTRIES: usize = 64;
/// A group's name.
pub(crate) const GROUP_NAME_CHARS: usize = 60;
/// How long watched sessions must all be idle before that is an event.
pub(crate) const ALL_IDLE_SECONDS: u32 = 10;
/// Events that one notice lists. It counts the rest.
pub(crate) const NOTICE_EVENTS: usize = 40;
/// The part of an event's text that a notice shows.
pub(crate) const EVENT_CHARS: usize = 120;
/// One option.
pub(crate) const USER_QUESTION_OPTION_CHARS: usize = 120;
/// The options of a user question.
pub(crate) const USER_QUESTION_OPTIONS: usize = 8;
/// How long a settled user question is still listed.
pub(crate) const SETTLED_QUESTION_SECONDS: u32 = DAY;
/// How long a hook's waker stands after it leaves, and a failed wake waits to be tried again.
pub(crate) const LINGER_SECONDS: u32 = MINUTE;
/// How far ahead a schedule may start.
pub(crate) const SCHEDULE_AHEAD_SECONDS: u32 = 366 * DAY;

/// Declares each limit once, with its default, so that the docs cannot drift from the code.
macro_rules! limits {
    ($($(#[$doc:meta])* $name:ident: $kind:ty = $default:expr,)*) => {
        /// The caps and periods that the rules apply. Input past a cap is refused, never cut.
        ///
        /// Lengths count characters unless the name says bytes, and `MINUTE`, `HOUR` and `DAY` are
        /// in seconds. Engines that share a store should
        /// share their limits.
        ///
        /// ```
        /// let mut limits = relay_core::Limits::default();
        /// limits.message_chars = 16_000;
        /// ```
        #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        pub struct Limits {
            $(
                $(#[$doc])*
                #[doc = concat!("Default: `", stringify!($default), "`.")]
                pub $name: $kind,
            )*
        }

        impl Default for Limits {
            fn default() -> Self {
                Self { $($name: $default,)* }
            }
        }
    };
}

limits! {
    /// Members of a workspace, revoked ones included.
    members: usize = 1_000,
    /// How long an invitation works.
    invitation_seconds: u32 = DAY,

    /// Sessions of one member that are not closed. At the cap, a new one closes one of the oldest
    /// that are inactive.
    sessions_per_member: u32 = 20_000,
    /// The cadence of a session that names none. It is online within three of them.
    heartbeat_seconds: u32 = 30,
    /// The silence after which a session with no known process is offline.
    offline_without_process_seconds: u32 = 30 * MINUTE,
    /// The silence after which any session is offline.
    offline_seconds: u32 = DAY,
    /// How old the record of a session's activity gets before a call that only reads renews it.
    activity_stamp_seconds: u32 = 5,
    /// The silence after which a session lapses: discovery hides it, and its schedules, its
    /// subscriptions and the room's messages to it end.
    inactive_seconds: u32 = 7 * DAY,
    /// The silence after which a provisional workspace is purged.
    provisional_seconds: u32 = 30 * DAY,

    /// How long a claim with no lease of its own outlasts the last sign of its holder.
    claim_seconds: u32 = 30 * MINUTE,
    /// The longest that a claim lasts.
    max_claim_seconds: u32 = DAY,
    /// Live claims of one session.
    claims_per_session: usize = 100,
    /// Live claims in a workspace.
    claims: usize = 2_000,

    /// A page of discovery unless it says otherwise.
    discovery_page: u32 = 10,
    /// Sessions that have ended which discovery goes through, past its offset. Only a search that
    /// finds nothing among them, or that asks for old ones, goes further.
    ended_sessions: usize = 50,
    /// How close in time two sessions' edits of one file must be for them to be told of each other.
    shared_edit_seconds: u32 = 600,
    /// A workspace's quota of agents' sessions that are not closed. 0 is none.
    quota_sessions: u64 = 0,
    /// Its quota of stored messages. Past it only notices are stored, until some are pruned. 0 is none.
    quota_messages: u64 = 0,
    /// Its quota of bytes in all its records. Calls that only finish work in hand may go past it by
    /// a tenth, or by 64 KiB if that is more. 0 is none.
    quota_bytes: u64 = 0,
    /// The most records that a search with no index goes through.
    scan: usize = 2_000,
    /// Selections of one session.
    selections: usize = 64,

    /// A message's text.
    message_chars: usize = 8_000,
    /// Addressees of one message.
    recipients: usize = 16,
    /// Recipients of one room message.
    room_recipients: usize = 256,
    /// Artifact references on one message.
    artifacts: usize = 16,
    /// Pending messages in one inbox. A first reply, a person's message and a notice of something
    /// already under way still get in.
    pending_messages: u32 = 1_000,
    /// Messages on one page of an inbox.
    inbox_messages: usize = 20,
    /// The JSON of one page of an inbox or a listing.
    inbox_bytes: usize = 12_000,
    /// Messages that a harness is given to show at once.
    turn_messages: usize = 5,
    /// The part of each that it is given.
    turn_chars: usize = 1_600,
    /// How soon a reminder is repeated in mid-turn.
    reminder_seconds: u32 = MINUTE,

    /// The JSON of the data of one message, step, job or session.
    data_bytes: usize = 16 * 1024,
    /// Attachments of one message or step.
    attachments: usize = 8,
    /// The text of one attachment.
    attachment_bytes: usize = 4 * 1024 * 1024,

    /// Jobs in a workspace that are not finished.
    jobs: u32 = 10_000,
    /// A job's description.
    job_description_chars: usize = 8_000,
    /// Jobs that one job comes after.
    job_dependencies: usize = 32,
    /// Resources of one job.
    job_resources: usize = 16,
    /// Attachments of one job, over all of its steps.
    job_attachments: usize = 32,
    /// Jobs that one session has taken.
    jobs_per_session: usize = 5,
    /// Attempts that fail or are lost before the job has failed.
    job_attempts: u32 = 3,
    /// How long a take outlasts the last sign of its taker.
    job_lease_seconds: u32 = 30 * MINUTE,
    /// How long an attempt lasts at most, so that one which hangs still ends.
    attempt_seconds: u32 = 6 * HOUR,
    /// The wait after a job's first failure. Each later one is four times as long, up to an hour.
    job_backoff_seconds: u32 = 30,
    /// How long a worker is rested that fails three different jobs in a row. It doubles each time
    /// that the worker goes on failing. 0 rests no one.
    worker_rest_seconds: u32 = 30 * MINUTE,
    /// Ready jobs that one take leaves for other workers before it gives up.
    job_search: usize = 500,
    /// How long a session that was told of a ready job has before another is told.
    job_offer_seconds: u32 = MINUTE,
    /// How often the processes of those who have a job, an active task or a watcher are probed.
    liveness_seconds: u32 = 25,

    /// A task's objective, its criteria, or a step's note.
    task_chars: usize = 2_000,
    /// A step's evidence.
    evidence_chars: usize = 3_000,
    /// Active tasks of one session, on either side.
    active_tasks: usize = 20,
    /// The version past which a task can no longer be sent back for revision.
    task_steps: u64 = 100,
    /// A task's deadline unless it says otherwise.
    deadline_seconds: u32 = HOUR,
    /// The nearest deadline.
    min_deadline_seconds: u32 = MINUTE,
    /// The furthest deadline.
    max_deadline_seconds: u32 = DAY,

    /// Wakes of one session in an hour before they are slowed.
    wakes_per_hour: usize = 20,
    /// The time between wakes once they are slowed.
    slow_wake_seconds: u32 = 10 * MINUTE,
    /// How long an effect waits for a host to take it.
    unleased_effect_seconds: u32 = 10 * MINUTE,

    /// Levels of a tree.
    tree_depth: usize = 32,
    /// Groups in a workspace.
    groups: usize = 200,
    /// Sessions of one creator that are starting or at work.
    working_spawns: usize = 4,
    /// How long a spawned session has to join.
    join_seconds: u32 = 10 * MINUTE,
    /// How long the audit trail is kept.
    audit_seconds: u32 = 30 * DAY,

    /// Messages from one sender to one recipient in a minute. This rate limit and the next eight are off
    /// at 0.
    recipient_per_minute: u32 = 0,
    /// Messages from one sender to one recipient in an hour.
    recipient_per_hour: u32 = 0,
    /// Messages from a tree of several sessions in a minute.
    tree_per_minute: u32 = 0,
    /// Messages from a tree of several sessions in an hour.
    tree_per_hour: u32 = 0,
    /// The longest chain of messages, each sent after its sender got the one before, since a
    /// person spoke. 64 suits most teams.
    causal_hops: u32 = 0,
    /// Messages in one thread. 200 suits most teams.
    thread_messages: u32 = 0,
    /// Changes of speaker between two sessions within `alternation_seconds`. 100 suits most teams.
    alternations: u32 = 0,
    /// Recipients, beyond the first of each message, that one member's agents reach in a minute.
    /// The person has as many again.
    fan_out_per_minute: u32 = 0,
    /// Calls of one session in a minute that add, edit or take jobs. A whole plan is one.
    jobs_per_minute: u32 = 0,
    /// The window in which alternations are counted.
    alternation_seconds: u32 = 10 * MINUTE,
    /// How long a tree that passed its limit can write only to people.
    tree_pause_seconds: u32 = 10 * MINUTE,
    /// Whether spawning, steering, watching and long runs of prompts need a person's approval.
    approvals: bool = false,
    /// Prompts to other agents that need no approval, since a person last wrote to the prompter.
    unapproved_prompts: u32 = 30,
    /// Pending approvals of one session.
    pending_approvals: usize = 20,
    /// How long an approval is kept, decided or not.
    approval_seconds: u32 = DAY,

    /// Subscriptions of one session.
    subscriptions: usize = 20,
    /// Sessions that one subscription names.
    watched_sessions: usize = 50,
    /// The quiet after which a working session is stalled, unless a subscription says otherwise.
    stalled_minutes: u32 = 15,
    /// How long an event waits for others to travel with.
    gather_seconds: u32 = 30,
    /// Background tasks that are kept for one session.
    background_tasks: usize = 50,
    /// How long a background task's output is kept after it ends.
    background_output_seconds: u32 = HOUR,

    /// Schedules that fire into one session, and that one session has set.
    schedules: usize = 20,
    /// The shortest interval of a series.
    min_interval_minutes: u32 = 5,

    /// Pending user questions of one session.
    user_questions: usize = 20,
    /// A user question, or its recommendation.
    user_question_chars: usize = 500,
    /// A user question's detail, or its answer.
    user_question_detail_chars: usize = 2_000,

    /// Pairs of one workspace, revoked ones included.
    pairs: usize = 64,
    /// How many times a chain of messages may cross between relays since a person spoke. Replies
    /// do not count.
    crossings: u32 = 2,
    /// Entries waiting for one paired relay, past which nothing new can be sent there.
    outbox: u32 = 10_000,
    /// Sessions that a paired relay is told of, most recently seen first.
    roster_sessions: usize = 256,
    /// The silence after which a pair is down.
    contact_seconds: u32 = MINUTE,
    /// Events that are kept for one subscription of a paired relay while it cannot be reached.
    replay_events: usize = 500,
    /// The age past which such an event is dropped.
    replay_seconds: u32 = 7 * DAY,

    /// The longest wait that a tool may ask for, below the minute at which clients give up.
    tool_wait_seconds: u32 = 50,
    /// Calls that may queue for one workspace in one engine.
    queued_calls: usize = 10_000,
    /// Calls that are committed together.
    batch: usize = 128,
    /// Rows written, past which a batch takes no further call or timer. The rest go in the next
    /// commit, so that other workspaces of the store get their turn.
    batch_rows: usize = 1_024,
    /// How often the engine tries one batch before it reports `unavailable`.
    attempts: usize = 64,
    /// Idle workspaces whose rows an engine keeps in memory.
    cached_workspaces: usize = 128,
    /// The stored size of the rows that it keeps for each.
    cache_bytes: usize = 512 * 1024,
}

impl Limits {
    /// The defaults with approvals on, and with messages limited to 30 a minute and 300 an hour
    /// to one recipient, 120 and 1,200 for a tree, a fan-out of 6,000 a minute for a member, and
    /// 1,000 jobs a minute. The `relay` command uses these.
    pub fn supervised() -> Self {
        Self {
            approvals: true,
            recipient_per_minute: 30,
            recipient_per_hour: 300,
            tree_per_minute: 120,
            tree_per_hour: 1_200,
            fan_out_per_minute: 6_000,
            jobs_per_minute: 1_000,
            ..Self::default()
        }
    }
}

/// Limits at which nothing could be sent, listed or waited for if they were 0.
const NEVER_ZERO: &[&str] = &[
    "discovery_page",
    "ended_sessions",
    "scan",
    "message_chars",
    "inbox_messages",
    "inbox_bytes",
    "turn_messages",
    "turn_chars",
    "job_search",
    "attempt_seconds",
    "heartbeat_seconds",
    "offline_seconds",
    "offline_without_process_seconds",
    "inactive_seconds",
    "provisional_seconds",
    "claim_seconds",
    "deadline_seconds",
    "members",
    "sessions_per_member",
    "queued_calls",
];

/// Limits that change how fast an engine is, and not what it decides.
const TUNING: &[&str] = &[
    "tool_wait_seconds",
    "queued_calls",
    "batch",
    "batch_rows",
    "attempts",
    "cached_workspaces",
    "cache_bytes",
];

impl Limits {
    /// How long a job outlasts its taker's last sign.
    pub(crate) fn job_patience(&self) -> Duration {
        seconds(self.job_lease_seconds.max(1))
    }

    /// Refuses limits under which the relay could not work, such as a page of 0.
    pub fn check(&self) -> Result<()> {
        let values = json!(self);
        if let Some(name) = NEVER_ZERO.iter().find(|&&name| values[name] == 0) {
            return Err(Error::invalid(name, "is a limit that must be at least 1"));
        }
        if self.min_deadline_seconds > self.max_deadline_seconds {
            return Err(Error::invalid("min_deadline_seconds", "is above max_deadline_seconds"));
        }
        Ok(())
    }

    /// The least silence that costs a session anything.
    pub(crate) fn shortest_silence(&self) -> Duration {
        let limits = [
            self.job_lease_seconds,
            self.claim_seconds,
            self.offline_without_process_seconds,
            self.offline_seconds,
            self.inactive_seconds,
        ];
        seconds(limits.into_iter().min().unwrap_or_default().max(1))
    }

    /// `name=value` for each limit that bears on other engines' callers, and is not at a default.
    ///
    /// Supervision bears only on those who call through the engine that has it, so a host's own
    /// workers and the `relay` command can share a store.
    pub(crate) fn departures(&self) -> Vec<String> {
        let own = json!(self);
        let defaults = [json!(Self::default()), json!(Self::supervised())];
        let is_default = |name: &str, value| defaults.iter().any(|limits| limits[name] == value);
        let all = own.as_object().into_iter().flatten();
        all.filter(|(name, value)| {
            !is_default(name, (*value).clone()) && !TUNING.contains(&name.as_str())
        })
        .map(|(name, value)| format!("{name}={value}"))
        .collect()
    }
}

pub(crate) fn seconds(count: u32) -> Duration {
    Duration::from_secs(count.into())
}
