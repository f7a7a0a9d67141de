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
    pairs: Vec<(String, String)>,
}

impl Baseline {
    /// A baseline with one sender and its recipient.
    pub(crate) fn create(path: &Path) -> Result<Self> {
        Self::with_pairs(path, 1)
    }

    pub(crate) fn with_pairs(path: &Path, count: usize) -> Result<Self> {
        let connection = Connection::open(path)?;
        let pairs: Vec<_> = (0..count).map(pair).collect();
        connection.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON",
        )?;
        connection.execute_batch(&tables("WITHOUT ROWID"))?;
        for (from, to) in &pairs {
            connection.execute(ADD_SESSION, [from])?;
            connection.execute(ADD_SESSION, [to])?;
        }
        Ok(Self { connection, pairs })
    }

    /// One send for each pair, all in one commit.
    pub(crate) fn send(&self) -> Result {
        let sql = |text| self.connection.prepare_cached(text);
        sql("BEGIN IMMEDIATE")?.execute([])?;
        for (from, to) in &self.pairs {
            let id = request_id();
            let seq = sql(READ_WORKSPACE)?.query_row([WORKSPACE], |row| row.get::<_, i64>(0))? + 1;
            let state: String = sql(READ_SESSION)?.query_row([WORKSPACE, to], |row| row.get(0))?;
            let earlier = sql(READ_REQUEST)?.query_row([WORKSPACE, from, &id], |row| row.get(0));
            check(&state, earlier.optional()?)?;
            sql(ADD_MESSAGE)?.execute(params![WORKSPACE, seq, from, now(), TEXT])?;
            sql(ADD_RECEIPT)?.execute(params![WORKSPACE, to, seq])?;
            sql(ADD_REQUEST)?.execute(params![WORKSPACE, from, id, seq])?;
            sql(ADVANCE)?.execute(params![seq, WORKSPACE])?;
        }
        sql("COMMIT")?.execute([])?;
        Ok(())
    }
}
