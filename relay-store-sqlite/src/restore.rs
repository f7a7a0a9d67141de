//! Putting a backup in a store's place, in one commit, having kept all that the store held.

use std::{
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
    time::{SystemTime, UNIX_EPOCH},
};

use relay_core::{
    Error, ErrorCode, Relay,
    port::{StoreError, WorkspaceId, block_on},
};
use rusqlite::{
    Connection, OpenFlags,
    backup::{Backup, StepResult},
    ffi, params_from_iter,
};

use crate::{
    Durability, SqliteOptions, SqliteStore, backup, draft, draft::Draft, error, file,
    file::sibling, layout, prefix::Prefix, rows, signal,
};

pub(crate) fn restore(
    options: &SqliteOptions,
    from: &Path,
    to: &Path,
) -> Result<Option<PathBuf>, Error> {
    // Before a file that cannot be opened is moved aside.
    if !options.table_prefix.is_empty() {
        return Err(error::shared_file(to).into());
    }
    let checked = backup::open_checked(from)?;
    let draft = Draft::beside(to)?;
    let copy = draft.file("restored.db");
    draft::vacuum_into(&checked, &copy)?;
    drop(checked);

    let (store, set_aside) = open_or_start_afresh(options, to)?;
    store.0.pool.must_have_own_file()?;
    let live = Relay::new(store.clone());
    block_on(live.prepare())?;
    let shared = &store.0;
    let deadline = shared.deadline();
    let explain = |cause| error::explain(to, &cause);
    let mut target = deadline.retry_blocking(|| shared.pool.connect()).map_err(explain)?;
    let source = with_pages_of(&target, &copy).map_err(explain)?;
    let restored = options.clone().durability(Durability::ProcessCrash).open(&copy)?;
    let restored = Relay::new(restored);
    // Running processes will not look again for tables that an older backup lacks.
    block_on(restored.prepare())?;
    let workspaces = rows::all_workspaces(&source).map_err(explain)?;
    for id in &workspaces {
        block_on(restored.workspace(id)?.migrate())?;
        unless_damaged(block_on(live.workspace(id)?.migrate()))?;
    }

    // From here on no one commits, not even another program, so nothing falls between the copy that
    // is kept and the restore.
    let deadline = shared.deadline();
    let _permit = block_on(shared.write_lock.acquire(deadline))?;
    let pages = Backup::new(&source, &mut target).map_err(explain)?;
    deadline.retry_blocking(|| step(&pages, 0)).map_err(explain)?;
    let held = draft.file("replaced.db");
    let is_worth_keeping =
        copy_pages(&store, &held).map_err(|cause| error::explain(&held, &cause))?;
    for id in &workspaces {
        amend(&restored, &live, id)?;
    }
    drop(restored);
    add_other_workspaces(&copy, &held, &workspaces)?;
    let mut kept = set_aside;
    if is_worth_keeping {
        let name = draft::replaced_name(to);
        draft::put_in_place(&held, &name)?;
        kept = Some(name);
    }
    deadline.retry_blocking(|| step(&pages, -1)).map_err(explain)?;
    signal::send(&shared.path);
    Ok(kept)
}

/// Copies so many pages, or all for -1. The first step takes the target's write lock, and the last
/// commits.
fn step(pages: &Backup<'_, '_>, count: i32) -> rusqlite::Result<()> {
    match pages.step(count)? {
        StepResult::Done | StepResult::More => Ok(()),
        _ => Err(error::failure(ffi::SQLITE_BUSY)),
    }
}

