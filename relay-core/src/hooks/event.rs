//! What a client tells its hook.

use std::io;

use relay_protocol::{Error, Open};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    Dialect, Moment,
    background::{self, ListedTask},
};
use crate::{Result, render, text::first_chars};

/// As much of a reply as is reported to the session's watchers.
const TEXT_CHARS: usize = 2_000;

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
    /// Whether it starts because the user cleared the last, whose session it should then be handed.
    pub cleared: bool,
    /// Whether the turn is already going on because a stop hook asked.
    pub continuing: bool,
    /// The subagent that the event comes from.
    pub subagent: Option<String>,
    /// The tool that it is about.
    pub tool: Option<String>,
    /// The client's permission mode.
    pub mode: Option<String>,
    /// The start of the last reply, the error, the request for permission or the user's prompt.
    /// A prompt is only searched for the names of paired relays, and is never stored.
    pub text: Option<String>,
    /// Whether the prompt is the relay's own wake or continuation, and not the user's.
    pub prompted_by_relay: bool,
    /// The background tasks, if the client has listed them.
    pub(super) background: Option<Vec<ListedTask>>,
}

/// Tool results are skipped as they stream by, so their size does not matter. Free text is read
/// raw, so that half a character in it cannot spoil the event.
#[derive(Deserialize)]
struct Fields {
    session_id: String,
    hook_event_name: String,
    cwd: Option<String>,
    source: Option<String>,
    stop_hook_active: Option<bool>,
    agent_id: Option<String>,
    tool_name: Option<String>,
    permission_mode: Option<String>,
    notification_type: Option<String>,
    prompt: Option<Box<RawValue>>,
    last_assistant_message: Option<Box<RawValue>>,
    prompt_response: Option<Box<RawValue>>,
    error: Option<Box<RawValue>>,
    message: Option<Box<RawValue>>,
    background_tasks: Option<Box<RawValue>>,
}

impl HookEvent {
    /// An event of the main conversation that says nothing more.
    pub fn new(dialect: Dialect, name: impl Into<String>, native_id: impl Into<String>) -> Self {
        let name = name.into();
        let native_id = native_id.into();
        Self {
            dialect,
            moment: dialect.moment(&name),
            name,
            native_id,
            folder: None,
            replaces: false,
            cleared: false,
            continuing: false,
            subagent: None,
            tool: None,
            mode: None,
            text: None,
            prompted_by_relay: false,
            background: None,
        }
    }

    /// Reads the JSON object that a client writes to its hook, without waiting for the input to end.
    pub fn read(dialect: Dialect, input: impl io::Read) -> Result<Self> {
        let fields = Fields::deserialize(&mut serde_json::Deserializer::from_reader(input))
            .map_err(|cause| Error::invalid("event", format_args!("cannot be read: {cause}")))?;
        let mut event = Self::new(dialect, fields.hook_event_name, fields.session_id);
        event.replaces = event.moment == Some(Moment::Start)
            && fields.source.as_ref().is_some_and(|source| source != "startup");
        event.cleared = event.replaces && fields.source.is_some_and(|source| source == "clear");
        event.background = fields.background_tasks.and_then(|list| background::read(&list));
        event.folder = fields.cwd.filter(|folder| !folder.is_empty());
        event.continuing = fields.stop_hook_active.unwrap_or(false);
        event.subagent = fields.agent_id.filter(|id| !id.is_empty());
        event.tool = fields.tool_name;
        event.mode = fields.permission_mode;
        let prompt = whole(fields.prompt);
        event.prompted_by_relay = prompt.as_deref().is_some_and(render::is_own);
        let is_users = event.moment == Some(Moment::Prompt) && !event.prompted_by_relay;
        let texts =
            [fields.last_assistant_message, fields.prompt_response, fields.error, fields.message];
        let text = texts.into_iter().find_map(whole).or(prompt.filter(|_| is_users));
        event.text = text.map(|text| start_of(&text).to_owned());
        if fields.notification_type.is_some_and(|kind| kind != "permission_prompt") {
            event.moment = None;
        }
        Ok(event)
    }

    /// The conversation to [attach](crate::Client::attach) to. Add its checkout and process, if
    /// they are known.
    pub fn conversation(&self) -> Open {
        Open::new(self.dialect.harness(), &self.native_id).manages_life_cycle(true)
    }
}

pub(super) fn whole(field: Option<Box<RawValue>>) -> Option<String> {
    crate::json::parse(field?.get())
}

/// Cuts between words, since the redactor would not know half a secret.
pub(super) fn start_of(text: &str) -> &str {
    let start = first_chars(text, TEXT_CHARS);
    if start.len() == text.len() {
        text
    } else {
        start.trim_end_matches(|c: char| !c.is_whitespace())
    }
}
