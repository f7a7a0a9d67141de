//! Applies a commit's changes with one statement, inside its transaction.

use std::collections::BTreeMap;

use relay_core::port::{Changes, Key, Revision, Row, Table, Timestamp, WorkspaceId, Write};

use crate::{
    error::Failure,
    layout,
    link::Link,
    sql::{self, Namespace, Parameters},
};

/// The writes to one table.
struct Batch<'w> {
    table: &'static Table,
    puts: Vec<&'w Row>,
    deletes: Vec<&'w Key>,
}

pub(crate) async fn stage(
    link: &mut Link,
    namespace: &Namespace,
    workspace: &WorkspaceId,
    changes: &Changes,
) -> Result<(), Failure> {
    let (revision, head, writes) = match changes {
        Changes::Update { revision, head, writes } => (revision, head, writes),
        Changes::Purge { revision } => return purge(link, namespace, workspace, *revision).await,
    };
    let mut parameters = Parameters::new(workspace)?;
    let put_head = format!(
        "INSERT INTO {namespace}.workspaces (workspace, revision, due_at, body) \
         VALUES ($1, {}, {}, {}) ON CONFLICT (workspace) DO UPDATE \
         SET revision = excluded.revision, due_at = excluded.due_at, body = excluded.body",
        parameters.add(revision.0)?,
        parameters.add(head.due_at.map(Timestamp::millis))?,
        parameters.add(&*head.body)?
    );
    let mut steps = Vec::new();
    for Batch { table, puts, deletes } in batches(writes) {
        if !puts.is_empty() {
            steps.push(put(namespace, table, &puts, &mut parameters)?);
        }
        if !deletes.is_empty() {
            steps.push(delete(namespace, table, &deletes, &mut parameters)?);
        }
    }
    let with = if steps.is_empty() { "" } else { "WITH " };
    let steps = sql::list(steps.iter().zip(0..).map(|(step, nth)| format!("w{nth} AS ({step})")));
    link.query(format!("{with}{steps} {put_head}"), parameters.0).await.map(drop)
}

/// In the order of the tables' names, so that like commits give the same statement.
fn batches(writes: &[Write]) -> impl Iterator<Item = Batch<'_>> {
    let mut batches = BTreeMap::new();
    for write in writes {
        let (Write::Put(table, _) | Write::Delete(table, _)) = write;
        let empty = Batch { table, puts: Vec::new(), deletes: Vec::new() };
        let batch = batches.entry(table.name).or_insert(empty);
        match write {
            Write::Put(_, row) => batch.puts.push(row),
            Write::Delete(_, key) => batch.deletes.push(key),
        }
    }
    batches.into_values()
}

fn put(
    namespace: &Namespace,
    table: &Table,
    rows: &[&Row],
    parameters: &mut Parameters,
) -> sqlx::Result<String> {
    let width = table.columns.len();
    let key_len = table.key.columns.len();
    let mut arrays = Vec::new();
    for (at, column) in table.columns.iter().enumerate() {
        arrays.push(parameters.add_array(column.kind, rows.iter().map(|row| row.cells.get(at)))?);
    }
    arrays.push(parameters.add(Vec::from_iter(rows.iter().map(|row| &*row.body)))?);
    let assign = |at| format!("{0} = excluded.{0}, ", sql::column(table, at));
    Ok(format!(
        "INSERT INTO {namespace}.\"{}\" (workspace, {}, body) SELECT $1, {} \
         ON CONFLICT (workspace, {}) DO UPDATE SET {}body = excluded.body",
        table.name,
        sql::column_list(table, 0..width),
        sql::list(arrays.iter().map(|array| format!("unnest({array})"))),
        sql::column_list(table, 0..key_len),
        (key_len..width).map(assign).collect::<String>()
    ))
}

/// Finds each row by itself and deletes by address. As a join, this could be planned as a walk of
/// the whole workspace.
fn delete(
    namespace: &Namespace,
    table: &Table,
    keys: &[&Key],
    parameters: &mut Parameters,
) -> sqlx::Result<String> {
    let key_len = table.key.columns.len();
    let mut arrays = Vec::new();
    for (at, column) in table.columns.iter().enumerate().take(key_len) {
        arrays.push(parameters.add_array(column.kind, keys.iter().map(|key| key.get(at)))?);
    }
    let name = table.name;
    let asked = sql::list((0..key_len).map(|at| format!("v{at}")));
    Ok(format!(
        "DELETE FROM {namespace}.\"{name}\" WHERE ctid = ANY (ARRAY(SELECT \
           (SELECT ctid FROM {namespace}.\"{name}\" WHERE (workspace, {}) = ($1, {asked})) \
         FROM unnest({}) AS asked({asked})))",
        sql::column_list(table, 0..key_len),
        sql::list(arrays)
    ))
}

async fn purge(
    link: &mut Link,
    namespace: &Namespace,
    workspace: &WorkspaceId,
    Revision(revision): Revision,
) -> Result<(), Failure> {
    let tables = layout::record_tables(link, namespace).await?;
    let id = sql::literal(workspace);
    let delete = |table| format!("DELETE FROM {namespace}.{table} WHERE workspace = {id}; ");
    let deletes: String = tables.into_iter().chain(["workspaces".into()]).map(delete).collect();
    let sql = format!("{deletes}UPDATE {namespace}.store SET last_purge = {revision} WHERE one");
    link.script(&sql).await.map(drop)
}
