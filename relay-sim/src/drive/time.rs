//! Virtual time over a real store, whose calls take real time that must not count.

use std::{
    collections::BTreeSet,
    pin::pin,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::Duration,
};

use relay_core::{
    host::{Clock, ManualClock, Sleep},
    port::{
        Access, Revision, Schema, Store, StoreError, Timestamp, Transaction, WorkspaceId,
        WorkspaceQuery, async_trait, block_on,
    },
};

/// A clock that jumps to the end of a sleep once the one caller has nothing else to wait for.
#[derive(Clone)]
pub(super) struct Time {
    pub clock: ManualClock,
    alarms: Arc<Mutex<BTreeSet<Timestamp>>>,
    /// Whether the store is doing nothing but watch for changes, which no one else will make.
    idle: Arc<AtomicBool>,
}

impl Time {
    pub(super) fn new(start: Timestamp) -> Self {
        Self { clock: ManualClock::new(start), alarms: Arc::default(), idle: Arc::default() }
    }

    pub(super) fn run<T>(&self, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work);
        let output = block_on(std::future::poll_fn(|context| {
            let polled = work.as_mut().poll(context);
            if polled.is_pending() && self.idle.load(SeqCst) {
                let now = self.clock.now();
                let next = self.alarms().iter().copied().find(|&alarm| alarm > now);
                if let Some(alarm) = next {
                    self.clock.set(alarm);
                    context.waker().wake_by_ref();
                }
            }
            polled
        }));
        self.alarms().clear();
        output
    }

    fn alarms(&self) -> std::sync::MutexGuard<'_, BTreeSet<Timestamp>> {
        self.alarms.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Clock for Time {
    fn now(&self) -> Timestamp {
        self.clock.now()
    }

    fn sleep(&self, span: Duration) -> Sleep {
        self.alarms().insert(self.clock.now() + span);
        self.clock.sleep(span)
    }
}

/// A store that tells the clock when it is idle.
pub(super) struct IdleReportingStore(pub Arc<dyn Store>, pub Time);

struct Idle<'a>(&'a AtomicBool);

impl Drop for Idle<'_> {
    fn drop(&mut self) {
        self.0.store(false, SeqCst);
    }
}

impl IdleReportingStore {
    /// A failed call makes a wait back off on the clock, and the store is idle for that too.
    fn note_idleness<T>(&self, result: Result<T, StoreError>) -> Result<T, StoreError> {
        self.1.idle.store(result.is_err(), SeqCst);
        result
    }
}

#[async_trait]
impl Store for IdleReportingStore {
    async fn prepare(&self, schema: &Schema) -> Result<(), StoreError> {
        self.0.prepare(schema).await
    }

    async fn begin(
        &self,
        workspace: &WorkspaceId,
        access: Access,
    ) -> Result<Box<dyn Transaction>, StoreError> {
        self.1.idle.store(false, SeqCst);
        self.note_idleness(self.0.begin(workspace, access).await)
    }

    async fn workspaces(
        &self,
        query: &WorkspaceQuery,
    ) -> Result<Vec<(WorkspaceId, Option<Timestamp>)>, StoreError> {
        self.0.workspaces(query).await
    }

    async fn changed(&self, _: &WorkspaceId, _: Revision) -> Result<(), StoreError> {
        self.1.idle.store(true, SeqCst);
        let _idle = Idle(&self.1.idle);
        std::future::pending().await
    }
}
