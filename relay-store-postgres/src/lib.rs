//! Relay's store for servers: many processes on many hosts share one PostgreSQL database.
//!
//! ```
//! use relay_core::{Open, blocking::Relay};
//! use relay_store_postgres::PostgresStore;
//!
//! let url = "postgres://relay@db.example/app?sslmode=verify-full&schema=agents";
//! # let Some(schema) = relay_test_postgres::fresh_schema() else { return Ok(()) };
//! # let url = schema.url();
//! let here = Relay::new(PostgresStore::open(url)?).workspace("shop")?;
//! let there = Relay::new(PostgresStore::open(url)?).workspace("shop")?;
//!
//! let me = here.open(Open::new("my-harness", "conversation-1"))?;
//! assert_eq!(there.open(Open::new("my-harness", "conversation-1"))?.id(), me.id());
//! # Ok::<(), relay_core::Error>(())
//! ```
//!
//! Its futures work under any executor, or none. The sockets are driven by a tokio runtime: the
//! host's if it is [given](PostgresOptions::runtime), and otherwise one thread of this crate's own.

mod alongside;
mod citus;
mod error;
mod heads;
mod heard;
mod layout;
mod listening;
mod load;
mod opening;
mod optimistic;
mod options;
mod pool;
mod pooled;
mod runtime;
mod servers;
mod sql;
mod stage;
mod transaction;
mod url;
mod watch;

use std::sync::Arc;

pub use alongside::{Working, alongside};
pub use options::PostgresOptions;
use relay_core::port::{
    Access, Announcement, Preloaded, Read, Revision, Schema, Store, StoreError, Timestamp,
    Transaction, WorkspaceId, WorkspaceQuery, async_trait,
};
/// The version of sqlx whose pools this store takes.
pub use sqlx;

use crate::{
    pool::{Connector, Pool},
    runtime::Runtime,
    sql::Namespace,
    transaction::PostgresTransaction,
    watch::Watch,
};

/// A store in one schema of a PostgreSQL database. Clones share their connections.
#[derive(Clone, Debug)]
pub struct PostgresStore(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    options: PostgresOptions,
    namespace: Namespace,
    pool: Arc<Pool>,
    watch: Watch,
}

impl PostgresStore {
    /// A store in the database that a `postgres://` URL names. Nothing connects until it is used.
    ///
    /// It may name several hosts, of which the one that takes writes is used. Beside sqlx's
    /// parameters it may have libpq's `connect_timeout`, `target_session_attrs` and
    /// `channel_binding`, and the `schema`, `transaction_pooling` and `citus` of [`PostgresOptions`].
    pub fn open(url: &str) -> Result<Self, StoreError> {
        PostgresOptions::new().open(url)
    }

    /// A store that borrows connections from the host's pool. See [`PostgresOptions::with_pool`].
    pub fn with_pool(pool: sqlx::PgPool) -> Result<Self, StoreError> {
        PostgresOptions::new().with_pool(pool)
    }

    /// The schema that holds the tables.
    pub fn schema(&self) -> &str {
        &self.0.options.schema
    }

    fn new(connector: Connector, options: PostgresOptions) -> Result<Self, StoreError> {
        let namespace = Namespace::new(&options.schema)?;
        let pool = Pool::new(connector, Runtime::new(options.runtime.clone())?, &options);
        Ok(Self(Arc::new(Shared { options, namespace, pool, watch: Watch::default() })))
    }
}

#[async_trait]
impl Store for PostgresStore {
    async fn prepare(&self, schema: &Schema) -> Result<(), StoreError> {
        layout::prepare(&self.0, schema).await
    }

    async fn begin(
        &self,
        workspace: &WorkspaceId,
        access: Access,
    ) -> Result<Box<dyn Transaction>, StoreError> {
        Ok(Box::new(PostgresTransaction::begin(&self.0, workspace, access).await?))
    }

    async fn workspaces(
        &self,
        query: &WorkspaceQuery,
    ) -> Result<Vec<(WorkspaceId, Option<Timestamp>)>, StoreError> {
        heads::list(&self.0, query).await
    }

    async fn changed(&self, workspace: &WorkspaceId, seen: Revision) -> Result<(), StoreError> {
        self.next_commit(workspace, seen).await.map(drop)
    }

    async fn next_commit(
        &self,
        workspace: &WorkspaceId,
        seen: Revision,
    ) -> Result<Option<Announcement>, StoreError> {
        Ok(Watch::next_commit(&self.0, workspace, seen).await?)
    }

    async fn begin_optimistic(
        &self,
        workspace: &WorkspaceId,
        reads: &[Read],
    ) -> Result<Option<Preloaded>, StoreError> {
        optimistic::begin(&self.0, workspace, reads).await
    }
}
