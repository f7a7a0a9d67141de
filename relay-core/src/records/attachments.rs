//! Attachments, and the data of sessions.

use relay_protocol::{Attachment, AttachmentId, Data, JobId, MessageId, SessionId, TaskId};
use serde::{Deserialize, Serialize};

use crate::{
    port::{Column, Key, Table},
    view::{IntoKey, Record},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct AttachmentRecord {
    pub attachment: Attachment,
    pub owner: AttachmentOwner,
}

/// What an attachment is read with, and pruned with.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum AttachmentOwner {
    Message(MessageId),
    Task(TaskId),
    Job(JobId),
}

impl Record for AttachmentRecord {
    const TABLE: &'static Table = &Table::new("attachments", &[Column::text("id")], 1, &[]);

    fn cells(&self) -> Key {
        self.attachment.id.as_str().key()
    }
}

/// The characters of an attachment that start within one stretch of [`Self::BYTES`], so that a page
/// is read without the rest. Those of a binary one are its bytes, in base64.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct AttachmentPart {
    pub attachment: AttachmentId,
    pub number: u64,
    /// Where its first character starts.
    pub offset: u64,
    pub text: String,
}

impl AttachmentPart {
    /// Part of the format, since it says which part holds an offset.
    pub(crate) const BYTES: u64 = 64 * 1024;

    /// The numbers of an attachment's parts.
    pub(crate) fn numbers(attachment: &Attachment) -> std::ops::Range<u64> {
        // No limit allows this many, so a damaged size cannot make a loop over them endless.
        0..attachment.bytes.div_ceil(Self::BYTES).min(1 << 16)
    }
}

impl Record for AttachmentPart {
    const TABLE: &'static Table = &Table::new(
        "attachment_parts",
        &[Column::text("attachment"), Column::int("number")],
        2,
        &[],
    );

    fn cells(&self) -> Key {
        (self.attachment.as_str(), self.number).key()
    }
}

/// Apart from its session, which is rewritten with each stamp of activity.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SessionData {
    pub session: SessionId,
    pub data: Data,
}

impl Record for SessionData {
    const TABLE: &'static Table = &Table::new("session_data", &[Column::text("session")], 1, &[]);

    fn cells(&self) -> Key {
        (&self.session).key()
    }
}
