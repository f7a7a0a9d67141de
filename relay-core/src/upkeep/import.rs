//! Making a workspace from an export, in bounded commits of which only the last lets callers in.

use std::io::Read;

use super::{
    Transfer,
    reader::Reader,
    rewrite::{Existing, Rewrite},
};
use crate::{Result, Workspace, port::Write, view::Stored};

/// The most that one commit takes, which is also what bounds the memory.
const COMMIT_ROWS: usize = 1_000;
const COMMIT_BYTES: usize = 2 << 20;

pub(super) async fn run(workspace: &Workspace, from: impl Read) -> Result<Transfer> {
    let (mut reader, mut state) = Reader::open(from, workspace.engine().format)?;
    let rewrite = Rewrite::begin(workspace, Existing::Refuse).await?;
    let loaded = async {
        state.stored = Stored::default();
        let mut writes = Vec::new();
        let mut bytes = 0;
        while let Some(rows) = reader.rows()? {
            for (table, row) in rows {
                state.stored.count(table, &row);
                bytes += row.body.len();
                writes.push(Write::Put(table, row));
            }
            if writes.len() >= COMMIT_ROWS || bytes >= COMMIT_BYTES {
                rewrite.write(by_table(std::mem::take(&mut writes))).await?;
                bytes = 0;
            }
        }
        rewrite.finish(by_table(writes), state, None).await
    };
    rewrite.give_up_unless(loaded.await).await?;
    if reader.is_of_older_format() {
        workspace.engine().run_what_is_due(workspace.id()).await?;
    }
    Ok(reader.transfer)
}

/// A record of an older format may have brought rows of other tables with it.
fn by_table(mut writes: Vec<Write>) -> Vec<Write> {
    writes.sort_by_key(|(Write::Put(table, _) | Write::Delete(table, _))| table.name);
    writes
}
