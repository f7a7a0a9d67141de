//! Timers. A record says when it is due, and storing it keeps its timer in step.

use std::time::Duration;

use relay_protocol::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    port::{Column, Key, Table, Value},
    view::{Cells, Findings, IntoKey, Record},
};

/// Says that the record of `table` with this key is due.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Timer {
    pub due_at: Timestamp,
    pub table: String,
    pub key: Cells,
    /// By whose clock it is due then.
    pub set_at: Timestamp,
}

impl Timer {
    /// The due time of the next step of long work. It is before any clock's time, so that the step
    /// runs ahead of every call and every other timer.
    pub(crate) fn at_once() -> Timestamp {
        Timestamp::from_millis(0)
    }

    pub(crate) fn key_of(due_at: Timestamp, table: &str, key: &Cells) -> Key {
        (due_at, &format!("{table}/{key}")).key()
    }

    /// The time comes from the key, so that a damaged timer is still reached and set aside.
    pub(crate) fn due_at(key: &[Value]) -> Option<Timestamp> {
        match key.first()? {
            Value::Int(millis) => Some(Timestamp::from_millis(*millis)),
            _ => None,
        }
    }
}

impl Record for Timer {
    const TABLE: &'static Table =
        &Table::new("timers", &[Column::int("due_at"), Column::text("name")], 2, &[]);

    fn cells(&self) -> Key {
        Self::key_of(self.due_at, &self.table, &self.key)
    }

    fn check(&self, it: &mut Findings<'_>) {
        let in_time = it.head.next_timer.is_some_and(|next| next <= self.due_at);
        it.require(in_time, "is due before the head's next timer, so it would run late or never");
    }
}

/// A clock was fast, and is right again.
#[derive(Clone, Copy)]
pub(crate) struct Rewind {
    pub now: Timestamp,
    pub by: Duration,
}

impl Rewind {
    /// Brings a time that the fast clock put off to when it should have been.
    pub(crate) fn apply(self, at: &mut Timestamp) {
        *at = (*at - self.by).max(self.now).min(*at);
    }
}
