//! Pruning: removing history that is old and settled, in bounded steps, on request or on a timer.
//!
//! Whether the command removes a record never depends on what an earlier step removed, so a dry run
//! is exact.

use std::{collections::BTreeMap, time::Duration};

use relay_protocol::{
    Attachment, Error, Event, MessageKind, Prune, Pruned, ReceiptState, SessionId, SessionState,
    Standing, Timestamp, UserQuestion, make,
};

use super::forgetting;
use crate::{
    Result,
    limits::seconds,
    machines::receipt::Duty,
    port::{Key, Table, Value},
    records::{
        Arrival, AttachmentPart, AttachmentRecord, Binding, Bookmark, Credential, Dependency,
        Grants, JobRecord, MessageRecord, Meter, ReceiptRecord, RequestRecord, SelectionRecord,
        SessionRecord, SetAside, StepRecord, TaskRecord, Timer,
    },
    rules::{
        base::{messages, receipts, sessions, settings},
        frame::{Actor, Input, Rule, SessionCheck, Tx, timers},
    },
    view::{IntoKey, Record},
};

/// A step ends once it has gone through this many rows, so that no caller waits long behind it.
const STEP_ROWS: usize = 500;

const PAGE_ROWS: usize = 100;

/// How long a retry is recognised, whatever is pruned.
const REQUESTS_KEPT: Duration = Duration::from_secs(7 * 86_400);

/// The rest between the steps of a retention's pass, in which commands have the workspace.
const REST: Duration = Duration::from_millis(50);

/// A kind of record that is history.
trait History: Record {
    /// Whether the order of the keys is the order in which the records were made.
    const CHRONOLOGICAL: bool = false;

    /// When it was made or, if it changes, when it last did. One with no time is always old enough.
    fn changed_at(&self) -> Timestamp {
        Timestamp::default()
    }

    /// Removes an old record, with all that hangs on it, unless something still needs it.
    async fn prune(self, tx: &mut Tx<'_>, pass: &mut Pass) -> Result<()> {
        pass.remove::<Self>(tx, key(&self));
        Ok(())
    }
}

fn key<T: Record>(record: &T) -> Key {
    record.cells().into_iter().take(T::TABLE.key.columns.len()).collect()
}

/// Who makes a pass.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pruner {
    Command,
    DryRun,
    /// It also removes the sessions that are gone, or the workspace would grow with them for ever.
    Retention,
}

/// One step of a pass over the history.
struct Pass {
    pruner: Pruner,
    cutoff: Timestamp,
    /// Where the step before stopped, until this one has got there.
    resume: Option<Bookmark>,
    /// Where this step stopped.
    next: Option<Bookmark>,
    rows: usize,
    removed: BTreeMap<String, u64>,
    damaged: Vec<String>,
}

impl Pass {
    async fn step(
        tx: &mut Tx<'_>,
        age: u32,
        resume: Option<Bookmark>,
        pruner: Pruner,
    ) -> Result<Self> {
        let cutoff = tx.now - seconds(age);
        let removed = BTreeMap::new();
        let mut pass =
            Self { pruner, cutoff, resume, next: None, rows: 0, removed, damaged: Vec::new() };
        pass.events(tx).await?;
        pass.sweep::<MessageRecord>(tx).await?;
        pass.sweep::<TaskRecord>(tx).await?;
        pass.sweep::<JobRecord>(tx).await?;
        pass.sweep::<RequestRecord>(tx).await?;
        pass.sweep::<UserQuestion>(tx).await?;
        pass.sweep::<Meter>(tx).await?;
        pass.sweep::<SetAside>(tx).await?;
        if pruner == Pruner::Retention {
            pass.sweep::<SessionRecord>(tx).await?;
        }
        if pruner == Pruner::Retention && tx.head.has_pruned_sessions {
            pass.sweep::<Binding>(tx).await?;
            pass.sweep::<Credential>(tx).await?;
            pass.sweep::<SelectionRecord>(tx).await?;
        }
        Ok(pass)
    }

    fn remove<T: Record>(&mut self, tx: &mut Tx<'_>, key: impl IntoKey) {
        tx.delete::<T>(key);
        *self.removed.entry(T::TABLE.name.to_owned()).or_default() += 1;
    }

