//! A fair queue for the right to write.
//!
//! SQLite's waiters poll with a growing pause, so a busy process keeps the lock and the others
//! starve. Here the operating system queues them on two file locks. A writer takes `-queue`, then
//! `-turn`, then lets `-queue` go; so one that has just had its turn cannot overtake the one that
//! is next. A process that dies loses both at once.
//!
//! This gives only fairness. SQLite's own lock still keeps writers apart.

use std::{
    fs::{File, OpenOptions, TryLockError},
    io::{self, ErrorKind},
    path::{Path, PathBuf},
    sync::Arc,
};

use async_lock::{Mutex, MutexGuardArc};
use relay_core::port::StoreError;

use crate::{error, file::sibling, waiting::Deadline};

#[derive(Debug)]
pub(crate) struct Turnstile {
    database: PathBuf,
    /// Queues this store's own writers. The files are opened by the first of them.
    locks: Arc<Mutex<Option<Locks>>>,
}

#[derive(Debug)]
struct Locks {
    queue: File,
    turn: File,
}

/// The right to write, until it is dropped.
#[derive(Debug)]
pub(crate) struct Turn(MutexGuardArc<Option<Locks>>);

impl Turnstile {
    pub(crate) fn new(database: &Path) -> Self {
        Self { database: database.to_owned(), locks: Arc::default() }
    }

    pub(crate) async fn enter(&self, deadline: Deadline) -> Result<Turn, StoreError> {
        match deadline.bound(self.queue()).await {
            Some(Ok(turn)) => Ok(turn),
            Some(Err(cause)) => Err(StoreError::Unavailable(format!(
                "cannot use the lock files beside {}: {cause}",
                self.database.display()
            ))),
            None => Err(error::busy(&self.database)),
        }
    }

    async fn queue(&self) -> io::Result<Turn> {
        let mut turn = Turn(self.locks.lock_arc().await);
        let locks = match &mut *turn.0 {
            Some(locks) => locks,
            unopened => unopened.insert(Locks {
                queue: open_beside(&self.database, "-queue")?,
                turn: open_beside(&self.database, "-turn")?,
            }),
        };
        let is_next = try_lock(&locks.queue)?;
        if is_next && try_lock(&locks.turn)? {
            locks.queue.unlock()?;
            return Ok(turn);
        }
        // A wait for a file lock cannot be called off, so even a blocking caller hands it over. If
        // the caller gives up, the thread drops the turn when it comes. Until then it holds the
        // mutex, so a store never has more than one thread stuck here.
        blocking::unblock(move || {
            if let Some(locks) = &*turn.0 {
                if !is_next {
                    lock(&locks.queue)?;
                }
                lock(&locks.turn)?;
                locks.queue.unlock()?;
            }
            Ok(turn)
        })
        .await
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        // A wait that was abandoned or that failed may hold either lock, or neither.
        if let Some(locks) = &*self.0 {
            let _ = locks.turn.unlock();
            let _ = locks.queue.unlock();
        }
    }
}

/// Opens a lock file, giving a new one the mode of the database.
fn open_beside(database: &Path, suffix: &str) -> io::Result<File> {
    let path = sibling(database, suffix);
    match File::open(&path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => {}
        opened => return opened,
    }
    let permissions = database.metadata()?.permissions();
    let file = OpenOptions::new().write(true).create(true).truncate(false).open(path)?;
    // This fails if another user has just created the file, and then they have set its mode.
    let _ = file.set_permissions(permissions);
    Ok(file)
}

fn try_lock(file: &File) -> io::Result<bool> {
    match file.try_lock() {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(cause)) => Err(cause),
    }
}

fn lock(file: &File) -> io::Result<()> {
    loop {
        match file.lock() {
            Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
            outcome => return outcome,
        }
    }
}
