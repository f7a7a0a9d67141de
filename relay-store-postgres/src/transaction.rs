//! A transaction: a snapshot for a reader, and the workspace's lock for a writer.

use std::sync::Arc;

use relay_core::port::{
    Access, Announcement, Changes, CommitError, Head, HostWork, Read, Revision, Row, StoreError,
    Timestamp, Transaction, WorkspaceId, async_trait,
};
use sqlx::Row as _;

use crate::{
    Shared,
    error::Failure,
    heard::Notice,
    load::{Wanted, load},
    opening,
    pooled::Pooled,
    stage::stage,
};

pub(crate) struct PostgresTransaction {
    pooled: Pooled,
    shared: Arc<Shared>,
    workspace: WorkspaceId,
    access: Access,
    revision: Revision,
    head: Option<Head>,
    summary: Vec<i64>,
}

impl PostgresTransaction {
    pub(crate) async fn begin(
        shared: &Arc<Shared>,
        workspace: &WorkspaceId,
        access: Access,
    ) -> Result<Self, Failure> {
        let (mut pooled, rows) =
            shared.pool.start(&opening::script(shared, workspace, access)).await?;
        pooled.in_transaction = true;
        // Any rows before the head's are narrower.
        let row = rows.last().filter(|row| row.len() == 4).ok_or(Failure::NoStoreRow)?;
        pooled.check_backend(rows.first().unwrap_or(row).try_get(0)?)?;
        let revision = Revision(row.try_get(1)?);
        let due_at = row.try_get::<Option<i64>, _>(3)?.map(Timestamp::from_millis);
        let head =
            row.try_get::<Option<&str>, _>(2)?.map(|body| Head { due_at, body: body.into() });
        let shared = shared.clone();
        let workspace = workspace.clone();
        Ok(Self { pooled, shared, workspace, access, revision, head, summary: Vec::new() })
    }
}

#[async_trait]
impl Transaction for PostgresTransaction {
    fn revision(&self) -> Revision {
        self.revision
    }

    fn head(&self) -> Option<&Head> {
        self.head.as_ref()
    }

    async fn load(&mut self, reads: &[Read]) -> Result<Vec<Vec<Row>>, StoreError> {
        let Self { pooled, shared, workspace, .. } = self;
        let loaded = load(pooled, &shared.namespace, workspace, reads, Wanted::Rows).await;
        loaded.map(|(rows, _)| rows).map_err(|failure| {
            let can_restart = failure.is_interruption() && self.access != Access::Snapshot;
            if can_restart { StoreError::Conflict } else { failure.into() }
        })
    }

    fn announce(&mut self, summary: Vec<i64>) {
        self.summary = summary;
    }

    async fn run(&mut self, work: HostWork) -> Result<(), relay_core::Error> {
        crate::alongside::run(&mut self.pooled, work).await
    }

    /// The revision needs no check: the lock is ours for as long as the transaction lasts.
    async fn commit(self: Box<Self>, changes: Changes) -> Result<(), CommitError> {
        let Self { mut pooled, shared, workspace, revision: base, summary, .. } = *self;
        match stage(&mut pooled, &shared, &workspace, &changes).await {
            Ok(()) => {}
            Err(failure) if failure.is_interruption() => return Err(CommitError::Conflict),
            Err(failure) => return Err(CommitError::NotApplied(failure.into())),
        }
        let (Changes::Update { revision, .. } | Changes::Purge { revision }) = changes;
        let notice = Notice { workspace, base, commit: Announcement { revision, summary } };
        let committed = pooled.commit(&shared.namespace.notify(&notice)).await;
        committed.map_err(|failure| CommitError::Unknown(failure.into()))?;
        shared.watch.hear(&notice);
        Ok(())
    }

    async fn confirm(self: Box<Self>) -> Result<(), StoreError> {
        confirm(self.pooled, &self.shared).await
    }
}

/// A commit whose session ended while it waited for a standby is visible, though the standby may
/// lack it. The log is shipped in order, so a later commit that the standby has proves it safe.
pub(crate) async fn confirm(mut pooled: Pooled, shared: &Shared) -> Result<(), StoreError> {
    let sql = format!(
        "{}BEGIN ISOLATION LEVEL READ COMMITTED; SELECT {}; \
         UPDATE {}.store SET last_purge = last_purge \
         WHERE one AND current_setting('synchronous_standby_names') <> ''; COMMIT",
        if pooled.in_transaction { "ROLLBACK; " } else { "" },
        opening::durability(&shared.options.synchronous_commit.to_string()),
        shared.namespace
    );
    pooled.script(&sql).await?;
    pooled.in_transaction = false;
    Ok(())
}
