//! The tool for spawned sessions.

use relay_protocol::{
    Archive, Inspect, Prompt, ReadCatalog, ReadOutput, Spawn, Stop, UpdateSession, internal::Shape,
};

use crate::tools::{
    ToolSet,
    spec::{REQUEST_ID, Spec, operation, param, plain},
};

pub(super) const TOOL: Spec = Spec {
    name: "relay_spawn",
    set: ToolSet::Team,
    about: "Start and steer other agents, only at your user's request. stop interrupts a turn \
                and archive closes. catalog and usage say what can be started.",
    operations: &[
        operation::<Spawn>("create"),
        operation::<UpdateSession>("update"),
        operation::<Prompt>("prompt"),
        operation::<Inspect>("read"),
        operation::<ReadOutput>("output"),
        operation::<Stop>("stop"),
        operation::<Archive>("archive"),
        operation::<ReadCatalog>("catalog"),
        operation::<ReadCatalog>("usage"),
    ],
    params: &[
        REQUEST_ID,
        plain("session"),
        param("text", "create, prompt: a self-contained prompt."),
        param("provider", "create"),
        param("relay", "create: the paired relay to start it on."),
        plain("model"),
        plain("effort"),
        plain("mode"),
        plain("title"),
        param("group", "A name; none takes it out."),
        plain("cwd"),
        param("worktree", "create: give it a git worktree and branch of its own."),
        param("preset", "create: a cap on its scope."),
        param("task_id", "output: a background task.").shaped(Shape::Id),
        param("lines", "output"),
    ],
};
