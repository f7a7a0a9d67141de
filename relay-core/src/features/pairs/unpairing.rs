//! Ending a pair.

use relay_protocol::{CloseReason, PairState};
use serde::{Deserialize, Serialize};

use super::{
    links, outbox,
    records::{PairRecord, RosterRecord},
    registry, watches,
};
use crate::{
    Result,
    features::{
        members::records::MemberRecord,
        sessions,
        sessions::{PassCursor, closing},
    },
    frame::{Chore, Tx, chores},
};

pub(crate) const BY_A_RESTORE: &str =
    "because one of the two relays has gone back, as after a restore from backup; pair again";

/// Ends a pair. `by` says which side did, in words that follow "revoked".
pub(crate) async fn end(tx: &mut Tx<'_>, mut pair: PairRecord, by: &str) -> Result<PairRecord> {
    if pair.is_revoked() {
        return Ok(pair);
    }
    pair.check_at = None;
    pair.state = PairState::Revoked;
    pair.queued = 0;
    pair.problem = Some(format!("the pair was revoked {by}"));
    registry::announce(tx, &pair);
    tx.head.pairs = tx.head.pairs.saturating_sub(1);

    let member: MemberRecord = tx.need(&pair.member).await?;
    tx.put(MemberRecord { revoked: true, ..member });
    outbox::abandon(tx, &pair).await?;
    watches::end(tx, &pair).await?;
    tx.delete::<RosterRecord>(&pair.id);
    CloseStandIns { pair: pair.id.clone(), after: None }.run(tx).await?;
    Ok(pair)
}

/// Closes the next few stand-ins of a revoked pair, and unlinks the sessions that were under any.
#[derive(Serialize, Deserialize)]
pub(super) struct CloseStandIns {
    pair: String,
    after: Option<PassCursor>,
}

impl Chore for CloseStandIns {
    const KIND: &'static str = "unpairing";

    fn subject(&self) -> &str {
        &self.pair
    }

    async fn run(self, tx: &mut Tx<'_>) -> Result<()> {
        let (sessions, next) = sessions::next_of_pass(tx, self.after.as_ref()).await?;
        for mut session in sessions {
            let is_stand_in = PairRecord::id_owns(&self.pair, &session.id);
            if is_stand_in
                || session.paired_parent().is_some_and(|id| PairRecord::id_owns(&self.pair, id))
            {
                links::detach(tx, &mut session).await?;
            }
            if is_stand_in {
                closing::close(tx, session, CloseReason::Revoked).await?;
            }
        }
        if next.is_some() {
            chores::go_on(tx, Self { after: next, ..self }).await?;
        }
        Ok(())
    }
}
