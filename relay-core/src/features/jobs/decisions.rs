//! What a job's author, its reviewer, or whoever is over them decides about it.

use relay_protocol::{DecideJob, Error, ErrorCode, JobDecision, JobReply, JobStatus};

use super::{
    editing, holding, life, machine::JobEvent, notes, records::JobRecord, showing, visibility,
    workers, writer,
};
use crate::{
    Result,
    frame::{Actor, Input, OrSkip, Rule, Tx, forbidden, guard},
    host::Action,
};

fn conflict(job: &JobRecord, problem: &str) -> Error {
    let conflict = Error::new(ErrorCode::Conflict, format!("job {} {problem}", job.name()));
    conflict.with(|details| details.version = Some(job.attempt))
}

/// Refuses a decision that may be about other work than is there now.
fn must_have_been_read(actor: &Actor, job: &JobRecord, decide: &DecideJob) -> Result<()> {
    if decide.attempt.is_some_and(|judged| judged != job.attempt) {
        return Err(conflict(job, "has been taken again since; read it again"));
    }
    if decide.status.is_some_and(|seen| seen != job.status) {
        return Err(conflict(job, &format!("is {} now; read it again", job.status)));
    }
    let latest = job.submission;
    let is_verdict = matches!(decide.decision, JobDecision::Accept | JobDecision::Revise);
    // Whoever sent the one before back cannot mean that one.
    let is_awaited = job.sent_back == Some((latest.saturating_sub(1), actor.session_id().cloned()));
    let is_attempts_only = decide.attempt.is_some() && latest == job.earlier_submissions + 1;
    let is_meant = match decide.submission {
        Some(read) => read == latest,
        None => !is_verdict || latest <= 1 || is_awaited || is_attempts_only,
    };
    if !is_meant {
        return Err(conflict(
            job,
            &format!("has been handed in again; read it, and name submission {latest}"),
        ));
    }
    Ok(())
}

/// Gives the claims of a job that is sent back to the session that handed it in, if it is there and
/// could take the job now. Says whether it did.
async fn return_to_taker(tx: &mut Tx<'_>, job: &JobRecord) -> Result<bool> {
    let Some(id) = &job.taker else { return Ok(false) };
    let Some(taker) = workers::if_able(tx, id).await? else { return Ok(false) };
    Ok(job.waiting_for.is_empty()
        && workers::taken_by(tx, id).await?.len() < tx.limits.jobs_per_session
        && holding::try_to_claim(tx, job, &taker).await?)
}

/// A job's parts are of no use without it.
async fn cancel_parts(tx: &mut Tx<'_>, actor: &Actor, job: &JobRecord) -> Result<()> {
    let mut parts = job.parts.clone();
    while let Some(id) = parts.pop() {
        if let Some(mut part) = visibility::by_id(tx, &id).await.or_skip()?
            && !part.status.is_finished()
        {
            part.note = Some(format!("It was a part of {}.", job.name()));
            life::apply(tx, &mut part, JobEvent::Cancel, Some(actor)).await?;
            parts.append(&mut part.parts);
        }
    }
    Ok(())
}

async fn must_be_allowed(
    tx: &mut Tx<'_>,
    actor: &Actor,
    job: &JobRecord,
    decision: JobDecision,
) -> Result<()> {
    let is_verdict = matches!(decision, JobDecision::Accept | JobDecision::Revise);
    if !is_verdict || !visibility::is_reviewer(tx, actor, job).await? {
        editing::must_be_in_charge(actor, job, decision.as_str())?;
    }
    let is_own_work = job.taker.is_some() && job.taker.as_ref() == actor.session_id();
    if decision == JobDecision::Accept && job.status == JobStatus::Submitted && is_own_work {
        return Err(forbidden(
            "no session accepts its own work; leave it to a reviewer or a person",
        ));
    }
    Ok(())
}

impl Rule for DecideJob {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("job_id", &self.job_id)?;
        input.optional("note", &mut self.note, input.limits.task_chars)?;
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<JobReply> {
        let mut job = visibility::find(tx, actor, &self.job_id).await?;
        let decision = self.decision;
        must_be_allowed(tx, actor, &job, decision).await?;
        let mut event = match decision {
            JobDecision::Accept => JobEvent::Accept,
            JobDecision::Revise => JobEvent::Revise,
            JobDecision::Cancel => JobEvent::Cancel,
            _ => JobEvent::Retry,
        };
        if !life::can(tx, &job, event) {
            let message =
                format!("job {} is {}, so you cannot {decision} it", job.name(), job.status);
            return Err(Error::new(ErrorCode::Conflict, message));
        }
        must_have_been_read(actor, &job, self)?;
        let goes_on = matches!(event, JobEvent::Revise | JobEvent::Retry)
            || event == JobEvent::Accept && job.to_land;
        if goes_on && visibility::is_orphan(tx, &job).await? {
            return Err(forbidden("its author was revoked; add it again as a job of your own"));
        }
        guard::ask(tx, actor.session_id(), &[], Action::JobDecision(self)).await?;

        let mut note = notes::draft(tx, actor.session_id(), &job, decision.as_str()).await?;
        note.text.clone_from(&self.note);
        // The notices of these quote the note as the decider's, so it must not be the worker's.
        if self.note.is_some() || matches!(event, JobEvent::Revise | JobEvent::Cancel) {
            job.note.clone_from(&self.note);
        }
        if event == JobEvent::Revise {
            note.evidence.clone_from(&job.evidence);
            job.sent_back = Some((job.submission, actor.session_id().cloned()));
            if !return_to_taker(tx, &job).await? {
                event = JobEvent::Reject;
            }
        }
        notes::add(tx, &mut job, note);
        if event == JobEvent::Retry {
            writer::must_have_room(tx)?;
            job.snoozed_until = None;
            job.backs_off_until = None;
            life::revive(tx, &mut job, event, Some(actor)).await?;
        } else {
            life::apply(tx, &mut job, event, Some(actor)).await?;
        }
        if event == JobEvent::Cancel {
            cancel_parts(tx, actor, &job).await?;
        }
        showing::reply(tx, actor, job).await
    }

    async fn replay(&self, tx: &mut Tx<'_>, actor: &Actor, reply: JobReply) -> Result<JobReply> {
        showing::refresh(tx, actor, reply).await
    }
}
