//! What goes with a text: structured data, and attachments.

use std::borrow::Cow;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};

use crate::{
    AttachmentId, Error,
    declare::{choices, commands, is_default, replies},
};

/// Any JSON, of up to 16 KiB and 24 levels. It comes back as the same value, except that a secret
/// inside a string is redacted there.
pub type Data = serde_json::Value;

choices! {
    /// What to do with an attachment that seems to hold a secret.
    #[derive(Default)]
    pub enum Secrets {
        /// Refuse the call, and name the line.
        #[default]
        Refuse = "refuse",
        /// Replace each with `[redacted]`. Whoever reads it is told.
        Redact = "redact",
        /// Store it as it is.
        Keep = "keep",
    }
}

/// A file of up to 4 MiB to attach, such as a diff or a log. It comes back byte for byte.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct NewAttachment {
    /// What to call it, such as `fix.diff`.
    pub name: String,
    /// Its content, if that is UTF-8.
    #[serde(default)]
    pub text: String,
    /// Any other content, in place of `text`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub base64: Option<String>,
    /// What to do if it seems to hold a secret.
    #[serde(default, skip_serializing_if = "is_default")]
    pub secrets: Secrets,
    #[doc(hidden)]
    #[serde(skip)]
    pub was_redacted: bool,
}

impl NewAttachment {
    /// An attachment with this name and text.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        let secrets = Secrets::default();
        Self { name: name.into(), text: text.into(), base64: None, secrets, was_redacted: false }
    }

    /// An attachment with this name and content, in any encoding or none.
    pub fn from_bytes(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        match String::from_utf8(bytes.into()) {
            Ok(text) => Self::new(name, text),
            Err(other) => {
                let base64 = Some(BASE64_STANDARD.encode(other.as_bytes()));
                Self { base64, ..Self::new(name, "") }
            }
        }
    }

    /// Sets [`secrets`](#structfield.secrets).
    #[must_use]
    pub fn secrets(self, secrets: Secrets) -> Self {
        Self { secrets, ..self }
    }

    /// Its content.
    pub fn bytes(&self) -> Result<Cow<'_, [u8]>, Error> {
        content(&self.text, self.base64.as_deref())
    }
}

fn content<'a>(text: &'a str, base64: Option<&str>) -> Result<Cow<'a, [u8]>, Error> {
    let Some(base64) = base64 else { return Ok(text.as_bytes().into()) };
    let wrong = |cause| Error::invalid("attachments.base64", format_args!("is wrong: {cause}"));
    BASE64_STANDARD.decode(base64).map(Cow::Owned).map_err(wrong)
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
    /// A stored attachment, without its content.
    pub struct Attachment {
        /// What [`ReadAttachment`] takes.
        pub id: AttachmentId,
        /// What its sender called it.
        pub name: String,
        /// The size of its content.
        pub bytes: u64,
        /// Whether it is anything but UTF-8, so that its pages have `base64`.
        #[serde(default, skip_serializing_if = "is_default")]
        pub binary: bool,
        /// Whether its sender had secrets taken out of it, so that it differs from their file.
        #[serde(default, skip_serializing_if = "is_default")]
        pub redacted: bool,
    }

    /// Part of an attachment.
    pub struct AttachmentPage {
        /// Which.
        pub attachment: Attachment,
        /// The text from the offset on. In a binary one, what is not UTF-8 is spelled out as `\xFC`.
        pub text: String,
        /// The same part of a binary one, byte for byte.
        #[serde(default, skip_serializing_if = "is_default")]
        pub base64: Option<String>,
        /// Where it goes on, if it does.
        pub next_offset: Option<u64>,
    }
}

impl AttachmentPage {
    /// This part of the file, byte for byte.
    pub fn bytes(&self) -> Result<Cow<'_, [u8]>, Error> {
        content(&self.text, self.base64.as_deref())
    }
}
