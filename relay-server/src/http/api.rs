//! The routes that take one request and give one reply.

use std::{sync::Arc, time::Duration};

use axum::{
    Json,
    body::Body,
    extract::{Request as HttpRequest, State},
    http::{Method, StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response as HttpResponse},
};
use relay_core::{Client, Enrolled, Error, ErrorCode, Redeem, Request, Response, tools::ToolSet};
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{
    HttpLimits, Server,
    auth::{Arrival, Visitor, bearer},
    body::{self, Bounded, TooMuch, WithAttachments},
    refusal::Refusal,
};
use crate::{
    heavy,
    mcp::{
        Handler, Incoming, Service,
        message::{self, Rejection},
    },
    wire::{CallBody, MAX_WAIT_SECONDS, ToolBody, ToolList},
};

pub(super) async fn call(
    State(server): State<Server>,
    visitor: Visitor,
    WithAttachments(body, _slot): WithAttachments<CallBody>,
) -> Result<Json<Response>, Refusal> {
    answer(&server, &visitor, body).await
}

/// The same with the command in the path, which lets OpenAPI give each its own reply.
pub(super) async fn call_named(
    State(server): State<Server>,
    visitor: Visitor,
    WithAttachments(body, _slot): WithAttachments<NamedCallBody>,
) -> Result<Json<Response>, Refusal> {
    let command = visitor.head.uri.path().rsplit('/').next().unwrap_or_default().to_owned();
    let NamedCallBody { arguments, conversation, wait_seconds } = body;
    answer(&server, &visitor, CallBody { command, arguments, conversation, wait_seconds }).await
}

async fn answer(
    server: &Server,
    visitor: &Visitor,
    body: CallBody,
) -> Result<Json<Response>, Refusal> {
    let CallBody { command: name, arguments, conversation, wait_seconds } = body;
    let bytes = arguments.as_ref().map_or(0, heavy::text_bytes);
    let request = heavy::run(bytes, async move { command(&name, arguments) }).await?;
    let client = visitor.client(conversation)?;
    let outcome = match wait_seconds {
        None => heavy::run(bytes, async move { client.call(request).await }).await,
        Some(seconds) => {
            let waited = server.unless_stopping(wait(&client, request, seconds)).await;
            waited.map_err(Error::for_the_wire)
        }
    };
    Ok(Json(visitor.heed(server, outcome).await?))
}

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct NamedCallBody {
    arguments: Option<Value>,
    conversation: Option<relay_core::Open>,
    wait_seconds: Option<f64>,
}

