//! What `relay hook` and `relay mcp` share: the client that runs them, and waking it.

pub(crate) mod journal;
pub(crate) mod process;
pub(crate) mod sandbox;
pub(crate) mod shell;
pub(crate) mod waker;

use std::{
    env,
    path::{Path, PathBuf},
};

use relay_core::{
    Open,
    hooks::{Dialect, HookEvent},
};

use crate::checkout::Checkout;

/// An agent may change folder, and its tool server stays in the one that the client started in.
/// `noted` is what the hook at its start found.
pub(crate) fn starting_folder(event: &HookEvent, noted: Option<&Path>) -> PathBuf {
    let start = match event.dialect {
        Dialect::Claude => env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from),
        Dialect::Gemini => env::var_os("GEMINI_PROJECT_DIR").map(PathBuf::from),
        Dialect::Cursor => env::var_os("CURSOR_PROJECT_DIR").map(PathBuf::from),
        Dialect::Codex => noted.map(Path::to_owned),
        _ => None,
    };
    let told = event.starting_folder.iter().chain(&event.folder).map(PathBuf::from);
    let found = start.into_iter().chain(told).find(|folder| folder.is_dir());
    crate::paths::follow_links(&found.unwrap_or_else(|| ".".into()))
}

/// Adds what this process's surroundings say about a conversation. The hooks and the tool server
/// both do, since either may be the first to open its session.
pub(crate) fn describe(conversation: Open, checkout: &Checkout) -> Open {
    let mut conversation = conversation.checkout(checkout.label());
    conversation.branch = checkout.branch();
    conversation.ignores_case = checkout.ignores_case();
    let grant = env::var("RELAY_GRANT").ok().filter(|grant| !grant.is_empty());
    conversation.grant = grant.map(Into::into);
    conversation
}
