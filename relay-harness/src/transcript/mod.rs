//! A Claude Code or Codex conversation, in one neutral model.
//!
//! ```
//! use relay_harness::transcript::{Role, Transcript};
//!
//! let file = r#"{"type":"user","uuid":"u1","sessionId":"s1","message":{"content":"hello"}}
//! {"type":"novelty","sessionId":"s1"}"#;
//! let transcript = Transcript::read(file.as_bytes())?;
//! assert_eq!(transcript.messages[0].role, Role::User);
//! assert_eq!(transcript.messages[0].text(), "hello");
//! assert_eq!(transcript.skipped.records["novelty"], 1);
//! # Ok::<(), relay_harness::Error>(())
//! ```

mod cut;
mod ids;
mod load;
mod records;
mod skipped;

use serde::Serialize;
use serde_json::Value;

pub(crate) use load::{Family, Format};
pub(crate) use records::Records;
pub(crate) use skipped::Omission;
pub use skipped::{DamagedLine, Skipped};

use crate::{Harness, Locator, Time};

/// One conversation, from its first message to its latest.
///
/// Turns that the user has rewound are left out and counted. Messages from before a compaction are
/// kept, followed by its [summary](Role::Summary).
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Transcript {
    /// Which session it is, and the file that it was loaded from.
    pub locator: Locator,
    /// The session's title.
    pub title: Option<String>,
    /// Its working folder.
    pub cwd: Option<String>,
    /// The version of the harness that wrote it.
    pub harness_version: Option<String>,
    /// When it began.
    pub started_at: Option<Time>,
    /// How many lines of the file it covers. The file may have grown since.
    pub lines: u64,
    /// In order.
    pub messages: Vec<Message>,
    /// The agents that it started.
    pub subagents: Vec<Subagent>,
    /// Everything in the file that is not in `messages`.
    pub skipped: Skipped,
    /// The ids of the subagents whose results it has, by which their files are found.
    #[serde(skip)]
    pub(crate) subagent_ids: std::collections::BTreeSet<String>,
}

impl Transcript {
    pub(crate) fn empty(harness: Harness) -> Self {
        Self {
            locator: Locator::new(harness, ""),
            title: None,
            cwd: None,
            harness_version: None,
            started_at: None,
            lines: 0,
            messages: Vec::new(),
            subagents: Vec::new(),
            skipped: Skipped::default(),
            subagent_ids: Default::default(),
        }
    }
}

/// An agent that another started.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Subagent {
    /// Its type or role.
    pub kind: Option<String>,
    /// The parent's tool call that started it, where that is recorded.
    pub call_id: Option<String>,
    /// Its own conversation.
    pub transcript: Transcript,
}

/// One step of a conversation.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Message {
    /// Its id. Every user message has one of its own, by which a cut names it.
    pub id: Option<String>,
    /// Who it is from.
    pub role: Role,
    /// When it was written.
    pub at: Option<Time>,
    /// The model that wrote it.
    pub model: Option<String>,
    /// The line on which it starts; 0 if a fork inherits it from another file.
    pub line: u64,
    /// What it holds.
    pub parts: Vec<Part>,
}

impl Message {
    /// Its text parts, with a blank line between them.
    pub fn text(&self) -> String {
        self.parts.iter().filter_map(Part::text).collect::<Vec<_>>().join("\n\n")
    }
}

/// Who a message is from. Harnesses file much under "user" that no user said; this tells it apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// The person, or for a subagent its parent.
    User,
    /// The model.
    Assistant,
    /// Tools, answering calls.
    Tool,
    /// The harness, with news for the model: a hook's objection, a subagent's report.
    Notice,
    /// The harness, with its standing instructions and a description of the environment.
    System,
    /// A compaction's account of everything before it.
    Summary,
}

/// A piece of a message.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Part {
    /// Plain text.
    #[non_exhaustive]
    Text {
        /// The text.
        text: String,
    },
    /// The model's thinking.
    #[non_exhaustive]
    Reasoning {
        /// Empty when the provider stores it encrypted.
        text: String,
    },
    /// An inline picture.
    #[non_exhaustive]
    Image {
        /// Such as `image/png`.
        media_type: String,
        /// In Base64.
        data: String,
    },
    /// A call of a tool.
    #[non_exhaustive]
    ToolCall {
        /// What its result refers to.
        id: Option<String>,
        /// The tool.
        name: String,
        /// Usually an object; a string for a tool that takes free text.
        input: Value,
    },
    /// What a tool answered. Its pictures follow as parts of their own.
    #[non_exhaustive]
    ToolResult {
        /// The call that it answers.
        call_id: Option<String>,
        /// Its text.
        output: String,
        /// Whether it is recorded as a failure.
        is_error: bool,
    },
    /// Something that this crate does not know, as it was found.
    #[non_exhaustive]
    Unknown {
        /// The whole block.
        value: Value,
    },
}

impl Part {
    pub(crate) fn text(&self) -> Option<&str> {
        if let Self::Text { text } = self { Some(text) } else { None }
    }

    /// A tool's result, followed by whatever in its content is not text.
    pub(crate) fn result(call_id: Option<String>, is_error: bool, content: Vec<Self>) -> Vec<Self> {
        let output = content.iter().filter_map(Self::text).collect::<Vec<_>>().join("\n");
        let others = content.into_iter().filter(|part| part.text().is_none());
        std::iter::once(Self::ToolResult { call_id, output, is_error }).chain(others).collect()
    }
}