/// Opens the copy of the backup. A file with a write-ahead log takes only pages of its own size.
fn with_pages_of(target: &Connection, copy: &Path) -> rusqlite::Result<Connection> {
    let source = file::connect(copy, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    let size = layout::pragma(target, "page_size")?;
    if size != layout::pragma(&source, "page_size")? {
        source.execute_batch(&format!("PRAGMA page_size = {size}; VACUUM"))?;
    }
    Ok(source)
}

/// Copies the store page by page, which keeps even a damaged one as it is. Says whether it has anything.
fn copy_pages(store: &SqliteStore, to: &Path) -> rusqlite::Result<bool> {
    let source = store.0.pool.connect()?;
    file::create_private(to).map_err(|_| error::failure(ffi::SQLITE_CANTOPEN))?;
    let mut copy = file::connect(to, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    step(&Backup::new(&source, &mut copy)?, -1)?;
    let _a_damaged_one_keeps_its_mode = copy.execute_batch("PRAGMA journal_mode = DELETE");
    Ok(!layout::is_empty(&source).unwrap_or(false))
}

fn unless_damaged(outcome: Result<(), Error>) -> Result<bool, Error> {
    match outcome {
        Err(error) if error.code() == ErrorCode::Corrupt => Ok(false),
        outcome => outcome.map(|()| true),
    }
}

/// Carries over who has been put out, as far as the store can still say.
fn amend(restored: &Relay, live: &Relay, id: &WorkspaceId) -> Result<(), Error> {
    let workspace = restored.workspace(id)?;
    let replaced = live.workspace(id)?;
    let amend = |replaced| match block_on(workspace.amend_to_replace(replaced)) {
        // It was being deleted when the backup was made.
        Err(error) if error.code() == ErrorCode::NotFound => Ok(()),
        outcome => outcome,
    };
    if !unless_damaged(amend(Some(&replaced)))? {
        tracing::warn!("{id} was damaged, so revoke again whoever was revoked since the backup");
        unless_damaged(amend(None))?;
    }
    Ok(())
}

/// Gives the copy of the backup the workspaces that only the store has, but for those that are damaged.
fn add_other_workspaces(
    copy: &Path,
    held: &Path,
    restored: &[WorkspaceId],
) -> Result<(), StoreError> {
    let whole = add_workspaces(copy, held, None).map_err(|cause| error::explain(copy, &cause));
    if !matches!(whole, Err(StoreError::Corrupt(_))) {
        return whole;
    }
    // One at a time is slower, and lets a bad page cost only the workspaces that are on it.
    let listed = file::connect(held, OpenFlags::SQLITE_OPEN_READ_WRITE)
        .and_then(|connection| rows::all_workspaces(&connection));
    let all = unless_unreadable(listed, held, "any workspace that the backup lacks")?;
    for id in all.iter().filter(|id| !restored.contains(id)) {
        unless_unreadable(add_workspaces(copy, held, Some(id)), copy, id.as_str())?;
    }
    Ok(())
}

fn unless_unreadable<T: Default>(
    outcome: rusqlite::Result<T>,
    file: &Path,
    what: &str,
) -> Result<T, StoreError> {
    match outcome.map_err(|cause| error::explain(file, &cause)) {
        Err(StoreError::Corrupt(_)) => {
            tracing::warn!("the store is damaged, so {what} is now only in the file that is kept");
            Ok(T::default())
        }
        outcome => outcome,
    }
}

fn add_workspaces(copy: &Path, held: &Path, only: Option<&WorkspaceId>) -> rusqlite::Result<()> {
    let which = match only {
        Some(_) => "= ?",
        None => "NOT IN (SELECT workspace FROM main.workspaces)",
    };
    let connection = file::connect(copy, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    connection.execute("ATTACH CAST(? AS TEXT) AS held", [held.as_os_str().as_encoded_bytes()])?;
    let transaction = connection.unchecked_transaction()?;
    for table in
        layout::record_tables(&connection, Prefix::NONE)?.into_iter().chain(["workspaces".into()])
    {
        let columns: String = connection.query_row(
            "SELECT group_concat('\"' || name || '\"') FROM pragma_table_info(?, 'held')",
            [&table],
            |row| row.get(0),
        )?;
        let insert = format!(
            "INSERT INTO main.\"{table}\" ({columns}) SELECT {columns} FROM held.\"{table}\" \
             WHERE workspace {which}"
        );
        connection.execute(&insert, params_from_iter(only.map(WorkspaceId::as_str)))?;
    }
    transaction.commit()
}

/// Opens the store at `path`. What is left of one that cannot be opened is moved aside, to the name
/// that this returns, and processes that still have it open then stop.
fn open_or_start_afresh(
    options: &SqliteOptions,
    path: &Path,
) -> Result<(SqliteStore, Option<PathBuf>), StoreError> {
    let was_a_store = sibling(path, "-turn").exists();
    let canonical = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    match options.clone().create(false).open(path) {
        Ok(store) => return Ok((store, None)),
        Err(StoreError::Corrupt(_)) => {}
        Err(refusal) if was_a_store && refusal == error::not_a_database(&canonical) => {}
        Err(_) if !path.exists() => {}
        Err(refusal) => return Err(refusal),
    }
    let seconds = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    let aside = draft::free_name(&sibling(path, &format!("-damaged-{seconds}")));
    for suffix in ["-wal", "-shm", "-journal", ""] {
        match fs::rename(sibling(path, suffix), sibling(&aside, suffix)) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => {
                return Err(error::unwritable(path, &cause));
            }
            _ => {}
        }
    }
    let store = options.clone().create(true).open(path)?;
    Ok((store, Some(aside).filter(|aside| aside.exists())))
}
