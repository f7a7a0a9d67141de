//! The `-shm` file: the memory that all connections share, and the locks of the write-ahead log.

use std::{
    ffi::c_int,
    fs::{self, Permissions},
    io::ErrorKind,
    ops::Range,
    os::unix::fs::{FileExt, MetadataExt, PermissionsExt, fchown},
    ptr,
};

use memmap2::{MmapOptions, MmapRaw};
use rusqlite::ffi;

use super::{
    Code,
    descriptor::{Descriptor, Lock, Opening},
};
use crate::file::sibling;

/// The byte of the first slot. The writer's slot is 0, and the readers' are 3 to 7.
const SLOTS_START: i64 = 120;
const CHECKPOINT: Range<i64> = 1..2;
/// Shared by every connection, so that the first can tell that the content is stale.
const IN_USE: Range<i64> = 8..9;
/// The readers' slots that SQLite takes all at once to start the log again.
const RESTART: Range<i64> = 4..8;

pub(super) struct WalIndex {
    regions: Vec<MmapRaw>,
    descriptor: Descriptor,
    is_checkpointing: bool,
    rights: Rights,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rights {
    Write,
    /// It may only read, and someone else has kept the content current since it first did.
    Read,
    /// It may only read, and has yet to find anyone else there.
    Unjoined,
}

fn bytes_of(slots: Range<i64>) -> Range<i64> {
    SLOTS_START + slots.start..SLOTS_START + slots.end
}

impl WalIndex {
    pub(super) fn beside(database: &Descriptor) -> Result<Self, Code> {
        let like = database.file().metadata().map_err(|_| ffi::SQLITE_IOERR_FSTAT)?;
        let mode = like.mode() & 0o777;
        let path = sibling(database.path(), "-shm");
        let opened = Descriptor::open(&path, Opening::Create { mode });
        let descriptor = opened.map_err(|_| ffi::SQLITE_CANTOPEN)?;
        match descriptor.others(bytes_of(IN_USE))? {
            Lock::Shared => {}
            // Whoever is emptying it may die first.
            Lock::Exclusive => return Err(ffi::SQLITE_BUSY),
            Lock::None => {
                descriptor.set(Lock::Exclusive, bytes_of(IN_USE))?;
                let file = descriptor.file();
                file.set_len(0).map_err(|_| ffi::SQLITE_IOERR_SHMOPEN)?;
                // So that neither a umask nor a run as root shuts the database's users out.
                let _only_its_owner_can = file.set_permissions(Permissions::from_mode(mode));
                let _only_root_can = fchown(file, Some(like.uid()), Some(like.gid()));
            }
        }
        descriptor.set(Lock::Shared, bytes_of(IN_USE))?;
        Ok(Self { regions: Vec::new(), descriptor, is_checkpointing: false, rights: Rights::Write })
    }

    /// For a connection that may not write. The file is missing only while a writer is making it.
    pub(super) fn to_read(database: &Descriptor) -> Result<Self, Code> {
        let opened = Descriptor::open(&sibling(database.path(), "-shm"), Opening::Read);
        let descriptor = opened.map_err(|cause| match cause.kind() {
            ErrorKind::NotFound => ffi::SQLITE_BUSY,
            _ => ffi::SQLITE_CANTOPEN,
        })?;
        let rights = Rights::Unjoined;
        Ok(Self { regions: Vec::new(), descriptor, is_checkpointing: false, rights })
    }

    /// Gives `take` the start of a region, or null if the file does not reach that far. The errors
    /// that start with `READONLY` tell SQLite not to write to it, or to read the log itself.
    pub(super) fn map(
        &mut self,
        (region, size): (usize, usize),
        may_grow: bool,
        take: impl FnOnce(*mut u8),
    ) -> Result<(), Code> {
        match self.rights {
            Rights::Write if may_grow => self.grow(region, size)?,
            Rights::Unjoined => self.join()?,
            _ => {}
        }
        take(self.region(region, size)?);
        if self.rights == Rights::Write { Ok(()) } else { Err(ffi::SQLITE_READONLY) }
    }

    fn join(&mut self) -> Result<(), Code> {
        match self.descriptor.others(bytes_of(IN_USE))? {
            Lock::None => return Err(ffi::SQLITE_READONLY_CANTINIT),
            Lock::Exclusive => return Err(ffi::SQLITE_BUSY),
            Lock::Shared => self.descriptor.set(Lock::Shared, bytes_of(IN_USE))?,
        }
        self.rights = Rights::Read;
        Ok(())
    }

    fn size(&self) -> Result<u64, Code> {
        let found = self.descriptor.file().metadata();
        found.map(|found| found.len()).map_err(|_| ffi::SQLITE_IOERR_SHMSIZE)
    }

    /// Makes the file hold this region. Every page is written, or a full disk would later be a signal.
    fn grow(&self, region: usize, size: usize) -> Result<(), Code> {
        const PAGE: u64 = 4_096;
        for page in self.size()? / PAGE..((region + 1) * size) as u64 / PAGE {
            let written = self.descriptor.file().write_all_at(&[0], (page + 1) * PAGE - 1);
            written.map_err(|_| ffi::SQLITE_IOERR_SHMSIZE)?;
        }
        Ok(())
    }

    fn region(&mut self, region: usize, size: usize) -> Result<*mut u8, Code> {
        if self.regions.len() <= region && self.size()? < ((region + 1) * size) as u64 {
            return Ok(ptr::null_mut());
        }
        for next in self.regions.len()..=region {
            let mut options = MmapOptions::new();
            let mapped = options.offset((next * size) as u64).len(size);
            let mapped = match self.rights {
                Rights::Write => mapped.map_raw(self.descriptor.file()),
                _ => mapped.map_raw_read_only(self.descriptor.file()),
            };
            self.regions.push(mapped.map_err(|_| ffi::SQLITE_IOERR_SHMMAP)?);
        }
        Ok(self.regions[region].as_mut_ptr())
    }

    pub(super) fn lock(&mut self, slots: Range<i64>, flags: c_int) -> Result<(), Code> {
        let lock = match (flags & ffi::SQLITE_SHM_UNLOCK, flags & ffi::SQLITE_SHM_SHARED) {
            (0, 0) => Lock::Exclusive,
            (0, _) => Lock::Shared,
            _ => Lock::None,
        };
        if slots == RESTART && !self.is_checkpointing {
            return self.lock_for_restart(lock);
        }
        self.descriptor.set(lock, bytes_of(slots.clone()))?;
        if slots.contains(&CHECKPOINT.start) {
            self.is_checkpointing = lock != Lock::None;
        }
        Ok(())
    }

    /// Before 3.51.3, a checkpoint that starts as the log does loses commits, and a host's SQLite is
    /// often that old. So the log is started again only while no one else can checkpoint.
    fn lock_for_restart(&self, lock: Lock) -> Result<(), Code> {
        self.descriptor.set(lock, bytes_of(CHECKPOINT))?;
        let outcome = self.descriptor.set(lock, bytes_of(RESTART));
        if outcome.is_err() {
            self.descriptor.set(Lock::None, bytes_of(CHECKPOINT))?;
        }
        outcome
    }

    /// For the last connection, which holds the database alone.
    pub(super) fn delete(self) {
        let _the_next_empties_it = fs::remove_file(self.descriptor.path());
    }
}
