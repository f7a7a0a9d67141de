//! Applies a commit's changes: with one statement, or on Citus one a table.

use std::collections::BTreeMap;

use relay_core::port::{Changes, Head, Key, Revision, Row, Table, Timestamp, WorkspaceId, Write};

use crate::{
    Shared,
    error::Failure,
    layout, opening,
    pooled::Pooled,
    sql::{self, Namespace, Parameters},
};

/// The writes to one table.
struct Batch<'w> {
    table: &'static Table,
    puts: Vec<&'w Row>,
    deletes: Vec<&'w Key>,
}

pub(crate) async fn stage(
    pooled: &mut Pooled,
    shared: &Shared,
    workspace: &WorkspaceId,
    changes: &Changes,
) -> Result<(), Failure> {
    let namespace = &shared.namespace;
    let (revision, head, writes) = match changes {
        Changes::Update { revision, head, writes } => (revision, head, writes),
        Changes::Purge { revision } => return purge(pooled, namespace, workspace, *revision).await,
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
    if shared.options.citus {
        pooled.query(put_head, parameters.0).await?;
        return stage_on_citus(pooled, namespace, workspace, writes).await;
    }
    let put_head = format!("{put_head} RETURNING workspace");
    after_head(pooled, namespace, &put_head, writes, parameters).await.map(drop)
}

/// Commits by itself, if the workspace is still at `base` and no one holds its lock. Returns whether
/// it did.
pub(crate) async fn swap(
    pooled: &mut Pooled,
    shared: &Shared,
    workspace: &WorkspaceId,
    [base, revision]: [Revision; 2],
    head: &Head,
    writes: &[Write],
) -> Result<bool, Failure> {
    let namespace = &shared.namespace;
    let mut parameters = Parameters::new(workspace)?;
    let put_head = format!(
        "UPDATE {namespace}.workspaces SET revision = {}, due_at = {}, body = {} \
         WHERE workspace = $1 AND revision = {} \
           AND (SELECT pg_try_advisory_xact_lock({}) AND NOT ({}) AND {} IS NOT NULL) \
         RETURNING workspace",
        parameters.add(revision.0)?,
        parameters.add(head.due_at.map(Timestamp::millis))?,
        parameters.add(&*head.body)?,
        parameters.add(base.0)?,
        parameters.add(namespace.lock_key(Some(workspace)).cast_signed())?,
        opening::IS_READ_ONLY,
        opening::durability(&shared.options.synchronous_commit.to_string()),
    );
    after_head(pooled, namespace, &put_head, writes, parameters).await
}

/// Runs `put_head` and, in the same statement, the writes if that gives a row. Returns whether it did.
async fn after_head(
    pooled: &mut Pooled,
    namespace: &Namespace,
    put_head: &str,
    writes: &[Write],
    mut parameters: Parameters,
) -> Result<bool, Failure> {
    // Its name has a digit, so no table can have it.
    let source = "FROM head0";
    let mut steps = Vec::new();
    for Batch { table, puts, deletes } in batches(writes) {
        if !puts.is_empty() {
            steps.push(put(namespace, table, &puts, source, &mut parameters)?);
        }
        if !deletes.is_empty() {
            let delete = delete(namespace, table, &deletes, &mut parameters)?;
            steps.push(format!("{delete} AND EXISTS (SELECT {source})"));
        }
    }
    let steps = steps.iter().enumerate().map(|(nth, step)| format!(", w{nth} AS ({step})"));
    let sql = format!("WITH head0 AS ({put_head}){} SELECT 1 {source}", steps.collect::<String>());
    Ok(!pooled.query(sql, parameters.0).await?.is_empty())
}

/// Citus would run the parts of one statement through the coordinator, and commit in two phases. A
/// statement that takes its workspace from the head's row goes to the worker as it is.
async fn stage_on_citus(
    pooled: &mut Pooled,
    namespace: &Namespace,
    workspace: &WorkspaceId,
    writes: &[Write],
) -> Result<(), Failure> {
    let head = format!("FROM {namespace}.workspaces WHERE workspace = $1");
    for Batch { table, puts, deletes } in batches(writes) {
        if !puts.is_empty() {
            let mut parameters = Parameters::new(workspace)?;
            let sql = put(namespace, table, &puts, &head, &mut parameters)?;
            pooled.query(sql, parameters.0).await?;
        }
        if !deletes.is_empty() {
            let mut parameters = Parameters::new(workspace)?;
            let sql = delete_by_key(namespace, table, &deletes, &mut parameters)?;
            pooled.query(sql, parameters.0).await?;
        }
    }
    Ok(())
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
    source: &str,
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
        "INSERT INTO {namespace}.\"{}\" (workspace, {}, body) SELECT workspace, {} {source} \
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
    let arrays = key_arrays(table, keys, parameters)?;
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

/// Citus has no addresses. The lists of values keep the join from walking the whole workspace.
fn delete_by_key(
    namespace: &Namespace,
    table: &Table,
    keys: &[&Key],
    parameters: &mut Parameters,
) -> sqlx::Result<String> {
    let arrays = key_arrays(table, keys, parameters)?;
    let term =
        |(at, array)| format!(" AND {0} = v{at} AND {0} = ANY ({array})", sql::column(table, at));
    let terms: String = arrays.iter().enumerate().map(term).collect();
    Ok(format!(
        "DELETE FROM {namespace}.\"{}\" USING unnest({}) AS asked({}) WHERE workspace = $1{terms}",
        table.name,
        arrays.join(", "),
        sql::list((0..arrays.len()).map(|at| format!("v{at}")))
    ))
}

/// Adds an array for each column of the keys.
fn key_arrays(
    table: &Table,
    keys: &[&Key],
    parameters: &mut Parameters,
) -> sqlx::Result<Vec<String>> {
    let columns = table.columns.iter().enumerate().take(table.key.columns.len());
    columns
        .map(|(at, column)| parameters.add_array(column.kind, keys.iter().map(|key| key.get(at))))
        .collect()
}

async fn purge(
    pooled: &mut Pooled,
    namespace: &Namespace,
    workspace: &WorkspaceId,
    Revision(revision): Revision,
) -> Result<(), Failure> {
    let tables = layout::record_tables(pooled, namespace).await?;
    let id = sql::literal(workspace);
    let delete = |table| format!("DELETE FROM {namespace}.{table} WHERE workspace = {id}; ");
    let deletes: String = tables.into_iter().chain(["workspaces".into()]).map(delete).collect();
    let sql = format!("{deletes}UPDATE {namespace}.store SET last_purge = {revision} WHERE one");
    pooled.script(&sql).await.map(drop)
}
