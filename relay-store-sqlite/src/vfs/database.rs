//! One connection's database file, and its five levels of lock.

use std::{
    ffi::c_int,
    io::{self, ErrorKind},
    ops::Range,
    os::unix::fs::FileExt,
    path::Path,
};

use rusqlite::ffi::{
    self, SQLITE_LOCK_NONE, SQLITE_LOCK_PENDING, SQLITE_LOCK_RESERVED, SQLITE_LOCK_SHARED,
};

use super::{
    Code,
    descriptor::{Descriptor, EVERY_BYTE, Lock, Opening},
    wal_index::WalIndex,
};
use crate::file::{is_denial, sibling};

// The bytes that every copy of SQLite locks.
const PENDING: Range<i64> = 0x4000_0000..0x4000_0001;
const RESERVED: Range<i64> = 0x4000_0001..0x4000_0002;
const SHARED: Range<i64> = 0x4000_0002..0x4000_0200;

// Where the file's header has these.
const JOURNAL_MODE: u64 = 18;
const CHANGE_COUNTER: u64 = 24;

pub(super) struct Database {
    // Before the descriptor, so that it is closed first.
    index: Option<WalIndex>,
    descriptor: Descriptor,
    level: c_int,
    /// It was to be written and may only be read, as from a sandbox.
    is_denied: bool,
    /// Set while such a reader has found no log, and reads the file alone. It counts those times.
    alone: Option<u32>,
    times_alone: u32,
}

impl Database {
    /// Also returns the flags as they were granted: a file that cannot be written is opened to read.
    pub(super) fn open(path: &Path, flags: c_int) -> io::Result<(Self, c_int)> {
        const TO_WRITE: c_int = ffi::SQLITE_OPEN_READWRITE | ffi::SQLITE_OPEN_CREATE;
        let opening = match flags & TO_WRITE {
            0 => Opening::Read,
            ffi::SQLITE_OPEN_READWRITE => Opening::Write,
            _ => Opening::Create { mode: 0o600 },
        };
        match Descriptor::open(path, opening) {
            Ok(descriptor) => {
                let database = Self {
                    index: None,
                    descriptor,
                    level: SQLITE_LOCK_NONE,
                    is_denied: false,
                    alone: None,
                    times_alone: 0,
                };
                Ok((database, flags))
            }
            Err(cause) if opening == Opening::Read => Err(cause),
            Err(cause) if is_denial(&cause) => {
                let (database, flags) =
                    Self::open(path, flags & !TO_WRITE | ffi::SQLITE_OPEN_READONLY)?;
                Ok((Self { is_denied: true, ..database }, flags))
            }
            Err(cause) => Err(cause),
        }
    }

    /// The last connection to close removes the log, and SQLite could not read without making another.
    /// So while there is none, the file is shown as one that needs none.
    pub(super) fn read(&self, buffer: &mut [u8], at: u64) -> Result<(), Code> {
        let read = self.read_as_it_is(buffer, at);
        let Some(count) = self.alone else { return read };
        // Only a checkpoint changes the file, and our shared lock keeps its log from being removed.
        if self.has_log() {
            return Err(ffi::SQLITE_BUSY);
        }
        // A checkpoint leaves the change counter as it was, so cached pages would seem current.
        for (start, bytes) in [(JOURNAL_MODE, &[1, 1][..]), (CHANGE_COUNTER, &count.to_be_bytes())]
        {
            let offset = start.checked_sub(at).and_then(|offset| usize::try_from(offset).ok());
            if let Some(field) = offset.and_then(|it| buffer.get_mut(it..it + bytes.len())) {
                field.copy_from_slice(bytes);
            }
        }
        read
    }

    fn has_log(&self) -> bool {
        sibling(self.descriptor.path(), "-wal").exists()
    }

    fn read_as_it_is(&self, mut buffer: &mut [u8], mut at: u64) -> Result<(), Code> {
        while !buffer.is_empty() {
            match self.descriptor.file().read_at(buffer, at) {
                Ok(0) => return Err(ffi::SQLITE_IOERR_SHORT_READ),
                Ok(count) => {
                    buffer = &mut buffer[count..];
                    at += count as u64;
                }
                Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
                Err(_) => return Err(ffi::SQLITE_IOERR_READ),
            }
        }
        Ok(())
    }

    pub(super) fn write(&self, bytes: &[u8], at: u64) -> Result<(), Code> {
        self.descriptor.file().write_all_at(bytes, at).map_err(|cause| match cause.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => ffi::SQLITE_FULL,
            _ => ffi::SQLITE_IOERR_WRITE,
        })
    }

    pub(super) fn truncate(&self, size: u64) -> Result<(), Code> {
        self.descriptor.file().set_len(size).map_err(|_| ffi::SQLITE_IOERR_TRUNCATE)
    }

    pub(super) fn sync(&self) -> Result<(), Code> {
        self.descriptor.file().sync_data().map_err(|_| ffi::SQLITE_IOERR_FSYNC)
    }

    pub(super) fn size(&self) -> Result<i64, Code> {
        let found = self.descriptor.file().metadata().map_err(|_| ffi::SQLITE_IOERR_FSTAT)?;
        Ok(found.len().cast_signed())
    }

    /// SQLite asks before it removes the log by name, which may by then be another file's.
    pub(super) fn has_moved(&self) -> bool {
        self.descriptor.has_moved()
    }

    pub(super) fn raise_lock(&mut self, level: c_int) -> Result<(), Code> {
        if self.level >= level {
            return Ok(());
        }
        match level {
            SQLITE_LOCK_SHARED => {
                // A writer that holds the pending byte keeps new readers out.
                self.descriptor.set(Lock::Shared, PENDING)?;
                let taken = self.descriptor.set(Lock::Shared, SHARED);
                self.descriptor.set(Lock::None, PENDING)?;
                taken?;
                self.times_alone = self.times_alone.wrapping_add(1);
                self.alone = (self.is_denied && !self.has_log()).then_some(self.times_alone);
            }
            SQLITE_LOCK_RESERVED => self.descriptor.set(Lock::Exclusive, RESERVED)?,
            _ => {
                if self.level == SQLITE_LOCK_RESERVED {
                    self.descriptor.set(Lock::Exclusive, PENDING)?;
                    self.level = SQLITE_LOCK_PENDING;
                }
                self.descriptor.set(Lock::Exclusive, SHARED)?;
            }
        }
        self.level = level;
        Ok(())
    }

    pub(super) fn lower_lock(&mut self, level: c_int) -> Result<(), Code> {
        if self.level <= level {
            return Ok(());
        }
        if level == SQLITE_LOCK_SHARED {
            self.descriptor.set(Lock::Shared, SHARED)?;
            self.descriptor.set(Lock::None, PENDING.start..RESERVED.end)?;
        } else {
            self.descriptor.set(Lock::None, EVERY_BYTE)?;
        }
        self.level = level;
        Ok(())
    }

    pub(super) fn is_reserved(&self) -> Result<bool, Code> {
        Ok(self.level >= SQLITE_LOCK_RESERVED || self.descriptor.others(RESERVED)? != Lock::None)
    }

    pub(super) fn index(&mut self) -> Result<&mut WalIndex, Code> {
        self.alone = None;
        match &mut self.index {
            Some(index) => Ok(index),
            unopened if self.is_denied => Ok(unopened.insert(WalIndex::to_read(&self.descriptor)?)),
            unopened => Ok(unopened.insert(WalIndex::beside(&self.descriptor)?)),
        }
    }

    pub(super) fn take_index(&mut self) -> Option<WalIndex> {
        self.index.take()
    }
}
