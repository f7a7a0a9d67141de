//! What a worker, its renewal and its assignments share.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use event_listener::Event;
use futures_lite::FutureExt;
use relay_protocol::{Command, KeepAlive, LeaseId, TakeJob, Taken};

use super::{Connection, Interruption};
use crate::{
    Result,
    client::reply,
    retry::{self, Pauses},
};

/// How long a relay may be out of reach before the worker gives up. By then its job has gone.
const PATIENCE: Duration = Duration::from_secs(30 * 60);
/// The same for a worker that has been told to stop.
const PATIENCE_WHEN_STOPPING: Duration = Duration::from_secs(5);

/// One worker's time at work.
pub(super) struct Shift {
    pub connection: Box<dyn Connection>,
    /// The take by which it gets each job.
    pub take: TakeJob,
    lease: LeaseId,
    state: Mutex<State>,
    changed: Event,
    /// For what waits through many jobs, and should not be woken at each.
    phase_changed: Event,
}

#[derive(Default)]
pub(super) struct State {
    /// Whether the session has been tied to this process.
    pub has_begun: bool,
    pub is_stopping: bool,
    pub is_closed: bool,
    /// The latest job that was taken, which may not have been given out yet.
    pub held: Option<Arc<Held>>,
}

/// A job that the worker has taken.
pub(super) struct Held {
    pub taken: Taken,
    pub job: relay_protocol::Job,
    standing: Mutex<Standing>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Standing {
    pub is_given_out: bool,
    /// Steps whose replies have not come. Until they do, a job that has moved on may not be lost.
    pub steps_under_way: usize,
    pub has_ended: bool,
    pub loss: Option<Interruption>,
}

impl Standing {
    pub(super) fn is_in_hand(self) -> bool {
        !self.has_ended && self.loss.is_none()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

async fn look_at_each<T>(change: &Event, look: impl Fn() -> Option<T>) -> T {
    loop {
        let changed = change.listen();
        if let Some(found) = look() {
            return found;
        }
        changed.await;
    }
}

impl Held {
    pub(super) fn standing(&self) -> Standing {
        *lock(&self.standing)
    }
}

impl Shift {
    pub(super) fn new(connection: Box<dyn Connection>, take: TakeJob) -> Self {
        let lease = retry::fresh_name(connection.random()).into();
        let [changed, phase_changed] = [Event::new(), Event::new()];
        Self { connection, take, lease, state: Mutex::default(), changed, phase_changed }
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub(super) fn change_phase(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state());
        self.phase_changed.notify(usize::MAX);
        self.changed.notify(usize::MAX);
    }

    pub(super) fn change_standing(&self, held: &Held, change: impl FnOnce(&mut Standing)) {
        change(&mut lock(&held.standing));
        self.changed.notify(usize::MAX);
    }

    /// Keeps what a take gave, if it gave a job.
    pub(super) fn hold(&self, taken: Taken) {
        if let Some(job) = taken.job.clone() {
            let held = Arc::new(Held { taken, job, standing: Mutex::default() });
            self.state().held = Some(held);
            self.changed.notify(usize::MAX);
        }
    }

    /// The job that the worker holds and has not ended.
    pub(super) fn in_hand(&self) -> Option<Arc<Held>> {
        self.state().held.clone().filter(|held| held.standing().is_in_hand())
    }

    /// Notes that a job is no longer the worker's, unless it has ended it itself.
    pub(super) fn lose(&self, held: &Held, why: Interruption) {
        if held.standing().is_in_hand() {
            tracing::warn!(job = %held.job.id, attempt = held.job.attempt, %why, "a worker must give up its job");
            self.change_standing(held, |standing| standing.loss = Some(why));
        }
    }

    /// Waits until `look` finds something. It looks again at each change.
    pub(super) async fn until<T>(&self, look: impl Fn() -> Option<T>) -> T {
        look_at_each(&self.changed, look).await
    }

    /// Waits until the worker has begun, is stopping or is closed, as `is_reached` says.
    pub(super) async fn until_phase(&self, is_reached: impl Fn(&State) -> bool) {
        look_at_each(&self.phase_changed, || is_reached(&self.state()).then_some(())).await;
    }

    pub(super) async fn until_stopping(&self) {
        self.until_phase(|state| state.is_stopping).await;
    }

    pub(super) fn keep_alive(&self) -> KeepAlive {
        KeepAlive::new(self.lease.clone())
    }

    /// Makes a call under one request id, until the relay gives a verdict.
    pub(super) async fn call<C: Command>(&self, command: C) -> Result<C::Reply> {
        let mut request = command.into();
        retry::give_id(&mut request, self.connection.random());
        reply::<C>(self.persist(|| self.connection.request(request.clone())).await?)
    }

    pub(super) async fn persist<T, F: Future<Output = Result<T>>>(
        &self,
        mut call: impl FnMut() -> F,
    ) -> Result<T> {
        let clock = self.connection.clock();
        let mut pauses = Pauses::default();
        loop {
            let error = match call().await {
                Err(error) if error.is_retryable() => error,
                verdict => return verdict,
            };
            let is_stopping = self.state().is_stopping;
            if pauses.total >= if is_stopping { PATIENCE_WHEN_STOPPING } else { PATIENCE } {
                return Err(error);
            }
            if pauses.total.is_zero() {
                tracing::warn!(%error, "a worker's call failed, and is being made again");
            }
            pauses.take(clock, &error).await;
        }
    }

    /// The result of `work`, or `None` once the worker is told to stop. It is then dropped.
    pub(super) async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let stopped = async {
            self.until_stopping().await;
            None
        };
        stopped.or(async { Some(work.await) }).await
    }
}
