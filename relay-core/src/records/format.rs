//! Versions of the stored format, and how a row of an older one becomes a row of this one.

use serde::{Deserialize, Serialize};

use crate::{
    port::{ColumnType, Key, Read, Row, Schema, Table, Value},
    view::Record,
};

/// Rewrites one record, given with its table's name, for the next version. The head's state
/// passes through as [`Format::HEAD_STATE`]. It may change anything but a record's key.
pub(crate) type Upgrade = fn(&str, &mut serde_json::Value);

/// All that one program knows about what is stored.
pub(crate) struct Format {
    pub tables: &'static [&'static Table],
    pub kinds: &'static [RecordKind],
    /// The first leads from version 1 to version 2, and so on.
    pub upgrades: &'static [Upgrade],
}

/// One kind of record, for code that handles them all alike.
pub(crate) struct RecordKind {
    pub table: &'static Table,
    /// The cells that belong with a body, if it is a record of this kind.
    pub cells: fn(&str) -> serde_json::Result<Key>,
}

impl RecordKind {
    pub(super) const fn of<T: Record>() -> Self {
        Self { table: T::TABLE, cells: |body| Ok(serde_json::from_str::<T>(body)?.cells()) }
    }

    /// The cells that a stored row should have, unless it is damaged.
    pub(crate) fn cells_of(&self, row: &Row) -> Option<Key> {
        (self.cells)(&row.body).ok().filter(|cells| cells.starts_with(self.table.key_of(row)))
    }
}

impl Format {
    pub(crate) const HEAD_STATE: &str = "#ledger";

    pub(crate) fn version(&self) -> u32 {
        crate::text::count(self.upgrades.len() + 1)
    }

    pub(crate) fn schema(&self) -> Schema {
        Schema::new(self.version(), self.tables)
    }

    pub(crate) fn kind(&self, table: &str) -> Option<&RecordKind> {
        self.kinds.iter().find(|kind| kind.table.name == table)
    }

    /// Brings a record from version `from` to version `to`, or says `None` if that changes nothing.
    pub(crate) fn upgrade(&self, table: &str, body: &str, from: u32, to: u32) -> Option<String> {
        let steps =
            self.upgrades.get((from as usize).checked_sub(1)?..(to as usize).checked_sub(1)?);
        let steps = steps.filter(|steps| !steps.is_empty())?;
        let before: serde_json::Value = serde_json::from_str(body).ok()?;
        let mut after = before.clone();
        steps.iter().for_each(|step| step(table, &mut after));
        (after != before).then(|| after.to_string())
    }
}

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
