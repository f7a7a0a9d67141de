//! Finding, among the servers of a URL, the one that takes writes.

use std::{
    io,
    sync::{
        Once,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use parking_lot::Mutex;
use sqlx::{
    Connection, PgConnection, Row,
    postgres::{PgConnectOptions, PgSslMode},
};

use crate::{error::is_tls_failure, sql};

pub(crate) struct Servers {
    all: Vec<PgConnectOptions>,
    /// How long each has to answer.
    timeout: Duration,
    wants_primary: bool,
    /// Whether a connection asks for our planner settings as it starts. Unlike a `SET`, that cannot
    /// reach a session which a pooler later gives to someone else.
    tunes_sessions: AtomicBool,
    /// Which one last took a connection, and with what options.
    latest: Mutex<(usize, PgConnectOptions)>,
}

impl Servers {
    pub(crate) fn new(all: Vec<PgConnectOptions>, timeout: Duration, wants_primary: bool) -> Self {
        let latest = Mutex::new((0, all.first().cloned().unwrap_or_default()));
        Self { all, timeout, wants_primary, tunes_sessions: false.into(), latest }
    }

    pub(crate) fn tune_sessions(&self) {
        self.tunes_sessions.store(true, Relaxed);
    }

    pub(crate) fn tunes_sessions(&self) -> bool {
        self.tunes_sessions.load(Relaxed)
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
        let (mut connection, server) = self.connect_to(server).await?;
        if self.wants_primary {
            let sql = sqlx::raw_sql("SHOW transaction_read_only");
            if sql.fetch_one(&mut connection).await?.try_get::<&str, _>(0)? != "off" {
                connection.close().await?;
                return Err(io::Error::other("no server that answers takes writes").into());
            }
        }
        Ok((connection, server))
    }

    async fn connect_to(
        &self,
        server: PgConnectOptions,
    ) -> sqlx::Result<(PgConnection, PgConnectOptions)> {
        if !self.tunes_sessions() {
            return connect_as_libpq_does(server).await;
        }
        match connect_as_libpq_does(server.clone().options(sql::session_planner())).await {
            Err(sqlx::Error::Database(cause)) if may_refuse_options(cause.code().as_deref()) => {
                let connected = connect_as_libpq_does(server).await?;
                self.tunes_sessions.store(false, Relaxed);
                Ok(connected)
            }
            outcome => outcome,
        }
    }
}

/// Proxies differ in how they say so. These classes are about the login, the database or the load.
fn may_refuse_options(code: Option<&str>) -> bool {
    !matches!(code.and_then(|code| code.get(..2)), Some("28" | "3D" | "53" | "57"))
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
