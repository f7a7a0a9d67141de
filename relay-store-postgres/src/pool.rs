//! Connections, and what becomes of one whose user goes away.
//!
//! A host's `PgPool` is used as it is. For a URL we keep a plain stack of connections, and find a
//! dead one by using it, because no option of sqlx 0.9's pool turns off either of these:
//!
//! - It pings every connection that comes back (`Floating::return_to_pool`), whatever
//!   `test_before_acquire` says. That adds a round trip to each transaction, and the next one must
//!   wait for the ping or take another connection. `tests/postgres/plans.rs` counts round trips.
//! - It retries a refused connection, and a server that is starting or full, until
//!   `acquire_timeout`, and then reports only `PoolTimedOut` (`PoolInner::connect`). A mistyped port
//!   would cost the whole timeout, and the error would not name the cause.

use std::{
    fmt,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use futures_lite::StreamExt;
use sqlx::{
    AssertSqlSafe, Connection, Executor, PgConnection, PgPool, Postgres,
    pool::PoolConnection,
    postgres::{PgArguments, PgConnectOptions, PgRow},
};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::{PostgresOptions, error::Failure, runtime::Runtime};

/// Firewalls forget an idle connection without a word, and using it then takes a whole timeout.
const LONGEST_IDLE: Duration = Duration::from_secs(120);

pub(crate) enum Source {
    Own(Box<PgConnectOptions>),
    Host(PgPool),
}

pub(crate) struct Pool {
    source: Source,
    pub(crate) runtime: Runtime,
    options: PostgresOptions,
    permits: Arc<Semaphore>,
    idle: Mutex<Vec<(Instant, Session)>>,
}

struct Session {
    socket: Socket,
    /// The server process that has answered so far.
    backend: Option<i32>,
}

enum Socket {
    Own(PgConnection),
    Host(PoolConnection<Postgres>),
}

/// A connection on loan.
pub(crate) struct Link {
    held: Option<(Session, OwnedSemaphorePermit)>,
    pool: Arc<Pool>,
    pub(crate) in_transaction: bool,
    /// A request failed or was dropped, so nobody knows the state of the session.
    is_spoiled: bool,
}

impl Pool {
    pub(crate) fn new(source: Source, runtime: Runtime, options: &PostgresOptions) -> Arc<Self> {
        let permits = Arc::new(Semaphore::new(options.max_connections.into()));
        Arc::new(Self {
            source,
            runtime,
            options: options.clone(),
            permits,
            idle: Mutex::default(),
        })
    }

    pub(crate) fn server(&self) -> PgConnectOptions {
        match &self.source {
            Source::Own(server) => PgConnectOptions::clone(server),
            Source::Host(pool) => PgConnectOptions::clone(&pool.connect_options()),
        }
    }

    /// Borrows a connection and sends it a script that is safe to repeat.
    pub(crate) async fn start(self: &Arc<Self>, sql: &str) -> Result<(Link, Vec<PgRow>), Failure> {
        // After a restart of the server, each idle connection in a host's pool fails once.
        let mut retries = match &self.source {
            Source::Own(_) => 1,
            Source::Host(pool) => pool.size() + 1,
        };
        loop {
            let mut link = self.runtime.run(self.options.lock_timeout, self.take()).await?;
            match link.script(sql).await {
                Err(failure) if failure.is_disconnection() && retries > 0 => retries -= 1,
                outcome => return outcome.map(|rows| (link, rows)),
            }
            self.idle().clear();
        }
    }

    async fn take(self: &Arc<Self>) -> sqlx::Result<Link> {
        let permit = self.permits.clone().acquire_owned().await;
        let permit = permit.map_err(|_| sqlx::Error::PoolClosed)?;
        let idle = {
            let mut idle = self.idle();
            idle.retain(|(since, _)| since.elapsed() < LONGEST_IDLE);
            idle.pop()
        };
        let new = |socket| Session { socket, backend: None };
        let session = match (idle, &self.source) {
            (Some((_, session)), _) => session,
            (_, Source::Own(server)) => new(Socket::Own(PgConnection::connect_with(server).await?)),
            (_, Source::Host(pool)) => new(Socket::Host(pool.acquire().await?)),
        };
        let held = Some((session, permit));
        Ok(Link { held, pool: self.clone(), in_transaction: false, is_spoiled: false })
    }

    fn idle(&self) -> MutexGuard<'_, Vec<(Instant, Session)>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Written by hand, because the source holds the password.
impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pool").field("host", &self.server().get_host()).finish_non_exhaustive()
    }
}

