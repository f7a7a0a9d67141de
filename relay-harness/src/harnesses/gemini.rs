//! Gemini CLI: JSON lines, which it copies into its own store under a new id.

use serde_json::{Value, json};

use super::{Adapter, Harness};
use crate::handoff::{self, ArtifactFile, Call, Carries, Entry, History, Target};
use crate::json::{self, iso};

impl Harness {
    /// Gemini CLI: a handoff target.
    pub const GEMINI: Self = Self(&Adapter { target: Some(TARGET), ..Adapter::named("gemini") });
}

const TARGET: Target = Target {
    new_id: handoff::uuid,
    carries: Carries { images: true, subagents: false, error_marks: true, calls: true },
    files,
    start: |written| written.run("gemini", &["--session-file", written.file]),
    drops: is_dropped,
};

/// Gemini CLI keeps a message from the model if it looks like a command or its own context.
fn is_dropped(text: &str) -> bool {
    ["/", "?", "<session_context>", "<hook_context>"]
        .iter()
        .any(|it| text.trim_start().starts_with(it))
}

fn files(history: &History) -> Vec<ArtifactFile> {
    let header = json!({
        "sessionId": history.id, "projectHash": "handoff",
        "startTime": iso(history.started()), "lastUpdated": iso(history.created),
    });
    let messages = history.entries.iter().map(|(at, entry)| {
        let mut message = message(entry, &iso(*at));
        message["id"] = handoff::uuid().into();
        message["timestamp"] = iso(*at).into();
        message
    });
    let lines = json::lines(std::iter::once(header).chain(messages));
    vec![ArtifactFile::new(format!("gemini-{}.jsonl", history.id), lines)]
}

fn message(entry: &Entry, at: &str) -> Value {
    match entry {
        Entry::User { text, images } => {
            let images = images
                .iter()
                .map(|it| json!({ "inlineData": { "mimeType": it.media_type, "data": it.data } }));
            let content = std::iter::once(json!({ "text": text })).chain(images);
            json!({ "type": "user", "content": content.collect::<Value>() })
        }
        Entry::Reply { text, calls, .. } if calls.is_empty() => {
            json!({ "type": "gemini", "content": text })
        }
        Entry::Reply { text, calls, .. } => {
            let calls: Value = calls.iter().map(|call| tool_call(call, at)).collect();
            json!({ "type": "gemini", "content": text, "toolCalls": calls })
        }
    }
}

fn tool_call(call: &Call, at: &str) -> Value {
    let (status, field) = if call.is_error { ("error", "error") } else { ("success", "output") };
    let response = json!({ "id": call.id, "name": call.name, "response": { field: call.output } });
    json!({
        "id": call.id, "name": call.name, "args": call.input, "status": status, "timestamp": at,
        "result": [{ "functionResponse": response }],
    })
}
