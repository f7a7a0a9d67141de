//! The backlog: jobs, what they come after, and the sessions that wait for one.

use relay_protocol::{
    Attachment, Data, JobId, JobStatus, MemberId, MessageId, SessionId, Timestamp,
};
use serde::{Deserialize, Serialize};

use crate::{
    features::attachments::records::AttachmentRecord,
    port::{Column, Index, Key, Table},
    view::{DueAt, Findings, HeadState, IntoKey, Record, Tie, is_default},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct JobRecord {
    pub seq: u64,
    /// `job_<seq>_<check>`, as for a message.
    pub id: JobId,
    pub title: String,
    pub status: JobStatus,
    pub queue: String,
    pub priority: u32,
    /// `None` for the host.
    pub author: Option<Author>,
    pub attempt: u64,
    /// Who has it, or handed it in.
    #[serde(default, skip_serializing_if = "is_default")]
    pub taker: Option<SessionId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub failures: u32,
    /// When its timer is due: to look at its lease while it is taken, and to tell another seeker
    /// while it is ready.
    #[serde(default, skip_serializing_if = "is_default")]
    pub due_at: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub after: Vec<JobId>,
    /// Those of `after` that are not done.
    #[serde(default, skip_serializing_if = "is_default")]
    pub waiting_for: Vec<JobId>,
    /// Those of `waiting_for` that have failed or were cancelled.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stuck_on: Vec<JobId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub resources: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub review: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub criteria: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub data: Option<Data>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub note: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub evidence: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub output: Option<Data>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub attachments: Vec<Attachment>,
    pub updated_at: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Author {
    pub session: SessionId,
    pub member: MemberId,
    /// Whether it was a verified person.
    #[serde(default, skip_serializing_if = "is_default")]
    pub person: bool,
}

impl JobRecord {
    /// The ready ones of a queue, in the order in which they are taken.
    pub(crate) const READY: &Index = &Self::TABLE.indexes[0];
    /// The taken ones, by taker.
    pub(crate) const BY_TAKER: &Index = &Self::TABLE.indexes[1];
    /// By status and then by [`Self::rank`].
    pub(crate) const BY_STATUS: &Index = &Self::TABLE.indexes[2];
    pub(crate) const BY_RANK: &Index = &Self::TABLE.indexes[3];
    pub(crate) const BY_AUTHOR: &Index = &Self::TABLE.indexes[4];

    pub(crate) fn seq_of(id: &JobId) -> Option<u64> {
        id.as_str().strip_prefix("job_")?.split_once('_')?.0.parse().ok()
    }

    /// Its place in a listing: the unfinished oldest first, and then the finished newest first.
    pub(crate) fn rank(&self) -> u64 {
        if self.status.is_finished() { (1_u64 << 48).saturating_sub(self.seq) } else { self.seq }
    }

    pub(crate) fn author_id(&self) -> Option<&SessionId> {
        self.author.as_ref().map(|author| &author.session)
    }
}

impl Record for JobRecord {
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
        ],
        1,
        &[
            Index::new("ready", &[1, 2, 0]),
            Index::new("by_taker", &[3, 0]),
            Index::new("by_status", &[4, 5, 0]),
            Index::new("by_position", &[5, 0]),
            Index::new("by_author", &[6, 0]),
        ],
    );
    const DUE_AT: Option<DueAt<Self>> = Some(|job| job.due_at);
    const SESSIONS: &'static [Tie] = &[Tie::Needs(Self::BY_AUTHOR), Tie::Needs(Self::BY_TAKER)];

    fn cells(&self) -> Key {
        let ready_in = (self.status == JobStatus::Ready).then_some(self.queue.as_str());
        let taken_by = if self.status == JobStatus::Taken { self.taker.as_ref() } else { None };
        let priority = u64::from(self.priority);
        let status = self.status.as_str();
        (self.seq, ready_in, priority, taken_by, status, self.rank(), self.author_id()).key()
    }

    fn check(&self, it: &mut Findings<'_>) {
        it.require(self.seq <= it.head.backlog.last_job, "is numbered past the head's last job");
        if !self.status.is_finished() {
            it.is_one_of("unfinished jobs", HeadState::NAME);
        }
        for attachment in &self.attachments {
            it.needs(AttachmentRecord::at(attachment.id.as_str()));
        }
        let is_held = self.taker.is_some() && self.due_at.is_some();
        it.require(
            self.status != JobStatus::Taken || is_held,
            "is taken, with no taker or no lease",
        );
        if self.status == JobStatus::Waiting {
            it.require(!self.waiting_for.is_empty(), "is waiting for nothing");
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

/// A session whose last take of a queue found nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Seeker {
    pub session: SessionId,
    pub queue: String,
    pub since: Timestamp,
    /// The notice of a ready job, with which it has left the line. Its next take clears both.
    pub notice: Option<MessageId>,
}

impl Seeker {
    /// Those that have yet to be told, by queue, longest waiting first.
    pub(crate) const IN_LINE: &Index = &Self::TABLE.indexes[0];
}

impl Record for Seeker {
    const TABLE: &'static Table = &Table::new(
        "job_seekers",
        &[Column::text("session"), Column::text("queue"), Column::int("in_line_since")],
        2,
        &[Index::new("in_line", &[1, 2, 0])],
    );
    const SESSIONS: &'static [Tie] = &[Tie::Needs(&Self::TABLE.key)];

    fn cells(&self) -> Key {
        (&self.session, &self.queue, self.notice.is_none().then_some(self.since)).key()
    }

    fn check(&self, it: &mut Findings<'_>) {
        it.is_one_of("seekers of jobs", HeadState::NAME);
    }
}

/// An author's latest notice of its jobs, which further news joins until it is shown.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct JobNews {
    pub session: SessionId,
    pub notice: MessageId,
}

impl Record for JobNews {
    const TABLE: &'static Table = &Table::new("job_news", &[Column::text("session")], 1, &[]);
    const SESSIONS: &'static [Tie] = &[Tie::PartOf];

    fn cells(&self) -> Key {
        (&self.session).key()
    }
}
