//! A transaction: a snapshot of the log and, for a writer, the turn.

use std::sync::Arc;

use relay_core::port::{
    Access, Changes, CommitError, Head, HostWork, Read, Revision, Row, StoreError, Transaction,
    WorkspaceId, async_trait,
};

use crate::{
    Shared, error,
    pool::Pooled,
    rows, signal,
    turnstile::Turn,
    waiting::{off_executor, pause},
};

pub(crate) struct SqliteTransaction {
    // Before `turn`, so that the rollback is over when the next writer is let in.
    link: Pooled,
    turn: Option<Turn>,
    shared: Arc<Shared>,
    workspace: WorkspaceId,
    revision: Revision,
    head: Option<Head>,
}

impl SqliteTransaction {
    pub(crate) async fn begin(
        shared: &Arc<Shared>,
        workspace: &WorkspaceId,
        access: Access,
    ) -> Result<Self, StoreError> {
        let deadline = shared.deadline();
        let mut tries = 0;
        let (turn, link, (revision, head)) = loop {
            let (turn, begin) = match access {
                Access::Write => (Some(shared.turnstile.enter(deadline).await?), "BEGIN IMMEDIATE"),
                Access::Read | Access::Snapshot => (None, "BEGIN"),
            };
            shared.identity.check_database()?;
            let begun = shared.pool.take().and_then(|link| {
                link.run(begin)?;
                Ok((rows::head(&link.connection, workspace)?, link))
            });
            match begun {
                Ok((found, link)) => break (turn, link, found),
                // The turn is not kept through a pause, after which this may never be polled again.
                Err(cause) if deadline.allows_retry(&cause) => drop(turn),
                Err(cause) => return Err(error::explain(&shared.path, &cause)),
            }
            pause(&mut tries).await;
        };
        Ok(Self {
            link,
            turn,
            shared: shared.clone(),
            workspace: workspace.clone(),
            revision,
            head,
        })
    }

    /// The revision needs no check, since the write lock has been held since it was read.
    fn finish(mut self, changes: &Changes) -> Result<(), CommitError> {
        let staged = self.check_open().and_then(|()| {
            self.stage(changes).map_err(|cause| error::explain(&self.shared.path, &cause))
        });
        staged.map_err(CommitError::NotApplied)?;
        self.link
            .run("COMMIT")
            .map_err(|cause| error::explain_commit(&self.shared.path, &cause))?;
        // Afterwards, or the files could go between the check and the commit.
        self.shared.identity.check_all().map_err(CommitError::Unknown)?;
        drop(self.link);
        drop(self.turn);
        self.shared.watch.wake(&self.workspace);
        signal::send(&self.shared.path);
        Ok(())
    }

    fn stage(&mut self, changes: &Changes) -> rusqlite::Result<()> {
        let link = &mut *self.link;
        let id = &self.workspace;
        match changes {
            Changes::Update { revision, head, writes } => {
                rows::put_head(&link.connection, id, *revision, head)?;
                for write in writes.iter() {
                    rows::write(link, id, write)?;
                }
                Ok(())
            }
            Changes::Purge { revision } => rows::purge(&link.connection, id, *revision),
        }
    }

    /// SQLite ends a transaction itself after some errors, and would then commit each write alone.
    fn check_open(&self) -> Result<(), StoreError> {
        if self.link.connection.is_autocommit() { Err(StoreError::Conflict) } else { Ok(()) }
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
        let answers = reads.iter().map(|read| rows::read(&mut self.link, &self.workspace, read));
        answers.collect::<Result<_, _>>().map_err(|cause| error::explain(&self.shared.path, &cause))
    }

    async fn run(&mut self, work: HostWork) -> Result<(), relay_core::Error> {
        self.check_open()?;
        crate::alongside::run(&self.link.connection, work)
    }

    async fn commit(self: Box<Self>, changes: Changes) -> Result<(), CommitError> {
        if self.turn.is_none() {
            let cause = StoreError::Unavailable("a read transaction cannot commit".into());
            return Err(CommitError::NotApplied(cause));
        }
        off_executor(move || self.finish(&changes)).await
    }
}
