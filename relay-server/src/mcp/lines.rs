//! A transport of one message a line, which leaves no request unanswered.
//!
//! rmcp's own drops a line that it cannot parse, and the client then waits for ever.

use std::{collections::HashSet, io, mem, sync::Arc};

use rmcp::{
    RoleServer,
    model::{ClientJsonRpcMessage, ClientNotification, ErrorData, RequestId, ServerJsonRpcMessage},
    transport::Transport,
};
use serde_json::json;
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader},
    sync::Mutex,
    task::JoinHandle,
};
use tokio_util::sync::CancellationToken;

use super::{
    envelope::Scanner,
    message::{self, Rejection},
};

/// Room for eight of the largest attachments. A longer request is refused without being held.
const MAX_LINE_BYTES: usize = 41 << 20;

/// rmcp drops a `receive` whenever it has something to send, so all progress is kept here.
pub(super) struct Lines<I, O> {
    input: BufReader<I>,
    output: Arc<Mutex<O>>,
    line: Line,
    /// The requests that await their replies. rmcp would answer only one of two with the same id.
    open: HashSet<RequestId>,
    /// An error on its way out. No more is read until it has left, so errors cannot pile up.
    rejecting: Option<JoinHandle<io::Result<()>>>,
    /// Cancelled when the input ends, since rmcp would give a wait several seconds to finish.
    ended: CancellationToken,
}

enum Line {
    Held(Vec<u8>),
    TooLong(Scanner),
}

impl Line {
    fn extend(&mut self, bytes: &[u8]) {
        match self {
            Self::Held(held) if held.len() + bytes.len() <= MAX_LINE_BYTES => held.extend(bytes),
            Self::Held(held) => {
                let mut scanner = Scanner::default();
                scanner.feed(held);
                scanner.feed(bytes);
                *self = Self::TooLong(scanner);
            }
            Self::TooLong(scanner) => scanner.feed(bytes),
        }
    }

    fn is_blank(&self) -> bool {
        matches!(self, Self::Held(held) if held.trim_ascii().is_empty())
    }

    fn parse(self) -> Result<ClientJsonRpcMessage, Rejection> {
        match self {
            Self::Held(held) => message::read(&held).map(|message| message.parsed),
            Self::TooLong(scanner) => {
                let cause = format!("a message takes at most {MAX_LINE_BYTES} bytes; send less");
                Err(Rejection::scanned(scanner, cause))
            }
        }
    }
}

impl<I: AsyncRead + Unpin, O: AsyncWrite + Send + Unpin + 'static> Lines<I, O> {
    pub(super) fn new(input: I, output: O, ended: CancellationToken) -> Self {
        Self {
            input: BufReader::new(input),
            output: Arc::new(Mutex::new(output)),
            line: Line::Held(Vec::new()),
            open: HashSet::new(),
            rejecting: None,
            ended,
        }
    }

    /// The next line that is not blank. The last needs no line ending.
    async fn next_line(&mut self) -> io::Result<Option<Line>> {
        loop {
            let bytes = self.input.fill_buf().await?;
            let has_ended = bytes.is_empty();
            let newline = bytes.iter().position(|&byte| byte == b'\n');
            let length = newline.unwrap_or(bytes.len());
            self.line.extend(&bytes[..length]);
            self.input.consume(length + usize::from(newline.is_some()));
            if newline.is_none() && !has_ended {
                continue;
            }
            let line = mem::replace(&mut self.line, Line::Held(Vec::new()));
            if !line.is_blank() {
                return Ok(Some(line));
            }
            if has_ended {
                return Ok(None);
            }
        }
    }

    fn follow(&mut self, message: &ClientJsonRpcMessage) {
        match message {
            ClientJsonRpcMessage::Request(request) => drop(self.open.insert(request.id.clone())),
            // A request that is cancelled gets no reply.
            ClientJsonRpcMessage::Notification(told) => {
                if let ClientNotification::CancelledNotification(cancelled) = &told.notification {
                    self.open.retain(|id| Some(id) != cancelled.params.request_id.as_ref());
                }
            }
            _ => {}
        }
    }

    async fn next_message(&mut self) -> io::Result<Option<ClientJsonRpcMessage>> {
        loop {
            if let Some(rejecting) = &mut self.rejecting {
                let written = rejecting.await;
                self.rejecting = None;
                written??;
            }
            let Some(line) = self.next_line().await? else { return Ok(None) };
            match line.parse() {
                // This server asks nothing, and rmcp would stop at a response before the handshake.
                Ok(ClientJsonRpcMessage::Response(_) | ClientJsonRpcMessage::Error(_)) => {}
                Ok(ClientJsonRpcMessage::Request(request)) if self.open.contains(&request.id) => {
                    let cause = "a request with this id is still open; give each its own id";
                    let error = ErrorData::invalid_request(cause, None);
                    let reply = json!({ "jsonrpc": "2.0", "id": request.id, "error": error });
                    let reply = write_line(self.output.clone(), reply.to_string());
                    self.rejecting = Some(tokio::spawn(reply));
                }
                Ok(message) => {
                    self.follow(&message);
                    return Ok(Some(message));
                }
                Err(rejection) if rejection.is_owed_reply() => {
                    let reply = write_line(self.output.clone(), rejection.reply());
                    self.rejecting = Some(tokio::spawn(reply));
                }
                Err(_) => tracing::debug!("ignored a malformed notification or response"),
            }
        }
    }
}

async fn write_line(
    output: Arc<Mutex<impl AsyncWrite + Unpin>>,
    mut line: String,
) -> io::Result<()> {
    line.push('\n');
    let mut output = output.lock().await;
    output.write_all(line.as_bytes()).await?;
    output.flush().await
}

impl<I, O> Transport<RoleServer> for Lines<I, O>
where
    I: AsyncRead + Send + Unpin,
    O: AsyncWrite + Send + Unpin + 'static,
{
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let answered = match &message {
            ServerJsonRpcMessage::Response(response) => Some(&response.id),
            ServerJsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        if let Some(id) = answered {
            self.open.remove(id);
        }
        let output = self.output.clone();
        async move { write_line(output, serde_json::to_string(&message)?).await }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let message = self.next_message().await.unwrap_or_else(|cause| {
            tracing::warn!(%cause, "the connection to the MCP client broke");
            None
        });
        if message.is_none() {
            self.ended.cancel();
        }
        message
    }

    /// Each line was flushed as it was written.
    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
