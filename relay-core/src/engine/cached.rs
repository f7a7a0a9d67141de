//! What a lane keeps of its workspace from one batch to the next.
//!
//! The revision is fetched every time. While it is the one that this engine last saw or wrote, the
//! rows that it has read stay valid, and its own commits keep them so, scans included. A scan that
//! is used up reads further ahead, and a small table that is often asked in vain is kept whole.
//! Anything doubtful drops the cache, and so does another engine's commit.

use super::{
    Engine,
    batch::QueuedCall,
    lane::{Lane, Seen},
    lock,
    prefetch::Prefetcher,
};
use crate::{
    format::HeadRecord,
    port::{Head, Read, Revision, StoreError, Transaction},
    view::Cache,
};

/// What a lane knows about its workspace at one revision.
pub(super) struct CachedState {
    pub revision: Revision,
    pub head: Option<Head>,
    pub record: HeadRecord,
    pub cache: Cache,
    pub prefetcher: Prefetcher,
}

impl CachedState {
    /// What these calls are likely to ask of the store, unless the workspace is absent.
    pub(super) fn likely_reads(
        &self,
        calls: &[QueuedCall],
        seen: Option<Seen>,
    ) -> Option<Vec<Read>> {
        self.head.as_ref()?;
        let mut reads = self.prefetcher.guess(calls);
        if seen.is_some_and(|seen| seen.revision == self.revision) {
            reads.retain(|read| !self.cache.holds(read));
        }
        Some(reads)
    }
}

/// What the lane knows, if the workspace is still as it left it, or else a fresh start.
pub(super) fn take_cached(
    engine: &Engine,
    lane: &Lane,
    store: &dyn Transaction,
) -> Result<CachedState, StoreError> {
    let revision = store.revision();
    let head = store.head();
    let current =
        |cached: &CachedState| cached.revision == revision && cached.head.as_ref() == head;
    let mut prefetcher = Prefetcher::default();
    if let Some(mut cached) = lock(&lane.cached).take() {
        if current(&cached) {
            cached.prefetcher.cache_was_kept();
            return Ok(cached);
        }
        prefetcher = cached.prefetcher;
        prefetcher.cache_was_lost();
    }
    let record = HeadRecord::decode(head, revision, engine.format)?;
    let cache = Cache::new(engine.host.limits.cache_bytes);
    Ok(CachedState { revision, head: head.cloned(), record, cache, prefetcher })
}

pub(super) fn keep_cached(lane: &Lane, mut cached: CachedState) {
    cached.cache.trim();
    *lock(&lane.cached) = Some(cached);
}
