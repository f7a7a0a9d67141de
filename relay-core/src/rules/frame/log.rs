//! Writing the event log.

use relay_protocol::Event;

use super::tx::Tx;

/// Numbers events from the head, so that the order of the log is the order of commits.
pub(crate) fn append(tx: &mut Tx<'_>, events: Vec<Event>) {
    for mut event in events {
        tx.head.last_event = tx.head.last_event.saturating_add(1);
        event.seq = tx.head.last_event;
        tx.wake_set.note(&event.kind);
        tx.put(event);
    }
}
