//! Finds or creates the database file, before SQLite sees it.

use std::{
    fs::{self, OpenOptions},
    io::{self, ErrorKind},
    path::{Path, PathBuf},
    sync::Once,
};

use relay_core::port::StoreError;

use rusqlite::{Connection, OpenFlags};

use crate::error;

/// Runs a commit that is synced, with as few writes as this system allows.
pub(crate) fn gathering<T>(commit: impl FnOnce() -> T) -> T {
    #[cfg(any(target_os = "linux", target_os = "android", target_vendor = "apple"))]
    return crate::vfs::log::gathering(commit);
    #[cfg(not(any(target_os = "linux", target_os = "android", target_vendor = "apple")))]
    commit()
}

/// Connects so that another copy of SQLite in this process is kept apart like any other process.
pub(crate) fn connect(path: &Path, flags: OpenFlags) -> rusqlite::Result<Connection> {
    let flags = flags | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    #[cfg(any(target_os = "linux", target_os = "android", target_vendor = "apple"))]
    return crate::vfs::connect(path, flags);
    // Its locks already belong to the open file.
    #[cfg(windows)]
    return Connection::open_with_flags(path, flags);
    #[cfg(not(any(target_os = "linux", target_os = "android", target_vendor = "apple", windows)))]
    {
        let _ = (path, flags);
        Err(error::failure(rusqlite::ffi::SQLITE_IOERR_LOCK))
    }
}

/// What SQLite's own check of every page finds.
pub(crate) fn damage(connection: &Connection) -> rusqlite::Result<Vec<String>> {
    let mut check = connection.prepare("PRAGMA integrity_check(100)")?;
    let found: Vec<String> = check.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
    let lines = found.iter().flat_map(|text| text.lines());
    Ok(lines.filter(|line| *line != "ok" && !line.starts_with("***")).map(str::to_owned).collect())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum IfMissing {
    Create,
    Refuse,
}

/// Returns the canonical path, which SQLite cannot mistake for a URI or for `:memory:`.
pub(crate) fn locate(path: &Path, if_missing: IfMissing) -> Result<PathBuf, StoreError> {
    let file = path.display();
    let refuse = |text: String| Err(StoreError::Unavailable(text));
    if path.as_os_str().is_empty() {
        return refuse("the store's path is empty".into());
    }
    match fs::metadata(path) {
        Ok(found) if found.is_dir() => {
            return Err(StoreError::Incompatible(format!("{file} is a folder; name a file in it")));
        }
        // SQLite takes a file of one byte for an empty one, and would overwrite it.
        Ok(found) if !found.is_file() || found.len() == 1 => {
            return Err(error::not_a_database(path));
        }
        Ok(_) => {}
        Err(cause) if cause.kind() != ErrorKind::NotFound => {
            return refuse(format!("cannot open {file}: {cause}"));
        }
        Err(_) if if_missing == IfMissing::Refuse => {
            return refuse(format!("there is no store at {file}"));
        }
        Err(_) => create_private(path).or_else(|cause| match cause.kind() {
            ErrorKind::AlreadyExists => Ok(()),
            ErrorKind::NotFound => refuse_to_create(path, "its folder does not exist"),
            _ if is_denial(&cause) => refuse_to_create(path, "its folder is read-only"),
            _ => refuse_to_create(path, &cause.to_string()),
        })?,
    }
    fs::canonicalize(path).or_else(|cause| refuse(format!("cannot open {file}: {cause}")))
}

pub(crate) fn is_denial(cause: &io::Error) -> bool {
    matches!(cause.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem)
}

fn refuse_to_create(path: &Path, reason: &str) -> Result<(), StoreError> {
    Err(StoreError::Unavailable(format!("cannot create {}: {reason}", path.display())))
}

/// SQLite gives its log and its index the mode of the database, so they are private too.
pub(crate) fn create_private(path: &Path) -> io::Result<()> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(path).map(drop)
}

/// The path of a file that lies beside the database.
pub(crate) fn sibling(database: &Path, suffix: &str) -> PathBuf {
    let mut path = database.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}

/// The bug needs a checkpoint to race a write. Ours never do, since both happen under the write lock, so
/// only another program can set it off and a warning is enough.
pub(crate) fn warn_of_wal_reset_bug() {
    static WARNED: Once = Once::new();
    if has_wal_reset_bug(rusqlite::version_number()) {
        WARNED.call_once(|| {
            tracing::warn!(
                "the linked SQLite {} has the WAL-reset bug, which can corrupt a store that another \
                 program writes to or checkpoints; link 3.51.3 or later, or enable the `bundled` \
                 feature of relay-store-sqlite",
                rusqlite::version()
            );
        });
    }
}

fn has_wal_reset_bug(version: i32) -> bool {
    !matches!(version, 3_044_006..3_045_000 | 3_050_007..3_051_000 | 3_051_003..3_052_000 | 3_053_000..)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_fixed_versions_and_backports_escape_the_warning() {
        for version in [3_040_001, 3_044_005, 3_045_000, 3_050_002, 3_051_002] {
            assert!(has_wal_reset_bug(version), "{version}");
        }
        for version in [3_044_006, 3_050_007, 3_051_003, 3_053_000, 3_054_001] {
            assert!(!has_wal_reset_bug(version), "{version}");
        }
    }

    #[test]
    #[cfg(feature = "bundled")]
    fn the_bundled_sqlite_is_past_the_wal_reset_bug() {
        assert!(!has_wal_reset_bug(rusqlite::version_number()));
    }
}
