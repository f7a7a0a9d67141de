//! What the JSON API's two ends agree on, beyond the commands themselves.

use relay_core::{Error, Open, Result, tools::Tool};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::{Host, Url};

/// The header that names a session by its key.
pub(crate) const SESSION_KEY: &str = "relay-session-key";
/// Under the 60 seconds after which common proxies give up on a response.
pub(crate) const MAX_WAIT_SECONDS: f64 = 50.0;

/// One command.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "http", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct CallBody {
    /// The command's name.
    pub command: String,
    /// The command's arguments.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arguments: Option<Value>,
    /// The native conversation whose session makes the call. It is opened at first use.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conversation: Option<Open>,
    /// For a command that can wait, such as `poll` or `take_job`: for how long, at most 50.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wait_seconds: Option<f64>,
}

/// A call of one tool or, without a name, a request for the list.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "http", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct ToolBody {
    /// The tool's name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The tool's arguments, as the model sent them.
    #[serde(default)]
    pub arguments: Value,
    /// The native conversation to bind the tools to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conversation: Option<Open>,
    /// The sets of tools to offer, in place of the server's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sets: Option<Vec<String>>,
}

/// The tools that a caller is offered.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "http", derive(schemars::JsonSchema))]
pub(crate) struct ToolList {
    /// In the order in which a model is shown them. Each has `name`, `description`, `input_schema`
    /// and `destructive`.
    #[cfg_attr(feature = "http", schemars(with = "Vec<serde_json::Map<String, Value>>"))]
    pub tools: Vec<Tool>,
}

/// Reads a web address. No error repeats it, since it may hold a secret.
pub(crate) fn web_address(field: &str, text: &str) -> Result<Url> {
    let url = Url::parse(text.trim())
        .map_err(|error| Error::invalid(field, format_args!("is not a URL: {error}")))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(Error::invalid(field, "must start with http:// or https://"));
    }
    if !url.username().is_empty() || url.password().is_some() || url.query().is_some() {
        return Err(Error::invalid(field, "takes no user, password or query"));
    }
    Ok(url)
}

pub(crate) fn is_loopback(host: &Host) -> bool {
    match host {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    }
}
