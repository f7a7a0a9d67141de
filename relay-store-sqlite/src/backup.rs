//! Copying a whole store out through SQLite, so that it is safe while the store is in use.

use std::{
    fs,
    path::{Path, PathBuf},
};

use relay_core::port::StoreError;
use rusqlite::{Connection, OpenFlags};

use crate::{
    SqliteStore, draft, draft::Draft, error, file, layout, layout::Owner, prefix::Prefix, rows,
};

pub(crate) fn back_up(store: &SqliteStore, to: &Path) -> Result<Option<PathBuf>, StoreError> {
    store.0.pool.must_have_own_file()?;
    let draft = Draft::beside(to)?;
    let earlier = earlier_backup(to)?;
    store.0.identity.check_database()?;
    let source = store.0.deadline().retry_blocking(|| store.0.pool.connect());
    let source = source.map_err(|cause| error::explain(store.path(), &cause))?;
    let copy = draft.file("backup.db");
    draft::vacuum_into(&source, &copy)?;

    let mut kept = None;
    if let Some(earlier) = earlier
        && !is_superseded(&earlier, &open(&copy)?).unwrap_or(false)
    {
        let name = draft::replaced_name(to);
        drop(earlier);
        // With a link there is no moment without a backup, but not every file system has them.
        let moved = fs::hard_link(to, &name).or_else(|_| fs::rename(to, &name));
        moved.map_err(|cause| error::unwritable(&name, &cause))?;
        kept = Some(name);
    }
    draft::put_in_place(&copy, to)?;
    Ok(kept)
}

/// Whether `new` has all that `old` has, but for what was changed or pruned since. It has not if the
/// store has been lost or restored in between, or is another one.
fn is_superseded(old: &Connection, new: &Connection) -> rusqlite::Result<bool> {
    for id in rows::all_workspaces(old)? {
        let (_, Some(earlier)) = rows::head(old, Prefix::NONE, &id)? else { continue };
        if !relay_core::upkeep::is_superseded(
            &earlier,
            rows::head(new, Prefix::NONE, &id)?.1.as_ref(),
        ) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// One slip of a name must not replace a store, or anything else that is not a backup.
fn earlier_backup(path: &Path) -> Result<Option<Connection>, StoreError> {
    if path.metadata().map_or(true, |found| found.is_file() && found.len() == 0) {
        return Ok(None);
    }
    // A store that is, or has been, in use has a write-ahead log. A backup has none.
    let has_no_log = |found: &Connection| {
        let mode = found.query_row("PRAGMA journal_mode", [], |row| row.get::<_, String>(0));
        mode.is_ok_and(|mode| mode != "wal")
    };
    open(path).ok().filter(has_no_log).map(Some).ok_or_else(|| {
        let path = path.display();
        StoreError::Incompatible(format!("{path} exists and is not a backup; name another file"))
    })
}

fn open(path: &Path) -> Result<Connection, StoreError> {
    let path = file::locate(path, file::IfMissing::Refuse)?;
    let explain = |cause| error::explain(&path, &cause);
    let backup = file::connect(&path, OpenFlags::SQLITE_OPEN_READ_ONLY).map_err(explain)?;
    if layout::owner(&backup).map_err(explain)? != Owner::Relay {
        return Err(StoreError::Incompatible(format!("{} is not a relay backup", path.display())));
    }
    Ok(backup)
}

/// Opens a backup, once SQLite has found nothing wrong with any page of it.
pub(crate) fn open_checked(path: &Path) -> Result<Connection, StoreError> {
    let backup = open(path)?;
    match file::damage(&backup).map_err(|cause| error::explain(path, &cause))?.first() {
        Some(damage) => {
            Err(StoreError::Corrupt(format!("{} is damaged: {damage}", path.display())))
        }
        None => Ok(backup),
    }
}
