//! How storage fails.

use relay_protocol::{Error, ErrorCode};

/// A store could not do what was asked. Its text reaches callers, so it must hold no password.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// Another commit got in first. The engine starts the transaction again.
    #[error("the workspace changed during the transaction")]
    Conflict,
    /// The store is down, full, read-only or busy for too long. A later retry may help.
    #[error("{0}")]
    Unavailable(String),
    /// This is not a relay store, or not one for this version. A retry will not help.
    #[error("{0}")]
    Incompatible(String),
    /// The store itself is damaged. A retry will not help.
    #[error("{0}")]
    Corrupt(String),
}

impl StoreError {
    /// The store is in format `found`, and this program knows formats only up to `known`.
    pub fn newer_format(found: u32, known: u32) -> Self {
        Self::Incompatible(format!(
            "the store is in format {found}, newer than this program's format {known}; \
             upgrade this program"
        ))
    }
}

/// A commit did not report success.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CommitError {
    /// The revision had changed, so nothing was written. The engine decides again.
    #[error("the workspace changed during the transaction")]
    Conflict,
    /// Nothing was written, and nothing will be.
    #[error("the commit was not applied: {0}")]
    NotApplied(StoreError),
    /// The commit may have landed, or may still land. Use this whenever in doubt: the engine
    /// finds out.
    #[error("the commit's outcome is unknown: {0}")]
    Unknown(StoreError),
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        let described = match error.clone() {
            StoreError::Conflict => {
                Self::new(ErrorCode::Unavailable, "the workspace is too busy; try again")
            }
            StoreError::Unavailable(cause) => Self::new(
                ErrorCode::Unavailable,
                format!("{cause}; nothing changed, so it is safe to try again"),
            ),
            StoreError::Incompatible(cause) => Self::new(ErrorCode::IncompatibleStore, cause),
            StoreError::Corrupt(cause) => {
                Self::new(ErrorCode::Corrupt, format!("{cause}; see `relay doctor`"))
            }
        };
        described.caused_by(error)
    }
}
