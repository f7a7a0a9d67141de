//! Relays on threads that shuttle schedules. It may switch at each of the engine's locks, and the
//! store answers from a thread of its own whenever shuttle so decides.

use std::{
    cell::Cell,
    future::{pending, poll_fn},
    sync::{Arc, Mutex, MutexGuard, TryLockError},
    task::{Poll, Waker},
    time::Duration,
};

use futures_lite::future::{poll_once, yield_now};
use relay_store_memory::MemoryStore;
use shuttle::{
    Config, Runner,
    rand::{Rng, thread_rng},
    scheduler::{PctScheduler, RandomScheduler},
    thread,
};

use crate::{
    Relay, Workspace,
    host::{Clock, SeededRandom, Sleep},
    port::{bridge::Bridge, *},
};

thread_local! {
    static IS_EXPLORING: Cell<bool> = const { Cell::new(false) };
}

/// Lets other threads run before this one takes the lock, if shuttle is scheduling them.
pub(in crate::engine) fn lock_in_turn<T>(mutex: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
    if !IS_EXPLORING.get() || std::thread::panicking() {
        return None;
    }
    thread::sleep(Duration::ZERO);
    loop {
        match mutex.try_lock() {
            Ok(guard) => return Some(guard),
            Err(TryLockError::WouldBlock) => thread::yield_now(),
            Err(TryLockError::Poisoned(_)) => return None,
        }
    }
}

/// Runs a scenario under `RELAY_TEST_SCHEDULES` schedules. Half are random, and half hold one
/// thread back for long. A thread that is never woken shows as a deadlock.
pub(super) fn explore(scenario: fn(Stage)) {
    const SEED: u64 = 7;
    const PRIORITY_CHANGES: usize = 4;

    let schedules = std::env::var("RELAY_TEST_SCHEDULES").map_or(200, |n| n.parse().unwrap());
    let mut config = Config::new();
    config.stack_size = 4 << 20;
    config.failure_persistence = shuttle::FailurePersistence::None;
    let run = move || scenario(Stage::default());
    IS_EXPLORING.set(true);
    Runner::new(RandomScheduler::new_from_seed(SEED, schedules / 2), config.clone()).run(run);
    Runner::new(PctScheduler::new_from_seed(SEED, PRIORITY_CHANGES, schedules / 2), config)
        .run(run);
    IS_EXPLORING.set(false);
}

/// One store, and whoever watches it.
#[derive(Clone, Default)]
pub(super) struct Stage {
    store: MemoryStore,
    watchers: Arc<Mutex<Vec<Waker>>>,
}

impl Stage {
    /// The workspace, through an engine of its own.
    pub(super) fn engine(&self) -> Workspace {
        let commits_left = Arc::new(usize::MAX.into());
        let inner = Bridge { store: Arc::new(self.store.clone()), commits_left };
        let store = SlowStore { inner, stage: self.clone() };
        let random = SeededRandom::new(thread_rng().r#gen());
        Relay::builder(store).clock(StoppedClock).random(random).build().workspace("shop").unwrap()
    }
}

/// No timeout, poll or roll call ever comes, so none can hide a lost wake-up.
struct StoppedClock;

impl Clock for StoppedClock {
    fn now(&self) -> Timestamp {
        Timestamp::from_millis(1_800_000_000_000)
    }

    fn sleep(&self, _: Duration) -> Sleep {
        Box::pin(pending())
    }
}

/// Resolves at once, or after waking itself, or when another thread wakes it.
async fn round_trip() {
    match thread_rng().gen_range(0..3) {
        0 => {}
        1 => yield_now().await,
        _ => {
            let shared = Arc::new(Mutex::new((false, Waker::noop().clone())));
            let far_end = shared.clone();
            thread::spawn(move || {
                let (_, waker) =
                    std::mem::replace(&mut *far_end.lock().unwrap(), (true, Waker::noop().clone()));
                waker.wake();
            });
            let answered = poll_fn(|context| {
                let (is_answered, waker) = &mut *shared.lock().unwrap();
                waker.clone_from(context.waker());
                if *is_answered { Poll::Ready(()) } else { Poll::Pending }
            });
            answered.await;
        }
    }
}

struct SlowStore {
    inner: Bridge,
    stage: Stage,
}

#[async_trait]
impl Store for SlowStore {
    async fn prepare(&self, schema: &Schema) -> Result<(), StoreError> {
        self.inner.prepare(schema).await
    }

    async fn begin(
        &self,
        id: &WorkspaceId,
        access: Access,
    ) -> Result<Box<dyn Transaction>, StoreError> {
        round_trip().await;
        let inner = self.inner.begin(id, access).await?;
        Ok(Box::new(SlowTransaction { inner, stage: self.stage.clone() }))
    }

    async fn workspaces(
        &self,
        query: &WorkspaceQuery,
    ) -> Result<Vec<(WorkspaceId, Option<Timestamp>)>, StoreError> {
        self.inner.workspaces(query).await
    }

    /// The memory store wakes under a lock of its own, inside which shuttle must not switch.
    async fn changed(&self, id: &WorkspaceId, seen: Revision) -> Result<(), StoreError> {
        let changed = poll_fn(|context| {
            self.stage.watchers.lock().unwrap().push(context.waker().clone());
            let at_once = futures_lite::future::block_on(poll_once(self.inner.changed(id, seen)));
            at_once.map_or(Poll::Pending, Poll::Ready)
        });
        changed.await
    }
}

struct SlowTransaction {
    inner: Box<dyn Transaction>,
    stage: Stage,
}

#[async_trait]
impl Transaction for SlowTransaction {
    fn revision(&self) -> Revision {
        self.inner.revision()
    }

    fn head(&self) -> Option<&Head> {
        self.inner.head()
    }

    async fn load(&mut self, reads: &[Read]) -> Result<Vec<Vec<Row>>, StoreError> {
        self.inner.load(reads).await
    }

    async fn commit(self: Box<Self>, changes: Changes) -> Result<(), CommitError> {
        round_trip().await;
        let committed = self.inner.commit(changes).await;
        let watchers = std::mem::take(&mut *self.stage.watchers.lock().unwrap());
        watchers.into_iter().for_each(Waker::wake);
        round_trip().await;
        committed
    }
}
