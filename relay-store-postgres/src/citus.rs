//! Sharding by workspace on Citus. All of a workspace's rows are on one worker, and Citus routes
//! each statement there by the workspace that it names.

use std::collections::BTreeSet;

use relay_core::port::{Schema, StoreError, WorkspaceId};
use sqlx::Row;

use crate::{
    error::Failure,
    pooled::Pooled,
    sql::{Namespace, PLANNER, literal},
};

/// Sets the planner up on the worker that has this workspace, whether or not the workspace exists, and
/// then evaluates `value` there. Citus can pass a `SET LOCAL` on, but with it sends the whole script.
pub(crate) fn on_worker(namespace: &Namespace, workspace: &WorkspaceId, value: &str) -> String {
    let planner =
        PLANNER.map(|setting| format!("set_config('{setting}', 'off', true) || ")).concat();
    format!(
        "SELECT {planner}{value} FROM (SELECT count(*) FROM {namespace}.workspaces WHERE workspace = {}) AS routed",
        literal(workspace)
    )
}

/// The tables of this schema that Citus has, or `None` if the database has no Citus.
pub(crate) async fn distributed(
    pooled: &mut Pooled,
    namespace: &Namespace,
) -> Result<Option<BTreeSet<String>>, Failure> {
    if pooled.script("SELECT FROM pg_extension WHERE extname = 'citus'").await?.is_empty() {
        return Ok(None);
    }
    let sql = format!(
        "SELECT relname::text FROM pg_dist_partition JOIN pg_class c ON c.oid = logicalrelid \
         JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = '{}' AND colocationid <> 0",
        namespace.name()
    );
    let names = pooled.script(&sql).await?.into_iter().map(|row| row.try_get(0));
    Ok(Some(names.collect::<Result<_, _>>()?))
}

/// The statements that distribute what is not yet, or why the option does not fit the database.
pub(crate) fn additions(
    is_wanted: bool,
    distributed: Option<&BTreeSet<String>>,
    namespace: &Namespace,
    schema: &Schema,
) -> Result<Vec<String>, StoreError> {
    let refuse = |cause: &str| Err(StoreError::Incompatible(cause.to_owned()));
    let distributed = match distributed {
        Some(distributed) if is_wanted => distributed,
        Some(distributed) if distributed.contains("workspaces") => {
            return refuse("this store is sharded on Citus; add citus=true to its URL");
        }
        None if is_wanted => {
            return refuse("citus=true needs the database to have the extension citus");
        }
        _ => return Ok(Vec::new()),
    };
    let mut additions = Vec::new();
    if !distributed.contains("store") {
        additions.push(format!("SELECT create_reference_table('{namespace}.store')"));
    }
    let heads = format!("{namespace}.workspaces");
    let tables = schema.tables.iter().map(|table| (table.name, heads.as_str()));
    for (name, beside) in [("workspaces", "none")].into_iter().chain(tables) {
        if !distributed.contains(name) {
            additions.push(format!(
                "SELECT create_distributed_table('{namespace}.\"{name}\"', 'workspace', \
                 colocate_with => '{beside}')"
            ));
        }
    }
    Ok(additions)
}
