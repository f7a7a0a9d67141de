//! What a lane keeps of its workspace from one batch to the next.
//!
//! The revision is fetched every time. While it is the one that this engine last saw or wrote, the
//! rows that it has read stay valid, and its own commits keep them so, scans included. A scan that
//! is used up reads further ahead, and a small table that is often asked in vain is kept whole.
//! Another engine's commit drops what the head says that it changed. Anything doubtful drops it all.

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
        let has_moved = seen.is_none_or(|seen| seen.revision != self.revision);
        let may_be_stale = |read: &Read| has_moved && self.record.footprints.is_busy(read.table);
        reads.retain(|read| !self.cache.holds(read) || may_be_stale(read));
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
    let earlier = match lock(&lane.cached).take() {
        Some(mut cached) if current(&cached) => {
            cached.prefetcher.cache_was_kept();
            return Ok(cached);
        }
        earlier => earlier,
    };
    let record = HeadRecord::decode(head, revision, engine.format)?;
    let mut cache = Cache::new(engine.host.limits.cache_bytes);
    let mut prefetcher = Prefetcher::default();
    if let Some(earlier) = earlier {
        prefetcher = earlier.prefetcher;
        prefetcher.cache_was_lost();
        if let Some(footprint) = record.footprints.between(earlier.revision, revision) {
            cache = earlier.cache;
            cache.forget(&footprint);
        }
    }
    Ok(CachedState { revision, head: head.cloned(), record, cache, prefetcher })
}

pub(super) fn keep_cached(lane: &Lane, mut cached: CachedState) {
    cached.cache.trim();
    *lock(&lane.cached) = Some(cached);
}
