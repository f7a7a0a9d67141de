//! Looking through a queue for the jobs that one worker could have, best first.

use std::collections::{BTreeSet, VecDeque};

use relay_protocol::{AttemptEnd, JobStatus, Queue, SessionId, Timestamp};

use super::{
    lines,
    queue_records::{Seeker, SeekerRank, Wish},
    queues,
    records::{HeldUp, JobRecord},
    seekers, visibility, workers,
};
use crate::{
    Result,
    features::{
        claims,
        claims::{Overlapping, records::ClaimRecord, resource},
        sessions::records::SessionRecord,
        settings,
    },
    frame::{OrSkip, PAGE, Tx},
    limits::seconds,
    port::Key,
    text::quote,
    view::{Record, Scan},
};

/// How many refused jobs keep their place among the others. The rest come last.
const REFUSED_IN_PLACE: usize = 8;
/// How many held-up jobs keep lesser ones off their resources.
const RESERVING: usize = 16;

/// The ready jobs of the queue, or those in one line.
struct Stream {
    line: Option<String>,
    jobs: VecDeque<JobRecord>,
    /// Where its next page starts, if it has one.
    after: Option<Key>,
    read: usize,
}

pub(super) struct Search<'a> {
    session: &'a SessionRecord,
    queue: &'a str,
    wish: Wish,
    streams: Vec<Stream>,
    /// Those that this worker has given back or was refused, and so gets only if there is no other.
    last: VecDeque<JobRecord>,
    /// The held-up jobs that are more urgent than this priority.
    urgent: (u32, Vec<JobRecord>),
    /// How many jobs it has left for other workers.
    pub left: usize,
    /// When one of those may be this worker's after all.
    pub look_again_at: Option<Timestamp>,
}

impl<'a> Search<'a> {
    pub(super) async fn begin(
        tx: &mut Tx<'_>,
        session: &'a SessionRecord,
        queue: &'a Queue,
        wish: Wish,
    ) -> Result<Self> {
        let mut lines = BTreeSet::from([None]);
        if wish.lands && queue.counts.landing > 0 {
            lines.insert(Some(JobRecord::LANDING.to_owned()));
        }
        if queue.counts.held_up > 0 {
            lines.insert(Some(lines::REFUSED.to_owned()));
            lines.extend(tx.head.backlog.open_lines.iter().cloned().map(Some));
            // Its own claims are in everyone's way but its own and its subagents'.
            for holder in
                [Some(&session.id), session.place.subagent_of.as_ref()].into_iter().flatten()
            {
                for claim in claims::owned_by(tx, holder.as_str()).await? {
                    lines.insert(Some(lines::behind_claim(&claim.resource)));
                }
            }
        }
        let stream =
            |line| Stream { line, jobs: VecDeque::new(), after: Some(Key::new()), read: 0 };
        let search = Self {
            session,
            queue: &queue.name,
            wish,
            streams: lines.into_iter().map(stream).collect(),
            last: VecDeque::new(),
            urgent: (0, Vec::new()),
            left: 0,
            look_again_at: None,
        };
        let firsts = search.streams.iter().filter_map(|stream| stream.next_page(search.queue));
        tx.prefetch(firsts.map(Into::into).collect::<Vec<_>>()).await?;
        Ok(search)
    }

    pub(super) fn is_capped(&self, tx: &Tx<'_>) -> bool {
        self.left >= tx.limits.job_search.max(1)
    }

    /// The next job that suits the worker and that nothing is in the way of.
    pub(super) async fn next(&mut self, tx: &mut Tx<'_>) -> Result<Option<JobRecord>> {
        let own = &self.session.id;
        while !self.is_capped(tx)
            && let Some(job) = self.most_urgent(tx).await?
        {
            if !self.suits(tx, &job).await.or_skip()? {
                self.left += 1;
            } else if self.is_free(tx, &job).await? {
                let gave_back = job.last_end_by(own) == Some(AttemptEnd::Released);
                if !gave_back && !job.was_refused_to(own) {
                    return Ok(Some(job));
                }
                self.left += 1;
                self.last.push_back(job);
            }
        }
        Ok(self.last.pop_front())
    }

