//! The loop of a worker: it takes jobs one at a time, and loses none whatever fails.
//!
//! ```
//! use relay_core::{AddJob, JobStatus, Open, ReadJob, Relay, TakeJob};
//!
//! # relay_core::blocking::block_on(async {
//! let team = Relay::new(relay_store_memory::MemoryStore::new()).workspace("shop")?;
//! team.call(AddJob::new("Add tenant_id").key("schema")).await?;
//!
//! let me = team.open(Open::new("my-harness", "w1")).await?;
//! let worker = me.worker(TakeJob::new().until_done(true));
//! worker.run(async |job| {
//!     job.submit(format!("did {}", job.title)).await?;
//!     Ok(())
//! }).await?;
//!
//! assert_eq!(team.call(ReadJob::new("schema")).await?.job.status, JobStatus::Done);
//! # Ok::<(), relay_core::Error>(()) }).unwrap();
//! ```
//!
//! | If | Then |
//! |---|---|
//! | The handler returns an error, panics, or does not end its job | The attempt fails with that reason, and the loop goes on. |
//! | The job is cancelled or lost | [`Assignment::interrupted`] ends, and later steps get `conflict`. |
//! | A reply is lost, or the store is down | The call is made again under one request id, for up to 30 minutes. |
//! | The process dies | Its job is ready again within a minute, on any machine. |
//! | It starts again before that, or its work is sent back | It is given that job first. |
//! | It is told to [stop](Worker::stop) | The handler is told, and what is still held is handed back with no attempt used. |
//!
//! It needs no particular executor, and runs under the simulator. Its [blocking twin](crate::blocking::Worker)
//! needs none.

mod assignment;
pub(crate) mod blocking;
mod connection;
mod renewal;
mod shift;

use std::{any::Any, fmt, panic::AssertUnwindSafe, sync::Arc, time::Duration};

pub use assignment::{Assignment, Interruption};
pub use connection::Connection;
use futures_lite::{FutureExt, future};
use relay_protocol::{
    Command, Effect, EffectKind, ErrorCode, Heartbeat, LeaseEffects, Leave, TakeJob,
};

use self::shift::Shift;
use crate::{Client, Result};

/// What a handler returns. An error fails the attempt.
pub type Handled = Result<(), Box<dyn std::error::Error + Send + Sync>>;

/// How long one take waits. Each is a sign of life, and sees whether the backlog has come to rest.
const WAIT: Duration = Duration::from_secs(50);
const LEFT_OPEN: &str = "the worker went on without ending the job";

/// Takes jobs for one session, which no other worker may share. Clones are the same worker.
///
/// [`run`](Self::run) does everything. To go a job at a time instead, have your executor run
/// [`renewal`](Self::renewal), call [`next`](Self::next) until it gives none, and then [`close`](Self::close).
#[derive(Clone)]
pub struct Worker {
    shift: Arc<Shift>,
}

impl Client {
    /// A worker for this session. See [`Worker::new`].
    pub fn worker(&self, take: TakeJob) -> Worker {
        Worker::new(self.clone(), take)
    }
}

impl Worker {
    /// A worker that gets each job by this take, which names its queue and says whether it ends
    /// [once no job can move](TakeJob::until_done()). Nothing is called yet.
    pub fn new(connection: impl Connection, mut take: TakeJob) -> Self {
        take.idle = true;
        take.request_id = None;
        Self { shift: Arc::new(Shift::new(Box::new(connection), take)) }
    }

    /// Gives each job to `handler`, which ends it with one of the [`Assignment`]'s steps.
    ///
    /// It returns once the worker has no more to do, or has been stopped, and is closed. End it with
    /// [`stop`](Self::stop): if it is dropped instead, the worker is taken for dead.
    pub async fn run<F: Future<Output = Handled>>(
        &self,
        mut handler: impl FnMut(Assignment) -> F,
    ) -> Result<()> {
        let jobs = async {
            while let Some(job) = self.next().await? {
                let handled = AssertUnwindSafe(async { handler(job.clone()).await });
                let reason = reason_to_abandon(handled.catch_unwind().await);
                job.abandon(reason).await?;
            }
            Ok(())
        };
        let work = async {
            let worked: Result<()> = jobs.await;
            worked.and(self.close().await)
        };
        let renewal = async {
            self.renewal().await;
            future::pending().await
        };
        work.or(renewal).await
    }

    /// Keeps the session alive and watches its job, until the worker is closed. It must be polled
    /// all the while: a worker that goes a minute without it is taken for dead.
    pub fn renewal(&self) -> impl Future<Output = ()> + Send + use<> {
        renewal::run(self.shift.clone())
    }

