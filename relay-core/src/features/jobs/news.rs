//! Telling a job's author, its reviewer and its taker what has become of it.

use relay_protocol::{JobStatus, MemberId, SessionId};

use super::{machine::JobEvent, records::JobRecord};
use crate::{
    Result,
    features::{
        holds,
        holds::machine::Loss,
        mail,
        mail::{Admitted, topics, topics::Topic},
        members::records::MemberRecord,
        sessions,
        sessions::records::SessionRecord,
    },
    frame::{Actor, Tx, unless_damaged},
    text::{one_line, quote},
};

/// A label and the start of a peer's words, or nothing.
pub(super) fn quoting(label: &str, words: Option<&String>) -> String {
    words.map(|words| format!(" {label}: {}", quote(&one_line(words, 120)))).unwrap_or_default()
}

/// A model knows a job by the name that its take gave.
fn called(job: &JobRecord) -> String {
    format!("{} {}", job.name(), quote(&one_line(&job.title, 60)))
}

/// The person who stands in for a job's judge. That is the owner for the host, or for a session that
/// has been pruned.
pub(super) async fn person_over_judge(tx: &mut Tx<'_>, job: &JobRecord) -> Result<MemberRecord> {
    let mut member =
        job.author.as_ref().map_or_else(MemberId::owner, |author| author.member.clone());
    if let Some(reviewer) = &job.reviewer
        && let Some(reviewer) = tx.get_shared::<SessionRecord>(reviewer).await?
        && !reviewer.is_remote()
    {
        member = reviewer.member.clone();
    }
    tx.need(&member).await
}

/// Whether an agent is there to review a job's submitted work.
pub(super) async fn has_agent_to_judge(tx: &mut Tx<'_>, job: &JobRecord) -> Result<bool> {
    let Some(judge) = job.judge().filter(|&judge| job.taker.as_ref() != Some(judge)) else {
        return Ok(false);
    };
    let judge = tx.get_shared::<SessionRecord>(judge).await?;
    Ok(judge.is_some_and(|judge| judge.is_agent() && sessions::is_present(tx, &judge)))
}

async fn add_line(tx: &mut Tx<'_>, to: &SessionId, job: &JobRecord, what: &str) -> Result<()> {
    let line = format!("{} {what}", called(job));
    topics::add_line(tx, to, &Topic::JobNews, job.id.as_str(), &line).await
}

/// Tells of a job that has ended or awaits its review, but not the session that is `acting`.
pub(super) async fn tell_author(
    tx: &mut Tx<'_>,
    job: &JobRecord,
    acting: Option<&SessionId>,
) -> Result<()> {
    let evidence = quoting("Evidence", job.evidence.as_ref());
    let note = quoting("Last note", job.note.as_ref());
    let mut readers = Vec::from_iter(job.author_id().cloned());
    let what = match job.status {
        JobStatus::Submitted => {
            let Some(judge) = job.judge() else { return Ok(()) };
            readers = vec![judge.clone()];
            if !has_agent_to_judge(tx, job).await? {
                readers.push(person_over_judge(tx, job).await?.session);
                readers.dedup();
            }
            let again = match job.submission {
                0 | 1 => String::new(),
                number => format!(", as submission {number}"),
            };
            format!("is submitted{again}; accept or revise it.{evidence}")
        }
        JobStatus::Done => format!("is done.{evidence}"),
        JobStatus::Failed => format!("has failed {} times; you can retry it.{note}", job.failures),
        _ => format!("was cancelled.{note}"),
    };
    for reader in readers.iter().filter(|&reader| Some(reader) != acting) {
        // A reviewer may have been pruned, and a reader that cannot be told holds up no job.
        unless_damaged!(tx, add_line(tx, reader, job, &what));
    }
    Ok(())
}