    async fn most_urgent(&mut self, tx: &mut Tx<'_>) -> Result<Option<JobRecord>> {
        for stream in &mut self.streams {
            stream.fill(tx, self.queue).await?;
        }
        self.streams.retain(|stream| !stream.jobs.is_empty());
        let first = self.streams.iter_mut().min_by_key(|stream| stream.place());
        let Some(job) = first.and_then(|stream| stream.jobs.pop_front()) else { return Ok(None) };
        // Read again, since filing one job may have moved another.
        Ok(Some(tx.need(job.seq).await?))
    }

    async fn suits(&mut self, tx: &mut Tx<'_>, job: &JobRecord) -> Result<bool> {
        if !visibility::is_for(tx, job, self.session, self.wish).await? {
            return Ok(false);
        }
        if !job.was_failed_by(&self.session.id) {
            return Ok(true);
        }
        let again = match job.backs_off_until {
            Some(until) if until > tx.now => until,
            _ if has_another_worker(tx, job).await? => {
                tx.now + seconds(tx.limits.job_offer_seconds.max(1))
            }
            _ => return Ok(true),
        };
        self.look_again(again);
        Ok(false)
    }

    fn look_again(&mut self, at: Timestamp) {
        self.look_again_at = Some(self.look_again_at.map_or(at, |set| set.min(at)));
    }

    /// Whether nothing is in a job's way. If something is, the job is filed behind that.
    async fn is_free(&mut self, tx: &mut Tx<'_>, job: &JobRecord) -> Result<bool> {
        if job.resources.is_empty() {
            return Ok(true);
        }
        let live = Overlapping::find(tx, &job.resources).await?;
        let line_of = |claim: &ClaimRecord| lines::behind_claim(&claim.resource);
        let rivals = live.against(tx, &self.session.id, &job.id).await?.into_iter();
        let held_up = match rivals.min_by_key(|claim| job.line() != Some(&line_of(claim))) {
            // Its holder could take the job, and is about to be told.
            Some(claim)
                if claim.job.is_none() && is_in_line(tx, &claim.session, self.queue).await? =>
            {
                None
            }
            Some(claim) => {
                let mut wanted = job.resources.iter();
                let wanted =
                    wanted.find(|it| live.overlap(it, &claim.resource)).unwrap_or(&claim.resource);
                let why = format!("{} is claimed", quote(wanted));
                Some(HeldUp {
                    line: line_of(claim),
                    why,
                    reserves: claim.job.is_some(),
                    refused_to: Vec::new(),
                })
            }
            None if job.accepted => return Ok(true),
            None => match self.more_urgent(tx, job).await? {
                Some(urgent) => {
                    let why =
                        format!("{} is more urgent, and waits for the same resources", urgent.id);
                    Some(HeldUp {
                        line: lines::behind_job(urgent),
                        why,
                        reserves: false,
                        refused_to: Vec::new(),
                    })
                }
                None => return Ok(true),
            },
        };
        match held_up {
            // What is in the way of the first in a line is in the way of them all.
            Some(held_up) if job.line() == Some(&held_up.line) => {
                self.streams.retain(|stream| stream.line.as_ref() != Some(&held_up.line));
                lines::close(tx, &held_up.line);
            }
            Some(held_up) if job.status == JobStatus::Ready => {
                lines::park(tx, job.clone(), held_up).await?;
            }
            _ => {
                self.left += 1;
                self.look_again(tx.now + seconds(tx.limits.job_offer_seconds.max(1)));
            }
        }
        Ok(false)
    }

