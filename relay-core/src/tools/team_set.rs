//! The team tools: trees, scopes, groups and spawned sessions.

use relay_protocol::*;

use super::{
    Arguments,
    spec::{
        IDS,
        Kind::{Choice, Flag, Id, Text, Whole},
        OFFSET, Plan, REQUEST_ID, Spec, list, operation, param, run,
    },
};
use crate::Result;

pub(super) const TOOLS: &[Spec] = &[
    Spec {
        name: "relay_team",
        about: "Your place in a team: link under a parent, rename, leave, set or read a scope \
                (whom a session may message), explain one, set your status, or list groups.",
        params: &[
            operation(&[
                "link", "unlink", "rename", "leave", "scope", "explain", "status", "groups",
            ]),
            param("session", Id, "Yourself by default."),
            param("parent", Id, "link"),
            param("handle", Id, "rename"),
            param("preset", Choice(Preset::NAMES), "scope"),
            param(
                "allow_in",
                IDS,
                "scope: *, a handle, api-*, group:NAME, parent, siblings, descendants, tree.",
            ),
            param("allow_out", IDS, "scope: the same."),
            param("to", Id, "explain"),
            param("state", Choice(WorkState::NAMES), "status"),
            param("note", Text, "status"),
            OFFSET,
            REQUEST_ID.hidden(),
        ],
        plan: team,
    },
    Spec {
        name: "relay_spawn",
        about: "Start and steer other agents, only at your user's request. stop interrupts a turn \
                and archive closes. catalog and usage say what can be started.",
        params: &[
            operation(&[
                "create", "update", "prompt", "read", "output", "stop", "archive", "catalog",
                "usage",
            ]),
            REQUEST_ID,
            param("session", Id, ""),
            param("text", Text, "create, prompt: a self-contained prompt."),
            param("provider", Id, "create"),
            param("model", Id, ""),
            param("effort", Id, ""),
            param("mode", Id, ""),
            param("title", Text, ""),
            param("group", Id, "A name; none takes it out."),
            param("cwd", Id, ""),
            param("worktree", Flag, "create: give it a git worktree and branch of its own."),
            param("preset", Choice(Preset::NAMES), "create: a cap on its scope."),
            param("task_id", Id, "output: a background task."),
            param("lines", Whole, "output"),
        ],
        plan: spawn,
    },
];

fn team(arguments: &mut Arguments) -> Result<Plan> {
    let operation = arguments.operation()?;
    match operation.as_str() {
        "status" => {
            let mut status = SetStatus::new(arguments.need::<WorkState>("state")?);
            arguments.fill("note", &mut status.note)?;
            return run(status);
        }
        "groups" => return list(ListGroups::new(), arguments),
        _ => {}
    }
    let mut request: Request = match operation.as_str() {
        "link" => Link::new(arguments.need::<SessionRef>("parent")?).into(),
        "unlink" => Unlink::new().into(),
        "rename" => Rename::new(arguments.need::<Handle>("handle")?).into(),
        "leave" => Leave::new().into(),
        "explain" => Explain::new(arguments.need::<SessionRef>("to")?).into(),
        _ => {
            let mut scope = SetScope::new();
            arguments.fill("preset", &mut scope.preset)?;
            arguments.fill("allow_in", &mut scope.allow_in)?;
            arguments.fill("allow_out", &mut scope.allow_out)?;
            scope.into()
        }
    };
    if let Request::Link(Link { session, .. })
    | Request::Unlink(Unlink { session, .. })
    | Request::Rename(Rename { session, .. })
    | Request::Leave(Leave { session, .. })
    | Request::Explain(Explain { session, .. })
    | Request::SetScope(SetScope { session, .. }) = &mut request
    {
        arguments.fill("session", session)?;
    }
    run(request)
}

fn spawn(arguments: &mut Arguments) -> Result<Plan> {
    let operation = arguments.operation()?;
    match operation.as_str() {
        "catalog" | "usage" => return run(ReadCatalog::new()),
        "create" => return create(arguments),
        _ => {}
    }
    let session: SessionRef = arguments.need("session")?;
    match operation.as_str() {
        "prompt" => {
            let mut prompt = Prompt::new(session, arguments.need::<String>("text")?);
            arguments.fill("request_id", &mut prompt.request_id)?;
            run(prompt)
        }
        "read" => run(Inspect::new(session)),
        "output" => {
            let mut read = ReadOutput::new(session, arguments.need::<String>("task_id")?);
            arguments.fill("lines", &mut read.lines)?;
            run(read)
        }
        "stop" => run(Stop::new(session)),
        "archive" => run(Archive::new(session)),
        _ => {
            let mut update = UpdateSession::new(session);
            let UpdateSession { model, effort, mode, title, group, cwd, .. } = &mut update;
            fill_settings(arguments, [model, effort, mode, title, group, cwd])?;
            run(update)
        }
    }
}

fn create(arguments: &mut Arguments) -> Result<Plan> {
    let mut spawn = Spawn::new(arguments.need::<String>("text")?);
    let Spawn { model, effort, mode, title, group, cwd, .. } = &mut spawn;
    fill_settings(arguments, [model, effort, mode, title, group, cwd])?;
    arguments.fill("provider", &mut spawn.provider)?;
    arguments.fill("preset", &mut spawn.preset)?;
    arguments.fill("worktree", &mut spawn.worktree)?;
    arguments.fill("request_id", &mut spawn.request_id)?;
    run(spawn)
}

fn fill_settings(arguments: &mut Arguments, fields: [&mut Option<String>; 6]) -> Result<()> {
    let names = ["model", "effort", "mode", "title", "group", "cwd"];
    for (name, field) in names.into_iter().zip(fields) {
        arguments.fill(name, field)?;
    }
    Ok(())
}
