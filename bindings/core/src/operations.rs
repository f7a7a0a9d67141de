//! From an operation's name to the library's function.

use std::{sync::Arc, time::Duration};

use futures_lite::FutureExt;
use relay_core::{
    Client, Effect, Error, MemberId, NextTurn, Result, Secret, WorkspaceId, host::SystemProbe,
    render, tools::ToolSet,
};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    Handle, Style, family,
    handle::{Caller, Engine, Target},
    json::{Success, read, read_request, take},
    sql, working,
};

/// Seconds, where none means no end.
pub(crate) fn take_span(arguments: &mut Value, name: &str) -> Result<Duration> {
    match take::<Option<f64>>(arguments, name)? {
        None => Ok(Duration::MAX),
        Some(seconds @ 0.0..) => Ok(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)),
        Some(_) => Err(Error::invalid(name, "cannot be negative")),
    }
}

pub(crate) fn unknown() -> Error {
    Error::invalid("operation", "is not one that this version has")
}

/// The client that an operation makes from another, if it is that kind of operation.
fn derive(style: Style, caller: &Caller, operation: &str, arguments: &mut Value) -> Result<Client> {
    let workspace = caller.engine.relay.workspace(caller.client.workspace_id())?;
    let mut member = || take::<MemberId>(arguments, "member_id");
    Ok(match operation {
        "agents_of" => workspace.agents_of(member()?),
        "person" => workspace.person(member()?),
        "unverified_person" => workspace.unverified_person(member()?),
        "with_token" => workspace.with_token(take::<Secret>(arguments, "token")?),
        "with_key" => caller.opener.with_key(take::<Secret>(arguments, "key")?),
        "attach" => {
            caller.opener.attach(read(style, arguments.take())?).map_err(Error::for_the_wire)?
        }
        "with_tools" => {
            let sets = take::<Vec<String>>(arguments, "sets")?;
            let sets = sets.iter().map(|set| set.parse()).collect::<Result<Vec<ToolSet>>>()?;
            caller.opener.with_tools(sets)
        }
        "only_tools" => caller.opener.only_tools(take::<Vec<String>>(arguments, "names")?)?,
        _ => return Err(unknown()),
    })
}

fn run_on_client_now(
    handle: &Handle,
    caller: &Caller,
    operation: &str,
    arguments: &mut Value,
) -> Result<Success> {
    let style = handle.style;
    let made = match operation {
        "instructions" => return Ok(Success::of(style, caller.opener.instructions())),
        "workspace_id" => return Ok(Success::of(style, caller.client.workspace_id())),
        "wake_text" => {
            return Ok(Success::of(style, render::wake(&take::<Effect>(arguments, "effect")?)));
        }
        "with_sql" => {
            let more = sql::read(&caller.engine, arguments.take())?;
            let sql = caller.sql.iter().cloned().chain([more]).collect();
            Target::Client(Arc::new(Caller { sql, ..caller.clone() }))
        }
        _ => caller.with_client(derive(style, caller, operation, arguments)?),
    };
    handle.making(Success::NOTHING, made)
}

fn run_on_relay_now(
    handle: &Handle,
    engine: Arc<Engine>,
    operation: &str,
    arguments: &mut Value,
) -> Result<Success> {
    let style = handle.style;
    Ok(match (operation, &engine.life) {
        ("workspace", _) => {
            let workspace = engine.relay.workspace(take::<String>(arguments, "name")?)?;
            let opener = workspace.agents_of(MemberId::owner());
            let caller =
                Caller { engine, client: workspace.as_host(), opener, sql: Arc::default() };
            handle.making(Success::NOTHING, Target::Client(Arc::new(caller)))?
        }
        ("now", _) => Success::of(style, engine.relay.clock().now()),
        ("advance", _) => {
            let real = || Error::invalid("virtual_time", "must be given for time to be advanced");
            engine.clock.as_ref().ok_or_else(real)?.advance(take_span(arguments, "seconds")?);
            Success::NOTHING
        }
        ("process", None) => {
            Success::of(style, SystemProbe::default().process(take(arguments, "pid")?))
        }
        (_, Some(life)) => life.run_now(style, operation, arguments)?,
        _ => return Err(unknown()),
    })
}

pub(crate) fn run_now(handle: &Handle, operation: &str, arguments: Value) -> Result<Success> {
    let arguments = &mut handle.style.to_wire(arguments);
    if let ("end", Some(calls)) = (operation, &handle.family.simulator) {
        return crate::simulation::end(calls, take(arguments, "error")?);
    }
    match handle.target()? {
        Target::Relay(engine) => run_on_relay_now(handle, engine, operation, arguments),
        Target::Client(caller) => run_on_client_now(handle, &caller, operation, arguments),
        Target::Sweep(sweep) => sweep.define(read(handle.style, arguments.take())?),
        target => working::run_now(handle.style, &target, operation),
    }
}

/// A model's arguments and a tool's schema have the wire's names in every language.
async fn run_tool(style: Style, client: &Client, mut call: Value) -> Result<Success> {
    let name: String = take(&mut call, "name")?;
    let output = client.call_tool(&name, take(&mut call, "arguments")?).await;
    let is_error = style.spell("is_error");
    Ok(Success(json!({"text": output.to_string(), is_error: output.is_error()}), None))
}

