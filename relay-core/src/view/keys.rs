//! Keys as they are kept inside a record.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::port::{ColumnType, Key, Read, Table, Value};

/// Cells as JSON holds them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Cells(Vec<serde_json::Value>);

impl Cells {
    pub(crate) fn of(cells: &[Value]) -> Self {
        let json = |cell: &Value| match cell {
            Value::Null => serde_json::Value::Null,
            Value::Int(number) => (*number).into(),
            Value::Text(text) => (**text).into(),
        };
        Self(cells.iter().map(json).collect())
    }

    /// The cells again, if the table's first columns can hold them.
    pub(crate) fn in_table(&self, table: &Table) -> Option<Key> {
        let cell = |json: &serde_json::Value| {
            let null = json.is_null().then_some(Value::Null);
            null.or(json.as_i64().map(Value::Int)).or(json.as_str().map(Value::from))
        };
        self.0.iter().map(cell).collect::<Option<Key>>().filter(|cells| fit(table, cells))
    }
}

/// Whether every store can keep these cells in the table's first columns.
pub(crate) fn fit(table: &Table, cells: &[Value]) -> bool {
    const INDEXED_BYTES: usize = 2_000;
    let mut bytes = 0;
    let typed = cells.iter().enumerate().all(|(at, cell)| {
        match (cell, table.columns.get(at).map(|column| column.kind)) {
            (Value::Null, Some(_)) => at >= table.key.columns.len(),
            (Value::Int(_), Some(ColumnType::Int)) => true,
            (Value::Text(text), Some(ColumnType::Text)) => {
                bytes += text.len();
                !text.contains('\0')
            }
            _ => false,
        }
    });
    typed && bytes < INDEXED_BYTES
}

/// How far a pass over the tables has come, so that another commit or process can go on with it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Bookmark {
    pub table: String,
    /// The key of the last row that is done with. Empty at the start of the table.
    pub after: Cells,
}

impl Bookmark {
    pub(crate) fn new(table: &Table, after: &[Value]) -> Self {
        Self { table: table.name.to_owned(), after: Cells::of(after) }
    }

    /// The read of the next rows, if this is a place in `table`.
    pub(crate) fn read(&self, table: &'static Table, limit: usize) -> Option<Read> {
        let after =
            self.after.in_table(table).filter(|key| key.len() <= table.key.columns.len())?;
        (self.table == table.name)
            .then(|| Read::scan(table, &table.key, Key::new(), limit).after(after))
    }
}

impl fmt::Display for Cells {
    /// Part of a timer's key, and so of the format.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = |cell: &serde_json::Value| {
            cell.as_str().map_or_else(|| cell.to_string(), str::to_owned)
        };
        f.write_str(&Vec::from_iter(self.0.iter().map(word)).join("/"))
    }
}
