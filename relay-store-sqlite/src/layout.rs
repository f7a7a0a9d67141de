//! The tables in the file: whose they are, and what they lack.

use std::collections::BTreeMap;

use relay_core::port::{Column, ColumnType, Schema, Table};
use rusqlite::{Connection, Result, Transaction, TransactionBehavior};

use crate::{
    prefix::Prefix,
    sql::{column_list, index_name, not_null},
};

/// "Rlay" in ASCII.
const APPLICATION_ID: i64 = 0x526c_6179;

/// For a new file. A commit changes a little of many pages, and pays for each of them whole.
const PAGE_BYTES: u32 = 2_048;

/// How each table of records starts, which tells it from any that a user has added.
const FIRST_COLUMN: &str = "(\"workspace\" TEXT NOT NULL, ";

/// The name and the SQL of each part that holds no records.
fn own_parts(prefix: &Prefix) -> [(String, String); 3] {
    let [store, workspaces, index] =
        ["store", "workspaces", "workspaces.by_due_time"].map(|name| format!("{prefix}{name}"));
    // An application's file has a `user_version` of its own.
    let format = if prefix.is_empty() { "" } else { ", format INTEGER NOT NULL DEFAULT 0" };
    let create_store = format!(
        "{} (last_purge INTEGER NOT NULL{format}); INSERT INTO \"{store}\" (last_purge) VALUES (0)",
        prefix.create_table(&store)
    );
    let create_workspaces = format!(
        "{} (workspace TEXT NOT NULL PRIMARY KEY, revision INTEGER NOT NULL, due_at INTEGER, body TEXT NOT NULL)",
        prefix.create_table(&workspaces)
    );
    let create_index = format!(
        "CREATE INDEX \"{index}\" ON \"{workspaces}\" (due_at, workspace) WHERE due_at IS NOT NULL"
    );
    [(store, create_store), (workspaces, create_workspaces), (index, create_index)]
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Owner {
    Relay,
    Nobody,
    Other,
}

/// How a file compares with a schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fit {
    Complete,
    Lacking,
    Newer(u32),
    Foreign,
    NoWal,
}

pub(crate) fn owner(connection: &Connection) -> Result<Owner> {
    let _snapshot = connection.unchecked_transaction()?;
    owner_within(connection)
}

fn owner_within(connection: &Connection) -> Result<Owner> {
    let is_blank = || Ok(pragma(connection, "user_version")? == 0 && parts(connection)?.is_empty());
    match pragma(connection, "application_id")? {
        APPLICATION_ID => Ok(Owner::Relay),
        0 => is_blank().map(|blank| if blank { Owner::Nobody } else { Owner::Other }),
        _ => Ok(Owner::Other),
    }
}

/// Takes no write lock, and reads only the catalogue.
pub(crate) fn inspect(connection: &Connection, prefix: &Prefix, schema: &Schema) -> Result<Fit> {
    let _snapshot = connection.unchecked_transaction()?;
    let (fit, _) = compare(connection, prefix, schema)?;
    // A copy made with `VACUUM INTO` has every table, but not the journal mode.
    let mode: String = connection.query_row("PRAGMA journal_mode", [], |row| row.get(0))?;
    let lacks_mode = mode != "wal" && !connection.is_readonly(rusqlite::MAIN_DB)?;
    Ok(if fit == Fit::Complete && lacks_mode { Fit::Lacking } else { fit })
}

/// Adds what is missing, in one transaction.
pub(crate) fn extend(connection: &Connection, prefix: &Prefix, schema: &Schema) -> Result<Fit> {
    connection.pragma_update(None, "page_size", PAGE_BYTES)?;
    let mode: String = connection.query_row("PRAGMA journal_mode = WAL", [], |row| row.get(0))?;
    if mode != "wal" {
        return Ok(Fit::NoWal);
    }
    let transaction = Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
    let (fit, additions) = compare(connection, prefix, schema)?;
    if fit != Fit::Lacking {
        return Ok(fit);
    }
    for sql in additions.iter() {
        connection.execute_batch(sql)?;
    }
    transaction.commit().map(|()| Fit::Complete)
}

/// Every table of records, including those that only a later version knows.
pub(crate) fn record_tables(connection: &Connection, prefix: &Prefix) -> Result<Vec<String>> {
    let is_ours = |name: &str, sql: &str| sql.starts_with(&table_opening(prefix, name));
    let ours = parts(connection)?.into_iter().filter(|(name, sql)| is_ours(name, sql));
    Ok(ours.map(|(name, _)| name).collect())
}

/// Whether the file has no workspace, and no table of anyone else's.
pub(crate) fn is_empty(connection: &Connection) -> Result<bool> {
    let sql = "SELECT NOT EXISTS (SELECT 1 FROM workspaces), \
               (SELECT count(*) FROM sqlite_master WHERE type = 'table' \
                AND name NOT IN ('store', 'workspaces'))";
    let (has_none, tables): (bool, u32) =
        connection.query_row(sql, [], |row| Ok((row.get(0)?, row.get(1)?)))?;
    Ok(has_none && tables as usize == record_tables(connection, Prefix::NONE)?.len())
}

