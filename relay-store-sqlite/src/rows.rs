//! Reads and writes heads and rows. Whatever a cell holds, reading it does not fail.

use std::sync::Arc;

use relay_core::port::{
    Head, Read, Revision, Row, Table, Timestamp, Value, WorkspaceId, WorkspaceQuery, Write,
};
use rusqlite::{
    Connection, OptionalExtension, Result, params, params_from_iter,
    types::{ToSqlOutput, ValueRef},
};

use crate::{layout, pool::CachedConnection, prefix::Prefix, sql::Writing};

pub(crate) fn head(
    connection: &Connection,
    prefix: &Prefix,
    id: &WorkspaceId,
) -> Result<(Revision, Option<Head>)> {
    let found = connection
        .prepare_cached(&format!(
            "SELECT revision, due_at, body FROM \"{prefix}workspaces\" WHERE workspace = ?"
        ))?
        .query_row([id.as_str()], |row| {
            let head = Head { due_at: time(row.get_ref(1)?), body: text(row.get_ref(2)?) };
            Ok((to_revision(row.get_ref(0)?), Some(head)))
        });
    match found.optional()? {
        Some(found) => Ok(found),
        None => Ok((revision(connection, prefix, id)?, None)),
    }
}

pub(crate) fn revision(
    connection: &Connection,
    prefix: &Prefix,
    id: &WorkspaceId,
) -> Result<Revision> {
    let sql = format!(
        "SELECT coalesce((SELECT revision FROM \"{prefix}workspaces\" WHERE workspace = ?), \
         (SELECT last_purge FROM \"{prefix}store\"))"
    );
    connection.prepare_cached(&sql)?.query_row([id.as_str()], |row| row.get_ref(0).map(to_revision))
}

pub(crate) fn workspaces(
    connection: &Connection,
    prefix: &Prefix,
    query: &WorkspaceQuery,
) -> Result<Vec<(WorkspaceId, Option<Timestamp>)>> {
    let (condition, bound, limit) = match query {
        WorkspaceQuery::ById { after, limit } => (
            "workspace > ? ORDER BY workspace",
            vec![after.as_ref().map_or("", WorkspaceId::as_str).into()],
            limit,
        ),
        WorkspaceQuery::ByDueTime { after, limit } => {
            let (at, id) = after.as_ref().map_or((-1, ""), |(at, id)| (at.millis(), id.as_str()));
            let sql = "typeof(due_at) = 'integer' \
                       AND due_at IS NOT NULL AND (due_at, workspace) > (?, ?) \
                       ORDER BY due_at, workspace";
            (sql, vec![ValueRef::Integer(at), id.into()], limit)
        }
    };
    let sql = format!("SELECT workspace, due_at FROM \"{prefix}workspaces\" WHERE {condition}");
    let mut statement = connection.prepare_cached(&sql)?;
    let found = statement.query_map(borrowed(bound), |row| {
        // No call can name a workspace whose id was tampered with, so there is nothing to list.
        let id = row.get_ref(0)?.as_str().ok().and_then(|id| WorkspaceId::new(id).ok());
        let due_at = time(row.get_ref(1)?);
        Ok(id.map(|id| (id, due_at)))
    })?;
    found.filter_map(Result::transpose).take(*limit).collect()
}

pub(crate) fn all_workspaces(connection: &Connection) -> Result<Vec<WorkspaceId>> {
    let all = workspaces(
        connection,
        Prefix::NONE,
        &WorkspaceQuery::ById { after: None, limit: usize::MAX },
    )?;
    Ok(all.into_iter().map(|(id, _)| id).collect())
}

pub(crate) fn read(
    cached: &mut CachedConnection,
    id: &WorkspaceId,
    read: &Read,
) -> Result<Vec<Row>> {
    let mut statement = cached.connection.prepare_cached(cached.statements.select(read))?;
    let values = read.prefix.iter().chain(&read.after).map(to_sql);
    let mut cursor = statement.query(borrowed([id.as_str().into()].into_iter().chain(values)))?;
    let width = read.table.columns.len();
    let mut rows = Vec::new();
    while rows.len() < read.limit
        && let Some(found) = cursor.next()?
    {
        let cells = (0..width).map(|at| found.get_ref(at).map(cell)).collect::<Result<_>>()?;
        let row = Row { cells, body: text(found.get_ref(width)?) };
        // A tampered cell can sort beyond the value that we reported for it. Without this check, a
        // caller that pages on from that value would be given the same row for ever.
        let is_repeat = !read.after.is_empty()
            && read.index.entry_of(&row).is_some_and(|entry| !read.admits(&entry));
        if !is_repeat {
            rows.push(row);
        }
    }
    Ok(rows)
}

