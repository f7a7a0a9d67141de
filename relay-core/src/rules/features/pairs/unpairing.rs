//! Ending a pair.

use relay_protocol::{CloseReason, PairState};

use super::{contact, links, outbox, registry, watching};
use crate::{
    Result,
    records::{MemberRecord, PairRecord, RosterRecord, SessionRecord},
    rules::{
        base::{closing, sessions},
        frame::Tx,
    },
};

/// Ends a pair. `by` says which side did, in words that follow "revoked".
pub(super) async fn end(tx: &mut Tx<'_>, mut pair: PairRecord, by: &str) -> Result<PairRecord> {
    if pair.is_revoked() {
        return Ok(pair);
    }
    contact::stop_checking(tx, &mut pair);
    pair.state = PairState::Revoked;
    pair.queued = 0;
    pair.problem = Some(format!("the pair was revoked {by}"));
    registry::announce(tx, &pair);
    tx.head.set_pairs(tx.head.pairs().saturating_sub(1));

    let member: MemberRecord = tx.need(&pair.member).await?;
    tx.put(MemberRecord { revoked: true, ..member });
    outbox::abandon(tx, &pair).await?;
    watching::end(tx, &pair).await?;
    tx.delete::<RosterRecord>(&pair.id);
    let concerned = |session: &SessionRecord| {
        pair.owns(&session.id) || session.paired_parent().is_some_and(|p| pair.owns(p))
    };
    for mut session in sessions::all_live(tx, concerned).await? {
        links::detach(tx, &mut session).await?;
        if pair.owns(&session.id) {
            closing::close(tx, session, CloseReason::Revoked).await?;
        }
    }
    Ok(pair)
}
