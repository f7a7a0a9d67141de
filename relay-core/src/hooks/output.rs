//! The JSON that each client takes from a hook. Codex refuses any key that it does not expect.

use serde_json::{Value, json};

use super::{Dialect, HookEvent, Moment};

impl HookEvent {
    /// What the hook prints to put text before the model. At a stop, that continues the turn.
    pub fn output(&self, text: String) -> Value {
        match (self.moment, self.dialect) {
            (Some(Moment::Stop), Dialect::Cursor) => json!({"followup_message": text}),
            (_, Dialect::Cursor) => json!({"additional_context": text}),
            (Some(Moment::Stop), Dialect::Gemini) => json!({"decision": "deny", "reason": text}),
            (Some(Moment::Stop), _) if !self.takes_context_at_stop => {
                json!({"decision": "block", "reason": text})
            }
            _ => {
                json!({"hookSpecificOutput": {"hookEventName": self.name, "additionalContext": text}})
            }
        }
    }

    /// Keeps a tool from running, and tells the model why.
    pub(super) fn denial(&self, reason: String) -> Value {
        match self.dialect {
            Dialect::Gemini => json!({"decision": "deny", "reason": reason}),
            Dialect::Cursor => {
                json!({"permission": "deny", "user_message": reason, "agent_message": reason})
            }
            _ => json!({"hookSpecificOutput": {
                "hookEventName": self.name,
                "permissionDecision": "deny",
                "permissionDecisionReason": reason,
            }}),
        }
    }
}

/// Ends a turn before the model is asked.
pub(super) fn dropped_prompt() -> Value {
    json!({"decision": "block", "reason": "The relay's mail has been read already."})
}
