//! A store that fails as a script says, and counts what reaches it.

use std::{
    collections::VecDeque,
    pin::Pin,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use event_listener::Event;
use futures_lite::{FutureExt, future};
use relay_core::port::*;

use crate::world::World;

/// What happens to one commit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fault {
    None,
    Conflict,
    NotApplied,
    /// It lands, and its reply is lost.
    ReplyLost,
    /// It is lost on its way, and stays in flight until [`Faulty::deliver`].
    Delayed,
    /// The delayed commit lands just ahead of this one.
    Overtaken,
    /// It waits for [`Faulty::release`] before it lands.
    StallsBefore,
    /// It lands, and its reply waits for [`Faulty::release`].
    StallsAfter,
    /// It lands, and after [`Faulty::release`] its reply is lost.
    StallsAndLosesReply,
    Panics,
    StallsAndPanics,
}

#[derive(Default)]
pub(crate) struct Script {
    pub faults: VecDeque<Fault>,
    /// The number of a load that fails, from 0, and how.
    pub failing_load: Option<(usize, StoreError)>,
    /// Whether every `begin` fails.
    pub down: bool,
    /// Whether the store goes down as soon as a reply is lost.
    pub goes_down: bool,
    /// Whether what a transaction sees cannot be made safe, as when a standby is down.
    pub cannot_confirm: bool,
    pub sessions_read: usize,
    pub schema: Option<Schema>,
    pub transactions: usize,
    pub commits: usize,
    pub write_locks: usize,
    pub loads: usize,
    /// The table of each read.
    pub reads: Vec<&'static str>,
    pub watches: usize,
    pub largest_commit: usize,
    pub stalled: bool,
    delayed: Option<(WorkspaceId, Revision, Changes)>,
}

#[derive(Clone)]
pub(crate) struct Faulty {
    inner: Arc<dyn Store>,
    shared: Arc<(Mutex<Script>, Event)>,
}

impl World {
    /// Another relay, which reaches the store through the wrapper that is returned with it.
    pub(crate) fn faulty(&self) -> (Self, Faulty) {
        let store = Faulty { inner: self.store.clone(), shared: Arc::default() };
        let limits = self.relay.as_async().limits().clone();
        (self.through(store.clone(), |builder| builder.limits(limits)), store)
    }
}

impl Faulty {
    pub(crate) fn script(&self) -> MutexGuard<'_, Script> {
        self.shared.0.lock().unwrap()
    }

    /// Scripts the next commits, and counts from zero again.
    pub(crate) fn plan(&self, faults: impl IntoIterator<Item = Fault>) {
        let script = &mut *self.script();
        script.faults = faults.into_iter().collect();
        script.commits = 0;
        script.write_locks = 0;
        script.loads = 0;
        script.watches = 0;
        script.transactions = 0;
        script.sessions_read = 0;
        script.largest_commit = 0;
        script.reads = Vec::new();
    }

    pub(crate) fn release(&self) {
        self.change(|script| script.stalled = false);
    }

    /// Lets the delayed commit arrive, and says whether it landed.
    pub(crate) async fn deliver(&self) -> bool {
        let (workspace, base, changes) = self.script().delayed.take().unwrap();
        let transaction = self.inner.begin(&workspace, Access::Write).await.unwrap();
        transaction.revision() == base && transaction.commit(changes).await.is_ok()
    }

    /// Polls a call until the store has seen what `reached` looks for. The call must not end.
    pub(crate) fn drive<T>(
        &self,
        call: &mut Pin<Box<impl Future<Output = T>>>,
        reached: impl Fn(&Script) -> bool,
    ) {
        let ended = async {
            call.await;
            panic!("the call ended too soon")
        };
        finish(ended.or(self.until(reached)));
    }

    fn change<T>(&self, change: impl FnOnce(&mut Script) -> T) -> T {
        let result = change(&mut self.script());
        self.shared.1.notify(usize::MAX);
        result
    }

    async fn until(&self, reached: impl Fn(&Script) -> bool) {
        loop {
            let changed = self.shared.1.listen();
            if reached(&self.script()) {
                return;
            }
            changed.await;
        }
    }

    async fn stall(&self) {
        self.change(|script| script.stalled = true);
        self.until(|script| !script.stalled).await;
    }

    fn lose_reply(&self) -> CommitError {
        self.change(|script| script.down = script.goes_down);
        CommitError::Unknown(outage())
    }
}

