//! What goes with a text: structured data, and attachments.

use serde::{Deserialize, Serialize};

use crate::{
    AttachmentId,
    declare::{commands, replies},
};

/// Any JSON, of up to 16 KiB and 24 levels. It comes back as the same value, except that a secret
/// inside a string is redacted there.
pub type Data = serde_json::Value;

/// A long text to attach, such as a diff or a log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct NewAttachment {
    /// What to call it, such as `fix.diff`.
    pub name: String,
    /// Up to 4 MiB.
    pub text: String,
}

impl NewAttachment {
    /// An attachment with this name and text.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into() }
    }
}

impl<N: Into<String>, T: Into<String>> From<(N, T)> for NewAttachment {
    fn from((name, text): (N, T)) -> Self {
        Self::new(name, text)
    }
}

commands! {
    /// Reads a page of an attachment whose message, task or job the caller may read.
    pub struct ReadAttachment {
        fn new(
            /// The attachment.
            attachment_id: AttachmentId,
        );
        /// Where to start, in bytes: 0, or the `next_offset` of the page before.
        offset: u64,
        /// The most bytes that the page's JSON takes: 12,000 by default, at most 1,000,000.
        max_bytes: Option<u32>,
    }
}

replies! {
    /// A stored attachment, without its text.
    pub struct Attachment {
        /// What [`ReadAttachment`] takes.
        pub id: AttachmentId,
        /// What its sender called it.
        pub name: String,
        /// The size of its text.
        pub bytes: u64,
    }

    /// Part of an attachment.
    pub struct AttachmentPage {
        /// Which.
        pub attachment: Attachment,
        /// The text from the offset on.
        pub text: String,
        /// Where it goes on, if it does.
        pub next_offset: Option<u64>,
    }
}