fn command(name: &str, arguments: Option<Value>) -> Result<Request, Error> {
    if !Request::NAMES.contains(&name) {
        let names = Request::NAMES.join(", ");
        return Err(Error::invalid("command", format_args!("takes one of: {names}")));
    }
    // With the name first, serde reads the arguments in place and so can say which one is wrong.
    let arguments = arguments.unwrap_or_else(|| json!({}));
    body::parse(format!(r#"{{"command":"{name}","arguments":{arguments}}}"#).as_bytes())
}

async fn wait(client: &Client, request: Request, seconds: f64) -> Result<Response, Error> {
    if !(0.0..=MAX_WAIT_SECONDS).contains(&seconds) {
        return Err(Error::invalid("wait_seconds", format_args!("takes 0 to {MAX_WAIT_SECONDS}")));
    }
    client.wait_for_reply(request, Duration::from_secs_f64(seconds)).await
}

pub(super) async fn tools(
    State(server): State<Server>,
    visitor: Visitor,
    WithAttachments(body, _slot): WithAttachments<ToolBody>,
) -> Result<HttpResponse, Refusal> {
    let parse = |names: &Vec<String>| names.iter().map(|name| name.parse::<ToolSet>()).collect();
    let asked: Option<Result<_, Error>> = body.sets.as_ref().map(parse);
    let client = visitor
        .client(body.conversation)?
        .with_tools(visitor.tool_sets(&server, asked.transpose()?));
    let Some(name) = body.name else {
        visitor.confirm(&server).await?;
        let tools = client.tools().await;
        return Ok(Json(ToolList { tools }).into_response());
    };
    let handler = handler(&server, &visitor, client, &server.0.stopping);
    let outcome = handler.run(&Incoming::default(), &name, body.arguments).await;
    Ok(Json(visitor.heed(&server, outcome).await?).into_response())
}

/// MCP with no session of its own, so that any server can take any request.
pub(super) async fn mcp(
    State(server): State<Server>,
    visitor: Visitor,
    request: HttpRequest,
) -> Result<HttpResponse, Refusal> {
    let (head, body) = request.into_parts();
    let reject = |status, rejection: Rejection| {
        Ok((status, [(CONTENT_TYPE, "application/json")], rejection.reply()).into_response())
    };
    let (body, _slot) = match body::read_with_attachments(body, &server).await {
        Ok(read) => read,
        Err(TooMuch { refusal, read }) if !read.trim_ascii_start().starts_with(b"{") => {
            return Err(refusal);
        }
        Err(TooMuch { refusal, read }) => {
            let rejection = Rejection::of(&read, refusal.1.message().to_owned());
            return reject(refusal.into_response().status(), rejection);
        }
    };
    let limits = server.0.limits.clone();
    let read = heavy::run(body.len(), async move { read_message(&body, &limits) });
    let message = match read.await {
        Ok(message) => message,
        // rmcp refuses another method or content type, each with its own status.
        Err(_) if head.method != Method::POST || !body::is_json(&head.headers) => Value::Null,
        Err(rejection) => return reject(StatusCode::BAD_REQUEST, rejection),
    };
    // MCP shows a tool's refusal to the model, and only a status tells the client to sign in again.
    let is_fresh = visitor.remembered_since.is_some_and(|since| since.elapsed().as_secs() == 0);
    if !(is_fresh && message["method"] == "tools/call") {
        visitor.confirm(&server).await?;
    }
    let body = message.to_string();
    let client = visitor.client(None)?.with_tools(visitor.tool_sets(&server, None));
    let caller = (visitor.workspace.id(), &visitor.member_id);
    let ending = server.0.waits.observe(caller, &message, &server.0.stopping);
    let handler = handler(&server, &visitor, client, &ending);
    // Host and Origin have been checked already, as on every route.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_max_request_body_bytes(body.len())
        .with_legacy_session_mode(false)
        .with_json_response(true);
    let sessions = Arc::new(NeverSessionManager::default());
    let service =
        StreamableHttpService::new(move || Ok(Service(handler.clone())), sessions, config);
    Ok(service.handle(HttpRequest::from_parts(head, Body::from(body))).await.map(Body::new))
}

fn read_message(body: &[u8], limits: &HttpLimits) -> Result<Value, Rejection> {
    let too_deep = |error: Error| Rejection::of(body, error.message().to_owned());
    body::check_nesting(body, limits).map_err(too_deep)?;
    message::read(body).map(|message| message.json)
}

fn handler(
    server: &Server,
    visitor: &Visitor,
    client: Client,
    ending: &CancellationToken,
) -> Handler<Client> {
    let room = || server.0.origins.room_url(&visitor.head, visitor.workspace.id()).into();
    Handler::served(client, ending.clone(), server.0.invitations.then(room))
}

pub(super) async fn join(
    State(server): State<Server>,
    Arrival { workspace, peer }: Arrival,
    Bounded(redeem): Bounded<Redeem>,
) -> Result<Json<Enrolled>, Refusal> {
    let attempt = server.0.rate_limits.attempt(peer, redeem.code.expose())?;
    let enrolled = workspace.call(redeem).await;
    server.0.rate_limits.conclude(&attempt, &enrolled);
    Ok(Json(enrolled?))
}

/// A pair's key is checked by the relay alone, since no member is behind it.
pub(super) async fn pair(
    State(server): State<Server>,
    Arrival { workspace, peer }: Arrival,
    request: HttpRequest,
) -> Result<HttpResponse, Refusal> {
    let (head, body) = request.into_parts();
    let rate_limits = &server.0.rate_limits;
    let key = bearer(&head.headers)?;
    let attempt = rate_limits.attempt(peer, (workspace.id(), key))?;
    let _slot = rate_limits.enter(workspace.id(), attempt.account())?;
    let batch = String::from_utf8(body::read(body, &server).await?.into());
    let batch = batch.map_err(|_| Error::invalid("body", "takes JSON in UTF-8"))?;
    let reply = server.unless_stopping(workspace.accept(key, batch)).await;
    rate_limits.conclude(&attempt, &reply);
    Ok(([(CONTENT_TYPE, "application/json")], reply?).into_response())
}

/// Anyone may ask, so the cause of a failure goes to the log and not into the reply.
pub(super) async fn health(State(server): State<Server>) -> Result<Json<Value>, Refusal> {
    let probe = async {
        // One at a time, so that a flood of these takes one place in the line of writers.
        let check = async {
            let _alone = server.0.health_checks.lock().await;
            server.0.relay.check_health().await
        };
        let cause = match tokio::time::timeout(Duration::from_secs(5), check).await {
            Ok(Ok(())) => return Ok(Json(json!({"status": "ok"}))),
            Ok(Err(error)) => error.to_string(),
            Err(elapsed) => elapsed.to_string(),
        };
        tracing::warn!(cause, "the store failed a health check");
        Err(Error::new(ErrorCode::Unavailable, "the store cannot be used; see the server's log"))
    };
    Ok(server.unless_stopping(probe).await?)
}
