//! What a taker does with its job.

use std::sync::Arc;

use relay_protocol::{
    Error, ErrorCode, JobReply, JobStatus, JobStep, SessionId, Spend, StepJob, TakeJob, Taken,
};

use super::{
    holding, life, machine::JobEvent, notes, planning, questions, queues, records::JobRecord,
    showing, supervision, taking, terms, visibility, workers,
};
use crate::{
    Result,
    features::{
        attachments, attachments::records::AttachmentOwner, claims,
        sessions::records::SessionRecord, user_questions,
    },
    frame::{Actor, Input, Rule, Tx, forbidden, guard, unless_damaged},
    host::Action,
    limits::{SCHEDULE_AHEAD_SECONDS, seconds},
};

/// Refuses what a step needs and lacks, or has and does not take.
fn admit_arguments(step: &StepJob) -> Result<()> {
    let has_time = step.until.is_some() || step.seconds.is_some();
    for (field, is_given, its_step, is_needed) in [
        ("question", step.question.is_some(), JobStep::Block, true),
        ("options", !step.options.is_empty(), JobStep::Block, false),
        ("parts", !step.parts.is_empty(), JobStep::Split, true),
        ("until", has_time, JobStep::Snooze, true),
        ("to_land", step.to_land, JobStep::Submit, false),
    ] {
        if is_given && step.step != its_step {
            return Err(Error::invalid(field, format_args!("is only for {its_step}")));
        }
        if is_needed && !is_given && step.step == its_step {
            return Err(Error::invalid(field, format_args!("is needed to {its_step}")));
        }
    }
    if step.until.is_some() && step.seconds.is_some() {
        return Err(Error::invalid("seconds", "cannot be given together with until"));
    }
    if step.evidence.is_none() && step.step == JobStep::Submit {
        return Err(Error::invalid("evidence", "is needed to submit: say what shows it is done"));
    }
    Ok(())
}

/// The job that a step names or, with none named, the one that the caller holds or has just lost.
async fn find(tx: &mut Tx<'_>, actor: &Actor, step: &StepJob) -> Result<JobRecord> {
    if !step.job_id.as_str().is_empty() {
        return visibility::find(tx, actor, &step.job_id).await;
    }
    let own = actor.own_id()?;
    let mut jobs = workers::taken_by(tx, own).await?;
    if jobs.is_empty() {
        // Only its last, or a step that was meant for a later job could land on an old one.
        let last = workers::just_lost(tx, own).await?;
        jobs = holding::lost_by(tx, own).await?;
        jobs.retain(|job| Some(job.seq) == last);
    }
    let names: Vec<_> = jobs.iter().map(JobRecord::name).collect();
    match names.len() {
        0 => Err(Error::new(ErrorCode::Conflict, "you hold no job; take one first")),
        1 => Ok(jobs.remove(0)),
        _ => Err(Error::invalid(
            "job_id",
            format_args!("is needed, since you hold {}", names.join(" and ")),
        )),
    }
}

/// Makes sure that the job is the caller's, and gives it back to one that has lost it to no other.
async fn must_hold(
    tx: &mut Tx<'_>,
    actor: &Actor,
    job: &mut JobRecord,
    step: &StepJob,
) -> Result<Arc<SessionRecord>> {
    let attempt = if step.attempt == 0 { job.attempt } else { step.attempt };
    let is_current = attempt == job.attempt;
    if let Some(own) = actor.session_id()
        && is_current
        && holding::can_regain(tx, job, own).await?
    {
        let session = tx.need_shared::<SessionRecord>(own).await?;
        // Work that ends here needs no claims, and is never refused for being late.
        if step.step != JobStep::Progress {
            holding::try_to_claim(tx, job, &session).await?;
        } else {
            holding::must_be_there(&session)?;
            if let Some(claim) = holding::rival(tx, job, own).await? {
                return Err(claims::held_error(tx, actor, &claim).await?);
            }
            holding::claim(tx, job, &session).await?;
        }
        holding::regain(tx, job, own).await?;
    }
    let is_own = job.taker.as_ref() == actor.session_id();
    if job.status != JobStatus::Taken || !is_current || step.attempt == 0 && !is_own {
        let which = if step.attempt == 0 { "it".to_owned() } else { format!("attempt {attempt}") };
        let message = format!(
            "job {} is {} at attempt {}, so {which} is not yours to step; stop work on it",
            job.name(),
            job.status,
            job.attempt
        );
        return Err(Error::new(ErrorCode::Conflict, message)
            .with(|details| details.version = Some(job.attempt)));
    }
    if !is_own {
        return Err(forbidden("only its taker steps a job"));
    }
    tx.need_shared(actor.own_id()?).await
}

