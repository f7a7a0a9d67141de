//! The relay's tools as an MCP server, on the `initialize` handshake and on the revisions without it.
//!
//! Nothing is tied to the connection: a [`Resolve`] names the caller of each request, because one
//! client process may speak for several conversations.
//!
//! ```no_run
//! use relay_core::{Open, Relay};
//! use relay_server::mcp::{Handler, Incoming};
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let team = Relay::new(relay_store_memory::MemoryStore::new()).workspace("shop")?;
//! let handler = Handler::new(move |request: &Incoming| {
//!     let thread = request.meta_text("threadId").unwrap_or("main");
//!     Ok(team.attach(Open::new("codex", thread))?.into())
//! });
//! handler.serve_stdio().await?;
//! # Ok(()) }
//! ```

mod envelope;
mod lines;
pub(crate) mod message;
mod resolve;
mod stdio;

use std::{fmt, sync::Arc};

use relay_core::{
    Error, ErrorCode, Result,
    tools::{ToolOutput, instructions},
};
pub use resolve::{Incoming, Resolve};
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, CustomRequest, CustomResult,
        Implementation, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
        Tool, ToolAnnotations,
    },
    service::RequestContext,
};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::heavy;

/// Serves the tools to whichever callers `R` resolves.
pub struct Handler<R> {
    resolver: Arc<R>,
    /// Ends waits, which unlike other calls would not finish soon by themselves.
    closing: CancellationToken,
    /// Where an invitation is redeemed, if the tools are served over HTTP.
    room_url: Option<Arc<str>>,
}

impl<R: Resolve> Handler<R> {
    /// A handler that asks `resolver` who makes each request.
    pub fn new(resolver: R) -> Self {
        Self { resolver: Arc::new(resolver), closing: CancellationToken::new(), room_url: None }
    }

    #[cfg(feature = "http")]
    pub(crate) fn served(
        resolver: R,
        closing: CancellationToken,
        room_url: Option<Arc<str>>,
    ) -> Self {
        Self { resolver: Arc::new(resolver), closing, room_url }
    }

    pub(crate) async fn run(
        &self,
        request: &Incoming,
        name: &str,
        mut arguments: Value,
    ) -> Result<Value> {
        let caller = self.resolver.resolve(request).await?;
        self.resolver.localise(request, &mut arguments);
        let bytes = heavy::text_bytes(&arguments);
        let may_wait = relay_core::tools::may_wait(name, &arguments);
        let tool = name.to_owned();
        let call = heavy::run(bytes, async move { caller.call_tool(&tool, arguments).await });
        let mut output = tokio::select! {
            biased;
            output = call => output.into_result()?,
            () = self.closing.cancelled(), if may_wait => return Err(stopping()),
        };
        if let ("relay_invite", Some(room)) = (name, &self.room_url)
            && let Some(code) = output["result"]["code"].as_str()
        {
            output["result"]["join_url"] = format!("{room}#{JOIN_FRAGMENT}{code}").into();
        }
        Ok(output)
    }
}

const REVISION_KEY: &str = "io.modelcontextprotocol/protocolVersion";

/// What precedes the code in an invitation's link. Browsers never send a fragment to a server.
pub(crate) const JOIN_FRAGMENT: &str = "join=";

pub(crate) fn stopping() -> Error {
    Error::new(
        ErrorCode::Unavailable,
        "the wait was cancelled, or the server is stopping; nothing was consumed, so try again",
    )
}

/// Keeps rmcp out of the public API, which could otherwise never move to a newer one.
pub(crate) struct Service<R>(pub Handler<R>);

impl<R: Resolve> ServerHandler for Service<R> {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("relay", env!("CARGO_PKG_VERSION")))
            .with_instructions(instructions(self.0.resolver.tool_sets()))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let request = Incoming::new(&context, None);
        let tools = async { self.0.resolver.resolve(&request).await?.tools().await };
        let tools = tools.await.map_err(|error| {
            ErrorData::internal_error(error.to_string(), serde_json::to_value(&error).ok())
        })?;
        Ok(ListToolsResult::with_all_items(tools.into_iter().map(describe).collect()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let mut request = Incoming::new(&context, Some(&call.name));
        let arguments = Value::Object(call.arguments.unwrap_or_default());
        request.arguments = arguments.clone();
        // Cancellation comes first, so that a wait which was given up retrieves no mail.
        tokio::select! {
            biased;
            () = context.ct.cancelled() => Err(ErrorData::internal_error("cancelled", None)),
            output = self.0.run(&request, &call.name, arguments) => present(output.into()).map(Into::into),
        }
    }

    /// rmcp also sends here a request of a known method whose params it could not read.
    async fn on_custom_request(
        &self,
        request: CustomRequest,
        context: RequestContext<RoleServer>,
    ) -> Result<CustomResult, ErrorData> {
        // The revisions that name themselves in each request have no handshake.
        let has_handshake = !context.meta.0.0.contains_key(REVISION_KEY);
        let cause = match request.method.as_str() {
            "tools/call" => "tools/call takes name, a string, and arguments, an object",
            "tools/list" => "tools/list takes at most a cursor, which is a string",
            "initialize" if has_handshake => {
                "initialize takes protocolVersion, capabilities and clientInfo"
            }
            _ => {
                let code = rmcp::model::ErrorCode::METHOD_NOT_FOUND;
                return Err(ErrorData::new(code, request.method, None));
            }
        };
        Err(ErrorData::invalid_params(cause, None))
    }
}

impl<R> Clone for Handler<R> {
    fn clone(&self) -> Self {
        Self {
            resolver: self.resolver.clone(),
            closing: self.closing.clone(),
            room_url: self.room_url.clone(),
        }
    }
}

impl<R> fmt::Debug for Handler<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Handler").finish_non_exhaustive()
    }
}

fn describe(tool: relay_core::tools::Tool) -> Tool {
    let schema = match tool.input_schema {
        Value::Object(schema) => schema,
        _ => serde_json::Map::new(),
    };
    let mut described = Tool::new(tool.name, tool.description, schema);
    // Codex asks before each call unless all three are stated and false. Even a check moves
    // receipts, so no tool is read-only.
    let hints = ToolAnnotations::new().read_only(false).open_world(false);
    described.annotations = Some(hints.destructive(tool.destructive));
    described
}

/// A refusal is a result that the model can act on. Only an unknown tool is a protocol error.
fn present(output: ToolOutput) -> Result<CallToolResult, ErrorData> {
    let json = output.to_json();
    match output.into_result() {
        Ok(_) => Ok(CallToolResult::structured(json)),
        Err(error) if error.details().field.as_deref() == Some("tool") => {
            Err(ErrorData::invalid_params(error.message().to_owned(), Some(json)))
        }
        Err(_) => Ok(CallToolResult::structured_error(json)),
    }
}
