//! Attachments, and the parts that they are read by.

use relay_protocol::{Attachment, AttachmentId, JobId, MessageId, TaskId};
use serde::{Deserialize, Serialize};

use crate::{
    features::{
        jobs::records::JobRecord, mail::records::MessageRecord, tasks::records::TaskRecord,
    },
    port::{Column, Key, Table},
    view::{Findings, IntoKey, Record},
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

    fn check(&self, it: &mut Findings<'_>) {
        for number in AttachmentPart::numbers(&self.attachment) {
            it.needs(AttachmentPart::at((self.attachment.id.as_str(), number)));
        }
        it.needs(match &self.owner {
            AttachmentOwner::Message(id) => {
                MessageRecord::at(MessageRecord::seq_of(id).unwrap_or(0))
            }
            AttachmentOwner::Task(id) => TaskRecord::at(id),
            AttachmentOwner::Job(id) => JobRecord::at(JobRecord::seq_of(id).unwrap_or(0)),
        });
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

    fn check(&self, it: &mut Findings<'_>) {
        it.needs(AttachmentRecord::at(self.attachment.as_str()));
    }
}
