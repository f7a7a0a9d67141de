//! A job in a session's hands: its claims, and how it is lost and got back.

use relay_protocol::{
    AttemptEnd, Claim, ClaimEnd, ClaimMode, Error, ErrorCode, JobId, JobStatus, SessionId,
    SessionState,
};

use super::{life, machine::JobEvent, news, records::JobRecord, visibility, workers, writer};
use crate::{
    Result,
    features::{
        claims,
        claims::{Overlapping, records::ClaimRecord},
        holds,
        holds::machine::Loss,
        sessions,
        sessions::{records::SessionRecord, signs::Whereabouts},
    },
    frame::{OrSkip, Rewind, Timed, Tx, unless_damaged},
};

/// Claims a job's resources for a session, in place of the claims that the job has. Nothing may be
/// in their way.
pub(super) async fn claim(
    tx: &mut Tx<'_>,
    job: &JobRecord,
    holder: &SessionRecord,
) -> Result<Vec<Claim>> {
    let mut granted = Vec::new();
    if job.resources.is_empty() {
        return Ok(granted);
    }
    let had = claims::owned_by(tx, &ClaimRecord::owner_for(&job.id)).await?;
    let others = claims::owned_by(tx, holder.id.as_str()).await?.len();
    for resource in &job.resources {
        let claim = ClaimRecord {
            session: holder.id.clone(),
            resource: resource.clone(),
            mode: ClaimMode::Exclusive,
            guarded: true,
            reason: Some(job.title.clone()),
            hold: life::new_hold(tx, holder),
            fence: 0,
            job: Some(job.id.clone()),
        };
        let earlier = had.iter().find(|claim| claim.resource == *resource);
        let claim = claims::grant(tx, claim, earlier, others + granted.len()).await?;
        granted.push(claims::view(tx, claim, holder));
    }
    Ok(granted)
}

/// The first claim that keeps a session from a job.
pub(super) async fn rival(
    tx: &mut Tx<'_>,
    job: &JobRecord,
    session: &SessionId,
) -> Result<Option<ClaimRecord>> {
    let live = Overlapping::find(tx, &job.resources).await?;
    Ok(live.against(tx, session, &job.id).await?.first().copied().cloned())
}

/// Claims a job's resources if that can be done, and says whether it could.
pub(super) async fn try_to_claim(
    tx: &mut Tx<'_>,
    job: &JobRecord,
    holder: &SessionRecord,
) -> Result<bool> {
    if rival(tx, job, &holder.id).await?.is_some() {
        return Ok(false);
    }
    let before = tx.savepoint();
    match claim(tx, job, holder).await {
        Err(refusal) if is_refusal(&refusal) => {
            tx.roll_back(&before);
            Ok(false)
        }
        outcome => outcome.map(|_| true),
    }
}

/// Refuses a job to a caller that has outlived its session's process.
pub(super) fn must_be_there(session: &SessionRecord) -> Result<()> {
    if session.state == SessionState::Away {
        let message = "your session's process has ended, so the job would be lost; open again";
        return Err(Error::new(ErrorCode::Conflict, message));
    }
    Ok(())
}

/// Whether a cap or the host's guard is the cause.
pub(super) fn is_refusal(error: &Error) -> bool {
    matches!(error.code(), ErrorCode::Limit | ErrorCode::Forbidden)
}

/// Whether the job's last attempt was lost by this session, and could go on.
pub(super) async fn can_regain(
    tx: &mut Tx<'_>,
    job: &JobRecord,
    session: &SessionId,
) -> Result<bool> {
    Ok(job.last_end_by(session).is_some_and(life::can_be_regained)
        && life::can(tx, job, JobEvent::Regain)
        && !visibility::is_orphan(tx, job).await?)
}

pub(super) async fn regain(
    tx: &mut Tx<'_>,
    job: &mut JobRecord,
    session: &SessionId,
) -> Result<()> {
    job.taker = Some(session.clone());
    life::revive(tx, job, JobEvent::Regain, None).await
}

/// The jobs that a session has lost and could still get back, the latest last.
pub(super) async fn lost_by(tx: &mut Tx<'_>, session: &SessionId) -> Result<Vec<JobRecord>> {
    let mut jobs = Vec::new();
    for (seq, attempt) in workers::get(tx, session).await?.lost {
        if let Some(job) = tx.get::<JobRecord>(seq).await.or_skip()?
            && job.attempt == attempt
            && can_regain(tx, &job, session).await?
        {
            jobs.push(job);
        }
    }
    Ok(jobs)
}

