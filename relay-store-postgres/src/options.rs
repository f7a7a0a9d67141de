//! The settings with which a store is opened.

use std::time::Duration;

use relay_core::port::StoreError;
use sqlx::PgPool;
use tokio::runtime::Handle;

use crate::{PostgresStore, pool::Connector};

/// How to open a [`PostgresStore`]. Every duration is kept between 1 ms and a day.
#[derive(Clone, Debug)]
#[must_use]
pub struct PostgresOptions {
    pub(crate) schema: String,
    pub(crate) max_connections: u16,
    pub(crate) lock_timeout: Duration,
    pub(crate) stall_timeout: Duration,
    pub(crate) request_timeout: Duration,
    pub(crate) poll_interval: Option<Duration>,
    pub(crate) synchronous_commit: bool,
    pub(crate) transaction_pooling: bool,
    pub(crate) citus: bool,
    pub(crate) runtime: Option<Handle>,
}

impl Default for PostgresOptions {
    fn default() -> Self {
        Self {
            schema: "relay".into(),
            max_connections: 10,
            lock_timeout: Duration::from_secs(15),
            stall_timeout: Duration::from_secs(10),
            request_timeout: Duration::from_secs(60),
            poll_interval: None,
            synchronous_commit: true,
            transaction_pooling: false,
            citus: false,
            runtime: None,
        }
    }
}

impl PostgresOptions {
    /// The settings that [`PostgresStore::open`] uses.
    pub fn new() -> Self {
        Self::default()
    }

    /// The schema that holds the tables, created if it is missing: `relay` by default, and 1 to 63
    /// of `A-Z a-z 0-9 _ -`. A URL's `schema` parameter overrides this.
    pub fn schema(self, name: impl Into<String>) -> Self {
        Self { schema: name.into(), ..self }
    }

    /// How many connections the store may use at once, apart from the one that listens: 10 by
    /// default, and at least 1. After a few idle seconds it keeps one in all.
    pub fn max_connections(self, count: u16) -> Self {
        Self { max_connections: count.max(1), ..self }
    }

    /// How long a call waits for a connection, and then for its workspace's lock: 15 s by default.
    pub fn lock_timeout(self, timeout: Duration) -> Self {
        Self { lock_timeout: bounded(timeout), ..self }
    }

    /// How long this process may go silent while it holds a lock, before the server ends its
    /// transaction: 10 s by default. Keep it under the lock timeout, so that waiters outlast it.
    pub fn stall_timeout(self, timeout: Duration) -> Self {
        Self { stall_timeout: bounded(timeout), ..self }
    }

    /// How long the server may take over one request, any wait for a lock included: 60 s by default.
    pub fn request_timeout(self, timeout: Duration) -> Self {
        Self { request_timeout: bounded(timeout), ..self }
    }

    /// How often to look for commits whose notification was lost, while anyone waits: every second
    /// by default, or every 100 ms under [`transaction_pooling`](Self::transaction_pooling).
    pub fn poll_interval(self, interval: Duration) -> Self {
        Self { poll_interval: Some(bounded(interval)), ..self }
    }

    /// By default a commit is flushed before it is confirmed, even on a server that is set
    /// otherwise. With `false`, a crash of the server may undo the latest commits.
    pub fn synchronous_commit(self, synchronous: bool) -> Self {
        Self { synchronous_commit: synchronous, ..self }
    }

    /// Keeps no state in a session, as a proxy such as PgBouncer in transaction mode requires: no
    /// prepared statements and no `LISTEN`. A URL's `transaction_pooling` parameter overrides this.
    pub fn transaction_pooling(self, is_pooled: bool) -> Self {
        Self { transaction_pooling: is_pooled, ..self }
    }

    /// Shards the tables by workspace on a Citus cluster, whose coordinator the URL must name. The
    /// tables of an existing store are distributed in place. A URL's `citus` parameter overrides this.
    pub fn citus(self, is_sharded: bool) -> Self {
        Self { citus: is_sharded, ..self }
    }

    /// Drives the sockets on the host's runtime, which saves its tasks a thread switch on each
    /// round trip. It must have I/O and time enabled, and keep running while the store is in use.
    pub fn runtime(self, handle: Handle) -> Self {
        Self { runtime: Some(handle), ..self }
    }

    /// A store in the database that a `postgres://` URL names. Nothing connects until it is used.
    ///
    /// An unknown parameter is refused, and so is a TLS setting that checks less than it seems to.
    pub fn open(&self, url: &str) -> Result<PostgresStore, StoreError> {
        let mut options = self.clone();
        let servers = crate::url::parse(url, &mut options)?;
        if !options.transaction_pooling && !options.citus {
            servers.tune_sessions();
        }
        PostgresStore::new(Connector::Own(Box::new(servers)), options)
    }

    /// A store that borrows a connection from the host's pool for each transaction, and changes no
    /// setting of its session. It opens one more, with the pool's options, to listen.
    ///
    /// Unless a [`runtime`](Self::runtime) is given, it uses the one in which this is called.
    pub fn with_pool(&self, pool: PgPool) -> Result<PostgresStore, StoreError> {
        let runtime = self.runtime.clone().or_else(|| Handle::try_current().ok());
        PostgresStore::new(Connector::Host(pool), Self { runtime, ..self.clone() })
    }
}

fn bounded(duration: Duration) -> Duration {
    duration.clamp(Duration::from_millis(1), Duration::from_secs(24 * 60 * 60))
}
