//! Sessions whose take found nothing, and what they have been offered.

use std::time::Duration;

use relay_protocol::{EventKind, SessionId};

use super::{
    queue_records::{Offer, Seeker, SeekerRank, Wish},
    queues,
    records::JobRecord,
};
use crate::{
    Result,
    features::mail::{topics, topics::Topic},
    frame::{Rewind, Timed, Tx},
    limits::seconds,
    text::quote,
    view::Record,
};

/// The queues that one session waits on. Past that, the one that it has waited on longest goes.
const QUEUES: usize = 16;
/// How long a take that is waiting has to take up an offer.
const ANSWER_TIME: Duration = Duration::from_secs(5);

async fn of_session(tx: &mut Tx<'_>, session: &SessionId) -> Result<Vec<Seeker>> {
    if tx.head.backlog.seekers == 0 {
        return Ok(Vec::new());
    }
    Ok(tx.scan(Seeker::under(session, QUEUES)).await?.records)
}

pub(super) async fn find(
    tx: &mut Tx<'_>,
    session: &SessionId,
    queue: &str,
) -> Result<Option<Seeker>> {
    Ok(of_session(tx, session).await?.into_iter().find(|seeker| seeker.queue == queue))
}

/// A take has answered the notice that a seeker was sent, which would otherwise end its next wait
/// at once.
async fn remove(tx: &mut Tx<'_>, seeker: &Seeker) -> Result<()> {
    if seeker.offer.is_some() {
        topics::acknowledge(tx, &seeker.session, &Topic::Offer(&seeker.queue)).await?;
        queues::stir(tx, &seeker.queue);
    }
    tx.remove(seeker);
    tx.head.backlog.seekers = tx.head.backlog.seekers.saturating_sub(1);
    Ok(())
}

/// Puts a session at the end of a queue's line, unless it is in it.
pub(super) async fn join(
    tx: &mut Tx<'_>,
    session: &SessionId,
    queue: &str,
    wish: Wish,
    wait: Option<Duration>,
) -> Result<()> {
    let own = of_session(tx, session).await?;
    let mut since = tx.now;
    match own.iter().find(|seeker| seeker.queue == queue) {
        Some(seeker) => {
            // A wait repeats its take, and should not write each time.
            let waits_as_long = match (seeker.waits_until, wait) {
                (Some(until), Some(wait)) => until > tx.now + wait / 2,
                (until, wait) => until.is_none() && wait.is_none(),
            };
            match seeker.offer {
                None if waits_as_long && seeker.wish == wish => return Ok(()),
                None => since = seeker.since,
                Some(_) => {}
            }
            remove(tx, seeker).await?;
        }
        None if own.len() < QUEUES => {}
        None => {
            if let Some(oldest) = own.iter().min_by_key(|seeker| seeker.since) {
                remove(tx, oldest).await?;
            }
        }
    }
    let waits_until = wait.map(|wait| tx.now + wait);
    let session = session.clone();
    tx.put(Seeker { session, queue: queue.to_owned(), since, wish, waits_until, offer: None });
    tx.head.backlog.seekers = tx.head.backlog.seekers.saturating_add(1);
    Ok(())
}

/// A session has taken a job of this queue. What it was offered in others goes to someone else.
pub(super) async fn leave(tx: &mut Tx<'_>, session: &SessionId, queue: &str) -> Result<()> {
    for seeker in of_session(tx, session).await? {
        if seeker.queue == queue {
            remove(tx, &seeker).await?;
            // Another of its takes may be asleep, which no offer has woken, and must get in line again.
            if seeker.offer.is_none() && seeker.waits_until > Some(tx.now) {
                tx.emit(EventKind::JobOffered { session_id: seeker.session, job_id: None });
            }
        } else if seeker.offer.is_some() && seeker.waits_until.is_none() {
            withdraw(tx, seeker).await?;
        }
    }
    Ok(())
}

