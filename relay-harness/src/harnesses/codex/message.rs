//! From one response item to a role and its parts.

use serde_json::Value;

use crate::json::{self, Field};
use crate::transcript::{Part, Role};

/// How the harness opens what it files as the user's. Only older rollouts need these; newer ones
/// state where each item came from.
const SYSTEM: &[&str] =
    &["<environment_context>", "<user_instructions>", "# AGENTS.md instructions"];
const NOTICES: &[&str] = &["<hook_prompt", "<subagent_notification>", "<turn_aborted>", "<skill>"];

/// `None` for an item that is not part of the conversation.
pub(super) fn parse(item: &Value) -> Option<(Role, Vec<Part>)> {
    let call = |name: String, input: &Value| {
        let id = json::first(item, &["call_id", "id"]).text();
        (Role::Assistant, vec![Part::ToolCall { id, name, input: input.clone() }])
    };
    let found = match item["type"].as_str().unwrap_or("message") {
        "message" => {
            let parts = parts(json::first(item, &["content", "message"]));
            let role = match item["role"].as_str()? {
                "user" => author(item, &parts),
                "assistant" => Role::Assistant,
                _ if origins(item).any(|origin| origin["hook"] == true) => Role::Notice,
                _ => Role::System,
            };
            (role, parts)
        }
        "agent_message" => (Role::Notice, parts(&item["content"])),
        "reasoning" => {
            let blocks = item["summary"].items().iter().chain(item["content"].items());
            let texts: Vec<&str> = blocks.filter_map(|block| block["text"].as_str()).collect();
            (Role::Assistant, vec![Part::Reasoning { text: texts.join("\n\n") }])
        }
        "function_call" | "tool_call" => {
            let arguments = &item["arguments"];
            let parsed = arguments.as_str().and_then(|text| json::object(text.as_bytes()).ok());
            call(tool_name(item)?, parsed.as_ref().unwrap_or(arguments))
        }
        "custom_tool_call" => call(tool_name(item)?, &item["input"]),
        "local_shell_call" => call("local_shell".into(), &item["action"]),
        "tool_search_call" => call("tool_search".into(), &item["arguments"]),
        "function_call_output"
        | "custom_tool_call_output"
        | "tool_search_output"
        | "function_result"
        | "tool_result" => (Role::Tool, result(item)),
        // The provider ran these itself, so no result follows.
        "web_search_call" | "image_generation_call" => {
            (Role::Assistant, vec![Part::Unknown { value: item.clone() }])
        }
        _ => return None,
    };
    Some(found).filter(|(_, parts)| !parts.is_empty())
}

fn origins(item: &Value) -> impl Iterator<Item = &Value> {
    let items = item["internal_chat_message_metadata_passthrough"]["content_item_metadata"].items();
    items.iter().map(|item| &item["provenance"]).filter(|origin| origin["type"].is_string())
}

fn author(item: &Value, parts: &[Part]) -> Role {
    let all_open_with = |openings: &[&str]| {
        let matches = |text: &str| openings.iter().any(|it| text.trim_start().starts_with(it));
        parts.iter().all(|part| part.text().is_some_and(matches))
    };
    if origins(item).any(|origin| origin["type"] == "user") {
        Role::User
    } else if all_open_with(SYSTEM) {
        Role::System
    } else if all_open_with(NOTICES) || origins(item).next().is_some() {
        Role::Notice
    } else {
        Role::User
    }
}

/// An MCP tool takes the flat name that hooks and other harnesses know it by.
fn tool_name(item: &Value) -> Option<String> {
    let name = item["name"].text().or_else(|| item["function"]["name"].text())?;
    Some(match item["namespace"].as_str().filter(|space| space.starts_with("mcp__")) {
        Some(space) => format!("{}__{name}", space.trim_end_matches('_')),
        None => name,
    })
}

fn result(item: &Value) -> Vec<Part> {
    let output = json::first(item, &["output", "result", "tools"]);
    let content = match output {
        Value::Object(fields) if fields.contains_key("content") => parts(&output["content"]),
        Value::Object(fields) if !fields.contains_key("type") => as_text(output),
        Value::Array(_) if item["type"] == "tool_search_output" => as_text(output),
        Value::Number(_) | Value::Bool(_) => as_text(output),
        _ => parts(output),
    };
    Part::result(item["call_id"].text(), output["success"] == false, content)
}

fn as_text(value: &Value) -> Vec<Part> {
    vec![Part::Text { text: value.to_string() }]
}

fn parts(content: &Value) -> Vec<Part> {
    let known = match (content, content["type"].as_str()) {
        (Value::Null, _) => return Vec::new(),
        (Value::Array(blocks), _) => return blocks.iter().flat_map(parts).collect(),
        (Value::String(text), _) => Some(Part::Text { text: text.clone() }),
        (_, Some("input_text" | "output_text" | "text")) => {
            content["text"].as_str().map(|text| Part::Text { text: text.into() })
        }
        (_, Some("input_image")) => (content["image_url"].as_str())
            .and_then(|url| url.strip_prefix("data:")?.split_once(";base64,"))
            .map(|(media_type, data)| Part::Image {
                media_type: media_type.into(),
                data: data.into(),
            }),
        _ => None,
    };
    vec![known.unwrap_or_else(|| Part::Unknown { value: content.clone() })]
}
