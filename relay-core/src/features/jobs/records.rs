//! Jobs, what they come after, and what was said of them.

use std::collections::BTreeMap;

use relay_protocol::{
    Attachment, AttachmentId, Attempt, AttemptEnd, Data, JobAnswer, JobId, JobNote, JobStatus,
    MemberId, SessionId, Spend, Timestamp, UserQuestion, UserQuestionId,
};
use serde::{Deserialize, Serialize};

use super::{
    machine::{JobState, WaitsFor},
    queue_records::{Count, QueueRecord},
};
use crate::{
    Limits,
    features::{attachments::records::AttachmentRecord, holds::machine::Hold},
    port::{Column, Index, Key, Table},
    secrets::Digest,
    view::{DueAt, Findings, HeadState, IntoKey, Record, Tie, is_default},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct JobRecord {
    pub seq: u64,
    /// `job_<seq>_<check>`, as for a message.
    pub id: JobId,
    pub status: JobStatus,
    /// `None` for the host.
    pub author: Option<Author>,
    #[serde(default)]
    pub added_at: Timestamp,
    pub updated_at: Timestamp,
    /// Its place among the workspace's endings. One that ended in an older format goes by its `seq`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ending: Option<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub edits: u64,

    // What its author says.
    #[serde(default, skip_serializing_if = "is_default")]
    pub key: Option<String>,
    pub title: String,
    pub queue: String,
    pub priority: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub after: Vec<JobId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub resources: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub review: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub reviewer: Option<SessionId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub labels: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub not_before: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub criteria: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub data: Option<Data>,
    /// Of the attachments that it was added with, so that a plan can tell whether they differ.
    #[serde(default, skip_serializing_if = "is_default")]
    pub enclosed: Option<Digest>,

    // What it waits for.
    #[serde(default, skip_serializing_if = "is_default")]
    pub parts: Vec<JobId>,
    /// How many splits have led to it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub depth: u32,
    /// Those of `after` and `parts` that are not done.
    #[serde(default, skip_serializing_if = "is_default")]
    pub waiting_for: Vec<JobId>,
    /// Those of them that cannot get done, each with the name of the job that is the cause.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stuck_by: BTreeMap<JobId, String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub snoozed_until: Option<Timestamp>,
    /// After a first failure this holds back only the worker that failed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub backs_off_until: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub blocked_on: Option<UserQuestionId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub held_up: Option<HeldUp>,

    // Who works on it.
    pub attempt: u64,
    /// Who has it, or handed it in.
    #[serde(default, skip_serializing_if = "is_default")]
    pub taker: Option<SessionId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub hold: Option<Hold>,
    /// Its taker's count of restarts when it was last given the job.
    #[serde(default, skip_serializing_if = "is_default")]
    pub given_at_restart: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_taker_reminded: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub failures: u32,
    /// The latest ones, oldest first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub attempts: Vec<Attempt>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub seconds: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub usage: Spend,

    // What has come of it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub submission: u64,
    /// How many submissions there were before this attempt.
    #[serde(default, skip_serializing_if = "is_default")]
    pub earlier_submissions: u64,
    /// The last submission that was sent back, and by whom. `None` there is the host.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sent_back: Option<(u64, Option<SessionId>)>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub to_land: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub accepted: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub note: Option<String>,
    /// How many [`NoteRecord`]s it has had.
    #[serde(default, skip_serializing_if = "is_default")]
    pub notes: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub answers: Vec<JobAnswer>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub evidence: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub output: Option<Data>,
    /// The attempt that gave that or, once work is handed in, the attempt that did so.
    #[serde(default, skip_serializing_if = "is_default")]
    pub result_attempt: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub attachments: Vec<Attachment>,
    /// The attempt that gave each of those that are not its author's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub attached_in: BTreeMap<AttachmentId, u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Author {
    pub session: SessionId,
    pub member: MemberId,
    /// Whether it was a verified person.
    #[serde(default, skip_serializing_if = "is_default")]
    pub person: bool,
}

/// Why takes pass a ready job over. It then stands in a line with others, where it costs them nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct HeldUp {
    pub line: String,
    pub why: String,
    /// Whether less urgent jobs must keep off its resources.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reserves: bool,
    /// The latest sessions to which a cap or the host's guard has refused it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub refused_to: Vec<SessionId>,
}

/// What a job is to those that come after it.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Outlook {
    Done,
    Pending,
    /// It cannot get done, because of the job with this name.
    Stuck(String),
}

