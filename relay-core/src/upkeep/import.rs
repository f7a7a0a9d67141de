//! Making a workspace from an export, in bounded commits of which only the last lets callers in.

use std::{io::Read, sync::Arc, time::Duration};

use relay_protocol::{Error, ErrorCode, WorkspaceId};

use super::{Pages, Transfer, reader::Reader};
use crate::{
    Result,
    engine::{Edit, Engine},
    port::{Transaction, Write},
    records::{HeadRecord, HeadState, Rebuild, Stored, WorkspacePhase},
};

/// The most that one commit takes, which is also what bounds the memory.
const COMMIT_ROWS: usize = 1_000;
const COMMIT_BYTES: usize = 2 << 20;

/// How long after its latest commit an import is taken for dead.
const LEASE: Duration = Duration::from_secs(60);

/// What becomes of a workspace that already has the name.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Existing {
    Refuse,
    Replace,
}

struct Import<'a> {
    existing: Existing,
    engine: &'a Engine,
    workspace: &'a WorkspaceId,
    /// Fences this import off from any that takes its place.
    id: i64,
    state: HeadState,
}

pub(super) async fn run(
    engine: &Engine,
    workspace: &WorkspaceId,
    from: impl Read,
) -> Result<Transfer> {
    let (mut reader, state) = Reader::open(from, engine.format)?;
    let import = Import::new(engine, workspace, state, Existing::Refuse);
    let loaded = import.load(&mut reader).await;
    import.clean_up_after(loaded).await?;
    Ok(reader.transfer)
}

pub(super) async fn copy(
    engine: &Engine,
    workspace: &WorkspaceId,
    (source, source_workspace): (&Arc<Engine>, &WorkspaceId),
) -> Result<Transfer> {
    let (mut rows, head) = source.snapshot(source_workspace).await?;
    let import = Import::new(engine, workspace, head.state, Existing::Replace);
    let copied = import.copy(&mut *rows).await;
    import.clean_up_after(copied).await
}

impl<'a> Import<'a> {
    fn new(
        engine: &'a Engine,
        workspace: &'a WorkspaceId,
        state: HeadState,
        existing: Existing,
    ) -> Self {
        Self { existing, engine, workspace, id: engine.host.random_number(), state }
    }

    async fn load(&self, reader: &mut Reader<impl Read>) -> Result<()> {
        self.take_name().await?;
        loop {
            let (writes, more) = next_writes(reader)?;
            self.commit(writes, more).await?;
            if !more {
                return Ok(());
            }
        }
    }

    async fn copy(&self, source: &mut dyn Transaction) -> Result<Transfer> {
        self.take_name().await?;
        let mut transfer = Transfer::default();
        for kind in self.engine.format.kinds {
            let mut pages = Pages::of(kind.table, &kind.table.key);
            while let Some(rows) = pages.next(source).await?.filter(|rows| !rows.is_empty()) {
                *transfer.records.entry(kind.table.name.to_owned()).or_default() +=
                    rows.len() as u64;
                transfer.damaged +=
                    rows.iter().filter(|row| kind.cells_of(row).is_none()).count() as u64;
                let writes = rows.into_iter().map(|row| Write::Put(kind.table, row));
                self.commit(writes.collect(), true).await?;
            }
        }
        self.commit(Vec::new(), false).await?;
        Ok(transfer)
    }

    async fn commit(&self, writes: Vec<Write>, more: bool) -> Result<()> {
        // Format 1 kept no count.
        let mut uncounted = Stored::default();
        for write in writes.iter().filter(|_| self.state.stored == Stored::default()) {
            if let Write::Put(table, row) = write {
                uncounted.add(Stored::of_row(table, row));
            }
        }
        let decide = |head: &mut HeadRecord| {
            self.renew(head, more)?;
            head.state.stored.add(uncounted);
            Ok(Edit::Write(writes.clone()))
        };
        self.engine.edit(self.workspace, decide).await
    }

    async fn clean_up_after<T>(&self, outcome: Result<T>) -> Result<T> {
        let own =
            |head: &mut HeadRecord| Ok(if self.holds(head) { Edit::Purge } else { Edit::Nothing });
        if outcome.is_err()
            && let Err(error) = self.engine.edit(self.workspace, own).await
        {
            let workspace = self.workspace;
            tracing::warn!(%workspace, %error, "a failed import stays until its lease ends");
        }
        outcome
    }

    /// Makes the workspace an empty one that is this import's.
    async fn take_name(&self) -> Result<()> {
        let hold = |head: &mut HeadRecord| {
            self.must_be_absent(head)?;
            let until = self.engine.host.clock.now() + LEASE;
            head.rebuild = Some(Rebuild::Import { id: self.id, until });
            head.state = self.state.clone();
            Ok(Edit::Write(Vec::new()))
        };
        // Between the two commits of a replacement, a running agent may make the workspace anew.
        let mut tries_left = if self.existing == Existing::Replace { 100 } else { 0 };
        loop {
            self.engine.edit(self.workspace, |head| self.clear(head)).await?;
            match self.engine.edit(self.workspace, hold).await {
                Err(error) if error.code() == ErrorCode::Conflict && tries_left > 0 => {
                    tries_left -= 1;
                }
                outcome => return outcome,
            }
        }
    }

    /// Removes an earlier import that has not finished. Whoever killed it need not wait for its lease.
    fn clear(&self, head: &HeadRecord) -> Result<Edit> {
        match head.rebuild {
            Some(Rebuild::Import { .. }) => Ok(Edit::Purge),
            _ if self.existing == Existing::Replace => Ok(Edit::Purge),
            _ => self.must_be_absent(head).map(|()| Edit::Nothing),
        }
    }

    fn renew(&self, head: &mut HeadRecord, more: bool) -> Result<()> {
        if !self.holds(head) {
            let message =
                "this import was removed, by another one or after a minute without progress";
            return Err(Error::new(ErrorCode::Conflict, message));
        }
        let until = self.engine.host.clock.now() + LEASE;
        head.rebuild = more.then_some(Rebuild::Import { id: self.id, until });
        Ok(())
    }

    fn holds(&self, head: &HeadRecord) -> bool {
        matches!(head.rebuild, Some(Rebuild::Import { id, .. }) if id == self.id)
    }

    fn must_be_absent(&self, head: &HeadRecord) -> Result<()> {
        if head.state.phase == WorkspacePhase::Absent {
            return Ok(());
        }
        let message = format!(
            "the workspace {} already exists; import under another name, or into another store",
            self.workspace
        );
        Err(Error::new(ErrorCode::Conflict, message))
    }
}

/// The writes of one commit, and whether the file may have more.
fn next_writes(reader: &mut Reader<impl Read>) -> Result<(Vec<Write>, bool)> {
    let mut writes = Vec::new();
    let mut bytes = 0;
    while writes.len() < COMMIT_ROWS && bytes < COMMIT_BYTES {
        let Some((table, row)) = reader.row()? else { return Ok((writes, false)) };
        bytes += row.body.len();
        writes.push(Write::Put(table, row));
    }
    Ok((writes, true))
}
