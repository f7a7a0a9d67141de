//! Copying a whole store out and back in through SQLite, so that both are safe while it is in use.

use std::{
    fs,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
    time::{SystemTime, UNIX_EPOCH},
};

use relay_core::port::{StoreError, block_on};
use rusqlite::{
    Connection, OpenFlags,
    backup::{Backup, StepResult},
    ffi,
};

use crate::{
    SqliteOptions, SqliteStore, error,
    file::{self, sibling},
    layout::{self, Owner},
};

/// What lies beside a database and belongs to it.
const SIDE_FILES: [&str; 3] = ["-wal", "-shm", "-journal"];

/// A private file that is being made, and goes unless it is moved away.
struct Draft(PathBuf);

impl Draft {
    /// One revision of `source`, in a file beside `path`.
    fn of(source: &Connection, path: &Path) -> Result<Self, StoreError> {
        let draft = Self(sibling(path, "-partial"));
        draft.remove();
        let located = file::locate(&draft.0, true)?;
        let name = located.as_os_str().as_encoded_bytes();
        let copied = source.execute("VACUUM INTO CAST(? AS TEXT)", [name]);
        copied.map_err(|cause| error::explain(path, &cause))?;
        Ok(draft)
    }

    fn remove(&self) {
        for suffix in SIDE_FILES.into_iter().chain(["", "-queue", "-turn"]) {
            let _most_are_not_there = fs::remove_file(sibling(&self.0, suffix));
        }
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        self.remove();
    }
}

pub(crate) fn back_up(store: &SqliteStore, to: &Path) -> Result<(), StoreError> {
    must_be_replaceable(to)?;
    store.0.identity.check_database()?;
    let source = store.0.deadline().retry_blocking(|| store.0.pool.connect());
    let source = source.map_err(|cause| error::explain(store.path(), &cause))?;
    let draft = Draft::of(&source, to)?;
    let keep = || {
        fs::File::options().write(true).open(&draft.0)?.sync_all()?;
        fs::rename(&draft.0, to)?;
        #[cfg(unix)]
        fs::File::open(to.canonicalize()?.parent().unwrap_or(to))?.sync_all()?;
        Ok(())
    };
    keep().map_err(|cause| unwritable(to, &cause))
}

/// One slip of a name must not replace a store, or anything else that is not a backup.
fn must_be_replaceable(path: &Path) -> Result<(), StoreError> {
    if path.metadata().map_or(true, |found| found.is_file() && found.len() == 0) {
        return Ok(());
    }
    // A store that is, or has been, in use has a write-ahead log. A backup has none.
    let mode = open_backup(path).and_then(|found| {
        let mode = found.query_row("PRAGMA journal_mode", [], |row| row.get::<_, String>(0));
        mode.map_err(|cause| error::explain(path, &cause))
    });
    if mode.is_ok_and(|mode| mode != "wal") {
        return Ok(());
    }
    let path = path.display();
    Err(StoreError::Incompatible(format!("{path} exists and is not a backup; name another file")))
}

fn open_backup(path: &Path) -> Result<Connection, StoreError> {
    let path = file::locate(path, false)?;
    let explain = |cause| error::explain(&path, &cause);
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let backup = Connection::open_with_flags(&path, flags).map_err(explain)?;
    if layout::owner(&backup).map_err(explain)? != Owner::Relay {
        return Err(StoreError::Incompatible(format!("{} is not a relay backup", path.display())));
    }
    Ok(backup)
}

pub(crate) fn restore(
    options: &SqliteOptions,
    from: &Path,
    to: &Path,
) -> Result<SqliteStore, StoreError> {
    let backup = open_backup(from)?;
    let verdict = backup.query_row("PRAGMA integrity_check(1)", [], |row| row.get::<_, String>(0));
    let verdict = verdict.map_err(|cause| error::explain(from, &cause))?;
    if verdict != "ok" {
        return Err(StoreError::Corrupt(format!("{} is damaged: {verdict}", from.display())));
    }
    let draft = Draft::of(&backup, to)?;
    drop(backup);
    // Running processes will not look again for tables that an older backup lacks.
    let prepared = block_on(relay_core::Relay::new(SqliteStore::open(&draft.0)?).prepare());
    prepared.map_err(|error| StoreError::Incompatible(error.message().to_owned()))?;

    let store = open_or_start_afresh(options, to)?;
    let shared = &store.0;
    let deadline = shared.deadline();
    let _turn = block_on(shared.turnstile.enter(deadline))?;
    let copy = || {
        let source = Connection::open(&draft.0)?;
        let mut target = shared.pool.connect()?;
        // A file with a write-ahead log takes only pages of its own size.
        let size = layout::pragma(&target, "page_size")?;
        if size != layout::pragma(&source, "page_size")? {
            source.execute_batch(&format!(
                "PRAGMA journal_mode = DELETE; PRAGMA page_size = {size}; VACUUM; \
                 PRAGMA journal_mode = WAL"
            ))?;
        }
        // All pages in one step, which is one transaction of the target's.
        match Backup::new(&source, &mut target)?.step(-1)? {
            StepResult::Done => Ok(()),
            _ => Err(rusqlite::Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_BUSY), None)),
        }
    };
    deadline.retry_blocking(copy).map_err(|cause| error::explain(to, &cause))?;
    Ok(store.clone())
}

/// Opens the store at `path`. What is left of one that cannot be opened is moved aside, and
/// processes that still have it open then stop.
fn open_or_start_afresh(options: &SqliteOptions, path: &Path) -> Result<SqliteStore, StoreError> {
    let was_a_store = sibling(path, "-turn").exists();
    match options.clone().create(false).open(path) {
        Ok(store) => return Ok(store),
        Err(StoreError::Corrupt(_)) => {}
        Err(refusal) if was_a_store && refusal == error::not_a_database(&canonical(path)) => {}
        Err(_) if !path.exists() => {}
        Err(refusal) => return Err(refusal),
    }
    let seconds = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    let aside = sibling(path, &format!("-damaged-{seconds}"));
    for suffix in SIDE_FILES.into_iter().chain([""]) {
        match fs::rename(sibling(path, suffix), sibling(&aside, suffix)) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => {
                return Err(unwritable(path, &cause));
            }
            _ => {}
        }
    }
    options.clone().create(true).open(path)
}

fn canonical(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn unwritable(path: &Path, cause: &io::Error) -> StoreError {
    StoreError::Unavailable(format!("cannot write {}: {cause}", path.display()))
}
