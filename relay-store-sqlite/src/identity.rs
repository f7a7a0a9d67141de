//! Whether the files under a store's path are still the ones that it has open.
//!
//! A deleted file goes on taking writes, which vanish when the last process closes it.

use std::{
    io::{self, ErrorKind},
    path::{Path, PathBuf},
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use relay_core::port::StoreError;

use crate::file::sibling;

#[derive(Debug)]
pub(crate) struct Identity {
    database: Known,
    log: Known,
    is_lost: AtomicBool,
}

#[derive(Debug)]
struct Known {
    path: PathBuf,
    /// Its device and its number there, as first seen.
    first: OnceLock<(u64, u64)>,
}

impl Identity {
    pub(crate) fn of(database: &Path) -> Self {
        let known = |path: PathBuf| {
            let known = Known { path, first: OnceLock::new() };
            known.is_the_same();
            known
        };
        let log = known(sibling(database, "-wal"));
        Self { database: known(database.to_owned()), log, is_lost: false.into() }
    }

    pub(crate) fn check_database(&self) -> Result<(), StoreError> {
        self.judge(self.database.is_the_same())
    }

    /// For after a commit, by when there is a log.
    pub(crate) fn check_all(&self) -> Result<(), StoreError> {
        self.judge(self.database.is_the_same() && self.log.is_the_same())
    }

    fn judge(&self, is_the_same: bool) -> Result<(), StoreError> {
        if is_the_same && !self.is_lost.load(Relaxed) {
            return Ok(());
        }
        self.is_lost.store(true, Relaxed);
        Err(StoreError::Incompatible(format!(
            "{} or its log was deleted, moved or replaced while it was open; restart this process",
            self.database.path.display()
        )))
    }
}

impl Known {
    fn is_the_same(&self) -> bool {
        match number_at(&self.path) {
            Ok(found) => *self.first.get_or_init(|| found) == found,
            // Any other failure says nothing of the file.
            Err(cause) => cause.kind() != ErrorKind::NotFound,
        }
    }
}

fn number_at(path: &Path) -> io::Result<(u64, u64)> {
    // Once a file's times have been asked for, Linux stamps its next write anew, and the sync that
    // follows has the inode to write too. That would be a fifth of each commit.
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{AtFlags, CWD, StatxFlags, makedev, statx};

        if let Ok(found) = statx(CWD, path, AtFlags::empty(), StatxFlags::INO) {
            return Ok((makedev(found.stx_dev_major, found.stx_dev_minor), found.stx_ino));
        }
    }
    Ok(number(&path.metadata()?))
}

#[cfg(unix)]
pub(crate) fn number(file: &std::fs::Metadata) -> (u64, u64) {
    use std::os::unix::fs::MetadataExt;
    (file.dev(), file.ino())
}

/// Windows lets no one delete or replace a file that SQLite has open.
#[cfg(not(unix))]
pub(crate) fn number(_: &std::fs::Metadata) -> (u64, u64) {
    (0, 0)
}
