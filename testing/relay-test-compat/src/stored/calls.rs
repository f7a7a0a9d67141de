//! Calls that go with a fixture, made with the tokens, keys and ids of its release.

use relay_core::{Request, Secret, Timestamp, blocking::Relay};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Outcome;

/// Calls to make in order.
#[derive(Debug, Deserialize)]
pub struct Calls {
    /// When the fixture was saved.
    pub at: Timestamp,
    /// Each must succeed.
    pub calls: Vec<Call>,
}

/// One call.
#[derive(Debug, Serialize, Deserialize)]
pub struct Call {
    pub(super) workspace: String,
    /// With none, the host calls.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) token: Option<Secret>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) key: Option<Secret>,
    /// What is asked.
    pub request: Request,
    /// What the release answered, if that depends only on what is stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reply: Option<Value>,
}

impl Call {
    /// Makes the call, and gives its reply.
    pub fn make(&self, relay: &Relay) -> Outcome<Value> {
        let team = relay.workspace(&self.workspace)?;
        let client = self.token.as_ref().map_or(team.as_host(), |token| team.with_token(token));
        let client = self.key.as_ref().map_or(client.clone(), |key| client.with_key(key));
        let reply = client.call(self.request.clone());
        Ok(serde_json::to_value(
            reply.map_err(|error| format!("{}: {error}", self.request.name()))?,
        )?)
    }
}

impl Calls {
    /// Makes every call, and fills in the replies that are wanted.
    pub(super) fn record(&mut self, relay: &Relay) -> Outcome {
        for call in &mut self.calls {
            let reply = call.make(relay)?;
            call.reply = call.reply.is_some().then_some(reply);
        }
        Ok(())
    }

    /// One call to a line.
    pub(super) fn to_json(&self) -> Outcome<String> {
        let calls = self.calls.iter().map(serde_json::to_string).collect::<Result<Vec<_>, _>>()?;
        Ok(format!(
            "{{\"at\":{},\"calls\":[\n{}\n]}}\n",
            serde_json::to_string(&self.at)?,
            calls.join(",\n")
        ))
    }
}
