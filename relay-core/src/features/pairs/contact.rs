//! Contact: whether a pair is up.

use relay_protocol::{Error, PairState};

use super::{records::PairRecord, registry, stand_ins, watches, wire::Batch};
use crate::{
    Result,
    frame::{Rewind, Timed, Tx},
    limits::{LABEL_CHARS, seconds},
};

fn check_later(tx: &Tx<'_>, pair: &mut PairRecord) {
    let at = pair.contact_at.unwrap_or(tx.now) + seconds(tx.limits.contact_seconds.max(1));
    pair.check_at = Some(at);
}

/// Records that the other relay was heard. Stamps are coalesced, like a session's.
pub(super) fn note(tx: &mut Tx<'_>, mut pair: PairRecord, batch: &Batch) {
    let grain = seconds(tx.limits.activity_stamp_seconds);
    let is_fresh = pair.contact_at.is_some_and(|at| tx.now.since(at) < grain);
    let is_sound = pair.state == PairState::Up && pair.problem.is_none();
    let is_same = batch.roster_ack == pair.roster_acked && batch.additions == pair.additions;
    if is_fresh && is_sound && is_same {
        return;
    }
    pair.additions = batch.additions;
    pair.peer = Some(batch.pair.clone());
    // Not the greater of the two: after a gap the other relay asks for a roster by forgetting ours.
    pair.roster_acked = batch.roster_ack;
    pair.contact_at = pair.contact_at.max(Some(tx.now));
    if pair.check_at.is_none() {
        check_later(tx, &mut pair);
    }
    pair.state = PairState::Up;
    pair.problem = None;
    if is_sound { tx.put(pair) } else { registry::announce(tx, &pair) }
}

pub(super) fn note_failure(tx: &mut Tx<'_>, mut pair: PairRecord, failure: &Error) {
    let problem = Some(stand_ins::clean(tx, &failure.to_string(), LABEL_CHARS));
    if pair.problem != problem {
        pair.problem = problem;
        registry::announce(tx, &pair);
    }
}

/// Takes a pair down if it has been silent too long, or looks again later.
async fn check(tx: &mut Tx<'_>, mut pair: PairRecord) -> Result<()> {
    let patience = seconds(tx.limits.contact_seconds.max(1));
    if pair.contact_at.is_some_and(|at| at + patience > tx.now) {
        check_later(tx, &mut pair);
        tx.put(pair);
        return Ok(());
    }
    pair.state = PairState::Down;
    pair.check_at = None;
    pair.catching_up = true;
    pair.roster_taken.at = Default::default();
    registry::announce(tx, &pair);
    stand_ins::take_offline(tx, &pair).await?;
    watches::tell_of_gap(tx, &pair).await
}

impl Timed for PairRecord {
    async fn on_due(self, tx: &mut Tx<'_>) -> Result<()> {
        check(tx, self).await
    }

    fn rewind(&mut self, rewind: Rewind) {
        self.check_at.iter_mut().for_each(|at| rewind.apply(at));
        self.contact_at = self.contact_at.min(Some(rewind.now));
    }
}
