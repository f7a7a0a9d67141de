//! Taking a job.

use relay_protocol::{Claim, Error, ErrorCode, JobStatus, NoJob, SessionId, TakeJob, Taken};

use super::{
    holding, life, lines,
    machine::JobEvent,
    queue_records::Wish,
    queues,
    records::{HeldUp, JobRecord},
    rest, results,
    search::Search,
    seekers, showing, supervision, visibility, workers, writer,
};
use crate::{
    Result,
    features::{
        claims,
        claims::records::ClaimRecord,
        mail::{rate_limits, receipts},
        sessions::records::SessionRecord,
    },
    frame::{Actor, Input, Rule, Tx, forbidden},
    limits::{RECAP_CHARS, seconds},
    text::{one_line, quote},
};

/// How many sessions a job remembers that it was refused to.
const REFUSALS: usize = 8;

fn conflict(message: String) -> Error {
    Error::new(ErrorCode::Conflict, message)
}

/// Gives a job to a session, with its claims.
async fn give(
    tx: &mut Tx<'_>,
    actor: &Actor,
    mut job: JobRecord,
    session: &SessionRecord,
) -> Result<Taken> {
    let claims = holding::claim(tx, &job, session).await?;
    rate_limits::charge_for_job(tx, actor).await?;
    seekers::leave(tx, &session.id, &job.queue).await?;
    job.taker = Some(session.id.clone());
    life::apply(tx, &mut job, JobEvent::Take, Some(actor)).await?;
    reply(tx, actor, job, claims).await
}

async fn reply(
    tx: &mut Tx<'_>,
    actor: &Actor,
    job: JobRecord,
    claims: Vec<Claim>,
) -> Result<Taken> {
    let mut taken = Taken::default();
    taken.claims = claims;
    taken.passed_over = queues::get(tx, &job.queue).await?.queue.counts.held_up;
    taken.earlier = results::of(tx, actor, &job).await?;
    taken.job = Some(showing::view(tx, actor, job).await?);
    Ok(taken)
}

/// Gives a session a job that it holds already, and may have forgotten.
async fn resume(
    tx: &mut Tx<'_>,
    actor: &Actor,
    mut job: JobRecord,
    session: &SessionRecord,
) -> Result<Taken> {
    job.given_at_restart = session.restarts;
    writer::store_quietly(tx, &job).await?;
    let held = claims::owned_by(tx, &ClaimRecord::owner_for(&job.id)).await?;
    let claims = held.into_iter().map(|claim| claims::view(tx, claim, session)).collect();
    let mut taken = reply(tx, actor, job, claims).await?;
    taken.resumed = true;
    Ok(taken)
}

async fn take_named(
    tx: &mut Tx<'_>,
    actor: &Actor,
    job: JobRecord,
    session: &SessionRecord,
    wish: Wish,
) -> Result<Taken> {
    let name = job.name();
    if !life::can(tx, &job, JobEvent::Take) || job.accepted && !wish.lands {
        return Err(conflict(format!("job {name} is {}, not ready; take another", job.status)));
    }
    if visibility::is_orphan(tx, &job).await? {
        return Err(forbidden(format!("the author of job {name} was revoked; take another")));
    }
    if let Some(obstacle) = queues::get(tx, &job.queue).await?.obstacle() {
        let state = obstacle.as_str().replace('_', " ");
        return Err(conflict(format!(
            "the queue {} is {state}, so job {name} must wait",
            quote(&job.queue)
        )));
    }
    if let Some(claim) = holding::rival(tx, &job, &session.id).await? {
        return Err(claims::held_error(tx, actor, &claim).await?);
    }
    give(tx, actor, job, session).await
}

/// Files a job that a cap or the host's guard has refused to a session.
async fn note_refusal(
    tx: &mut Tx<'_>,
    job: JobRecord,
    to: &SessionId,
    refusal: &Error,
) -> Result<()> {
    if job.status != JobStatus::Ready || job.was_refused_to(to) {
        return Ok(());
    }
    let mut refused_to = job.held_up.as_ref().map(|it| it.refused_to.clone()).unwrap_or_default();
    refused_to.insert(0, to.clone());
    refused_to.truncate(REFUSALS);
    let why = one_line(refusal.message(), RECAP_CHARS);
    let held_up = HeldUp { line: lines::REFUSED.to_owned(), why, reserves: false, refused_to };
    lines::park(tx, job, held_up).await
}

