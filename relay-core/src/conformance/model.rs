//! A store too simple to be wrong, and a seeded comparison with it.

use std::collections::BTreeMap;

use super::{
    subject::{Broken, Outcome, Subject, everything, same},
    tables::{INTS, ORDER, TEXTS, USER},
};
use crate::port::{ColumnType, Direction, Key, Read, Row, Table, Value, Write};

/// The rows of one workspace.
#[derive(Default)]
pub(super) struct Model(BTreeMap<(&'static str, Key), Row>);

impl Model {
    /// Commits to the store and to the model.
    pub(super) fn write(&mut self, it: &Subject, writes: Vec<Write>) -> Outcome {
        it.write(writes.clone())?;
        for write in writes {
            match write {
                Write::Put(table, row) => {
                    self.0.insert((table.name, table.key_of(&row).into()), row)
                }
                Write::Delete(table, key) => self.0.remove(&(table.name, key)),
            };
        }
        Ok(())
    }

    pub(super) fn agrees(&self, it: &Subject, reads: &[Read]) -> Outcome {
        for (read, found) in reads.iter().zip(it.load(reads)?) {
            let Read { table, index, prefix, after, direction, limit } = read;
            let table = table.name;
            let index = index.name;
            let what = format!(
                "{table}.{index} with prefix {prefix:?}, {direction:?} after {after:?}, limit {limit}"
            );
            same(&what, found, self.read(read))?;
        }
        Ok(())
    }

    fn read(&self, read: &Read) -> Vec<Row> {
        let rows = self.0.iter().filter(|((table, _), _)| *table == read.table.name);
        let entries = rows.filter_map(|(_, row)| Some((read.index.entry_of(row)?, row)));
        let mut found: Vec<_> = entries.filter(|(entry, _)| read.admits(entry)).collect();
        found.sort_by(|(a, _), (b, _)| a.cmp(b));
        if read.direction == Direction::Descending {
            found.reverse();
        }
        found.into_iter().take(read.limit).map(|(_, row)| row.clone()).collect()
    }
}

pub(super) fn compare(it: &Subject) -> Outcome {
    let handles = [it.ready()?.prepared_again()?, it.prepared_again()?];
    let mut models = [Model::default(), Model::default(), Model::default()];
    let mut random = Xorshift(0x2545_f491_4f6c_dd1d);
    for step in 0..300 {
        let which = random.below(models.len());
        let model = &mut models[which];
        let name = format!("w{which}");
        if random.below(40) == 0 {
            random.pick(&handles).at(&name)?.purge()?;
            *model = Model::default();
        } else {
            model.write(&random.pick(&handles).at(&name)?, random.writes(step))?;
        }
        let reads =
            if step % 10 == 0 { everything() } else { (0..4).map(|_| random.read()).collect() };
        let agreed = model.agrees(&random.pick(&handles).at(&name)?, &reads);
        agreed.map_err(|broken| Broken(format!("after step {step}, {}", broken.0)))?;
    }
    Ok(())
}

/// A xorshift generator, so that a failure repeats.
struct Xorshift(u64);

impl Xorshift {
    fn below(&mut self, bound: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        usize::try_from(self.0 >> 40).unwrap_or_default() % bound
    }

    fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.below(choices.len())]
    }

    /// Mostly one of a few values, so that writes collide and prefixes match.
    fn value(&mut self, table: &Table, column: usize) -> Value {
        let range = if self.below(4) == 0 { usize::MAX } else { 3 };
        match table.columns[column].kind {
            ColumnType::Int => INTS[self.below(range.min(INTS.len()))].into(),
            ColumnType::Text => TEXTS[self.below(range.min(TEXTS.len()))].into(),
        }
    }

    fn table(&mut self) -> &'static Table {
        if self.below(4) == 0 { &USER } else { &ORDER }
    }

    fn writes(&mut self, step: usize) -> Vec<Write> {
        let mut by_row = BTreeMap::new();
        for _ in 0..self.below(8) {
            let table = self.table();
            let key: Key = table.key.columns.iter().map(|&at| self.value(table, at)).collect();
            let mut cells = key.clone();
            for at in key.len()..table.columns.len() {
                cells.push(if self.below(4) == 0 { Value::Null } else { self.value(table, at) });
            }
            let write = match self.below(4) {
                0 => Write::Delete(table, key.clone()),
                _ => Write::Put(table, Row { cells, body: step.to_string().into() }),
            };
            by_row.insert((table.name, key), write);
        }
        by_row.into_values().collect()
    }

    fn read(&mut self) -> Read {
        let table = self.table();
        let index = table.indexes.get(self.below(table.indexes.len() + 1)).unwrap_or(&table.key);
        let used = &index.columns[..self.below(index.columns.len() + 1)];
        let mut prefix: Key = used.iter().map(|&at| self.value(table, at)).collect();
        let bound = prefix.split_off(self.below(used.len() + 1));
        let read = Read::scan(table, index, prefix, *self.pick(&[1, 3, 100])).after(bound);
        if self.below(2) == 0 { read } else { read.descending() }
    }
}
