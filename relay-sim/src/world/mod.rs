//! The simulated world: the time, the turns that engines wait for, and the record of it all.
//!
//! Nothing crosses between an engine and the store without first waiting for a [`Turn`]. The
//! scheduler grants one turn at each step, and so decides every race.

mod host;
mod store;

use std::{
    collections::{BTreeMap, BTreeSet},
    pin::Pin,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    task::{Context, Poll, Waker},
    time::Duration,
};

pub(crate) use host::EngineHost;
use relay_core::{Timestamp, WorkspaceId, port::Announcement};
use relay_store_memory::MemoryStore;
pub(crate) use store::{POLL, SimStore};

use crate::{
    Fault, StoreKind,
    history::{Happening, History},
};

/// Work that goes on whether or not its engine is still there, such as a commit on its way.
pub(crate) type DetachedWork = Pin<Box<dyn Future<Output = ()> + Send>>;

#[derive(Clone)]
pub(crate) struct World(Arc<Mutex<State>>);

pub(crate) struct State {
    pub now: Timestamp,
    pub history: History,
    pub store_kind: StoreKind,
    pub store: MemoryStore,
    /// Faults that wait for a storage call that they fit.
    pub armed: Vec<Fault>,
    /// For each engine, how many of its next storage calls fail.
    pub outages: Vec<u32>,
    /// For each engine, how many seconds its clock is wrong.
    pub skews: Vec<i16>,
    /// The engines whose actors are to be dropped before the next step.
    pub abandoned: Vec<usize>,
    pub detached: Vec<DetachedWork>,
    pub processes: u32,
    /// The user's actor that is being polled, and how many calls such actors have made.
    pub acting: Option<Arc<str>>,
    pub observed: u64,
    /// Oldest first.
    waiting: Vec<Waiting>,
    locked: BTreeSet<WorkspaceId>,
    /// Each commit that has landed, by its workspace and the revision that it was made from.
    announced: BTreeMap<(WorkspaceId, i64), Announcement>,
    sleepers: BTreeMap<(Timestamp, u64), Waker>,
    tickets: u64,
}

/// What a turn is for, which tells the scheduler whose order matters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// It changes nothing that another engine can see.
    Look,
    /// It neither changes nor sees anything that another engine can change.
    Private,
    /// It takes this workspace's write lock, and so waits until that is free.
    Lock(WorkspaceId),
    Change,
    /// An actor's next call. It joins the back of the queue, so a calm schedule takes actors in turn.
    Call,
}

struct Waiting {
    ticket: u64,
    engine: usize,
    purpose: Purpose,
    /// The step until which it is held up.
    due: Option<u64>,
    waker: Waker,
}

/// A turn that could be granted now.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Candidate {
    ticket: u64,
    pub engine: usize,
    pub only_looks: bool,
    pub is_private: bool,
}

impl World {
    pub(crate) fn new(start: Timestamp, engines: usize, store_kind: StoreKind) -> Self {
        Self(Arc::new(Mutex::new(State {
            now: start,
            history: History::new(start),
            store_kind,
            store: MemoryStore::new(),
            armed: Vec::new(),
            outages: vec![0; engines],
            skews: vec![0; engines],
            abandoned: Vec::new(),
            detached: Vec::new(),
            processes: 0,
            acting: None,
            observed: 0,
            waiting: Vec::new(),
            locked: BTreeSet::new(),
            announced: BTreeMap::new(),
            sleepers: BTreeMap::new(),
            tickets: 0,
        })))
    }

    /// No future may be polled or dropped while this is held, since most of them take it too.
    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn turn(&self, engine: usize, purpose: Purpose) -> Turn {
        Turn { world: self.clone(), engine, purpose, due: None, ticket: None }
    }

    /// A turn that waits out some steps, unless nothing else can move, and then goes first.
    pub(crate) fn late_turn(&self, engine: usize, purpose: Purpose, steps: Option<u8>) -> Turn {
        let mut turn = self.turn(engine, purpose);
        turn.due = steps.map(|steps| self.state().history.steps + u64::from(steps));
        turn
    }

