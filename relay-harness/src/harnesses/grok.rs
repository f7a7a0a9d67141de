//! Grok: a summary and a chat history, in a folder for each session.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Adapter, DefaultHome, Harness};
use crate::handoff::{ArtifactFile, Carries, Entry, History, Target};
use crate::json::{self, iso};

impl Harness {
    /// Grok: a handoff target.
    pub const GROK: Self = Self(&Adapter {
        home: Some(DefaultHome { variable: "GROK_HOME", folder: ".grok" }),
        target: Some(TARGET),
        ..Adapter::named("grok")
    });
}

const TARGET: Target = Target {
    new_id: || uuid::Uuid::now_v7().to_string(),
    carries: Carries { images: false, subagents: false, error_marks: false },
    files,
    start: |written| written.run("grok", &["--resume", written.id]).after(written.place()),
    caveat: |history| {
        let has_calls =
            |entry: &Entry| matches!(entry, Entry::Reply { calls, .. } if !calls.is_empty());
        let note = "tool calls and their results are carried as the text of replies";
        history.entries.iter().any(|(_, entry)| has_calls(entry)).then(|| note.into())
    },
};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

fn files(history: &History) -> Vec<ArtifactFile> {
    let chat: Vec<Value> = history.entries.iter().map(|(_, entry)| message(entry)).collect();
    let summary = json!({
        "info": { "id": history.id, "cwd": history.cwd }, "session_summary": history.title,
        "created_at": iso(history.started()), "updated_at": iso(history.created),
        "num_messages": chat.len(), "num_chat_messages": chat.len(),
        "current_model_id": "handoff", "chat_format_version": 1,
    });
    let folder = format!("sessions/{}/{}", utf8_percent_encode(&history.cwd, RESERVED), history.id);
    vec![
        ArtifactFile::new(format!("{folder}/summary.json"), summary.to_string()),
        ArtifactFile::new(format!("{folder}/chat_history.jsonl"), json::lines(chat)),
    ]
}

/// How Grok records a call is not documented, and a result without its call would be refused by the
/// provider. So both travel as part of the reply's text.
fn message(entry: &Entry) -> Value {
    match entry {
        Entry::User { text, .. } => {
            json!({ "type": "user", "content": [{ "type": "text", "text": text }] })
        }
        Entry::Reply { text, calls, .. } => {
            let calls = calls
                .iter()
                .map(|it| format!("[Called {} with {}]\n{}", it.name, it.input, it.output));
            let pieces: Vec<String> =
                (!text.is_empty()).then(|| text.clone()).into_iter().chain(calls).collect();
            json!({ "type": "assistant", "content": pieces.join("\n\n") })
        }
    }
}
