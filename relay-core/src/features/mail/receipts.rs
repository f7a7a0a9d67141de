//! Receipts: the honest record of how far each message has got with each recipient.

use relay_protocol::{EventKind, MessageId, ReceiptState, SessionId};

use super::{
    machine,
    records::{Mailbox, MessageRecord, ReceiptRecord},
};
use crate::{Result, frame::Tx, view::Record};

pub(crate) async fn mailbox(tx: &mut Tx<'_>, session: &SessionId) -> Result<Mailbox> {
    Ok(tx.get(session).await?.unwrap_or_else(|| Mailbox::new(session)))
}

/// Records that a session has a history, which a handover must not discard.
pub(crate) async fn open_mailbox(tx: &mut Tx<'_>, session: &SessionId) -> Result<()> {
    if tx.get::<Mailbox>(session).await?.is_none() {
        tx.put(Mailbox::new(session));
    }
    Ok(())
}

pub(crate) async fn has_queued(tx: &mut Tx<'_>, session: &SessionId) -> Result<bool> {
    if mailbox(tx, session).await?.pending == 0 {
        return Ok(false);
    }
    // A damaged receipt can never move, so it must not end every wait at once.
    let queued = (session, ReceiptRecord::rank(ReceiptState::Queued));
    Ok(!tx.scan(ReceiptRecord::by(ReceiptRecord::PENDING, queued, 8)).await?.records.is_empty())
}

/// Moves a receipt forward to `to`, unless it is there or past it already.
pub(crate) async fn advance(
    tx: &mut Tx<'_>,
    mut receipt: ReceiptRecord,
    to: ReceiptState,
) -> Result<ReceiptRecord> {
    let Some(state) = machine::advance(receipt.state, to) else { return Ok(receipt) };
    receipt.state = state;
    receipt.at = tx.now;
    tx.emit(EventKind::ReceiptMoved {
        message_id: receipt.message.clone(),
        from: receipt.from.clone(),
        session_id: receipt.session.clone(),
        state,
    });
    tx.put(receipt.clone());
    if !receipt.duty.is_pending_at(state) {
        settle(tx, receipt.clone()).await?;
        receipt.pending = false;
    }
    Ok(receipt)
}

/// Takes a message out of one inbox.
pub(crate) async fn settle(tx: &mut Tx<'_>, receipt: ReceiptRecord) -> Result<()> {
    if receipt.pending {
        let mut mailbox = mailbox(tx, &receipt.session).await?;
        mailbox.pending = mailbox.pending.saturating_sub(1);
        tx.put(mailbox);
        tx.put(ReceiptRecord { pending: false, ..receipt });
    }
    Ok(())
}

/// A session's receipt for the message with this id.
pub(crate) async fn find(
    tx: &mut Tx<'_>,
    session: &SessionId,
    id: &MessageId,
) -> Result<Option<ReceiptRecord>> {
    let Some(seq) = MessageRecord::seq_of(id) else { return Ok(None) };
    Ok(tx.get::<ReceiptRecord>((session, seq)).await?.filter(|receipt| receipt.message == *id))
}
