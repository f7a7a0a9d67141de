//! Files that are made beside another: the draft of a backup or a restore, and what is kept of the
//! file that it replaces.

use std::{
    fs::{self, File, TryLockError},
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use relay_core::port::StoreError;
use rusqlite::Connection;

use crate::{
    error,
    file::{self, sibling},
};

const LOCK: &str = "lock";

/// The folder `NAME-partial`, which one process at a time has, and which goes when it is dropped.
/// One that a killed process has left is taken over.
pub(crate) struct Draft {
    folder: PathBuf,
    _lock: File,
}

impl Draft {
    pub(crate) fn beside(path: &Path) -> Result<Self, StoreError> {
        let folder = sibling(path, "-partial");
        match lock(&folder).map_err(|cause| error::unwritable(&folder, &cause))? {
            Some(lock) => {
                let draft = Self { folder, _lock: lock };
                draft.empty();
                Ok(draft)
            }
            None => Err(StoreError::Unavailable(format!(
                "another backup or restore is writing {}",
                path.display()
            ))),
        }
    }

    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    fn empty(&self) {
        for entry in self.folder.read_dir().into_iter().flatten().flatten() {
            if entry.file_name() != LOCK {
                let _the_next_draft_tries_again = fs::remove_file(entry.path());
            }
        }
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        self.empty();
        let _ = fs::remove_file(self.file(LOCK));
        let _another_may_have_it_by_now = fs::remove_dir(&self.folder);
    }
}

fn lock(folder: &Path) -> io::Result<Option<File>> {
    if let Err(cause) = fs::create_dir(folder)
        && cause.kind() != ErrorKind::AlreadyExists
    {
        return Err(cause);
    }
    let path = folder.join(LOCK);
    let file = File::options().write(true).create(true).truncate(false).open(&path)?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => return Ok(None),
        Err(TryLockError::Error(cause)) => return Err(cause),
        Ok(()) => {}
    }
    // Its last holder may have removed it between the open and the lock.
    let own = crate::identity::number(&file.metadata()?);
    let is_in_place = path.metadata().is_ok_and(|found| crate::identity::number(&found) == own);
    Ok(is_in_place.then_some(file))
}

/// Writes one revision of `source` to a new private file.
pub(crate) fn vacuum_into(source: &Connection, path: &Path) -> Result<(), StoreError> {
    let located = file::locate(path, file::IfMissing::Create)?;
    let name = located.as_os_str().as_encoded_bytes();
    let copied = source.execute("VACUUM INTO CAST(? AS TEXT)", [name]);
    copied.map(drop).map_err(|cause| error::explain(path, &cause))
}

/// The first of `NAME-replaced`, `NAME-replaced-2` and so on that no file has.
pub(crate) fn replaced_name(path: &Path) -> PathBuf {
    free_name(&sibling(path, "-replaced"))
}

pub(crate) fn free_name(first: &Path) -> PathBuf {
    let mut name = first.to_owned();
    let mut number = 1;
    while name.symlink_metadata().is_ok() || sibling(&name, "-wal").exists() {
        number += 1;
        name = sibling(first, &format!("-{number}"));
    }
    name
}

/// Renames a file so that both it and its new name survive a power cut.
pub(crate) fn put_in_place(from: &Path, to: &Path) -> Result<(), StoreError> {
    let rename = || {
        File::options().write(true).open(from)?.sync_all()?;
        fs::rename(from, to)?;
        #[cfg(unix)]
        File::open(to.canonicalize()?.parent().unwrap_or(to))?.sync_all()?;
        Ok(())
    };
    rename().map_err(|cause| error::unwritable(to, &cause))
}
