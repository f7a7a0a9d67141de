//! The baseline on SQLite.

use std::path::Path;

use rusqlite::{Connection, OptionalExtension, params};

use super::*;
use crate::{
    Result,
    team::{TEXT, request_id},
};

pub(crate) struct Baseline {
    connection: Connection,
    from: String,
    to: String,
}

impl Baseline {
    pub(crate) fn create(path: &Path) -> Result<Self> {
        let connection = Connection::open(path)?;
        let (from, to) = pair(0);
        connection.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON",
        )?;
        connection.execute_batch(&tables("WITHOUT ROWID"))?;
        connection.execute(ADD_SESSION, [&from])?;
        connection.execute(ADD_SESSION, [&to])?;
        Ok(Self { connection, from, to })
    }

    pub(crate) fn send(&self) -> Result {
        let Self { connection, from, to } = self;
        let id = request_id();
        let sql = |text| connection.prepare_cached(text);
        sql("BEGIN IMMEDIATE")?.execute([])?;
        let seq = sql(READ_WORKSPACE)?.query_row([WORKSPACE], |row| row.get::<_, i64>(0))? + 1;
        let state: String = sql(READ_SESSION)?.query_row([WORKSPACE, to], |row| row.get(0))?;
        let earlier = sql(READ_REQUEST)?.query_row([WORKSPACE, from, &id], |row| row.get(0));
        check(&state, earlier.optional()?)?;
        sql(ADD_MESSAGE)?.execute(params![WORKSPACE, seq, from, now(), TEXT])?;
        sql(ADD_RECEIPT)?.execute(params![WORKSPACE, to, seq])?;
        sql(ADD_REQUEST)?.execute(params![WORKSPACE, from, id, seq])?;
        sql(ADVANCE)?.execute(params![seq, WORKSPACE])?;
        sql("COMMIT")?.execute([])?;
        Ok(())
    }
}
