//! Queues, the sessions that wait on them, and what is known of each worker.

use relay_protocol::{JobCounts, JobStatus, MemberId, NoJob, Queue, SessionId, Spend, Timestamp};
use serde::{Deserialize, Serialize};

use super::records::JobRecord;
use crate::{
    port::{Column, Index, Key, Table},
    view::{DueAt, Findings, HeadState, IntoKey, Record, Scan, Tie, is_default},
};

/// It exists while the queue has a job or a setting.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct QueueRecord {
    pub queue: Queue,
    /// The member who last gave it a budget, and is told when that is reached.
    #[serde(default, skip_serializing_if = "is_default")]
    pub keeper: Option<MemberId>,
    /// The latest sessions to work on it, each with when it last did.
    #[serde(default, skip_serializing_if = "is_default")]
    pub workers: Vec<(SessionId, Timestamp)>,
    /// When a seeker may be able to have a job that it cannot have now.
    #[serde(default, skip_serializing_if = "is_default")]
    pub look_again_at: Option<Timestamp>,
}

impl QueueRecord {
    /// Those with unfinished jobs first, each kind by name.
    pub(crate) const BUSY_FIRST: &Index = &Self::TABLE.indexes[0];

    pub(crate) fn new(name: &str) -> Self {
        let mut queue = Queue::default();
        name.clone_into(&mut queue.name);
        Self { queue, keeper: None, workers: Vec::new(), look_again_at: None }
    }

    pub(crate) fn is_empty(&self) -> bool {
        let Queue { counts, paused, max_taken, budget, token_budget, .. } = self.queue;
        counts.total() == 0 && !paused && (max_taken, budget, token_budget) == (None, None, None)
    }

    /// Why it takes a person for anything to be taken from it, if it does.
    pub(crate) fn stoppage(&self) -> Option<NoJob> {
        match &self.queue {
            queue if queue.paused => Some(NoJob::Paused),
            queue if queue.is_over_budget() => Some(NoJob::OverBudget),
            _ => None,
        }
    }

    /// How many more of its jobs may be taken.
    pub(crate) fn room(&self) -> u32 {
        self.queue.max_taken.map_or(u32::MAX, |max| max.saturating_sub(self.queue.counts.taken))
    }

    /// Why nothing can be taken from it now, whatever is ready.
    pub(crate) fn obstacle(&self) -> Option<NoJob> {
        self.stoppage().or((self.room() == 0).then_some(NoJob::Full))
    }
}

impl Record for QueueRecord {
    const TABLE: &'static Table = &Table::new(
        "job_queues",
        &[Column::text("name"), Column::int("idle")],
        1,
        &[Index::new("busy_first", &[1, 0])],
    );
    const DUE_AT: Option<DueAt<Self>> = Some(|queue| queue.look_again_at);

    fn cells(&self) -> Key {
        (&self.queue.name, self.queue.counts.unfinished() == 0).key()
    }

    fn check(&self, it: &mut Findings<'_>) {
        let mut counts = self.queue.counts;
        let statuses = JobStatus::ALL.iter().copied().map(Count::Status);
        for count in statuses.chain([Count::Stuck, Count::Delayed, Count::HeldUp]) {
            it.counts(count.name(), &self.queue.name, *count.within(&mut counts));
        }
    }
}

/// One of the numbers of [`JobCounts`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Count {
    Status(JobStatus),
    Stuck,
    Delayed,
    HeldUp,
}

impl Count {
    /// Those that a job is counted in.
    pub(crate) fn of(job: &JobRecord) -> impl Iterator<Item = Self> + use<> {
        let particular = match job.held_up {
            Some(_) => Some(Self::HeldUp),
            None if job.is_delayed() => Some(Self::Delayed),
            None => job.stuck_behind().map(|_| Self::Stuck),
        };
        [Self::Status(job.status)].into_iter().chain(particular)
    }

    pub(crate) fn within(self, counts: &mut JobCounts) -> &mut u32 {
        match self {
            Self::Status(JobStatus::Ready) => &mut counts.ready,
            Self::Status(JobStatus::Taken) => &mut counts.taken,
            Self::Status(JobStatus::Blocked) => &mut counts.blocked,
            Self::Status(JobStatus::Submitted) => &mut counts.submitted,
            Self::Status(JobStatus::Landing) => &mut counts.landing,
            Self::Status(JobStatus::Done) => &mut counts.done,
            Self::Status(JobStatus::Failed) => &mut counts.failed,
            Self::Status(JobStatus::Cancelled) => &mut counts.cancelled,
            Self::Status(_) => &mut counts.waiting,
            Self::Stuck => &mut counts.stuck,
            Self::Delayed => &mut counts.delayed,
            Self::HeldUp => &mut counts.held_up,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Status(status) => status.as_str(),
            Self::Stuck => "stuck",
            Self::Delayed => "delayed",
            Self::HeldUp => "held up",
        }
    }
}

