//! `relay_hook`: a hook for a client that reaches the relay only over a keyed connection.

use relay_protocol::{Identify, Open};
use serde_json::{Value, json};

use super::{Arguments, echo, spec::Plan};
use crate::{
    Client, Result,
    hooks::{Dialect, HookEvent, Moment},
};

pub(super) struct HookCall {
    event: HookEvent,
    provider: Option<String>,
}

pub(super) fn plan(arguments: &mut Arguments) -> Result<Plan> {
    let provider: Option<String> = arguments.take("provider")?;
    let name: String = arguments.need("hook_event_name")?;
    let named = provider.as_ref().and_then(|provider| provider.parse().ok());
    // Failing that, Codex's is the smallest cap, and Claude Code's output has the same shape.
    let only_gemini = Dialect::Codex.moment(&name).is_none();
    let dialect = named.unwrap_or(if only_gemini { Dialect::Gemini } else { Dialect::Codex });
    let mut event = HookEvent::new(dialect, name, arguments.need::<String>("native_session_id")?);
    arguments.fill("stop_hook_active", &mut event.continuing)?;
    Ok(Plan::Hook(HookCall { event, provider }))
}

impl HookCall {
    pub(super) async fn run(self, member: &Client) -> Result<Value> {
        let output = match self.find(member).await? {
            Some(client) => self.event.respond(|request| client.call(request)).await?,
            // A session opened here would have a key that the model never sees, so it opens its own.
            None if self.event.moment == Some(Moment::Start) => Some(self.event.output(format!(
                "This conversation's native_session_id, for relay_open, is {}.",
                echo(&self.event.native_id)
            ))),
            None => None,
        };
        Ok(output.unwrap_or_else(|| json!({})))
    }

    /// The conversation's session, under whichever of the client's names the model opened it.
    async fn find(&self, member: &Client) -> Result<Option<Client>> {
        let given = self.provider.as_deref();
        let meant = |dialect: &&Dialect| given.is_none_or(|name| name.parse() == Ok(**dialect));
        let known = Dialect::ALL.iter().filter(meant).flat_map(|dialect| dialect.names());
        let harnesses: Vec<&str> = given.into_iter().chain(known.copied()).collect();
        for harness in harnesses {
            let client = member
                .attach(Open::new(harness, &self.event.native_id))
                .map_err(crate::Error::for_the_wire)?;
            if client.call(Identify::new()).await?.session_id.is_some() {
                return Ok(Some(client));
            }
        }
        Ok(None)
    }
}
