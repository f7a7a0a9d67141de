//! The events of a rollout, which repeat its items for the screen. Those that repeat none are
//! counted, since they hold words that the model's history does not.

use std::collections::{HashSet, VecDeque};

use serde_json::Value;

use crate::json::{self, Field};
use crate::transcript::{Message, Omission, Part, Role, Skipped};

/// How many messages or events lie at most between an event and the item that it repeats.
const NEAR: usize = 20;

#[derive(Default)]
pub(super) struct Screen {
    /// Texts that were shown, and whose items may be yet to come.
    shown: VecDeque<String>,
    calls: HashSet<String>,
}

fn repeats(text: &str, message: &Message) -> bool {
    message.role != Role::Tool
        && message.parts.iter().filter_map(Part::text).any(|own| own.contains(text))
}

impl Screen {
    pub(super) fn note_message(&mut self, message: &Message) {
        self.shown.retain(|text| !repeats(text, message));
        for part in &message.parts {
            if let Part::ToolCall { id: Some(id), .. } = part {
                self.calls.insert(id.clone());
            }
        }
    }

    pub(super) fn note_event(
        &mut self,
        event: &Value,
        messages: &[Message],
        skipped: &mut Skipped,
    ) {
        let item = event.get("item").unwrap_or(event);
        let text = match item["type"].as_str().unwrap_or_default() {
            "user_message" | "agent_message" => item["message"].text(),
            "UserMessage" | "AgentMessage" => {
                item["content"].items().iter().find_map(|it| it["text"].text())
            }
            "Plan" => item["text"].text(),
            "exec_command_end" | "mcp_tool_call_end" | "patch_apply_end" | "CommandExecution"
            | "McpToolCall" | "FileChange" => {
                let call = json::first(item, &["call_id", "id"]).as_str();
                if !call.is_some_and(|call| self.calls.contains(call)) {
                    skipped.reclassify(Omission::ScreenOnly);
                }
                return;
            }
            _ => return,
        };
        let text = text.map(|text| text.trim().to_owned());
        let is_new = |text: &String| !messages.iter().rev().take(NEAR).any(|it| repeats(text, it));
        self.shown.extend(text.filter(is_new));
        if self.shown.len() > NEAR {
            self.shown.pop_front();
            skipped.reclassify(Omission::ScreenOnly);
        }
    }

    pub(super) fn finish(self, skipped: &mut Skipped) {
        for _ in self.shown {
            skipped.reclassify(Omission::ScreenOnly);
        }
    }
}
