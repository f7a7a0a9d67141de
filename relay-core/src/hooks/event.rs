//! What a client tells its hook.

use std::io::{self, Read};

use relay_protocol::{Error, Obstacle, Open, WorkspaceId};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    Dialect, Moment,
    background::{self, ListedTask},
    edits,
};
use crate::{Result, render, text::first_chars};

/// As much of a reply as is reported to the session's watchers.
const TEXT_CHARS: usize = 2_000;

/// One run of a hook.
#[derive(Clone, Debug, PartialEq)]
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
    /// The folder that the agent, or its tool, is in.
    pub folder: Option<String>,
    /// The folder that the conversation started in, if the event says.
    pub starting_folder: Option<String>,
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
    /// The client's id for that use of the tool, or for the one that starts a subagent.
    pub call_id: Option<String>,
    /// In a subagent of Cursor's, the call that started it. `native_id` is then the subagent's own,
    /// until a host that has seen that call moves it to `subagent`.
    pub parent_call_id: Option<String>,
    /// The tool's arguments as JSON, if it is one of the relay's.
    pub relay_arguments: Option<String>,
    /// The command line, if the tool is a shell.
    pub command: Option<String>,
    /// How many milliseconds ago that command started, if the host has found `files` by watching it.
    pub within_ms: Option<u32>,
    /// Claims on the same files that the host has found in other workspaces.
    pub elsewhere: Vec<(WorkspaceId, Obstacle)>,
    /// The client's permission mode.
    pub mode: Option<String>,
    /// The start of the last reply, the error, the request for permission or the user's prompt.
    /// A prompt is only searched for the names of paired relays, and is never stored.
    pub text: Option<String>,
    /// Whether the prompt is the relay's own wake or continuation, and not the user's.
    pub prompted_by_relay: bool,
    /// The files that the tool changes, as the client names them: whole paths, or from `folder`.
    pub files: Vec<String>,
    /// The same files as claims name them. They are taken from `folder`, so a host that knows
    /// where the top of the checkout is should set them itself.
    pub resources: Vec<String>,
    /// The label of the checkout that `folder` is in, if the host has set it.
    pub checkout: Option<String>,
    /// The branch of that checkout.
    pub branch: Option<String>,
    /// What tells the files' checkout from every other. Until the host sets it, sessions that
    /// change one file are not told of each other.
    pub checkout_id: Option<String>,
    /// Whether the prompt is a wake and nothing more.
    pub(super) is_wake: bool,
    /// Whether the conversation ends in a clear, so that the next takes over all that it holds.
    pub(super) is_handed_on: bool,
    /// Whether a stop hook can add context. Blocking the stop, which is the other way, shows as an error.
    pub(super) takes_context_at_stop: bool,
    /// The background tasks, if the client has listed them.
    pub(super) background: Option<Vec<ListedTask>>,
    /// The background tasks that the prompt is about, which then is not the user's.
    pub(super) ended_tasks: Vec<ListedTask>,
}

/// Tool results are skipped as they stream by, so their size does not matter. Free text is read
/// raw, so that half a character in it cannot spoil the event.
#[derive(Deserialize)]
struct Fields {
    session_id: Option<String>,
    /// Cursor's name for it.
    conversation_id: Option<String>,
    hook_event_name: String,
    cwd: Option<String>,
    /// Where Codex started. Its `cwd` is the tool's own.
    workspace_cwd: Option<String>,
    workspace_roots: Option<Vec<String>>,
    transcript_path: Option<String>,
    prompt_id: Option<String>,
    agent_type: Option<String>,
    is_interrupt: Option<bool>,
    loop_count: Option<u32>,
    status: Option<Box<RawValue>>,
    tool_input: Option<Box<RawValue>>,
    source: Option<String>,
    reason: Option<Box<RawValue>>,
    stop_hook_active: Option<bool>,
    agent_id: Option<String>,
    tool_name: Option<String>,
    tool_use_id: Option<String>,
    tool_call_id: Option<String>,
    parent_tool_call_id: Option<String>,
    parent_conversation_id: Option<String>,
    /// Cursor's name for `error`.
    error_message: Option<Box<RawValue>>,
    permission_mode: Option<String>,
    notification_type: Option<String>,
    prompt: Option<Box<RawValue>>,
    last_assistant_message: Option<Box<RawValue>>,
    prompt_response: Option<Box<RawValue>>,
    error: Option<Box<RawValue>>,
    message: Option<Box<RawValue>>,
    background_tasks: Option<Box<RawValue>>,
}

impl Fields {
    /// On Windows, Cursor puts one or two byte-order marks first.
    fn read(mut input: impl Read) -> io::Result<Self> {
        let mut first = [0];
        input.read_exact(&mut first)?;
        while "\u{feff}".as_bytes().contains(&first[0]) {
            input.read_exact(&mut first)?;
        }
        let mut json = serde_json::Deserializer::from_reader(first.chain(input));
        Ok(Self::deserialize(&mut json)?)
    }

    /// What the event means, where its name alone would mislead.
    fn moment(&self, named: Moment) -> Option<Moment> {
        const WAITS: [&str; 4] =
            ["permission_prompt", "agent_needs_input", "elicitation_dialog", "ToolPermission"];
        let is_wait = self.notification_type.as_deref().is_none_or(|kind| WAITS.contains(&kind));
        match (named, whole(self.status.clone()).as_deref()) {
            _ if !is_wait => None,
            // It is Claude Code's compaction.
            (Moment::SubagentStop, _) if self.agent_type.as_deref() == Some("") => None,
            (Moment::AfterTool, _) if self.is_interrupt == Some(true) => Some(Moment::Interrupt),
            (Moment::Stop, Some("aborted")) => Some(Moment::Interrupt),
            (Moment::Stop, Some("error")) => Some(Moment::Failure),
            _ => Some(named),
        }
    }

