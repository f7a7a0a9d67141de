//! From one record to one message.

use serde_json::Value;

use crate::json::{self, Field};
use crate::transcript::{Message, Omission, Part, Role};

/// Kinds of record that hold the harness's own state, or a copy of a message.
const BOOKKEEPING: &[&str] = &[
    "agent-color",
    "agent-name",
    "agent-setting",
    "ai-title",
    "assistant",
    "atis-latch",
    "attribution-snapshot",
    "bridge-session",
    "custom-title",
    "file-history-snapshot",
    "frame-link",
    "last-prompt",
    "mode",
    "permission-mode",
    "pr-link",
    "progress",
    "queue-operation",
    "relocated",
    "started",
    "summary",
    "system",
    "tag",
    "user",
    "worktree-state",
];

/// What is left out with a record that is no message, unless that is only bookkeeping.
pub(super) fn omission(record: &Value) -> Option<Omission> {
    match record["type"].as_str() {
        Some("attachment") => Some(Omission::Attached),
        // A subagent's turns, as the parent's screen showed them.
        Some("progress") if record["data"].get("message").is_some() => Some(Omission::ScreenOnly),
        Some(kind) if BOOKKEEPING.contains(&kind) => None,
        _ => Some(Omission::Unknown),
    }
}

/// A prompt that has no record but the queue's.
pub(super) fn queued(line: u64, record: &Value) -> Message {
    let (role, parts) = from_user(record, parts(&record["content"]));
    Message { id: None, role, at: record["timestamp"].time(), model: None, line, parts }
}

/// How the harness opens text that it files as the user's.
const NOTICES: &[&str] = &[
    "<task-notification>",
    "<local-command-",
    "<system-reminder>",
    "[Request interrupted by user",
];

/// `None` for a record that is not part of the conversation.
pub(super) fn parse(line: u64, record: &Value) -> Option<Message> {
    let content = match &record["message"] {
        text @ Value::String(_) => text,
        // The oldest layout has no `message` around it.
        Value::Null => &record["content"],
        message => &message["content"],
    };
    let (role, parts) = match record["type"].as_str()? {
        // The harness shows its own errors in the guise of replies.
        "assistant" if record["isApiErrorMessage"] == true => return None,
        "assistant" => (Role::Assistant, parts(content)),
        "user" => from_user(record, parts(content)),
        // A command that the harness carries out itself, or its output.
        "system" if record["subtype"] == "local_command" => {
            from_user(record, parts(&record["content"]))
        }
        // What the user types during a turn.
        "attachment" if record["attachment"]["type"] == "queued_command" => {
            let queued = &record["attachment"];
            let (role, parts) = from_user(queued, parts(&queued["prompt"]));
            let is_typed = queued["commandMode"].as_str().is_none_or(|mode| mode == "prompt");
            (if is_typed { role } else { Role::Notice }, parts)
        }
        "tool_use" => (Role::Assistant, block(record)),
        "tool_result" => (Role::Tool, block(record)),
        _ => return None,
    };
    let id = record["uuid"].text();
    let at = record["timestamp"].time();
    let model = record["message"]["model"].text();
    (!parts.is_empty()).then_some(Message { id, role, at, model, line, parts })
}

fn from_user(record: &Value, parts: Vec<Part>) -> (Role, Vec<Part>) {
    let is_notice = |text: &str| NOTICES.iter().any(|opening| text.starts_with(opening));
    let all_notices = parts.iter().all(|part| part.text().is_some_and(is_notice));
    let role = if parts.iter().any(|part| matches!(part, Part::ToolResult { .. })) {
        Role::Tool
    } else if record["isCompactSummary"] == true {
        Role::Summary
    } else if record["isMeta"] == true
        || record["origin"]["kind"] == "task-notification"
        || all_notices
    {
        Role::Notice
    } else {
        Role::User
    };
    (role, parts)
}

fn parts(content: &Value) -> Vec<Part> {
    match content {
        Value::Null => Vec::new(),
        Value::String(text) => vec![Part::Text { text: text.clone() }],
        Value::Array(blocks) => blocks.iter().flat_map(parts).collect(),
        other => block(other),
    }
}

fn block(block: &Value) -> Vec<Part> {
    let source = &block["source"];
    let known = match block["type"].as_str() {
        Some("text") => block["text"].as_str().map(|text| Part::Text { text: text.into() }),
        Some("thinking" | "redacted_thinking") => {
            Some(Part::Reasoning { text: block["thinking"].text().unwrap_or_default() })
        }
        Some("image") => (source["media_type"].text().zip(source["data"].text()))
            .map(|(media_type, data)| Part::Image { media_type, data }),
        Some("tool_use") => block["name"].text().map(|name| Part::ToolCall {
            id: block["id"].text(),
            name,
            input: block["input"].clone(),
        }),
        Some("tool_result") => {
            let content = parts(json::first(block, &["content", "output"]));
            return Part::result(block["tool_use_id"].text(), block["is_error"] == true, content);
        }
        _ => None,
    };
    vec![known.unwrap_or_else(|| Part::Unknown { value: block.clone() })]
}
