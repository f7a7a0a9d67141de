//! Beginning a batch with no lock, on a store where that saves round trips.

use std::sync::atomic::Ordering::Relaxed;

use tracing::Instrument;

use super::{Engine, batch::QueuedCall, lane::Lane, lock};
use crate::port::{Read, Row, StoreError, Transaction};

/// The most batches that take the lock after one has lost a race.
const LONGEST_CAUTION: u32 = 64;

/// How often a lane takes the lock: a lone race costs it two begins, and races in a row many.
#[derive(Default)]
pub(super) struct Caution {
    /// How many begins took the lock after the last race, less a little for each since that did not.
    span: u32,
    left: u32,
}

impl Caution {
    pub(super) fn note_conflict(&mut self) {
        self.span = (self.span * 4 + 2).min(LONGEST_CAUTION);
        self.left = self.span;
    }

    fn takes_the_lock(&mut self) -> bool {
        let is_cautious = self.left > 0;
        match is_cautious {
            true => self.left -= 1,
            false => self.span = self.span * 3 / 4,
        }
        is_cautious
    }
}

pub(super) struct Begun {
    pub store: Box<dyn Transaction>,
    /// What the batch is likely to read, with the answers.
    pub loaded: Vec<(Read, Vec<Row>)>,
}

/// `None` if the batch is to begin in the usual way, as a lane's first does.
pub(super) async fn begin(
    engine: &Engine,
    lane: &Lane,
    calls: &[QueuedCall],
) -> Result<Option<Begun>, StoreError> {
    if !engine.may_be_optimistic.load(Relaxed) || calls.iter().any(|it| it.work().is_some()) {
        return Ok(None);
    }
    if lock(&lane.caution).takes_the_lock() {
        return Ok(None);
    }
    let seen = lane.seen();
    let likely = lock(&lane.cached).as_ref().and_then(|cached| cached.likely_reads(calls, seen));
    let Some(likely) = likely else { return Ok(None) };

    let span = tracing::debug_span!("relay.store.begin", workspace = %lane.workspace);
    let begun = engine.store.begin_optimistic(&lane.workspace, &likely).instrument(span).await?;
    let Some((store, rows)) = begun else {
        engine.may_be_optimistic.store(false, Relaxed);
        return Ok(None);
    };
    engine.meters.count(|counters| counters.transactions += 1);
    Ok(Some(Begun { store, loaded: likely.into_iter().zip(rows).collect() }))
}
