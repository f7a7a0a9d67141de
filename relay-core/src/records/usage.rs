//! The running count of what a workspace holds.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{MessageRecord, TimerRecord};
use crate::{
    port::{Row, Table},
    view::Record,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stored {
    pub messages: u64,
    /// Of the bodies of all rows that [count](Self::counts).
    pub bytes: u64,
}

impl Stored {
    /// A timer is small, belongs to a record that counts, and is cancelled without being read.
    pub(crate) fn counts(table: &Table) -> bool {
        table.name != TimerRecord::TABLE.name
    }

    pub(crate) fn count(&mut self, table: &Table, row: &Row) {
        let is_message = table.name == MessageRecord::TABLE.name;
        let bytes = if Self::counts(table) { row.body.len() as u64 } else { 0 };
        self.messages = self.messages.saturating_add(is_message.into());
        self.bytes = self.bytes.saturating_add(bytes);
    }
}

impl fmt::Display for Stored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} messages and {} bytes", self.messages, self.bytes)
    }
}
