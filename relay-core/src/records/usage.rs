//! The running count of what a workspace holds.

use relay_protocol::Attachment;
use serde::{Deserialize, Serialize};

use super::{AttachmentRecord, MessageRecord};
use crate::{
    port::{Row, Table},
    view::Record,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stored {
    pub messages: u64,
    pub bytes: u64,
}

impl Stored {
    /// The relay's own words are not counted, since it adds to a notice that is still unread.
    pub(crate) fn of_message(message: &MessageRecord) -> Self {
        let data = message.data.as_ref().map_or(0, crate::text::json_bytes);
        let bytes = message.from.as_ref().map_or(0, |_| message.text.len() + data);
        Self { messages: 1, bytes: bytes as u64 }
    }

    pub(crate) fn of_attachment(attachment: &Attachment) -> Self {
        Self { messages: 0, bytes: attachment.bytes }
    }

    /// What a row counts for, where a workspace of format 1 is counted for the first time.
    pub(crate) fn of_row(table: &Table, row: &Row) -> Self {
        let counted = match table.name {
            name if name == MessageRecord::TABLE.name => {
                serde_json::from_str(&row.body).ok().map(|message| Self::of_message(&message))
            }
            name if name == AttachmentRecord::TABLE.name => {
                let record = serde_json::from_str::<AttachmentRecord>(&row.body).ok();
                record.map(|record| Self::of_attachment(&record.attachment))
            }
            _ => None,
        };
        counted.unwrap_or_default()
    }

    pub(crate) fn add(&mut self, more: Self) {
        self.messages = self.messages.saturating_add(more.messages);
        self.bytes = self.bytes.saturating_add(more.bytes);
    }

    pub(crate) fn take(&mut self, less: Self) {
        self.messages = self.messages.saturating_sub(less.messages);
        self.bytes = self.bytes.saturating_sub(less.bytes);
    }
}
