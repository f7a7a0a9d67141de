//! From an agent's "done" to a job that is done. It knows a [`Target`], and nothing of git.
//!
//! | Step | If the runner dies just after it, the next one |
//! |---|---|
//! | The work is merged with the target, and checked | Gives the job to an agent again, with its work |
//! | It is handed in, with its commit in the evidence | Lands that commit, once the job is accepted |
//! | In its turn, it is merged and checked again if the target has moved | Does the same |
//! | The target moves, by compare-and-swap | Finds the commit in the target's history |
//! | The job is done | Has nothing to do |

use async_trait::async_trait;
use futures_lite::FutureExt;
use relay_core::{
    Job, JobStatus, JobStep,
    worker::{Assignment, Worker},
};

use crate::{Error, Result};

/// Starts the last line of the evidence of work that has yet to land.
const TO_LAND: &str = "Commit to land: ";
/// Starts it once the work has landed.
const LANDED: &str = "Landed in: ";
/// How much is kept of what the agent said of its work.
const EVIDENCE_CHARS: usize = 2_500;

/// What comes of merging work into a commit.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Merge {
    /// The commit has the work in its history already.
    Contained,
    /// This new commit has both in its history.
    Clean(String),
    /// These files conflict.
    Conflict(Vec<String>),
}

/// The branch that one job's work lands in. Commits are named by their ids.
#[async_trait]
pub trait Target: Sync {
    /// What keeps other landings waiting for as long as it is held.
    type Turn: Send;

    /// Where it is now.
    async fn tip(&self) -> Result<String, Error>;

    /// Merges `work` into `tip`, which moves no branch.
    async fn merge(&self, tip: &str, work: &str) -> Result<Merge, Error>;

    /// What differs between two commits, for a reviewer to read, if the target can say.
    async fn diff(&self, _from: &str, _to: &str) -> Result<Option<String>, Error> {
        Ok(None)
    }

    /// Runs the check on a commit, and returns what it printed if it fails. It may be dropped.
    async fn check(&self, commit: &str) -> Result<Option<String>, Error>;

    /// Waits until no other landing is under way. That only saves checks, so it may fail to keep
    /// out another machine. It may be dropped.
    async fn wait_for_turn(&self) -> Result<Self::Turn, Error>;

    /// Moves it from one commit to the next, unless it has moved meanwhile. Says whether it did.
    async fn advance(&self, from: &str, to: &str) -> Result<bool, Error>;
}

/// Why work cannot land as it is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    /// These files conflict with the target.
    Conflict(Vec<String>),
    /// The check failed, and printed this.
    CheckFailed(String),
}

/// How far a landing got.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// The job is done, and this commit of the target has its work.
    Landed(String),
    /// The work passed, and waits for its reviewer.
    InReview,
    /// The job is still in hand, for its agent to mend.
    Refused(Refusal),
    /// The job was lost, or the worker is stopping.
    Interrupted,
}

/// A commit that the target may move to from `tip`. It is `tip` itself if that has the work.
struct Candidate {
    tip: String,
    commit: String,
}

/// The commit that was last handed in for a job, unless it is known to have landed.
pub fn handed_in(job: &Job) -> Option<&str> {
    let commit = job.evidence.as_ref()?.lines().next_back()?.strip_prefix(TO_LAND)?;
    let is_an_id = !commit.is_empty() && commit.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_an_id.then_some(commit)
}

/// Lands what an earlier attempt handed in, if that is all that is left to do.
///
/// With `None`, the job is for an agent.
pub async fn resume(
    worker: &Worker,
    job: &mut Assignment,
    target: &impl Target,
) -> Result<Option<Outcome>> {
    let Some(work) = handed_in(job).map(str::to_owned) else { return Ok(None) };
    if job.accepted {
        return land(job, target, &work, None).await.map(Some);
    }
    // It landed, and then lost its last attempt to a crash, and a person has retried it.
    if !job.review && target.merge(&target.tip().await?, &work).await? == Merge::Contained {
        let words = words_of(job).to_owned();
        return hand_in(worker, job, target, &work, &words).await.map(Some);
    }
    Ok(None)
}

