//! The typed view through which rules read and stage writes.
//!
//! A read sees, in order: what this batch has staged, the cache, and the store.

mod cache;
mod clock;
mod findings;
mod footprint;
mod hash;
mod head;
mod keys;
mod record;
mod stretch;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

pub(crate) use cache::Cache;
pub(crate) use clock::{CLOCK_STEP, is_from_a_fast_clock};
pub(crate) use findings::{Findings, Tally};
pub(crate) use footprint::Footprints;
pub(crate) use hash::stable_hash;
pub(crate) use head::{HeadState, Stored, WorkspacePhase};
pub(crate) use keys::{Bookmark, Cells, fit};
use record::CachedRow;
pub(crate) use record::{Cell, DueAt, IntoKey, Page, Record, Scan, Tie, damaged, is_default, name};
use relay_protocol::{Error, ErrorCode};

use crate::port::{Key, Read, Row, StoreError, Table, Transaction, Write};

type Address = (&'static str, Key);
/// A row's new content, or `None` to delete it.
type Staged = (&'static Table, Option<Arc<CachedRow>>);

pub(crate) struct View<'a> {
    store: &'a mut dyn Transaction,
    cache: &'a mut Cache,
    staged: BTreeMap<Address, Staged>,
    /// What each write replaced, so that a refused command can be taken back.
    undo: Vec<(Address, Option<Staged>)>,
    /// A failed load ends the whole batch, whatever a rule makes of its error.
    fault: Option<StoreError>,
    /// The records that could not be read, or were needed and missing.
    damaged: BTreeSet<String>,
    /// How many reads were made, and how many of the store.
    lookups: u64,
    loaded: u64,
    /// The reads since [`View::start_trail`].
    trail: Option<Vec<Read>>,
}

/// How many reads a trail holds, and how many rows each of them may ask for.
const TRAIL_READS: usize = 32;
const TRAIL_ROWS: usize = 64;

impl<'a> View<'a> {
    pub(crate) fn new(store: &'a mut dyn Transaction, cache: &'a mut Cache) -> Self {
        Self {
            store,
            cache,
            staged: BTreeMap::new(),
            undo: Vec::new(),
            fault: None,
            damaged: BTreeSet::new(),
            lookups: 0,
            loaded: 0,
            trail: None,
        }
    }

    /// Begins to note the first few small reads, whether or not the cache answers them.
    pub(crate) fn start_trail(&mut self) {
        self.trail = Some(Vec::new());
    }

    pub(crate) fn take_trail(&mut self) -> Option<Vec<Read>> {
        self.trail.take()
    }

    fn note(&mut self, read: impl FnOnce() -> Read) {
        if let Some(trail) = self.trail.as_mut().filter(|trail| trail.len() < TRAIL_READS) {
            let read = read();
            if read.limit <= TRAIL_ROWS && !trail.contains(&read) {
                trail.push(read);
            }
        }
    }

    pub(crate) fn store(&mut self) -> &mut dyn Transaction {
        self.store
    }

    pub(crate) fn hits_and_misses(&self) -> (u64, u64) {
        (self.lookups.saturating_sub(self.loaded), self.loaded)
    }

    /// The record with this key, shared with the cache, or the key again if there is none.
    pub(crate) async fn find<T: Record>(&mut self, key: Key) -> Result<Result<Arc<T>, Key>, Error> {
        self.lookups += 1;
        self.note(|| Read::get(T::TABLE, key.clone()));
        let address = (T::TABLE.name, key);
        let known = self.staged.get(&address).map(|(_, entry)| entry);
        let found = match known.or_else(|| self.cache.point(&address)) {
            Some(entry) => entry.as_ref().map(|entry| entry.share()),
            None => self.stored_row(T::TABLE, &address).await?.map(|entry| entry.share()),
        };
        if let Some(Err(_)) = found {
            self.note_damage(name(T::TABLE, &address.1));
        }
        Ok(found.transpose()?.ok_or(address.1))
    }

    async fn stored_row(
        &mut self,
        table: &'static Table,
        address: &Address,
    ) -> Result<Option<Arc<CachedRow>>, Error> {
        let read = Read::get(table, address.1.clone());
        if !self.cache.holds(&read) {
            self.load(&[read]).await?;
        }
        Ok(self.cache.as_read(table, address).flatten().cloned())
    }

    /// The record with this key as it is staged or has been read, with no look at the store.
    pub(crate) fn as_known<T: Record>(&self, key: &Key) -> Option<Arc<T>> {
        let address = (T::TABLE.name, key.clone());
        let staged = self.staged.get(&address).map(|(_, entry)| entry.as_ref());
        staged.or_else(|| self.cache.as_read(T::TABLE, &address))??.share().ok()
    }

    pub(crate) async fn scan<T: Record>(&mut self, scan: Scan<T>) -> Result<Page<T>, Error> {
        let read = scan.into();
        let page = Page::new(&read, &self.merged(&read).await?);
        for name in &page.damaged {
            self.note_damage(name.clone());
        }
        Ok(page)
    }

    /// The error for a record that another one points at, and that is not there.
    pub(crate) fn missing(&mut self, table: &Table, key: &Key) -> Error {
        let name = name(table, key);
        let message = format!("the record {name} is missing; see `relay doctor`");
        self.note_damage(name);
        Error::new(ErrorCode::Corrupt, message)
    }

    fn note_damage(&mut self, name: String) {
        tracing::warn!(record = name, "a record could not be read");
        self.damaged.insert(name);
    }

    /// The names of the records that could not be read since this was last asked.
    pub(crate) fn take_damaged(&mut self) -> Vec<String> {
        std::mem::take(&mut self.damaged).into_iter().collect()
    }

    /// Whether any of these reads finds a row, damaged or not.
    pub(crate) async fn finds_any(&mut self, reads: &[Read]) -> Result<bool, Error> {
        self.prefetch(reads.to_vec()).await?;
        for read in reads {
            if !self.merged(read).await?.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Loads in one round trip what is about to be read piece by piece.
    pub(crate) async fn prefetch(&mut self, mut reads: Vec<Read>) -> Result<(), Error> {
        reads.retain(|read| !self.cache.holds(read));
        if reads.len() > 1 {
            self.load(&reads).await?;
        }
        Ok(())
    }

    pub(crate) fn put<T: Record>(&mut self, record: T) {
        let entry = CachedRow::staged(record);
        self.stage(T::TABLE, entry.key(T::TABLE).to_vec(), Some(Arc::new(entry)));
    }

    pub(crate) fn delete(&mut self, table: &'static Table, key: Key) {
        self.stage(table, key, None);
    }

    fn stage(&mut self, table: &'static Table, key: Key, entry: Option<Arc<CachedRow>>) {
        let address = (table.name, key);
        let replaced = self.staged.insert(address.clone(), (table, entry));
        self.undo.push((address, replaced));
    }

    /// A point to roll back to. It also counts the writes so far.
    pub(crate) fn savepoint(&self) -> usize {
        self.undo.len()
    }

    pub(crate) fn roll_back(&mut self, savepoint: usize) {
        for (address, replaced) in self.undo.drain(savepoint..).rev() {
            match replaced {
                Some(staged) => self.staged.insert(address, staged),
                None => self.staged.remove(&address),
            };
        }
    }

    /// How many bytes the writes since `savepoint` add to the tables that count.
    ///
    /// A row that is put without having been read is taken for a new one.
    pub(crate) async fn growth_since(
        &mut self,
        savepoint: usize,
        counts: fn(&Table) -> bool,
    ) -> Result<i64, Error> {
        let mut unread = Vec::new();
        for (address, _) in &self.undo[savepoint..] {
            if let Some((table, None)) = self.staged.get(address)
                && counts(table)
                && self.cache.as_read(table, address).is_none()
            {
                unread.push(Read::get(table, address.1.clone()));
            }
        }
        if !unread.is_empty() {
            self.load(&unread).await?;
        }
        let size = |row: Option<&Arc<CachedRow>>| {
            row.map_or(Ok(0), |row| row.body().map(|body| body.len() as i64))
        };
        let mut seen = BTreeSet::new();
        let mut growth = 0;
        for (address, replaced) in &self.undo[savepoint..] {
            let Some((table, row)) = self.staged.get(address) else { continue };
            if counts(table) && seen.insert(address) {
                let before = match replaced {
                    Some((_, row)) => row.as_ref(),
                    None => self.cache.as_read(table, address).flatten(),
                };
                growth += size(row.as_ref())? - size(before)?;
            }
        }
        Ok(growth)
    }

    pub(crate) fn check(&self) -> Result<(), StoreError> {
        self.fault.clone().map_or(Ok(()), Err)
    }

    /// Turns what is staged into writes. The cache then describes the state after their commit, so
    /// it must be flushed unless that commit succeeds.
    pub(crate) fn into_writes(self) -> Result<Vec<Write>, Error> {
        let mut writes = Vec::with_capacity(self.staged.len());
        for (address, (table, entry)) in self.staged {
            let row = entry.as_ref().map(|entry| entry.encode()).transpose()?;
            self.cache.write(&address, entry);
            writes.push(row.map_or(Write::Delete(table, address.1), |row| Write::Put(table, row)));
        }
        Ok(writes)
    }

    /// Puts the answers to these reads in the cache.
    async fn load(&mut self, reads: &[Read]) -> Result<(), Error> {
        let answers = self.ask_store(reads).await?;
        let fruitless = match (reads, &answers[..]) {
            ([read], [rows]) if rows.is_empty() => Some(read.table),
            _ => None,
        };
        for (read, rows) in reads.iter().zip(answers) {
            self.cache.fill(read, rows);
        }
        if let Some(all) = fruitless.and_then(|table| self.cache.note_fruitless(table)) {
            let rows = self.ask_store(std::slice::from_ref(&all)).await?.concat();
            self.cache.fill_whole(all.table, rows);
        }
        Ok(())
    }

    async fn ask_store(&mut self, reads: &[Read]) -> Result<Vec<Vec<Row>>, Error> {
        self.check()?;
        self.loaded += reads.len() as u64;
        let table = reads.first().map(|read| read.table.name);
        let span = tracing::debug_span!("relay.store.load", table, reads = reads.len());
        let loaded = tracing::Instrument::instrument(self.store.load(reads), span).await.and_then(
            |loaded| {
                let short =
                    || StoreError::Corrupt("the store did not answer every read".to_owned());
                if loaded.len() == reads.len() { Ok(loaded) } else { Err(short()) }
            },
        );
        Ok(loaded.inspect_err(|fault| self.fault = Some(fault.clone()))?)
    }

    /// The first stored rows of a scan that no staged write hides.
    async fn unhidden(&mut self, read: &Read) -> Result<Vec<Arc<CachedRow>>, Error> {
        let table = read.table;
        if read.is_point() {
            let address = (table.name, read.prefix.clone());
            let row = self.stored_row(table, &address).await?;
            return Ok(if self.staged.contains_key(&address) {
                Vec::new()
            } else {
                Vec::from_iter(row)
            });
        }
        loop {
            let is_shown = |row: &&Arc<CachedRow>| {
                self.staged.is_empty()
                    || !self.staged.contains_key(&(table.name, row.key(table).to_vec()))
            };
            let shown = |rows: &[Arc<CachedRow>]| -> Vec<_> {
                rows.iter().filter(is_shown).take(read.limit).cloned().collect()
            };
            if let Some(rows) = self.cache.in_whole_table(read) {
                return Ok(shown(&rows));
            }
            let Some(stretch) = self.cache.stretch(read) else {
                self.load(std::slice::from_ref(read)).await?;
                continue;
            };
            let rows = shown(&stretch.rows);
            let lacking = read.limit - rows.len();
            let next = if lacking > 0 { stretch.next_read(lacking) } else { None };
            let Some(next) = next else { return Ok(rows) };
            let more = self.ask_store(std::slice::from_ref(&next)).await?.concat();
            self.cache.extend(read, &next, more);
        }
    }

    /// The result that a scan would have if everything staged were committed.
    async fn merged(&mut self, read: &Read) -> Result<Vec<Arc<CachedRow>>, Error> {
        self.lookups += 1;
        self.note(|| read.clone());
        let table = read.table;
        let mut entries = self.unhidden(read).await?;
        let stored = entries.len();
        let in_table = self.staged.range((table.name, Key::new())..);
        let in_table = in_table.take_while(|((name, _), _)| *name == table.name);
        let staged = in_table.filter_map(|(_, (_, entry))| entry.as_ref());
        entries.extend(staged.filter(|entry| entry.is_within(read)).cloned());
        if entries.len() > stored {
            stretch::sort(&mut entries, read);
        }
        entries.truncate(read.limit);
        Ok(entries)
    }
}
