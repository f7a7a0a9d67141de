//! The settings with which a store is opened.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use relay_core::port::StoreError;

use crate::{SqliteStore, file::IfMissing};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// How to open a [`SqliteStore`].
#[derive(Clone, Debug)]
#[must_use]
pub struct SqliteOptions {
    pub(crate) if_missing: IfMissing,
    pub(crate) one_machine: bool,
    pub(crate) durability: Durability,
    pub(crate) lock_timeout: Duration,
    pub(crate) poll_interval: Option<Duration>,
    pub(crate) table_prefix: String,
}

/// What a confirmed commit survives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Durability {
    /// A power cut, because each commit is synced (`synchronous=FULL`).
    #[default]
    PowerLoss,
    /// Only the death of a process (`synchronous=NORMAL`). A power cut may undo the latest
    /// commits, but does not damage the file.
    ProcessCrash,
}

impl Default for SqliteOptions {
    fn default() -> Self {
        Self {
            if_missing: IfMissing::Create,
            one_machine: false,
            durability: Durability::default(),
            lock_timeout: Duration::from_secs(10),
            poll_interval: None,
            table_prefix: String::new(),
        }
    }
}

impl SqliteOptions {
    /// The settings that [`SqliteStore::open`] uses.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether a missing file is created, as by default, or is an error.
    pub fn create(self, create: bool) -> Self {
        Self { if_missing: if create { IfMissing::Create } else { IfMissing::Refuse }, ..self }
    }

    /// Promises that only this machine will open the file, which may then be on a network file system.
    pub fn one_machine(self, one_machine: bool) -> Self {
        Self { one_machine, ..self }
    }

    /// What this store's commits survive. [`Durability::PowerLoss`] by default.
    pub fn durability(self, durability: Durability) -> Self {
        Self { durability, ..self }
    }

    /// How long a call queues before it gives up as unavailable: 10 s by default, a day at most.
    pub fn lock_timeout(self, timeout: Duration) -> Self {
        Self { lock_timeout: timeout.min(DAY), ..self }
    }

    /// How often to look for commits that were not signalled, while anyone waits: from 1 ms to a
    /// day. By default it is twice a second on Linux, and every 25 ms where there are no signals.
    pub fn poll_interval(self, interval: Duration) -> Self {
        Self { poll_interval: Some(interval.clamp(Duration::from_millis(1), DAY)), ..self }
    }

    /// Keeps the relay's tables in a file that may be your application's own, under names that start
    /// with up to 32 letters, digits and underscores. A file with one such relay opens without this.
    pub fn table_prefix(self, prefix: impl Into<String>) -> Self {
        Self { table_prefix: prefix.into(), ..self }
    }

    /// Opens the store at `path`. A file that is not a relay store is refused and left as it was.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<SqliteStore, StoreError> {
        SqliteStore::open_with(path.as_ref(), self)
    }

    /// See [`SqliteStore::restore`].
    pub fn restore(
        &self,
        backup: impl AsRef<Path>,
        path: impl AsRef<Path>,
    ) -> Result<Option<PathBuf>, relay_core::Error> {
        crate::restore::restore(self, backup.as_ref(), path.as_ref())
    }
}
