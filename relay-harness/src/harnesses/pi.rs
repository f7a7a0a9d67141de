//! pi: a chain of JSON lines, which it opens in place and appends to.

use serde_json::{Value, json};

use super::{Adapter, Harness};
use crate::handoff::{self, ArtifactFile, Carries, Entry, History, Target};
use crate::json::{self, iso};

impl Harness {
    /// pi: a handoff target.
    pub const PI: Self = Self(&Adapter { target: Some(TARGET), ..Adapter::named("pi") });
}

const TARGET: Target = Target {
    new_id: handoff::uuid,
    carries: Carries { images: true, subagents: false, error_marks: true, calls: true },
    files,
    start: |written| written.run("pi", &["--session", written.file]),
    drops: |_| false,
};

fn files(history: &History) -> Vec<ArtifactFile> {
    let mut records = vec![json!({
        "type": "session", "version": 3, "id": history.id,
        "timestamp": iso(history.started()), "cwd": history.cwd,
    })];
    let mut parent = None;
    for (at, entry) in &history.entries {
        for mut message in messages(entry) {
            message["timestamp"] = at.timestamp_millis().into();
            let id = format!("{:08x}", records.len());
            records.push(json!({
                "type": "message", "id": id, "parentId": parent.replace(id.clone()),
                "timestamp": iso(*at), "message": message,
            }));
        }
    }
    vec![ArtifactFile::new(format!("pi-{}.jsonl", history.id), json::lines(records))]
}

fn messages(entry: &Entry) -> Vec<Value> {
    let text_block = |text: &str| json!({ "type": "text", "text": text });
    match entry {
        Entry::User { text, images } => {
            let images = images
                .iter()
                .map(|it| json!({ "type": "image", "mimeType": it.media_type, "data": it.data }));
            let content: Value = std::iter::once(text_block(text)).chain(images).collect();
            vec![json!({ "role": "user", "content": content })]
        }
        Entry::Reply { text, calls, model } => {
            let requests = calls.iter().map(|call| {
                json!({ "type": "toolCall", "id": call.id, "name": call.name, "arguments": call.input })
            });
            let content: Value =
                (!text.is_empty()).then(|| text_block(text)).into_iter().chain(requests).collect();
            // pi exits if a reply has no usage.
            let usage = json!({
                "input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "totalTokens": 0,
                "cost": { "input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "total": 0 },
            });
            let reply = json!({
                "role": "assistant", "content": content, "usage": usage,
                "api": "relay", "provider": "relay", "model": model,
                "stopReason": if calls.is_empty() { "stop" } else { "toolUse" },
            });
            let results = calls.iter().map(|call| {
                json!({
                    "role": "toolResult", "toolCallId": call.id, "toolName": call.name,
                    "content": [text_block(&call.output)], "isError": call.is_error,
                })
            });
            std::iter::once(reply).chain(results).collect()
        }
    }
}
