//! A host's own writes in the transaction of a call.

use std::sync::Arc;

use relay_core::{
    Error,
    port::{Alongside, HostError, HostWork},
};
use rusqlite::Connection;

type Writes = dyn FnOnce(&Connection) -> Result<(), HostError> + Send;

struct Work(Box<Writes>);

/// Writes of your own, for [`call_with`](relay_core::Client::call_with) to commit with a call.
///
/// `work` is given the transaction's connection and the call's reply. It must not end the
/// transaction, and it holds the file's write lock on the caller's thread, so keep it short.
///
/// Add your tables to the store's file once the relay has made it. Give their names a prefix, since
/// later versions add tables, and leave `user_version` and `application_id` to the relay.
///
/// ```
/// use relay_core::{Open, Post, Sent, blocking::Relay};
/// use relay_store_sqlite::{SqliteStore, alongside, rusqlite::Connection};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("app.db");
/// let relay = Relay::new(SqliteStore::open(&path)?);
/// let me = relay.workspace("shop")?.open(Open::new("my-harness", "c1"))?;
/// let own = Connection::open(&path)?;
/// own.execute("CREATE TABLE app_deploys (version TEXT PRIMARY KEY, announcement TEXT)", [])?;
///
/// let record = alongside(|connection, sent: &Sent| {
///     connection.execute("INSERT INTO app_deploys VALUES ('1.4', ?)", [sent.message_id.as_str()])?;
///     Ok(())
/// });
/// let sent = me.call_with(Post::note("1.4 is out."), record.clone())?;
/// let stored: String = own.query_row("SELECT announcement FROM app_deploys", [], |row| row.get(0))?;
/// assert_eq!(stored, sent.message_id.as_str());
///
/// // The second row breaks the key, so the second note is not sent.
/// assert!(me.call_with(Post::note("1.4 is out again."), record).is_err());
/// assert_eq!(me.call(relay_core::ListMessages::new())?.messages.len(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn alongside<R: Send + 'static>(
    work: impl Fn(&Connection, &R) -> Result<(), HostError> + Send + Sync + 'static,
) -> Alongside<R> {
    let work = Arc::new(work);
    Alongside::new(move |reply| {
        let work = work.clone();
        Work(Box::new(move |connection| work(connection, &reply)))
    })
}

pub(crate) fn run(connection: &Connection, work: HostWork) -> Result<(), Error> {
    let Work(work) = work.take()?;
    // The savepoint is gone afterwards if the work has ended the transaction, even to begin another.
    connection
        .execute_batch("SAVEPOINT relay_host")
        .map_err(|cause| HostWork::failed(cause.into()))?;
    work(connection).map_err(HostWork::failed)?;
    connection.execute_batch("RELEASE relay_host").map_err(|_| HostWork::ended_the_transaction())
}
