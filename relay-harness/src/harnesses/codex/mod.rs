//! Codex: a rollout for each thread, and a lock that the thread's writer holds.

mod activity;
pub(super) mod export;
mod message;
mod screen;
mod store;
mod transcript;

use super::{Adapter, DefaultHome, Harness};

impl Harness {
    /// Codex: activity, transcripts, and a handoff target.
    pub const CODEX: Self = Self(&Adapter {
        home: Some(DefaultHome::new("CODEX_HOME", ".codex")),
        activity: Some(activity::probe),
        transcripts: Some(transcript::FORMAT),
        target: Some(export::TARGET),
        ..Adapter::named("codex")
    });
}