/// Keeps what a step says, gives and has spent.
async fn record(
    tx: &mut Tx<'_>,
    job: &mut JobRecord,
    worker: &SessionId,
    step: &StepJob,
) -> Result<()> {
    let max = tx.limits.job_attachments;
    if !step.attachments.is_empty() && job.attachments.len() + step.attachments.len() > max {
        let message = format!("a job has at most {max} attachments in all; go on without these");
        return Err(Error::new(ErrorCode::Limit, message));
    }
    let mut note = notes::draft(tx, Some(worker), job, step.step.as_str()).await?;
    note.text = step.note.clone().or(step.question.clone());
    note.attachments =
        attachments::store(tx, &step.attachments, || AttachmentOwner::Job(job.id.clone()))?;
    job.attached_in.extend(note.attachments.iter().map(|it| (it.id.clone(), job.attempt)));
    job.attachments.extend(note.attachments.iter().cloned());
    notes::add(tx, job, note);
    job.note = step.note.clone().or(job.note.take());
    job.evidence = step.evidence.clone().or(job.evidence.take());
    // What an earlier attempt left is a start for this one, and no result.
    let hands_in = step.step == JobStep::Submit;
    if hands_in && job.result_attempt != job.attempt && !job.accepted {
        job.output = None;
    }
    job.output = step.data.clone().or(job.output.take());
    if (hands_in || step.data.is_some()) && !job.accepted {
        job.result_attempt = job.attempt;
    }
    if let Some(usage) = step.usage.filter(|usage| *usage != Spend::default()) {
        job.usage += usage;
        job.attempts.last_mut().into_iter().for_each(|attempt| attempt.usage += usage);
        workers::spend(tx, worker, usage).await?;
        queues::spend(tx, &job.queue, usage).await?;
    }
    Ok(())
}

async fn make(
    tx: &mut Tx<'_>,
    actor: &Actor,
    job: &mut JobRecord,
    worker: &SessionRecord,
    step: &StepJob,
) -> Result<()> {
    match step.step {
        JobStep::Submit => {
            job.submission = job.submission.saturating_add(1);
            job.to_land = step.to_land;
        }
        JobStep::Block => Box::pin(questions::block(tx, job, worker, step)).await?,
        JobStep::Split => Box::pin(planning::split(tx, actor, job, &step.parts)).await?,
        JobStep::Snooze => {
            let until = step.until.unwrap_or(tx.now + seconds(step.seconds.unwrap_or(0)));
            if until > tx.now + seconds(SCHEDULE_AHEAD_SECONDS) {
                return Err(Error::invalid("until", "is more than a year ahead"));
            }
            job.snoozed_until = Some(until);
        }
        JobStep::Land if !job.accepted => {
            let message =
                format!("job {} has not been accepted, so it cannot land; submit it", job.name());
            return Err(Error::new(ErrorCode::Conflict, message));
        }
        _ => {}
    }
    life::apply(tx, job, JobEvent::Step(step.step), Some(actor)).await?;
    match step.step {
        JobStep::Submit | JobStep::Land => workers::note_success(tx, worker).await?,
        JobStep::Fail => {
            for failure in workers::note_failure(tx, worker, job).await? {
                unless_damaged!(tx, Box::pin(life::forgive(tx, failure)));
            }
            *job = tx.need(job.seq).await?;
        }
        _ => {}
    }
    Ok(())
}

/// The take that goes with a step. Its refusal does not undo the step, and leaves the worker to ask again.
async fn take_next(
    tx: &mut Tx<'_>,
    actor: &Actor,
    take: &TakeJob,
    queue: &str,
) -> Result<Option<Taken>> {
    let before = tx.savepoint();
    match taking::take(tx, actor, take, queue).await {
        Ok(taken) => Ok(Some(taken)),
        Err(failure) if failure.code() == ErrorCode::Unavailable => Err(failure),
        Err(_) => {
            tx.roll_back(&before);
            Ok(None)
        }
    }
}

impl Rule for StepJob {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        let limits = input.limits;
        if !self.job_id.as_str().is_empty() {
            input.id("job_id", &self.job_id)?;
        }
        input.optional("note", &mut self.note, limits.task_chars)?;
        input.optional("evidence", &mut self.evidence, limits.evidence_chars)?;
        input.optional("question", &mut self.question, limits.user_question_chars)?;
        admit_arguments(self)?;
        user_questions::admit_options(input, &mut self.options)?;
        input.list("parts", &self.parts, limits.job_dependencies)?;
        terms::admit_all(input, "parts", &mut self.parts)?;
        input.range("usage.cost", self.usage.map(|usage| usage.cost), 0.0..=1e9)?;
        for tokens in self.usage.iter().flat_map(|usage| [usage.tokens_in, usage.tokens_out]) {
            input.range("usage.tokens", Some(tokens), 0..=1_000_000_000_000)?;
        }
        input.data(&mut self.data)?;
        input.attachments(&mut self.attachments)?;
        self.next.iter_mut().try_for_each(|take| taking::admit(input, take))?;
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<JobReply> {
        let mut job = find(tx, actor, self).await?;
        if supervision::count_late_usage(tx, actor, &mut job, self).await? {
            return showing::reply(tx, actor, job).await;
        }
        let worker = must_hold(tx, actor, &mut job, self).await?;
        guard::ask(tx, Some(&worker.id), &[], Action::JobStep(self)).await?;
        let held_back = supervision::hold_back_submit(tx, &mut job, &worker.id, self).await?;
        let step = held_back.as_ref().unwrap_or(self);
        record(tx, &mut job, &worker.id, step).await?;
        make(tx, actor, &mut job, &worker, step).await?;
        supervision::keep_to_land(tx, &mut job, &worker.id, step).await?;
        let mut reply = showing::reply(tx, actor, job).await?;
        if let Some(take) = &self.next {
            reply.next = take_next(tx, actor, take, &reply.job.queue).await?;
        }
        Ok(reply)
    }

    async fn replay(&self, tx: &mut Tx<'_>, actor: &Actor, reply: JobReply) -> Result<JobReply> {
        showing::refresh(tx, actor, reply).await
    }
}
