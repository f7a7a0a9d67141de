//! Telling one seeker of each job that can be taken.
//!
//! This comes after the whole command, so that it sees who has gone and what is held as they end up.

use std::sync::Arc;

use relay_protocol::{EventKind, Presence, SessionId};

use super::{
    queue_records::{QueueRecord, Seeker, SeekerRank},
    queues,
    records::JobRecord,
    search,
    search::Search,
    seekers, workers,
};
use crate::{
    Result,
    features::{claims, sessions, sessions::records::SessionRecord, settings},
    frame::{OrSkip, PAGE, Tx},
    port::Key,
    view::Record,
};

/// The most offers that stand at once in one queue. Each that is taken up makes room for the next.
const OFFERS: usize = 256;
/// How many jobs are looked past that collide with one on offer. Its take will file them away.
const COLLISIONS: usize = 32;

/// Looking for one seeker's job files others away, which can free a job or a seeker in turn.
const ROUNDS: usize = 3;

pub(crate) async fn dispatch(tx: &mut Tx<'_>) -> Result<()> {
    for _ in 0..ROUNDS {
        dispatch_stirred(tx).await?;
    }
    Ok(())
}

async fn dispatch_stirred(tx: &mut Tx<'_>) -> Result<()> {
    let mut may_be_at_rest = false;
    for name in std::mem::take(&mut tx.head.backlog.stirred) {
        let queue = queues::get(tx, &name).await?;
        let counts = queue.queue.counts;
        let mut offered = Vec::new();
        if queue.obstacle().is_some() {
            seekers::withdraw_queue(tx, &name).await?;
        } else if counts.ready + counts.landing > 0 {
            offer_jobs(tx, &queue, &mut offered).await?;
        }
        may_be_at_rest |= counts.taken == 0 && offered.is_empty();
    }
    if may_be_at_rest {
        tell_of_rest(tx).await?;
    }
    Ok(())
}

/// Has the takes that wait until all is done look again, where no job is in anyone's hands.
async fn tell_of_rest(tx: &mut Tx<'_>) -> Result<()> {
    let waiting = Seeker::by(Seeker::BY_RANK, SeekerRank::Waiting as i64, PAGE);
    for seeker in tx.scan(waiting).await?.records {
        if seeker.wish.until_done
            && seeker.waits_until > Some(tx.now)
            && queues::get(tx, &seeker.queue).await?.queue.counts.taken == 0
        {
            tx.emit(EventKind::JobOffered { session_id: seeker.session, job_id: None });
        }
    }
    Ok(())
}

async fn offer_jobs(
    tx: &mut Tx<'_>,
    record: &QueueRecord,
    offered: &mut Vec<JobRecord>,
) -> Result<()> {
    let queue = &record.queue;
    let room = OFFERS.min(record.room() as usize);
    let mut budget = tx.limits.scan;
    let mut has_read_offers = false;
    let mut only_held_up_are_left = false;
    for rank in [SeekerRank::Waiting, SeekerRank::Idle] {
        let mut next = Some(Key::new());
        let mut size = 8;
        while let Some(after) = next {
            let page = tx.scan(Seeker::in_rank(rank, &queue.name, size).after(after)).await?;
            next = page.next;
            size = PAGE.min(size * 8);
            for (seeker, session) in free_ones(tx, page.records).await? {
                if !std::mem::replace(&mut has_read_offers, true) {
                    *offered = on_offer(tx, &queue.name).await?;
                }
                if offered.len() >= room || budget == 0 {
                    return Ok(());
                }
                // A job that is held up by a claim can still go to that claim's holder.
                if only_held_up_are_left
                    && claims::owned_by(tx, session.id.as_str()).await?.is_empty()
                {
                    budget -= 1;
                    continue;
                }
                let mut search = Search::begin(tx, &session, queue, seeker.wish).await?;
                let found = first_not_on_offer(tx, &mut search, &session.id, offered).await?;
                let may_suit_another = search.left > 0 || queue.counts.landing > 0;
                budget = budget.saturating_sub(search.left + 1);
                match (found, search.look_again_at) {
                    (Some(job), _) => {
                        seekers::offer(tx, seeker, &job).await?;
                        offered.push(job);
                    }
                    (None, Some(at)) => queues::look_again(tx, &queue.name, at).await?,
                    (None, None) if may_suit_another => {}
                    (None, None) if tx.head.backlog.counts.held_up > 0 => {
                        only_held_up_are_left = true;
                    }
                    (None, None) => return Ok(()),
                }
            }
        }
    }
    Ok(())
}

/// Those of some seekers that are there and not busy, the ones that are calling just now first.
async fn free_ones(
    tx: &mut Tx<'_>,
    seekers: Vec<Seeker>,
) -> Result<Vec<(Seeker, Arc<SessionRecord>)>> {
    tx.prefetch(seekers.iter().map(|it| SessionRecord::at(&it.session)).collect::<Vec<_>>())
        .await?;
    let mut free = Vec::new();
    for seeker in seekers {
        let Some(session) = workers::if_able(tx, &seeker.session).await? else { continue };
        // One that waits for a job while it has another can do several at once.
        let most = if seeker.waits_until > Some(tx.now) { tx.limits.jobs_per_session } else { 1 };
        if workers::taken_by(tx, &session.id).await?.len() < most {
            free.push((seeker, session));
        }
    }
    free.sort_by_key(|(seeker, session)| {
        let is_waiting = seeker.waits_until > Some(tx.now);
        !is_waiting && sessions::signs(tx, session).presence(tx.limits) != Presence::Online
    });
    Ok(free)
}

async fn on_offer(tx: &mut Tx<'_>, queue: &str) -> Result<Vec<JobRecord>> {
    let seekers = tx.scan(Seeker::in_rank(SeekerRank::Offered, queue, OFFERS)).await?.records;
    let seqs: Vec<_> = seekers.iter().filter_map(|seeker| Some(seeker.offer?.job)).collect();
    tx.prefetch(seqs.iter().copied().map(JobRecord::at).collect::<Vec<_>>()).await?;
    let mut jobs = Vec::new();
    for seq in seqs {
        jobs.extend(tx.get::<JobRecord>(seq).await.or_skip()?);
    }
    Ok(jobs)
}

async fn first_not_on_offer(
    tx: &mut Tx<'_>,
    search: &mut Search<'_>,
    session: &SessionId,
    offered: &[JobRecord],
) -> Result<Option<JobRecord>> {
    let ignore_case = settings::current(tx).await?.ignore_case;
    let mut collisions = 0;
    while collisions < COLLISIONS
        && let Some(job) = search.next(tx).await?
    {
        if job.was_refused_to(session) || offered.iter().any(|other| other.seq == job.seq) {
            continue;
        }
        if !offered.iter().any(|other| search::collide(&job, other, ignore_case)) {
            return Ok(Some(job));
        }
        collisions += 1;
    }
    Ok(None)
}
