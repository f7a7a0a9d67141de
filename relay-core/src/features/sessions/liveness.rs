//! Noticing the death of a process that others depend on, with no one asking.
//!
//! One chore serves the workspace. It runs only while someone who has work in hand has a process.

use relay_protocol::SessionState;
use serde::{Deserialize, Serialize};

use super::{activity, presence, records::SessionRecord, writer, writer::Change};
use crate::{
    Result,
    features::seams,
    frame::{Chore, OrSkip, Tx, chores, unless_damaged},
    limits::seconds,
};

/// Has the session's process probed from now on, for as long as it has work in hand.
pub(crate) async fn watch(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<()> {
    if session.process.is_some() && !chores::is_set::<Probe>(tx).await? {
        chores::set(tx, tx.now + seconds(tx.limits.liveness_seconds.max(1)), Probe).await?;
    }
    Ok(())
}

#[derive(Serialize, Deserialize)]
pub(super) struct Probe;

impl Chore for Probe {
    const KIND: &'static str = "liveness";

    async fn run(self, tx: &mut Tx<'_>) -> Result<()> {
        for id in seams::sessions_with_work(tx).await? {
            let Some(mut session) = tx.get::<SessionRecord>(&id).await.or_skip()? else { continue };
            if !presence::whereabouts(tx, &session).has_gone() {
                watch(tx, &session).await?;
            } else if session.state == SessionState::Open {
                unless_damaged!(tx, activity::notice_death(tx, &mut session));
            } else {
                // It may have been kept there by a waker whose process has ended since.
                writer::announce_if_gone(tx, &session, Change::departure_of(&session)).await?;
            }
        }
        Ok(())
    }
}
