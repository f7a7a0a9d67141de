//! Opens a database with locks that no one else in the process can drop.
//!
//! SQLite's own locks on Unix belong to the process. They do not keep two copies of SQLite in one
//! process apart, and they all go when any descriptor of the file is closed, as by a host's `sqlite3`
//! module or a copy of the folder. This VFS takes the same locks on the same bytes, but as locks of
//! the open file, which have neither fault and conflict with SQLite's own as those do with each other.
//! Temporary files and the log are never locked. They are left to SQLite, but for how the [`log`] is written.

#![expect(unsafe_code, reason = "a VFS is a table of C functions, and std has no byte-range locks")]

mod database;
mod descriptor;
pub(crate) mod log;
mod methods;
mod wal_index;

use std::{
    ffi::{CStr, OsStr, c_int},
    os::unix::ffi::OsStrExt,
    path::Path,
    ptr,
    sync::Once,
};

use rusqlite::{Connection, OpenFlags, ffi};

use self::database::Database;

const NAME: &CStr = c"relay";
const BASE: &CStr = c"unix";

/// One of SQLite's result codes, other than success.
type Code = c_int;

pub(crate) fn connect(path: &Path, flags: OpenFlags) -> rusqlite::Result<Connection> {
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(register);
    Connection::open_with_flags_and_vfs(path, flags, NAME)
}

/// If this fails, so does every connection, with "no such vfs".
fn register() {
    // SAFETY: SQLite returns null or a VFS that lives for ever.
    let Some(base) = (unsafe { ffi::sqlite3_vfs_find(BASE.as_ptr()).as_ref() }) else { return };
    let own = ffi::sqlite3_vfs {
        zName: NAME.as_ptr(),
        pNext: ptr::null_mut(),
        xOpen: Some(open),
        ..*base
    };
    // SAFETY: it is leaked, so it outlives every connection.
    unsafe { ffi::sqlite3_vfs_register(Box::leak(Box::new(own)), 0) };
}

unsafe extern "C" fn open(
    _: *mut ffi::sqlite3_vfs,
    name: ffi::sqlite3_filename,
    file: *mut ffi::sqlite3_file,
    flags: c_int,
    granted: *mut c_int,
) -> c_int {
    if name.is_null() || flags & ffi::SQLITE_OPEN_MAIN_DB == 0 {
        // SAFETY: `register` found this VFS, and copied its size of a file.
        let code = unsafe {
            let base = ffi::sqlite3_vfs_find(BASE.as_ptr());
            (*base)
                .xOpen
                .map_or(ffi::SQLITE_CANTOPEN, |open| open(base, name, file, flags, granted))
        };
        if code == ffi::SQLITE_OK && flags & ffi::SQLITE_OPEN_WAL != 0 {
            // SAFETY: that VFS has just opened it.
            unsafe { log::install(file) };
        }
        return code;
    }
    // SAFETY: SQLite gives a C string.
    let path = Path::new(OsStr::from_bytes(unsafe { CStr::from_ptr(name) }.to_bytes()));
    let Ok((database, flags)) = Database::open(path, flags) else {
        // SAFETY: `file` is ours to fill. With no methods, SQLite does not close it.
        unsafe { (*file).pMethods = ptr::null() };
        return ffi::SQLITE_CANTOPEN;
    };
    // SAFETY: `file` has room for the base's file, which is many pointers long, and `granted` is
    // null or ours to fill.
    unsafe {
        methods::install(file, database);
        if let Some(granted) = granted.as_mut() {
            *granted = flags;
        }
    }
    ffi::SQLITE_OK
}
