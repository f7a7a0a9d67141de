//! One engine's way to the shared store, on which every call waits its turn and may go wrong.

use std::{
    sync::{Arc, Mutex, PoisonError},
    task::{Poll, Waker},
    time::Duration,
};

use relay_core::port::{
    Access, Announcement, Changes, CommitError, Head, Preloaded, Read, Revision, Row, Schema,
    Store, StoreError, Timestamp, Transaction, WorkspaceId, WorkspaceQuery, async_trait,
};

use super::{Purpose, World};
use crate::{
    Fault, StoreKind,
    history::{DecidedFrom, Happening, Moment},
    host_table::{Insert, StagedRow},
};
use relay_core::port::HostWork;

/// How often the store looks for a change whose wake-up it lost.
pub(crate) const POLL: Duration = Duration::from_secs(2);
/// One more than the engine's attempts to settle a doubt.
const OUTAGE: u32 = 9;

#[derive(Clone)]
pub(crate) struct SimStore {
    pub world: World,
    pub engine: usize,
}

fn injected() -> StoreError {
    StoreError::Unavailable("the simulated store failed".to_owned())
}

impl SimStore {
    fn record(&self, what: Happening) {
        self.world.state().record(self.engine, what);
    }

    /// Triggers the first armed fault that `fits`.
    fn trigger(&self, fits: impl Fn(Fault) -> bool) -> Option<Fault> {
        let mut state = self.world.state();
        let at = state.armed.iter().position(|&fault| fits(fault))?;
        let fault = state.armed.remove(at);
        state.record(self.engine, Happening::Fault(fault));
        Some(fault)
    }

    /// Fails or delays a call that is about to leave the engine.
    async fn leave_engine(&self) -> Result<(), StoreError> {
        let cut_off = {
            let left = &mut self.world.state().outages[self.engine];
            std::mem::replace(left, left.saturating_sub(1)) > 0
        };
        if cut_off {
            self.world.turn(self.engine, Purpose::Look).await;
            self.record(Happening::Storage("is cut off"));
            return Err(injected());
        }
        match self.trigger(|fault| matches!(fault, Fault::FailCall | Fault::Stall(_))) {
            Some(Fault::Stall(seconds)) => {
                self.world.sleep(Duration::from_secs(seconds.into())).await;
                Ok(())
            }
            Some(_) => Err(injected()),
            None => Ok(()),
        }
    }

    async fn reach_store(&self, purpose: Purpose) -> Result<impl Store, StoreError> {
        self.leave_engine().await?;
        self.world.turn(self.engine, purpose).await;
        Ok(self.world.state().store.clone())
    }

    fn transaction(&self, workspace: &WorkspaceId, inner: Box<dyn Transaction>) -> SimTransaction {
        SimTransaction {
            sim_store: self.clone(),
            workspace: workspace.clone(),
            inner,
            decided_from: DecidedFrom::Cache,
            host_writes: Vec::new(),
            summary: Vec::new(),
            is_isolated: false,
            lock: None,
        }
    }
}

#[async_trait]
impl Store for SimStore {
    async fn prepare(&self, schema: &Schema) -> Result<(), StoreError> {
        self.leave_engine().await?;
        let store = self.world.state().store.clone();
        store.prepare(schema).await
    }

    async fn begin(
        &self,
        workspace: &WorkspaceId,
        access: Access,
    ) -> Result<Box<dyn Transaction>, StoreError> {
        let locking = self.world.state().store_kind != StoreKind::Optimistic;
        let locks = locking && access == Access::Write;
        let purpose = if locks { Purpose::Lock(workspace.clone()) } else { Purpose::Look };
        let store = self.reach_store(purpose).await?;
        let lock = locks.then(|| Lock::take(&self.world, workspace));
        let writes = access == Access::Write;
        self.record(Happening::Storage(if writes { "begins to write" } else { "begins to read" }));
        let inner_access = if locking && !writes { Access::Snapshot } else { access };
        let inner = store.begin(workspace, inner_access).await?;
        let transaction = self.transaction(workspace, inner);
        Ok(Box::new(SimTransaction { is_isolated: locking, lock, ..transaction }))
    }

