//! Turns SQLite's codes into errors that name the file and the remedy.

use std::path::Path;

use relay_core::port::{CommitError, StoreError};
use rusqlite::{Error, ErrorCode, ffi};

pub(crate) fn explain(path: &Path, cause: &Error) -> StoreError {
    let file = path.display();
    match cause.sqlite_error_code() {
        _ if is_busy(cause) => busy(path),
        _ if cause.sqlite_extended_error_code() == Some(ffi::SQLITE_IOERR_LOCK) => {
            StoreError::Incompatible(format!(
                "cannot lock {file} against other code in this process: the system has no locks of \
                 an open file, or the store was opened before a fork; open it again on a local \
                 disk under Linux, macOS or Windows, or use PostgreSQL"
            ))
        }
        Some(ErrorCode::NotADatabase) => not_a_database(path),
        Some(ErrorCode::DatabaseCorrupt) => {
            StoreError::Corrupt(format!("{file} is damaged: {cause}"))
        }
        Some(ErrorCode::DiskFull) => {
            StoreError::Unavailable(format!("the disk that holds {file} is full"))
        }
        Some(ErrorCode::ReadOnly) => {
            StoreError::Unavailable(format!("{file} or its folder is read-only"))
        }
        Some(ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => closed(path),
        Some(ErrorCode::SystemIoFailure) => StoreError::Unavailable(format!(
            "cannot read or write {file}: the disk is full or failing (SQLite code {})",
            cause.sqlite_extended_error_code().unwrap_or_default()
        )),
        _ => StoreError::Unavailable(format!("{file}: {cause}")),
    }
}

/// Explains a failure of `COMMIT` itself.
pub(crate) fn explain_commit(path: &Path, cause: &Error) -> CommitError {
    // A failed write leaves the log without its commit frame. After any later failure, such as a
    // sync's, the frame may be there for recovery to find.
    match cause.sqlite_extended_error_code() {
        Some(ffi::SQLITE_FULL | ffi::SQLITE_IOERR_WRITE) => {
            CommitError::NotApplied(explain(path, cause))
        }
        _ => CommitError::Unknown(explain(path, cause)),
    }
}

/// An error with one of SQLite's codes.
pub(crate) fn failure(code: std::ffi::c_int) -> Error {
    Error::SqliteFailure(ffi::Error::new(code), None)
}

pub(crate) fn is_busy(cause: &Error) -> bool {
    use ErrorCode::{DatabaseBusy, FileLockingProtocolFailed};
    // A connection that may only read has to wait for a writer to set the log's index in order.
    let awaits_writer = matches!(
        cause.sqlite_extended_error_code(),
        Some(ffi::SQLITE_READONLY_RECOVERY | ffi::SQLITE_READONLY_CANTINIT)
    );
    awaits_writer
        || matches!(cause.sqlite_error_code(), Some(DatabaseBusy | FileLockingProtocolFailed))
}

pub(crate) fn busy(path: &Path) -> StoreError {
    StoreError::Unavailable(format!(
        "{} stayed busy past the lock timeout; a process that writes to it may be suspended",
        path.display()
    ))
}

pub(crate) fn closed(path: &Path) -> StoreError {
    StoreError::Unavailable(format!(
        "cannot open {}: it or its folder is read-only or closed to this user",
        path.display()
    ))
}

pub(crate) fn not_a_database(path: &Path) -> StoreError {
    let file = path.display();
    StoreError::Incompatible(format!("{file} is not a SQLite database; choose another path"))
}

pub(crate) fn unwritable(path: &Path, cause: &std::io::Error) -> StoreError {
    StoreError::Unavailable(format!("cannot write {}: {cause}", path.display()))
}

pub(crate) fn foreign(path: &Path) -> StoreError {
    StoreError::Incompatible(format!(
        "{} is another program's database, not a relay store; choose another path",
        path.display()
    ))
}

pub(crate) fn shared_file(path: &Path) -> StoreError {
    StoreError::Incompatible(format!(
        "{} is an application's file too; back it up and restore it by that application's means, or export a workspace",
        path.display()
    ))
}
