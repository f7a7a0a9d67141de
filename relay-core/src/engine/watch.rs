//! The one watch on the store that all of a lane's waiters share.
//!
//! No waiter owns it. Like a batch it is parked in the lane and any of them polls it, so one that
//! is no longer polled strands no other.
//!
//! It learns whom another process's commit concerned from that commit's announcement, or else from
//! the event log.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, Weak},
    task::{Context, Wake, Waker},
    time::Duration,
};

use super::{Engine, lane::Lane, lock};
use crate::host::Sleep;

/// How many waiters are woken to poll the watch. Waking all would make each commit cost as much as
/// there are waiters.
const DRIVERS: usize = 4;

/// How often all are woken while there are more, in case none of those few is still polled.
const ROLL_CALL: Duration = Duration::from_secs(1);

type Task = std::pin::Pin<Box<dyn Future<Output = ()> + Send>>;

#[derive(Default)]
pub(super) struct SharedWatch(Mutex<State>);

#[derive(Default)]
struct State {
    /// Each waiter's waker, until it is woken.
    waiters: BTreeMap<u64, Option<Waker>>,
    tickets: u64,
    /// `None` before the first poll, and during each.
    parked: Option<Tasks>,
    is_being_polled: bool,
    /// Whether there is something to poll for.
    is_woken: bool,
}

struct Tasks {
    watch: Task,
    roll_call: Option<Sleep>,
    wake_few: Waker,
    wake_all: Waker,
}

/// Wakes up to this many of a lane's waiters.
struct Signal(Weak<Lane>, usize);

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        if let Some(lane) = self.0.upgrade() {
            lane.watch.wake(self.1);
        }
    }
}

impl SharedWatch {
    fn wake(&self, most: usize) {
        let mut state = lock(&self.0);
        state.is_woken = true;
        let wakers = state.waiters.values_mut().filter_map(Option::take);
        let wakers: Vec<_> = wakers.take(most).collect();
        drop(state);
        wakers.into_iter().for_each(Waker::wake);
    }
}

/// One waiter's share in the watch, which ends with the last of them.
pub(super) struct Watcher<'a> {
    engine: &'a Arc<Engine>,
    lane: &'a Arc<Lane>,
    ticket: u64,
}

impl<'a> Watcher<'a> {
    pub(super) fn join(engine: &'a Arc<Engine>, lane: &'a Arc<Lane>) -> Self {
        let mut state = lock(&lane.watch.0);
        state.tickets += 1;
        let ticket = state.tickets;
        state.waiters.insert(ticket, None);
        // To start the watch, or its roll call.
        state.is_woken |= state.parked.is_none() || state.waiters.len() == DRIVERS + 1;
        Self { engine, lane, ticket }
    }

    /// Polls the watch if it has been woken, and asks to be woken for it.
    pub(super) fn drive(&self, context: &Context<'_>) {
        let shared = &self.lane.watch;
        let mut state = lock(&shared.0);
        state.waiters.insert(self.ticket, Some(context.waker().clone()));
        if !state.is_woken || state.is_being_polled {
            return;
        }
        state.is_woken = false;
        state.is_being_polled = true;
        let is_crowded = state.waiters.len() > DRIVERS;
        let parked = state.parked.take();
        drop(state);

        let mut polling = Polling { shared, tasks: None };
        let mut tasks = parked.unwrap_or_else(|| self.start());
        let _never_ends = tasks.watch.as_mut().poll(&mut Context::from_waker(&tasks.wake_few));

        if is_crowded {
            let clock = &self.engine.host.clock;
            let mut context = Context::from_waker(&tasks.wake_all);
            let next = || clock.sleep(ROLL_CALL);
            while tasks.roll_call.get_or_insert_with(next).as_mut().poll(&mut context).is_ready() {
                tasks.roll_call = None;
            }
        } else {
            tasks.roll_call = None;
        }
        polling.tasks = Some(tasks);
    }

    fn start(&self) -> Tasks {
        let signal = |most| Waker::from(Arc::new(Signal(Arc::downgrade(self.lane), most)));
        Tasks {
            watch: Box::pin(self.engine.clone().watch(self.lane.clone())),
            roll_call: None,
            wake_few: signal(DRIVERS),
            wake_all: signal(usize::MAX),
        }
    }
}

/// Parks the watch again. If its poll panicked there is none, and the next waiter starts another.
struct Polling<'a> {
    shared: &'a SharedWatch,
    tasks: Option<Tasks>,
}

impl Drop for Polling<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.shared.0);
        state.is_being_polled = false;
        state.parked = self.tasks.take();
        // Whoever was woken meanwhile found the watch taken, and has gone back to sleep.
        let is_owed_a_poll = state.is_woken || state.parked.is_none();
        drop(state);
        if is_owed_a_poll {
            self.shared.wake(DRIVERS);
        }
    }
}

impl Drop for Watcher<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.lane.watch.0);
        state.waiters.remove(&self.ticket);
        let abandoned = if state.waiters.is_empty() { state.parked.take() } else { None };
        // It may have been the one that was woken to poll.
        let is_owed_a_poll = state.is_woken && !state.waiters.is_empty();
        drop(state);
        drop(abandoned);
        if is_owed_a_poll {
            self.lane.watch.wake(DRIVERS);
        }
    }
}
