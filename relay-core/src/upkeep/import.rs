//! Making a workspace from an export, in bounded commits of which only the last lets callers in.

use std::{io::Read, time::Duration};

use relay_protocol::{Error, ErrorCode, WorkspaceId};

use super::{Transfer, reader::Reader};
use crate::{
    Result,
    engine::{Edit, Engine},
    port::Write,
    records::{HeadRecord, HeadState, Rebuild, WorkspacePhase},
};

/// The most that one commit takes, which is also what bounds the memory.
const COMMIT_ROWS: usize = 1_000;
const COMMIT_BYTES: usize = 2 << 20;

/// How long after its latest commit an import is taken for dead.
const LEASE: Duration = Duration::from_secs(60);

struct Import<'a> {
    engine: &'a Engine,
    workspace: &'a WorkspaceId,
    /// Fences this import off from any that takes its place.
    id: i64,
    ledger: HeadState,
}

pub(super) async fn run(
    engine: &Engine,
    workspace: &WorkspaceId,
    from: impl Read,
) -> Result<Transfer> {
    let (mut reader, ledger) = Reader::open(from, engine.format)?;
    let import = Import { engine, workspace, id: engine.host.random_number(), ledger };
    if let Err(error) = import.load(&mut reader).await {
        let own = |head: &mut HeadRecord| {
            Ok(if import.holds(head) { Edit::Purge } else { Edit::Nothing })
        };
        if let Err(error) = engine.edit(workspace, own).await {
            tracing::warn!(%workspace, %error, "a failed import stays until its lease ends");
        }
        return Err(error);
    }
    Ok(reader.transfer)
}

impl Import<'_> {
    async fn load(&self, reader: &mut Reader<impl Read>) -> Result<()> {
        self.engine.edit(self.workspace, |head| self.clear(head)).await?;
        let mut first = true;
        loop {
            let (writes, more) = next_writes(reader)?;
            self.engine
                .edit(self.workspace, |head| {
                    self.renew(head, first, more)?;
                    Ok(Edit::Write(writes.clone()))
                })
                .await?;
            if !more {
                return Ok(());
            }
            first = false;
        }
    }

    /// Removes an earlier import that has not finished. Whoever killed it need not wait for its lease.
    fn clear(&self, head: &HeadRecord) -> Result<Edit> {
        match head.rebuild {
            Some(Rebuild::Import { .. }) => Ok(Edit::Purge),
            _ => self.must_be_absent(head).map(|()| Edit::Nothing),
        }
    }

    fn renew(&self, head: &mut HeadRecord, first: bool, more: bool) -> Result<()> {
        if first {
            self.must_be_absent(head)?;
        } else if !self.holds(head) {
            let message =
                "this import was removed, by another one or after a minute without progress";
            return Err(Error::new(ErrorCode::Conflict, message));
        }
        let until = self.engine.host.clock.now() + LEASE;
        head.rebuild = more.then_some(Rebuild::Import { id: self.id, until });
        head.state = self.ledger.clone();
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
