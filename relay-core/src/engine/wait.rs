//! Waiting: repeating a call, each time that its answer may have changed.

use std::{
    future::{pending, poll_fn},
    pin::Pin,
    sync::Arc,
    task::Poll,
    time::Duration,
};

use futures_lite::FutureExt;
use relay_protocol::{Error, ErrorCode, Request, Response, Timestamp, WorkspaceId};

use super::{Engine, WaitTopic, lane::Lane, lock, summary, waiters::Listener, watch::Watcher};
use crate::{
    Result,
    frame::{SessionHash, WakeSet},
    host::Sleep,
    retry,
    run::{Call, Outcome},
};

/// How long the watcher leaves a failing store alone.
const BACKOFF: Duration = Duration::from_millis(500);
/// A recipient that dies or falls silent commits nothing, so its asker has to look.
const DEPARTURE_CHECK: Duration = Duration::from_secs(5);

/// A store that is restarting should not end a wait that has begun, unless the wait may have taken
/// something of which its caller would then never hear.
fn can_wait_out(error: &Error, call: &Call) -> bool {
    let may_take = call.request_id().is_some() || matches!(call.request(), Request::Check(_));
    let is_in_doubt = error.code() == ErrorCode::OutcomeUnknown && may_take;
    error.is_retryable() && !is_in_doubt
}

/// What may change the answer that a look has had.
fn topics(outcome: &Outcome, also: Option<WaitTopic>) -> Vec<WaitTopic> {
    let session = outcome.fence.as_ref().map(|fence| SessionHash::of(&fence.session));
    session.map(WaitTopic::Session).into_iter().chain(also).collect()
}

impl Engine {
    /// Makes a wait's call once. One that may take something is repeated until that is known.
    async fn look(self: &Arc<Self>, workspace: &WorkspaceId, call: &Call) -> Result<Outcome> {
        let once = || self.call(workspace, call.clone());
        match call.request_id() {
            Some(id) => Box::pin(retry::until_known(id, &*self.host.clock, once)).await,
            None => once().await,
        }
    }

