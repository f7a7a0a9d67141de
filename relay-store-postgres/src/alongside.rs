//! A host's own writes in the transaction of a call.

use std::{pin::Pin, sync::Arc};

use relay_core::{
    Error,
    port::{Alongside, HostError, HostWork, StoreError},
};
use sqlx::PgConnection;

use crate::{
    error::{Failure, is_interruption},
    pooled::Pooled,
};

/// What the function that [`alongside()`] takes returns: a boxed `async` block.
pub type Working<'c> = Pin<Box<dyn Future<Output = Result<(), HostError>> + Send + 'c>>;

struct Work(Box<dyn FnOnce(&mut PgConnection) -> Working<'_> + Send>);

/// Writes of your own, for [`call_with`](relay_core::Client::call_with) to commit with a call.
///
/// `work` is given the transaction's connection and the call's reply. It must not begin or end a
/// transaction. It holds the workspace's lock, within the store's timeouts, so keep it short. The
/// planner is set for Relay's index scans meanwhile, which suits writes by key.
///
/// ```
/// use relay_core::{Open, Post, Sent, blocking::Relay};
/// use relay_store_postgres::{PostgresStore, alongside, sqlx};
///
/// # let Some(cluster) = relay_test_postgres::Cluster::start() else { return Ok(()) };
/// # let url = cluster.url();
/// # relay_test_postgres::sql(&url, "CREATE TABLE public.deploys (version text PRIMARY KEY, announcement text)");
/// let me = Relay::new(PostgresStore::open(&url)?).workspace("shop")?.open(Open::new("my-harness", "c1"))?;
///
/// let record = alongside(|connection, sent: Sent| {
///     Box::pin(async move {
///         let insert = sqlx::query("INSERT INTO public.deploys VALUES ('1.4', $1)");
///         insert.bind(sent.message_id.as_str()).execute(connection).await?;
///         Ok(())
///     })
/// });
/// let sent = me.call_with(Post::note("1.4 is out."), record.clone())?;
/// # assert_eq!(relay_test_postgres::sql(&url, "SELECT announcement FROM public.deploys"), [sent.message_id.as_str()]);
///
/// // The second row breaks the key, so the second note is not sent.
/// assert!(me.call_with(Post::note("1.4 is out again."), record).is_err());
/// assert_eq!(me.call(relay_core::ListMessages::new())?.messages.len(), 1);
/// # Ok::<(), relay_core::Error>(())
/// ```
pub fn alongside<R: Send + 'static>(
    work: impl Fn(&mut PgConnection, R) -> Working<'_> + Send + Sync + 'static,
) -> Alongside<R> {
    let work = Arc::new(work);
    Alongside::new(move |reply| {
        let work = work.clone();
        Work(Box::new(move |connection| work(connection, reply)))
    })
}

pub(crate) async fn run(pooled: &mut Pooled, work: HostWork) -> Result<(), Error> {
    let Work(work) = work.take()?;
    // The savepoint is gone afterwards if the work has ended the transaction, and with it our lock.
    pooled.script("SAVEPOINT relay_host").await.map_err(StoreError::from)?;
    pooled.lend(work).await.map_err(StoreError::from)?.map_err(explain)?;
    match pooled.script("RELEASE relay_host").await {
        Ok(_) => Ok(()),
        Err(failure) if failure.is_interruption() => Err(StoreError::from(failure).into()),
        Err(_) => Err(HostWork::ended_the_transaction()),
    }
}

/// A cut connection or a deadlock is worth another try, as it is in the relay's own statements.
fn explain(cause: HostError) -> Error {
    match cause.downcast::<sqlx::Error>() {
        Ok(cause) if is_interruption(&cause) => StoreError::from(Failure::Driver(*cause)).into(),
        Ok(cause) => HostWork::failed(cause),
        Err(cause) => HostWork::failed(cause),
    }
}
