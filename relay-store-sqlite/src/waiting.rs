//! Ways to wait that are bounded, and that leave an executor's thread free.

use std::time::{Duration, Instant};

use futures_lite::future;
use futures_timer::Delay;
use relay_core::port::may_block;

use crate::error::is_busy;

/// When a call stops queueing.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Deadline(Instant);

impl Deadline {
    pub(crate) fn after(timeout: Duration) -> Self {
        Self(Instant::now() + timeout)
    }

    fn left(self) -> Duration {
        self.0.saturating_duration_since(Instant::now())
    }

    /// Gives `None` if the deadline comes first. Sets no timer for work that is ready at once.
    pub(crate) async fn bound<T>(self, work: impl Future<Output = T>) -> Option<T> {
        let expiry = async {
            Delay::new(self.left()).await;
            None
        };
        future::or(async { Some(work.await) }, expiry).await
    }

    /// Repeats `attempt` while SQLite is busy, which outside the write lock means a recovery, a
    /// closing checkpoint or another program. SQLite's own busy handler would sleep in place.
    pub(crate) async fn retry<T>(
        self,
        mut attempt: impl FnMut() -> rusqlite::Result<T>,
    ) -> rusqlite::Result<T> {
        let mut tries = 0;
        loop {
            match attempt() {
                Err(cause) if self.allows_retry(&cause) => pause(&mut tries).await,
                outcome => return outcome,
            }
        }
    }

    pub(crate) fn allows_retry(self, cause: &rusqlite::Error) -> bool {
        is_busy(cause) && !self.left().is_zero()
    }

    pub(crate) fn retry_blocking<T>(
        self,
        attempt: impl FnMut() -> rusqlite::Result<T>,
    ) -> rusqlite::Result<T> {
        future::block_on(self.retry(attempt))
    }
}

/// Waits before another try, longer with each.
pub(crate) async fn pause(tries: &mut u32) {
    Delay::new(Duration::from_micros(250 << (*tries).min(6))).await;
    *tries += 1;
}

/// Runs work that syncs: in place for a blocking caller, and otherwise on a pooled thread.
pub(crate) async fn off_executor<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> T {
    if may_block() { work() } else { blocking::unblock(work).await }
}
