//! Carrying out what [`machine::next`] says of an event. Every change of a job's status comes here, but for
//! that between waiting and ready while a plan is stored or an outcome is passed on.

use std::time::Duration;

use relay_protocol::{
    Attempt, AttemptEnd, ClaimEnd, Error, ErrorCode, JobStatus, Spend, Timestamp,
    UserQuestionState, make,
};

use super::{
    dependents, lines, machine,
    machine::{Effect, JobEvent},
    news,
    queue_records::AttemptRef,
    records::JobRecord,
    seekers, visibility, workers, writer,
};
use crate::{
    Result,
    features::{
        claims,
        claims::records::ClaimRecord,
        holds,
        holds::machine::{Hold, Loss},
        mail::{topics, topics::Topic},
        sessions::{liveness, records::SessionRecord},
        user_questions,
    },
    frame::{Actor, Tx},
    limits::seconds,
};

/// How many of a job's latest attempts are kept.
const ATTEMPTS: usize = 50;
const LONGEST_BACK_OFF: Duration = Duration::from_secs(3_600);

pub(super) fn can(tx: &Tx<'_>, job: &JobRecord, event: JobEvent) -> bool {
    machine::next(job.state(tx.now, tx.limits), event).is_some()
}

/// Moves a job on, and stores it with whatever else the caller has changed in it.
///
/// For an event that gives the job to someone, the caller names its taker and grants its claims.
pub(super) async fn apply(
    tx: &mut Tx<'_>,
    job: &mut JobRecord,
    event: JobEvent,
    by: Option<&Actor>,
) -> Result<()> {
    let before = tx.need_shared::<JobRecord>(job.seq).await?;
    let Some((status, effects)) = machine::next(job.state(tx.now, tx.limits), event) else {
        let message = format!("job {} is {}, so that cannot be done to it", job.name(), job.status);
        return Err(Error::new(ErrorCode::Conflict, message));
    };
    let taker = job.taker.clone();
    for &effect in &effects {
        change(tx, job, effect, event).await?;
    }
    enter(tx, job, status).await?;
    writer::store(tx, job).await?;

    let acting = by.and_then(Actor::session_id);
    news::follow(tx, Some(&before), job).await?;
    if let Some(taker) = taker.filter(|taker| Some(taker) != acting)
        && effects.contains(&Effect::TellTaker)
    {
        Box::pin(news::tell_taker(tx, &taker, job, event, by)).await?;
    }
    if effects.contains(&Effect::TellAuthor) {
        news::tell_author(tx, job, acting).await?;
    }
    if job.outlook() != before.outlook() {
        dependents::pass_on(tx, job, 0).await?;
    }
    Ok(())
}

/// Gives a job its status, and ends what it had only under the old one.
async fn enter(tx: &mut Tx<'_>, job: &mut JobRecord, status: JobStatus) -> Result<()> {
    if matches!(job.status, JobStatus::Ready | JobStatus::Landing) {
        lines::leave(tx, job).await?;
    }
    if status != JobStatus::Blocked
        && let Some(question) = job.blocked_on.take()
    {
        user_questions::follow(tx, &question, UserQuestionState::Cancelled).await?;
    }
    if status.is_finished() && !job.status.is_finished() {
        dependents::untie(tx, job);
        let backlog = &mut tx.head.backlog;
        backlog.last_ending = backlog.last_ending.max(backlog.last_job).saturating_add(1);
        job.ending = Some(backlog.last_ending);
    }
    if matches!(status, JobStatus::Waiting | JobStatus::Ready | JobStatus::Blocked)
        || status.is_finished() && status != JobStatus::Done
    {
        job.taker = None;
    }
    job.status = status;
    Ok(())
}

/// An event that may start a job again which has ended. The job must first know how those that it
/// comes after stand now.
pub(super) async fn revive(
    tx: &mut Tx<'_>,
    job: &mut JobRecord,
    event: JobEvent,
    by: Option<&Actor>,
) -> Result<()> {
    let revives = job.status == JobStatus::Failed || event == JobEvent::Retry;
    if revives {
        dependents::tie(tx, job, &[]).await?;
    }
    apply(tx, job, event, by).await
}

