//! Reads one JSON-RPC message, or words the error that its sender is owed.

use relay_core::json::readable;
use rmcp::model::{ClientJsonRpcMessage, ErrorCode, RequestId};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json, value::RawValue};

use super::envelope::{Envelope, Scanner};

/// A message that can be served.
pub(crate) struct Message {
    pub parsed: ClientJsonRpcMessage,
    /// The same, for a reader that takes only bytes.
    #[cfg_attr(not(feature = "http"), expect(dead_code))]
    pub json: Value,
}

/// Why some bytes cannot be served, and who is to be told.
pub(crate) struct Rejection {
    code: ErrorCode,
    cause: String,
    is_batch: bool,
    envelopes: Vec<Envelope>,
}

pub(crate) fn read(bytes: &[u8]) -> Result<Message, Rejection> {
    let text = readable(bytes).map_err(|it| Rejection::of(bytes, format!("a message {it}")))?;
    // A syntax error gives a position, and never quotes what may be a secret.
    let json: Value = serde_json::from_slice(&text).map_err(|cause| {
        let rejection = Rejection::of(bytes, format!("the message is not valid JSON: {cause}"));
        Rejection { code: ErrorCode::PARSE_ERROR, ..rejection }
    })?;
    if let Some(cause) = fault(&json) {
        return Err(Rejection::of(bytes, cause.to_owned()));
    }
    // rmcp takes a request that it cannot read for a notification, which gets no reply.
    let awaits_reply = json.get("id").is_some() && json.get("method").is_some();
    match ClientJsonRpcMessage::deserialize(&json) {
        Ok(parsed) if !awaits_reply || matches!(parsed, ClientJsonRpcMessage::Request(_)) => {
            Ok(Message { parsed, json })
        }
        _ => Err(Rejection::of(bytes, "params do not have the form that MCP gives them".into())),
    }
}

fn fault(message: &Value) -> Option<&'static str> {
    let is_response = message.get("result").is_some() || message.get("error").is_some();
    // A reply to an id that was mended would match no request.
    let is_usable = |id: &Value| {
        RequestId::deserialize(id).is_ok() && !id.as_str().is_some_and(|id| id.contains('\u{fffd}'))
    };
    let params = &message["params"];
    if message.is_array() {
        Some("batches are not served; send each message by itself")
    } else if !message.is_object() {
        Some("a message must be a JSON object")
    } else if message["jsonrpc"] != "2.0" {
        Some("jsonrpc must be \"2.0\"")
    } else if !message.get("id").is_none_or(is_usable) {
        Some("id must be a string of whole characters, or a 64-bit integer")
    } else if !message["method"].is_string() && !is_response {
        Some("method must be a string")
    } else if !params.is_object() && !params.is_null() {
        Some("params must be an object")
    } else if !params["_meta"].is_object() && !params["_meta"].is_null() {
        Some("params._meta must be an object")
    } else {
        None
    }
}

#[derive(Serialize)]
struct ErrorReply<'a> {
    jsonrpc: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a RawValue>,
    error: Value,
}

impl Rejection {
    pub(crate) fn of(bytes: &[u8], cause: String) -> Self {
        let mut scanner = Scanner::default();
        scanner.feed(bytes);
        Self::scanned(scanner, cause)
    }

    pub(super) fn scanned(scanner: Scanner, cause: String) -> Self {
        let is_batch = scanner.is_batch();
        Self { code: ErrorCode::INVALID_REQUEST, cause, is_batch, envelopes: scanner.finish() }
    }

    /// A notification is never answered, and answering a response could start an endless exchange.
    pub(super) fn is_owed_reply(&self) -> bool {
        let is_one_way = |it: &Envelope| it.is_notification() || it.is_response();
        self.envelopes.is_empty() || !self.envelopes.iter().all(is_one_way)
    }

    /// An error for each request, or one without an id if no id could be read.
    ///
    /// Requests that were run together on one line get a line each.
    pub(crate) fn reply(&self) -> String {
        let error = |id| {
            let error = json!({ "code": self.code, "message": self.cause });
            serde_json::to_string(&ErrorReply { jsonrpc: "2.0", id, error }).unwrap_or_default()
        };
        let requests = self.envelopes.iter().filter(|envelope| !envelope.is_response());
        let ids = requests.filter_map(|envelope| envelope.id.as_deref());
        let errors: Vec<String> = ids.map(|id| error(Some(id))).collect();
        if errors.is_empty() {
            error(None)
        } else if self.is_batch {
            format!("[{}]", errors.join(","))
        } else {
            errors.join("\n")
        }
    }
}
