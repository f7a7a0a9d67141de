//! The write lock, which serves writers roughly in order.
//!
//! SQLite's waiters poll with a growing pause, so a busy process keeps the lock and the others
//! starve. Here the operating system queues them on two file locks. A writer takes `-queue`, then
//! `-turn`, then lets `-queue` go; so one whose turn has just ended cannot overtake the one that
//! is next. A process that dies loses both at once.
//!
//! Linux wakes those that wait for `-queue` in order, though no system promises to.
//! This gives only fairness. SQLite's own lock still keeps writers apart.

use std::{
    fs::{File, OpenOptions, TryLockError},
    io::{self, ErrorKind},
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
    thread,
};

use event_listener::Event;
use parking_lot::{Condvar, Mutex};
use relay_core::port::StoreError;

use crate::{
    error,
    file::{self, sibling},
    time_slice::{Arrival, PAUSE, TimeSlice},
    waiting::Deadline,
    writer_queue::{Front, PATIENCE, WriterQueue},
};

/// The end of the name of the file whose lock is the turn.
pub(crate) const TURN: &str = "-turn";

#[derive(Debug)]
pub(crate) struct WriteLock {
    database: PathBuf,
    writers: Arc<WriterQueue>,
    /// Opened by the first writer.
    locks: OnceLock<Arc<Locks>>,
}

#[derive(Debug)]
struct Locks {
    queue: File,
    turn: File,
    slice: TimeSlice,
}

/// The right to write, until it is dropped.
#[derive(Debug)]
pub(crate) struct WritePermit {
    locks: Arc<Locks>,
    _front: Front,
}

/// Where a thread leaves the permit that it has waited for.
#[derive(Default)]
struct Delivery {
    permit: Mutex<Option<io::Result<WritePermit>>>,
    offered: Event,
    taken: Condvar,
}

impl WriteLock {
    pub(crate) fn new(database: &Path) -> Self {
        Self { database: database.to_owned(), writers: Arc::default(), locks: OnceLock::new() }
    }

    pub(crate) async fn acquire(&self, deadline: Deadline) -> Result<WritePermit, StoreError> {
        match deadline.bound(self.queue()).await {
            Some(Ok(permit)) => Ok(permit),
            Some(Err(cause)) if file::is_denial(&cause) => Err(error::closed(&self.database)),
            Some(Err(cause)) => Err(StoreError::Unavailable(format!(
                "cannot use the lock files beside {}: {cause}",
                self.database.display()
            ))),
            None => Err(error::busy(&self.database)),
        }
    }

    async fn queue(&self) -> io::Result<WritePermit> {
        loop {
            let front = self.writers.wait().await;
            let permit = WritePermit { locks: self.locks()?, _front: front };
            let arrival = permit.locks.slice.arrive();
            if arrival == Arrival::HasTheTurn {
                return Ok(permit);
            }
            let is_next = try_lock(&permit.locks.queue)?;
            if is_next && try_lock(&permit.locks.turn)? {
                release(&permit.locks.queue);
                return Ok(permit);
            }

            // A wait for a file lock cannot be called off, so even a blocking caller hands it over.
            // The thread stands at the front of the queue, so a store never has two stuck here.
            let delivery = Arc::new(Delivery::default());
            let offered = delivery.offered.listen();
            let theirs = delivery.clone();
            blocking::unblock(move || theirs.wait_and_offer(permit, is_next, arrival)).detach();
            offered.await;
            if let Some(permit) = delivery.take() {
                return permit;
            }
        }
    }

    fn locks(&self) -> io::Result<Arc<Locks>> {
        if let Some(locks) = self.locks.get() {
            return Ok(locks.clone());
        }
        let queue = open_beside(&self.database, "-queue")?;
        let turn = open_beside(&self.database, TURN)?;
        let slice = TimeSlice::default();
        Ok(self.locks.get_or_init(|| Arc::new(Locks { queue, turn, slice })).clone())
    }
}

impl Locks {
    fn unlock(&self) {
        // A wait that was abandoned or that failed may hold either lock, or neither.
        release(&self.turn);
        release(&self.queue);
    }
}

impl Delivery {
    fn wait_and_offer(self: Arc<Self>, permit: WritePermit, is_next: bool, arrival: Arrival) {
        let locks = permit.locks.clone();
        let permit = permit.wait(is_next);
        if permit.is_err() || arrival != Arrival::Busy {
            release(&locks.queue);
            return self.offer(permit);
        }
        let end = locks.slice.begin();
        self.offer(permit);
        // A free lock goes to whoever asks first, and the writer whose turn has just ended would
        // ask before the waiters had woken. After this pause it stands behind them.
        thread::sleep(PAUSE);
        release(&locks.queue);
        locks.slice.oversee(end, || locks.unlock());
    }

    /// Lets the lock go again if its caller has been dropped, or is no longer polled.
    fn offer(self: Arc<Self>, permit: io::Result<WritePermit>) {
        if Arc::strong_count(&self) == 1 {
            return;
        }
        *self.permit.lock() = Some(permit);
        self.offered.notify(usize::MAX);
        self.taken.wait_while_for(&mut self.permit.lock(), |permit| permit.is_some(), PATIENCE);
        self.take();
    }

    fn take(&self) -> Option<io::Result<WritePermit>> {
        let permit = self.permit.lock().take();
        self.taken.notify_one();
        permit
    }
}

impl WritePermit {
    /// Blocks until it holds both locks.
    fn wait(self, is_next: bool) -> io::Result<Self> {
        if !is_next {
            lock(&self.locks.queue)?;
        }
        lock(&self.locks.turn)?;
        Ok(self)
    }
}

impl Drop for WritePermit {
    fn drop(&mut self) {
        self.locks.slice.leave(|| self.locks.unlock());
    }
}

/// Opens a lock file, giving a new one the mode of the database.
pub(crate) fn open_beside(database: &Path, suffix: &str) -> io::Result<File> {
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

/// Windows reports an error for a lock that is not held, and wine even for one that it has let go.
fn release(file: &File) {
    let _ = file.unlock();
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
