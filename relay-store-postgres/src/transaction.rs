//! A transaction: a snapshot for a reader, and the workspace's lock for a writer.

use std::sync::Arc;

use relay_core::port::{
    Access, Changes, CommitError, Head, HostWork, Read, Revision, Row, StoreError, Timestamp,
    Transaction, WorkspaceId, async_trait,
};
use sqlx::Row as _;

use crate::{
    Shared,
    error::Failure,
    link::Link,
    load::load,
    sql::{PLANNER, literal},
    stage::stage,
};

pub(crate) struct PostgresTransaction {
    link: Link,
    shared: Arc<Shared>,
    workspace: WorkspaceId,
    access: Access,
    revision: Revision,
    head: Option<Head>,
}

impl PostgresTransaction {
    pub(crate) async fn begin(
        shared: &Arc<Shared>,
        workspace: &WorkspaceId,
        access: Access,
    ) -> Result<Self, Failure> {
        let (mut link, rows) = shared.pool.start(&opening(shared, workspace, access)).await?;
        link.in_transaction = true;
        // A writer's lock gives a row too, but a narrower one.
        let row = rows.last().filter(|row| row.len() > 1).ok_or(Failure::NoStoreRow)?;
        link.check_backend(row.try_get(3)?)?;
        let revision = Revision(row.try_get(0)?);
        let due_at = row.try_get::<Option<i64>, _>(2)?.map(Timestamp::from_millis);
        let head =
            row.try_get::<Option<&str>, _>(1)?.map(|body| Head { due_at, body: body.into() });
        let shared = shared.clone();
        let workspace = workspace.clone();
        Ok(Self { link, shared, workspace, access, revision, head })
    }
}

/// Everything up to the head, as one script. Each setting ends with the transaction.
fn opening(shared: &Shared, workspace: &WorkspaceId, access: Access) -> String {
    let options = &shared.options;
    let namespace = &shared.namespace;
    let stall = options.stall_timeout.as_millis();
    // Set first, or a role's shorter one would cut the wait for the lock.
    let patience = format!("SET LOCAL statement_timeout = {}", options.request_timeout.as_millis());
    let begin = match access {
        Access::Read => format!("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {patience}"),
        Access::Snapshot => format!(
            "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {patience}; \
             SET LOCAL idle_in_transaction_session_timeout = 0"
        ),
        // An advisory lock, unlike a row's, queues strictly, costs no write and needs no row. The
        // head is read by a later statement, whose snapshot has the last holder's commit. The TCP
        // timeout ends a client that stalls with a reply half read, which does not count as idle.
        // A server that is not on Linux has no such timeout, and would log that at every write.
        Access::Write => format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE; {patience}; SET LOCAL lock_timeout = {}; \
             SET LOCAL idle_in_transaction_session_timeout = {stall}; \
             SELECT {}::text || {} || CASE WHEN version() LIKE '%linux%' \
             THEN set_config('tcp_user_timeout', '{stall}', true) END",
            options.lock_timeout.as_millis(),
            namespace.lock(Some(workspace)),
            durability(shared),
        ),
    };
    format!(
        "{begin}; {PLANNER}; \
         SELECT coalesce(revision, last_purge), body, due_at, pg_backend_pid() \
         FROM {namespace}.store LEFT JOIN {namespace}.workspaces ON workspace = {} WHERE one",
        literal(workspace)
    )
}

/// An expression that sets how durable the transaction's commit is.
fn durability(shared: &Shared) -> &'static str {
    if shared.options.synchronous_commit {
        // Any setting but `off` flushes, and a stronger one is not ours to weaken.
        "CASE current_setting('synchronous_commit') WHEN 'off' \
         THEN set_config('synchronous_commit', 'on', true) ELSE '' END"
    } else {
        "set_config('synchronous_commit', 'off', true)"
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
        let loaded = load(&mut self.link, &self.shared.namespace, &self.workspace, reads).await;
        loaded.map_err(|failure| {
            let can_restart = failure.is_interruption() && self.access != Access::Snapshot;
            if can_restart { StoreError::Conflict } else { failure.into() }
        })
    }

    async fn run(&mut self, work: HostWork) -> Result<(), relay_core::Error> {
        crate::alongside::run(&mut self.link, work).await
    }

    /// The revision needs no check: the lock is ours for as long as the transaction lasts.
    async fn commit(self: Box<Self>, changes: Changes) -> Result<(), CommitError> {
        let Self { mut link, shared, workspace, .. } = *self;
        match stage(&mut link, &shared.namespace, &workspace, &changes).await {
            Ok(()) => {}
            Err(failure) if failure.is_interruption() => return Err(CommitError::Conflict),
            Err(failure) => return Err(CommitError::NotApplied(failure.into())),
        }
        let (Changes::Update { revision, .. } | Changes::Purge { revision }) = changes;
        // After the commit, because a transaction that notifies holds a lock on the whole server
        // while it syncs.
        let notify = format!("NOTIFY {}, '{workspace} {}'", shared.namespace.channel(), revision.0);
        link.commit(&notify).await.map_err(|failure| CommitError::Unknown(failure.into()))?;
        shared.watch.wake(&workspace, revision);
        Ok(())
    }

    /// A commit whose session ended while it waited for a standby is visible, though the standby may
    /// lack it. The log is shipped in order, so a later commit that the standby has proves it safe.
    async fn confirm(self: Box<Self>) -> Result<(), StoreError> {
        let Self { mut link, shared, .. } = *self;
        let sql = format!(
            "ROLLBACK; BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE; SELECT {}; \
             UPDATE {}.store SET last_purge = last_purge \
             WHERE one AND current_setting('synchronous_standby_names') <> ''; COMMIT",
            durability(&shared),
            shared.namespace
        );
        link.script(&sql).await?;
        link.in_transaction = false;
        Ok(())
    }
}
