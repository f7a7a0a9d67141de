//! What a client tells its hook.

use std::io;

use relay_protocol::{Error, Open};
use serde::Deserialize;

use super::{Dialect, Moment};
use crate::Result;

/// One run of a hook.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HookEvent {
    /// The client.
    pub dialect: Dialect,
    /// The client's name for the event.
    pub name: String,
    /// What that name means, or `None` for an event that the relay has no use for.
    pub moment: Option<Moment>,
    /// The client's id for the conversation. Inside a subagent it is the parent's.
    pub native_id: String,
    /// The folder that the agent is in.
    pub folder: Option<String>,
    /// Whether the conversation starts in place of the client's last, as after a clear.
    pub replaces: bool,
    /// Whether the turn is already going on because a stop hook asked.
    pub continuing: bool,
    /// The subagent that the event comes from.
    pub subagent: Option<String>,
    /// The tool that it is about.
    pub tool: Option<String>,
}

/// Prompts and tool results are skipped as they stream by, so their size does not matter.
#[derive(Deserialize)]
struct Fields {
    session_id: String,
    hook_event_name: String,
    cwd: Option<String>,
    source: Option<String>,
    stop_hook_active: Option<bool>,
    agent_id: Option<String>,
    tool_name: Option<String>,
}

impl HookEvent {
    /// An event of the main conversation that says nothing more.
    pub fn new(dialect: Dialect, name: impl Into<String>, native_id: impl Into<String>) -> Self {
        let (name, native_id) = (name.into(), native_id.into());
        Self {
            dialect,
            moment: dialect.moment(&name),
            name,
            native_id,
            folder: None,
            replaces: false,
            continuing: false,
            subagent: None,
            tool: None,
        }
    }

    /// Reads the JSON object that a client writes to its hook, without waiting for the input to end.
    pub fn read(dialect: Dialect, input: impl io::Read) -> Result<Self> {
        let fields = Fields::deserialize(&mut serde_json::Deserializer::from_reader(input))
            .map_err(|cause| Error::invalid("event", format_args!("cannot be read: {cause}")))?;
        let mut event = Self::new(dialect, fields.hook_event_name, fields.session_id);
        event.replaces = event.moment == Some(Moment::Start)
            && fields.source.is_some_and(|source| source != "startup");
        event.folder = fields.cwd.filter(|folder| !folder.is_empty());
        event.continuing = fields.stop_hook_active.unwrap_or(false);
        event.subagent = fields.agent_id.filter(|id| !id.is_empty());
        event.tool = fields.tool_name;
        Ok(event)
    }

    /// The conversation to [attach](crate::Client::attach) to. Add its checkout and process, if
    /// they are known.
    pub fn conversation(&self) -> Open {
        Open::new(self.dialect.harness(), &self.native_id).manages_life_cycle(true)
    }
}
