//! JSON-RPC on an agent's standard streams, one bounded message to a line.
//!
//! ACP's own crates turn on `preserve_order` in `serde_json` for the whole program, which would change
//! how the relay beside them writes and fingerprints JSON. So the few messages in use are read here.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    process::{ChildStdin, ChildStdout},
};

use crate::log::Log;

const MAX_LINE_BYTES: usize = 16 << 20;
const METHOD_NOT_FOUND: i64 = -32601;
/// The pause after each stray line once the log is full.
const THROTTLE: Duration = Duration::from_millis(1);

/// A request, a notification or a reply.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Message {
    pub id: Option<Value>,
    pub method: Option<String>,
    pub params: Value,
    pub result: Value,
    pub error: Option<RpcError>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct RpcError {
    pub code: i64,
    pub message: String,
    pub data: Value,
}

/// Why no more can be said.
#[derive(Clone, Copy, Debug)]
pub(super) enum Break {
    Closed,
    TooLong,
}

/// Sending and receiving may each be dropped, and lose nothing.
pub(super) struct Wire {
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    unsent: Vec<u8>,
    line: Vec<u8>,
    requests: u64,
    log: Log,
}

impl Message {
    pub(super) fn is_reply_to(&self, request: u64) -> bool {
        self.method.is_none() && self.id.as_ref().and_then(Value::as_u64) == Some(request)
    }
}

impl Wire {
    pub(super) fn new(input: ChildStdin, output: ChildStdout, log: Log) -> Self {
        Self {
            input,
            output: BufReader::new(output),
            unsent: Vec::new(),
            line: Vec::new(),
            requests: 0,
            log,
        }
    }

    fn queue(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        self.unsent.extend(format!("{message}\n").bytes());
    }

    /// Queues a request, and returns its id.
    pub(super) fn request(&mut self, method: &str, params: Value) -> u64 {
        self.requests += 1;
        self.queue(json!({"id": self.requests, "method": method, "params": params}));
        self.requests
    }

    pub(super) fn notify(&mut self, method: &str, params: Value) {
        self.queue(json!({"method": method, "params": params}));
    }

    pub(super) fn reply(&mut self, id: Value, result: Value) {
        self.queue(json!({"id": id, "result": result}));
    }

    pub(super) fn decline(&mut self, id: Value) {
        self.queue(
            json!({"id": id, "error": {"code": METHOD_NOT_FOUND, "message": "Method not found"}}),
        );
    }

    /// Sends what is queued, and waits for the next message. Any other line goes to the log.
    pub(super) async fn next(&mut self) -> Result<Message, Break> {
        loop {
            // However fast the agent writes, the other workers get their turns.
            tokio::task::coop::consume_budget().await;
            let may_read = self.unsent.len() < MAX_LINE_BYTES;
            let mut room = (&mut self.output).take((MAX_LINE_BYTES - self.line.len()) as u64);
            tokio::select! {
                biased;
                sent = self.input.write(&self.unsent), if !self.unsent.is_empty() => {
                    self.unsent.drain(..sent.map_err(|_| Break::Closed)?);
                    continue;
                }
                read = room.read_until(b'\n', &mut self.line), if may_read => read.map_err(|_| Break::Closed)?,
            };
            if self.line.last() != Some(&b'\n') {
                return Err(if self.line.len() >= MAX_LINE_BYTES {
                    Break::TooLong
                } else {
                    Break::Closed
                });
            }
            let line = std::mem::take(&mut self.line);
            match serde_json::from_slice::<Message>(&line) {
                Ok(message) if message.id.is_some() || message.method.is_some() => {
                    return Ok(message);
                }
                _ if self.log.print(&String::from_utf8_lossy(&line)) => {}
                _ => tokio::time::sleep(THROTTLE).await,
            }
        }
    }
}
