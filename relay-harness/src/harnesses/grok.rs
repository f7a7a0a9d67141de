//! Grok: a summary and a chat history, in a folder for each session.

use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Adapter, DefaultHome, Harness};
use crate::file;
use crate::handoff::{ArtifactFile, Carries, Entry, History, Target};
use crate::json::{self, iso};

impl Harness {
    /// Grok: a handoff target.
    pub const GROK: Self = Self(&Adapter {
        home: Some(DefaultHome::new("GROK_HOME", ".grok")),
        target: Some(TARGET),
        ..Adapter::named("grok")
    });
}

const TARGET: Target = Target {
    new_id: || uuid::Uuid::now_v7().to_string(),
    carries: Carries { images: false, subagents: false, error_marks: true, calls: false },
    files,
    start: |written| written.run("grok", &["--resume", written.id]).after(written.place()),
    drops: |_| false,
};

/// The longest name that file systems allow.
const NAME_BYTES: usize = 255;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

fn files(history: &History) -> Vec<ArtifactFile> {
    let chat: Vec<Value> = history.entries.iter().map(|(_, entry)| message(entry)).collect();
    let summary = json!({
        "info": { "id": history.id, "cwd": history.cwd }, "session_summary": history.title,
        "created_at": iso(history.started()), "updated_at": iso(history.created),
        "num_messages": chat.len(), "num_chat_messages": chat.len(),
        "current_model_id": "handoff", "chat_format_version": 1,
    });
    let spelled = utf8_percent_encode(&history.cwd, RESERVED).to_string();
    let is_too_long = spelled.len() > NAME_BYTES;
    let project = if is_too_long { short_name(&history.cwd) } else { spelled };
    let folder = format!("sessions/{project}/{}", history.id);
    let mut files = vec![
        ArtifactFile::new(format!("{folder}/summary.json"), summary.to_string()),
        ArtifactFile::new(format!("{folder}/chat_history.jsonl"), json::lines(chat)),
    ];
    if is_too_long {
        files.push(ArtifactFile::new(format!("sessions/{project}/.cwd"), history.cwd.clone()));
    }
    files
}

/// The ASCII words of a folder's last name, and the start of its path's hash.
fn short_name(cwd: &str) -> String {
    let last = file::name(Path::new(cwd)).to_lowercase();
    let words = last.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let words = words.collect::<Vec<_>>().join("-");
    let words = if words.is_empty() { "workspace" } else { &words };
    format!("{words:.40}-{:.16}", blake3::hash(cwd.as_bytes()).to_hex().as_str())
}

fn message(entry: &Entry) -> Value {
    match entry {
        Entry::User { text, .. } => {
            json!({ "type": "user", "content": [{ "type": "text", "text": text }] })
        }
        Entry::Reply { text, .. } => json!({ "type": "assistant", "content": text }),
    }
}
