//! `relay_hook`: a hook for a client that reaches the relay only over a keyed connection.

use relay_protocol::{Identify, Open, internal::Shape};
use serde_json::{Value, json};

use super::{
    arguments::{Given, echo},
    sets::ToolSet,
    spec::{Spec, plain},
};
use crate::{
    Client, Result,
    hooks::{Dialect, HookEvent, HookMemory, Moment},
};

pub(super) const TOOL: Spec = Spec {
    name: "relay_hook",
    set: ToolSet::Core,
    about: "For your harness's hooks. Do not call it yourself.",
    operations: &[],
    params: &[
        plain("native_session_id").shaped(Shape::Id).required(),
        plain("hook_event_name").shaped(Shape::Id).required(),
        plain("provider").shaped(Shape::Id),
        plain("stop_hook_active").shaped(Shape::Flag),
    ],
};

pub(super) struct HookCall {
    event: HookEvent,
    provider: Option<String>,
}

pub(super) fn read(arguments: &mut Given) -> Result<HookCall> {
    let provider: Option<String> = arguments.take("provider")?;
    let name: String = arguments.take("hook_event_name")?.unwrap_or_default();
    let named = provider.as_ref().and_then(|provider| provider.parse().ok());
    // Failing that, Codex's is the smallest cap, and Claude Code's output has the same shape.
    let only_gemini = Dialect::Codex.moment(&name).is_none();
    let dialect = named.unwrap_or(if only_gemini { Dialect::Gemini } else { Dialect::Codex });
    let native_id: String = arguments.take("native_session_id")?.unwrap_or_default();
    let mut event = HookEvent::new(dialect, name, native_id);
    event.continuing = arguments.take("stop_hook_active")?.unwrap_or_default();
    Ok(HookCall { event, provider })
}

impl HookCall {
    pub(super) async fn run(self, member: &Client) -> Result<Value> {
        let output = match self.find(member).await? {
            Some(client) => {
                self.event
                    .respond_with(&mut HookMemory::unkept(), |request| client.call(request))
                    .await?
            }
            // A session opened here would have a key that the model never sees, so it opens its own.
            // At a start Claude Code has not yet connected its tool servers, so a prompt says it too.
            None if matches!(self.event.moment, Some(Moment::Start | Moment::Prompt)) => {
                Some(self.event.output(format!(
                    "This conversation's native_session_id, for relay_open, is {}.",
                    echo(&self.event.native_id)
                )))
            }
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
