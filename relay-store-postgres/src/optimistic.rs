//! A transaction that holds nothing on the server. Each load and its commit is one prepared statement,
//! which checks the revision itself.
//!
//! A lone statement cannot set the planner's options for itself, so this needs a connection that was
//! opened with them.

use std::sync::Arc;

use relay_core::port::{
    Announcement, Changes, CommitError, Head, Preloaded, Read, Revision, Row, StoreError,
    Transaction, WorkspaceId, async_trait,
};

use crate::{
    Shared,
    error::Failure,
    heard::Notice,
    load::{HeadRow, Wanted, load},
    pooled::Pooled,
    stage::swap,
    transaction::confirm,
};

struct OptimisticTransaction {
    pooled: Pooled,
    shared: Arc<Shared>,
    workspace: WorkspaceId,
    revision: Revision,
    head: Head,
    summary: Vec<i64>,
}

/// Whatever the server refuses is tried again under the lock, where a lasting cause is explained.
fn conflict_unless_late(failure: Failure) -> StoreError {
    if matches!(failure, Failure::TimedOut(_)) { failure.into() } else { StoreError::Conflict }
}

pub(crate) async fn begin(
    shared: &Arc<Shared>,
    workspace: &WorkspaceId,
    reads: &[Read],
) -> Result<Option<Preloaded>, StoreError> {
    if !shared.pool.opens_tuned_sessions() {
        return Ok(None);
    }
    let mut pooled = shared.pool.borrow().await?;
    let loaded = load(&mut pooled, &shared.namespace, workspace, reads, Wanted::RowsAndHead).await;
    let (rows, head) = loaded.map_err(conflict_unless_late)?;
    let HeadRow { revision, head, is_tuned } = head.ok_or(StoreError::Conflict)?;
    // A proxy may drop the options without a word.
    if !is_tuned {
        return Ok(None);
    }
    let shared = shared.clone();
    let workspace = workspace.clone();
    let summary = Vec::new();
    Ok(Some((
        Box::new(OptimisticTransaction { pooled, shared, workspace, revision, head, summary }),
        rows,
    )))
}

#[async_trait]
impl Transaction for OptimisticTransaction {
    fn revision(&self) -> Revision {
        self.revision
    }

    fn head(&self) -> Option<&Head> {
        Some(&self.head)
    }

    async fn load(&mut self, reads: &[Read]) -> Result<Vec<Vec<Row>>, StoreError> {
        let Self { pooled, shared, workspace, .. } = self;
        let loaded = load(pooled, &shared.namespace, workspace, reads, Wanted::RowsAndRevision);
        match loaded.await.map_err(conflict_unless_late)? {
            (rows, Some(head)) if head.revision == self.revision => Ok(rows),
            _ => Err(StoreError::Conflict),
        }
    }

    fn announce(&mut self, summary: Vec<i64>) {
        self.summary = summary;
    }

    async fn commit(self: Box<Self>, changes: Changes) -> Result<(), CommitError> {
        let Self { mut pooled, shared, workspace, revision: base, summary, .. } = *self;
        let Changes::Update { revision, head, writes } = changes else {
            return Err(CommitError::Conflict);
        };
        match swap(&mut pooled, &shared, &workspace, [base, revision], &head, &writes).await {
            Ok(true) => {}
            Ok(false) => return Err(CommitError::Conflict),
            Err(failure) if failure.is_refusal() => return Err(CommitError::Conflict),
            Err(failure) => return Err(CommitError::Unknown(failure.into())),
        }
        let notice = Notice { workspace, base, commit: Announcement { revision, summary } };
        shared.watch.hear(&notice);
        let _a_poll_finds_it_anyway = pooled.script(&shared.namespace.notify(&notice)).await;
        Ok(())
    }

    async fn confirm(self: Box<Self>) -> Result<(), StoreError> {
        confirm(self.pooled, &self.shared).await
    }
}