/// Whether it waits for a job that has itself failed or was cancelled. Those further behind are no news.
async fn is_first_to_be_stuck(tx: &mut Tx<'_>, job: &JobRecord) -> Result<bool> {
    for seq in Vec::from_iter(job.stuck_by.keys().filter_map(JobRecord::seq_of)) {
        if tx
            .get_shared::<JobRecord>(seq)
            .await?
            .is_some_and(|earlier| earlier.status.is_finished())
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Takes back what was said of a job as it stood before, and tells its author if it is newly stuck.
pub(super) async fn follow(
    tx: &mut Tx<'_>,
    before: Option<&JobRecord>,
    job: &JobRecord,
) -> Result<()> {
    let was_stuck = before.is_some_and(|before| before.stuck_behind().is_some());
    if let Some(before) = before {
        let mut readers = Vec::new();
        if before.status == JobStatus::Submitted {
            if job.status != before.status || job.reviewer != before.reviewer {
                readers.extend(before.judge().cloned());
                readers.push(person_over_judge(tx, before).await?.session);
            }
        } else if before.status.is_finished() && job.status != before.status
            || was_stuck && job.stuck_behind().is_none()
        {
            readers.extend(before.author_id().cloned());
        }
        for reader in &readers {
            topics::drop_line(tx, reader, &Topic::JobNews, job.id.as_str()).await?;
        }
    }
    if !was_stuck
        && let Some(cause) = job.stuck_behind()
        && let Some(author) = job.author_id()
        && is_first_to_be_stuck(tx, job).await?
    {
        let what = format!("is stuck, since {cause} has failed or was cancelled.");
        add_line(tx, author, job, &what).await?;
    }
    Ok(())
}

/// Tells a worker of what it has not done itself: that it has lost its job, or has it back.
pub(super) async fn tell_taker(
    tx: &mut Tx<'_>,
    taker: &SessionId,
    job: &JobRecord,
    event: JobEvent,
    by: Option<&Actor>,
) -> Result<()> {
    let name = called(job);
    let words = match event {
        JobEvent::Revise => return tell_of_revision(tx, taker, job, by).await,
        JobEvent::Lose(Loss::TakenBack) => {
            format!(
                "Job {name} is no longer yours, since one of its claims was freed; stop work on it."
            )
        }
        JobEvent::Lose(loss) => format!(
            "Job {name} is no longer yours: {}. Unless another has taken it, your next step on it \
             takes it back.",
            loss.cause()
        ),
        JobEvent::Cancel => {
            format!(
                "Job {name} was cancelled; stop work on it.{}",
                quoting("Note", job.note.as_ref())
            )
        }
        _ => format!("Job {name} now comes after one that is not done; stop work on it."),
    };
    holds::tell_of_loss(tx, taker, &Topic::Losses, job.id.as_str(), &words).await
}

async fn tell_of_revision(
    tx: &mut Tx<'_>,
    taker: &SessionId,
    job: &JobRecord,
    by: Option<&Actor>,
) -> Result<()> {
    let Some(by) = by else { return Ok(()) };
    let note = job.note.as_ref().map(|note| format!(" Note: {}", quote(note))).unwrap_or_default();
    let text = format!(
        "Job {} {} was sent back, and is yours again at attempt {}.{note}",
        job.name(),
        quote(&job.title),
        job.attempt
    );
    let recipient = tx.need(taker).await?;
    let mut notice = topics::draft(tx, &Topic::Job(&job.id), text);
    notice.verdict = by.verified;
    let notice = Admitted::charged(tx, by, notice, recipient).await?;
    mail::store(tx, notice).await.map(drop)
}

/// Tells a job's taker something about it while it has it.
pub(super) async fn tell_holder(
    tx: &mut Tx<'_>,
    job: &JobRecord,
    cause: &str,
    what: &str,
) -> Result<()> {
    let Some(taker) = &job.taker else { return Ok(()) };
    let line = format!("Job {} {what}", called(job));
    topics::add_line(tx, taker, &Topic::Job(&job.id), cause, &line).await
}
