//! All that a rule can see and do.

use std::{pin::Pin, sync::Arc, time::Duration};

use relay_protocol::{ErrorCode, EventKind, Request, Timestamp, WorkspaceId};

use super::wake_set::WakeSet;
use crate::{
    Limits, Result,
    host::{Host, Probed},
    port::Read,
    records::{HeadState, Stored},
    view::{IntoKey, Page, Record, Scan, View},
};

/// One workspace inside one transaction, at one instant.
pub(crate) struct Tx<'a> {
    pub view: View<'a>,
    pub head: HeadState,
    pub now: Timestamp,
    pub host: &'a Host,
    pub workspace: &'a WorkspaceId,
    pub limits: &'a Limits,
    /// The current command, if there is a guard to show it to.
    pub request: Option<Arc<Request>>,
    /// How long after its time each timer that this batch has run was run.
    pub timer_lags: Vec<Duration>,
    /// Whom the batch's events concern.
    pub wake_set: WakeSet,
    /// Whether the workspace is to be purged, after which the batch can take nothing more.
    pub purged: bool,
    /// Whether a secret was removed from the current command.
    pub(crate) redacted: bool,
    /// The current command's events, which are numbered once it has succeeded.
    pub(crate) events: Vec<EventKind>,
    /// What the current command asks to keep if it is refused.
    pub(crate) kept_on_refusal: Vec<Box<dyn KeptOnRefusal>>,
    /// The records that the current command's scans could not read.
    pub(crate) damaged: Vec<String>,
    /// Whether a cancelled timer may have been the one that the head names as next.
    pub(crate) timers_stale: bool,
    pub probed: Probed,
    /// Whether a retry has been answered from its stored reply.
    pub has_replayed: bool,
    /// The bytes that the workspace held when the transaction began.
    bytes_at_start: u64,
}

/// The size of a page of [`Tx::scan_all`].
pub(crate) const PAGE: usize = 500;

/// A future with a name, for a call that may come round to itself or is one of many.
pub(crate) type BoxedResult<'a, T> = Pin<Box<dyn Future<Output = Result<T>> + Send + 'a>>;

/// What a refusal leaves behind, such as a row of the audit trail. It is staged once all else that
/// the command did has been taken back.
pub(crate) trait KeptOnRefusal: Send + Sync {
    fn keep<'a>(self: Box<Self>, tx: &'a mut Tx<'_>) -> BoxedResult<'a, ()>;
}

pub(crate) struct Savepoint {
    pub writes: usize,
    events: usize,
    head: HeadState,
}

impl<'a> Tx<'a> {
    pub(crate) fn new(
        view: View<'a>,
        head: HeadState,
        host: &'a Host,
        (workspace, limits): (&'a WorkspaceId, &'a Limits),
        probed: Probed,
    ) -> Self {
        Self {
            bytes_at_start: head.stored.bytes,
            view,
            head,
            now: host.clock.now(),
            host,
            workspace,
            limits,
            request: None,
            timer_lags: Vec::new(),
            wake_set: WakeSet::default(),
            purged: false,
            redacted: false,
            events: Vec::new(),
            kept_on_refusal: Vec::new(),
            damaged: Vec::new(),
            timers_stale: false,
            has_replayed: false,
            probed,
        }
    }

    pub(crate) async fn get<T: Record>(&mut self, key: impl IntoKey) -> Result<Option<T>> {
        Ok(self.view.find(key.key()).await?.ok().map(Arc::unwrap_or_clone))
    }

    /// A record that another one points at, so that its absence is damage.
    pub(crate) async fn need<T: Record>(&mut self, key: impl IntoKey) -> Result<T> {
        self.need_shared(key).await.map(Arc::unwrap_or_clone)
    }

    /// Like [`get`](Self::get) without the copy, for the path that every call takes.
    pub(crate) async fn get_shared<T: Record>(
        &mut self,
        key: impl IntoKey,
    ) -> Result<Option<Arc<T>>> {
        Ok(self.view.find(key.key()).await?.ok())
    }

