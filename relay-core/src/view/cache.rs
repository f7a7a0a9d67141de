//! Rows known to be current at one revision of one workspace. Our own commits keep them so.

use std::{collections::BTreeMap, sync::Arc};

use super::{
    Address, CachedRow,
    footprint::{Footprint, Spot},
    stretch,
    stretch::Stretch,
};
use crate::port::{Direction, Key, Read, Row, Table};

/// What an entry costs beyond its body.
const OVERHEAD: usize = 200;
/// Past so many scans of a table, or rows of a scan, a write costs more to follow than a read to repeat.
const FOLLOWED_SCANS: usize = 64;
const FOLLOWED_ROWS: usize = 128;
/// A table with no more rows than this is kept whole, once so many loads have found nothing in it.
const SMALL_TABLE: usize = 32;
const FRUITLESS_LOADS: u8 = 8;

type ScanKey = (&'static str, Key, Key, Direction);

#[expect(clippy::disallowed_types, reason = "nothing that is done to it depends on its order")]
type Points = std::collections::HashMap<Address, Slot, foldhash::fast::RandomState>;

struct Slot {
    /// `None` records that there is no such row.
    row: Option<Arc<CachedRow>>,
    bytes: usize,
    spot: Spot,
    /// Halved whenever the cache is trimmed.
    hits: u8,
}

#[derive(Default)]
struct TableCache {
    scans: BTreeMap<ScanKey, Stretch>,
    fruitless_loads: u8,
    /// All of its rows, which answer any read.
    whole: Option<BTreeMap<Key, Arc<CachedRow>>>,
}

#[derive(Default)]
pub(crate) struct Cache {
    points: Points,
    tables: BTreeMap<&'static str, TableCache>,
    /// At least what is held. A row that has left a scan counts until the next trim.
    bytes: usize,
    budget: usize,
}

fn scan_key(read: &Read) -> ScanKey {
    (read.index.name, read.prefix.clone(), read.after.clone(), read.direction)
}

fn weight(row: Option<&Arc<CachedRow>>) -> usize {
    OVERHEAD + row.map_or(0, |row| OVERHEAD + row.body().map_or(0, |body| body.len()))
}

impl Cache {
    pub(crate) fn new(budget: usize) -> Self {
        Self { budget, ..Self::default() }
    }

    /// Once the budget is spent, keeps only the rows that are used most, if those leave room.
    pub(crate) fn trim(&mut self) {
        if self.bytes <= self.budget {
            return;
        }
        self.tables.clear();
        // A row that was prefetched has one hit even if it is never wanted again.
        for least in [2, 4, 8, 16, 32, 64, 128] {
            self.points.retain(|_, slot| slot.hits >= least);
            self.bytes = self.points.values().map(|slot| slot.bytes).sum();
            if self.bytes <= self.budget / 2 {
                self.points.values_mut().for_each(|slot| slot.hits /= 2);
                return;
            }
        }
        *self = Self::new(self.budget);
    }

    /// Forgets whatever other engines' commits may have changed.
    pub(crate) fn forget(&mut self, footprint: &Footprint) {
        for (_, slot) in self.points.extract_if(|_, slot| footprint.covers(slot.spot)) {
            self.bytes -= slot.bytes;
        }
        for (name, cached) in &mut self.tables {
            if footprint.covers(Spot::of_table(name)) {
                cached.whole = None;
                cached.fruitless_loads = 0;
                cached.scans.retain(|_, stretch| !stretch.is_touched_by(footprint));
            }
        }
    }

    pub(super) fn point(&mut self, address: &Address) -> Option<&Option<Arc<CachedRow>>> {
        let slot = self.points.get_mut(address)?;
        slot.hits = slot.hits.saturating_add(1);
        Some(&slot.row)
    }

    pub(super) fn stretch(&self, read: &Read) -> Option<&Stretch> {
        self.tables.get(read.table.name)?.scans.get(&scan_key(read))
    }

    /// What `read` finds, if its table is kept whole.
    pub(super) fn in_whole_table(&self, read: &Read) -> Option<Vec<Arc<CachedRow>>> {
        let whole = self.tables.get(read.table.name)?.whole.as_ref()?;
        let mut rows: Vec<_> = whole.values().filter(|row| row.is_within(read)).cloned().collect();
        stretch::sort(&mut rows, read);
        Some(rows)
    }

    /// The row as any read has found it, or `None` if none has looked.
    pub(super) fn as_read(
        &self,
        table: &Table,
        address: &Address,
    ) -> Option<Option<&Arc<CachedRow>>> {
        if let Some(slot) = self.points.get(address) {
            return Some(slot.row.as_ref());
        }
        let cached = self.tables.get(table.name)?;
        if let Some(whole) = &cached.whole {
            return Some(whole.get(&address.1));
        }
        let mut scanned = cached.scans.values().flat_map(|stretch| &stretch.rows);
        scanned.find(|row| row.key(table) == address.1).map(Some)
    }

    pub(crate) fn holds(&self, read: &Read) -> bool {
        self.tables.get(read.table.name).is_some_and(|cached| cached.whole.is_some())
            || read.is_point() && self.points.contains_key(&(read.table.name, read.prefix.clone()))
            || self.stretch(read).is_some()
    }

    /// Keeps what the store has answered.
    pub(crate) fn fill(&mut self, read: &Read, rows: Vec<Row>) {
        if read.is_point() {
            let row = rows.into_iter().next().map(|row| Arc::new(CachedRow::stored(row)));
            return self.keep((read.table.name, read.prefix.clone()), row);
        }
        let rows = self.adopt(read.table, rows);
        let scans = &mut self.tables.entry(read.table.name).or_default().scans;
        scans.insert(scan_key(read), Stretch::new(read, rows));
    }

    /// Keeps the answer to `next`, by which the stretch of `read` goes on.
    pub(super) fn extend(&mut self, read: &Read, next: &Read, rows: Vec<Row>) {
        let rows = self.adopt(read.table, rows);
        let cached = self.tables.get_mut(read.table.name);
        if let Some(stretch) = cached.and_then(|cached| cached.scans.get_mut(&scan_key(read))) {
            stretch.extend(next, rows);
        }
    }

    /// Notes a load that found nothing. Now and then it gives a read for [`fill_whole`](Self::fill_whole).
    pub(super) fn note_fruitless(&mut self, table: &'static Table) -> Option<Read> {
        let loads = &mut self.tables.entry(table.name).or_default().fruitless_loads;
        *loads = loads.saturating_add(1);
        let is_worth_a_look = *loads == FRUITLESS_LOADS && self.budget > 0;
        is_worth_a_look.then(|| Read::scan(table, &table.key, Key::new(), SMALL_TABLE + 1))
    }

    pub(super) fn fill_whole(&mut self, table: &'static Table, rows: Vec<Row>) {
        if rows.len() <= SMALL_TABLE {
            let rows = self.adopt(table, rows).into_iter();
            let whole = rows.map(|row| (row.key(table).to_vec(), row)).collect();
            self.tables.entry(table.name).or_default().whole = Some(whole);
        }
    }

    /// The rows of a short scan are often asked for by key next.
    fn adopt(&mut self, table: &'static Table, rows: Vec<Row>) -> Vec<Arc<CachedRow>> {
        let rows: Vec<_> = rows.into_iter().map(|row| Arc::new(CachedRow::stored(row))).collect();
        self.bytes += OVERHEAD + rows.iter().map(|row| weight(Some(row))).sum::<usize>();
        if rows.len() <= FOLLOWED_ROWS {
            for row in &rows {
                let address = (table.name, row.key(table).to_vec());
                if !self.points.contains_key(&address) {
                    self.keep(address, Some(row.clone()));
                }
            }
        }
        rows
    }

    fn keep(&mut self, address: Address, row: Option<Arc<CachedRow>>) {
        let bytes = weight(row.as_ref());
        self.bytes += bytes;
        let spot = Spot::of_row(address.0, &address.1);
        self.points.insert(address, Slot { row, bytes, spot, hits: 0 });
    }

    /// Follows one of our own writes. A row that was never read is not worth keeping, and nor is one
    /// that was only found missing: every request leaves one, and they would crowd out the rest.
    pub(super) fn write(&mut self, address: &Address, row: Option<Arc<CachedRow>>) {
        let bytes = weight(row.as_ref());
        if let Some(cached) = self.tables.get_mut(address.0)
            && cached.write(&address.1, row.as_ref())
        {
            self.bytes += bytes;
        }
        let Some(slot) = self.points.get_mut(address) else { return };
        self.bytes -= slot.bytes;
        if slot.row.is_some() {
            *slot = Slot { row, bytes, ..*slot };
            self.bytes += bytes;
        } else {
            self.points.remove(address);
        }
    }
}

impl TableCache {
    /// Returns whether it keeps the row.
    fn write(&mut self, key: &Key, row: Option<&Arc<CachedRow>>) -> bool {
        if let Some(whole) = &mut self.whole {
            match row {
                Some(row) => whole.insert(key.clone(), row.clone()),
                None => whole.remove(key),
            };
        }
        self.whole.take_if(|whole| whole.len() > 2 * SMALL_TABLE);
        if self.scans.len() > FOLLOWED_SCANS {
            self.scans.clear();
        }
        self.scans.retain(|_, stretch| stretch.rows.len() <= FOLLOWED_ROWS);
        let mut is_kept = self.whole.is_some();
        for stretch in self.scans.values_mut() {
            is_kept |= stretch.write(key, row);
        }
        is_kept
    }
}
