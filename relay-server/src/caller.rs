//! One caller, whether its relay is in this process or behind a server.

use std::time::Duration;

use relay_core::{
    Client, Command, Result, Waited,
    tools::{Tool, ToolOutput},
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A client of a relay, for code that should not care where the relay is.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Caller {
    /// A client over a store that this process opened.
    Local(Client),
}

impl Caller {
    /// See [`Client::call`].
    pub async fn call<C: Command>(&self, command: C) -> Result<C::Reply> {
        match self {
            Self::Local(client) => client.call(command).await,
        }
    }

    /// See [`Client::wait`].
    pub async fn wait(&self, timeout: Duration) -> Result<Waited> {
        match self {
            Self::Local(client) => client.wait(timeout).await,
        }
    }

    /// See [`Client::tools`].
    pub async fn tools(&self) -> Result<Vec<ListedTool>> {
        match self {
            Self::Local(client) => Ok(client.tools().await.into_iter().map(Into::into).collect()),
        }
    }

    /// See [`Client::call_tool`].
    pub async fn call_tool(&self, name: &str, arguments: Value) -> ToolOutput {
        match self {
            Self::Local(client) => client.call_tool(name, arguments).await,
        }
    }
}

impl From<Client> for Caller {
    fn from(client: Client) -> Self {
        Self::Local(client)
    }
}

/// A [`Tool`] that owns its text, since it may have come from a server of another version.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ListedTool {
    /// Its name.
    pub name: String,
    /// What it is for.
    pub description: String,
    /// A flat JSON Schema object, with no unions or references.
    pub input_schema: Value,
    /// Whether it can end something that cannot be started again.
    pub destructive: bool,
}

impl From<Tool> for ListedTool {
    fn from(Tool { name, description, input_schema, destructive, .. }: Tool) -> Self {
        Self { name: name.into(), description: description.into(), input_schema, destructive }
    }
}
