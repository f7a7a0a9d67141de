//! The pairs of a workspace.

use relay_protocol::{Error, ErrorCode, EventKind};

use super::records::PairRecord;
use crate::{
    Result,
    features::sessions::records::SessionRecord,
    frame::{Input, Tx},
    text::quote,
    view::Record,
};

pub(crate) async fn all(tx: &mut Tx<'_>) -> Result<Vec<PairRecord>> {
    Ok(tx.scan(PairRecord::under((), tx.limits.pairs)).await?.records)
}

pub(super) async fn find(tx: &mut Tx<'_>, relay: &str) -> Result<PairRecord> {
    let unknown = || format!("no relay is paired as {}; list the pairs", quote(relay));
    tx.get(relay).await?.ok_or_else(|| Error::new(ErrorCode::NotFound, unknown()))
}

/// The pair that a session stands in for, unless it is local or the pair has been revoked.
pub(super) async fn of(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<Option<PairRecord>> {
    let Some(stand_in) = session.stand_in() else { return Ok(None) };
    let current = |pair: &PairRecord| pair.member == session.member && !pair.is_revoked();
    Ok(tx.get(&stand_in.relay).await?.filter(current))
}

/// Changes a pair as it now stands, since whatever ran before may have added to its outbox.
pub(super) async fn update(
    tx: &mut Tx<'_>,
    relay: &str,
    change: impl FnOnce(&mut PairRecord),
) -> Result<PairRecord> {
    let mut pair: PairRecord = tx.need(relay).await?;
    change(&mut pair);
    tx.put(pair.clone());
    Ok(pair)
}

pub(super) fn announce(tx: &mut Tx<'_>, pair: &PairRecord) {
    tx.emit(EventKind::PairChanged { relay: pair.relay.clone(), state: pair.state });
    tx.put(pair.clone());
}

pub(super) fn admit_name(input: &Input<'_>, relay: &str) -> Result<()> {
    input.handle("relay", &relay.into())
}

pub(super) fn note_change(tx: &mut Tx<'_>) {
    tx.head.roster_changes = tx.head.roster_changes.saturating_add(1);
}
