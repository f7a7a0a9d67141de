//! Claude Code: a registry of live sessions, and a tree of records for each conversation.

mod export;
mod message;
mod order;
mod queue;
mod registry;
mod transcript;
mod tree;

use super::{Adapter, DefaultHome, Harness};

impl Harness {
    /// Claude Code: activity, transcripts, and a handoff target.
    pub const CLAUDE_CODE: Self = Self(&Adapter {
        home: Some(DefaultHome::new("CLAUDE_CONFIG_DIR", ".claude")),
        activity: Some(registry::probe),
        transcripts: Some(transcript::FORMAT),
        target: Some(export::TARGET),
        ..Adapter::named("claude-code")
    });
}

const PROJECT_CHARS: usize = 200;

/// The name under `projects/` for a working folder.
fn project(cwd: &str) -> String {
    // It is made in JavaScript, to which an emoji is two characters.
    let kept = |unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric);
    let name: String = cwd.encode_utf16().map(|unit| kept(unit).map_or('-', char::from)).collect();
    if name.len() <= PROJECT_CHARS {
        return name;
    }
    // A longer one ends with the path's hash as Java takes it, without its sign and in base 36.
    let hash = cwd
        .encode_utf16()
        .fold(0_i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()));
    let rests = std::iter::successors(Some(hash.unsigned_abs()), |rest| {
        Some(rest / 36).filter(|&it| it > 0)
    });
    let digits: Vec<char> = rests.filter_map(|rest| char::from_digit(rest % 36, 36)).collect();
    format!("{name:.PROJECT_CHARS$}-{}", String::from_iter(digits.iter().rev()))
}
