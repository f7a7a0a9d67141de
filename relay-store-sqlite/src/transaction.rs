//! A transaction: a snapshot of the log and, for a writer, the write lock.

use std::sync::Arc;

use relay_core::port::{
    Access, Changes, CommitError, Head, HostWork, Read, Revision, Row, StoreError, Transaction,
    WorkspaceId, async_trait,
};

use crate::{
    Durability, Shared, error, file,
    pool::Pooled,
    rows, signal,
    waiting::{off_executor, pause},
    write_lock::WritePermit,
};

pub(crate) struct SqliteTransaction {
    // Before `permit`, so that the rollback is over when the next writer is let in.
    pooled: Pooled,
    permit: Option<WritePermit>,
    shared: Arc<Shared>,
    workspace: WorkspaceId,
    revision: Revision,
    head: Option<Head>,
    /// Whether a host's own work has run, which may have written to a database of other settings.
    has_hosts_work: bool,
}

impl SqliteTransaction {
    pub(crate) async fn begin(
        shared: &Arc<Shared>,
        workspace: &WorkspaceId,
        access: Access,
    ) -> Result<Self, StoreError> {
        let deadline = shared.deadline();
        let mut tries = 0;
        let (permit, pooled, (revision, head)) = loop {
            let (permit, begin) = match access {
                Access::Write => {
                    (Some(shared.write_lock.acquire(deadline).await?), "BEGIN IMMEDIATE")
                }
                Access::Read | Access::Snapshot => (None, "BEGIN"),
            };
            shared.identity.check_database()?;
            let begun = shared.pool.take().and_then(|pooled| {
                // SQLite would begin a read instead, and refuse only the first write.
                if permit.is_some() && pooled.connection.is_readonly(rusqlite::MAIN_DB)? {
                    return Err(error::failure(rusqlite::ffi::SQLITE_READONLY));
                }
                pooled.run(begin)?;
                Ok((rows::head(&pooled.connection, shared.pool.prefix(), workspace)?, pooled))
            });
            match begun {
                Ok((found, pooled)) => break (permit, pooled, found),
                // The lock is not kept through a pause, after which this may never be polled again.
                Err(cause) if deadline.allows_retry(&cause) => drop(permit),
                Err(cause) => return Err(error::explain(&shared.path, &cause)),
            }
            pause(&mut tries).await;
        };
        Ok(Self {
            pooled,
            permit,
            shared: shared.clone(),
            workspace: workspace.clone(),
            revision,
            head,
            has_hosts_work: false,
        })
    }

    /// The revision needs no check, since the write lock has been held since it was read.
    fn finish(mut self, changes: &Changes) -> Result<(), CommitError> {
        let staged = self.check_open().and_then(|()| {
            self.stage(changes).map_err(|cause| error::explain(&self.shared.path, &cause))
        });
        staged.map_err(CommitError::NotApplied)?;
        self.run_commit().map_err(|cause| error::explain_commit(&self.shared.path, &cause))?;
        // Afterwards, or the files could go between the check and the commit.
        self.shared.identity.check_all().map_err(CommitError::Unknown)?;
        drop(self.pooled);
        drop(self.permit);
        self.shared.watch.wake(&self.workspace);
        signal::send(&self.shared.path);
        Ok(())
    }

    fn run_commit(&self) -> rusqlite::Result<()> {
        let commit = || self.pooled.run("COMMIT");
        let is_synced = self.shared.options.durability == Durability::PowerLoss;
        if is_synced && !self.has_hosts_work { file::gathering(commit) } else { commit() }
    }

    fn stage(&mut self, changes: &Changes) -> rusqlite::Result<()> {
        let pooled = &mut *self.pooled;
        let id = &self.workspace;
        let prefix = self.shared.pool.prefix();
        match changes {
            Changes::Update { revision, head, writes } => {
                rows::put_head(&pooled.connection, prefix, id, *revision, head)?;
                for write in writes.iter() {
                    rows::write(pooled, id, write)?;
                }
                Ok(())
            }
            Changes::Purge { revision } => rows::purge(&pooled.connection, prefix, id, *revision),
        }
    }

    /// SQLite ends a transaction itself after some errors, and would then commit each write alone.
    fn check_open(&self) -> Result<(), StoreError> {
        if self.pooled.connection.is_autocommit() { Err(StoreError::Conflict) } else { Ok(()) }
    }
}

#[async_trait]
impl Transaction for SqliteTransaction {
    fn revision(&self) -> Revision {
        self.revision
    }

    fn head(&self) -> Option<&Head> {
        self.head.as_ref()
    }

    async fn load(&mut self, reads: &[Read]) -> Result<Vec<Vec<Row>>, StoreError> {
        self.check_open()?;
        let answers = reads.iter().map(|read| rows::read(&mut self.pooled, &self.workspace, read));
        answers.collect::<Result<_, _>>().map_err(|cause| match error::is_busy(&cause) {
            // A writer has come while a file that may only be read was being read alone.
            true => StoreError::Conflict,
            false => error::explain(&self.shared.path, &cause),
        })
    }

    async fn run(&mut self, work: HostWork) -> Result<(), relay_core::Error> {
        self.check_open()?;
        self.has_hosts_work = true;
        crate::alongside::run(&self.pooled.connection, work)
    }

    async fn commit(self: Box<Self>, changes: Changes) -> Result<(), CommitError> {
        if self.permit.is_none() {
            let cause = StoreError::Unavailable("a read transaction cannot commit".into());
            return Err(CommitError::NotApplied(cause));
        }
        off_executor(move || self.finish(&changes)).await
    }
}
