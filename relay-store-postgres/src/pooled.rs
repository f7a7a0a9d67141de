//! A connection on loan, and what becomes of it when its user goes away.

use std::{io, sync::Arc, time::Duration};

use futures_lite::StreamExt;
use sqlx::{
    Acquire, AssertSqlSafe, Executor, PgConnection, Postgres,
    pool::PoolConnection,
    postgres::{PgArguments, PgRow},
};
use tokio::sync::OwnedSemaphorePermit;

use crate::{Working, error::Failure, listening::Loan, pool::Pool};

pub(crate) struct Session {
    pub socket: Socket,
    /// The server process that has answered so far.
    pub backend: Option<i32>,
}

pub(crate) enum Socket {
    Own(PgConnection),
    Listener(Loan),
    Host(PoolConnection<Postgres>),
}

pub(crate) struct Pooled {
    held: Option<(Session, OwnedSemaphorePermit)>,
    pool: Arc<Pool>,
    pub(crate) in_transaction: bool,
    /// A request failed or was dropped, so nobody knows the state of the session.
    is_spoiled: bool,
}

impl Pooled {
    pub(crate) fn new(pool: Arc<Pool>, session: Session, permit: OwnedSemaphorePermit) -> Self {
        Self { held: Some((session, permit)), pool, in_transaction: false, is_spoiled: false }
    }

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

    /// Lends the connection to a host's work. After a failure no one knows what state it is in.
    pub(crate) async fn lend(
        &mut self,
        work: impl FnOnce(&mut PgConnection) -> Working<'_>,
    ) -> Result<Result<(), relay_core::port::HostError>, Failure> {
        let pool = self.pool.clone();
        let lent = async { Ok(work(self.claim().await?).await) };
        let outcome = pool.runtime.run(pool.options.request_timeout, lent).await?;
        self.is_spoiled = outcome.is_err();
        Ok(outcome)
    }

    /// Commits and runs `afterwards`, in one round trip. Only the commit has to succeed.
    pub(crate) async fn commit(mut self, afterwards: &str) -> Result<(), Failure> {
        let pool = self.pool.clone();
        let mut is_committed = false;
        let outcome = pool.runtime.run(pool.options.request_timeout, async {
            let script = sqlx::raw_sql(AssertSqlSafe(format!("COMMIT; {afterwards}")));
            let mut results = self.claim().await?.fetch_many(script);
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
        let rows = pool.runtime.run(limit, async { self.claim().await?.fetch_all(query).await });
        let rows = rows.await?;
        self.is_spoiled = false;
        Ok(rows)
    }

    /// The connection, which counts as spoiled until its request succeeds.
    async fn claim(&mut self) -> sqlx::Result<&mut PgConnection> {
        let abandoned = || io::Error::other("an earlier request was abandoned").into();
        if std::mem::replace(&mut self.is_spoiled, true) {
            return Err(abandoned());
        }
        match self.held.as_mut().map(|(session, _)| &mut session.socket) {
            Some(Socket::Own(connection)) => Ok(connection),
            Some(Socket::Host(connection)) => Ok(connection),
            Some(Socket::Listener(loan)) => {
                loan.slot.as_mut().ok_or_else(abandoned)?.connection.acquire().await
            }
            None => Err(abandoned()),
        }
    }
}

impl Drop for Pooled {
    fn drop(&mut self) {
        let Some((session, permit)) = self.held.take() else { return };
        // A host's connection, and the listener's, spawn a task as they go.
        let _inside = self.pool.runtime.0.enter();
        match session.socket {
            // Closing it is the one sure way to end the transaction and free the lock. The server
            // does not notice while it still waits for that lock: only `lock_timeout` ends the wait.
            Socket::Host(connection) if self.is_spoiled => drop(connection.detach()),
            Socket::Listener(mut loan) if self.is_spoiled => *loan.slot = None,
            Socket::Own(_) if self.is_spoiled => {}
            _ if self.in_transaction => {
                // Spoiled until the task runs, in case the runtime has stopped and just drops it.
                let mut pooled = Self::new(self.pool.clone(), session, permit);
                pooled.is_spoiled = true;
                self.pool.runtime.0.spawn(async move {
                    pooled.is_spoiled = false;
                    let _ = pooled.script("ROLLBACK").await;
                });
            }
            _ => self.pool.take_back(session),
        }
    }
}
