use serde_json::{Value, json};

use crate::handoff::{ArtifactFile, Carries, Entry, History, Target};
use crate::json::{self, iso};

/// The Codex that has loaded what is written here.
const VERSION: &str = "0.177.3";

pub(super) const TARGET: Target = Target {
    new_id,
    carries: Carries { images: true, subagents: true, error_marks: false, calls: true },
    files: |history| family(history, None),
    start: |written| written.run("codex", &["resume", written.id]).after(written.place()),
    drops: |_| false,
};

/// For other harnesses, whose importers take a single rollout.
pub(crate) const FOR_IMPORT: Target = Target {
    carries: Carries { images: false, subagents: false, error_marks: false, calls: true },
    files: |history| vec![ArtifactFile::new(file_name(history), rollout(history, None))],
    ..TARGET
};

fn new_id() -> String {
    uuid::Uuid::now_v7().to_string()
}

fn file_name(history: &History) -> String {
    format!("rollout-{}-{}.jsonl", history.created.format("%Y-%m-%dT%H-%M-%S"), history.id)
}

/// A subagent's parent, and how deep it is.
type Spawn<'a> = Option<(&'a str, u32)>;

fn family(history: &History, spawn: Spawn<'_>) -> Vec<ArtifactFile> {
    let path = format!("sessions/{}/{}", history.created.format("%Y/%m/%d"), file_name(history));
    let below = Some((history.id.as_str(), spawn.map_or(1, |(_, depth)| depth + 1)));
    let subagents = history.subagents.iter().flat_map(|(_, subagent)| family(subagent, below));
    std::iter::once(ArtifactFile::new(path, rollout(history, spawn))).chain(subagents).collect()
}

fn rollout(history: &History, spawn: Spawn<'_>) -> String {
    let source = spawn.map_or(json!("cli"), |(parent, depth)| {
        json!({ "subagent": { "thread_spawn": { "parent_thread_id": parent, "depth": depth } } })
    });
    let header = json!({
        "id": history.id, "timestamp": iso(history.started()), "cwd": history.cwd,
        "originator": "relay", "cli_version": VERSION, "source": source,
    });
    let record = |at, (kind, payload): (&str, Value)| json!({ "timestamp": iso(at), "type": kind, "payload": payload });
    let entries = history.entries.iter();
    let body =
        entries.flat_map(|(at, entry)| payloads(entry).into_iter().map(|it| record(*at, it)));
    json::lines(std::iter::once(record(history.started(), ("session_meta", header))).chain(body))
}

/// The model is sent the response items; the screen and the session picker show the events.
fn payloads(entry: &Entry) -> Vec<(&'static str, Value)> {
    let message = |role, content: Value| {
        let id = format!("msg_{}", uuid::Uuid::now_v7());
        let mut item = json!({ "type": "message", "role": role, "content": content });
        // A prompt needs an id for a later cut. A provider would look a reply's id up, and fail.
        if role == "user" {
            item["id"] = id.into();
        }
        ("response_item", item)
    };
    let mut payloads = Vec::new();
    match entry {
        Entry::User { text, images } => {
            let images =
                images.iter().map(|it| json!({ "type": "input_image", "image_url": it.url() }));
            let content =
                std::iter::once(json!({ "type": "input_text", "text": text })).chain(images);
            payloads.push(message("user", content.collect()));
            payloads.push((
                "event_msg",
                json!({ "type": "user_message", "message": text, "images": [] }),
            ));
        }
        Entry::Reply { text, calls, .. } => {
            if !text.is_empty() {
                payloads
                    .push(message("assistant", json!([{ "type": "output_text", "text": text }])));
                payloads.push(("event_msg", json!({ "type": "agent_message", "message": text })));
            }
            let requests = calls.iter().map(|call| {
                let arguments = call.input.to_string();
                json!({ "type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments })
            });
            let outputs = calls.iter().map(|call| {
                json!({ "type": "function_call_output", "call_id": call.id, "output": call.output })
            });
            payloads.extend(requests.chain(outputs).map(|item| ("response_item", item)));
        }
    }
    payloads
}
