//! The generator that knows no rule: any tool, with arguments guessed from its schema.
//!
//! It reaches what no one thought to script, and covers a new tool without being told of it.

use std::{sync::LazyLock, time::Duration};

use proptest::{prelude::*, sample::select};
use relay_core::{
    Enrol, ErrorCode, Invite, Open, Prune, Relay, Response, Revoke,
    tools::{Tool, ToolSet},
};
use relay_store_memory::MemoryStore;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Agent, claims::RESOURCES, pick};
use crate::history::{Action, Caller};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum FreeOp {
    /// Calls a tool, with arguments that these bytes choose.
    Tool(String, Vec<u8>),
    /// Makes a typed call that the model does not know.
    Command(u8, u8),
    /// Prunes all that is older than this many days, as the host.
    Prune(u8),
    /// Becomes an agent of this member.
    Join(u8),
    Revoke(u8),
    Invite,
    /// Long enough for sessions to go silent and for a provisional workspace to be abandoned.
    SleepDays(u8),
}

static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
    let workspace = Relay::new(MemoryStore::new()).workspace("tools");
    let client = workspace.and_then(|workspace| workspace.attach(Open::new("sim", "tools")));
    let all = |client: relay_core::Client| client.with_tools(ToolSet::ALL.iter().copied());
    client.map(|client| relay_core::blocking::block_on(all(client).tools())).unwrap_or_default()
});

/// Every id that any reply has held.
#[derive(Default)]
pub(super) struct Seen(Vec<String>);

impl Seen {
    pub(super) fn collect_ids(&mut self, field: &str, value: &Value) {
        match value {
            Value::String(id) if field.ends_with("id") && !self.0.contains(id) => {
                self.0.push(id.clone());
            }
            Value::Array(items) => {
                for item in items {
                    self.collect_ids(field, item);
                }
            }
            Value::Object(fields) => {
                for (name, item) in fields {
                    self.collect_ids(name, item);
                }
            }
            _ => {}
        }
    }

    pub(super) fn pick(&self, prefix: &str, nth: u8) -> Option<&String> {
        pick(self.0.iter().rev().filter(|id| id.starts_with(prefix)), nth)
    }
}

impl FreeOp {
    pub(super) fn strategy() -> impl Strategy<Value = Self> {
        // A tool is drawn once for each of its operations.
        let operations = |tool: &'static Tool| {
            let listed = tool.input_schema["properties"]["operation"]["enum"].as_array();
            vec![tool.name.as_str(); listed.map_or(1, Vec::len)]
        };
        let tools = select(TOOLS.iter().flat_map(operations).collect::<Vec<_>>());
        (0..32u8, tools, any::<[u8; 12]>()).prop_map(|(kind, tool, draws)| match kind {
            20 => Self::Join(draws[0] % 2),
            21 => Self::Revoke(draws[0]),
            22 => Self::Invite,
            23 => Self::SleepDays(draws[0] % 40),
            24 | 25 => Self::Prune(draws[0] % 3),
            26.. => Self::Command(draws[0], draws[1]),
            _ => Self::Tool(tool.to_owned(), draws.into()),
        })
    }

    pub(super) async fn perform(&self, agent: &Agent<'_>) {
        match self {
            Self::Tool(name, draws) => {
                if let Some(tool) = TOOLS.iter().find(|tool| tool.name == *name) {
                    call_tool(agent, tool, draws).await;
                }
            }
            Self::Command(nth, draw) => super::unmodelled::perform(agent, *nth, *draw).await,
            Self::Prune(days) => {
                agent.send_as(Caller::Host, Prune::new(86_400 * u32::from(*days))).await;
            }
            Self::Join(nth) => {
                let enrol =
                    Enrol::new(format!("guest {nth}")).tokens(true).request_id(format!("e{nth}"));
                if let Ok(Response::Enrol(enrolled)) = agent.call(Caller::Host, enrol.into()).await
                {
                    agent.knowledge().ids.0.push(enrolled.member.id.to_string());
                    let mut own = agent.own();
                    own.member = Some(enrolled.member.id);
                    own.via = super::Via::Conversation(*nth);
                }
            }
            Self::Revoke(nth) => {
                let member = agent.knowledge().ids.pick("mem_", *nth).cloned().unwrap_or_default();
                agent.send_as(Caller::Person, Revoke::new(member)).await;
            }
            Self::Invite => agent.send_as(Caller::Person, Invite::new().request_id("i")).await,
            Self::SleepDays(days) => {
                agent.node.sleep(Duration::from_secs(86_400 * u64::from(*days))).await;
            }
        }
    }
}

