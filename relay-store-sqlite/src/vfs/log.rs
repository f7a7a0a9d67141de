//! Writes a commit's pages to the log in one call, where SQLite makes two for each page.
//!
//! This is done only within [`gathering`], for a commit that is synced. SQLite syncs the log before it
//! shows a commit to anyone, and the pages are written just before that, so no one can miss them.
//! Pages that were never synced belong to a commit that failed, and must not be written later, when
//! another process may have the log.

use std::{
    cell::RefCell,
    ffi::{c_int, c_void},
    ptr, slice,
    sync::OnceLock,
};

use rusqlite::ffi::{self, sqlite3_file, sqlite3_io_methods};

/// SQLite's own `write` takes less than 128 KiB.
const MOST_BYTES: usize = 124 << 10;

/// SQLite's own methods for a log, and ours, which end in those.
static METHODS: OnceLock<(&sqlite3_io_methods, sqlite3_io_methods)> = OnceLock::new();

thread_local! {
    static GATHERED: RefCell<Gathered> = const {
        RefCell::new(Gathered { is_on: false, file: ptr::null_mut(), at: 0, bytes: Vec::new() })
    };
}

/// What this thread has yet to write.
struct Gathered {
    is_on: bool,
    /// It is open for as long as there are `bytes`.
    file: *mut sqlite3_file,
    at: i64,
    bytes: Vec<u8>,
}

/// Runs a `COMMIT` of a connection that has `synchronous = FULL`.
pub(crate) fn gathering<T>(commit: impl FnOnce() -> T) -> T {
    GATHERED.with_borrow_mut(|gathered| gathered.is_on = true);
    let committed = commit();
    GATHERED.with_borrow_mut(|gathered| {
        gathered.is_on = false;
        gathered.bytes.clear();
    });
    committed
}

/// # Safety
///
/// `file` must be a log that SQLite's own VFS has just opened.
pub(super) unsafe fn install(file: *mut sqlite3_file) {
    // SAFETY: an open file has methods, which that VFS keeps for ever.
    let theirs: &'static sqlite3_io_methods = unsafe { &*(*file).pMethods };
    let (base, own) = METHODS.get_or_init(|| {
        let own = sqlite3_io_methods {
            xClose: Some(close),
            xRead: Some(read),
            xWrite: Some(write),
            xTruncate: Some(truncate),
            xSync: Some(sync),
            xFileSize: Some(size),
            ..*theirs
        };
        (theirs, own)
    });
    if ptr::eq(*base, theirs) {
        // SAFETY: the file is the caller's to change, and ours do all that theirs did.
        unsafe { (*file).pMethods = own };
    }
}

/// Calls one of SQLite's own methods.
fn base(call: impl FnOnce(&sqlite3_io_methods) -> Option<c_int>) -> c_int {
    METHODS.get().and_then(|(base, _)| call(base)).unwrap_or(ffi::SQLITE_IOERR)
}

impl Gathered {
    fn flush(&mut self) -> c_int {
        let Ok(count @ 1..) = c_int::try_from(self.bytes.len()) else { return ffi::SQLITE_OK };
        let from = self.bytes.as_ptr().cast();
        // SAFETY: see `file`.
        let code = base(|base| Some(unsafe { base.xWrite?(self.file, from, count, self.at) }));
        self.bytes.clear();
        code
    }
}

/// Calls one of SQLite's own methods, once the file is as SQLite takes it to be.
fn after_flush(call: impl FnOnce(&sqlite3_io_methods) -> Option<c_int>) -> c_int {
    // A connection may be closed as its thread ends, when nothing is gathered.
    match GATHERED.try_with(|gathered| gathered.borrow_mut().flush()) {
        Ok(ffi::SQLITE_OK) | Err(_) => base(call),
        Ok(failure) => failure,
    }
}

unsafe extern "C" fn write(
    file: *mut sqlite3_file,
    from: *const c_void,
    count: c_int,
    at: i64,
) -> c_int {
    // SAFETY: SQLite gives `count` bytes.
    let bytes = unsafe { slice::from_raw_parts(from.cast::<u8>(), count.unsigned_abs() as usize) };
    let gather = |gathered: &mut Gathered| {
        let follows = gathered.file == file && gathered.at + gathered.bytes.len() as i64 == at;
        let fits = follows && gathered.bytes.len() + bytes.len() <= MOST_BYTES;
        let code = if fits { ffi::SQLITE_OK } else { gathered.flush() };
        if gathered.bytes.is_empty() {
            gathered.file = file;
            gathered.at = at;
        }
        if code == ffi::SQLITE_OK {
            gathered.bytes.extend_from_slice(bytes);
        }
        code
    };
    if GATHERED.try_with(|gathered| gathered.borrow().is_on) == Ok(true) {
        return GATHERED.with_borrow_mut(gather);
    }
    // SAFETY: these are SQLite's arguments for its own method, as they are below.
    base(|base| Some(unsafe { base.xWrite?(file, from, count, at) }))
}