    /// A held-up job that this one would starve.
    async fn more_urgent(
        &mut self,
        tx: &mut Tx<'_>,
        job: &JobRecord,
    ) -> Result<Option<&JobRecord>> {
        if self.urgent.0 != job.priority && tx.head.backlog.counts.held_up > 0 {
            let mut urgent = Vec::new();
            for size in [1, RESERVING] {
                urgent =
                    tx.scan(JobRecord::by(JobRecord::RESERVING, self.queue, size)).await?.records;
                urgent.retain(|other| other.priority < job.priority);
                if urgent.is_empty() {
                    break;
                }
            }
            self.urgent = (job.priority, urgent);
        }
        if self.urgent.1.is_empty() {
            return Ok(None);
        }
        let ignore_case = settings::current(tx).await?.ignore_case;
        let starved = self.urgent.1.iter().filter(|other| collide(job, other, ignore_case));
        Ok(starved.min_by_key(|other| job.line() != Some(&lines::behind_job(other))))
    }
}

impl Stream {
    /// Nearly always the first job is the one, so the pages start small.
    fn next_page(&self, queue: &str) -> Option<Scan<JobRecord>> {
        let size = (self.read * 7).clamp(1, PAGE);
        let scan = match &self.line {
            Some(line) => JobRecord::by(JobRecord::IN_LINE, (line, queue), size),
            None => JobRecord::by(JobRecord::READY, queue, size),
        };
        Some(scan.after(self.after.clone()?))
    }

    async fn fill(&mut self, tx: &mut Tx<'_>, queue: &str) -> Result<()> {
        while self.jobs.is_empty()
            && let Some(scan) = self.next_page(queue)
        {
            let page = tx.scan(scan).await?;
            self.read += page.records.len() + page.damaged.len();
            self.jobs = page.records.into();
            self.after = page.next;
        }
        if let (0, Some(line)) = (self.read, &self.line)
            && tx.head.backlog.open_lines.contains(line)
            && !lines::has_jobs(tx, line).await?
        {
            lines::close(tx, line);
        }
        Ok(())
    }

    /// Where its first job stands among those of all streams.
    fn place(&self) -> Option<(u8, u32, u64)> {
        let tier = match self.line.as_deref() {
            Some(JobRecord::LANDING) => 0,
            Some(lines::REFUSED) if self.read - self.jobs.len() >= REFUSED_IN_PLACE => 2,
            _ => 1,
        };
        self.jobs.front().map(|job| (tier, job.priority, job.seq))
    }
}

/// Whether two jobs cannot be worked on at once.
pub(super) fn collide(a: &JobRecord, b: &JobRecord, ignore_case: bool) -> bool {
    a.resources.iter().any(|a| b.resources.iter().any(|b| resource::overlap(a, b, ignore_case)))
}

async fn is_in_line(tx: &mut Tx<'_>, session: &SessionId, queue: &str) -> Result<bool> {
    let Some(seeker) = seekers::find(tx, session, queue).await? else { return Ok(false) };
    Ok(seeker.offer.is_none_or(|offer| offer.until.is_some())
        && workers::if_able(tx, session).await?.is_some())
}

/// Whether a worker that has not failed a job is at work on its queue, or waits on it.
async fn has_another_worker(tx: &mut Tx<'_>, job: &JobRecord) -> Result<bool> {
    let mut others = Vec::new();
    for (id, at) in queues::get(tx, &job.queue).await?.workers {
        let is_between_jobs = tx.now.since(at) < seconds(tx.limits.job_offer_seconds);
        if is_between_jobs || !workers::taken_by(tx, &id).await?.is_empty() {
            others.push((id, Wish::default()));
        }
    }
    for rank in [SeekerRank::Waiting, SeekerRank::Offered, SeekerRank::Idle] {
        let seekers = tx.scan(Seeker::in_rank(rank, &job.queue, 32)).await?.records;
        others.extend(seekers.into_iter().map(|seeker| (seeker.session, seeker.wish)));
    }
    for (id, wish) in others {
        if !job.was_failed_by(&id)
            && !job.was_refused_to(&id)
            && let Some(other) = workers::if_able(tx, &id).await?
            && visibility::is_for(tx, job, &other, wish).await.or_skip()?
        {
            return Ok(true);
        }
    }
    Ok(false)
}