    pub(crate) fn sleep(&self, span: Duration) -> VirtualSleep {
        let mut state = self.state();
        state.tickets += 1;
        VirtualSleep { world: self.clone(), key: (state.now + span, state.tickets) }
    }

    /// Newest first.
    pub(crate) fn candidates(&self) -> Vec<Candidate> {
        let state = self.state();
        let free = |turn: &&Waiting| match &turn.purpose {
            Purpose::Lock(workspace) => !state.locked.contains(workspace),
            _ => true,
        };
        let candidate = |turn: &Waiting| Candidate {
            ticket: turn.ticket,
            engine: turn.engine,
            only_looks: matches!(turn.purpose, Purpose::Look | Purpose::Private | Purpose::Call),
            is_private: turn.purpose == Purpose::Private,
        };
        let (mut ready, held): (Vec<_>, Vec<_>) = (state.waiting.iter().rev().filter(free))
            .partition(|turn| turn.due.is_none_or(|due| due <= state.history.steps));
        ready.sort_by_key(|turn| turn.due.is_none());
        if ready.is_empty() { held } else { ready }.into_iter().map(candidate).collect()
    }

    pub(crate) fn grant(&self, candidate: Candidate) {
        let turn = self.state().withdraw(candidate.ticket);
        if let Some(turn) = turn {
            turn.waker.wake();
        }
    }

    /// Moves the time to the end of the nearest sleep, or returns false if no one sleeps.
    pub(crate) fn pass_time(&self) -> bool {
        let mut state = self.state();
        let Some(&(until, _)) = state.sleepers.keys().next() else { return false };
        state.now = until;
        let later = state.sleepers.split_off(&(until, u64::MAX));
        let due = std::mem::replace(&mut state.sleepers, later);
        drop(state);
        for waker in due.into_values() {
            waker.wake();
        }
        true
    }
}

impl State {
    pub(crate) fn record(&mut self, engine: usize, what: Happening) {
        self.history.record(self.now, engine, what);
    }

    /// The time by one engine's clock.
    pub(crate) fn clock(&self, engine: usize) -> Timestamp {
        Timestamp::from_millis(self.now.millis() + 1_000 * i64::from(self.skews[engine]))
    }

    fn withdraw(&mut self, ticket: u64) -> Option<Waiting> {
        let at = self.waiting.iter().position(|turn| turn.ticket == ticket)?;
        Some(self.waiting.remove(at))
    }
}

/// Resolves when the scheduler lets it.
pub(crate) struct Turn {
    world: World,
    engine: usize,
    purpose: Purpose,
    due: Option<u64>,
    ticket: Option<u64>,
}

impl Future for Turn {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        let Self { world, engine, purpose, due, ticket } = &mut *self;
        let mut state = world.state();
        let waker = context.waker().clone();
        let Some(ticket) = *ticket else {
            state.tickets += 1;
            let ticket = *ticket.insert(state.tickets);
            let place = if *purpose == Purpose::Call { 0 } else { state.waiting.len() };
            let turn =
                Waiting { ticket, engine: *engine, purpose: purpose.clone(), due: *due, waker };
            state.waiting.insert(place, turn);
            return Poll::Pending;
        };
        let Some(turn) = state.waiting.iter_mut().find(|turn| turn.ticket == ticket) else {
            return Poll::Ready(());
        };
        turn.waker = waker;
        Poll::Pending
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        if let Some(ticket) = self.ticket {
            self.world.state().withdraw(ticket);
        }
    }
}

/// A sleep on the virtual clock.
pub(crate) struct VirtualSleep {
    world: World,
    key: (Timestamp, u64),
}

impl Future for VirtualSleep {
    type Output = ();

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        let mut state = self.world.state();
        if state.now >= self.key.0 {
            return Poll::Ready(());
        }
        state.sleepers.insert(self.key, context.waker().clone());
        Poll::Pending
    }
}

impl Drop for VirtualSleep {
    fn drop(&mut self) {
        self.world.state().sleepers.remove(&self.key);
    }
}
