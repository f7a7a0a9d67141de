//! Stored timers. Every command first settles those that are due, so no result depends on ticking.

use relay_protocol::{Error, ErrorCode, EventKind, Timestamp};

use crate::rules::{
    Tx,
    attention::{background, schedules, watchers},
    claims, coordination, effects, invitations, materialisation, messages, pairs, retention,
    teams::{approvals, audit, spawns},
    wakes,
};
use crate::{
    Result,
    port::Value,
    records::{SetAside, Timer, TimerRecord},
    view::Record,
};

/// The most timers that one commit settles.
const PER_COMMIT: usize = 64;

pub(in crate::rules) fn set(tx: &mut Tx<'_>, due_at: Timestamp, timer: Timer) {
    tx.ledger.next_timer = Some(tx.ledger.next_timer.map_or(due_at, |next| next.min(due_at)));
    tx.put(TimerRecord { due_at, timer });
}

pub(in crate::rules) fn cancel(tx: &mut Tx<'_>, due_at: Timestamp, timer: Timer) {
    tx.timers_stale |= tx.ledger.next_timer == Some(due_at);
    tx.view.delete(TimerRecord::TABLE, TimerRecord { due_at, timer }.cells());
}

/// Makes the ledger name the earliest timer again.
pub(in crate::rules) async fn refresh(tx: &mut Tx<'_>) -> Result<()> {
    if std::mem::take(&mut tx.timers_stale) && !tx.purged {
        // The time comes from the key, so that a damaged timer is still reached and set aside.
        let first = tx.scan(TimerRecord::under((), 1)).await?.next;
        tx.ledger.next_timer = first.and_then(|key| due_at(&key));
    }
    Ok(())
}

fn due_at(key: &[Value]) -> Option<Timestamp> {
    match key.first()? {
        Value::Int(millis) => Some(Timestamp::from_millis(*millis)),
        _ => None,
    }
}

/// Runs due timers, in order. Returns whether commands may follow in the same commit.
pub(crate) async fn settle_due(tx: &mut Tx<'_>) -> Result<bool> {
    for _ in 0..PER_COMMIT {
        if tx.purged || tx.ledger.next_timer.is_none_or(|next| next > tx.now) {
            return Ok(!tx.purged);
        }
        let mut first = tx.scan(TimerRecord::under((), 1)).await?;
        tx.timers_stale = true;
        let Some(key) = first.next.take().filter(|key| due_at(key).is_some_and(|at| at <= tx.now))
        else {
            refresh(tx).await?;
            continue;
        };
        let name = key.last().map(Value::to_string).unwrap_or_default();
        tx.view.delete(TimerRecord::TABLE, key);
        let savepoint = tx.savepoint();
        let fired = async {
            for record in first.whole()? {
                Box::pin(fire(tx, record.timer)).await?;
            }
            materialisation::conclude(tx, &savepoint).await
        };
        if let Err(error) = fired.await {
            tx.view.check()?;
            tx.roll_back(&savepoint);
            set_aside(tx, name, &error);
            materialisation::conclude(tx, &savepoint).await?;
        }
    }
    Ok(false)
}

async fn fire(tx: &mut Tx<'_>, timer: Timer) -> Result<()> {
    match timer {
        Timer::Abandonment => materialisation::check_abandonment(tx).await,
        Timer::Retention(place) => retention::enforce(tx, place).await,
        Timer::Invitation(id) => invitations::expire(tx, &id).await,
        Timer::Claim(session, resource) => claims::expire(tx, session, resource),
        Timer::Message(id) => messages::expire(tx, &id).await,
        Timer::Deadline(id) => coordination::reach_deadline(tx, &id).await,
        Timer::Effect(id) => effects::expire(tx, &id).await,
        Timer::Waker(session) => wakes::lapse(tx, &session).await,
        Timer::Wake(session) => wakes::retry(tx, &session).await,
        Timer::Join(session) => spawns::give_up(tx, &session, "never joined", None).await,
        Timer::Approval(id) => approvals::expire(tx, &id).await,
        Timer::Contact(relay) => pairs::contact::check(tx, &relay).await,
        Timer::Audit => audit::trim(tx).await,
        Timer::Watcher(session) => watchers::tick(tx, &session).await,
        Timer::Schedule(id) => schedules::reach_slot(tx, &id).await,
        Timer::Output(session, task) => background::drop_output(tx, &session, &task),
    }
}

fn set_aside(tx: &mut Tx<'_>, name: String, error: &Error) {
    debug_assert_eq!(error.code(), ErrorCode::Corrupt, "timer {name} refused: {error}");
    tracing::warn!(timer = name, %error, "a timer was set aside");
    tx.timers_stale = true;
    tx.emit(EventKind::TimerSetAside { timer: name.clone() });
    tx.put(SetAside { name, at: tx.now, cause: error.to_string() });
}
