//! Connections: lending them, and keeping few.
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
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use sqlx::{
    Connection, PgPool,
    postgres::{PgConnectOptions, PgRow},
};
use tokio::{
    sync::{Notify, Semaphore},
    time,
};

use crate::{
    PostgresOptions,
    error::Failure,
    listening::Listening,
    pooled::{Pooled, Session, Socket},
    runtime::Runtime,
    servers::Servers,
};

/// Firewalls forget an idle connection without a word, and using it then takes a whole timeout.
const LONGEST_IDLE: Duration = Duration::from_secs(120);
/// How long a connection is kept unused, unless it is the store's only one.
const SPARE_IDLE: Duration = Duration::from_secs(2);
/// A store whose last call ended so lately is busy, and leaves its listener to listen.
const BUSY: Duration = Duration::from_millis(200);
/// How long a call waits for a connection that is in use, which is cheaper than a new one.
const GRACE: Duration = Duration::from_millis(10);

pub(crate) enum Connector {
    Own(Box<Servers>),
    Host(PgPool),
}

pub(crate) struct Pool {
    connector: Connector,
    pub(crate) runtime: Runtime,
    pub(crate) options: PostgresOptions,
    pub(crate) listening: Arc<Listening>,
    permits: Arc<Semaphore>,
    idle: Mutex<Idle>,
    returned: Notify,
}

#[derive(Default)]
struct Idle {
    /// Each with when it came back, the latest last.
    sessions: Vec<(Instant, Session)>,
    is_being_trimmed: bool,
}

impl Pool {
    pub(crate) fn new(
        connector: Connector,
        runtime: Runtime,
        options: &PostgresOptions,
    ) -> Arc<Self> {
        let permits = Arc::new(Semaphore::new(options.max_connections.into()));
        Arc::new(Self {
            connector,
            runtime,
            options: options.clone(),
            permits,
            idle: Mutex::default(),
            listening: Arc::default(),
            returned: Notify::new(),
        })
    }

    pub(crate) fn server(&self) -> PgConnectOptions {
        match &self.connector {
            Connector::Own(servers) => servers.latest(),
            Connector::Host(pool) => PgConnectOptions::clone(&pool.connect_options()),
        }
    }

    /// Borrows a connection and sends it a script that is safe to repeat.
    pub(crate) async fn start(
        self: &Arc<Self>,
        sql: &str,
    ) -> Result<(Pooled, Vec<PgRow>), Failure> {
        // After a restart of the server, each idle connection in a host's pool fails once.
        let mut retries = match &self.connector {
            Connector::Own(_) => 2,
            Connector::Host(pool) => pool.size() + 1,
        };
        loop {
            let mut pooled = self.borrow().await?;
            match pooled.script(sql).await {
                Err(failure) if failure.is_disconnection() && retries > 0 => retries -= 1,
                outcome => return outcome.map(|rows| (pooled, rows)),
            }
            self.idle.lock().sessions.clear();
        }
    }

    /// A connection, which may turn out to be dead.
    pub(crate) async fn borrow(self: &Arc<Self>) -> Result<Pooled, Failure> {
        self.runtime.run(self.options.lock_timeout, self.take()).await
    }

    pub(crate) fn opens_tuned_sessions(&self) -> bool {
        matches!(&self.connector, Connector::Own(servers) if servers.tunes_sessions())
    }

    async fn take(self: &Arc<Self>) -> sqlx::Result<Pooled> {
        let permit = self.permits.clone().acquire_owned().await;
        let permit = permit.map_err(|_| sqlx::Error::PoolClosed)?;
        let socket = match &self.connector {
            Connector::Host(pool) => Socket::Host(pool.acquire().await?),
            Connector::Own(servers) => match self.take_open().await {
                Some(session) => return Ok(Pooled::new(self.clone(), session, permit)),
                None => Socket::Own(servers.connect().await?),
            },
        };
        Ok(Pooled::new(self.clone(), Session { socket, backend: None }, permit))
    }

    /// A connection that is already open, if one is free or soon will be.
    async fn take_open(&self) -> Option<Session> {
        let returned = self.returned.notified();
        if let Some(session) = self.take_free().await {
            return Some(session);
        }
        let in_use = usize::from(self.options.max_connections) - self.permits.available_permits();
        // One of them is this call's own.
        if in_use > 1 && time::timeout(GRACE, returned).await.is_ok() {
            return self.take_free().await;
        }
        None
    }

    async fn take_free(&self) -> Option<Session> {
        if let Some(session) = self.take_idle(BUSY) {
            return Some(session);
        }
        match self.listening.borrow().await {
            Some(loan) => {
                let backend = loan.slot.as_ref().and_then(|listener| listener.backend);
                Some(Session { socket: Socket::Listener(loan), backend })
            }
            None => self.take_idle(LONGEST_IDLE),
        }
    }

    fn take_idle(&self, within: Duration) -> Option<Session> {
        let sessions = &mut self.idle.lock().sessions;
        sessions.retain(|(since, _)| since.elapsed() < LONGEST_IDLE);
        sessions.pop_if(|(since, _)| since.elapsed() < within).map(|(_, session)| session)
    }

    /// Takes back a sound connection that has no transaction open.
    pub(crate) fn take_back(self: &Arc<Self>, session: Session) {
        match session.socket {
            Socket::Host(connection) => drop(connection),
            Socket::Listener(mut loan) => {
                loan.slot.iter_mut().for_each(|listener| listener.backend = session.backend);
            }
            Socket::Own(_) => {
                self.idle.lock().sessions.push((Instant::now(), session));
                self.trim_later();
            }
        }
        self.returned.notify_waiters();
    }

    /// Whether the listener may be lent. A host's pool keeps its own count.
    pub(crate) fn lends_listener(&self) -> bool {
        matches!(self.connector, Connector::Own(_))
    }

    fn kept_idle(&self) -> usize {
        usize::from(!self.listening.is_up())
    }

    /// Has spare connections closed as they fall idle, if there are any.
    pub(crate) fn trim_later(self: &Arc<Self>) {
        let mut idle = self.idle.lock();
        if idle.sessions.len() > self.kept_idle() && !idle.is_being_trimmed {
            idle.is_being_trimmed = true;
            self.runtime.0.spawn(trim(Arc::downgrade(self)));
        }
    }
}

async fn trim(pool: Weak<Pool>) {
    time::sleep(SPARE_IDLE).await;
    let Some(pool) = pool.upgrade() else { return };
    let spare: Vec<_> = {
        let mut idle = pool.idle.lock();
        idle.is_being_trimmed = false;
        let spare = idle.sessions.len().saturating_sub(pool.kept_idle());
        idle.sessions.extract_if(..spare, |(since, _)| since.elapsed() >= SPARE_IDLE).collect()
    };
    pool.trim_later();
    drop(pool);
    for (_, session) in spare {
        if let Socket::Own(connection) = session.socket {
            let _it_is_gone_either_way = time::timeout(SPARE_IDLE, connection.close()).await;
        }
    }
}

/// Written by hand, because the connector holds the password.
impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pool").field("host", &self.server().get_host()).finish_non_exhaustive()
    }
}