    fn remove_attachments(&mut self, tx: &mut Tx<'_>, attachments: &[Attachment]) {
        for attachment in attachments {
            for number in AttachmentPart::numbers(attachment) {
                self.rows += 1;
                self.remove::<AttachmentPart>(tx, (attachment.id.as_str(), number));
            }
            self.remove::<AttachmentRecord>(tx, attachment.id.as_str());
        }
    }

    /// Whether a session is old enough to go, once nothing needs it.
    fn gives_up_on(&self, tx: &Tx<'_>, session: &SessionRecord) -> bool {
        // One that has not said that it has ended may belong to a host that is only idle.
        let has_ended = session.state != SessionState::Open || sessions::is_dead(tx, session);
        let silence = tx.now.since(session.heard_at());
        self.pruner == Pruner::Retention
            && session.is_agent()
            && (has_ended || silence >= seconds(tx.limits.provisional_seconds))
            && session.heard_at() < self.cutoff
            && sessions::is_gone(tx, session)
    }

    /// Removes a record that names a session which has been removed.
    async fn remove_if_orphaned<T: Record>(
        &mut self,
        tx: &mut Tx<'_>,
        record: &T,
        sessions: &[&SessionId],
    ) -> Result<()> {
        for &id in sessions {
            if tx.get_shared::<SessionRecord>(id).await?.is_none() {
                self.remove::<T>(tx, key(record));
                break;
            }
        }
        Ok(())
    }

    /// The key after which this step starts in a table, unless the table is another step's.
    fn start(&mut self, table: &'static Table) -> Option<Key> {
        let after = match &self.resume {
            _ if self.next.is_some() => return None,
            Some(place) => place.read(table, 1)?.after,
            None => Key::new(),
        };
        self.resume = None;
        Some(after)
    }

    /// Removes the start of the log and never more, so that what is left has no gap.
    async fn events(&mut self, tx: &mut Tx<'_>) -> Result<()> {
        let dry_run = self.pruner == Pruner::DryRun;
        let Some(after) = self.start(Event::TABLE) else { return Ok(()) };
        let pruned = tx.head.pruned_event();
        // A dry run has removed nothing, so only its cursor says how far it has come.
        let from = match after.first() {
            Some(&Value::Int(seq)) if dry_run => pruned.max(seq.unsigned_abs()),
            _ => pruned,
        };
        let page = tx.scan(Event::under((), STEP_ROWS).after(from)).await?;
        let cutoff = self.cutoff;
        let is_old = |event: &Event| event.at < cutoff;
        let old = page.records.iter().take_while(|event| is_old(event));
        let mut last = from;
        for event in old {
            // Those that are missing before it are damaged, or else a restore has undone them.
            let damaged = (event.seq - last - 1).min(page.damaged.len() as u64);
            (last + 1..=last + damaged).for_each(|seq| self.remove::<Event>(tx, seq));
            self.remove::<Event>(tx, event.seq);
            last = event.seq;
        }
        tx.head.set_pruned_event(last);
        // A damaged event has no time, so it goes with the first old one that follows it.
        let more = page.next.is_some() && last > from && page.records.iter().all(is_old);
        self.next = more.then(|| Bookmark::new(Event::TABLE, &last.key()));
        Ok(())
    }

