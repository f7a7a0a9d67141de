//! The storage port: what an adapter implements so that the engine can keep its records there.
//!
//! A store holds workspaces. A workspace is a [`Head`] and the [`Row`]s of some [`Table`]s, and its
//! commits form one line, each named by a [`Revision`]. An adapter never looks inside a body and
//! knows no table by name, so new features do not change it.
//!
//! The types that an adapter must build or match are exhaustive on purpose: they will not grow.

mod announcement;
#[cfg(test)]
pub(crate) mod bridge;
mod data;
mod error;
mod schema;
mod thread;
mod work;

pub use announcement::Announcement;
pub use async_trait::async_trait;
pub use data::{Changes, Direction, Head, Key, Read, Revision, Row, Value, WorkspaceQuery, Write};
pub use error::{CommitError, StoreError};
pub use relay_protocol::{Timestamp, WorkspaceId};
pub use schema::{Column, ColumnType, Index, Schema, Table};
pub use thread::{block_on, may_block};
pub use work::{Alongside, HostError, HostWork};

/// Somewhere to keep workspaces.
///
/// Every future must work under any executor, or none, and must be safe to drop at any point.
#[async_trait]
pub trait Store: Send + Sync + 'static {
    /// Makes the store ready for `schema`. Called before anything else, and perhaps again.
    ///
    /// - Creates missing tables, columns and indexes, and removes nothing.
    /// - Is safe to race, and cheap when nothing is missing.
    /// - Remembers the highest format that it was given. For a lower one it changes nothing and
    ///   returns [`StoreError::newer_format`].
    async fn prepare(&self, schema: &Schema) -> Result<(), StoreError>;

    /// Starts a transaction that sees every commit that finished before this call.
    ///
    /// Under [`Access::Write`] an adapter may take a lock. It must then serve waiters fairly, and
    /// give up after a bounded time with [`StoreError::Unavailable`].
    async fn begin(
        &self,
        workspace: &WorkspaceId,
        access: Access,
    ) -> Result<Box<dyn Transaction>, StoreError>;

    /// One page of the workspaces that have a head, each with its [`Head::due_at`].
    async fn workspaces(
        &self,
        query: &WorkspaceQuery,
    ) -> Result<Vec<(WorkspaceId, Option<Timestamp>)>, StoreError>;

    /// Resolves once the workspace's revision may differ from `seen`, at once if it already does.
    ///
    /// It may resolve early, though not in a busy loop. It must notice commits by other processes,
    /// and poll as a fallback if it relies on a push that can be lost.
    async fn changed(&self, workspace: &WorkspaceId, seen: Revision) -> Result<(), StoreError>;

    /// Like [`changed`](Self::changed), for a store that can pass on what commits
    /// [announce](Transaction::announce). It gives the commit that was made from `seen`, if it has
    /// heard of that one, and only once that has landed.
    async fn next_commit(
        &self,
        workspace: &WorkspaceId,
        seen: Revision,
    ) -> Result<Option<Announcement>, StoreError> {
        self.changed(workspace, seen).await.map(|()| None)
    }

    /// For a store whose locks cost round trips: starts a transaction that takes none, and answers
    /// `reads` in the same trip. A store that gives `None` is not asked again.
    ///
    /// Its loads and its commit may conflict, and the engine then uses [`begin`](Self::begin). It
    /// only ever commits an [update](Changes::Update) of a workspace that exists, which must not land
    /// while another transaction holds the lock.
    async fn begin_optimistic(
        &self,
        _workspace: &WorkspaceId,
        _reads: &[Read],
    ) -> Result<Option<Preloaded>, StoreError> {
        Ok(None)
    }
}

/// A transaction, and the answers to the reads that it began with.
pub type Preloaded = (Box<dyn Transaction>, Vec<Vec<Row>>);

/// One workspace as of one revision. Dropping it writes nothing and frees any lock.
#[async_trait]
pub trait Transaction: Send {
    /// The revision that this transaction reads.
    ///
    /// An absent workspace has one too: that of the latest [`Changes::Purge`] which could have
    /// concerned it, or [`Revision::INITIAL`] before any. One value for the whole store will do.
    fn revision(&self) -> Revision;

    /// The head as last committed, or `None` if the workspace is absent.
    fn head(&self) -> Option<&Head>;

    /// Answers each read, in order, as of [`revision`](Self::revision).
    ///
    /// An adapter that can no longer see that revision returns [`StoreError::Conflict`]. A row
    /// that was tampered with is returned as well as it can be, never skipped: the engine reports it.
    async fn load(&mut self, reads: &[Read]) -> Result<Vec<Vec<Row>>, StoreError>;

    /// Applies all of `changes` or none, and only while the revision is still
    /// [`revision`](Self::revision). Called only under [`Access::Write`].
    ///
    /// `Ok` means durable. If the future is dropped, the commit may land or not, but whole.
    async fn commit(self: Box<Self>, changes: Changes) -> Result<(), CommitError>;

    /// Gives the summary that [`Store::next_commit`] is to pass on, if the commit that follows lands.
    fn announce(&mut self, _summary: Vec<i64>) {}

    /// Runs a host's own work in this transaction, so that it is committed with it or not at all.
    /// Called only under [`Access::Write`]. After an error the transaction is dropped.
    ///
    /// Only an adapter that offers a way to make an [`Alongside`] needs it.
    async fn run(&mut self, work: HostWork) -> Result<(), relay_protocol::Error> {
        work.take::<std::convert::Infallible>().map(drop)
    }

    /// Ends the transaction, once all that it can see is as durable as a confirmed commit.
    ///
    /// The engine calls it before it confirms a commit that it has only found: its own whose reply
    /// was lost, or the first attempt of a retry. Only a store that can show a commit before that
    /// is safe, as a primary does before its standby has it, needs to do anything.
    async fn confirm(self: Box<Self>) -> Result<(), StoreError> {
        Ok(())
    }
}

/// What a transaction is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// A few reads. Takes no lock that a writer waits for.
    Read,
    /// Many reads over a long time, as for an export. Its loads never conflict, and it takes no
    /// lock that a writer waits for.
    Snapshot,
    /// Reads and then, usually, a commit.
    Write,
}

#[async_trait]
impl<S: Store + ?Sized> Store for std::sync::Arc<S> {
    async fn prepare(&self, schema: &Schema) -> Result<(), StoreError> {
        S::prepare(self, schema).await
    }

    async fn begin(
        &self,
        workspace: &WorkspaceId,
        access: Access,
    ) -> Result<Box<dyn Transaction>, StoreError> {
        S::begin(self, workspace, access).await
    }

    async fn workspaces(
        &self,
        query: &WorkspaceQuery,
    ) -> Result<Vec<(WorkspaceId, Option<Timestamp>)>, StoreError> {
        S::workspaces(self, query).await
    }

    async fn changed(&self, workspace: &WorkspaceId, seen: Revision) -> Result<(), StoreError> {
        S::changed(self, workspace, seen).await
    }

    async fn next_commit(
        &self,
        workspace: &WorkspaceId,
        seen: Revision,
    ) -> Result<Option<Announcement>, StoreError> {
        S::next_commit(self, workspace, seen).await
    }

    async fn begin_optimistic(
        &self,
        workspace: &WorkspaceId,
        reads: &[Read],
    ) -> Result<Option<Preloaded>, StoreError> {
        S::begin_optimistic(self, workspace, reads).await
    }
}