async fn list_tools(style: Style, client: &Client) -> Success {
    let mut listed = Vec::new();
    for tool in client.tools().await {
        let schema = style.spell("input_schema");
        listed.push(json!({
            "name": tool.name,
            "description": tool.description,
            schema: tool.input_schema,
            "destructive": tool.destructive,
        }));
    }
    Success(listed.into(), None)
}

/// Each wait, with the command that it repeats.
const WAITS: [(&str, &str); 5] = [
    ("wait_for", "poll"),
    ("wait_for_job", "take_job"),
    ("wait_for_jobs", "poll_jobs"),
    ("wait_for_events", "read_events"),
    ("wait_for_effects", "lease_effects"),
];

/// What may commit, and has no way to take a host's statements along.
const WRITES_WITHOUT_SQL: [&str; 6] =
    ["call_tool", "next_turn_text", "open", "wait_for_effects", "wait_for_job", "worker"];

pub(crate) fn is_wait(operation: &str) -> bool {
    operation.starts_with("wait_for") || matches!(operation, "next_job" | "next_event")
}

async fn run_on_client(
    handle: &Handle,
    caller: &Caller,
    operation: &str,
    arguments: Value,
) -> Result<Success> {
    let style = handle.style;
    if !caller.sql.is_empty() && WRITES_WITHOUT_SQL.contains(&operation) {
        let problem = format_args!("goes with a plain command, and not with {operation}");
        return Err(Error::invalid("sql", problem));
    }
    if operation == "call_tool" {
        return run_tool(style, &caller.opener, arguments).await;
    }
    let client = &caller.client;
    let mut arguments = style.to_wire(arguments);
    if let Some((_, command)) = WAITS.iter().find(|(wait, _)| *wait == operation) {
        let timeout = take_span(&mut arguments, "timeout")?;
        let waited = client.wait_for_reply(read_request(style, command, arguments)?, timeout).await;
        return Ok(Success::of(style, waited.map_err(Error::for_the_wire)?));
    }
    Ok(match operation {
        "tools" => list_tools(style, &caller.opener).await,
        "next_turn_text" => {
            let turn = read::<NextTurn>(style, arguments)?.retrieve(true);
            Success::of(style, render::inbox(&client.call(turn).await?))
        }
        "open" => {
            let session =
                caller.opener.open(read(style, arguments)?).await.map_err(Error::for_the_wire)?;
            handle
                .making(Success::of(style, session.opened()), caller.with_client(session.into()))?
        }
        "worker" => {
            handle.making(Success::NOTHING, working::start(caller, read(style, arguments)?))?
        }
        "search_messages" => Success::of(
            style,
            client.search(read(style, arguments)?).await.map_err(Error::for_the_wire)?,
        ),
        #[cfg(debug_assertions)]
        #[expect(clippy::panic, reason = "the bindings' tests need one, and nothing else gives it")]
        "panic" => panic!("a test asked for it"),
        _ => {
            Success::of(style, sql::call(caller, read_request(style, operation, arguments)?).await?)
        }
    })
}

async fn run_on_relay(
    style: Style,
    engine: &Engine,
    operation: &str,
    arguments: Value,
) -> Result<Success> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Page {
        after: Option<WorkspaceId>,
        limit: Option<usize>,
    }

    let mut arguments = style.to_wire(arguments);
    Ok(match operation {
        "tick" => Success::of(style, engine.relay.tick().await?),
        "workspaces" => {
            let Page { after, limit } = read(style, arguments)?;
            Success::of(style, engine.relay.workspaces(after, limit.unwrap_or(100)).await?)
        }
        "wait_for_time" => {
            engine.relay.clock().sleep(take_span(&mut arguments, "seconds")?).await;
            Success::NOTHING
        }
        _ => return Err(unknown()),
    })
}

/// Has the relay's workers hand back what they hold, and lets go of its store.
async fn close(handle: &Handle) -> Result<Success> {
    let mut closed = Ok(());
    // A simulated actor's relay is its engine's, and ends with the actor.
    let held = if handle.family.simulator.is_some() { Vec::new() } else { handle.family.close() };
    for target in held {
        if let Target::Worker(working) = target {
            closed = closed.and(working.worker.close().await);
        }
    }
    closed.map(|()| Success::NOTHING)
}

pub(crate) async fn run(handle: &Handle, operation: &str, arguments: Value) -> Result<Success> {
    if operation == "close_relay" {
        return close(handle).await;
    }
    let work = async {
        match handle.target()? {
            Target::Relay(engine) => {
                run_on_relay(handle.style, &engine, operation, arguments).await
            }
            Target::Client(caller) => run_on_client(handle, &caller, operation, arguments).await,
            Target::Sweep(sweep) => sweep.next_event(handle.style).await,
            target => {
                working::run(handle, &target, operation, handle.style.to_wire(arguments)).await
            }
        }
    };
    if !is_wait(operation) {
        return work.await;
    }
    let closing = async {
        handle.family.closed.cancelled().await;
        Err(family::closed())
    };
    work.or(closing).await
}