/// The first job of a queue that a session can have, or else why there is none.
async fn take_first(
    tx: &mut Tx<'_>,
    actor: &Actor,
    session: &SessionRecord,
    name: &str,
    wish: Wish,
) -> Result<Taken> {
    let mut nothing = Taken::default();
    let record = queues::get(tx, name).await?;
    let counts = record.queue.counts;
    let worker = workers::get(tx, &session.id).await?;
    nothing.reason = match counts.unfinished() {
        0 if counts.total() == 0 => Some(NoJob::NoSuchQueue),
        0 => Some(NoJob::Finished),
        _ => record.obstacle().or(worker.rests_until.map(|_| NoJob::Resting)),
    };
    // A first rest is waited out, since its cause may pass.
    let mut may_get_one = nothing.reason == Some(NoJob::Resting)
        && worker.rests == 1
        && rest::has_free_jobs(tx, &record);
    if nothing.reason.is_none() {
        let mut search = Search::begin(tx, session, &record.queue, wish).await?;
        while let Some(job) = search.next(tx).await? {
            let before = tx.savepoint();
            match give(tx, actor, job.clone(), session).await {
                Err(refusal) if holding::is_refusal(&refusal) => {
                    tx.roll_back(&before);
                    note_refusal(tx, job, &session.id, &refusal).await?;
                }
                outcome => return outcome,
            }
        }
        if let Some(at) = search.look_again_at {
            queues::look_again(tx, name, at).await?;
            may_get_one = true;
        }
        nothing.capped = search.is_capped(tx);
        nothing.reason = Some(NoJob::HeldUp);
    }
    let record = queues::get(tx, name).await?;
    nothing.passed_over = record.queue.counts.held_up;
    nothing.at_rest = !may_get_one && rest::is_at_rest(tx, &record).await?;
    Ok(nothing)
}

pub(super) fn admit(input: &Input<'_>, take: &mut TakeJob) -> Result<()> {
    input.ids("job_id", &take.job_id)?;
    queues::admit(input, &mut take.queue)?;
    if take.job_id.is_some() && take.queue.is_some() {
        return Err(Error::invalid("queue", "cannot be given together with job_id"));
    }
    Ok(())
}

/// Makes a take, from `queue` unless it names another.
pub(super) async fn take(
    tx: &mut Tx<'_>,
    actor: &Actor,
    take: &TakeJob,
    queue: &str,
) -> Result<Taken> {
    let session = tx.need_shared::<SessionRecord>(actor.own_id()?).await?;
    holding::must_be_there(&session)?;
    supervision::admit_take(tx, &session.id, take).await?;
    let queue = take.queue.as_deref().unwrap_or(queue);
    let wish = Wish { own_member: take.own_member, lands: take.lands, until_done: take.until_done };
    let mut named = None;
    if let Some(id) = &take.job_id {
        named = Some(visibility::find(tx, actor, id).await?);
    }
    let held = workers::taken_by(tx, &session.id).await?;
    let is_meant = |job: &&JobRecord| match &named {
        Some(named) => named.seq == job.seq,
        None => job.queue == queue && (take.idle || job.given_at_restart != session.restarts),
    };
    if let Some(job) = held.iter().find(is_meant) {
        return resume(tx, actor, job.clone(), &session).await;
    }
    let max = tx.limits.jobs_per_session;
    if held.len() >= max {
        let message = format!("you have {max} jobs; submit or release one first");
        return Err(Error::new(ErrorCode::Limit, message));
    }
    receipts::open_mailbox(tx, &session.id).await?;
    if let Some(job) = named {
        return take_named(tx, actor, job, &session, wish).await;
    }
    let taken = take_first(tx, actor, &session, queue, wish).await?;
    if taken.job.is_none() {
        let goes_on = !(wish.until_done && taken.at_rest);
        let wait = take.wait_seconds.filter(|&wait| wait > 0 && goes_on).map(seconds);
        seekers::join(tx, &session.id, queue, wish, wait).await?;
    }
    Ok(taken)
}

impl Rule for TakeJob {
    /// How long it waits is no part of what it asks for.
    fn essence(&self) -> Option<Self> {
        self.wait_seconds?;
        let mut take = self.clone();
        take.wait_seconds = None;
        Some(take)
    }

    /// One that found nothing may find something when it is made again.
    fn is_final(reply: &Taken) -> bool {
        reply.job.is_some()
    }

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        admit(input, self)?;
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Taken> {
        take(tx, actor, self, relay_protocol::DEFAULT_QUEUE).await
    }
}
