//! Telling who makes a request.

use std::future::ready;

use relay_core::{Client, Result, tools::ToolSet};
use rmcp::{RoleServer, service::RequestContext};
use serde_json::{Map, Value};

use crate::Caller;

/// What an MCP request says about where it comes from.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Incoming {
    /// The request's `_meta`.
    pub meta: Map<String, Value>,
    /// The name that the client program gave, such as `codex-mcp-client`.
    pub client_name: Option<String>,
    /// The tool that is called, or `None` when tools are listed. Clients list them before they
    /// name a conversation, and listing opens no session, so any attached client will do for that.
    pub tool: Option<String>,
    /// That tool's arguments, as the client sent them.
    pub arguments: Value,
}

impl Incoming {
    pub(super) fn new(context: &RequestContext<RoleServer>, tool: Option<&str>) -> Self {
        Self {
            meta: context.meta.0.0.clone(),
            client_name: context.client_info().map(|client| client.name),
            tool: tool.map(str::to_owned),
            arguments: Value::Null,
        }
    }

    /// The text under this key of `_meta`, unless it is absent or empty.
    pub fn meta_text(&self, key: &str) -> Option<&str> {
        self.meta.get(key)?.as_str().filter(|text| !text.is_empty())
    }
}

/// Names the caller of each request.
///
/// A [`Client`] or a [`Caller`] resolves to itself, and a closure may stand in where no `await` is
/// needed. Give one conversation clones of one client: it remembers a `relay_close` that left
/// nothing in the store.
pub trait Resolve: Send + Sync + 'static {
    /// The caller. An error is shown to the model as the call's result.
    fn resolve(&self, request: &Incoming) -> impl Future<Output = Result<Caller>> + Send;

    /// The sets that its callers offer, so that the instructions name no other tool.
    fn tool_sets(&self) -> &[ToolSet] {
        ToolSet::DEFAULT
    }

    /// Rewrites a call's arguments with what only this machine knows, such as where a path leads.
    fn localise(&self, _request: &Incoming, _arguments: &mut Value) {}
}

impl<F: Fn(&Incoming) -> Result<Caller> + Send + Sync + 'static> Resolve for F {
    fn resolve(&self, request: &Incoming) -> impl Future<Output = Result<Caller>> + Send {
        ready(self(request))
    }
}

impl Resolve for Caller {
    fn resolve(&self, _: &Incoming) -> impl Future<Output = Result<Caller>> + Send {
        ready(Ok(self.clone()))
    }
}

impl Resolve for Client {
    fn tool_sets(&self) -> &[ToolSet] {
        self.chosen_tools().unwrap_or(ToolSet::DEFAULT)
    }

    fn resolve(&self, _: &Incoming) -> impl Future<Output = Result<Caller>> + Send {
        ready(Ok(self.clone().into()))
    }
}
