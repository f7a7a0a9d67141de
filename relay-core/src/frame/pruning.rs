//! A pass over the history, which removes in bounded steps what is old and settled.

use std::collections::BTreeMap;

use relay_protocol::Timestamp;

use super::{damage::unless_damaged, tx::Tx};
use crate::{
    Result,
    port::{Key, Table},
    view::{Bookmark, IntoKey, Record},
};

/// A step ends once it has gone through this many rows, so that no caller waits long behind it.
pub(crate) const STEP_ROWS: usize = 500;
const PAGE_ROWS: usize = 100;

/// A kind of record that is history.
pub(crate) trait History: Record {
    /// Whether the order of the keys is the order in which the records were made.
    const CHRONOLOGICAL: bool = false;

    /// When it was made or, if it changes, when it last did.
    fn changed_at(&self) -> Timestamp;

    /// Removes an old record, with all that hangs on it, unless something still needs it.
    fn prune(self, tx: &mut Tx<'_>, pass: &mut Pass) -> impl Future<Output = Result<()>> + Send;
}

/// Who makes a pass.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pruner {
    Command,
    DryRun,
    /// It also removes the sessions that are gone, or the workspace would grow with them for ever.
    Retention,
}

/// One step of a pass.
pub(crate) struct Pass {
    pub pruner: Pruner,
    pub cutoff: Timestamp,
    /// Where the step before stopped, until this one has got there.
    pub resume: Option<Bookmark>,
    /// Where this step stopped.
    pub next: Option<Bookmark>,
    pub rows: usize,
    pub removed: BTreeMap<String, u64>,
    pub damaged: Vec<String>,
}

impl Pass {
    pub(crate) fn new(pruner: Pruner, cutoff: Timestamp, resume: Option<Bookmark>) -> Self {
        let removed = BTreeMap::new();
        Self { pruner, cutoff, resume, next: None, rows: 0, removed, damaged: Vec::new() }
    }

    pub(crate) fn remove<T: Record>(&mut self, tx: &mut Tx<'_>, record: &T) {
        tx.remove(record);
        self.count(T::TABLE);
    }

    /// Removes a record that need not have been read.
    pub(crate) fn delete<T: Record>(&mut self, tx: &mut Tx<'_>, key: impl IntoKey) {
        tx.delete::<T>(key);
        self.count(T::TABLE);
    }

    fn count(&mut self, table: &Table) {
        *self.removed.entry(table.name.to_owned()).or_default() += 1;
    }

    /// The key after which this step starts in a table, unless the table is another step's.
    pub(crate) fn start(&mut self, table: &'static Table) -> Option<Key> {
        let after = match &self.resume {
            _ if self.next.is_some() => return None,
            Some(place) => place.read(table, 1)?.after,
            None => Key::new(),
        };
        self.resume = None;
        Some(after)
    }

    pub(crate) async fn sweep<T: History>(&mut self, tx: &mut Tx<'_>) -> Result<()> {
        let Some(mut after) = self.start(T::TABLE) else { return Ok(()) };
        while self.rows < STEP_ROWS {
            let page = tx.scan(T::under((), PAGE_ROWS).after(after)).await?;
            // A whole page, so that one record from a clock that was wrong does not end the sweep.
            let is_new = |record: &T| record.changed_at() >= self.cutoff;
            let all_new = !page.records.is_empty() && page.records.iter().all(is_new);
            self.rows += page.damaged.len();
            self.damaged.extend(page.damaged);
            for record in page.records {
                let key = record.primary_key();
                self.rows += 1;
                // One that hangs together with a damaged record stays, as the evidence.
                if record.changed_at() < self.cutoff
                    && unless_damaged!(tx, record.prune(tx, self)).is_none()
                {
                    self.damaged.push(crate::view::name(T::TABLE, &key));
                }
                if self.rows >= STEP_ROWS {
                    self.next = Some(Bookmark::new(T::TABLE, &key));
                    return Ok(());
                }
            }
            match page.next {
                Some(next) if !(T::CHRONOLOGICAL && all_new) => after = next,
                _ => return Ok(()),
            }
        }
        self.next = Some(Bookmark::new(T::TABLE, &after));
        Ok(())
    }
}
