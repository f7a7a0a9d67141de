//! Setting and cancelling stored timers.

use relay_protocol::Timestamp;

use super::tx::Tx;
use crate::{
    Result,
    port::Value,
    records::{Timer, TimerRecord},
    view::Record,
};

pub(crate) fn set(tx: &mut Tx<'_>, due_at: Timestamp, timer: Timer) {
    tx.head.next_timer = Some(tx.head.next_timer.map_or(due_at, |next| next.min(due_at)));
    tx.put(TimerRecord { due_at, timer, set_at: tx.now });
}

pub(crate) fn cancel(tx: &mut Tx<'_>, due_at: Timestamp, timer: Timer) {
    tx.timers_stale |= tx.head.next_timer == Some(due_at);
    tx.view.delete(TimerRecord::TABLE, TimerRecord::key(due_at, &timer));
}

/// Moves a timer that may or may not be set, to a new time or to none.
pub(crate) fn replace(
    tx: &mut Tx<'_>,
    timer: Timer,
    old: Option<Timestamp>,
    new: Option<Timestamp>,
) {
    if let Some(at) = old {
        cancel(tx, at, timer.clone());
    }
    if let Some(at) = new {
        set(tx, at, timer);
    }
}

/// Makes the head name the earliest timer again.
pub(crate) async fn refresh(tx: &mut Tx<'_>) -> Result<()> {
    if std::mem::take(&mut tx.timers_stale) && !tx.purged {
        // The time comes from the key, so that a damaged timer is still reached and set aside.
        let first = tx.scan(TimerRecord::under((), 1)).await?.next;
        tx.head.next_timer = first.and_then(|key| due_at(&key));
    }
    Ok(())
}

pub(crate) fn due_at(key: &[Value]) -> Option<Timestamp> {
    match key.first()? {
        Value::Int(millis) => Some(Timestamp::from_millis(*millis)),
        _ => None,
    }
}