pub(crate) async fn leave_all(tx: &mut Tx<'_>, session: &SessionId) -> Result<()> {
    for seeker in of_session(tx, session).await? {
        topics::withdraw(tx, session, &Topic::Offer(&seeker.queue)).await?;
        queues::stir(tx, &seeker.queue);
        remove(tx, &seeker).await?;
    }
    Ok(())
}

/// Tells a seeker of a job, which no other hears of for a while.
pub(super) async fn offer(tx: &mut Tx<'_>, mut seeker: Seeker, job: &JobRecord) -> Result<()> {
    seeker.waits_until.take_if(|until| *until <= tx.now);
    let mut time = seconds(tx.limits.job_offer_seconds.max(1));
    if seeker.waits_until.is_some() {
        time = time.min(ANSWER_TIME);
        let session_id = seeker.session.clone();
        tx.emit(EventKind::JobOffered { session_id, job_id: Some(job.id.clone()) });
    } else {
        let text = format!(
            "Job {} {} is ready in the queue {}. Take it if you are free.",
            job.name(),
            quote(&job.title),
            quote(&job.queue)
        );
        topics::tell(tx, &seeker.session, &Topic::Offer(&job.queue), text).await?;
    }
    tx.put(Seeker { offer: Some(Offer { job: job.seq, until: Some(tx.now + time) }), ..seeker });
    Ok(())
}

/// Takes an offer back. A seeker that has seen its notice and not come is told of no more.
async fn withdraw(tx: &mut Tx<'_>, seeker: Seeker) -> Result<()> {
    let topic = Topic::Offer(&seeker.queue);
    let is_unseen = topics::queued(tx, &seeker.session, &topic).await?.is_some();
    topics::withdraw(tx, &seeker.session, &topic).await?;
    queues::stir(tx, &seeker.queue);
    // One that has only just been told may have found the job gone, and be waiting for the next.
    if is_unseen || seeker.offer.is_some_and(|offer| offer.until.is_some()) {
        tx.put(Seeker { offer: None, ..seeker });
        return Ok(());
    }
    remove(tx, &seeker).await
}

/// A job can no longer be taken.
pub(super) async fn withdraw_job(tx: &mut Tx<'_>, job: &JobRecord) -> Result<()> {
    if tx.head.backlog.seekers > 0 {
        for seeker in tx.scan_all(Seeker::by(Seeker::BY_JOB, job.seq, 32)).await?.records {
            withdraw(tx, seeker).await?;
        }
    }
    Ok(())
}

/// Nothing can be taken from a queue.
pub(super) async fn withdraw_queue(tx: &mut Tx<'_>, queue: &str) -> Result<()> {
    for seeker in tx.scan_all(Seeker::in_rank(SeekerRank::Offered, queue, 32)).await?.records {
        withdraw(tx, seeker).await?;
    }
    Ok(())
}

/// A session has gone, and others should not wait for it.
pub(crate) async fn pass_offers_on(tx: &mut Tx<'_>, session: &SessionId) -> Result<()> {
    for seeker in of_session(tx, session).await? {
        queues::stir(tx, &seeker.queue);
        if seeker.offer.is_some() {
            withdraw(tx, seeker).await?;
        }
    }
    Ok(())
}

/// A session is back or free again, and was passed over for whatever became ready meanwhile.
pub(crate) async fn stir(tx: &mut Tx<'_>, session: &SessionId) -> Result<()> {
    for seeker in of_session(tx, session).await? {
        queues::stir(tx, &seeker.queue);
    }
    Ok(())
}

impl Timed for Seeker {
    /// Its offer has not been taken up, so another is told.
    async fn on_due(mut self, tx: &mut Tx<'_>) -> Result<()> {
        queues::stir(tx, &self.queue);
        if self.waits_until.take().is_some() {
            self.offer = None;
            self.since = tx.now;
        }
        self.offer.iter_mut().for_each(|offer| offer.until = None);
        tx.put(self);
        Ok(())
    }

    fn rewind(&mut self, rewind: Rewind) {
        if let Some(Offer { until: Some(until), .. }) = &mut self.offer {
            rewind.apply(until);
        }
    }
}