impl Link {
    /// Runs several statements in one round trip. A script holds no record's text.
    pub(crate) async fn script(&mut self, sql: &str) -> Result<Vec<PgRow>, Failure> {
        self.script_within(self.pool.options.request_timeout, sql).await
    }

    pub(crate) async fn script_within(
        &mut self,
        limit: Duration,
        sql: &str,
    ) -> Result<Vec<PgRow>, Failure> {
        self.fetch(limit, sqlx::raw_sql(AssertSqlSafe(sql))).await
    }

    /// Runs one statement, in one round trip once this connection has prepared it.
    pub(crate) async fn query(
        &mut self,
        sql: String,
        arguments: PgArguments,
    ) -> Result<Vec<PgRow>, Failure> {
        let is_kept = !self.pool.options.transaction_pooling;
        let query = sqlx::query_with(AssertSqlSafe(sql), arguments).persistent(is_kept);
        self.fetch(self.pool.options.request_timeout, query).await
    }

    /// Commits and runs `afterwards`, in one round trip. Only the commit has to succeed.
    pub(crate) async fn commit(mut self, afterwards: &str) -> Result<(), Failure> {
        let pool = self.pool.clone();
        let mut is_committed = false;
        let connection = self.claim()?;
        let outcome = pool.runtime.run(pool.options.request_timeout, async {
            let script = sqlx::raw_sql(AssertSqlSafe(format!("COMMIT; {afterwards}")));
            let mut results = connection.fetch_many(script);
            while results.try_next().await?.is_some() {
                is_committed = true;
            }
            Ok(())
        });
        let outcome = outcome.await;
        self.in_transaction = false;
        self.is_spoiled = outcome.is_err();
        if is_committed { Ok(()) } else { outcome }
    }

    /// Refuses to go on if a proxy has swapped the session, where the name of one of our prepared
    /// statements may belong to someone else's.
    pub(crate) fn check_backend(&mut self, backend: i32) -> Result<(), Failure> {
        let first = self.held.as_mut().map(|(session, _)| *session.backend.get_or_insert(backend));
        let is_safe = first == Some(backend) || self.pool.options.transaction_pooling;
        if is_safe { Ok(()) } else { Err(Failure::Proxied) }
    }

    async fn fetch(
        &mut self,
        limit: Duration,
        query: impl sqlx::Execute<'static, Postgres> + 'static,
    ) -> Result<Vec<PgRow>, Failure> {
        let pool = self.pool.clone();
        let rows = pool.runtime.run(limit, self.claim()?.fetch_all(query)).await?;
        self.is_spoiled = false;
        Ok(rows)
    }

    /// The connection, which counts as spoiled until its request succeeds.
    fn claim(&mut self) -> sqlx::Result<&mut PgConnection> {
        let was_spoiled = std::mem::replace(&mut self.is_spoiled, true);
        match self.held.as_mut().filter(|_| !was_spoiled).map(|(session, _)| &mut session.socket) {
            Some(Socket::Own(connection)) => Ok(connection),
            Some(Socket::Host(connection)) => Ok(connection),
            None => Err(std::io::Error::other("an earlier request was abandoned").into()),
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        let Some((session, permit)) = self.held.take() else { return };
        let pool = self.pool.clone();
        // A host's connection spawns a task as it goes back.
        let _inside = self.pool.runtime.0.enter();
        match session.socket {
            // Closing it is the one sure way to end the transaction and free the lock. The server
            // does not notice while it still waits for that lock: only `lock_timeout` ends the wait.
            Socket::Host(connection) if self.is_spoiled => drop(connection.detach()),
            Socket::Own(_) if self.is_spoiled => {}
            _ if self.in_transaction => {
                // Spoiled until the task runs, in case the runtime has stopped and just drops it.
                let held = Some((session, permit));
                let mut link = Link { held, pool, in_transaction: false, is_spoiled: true };
                self.pool.runtime.0.spawn(async move {
                    link.is_spoiled = false;
                    let _ = link.script("ROLLBACK").await;
                });
            }
            Socket::Host(connection) => drop(connection),
            Socket::Own(_) => pool.idle().push((Instant::now(), session)),
        }
    }
}
