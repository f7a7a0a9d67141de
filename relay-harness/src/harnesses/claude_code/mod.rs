//! Claude Code: a registry of live sessions, and a tree of records for each conversation.

mod export;
mod message;
mod registry;
mod transcript;
mod tree;

use super::{Adapter, DefaultHome, Harness};

impl Harness {
    /// Claude Code: activity, transcripts, and a handoff target.
    pub const CLAUDE_CODE: Self = Self(&Adapter {
        home: Some(DefaultHome { variable: "CLAUDE_CONFIG_DIR", folder: ".claude" }),
        activity: Some(registry::probe),
        transcripts: Some(transcript::FORMAT),
        target: Some(export::TARGET),
        ..Adapter::named("claude-code")
    });
}

/// Claude Code shortens a longer folder name with a hash that it does not document.
const PROJECT_CHARS: usize = 200;

/// The name under `projects/` for a working folder, before any shortening.
fn project(cwd: &str) -> String {
    // It is made in JavaScript, to which an emoji is two characters.
    let kept = |unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric);
    cwd.encode_utf16().map(|unit| kept(unit).map_or('-', char::from)).collect()
}
