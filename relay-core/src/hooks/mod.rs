//! What a coding client's hook does: from the event that it is given to the JSON that it prints.
//!
//! ```
//! use relay_core::hooks::{Dialect, HookEvent, HookMemory};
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
//! let mut memory = HookMemory::default(); // keep it from one run to the next
//! let output = event.respond_with(&mut memory, |request| client.call(request)).await?.unwrap();
//! assert_eq!(output["decision"], "block");
//! assert!(output["reason"].as_str().unwrap().contains("Is tenant_id nullable?"));
//! # Ok::<(), relay_core::Error>(()) }).unwrap();
//! ```
//!
//! A hook must never fail its user's prompt, so log any error, print only what
//! [`HookEvent::unchecked`] gives, and exit with 0.

mod background;
mod dialect;
mod edits;
mod event;
mod mail;
mod memory;
mod output;
mod reports;

pub use dialect::{Dialect, Moment};
pub use event::HookEvent;
pub use memory::HookMemory;
use relay_protocol::{ErrorCode, Happening, Leave, Request, Response};
use serde_json::Value;

use crate::Result;

/// Runs a command as the event's conversation.
trait Calls {
    async fn call(&self, request: impl Into<Request>) -> Result<Response>;
}

impl<C: Fn(Request) -> F, F: Future<Output = Result<Response>>> Calls for C {
    async fn call(&self, request: impl Into<Request>) -> Result<Response> {
        self(request.into()).await
    }
}

impl HookEvent {
    /// Does what the event calls for, and returns what the hook should print, if anything.
    ///
    /// `call` runs a command as the event's [conversation](Self::conversation), here or through a
    /// server. A conversation that was closed or handed over is left alone.
    pub async fn respond_with<F>(
        &self,
        memory: &mut HookMemory,
        call: impl Fn(Request) -> F,
    ) -> Result<Option<Value>>
    where
        F: Future<Output = Result<Response>>,
    {
        let outcome = match self.moment {
            Some(Moment::BeforeTool) => self.before_tool(memory, &call).await,
            Some(Moment::SubagentStart) => Ok(None),
            _ => self.exchange(memory, &call).await,
        };
        match outcome {
            Err(error)
                if matches!(error.code(), ErrorCode::Closed | ErrorCode::StaleGeneration) =>
            {
                Ok(None)
            }
            outcome => outcome,
        }
    }

    async fn exchange(&self, memory: &mut HookMemory, relay: &impl Calls) -> Result<Option<Value>> {
        if self.is_spent_wake(memory, relay).await? {
            return Ok(Some(output::dropped_prompt()));
        }
        self.report_arrival(memory, relay).await?;
        let mut texts = self.after_edits(memory, relay).await?;
        if self.subagent.is_none() {
            background::follow(self, memory, relay).await?;
            self.confirm_shown(memory, relay).await?;
            texts.extend(self.briefing(memory, relay).await?);
            // Nothing may come after a delivery: were it to fail, offered mail would go unshown.
            let used = texts.iter().map(|text| text.len() + 1).sum();
            texts.extend(self.deliver(used, memory, relay).await?);
        }
        if !texts.is_empty() {
            return Ok(Some(self.output(texts.join("\n"))));
        }
        match self.moment {
            _ if self.subagent.is_some() => {}
            Some(Moment::Stop) => {
                memory.end_turn();
                reports::tell(self.report(Happening::TurnEnded), relay).await?;
            }
            Some(Moment::End) if !self.is_handed_on => {
                relay.call(Leave::new().ended(true)).await?;
            }
            _ => {}
        }
        Ok(None)
    }
}
