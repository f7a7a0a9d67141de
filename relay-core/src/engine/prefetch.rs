//! Reading a batch's rows together, when other engines' commits keep dropping them from the cache.
//!
//! A caller that repeats a command reads much the same rows again, so each call leaves a trail for
//! its caller's next. It is only a guess: a wrong one costs a read, and changes no answer.

use std::collections::BTreeMap;

use super::batch::QueuedCall;
use crate::{
    Result, features::log::records::RequestRecord, frame::Tx, port::Read, run::Call, view::Record,
};

/// How many trails are kept for one workspace.
const TRAILS: usize = 1_024;
/// After this many batches with no other engine's commit between them, none are kept.
const QUIET_BATCHES: u32 = 64;

#[derive(Default)]
pub(super) struct Prefetcher {
    /// By [`Call::habit`].
    trails: BTreeMap<u64, Vec<Read>>,
    batches_left: u32,
}

impl Prefetcher {
    pub(super) fn cache_was_lost(&mut self) {
        self.batches_left = QUIET_BATCHES;
    }

    pub(super) fn cache_was_kept(&mut self) {
        self.batches_left = self.batches_left.saturating_sub(1);
        if !self.is_needed() {
            self.trails.clear();
        }
    }

    pub(super) fn is_needed(&self) -> bool {
        self.batches_left > 0
    }

    pub(super) fn remember(&mut self, call: &Call, trail: Vec<Read>) {
        let habit = call.habit();
        if self.trails.len() >= TRAILS && !self.trails.contains_key(&habit) {
            self.trails.pop_first();
        }
        self.trails.insert(habit, trail);
    }

    /// What these calls are likely to read.
    pub(super) fn guess(&self, batch: &[QueuedCall]) -> Vec<Read> {
        let mut reads = Vec::new();
        for call in batch.iter().filter_map(|queued| queued.call.as_ref()) {
            reads.extend(call.known_retry_read());
            let trail = if self.trails.is_empty() { None } else { self.trails.get(&call.habit()) };
            for mut read in trail.into_iter().flatten().cloned() {
                // No request id comes twice.
                if read.table.name == RequestRecord::TABLE.name {
                    let (Some(id), Some(last)) = (call.request_id(), read.prefix.last_mut()) else {
                        continue;
                    };
                    *last = id.as_str().into();
                }
                reads.push(read);
            }
        }
        if !self.trails.is_empty() {
            reads.sort_by(|a, b| (a.table.name, &a.prefix).cmp(&(b.table.name, &b.prefix)));
            reads.dedup();
        }
        reads
    }

    /// Loads that, in at most two round trips.
    pub(super) async fn prefetch(&self, tx: &mut Tx<'_>, batch: &[QueuedCall]) -> Result<()> {
        if batch.len() < 2 && self.trails.is_empty() {
            return Ok(());
        }
        tx.view.prefetch(self.guess(batch)).await?;

        // The others' request ids are filed under sessions that must be looked up first.
        let mut reads = Vec::new();
        for call in batch.iter().filter_map(|queued| queued.call.as_ref()) {
            reads.extend(call.looked_up_retry_read(tx).await);
        }
        tx.view.prefetch(reads).await
    }
}
