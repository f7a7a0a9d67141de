//! Answers any number of reads with one statement.
//!
//! Reads of one shape share a branch of a `UNION ALL`, and their values travel as arrays. So a
//! program needs only a few distinct statements, and each is planned once on a connection.

use std::collections::BTreeMap;

use relay_core::port::{
    ColumnType, Direction, Head, Read, Revision, Row, Timestamp, Value, WorkspaceId,
};
use sqlx::{Row as _, postgres::PgRow};

use crate::{
    error::Failure,
    pooled::Pooled,
    sql::{self, Namespace, Parameters},
};

/// The place of the branch that gives the head.
const HEAD: i32 = -1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wanted {
    Rows,
    /// With a head whose body is empty.
    RowsAndRevision,
    RowsAndHead,
}

/// The workspace as the statement saw it.
pub(crate) struct HeadRow {
    pub revision: Revision,
    pub head: Head,
    /// Whether the session has [our planner settings](sql::session_planner).
    pub is_tuned: bool,
}

pub(crate) async fn load(
    pooled: &mut Pooled,
    namespace: &Namespace,
    workspace: &WorkspaceId,
    reads: &[Read],
    wanted: Wanted,
) -> Result<(Vec<Vec<Row>>, Option<HeadRow>), Failure> {
    let mut head = None;
    let mut answers = vec![Vec::new(); reads.len()];
    let mut shapes = BTreeMap::<_, Vec<_>>::new();
    for (place, read) in (0..).zip(reads).filter(|(_, read)| !read.prefix.iter().any(has_nul)) {
        let Read { table, index, prefix, after, direction, .. } = read;
        let shape = (table.name, table.columns.len(), index.name, prefix.len(), after.len());
        shapes.entry((shape, *direction)).or_default().push((place, read));
    }
    if shapes.is_empty() && wanted == Wanted::Rows {
        return Ok((answers, head));
    }
    let mut parameters = Parameters::new(workspace)?;
    let branches = shapes.values().map(|alike| branch(namespace, alike, &mut parameters));
    let mut branches = branches.collect::<Result<Vec<_>, _>>()?;
    branches.extend(head_branch(namespace, wanted));

    for found in pooled.query(branches.join(" UNION ALL "), parameters.0).await? {
        let place = found.try_get::<i32, _>(0)?;
        if place == HEAD {
            head = decode_head(&found)?;
        }
        let place = usize::try_from(place).unwrap_or(usize::MAX);
        if let (Some(read), Some(rows)) = (reads.get(place), answers.get_mut(place)) {
            rows.push(decode(read, &found)?);
        }
    }
    // The rows do arrive in order, but SQL does not promise that of a join.
    for (read, rows) in reads.iter().zip(&mut answers) {
        rows.sort_by(|a, b| {
            let by = |&at: &usize| a.cells.get(at).cmp(&b.cells.get(at));
            let order = read.index.columns.iter().map(by).find(|order| order.is_ne());
            let order = order.unwrap_or(std::cmp::Ordering::Equal);
            if read.direction == Direction::Ascending { order } else { order.reverse() }
        });
    }
    Ok((answers, head))
}

fn head_branch(namespace: &Namespace, wanted: Wanted) -> Option<String> {
    let body = match wanted {
        Wanted::Rows => return None,
        Wanted::RowsAndRevision => "''",
        Wanted::RowsAndHead => "body",
    };
    let is_tuned = "current_setting('plan_cache_mode') = 'force_generic_plan' \
                    AND current_setting('enable_seqscan') = 'off'";
    Some(format!(
        "SELECT {HEAD}, ARRAY[revision, due_at, ({is_tuned})::int], ARRAY[]::text[] COLLATE \"C\", {body} \
         FROM {namespace}.workspaces WHERE workspace = $1"
    ))
}