pub(crate) fn put_head(
    connection: &Connection,
    prefix: &Prefix,
    id: &WorkspaceId,
    revision: Revision,
    head: &Head,
) -> Result<()> {
    let values = params![id.as_str(), revision.0, head.due_at.map(Timestamp::millis), &*head.body];
    // Assigning `due_at` would rewrite its index even for an equal value: one more page to sync.
    let rewrite = format!(
        "UPDATE \"{prefix}workspaces\" SET revision = ?2, body = ?4 WHERE workspace = ?1 AND due_at IS ?3"
    );
    if connection.prepare_cached(&rewrite)?.execute(values)? == 0 {
        let replace = format!(
            "REPLACE INTO \"{prefix}workspaces\" (workspace, revision, due_at, body) VALUES (?, ?, ?, ?)"
        );
        connection.prepare_cached(&replace)?.execute(values)?;
    }
    Ok(())
}

pub(crate) fn write(cached: &mut CachedConnection, id: &WorkspaceId, write: &Write) -> Result<()> {
    let mut run = |table: &'static Table, writing, cells: &[Value], body: Option<&str>| {
        let values = cells.iter().map(to_sql).chain(body.map(ValueRef::from));
        let mut statement =
            cached.connection.prepare_cached(cached.statements.write(table, writing))?;
        statement.execute(borrowed([id.as_str().into()].into_iter().chain(values)))
    };
    match write {
        Write::Put(table, Row { cells, body }) => {
            // A miss costs one seek. A hit saves writing a page for each index.
            if table.indexes.is_empty() || run(table, Writing::Rewrite, cells, Some(body))? == 0 {
                run(table, Writing::Upsert, cells, Some(body))?;
            }
            Ok(())
        }
        Write::Delete(table, key) => run(table, Writing::Delete, key, None).map(drop),
    }
}

pub(crate) fn purge(
    connection: &Connection,
    prefix: &Prefix,
    id: &WorkspaceId,
    revision: Revision,
) -> Result<()> {
    for table in layout::record_tables(connection, prefix)?
        .into_iter()
        .chain([format!("{prefix}workspaces")])
    {
        let sql = format!("DELETE FROM \"{table}\" WHERE workspace = ?");
        connection.prepare_cached(&sql)?.execute([id.as_str()])?;
    }
    let sql = format!(
        "INSERT INTO \"{prefix}store\" (rowid, last_purge) VALUES (1, ?1) \
         ON CONFLICT DO UPDATE SET last_purge = ?1"
    );
    connection.prepare_cached(&sql)?.execute([revision.0]).map(drop)
}

fn borrowed<'v>(values: impl IntoIterator<Item = ValueRef<'v>>) -> impl rusqlite::Params {
    params_from_iter(values.into_iter().map(ToSqlOutput::Borrowed))
}

fn to_sql(value: &Value) -> ValueRef<'_> {
    match value {
        Value::Null => ValueRef::Null,
        Value::Int(number) => ValueRef::Integer(*number),
        Value::Text(text) => ValueRef::Text(text.as_bytes()),
    }
}

fn cell(value: ValueRef<'_>) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => Value::Int(number),
        #[expect(clippy::cast_possible_truncation, reason = "the nearest integer keeps its place")]
        ValueRef::Real(number) => Value::Int(number as i64),
        ValueRef::Text(_) => Value::Text(text(value)),
        // SQLite sorts a blob after all text, so its stand-in must sort there too.
        ValueRef::Blob(_) => Value::Text(format!("{}{}", char::MAX, text(value)).into()),
    }
}

fn text(value: ValueRef<'_>) -> Arc<str> {
    match value {
        ValueRef::Null => "".into(),
        ValueRef::Integer(number) => number.to_string().into(),
        ValueRef::Real(number) => number.to_string().into(),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => match str::from_utf8(bytes) {
            Ok(text) => text.into(),
            Err(_) => String::from_utf8_lossy(bytes).into(),
        },
    }
}

fn time(value: ValueRef<'_>) -> Option<Timestamp> {
    value.as_i64().ok().map(Timestamp::from_millis)
}

fn to_revision(value: ValueRef<'_>) -> Revision {
    value.as_i64().map_or(Revision::INITIAL, Revision)
}
