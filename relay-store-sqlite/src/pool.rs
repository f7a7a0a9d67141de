//! Connections, kept for their prepared statements and their cached pages.

use std::{
    ops::{Deref, DerefMut},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;
use relay_core::port::StoreError;
use rusqlite::{Connection, MAIN_DB, OpenFlags, config::DbConfig};

use crate::{
    Durability, SqliteOptions, error, file, file::sibling, layout, layout::Owner, prefix::Prefix,
    sql::Statements, waiting::Deadline,
};

const MOST_IDLE: usize = 8;

/// 4 MB, or 8 MB in a file with the larger pages of format 1.
const CHECKPOINT_PAGES: u32 = 2_000;
/// Well over that, so the log is cut back only after a long read.
const LOG_BYTES_KEPT: u32 = 12 << 20;

#[derive(Debug)]
pub(crate) struct Pool {
    path: PathBuf,
    durability: Durability,
    prefix: std::sync::OnceLock<Prefix>,
    /// A stack, so that a lone caller always gets the connection whose pages are still valid.
    idle: Mutex<Vec<CachedConnection>>,
}

/// A connection, with the text of the statements that it has run.
#[derive(Debug)]
pub(crate) struct CachedConnection {
    pub(crate) connection: Connection,
    pub(crate) statements: Statements,
}

/// A connection on loan. Dropping it rolls back any transaction.
#[derive(Debug)]
pub(crate) struct Pooled {
    cached: Option<CachedConnection>,
    pool: Arc<Pool>,
}

impl Pool {
    /// Makes the first connection, and refuses a file that is not ours to write to.
    pub(crate) fn open(path: &Path, options: &SqliteOptions) -> Result<Arc<Self>, StoreError> {
        let durability = options.durability;
        let idle = Mutex::default();
        let pool =
            Arc::new(Self { path: path.to_owned(), durability, prefix: Default::default(), idle });
        let given = Prefix::new(&options.table_prefix)?;
        let owner = || {
            let mut first = pool.take()?;
            let owner = layout::owner(&first.connection)?;
            let prefix = match owner {
                _ if !given.is_empty() => Some(given.clone()),
                Owner::Other => Prefix::found_in(&first.connection)?,
                _ => None,
            };
            let Some(prefix) = prefix else { return Ok(owner) };
            first.statements = Statements::new(pool.prefix.get_or_init(|| prefix).clone());
            Ok(Owner::Relay)
        };
        let refusal = match Deadline::after(options.lock_timeout).retry_blocking(owner) {
            Ok(Owner::Relay | Owner::Nobody) => return Ok(pool),
            Ok(Owner::Other) => error::foreign(path),
            Err(cause) => error::explain(path, &cause),
        };
        pool.leave_untouched();
        Err(refusal)
    }

    pub(crate) fn prefix(&self) -> &Prefix {
        self.prefix.get().unwrap_or(Prefix::NONE)
    }

    /// Backups and restores are of whole files.
    pub(crate) fn must_have_own_file(&self) -> Result<(), StoreError> {
        if self.prefix().is_empty() {
            return Ok(());
        }
        Err(error::shared_file(&self.path))
    }

    /// Never waits: a connection that would have to is reported as busy.
    pub(crate) fn take(self: &Arc<Self>) -> rusqlite::Result<Pooled> {
        let idle = self.idle.lock().pop();
        let cached = match idle {
            Some(cached) => cached,
            None => CachedConnection {
                connection: self.connect()?,
                statements: Statements::new(self.prefix().clone()),
            },
        };
        Ok(Pooled { cached: Some(cached), pool: self.clone() })
    }

    pub(crate) fn connect(&self) -> rusqlite::Result<Connection> {
        let connection = file::connect(&self.path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        connection.busy_timeout(Duration::ZERO)?;
        connection.set_prepared_statement_cache_capacity(256);
        // Without this, SQLite may plan a statement again whenever its parameters change.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        let synchronous = match self.durability {
            Durability::PowerLoss => "FULL",
            Durability::ProcessCrash => "NORMAL",
        };
        // On macOS only a full sync orders the log before a checkpoint's writes. FAST deletion
        // would leave the text of a long record in its freed pages.
        connection.execute_batch(&format!(
            "PRAGMA synchronous = {synchronous};
             PRAGMA fullfsync = ON;
             PRAGMA journal_size_limit = {LOG_BYTES_KEPT};
             PRAGMA wal_autocheckpoint = {CHECKPOINT_PAGES};
             PRAGMA secure_delete = ON"
        ))?;
        Ok(connection)
    }

    /// Keeps the last connection from folding a log into a file that we have refused. An empty log
    /// is of our own making, and closing as usual removes it.
    pub(crate) fn leave_untouched(&self) {
        if sibling(&self.path, "-wal").metadata().is_ok_and(|log| log.len() > 0) {
            for CachedConnection { connection, .. } in self.idle.lock().iter() {
                let _ = connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true);
            }
        }
    }
}

impl CachedConnection {
    /// Runs a statement that has no parameters and no result.
    pub(crate) fn run(&self, sql: &str) -> rusqlite::Result<()> {
        self.connection.prepare_cached(sql)?.execute([]).map(drop)
    }
}

impl Deref for Pooled {
    type Target = CachedConnection;

    fn deref(&self) -> &CachedConnection {
        self.cached.as_ref().unwrap_or_else(|| unreachable!("only `drop` takes it"))
    }
}

impl DerefMut for Pooled {
    fn deref_mut(&mut self) -> &mut CachedConnection {
        self.cached.as_mut().unwrap_or_else(|| unreachable!("only `drop` takes it"))
    }
}

impl Drop for Pooled {
    fn drop(&mut self) {
        let Some(cached) = self.cached.take() else { return };
        // It would go on refusing to write after the cause had gone.
        if cached.connection.is_readonly(MAIN_DB).unwrap_or(true) {
            return;
        }
        if cached.connection.is_autocommit() || cached.run("ROLLBACK").is_ok() {
            let mut idle = self.pool.idle.lock();
            if idle.len() < MOST_IDLE {
                idle.push(cached);
            }
        }
    }
}