fn decode_head(found: &PgRow) -> sqlx::Result<Option<HeadRow>> {
    let [Some(revision), due_at, is_tuned] = found.try_get::<Vec<Option<i64>>, _>(1)?[..] else {
        return Ok(None);
    };
    let body = found.try_get::<&str, _>(3)?.into();
    let head = Head { due_at: due_at.map(Timestamp::from_millis), body };
    Ok(Some(HeadRow { revision: Revision(revision), head, is_tuned: is_tuned == Some(1) }))
}

/// The server would refuse such text, and no stored key can equal it.
fn has_nul(value: &Value) -> bool {
    matches!(value, Value::Text(text) if text.contains('\0'))
}

/// Every branch gives the read's place, the row's integers, its texts and its body.
fn branch(
    namespace: &Namespace,
    alike: &[(i32, &Read)],
    parameters: &mut Parameters,
) -> sqlx::Result<String> {
    let first @ Read { table, index, .. } = alike[0].1;
    let fixed = first.prefix.len();
    let used = first.prefix.len() + first.after.len();
    let limit = |read: &Read| i64::try_from(read.limit).unwrap_or(i64::MAX);
    let mut arrays = vec![
        parameters.add(Vec::from_iter(alike.iter().map(|(place, _)| *place)))?,
        parameters.add(Vec::from_iter(alike.iter().map(|(_, read)| limit(read))))?,
    ];
    for (nth, &at) in index.columns.iter().enumerate().take(used) {
        let values = alike.iter().map(|(_, read)| read.prefix.iter().chain(&read.after).nth(nth));
        arrays.push(parameters.add_array(table.columns[at].kind, values)?);
    }

    // These names have digits, so no column can have one of them.
    let asked = |nth| format!("v{nth}");
    let column = |nth: usize| sql::column(table, index.columns[nth]);
    let (beyond, order) = match first.direction {
        Direction::Ascending => (">", ""),
        Direction::Descending => ("<", " DESC"),
    };
    let mut terms = vec![format!("{} = $1", sql::leading_column(table, index))];
    terms.extend((0..fixed).map(|nth| format!("{} = {}", column(nth), asked(nth))));
    if used > fixed {
        let columns = (fixed..used).map(column);
        let values = (fixed..used).map(asked);
        terms.push(format!("({}) {beyond} ({})", sql::list(columns), sql::list(values)));
    }
    if index.name != table.key.name {
        terms.push(sql::predicate(table, index));
    }
    let of_kind = |kind| {
        sql::column_list(
            table,
            (0..table.columns.len()).filter(|&at| table.columns[at].kind == kind),
        )
    };
    Ok(format!(
        "SELECT place0, found.* FROM unnest({}) AS asked({}), LATERAL (\
           SELECT ARRAY[{}]::bigint[], ARRAY[{}]::text[] COLLATE \"C\", body FROM {namespace}.\"{}\" AS stored \
           WHERE {} ORDER BY {} LIMIT limit0) AS found",
        sql::list(arrays),
        sql::list(["place0".into(), "limit0".into()].into_iter().chain((0..used).map(asked))),
        of_kind(ColumnType::Int),
        of_kind(ColumnType::Text),
        table.name,
        terms.join(" AND "),
        sql::list((0..index.columns.len()).map(|nth| format!("stored.{}{order}", column(nth)))),
    ))
}

fn decode(read: &Read, found: &PgRow) -> sqlx::Result<Row> {
    let mut ints = found.try_get::<Vec<Option<i64>>, _>(1)?.into_iter();
    let mut texts = found.try_get::<Vec<Option<String>>, _>(2)?.into_iter();
    let cells = read.table.columns.iter().map(|column| match column.kind {
        ColumnType::Int => ints.next().flatten().map(Value::Int),
        ColumnType::Text => texts.next().flatten().map(|text| Value::Text(text.into())),
    });
    let body = found.try_get::<Option<&str>, _>(3)?.unwrap_or_default();
    Ok(Row { cells: cells.map(|cell| cell.unwrap_or(Value::Null)).collect(), body: body.into() })
}
