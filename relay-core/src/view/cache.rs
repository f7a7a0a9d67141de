//! Rows known to be current at one revision of one workspace.

use std::{collections::BTreeMap, sync::Arc};

use super::{Address, CachedRow};
use crate::port::{Direction, Key, Read, Row};

/// What an entry costs beyond its body.
const OVERHEAD: usize = 200;

type ScanKey = (&'static str, Key, Key, Direction, usize);

#[expect(clippy::disallowed_types, reason = "it is never iterated, so its order cannot show")]
type Points =
    std::collections::HashMap<Address, Option<Arc<CachedRow>>, foldhash::fast::RandomState>;

#[derive(Default)]
pub(crate) struct Cache {
    /// `None` records that there is no such row.
    points: Points,
    /// By table, since any write to a table may outdate any scan of it.
    scans: BTreeMap<&'static str, BTreeMap<ScanKey, Vec<Arc<CachedRow>>>>,
    /// Everything taken in since the last flush, which is at least what is held.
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

    /// Starts afresh once the budget is spent. Hot rows are few, and come back in one load.
    pub(crate) fn trim(&mut self) {
        if self.bytes > self.budget {
            *self = Self::new(self.budget);
        }
    }

    pub(super) fn point(&self, address: &Address) -> Option<&Option<Arc<CachedRow>>> {
        self.points.get(address)
    }

    pub(super) fn scan(&self, read: &Read) -> Option<&[Arc<CachedRow>]> {
        self.scans.get(read.table.name)?.get(&scan_key(read)).map(Vec::as_slice)
    }

    pub(super) fn holds(&self, read: &Read) -> bool {
        if read.is_point() {
            self.points.contains_key(&(read.table.name, read.prefix.clone()))
        } else {
            self.scan(read).is_some()
        }
    }

    pub(super) fn fill(&mut self, read: &Read, rows: Vec<Row>) -> Vec<Arc<CachedRow>> {
        self.bytes += OVERHEAD + rows.iter().map(|row| OVERHEAD + row.body.len()).sum::<usize>();
        let entries: Vec<_> =
            rows.into_iter().map(|row| Arc::new(CachedRow::stored(row))).collect();
        if read.is_point() {
            self.points.insert((read.table.name, read.prefix.clone()), entries.first().cloned());
        } else {
            self.scans.entry(read.table.name).or_default().insert(scan_key(read), entries.clone());
        }
        entries
    }

    /// Follows one of our own writes. A row that was never read is not worth keeping, and nor is one
    /// that was only found missing: every request leaves one, and they would crowd out the rest.
    pub(super) fn write(&mut self, address: &Address, entry: Option<Arc<CachedRow>>, bytes: usize) {
        self.scans.remove(address.0);
        match self.points.get_mut(address) {
            Some(cached @ Some(_)) => {
                *cached = entry;
                self.bytes += bytes;
            }
            Some(None) => drop(self.points.remove(address)),
            None => {}
        }
    }
}