/// A session that was taken for dead gets back what no other has taken, and the rest cost no attempt.
pub(crate) async fn make_amends(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<()> {
    let lost = workers::get(tx, &session.id).await?.lost;
    let cut_off_at = |job: &JobRecord, number| {
        let attempt = job.attempts.iter().find(|it| it.number == number)?;
        (attempt.end == Some(AttemptEnd::Died)).then_some(attempt.ended_at?)
    };
    let mut deaths = Vec::new();
    for (seq, number) in lost {
        let job = tx.get_shared::<JobRecord>(seq).await?;
        deaths.extend(job.and_then(|job| Some((cut_off_at(&job, number)?, seq, number))));
    }
    // Any before the last were deaths of other processes.
    let last = deaths.iter().map(|&(at, ..)| at).max();
    for (_, seq, number) in deaths.into_iter().filter(|&(at, ..)| Some(at) == last) {
        let mut job: JobRecord = tx.need(seq).await?;
        if job.attempt == number
            && can_regain(tx, &job, &session.id).await?
            && try_to_claim(tx, &job, session).await?
        {
            regain(tx, &mut job, &session.id).await?;
        } else {
            life::forgive(tx, (seq, number)).await?;
        }
    }
    Ok(())
}

pub(crate) async fn lose_all(tx: &mut Tx<'_>, session: &SessionId, loss: Loss) -> Result<()> {
    for mut job in workers::taken_by(tx, session).await? {
        unless_damaged!(tx, life::apply(tx, &mut job, JobEvent::Lose(loss), None));
    }
    Ok(())
}

/// Takes a job back because one of its claims was. That uses an attempt if its taker had gone.
pub(crate) async fn take_back(tx: &mut Tx<'_>, id: &JobId, reason: ClaimEnd) -> Result<()> {
    let Some(mut job) = visibility::by_id(tx, id).await.or_skip()? else { return Ok(()) };
    let (JobStatus::Taken, Some(taker)) = (job.status, &job.taker) else { return Ok(()) };
    let taker = tx.need_shared::<SessionRecord>(taker).await?;
    let loss = match sessions::whereabouts(tx, &taker) {
        _ if reason != ClaimEnd::TakenOver => Loss::TakenBack,
        Whereabouts::Left => Loss::Left,
        Whereabouts::Died => Loss::Died,
        _ => Loss::Silent,
    };
    life::apply(tx, &mut job, JobEvent::Lose(loss), None).await
}

/// The job that a session holds, if it holds just one.
pub(crate) async fn job_in_hand(tx: &mut Tx<'_>, session: &SessionId) -> Result<Option<JobId>> {
    Ok(match workers::taken_by(tx, session).await?.as_slice() {
        [job] => Some(job.id.clone()),
        _ => None,
    })
}

/// Reminds a session whose turn is ending of each job that it holds, once in an attempt.
pub(crate) async fn remind(tx: &mut Tx<'_>, session: &SessionId) -> Result<()> {
    for mut job in workers::taken_by(tx, session).await? {
        if !std::mem::replace(&mut job.is_taker_reminded, true) {
            let what = format!(
                "is still yours, at attempt {}. Submit it if it is done. If you cannot go on, fail, \
                 block, snooze or release it.",
                job.attempt
            );
            news::tell_holder(tx, &job, "reminder", &what).await?;
            writer::store_quietly(tx, &job).await?;
        }
    }
    Ok(())
}

impl Timed for JobRecord {
    /// Activity renews a hold without touching the job, so its end is only worked out here.
    async fn on_due(mut self, tx: &mut Tx<'_>) -> Result<()> {
        let (Some(hold), Some(taker)) = (self.hold, &self.taker) else {
            return life::apply(tx, &mut self, JobEvent::Settle, None).await;
        };
        match holds::review(tx, hold, taker, tx.limits.job_patience()).await? {
            Ok(hold) => writer::store_quietly(tx, &Self { hold: Some(hold), ..self }).await,
            Err(loss) => life::apply(tx, &mut self, JobEvent::Lose(loss), None).await,
        }
    }

    fn rewind(&mut self, rewind: Rewind) {
        self.hold.iter_mut().for_each(|hold| holds::rewind(hold, rewind));
        let put_off = self.snoozed_until.iter_mut().chain(&mut self.backs_off_until);
        put_off.for_each(|at| rewind.apply(at));
    }
}
