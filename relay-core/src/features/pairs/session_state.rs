//! What one local session has had to do with one pair.

use relay_protocol::{SessionId, Timestamp};

use super::{
    machine::Ties,
    records::{PairRecord, PairSessionState},
};
use crate::{
    Result,
    features::{sessions, sessions::records::SessionRecord},
    frame::{History, Pass, Tx},
};

/// How many callers, and how many callees, are remembered for one session.
const CORRESPONDENTS: usize = 64;

pub(super) async fn state_of(
    tx: &mut Tx<'_>,
    pair: &PairRecord,
    session: &SessionId,
) -> Result<PairSessionState> {
    Ok(tx.get((&pair.id, session)).await?.unwrap_or_else(|| PairSessionState {
        pair: pair.id.clone(),
        session: session.clone(),
        unlocked: None,
        callers: Vec::new(),
        callees: Vec::new(),
        watching: Vec::new(),
        last_event: 0,
        kept: 0,
        dropped: 0,
    }))
}

pub(super) fn note_correspondent(correspondents: &mut Vec<SessionId>, latest: &SessionId) {
    correspondents.retain(|known| known != latest);
    correspondents.insert(0, latest.clone());
    correspondents.truncate(CORRESPONDENTS);
}

pub(super) async fn ties(
    tx: &mut Tx<'_>,
    pair: &PairRecord,
    own: &SessionRecord,
    stand_in: &SessionRecord,
) -> Result<Ties> {
    let state = state_of(tx, pair, &own.id).await?;
    Ok(Ties {
        unlocked: state.unlocked == Some(own.generation),
        called: state.callers.contains(&stand_in.id),
        linked: own.is_linked_across(stand_in),
    })
}

impl History for PairSessionState {
    fn changed_at(&self) -> Timestamp {
        Timestamp::default()
    }

    async fn prune(self, tx: &mut Tx<'_>, pass: &mut Pass) -> Result<()> {
        sessions::prune_if_outlived(tx, pass, &self, &[&self.session]).await
    }
}