    /// Like [`need`](Self::need) without the copy.
    pub(crate) async fn need_shared<T: Record>(&mut self, key: impl IntoKey) -> Result<Arc<T>> {
        self.view.find(key.key()).await?.map_err(|key| crate::view::missing(T::TABLE, &key))
    }

    pub(crate) async fn scan<T: Record>(&mut self, scan: Scan<T>) -> Result<Page<T>> {
        let page = self.view.scan(scan).await?;
        self.damaged.extend_from_slice(&page.damaged);
        Ok(page)
    }

    /// Every record that a scan reaches, read a page at a time. It is for things that are under
    /// way, which other limits bound, and of which none may be missed.
    pub(crate) async fn scan_all<T: Record>(&mut self, scan: Scan<T>) -> Result<Page<T>> {
        let mut all = self.scan(scan.clone()).await?;
        while let Some(after) = all.next.take() {
            let page = self.scan(scan.clone().after(after)).await?;
            all.records.extend(page.records);
            all.damaged.extend(page.damaged);
            all.next = page.next;
        }
        Ok(all)
    }

    /// What a listing must name, so that a damaged record never passes for none.
    pub(crate) fn damaged(&mut self) -> Vec<String> {
        self.damaged.sort();
        self.damaged.dedup();
        self.damaged.clone()
    }

    pub(crate) async fn prefetch(&mut self, reads: impl IntoIterator<Item = Read>) -> Result<()> {
        self.view.prefetch(reads.into_iter().collect()).await
    }

    /// Puts a record that may be there already, and has not been read.
    pub(crate) async fn replace<T: Record>(&mut self, record: T) -> Result<()> {
        let mut key = record.cells();
        key.truncate(T::TABLE.key.columns.len());
        self.view.finds_any(&[T::at(key)]).await?;
        self.put(record);
        Ok(())
    }

    /// Puts a record that is new, or that has been read. Otherwise its bytes would count twice.
    pub(crate) fn put<T: Record>(&mut self, record: T) {
        const { assert!(!T::HAS_OWN_WRITER, "this kind of record is stored by its own writer") }
        self.view.put(record);
    }

    pub(crate) fn delete<T: Record>(&mut self, key: impl IntoKey) {
        self.view.delete(T::TABLE, key.key());
    }

    pub(crate) fn emit(&mut self, event: EventKind) {
        self.events.push(event);
    }

    /// The bytes that the workspace will hold once all that is staged is committed.
    pub(crate) async fn bytes(&mut self) -> Result<u64> {
        let growth = self.view.growth_since(0, Stored::counts).await?;
        Ok(self.bytes_at_start.saturating_add_signed(growth))
    }

    /// Puts that in the head, for the commit.
    pub(crate) async fn count_bytes(&mut self) -> Result<()> {
        if !self.purged {
            self.head.stored.bytes = self.bytes().await?;
        }
        Ok(())
    }

    /// Whether the batch has written as much as one commit should hold.
    pub(crate) fn is_full(&self) -> bool {
        self.view.savepoint() >= self.limits.batch_rows.max(1)
    }

    pub(crate) fn has_timer_due(&self) -> bool {
        self.head.next_timer.is_some_and(|next| next <= self.now)
    }

    /// Takes back a step that met a damaged record, so that the rule can go on without that step.
    pub(crate) fn skip_if_damaged(&mut self, before: &Savepoint, step: Result<()>) -> Result<()> {
        match step {
            Err(error) if error.code() == ErrorCode::Corrupt => {
                self.view.check()?;
                tracing::warn!(%error, "a step was skipped");
                self.roll_back(before);
                Ok(())
            }
            outcome => outcome,
        }
    }

    pub(crate) fn savepoint(&self) -> Savepoint {
        Savepoint {
            writes: self.view.savepoint(),
            events: self.events.len(),
            head: self.head.clone(),
        }
    }

    pub(crate) fn roll_back(&mut self, savepoint: &Savepoint) {
        self.view.roll_back(savepoint.writes);
        self.head = savepoint.head.clone();
        self.events.truncate(savepoint.events);
    }
}
