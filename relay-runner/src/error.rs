//! What can go wrong, by whose fault it is.

use std::{fmt::Display, path::Path};

/// Why a runner, or one of its workers, cannot go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The settings cannot work, as with no repository, or an agent that is not signed in.
    #[error("{0}")]
    Invalid(String),
    /// The relay said no, or stayed out of reach.
    #[error(transparent)]
    Relay(#[from] relay_core::Error),
    /// The target, the remote or the runner's own folder cannot be used. No job is to blame.
    #[error("{0}")]
    Machine(String),
    /// Something is wrong with one job's work, agent or worktree. It fails only that attempt.
    #[error("{0}")]
    Job(String),
}

impl Error {
    /// `action` completes "cannot ...", as in "read".
    pub(crate) fn file(action: &str, path: &Path, cause: impl Display) -> Self {
        Self::Machine(format!("cannot {action} {}: {cause}", path.display()))
    }

    /// The same fault, laid at the door of the job that met it.
    pub(crate) fn of_job(self) -> Self {
        match self {
            Self::Machine(words) => Self::Job(words),
            other => other,
        }
    }
}
