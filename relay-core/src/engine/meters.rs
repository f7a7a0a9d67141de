//! What an engine counts of its own work.

use std::{sync::Mutex, time::Duration};

use super::lock;

/// What a [`Relay`](crate::Relay) has done since it was built, in all of its workspaces.
///
/// Each only grows, so take two readings for a rate. Times are by the relay's clock, to a millisecond.
///
/// ```
/// use relay_core::{Open, Post, blocking::Relay};
/// use relay_store_memory::MemoryStore;
///
/// let relay = Relay::new(MemoryStore::new());
/// let me = relay.workspace("shop")?.open(Open::new("my-harness", "c1"))?;
/// let before = relay.counters();
/// me.call(Post::note("Hello"))?;
///
/// let after = relay.counters();
/// let batch_size = (after.calls - before.calls) / (after.batches - before.batches);
/// assert_eq!((batch_size, after.conflicts), (1, 0));
/// assert!(after.cache_hits > before.cache_hits);
/// # Ok::<(), relay_core::Error>(())
/// ```
///
/// For single calls there are `tracing` spans at the debug level: `relay.call`, `relay.batch`,
/// `relay.store.begin`, `relay.store.load` and `relay.store.commit`. They hold names and counts, and
/// never a text or a secret. A batch serves many calls, so its span has no parent. Each refusal is an
/// event at the info level, with its command, its session and its code, and each lost job is a warning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Counters {
    /// Calls that were decided, refusals among them.
    pub calls: u64,
    /// Calls that got an error, once their arguments had been found sound.
    pub refusals: u64,
    /// Jobs whose taker left, died, fell silent or ran out of time.
    pub lost_jobs: u64,
    /// The batches that calls were decided in. Calls over batches is the mean size of a batch.
    pub batches: u64,
    /// Transactions that were begun, to read or to write.
    pub transactions: u64,
    /// Commits that were sent to the store.
    pub commits: u64,
    /// Batches that were decided again, because another commit came first or a connection was lost.
    pub conflicts: u64,
    /// Reads that the cache answered.
    pub cache_hits: u64,
    /// Reads that went to the store.
    pub cache_misses: u64,
    /// Times that a workspace's write lock was asked for.
    pub lock_waits: u64,
    /// How long those took in all, with the round trip that asks.
    pub lock_wait: Duration,
    /// Timers that were run.
    pub timers: u64,
    /// How long after their time those were run, in all.
    pub timer_lag: Duration,
}

#[derive(Default)]
pub(crate) struct Meters(Mutex<Counters>);

impl Meters {
    pub(crate) fn read(&self) -> Counters {
        *lock(&self.0)
    }

    pub(super) fn count(&self, change: impl FnOnce(&mut Counters)) {
        change(&mut lock(&self.0));
    }
}