    /// Makes `call` until `done` accepts its response or `timeout` passes, and returns the last.
    ///
    /// A long wait starts over now and then with a sign of life, so that its session is never silent.
    pub(crate) async fn wait(
        self: &Arc<Self>,
        workspace: &WorkspaceId,
        call: Call,
        also: Option<WaitTopic>,
        done: &(dyn Fn(&Response) -> bool + Sync),
        timeout: Duration,
    ) -> Result<Outcome> {
        let stretch = self.host.limits_in(workspace).shortest_silence() / 3;
        let started = self.host.clock.now();
        let mut left = timeout;
        let mut outcome = self.wait_once(workspace, &call, also, done, left.min(stretch)).await?;
        let call = call.with_sign_of_life();
        while left > stretch && !done(&outcome.response) {
            left =
                (left - stretch).min(timeout.saturating_sub(self.host.clock.now().since(started)));
            match self.wait_once(workspace, &call, also, done, left.min(stretch)).await {
                Ok(latest) => outcome = latest,
                Err(error) if can_wait_out(&error, &call) => {
                    self.host.clock.sleep(BACKOFF).await;
                    left = left.saturating_add(stretch);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(outcome)
    }

    /// Only its first call counts as the session's activity.
    async fn wait_once(
        self: &Arc<Self>,
        workspace: &WorkspaceId,
        call: &Call,
        also: Option<WaitTopic>,
        done: &(dyn Fn(&Response) -> bool + Sync),
        timeout: Duration,
    ) -> Result<Outcome> {
        // Holding the lane keeps it, and the sleepers in it, from being evicted.
        let lane = self.lane(workspace);
        let mut deadline = self.host.clock.sleep(timeout);
        let mut mark = lane.waiters.mark();
        let mut outcome = self.look(workspace, call).await?;
        let call = call.clone().passively();
        let usual_recheck = (also == Some(WaitTopic::Departure)).then_some(DEPARTURE_CHECK);
        let mut recheck = usual_recheck;
        // Held through each look, so that the lane goes on finding out whom commits concern.
        let mut _listening = Vec::new();
        while !done(&outcome.response) && !timeout.is_zero() {
            let topics = topics(&outcome, also);
            let mut listeners: Vec<_> = topics.iter().map(|&it| lane.waiters.listen(it)).collect();
            // A commit may have slipped between the look and the listening.
            let has_missed = topics.iter().any(|&topic| lane.waiters.has_missed(topic, mark));
            let wake_in = if has_missed { Some(Duration::ZERO) } else { recheck };
            let timed_out = self.sleep(&lane, &mut listeners, wake_in, &mut deadline).await;
            _listening = listeners;
            mark = lane.waiters.mark();
            // Also after a timeout, so that it never hides what arrived just before it.
            match self.look(workspace, &call).await {
                Ok(latest) => (outcome, recheck) = (latest, usual_recheck),
                Err(error) if can_wait_out(&error, &call) => recheck = Some(BACKOFF),
                Err(error) => return Err(error),
            }
            if timed_out {
                break;
            }
        }
        Ok(outcome)
    }

    /// Sleeps until there is reason to look again. Returns whether the deadline has passed.
    async fn sleep(
        self: &Arc<Self>,
        lane: &Arc<Lane>,
        listeners: &mut [Listener<'_>],
        at_most: Option<Duration>,
        deadline: &mut Sleep,
    ) -> bool {
        if at_most == Some(Duration::ZERO) {
            return futures_lite::future::poll_once(deadline).await.is_some();
        }
        let mut recheck = at_most.map(|span| self.host.clock.sleep(span));
        let watcher = Watcher::join(self, lane);
        poll_fn(|context| {
            // The deadline comes first, or a busy workspace could keep the wait from ending.
            if deadline.as_mut().poll(context).is_ready() {
                return Poll::Ready(true);
            }
            let notified = listeners
                .iter_mut()
                .any(|listener| Pin::new(&mut listener.notified).poll(context).is_ready());
            let recheck_due =
                recheck.as_mut().is_some_and(|recheck| recheck.as_mut().poll(context).is_ready());
            if notified || recheck_due {
                return Poll::Ready(false);
            }
            watcher.drive(context);
            Poll::Pending
        })
        .await
    }

    /// Follows other engines' commits and due timers for all of a lane's waiters. Never ends.
    pub(super) async fn watch(self: Arc<Self>, lane: Arc<Lane>) {
        let mut alarm = Alarm::default();
        loop {
            if let Err(error) = self.follow(&lane, &mut alarm).await {
                tracing::debug!(workspace = %lane.workspace, %error, "watching failed");
                if !error.is_retryable() {
                    lane.waiters.notify(WakeSet::everyone());
                }
                self.host.clock.sleep(BACKOFF).await;
            }
            // With a store that is always ready, nothing else in this task would get a turn.
            futures_lite::future::yield_now().await;
        }
    }

    async fn follow(self: &Arc<Self>, lane: &Arc<Lane>, alarm: &mut Alarm) -> Result<()> {
        if let Some(seen) = lane.seen() {
            let changed =
                async { self.store.next_commit(&lane.workspace, seen.revision).await.map(Some) };
            let due = async {
                alarm.at(self, seen.next_timer).await;
                Ok(None)
            };
            // The timer comes first, or announcements that keep coming could put it off.
            if let Some(announced) = due.or(changed).await? {
                // The lane's own commits ring their sleepers, but a store may tell of one before
                // the batch that made it has heard.
                let has_moved = || lane.seen().is_some_and(|now| now.revision != seen.revision);
                if !has_moved() {
                    lane.join_batch(self).await;
                }
                let mut latest = lock(&lane.seen);
                if latest.is_some_and(|latest| latest.revision != seen.revision) {
                    return Ok(());
                }
                if let Some((next, wake_set)) = announced.as_ref().and_then(summary::decode) {
                    *latest = Some(next);
                    drop(latest);
                    lane.waiters.notify(wake_set);
                    return Ok(());
                }
            }
        }
        lane.submit(self, None).await.map(drop)
    }
}

/// A sleep until the next timer, kept for as long as that is the same time.
#[derive(Default)]
struct Alarm(Option<(Timestamp, Sleep)>);

impl Alarm {
    async fn at(&mut self, engine: &Engine, time: Option<Timestamp>) {
        let Some(time) = time else { return pending().await };
        let clock = &engine.host.clock;
        self.0.take_if(|(set_for, _)| *set_for != time);
        self.0.get_or_insert_with(|| (time, clock.sleep(time.since(clock.now())))).1.as_mut().await;
        self.0 = None;
    }
}