unsafe extern "C" fn read(
    file: *mut sqlite3_file,
    to: *mut c_void,
    count: c_int,
    at: i64,
) -> c_int {
    // SAFETY: as in `write`.
    after_flush(|base| Some(unsafe { base.xRead?(file, to, count, at) }))
}

unsafe extern "C" fn truncate(file: *mut sqlite3_file, size: i64) -> c_int {
    // SAFETY: as in `write`.
    after_flush(|base| Some(unsafe { base.xTruncate?(file, size) }))
}

unsafe extern "C" fn sync(file: *mut sqlite3_file, flags: c_int) -> c_int {
    // SAFETY: as in `write`.
    after_flush(|base| Some(unsafe { base.xSync?(file, flags) }))
}

unsafe extern "C" fn size(file: *mut sqlite3_file, answer: *mut i64) -> c_int {
    // SAFETY: as in `write`.
    after_flush(|base| Some(unsafe { base.xFileSize?(file, answer) }))
}

unsafe extern "C" fn close(file: *mut sqlite3_file) -> c_int {
    let _none_is_gathered = GATHERED.try_with(|gathered| gathered.borrow_mut().bytes.clear());
    // SAFETY: as in `write`.
    base(|base| Some(unsafe { base.xClose?(file) }))
}

#[cfg(test)]
mod tests {
    use rusqlite::{Connection, OpenFlags};

    use super::*;

    fn connections(folder: &tempfile::TempDir) -> [Connection; 2] {
        let path = folder.path().join("relay.db");
        let own = crate::vfs::connect(&path, OpenFlags::default()).unwrap();
        let setup =
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE notes (text)";
        own.execute_batch(setup).unwrap();
        [own, Connection::open(&path).unwrap()]
    }

    fn insert(connection: &Connection, rows: u32) {
        let sql = "WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ?) \
                   INSERT INTO notes SELECT printf('%.1000c', 'a') FROM numbers";
        connection.execute(sql, [rows]).unwrap();
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_commit_of_many_pages_is_one_write() {
        let writes = || {
            let counts = std::fs::read_to_string("/proc/thread-self/io").unwrap();
            let count = counts.lines().find_map(|line| line.strip_prefix("syscw: "));
            count.unwrap().parse::<u64>().unwrap()
        };
        let folder = tempfile::tempdir().unwrap();
        let [own, _] = connections(&folder);
        own.execute_batch("BEGIN").unwrap();
        insert(&own, 50);
        let before = writes();
        gathering(|| own.execute_batch("COMMIT")).unwrap();
        assert_eq!(writes() - before, 1);
    }

    /// With a small cache, pages go to the log early, and the commit then writes over them.
    #[test]
    fn a_commit_of_any_size_is_whole_in_a_copy_of_the_files() {
        for (rows, cache) in [(1, 2_000), (1_000, 2_000), (1_000, 10)] {
            let folder = tempfile::tempdir().unwrap();
            let [own, other] = connections(&folder);
            own.execute_batch(&format!("PRAGMA cache_size = {cache}; BEGIN")).unwrap();
            insert(&own, rows);
            own.execute("UPDATE notes SET text = replace(text, 'a', 'b')", []).unwrap();
            gathering(|| own.execute_batch("COMMIT")).unwrap();

            for end in ["", "-wal"] {
                let file = |name| folder.path().join(format!("{name}.db{end}"));
                std::fs::copy(file("relay"), file("copy")).unwrap();
            }
            for reader in [other, Connection::open(folder.path().join("copy.db")).unwrap()] {
                let sql = "SELECT count(*) FROM notes WHERE text = printf('%.1000c', 'b')";
                assert_eq!(reader.query_row(sql, [], |row| row.get(0)), Ok(rows));
            }
        }
    }

    #[test]
    fn pages_that_were_not_synced_are_not_written_over_anothers_commit() {
        let folder = tempfile::tempdir().unwrap();
        let [own, other] = connections(&folder);
        own.execute_batch("BEGIN").unwrap();
        insert(&own, 20);
        gathering(|| own.cache_flush().and_then(|()| own.execute_batch("ROLLBACK"))).unwrap();
        insert(&other, 3);
        let sql = "SELECT count(*), (SELECT * FROM pragma_integrity_check) FROM notes";
        let found = own.query_row(sql, [], |row| Ok((row.get(0)?, row.get(1)?)));
        assert_eq!(found, Ok((3, "ok".to_owned())));
    }
}
