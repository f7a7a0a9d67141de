//! Relay's embedded store: one SQLite file that many processes share.
//!
//! ```
//! use std::time::Duration;
//!
//! use relay_core::{Open, blocking::Relay};
//! use relay_store_sqlite::{SqliteOptions, SqliteStore};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("relay.db");
//! let team = Relay::new(SqliteStore::open(&path)?).workspace("shop")?;
//! let me = team.open(Open::new("my-harness", "conversation-1"))?;
//!
//! // A hook would rather do nothing than create a store or hold up its client.
//! let hook = SqliteOptions::new().create(false).lock_timeout(Duration::from_secs(1));
//! let same_team = Relay::new(hook.open(&path)?).workspace("shop")?;
//! assert_eq!(same_team.open(Open::new("my-harness", "conversation-1"))?.id(), me.id());
//! assert!(hook.open(folder.path().join("other.db")).is_err());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Its futures work under any executor, and never sync or wait for a lock on the executor's thread.
//! Opening a store and dropping its last clone are ordinary blocking calls.

mod alongside;
mod backup;
mod draft;
mod error;
mod file;
mod identity;
mod layout;
mod network;
mod options;
mod pool;
mod prefix;
mod restore;
mod rows;
mod signal;
mod sql;
mod time_slice;
mod transaction;
#[cfg(any(target_os = "linux", target_os = "android", target_vendor = "apple"))]
mod vfs;
mod waiting;
mod watch;
mod write_lock;
mod writer_queue;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

pub use alongside::alongside;
pub use options::{Durability, SqliteOptions};
use relay_core::port::{
    Access, Revision, Schema, Store, StoreError, Timestamp, Transaction, WorkspaceId,
    WorkspaceQuery, async_trait,
};
/// The version of rusqlite whose connection [`alongside()`] lends.
pub use rusqlite;

use crate::{
    identity::Identity,
    layout::Fit,
    pool::Pool,
    transaction::SqliteTransaction,
    waiting::{Deadline, off_executor},
    watch::Watch,
    write_lock::WriteLock,
};

/// A store in one SQLite file. Clones share their connections.
#[derive(Clone, Debug)]
pub struct SqliteStore(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    path: PathBuf,
    identity: Identity,
    options: SqliteOptions,
    watch: Watch,
    pool: Arc<Pool>,
    write_lock: WriteLock,
}

impl SqliteStore {
    /// Opens the store at `path`, creating the file, though not its folder, if it is missing.
    ///
    /// A file that is not a relay store is refused and left as it was. See [`SqliteOptions`] for
    /// other settings.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, StoreError> {
        SqliteOptions::new().open(path)
    }

    /// The file's canonical path.
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// Writes one revision of every workspace to a file that only this user can read, while others
    /// go on. It replaces an earlier backup once the new one is whole, and no other file. It blocks.
    ///
    /// An earlier backup that has what the store lacks, as after the store was lost or restored, is
    /// kept under the name that this returns. A second backup to one file is refused while the first
    /// is under way.
    ///
    /// ```
    /// use relay_core::{Open, Post, blocking::Relay};
    /// use relay_store_sqlite::SqliteStore;
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let [path, backup] = ["relay.db", "monday.db"].map(|name| folder.path().join(name));
    /// let store = SqliteStore::open(&path)?;
    /// let me = Relay::new(store.clone()).workspace("shop")?.open(Open::new("my-harness", "c1"))?;
    /// store.backup(&backup)?;
    ///
    /// let sent = me.call(Post::note("Written after the backup."))?;
    /// SqliteStore::restore(&backup, &path)?;
    /// assert!(me.call(relay_core::ReadMessage::new(sent.message_id)).is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn backup(&self, to: impl AsRef<Path>) -> Result<Option<PathBuf>, StoreError> {
        backup::back_up(self, to.as_ref())
    }

    /// Takes the store at `path` back to a [backup](Self::backup), in one commit, which running
    /// processes take as they would any other. It blocks, and so do the store's writers meanwhile.
    ///
    /// Each workspace of the backup fares as under [`Workspace::restore`](relay_core::Workspace::restore),
    /// and any other is left alone. The backup is checked first, and is not changed. What the store
    /// held is kept in a new file beside it, whose name this returns, or else nothing is restored.
    pub fn restore(
        backup: impl AsRef<Path>,
        path: impl AsRef<Path>,
    ) -> Result<Option<PathBuf>, relay_core::Error> {
        SqliteOptions::new().restore(backup, path)
    }

    /// Checks a backup, and opens a copy of it at `path`, which must not exist. It blocks.
    ///
    /// Opening the backup itself would make it a store, and bring it to this program's format.
    pub fn copy_of(backup: impl AsRef<Path>, path: impl AsRef<Path>) -> Result<Self, StoreError> {
        draft::vacuum_into(&backup::open_checked(backup.as_ref())?, path.as_ref())?;
        SqliteOptions::new().one_machine(true).open(path)
    }

    /// A name beside `path` that no file has, for keeping what a restore replaces.
    #[doc(hidden)]
    pub fn replaced_name(path: &Path) -> PathBuf {
        draft::replaced_name(path)
    }

    /// What SQLite finds wrong with the file itself, up to 100 lines. It reads every page, and blocks.
    pub fn damage(&self) -> Result<Vec<String>, StoreError> {
        let found = self.0.deadline().retry_blocking(|| file::damage(&self.0.pool.connect()?));
        found.map_err(|cause| error::explain(self.path(), &cause))
    }

    fn open_with(path: &Path, options: &SqliteOptions) -> Result<Self, StoreError> {
        file::warn_of_wal_reset_bug();
        if !options.one_machine {
            network::must_be_local(path)?;
        }
        let path = file::locate(path, options.if_missing)?;
        let pool = Pool::open(&path, options)?;
        Ok(Self(Arc::new(Shared {
            identity: Identity::of(&path),
            watch: Watch::new(&path),
            write_lock: WriteLock::new(&path),
            options: options.clone(),
            pool,
            path,
        })))
    }
}