/// Which jobs of a queue a worker will have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Wish {
    pub own_member: bool,
    pub lands: bool,
    /// Whether it stops waiting when the queue comes to rest.
    pub until_done: bool,
}

/// A session whose last take of a queue found nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Seeker {
    pub session: SessionId,
    pub queue: String,
    pub since: Timestamp,
    #[serde(default, skip_serializing_if = "is_default")]
    pub wish: Wish,
    /// Until when that take goes on waiting.
    #[serde(default, skip_serializing_if = "is_default")]
    pub waits_until: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub offer: Option<Offer>,
}

/// A job that a seeker was told of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Offer {
    pub job: u64,
    /// Until when no other is told of it. After that the seeker is out of line until its next take.
    pub until: Option<Timestamp>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SeekerRank {
    /// Its take is waiting, so an offer is taken up at once and costs no model's turn.
    Waiting,
    Idle,
    Offered,
}

impl Seeker {
    /// By rank and queue, longest waiting first.
    pub(crate) const BY_RANK: &Index = &Self::TABLE.indexes[0];
    pub(crate) const BY_JOB: &Index = &Self::TABLE.indexes[1];

    fn rank(&self) -> Option<SeekerRank> {
        match (self.offer, self.waits_until) {
            (Some(offer), _) => offer.until.map(|_| SeekerRank::Offered),
            (None, Some(_)) => Some(SeekerRank::Waiting),
            (None, None) => Some(SeekerRank::Idle),
        }
    }

    pub(crate) fn in_rank(rank: SeekerRank, queue: &str, limit: usize) -> Scan<Self> {
        Self::by(Self::BY_RANK, (rank as i64, queue), limit)
    }
}

impl Record for Seeker {
    const TABLE: &'static Table = &Table::new(
        "job_seekers",
        &[
            Column::text("session"),
            Column::text("queue"),
            Column::int("in_line_since"),
            Column::int("line_rank"),
            Column::int("offered_job"),
        ],
        2,
        &[Index::new("by_rank", &[3, 1, 2, 0]), Index::new("by_job", &[4, 0, 1])],
    );
    const DUE_AT: Option<DueAt<Self>> = Some(|seeker| seeker.offer?.until);
    const SESSIONS: &'static [Tie] = &[Tie::Needs(&Self::TABLE.key)];

    fn cells(&self) -> Key {
        let rank = self.rank().map(|rank| rank as i64);
        (&self.session, &self.queue, self.since, rank, self.offer.map(|offer| offer.job)).key()
    }

    fn check(&self, it: &mut Findings<'_>) {
        it.is_one_of("seekers of jobs", HeadState::NAME);
    }
}

/// One attempt at one job, by the job's `seq` and the attempt's number.
pub(crate) type AttemptRef = (u64, u64);

/// It exists once a session is supervised, has reported usage, or has failed or lost a job.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct WorkerRecord {
    pub session: SessionId,
    #[serde(default, skip_serializing_if = "is_default")]
    pub usage: Spend,
    /// Its failures since it last handed work in or was rested.
    #[serde(default, skip_serializing_if = "is_default")]
    pub streak: Vec<AttemptRef>,
    /// How often it has been rested since it last handed work in.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rests: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub rests_until: Option<Timestamp>,
    /// The latest attempts that it has lost, and may get back.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lost: Vec<AttemptRef>,
    /// Whether an attempt of its own has ended in another way since the last of those.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_moved_on: bool,
    /// Whether a supervisor takes its jobs and hands them in.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_supervised: bool,
}

impl Record for WorkerRecord {
    const TABLE: &'static Table = &Table::new("job_workers", &[Column::text("session")], 1, &[]);
    const DUE_AT: Option<DueAt<Self>> = Some(|worker| worker.rests_until);
    const SESSIONS: &'static [Tie] = &[Tie::PartOf];

    fn cells(&self) -> Key {
        (&self.session).key()
    }
}
