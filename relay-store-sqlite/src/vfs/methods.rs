//! The C functions of an open database. Each only passes its call on.
//!
//! SQLite calls them one at a time, with a file that [`install`] has filled and that it has not closed.

use std::{
    ffi::{c_int, c_void},
    ptr, slice,
    sync::atomic::{Ordering, fence},
};

use rusqlite::ffi::{self, sqlite3_file};

use super::{Code, database::Database};

#[repr(C)]
struct Open {
    base: sqlite3_file,
    database: *mut Database,
}

static METHODS: ffi::sqlite3_io_methods = ffi::sqlite3_io_methods {
    iVersion: 2,
    xClose: Some(close),
    xRead: Some(read),
    xWrite: Some(write),
    xTruncate: Some(truncate),
    xSync: Some(sync),
    xFileSize: Some(size),
    xLock: Some(lock),
    xUnlock: Some(unlock),
    xCheckReservedLock: Some(is_reserved),
    xFileControl: Some(control),
    xSectorSize: Some(sector_size),
    xDeviceCharacteristics: Some(characteristics),
    xShmMap: Some(map_index),
    xShmLock: Some(lock_index),
    xShmBarrier: Some(barrier),
    xShmUnmap: Some(close_index),
    xFetch: None,
    xUnfetch: None,
};

/// # Safety
///
/// `file` must have room for two pointers.
pub(super) unsafe fn install(file: *mut sqlite3_file, database: Database) {
    let base = sqlite3_file { pMethods: &METHODS };
    let database = Box::into_raw(Box::new(database));
    // SAFETY: the caller vouches for the room.
    unsafe { file.cast::<Open>().write(Open { base, database }) };
}

/// Runs `work` on the database behind `file`, and gives its result as SQLite takes it.
unsafe fn with(
    file: *mut sqlite3_file,
    work: impl FnOnce(&mut Database) -> Result<(), Code>,
) -> c_int {
    // SAFETY: see the top of this file.
    let database = unsafe { &mut *(*file.cast::<Open>()).database };
    work(database).err().unwrap_or(ffi::SQLITE_OK)
}

unsafe extern "C" fn close(file: *mut sqlite3_file) -> c_int {
    // SAFETY: `install` made the box, and SQLite closes a file once.
    drop(unsafe { Box::from_raw((*file.cast::<Open>()).database) });
    ffi::SQLITE_OK
}

unsafe extern "C" fn read(
    file: *mut sqlite3_file,
    to: *mut c_void,
    count: c_int,
    at: i64,
) -> c_int {
    let count = count.unsigned_abs() as usize;
    // SAFETY: SQLite gives room for `count` bytes. They are zeroed first, since they may never have
    // been written, and since it wants zeros past the end of the file.
    unsafe {
        to.write_bytes(0, count);
        let buffer = slice::from_raw_parts_mut(to.cast(), count);
        with(file, |database| database.read(buffer, at.unsigned_abs()))
    }
}

unsafe extern "C" fn write(
    file: *mut sqlite3_file,
    from: *const c_void,
    count: c_int,
    at: i64,
) -> c_int {
    // SAFETY: SQLite gives `count` bytes.
    unsafe {
        let bytes = slice::from_raw_parts(from.cast(), count.unsigned_abs() as usize);
        with(file, |database| database.write(bytes, at.unsigned_abs()))
    }
}

unsafe extern "C" fn truncate(file: *mut sqlite3_file, size: i64) -> c_int {
    // SAFETY: see the top of this file.
    unsafe { with(file, |database| database.truncate(size.unsigned_abs())) }
}

unsafe extern "C" fn sync(file: *mut sqlite3_file, _: c_int) -> c_int {
    // SAFETY: see the top of this file.
    unsafe { with(file, |database| database.sync()) }
}

unsafe extern "C" fn size(file: *mut sqlite3_file, answer: *mut i64) -> c_int {
    // SAFETY: `answer` is ours to fill.
    unsafe { with(file, |database| database.size().map(|size| answer.write(size))) }
}

unsafe extern "C" fn lock(file: *mut sqlite3_file, level: c_int) -> c_int {
    // SAFETY: see the top of this file.
    unsafe { with(file, |database| database.raise_lock(level)) }
}

unsafe extern "C" fn unlock(file: *mut sqlite3_file, level: c_int) -> c_int {
    // SAFETY: see the top of this file.
    unsafe { with(file, |database| database.lower_lock(level)) }
}

unsafe extern "C" fn is_reserved(file: *mut sqlite3_file, answer: *mut c_int) -> c_int {
    // SAFETY: `answer` is ours to fill.
    unsafe { with(file, |database| database.is_reserved().map(|is| answer.write(is.into()))) }
}

unsafe extern "C" fn control(file: *mut sqlite3_file, what: c_int, answer: *mut c_void) -> c_int {
    if what != ffi::SQLITE_FCNTL_HAS_MOVED {
        return ffi::SQLITE_NOTFOUND;
    }
    // SAFETY: for this question, `answer` is an int that is ours to fill.
    unsafe {
        with(file, |database| {
            answer.cast::<c_int>().write(database.has_moved().into());
            Ok(())
        })
    }
}

extern "C" fn sector_size(_: *mut sqlite3_file) -> c_int {
    4_096
}

extern "C" fn characteristics(_: *mut sqlite3_file) -> c_int {
    ffi::SQLITE_IOCAP_POWERSAFE_OVERWRITE
}

unsafe extern "C" fn map_index(
    file: *mut sqlite3_file,
    region: c_int,
    size: c_int,
    may_grow: c_int,
    answer: *mut *mut c_void,
) -> c_int {
    let region = region.unsigned_abs() as usize;
    let size = size.unsigned_abs() as usize;
    // SAFETY: `answer` is ours to fill.
    unsafe {
        answer.write(ptr::null_mut());
        with(file, |database| {
            database.index()?.map((region, size), may_grow != 0, |start| answer.write(start.cast()))
        })
    }
}

unsafe extern "C" fn lock_index(
    file: *mut sqlite3_file,
    first: c_int,
    count: c_int,
    flags: c_int,
) -> c_int {
    let slots = i64::from(first)..i64::from(first + count);
    // SAFETY: see the top of this file.
    unsafe { with(file, |database| database.index()?.lock(slots, flags)) }
}

extern "C" fn barrier(_: *mut sqlite3_file) {
    fence(Ordering::SeqCst);
}

unsafe extern "C" fn close_index(file: *mut sqlite3_file, is_last: c_int) -> c_int {
    // SAFETY: see the top of this file.
    unsafe {
        with(file, |database| {
            match database.take_index() {
                Some(index) if is_last != 0 => index.delete(),
                other => drop(other),
            }
            Ok(())
        })
    }
}
