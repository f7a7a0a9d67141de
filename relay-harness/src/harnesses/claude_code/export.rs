use serde_json::{Value, json};

use super::project;
use crate::handoff::{self, ArtifactFile, Carries, Entry, History, Target};
use crate::json::{self, iso};

pub(super) const TARGET: Target = Target {
    new_id: handoff::uuid,
    carries: Carries { images: true, subagents: true, error_marks: true, calls: true },
    files,
    start: |written| written.run("claude", &["--resume", written.id]).after(written.place()),
    drops: |_| false,
};

fn files(history: &History) -> Vec<ArtifactFile> {
    let project = project(&history.cwd);
    let session = format!("projects/{project}/{}", history.id);
    let title =
        json!({ "type": "custom-title", "customTitle": history.title, "sessionId": history.id });
    let own = records(history, &history.id, None).into_iter().chain([title]);
    let mut files = vec![ArtifactFile::new(format!("{session}.jsonl"), json::lines(own))];

    // Subagents of any depth share one folder.
    let mut pending: Vec<_> = history.subagents.iter().collect();
    while let Some((kind, subagent)) = pending.pop() {
        let agent = format!("a{:.16}", subagent.id.replace('-', ""));
        let stem = format!("{session}/subagents/agent-{agent}");
        let about = json!({ "agentType": kind.as_deref().unwrap_or("general-purpose") });
        let lines = json::lines(records(subagent, &history.id, Some(&agent)));
        files.push(ArtifactFile::new(format!("{stem}.jsonl"), lines));
        files.push(ArtifactFile::new(format!("{stem}.meta.json"), about.to_string()));
        pending.extend(&subagent.subagents);
    }
    files
}

fn records(history: &History, native_id: &str, agent_id: Option<&str>) -> Vec<Value> {
    let mut records = Vec::new();
    let mut parent = None;
    for (at, entry) in &history.entries {
        for message in messages(entry) {
            let uuid = handoff::uuid();
            let mut record = json!({
                "type": message["role"], "uuid": uuid, "parentUuid": parent.replace(uuid.clone()),
                "sessionId": native_id, "timestamp": iso(*at), "cwd": history.cwd,
                "isSidechain": agent_id.is_some(), "userType": "external", "message": message,
            });
            if let Some(agent_id) = agent_id {
                record["agentId"] = agent_id.into();
            }
            records.push(record);
        }
    }
    records
}

fn messages(entry: &Entry) -> Vec<Value> {
    let text_block = |text| json!({ "type": "text", "text": text });
    match entry {
        Entry::User { text, images } if images.is_empty() => {
            vec![json!({ "role": "user", "content": text })]
        }
        Entry::User { text, images } => {
            let images = images.iter().map(|image| {
                let source =
                    json!({ "type": "base64", "media_type": image.media_type, "data": image.data });
                json!({ "type": "image", "source": source })
            });
            let content: Value = std::iter::once(text_block(text)).chain(images).collect();
            vec![json!({ "role": "user", "content": content })]
        }
        Entry::Reply { text, calls, model } => {
            let uses = calls.iter().map(|call| {
                json!({ "type": "tool_use", "id": call.id, "name": call.name, "input": call.input })
            });
            let content: Value =
                (!text.is_empty()).then(|| text_block(text)).into_iter().chain(uses).collect();
            let reply = json!({
                "id": format!("msg_{}", uuid::Uuid::new_v4().simple()), "type": "message",
                "role": "assistant", "model": model, "content": content,
                "stop_reason": if calls.is_empty() { "end_turn" } else { "tool_use" },
                "stop_sequence": null, "usage": { "input_tokens": 0, "output_tokens": 0 },
            });
            let results = calls.iter().map(|call| {
                json!({
                    "type": "tool_result", "tool_use_id": call.id,
                    "content": call.output, "is_error": call.is_error,
                })
            });
            let results = json!({ "role": "user", "content": results.collect::<Value>() });
            if calls.is_empty() { vec![reply] } else { vec![reply, results] }
        }
    }
}
