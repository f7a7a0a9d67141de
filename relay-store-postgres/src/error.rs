//! Turns the driver's failures into errors that name the remedy, and never the password.

use std::time::Duration;

use relay_core::port::StoreError;
use sqlx::{
    Error,
    postgres::{PgDatabaseError, PgSeverity},
};

#[derive(Debug)]
pub(crate) enum Failure {
    Driver(Error),
    TimedOut(Duration),
    /// One connection has reached two server processes.
    Proxied,
    /// Someone has emptied the table `store`, without which no head can be read.
    NoStoreRow,
}

impl Failure {
    fn code(&self) -> Option<String> {
        let Self::Driver(cause) = self else { return None };
        code(cause)
    }

    /// Whether the session has ended, and any open transaction with it.
    pub(crate) fn is_disconnection(&self) -> bool {
        matches!(self, Self::Driver(cause) if is_disconnection(cause))
    }

    /// Whether the server has rolled the statement back, and is still there.
    pub(crate) fn is_refusal(&self) -> bool {
        let Self::Driver(Error::Database(cause)) = self else { return false };
        let cause = cause.try_downcast_ref::<PgDatabaseError>();
        cause.is_some_and(|cause| cause.severity() == PgSeverity::Error)
    }

    pub(crate) fn is_interruption(&self) -> bool {
        matches!(self, Self::Driver(cause) if is_interruption(cause))
    }
}

fn code(cause: &Error) -> Option<String> {
    cause.as_database_error()?.code().map(Into::into)
}

fn is_disconnection(cause: &Error) -> bool {
    let is_fatal = |code: String| code.starts_with("57P0") || code.starts_with("25P03");
    matches!(cause, Error::Io(_)) || code(cause).is_some_and(is_fatal)
}

/// Whether the server ended a transaction that may well succeed if it is started again.
pub(crate) fn is_interruption(cause: &Error) -> bool {
    is_disconnection(cause) || matches!(code(cause).as_deref(), Some("40001" | "40P01"))
}

/// rustls reports a certificate that it will not have as invalid data.
pub(crate) fn is_tls_failure(cause: &Error) -> bool {
    match cause {
        Error::Io(cause) => cause.kind() == std::io::ErrorKind::InvalidData,
        other => matches!(other, Error::Tls(_)),
    }
}

impl From<Error> for Failure {
    fn from(cause: Error) -> Self {
        Self::Driver(cause)
    }
}

impl From<Failure> for StoreError {
    fn from(failure: Failure) -> Self {
        let proxied = || {
            Self::Incompatible(
                "PostgreSQL is behind a transaction-pooling proxy; add transaction_pooling=true \
                 to the URL"
                    .into(),
            )
        };
        let code = failure.code();
        let text = match failure {
            Failure::Proxied => return proxied(),
            Failure::NoStoreRow => {
                return Self::Corrupt("the table \"store\" has lost its row".into());
            }
            Failure::TimedOut(limit) => format!("PostgreSQL did not answer within {limit:?}"),
            Failure::Driver(Error::Database(cause)) => match (code.as_deref(), cause.message()) {
                (Some("26000" | "42P05"), _) => return proxied(),
                (Some("XX001" | "XX002"), message) => {
                    return Self::Corrupt(format!("PostgreSQL reports damage: {message}"));
                }
                // No such database, a refused login, a missing privilege: no retry mends these.
                (Some("3D000" | "28000" | "28P01" | "42501"), message) => {
                    return Self::Incompatible(format!("PostgreSQL refused: {message}"));
                }
                (Some("55P03"), _) => "the workspace stayed locked past the lock timeout".into(),
                (Some("25006"), _) => "the PostgreSQL database is read-only".into(),
                (Some("53100"), _) => "the PostgreSQL server's disk is full".into(),
                (_, message) => format!("PostgreSQL refused: {message}"),
            },
            Failure::Driver(cause) if is_tls_failure(&cause) => {
                return Self::Incompatible(format!(
                    "TLS with PostgreSQL failed: {cause}; a server on another machine is verified \
                     unless the URL says otherwise. Name its authority with sslrootcert=FILE, or \
                     choose sslmode=require to encrypt without verifying, or sslmode=disable. A \
                     certificate must be of X.509 version 3"
                ));
            }
            Failure::Driver(Error::PoolClosed) => {
                return Self::Incompatible(
                    "the pool of PostgreSQL connections has been closed".into(),
                );
            }
            Failure::Driver(Error::Io(cause)) => format!("cannot reach PostgreSQL: {cause}"),
            Failure::Driver(Error::Configuration(cause)) => {
                return Self::Incompatible(format!("cannot use PostgreSQL: {cause}"));
            }
            Failure::Driver(cause) => format!("cannot use PostgreSQL: {cause}"),
        };
        Self::Unavailable(text)
    }
}