/// Checks the commit `work`, hands it in, and lands it unless it needs a review.
///
/// The worker's take must have `supervises` and `lands`. `job` follows the job from step to step.
pub async fn hand_in(
    worker: &Worker,
    job: &mut Assignment,
    target: &impl Target,
    work: &str,
    evidence: &str,
) -> Result<Outcome> {
    // This check is out of turn, so that work which fails or hangs holds up no other.
    let candidate = match prepare(job, target, target.tip().await?, work).await? {
        Ok(candidate) => candidate,
        Err(outcome) => return Ok(outcome),
    };
    if job.review
        && let Some(diff) = target.diff(&candidate.tip, &candidate.commit).await?
    {
        crate::showing::work(job, diff).await?;
    }
    let words: String = evidence.chars().take(EVIDENCE_CHARS).collect();
    let submit = job.step(JobStep::Submit).evidence(format!("{words}\n{TO_LAND}{work}"));
    let reply = job.make(submit.to_land(true)).await?;
    if reply.job.status == JobStatus::Submitted {
        return Ok(Outcome::InReview);
    }
    // The step's own take has given the job back, now accepted.
    let is_kept = |next: Job| next.id == job.id && next.accepted && handed_in(&next) == Some(work);
    if !reply.next.and_then(|next| next.job).is_some_and(is_kept) {
        return Ok(Outcome::Interrupted);
    }
    let Some(kept) = worker.next().await? else { return Ok(Outcome::Interrupted) };
    *job = kept;
    land(job, target, work, Some(candidate)).await
}

async fn land(
    job: &Assignment,
    target: &impl Target,
    work: &str,
    mut checked: Option<Candidate>,
) -> Result<Outcome> {
    let Some(turn) = unless_interrupted(job, target.wait_for_turn()).await.transpose()? else {
        return Ok(Outcome::Interrupted);
    };
    let landed = loop {
        let Candidate { tip, commit } = match checked.take() {
            Some(candidate) => candidate,
            None => match prepare(job, target, target.tip().await?, work).await? {
                Ok(candidate) => candidate,
                Err(outcome) => return Ok(outcome),
            },
        };
        if job.interruption().is_some() {
            return Ok(Outcome::Interrupted);
        }
        if commit == tip || target.advance(&tip, &commit).await? {
            break commit;
        }
    };
    drop(turn);
    let evidence = format!("{}\n{LANDED}{landed}", words_of(job));
    job.make(job.step(JobStep::Land).evidence(evidence)).await?;
    Ok(Outcome::Landed(landed))
}

/// Merges and checks, or else says how the landing ends.
async fn prepare(
    job: &Assignment,
    target: &impl Target,
    tip: String,
    work: &str,
) -> Result<Result<Candidate, Outcome>> {
    let commit = match target.merge(&tip, work).await? {
        Merge::Contained => return Ok(Ok(Candidate { commit: tip.clone(), tip })),
        Merge::Conflict(files) => return Ok(Err(Outcome::Refused(Refusal::Conflict(files)))),
        Merge::Clean(commit) => commit,
    };
    Ok(match unless_interrupted(job, target.check(&commit)).await.transpose()? {
        Some(None) => Ok(Candidate { tip, commit }),
        Some(Some(output)) => Err(Outcome::Refused(Refusal::CheckFailed(output))),
        None => Err(Outcome::Interrupted),
    })
}

/// The evidence without its last line.
fn words_of(job: &Job) -> &str {
    let evidence = job.evidence.as_deref().unwrap_or_default();
    evidence.rsplit_once('\n').map_or("", |(words, _)| words)
}

/// The result of `work`, or `None` once work on the job should stop. It is then dropped.
pub(crate) async fn unless_interrupted<T>(
    job: &Assignment,
    work: impl Future<Output = T>,
) -> Option<T> {
    let interrupted = async {
        job.interrupted().await;
        None
    };
    interrupted.or(async { Some(work.await) }).await
}
