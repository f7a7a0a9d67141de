//! What a retention may remove of sessions.

use relay_protocol::{SessionId, SessionState, Timestamp};

use super::{
    presence,
    records::{Binding, SessionRecord},
};
use crate::{
    Result,
    frame::{History, Pass, Pruner, Tx},
    limits::seconds,
    view::Record,
};

/// Whether a session is old enough to go, once nothing needs it.
pub(crate) fn is_abandoned(tx: &Tx<'_>, pass: &Pass, session: &SessionRecord) -> bool {
    // One that has not said that it has ended may belong to a host that is only idle.
    let has_ended = session.state != SessionState::Open || presence::is_dead(tx, session);
    let silence = tx.now.since(session.heard_at());
    pass.pruner == Pruner::Retention
        && session.is_agent()
        && (has_ended || silence >= seconds(tx.limits.provisional_seconds))
        && session.heard_at() < pass.cutoff
        && presence::is_long_silent(tx, session)
}

/// Removes a record that names a session which has been removed.
pub(crate) async fn prune_if_outlived<T: Record>(
    tx: &mut Tx<'_>,
    pass: &mut Pass,
    record: &T,
    sessions: &[&SessionId],
) -> Result<()> {
    for &id in sessions {
        if tx.get_shared::<SessionRecord>(id).await?.is_none() {
            pass.remove(tx, record);
            break;
        }
    }
    Ok(())
}

impl History for Binding {
    fn changed_at(&self) -> Timestamp {
        Timestamp::default()
    }

    async fn prune(self, tx: &mut Tx<'_>, pass: &mut Pass) -> Result<()> {
        prune_if_outlived(tx, pass, &self, &[&self.fence.session]).await
    }
}
