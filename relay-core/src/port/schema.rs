//! The shape of what is stored.

use super::{Key, Row, Value};

/// Every table that one version of the engine uses.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Schema {
    /// The format version, from 1.
    pub format: u32,
    /// The tables. None is named `workspaces` or `store`, which are left for adapters.
    pub tables: &'static [&'static Table],
}

impl Schema {
    /// A schema of these tables.
    pub const fn new(format: u32, tables: &'static [&'static Table]) -> Self {
        Self { format, tables }
    }
}

/// One kind of record. Names here are `[a-z_]+`, and may be SQL keywords.
///
/// A later version may append columns and indexes. A row stored before a column existed has
/// [`Value::Null`] there.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Table {
    /// Unique in the schema.
    pub name: &'static str,
    /// The key's columns, then those that only indexes use. None is named `workspace` or `body`.
    pub columns: &'static [Column],
    /// The primary key, which is unique in a workspace: the first few columns, never null.
    pub key: Index,
    /// Further orders in which rows can be read.
    pub indexes: &'static [Index],
}

impl Table {
    /// A table whose first `key_len` columns, from 1 to 4, are its key.
    pub const fn new(
        name: &'static str,
        columns: &'static [Column],
        key_len: usize,
        indexes: &'static [Index],
    ) -> Self {
        const POSITIONS: &[usize] = &[0, 1, 2, 3];
        Self { name, columns, key: Index::new("key", POSITIONS.split_at(key_len).0), indexes }
    }

    /// A row's primary key.
    pub fn key_of<'r>(&self, row: &'r Row) -> &'r [Value] {
        row.cells.get(..self.key.columns.len()).unwrap_or(&row.cells)
    }
}

/// A value kept beside the body so that rows can be found by it.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Column {
    /// Unique in its table.
    pub name: &'static str,
    /// What it holds when it is not null.
    pub kind: ColumnType,
}

impl Column {
    /// A column of text.
    pub const fn text(name: &'static str) -> Self {
        Self { name, kind: ColumnType::Text }
    }

    /// A column of integers.
    pub const fn int(name: &'static str) -> Self {
        Self { name, kind: ColumnType::Int }
    }
}

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnType {
    /// Signed 64-bit integers, in numeric order.
    Int,
    /// Text without NUL, in the order of its UTF-8 bytes (`COLLATE "C"`). The text of one index
    /// entry stays under 2,000 bytes.
    Text,
}

/// An order over the rows of a table. A row with a null in any of its columns is not in it.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Index {
    /// Unique in its table. The primary key's is `key`.
    pub name: &'static str,
    /// Positions in [`Table::columns`]. Every key column is among them, so no two rows tie.
    pub columns: &'static [usize],
}

impl Index {
    /// An index over the columns at these positions.
    pub const fn new(name: &'static str, columns: &'static [usize]) -> Self {
        Self { name, columns }
    }

    /// Where a row stands in this index, if it is in it.
    pub fn entry_of(&self, row: &Row) -> Option<Key> {
        let cell = |&at: &usize| row.cells.get(at).filter(|cell| **cell != Value::Null).cloned();
        self.columns.iter().map(cell).collect()
    }
}
