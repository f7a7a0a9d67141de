//! What takes a message out of every inbox.

use relay_protocol::{EventKind, Standing};

use super::{
    lookup, receipts,
    records::{DecisionHead, MessageRecord},
};
use crate::{Result, frame::Tx};

/// Takes a message out of every inbox. Receipts stay where they were, which is the honest record.
pub(crate) async fn end(
    tx: &mut Tx<'_>,
    mut message: MessageRecord,
    standing: Standing,
) -> Result<()> {
    if message.standing != Standing::Current {
        return Ok(());
    }
    for receipt in lookup::receipts_of(tx, &message).await? {
        receipts::settle(tx, receipt).await?;
    }
    retire(tx, &message);
    let message_id = message.id.clone();
    let from = message.sender().cloned();
    tx.emit(EventKind::MessageEnded { message_id, from, standing });
    message.standing = standing;
    tx.put(message);
    Ok(())
}

/// Takes a decision that has ended out of the running.
fn retire(tx: &mut Tx<'_>, decision: &MessageRecord) {
    decision.roots.iter().for_each(|&root| tx.delete::<DecisionHead>((root, decision.seq)));
}
