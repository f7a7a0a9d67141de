//! What is known of a worker: what it holds, what it has spent and lost, and whether it is broken.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use relay_protocol::{SessionId, Spend};

use super::{
    news::quoting,
    queue_records::{AttemptRef, WorkerRecord},
    records::JobRecord,
    seekers,
};
use crate::{
    Result,
    features::{
        mail::{topics, topics::Topic},
        members::records::MemberRecord,
        sessions,
        sessions::records::SessionRecord,
    },
    frame::{OrSkip, PAGE, Rewind, Timed, Tx},
    limits::seconds,
    view::Record,
};

/// Different jobs that a worker fails in a row before the fault is taken for its own.
const STREAK_JOBS: usize = 3;
/// The most failures, and the most losses, that are remembered of one worker.
const REMEMBERED: usize = 32;
const LONGEST_REST: Duration = Duration::from_secs(86_400);

pub(super) async fn get(tx: &mut Tx<'_>, session: &SessionId) -> Result<WorkerRecord> {
    Ok(tx.get(session).await.or_skip()?.unwrap_or_else(|| WorkerRecord {
        session: session.clone(),
        usage: Spend::default(),
        streak: Vec::new(),
        rests: 0,
        rests_until: None,
        lost: Vec::new(),
        has_moved_on: false,
        is_supervised: false,
    }))
}

pub(crate) async fn taken_by(tx: &mut Tx<'_>, session: &SessionId) -> Result<Vec<JobRecord>> {
    if tx.head.backlog.counts.taken == 0 {
        return Ok(Vec::new());
    }
    Ok(tx.scan_all(JobRecord::by(JobRecord::BY_TAKER, session, PAGE)).await?.records)
}

/// Everyone who has taken a job.
pub(crate) async fn takers(tx: &mut Tx<'_>) -> Result<Vec<SessionId>> {
    if tx.head.backlog.counts.taken == 0 {
        return Ok(Vec::new());
    }
    let taken = tx.scan_all(JobRecord::by(JobRecord::BY_TAKER, (), PAGE)).await?.records;
    Ok(taken.into_iter().filter_map(|job| job.taker).collect())
}

/// The session, if it is there and is not rested.
pub(super) async fn if_able(tx: &mut Tx<'_>, id: &SessionId) -> Result<Option<Arc<SessionRecord>>> {
    let Some(session) = tx.get_shared::<SessionRecord>(id).await.or_skip()? else {
        return Ok(None);
    };
    let is_able = sessions::is_present(tx, &session) && get(tx, id).await?.rests_until.is_none();
    Ok(is_able.then_some(session))
}

fn remember(attempts: &mut Vec<AttemptRef>, job: &JobRecord) {
    attempts.retain(|&attempt| attempt != (job.seq, job.attempt));
    attempts.push((job.seq, job.attempt));
    attempts.drain(..attempts.len().saturating_sub(REMEMBERED));
}

pub(super) async fn note_loss(tx: &mut Tx<'_>, session: &SessionId, job: &JobRecord) -> Result<()> {
    let mut worker = get(tx, session).await?;
    remember(&mut worker.lost, job);
    worker.has_moved_on = false;
    tx.put(worker);
    Ok(())
}

/// One of its attempts has ended for good.
pub(super) async fn move_on(tx: &mut Tx<'_>, session: &SessionId) -> Result<()> {
    let worker = get(tx, session).await?;
    if !worker.lost.is_empty() && !worker.has_moved_on {
        tx.put(WorkerRecord { has_moved_on: true, ..worker });
    }
    Ok(())
}

/// The job that was the last to leave its hands, if that was by a loss.
pub(super) async fn just_lost(tx: &mut Tx<'_>, session: &SessionId) -> Result<Option<u64>> {
    let worker = get(tx, session).await?;
    if worker.has_moved_on {
        return Ok(None);
    }
    Ok(worker.lost.last().map(|&(seq, _)| seq))
}

pub(super) async fn spend(tx: &mut Tx<'_>, session: &SessionId, usage: Spend) -> Result<()> {
    let mut worker = get(tx, session).await?;
    worker.usage += usage;
    tx.put(worker);
    Ok(())
}

async fn person_of(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<SessionId> {
    Ok(tx.need::<MemberRecord>(&session.member).await?.session)
}

/// A worker has handed work in, so it is sound.
pub(super) async fn note_success(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<()> {
    let worker = get(tx, &session.id).await?;
    if worker.rests > 0 {
        let person = person_of(tx, session).await?;
        topics::withdraw(tx, &person, &Topic::Rest(&session.id)).await?;
    }
    if worker.rests > 0 || !worker.streak.is_empty() {
        tx.put(WorkerRecord { streak: Vec::new(), rests: 0, rests_until: None, ..worker });
    }
    Ok(())
}

/// Notes a failure, and rests a worker that seems broken. Returns the failures to forgive.
pub(super) async fn note_failure(
    tx: &mut Tx<'_>,
    session: &SessionRecord,
    job: &JobRecord,
) -> Result<Vec<AttemptRef>> {
    let mut worker = get(tx, &session.id).await?;
    remember(&mut worker.streak, job);
    let jobs: BTreeSet<_> = worker.streak.iter().map(|&(seq, _)| seq).collect();
    let mut forgiven = Vec::new();
    // One that is rested already may still have had other jobs in hand.
    if worker.rests_until.is_some() {
        forgiven = std::mem::take(&mut worker.streak);
    } else if jobs.len() >= STREAK_JOBS && tx.limits.worker_rest_seconds > 0 {
        forgiven = std::mem::take(&mut worker.streak);
        let rest = seconds(tx.limits.worker_rest_seconds);
        let until = tx.now + (rest * (1 << worker.rests.min(16))).min(LONGEST_REST.max(rest));
        worker.rests_until = Some(until);
        worker.rests = worker.rests.saturating_add(1);
        if worker.rests == 1 {
            let text = format!(
                "{} has failed {STREAK_JOBS} different jobs in a row, and is given none until {until}. \
                 Those failures are not held against the jobs.{}",
                session.handle,
                quoting("Its last note", job.note.as_ref())
            );
            let person = person_of(tx, session).await?;
            topics::tell(tx, &person, &Topic::Rest(&session.id), text).await?;
        }
    }
    tx.put(worker);
    Ok(forgiven)
}

impl Timed for WorkerRecord {
    async fn on_due(self, tx: &mut Tx<'_>) -> Result<()> {
        seekers::stir(tx, &self.session).await?;
        tx.put(Self { rests_until: None, ..self });
        Ok(())
    }

    fn rewind(&mut self, rewind: Rewind) {
        self.rests_until.iter_mut().for_each(|at| rewind.apply(at));
    }
}
