//! Undoing what a clock did while it was fast: whatever it put off comes when it should have.
//!
//! What it brought on early has happened, and stays so.

use relay_protocol::Timestamp;

use crate::{
    Result,
    records::{
        ApprovalRecord, BackgroundRecord, CLOCK_STEP, Cells, ClaimRecord, EffectRecord,
        InvitationRecord, JobRecord, MessageRecord, PairRecord, SessionRecord, Shelf, TaskRecord,
        Timer, TimerRecord, WakeState, Watcher, WorkspacePhase, is_from_a_fast_clock,
    },
    rules::{
        base::sessions::{self, Change, Found},
        features::{
            attention::{schedules, watchers},
            retention,
        },
        frame::{Tx, timers},
    },
    view::{IntoKey, Record},
};

/// The most sessions of a shelf, or timers, that one step goes through.
const STEP: usize = 200;

pub(super) async fn go_on(tx: &mut Tx<'_>, after: &Cells) -> Result<()> {
    let next = if rewind_sessions(tx).await? {
        Some(after.clone())
    } else {
        rewind_timers(tx, after).await?
    };
    if let Some(next) = next {
        timers::set(tx, Timer::at_once(), Timer::Rewind(next));
    }
    Ok(())
}

/// Takes sessions that were seen in the future as seen now. Says whether it found any.
async fn rewind_sessions(tx: &mut Tx<'_>) -> Result<bool> {
    let mut found = Found::default();
    for shelf in [Shelf::Live, Shelf::Away, Shelf::People] {
        found.merge(sessions::on_shelf(tx, shelf, (Some(tx.now + CLOCK_STEP), None), STEP).await?);
    }
    for session in &mut found.sessions {
        session.rewind(tx.now);
        sessions::store(tx, session, Change::Quiet).await?;
    }
    Ok(!found.sessions.is_empty())
}

/// Moves the next few timers that the fast clock set. Says where to go on from.
async fn rewind_timers(tx: &mut Tx<'_>, after: &Cells) -> Result<Option<Cells>> {
    let after = after.in_table(TimerRecord::TABLE).unwrap_or_default();
    let page = tx.scan(TimerRecord::under((), STEP).after(after)).await?;
    for record in page.records {
        if is_from_a_fast_clock(record.set_at, tx.now) && record.due_at > tx.now {
            let before = tx.savepoint();
            let moved = Box::pin(rewind_timer(tx, record)).await;
            tx.skip_if_damaged(&before, moved)?;
        }
    }
    Ok(page.next.map(|key| Cells::of(&key)))
}

async fn rewind_timer(tx: &mut Tx<'_>, record: TimerRecord) -> Result<()> {
    let TimerRecord { due_at, timer, set_at } = record;
    let now = tx.now;
    let by = set_at.since(now);
    let mut at = (due_at - by).max(now);
    match &timer {
        Timer::Watcher(id) => {
            let mut watcher: Watcher = tx.need(id).await?;
            watcher.watch.rewind(now, by);
            return watchers::store(tx, watcher).await;
        }
        Timer::Schedule(id) => {
            let mut record = tx.need(id).await?;
            schedules::rewind(&mut record, now, by);
            at = record.schedule.next_at.unwrap_or(due_at);
            tx.put(record);
        }
        other => note_new_time(tx, other, at).await?,
    }
    timers::replace(tx, timer, Some(due_at), Some(at));
    Ok(())
}

/// Changes the record that says when a timer is due.
async fn note_new_time(tx: &mut Tx<'_>, timer: &Timer, at: Timestamp) -> Result<()> {
    let now = tx.now;
    match timer {
        Timer::Invitation(id) => {
            edit(tx, id, |it: &mut InvitationRecord| it.expires_at = at).await?;
        }
        Timer::Claim(session, resource) => {
            edit(tx, (session, resource), |it: &mut ClaimRecord| it.expires_at = at).await?;
        }
        Timer::Message(id) => {
            let seq = MessageRecord::seq_of(id).unwrap_or(0);
            edit(tx, seq, |it: &mut MessageRecord| it.expires_at = Some(at)).await?;
        }
        Timer::Deadline(id) => edit(tx, id, |it: &mut TaskRecord| it.deadline = at).await?,
        Timer::Effect(id) => edit(tx, id, |it: &mut EffectRecord| it.until = at).await?,
        Timer::Wake(id) => edit(tx, id, |it: &mut WakeState| it.retry_at = Some(at)).await?,
        Timer::Approval(id) => edit(tx, id, |it: &mut ApprovalRecord| it.expires_at = at).await?,
        Timer::Output(session, task) => {
            edit(tx, (session, task), |it: &mut BackgroundRecord| it.drop_at = Some(at)).await?;
        }
        Timer::Job(id) => {
            let seq = JobRecord::seq_of(id).unwrap_or(0);
            edit(tx, seq, |it: &mut JobRecord| it.due_at = Some(at)).await?;
        }
        Timer::Contact(relay) => {
            let rewind = |pair: &mut PairRecord| {
                pair.check_at = Some(at);
                pair.contact_at = pair.contact_at.min(Some(now));
            };
            edit(tx, relay, rewind).await?;
        }
        Timer::Waker(id) => {
            let mut session: SessionRecord = tx.need(id).await?;
            session.set_waker_end(at);
            sessions::store(tx, &mut session, Change::Quiet).await?;
        }
        Timer::Join(id) => {
            let mut session: SessionRecord = tx.need(id).await?;
            session.set_join_time(at);
            sessions::store(tx, &mut session, Change::Quiet).await?;
        }
        Timer::Abandonment => {
            if let WorkspacePhase::Provisional { check_at, .. } = &mut tx.head.phase {
                *check_at = at;
            }
        }
        Timer::Retention(_) => retention::note_time(tx, at),
        Timer::Liveness => tx.head.liveness_at = Some(at),

        // The first has no record, the next two are moved apart, and the rest are due at once.
        Timer::Audit
        | Timer::Watcher(_)
        | Timer::Schedule(_)
        | Timer::Sessions(..)
        | Timer::Dependents(..)
        | Timer::Orphans(_)
        | Timer::Rewind(_) => {}
    }
    Ok(())
}

async fn edit<T: Record>(
    tx: &mut Tx<'_>,
    key: impl IntoKey,
    change: impl FnOnce(&mut T),
) -> Result<()> {
    let mut record = tx.need(key).await?;
    change(&mut record);
    tx.put(record);
    Ok(())
}