    async fn begin_optimistic(
        &self,
        workspace: &WorkspaceId,
        reads: &[Read],
    ) -> Result<Option<Preloaded>, StoreError> {
        if self.world.state().store_kind != StoreKind::Hybrid {
            return Ok(None);
        }
        let store = self.reach_store(Purpose::Look).await?;
        self.record(Happening::Storage("begins with no lock"));
        let mut inner = store.begin(workspace, Access::Write).await?;
        let rows = inner.load(reads).await?;
        Ok(Some((Box::new(self.transaction(workspace, inner)), rows)))
    }

    async fn workspaces(
        &self,
        query: &WorkspaceQuery,
    ) -> Result<Vec<(WorkspaceId, Option<Timestamp>)>, StoreError> {
        let store = self.reach_store(Purpose::Look).await?;
        self.record(Happening::Storage("lists workspaces"));
        store.workspaces(query).await
    }

    async fn changed(&self, workspace: &WorkspaceId, seen: Revision) -> Result<(), StoreError> {
        self.next_commit(workspace, seen).await.map(drop)
    }

    async fn next_commit(
        &self,
        workspace: &WorkspaceId,
        seen: Revision,
    ) -> Result<Option<Announcement>, StoreError> {
        self.leave_engine().await?;
        let store = self.world.state().store.clone();
        store.changed(workspace, seen).await?;
        let is_lost = self.trigger(|fault| fault == Fault::LoseWakeup).is_some();
        if is_lost {
            self.world.sleep(POLL).await;
        }
        self.world.turn(self.engine, Purpose::Look).await;
        self.record(Happening::Storage("hears of a change"));
        let announced = self.world.state().announced.get(&(workspace.clone(), seen.0)).cloned();
        Ok(if is_lost { None } else { announced })
    }
}

struct Lock(World, WorkspaceId);

impl Lock {
    fn take(world: &World, workspace: &WorkspaceId) -> Self {
        world.state().locked.insert(workspace.clone());
        Self(world.clone(), workspace.clone())
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        self.0.state().locked.remove(&self.1);
    }
}

struct SimTransaction {
    sim_store: SimStore,
    workspace: WorkspaceId,
    inner: Box<dyn Transaction>,
    decided_from: DecidedFrom,
    host_writes: Vec<StagedRow>,
    summary: Vec<i64>,
    /// Under a lock or in a snapshot, no other engine's commit shows.
    is_isolated: bool,
    lock: Option<Lock>,
}

/// Where a commit's outcome is left for its engine, which may no longer be there.
#[derive(Default)]
struct CommitReply {
    outcome: Option<Result<(), CommitError>>,
    waker: Option<Waker>,
}

impl SimTransaction {
    /// Carries a commit to the store, holding the lock until it gets there.
    async fn deliver(
        self,
        changes: Changes,
        sent: (Moment, Timestamp),
        delay: Option<u8>,
    ) -> Result<(), CommitError> {
        let Self { sim_store, workspace, inner, decided_from, host_writes, summary, lock, .. } =
            self;
        sim_store.world.late_turn(sim_store.engine, Purpose::Change, delay).await;
        let base = inner.revision();
        let is_shut_out = lock.is_none() && sim_store.world.state().locked.contains(&workspace);
        let outcome = if is_shut_out {
            Err(CommitError::Conflict)
        } else {
            inner.commit(changes.clone()).await
        };
        if outcome.is_ok() {
            host_writes.into_iter().for_each(|write| write());
        }
        let mut state = sim_store.world.state();
        if let (Ok(()), Changes::Update { revision, .. }, StoreKind::Hybrid) =
            (&outcome, &changes, state.store_kind)
        {
            let commit = Announcement { revision: *revision, summary };
            state.announced.insert((workspace.clone(), base.0), commit);
        }
        let what = match outcome {
            Ok(()) => state.history.add_commit(workspace, sent, decided_from, changes),
            Err(_) => Happening::Storage("conflicts at commit"),
        };
        state.record(sim_store.engine, what);
        drop(state);
        outcome
    }
}

