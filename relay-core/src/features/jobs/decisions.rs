//! What a job's author, or whoever is over them, decides about it.

use relay_protocol::{
    ClaimEnd, DecideJob, Error, ErrorCode, JobDecision, JobReply, JobStatus, SessionState,
};

use super::{
    dependents, holding, listing, machine, moving, news, orphans, records::JobRecord, visibility,
};
use crate::{
    Result,
    features::{
        claims::LiveClaims, mail, mail::Exemption, sessions, sessions::records::SessionRecord,
    },
    frame::{Actor, Input, Rule, Tx, forbidden, guard},
    host::Action,
    text::quote,
};

/// The session that handed a job in, if it is there and could take it now.
async fn able_taker(tx: &mut Tx<'_>, job: &JobRecord) -> Result<Option<SessionRecord>> {
    let Some(id) = &job.taker else { return Ok(None) };
    let Some(taker) = tx.get::<SessionRecord>(id).await? else { return Ok(None) };
    let is_able = taker.state == SessionState::Open
        && !sessions::is_dead(tx, &taker)
        && listing::taken_by(tx, id).await?.len() < tx.limits.jobs_per_session
        && (job.resources.is_empty()
            || LiveClaims::load(tx).await?.in_the_way(id, &job.resources).is_none());
    Ok(is_able.then_some(taker))
}

/// Gives work back to its taker, in the same attempt, or else to whoever takes it next.
async fn send_back(tx: &mut Tx<'_>, actor: &Actor, job: &mut JobRecord) -> Result<()> {
    let acting = actor.session_id();
    let Some(taker) = able_taker(tx, job).await? else {
        return dependents::move_to(tx, job, JobStatus::Ready, ClaimEnd::Released, acting).await;
    };
    holding::give(tx, job, &taker).await?;
    if acting != Some(&taker.id) {
        let note =
            job.note.as_ref().map(|note| format!(" Note: {}", quote(note))).unwrap_or_default();
        let text = format!(
            "Job {} {} was sent back, and is yours again at attempt {}.{note}",
            job.id,
            quote(&job.title),
            job.attempt
        );
        mail::notify_from(tx, actor, &taker.id, text).await?;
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
        if !visibility::is_in_charge(actor, &job) {
            return Err(forbidden(format!(
                "only its author, or a person over them, can {decision} a job"
            )));
        }
        let Some(status) = machine::decide(job.status, decision) else {
            let message = format!("job {} is {}, so you cannot {decision} it", job.id, job.status);
            return Err(Error::new(ErrorCode::Conflict, message));
        };
        if self.attempt.is_some_and(|judged| judged != job.attempt) {
            let message = format!("job {} has been taken again since; read it again", job.id);
            let conflict = Error::new(ErrorCode::Conflict, message);
            return Err(conflict.with(|details| details.version = Some(job.attempt)));
        }
        if !status.is_finished() && orphans::is_orphan(tx, &job).await? {
            return Err(forbidden("its author was revoked; add it again as a job of your own"));
        }
        guard::ask(tx, actor.session_id(), &[], Action::JobDecision(self)).await?;
        job.note = self.note.clone().or(job.note);
        if decision == JobDecision::Revise {
            send_back(tx, actor, &mut job).await?;
            return listing::reply(tx, actor, job).await;
        }
        if decision == JobDecision::Retry {
            moving::must_have_room(tx)?;
            job.failures = 0;
        }
        let acting = actor.session_id();
        let at_work = if job.status == JobStatus::Taken { job.taker.clone() } else { None };
        dependents::move_to(tx, &mut job, status, ClaimEnd::Released, acting).await?;
        if let Some(taker) = at_work.filter(|taker| acting != Some(taker)) {
            let note = news::quoting("Note", self.note.as_ref());
            let text = format!(
                "Job {} {} was cancelled; stop work on it.{note}",
                job.id,
                quote(&job.title)
            );
            mail::notify(tx, &taker, text, Exemption::Job).await?;
        }
        listing::reply(tx, actor, job).await
    }
}