impl JobRecord {
    /// The ready ones of a queue that are not held up, in the order in which they are taken.
    pub(crate) const READY: &Index = &Self::TABLE.indexes[0];
    /// The taken ones, by taker.
    pub(crate) const BY_TAKER: &Index = &Self::TABLE.indexes[1];
    /// By status and then by [`Self::rank`].
    pub(crate) const BY_STATUS: &Index = &Self::TABLE.indexes[2];
    pub(crate) const BY_RANK: &Index = &Self::TABLE.indexes[3];
    pub(crate) const BY_AUTHOR: &Index = &Self::TABLE.indexes[4];
    pub(crate) const BY_KEY: &Index = &Self::TABLE.indexes[5];
    /// Those that stand in a line, by line and queue, and then as [`Self::READY`].
    pub(crate) const IN_LINE: &Index = &Self::TABLE.indexes[6];
    /// Those that reserve their resources, by queue, most urgent first.
    pub(crate) const RESERVING: &Index = &Self::TABLE.indexes[7];
    /// The line of those that wait to land.
    pub(crate) const LANDING: &str = "landing";

    /// A job of which nothing has been said yet.
    pub(crate) fn new(seq: u64, id: JobId, author: Option<Author>, now: Timestamp) -> Self {
        Self {
            seq,
            id,
            status: JobStatus::Waiting,
            author,
            added_at: now,
            updated_at: now,
            ending: None,
            edits: 0,
            key: None,
            title: String::new(),
            queue: String::new(),
            priority: 0,
            after: Vec::new(),
            resources: Vec::new(),
            review: false,
            reviewer: None,
            labels: Vec::new(),
            not_before: None,
            description: None,
            criteria: None,
            data: None,
            enclosed: None,
            parts: Vec::new(),
            depth: 0,
            waiting_for: Vec::new(),
            stuck_by: BTreeMap::new(),
            snoozed_until: None,
            backs_off_until: None,
            blocked_on: None,
            held_up: None,
            attempt: 0,
            taker: None,
            hold: None,
            given_at_restart: 0,
            is_taker_reminded: false,
            failures: 0,
            attempts: Vec::new(),
            seconds: 0,
            usage: Spend::default(),
            submission: 0,
            earlier_submissions: 0,
            sent_back: None,
            to_land: false,
            accepted: false,
            note: None,
            notes: 0,
            answers: Vec::new(),
            evidence: None,
            output: None,
            result_attempt: 0,
            attachments: Vec::new(),
            attached_in: BTreeMap::new(),
        }
    }

    pub(crate) fn seq_of(id: &JobId) -> Option<u64> {
        id.as_str().strip_prefix("job_")?.split_once('_')?.0.parse().ok()
    }

    /// Its place in a listing: the unfinished oldest first, and then the rest from the last to end.
    pub(crate) fn rank(&self) -> u64 {
        if self.status.is_finished() {
            (1_u64 << 48).saturating_sub(self.ending.unwrap_or(self.seq))
        } else {
            self.seq
        }
    }

    pub(crate) fn name(&self) -> &str {
        self.key.as_deref().unwrap_or(self.id.as_str())
    }

    pub(crate) fn author_id(&self) -> Option<&SessionId> {
        self.author.as_ref().map(|author| &author.session)
    }

    /// The session that is to accept its work, unless that is for the host.
    pub(crate) fn judge(&self) -> Option<&SessionId> {
        self.reviewer.as_ref().or(self.author_id())
    }

    /// All that must be done before it.
    pub(crate) fn earlier(&self) -> impl Iterator<Item = &JobId> + Clone {
        self.after.iter().chain(self.parts.iter().filter(|part| !self.after.contains(part)))
    }

    pub(crate) fn stuck_behind(&self) -> Option<&String> {
        if self.status == JobStatus::Waiting { self.stuck_by.values().next() } else { None }
    }

    pub(crate) fn outlook(&self) -> Outlook {
        match self.status {
            JobStatus::Done => Outlook::Done,
            JobStatus::Failed | JobStatus::Cancelled => Outlook::Stuck(self.name().to_owned()),
            _ => self.stuck_behind().cloned().map_or(Outlook::Pending, Outlook::Stuck),
        }
    }

    /// The time that it waits for, which may have passed.
    pub(crate) fn waits_until(&self) -> Option<Timestamp> {
        let back_off = if self.failures > 1 { self.backs_off_until } else { None };
        self.not_before.max(self.snoozed_until).max(back_off)
    }

    pub(crate) fn is_delayed(&self) -> bool {
        self.status == JobStatus::Waiting && self.waiting_for.is_empty()
    }

    pub(crate) fn state(&self, now: Timestamp, limits: &Limits) -> JobState {
        let waits_for = match self.waits_until() {
            _ if !self.waiting_for.is_empty() => WaitsFor::Jobs,
            _ if self.not_before.max(self.snoozed_until) > Some(now) => WaitsFor::Time,
            Some(until) if until > now => WaitsFor::BackOff,
            _ => WaitsFor::Nothing,
        };
        JobState {
            status: self.status,
            waits_for,
            review: self.review,
            to_land: self.to_land,
            accepted: self.accepted,
            failures: self.failures,
            allowed_failures: limits.job_attempts,
            backs_off: limits.job_backoff_seconds > 0,
        }
    }

    /// How its last attempt ended, if that was this session's.
    pub(crate) fn last_end_by(&self, session: &SessionId) -> Option<AttemptEnd> {
        self.attempts.last().filter(|last| last.worker.as_ref() == Some(session))?.end
    }

