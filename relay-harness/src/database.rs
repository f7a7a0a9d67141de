//! Reads another program's SQLite file without changing it or anything beside it.
//!
//! An ordinary read-only connection will not do: on a closed WAL database it creates `-wal` and
//! `-shm` files and leaves them behind, and on an open one it writes to the shared index.
//!
//! A database that nobody is using is read with no lock. One that is in use is read under SQLite's
//! shared lock, with its WAL index opened read-only. That lock never holds up a WAL writer; with a
//! rollback journal, a commit waits for the read. If the last writer closes just as the read
//! begins, or stops after spoiling unlocked reads for a second, SQLite can leave an empty `-wal`
//! file.

use std::fs;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, OpenFlags};
use serde_json::{Value, json};

use crate::Unreadable;
use crate::file::Stamp;

/// How long a file may stay busy before it is reported.
const PATIENCE: Duration = Duration::from_secs(5);
/// Longer than a tick of the clock that stamps files, so that any later write changes the stamp.
const SETTLED: Duration = Duration::from_millis(20);
/// A writer that closes removes the index just before the log. One missing this long is lost.
const INDEX_PATIENCE: Duration = Duration::from_secs(1);

/// Unlocked reads that a writer may spoil before SQLite's own shared lock is taken instead.
const UNLOCKED_TRIES: u32 = 3;
/// A locked read of a closed WAL database creates its log, so there it is a last resort: a writer
/// that has kept coming back for this long will remove that log as it next closes.
const UNLOCKED_WAL_TIME: Duration = Duration::from_secs(1);

/// Why a reader gave up.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error("{0}")]
    Layout(String),
}

impl Failure {
    /// What a writer causes by opening, closing or recovering the file at the wrong moment.
    fn is_passing(&self) -> bool {
        use ErrorCode::*;
        let Self::Sqlite(error) = self else { return false };
        matches!(
            error.sqlite_error_code(),
            Some(
                DatabaseBusy | CannotOpen | ReadOnly | FileLockingProtocolFailed | SystemIoFailure
            )
        )
    }
}

/// One consistent view of a database.
pub(crate) struct Snapshot(Connection);

/// Runs `reader` on a snapshot, more than once if need be. A missing or empty file is `None`.
pub(crate) fn read<T>(
    path: &Path,
    reader: impl Fn(&Snapshot) -> Result<T, Failure>,
) -> Result<Option<T>, Unreadable> {
    let unreadable = |cause: &dyn std::fmt::Display| Unreadable::new(path, cause);
    // SQLite keeps its logs beside the file that a link leads to.
    let real = match fs::canonicalize(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        other => other.map_err(|error| unreadable(&error))?,
    };
    let began = Instant::now();
    let mut spoiled = 0;
    let mut indexed_at = began;
    loop {
        let before = Stamp::at(&real).map_err(|error| unreadable(&error))?;
        if before.size == 0 {
            return Ok(None);
        }
        if !lacks_index(&real) {
            indexed_at = Instant::now();
        } else if indexed_at.elapsed() > INDEX_PATIENCE {
            return Err(unreadable(&"it has a -wal file and no -shm file, as a partial copy has"));
        }
        let attempt = |options| Snapshot::open(&real, options).and_then(|view| reader(&view));
        let may_lock = || began.elapsed() > UNLOCKED_WAL_TIME || !is_wal(&real);
        // Taking turns lets either way succeed, whichever the writer's rhythm allows.
        let cause = if is_in_use(&real) || spoiled >= UNLOCKED_TRIES && may_lock() {
            spoiled = spoiled.min(UNLOCKED_TRIES - 1);
            match attempt("readonly_shm=1") {
                Err(failure) if failure.is_passing() => failure.to_string(),
                outcome => return outcome.map(Some).map_err(|failure| unreadable(&failure)),
            }
        } else {
            // With no log, the file is the whole database: read it unlocked, then see that no
            // writer came meanwhile.
            let age = before.modified.and_then(|time| time.elapsed().ok()).unwrap_or(SETTLED);
            std::thread::sleep(SETTLED.saturating_sub(age));
            let outcome = attempt("immutable=1");
            if !is_in_use(&real) && Stamp::at(&real).is_ok_and(|after| after == before) {
                return outcome.map(Some).map_err(|failure| unreadable(&failure));
            }
            spoiled += 1;
            "it kept changing".to_owned()
        };
        if began.elapsed() > PATIENCE {
            return Err(unreadable(&format_args!("{cause} (tried for {PATIENCE:?})")));
        }
        std::thread::sleep(Duration::from_millis(2));
    }
}