#[async_trait]
impl Transaction for SimTransaction {
    fn revision(&self) -> Revision {
        self.inner.revision()
    }

    fn head(&self) -> Option<&Head> {
        self.inner.head()
    }

    async fn load(&mut self, reads: &[Read]) -> Result<Vec<Vec<Row>>, StoreError> {
        let purpose = if self.is_isolated { Purpose::Private } else { Purpose::Look };
        self.sim_store.reach_store(purpose).await?;
        self.decided_from = DecidedFrom::Store;
        let rows = self.inner.load(reads).await;
        self.sim_store.record(match (&rows, reads.first()) {
            (Ok(_), Some(read)) => Happening::Load(read.table.name),
            _ => Happening::Storage("conflicts at a load"),
        });
        rows
    }

    fn announce(&mut self, summary: Vec<i64>) {
        self.summary = summary;
    }

    async fn run(&mut self, work: HostWork) -> Result<(), relay_core::Error> {
        let Insert(row) = work.take()?;
        self.sim_store.reach_store(Purpose::Private).await?;
        self.sim_store.record(Happening::Storage("does the host's own work"));
        self.host_writes.push(row.map_err(HostWork::failed)?);
        Ok(())
    }

    async fn commit(self: Box<Self>, changes: Changes) -> Result<(), CommitError> {
        use Fault::{Abandon, LateCommit, LoseCommit, LoseReply, Partition};

        let sim_store = self.sim_store.clone();
        sim_store.leave_engine().await.map_err(CommitError::NotApplied)?;
        let fault = sim_store.trigger(|f| {
            matches!(f, LoseCommit | LoseReply(_) | LateCommit(_) | Abandon(_) | Partition)
        });
        let (delay, reply_delay) = match fault {
            Some(LateCommit(steps) | Abandon(steps)) => (Some(steps), None),
            Some(LoseReply(steps)) => (None, Some(steps)),
            _ => (None, None),
        };
        let reply = Arc::new(Mutex::new(CommitReply::default()));
        if fault != Some(LoseCommit) {
            let reply = reply.clone();
            let mut state = sim_store.world.state();
            let sent = (state.history.moment(), state.history.last_reading(sim_store.engine));
            state.detached.push(Box::pin(async move {
                let outcome = self.deliver(changes, sent, delay).await;
                let mut reply = reply.lock().unwrap_or_else(PoisonError::into_inner);
                reply.outcome = Some(outcome);
                if let Some(waker) = reply.waker.take() {
                    waker.wake();
                }
            }));
        } else {
            drop(self);
        }
        let answered = std::future::poll_fn(|context| {
            let mut reply = reply.lock().unwrap_or_else(PoisonError::into_inner);
            reply.waker = Some(context.waker().clone());
            reply.outcome.take().map_or(Poll::Pending, Poll::Ready)
        });
        let unknown = Err(CommitError::Unknown(injected()));
        let outcome = match fault {
            None => answered.await,
            Some(Abandon(_)) => {
                sim_store.world.state().abandoned.push(sim_store.engine);
                answered.await
            }
            Some(LoseReply(_)) => answered.await.map_or(unknown.clone(), |()| unknown),
            Some(_) => {
                // The commit takes its place in the queue first, so that a calm schedule delays it.
                futures_lite::future::yield_now().await;
                unknown
            }
        };
        if fault == Some(Partition) {
            sim_store.world.state().outages[sim_store.engine] = OUTAGE;
        }
        sim_store.world.late_turn(sim_store.engine, Purpose::Private, reply_delay).await;
        outcome
    }
}
