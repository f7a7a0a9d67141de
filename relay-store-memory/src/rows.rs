//! The tables of one workspace, as one ordered map for each index.

use std::{
    collections::BTreeMap,
    ops::Bound::{Excluded, Included, Unbounded},
    sync::Arc,
};

use relay_core::port::{Direction, Key, Read, Row, Table, Value, Write};

#[derive(Clone, Debug, Default)]
pub(crate) struct Rows(BTreeMap<&'static str, Indexed>);

#[derive(Clone, Debug)]
struct Indexed {
    table: &'static Table,
    by_key: Entries,
    /// One for each of the table's indexes.
    by_index: Vec<Entries>,
}

type Entries = BTreeMap<Key, Arc<Row>>;

impl Rows {
    pub(crate) fn apply(&mut self, write: Write) {
        let (table, key, row) = match write {
            Write::Put(table, row) => (table, table.key_of(&row).to_vec(), Some(row)),
            Write::Delete(table, key) => (table, key, None),
        };
        self.0.entry(table.name).or_insert_with(|| Indexed::new(table)).replace(key, row);
    }

    pub(crate) fn read(&self, read: &Read) -> Vec<Row> {
        let Some(indexed) = self.0.get(read.table.name) else { return Vec::new() };
        if read.is_point() {
            return indexed
                .by_key
                .get(&read.prefix)
                .map(|row| Row::clone(row))
                .into_iter()
                .collect();
        }
        let position = indexed.table.indexes.iter().position(|index| index.name == read.index.name);
        let entries = position.map_or(&indexed.by_key, |at| &indexed.by_index[at]);
        let start = [read.prefix.as_slice(), &read.after].concat();
        let range: Box<dyn Iterator<Item = _>> = match (read.direction, read.after.is_empty()) {
            (Direction::Ascending, true) => Box::new(entries.range(start..)),
            (Direction::Ascending, false) => match successor(start) {
                Some(next) => Box::new(entries.range((Included(next), Unbounded))),
                None => return Vec::new(),
            },
            (Direction::Descending, true) => {
                let end = successor(start).map_or(Unbounded, Excluded);
                Box::new(entries.range((Unbounded, end)).rev())
            }
            (Direction::Descending, false) => Box::new(entries.range(..start).rev()),
        };
        let admitted = range.take_while(|(entry, _)| read.admits(entry));
        admitted.take(read.limit).map(|(_, row)| Row::clone(row)).collect()
    }

    /// Whether rows were stored before `table` gained a column or an index.
    pub(crate) fn predates(&self, table: &Table) -> bool {
        self.0.get(table.name).is_some_and(|Indexed { table: known, .. }| {
            known.columns.len() < table.columns.len() || known.indexes.len() < table.indexes.len()
        })
    }

    pub(crate) fn extend(&mut self, table: &'static Table) {
        for row in self.0.remove(table.name).into_iter().flat_map(|old| old.by_key.into_values()) {
            let mut row = Row::clone(&row);
            row.cells.resize(table.columns.len(), Value::Null);
            self.apply(Write::Put(table, row));
        }
    }
}

impl Indexed {
    fn new(table: &'static Table) -> Self {
        Self { table, by_key: Entries::new(), by_index: vec![Entries::new(); table.indexes.len()] }
    }

    fn replace(&mut self, key: Key, row: Option<Row>) {
        let new = row.map(Arc::new);
        let old = match &new {
            Some(row) => self.by_key.insert(key, row.clone()),
            None => self.by_key.remove(&key),
        };
        for (index, entries) in self.table.indexes.iter().zip(&mut self.by_index) {
            if let Some(entry) = old.as_ref().and_then(|row| index.entry_of(row)) {
                entries.remove(&entry);
            }
            entries.extend(new.as_ref().and_then(|row| Some((index.entry_of(row)?, row.clone()))));
        }
    }
}

/// The lowest key above every key that starts with `prefix`, if there is one.
fn successor(mut prefix: Key) -> Option<Key> {
    let next = match prefix.pop()? {
        Value::Null => Value::Int(i64::MIN),
        Value::Int(number) => number.checked_add(1).map_or(Value::from(""), Value::Int),
        Value::Text(text) => Value::Text(format!("{text}\0").into()),
    };
    prefix.push(next);
    Some(prefix)
}
