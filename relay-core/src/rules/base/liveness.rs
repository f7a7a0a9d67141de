//! Noticing the death of a process that others depend on, with no one asking.
//!
//! One timer serves the workspace. It runs only while someone who has work in hand has a process.

use relay_protocol::SessionState;

use super::sessions;
use crate::{
    Result,
    limits::seconds,
    records::{SessionRecord, Timer},
    rules::{
        frame::{Tx, timers},
        seams,
    },
};

/// Has the session's process probed from now on, for as long as it has work in hand.
pub(crate) fn watch(tx: &mut Tx<'_>, session: &SessionRecord) {
    if session.process.is_some() && tx.head.liveness_at.is_none() {
        let at = tx.now + seconds(tx.limits.liveness_seconds.max(1));
        timers::set(tx, at, Timer::Liveness);
        tx.head.liveness_at = Some(at);
    }
}

pub(crate) async fn probe(tx: &mut Tx<'_>) -> Result<()> {
    tx.head.liveness_at = None;
    for id in seams::sessions_with_work(tx).await? {
        // One damaged session must not end the watch on the others.
        let Ok(Some(mut session)) = tx.get::<SessionRecord>(&id).await else { continue };
        if sessions::is_dead(tx, &session) {
            let before = tx.savepoint();
            let noticed = sessions::notice_death(tx, &mut session).await.map(drop);
            tx.skip_if_damaged(&before, noticed)?;
        } else if session.state == SessionState::Open {
            watch(tx, &session);
        }
    }
    Ok(())
}
