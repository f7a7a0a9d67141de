//! Rows known to be current at one revision of one workspace.

use std::{collections::BTreeMap, mem::take, sync::Arc};

use super::{Address, CachedRow};
use crate::port::{Direction, Key, Read, Row, Table};

/// What an entry costs beyond its body.
const OVERHEAD: usize = 200;

type ScanKey = (&'static str, Key, Key, Direction, usize);

#[expect(clippy::disallowed_types, reason = "nothing that is done to it depends on its order")]
type Points = std::collections::HashMap<Address, Slot, foldhash::fast::RandomState>;

struct Slot {
    /// `None` records that there is no such row.
    row: Option<Arc<CachedRow>>,
    bytes: usize,
    /// Since the cache was last trimmed.
    hits: u8,
}

#[derive(Default)]
pub(crate) struct Cache {
    points: Points,
    /// By table, since any write to a table may outdate any scan of it.
    scans: BTreeMap<&'static str, BTreeMap<ScanKey, Vec<Arc<CachedRow>>>>,
    /// At least what is held. A scan that has been outdated counts until the next trim.
    bytes: usize,
    budget: usize,
}

fn scan_key(read: &Read) -> ScanKey {
    (read.index.name, read.prefix.clone(), read.after.clone(), read.direction, read.limit)
}

impl Cache {
    pub(crate) fn new(budget: usize) -> Self {
        Self { budget, ..Self::default() }
    }

    /// Once the budget is spent, keeps only the rows that are in steady use, if those leave room.
    pub(crate) fn trim(&mut self) {
        if self.bytes <= self.budget {
            return;
        }
        self.scans.clear();
        // A row that was prefetched has one hit even if it is never wanted again.
        self.points.retain(|_, slot| take(&mut slot.hits) > 1);
        self.bytes = self.points.values().map(|slot| slot.bytes).sum();
        if self.bytes > self.budget / 4 * 3 {
            *self = Self::new(self.budget);
        }
    }

    pub(super) fn point(&mut self, address: &Address) -> Option<&Option<Arc<CachedRow>>> {
        let slot = self.points.get_mut(address)?;
        slot.hits = slot.hits.saturating_add(1);
        Some(&slot.row)
    }

    pub(super) fn scan(&self, read: &Read) -> Option<&[Arc<CachedRow>]> {
        self.scans.get(read.table.name)?.get(&scan_key(read)).map(Vec::as_slice)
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
        let mut scanned = self.scans.get(table.name)?.values().flatten();
        scanned.find(|row| row.key(table) == address.1).map(Some)
    }

    pub(super) fn holds(&self, read: &Read) -> bool {
        if read.is_point() {
            self.points.contains_key(&(read.table.name, read.prefix.clone()))
        } else {
            self.scan(read).is_some()
        }
    }

    pub(super) fn fill(&mut self, read: &Read, rows: Vec<Row>) -> Vec<Arc<CachedRow>> {
        let bytes = OVERHEAD + rows.iter().map(|row| OVERHEAD + row.body.len()).sum::<usize>();
        self.bytes += bytes;
        let entries: Vec<_> =
            rows.into_iter().map(|row| Arc::new(CachedRow::stored(row))).collect();
        if read.is_point() {
            let slot = Slot { row: entries.first().cloned(), bytes, hits: 0 };
            self.points.insert((read.table.name, read.prefix.clone()), slot);
        } else {
            self.scans.entry(read.table.name).or_default().insert(scan_key(read), entries.clone());
        }
        entries
    }

    /// Follows one of our own writes. A row that was never read is not worth keeping, and nor is one
    /// that was only found missing: every request leaves one, and they would crowd out the rest.
    pub(super) fn write(&mut self, address: &Address, entry: Option<Arc<CachedRow>>, bytes: usize) {
        self.scans.remove(address.0);
        let Some(slot) = self.points.get_mut(address) else { return };
        self.bytes -= slot.bytes;
        if slot.row.is_some() {
            slot.row = entry;
            slot.bytes = 2 * OVERHEAD + bytes;
            self.bytes += slot.bytes;
        } else {
            self.points.remove(address);
        }
    }
}
