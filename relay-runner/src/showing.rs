//! What is left on a job for the people who follow it, who may not have its repository or its log.

use relay_core::{ErrorCode, JobStep, NewAttachment, Secrets, StepJob, worker::Assignment};

use crate::{Result, brief::Feedback, landing::Refusal};

/// The longest diff that is attached.
pub(crate) const DIFF_BYTES: usize = 1 << 20;

/// A job has room for only so many attachments, and its work goes on without this one.
async fn attach(job: &Assignment, step: StepJob, name: &str, text: String) -> Result<()> {
    let attachment = NewAttachment::new(name, text).secrets(Secrets::Redact);
    match job.make(step.clone().attachments([attachment])).await {
        Err(full) if matches!(full.code(), ErrorCode::Limit | ErrorCode::Invalid) => {
            let said = step.note.clone().unwrap_or_default();
            let note = format!("{said} There was no room to attach {name}.");
            job.make(step.note(note.trim_start())).await?
        }
        made => made?,
    };
    Ok(())
}

/// Shows a reviewer the work that is about to be handed in.
pub(crate) async fn work(job: &Assignment, diff: String) -> Result<()> {
    let text = match diff.len() {
        0 => "Nothing has changed.".to_owned(),
        1..=DIFF_BYTES => diff,
        _ => "The changes are too long to attach. Read them on the job's branch.".to_owned(),
    };
    attach(job, job.step(JobStep::Progress), "work.diff", text).await
}

/// Says why work cannot land, and returns that for its agent.
pub(crate) async fn refusal(job: &Assignment, refusal: Refusal) -> Result<Feedback> {
    let (note, name, text) = match &refusal {
        Refusal::CheckFailed(output) => ("The check failed.", "check-failed.log", output.clone()),
        Refusal::Conflict(files) => {
            ("It conflicts with work that has landed.", "conflicts.txt", files.join("\n"))
        }
    };
    attach(job, job.step(JobStep::Progress).note(note), name, text).await?;
    Ok(refusal.into())
}
