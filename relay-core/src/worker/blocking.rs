//! A worker for callers with no executor.

use std::{
    ops::Deref,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    thread,
    time::Duration,
};

use futures_lite::FutureExt;
use relay_protocol::{AddJob, Job, JobReply, StepJob, TakeJob, Taken};

use super::{Handled, Interruption, reason_to_abandon};
use crate::{Result, blocking::Client, port::block_on};

/// The blocking twin of [`worker::Worker`](super::Worker), made with `From` or [`Client::worker`].
///
/// Its renewal runs on a thread of its own. It is closed when its last clone is dropped.
///
/// ```
/// use relay_core::{AddJob, Open, TakeJob, blocking::Relay};
///
/// let team = Relay::new(relay_store_memory::MemoryStore::new()).workspace("shop")?;
/// team.call(AddJob::new("Add tenant_id"))?;
///
/// let me = team.open(Open::new("my-harness", "w1"))?;
/// for job in me.worker(TakeJob::new().until_done(true)) {
///     let job = job?;
///     job.submit(format!("did {}", job.title))?;
/// }
/// # Ok::<(), relay_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Worker(Arc<Closing>);

#[derive(Debug)]
struct Closing(super::Worker);

impl Drop for Closing {
    fn drop(&mut self) {
        // A job that takes its worker down uses an attempt, or it would take down every other.
        if let Some(job) = self.0.in_hand().filter(|job| job.held.standing().is_given_out)
            && thread::panicking()
        {
            let _closing_tells_of_any_fault = block_on(job.abandon("the worker panicked"));
        }
        if let Err(error) = block_on(self.0.close()) {
            tracing::warn!(%error, "a worker could not hand back what it held");
        }
    }
}

impl Client {
    /// See [`crate::Client::worker`].
    pub fn worker(&self, take: TakeJob) -> Worker {
        self.as_async().worker(take).into()
    }
}

impl From<super::Worker> for Worker {
    #[expect(clippy::disallowed_methods, reason = "the caller's own thread is busy with the job")]
    fn from(worker: super::Worker) -> Self {
        let renewal = worker.renewal();
        thread::spawn(|| block_on(renewal));
        Self(Arc::new(Closing(worker)))
    }
}

impl Worker {
    /// The async original.
    pub fn as_async(&self) -> &super::Worker {
        &self.0.0
    }

    /// See [`worker::Worker::run`](super::Worker::run).
    pub fn run(&self, mut handler: impl FnMut(&Assignment) -> Handled) -> Result<()> {
        let worked = self.clone().try_for_each(|job| {
            let job = job?;
            job.abandon(reason_to_abandon(catch_unwind(AssertUnwindSafe(|| handler(&job)))))
        });
        worked.and(self.close())
    }

    /// See [`worker::Worker::stop`](super::Worker::stop).
    pub fn stop(&self) {
        self.as_async().stop();
    }

    /// See [`worker::Worker::close`](super::Worker::close).
    pub fn close(&self) -> Result<()> {
        block_on(self.as_async().close())
    }
}

impl Iterator for Worker {
    type Item = Result<Assignment>;

    /// See [`worker::Worker::next`](super::Worker::next). An error is the last item.
    fn next(&mut self) -> Option<Self::Item> {
        let next = block_on(self.as_async().next()).inspect_err(|_| self.stop());
        next.map(|job| job.map(Assignment)).transpose()
    }
}

/// The blocking twin of [`worker::Assignment`](super::Assignment).
#[derive(Clone, Debug)]
pub struct Assignment(super::Assignment);

impl Assignment {
    /// The async original.
    pub fn as_async(&self) -> &super::Assignment {
        &self.0
    }

    /// See [`super::Assignment::taken`].
    pub fn taken(&self) -> &Taken {
        self.0.taken()
    }

    /// See [`super::Assignment::progress`].
    pub fn progress(&self, note: impl Into<String>) -> Result<JobReply> {
        block_on(self.0.progress(note))
    }

    /// See [`super::Assignment::submit`].
    pub fn submit(&self, evidence: impl Into<String>) -> Result<JobReply> {
        block_on(self.0.submit(evidence))
    }

    /// See [`super::Assignment::fail`].
    pub fn fail(&self, reason: impl Into<String>) -> Result<JobReply> {
        block_on(self.0.fail(reason))
    }

    /// See [`super::Assignment::release`].
    pub fn release(&self) -> Result<JobReply> {
        block_on(self.0.release())
    }

    /// See [`super::Assignment::block`].
    pub fn block(&self, question: impl Into<String>) -> Result<JobReply> {
        block_on(self.0.block(question))
    }

    /// See [`super::Assignment::split`].
    pub fn split(&self, parts: Vec<AddJob>) -> Result<JobReply> {
        block_on(self.0.split(parts))
    }

    /// See [`super::Assignment::snooze`].
    pub fn snooze(&self, span: Duration) -> Result<JobReply> {
        block_on(self.0.snooze(span))
    }

    /// See [`super::Assignment::make`].
    pub fn make(&self, step: StepJob) -> Result<JobReply> {
        block_on(self.0.make(step))
    }

    /// See [`super::Assignment::abandon`].
    pub fn abandon(&self, reason: impl Into<String>) -> Result<()> {
        block_on(self.0.abandon(reason))
    }

    /// See [`super::Assignment::is_in_hand`].
    pub fn is_in_hand(&self) -> bool {
        self.0.is_in_hand()
    }

    /// See [`super::Assignment::interruption`].
    pub fn interruption(&self) -> Option<Interruption> {
        self.0.interruption()
    }

    /// Waits until work on it should stop, for this long at most.
    pub fn wait_for_interruption(&self, timeout: Duration) -> Option<Interruption> {
        let timed_out = async {
            self.0.shift.connection.clock().sleep(timeout).await;
            None
        };
        block_on(async { Some(self.0.interrupted().await) }.or(timed_out))
    }
}

impl Deref for Assignment {
    type Target = Job;

    fn deref(&self) -> &Job {
        &self.0
    }
}
