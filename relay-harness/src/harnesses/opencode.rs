//! opencode: one JSON document, for `opencode import`.

use serde_json::{Value, json};

use super::{Adapter, Harness};
use crate::handoff::{ArtifactFile, Call, Carries, Entry, History, Target};

impl Harness {
    /// opencode: a handoff target.
    pub const OPENCODE: Self =
        Self(&Adapter { target: Some(TARGET), ..Adapter::named("opencode") });
}

const TARGET: Target = Target {
    new_id: || format!("ses_{}", uuid::Uuid::new_v4().simple()),
    carries: Carries { images: true, subagents: false, error_marks: true, calls: true },
    files,
    start: |it| it.import_then_run("opencode", &["import", it.file], &["--session", it.id]),
    drops: |_| false,
};

/// Sorts in order and before any id that opencode will make. The random end matters: an import
/// silently skips a row whose id any other session has used.
fn ordered_id(prefix: &str, index: usize) -> String {
    format!("{prefix}_{index:012x}{:.14}", uuid::Uuid::new_v4().simple().to_string())
}

fn files(history: &History) -> Vec<ArtifactFile> {
    let mut messages = Vec::new();
    let mut prompt_id = String::new();
    for (index, (at, entry)) in history.entries.iter().enumerate() {
        let id = ordered_id("msg", index);
        let at = at.timestamp_millis();
        let mut info = info(entry, at, &prompt_id, &history.cwd);
        info["id"] = json!(id);
        info["sessionID"] = json!(history.id);
        let mut parts = parts(entry, at);
        for (index, part) in parts.iter_mut().enumerate() {
            part["id"] = ordered_id("prt", index).into();
            part["messageID"] = json!(id);
            part["sessionID"] = json!(history.id);
        }
        messages.push(json!({ "info": info, "parts": parts }));
        if let Entry::User { .. } = entry {
            prompt_id = id;
        }
    }
    let created = history.started().timestamp_millis();
    let updated = history.created.timestamp_millis();
    let info = json!({
        "id": history.id, "slug": "handoff", "projectID": "global", "directory": history.cwd,
        "title": history.title, "version": "1", "time": { "created": created, "updated": updated },
    });
    let document = json!({ "info": info, "messages": messages });
    vec![ArtifactFile::new(format!("{}.json", history.id), document.to_string())]
}

fn info(entry: &Entry, at: i64, prompt_id: &str, cwd: &str) -> Value {
    match entry {
        Entry::User { .. } => json!({
            "role": "user", "time": { "created": at }, "agent": "build",
            "model": { "providerID": "relay", "modelID": "handoff" },
        }),
        Entry::Reply { calls, model, .. } => json!({
            "role": "assistant", "time": { "created": at, "completed": at }, "parentID": prompt_id,
            "providerID": "relay", "modelID": model, "mode": "build", "agent": "build",
            "path": { "cwd": cwd, "root": cwd }, "cost": 0,
            "tokens": { "input": 0, "output": 0, "reasoning": 0, "cache": { "read": 0, "write": 0 } },
            "finish": if calls.is_empty() { "stop" } else { "tool-calls" },
        }),
    }
}

fn parts(entry: &Entry, at: i64) -> Vec<Value> {
    let (text, others): (_, Vec<Value>) = match entry {
        Entry::User { text, images } => {
            let files = images
                .iter()
                .map(|it| json!({ "type": "file", "mime": it.media_type, "url": it.url() }));
            (text, files.collect())
        }
        Entry::Reply { text, calls, .. } => {
            (text, calls.iter().map(|call| tool(call, at)).collect())
        }
    };
    let text = (!text.is_empty()).then(|| json!({ "type": "text", "text": text }));
    text.into_iter().chain(others).collect()
}

fn tool(call: &Call, at: i64) -> Value {
    let mut state = if call.is_error {
        json!({ "status": "error", "error": call.output })
    } else {
        json!({ "status": "completed", "output": call.output, "title": call.name, "metadata": {} })
    };
    state["input"] = call.input.clone();
    state["time"] = json!({ "start": at, "end": at });
    json!({ "type": "tool", "callID": call.id, "tool": call.name, "state": state })
}
