//! The text of the statements on tables of records. Only names from the schema go into it.

use std::{collections::BTreeMap, ptr};

use relay_core::port::{Direction, Index, Read, Table};

use crate::prefix::Prefix;

/// Everything about a statement apart from its table and its parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Shape {
    Select { index: &'static str, prefix: usize, after: usize, direction: Direction },
    Write(Writing),
}

/// Each takes the workspace, then the cells or the key, then any body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Writing {
    /// Replaces the body of a row whose cells are unchanged, and so touches no index.
    Rewrite,
    Upsert,
    Delete,
}

/// Statements by the address of their table, since two versions of a table share a name.
#[derive(Debug)]
pub(crate) struct Statements {
    prefix: Prefix,
    texts: BTreeMap<(usize, Shape), String>,
}

impl Statements {
    pub(crate) fn new(prefix: Prefix) -> Self {
        Self { prefix, texts: BTreeMap::new() }
    }

    /// Takes the workspace, the prefix and the bound. It has no `LIMIT`: the index gives the order,
    /// so the caller just stops stepping.
    pub(crate) fn select(&mut self, read: &Read) -> &str {
        let shape = Shape::Select {
            index: read.index.name,
            prefix: read.prefix.len(),
            after: read.after.len(),
            direction: read.direction,
        };
        self.texts
            .entry((ptr::from_ref(read.table).addr(), shape))
            .or_insert_with(|| select(&self.prefix, read))
    }

    pub(crate) fn write(&mut self, table: &'static Table, writing: Writing) -> &str {
        let key = (ptr::from_ref(table).addr(), Shape::Write(writing));
        self.texts.entry(key).or_insert_with(|| write(&self.prefix, table, writing))
    }
}

fn select(prefix: &Prefix, read: &Read) -> String {
    let Read { table, index, .. } = read;
    let (fixed, free) = index.columns.split_at(read.prefix.len().min(index.columns.len()));
    let (beyond, order) = match read.direction {
        Direction::Ascending => (">", ""),
        Direction::Descending => ("<", " DESC"),
    };
    let mut sql = format!("SELECT {}, body FROM \"{prefix}{}\"", all_columns(table), table.name);
    if index.name != table.key.name {
        sql += &format!(" INDEXED BY \"{}\"", index_name(prefix, table, index));
    }
    let mut terms = vec!["workspace = ?".to_owned()];
    terms.extend(fixed.iter().map(|&at| format!("{} = ?", column(table, at))));
    if !read.after.is_empty() {
        let bounded = column_list(table, &free[..read.after.len().min(free.len())]);
        terms.push(format!("({bounded}) {beyond} ({})", marks(read.after.len())));
    }
    terms.extend(not_null(table, index));
    sql += &format!(" WHERE {}", terms.join(" AND "));
    if !free.is_empty() {
        let keys: Vec<_> = free.iter().map(|&at| column(table, at) + order).collect();
        sql += &format!(" ORDER BY {}", keys.join(", "));
    }
    sql
}

fn write(prefix: &Prefix, table: &Table, writing: Writing) -> String {
    let name = format!("{prefix}{}", table.name);
    let width = table.columns.len();
    let key_len = table.key.columns.len();
    let matching = |count: usize| -> String {
        let term = |at| {
            let operator = if at < key_len { "=" } else { "IS" };
            format!(" AND {} {operator} ?{}", column(table, at), at + 2)
        };
        (0..count).map(term).collect()
    };
    match writing {
        Writing::Rewrite => format!(
            "UPDATE \"{name}\" SET body = ?{} WHERE workspace = ?1{}",
            width + 2,
            matching(width)
        ),
        Writing::Upsert => {
            let assign = |at| format!("{0} = excluded.{0}, ", column(table, at));
            format!(
                "INSERT INTO \"{name}\" (workspace, {}, body) VALUES ({}) \
                 ON CONFLICT (workspace, {}) DO UPDATE SET {}body = excluded.body",
                all_columns(table),
                marks(width + 2),
                column_list(table, table.key.columns),
                (key_len..width).map(assign).collect::<String>()
            )
        }
        Writing::Delete => {
            format!("DELETE FROM \"{name}\" WHERE workspace = ?1{}", matching(key_len))
        }
    }
}

/// No table's name has a dot, so no two of these collide.
pub(crate) fn index_name(prefix: &Prefix, table: &Table, index: &Index) -> String {
    format!("{prefix}{}.{}", table.name, index.name)
}

/// The conditions under which a row is in an index.
pub(crate) fn not_null(table: &Table, index: &Index) -> Vec<String> {
    let nullable = index.columns.iter().filter(|&&at| at >= table.key.columns.len());
    nullable.map(|&at| format!("{} IS NOT NULL", column(table, at))).collect()
}

pub(crate) fn column_list(table: &Table, positions: &[usize]) -> String {
    positions.iter().map(|&at| column(table, at)).collect::<Vec<_>>().join(", ")
}

fn all_columns(table: &Table) -> String {
    column_list(table, &(0..table.columns.len()).collect::<Vec<_>>())
}

fn column(table: &Table, at: usize) -> String {
    format!("\"{}\"", table.columns[at].name)
}

fn marks(count: usize) -> String {
    vec!["?"; count].join(", ")
}

#[cfg(test)]
mod tests {
    use relay_core::port::{Column, Schema, Value};

    use super::*;

    static NOTES: Table = Table::new(
        "notes",
        &[Column::text("owner"), Column::int("order"), Column::text("tag"), Column::int("at")],
        2,
        &[
            Index::new("by_tag", &[2, 3, 0, 1]),
            Index::new("by_owner", &[0, 3, 1]),
            Index::new("by_order", &[1, 0]),
        ],
    );

    fn plan(connection: &rusqlite::Connection, sql: &str) -> String {
        let mut statement = connection.prepare(&format!("EXPLAIN QUERY PLAN {sql}")).unwrap();
        let steps = statement.raw_query().mapped(|row| row.get::<_, String>(3));
        steps.map(Result::unwrap).collect::<Vec<_>>().join("; ")
    }

    #[test]
    fn every_statement_seeks_with_all_its_values_and_sorts_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let connection = rusqlite::Connection::open(folder.path().join("plans.db")).unwrap();
        static TABLES: [&Table; 1] = [&NOTES];
        crate::layout::extend(&connection, Prefix::NONE, &Schema::new(1, &TABLES)).unwrap();
        for index in NOTES.indexes.iter().chain([&NOTES.key]) {
            let width = index.columns.len();
            for (prefix, after) in (0..=width).flat_map(|p| (0..=width - p).map(move |a| (p, a))) {
                let read = Read::scan(&NOTES, index, vec![Value::Int(0); prefix], 1)
                    .after(vec![Value::Int(0); after]);
                for read in [read.clone(), read.descending()] {
                    let sql = select(Prefix::NONE, &read);
                    let values = 1 + prefix + after;
                    let plan = plan(&connection, &sql);
                    assert!(plan.starts_with("SEARCH") && !plan.contains("TEMP"), "{sql}: {plan}");
                    assert!(plan.matches('?').count() >= values, "{sql}: {plan}");
                }
            }
        }
        for writing in [Writing::Rewrite, Writing::Delete] {
            let plan = plan(&connection, &write(Prefix::NONE, &NOTES, writing));
            assert!(
                plan.contains("autoindex_notes_1 (workspace=? AND owner=? AND order=?)"),
                "{plan}"
            );
        }
    }
}
