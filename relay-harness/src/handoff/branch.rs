use std::fmt::Write;

use serde::Serialize;
use serde_json::Value;

use super::{Artifact, Handoff};
use crate::transcript::Transcript;
use crate::{Error, Locator};

/// A frozen view of a conversation, from which a new agent can start while the parent goes on.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Branch {
    /// Where the parent is.
    pub parent: Locator,
    /// The user message before which it was cut.
    pub before: Option<String>,
    /// The parent's conversation up to the branch.
    pub session: Transcript,
    /// A first message for the new agent, which says where to find its parent.
    pub prompt: String,
    /// The same history in a target's format, if [one was asked for](Branch::with_artifact).
    pub artifact: Option<Artifact>,
}

impl Branch {
    /// Branches at the end of what was loaded, or before one user message.
    pub fn new(parent: Transcript, before: Option<&str>) -> Result<Self, Error> {
        let session = match before {
            Some(id) => parent.before(id)?,
            None => parent,
        };
        Ok(Self {
            parent: session.locator.clone(),
            before: before.map(str::to_owned),
            prompt: prompt(&session, before),
            session,
            artifact: None,
        })
    }

    /// Adds an artifact that holds the branch's history.
    pub fn with_artifact(self, handoff: &Handoff) -> Result<Self, Error> {
        Ok(Self { artifact: Some(handoff.build(&self.session)?), ..self })
    }
}

fn prompt(session: &Transcript, before: Option<&str>) -> String {
    // Ids and paths come from files, so they are quoted lest they read as part of the instructions.
    let quoted = |text: &str| Value::from(text).to_string();
    let file =
        |it: &Transcript| it.locator.path.as_ref().map(|path| quoted(&path.to_string_lossy()));
    let Locator { harness, native_id, .. } = &session.locator;

    let mut text = format!("You are a branch of the {harness} session {}.", quoted(native_id));
    let mut add = |sentence: std::fmt::Arguments<'_>| text.write_fmt(sentence).unwrap_or_default();
    if let Some(file) = file(session) {
        let packed = if file.ends_with(".zst\"") { ", compressed with Zstandard" } else { "" };
        add(format_args!(" Its transcript is the JSON Lines file {file}{packed}."));
    }
    if session.messages.first().is_some_and(|message| message.line == 0) {
        add(format_args!(
            " It is a fork: its first line names the rollout with its earlier history."
        ));
    }
    add(format_args!(" Your history is frozen at line {}", session.lines));
    if let Some(id) = before {
        add(format_args!(", before the user message {}", quoted(id)));
    }
    add(format_args!(
        ": the parent may have gone on, and nothing later is yours. \
         Read what you need of it before you start, and never write to it."
    ));
    let subagents: Vec<String> =
        session.subagents.iter().filter_map(|it| file(&it.transcript)).collect();
    if !subagents.is_empty() {
        add(format_args!(" Its subagents' transcripts are {}.", subagents.join(", ")));
    }
    text
}
