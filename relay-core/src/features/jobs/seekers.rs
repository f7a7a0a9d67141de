//! Sessions whose take found nothing, and telling them when there is something.

use std::collections::BTreeSet;

use relay_protocol::{EventKind, JobId, JobStatus, Reach, ReceiptState, SessionId};

use super::{
    records::{JobRecord, Seeker},
    visibility,
};
use crate::{
    Result,
    features::{
        claims::{LiveClaims, resource},
        mail,
        mail::{Exemption, receipts},
        sessions,
        sessions::records::SessionRecord,
        settings,
    },
    frame::{OrSkip, PAGE, Tx},
    limits::seconds,
    port::Key,
    text::quote,
    view::Record,
};

/// The queues that one session waits on. Past that, the one that it has waited on longest goes.
const QUEUES: usize = 16;

/// How many of a line are loaded at first. The first in it can nearly always take the job.
const FRONT: usize = 4;

fn remove(tx: &mut Tx<'_>, seeker: &Seeker) {
    tx.delete::<Seeker>((&seeker.session, &seeker.queue));
    let seekers = &mut tx.head.backlog.seekers;
    *seekers = seekers.saturating_sub(1);
}

async fn of_session(tx: &mut Tx<'_>, session: &SessionId) -> Result<Vec<Seeker>> {
    if tx.head.backlog.seekers == 0 {
        return Ok(Vec::new());
    }
    Ok(tx.scan(Seeker::under(session, QUEUES)).await?.records)
}

/// Takes a session out of a queue's line. Its take has answered the notice that it was sent, which
/// would otherwise end its next wait at once.
pub(super) async fn leave(tx: &mut Tx<'_>, session: &SessionId, queue: &str) -> Result<()> {
    if tx.head.backlog.seekers == 0 {
        return Ok(());
    }
    let Some(seeker) = tx.get::<Seeker>((session, queue)).await? else { return Ok(()) };
    if let Some(notice) = &seeker.notice
        && let Some(receipt) = receipts::find(tx, session, notice).await.or_skip()?
    {
        receipts::advance(tx, receipt, ReceiptState::Acknowledged).await?;
    }
    remove(tx, &seeker);
    Ok(())
}

/// Puts a session at the end of a queue's line, unless it is in it.
pub(super) async fn join(tx: &mut Tx<'_>, session: &SessionId, queue: &str) -> Result<()> {
    let own = of_session(tx, session).await?;
    match own.iter().find(|seeker| seeker.queue == queue) {
        Some(seeker) if seeker.notice.is_none() => return Ok(()),
        Some(_) => leave(tx, session, queue).await?,
        None => {
            let oldest = own.iter().min_by_key(|seeker| seeker.since);
            if own.len() >= QUEUES
                && let Some(oldest) = oldest
            {
                remove(tx, oldest);
            }
        }
    }
    tx.put(Seeker {
        session: session.clone(),
        queue: queue.to_owned(),
        since: tx.now,
        notice: None,
    });
    let seekers = &mut tx.head.backlog.seekers;
    *seekers = seekers.saturating_add(1);
    Ok(())
}

pub(crate) async fn leave_all(tx: &mut Tx<'_>, session: &SessionId) -> Result<()> {
    for seeker in of_session(tx, session).await? {
        remove(tx, &seeker);
    }
    Ok(())
}

/// The session that has waited longest of those that are there and could take this job.
async fn first_able(tx: &mut Tx<'_>, job: &JobRecord) -> Result<Option<Seeker>> {
    let mut live = None;
    let mut after = Key::new();
    for size in std::iter::once(FRONT).chain(std::iter::repeat(PAGE)) {
        let page = tx.scan(Seeker::by(Seeker::IN_LINE, &job.queue, size).after(after)).await?;
        for seeker in page.records {
            let Some(session) = tx.get_shared::<SessionRecord>(&seeker.session).await.or_skip()?
            else {
                continue;
            };
            if sessions::signs(tx, &session).reach(tx.limits) == Reach::Ended
                || !visibility::is_open_to(tx, job, &session).await.or_skip()?
            {
                continue;
            }
            if live.is_none() && !job.resources.is_empty() {
                live = Some(LiveClaims::load(tx).await?);
            }
            if live
                .as_ref()
                .is_none_or(|live| live.in_the_way(&session.id, &job.resources).is_none())
            {
                return Ok(Some(seeker));
            }
        }
        let Some(next) = page.next else { break };
        after = next;
    }
    Ok(None)
}

/// Tells one seeker of a ready job, and sets the job's timer to tell another.
pub(super) async fn offer(tx: &mut Tx<'_>, mut job: JobRecord) -> Result<()> {
    if job.status != JobStatus::Ready || tx.head.backlog.seekers == 0 {
        return Ok(());
    }
    let Some(mut seeker) = first_able(tx, &job).await? else { return Ok(()) };
    let text = format!(
        "Job {} {} is ready in the queue {}. Take it if you are free.",
        job.id,
        quote(&job.title),
        quote(&job.queue)
    );
    seeker.notice = Some(mail::notify(tx, &seeker.session, text, Exemption::ReadyJob).await?);
    tx.put(seeker);
    let again = tx.now + seconds(tx.limits.job_offer_seconds.max(1));
    job.due_at = Some(again);
    tx.put(job);
    Ok(())
}

/// The ready jobs, of queues that have a line, that needed one of these resources.
async fn needing(tx: &mut Tx<'_>, freed: &[String]) -> Result<Vec<JobId>> {
    let line = tx.scan_all(Seeker::by(Seeker::IN_LINE, (), PAGE)).await?.records;
    let queues: BTreeSet<_> = line.into_iter().map(|seeker| seeker.queue).collect();
    let ignore_case = settings::current(tx).await?.ignore_case;
    let was_held =
        |wanted: &String| freed.iter().any(|it| resource::overlap(wanted, it, ignore_case));
    let mut found = Vec::new();
    for queue in &queues {
        let ready = tx.scan(JobRecord::by(JobRecord::READY, queue, tx.limits.job_search)).await?;
        let needed = ready.records.into_iter().filter(|job| job.resources.iter().any(was_held));
        found.extend(needed.map(|job| job.id));
    }
    Ok(found)
}

/// Offers the jobs that the events just staged have made ready, or have freed the resources of.
///
/// It comes after the whole rule, so that it sees who has gone and what is held as they end up.
pub(crate) async fn follow_events(tx: &mut Tx<'_>) -> Result<()> {
    let mut jobs = Vec::new();
    let mut freed = Vec::new();
    for event in &tx.events {
        match event {
            EventKind::JobChanged { job_id, status: JobStatus::Ready, .. } => {
                jobs.push(job_id.clone());
            }
            EventKind::ClaimEnded { resource, .. } => freed.push(resource.clone()),
            _ => {}
        }
    }
    if !freed.is_empty() {
        jobs.extend(needing(tx, &freed).await?);
    }
    let mut offered = BTreeSet::new();
    for id in jobs.iter().filter(|&id| offered.insert(id)) {
        let job = visibility::need(tx, id).await?;
        offer(tx, job).await?;
    }
    Ok(())
}

/// A seeker is back, and was passed over for whatever became ready while it was away.
pub(crate) async fn catch_up(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<()> {
    for seeker in of_session(tx, &session.id).await?.iter().filter(|it| it.notice.is_none()) {
        let ready = JobRecord::by(JobRecord::READY, &seeker.queue, tx.limits.job_search);
        for job in tx.scan(ready).await?.records.into_iter().filter(|job| job.due_at.is_none()) {
            offer(tx, job).await?;
        }
    }
    Ok(())
}
