//! All that a rule can see and do.

use std::{pin::Pin, sync::Arc, time::Duration};

use relay_protocol::{EventKind, Request, Timestamp, WorkspaceId};

use super::{timers::Timer, wake_set::WakeSet};
use crate::{
    Limits, Result,
    host::{Host, Probed},
    port::{Key, Read},
    view::{Cells, HeadState, IntoKey, Page, Record, Scan, Stored, View},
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
    /// They are traced once the loss is stored.
    pub lost_jobs: Vec<LostJob>,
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
    /// Whether a cancelled timer may have been the one that the head names as next.
    pub(crate) is_next_timer_stale: bool,
    pub probed: Probed,
    /// Since when this engine has been able to use the store, as far as it knows.
    pub reachable_since: Timestamp,
    /// Whether a retry has been answered from its stored reply.
    pub has_replayed: bool,
    /// The bytes that the workspace held when the transaction began.
    bytes_at_start: u64,
}

/// A job, its taker, and how that lost it.
pub(crate) type LostJob =
    (relay_protocol::JobId, relay_protocol::SessionId, relay_protocol::AttemptEnd);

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
    lost_jobs: usize,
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
            lost_jobs: Vec::new(),
            wake_set: WakeSet::default(),
            purged: false,
            redacted: false,
            events: Vec::new(),
            kept_on_refusal: Vec::new(),
            is_next_timer_stale: false,
            has_replayed: false,
            reachable_since: Timestamp::default(),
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
        let found = self.view.find(key.key()).await?;
        found.map_err(|key| self.view.missing(T::TABLE, &key))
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

    pub(crate) async fn prefetch(&mut self, reads: impl IntoIterator<Item = Read>) -> Result<()> {
        self.view.prefetch(reads.into_iter().collect()).await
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
        self.view.savepoint() >= self.host.limits.batch_rows.max(1)
    }

    pub(crate) fn has_timer_due(&self) -> bool {
        self.head.next_timer.is_some_and(|next| next <= self.now)
    }

    pub(crate) fn savepoint(&self) -> Savepoint {
        Savepoint {
            writes: self.view.savepoint(),
            events: self.events.len(),
            lost_jobs: self.lost_jobs.len(),
            head: self.head.clone(),
        }
    }

    pub(crate) fn roll_back(&mut self, savepoint: &Savepoint) {
        self.view.roll_back(savepoint.writes);
        self.head = savepoint.head.clone();
        self.events.truncate(savepoint.events);
        self.lost_jobs.truncate(savepoint.lost_jobs);
    }

    pub(crate) async fn scan<T: Record>(&mut self, scan: Scan<T>) -> Result<Page<T>> {
        self.view.scan(scan).await
    }

    /// Puts a record that may be there already, and has not been read.
    pub(crate) async fn replace<T: Record>(&mut self, record: T) -> Result<()> {
        self.view.finds_any(&[T::at(record.primary_key())]).await?;
        self.put(record);
        Ok(())
    }

    /// Puts a record that is new, or that has been read. Otherwise its bytes would count twice, and
    /// its old timer would stay.
    pub(crate) fn put<T: Record>(&mut self, record: T) {
        const { assert!(!T::HAS_OWN_WRITER, "this kind of record is stored by its own writer") }
        self.stage(record);
    }

    /// The same, for the writer of a kind that has its own.
    pub(crate) fn stage<T: Record>(&mut self, record: T) {
        if let Some(due_at) = T::DUE_AT {
            self.move_timer::<T>(&record.primary_key(), due_at(&record));
        }
        self.view.put(record);
    }

    /// Removes a record that has been read.
    pub(crate) fn remove<T: Record>(&mut self, record: &T) {
        let key = record.primary_key();
        self.move_timer::<T>(&key, None);
        self.view.delete(T::TABLE, key);
    }

    /// Removes a record that may not have been.
    pub(crate) fn delete<T: Record>(&mut self, key: impl IntoKey) {
        const { assert!(T::DUE_AT.is_none(), "read and remove it, so that its timer goes too") }
        self.view.delete(T::TABLE, key.key());
    }

    fn move_timer<T: Record>(&mut self, key: &Key, new: Option<Timestamp>) {
        let Some(due_at) = T::DUE_AT else { return };
        let old = self.view.as_known::<T>(key).and_then(|old| due_at(&old));
        // One that is due now may be the very timer that is running, whose row has gone.
        if old == new && new.is_none_or(|at| at > self.now) {
            return;
        }
        let table = T::TABLE.name;
        let key = Cells::of(key);
        if let Some(old) = old {
            self.is_next_timer_stale |= self.head.next_timer == Some(old);
            self.view.delete(Timer::TABLE, Timer::key_of(old, table, &key));
        }
        if let Some(due_at) = new {
            self.head.next_timer =
                Some(self.head.next_timer.map_or(due_at, |next| next.min(due_at)));
            self.view.put(Timer { due_at, table: table.to_owned(), key, set_at: self.now });
        }
    }

    /// Makes the head name the earliest timer again.
    pub(crate) async fn refresh_next_timer(&mut self) -> Result<()> {
        if std::mem::take(&mut self.is_next_timer_stale) && !self.purged {
            let first = self.scan(Timer::under((), 1)).await?.next;
            self.head.next_timer = first.and_then(|key| Timer::due_at(&key));
        }
        Ok(())
    }
}
