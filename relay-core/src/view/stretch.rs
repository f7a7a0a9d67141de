//! The rows of one index from some point on, as far as they have been read.

use std::{cmp::Ordering, sync::Arc};

use super::{
    CachedRow,
    footprint::{Footprint, Spot},
};
use crate::port::{Direction, Key, Read};

/// The most rows that are read before anyone has asked for them.
const READ_AHEAD: usize = 64;

pub(super) struct Stretch {
    /// Where it starts. The limit is the number of rows that have been asked of the store.
    read: Read,
    pub rows: Vec<Arc<CachedRow>>,
    /// The cursor up to which no row is missing, or `None` if none is at all.
    known_to: Option<Key>,
}

impl Stretch {
    pub(super) fn new(read: &Read, rows: Vec<Arc<CachedRow>>) -> Self {
        let mut stretch =
            Self { read: Read { limit: 0, ..read.clone() }, rows: Vec::new(), known_to: None };
        stretch.extend(read, rows);
        stretch
    }

    /// The read that goes on for `wanted` rows or more. A stretch that is often used up, as the front
    /// of a queue is, reads further each time.
    pub(super) fn next_read(&self, wanted: usize) -> Option<Read> {
        let limit = wanted.max(self.read.limit.saturating_mul(3).min(READ_AHEAD));
        Some(Read { after: self.known_to.clone()?, limit, ..self.read.clone() })
    }

    pub(super) fn extend(&mut self, read: &Read, rows: Vec<Arc<CachedRow>>) {
        let last = if rows.len() >= read.limit { rows.last() } else { None };
        // A cell that was tampered with can keep a scan from moving on.
        self.known_to = last.map(|last| last.cursor(read)).filter(|next| *next != read.after);
        self.read.limit = self.read.limit.saturating_add(read.limit);
        self.rows.extend(rows);
    }

    /// Whether a row may have entered it, left it or changed.
    pub(super) fn is_touched_by(&self, footprint: &Footprint) -> bool {
        let table = self.read.table;
        let rows = self.rows.iter().map(|row| Spot::of_row(table.name, row.key(table)));
        [Spot::of_read(&self.read)].into_iter().chain(rows).any(|spot| footprint.covers(spot))
    }

    /// Follows a write of the row with this key. Returns whether that row is now among its own.
    pub(super) fn write(&mut self, key: &Key, row: Option<&Arc<CachedRow>>) -> bool {
        let read = &self.read;
        self.rows.retain(|other| other.key(read.table) != key);
        let Some(row) = row.filter(|row| row.is_within(read)) else { return false };
        let cursor = row.cursor(read);
        let beyond = match read.direction {
            Direction::Ascending => Ordering::Greater,
            Direction::Descending => Ordering::Less,
        };
        if self.known_to.as_ref().is_some_and(|end| cursor.cmp(end) == beyond) {
            return false;
        }
        let place = self.rows.partition_point(|other| cursor.cmp(&other.cursor(read)) == beyond);
        self.rows.insert(place, row.clone());
        true
    }
}

/// Puts rows in the order in which `read` would find them.
pub(super) fn sort(rows: &mut [Arc<CachedRow>], read: &Read) {
    rows.sort_by_cached_key(|row| row.cursor(read));
    if read.direction == Direction::Descending {
        rows.reverse();
    }
}
