//! From an operation's name to the library's function.

use std::time::Duration;

use relay_core::{
    Client, Effect, Error, MemberId, NextTurn, Result, Secret, Workspace, WorkspaceId,
    host::SystemProbe,
    render,
    tools::{self, ToolSet},
};
use serde_json::{Value, json};

use crate::{
    Handle,
    json::{Success, read, read_request, take},
};

/// Seconds, where none means no end.
fn take_span(arguments: &mut Value, name: &str) -> Result<Duration> {
    match take::<Option<f64>>(arguments, name)? {
        None => Ok(Duration::MAX),
        Some(seconds @ 0.0..) => Ok(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)),
        Some(_) => Err(Error::invalid(name, "cannot be negative")),
    }
}

fn workspace_of(handle: &Handle) -> Result<Workspace> {
    handle.engine.relay.workspace(handle.client()?.workspace_id())
}

/// The client that an operation makes from another, if it is that kind of operation.
fn derive(handle: &Handle, operation: &str, arguments: &mut Value) -> Result<Client> {
    let mut member = || take::<MemberId>(arguments, "member_id");
    Ok(match operation {
        "agents_of" => workspace_of(handle)?.agents_of(member()?),
        "person" => workspace_of(handle)?.person(member()?),
        "unverified_person" => workspace_of(handle)?.unverified_person(member()?),
        "with_token" => workspace_of(handle)?.with_token(take::<Secret>(arguments, "token")?),
        "with_key" => handle.opener()?.with_key(take::<Secret>(arguments, "key")?),
        "attach" => {
            let conversation = read(handle.engine.style, arguments.take())?;
            handle.opener()?.attach(conversation).map_err(Error::for_the_wire)?
        }
        "with_tools" => {
            let sets = take::<Vec<String>>(arguments, "sets")?;
            let sets = sets.iter().map(|set| set.parse()).collect::<Result<Vec<ToolSet>>>()?;
            handle.opener()?.with_tools(sets)
        }
        _ => return Err(Error::invalid("operation", "is not one that this version has")),
    })
}

pub(crate) fn run_now(handle: &Handle, operation: &str, arguments: Value) -> Result<Success> {
    let engine = &*handle.engine;
    let style = engine.style;
    let arguments = &mut style.to_wire(arguments);
    Ok(match operation {
        "workspace" => {
            let workspace = engine.relay.workspace(take::<String>(arguments, "name")?)?;
            let opener = workspace.agents_of(MemberId::owner());
            Success::handle(handle.with_clients(workspace.as_host(), opener))
        }
        "now" => Success::of(style, engine.relay.clock().now()),
        "advance" => {
            let real = || Error::invalid("virtual_time", "must be given for time to be advanced");
            engine.clock.as_ref().ok_or_else(real)?.advance(take_span(arguments, "seconds")?);
            Success::of(style, ())
        }
        "process" => Success::of(style, SystemProbe::default().process(take(arguments, "pid")?)),
        "instructions" => Success::of(style, tools::INSTRUCTIONS),
        "wake_text" => Success::of(style, render::wake(&take::<Effect>(arguments, "effect")?)),
        _ => Success::handle(handle.with_client(derive(handle, operation, arguments)?)),
    })
}

/// A model's arguments and a tool's schema have the wire's names in every language.
async fn run_tool(handle: &Handle, mut call: Value) -> Result<Success> {
    let name: String = take(&mut call, "name")?;
    let output = handle.opener()?.call_tool(&name, take(&mut call, "arguments")?).await;
    let is_error = handle.engine.style.spell("is_error");
    Ok(Success(json!({"text": output.to_string(), is_error: output.is_error()}), None))
}

async fn list_tools(handle: &Handle) -> Result<Success> {
    let mut listed = Vec::new();
    for tool in handle.opener()?.tools().await {
        let schema = handle.engine.style.spell("input_schema");
        listed.push(json!({
            "name": tool.name,
            "description": tool.description,
            schema: tool.input_schema,
            "destructive": tool.destructive,
        }));
    }
    Ok(Success(listed.into(), None))
}

async fn wait(handle: &Handle, operation: &str, mut arguments: Value) -> Result<Success> {
    let style = handle.engine.style;
    let client = handle.client()?;
    let timeout = take_span(&mut arguments, "timeout")?;
    Ok(match operation {
        "wait_for_events" => {
            Success::of(style, client.wait_for_events(read(style, arguments)?, timeout).await?)
        }
        "wait_for_effects" => {
            Success::of(style, client.wait_for_effects(read(style, arguments)?, timeout).await?)
        }
        _ => Success::of(style, client.wait_for(read(style, arguments)?, timeout).await?),
    })
}

pub(crate) fn is_wait(operation: &str) -> bool {
    matches!(operation, "wait_for" | "wait_for_events" | "wait_for_effects")
}

pub(crate) async fn run(handle: &Handle, operation: &str, arguments: Value) -> Result<Success> {
    if operation == "call_tool" {
        return run_tool(handle, arguments).await;
    }
    let style = handle.engine.style;
    let relay = &handle.engine.relay;
    let mut arguments = style.to_wire(arguments);
    Ok(match operation {
        _ if is_wait(operation) => {
            wait(handle, operation, arguments).await.map_err(Error::for_the_wire)?
        }
        "tick" => Success::of(style, relay.tick().await?),
        "workspaces" => {
            let after: Option<WorkspaceId> = take(&mut arguments, "after")?;
            let limit = take::<Option<usize>>(&mut arguments, "limit")?.unwrap_or(100);
            Success::of(style, relay.workspaces(after, limit).await?)
        }
        "tools" => list_tools(handle).await?,
        "next_turn_text" => {
            let turn = read::<NextTurn>(style, arguments)?.retrieve(true);
            Success::of(style, render::inbox(&handle.client()?.call(turn).await?))
        }
        "open" => {
            let opening = handle.opener()?.open(read(style, arguments)?);
            let session = opening.await.map_err(Error::for_the_wire)?;
            let Success(opened, _) = Success::of(style, session.opened());
            Success(opened, Some(handle.with_client(session.into())))
        }
        #[cfg(debug_assertions)]
        #[expect(clippy::panic, reason = "the bindings' tests need one, and nothing else gives it")]
        "panic" => panic!("a test asked for it"),
        _ => Success::of(
            style,
            handle.client()?.call(read_request(style, operation, arguments)?).await?,
        ),
    })
}