    /// Waits for the next job. There is none once the worker is stopped or, with `until_done`,
    /// once no job can move without a person.
    ///
    /// The job before is first [abandoned](Assignment::abandon). It is safe to drop this and call it again.
    pub async fn next(&self) -> Result<Option<Assignment>> {
        if let Some(job) = self.in_hand().filter(|job| job.held.standing().is_given_out) {
            job.abandon(LEFT_OPEN).await?;
        }
        let found = self.shift.unless_stopped(self.find()).await.transpose()?.flatten();
        if let Some(job) = &found {
            self.shift.change_standing(&job.held, |standing| standing.is_given_out = true);
        }
        Ok(found)
    }

    async fn find(&self) -> Result<Option<Assignment>> {
        let shift = &*self.shift;
        let has_begun = shift.state().has_begun;
        if !has_begun {
            self.tie_session().await?;
        }
        let mut was_refused = false;
        loop {
            if let Some(job) = self.in_hand() {
                return Ok(Some(job));
            }
            let taken =
                shift.persist(|| shift.connection.wait_for_job(shift.take.clone(), WAIT)).await;
            let is_refused = taken.as_ref().is_err_and(|error| error.code() == ErrorCode::Conflict);
            // A worker that slept through its lease as it waited has been taken for dead.
            if !std::mem::replace(&mut was_refused, is_refused) && is_refused {
                self.tie_session().await?;
                continue;
            }
            let taken = taken?;
            if taken.job.is_none() && taken.at_rest && shift.take.until_done {
                return Ok(None);
            }
            shift.hold(taken);
        }
    }

    /// Ties the session to this process.
    async fn tie_session(&self) -> Result<()> {
        // A lease holds only for a session that is open, which any other call makes it.
        self.shift.call(Heartbeat::new()).await?;
        self.shift.call(self.shift.keep_alive()).await?;
        self.shift.change_phase(|state| state.has_begun = true);
        Ok(())
    }

    fn in_hand(&self) -> Option<Assignment> {
        self.shift.in_hand().map(|held| Assignment { shift: self.shift.clone(), held })
    }

    /// Makes any call as the worker's session, and tries again as the worker's own calls do.
    pub async fn call<C: Command>(&self, command: C) -> Result<C::Reply> {
        self.shift.call(command).await
    }

    /// Waits for one of its session's own effects, a wake or a stop, and leases it.
    pub async fn wait_for_effect(
        &self,
        kind: EffectKind,
        timeout: Duration,
    ) -> Result<Option<Effect>> {
        let shift = &*self.shift;
        let lease = LeaseEffects::new().kinds([kind]).limit(1);
        let leased = shift.persist(|| shift.connection.wait_for_effects(lease.clone(), timeout));
        Ok(leased.await?.effects.pop())
    }

    /// Has the worker take no more jobs, and [interrupts](Interruption::Stopping) the one in hand.
    pub fn stop(&self) {
        self.shift.change_phase(|state| state.is_stopping = true);
    }

    /// Waits until the worker is told to stop.
    pub async fn stopping(&self) {
        self.shift.until_stopping().await;
    }

    /// Stops, hands back what the worker holds with no attempt used, and has its session
    /// [leave](Leave). It gives up on a relay that is out of reach for five seconds.
    pub async fn close(&self) -> Result<()> {
        self.stop();
        let mut closed = Ok(());
        if let Some(job) = self.in_hand() {
            closed = job.abandon(LEFT_OPEN).await;
        }
        // This also hands back a job that a take was given just as it was dropped.
        let is_there = std::mem::take(&mut self.shift.state().has_begun);
        if is_there && closed.is_ok() {
            closed = self.shift.call(Leave::new().ended(true)).await.map(drop);
        }
        self.shift.change_phase(|state| state.is_closed = true);
        closed
    }
}

impl fmt::Debug for Worker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Worker").field("job", &self.in_hand()).finish_non_exhaustive()
    }
}

/// Why a job fails if its handler, having ended like this, has left it open.
fn reason_to_abandon(handled: Result<Handled, Box<dyn Any + Send>>) -> String {
    match handled {
        Ok(Ok(())) => LEFT_OPEN.to_owned(),
        Ok(Err(error)) => error.to_string(),
        Err(panic) => {
            let words = panic.downcast_ref::<String>().map(String::as_str);
            let words = words.or(panic.downcast_ref::<&str>().copied());
            format!("the worker panicked: {}", words.unwrap_or("it did not say why"))
        }
    }
}
