//! What a coding client's hook does: from the event that it is given to the JSON that it prints.
//!
//! ```
//! use relay_core::hooks::{Dialect, HookEvent};
//! use relay_core::{Ask, Open, Relay};
//!
//! # relay_core::blocking::block_on(async {
//! let team = Relay::new(relay_store_memory::MemoryStore::new()).workspace("shop")?;
//! let peer = team.open(Open::new("my-harness", "c1")).await?;
//! let codex = team.open(Open::new("codex", "t1")).await?;
//! peer.call(Ask::new(codex.id(), "Is tenant_id nullable?")).await?;
//!
//! let input = r#"{"session_id": "t1", "hook_event_name": "Stop", "stop_hook_active": false}"#;
//! let event = HookEvent::read(Dialect::Codex, input.as_bytes())?;
//! let client = team.attach(event.conversation())?;
//! let output = event.respond(|request| client.call(request)).await?.unwrap();
//! assert_eq!(output["decision"], "block");
//! assert!(output["reason"].as_str().unwrap().contains("Is tenant_id nullable?"));
//! # Ok::<(), relay_core::Error>(()) }).unwrap();
//! ```
//!
//! A hook must never fail its user's prompt, so log any error, print nothing and exit with 0.

mod background;
mod dialect;
mod event;
mod reports;

pub use dialect::{Dialect, Moment};
pub use event::HookEvent;
use relay_protocol::{ErrorCode, Happening, Leave, NextTurn, Report, Request, Response};
use serde_json::{Value, json};

use crate::{Result, render};

impl HookEvent {
    /// Does what the event calls for, and returns what the hook should print, if anything.
    ///
    /// `call` runs a command as the event's [conversation](Self::conversation), here or through a
    /// server. A conversation that was closed or handed over is left alone.
    pub async fn respond<F>(&self, call: impl Fn(Request) -> F) -> Result<Option<Value>>
    where
        F: Future<Output = Result<Response>>,
    {
        match self.exchange(call).await {
            Err(error)
                if matches!(error.code(), ErrorCode::Closed | ErrorCode::StaleGeneration) =>
            {
                Ok(None)
            }
            outcome => outcome,
        }
    }

    async fn exchange<F>(&self, call: impl Fn(Request) -> F) -> Result<Option<Value>>
    where
        F: Future<Output = Result<Response>>,
    {
        let call = &call;
        let tell = |report: Report| async move {
            match call(report.clone().into()).await {
                // The host's limits may refuse the words, and what happened still matters.
                Err(error) if error.code() == ErrorCode::Invalid => {
                    call(Report::new(report.happening).into()).await
                }
                outcome => outcome,
            }
        };
        // Nothing may come after a delivery: were it to fail, offered mail would go unshown.
        for report in self.reports() {
            tell(report).await?;
        }
        if self.subagent.is_some() {
            return Ok(self.refusal());
        }
        if let (Some(Moment::Stop), Some(listed)) = (self.moment, &self.background) {
            background::report(listed, call).await?;
        }
        if let Some(delivery) = self.delivery()
            && let Response::NextTurn(inbox) = call(delivery.into()).await?
            && !inbox.messages.is_empty()
        {
            return Ok(render::inbox(&inbox).map(|text| self.output(text)));
        }
        match self.moment {
            Some(Moment::Stop) => drop(tell(self.report(Happening::TurnEnded)).await?),
            Some(Moment::End) => drop(call(Leave::new().ended(true).into()).await?),
            _ => {}
        }
        Ok(None)
    }

    fn delivery(&self) -> Option<NextTurn> {
        let is_gemini = self.dialect == Dialect::Gemini;
        let mid_turn = match self.moment? {
            // Gemini CLI drops what this hook prints.
            Moment::Start if is_gemini && self.cleared => return None,
            // Its subagents' tools fire this hook too, and nothing tells them from its own.
            Moment::AfterTool if is_gemini => return None,
            Moment::Start | Moment::Prompt => false,
            Moment::AfterTool => true,
            // Mail that comes during a continuation stays queued, and so still calls for a wake.
            Moment::Stop if !self.continuing => true,
            _ => return None,
        };
        Some(NextTurn::new().mid_turn(mid_turn).max_bytes(self.dialect.max_bytes()))
    }

    /// Puts text before the model. Codex refuses any key that it does not expect.
    pub(crate) fn output(&self, text: String) -> Value {
        match (self.moment, self.dialect) {
            (Some(Moment::Stop), Dialect::Gemini) => json!({"decision": "deny", "reason": text}),
            (Some(Moment::Stop), _) => json!({"decision": "block", "reason": text}),
            _ => json!({
                "hookSpecificOutput": {"hookEventName": self.name, "additionalContext": text}
            }),
        }
    }

    /// Claude Code's subagents share their parent's tool server, which cannot tell them apart, so
    /// only a hook can keep them out of the parent's inbox.
    fn refusal(&self) -> Option<Value> {
        let ours = self.tool.as_ref().is_some_and(|tool| tool.contains("__relay_"));
        (self.moment == Some(Moment::BeforeTool) && ours).then(|| {
            json!({"hookSpecificOutput": {
                "hookEventName": self.name,
                "permissionDecision": "deny",
                "permissionDecisionReason": "The relay session belongs to the main conversation. \
                                             Put what you would send in your result instead.",
            }})
        })
    }
}
