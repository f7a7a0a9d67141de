//! What a taker does with its job.

use relay_protocol::{
    ClaimEnd, Error, ErrorCode, JobReply, JobStatus, JobStep, NewAttachment, StepJob,
};

use super::{dependents, holding, listing, moving, records::JobRecord, visibility};
use crate::{
    Result,
    features::{attachments, attachments::records::AttachmentOwner},
    frame::{Actor, Input, Rule, Tx, forbidden, guard},
    host::Action,
};

/// Refuses a step that is not of the job's present attempt.
fn must_be_current(job: &JobRecord, attempt: u64) -> Result<()> {
    if job.status == JobStatus::Taken && job.attempt == attempt {
        return Ok(());
    }
    let message = format!(
        "job {} is {} at attempt {}, so attempt {attempt} is not yours to step; stop work on it",
        job.id, job.status, job.attempt
    );
    Err(Error::new(ErrorCode::Conflict, message)
        .with(|details| details.version = Some(job.attempt)))
}

fn attach(tx: &mut Tx<'_>, job: &mut JobRecord, new: &[NewAttachment]) -> Result<()> {
    let max = tx.limits.job_attachments;
    if !new.is_empty() && job.attachments.len() + new.len() > max {
        let message = format!("a job has at most {max} attachments in all; go on without these");
        return Err(Error::new(ErrorCode::Limit, message));
    }
    let stored = attachments::store(tx, new, || AttachmentOwner::Job(job.id.clone()))?;
    job.attachments.extend(stored);
    Ok(())
}

impl Rule for StepJob {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("job_id", &self.job_id)?;
        input.optional("note", &mut self.note, input.limits.task_chars)?;
        input.optional("evidence", &mut self.evidence, input.limits.evidence_chars)?;
        if self.evidence.is_none() && self.step == JobStep::Submit {
            return Err(Error::invalid(
                "evidence",
                "is needed to submit: say what shows it is done",
            ));
        }
        input.data(&mut self.data)?;
        input.attachments(&mut self.attachments)?;
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<JobReply> {
        let mut job = visibility::find(tx, actor, &self.job_id).await?;
        must_be_current(&job, self.attempt)?;
        let own = actor.session_id();
        if job.taker.as_ref() != own {
            return Err(forbidden("only its taker steps a job"));
        }
        guard::ask(tx, own, &[], Action::JobStep(self)).await?;
        job.note = self.note.clone().or(job.note);
        job.evidence = self.evidence.clone().or(job.evidence);
        job.output = self.data.clone().or(job.output);
        attach(tx, &mut job, &self.attachments)?;
        let reason = ClaimEnd::Released;
        match self.step {
            JobStep::Submit => {
                let status = if job.review { JobStatus::Submitted } else { JobStatus::Done };
                dependents::move_to(tx, &mut job, status, reason, own).await?;
            }
            JobStep::Fail => holding::use_up_attempt(tx, &mut job, reason, own).await?,
            JobStep::Release => {
                dependents::move_to(tx, &mut job, JobStatus::Ready, reason, own).await?;
            }
            _ => moving::store(tx, &mut job),
        }
        listing::reply(tx, actor, job).await
    }
}
