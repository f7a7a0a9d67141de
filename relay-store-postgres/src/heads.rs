//! Reads of many workspaces' heads, outside any transaction.

use std::collections::BTreeMap;

use relay_core::port::{Revision, StoreError, Timestamp, WorkspaceId, WorkspaceQuery};
use sqlx::{Row, postgres::PgRow};

use crate::{
    Shared,
    error::Failure,
    sql::{self, literal},
};

pub(crate) async fn list(
    shared: &Shared,
    query: &WorkspaceQuery,
) -> Result<Vec<(WorkspaceId, Option<Timestamp>)>, StoreError> {
    let (filter, order, limit) = match query {
        WorkspaceQuery::ById { after, limit } => {
            let filter = after.as_ref().map(|id| format!("workspace > {}", literal(id)));
            (filter.unwrap_or("true".into()), "workspace", limit)
        }
        WorkspaceQuery::ByDueTime { after, limit } => {
            let beyond = |(at, id): &(Timestamp, _)| {
                format!(" AND (due_at, workspace) > ({}::bigint, {})", at.millis(), literal(id))
            };
            let beyond = after.as_ref().map(beyond).unwrap_or_default();
            (format!("due_at IS NOT NULL{beyond}"), "due_at, workspace", limit)
        }
    };
    // No call can name a workspace whose id was tampered with, so there is nothing to list.
    let sql = format!(
        "SELECT workspace, due_at FROM {}.workspaces WHERE {filter} \
           AND workspace ~ '^[A-Za-z0-9_-][A-Za-z0-9._-]*$' AND length(workspace) <= 128 \
         ORDER BY {order} LIMIT {}",
        shared.namespace,
        i64::try_from(*limit).unwrap_or(i64::MAX)
    );
    let entry = |row: &PgRow| {
        let id = WorkspaceId::new(row.try_get(0)?).map_err(|it| sqlx::Error::Decode(it.into()))?;
        Ok((id, row.try_get::<Option<i64>, _>(1)?.map(Timestamp::from_millis)))
    };
    Ok(select(shared, &sql, entry).await?)
}

/// The revision of each workspace, in order. There must be at least one.
pub(crate) async fn revisions(
    shared: &Shared,
    workspaces: &[WorkspaceId],
) -> Result<Vec<Revision>, Failure> {
    let sql = format!(
        "SELECT workspace, revision, last_purge FROM {0}.store \
         LEFT JOIN {0}.workspaces ON workspace IN ({1}) WHERE one",
        shared.namespace,
        sql::list(workspaces.iter().map(literal))
    );
    let entry = |row: &PgRow| Ok((row.try_get(0)?, row.try_get(1)?, row.try_get(2)?));
    let rows: Vec<(Option<String>, Option<i64>, i64)> = select(shared, &sql, entry).await?;
    let absent = rows.first().map_or(0, |(_, _, last_purge)| *last_purge);
    let present: BTreeMap<_, _> = rows.into_iter().filter_map(|(id, at, _)| id.zip(at)).collect();
    let revision = |id: &WorkspaceId| Revision(*present.get(id.as_str()).unwrap_or(&absent));
    Ok(workspaces.iter().map(revision).collect())
}

async fn select<T>(
    shared: &Shared,
    sql: &str,
    decode: impl Fn(&PgRow) -> sqlx::Result<T>,
) -> Result<Vec<T>, Failure> {
    let planner = sql::planner(&shared.options);
    let (_, rows) = shared.pool.start(&format!("{planner}; {sql}")).await?;
    Ok(rows.iter().map(decode).collect::<Result<_, _>>()?)
}
