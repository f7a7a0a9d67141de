//! Writing a workspace out.

use std::{
    io::{BufWriter, Write},
    sync::Arc,
};

use relay_protocol::{Error, ErrorCode, WorkspaceId};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use super::{
    Pages, Transfer, line,
    line::{Damaged, ExportLine, Header},
};
use crate::{Result, engine::Engine, frame::Kind, port::Row, view::Cells};

pub(super) async fn run(
    engine: &Arc<Engine>,
    workspace: &WorkspaceId,
    to: impl Write,
) -> Result<Transfer> {
    let (mut store, head) = engine.snapshot(workspace).await?;
    let mut to = BufWriter::new(to);
    let mut transfer = Transfer::default();
    let state = to_raw_value(&head.state).map_err(unwritten)?;
    let workspace = workspace.to_string();
    let sum = line::sum(&line::summed_in_header(head.format, &state));
    write(&mut to, &Header { relay_export: head.format, workspace, state, sum })?;

    for kind in &engine.format.kinds {
        let mut pages = Pages::of(kind.table, &kind.table.key);
        while let Some(rows) = pages.next(&mut *store).await? {
            for row in rows {
                let line = line_of(kind, &row);
                transfer.damaged += u64::from(line.damaged.is_some());
                *transfer.records.entry(kind.table.name.to_owned()).or_default() += 1;
                write(&mut to, &line)?;
            }
        }
    }
    write(&mut to, &ExportLine { end: Some(transfer.records.clone()), ..ExportLine::default() })?;
    to.flush().map_err(unwritten)?;
    Ok(transfer)
}

fn line_of(kind: &Kind, row: &Row) -> ExportLine {
    // The body is not encoded again, which would drop any field that a later release has added.
    // In JSON that decodes, a line end can only be spacing.
    let body = kind.cells_of(row).map(|_| row.body.replace(['\r', '\n'], " "));
    let record = body.and_then(|body| RawValue::from_string(body).ok());
    let as_it_is = || Damaged { cells: Cells::of(&row.cells), body: row.body.to_string() };
    ExportLine {
        table: Some(kind.table.name.to_owned()),
        sum: record.as_deref().and_then(line::sum),
        damaged: record.is_none().then(as_it_is),
        record,
        end: None,
    }
}

fn write(to: &mut impl Write, line: &impl Serialize) -> Result<()> {
    serde_json::to_writer(&mut *to, line).map_err(unwritten)?;
    to.write_all(b"\n").map_err(unwritten)
}

fn unwritten(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::Unavailable, format!("the export could not be written: {cause}"))
}
