//! Saying so when a command has failed because it runs in a coding client's sandbox.

use std::env;

use relay_core::{Error, ErrorCode};

use crate::{
    context::{Context, Globals},
    failure::Failure,
};

/// Adds the sandbox and the cure to a failure to reach the store.
pub(crate) fn explain(failure: Failure, globals: Globals) -> Failure {
    let Failure::Relay(error) = &failure else { return failure };
    if error.code() != ErrorCode::Unavailable {
        return failure;
    }
    match Context::new(globals).ok().as_ref().and_then(cure) {
        Some(cure) => {
            // The rest of it advises trying again.
            let cause = error.message().split(';').next().unwrap_or_default();
            Error::new(error.code(), format!("{cause}. {cure}")).into()
        }
        None => failure,
    }
}

fn cure(context: &Context) -> Option<String> {
    let is_set = |variable| env::var_os(variable).is_some();
    let is_cut_off = is_set("CODEX_SANDBOX_NETWORK_DISABLED") || is_set("SANDBOX_RUNTIME");
    let (client, target) = if is_set("SANDBOX_RUNTIME") {
        ("Claude Code", "claude")
    } else if is_set("CODEX_THREAD_ID") {
        ("Codex", "codex")
    } else {
        return None;
    };
    let store = context.store().ok()?;
    let file = if context.server().is_none() { store.file() } else { None };
    let (limit, cure) = match file {
        Some(file) if tempfile::tempfile_in(file.parent()?).is_err() => (
            "lets it read the store and not write",
            format!("run `relay setup {target} --shell-writes`"),
        ),
        None if is_cut_off => (
            "keeps it off the network",
            "allow the relay's host in the sandbox's settings".to_owned(),
        ),
        _ => return None,
    };
    Some(format!(
        "This shell is in {client}'s sandbox, which {limit}. Use the relay's tools, which run \
         outside it, or ask your user to {cure}"
    ))
}
