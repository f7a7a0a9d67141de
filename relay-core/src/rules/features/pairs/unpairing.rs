//! Ending a pair.

use relay_protocol::{CloseReason, PairState};

use super::{contact, links, outbox, registry, watching};
use crate::{
    Result,
    records::{MemberRecord, PairRecord, PassCursor, RosterRecord, SessionPass},
    rules::{
        base::{closing, sessions},
        frame::Tx,
    },
};

pub(crate) const BY_A_RESTORE: &str =
    "because one of the two relays has gone back, as after a restore from backup; pair again";

/// Ends a pair. `by` says which side did, in words that follow "revoked".
pub(crate) async fn end(tx: &mut Tx<'_>, mut pair: PairRecord, by: &str) -> Result<PairRecord> {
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
    close_stand_ins(tx, &pair.id, None).await?;
    Ok(pair)
}

/// Closes the next few stand-ins of a revoked pair, and unlinks the sessions that were under any.
pub(crate) async fn close_stand_ins(
    tx: &mut Tx<'_>,
    pair: &str,
    after: Option<PassCursor>,
) -> Result<()> {
    let pass = SessionPass::Unpairing(pair.to_owned());
    for mut session in sessions::next_of_pass(tx, pass, after).await? {
        let is_stand_in = PairRecord::id_owns(pair, &session.id);
        if is_stand_in || session.paired_parent().is_some_and(|id| PairRecord::id_owns(pair, id)) {
            links::detach(tx, &mut session).await?;
        }
        if is_stand_in {
            closing::close(tx, session, CloseReason::Revoked).await?;
        }
    }
    Ok(())
}
