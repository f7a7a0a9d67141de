//! Relay's in-memory store, and the reference adapter.
//!
//! ```
//! use relay_core::{Check, Open, Post, blocking::Relay};
//! use relay_store_memory::MemoryStore;
//!
//! // Two relays over clones of one store behave as two processes over one database.
//! let store = MemoryStore::new();
//! let here = Relay::new(store.clone()).workspace("shop")?.open(Open::new("my-harness", "c1"))?;
//! let there = Relay::new(store).workspace("shop")?.open(Open::new("my-harness", "c2"))?;
//!
//! here.call(Post::note("The schema is migrated.").to([there.id()]))?;
//! assert_eq!(there.call(Check::new())?.inbox.messages[0].text, "The schema is migrated.");
//! # Ok::<(), relay_core::Error>(())
//! ```
//!
//! It is optimistic: a transaction takes no lock, and every load and commit checks that the
//! revision is still the one that it began with.

mod rows;

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Bound::{Excluded, Unbounded},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use event_listener::Event;
use relay_core::port::{
    Access, Changes, CommitError, Head, Read, Revision, Row, Schema, Store, StoreError, Timestamp,
    Transaction, WorkspaceId, WorkspaceQuery, async_trait,
};

use crate::rows::Rows;

/// A store that lasts as long as the process. Clones share their contents.
#[derive(Clone, Debug, Default)]
pub struct MemoryStore(Arc<Mutex<State>>);

#[derive(Debug, Default)]
struct State {
    format: u32,
    workspaces: BTreeMap<WorkspaceId, Workspace>,
    due: BTreeSet<(Timestamp, WorkspaceId)>,
    last_purge: Option<Revision>,
    /// Rung when a workspace is created or purged.
    existence: Event,
}

#[derive(Debug)]
struct Workspace {
    revision: Revision,
    head: Head,
    /// Shared with snapshots, and copied if a commit arrives while one is open.
    rows: Arc<Rows>,
    changed: Event,
}

impl MemoryStore {
    /// An empty store.
    pub fn new() -> Self {
        Self::default()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn revision(&self, id: &WorkspaceId) -> Revision {
        let present = self.workspaces.get(id).map(|workspace| workspace.revision);
        present.or(self.last_purge).unwrap_or(Revision::INITIAL)
    }

    fn apply(&mut self, id: &WorkspaceId, changes: Changes) {
        if let Some(workspace) = self.workspaces.get(id) {
            workspace.changed.notify(usize::MAX);
            if let Some(at) = workspace.head.due_at {
                self.due.remove(&(at, id.clone()));
            }
        }
        match changes {
            Changes::Update { revision, head, writes } => {
                self.due.extend(head.due_at.map(|at| (at, id.clone())));
                let workspace = self.workspaces.entry(id.clone()).or_insert_with(|| {
                    self.existence.notify(usize::MAX);
                    let (rows, changed) = Default::default();
                    Workspace { revision, head: head.clone(), rows, changed }
                });
                workspace.revision = revision;
                workspace.head = head;
                let rows = Arc::make_mut(&mut workspace.rows);
                for write in writes {
                    rows.apply(write);
                }
            }
            Changes::Purge { revision } => {
                self.workspaces.remove(id);
                self.last_purge = Some(revision);
                self.existence.notify(usize::MAX);
            }
        }
    }
}

#[async_trait]
impl Store for MemoryStore {
    async fn prepare(&self, schema: &Schema) -> Result<(), StoreError> {
        let mut state = self.state();
        if state.format > schema.format {
            return Err(StoreError::newer_format(state.format, schema.format));
        }
        state.format = schema.format;
        for workspace in state.workspaces.values_mut() {
            for table in schema.tables {
                if workspace.rows.predates(table) {
                    Arc::make_mut(&mut workspace.rows).extend(table);
                }
            }
        }
        Ok(())
    }

    async fn begin(
        &self,
        id: &WorkspaceId,
        access: Access,
    ) -> Result<Box<dyn Transaction>, StoreError> {
        let state = self.state();
        let workspace = state.workspaces.get(id);
        let rows = || workspace.map(|workspace| workspace.rows.clone()).unwrap_or_default();
        Ok(Box::new(MemoryTransaction {
            store: self.clone(),
            id: id.clone(),
            revision: state.revision(id),
            head: workspace.map(|workspace| workspace.head.clone()),
            snapshot: (access == Access::Snapshot).then(rows),
        }))
    }

    async fn workspaces(
        &self,
        query: &WorkspaceQuery,
    ) -> Result<Vec<(WorkspaceId, Option<Timestamp>)>, StoreError> {
        let state = self.state();
        Ok(match query {
            WorkspaceQuery::ById { after, limit } => state
                .workspaces
                .range((after.as_ref().map_or(Unbounded, Excluded), Unbounded))
                .map(|(id, workspace)| (id.clone(), workspace.head.due_at))
                .take(*limit)
                .collect(),
            WorkspaceQuery::ByDueTime { after, limit } => state
                .due
                .range((after.as_ref().map_or(Unbounded, Excluded), Unbounded))
                .map(|(at, id)| (id.clone(), Some(*at)))
                .take(*limit)
                .collect(),
        })
    }

    async fn changed(&self, id: &WorkspaceId, seen: Revision) -> Result<(), StoreError> {
        // Listen under the lock, or a commit could slip between the check and the sleep.
        let listener = {
            let state = self.state();
            if state.revision(id) != seen {
                return Ok(());
            }
            state.workspaces.get(id).map_or(&state.existence, |found| &found.changed).listen()
        };
        listener.await;
        Ok(())
    }
}

struct MemoryTransaction {
    store: MemoryStore,
    id: WorkspaceId,
    revision: Revision,
    head: Option<Head>,
    snapshot: Option<Arc<Rows>>,
}

#[async_trait]
impl Transaction for MemoryTransaction {
    fn revision(&self) -> Revision {
        self.revision
    }

    fn head(&self) -> Option<&Head> {
        self.head.as_ref()
    }

    async fn load(&mut self, reads: &[Read]) -> Result<Vec<Vec<Row>>, StoreError> {
        let answer = |rows: &Rows| reads.iter().map(|read| rows.read(read)).collect();
        if let Some(rows) = &self.snapshot {
            return Ok(answer(rows));
        }
        let state = self.store.state();
        if state.revision(&self.id) != self.revision {
            return Err(StoreError::Conflict);
        }
        Ok(answer(state.workspaces.get(&self.id).map_or(&Rows::default(), |found| &found.rows)))
    }

    async fn commit(self: Box<Self>, changes: Changes) -> Result<(), CommitError> {
        let mut state = self.store.state();
        if state.revision(&self.id) != self.revision {
            return Err(CommitError::Conflict);
        }
        state.apply(&self.id, changes);
        Ok(())
    }
}
