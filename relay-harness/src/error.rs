use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::Harness;

/// Why a request was refused.
///
/// Messages can quote paths and ids from other programs' files: escape them for a terminal.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read.
    #[error(transparent)]
    Unreadable(#[from] Unreadable),
    /// An artifact could not be written. None of its files was left behind.
    #[error("cannot write {}: {cause}", path.display())]
    #[non_exhaustive]
    Unwritable {
        /// The file that failed.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The harness is unknown, or does not offer what was asked of it.
    #[error("{name:?} is not supported {purpose}; use one of: {}", names(supported))]
    #[non_exhaustive]
    Unsupported {
        /// The name that was given.
        name: String,
        /// What it was wanted for.
        purpose: &'static str,
        /// The harnesses that would do.
        supported: Vec<Harness>,
    },
    /// No folder was named for a harness, and the environment gives none.
    #[error("{0} has no home folder here; name one, as in {0}=/path/to/home")]
    NoHome(Harness),
    /// A request is past one of the stated limits.
    #[error("{given} {what} is more than the limit of {limit}")]
    #[non_exhaustive]
    TooMany {
        /// What was counted.
        what: &'static str,
        /// How many were asked for.
        given: usize,
        /// How many are allowed.
        limit: usize,
    },
    /// A cut named no user message.
    #[error("no user message has the id {0:?}; a cut needs the id of something that the user said")]
    NoSuchMessage(String),
    /// A cut named more than one user message.
    #[error("{matches} user messages have the id {id:?}; add #1, #2 and so on to name one of them")]
    #[non_exhaustive]
    AmbiguousMessage {
        /// The id that was given.
        id: String,
        /// How many messages have it.
        matches: usize,
    },
    /// More than one source recorded a run with this id.
    #[error("{matches} runs have the id {id:?}; narrow the search to one harness, home or job")]
    #[non_exhaustive]
    AmbiguousRun {
        /// The id that was given.
        id: String,
        /// How many runs have it.
        matches: usize,
    },
    /// There is nothing that a target could load.
    #[error("the conversation has no messages to hand off; start a new session instead")]
    EmptyConversation,
    /// A handoff needs a working folder, and the transcript has no usable one.
    #[error("the transcript records no absolute working folder; name the folder to continue in")]
    NoWorkingFolder,
    /// A path cannot be written into an artifact or a command.
    #[error("{0:?} cannot be used as a folder: it must be valid Unicode and not empty")]
    BadFolder(PathBuf),
}

fn names(harnesses: &[Harness]) -> String {
    harnesses.iter().map(|harness| harness.name()).collect::<Vec<_>>().join(", ")
}

/// A file or folder that could not be read, and why.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("cannot read {}: {cause}", path.display())]
#[non_exhaustive]
pub struct Unreadable {
    /// What could not be read.
    #[serde(serialize_with = "crate::json::path")]
    pub path: PathBuf,
    /// The cause, in words.
    pub cause: String,
}

impl Unreadable {
    pub(crate) fn new(path: &Path, cause: impl Display) -> Self {
        Self { path: path.to_owned(), cause: cause.to_string() }
    }
}
