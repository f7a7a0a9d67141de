//! Questions for a person about a job. The answer stays with the job, for whoever has it.

use relay_protocol::{
    AskUser, JobAnswer, JobStatus, SessionId, StepJob, UserQuestion, UserQuestionState, make,
};

use super::{life, machine::JobEvent, notes, records::JobRecord, visibility, writer};
use crate::{
    Result,
    features::{sessions::records::SessionRecord, user_questions},
    frame::{OrSkip, Tx},
    text::quote,
};

/// How many of its latest answers a job keeps.
const ANSWERS: usize = 20;

/// Asks the person over a job's author, or over its worker if the host added it.
pub(super) async fn block(
    tx: &mut Tx<'_>,
    job: &mut JobRecord,
    worker: &SessionRecord,
    step: &StepJob,
) -> Result<()> {
    let mut ask = AskUser::new(step.question.clone().unwrap_or_default());
    ask.options.clone_from(&step.options);
    ask.detail = Some(format!("Job {} {} waits for the answer.", job.name(), quote(&job.title)));
    let mut question = user_questions::draft(tx, &ask, &worker.id, worker);
    question.job_id = Some(job.id.clone());
    if let Some(author) = &job.author {
        question.member_id = author.member.clone();
    }
    job.blocked_on = Some(question.id.clone());
    user_questions::ask(tx, &question, worker).await
}

/// A question has been settled. Returns who is to hear of it, which is otherwise its `askers`.
pub(crate) async fn follow(
    tx: &mut Tx<'_>,
    question: &UserQuestion,
    mut askers: Vec<SessionId>,
) -> Result<Vec<SessionId>> {
    let Some(id) = &question.job_id else { return Ok(askers) };
    let Some(mut job) = visibility::by_id(tx, id).await.or_skip()? else { return Ok(askers) };
    if job.status.is_finished() {
        return Ok(askers);
    }
    if question.state != UserQuestionState::Withdrawn {
        let words: Vec<_> =
            [&question.option, &question.answer].into_iter().flatten().cloned().collect();
        let answer = (!words.is_empty()).then(|| words.join("; "));
        let mut note = notes::draft(tx, None, &job, "answer").await?;
        note.text =
            Some(answer.clone().unwrap_or_else(|| "The question was dismissed.".to_owned()));
        notes::add(tx, &mut job, note);
        job.answers.push(make!(JobAnswer { question: question.question.clone(), answer }));
        job.answers.drain(..job.answers.len().saturating_sub(ANSWERS));
    }
    if job.blocked_on.as_ref() == Some(&question.id) {
        life::apply(tx, &mut job, JobEvent::Unblock, None).await?;
        // Its asker has moved on, and the answer is for whoever takes the job.
        return Ok(Vec::new());
    }
    writer::store(tx, &mut job).await?;
    if job.status == JobStatus::Taken {
        askers.extend(job.taker.filter(|taker| !askers.contains(taker)));
    }
    Ok(askers)
}
