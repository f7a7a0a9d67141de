//! A session that a supervisor shares with its agent. Only the supervisor takes jobs and hands them
//! in, so that no work is done before it has been checked and has landed.

use relay_protocol::{JobStatus, JobStep, SessionId, StepJob, TakeJob};

use super::{
    holding, notes, queue_records::WorkerRecord, queues, records::JobRecord, workers, writer,
};
use crate::{
    Result,
    frame::{Actor, Tx, forbidden},
};

async fn is_supervised(tx: &mut Tx<'_>, session: &SessionId) -> Result<bool> {
    Ok(workers::get(tx, session).await?.is_supervised)
}

/// Marks the session at its supervisor's first take, and refuses any other take after that.
pub(super) async fn admit_take(tx: &mut Tx<'_>, session: &SessionId, take: &TakeJob) -> Result<()> {
    let worker = workers::get(tx, session).await?;
    if worker.is_supervised && !take.supervises {
        return Err(forbidden(
            "your runner takes your jobs for you; end your turn to get the next",
        ));
    }
    if take.supervises && !worker.is_supervised {
        tx.put(WorkerRecord { is_supervised: true, ..worker });
    }
    Ok(())
}

/// If this is an agent's submit, keeps its evidence in a note, and returns the step that is left.
pub(super) async fn hold_back_submit(
    tx: &mut Tx<'_>,
    job: &mut JobRecord,
    session: &SessionId,
    step: &StepJob,
) -> Result<Option<StepJob>> {
    if step.step != JobStep::Submit || step.to_land || !is_supervised(tx, session).await? {
        return Ok(None);
    }
    let mut rest = step.clone();
    rest.step = JobStep::Progress;
    let mut note = notes::draft(tx, Some(session), job, JobStep::Submit.as_str()).await?;
    note.evidence = rest.evidence.take();
    notes::add(tx, job, note);
    Ok(Some(rest))
}

/// Work that needs no review stays with the supervisor that handed it in, to land in that attempt.
pub(super) async fn keep_to_land(
    tx: &mut Tx<'_>,
    job: &mut JobRecord,
    session: &SessionId,
    step: &StepJob,
) -> Result<()> {
    if step.to_land && job.status == JobStatus::Landing && is_supervised(tx, session).await? {
        holding::regain(tx, job, session).await?;
    }
    Ok(())
}

/// Counts what an attempt spent that has ended, as one does whose agent blocks or splits the job in
/// the middle of a turn. Says whether the step was such a report.
pub(super) async fn count_late_usage(
    tx: &mut Tx<'_>,
    actor: &Actor,
    job: &mut JobRecord,
    step: &StepJob,
) -> Result<bool> {
    let (JobStep::Progress, Some(usage), Some(own)) = (step.step, step.usage, actor.session_id())
    else {
        return Ok(false);
    };
    let ended = job.attempts.iter_mut().find(|attempt| {
        attempt.number == step.attempt
            && attempt.worker.as_ref() == Some(own)
            && attempt.end.is_some()
    });
    let Some(attempt) = ended else { return Ok(false) };
    if !is_supervised(tx, own).await? {
        return Ok(false);
    }
    attempt.usage += usage;
    job.usage += usage;
    workers::spend(tx, own, usage).await?;
    queues::spend(tx, &job.queue, usage).await?;
    writer::store_quietly(tx, job).await?;
    Ok(true)
}
