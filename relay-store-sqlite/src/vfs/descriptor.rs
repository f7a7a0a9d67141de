//! Descriptors with locks of their own, which are closed only when that drops no one else's.
//!
//! Closing one of ours would drop the locks that a host's SQLite holds on the same file. So while
//! anyone holds any, the descriptor is parked, and the next connection to that file uses it again.

use std::{
    ffi::c_int,
    fs::File,
    io, mem,
    ops::Range,
    os::{
        fd::AsRawFd,
        unix::fs::{MetadataExt, OpenOptionsExt},
    },
    path::{Path, PathBuf},
    process,
};

use parking_lot::Mutex;
use rusqlite::ffi;

use super::Code;
use crate::identity;

/// A length of 0 reaches past the end.
pub(super) const EVERY_BYTE: Range<i64> = 0..0;

static PARKED: Mutex<Vec<OpenFile>> = Mutex::new(Vec::new());

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Lock {
    None,
    Shared,
    Exclusive,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Opening {
    Read,
    Write,
    Create { mode: u32 },
}

/// An open file that is in use. Dropping it frees its locks.
pub(super) struct Descriptor(Option<OpenFile>);

struct OpenFile {
    file: File,
    path: PathBuf,
    /// Its device and its number there.
    identity: (u64, u64),
    is_writable: bool,
    /// The child of a fork shares its parent's locks, and must leave them alone.
    opener: u32,
}

impl Descriptor {
    pub(super) fn open(path: &Path, opening: Opening) -> io::Result<Self> {
        let wanted = path.metadata().ok().as_ref().map(identity::number);
        let fits = |it: &OpenFile| {
            Some(it.identity) == wanted
                && it.path == path
                && it.is_writable == (opening != Opening::Read)
                && it.opener == process::id()
        };
        let mut parked = PARKED.lock();
        match parked.iter().position(fits) {
            Some(at) => Ok(Self(Some(parked.swap_remove(at)))),
            None => Ok(Self(Some(OpenFile::new(path, opening)?))),
        }
    }

    fn inner(&self) -> &OpenFile {
        self.0.as_ref().unwrap_or_else(|| unreachable!("only `drop` takes the file"))
    }

    pub(super) fn file(&self) -> &File {
        &self.inner().file
    }

    pub(super) fn path(&self) -> &Path {
        &self.inner().path
    }

    pub(super) fn has_moved(&self) -> bool {
        self.inner().has_moved()
    }

    /// Takes, changes or frees the lock on some bytes. It never waits.
    pub(super) fn set(&self, lock: Lock, bytes: Range<i64>) -> Result<(), Code> {
        self.inner().set(lock, bytes)
    }

    /// A lock that someone else holds on any of these bytes.
    pub(super) fn others(&self, bytes: Range<i64>) -> Result<Lock, Code> {
        self.inner().others(bytes)
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        let Some(own) = self.0.take() else { return };
        if own.set(Lock::None, EVERY_BYTE).is_err() {
            // It is a parent's, or the system has no such locks and nothing was opened.
            return;
        }
        let mut parked = PARKED.lock();
        parked.push(own);
        let still_parked = mem::take(&mut *parked).into_iter().flat_map(OpenFile::try_to_close);
        *parked = still_parked.collect();
    }
}

impl OpenFile {
    fn new(path: &Path, opening: Opening) -> io::Result<Self> {
        let is_writable = opening != Opening::Read;
        let mut options = File::options();
        options.read(true).write(is_writable).custom_flags(libc::O_NOFOLLOW);
        if let Opening::Create { mode } = opening {
            options.create(true).mode(mode);
        }
        let mut file = options.open(path)?;
        // In the place of a closed standard stream, it would take whatever the host prints.
        if file.as_raw_fd() <= libc::STDERR_FILENO {
            file = file.try_clone()?;
        }
        let identity = identity::number(&file.metadata()?);
        Ok(Self { file, path: path.to_owned(), identity, is_writable, opener: process::id() })
    }

    fn has_moved(&self) -> bool {
        !self.path.metadata().is_ok_and(|found| identity::number(&found) == self.identity)
    }

    /// Returns what has to stay open.
    fn try_to_close(self) -> Vec<Self> {
        if self.file.metadata().is_ok_and(|found| found.nlink() == 0) {
            return Vec::new();
        }
        if self.others(EVERY_BYTE).is_ok_and(|lock| lock != Lock::None) {
            return vec![self];
        }
        // No one may take a lock between that look and the close. The lock that sees to it is on a
        // fresh descriptor, since a forked child may share this one and would keep it for ever.
        let Ok(fresh) = Self::new(&self.path, Opening::Write) else { return Vec::new() };
        if fresh.set(Lock::Exclusive, EVERY_BYTE) == Err(ffi::SQLITE_BUSY) {
            return vec![self, fresh];
        }
        drop(self);
        Vec::new()
    }

    fn set(&self, lock: Lock, bytes: Range<i64>) -> Result<(), Code> {
        self.control(libc::F_OFD_SETLK, lock, bytes).map(drop)
    }

    fn others(&self, bytes: Range<i64>) -> Result<Lock, Code> {
        self.control(libc::F_OFD_GETLK, Lock::Exclusive, bytes)
    }

    #[allow(
        clippy::unnecessary_cast,
        clippy::cast_possible_truncation,
        reason = "types differ by system"
    )]
    fn control(&self, command: c_int, lock: Lock, bytes: Range<i64>) -> Result<Lock, Code> {
        const NONE: i16 = libc::F_UNLCK as i16;
        const SHARED: i16 = libc::F_RDLCK as i16;
        const EXCLUSIVE: i16 = libc::F_WRLCK as i16;

        if self.opener != process::id() {
            return Err(ffi::SQLITE_IOERR_LOCK);
        }
        // SAFETY: it holds only integers. Zero is the start of the file, and the pid that it must have.
        let mut request: libc::flock = unsafe { mem::zeroed() };
        request.l_start = bytes.start as libc::off_t;
        request.l_len = (bytes.end - bytes.start) as libc::off_t;
        request.l_type = match lock {
            Lock::None => NONE,
            Lock::Shared => SHARED,
            Lock::Exclusive => EXCLUSIVE,
        };
        // SAFETY: the descriptor is open, and both commands take a `flock`.
        if unsafe { libc::fcntl(self.file.as_raw_fd(), command, &raw mut request) } == -1 {
            return Err(match io::Error::last_os_error().raw_os_error() {
                Some(libc::EAGAIN | libc::EACCES | libc::EINTR) => ffi::SQLITE_BUSY,
                _ => ffi::SQLITE_IOERR_LOCK,
            });
        }
        Ok(match request.l_type {
            NONE => Lock::None,
            SHARED => Lock::Shared,
            _ => Lock::Exclusive,
        })
    }
}