impl Shared {
    fn deadline(&self) -> Deadline {
        Deadline::after(self.options.lock_timeout)
    }

    /// Runs one short read, outside any transaction.
    async fn query<T>(
        &self,
        read: impl Fn(&rusqlite::Connection) -> rusqlite::Result<T>,
    ) -> Result<T, StoreError> {
        self.identity.check_database()?;
        let outcome = self.deadline().retry(|| read(&self.pool.take()?.connection)).await;
        outcome.map_err(|cause| error::explain(&self.path, &cause))
    }
}

#[async_trait]
impl Store for SqliteStore {
    async fn prepare(&self, schema: &Schema) -> Result<(), StoreError> {
        let shared = self.0.clone();
        let schema = *schema;
        let mut fit = shared
            .query(|connection| layout::inspect(connection, shared.pool.prefix(), &schema))
            .await?;
        if fit == Fit::Lacking {
            let deadline = shared.deadline();
            let permit = shared.write_lock.acquire(deadline).await?;
            fit = off_executor(move || {
                let _permit = permit;
                let extend = || {
                    layout::extend(&shared.pool.take()?.connection, shared.pool.prefix(), &schema)
                };
                deadline.retry_blocking(extend).map_err(|e| error::explain(&shared.path, &e))
            })
            .await?;
        }
        match fit {
            Fit::Complete | Fit::Lacking => Ok(()),
            Fit::Newer(found) => {
                self.0.pool.leave_untouched();
                Err(StoreError::newer_format(found, schema.format))
            }
            Fit::Foreign => {
                self.0.pool.leave_untouched();
                Err(error::foreign(self.path()))
            }
            Fit::NoWal => Err(StoreError::Incompatible(format!(
                "{} cannot use write-ahead logging; put it on a local disk",
                self.path().display()
            ))),
        }
    }

    async fn begin(
        &self,
        workspace: &WorkspaceId,
        access: Access,
    ) -> Result<Box<dyn Transaction>, StoreError> {
        Ok(Box::new(SqliteTransaction::begin(&self.0, workspace, access).await?))
    }

    async fn workspaces(
        &self,
        query: &WorkspaceQuery,
    ) -> Result<Vec<(WorkspaceId, Option<Timestamp>)>, StoreError> {
        self.0.query(|connection| rows::workspaces(connection, self.0.pool.prefix(), query)).await
    }

    async fn changed(&self, workspace: &WorkspaceId, seen: Revision) -> Result<(), StoreError> {
        // Listen first, or a commit could slip between the check and the sleep.
        let waiter = Watch::listen(&self.0, workspace, seen)?;
        let now = self.0.deadline().retry(|| Watch::revision(&self.0, workspace)).await;
        if now.map_err(|cause| error::explain(self.path(), &cause))? == seen {
            waiter.woken().await;
        }
        Ok(())
    }
}

/// Compiles the README's example.
#[cfg(doctest)]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
struct Readme;
