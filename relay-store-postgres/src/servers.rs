//! Finding, among the servers of a URL, the one that takes writes.

use std::{io, sync::Once, time::Duration};

use parking_lot::Mutex;
use sqlx::{
    Connection, PgConnection, Row,
    postgres::{PgConnectOptions, PgSslMode},
};

use crate::error::is_tls_failure;

pub(crate) struct Servers {
    all: Vec<PgConnectOptions>,
    /// How long each has to answer.
    timeout: Duration,
    wants_primary: bool,
    /// Which one last took a connection, and with what options.
    latest: Mutex<(usize, PgConnectOptions)>,
}

impl Servers {
    pub(crate) fn new(all: Vec<PgConnectOptions>, timeout: Duration, wants_primary: bool) -> Self {
        let latest = Mutex::new((0, all.first().cloned().unwrap_or_default()));
        Self { all, timeout, wants_primary, latest }
    }

    pub(crate) fn latest(&self) -> PgConnectOptions {
        self.latest.lock().1.clone()
    }

    /// Tries each in turn, from the one that last answered.
    pub(crate) async fn connect(&self) -> sqlx::Result<PgConnection> {
        let first = self.latest.lock().0;
        let mut failure = None;
        for (nth, server) in self.all.iter().enumerate().cycle().skip(first).take(self.all.len()) {
            let late = || {
                io::Error::new(
                    io::ErrorKind::TimedOut,
                    format!("no answer within {:?}", self.timeout),
                )
            };
            let attempt = tokio::time::timeout(self.timeout, self.try_one(server.clone())).await;
            match attempt.unwrap_or_else(|_| Err(late().into())) {
                Ok((connection, options)) => {
                    *self.latest.lock() = (nth, options);
                    return Ok(connection);
                }
                // A refusal says more than a server that is down.
                Err(cause) if matches!(failure, None | Some(sqlx::Error::Io(_))) => {
                    failure = Some(cause);
                }
                Err(_) => {}
            }
        }
        Err(failure.unwrap_or(sqlx::Error::PoolClosed))
    }

    async fn try_one(
        &self,
        server: PgConnectOptions,
    ) -> sqlx::Result<(PgConnection, PgConnectOptions)> {
        let (mut connection, server) = connect_as_libpq_does(server).await?;
        if self.wants_primary {
            let sql = sqlx::raw_sql("SHOW transaction_read_only");
            if sql.fetch_one(&mut connection).await?.try_get::<&str, _>(0)? != "off" {
                connection.close().await?;
                return Err(io::Error::other("no server that answers takes writes").into());
            }
        }
        Ok((connection, server))
    }
}

/// Under `sslmode=prefer`, goes without TLS if that fails. rustls refuses some certificates even
/// when it is not to check them, such as those of X.509 version 1.
async fn connect_as_libpq_does(
    server: PgConnectOptions,
) -> sqlx::Result<(PgConnection, PgConnectOptions)> {
    static WARNED: Once = Once::new();
    match PgConnection::connect_with(&server).await {
        Err(cause)
            if is_tls_failure(&cause) && matches!(server.get_ssl_mode(), PgSslMode::Prefer) =>
        {
            let plain = server.ssl_mode(PgSslMode::Disable);
            let Ok(connection) = PgConnection::connect_with(&plain).await else {
                return Err(cause);
            };
            WARNED.call_once(
                || tracing::warn!(%cause, "TLS failed, so PostgreSQL is used without it"),
            );
            Ok((connection, plain))
        }
        // The driver never encrypts under `allow`, where libpq does once the server has refused it.
        Err(sqlx::Error::Database(cause))
            if cause.code().as_deref() == Some("28000")
                && matches!(server.get_ssl_mode(), PgSslMode::Allow) =>
        {
            let encrypted = server.ssl_mode(PgSslMode::Prefer);
            Ok((PgConnection::connect_with(&encrypted).await?, encrypted))
        }
        outcome => outcome.map(|connection| (connection, server)),
    }
}
