//! A job as a caller is shown it.

use std::sync::Arc;

use relay_protocol::{Handle, Job, JobReply, Role, SessionId, make};

use super::{
    records::{HeldUp, JobRecord},
    visibility, workers,
};
use crate::{
    Result,
    features::sessions::{Viewpoint, records::SessionRecord},
    frame::{Actor, OrSkip, Tx},
    text::one_line,
};

fn show(tx: &Tx<'_>, job: JobRecord, taker: Option<&SessionRecord>) -> Job {
    let patience = tx.limits.job_patience();
    let lease =
        job.hold.zip(taker).map(|(hold, taker)| hold.soonest_end(taker.last_seen, patience));
    let is_held_up = |it: &HeldUp| !tx.head.backlog.open_lines.contains(&it.line);
    make!(Job {
        lease_ends_at: lease,
        taker: taker.map(|taker| taker.id.clone()),
        stuck: job.stuck_behind().is_some(),
        stuck_behind: job.stuck_behind().cloned(),
        not_before: job.waits_until().filter(|&at| at > tx.now && !job.status.is_finished()),
        held_up: job.held_up.filter(is_held_up).map(|held_up| held_up.why),
        // A part's words are its worker's.
        from_person: job.depth == 0 && job.author.as_ref().is_some_and(|author| author.person),
        author: job.author.map(|author| author.session),
        question_id: job.blocked_on,
        id: job.id,
        key: job.key,
        title: job.title,
        status: job.status,
        attempt: job.attempt,
        after: job.after,
        parts: job.parts,
        queue: job.queue,
        priority: job.priority,
        labels: job.labels,
        waiting_for: job.waiting_for,
        failures: job.failures,
        review: job.review,
        reviewer: job.reviewer,
        submission: job.submission,
        edits: job.edits,
        accepted: job.accepted,
        added_at: job.added_at,
        updated_at: job.updated_at,
        seconds: job.seconds,
        usage: job.usage,
        attempts: job.attempts,
        note: job.note,
        description: job.description,
        criteria: job.criteria,
        resources: job.resources,
        data: job.data,
        evidence: job.evidence,
        output: job.output,
        answers: job.answers,
        attachments: job.attachments,
    })
}

/// The session, if the caller may see it.
pub(super) async fn seen(
    tx: &mut Tx<'_>,
    actor: &Actor,
    id: Option<&SessionId>,
) -> Result<Option<Arc<SessionRecord>>> {
    let Some(id) = id else { return Ok(None) };
    let Some(session) = tx.get_shared::<SessionRecord>(id).await.or_skip()? else {
        return Ok(None);
    };
    let is_seen = actor.session_id() == Some(id)
        || Viewpoint::of(tx, actor).await?.sees(tx, &session).await?;
    Ok(is_seen.then_some(session))
}

/// Blanks a name that the caller may not see.
pub(super) async fn conceal(
    tx: &mut Tx<'_>,
    actor: &Actor,
    id: &mut Option<SessionId>,
    handle: &mut Option<Handle>,
) -> Result<()> {
    if !actor.administers(Role::Admin) && seen(tx, actor, id.as_ref()).await?.is_none() {
        *id = None;
        *handle = None;
    }
    Ok(())
}

/// A job without the sessions that the caller may not see.
pub(super) async fn view(tx: &mut Tx<'_>, actor: &Actor, mut job: JobRecord) -> Result<Job> {
    for attempt in &mut job.attempts {
        conceal(tx, actor, &mut attempt.worker, &mut attempt.handle).await?;
    }
    conceal(tx, actor, &mut job.reviewer, &mut None).await?;
    let taker = seen(tx, actor, job.taker.as_ref()).await?;
    Ok(show(tx, job, taker.as_deref()))
}

pub(super) async fn reply(tx: &mut Tx<'_>, actor: &Actor, job: JobRecord) -> Result<JobReply> {
    let job = view(tx, actor, job).await?;
    Ok(make!(JobReply {
        job,
        notes: Vec::new(),
        next: None,
        replayed: false,
        redacted: tx.redacted
    }))
}

/// Keeps the stored reply to a retry from saying what is no longer so.
pub(super) async fn refresh(
    tx: &mut Tx<'_>,
    actor: &Actor,
    mut reply: JobReply,
) -> Result<JobReply> {
    if let Some(job) = visibility::by_id(tx, &reply.job.id).await.or_skip()?
        && (job.status, job.attempt, job.submission)
            != (reply.job.status, reply.job.attempt, reply.job.submission)
        && visibility::may_see(tx, actor, &job).await?
    {
        reply.job = view(tx, actor, job).await?;
        reply.replayed = true;
    }
    Ok(reply)
}

/// A job as a listing shows it.
pub(super) fn without_long_parts(mut job: JobRecord) -> JobRecord {
    JobRecord {
        note: job.note.as_deref().map(|note| one_line(note, 200)),
        attempts: Vec::from_iter(job.attempts.pop()),
        description: None,
        criteria: None,
        resources: Vec::new(),
        data: None,
        evidence: None,
        output: None,
        answers: Vec::new(),
        attachments: Vec::new(),
        ..job
    }
}

/// A session's own jobs, as a listing shows them.
pub(crate) async fn briefs(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<Vec<Job>> {
    let taken = workers::taken_by(tx, &session.id).await?;
    let brief =
        |job| show(tx, JobRecord { reviewer: None, ..without_long_parts(job) }, Some(session));
    Ok(taken.into_iter().map(brief).collect())
}
