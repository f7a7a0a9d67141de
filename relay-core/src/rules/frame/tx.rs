//! All that a rule can see and do.

use std::sync::Arc;

use relay_protocol::{EventKind, Timestamp};

use crate::rules::{Stir, teams::Aftermath};
use crate::{
    Limits, Result,
    host::Host,
    port::Read,
    records::Ledger,
    view::{IntoKey, Page, Record, Scan, View},
};

/// One workspace inside one transaction, at one instant.
pub(crate) struct Tx<'a> {
    pub view: View<'a>,
    pub ledger: Ledger,
    pub now: Timestamp,
    pub host: &'a Host,
    pub limits: &'a Limits,
    /// Whom the batch's events concern.
    pub stir: Stir,
    /// Whether the workspace is to be purged, after which the batch can take nothing more.
    pub purged: bool,
    /// Whether a secret was removed from the current command.
    pub(in crate::rules) redacted: bool,
    /// The current command's events, which are numbered once it has succeeded.
    pub(in crate::rules) events: Vec<EventKind>,
    /// What the current command asks to keep if it is refused.
    pub(in crate::rules) aftermath: Vec<Aftermath>,
    /// The records that the current command's scans could not read.
    pub(in crate::rules) damaged: Vec<String>,
    /// Whether a cancelled timer may have been the one that the ledger names as next.
    pub(in crate::rules) timers_stale: bool,
}

pub(in crate::rules) struct Savepoint {
    pub writes: usize,
    events: usize,
    ledger: Ledger,
}

impl<'a> Tx<'a> {
    pub(crate) fn new(view: View<'a>, ledger: Ledger, host: &'a Host) -> Self {
        Self {
            view,
            ledger,
            now: host.clock.now(),
            host,
            limits: &host.limits,
            stir: Stir::default(),
            purged: false,
            redacted: false,
            events: Vec::new(),
            aftermath: Vec::new(),
            damaged: Vec::new(),
            timers_stale: false,
        }
    }

    pub(in crate::rules) async fn get<T: Record>(
        &mut self,
        key: impl IntoKey,
    ) -> Result<Option<T>> {
        Ok(self.view.find(key.key()).await?.ok().map(Arc::unwrap_or_clone))
    }

    /// A record that another one points at, so that its absence is damage.
    pub(in crate::rules) async fn need<T: Record>(&mut self, key: impl IntoKey) -> Result<T> {
        self.need_shared(key).await.map(Arc::unwrap_or_clone)
    }

    /// Like [`get`](Self::get) without the copy, for the path that every call takes.
    pub(in crate::rules) async fn get_shared<T: Record>(
        &mut self,
        key: impl IntoKey,
    ) -> Result<Option<Arc<T>>> {
        Ok(self.view.find(key.key()).await?.ok())
    }

    /// Like [`need`](Self::need) without the copy.
    pub(in crate::rules) async fn need_shared<T: Record>(
        &mut self,
        key: impl IntoKey,
    ) -> Result<Arc<T>> {
        self.view.find(key.key()).await?.map_err(|key| crate::view::missing(T::TABLE, &key))
    }

    pub(in crate::rules) async fn scan<T: Record>(&mut self, scan: Scan<T>) -> Result<Page<T>> {
        let page = self.view.scan(scan).await?;
        self.damaged.extend_from_slice(&page.damaged);
        Ok(page)
    }

    /// What a listing must name, so that a damaged record never passes for none.
    pub(in crate::rules) fn damaged(&mut self) -> Vec<String> {
        self.damaged.sort();
        self.damaged.dedup();
        self.damaged.clone()
    }

    pub(in crate::rules) async fn prefetch(
        &mut self,
        reads: impl IntoIterator<Item = Read>,
    ) -> Result<()> {
        self.view.prefetch(reads.into_iter().collect()).await
    }

    pub(in crate::rules) fn put<T: Record>(&mut self, record: T) {
        self.view.put(record);
    }

    pub(in crate::rules) fn delete<T: Record>(&mut self, key: impl IntoKey) {
        self.view.delete(T::TABLE, key.key());
    }

    pub(in crate::rules) fn emit(&mut self, event: EventKind) {
        self.events.push(event);
    }

    pub(in crate::rules) fn savepoint(&self) -> Savepoint {
        Savepoint {
            writes: self.view.savepoint(),
            events: self.events.len(),
            ledger: self.ledger.clone(),
        }
    }

    pub(in crate::rules) fn roll_back(&mut self, savepoint: &Savepoint) {
        self.view.roll_back(savepoint.writes);
        self.ledger = savepoint.ledger.clone();
        self.events.truncate(savepoint.events);
    }
}