    /// Codex's review has no `agent_id`, and shows only in writing to another thread's rollout.
    fn subagent(&self, event: &HookEvent) -> Option<String> {
        let file = self.transcript_path.as_deref().and_then(|path| path.rsplit(['/', '\\']).next());
        let rollout =
            file.filter(|file| event.dialect == Dialect::Codex && file.starts_with("rollout-"));
        let of_another = rollout.filter(|file| !file.contains(&event.native_id));
        self.agent_id.clone().filter(|id| !id.is_empty()).or(of_another.map(str::to_owned))
    }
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
            starting_folder: None,
            replaces: false,
            cleared: false,
            continuing: false,
            subagent: None,
            tool: None,
            call_id: None,
            parent_call_id: None,
            relay_arguments: None,
            command: None,
            within_ms: None,
            elsewhere: Vec::new(),
            mode: None,
            text: None,
            prompted_by_relay: false,
            files: Vec::new(),
            resources: Vec::new(),
            checkout: None,
            branch: None,
            checkout_id: None,
            is_wake: false,
            is_handed_on: false,
            takes_context_at_stop: matches!(dialect, Dialect::Opencode | Dialect::Pi),
            background: None,
            ended_tasks: Vec::new(),
        }
    }

    /// Reads the JSON object that a client writes to its hook, without waiting for the input to end.
    pub fn read(dialect: Dialect, input: impl io::Read) -> Result<Self> {
        let fields = Fields::read(input)
            .map_err(|cause| Error::invalid("event", format_args!("cannot be read: {cause}")))?;
        let ids = [&fields.parent_conversation_id, &fields.conversation_id, &fields.session_id];
        let native_id = ids.into_iter().flatten().find(|id| !id.is_empty());
        let native_id = native_id.ok_or_else(|| Error::invalid("event", "has no session_id"))?;
        let mut event = Self::new(dialect, &fields.hook_event_name, native_id);
        event.moment = event.moment.and_then(|named| fields.moment(named));
        event.subagent = fields.subagent(&event);
        event.read_tool(&fields);
        event.replaces = event.moment == Some(Moment::Start)
            && fields.source.as_ref().is_some_and(|source| source != "startup");
        event.cleared = event.replaces && fields.source.is_some_and(|source| source == "clear");
        event.is_handed_on = whole(fields.reason).as_deref() == Some("clear")
            && !matches!(dialect, Dialect::Codex | Dialect::Opencode);
        event.background = fields.background_tasks.and_then(|list| background::read(&list));
        event.continuing = fields.stop_hook_active == Some(true) || fields.loop_count > Some(0);
        event.mode = fields.permission_mode;
        // Every Claude Code that numbers its prompts is new enough.
        event.takes_context_at_stop |= dialect == Dialect::Claude && fields.prompt_id.is_some();

        let prompt = whole(fields.prompt).unwrap_or_default();
        event.prompted_by_relay = render::is_own(&prompt);
        event.is_wake = event.subagent.is_none() && render::is_wake(&prompt);
        event.ended_tasks = background::ended(&prompt);
        let is_users = event.moment == Some(Moment::Prompt)
            && !(prompt.is_empty() || event.prompted_by_relay)
            && event.ended_tasks.is_empty();
        let texts =
            [fields.last_assistant_message, fields.prompt_response, fields.error, fields.message];
        let text = texts.into_iter().find_map(whole).or(is_users.then_some(prompt));
        let text = if event.moment != Some(Moment::AfterTool) { text } else { None };
        event.text = text.map(|text| start_of(&text).to_owned());
        if event.moment == Some(Moment::NeedsInput) && event.text.is_none() {
            event.text = event.tool.as_ref().map(|tool| format!("It asks to use {tool}."));
        }
        Ok(event)
    }

    /// The tool, the folder that it runs in, and what it is to do there.
    fn read_tool(&mut self, fields: &Fields) {
        let mut starts = fields.workspace_cwd.iter().chain(fields.workspace_roots.iter().flatten());
        self.starting_folder = starts.find(|it| !it.is_empty()).cloned();
        self.folder =
            fields.cwd.clone().filter(|it| !it.is_empty()).or(self.starting_folder.clone());
        self.tool.clone_from(&fields.tool_name);
        self.call_id = fields.tool_use_id.clone().or(fields.tool_call_id.clone());
        self.parent_call_id = fields.parent_tool_call_id.clone().filter(|id| !id.is_empty());

        let tool = fields.tool_name.as_deref().unwrap_or_default();
        let input = fields.tool_input.as_deref();
        let has_failed = fields.error.is_some() || fields.error_message.is_some();
        if self.dialect.shell_tools().contains(&tool) {
            self.command = Some(input.and_then(edits::command).unwrap_or_default());
        } else if self.dialect.edit_tools().contains(&tool) && !has_failed {
            self.files = input.map(edits::files).unwrap_or_default();
            let resource = |file: &String| edits::resource(file, self.folder.as_deref());
            self.resources = self.files.iter().map(resource).collect();
        } else if self.relay_tool().is_some() {
            self.relay_arguments = input.map(|input| input.get().to_owned());
        }
    }

    /// The tool's own name, if it is one of the relay's. Each client puts something before that.
    pub fn relay_tool(&self) -> Option<&str> {
        let tool = self.tool.as_deref()?;
        let (before, _) = tool.rsplit_once("relay_")?;
        let is_ours = before.ends_with("__") || before == "relay_" || before == "MCP:";
        is_ours.then(|| &tool[before.len()..])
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
