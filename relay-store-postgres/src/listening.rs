//! The connection that listens, which a quiet store also uses for its calls. So an idle agent
//! holds one connection, and not two.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::SeqCst},
};

use sqlx::postgres::PgListener;
use tokio::sync::{Mutex, Notify, OwnedMutexGuard};

/// Notifications that arrive while it is lent wait in its buffer.
pub(crate) struct Listener {
    pub connection: PgListener,
    /// The server process that has answered so far.
    pub backend: Option<i32>,
}

#[derive(Default)]
pub(crate) struct Listening {
    /// Held by the task that listens, whenever it is not lent. Empty while that reconnects.
    pub slot: Arc<Mutex<Option<Listener>>>,
    /// Asks that task to let go.
    pub wanted: Notify,
    is_up: AtomicBool,
    is_lent: AtomicBool,
}

/// The listening connection, until this is dropped.
pub(crate) struct Loan {
    pub slot: OwnedMutexGuard<Option<Listener>>,
    _booking: Booking,
}

struct Booking(Arc<Listening>);

impl Listening {
    pub(crate) fn is_up(&self) -> bool {
        self.is_up.load(SeqCst)
    }

    pub(crate) fn mark_up(&self) {
        self.is_up.store(true, SeqCst);
    }

    pub(crate) fn mark_down(&self) {
        self.is_up.store(false, SeqCst);
    }

    /// The connection, unless there is none or another call has it.
    pub(crate) async fn borrow(self: &Arc<Self>) -> Option<Loan> {
        if !self.is_up() || self.is_lent.swap(true, SeqCst) {
            return None;
        }
        let booking = Booking(self.clone());
        // Its place in the mutex's queue comes first, or the task could take the lock back.
        let ask = async { self.wanted.notify_one() };
        let (slot, ()) = futures_lite::future::zip(self.slot.clone().lock_owned(), ask).await;
        slot.is_some().then_some(Loan { slot, _booking: booking })
    }
}

impl Drop for Booking {
    fn drop(&mut self) {
        self.0.is_lent.store(false, SeqCst);
    }
}