fn size_beside(path: &Path, suffix: &str) -> Option<u64> {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    fs::metadata(PathBuf::from(name)).ok().map(|metadata| metadata.len())
}

fn lacks_index(path: &Path) -> bool {
    size_beside(path, "-wal").is_some_and(|log| log > 0) && size_beside(path, "-shm").is_none()
}

fn is_wal(path: &Path) -> bool {
    let mut header = [0; 19];
    let read = fs::File::open(path).and_then(|mut file| file.read_exact(&mut header));
    read.is_ok() && header[18] == 2
}

fn is_in_use(path: &Path) -> bool {
    let size = |suffix| size_beside(path, suffix);
    size("-wal").is_some_and(|log| log > 0 || size("-shm").is_some()) || size("-journal").is_some()
}

impl Snapshot {
    fn open(path: &Path, options: &str) -> Result<Self, Failure> {
        let name = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let connection = Connection::open_with_flags(format!("file:{name}?{options}"), flags)?;
        // Waiting is left to `read`, which looks afresh at whether the file is still in use.
        connection.busy_timeout(Duration::ZERO)?;
        connection.execute_batch("PRAGMA trusted_schema = OFF; BEGIN")?;
        Ok(Self(connection))
    }

    /// Whether a table is there. One that lacks a column which its reader needs is an error.
    pub(crate) fn has(&self, table: &str, needed: &[&str]) -> Result<bool, Failure> {
        let mut statement = self.0.prepare(
            "SELECT c.name FROM sqlite_master t, pragma_table_info(t.name) c
             WHERE t.type = 'table' AND t.name = ?1",
        )?;
        let columns: Vec<String> =
            statement.query_map([table], |row| row.get(0))?.collect::<Result<_, _>>()?;
        match needed.iter().find(|name| !columns.iter().any(|column| column == *name)) {
            _ if columns.is_empty() => Ok(false),
            Some(name) => Err(Failure::Layout(format!("its table {table} has no column {name}"))),
            None => Ok(true),
        }
    }

    /// Hands over each row as an object, so that columns may come and go.
    pub(crate) fn rows(
        &self,
        sql: &'static str,
        mut each: impl FnMut(Value),
    ) -> Result<(), Failure> {
        let mut statement = self.0.prepare(sql)?;
        let names: Vec<String> = statement.column_names().map(str::to_owned).collect();
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            let field =
                |(index, name): (usize, &String)| Ok((name.clone(), cell(row.get_ref(index)?)));
            let fields: rusqlite::Result<_> = names.iter().enumerate().map(field).collect();
            each(Value::Object(fields?));
        }
        Ok(())
    }
}

fn cell(value: ValueRef<'_>) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(bytes) => String::from_utf8_lossy(bytes).into(),
        ValueRef::Blob(bytes) => {
            json!({ "hex": bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>() })
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::time::UNIX_EPOCH;

    use super::*;

    fn wal_database(path: &Path) -> Connection {
        let connection = Connection::open(path).unwrap();
        connection.execute_batch("PRAGMA journal_mode = WAL; CREATE TABLE runs (id)").unwrap();
        connection
    }

    #[test]
    fn a_few_spoiled_reads_of_a_closed_database_create_no_log() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("runs.db");
        let reads = Cell::new(0);
        drop(wal_database(&path));
        let found = read(&path, |snapshot| {
            if reads.replace(reads.get() + 1) <= UNLOCKED_TRIES {
                let file = fs::File::options().write(true).open(&path).unwrap();
                file.set_modified(UNIX_EPOCH + Duration::from_secs(reads.get().into())).unwrap();
            }
            snapshot.has("runs", &["id"])
        });
        assert_eq!(found, Ok(Some(true)));
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn a_log_without_its_index_is_named() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        let _writer = wal_database(&path("runs.db"));
        fs::copy(path("runs.db"), path("copy.db")).unwrap();
        fs::copy(path("runs.db-wal"), path("copy.db-wal")).unwrap();
        let problem = read(&path("copy.db"), |snapshot| snapshot.has("runs", &[])).unwrap_err();
        assert!(problem.cause.contains("no -shm file"), "{problem}");
    }
}