async fn change(
    tx: &mut Tx<'_>,
    job: &mut JobRecord,
    effect: Effect,
    event: JobEvent,
) -> Result<()> {
    match effect {
        Effect::BeginAttempt => {
            job.attempt = job.attempt.saturating_add(1);
            job.earlier_submissions = job.submission;
            hold(tx, job).await?;
        }
        Effect::ResumeAttempt => {
            refund(job, job.attempt);
            hold(tx, job).await?;
        }
        Effect::EndAttempt(end) => end_attempt(tx, job, end).await?,
        Effect::CountFailure => {
            job.failures = job.failures.saturating_add(1);
            job.attempts.last_mut().into_iter().for_each(|last| last.counts = true);
        }
        Effect::Refund(attempt) => refund(job, attempt),
        Effect::RefundAll => {
            job.failures = 0;
            job.attempts.iter_mut().for_each(|attempt| attempt.counts = false);
        }
        Effect::BackOff => {
            let first = seconds(tx.limits.job_backoff_seconds);
            let grown = first * 4_u32.pow(job.failures.saturating_sub(1).min(8));
            job.backs_off_until = Some(tx.now + grown.min(LONGEST_BACK_OFF.max(first)));
        }
        Effect::MarkAccepted => job.accepted = true,
        Effect::ForgetAcceptance => job.accepted = false,
        Effect::FreeClaims => {
            let reason = match event {
                JobEvent::Lose(Loss::Silent | Loss::TimedOut) => ClaimEnd::Expired,
                JobEvent::Lose(Loss::Closed) => ClaimEnd::Closed,
                _ => ClaimEnd::Released,
            };
            if !job.resources.is_empty() {
                claims::end_all(tx, &ClaimRecord::owner_for(&job.id), reason).await?;
            }
        }
        // These come once the job is stored.
        Effect::TellTaker | Effect::TellAuthor => {}
    }
    Ok(())
}

fn refund(job: &mut JobRecord, number: u64) {
    if let Some(attempt) = job.attempts.iter_mut().find(|it| it.number == number && it.counts) {
        attempt.counts = false;
        job.failures = job.failures.saturating_sub(1);
    }
}

pub(super) fn new_hold(tx: &Tx<'_>, taker: &SessionRecord) -> Hold {
    let patience = tx.limits.job_patience();
    Hold::new(tx.now, holds::holder(tx, taker), patience, seconds(tx.limits.attempt_seconds))
}

/// Opens the present attempt in the history, or opens it again.
pub(crate) fn open_attempt(job: &mut JobRecord, taker: &SessionRecord, now: Timestamp) {
    match job.attempts.last_mut() {
        Some(last) if last.number == job.attempt => (last.ended_at, last.end) = (None, None),
        _ => job.attempts.push(make!(Attempt {
            number: job.attempt,
            worker: Some(taker.id.clone()),
            handle: Some(taker.handle.clone()),
            started_at: now,
            ended_at: None,
            end: None,
            counts: false,
            usage: Spend::default(),
        })),
    }
    job.attempts.drain(..job.attempts.len().saturating_sub(ATTEMPTS));
}

async fn hold(tx: &mut Tx<'_>, job: &mut JobRecord) -> Result<()> {
    let Some(taker) = &job.taker else { return Ok(()) };
    let taker = tx.need_shared::<SessionRecord>(taker).await?;
    open_attempt(job, &taker, tx.now);
    job.hold = Some(new_hold(tx, &taker));
    job.given_at_restart = taker.restarts;
    job.is_taker_reminded = false;
    job.snoozed_until = None;
    job.backs_off_until = None;
    liveness::watch(tx, &taker).await?;
    holds::regained(tx, &taker.id, job.id.as_str()).await
}

async fn end_attempt(tx: &mut Tx<'_>, job: &mut JobRecord, end: AttemptEnd) -> Result<()> {
    let worked = job.hold.take().map(|hold| tx.now.since(hold.since)).unwrap_or_default();
    job.seconds = job.seconds.saturating_add(worked.as_secs());
    if let Some(last) = job.attempts.last_mut() {
        last.ended_at = Some(tx.now);
        last.end = Some(end);
    }
    let Some(taker) = &job.taker else { return Ok(()) };
    if can_be_regained(end) {
        workers::note_loss(tx, taker, job).await?;
        tx.lost_jobs.push((job.id.clone(), taker.clone(), end));
    } else {
        workers::move_on(tx, taker).await?;
    }
    topics::withdraw(tx, taker, &Topic::Job(&job.id)).await?;
    seekers::stir(tx, taker).await
}

/// Whether an attempt that ended so goes on if its worker turns up again.
pub(super) fn can_be_regained(end: AttemptEnd) -> bool {
    matches!(end, AttemptEnd::Left | AttemptEnd::Died | AttemptEnd::Silent | AttemptEnd::TimedOut)
}

/// Takes a failure off a job's account, if it is still on it.
pub(super) async fn forgive(tx: &mut Tx<'_>, (seq, number): AttemptRef) -> Result<()> {
    let Some(mut job) = tx.get::<JobRecord>(seq).await? else { return Ok(()) };
    let counts = job.attempts.iter().any(|attempt| attempt.number == number && attempt.counts);
    if counts && !visibility::is_orphan(tx, &job).await? {
        job.backs_off_until = None;
        revive(tx, &mut job, JobEvent::Forgive(number), None).await?;
    }
    Ok(())
}
