//! A job in a worker's hands.

use std::{fmt, ops::Deref, sync::Arc, time::Duration};

use relay_protocol::{AddJob, ErrorCode, Job, JobReply, JobStep, ReadJob, StepJob, Taken};

use super::{
    renewal,
    shift::{Held, Shift},
};
use crate::{Result, text::first_chars};

/// How much is kept of the reason for a failure.
const REASON_CHARS: usize = 1_000;

/// Why work on a job should stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Interruption {
    /// It was called off.
    #[error("the job was cancelled")]
    Cancelled,
    /// It is no longer this worker's: it was taken back, its time was up, or the worker was cut off.
    #[error("the job was lost")]
    Lost,
    /// The worker was told to stop. The job is still its own, to finish or to leave.
    #[error("the worker is stopping")]
    Stopping,
}

/// One attempt at a [`Job`], whose fields it shows as they were when it was taken.
///
/// Every step is made once, however often its reply is lost. Clones are the same attempt.
#[derive(Clone)]
pub struct Assignment {
    pub(super) shift: Arc<Shift>,
    pub(super) held: Arc<Held>,
}

/// Counts a step as under way, until it has its reply or is dropped.
struct UnderWay<'a>(&'a Assignment);

impl<'a> UnderWay<'a> {
    fn begin(job: &'a Assignment) -> Self {
        job.shift.change_standing(&job.held, |standing| standing.steps_under_way += 1);
        Self(job)
    }
}

impl Drop for UnderWay<'_> {
    fn drop(&mut self) {
        self.0.shift.change_standing(&self.0.held, |standing| standing.steps_under_way -= 1);
    }
}

impl Assignment {
    /// All that the take gave, such as the results of earlier jobs and the fences of its claims.
    pub fn taken(&self) -> &Taken {
        &self.held.taken
    }

    /// Leaves a note, which the next taker would see.
    pub async fn progress(&self, note: impl Into<String>) -> Result<JobReply> {
        self.make(self.step(JobStep::Progress).note(note)).await
    }

    /// Hands the job in, with what shows that it is done.
    pub async fn submit(&self, evidence: impl Into<String>) -> Result<JobReply> {
        self.make(self.held.job.submit(evidence)).await
    }

    /// Gives up, which uses an attempt. The first 1,000 characters of the reason are kept.
    pub async fn fail(&self, reason: impl Into<String>) -> Result<JobReply> {
        let step = self.step(JobStep::Fail).note(first_chars(&reason.into(), REASON_CHARS));
        self.make(step).await
    }

    /// Gives the job back, which uses no attempt.
    pub async fn release(&self) -> Result<JobReply> {
        self.make(self.step(JobStep::Release)).await
    }

    /// Gives the job back until a person has answered.
    pub async fn block(&self, question: impl Into<String>) -> Result<JobReply> {
        self.make(self.step(JobStep::Block).question(question)).await
    }

    /// Gives the job back until these parts of it are done.
    pub async fn split(&self, parts: Vec<AddJob>) -> Result<JobReply> {
        self.make(self.step(JobStep::Split).parts(parts)).await
    }

    /// Gives the job back for a time, as at a usage limit.
    pub async fn snooze(&self, span: Duration) -> Result<JobReply> {
        let seconds = u32::try_from(span.as_millis().div_ceil(1_000)).unwrap_or(u32::MAX);
        self.make(self.step(JobStep::Snooze).seconds(seconds)).await
    }

    /// Makes any step, such as one with data, attachments or usage. Its job and attempt are filled in.
    ///
    /// A step that ends the job takes the worker's next in the same commit. A release or a snooze
    /// does not, since its worker may be in no state to go on.
    pub async fn make(&self, mut step: StepJob) -> Result<JobReply> {
        let Self { shift, held } = self;
        step.job_id = held.job.id.clone();
        step.attempt = held.job.attempt;
        let ends = step.step != JobStep::Progress;
        let goes_on = ends && !matches!(step.step, JobStep::Release | JobStep::Snooze);
        if goes_on && step.next.is_none() && self.interruption().is_none() {
            step.next = Some(shift.take.clone());
        }

        let _under_way = UnderWay::begin(self);
        let reply = match shift.call(step).await {
            Ok(reply) => reply,
            Err(refusal) => {
                if refusal.code() == ErrorCode::Conflict {
                    self.look_for_loss().await;
                }
                return Err(refusal);
            }
        };
        if ends {
            shift.change_standing(held, |standing| standing.has_ended = true);
        }
        if let Some(next) = &reply.next {
            shift.hold(next.clone());
        }
        Ok(reply)
    }

    /// A conflict may also be about a part's key, or about a claim.
    async fn look_for_loss(&self) {
        if let Ok(now) = self.shift.call(ReadJob::new(&self.id)).await
            && let Some(loss) = renewal::loss(self, &now.job)
        {
            self.shift.lose(&self.held, loss);
        }
    }

    /// Ends an attempt that its handler has left open: as a failure, for this reason, or by
    /// handing it back if the worker is stopping. It does nothing to one that has ended or was lost.
    pub async fn abandon(&self, reason: impl Into<String>) -> Result<()> {
        let ended = match self.interruption() {
            _ if !self.is_in_hand() => return Ok(()),
            Some(_) => self.release().await,
            None => self.fail(reason).await,
        };
        match ended {
            Err(refusal) if self.is_in_hand() => Err(refusal),
            _ => Ok(()),
        }
    }

    /// Whether the worker has neither ended it nor lost it.
    pub fn is_in_hand(&self) -> bool {
        self.held.standing().is_in_hand()
    }

    /// Why work on it should stop, if it should.
    pub fn interruption(&self) -> Option<Interruption> {
        let is_stopping = self.shift.state().is_stopping;
        self.held.standing().loss.or(is_stopping.then_some(Interruption::Stopping))
    }

    /// Waits until work on it should stop. A cancellation is seen at once, and any other loss within
    /// ten seconds, while the worker's [renewal](super::Worker::renewal) runs.
    pub async fn interrupted(&self) -> Interruption {
        self.shift.until(|| self.interruption()).await
    }
}

impl Deref for Assignment {
    type Target = Job;

    fn deref(&self) -> &Job {
        &self.held.job
    }
}

impl fmt::Debug for Assignment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Assignment")
            .field("job", &self.name())
            .field("attempt", &self.attempt)
            .finish_non_exhaustive()
    }
}
