//! How a command fails, and the exit code that says so.

use std::{
    fmt,
    io::{self, Write},
    path::Path,
    process::ExitCode,
};

use relay_core::{Error, ErrorCode, port::StoreError};
use serde_json::json;

use crate::terminal::{Format, escape_json, printable};

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub(crate) enum Failure {
    /// The relay, its store or its server said no. Bad arguments and settings count as `invalid`.
    Relay(Error),
    /// Anything else, such as a file that cannot be written.
    Other(String),
    /// The command has said all that there is to say, and ends with this code.
    Quiet(u8),
}

impl Failure {
    /// The arguments or the settings are wrong.
    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::Relay(Error::new(ErrorCode::Invalid, message))
    }

    /// `action` completes "cannot ...", as in "read".
    pub(crate) fn file(action: &str, path: &Path, cause: impl fmt::Display) -> Self {
        Self::Other(format!("cannot {action} {}: {cause}", path.display()))
    }

    pub(crate) fn exit_code(&self) -> u8 {
        use ErrorCode::*;
        match self {
            Self::Other(_) => 1,
            Self::Quiet(code) => *code,
            Self::Relay(error) => match error.code() {
                Invalid => 2,
                NotFound => 3,
                Unauthenticated | Forbidden | ApprovalRequired => 4,
                Conflict | StaleGeneration | Closed | Limit | NotLive => 5,
                Unavailable | OutcomeUnknown | RateLimited => 6,
                IncompatibleStore | Corrupt => 7,
                _ => 1,
            },
        }
    }

    /// Explains the failure on standard error, so that standard output holds only data.
    pub(crate) fn report(self, format: Format) -> ExitCode {
        let line = match (&self, format) {
            (Self::Quiet(code), _) => return ExitCode::from(*code),
            (Self::Relay(error), Format::Json) => escape_json(&json!({"error": error})),
            (Self::Other(message), Format::Json) => {
                escape_json(&json!({"error": {"code": "failed", "message": message}}))
            }
            (_, Format::Text) => format!("relay: {}", printable(&self.to_string())),
        };
        let _nowhere_left_to_say_it = writeln!(io::stderr(), "{line}");
        ExitCode::from(self.exit_code())
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Relay(error) => error.fmt(f),
            Self::Other(message) => f.write_str(message),
            Self::Quiet(code) => write!(f, "exit code {code}"),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Relay(error)
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        Self::Relay(error.into())
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            // The reader has all that it wants, as `head` does.
            io::ErrorKind::BrokenPipe => Self::Quiet(0),
            _ => Self::Other(error.to_string()),
        }
    }
}
