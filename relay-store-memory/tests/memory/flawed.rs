//! The memory store with one deliberate flaw, of the kinds that real adapters have.

use futures_lite::future::{pending, yield_now};
use relay_core::port::*;
use relay_store_memory::MemoryStore;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Flaw {
    CommitsInTwoSteps,
    CreatesOnBegin,
    FoldsWorkspaceCase,
    ForgetsPurges,
    Hangs,
    HasNoSnapshots,
    IgnoresFormat,
    IgnoresLaterBoundColumns,
    KeepsOldTimers,
    LastCreatorWins,
    LastWriterWins,
    ListsOnePage,
    NeverAlters,
    NeverWakes,
    Panics,
    PurgesNothing,
    ReadsLatest,
    SortsAsUtf16,
    Spins,
    TrimsBodies,
}

use Flaw::*;

#[derive(Clone)]
pub(crate) struct Flawed {
    pub(crate) inner: MemoryStore,
    pub(crate) flaw: Flaw,
}

struct FlawedTransaction {
    inner: Box<dyn Transaction>,
    store: Flawed,
    id: WorkspaceId,
}

impl Flawed {
    /// Commits whatever the revision has become.
    async fn force(&self, id: &WorkspaceId, changes: Changes) -> Result<(), CommitError> {
        loop {
            let transaction = self.inner.begin(id, Access::Write).await.unwrap();
            if transaction.commit(changes.clone()).await.is_ok() {
                return Ok(());
            }
        }
    }
}

#[async_trait]
impl Store for Flawed {
    async fn prepare(&self, schema: &Schema) -> Result<(), StoreError> {
        match self.flaw {
            Hangs => pending().await,
            Panics => panic!("not written yet"),
            IgnoresFormat => self.inner.prepare(&Schema::new(1, schema.tables)).await,
            NeverAlters => self.inner.prepare(&Schema::new(schema.format, &[])).await,
            _ => self.inner.prepare(schema).await,
        }
    }

    async fn begin(
        &self,
        id: &WorkspaceId,
        mut access: Access,
    ) -> Result<Box<dyn Transaction>, StoreError> {
        let mut id = id.clone();
        let is_absent = self.inner.begin(&id, Access::Read).await?.head().is_none();
        match (self.flaw, access) {
            (FoldsWorkspaceCase, _) => id = id.as_str().to_lowercase().parse().unwrap(),
            (HasNoSnapshots, Access::Snapshot) => access = Access::Read,
            (CreatesOnBegin, Access::Write) if is_absent => {
                let head = Head { due_at: None, body: "".into() };
                let changes = Changes::Update { revision: Revision(1), head, writes: Vec::new() };
                self.force(&id, changes).await.unwrap();
            }
            _ => {}
        }
        let inner = self.inner.begin(&id, access).await?;
        Ok(Box::new(FlawedTransaction { inner, store: self.clone(), id }))
    }

    async fn workspaces(
        &self,
        query: &WorkspaceQuery,
    ) -> Result<Vec<(WorkspaceId, Option<Timestamp>)>, StoreError> {
        match (self.flaw, query) {
            (ListsOnePage, WorkspaceQuery::ById { after: Some(_), .. }) => Ok(Vec::new()),
            _ => self.inner.workspaces(query).await,
        }
    }

    async fn changed(&self, id: &WorkspaceId, seen: Revision) -> Result<(), StoreError> {
        match self.flaw {
            Spins => Ok(()),
            NeverWakes if self.inner.begin(id, Access::Read).await?.revision() == seen => {
                pending().await
            }
            _ => self.inner.changed(id, seen).await,
        }
    }
}

#[async_trait]
impl Transaction for FlawedTransaction {
    fn revision(&self) -> Revision {
        match (self.store.flaw, self.head()) {
            (ForgetsPurges, None) => Revision::INITIAL,
            _ => self.inner.revision(),
        }
    }

    fn head(&self) -> Option<&Head> {
        self.inner.head()
    }

    async fn load(&mut self, reads: &[Read]) -> Result<Vec<Vec<Row>>, StoreError> {
        let flaw = self.store.flaw;
        let mut reads = reads.to_vec();
        match flaw {
            IgnoresLaterBoundColumns => {
                for read in reads.iter_mut() {
                    read.after.truncate(1);
                }
            }
            ReadsLatest => self.inner = self.store.inner.begin(&self.id, Access::Snapshot).await?,
            _ => {}
        }
        let mut answers = self.inner.load(&reads).await?;
        for (rows, read) in answers.iter_mut().zip(&reads) {
            match flaw {
                TrimsBodies => {
                    for row in rows.iter_mut() {
                        row.body = row.body.trim().into();
                    }
                }
                SortsAsUtf16 if read.table.columns.len() == 1 => {
                    rows.sort_by_key(|row| Vec::from_iter(row.cells[0].to_string().encode_utf16()));
                }
                _ => {}
            }
        }
        Ok(answers)
    }

    async fn commit(self: Box<Self>, changes: Changes) -> Result<(), CommitError> {
        let Self { inner, store, id } = *self;
        match (store.flaw, changes) {
            (LastWriterWins, changes) => store.force(&id, changes).await,
            (LastCreatorWins, changes) if inner.head().is_none() => store.force(&id, changes).await,
            (PurgesNothing, Changes::Purge { .. }) => Ok(()),
            (KeepsOldTimers, Changes::Update { revision, mut head, writes }) => {
                head.due_at = inner
                    .head()
                    .filter(|_| writes.is_empty())
                    .and_then(|old| old.due_at)
                    .or(head.due_at);
                inner.commit(Changes::Update { revision, head, writes }).await
            }
            (CommitsInTwoSteps, Changes::Update { revision, head, mut writes }) => {
                let rest = writes.split_off(writes.len() / 2);
                let half = Revision(!revision.0);
                inner
                    .commit(Changes::Update { revision: half, head: head.clone(), writes })
                    .await?;
                yield_now().await;
                // A rival that came in between has written these rows too.
                let second = store.inner.begin(&id, Access::Write).await.unwrap();
                if second.revision() == half {
                    let _ = second.commit(Changes::Update { revision, head, writes: rest }).await;
                }
                Ok(())
            }
            (_, changes) => inner.commit(changes).await,
        }
    }
}
