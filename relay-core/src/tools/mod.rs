//! The relay as tools for a model: their schemas, and calls with arguments as models send them.
//!
//! A client that is a session is **bound**: the host knows the conversation, and no key appears in
//! any schema, argument or result. A client that is only a member is **keyed**: `relay_open`
//! returns a `session_key`, which every other tool takes.
//!
//! ```
//! use relay_core::{Open, blocking::Relay};
//! use serde_json::json;
//!
//! let team = Relay::new(relay_store_memory::MemoryStore::new()).workspace("shop")?;
//! let me = team.attach(Open::new("my-harness", "conversation-1"))?;
//! assert!(me.tools().iter().any(|tool| tool.name == "relay_check"));
//!
//! let output = me.call_tool("relay_check", json!({"task": "Split the auth module"}));
//! assert_eq!(output.into_result()?["result"]["task"], "Split the auth module");
//! # Ok::<(), relay_core::Error>(())
//! ```

mod arguments;
mod conversation;
mod hook;
mod instructions;
mod pages;
mod running;
mod sets;
pub(crate) mod small;
pub(crate) mod spec;

use std::fmt;

pub use instructions::{INSTRUCTIONS, instructions};
use relay_protocol::{Identify, Role};
use serde_json::{Value, json};
pub use sets::{Tool, ToolSet};
use spec::{Mode, Spec};

use crate::{Client, Result, features, run::SessionSource};

/// Whether a call may wait for something, and so not finish soon by itself.
pub fn may_wait(name: &str, arguments: &Value) -> bool {
    matches!(name, "relay_wait" | "relay_ask") || arguments.get("timeout_seconds").is_some()
}

fn whole_tools() -> impl Iterator<Item = &'static Spec> {
    features::ALL.iter().flat_map(|feature| feature.tools).chain([&hook::TOOL])
}

/// What a tool call returned. `Display` gives the text for the model, success or not.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct ToolOutput(Result<Value>);

impl ToolOutput {
    /// Whether the call was refused or failed.
    pub fn is_error(&self) -> bool {
        self.0.is_err()
    }

    /// The JSON object for the model. An error says that it is one, since clients may not.
    pub fn to_json(&self) -> Value {
        self.0.clone().unwrap_or_else(|error| {
            let mut object = json!(error);
            object["is_error"] = true.into();
            object
        })
    }

    /// The result, or the typed error.
    pub fn into_result(self) -> Result<Value> {
        self.0
    }
}

impl From<Result<Value>> for ToolOutput {
    fn from(result: Result<Value>) -> Self {
        Self(result)
    }
}

impl fmt::Display for ToolOutput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_json().fmt(f)
    }
}

impl Client {
    /// The same client, offering these sets of tools.
    pub fn with_tools(&self, sets: impl IntoIterator<Item = ToolSet>) -> Self {
        let mut client = self.clone();
        client.tool_sets = Some(sets.into_iter().collect());
        client
    }

    /// The same client, offering only these of its sets' tools or, with no sets chosen, of all.
    pub fn only_tools(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let mut client =
            self.with_tools(self.chosen_tools().unwrap_or(ToolSet::ALL).iter().copied());
        let offered: Vec<_> = client.specs().map(|spec| spec.name).collect();
        let find = |name: &str| {
            let found = offered.iter().copied().find(|offered| *offered == name);
            found.ok_or_else(|| arguments::unknown("tool", name, offered.iter().copied()))
        };
        client.tool_names =
            Some(names.into_iter().map(|name| find(name.as_ref())).collect::<Result<_>>()?);
        Ok(client)
    }

    /// The sets that [`with_tools`](Self::with_tools) chose, if it was called.
    pub fn chosen_tools(&self) -> Option<&[ToolSet]> {
        self.tool_sets.as_deref()
    }

    /// What a model should know before it uses this client's tools.
    pub fn instructions(&self) -> String {
        let all = instructions(self.chosen_tools().unwrap_or(ToolSet::DEFAULT));
        let Some(names) = &self.tool_names else { return all };
        let is_offered = |word: &str| !word.starts_with("relay_") || names.contains(&word);
        let fits =
            |line: &&str| line.split(|c: char| !c.is_alphabetic() && c != '_').all(is_offered);
        Vec::from_iter(all.lines().filter(fits)).join("\n")
    }

    /// The tools to show a model, without those that this caller could never use.
    pub async fn tools(&self) -> Vec<Tool> {
        // If the store cannot say, the calls themselves will explain why.
        let identity = self.with_source(SessionSource::None, None).call(Identify::new()).await;
        let member = identity.ok().and_then(|identity| identity.member);
        let may_invite = member.is_none_or(|member| member.role >= Role::Admin);
        let usable = self.specs().filter(|spec| may_invite || spec.name != "relay_invite");
        usable.map(|spec| spec.describe(self.mode())).collect()
    }

    /// Runs a tool under the same rules as [`call`](Self::call).
    ///
    /// A name that is not offered is `invalid`, with `tool` as the field at fault.
    pub async fn call_tool(&self, name: &str, arguments: Value) -> ToolOutput {
        ToolOutput(match self.specs().find(|spec| spec.name == name) {
            Some(spec) if spec.set == ToolSet::Small => {
                Box::pin(small::run(self, spec, self.mode(), arguments)).await
            }
            Some(spec) => running::run(self, spec, self.mode(), arguments).await,
            None => Err(arguments::unknown("tool", name, self.specs().map(|spec| spec.name))),
        })
    }

    fn mode(&self) -> Mode {
        if matches!(*self.source(), SessionSource::None) { Mode::Keyed } else { Mode::Bound }
    }

    fn specs(&self) -> impl Iterator<Item = &'static Spec> {
        let chosen = self.chosen_tools().unwrap_or(ToolSet::DEFAULT);
        let keyed = self.mode() == Mode::Keyed;
        let has_small = chosen.contains(&ToolSet::Small);
        // With no session, a model has to open one.
        let is_needed =
            |spec: &Spec| has_small && keyed && matches!(spec.name, "relay_open" | "relay_hook");
        let mut offered: Vec<_> =
            whole_tools().filter(|spec| chosen.contains(&spec.set) || is_needed(spec)).collect();
        offered.sort_by_key(|spec| spec.set as u8);
        if has_small {
            let is_new = |small: &&Spec| offered.iter().all(|whole| whole.name != small.name);
            offered.extend(Vec::from_iter(small::ALL.iter().filter(is_new)));
        }
        if let Some(names) = &self.tool_names {
            offered.retain(|spec| names.contains(&spec.name));
        }
        let known = self.conversation.as_ref().is_some_and(|open| open.native_id.is_some());
        offered.into_iter().filter(move |spec| match spec.name {
            "relay_open" => keyed || known,
            "relay_hook" => keyed,
            _ => true,
        })
    }
}