/// Whether the file is someone else's or, under a prefix, has someone else's table by a name of ours.
fn is_foreign(
    connection: &Connection,
    prefix: &Prefix,
    schema: &Schema,
    parts: &BTreeMap<String, String>,
) -> Result<bool> {
    if prefix.is_empty() {
        return Ok(owner_within(connection)? == Owner::Other);
    }
    let names = schema.tables.iter().map(|table| table.name).chain(["store", "workspaces"]);
    let is_taken = |name: String| {
        let mut same = parts.iter().filter(|(other, _)| other.eq_ignore_ascii_case(&name));
        same.any(|(_, sql)| !sql.starts_with(&prefix.create_table(&name)))
    };
    Ok(names.map(|name| format!("{prefix}{name}")).any(is_taken))
}

fn stored_format(
    connection: &Connection,
    prefix: &Prefix,
    parts: &BTreeMap<String, String>,
) -> Result<i64> {
    if prefix.is_empty() {
        return pragma(connection, "user_version");
    }
    if !parts.contains_key(&format!("{prefix}store")) {
        return Ok(0);
    }
    connection.query_row(
        &format!("SELECT coalesce(max(format), 0) FROM \"{prefix}store\""),
        [],
        |row| row.get(0),
    )
}

fn compare(
    connection: &Connection,
    prefix: &Prefix,
    schema: &Schema,
) -> Result<(Fit, Vec<String>)> {
    let parts = parts(connection)?;
    if is_foreign(connection, prefix, schema, &parts)? {
        return Ok((Fit::Foreign, Vec::new()));
    }
    let format = u32::try_from(stored_format(connection, prefix, &parts)?).unwrap_or(u32::MAX);
    if format > schema.format {
        return Ok((Fit::Newer(format), Vec::new()));
    }
    let missing = own_parts(prefix).into_iter().filter(|(name, _)| !parts.contains_key(name));
    let mut additions: Vec<_> = missing.map(|(_, sql)| sql).collect();
    if format < schema.format && prefix.is_empty() {
        additions.push(format!("PRAGMA application_id = {APPLICATION_ID}"));
        additions.push(format!("PRAGMA user_version = {}", schema.format));
    } else if format < schema.format {
        additions.push(format!("UPDATE \"{prefix}store\" SET format = {}", schema.format));
    }
    for table in schema.tables {
        add_missing(prefix, table, &parts, &mut additions);
    }
    Ok((if additions.is_empty() { Fit::Complete } else { Fit::Lacking }, additions))
}

fn add_missing(
    prefix: &Prefix,
    table: &Table,
    parts: &BTreeMap<String, String>,
    additions: &mut Vec<String>,
) {
    let name = format!("{prefix}{}", table.name);
    match parts.get(&name) {
        None => additions.push(create_table(prefix, table)),
        Some(sql) => {
            let definitions = table.columns.iter().map(definition);
            let missing = definitions.filter(|column| !sql.contains(column));
            additions.extend(missing.map(|column| format!("ALTER TABLE \"{name}\" ADD {column}")));
        }
    }
    for index in table.indexes {
        let index_name = index_name(prefix, table, index);
        if !parts.contains_key(&index_name) {
            let columns = column_list(table, index.columns);
            let present = not_null(table, index).join(" AND ");
            let filter = if present.is_empty() { "" } else { " WHERE " };
            additions.push(format!(
                "CREATE INDEX \"{index_name}\" ON \"{name}\" (workspace, {columns}){filter}{present}"
            ));
        }
    }
}

/// With rowids, new rows share the table's last page and only a narrow index takes them by key. The
/// tables of format 1 have none, and take the same statements.
fn create_table(prefix: &Prefix, table: &Table) -> String {
    let columns: Vec<_> = table.columns.iter().map(definition).collect();
    format!(
        "{}{}, body TEXT NOT NULL, PRIMARY KEY (workspace, {}))",
        table_opening(prefix, &format!("{prefix}{}", table.name)),
        columns.join(", "),
        column_list(table, table.key.columns)
    )
}

fn table_opening(prefix: &Prefix, name: &str) -> String {
    format!("{} {FIRST_COLUMN}", prefix.create_table(name))
}

fn definition(column: &Column) -> String {
    let kind = match column.kind {
        ColumnType::Int => "INTEGER",
        ColumnType::Text => "TEXT",
    };
    format!("\"{}\" {kind}", column.name)
}

/// The SQL of every table and index, by name.
fn parts(connection: &Connection) -> Result<BTreeMap<String, String>> {
    let mut statement =
        connection.prepare("SELECT name, sql FROM sqlite_master WHERE sql NOTNULL")?;
    statement.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
}

pub(crate) fn pragma(connection: &Connection, name: &str) -> Result<i64> {
    connection.pragma_query_value(None, name, |row| row.get(0))
}
