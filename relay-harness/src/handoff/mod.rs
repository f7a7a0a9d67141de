//! Continues a conversation in a new session, of the same harness or of another.
//!
//! A [`Handoff`] rewrites the history in the target's own format. A [`Branch`] leaves it where it
//! is, and tells a new agent where to look. Neither launches anything.

mod artifact;
mod branch;
mod history;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use chrono::Utc;

pub use artifact::{Artifact, ArtifactFile, Loss, LossKind, Start, Step};
pub use branch::Branch;
pub(crate) use history::{Call, Entry, History};

use crate::transcript::{Omission, Role, Transcript};
use crate::{Error, Harness};

/// How a harness is given a conversation.
pub(crate) struct Target {
    pub(crate) new_id: fn() -> String,
    pub(crate) carries: Carries,
    /// The file that a start names comes first.
    pub(crate) files: fn(&History) -> Vec<ArtifactFile>,
    pub(crate) start: fn(&Written<'_>) -> Start,
    /// Whether it would take a prompt with this text for a command, or for context of its own.
    pub(crate) drops: fn(&str) -> bool,
}

/// What a target's format has room for, beyond text.
#[derive(Clone, Copy)]
pub(crate) struct Carries {
    pub(crate) images: bool,
    pub(crate) subagents: bool,
    pub(crate) error_marks: bool,
    /// Without this, calls and their results become part of their reply's text.
    pub(crate) calls: bool,
}

/// An artifact at its place on disk.
pub(crate) struct Written<'a> {
    pub(crate) id: &'a str,
    pub(crate) file: &'a str,
    artifact: &'a Artifact,
}

pub(crate) fn uuid() -> String {
    uuid::Uuid::new_v4().to_string()
}

/// A request to move a conversation to a harness.
#[derive(Clone, Debug)]
pub struct Handoff {
    target: Harness,
    before: Option<String>,
    cwd: Option<PathBuf>,
    since_summary: bool,
}

impl Handoff {
    /// The whole conversation, to be continued in its own working folder.
    pub fn to(target: Harness) -> Self {
        Self { target, before: None, cwd: None, since_summary: false }
    }

    /// Only what came before one user message. See [`Transcript::before`].
    #[must_use]
    pub fn before(self, message_id: impl Into<String>) -> Self {
        Self { before: Some(message_id.into()), ..self }
    }

    /// Continues in another folder.
    #[must_use]
    pub fn cwd(self, folder: impl Into<PathBuf>) -> Self {
        Self { cwd: Some(folder.into()), ..self }
    }

    /// Starts from the latest summary, if there is one: for a history that has outgrown a context.
    /// The artifact warns if there is none, or none that can be read.
    #[must_use]
    pub fn since_summary(self) -> Self {
        Self { since_summary: true, ..self }
    }

    /// Makes the artifact, under a fresh session id. Writes nothing.
    pub fn build(&self, transcript: &Transcript) -> Result<Artifact, Error> {
        let target = self.target.part("as a target", |adapter| &adapter.target)?;
        let transcript = match &self.before {
            Some(id) => Cow::Owned(transcript.before(id)?),
            None => Cow::Borrowed(transcript),
        };
        let cwd = match &self.cwd {
            Some(folder) => absolute(folder)?,
            None => transcript
                .cwd
                .clone()
                .filter(|cwd| Path::new(cwd).is_absolute())
                .ok_or(Error::NoWorkingFolder)?,
        };
        let summary = transcript.messages.iter().rposition(|message| message.role == Role::Summary);
        let first = if self.since_summary { summary.unwrap_or(0) } else { 0 };

        let mut losses = history::Losses::default();
        let mut history = History::new(&transcript, first, &cwd, target, Utc::now(), &mut losses);
        if history.entries.is_empty() {
            return Err(Error::EmptyConversation);
        }
        let missing =
            format!("the working folder {cwd} does not exist here; create it or name another");
        let missing = (!Path::new(&cwd).is_dir()).then_some(missing);
        let mut warnings = Vec::from_iter(missing);
        if self.since_summary {
            warnings.extend(shortening_warning(&transcript, first).map(str::to_owned));
        }
        warnings.extend(history.suit(target, self.target));
        Ok(Artifact {
            harness: self.target,
            files: (target.files)(&history),
            losses: losses.into_list(),
            warnings,
            native_id: history.id,
            cwd,
        })
    }
}

fn shortening_warning(transcript: &Transcript, first: usize) -> Option<&'static str> {
    match (first, transcript.skipped.omitted.contains_key(&Omission::EncryptedSummary)) {
        (0, true) => Some("its summary is encrypted, so the history was not shortened"),
        (0, false) => {
            Some("no summary follows its first message, so the history was not shortened")
        }
        (_, true) => Some("some summaries are encrypted; it starts at the latest that is not"),
        (_, false) => None,
    }
}

/// Harnesses file a session under the folder that the system reports, in which links are resolved.
fn absolute(folder: &Path) -> Result<String, Error> {
    let path = folder.canonicalize().or_else(|_| std::path::absolute(folder)).ok();
    let text = path.and_then(|path| path.into_os_string().into_string().ok());
    text.ok_or_else(|| Error::BadFolder(folder.to_owned()))
}
