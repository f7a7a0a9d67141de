//! Telling that this process was started from an agent's own shell, and which agent's.

use std::{env, path::PathBuf};

use relay_core::{Open, hooks::Dialect};

use super::{journal::Journal, process};

/// What each client sets for the commands that it runs.
enum Mark {
    /// A variable that holds the conversation's id.
    Id(&'static str),
    /// One that says only which client it is.
    Client(&'static str),
}

const MARKS: &[(Dialect, Mark)] = &[
    (Dialect::Claude, Mark::Id("CLAUDE_CODE_SESSION_ID")),
    // A subagent's thread, and the conversation that it works for.
    (Dialect::Codex, Mark::Id("CODEX_THREAD_ID")),
    (Dialect::Codex, Mark::Id("CODEX_SESSION_ID")),
    (Dialect::Gemini, Mark::Client("GEMINI_CLI")),
    (Dialect::Opencode, Mark::Id("OPENCODE_SESSION_ID")),
    (Dialect::Pi, Mark::Id("PI_SESSION_ID")),
    (Dialect::Cursor, Mark::Client("CURSOR_AGENT")),
];

/// The folder that the agent whose shell this is started in, where its hooks have seen that.
pub(crate) fn starting_folder() -> Option<PathBuf> {
    let conversation = conversations().into_iter().next()?;
    Journal::starting_folder(conversation.harness.parse().ok()?, &conversation.native_id?)
}

/// The worker's conversation, if `relay work` has started this process's agent.
pub(crate) fn worker() -> Option<Open> {
    let id = env::var(relay_runner::SESSION_VARIABLE).ok().filter(|id| !id.is_empty())?;
    Some(Open::new(relay_runner::HARNESS, id))
}

/// The conversations whose shell this may be, the likeliest first.
///
/// An agent that another agent started inherits its variables, so the nearest client comes first.
pub(crate) fn conversations() -> Vec<Open> {
    if let Some(worker) = worker() {
        return vec![worker];
    }
    let mut found = Vec::new();
    for (dialect, mark) in MARKS {
        let (Mark::Id(variable) | Mark::Client(variable)) = mark;
        let Some(value) = env::var(variable).ok().filter(|value| !value.is_empty()) else {
            continue;
        };
        let given = matches!(mark, Mark::Id(_)).then_some(value);
        let seats =
            |client| Some(Journal::of(*dialect, client)?.read()).filter(|seats| !seats.is_empty());
        let nearest = process::ancestors()
            .enumerate()
            .find_map(|(depth, client)| Some((depth, seats(client)?)));
        let (depth, id) = match (nearest, &given) {
            (Some((depth, seats)), Some(id)) => (depth, Some(seats.own_name(id))),
            (Some((depth, seats)), None) => (depth, seats.current(None).map(str::to_owned)),
            // A sandbox may hide the client's process.
            (None, _) => (usize::MAX, given),
        };
        found.extend(id.map(|id| (depth, Open::new(dialect.harness(), id))));
    }
    found.sort_by_key(|(depth, _)| *depth);
    found.into_iter().map(|(_, conversation)| conversation).collect()
}
