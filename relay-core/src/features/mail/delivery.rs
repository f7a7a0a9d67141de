//! Storing an admitted message together with its receipts.

use relay_protocol::{Delivery, EventKind, MessageKind, Reach, ReceiptState, Sent, Target, make};

use super::{
    admission::{Addressees, Admitted, Audience, Payer},
    machine::WakeNeed,
    receipts,
    records::{MessageRecord, ReceiptRecord},
};
use crate::{
    Result,
    features::{seams, sessions},
    frame::{Actor, Tx},
};

/// Sends a message to its addressees, or with none to the room.
pub(crate) async fn send(
    tx: &mut Tx<'_>,
    actor: &Actor,
    message: MessageRecord,
    to: &[Target],
    addressees: Addressees,
) -> Result<Sent> {
    let mut audience = Audience::new(actor, message);
    audience.address(tx, to, addressees, None).await?;
    deliver(tx, audience).await
}

/// Admits and stores a caller's message.
pub(super) async fn deliver(tx: &mut Tx<'_>, audience: Audience<'_>) -> Result<Sent> {
    let skipped = audience.skipped;
    let message = &audience.message;
    let spoken_to_one = message.is_from_person() && !message.room;
    let words = spoken_to_one.then(|| message.text.clone());
    let admitted = audience.admit(tx).await?;
    let mut sent = store(tx, admitted).await?;
    sent.skipped = skipped;
    if let Some(words) = words {
        for delivery in &sent.deliveries {
            Box::pin(seams::person_spoke(tx, &delivery.session_id, &words)).await?;
        }
    }
    Ok(sent)
}

/// Stores a message with one queued receipt for each recipient.
pub(crate) async fn store(tx: &mut Tx<'_>, admitted: Admitted) -> Result<Sent> {
    let (mut message, recipients, payer) = admitted.into_parts();
    match payer {
        Payer::Session(session) => tracing::trace!(id = %message.id, %session, "mail charged"),
        Payer::Exempt(reason) => tracing::trace!(id = %message.id, ?reason, "mail exempt"),
    }
    let message_id = message.id.clone();
    let from = message.sender().cloned();
    let urgency = message.urgency();
    let mut deliveries = Vec::with_capacity(recipients.len());
    for recipient in &recipients {
        let signs = sessions::signs(tx, recipient);
        let reach = signs.reach(tx.limits);
        let state = ReceiptState::Queued;
        let mut mailbox = receipts::mailbox(tx, &recipient.id).await?;
        mailbox.pending = mailbox.pending.saturating_add(1);
        if message.kind != MessageKind::Notice {
            mailbox.hops = message.hops;
        }
        if !message.room && !matches!(message.kind, MessageKind::Notice | MessageKind::Answer) {
            mailbox.crossings = message.crossings;
        }
        tx.put(mailbox);
        tx.put(ReceiptRecord {
            session: recipient.id.clone(),
            seq: message.seq,
            message: message_id.clone(),
            from: from.clone(),
            duty: message.duty(),
            urgency,
            state,
            at: tx.now,
            pending: true,
            absent: matches!(reach, Reach::Offline | Reach::Ended),
            replied: false,
            reminded_at: None,
            refused: false,
            answer_refused: false,
            topic: message.topic.clone(),
        });
        message.to.push(recipient.id.clone());
        let session_id = recipient.id.clone();
        let recent_activity = signs.is_recent();
        deliveries.push(make!(Delivery { session_id, state, reach, recent_activity }));
    }
    if let Some(sender) = &from {
        receipts::open_mailbox(tx, sender).await?;
    }
    let kind = message.kind;
    let to = message.to.clone();
    let room = message.room;
    tx.emit(EventKind::MessageSent { message_id: message_id.clone(), kind, from, to, room });
    tx.head.stored.messages = tx.head.stored.messages.saturating_add(1);
    tx.put(message);
    if urgency > WakeNeed::Quiet {
        for recipient in &recipients {
            Box::pin(seams::urgent_mail_stored(tx, recipient)).await?;
        }
    }
    Ok(make!(Sent { message_id, deliveries, skipped: 0, redacted: tx.redacted }))
}