    async fn sweep<T: History>(&mut self, tx: &mut Tx<'_>) -> Result<()> {
        let Some(mut after) = self.start(T::TABLE) else { return Ok(()) };
        while self.rows < STEP_ROWS {
            let page = tx.scan(T::under((), PAGE_ROWS).after(after)).await?;
            // A whole page, so that one record from a clock that was wrong does not end the sweep.
            let cutoff = self.cutoff;
            let all_new =
                !page.records.is_empty() && page.records.iter().all(|r| r.changed_at() >= cutoff);
            self.rows += page.damaged.len();
            self.damaged.extend(page.damaged);
            for record in page.records {
                let key = key(&record);
                self.rows += 1;
                // One that hangs together with a damaged record stays, as the evidence.
                let before = tx.savepoint();
                if record.changed_at() < cutoff && record.prune(tx, self).await.is_err() {
                    tx.roll_back(&before);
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

impl History for MessageRecord {
    const CHRONOLOGICAL: bool = true;

    fn changed_at(&self) -> Timestamp {
        self.sent_at
    }

    async fn prune(self, tx: &mut Tx<'_>, pass: &mut Pass) -> Result<()> {
        let current = self.standing == Standing::Current;
        if current && self.kind == MessageKind::Decision {
            return Ok(());
        }
        pass.rows += self.to.len();
        for receipt in messages::receipts_of(tx, &self).await? {
            // An acknowledged question has left the inbox, but may still get its answer.
            let owed = current
                && receipt.duty == Duty::Reply
                && receipt.state < ReceiptState::Answered
                && !receipt.refused;
            if receipt.pending || receipt.at >= pass.cutoff {
                return Ok(());
            }
            if owed {
                let debtor = tx.need_shared::<SessionRecord>(&receipt.session).await?;
                if !debtor.is_closed() && !pass.gives_up_on(tx, &debtor) {
                    return Ok(());
                }
            }
        }
        self.to.iter().for_each(|to| pass.remove::<ReceiptRecord>(tx, (to, self.seq)));
        if let Some((sender, original)) = self.sender().zip(self.original.as_ref()) {
            pass.remove::<Arrival>(tx, (sender, original.as_str(), self.seq));
        }
        if self.task.is_none() {
            pass.remove_attachments(tx, &self.attachments);
        }
        pass.remove::<Self>(tx, self.seq);
        tx.head.stored.messages = tx.head.stored.messages.saturating_sub(1);
        tx.head.set_pruned_message(tx.head.pruned_message().max(self.seq));
        if let Some(at) = self.expires_at {
            timers::cancel(tx, at, Timer::Message(self.id));
        }
        Ok(())
    }
}

impl History for TaskRecord {
    fn changed_at(&self) -> Timestamp {
        self.updated_at
    }

    async fn prune(self, tx: &mut Tx<'_>, pass: &mut Pass) -> Result<()> {
        if self.status.is_active() {
            return Ok(());
        }
        // Whoever has yet to read how it ended will want to look it up.
        for side in [&self.coordinator, &self.peer] {
            if let Some(notice) = &side.notice
                && receipts::find(tx, &side.session, notice).await?.is_some_and(|r| r.pending)
            {
                return Ok(());
            }
        }
        for step in tx.scan(StepRecord::under(&self.id, 10_000)).await?.whole()? {
            pass.remove_attachments(tx, &step.entry.attachments);
        }
        for version in 1..=self.version.min(10_000) {
            pass.rows += 1;
            pass.remove::<StepRecord>(tx, (&self.id, version));
        }
        pass.remove::<Self>(tx, &self.id);
        Ok(())
    }
}

impl History for JobRecord {
    fn changed_at(&self) -> Timestamp {
        self.updated_at
    }

    async fn prune(self, tx: &mut Tx<'_>, pass: &mut Pass) -> Result<()> {
        // Whoever takes a job that comes after it is given its evidence.
        if self.status.is_finished()
            && tx.scan(Dependency::under(self.seq, 1)).await?.next.is_none()
        {
            pass.remove_attachments(tx, &self.attachments);
            pass.remove::<Self>(tx, self.seq);
        }
        Ok(())
    }
}

impl History for RequestRecord {
    fn changed_at(&self) -> Timestamp {
        self.at
    }

    async fn prune(self, tx: &mut Tx<'_>, pass: &mut Pass) -> Result<()> {
        if self.at < tx.now - REQUESTS_KEPT {
            pass.remove::<Self>(tx, key(&self));
        }
        Ok(())
    }
}

impl History for UserQuestion {
    fn changed_at(&self) -> Timestamp {
        self.settled_at.unwrap_or(self.asked_at)
    }

    async fn prune(self, tx: &mut Tx<'_>, pass: &mut Pass) -> Result<()> {
        // Its asker can count on finding the answer in the listing for this long.
        let listed = seconds(tx.limits.settled_question_seconds);
        if self.settled_at.is_some_and(|at| at + listed < tx.now) {
            pass.remove::<Self>(tx, &self.id);
        }
        Ok(())
    }
}

impl History for Meter {
    fn changed_at(&self) -> Timestamp {
        self.used_at
    }

    async fn prune(self, tx: &mut Tx<'_>, pass: &mut Pass) -> Result<()> {
        // Pruning must not lift a guard that is still counting.
        let window = seconds(tx.limits.alternation_seconds.max(86_400));
        if self.used_at + window < tx.now && self.paused_until.is_none_or(|until| until <= tx.now) {
            pass.remove::<Self>(tx, &self.name);
        }
        Ok(())
    }
}

impl History for SetAside {
    fn changed_at(&self) -> Timestamp {
        self.at
    }
}

impl History for SessionRecord {
    fn changed_at(&self) -> Timestamp {
        self.heard_at()
    }

    async fn prune(self, tx: &mut Tx<'_>, pass: &mut Pass) -> Result<()> {
        if !pass.gives_up_on(tx, &self) {
            return Ok(());
        }
        let before = tx.view.savepoint();
        // Read again, since removing another may have changed it.
        let session = tx.need(&self.id).await?;
        Box::pin(forgetting::forget(tx, session)).await?;
        pass.rows += 4 + tx.view.savepoint() - before;
        Ok(())
    }
}

impl History for Binding {
    async fn prune(self, tx: &mut Tx<'_>, pass: &mut Pass) -> Result<()> {
        pass.remove_if_orphaned(tx, &self, &[&self.fence.session]).await
    }
}

impl History for Credential {
    async fn prune(self, tx: &mut Tx<'_>, pass: &mut Pass) -> Result<()> {
        let Grants::Session(_, fence) = &self.grants else { return Ok(()) };
        pass.remove_if_orphaned(tx, &self, &[&fence.session]).await
    }
}

impl History for SelectionRecord {
    async fn prune(self, tx: &mut Tx<'_>, pass: &mut Pass) -> Result<()> {
        pass.remove_if_orphaned(tx, &self, &[&self.session, &self.target]).await
    }
}

impl Rule for Prune {
    const SESSION_CHECK: SessionCheck = SessionCheck::Passive;

    fn admit(&mut self, _: &mut Input<'_>) -> Result<()> {
        place_of(self).map(drop)
    }

    async fn apply(&self, tx: &mut Tx<'_>, _: &Actor) -> Result<Pruned> {
        let before = tx.savepoint();
        let pruner = if self.dry_run { Pruner::DryRun } else { Pruner::Command };
        let pass = Pass::step(tx, self.older_than_seconds, place_of(self)?, pruner).await?;
        if pass.resume.is_some() {
            return Err(bad_cursor());
        }
        if self.dry_run {
            tx.roll_back(&before);
        }
        let next_cursor = pass.next.map(|place| serde_json::json!(place).to_string());
        Ok(make!(Pruned { removed: pass.removed, next_cursor, damaged: pass.damaged }))
    }
}

fn place_of(prune: &Prune) -> Result<Option<Bookmark>> {
    prune.cursor.as_deref().map(serde_json::from_str).transpose().map_err(|_| bad_cursor())
}

fn bad_cursor() -> Error {
    Error::invalid("cursor", "takes the next_cursor of the step before")
}

/// Starts, restarts or ends the passes of a retention that has just been set.
pub(crate) fn restart(tx: &mut Tx<'_>, retention_seconds: Option<u32>) {
    if let Some(at) = tx.head.prune_at() {
        tx.head.set_prune_at(None);
        timers::cancel(tx, at, Timer::Retention(None));
    }
    if retention_seconds.is_some() {
        schedule(tx, REST, None);
    }
}

fn schedule(tx: &mut Tx<'_>, delay: Duration, place: Option<Bookmark>) {
    tx.head.set_prune_at(Some(tx.now + delay));
    timers::set(tx, tx.now + delay, Timer::Retention(place));
}

/// The retention's timer has been moved.
pub(crate) fn note_time(tx: &mut Tx<'_>, at: Timestamp) {
    tx.head.set_prune_at(Some(at));
}

/// Makes one step of the retention's pass, and sets the timer for the next step or the next pass.
pub(crate) async fn enforce(tx: &mut Tx<'_>, place: Option<Bookmark>) -> Result<()> {
    tx.head.set_prune_at(None);
    if let Some(age) = settings::current(tx).await?.retention_seconds {
        let next = Pass::step(tx, age, place, Pruner::Retention).await?.next;
        let between_passes = seconds((age.max(settings::MIN_RETENTION_SECONDS) / 8).min(86_400));
        schedule(tx, if next.is_some() { REST } else { between_passes }, next);
    }
    Ok(())
}
