//! Telling paired relays of what a rule has done.

use relay_protocol::{
    EventKind,
    internal::{RosterChange, meaning_of},
};

use super::{machine::is_remote, messages, registry};
use crate::{Result, frame::Tx};

/// Queues whatever the paired relays must hear of the events that have just been staged.
pub(crate) async fn forward(tx: &mut Tx<'_>) -> Result<()> {
    use EventKind::*;
    for at in 0..tx.events.len() {
        let Some(event) = tx.events.get(at) else { break };
        if changes_roster(event) {
            registry::note_change(tx);
            continue;
        }
        match event {
            MessageSent { message_id, to, .. } if to.iter().any(is_remote) => {
                messages::forward(tx, &message_id.clone()).await?;
            }
            MessageEnded { message_id, .. } => {
                messages::forward_end(tx, &message_id.clone()).await?;
            }
            ReceiptMoved { message_id, from: Some(from), session_id, state } if is_remote(from) => {
                let message_id = message_id.clone();
                let session_id = session_id.clone();
                let state = *state;
                messages::forward_receipt(tx, &message_id, &session_id, state).await?;
            }
            _ => {}
        }
    }
    Ok(())
}

fn changes_roster(event: &EventKind) -> bool {
    match meaning_of(event).roster {
        RosterChange::None => false,
        RosterChange::Of(session) => !is_remote(session),
        RosterChange::Any => true,
    }
}
