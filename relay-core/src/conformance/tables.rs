//! The suite's own tables. Their names are SQL keywords, to catch an adapter that does not quote.

use crate::port::{Column, Index, Row, Schema, Table, Value, Write};

/// A key of text and an integer, and two columns that may be null.
pub(super) static ORDER: Table = Table::new(
    "order",
    &[Column::text("group"), Column::int("index"), Column::text("from"), Column::int("limit")],
    2,
    &[
        Index::new("by_from", &[2, 3, 0, 1]),
        Index::new("by_limit", &[0, 3, 1]),
        Index::new("by_index", &[1, 0]),
    ],
);

/// The simplest table.
pub(super) static USER: Table = Table::new("user", &[Column::text("key")], 1, &[]);

/// [`USER`] in a later version. Its index shares a name with one of [`ORDER`].
pub(super) static GROWN_USER: Table = Table::new(
    "user",
    &[Column::text("key"), Column::int("limit")],
    1,
    &[Index::new("by_limit", &[1, 0]), Index::new("again", &[0])],
);

/// A table that only the later version has.
pub(super) static TABLE: Table = Table::new("table", &[Column::int("select")], 1, &[]);

pub(super) static SCHEMA: Schema = Schema::new(1, &[&ORDER, &USER]);
pub(super) static GROWN: Schema = Schema::new(1, &[&ORDER, &GROWN_USER, &TABLE]);

/// Text that collations, escapes, patterns, trimming, normalisation or UTF-16 get wrong.
#[rustfmt::skip]
pub(super) const TEXTS: &[&str] = &[
    "", " ", "a", "a ", "A", "B", "ab", "a-b", "a_", "a%", "a\n", "a\u{1}", "10", "9", "1e1", "007",
    "NULL", "'; --", "\"{,}\"", "\\", "$1", "?", "z", "\u{e9}", "e\u{301}", "\u{df}", "ss", "中",
    "\u{ff5e}", "😀", "\u{10ffff}",
];

/// Integers that text, floats or 32 bits get wrong.
pub(super) const INTS: &[i64] =
    &[i64::MIN, -10, -1, 0, 9, 10, 1 << 32, 1 << 53, (1 << 53) + 1, i64::MAX];

pub(super) fn order(group: &str, index: i64, from: Option<&str>, limit: Option<i64>) -> Row {
    let from = from.map_or(Value::Null, Value::from);
    let limit = limit.map_or(Value::Null, Value::Int);
    Row { cells: vec![group.into(), index.into(), from, limit], body: index.to_string().into() }
}

pub(super) fn user(key: &str, body: &str) -> Row {
    Row { cells: vec![key.into()], body: body.into() }
}

pub(super) fn puts(table: &'static Table, rows: impl IntoIterator<Item = Row>) -> Vec<Write> {
    rows.into_iter().map(|row| Write::Put(table, row)).collect()
}

/// One row in each table, both with this body.
pub(super) fn pair(body: &str) -> Vec<Write> {
    let first = Row { body: body.into(), ..order("a", 1, Some("x"), Some(1)) };
    vec![Write::Put(&ORDER, first), Write::Put(&USER, user("a", body))]
}