    pub(crate) fn was_failed_by(&self, session: &SessionId) -> bool {
        let mut failed =
            self.attempts.iter().filter(|it| it.counts && it.end == Some(AttemptEnd::Failed));
        failed.any(|attempt| attempt.worker.as_ref() == Some(session))
    }

    pub(crate) fn was_refused_to(&self, session: &SessionId) -> bool {
        self.held_up.as_ref().is_some_and(|held_up| held_up.refused_to.contains(session))
    }

    pub(crate) fn line(&self) -> Option<&str> {
        match &self.held_up {
            _ if self.status == JobStatus::Landing => Some(Self::LANDING),
            held_up => Some(&held_up.as_ref()?.line),
        }
    }

    fn due_at(&self) -> Option<Timestamp> {
        if self.is_delayed() { self.waits_until() } else { self.hold.map(|hold| hold.check_at) }
    }
}

impl Record for JobRecord {
    const HAS_OWN_WRITER: bool = true;
    const TABLE: &'static Table = &Table::new(
        "jobs",
        &[
            Column::int("seq"),
            Column::text("ready_in"),
            Column::int("priority"),
            Column::text("taken_by"),
            Column::text("status"),
            Column::int("position"),
            Column::text("author"),
            Column::text("job_key"),
            Column::text("line"),
            Column::text("queue"),
            Column::text("reserving_in"),
        ],
        1,
        &[
            Index::new("ready", &[1, 2, 0]),
            Index::new("by_taker", &[3, 0]),
            Index::new("by_status", &[4, 5, 0]),
            Index::new("by_position", &[5, 0]),
            Index::new("by_author", &[6, 0]),
            Index::new("by_key", &[7, 0]),
            Index::new("in_line", &[8, 9, 2, 0]),
            Index::new("reserving", &[10, 2, 0]),
        ],
    );
    const DUE_AT: Option<DueAt<Self>> = Some(Self::due_at);
    const SESSIONS: &'static [Tie] = &[Tie::Needs(Self::BY_AUTHOR), Tie::Needs(Self::BY_TAKER)];

    fn cells(&self) -> Key {
        let queue = &self.queue;
        let ready_in = (self.status == JobStatus::Ready && self.held_up.is_none()).then_some(queue);
        let taken_by = if self.status == JobStatus::Taken { self.taker.as_ref() } else { None };
        let priority = u64::from(self.priority);
        let status = self.status.as_str();
        let reserves = self.held_up.as_ref().is_some_and(|held_up| held_up.reserves);
        let mut cells =
            (self.seq, ready_in, priority, taken_by, status, self.rank(), self.author_id()).key();
        cells.extend((self.key.as_ref(), self.line(), queue, reserves.then_some(queue)).key());
        cells
    }

    fn check(&self, it: &mut Findings<'_>) {
        it.require(self.seq <= it.head.backlog.last_job, "is numbered past the head's last job");
        if !self.status.is_finished() {
            it.is_one_of("unfinished jobs", HeadState::NAME);
        }
        it.needs(QueueRecord::at(&self.queue));
        for count in Count::of(self) {
            it.is_one_of(count.name(), &self.queue);
        }
        for attachment in &self.attachments {
            it.needs(AttachmentRecord::at(attachment.id.as_str()));
        }
        let is_held = self.taker.is_some() && self.hold.is_some();
        it.require(
            is_held == (self.status == JobStatus::Taken),
            "is taken with no hold, or held and not taken",
        );
        it.require(
            self.held_up.is_none() || self.status == JobStatus::Ready,
            "is held up, and not ready",
        );
        it.require(!self.is_delayed() || self.waits_until().is_some(), "is waiting for nothing");
        if let Some(question) = &self.blocked_on {
            it.needs(UserQuestion::at(question));
        }
        if self.status == JobStatus::Waiting {
            for earlier in self.waiting_for.iter().filter_map(Self::seq_of) {
                it.needs(Dependency::at((earlier, self.seq)));
            }
        }
    }
}

/// Says that the unfinished job `later` comes after `earlier`, which therefore is not pruned.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Dependency {
    pub earlier: u64,
    pub later: u64,
}

impl Record for Dependency {
    const TABLE: &'static Table =
        &Table::new("job_dependencies", &[Column::int("earlier"), Column::int("later")], 2, &[]);

    fn cells(&self) -> Key {
        (self.earlier, self.later).key()
    }

    fn check(&self, it: &mut Findings<'_>) {
        it.needs(JobRecord::at(self.earlier));
        it.needs(JobRecord::at(self.later));
    }
}

/// Apart from its job, which is rewritten at each step.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct NoteRecord {
    pub job: u64,
    pub number: u64,
    pub note: JobNote,
}

impl Record for NoteRecord {
    const TABLE: &'static Table =
        &Table::new("job_notes", &[Column::int("job"), Column::int("number")], 2, &[]);

    fn cells(&self) -> Key {
        (self.job, self.number).key()
    }

    fn check(&self, it: &mut Findings<'_>) {
        it.needs(JobRecord::at(self.job));
    }
}