/// Runs a future as an executor would, and fails instead of hanging.
pub(crate) fn finish<T>(future: impl Future<Output = T>) -> T {
    future::block_on(future.or(async {
        futures_timer::Delay::new(Duration::from_secs(180)).await;
        panic!("the call is stranded")
    }))
}

pub(crate) fn outage() -> StoreError {
    StoreError::Unavailable("the line is down".to_owned())
}

#[async_trait]
impl Store for Faulty {
    async fn prepare(&self, schema: &Schema) -> Result<(), StoreError> {
        self.script().schema = Some(*schema);
        self.inner.prepare(schema).await
    }

    async fn begin(
        &self,
        workspace: &WorkspaceId,
        access: Access,
    ) -> Result<Box<dyn Transaction>, StoreError> {
        if self.script().down {
            return Err(outage());
        }
        self.script().transactions += 1;
        self.script().write_locks += usize::from(access == Access::Write);
        let inner = self.inner.begin(workspace, access).await?;
        Ok(Box::new(FaultyTransaction { store: self.clone(), workspace: workspace.clone(), inner }))
    }

    async fn workspaces(
        &self,
        query: &WorkspaceQuery,
    ) -> Result<Vec<(WorkspaceId, Option<Timestamp>)>, StoreError> {
        self.inner.workspaces(query).await
    }

    async fn changed(&self, workspace: &WorkspaceId, seen: Revision) -> Result<(), StoreError> {
        self.change(|script| script.watches += 1);
        self.inner.changed(workspace, seen).await
    }
}

struct FaultyTransaction {
    store: Faulty,
    workspace: WorkspaceId,
    inner: Box<dyn Transaction>,
}

#[async_trait]
impl Transaction for FaultyTransaction {
    fn revision(&self) -> Revision {
        self.inner.revision()
    }

    fn head(&self) -> Option<&Head> {
        self.inner.head()
    }

    async fn load(&mut self, reads: &[Read]) -> Result<Vec<Vec<Row>>, StoreError> {
        let failure = self.store.change(|script| {
            script.loads += 1;
            script.reads.extend(reads.iter().map(|read| read.table.name));
            script.failing_load.take_if(|(number, _)| *number + 1 == script.loads)
        });
        if let Some((_, error)) = failure {
            return Err(error);
        }
        let loaded = self.inner.load(reads).await?;
        let of_sessions =
            reads.iter().zip(&loaded).filter(|(read, _)| read.table.name == "sessions");
        self.store.script().sessions_read += of_sessions.map(|(_, rows)| rows.len()).sum::<usize>();
        Ok(loaded)
    }

    async fn run(&mut self, work: relay_core::port::HostWork) -> Result<(), relay_core::Error> {
        self.inner.run(work).await
    }

    async fn confirm(self: Box<Self>) -> Result<(), StoreError> {
        if self.store.script().cannot_confirm {
            return Err(outage());
        }
        self.inner.confirm().await
    }

    async fn commit(self: Box<Self>, changes: Changes) -> Result<(), CommitError> {
        let Self { store, workspace, inner } = *self;
        let fault = store.change(|script| {
            script.commits += 1;
            if let Changes::Update { writes, .. } = &changes {
                script.largest_commit = script.largest_commit.max(writes.len());
            }
            script.faults.pop_front().unwrap_or(Fault::None)
        });
        match fault {
            Fault::None => inner.commit(changes).await,
            Fault::Conflict => Err(CommitError::Conflict),
            Fault::NotApplied => Err(CommitError::NotApplied(outage())),
            Fault::ReplyLost => inner.commit(changes).await.and(Err(store.lose_reply())),
            Fault::Delayed => {
                store.script().delayed = Some((workspace, inner.revision(), changes));
                Err(store.lose_reply())
            }
            Fault::Overtaken => {
                drop(inner);
                assert!(store.deliver().await);
                Err(CommitError::Conflict)
            }
            Fault::StallsBefore => {
                store.stall().await;
                inner.commit(changes).await
            }
            Fault::StallsAfter => {
                let outcome = inner.commit(changes).await;
                store.stall().await;
                outcome
            }
            Fault::StallsAndLosesReply => {
                inner.commit(changes).await?;
                store.stall().await;
                Err(store.lose_reply())
            }
            Fault::Panics => panic!("the store panicked, as scripted"),
            Fault::StallsAndPanics => {
                store.stall().await;
                panic!("the store panicked, as scripted")
            }
        }
    }
}