/// Calls a tool as a model would, mending whichever argument the refusal names.
async fn call_tool(agent: &Agent<'_>, tool: &'static Tool, draws: &[u8]) {
    const MENDS: usize = 6;

    let mut draws = draws.iter().copied().cycle();
    let mut draw = move || draws.next().unwrap_or(0);
    let Some(properties) = tool.input_schema["properties"].as_object() else { return };
    let required = tool.input_schema["required"].as_array().map_or(&[][..], Vec::as_slice);
    let mut arguments = Map::new();
    for (field, schema) in properties {
        if required.contains(&json!(field)) || draw() % 6 == 5 {
            arguments.insert(field.clone(), guess(agent, field, schema, draw()));
        }
    }
    for _ in 0..MENDS {
        // The tools would move a shared client to another session, and the history would not know.
        let caller = match agent.caller() {
            Caller::Session { .. } => Caller::Conversation(agent.conversation()),
            caller => caller,
        };
        let Ok((client, caller)) = agent.client(caller) else { return };
        let client = client.with_tools(ToolSet::ALL.iter().copied());
        let call = agent.begin(caller, Action::Tool(&tool.name, json!(arguments))).await;
        let result = client.call_tool(&tool.name, json!(arguments)).await.into_result();
        agent.end(call, result.clone());
        let field = match &result {
            Ok(reply) => return agent.knowledge().ids.collect_ids("", reply),
            Err(error) if error.code() == ErrorCode::Invalid => error.details().field.as_ref(),
            Err(error) => return super::teams::learn_from_refusal(agent, error),
        };
        let Some((field, schema)) = field.and_then(|field| properties.get_key_value(field)) else {
            return;
        };
        if arguments.remove(field).is_none() {
            arguments.insert(field.clone(), guess(agent, field, schema, draw()));
        }
    }
}

fn guess(agent: &Agent<'_>, field: &str, schema: &Value, draw: u8) -> Value {
    if let Some(choices) = schema["enum"].as_array() {
        return pick(choices, draw).cloned().unwrap_or_default();
    }
    match schema["type"].as_str() {
        Some("boolean") => json!(draw % 2 == 1),
        Some("integer" | "number") => json!(pick([1, 2, 0, 5, 3, 60, 90, 1_440], draw)),
        Some("array") => {
            let item = |nth: u8| guess(agent, field, &schema["items"], draw.wrapping_add(nth));
            (0..=draw % 2).map(item).collect()
        }
        Some("object") if field == "attachments" => {
            json!({"name": "log", "text": guess_text(agent, "text", draw)})
        }
        _ => json!(guess_text(agent, field, draw)),
    }
}

fn guess_text(agent: &Agent<'_>, field: &str, draw: u8) -> Option<String> {
    let seen = |prefix: &str| agent.knowledge().ids.pick(prefix, draw).cloned();
    match field {
        "request_id" => Some(format!("t{}", draw % 32)),
        "resource" | "resources" => pick(RESOURCES, draw).map(str::to_owned),
        "native_session_id" | "handle" => Some(format!("c{}", draw % 4)),
        "target_member_id" => seen("mem_"),
        "task_id" => seen("tsk_"),
        "after" => seen("job_"),
        "thread_id" => seen("msg_"),
        "event_id" | "event_ids" | "supersedes" | "withdraws" => seen("msg_"),
        "to" | "from" | "parent" | "exclude" => Some(agent.peer(draw).to_string()),
        _ if field.contains("session") => Some(agent.peer(draw).to_string()),
        "question_id" => seen(if draw < 192 { "msg_" } else { "uq_" }),
        "at" => Some((agent.node.now() + Duration::from_secs(draw.into())).to_string()),
        _ if field.ends_with("_id") => seen(&field[..2]),
        _ if draw % 8 == 7 => {
            agent.knowledge().newest_key().map(|key| format!("use {}", key.expose()))
        }
        _ => pick(["schema", "login page", "é\u{301}\n\"</x>", "all"], draw).map(str::to_owned),
    }
}
