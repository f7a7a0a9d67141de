//! Receipts: the honest record of how far each message has got with each recipient.

mod history;
mod inbox;

pub(super) use inbox::attached_inbox;
use relay_protocol::*;

use super::{
    Actor, Input, Rule, Tx,
    messages::{self, Sight},
};
use crate::{
    Result,
    machines::receipt,
    port::Access,
    records::{Mailbox, MessageRecord, ReceiptRecord},
    view::Record,
};

pub(super) async fn mailbox(tx: &mut Tx<'_>, session: &SessionId) -> Result<Mailbox> {
    Ok(tx.get(session).await?.unwrap_or_else(|| Mailbox::new(session)))
}

/// Records that a session has a history, which a handover must not discard.
pub(super) async fn open_mailbox(tx: &mut Tx<'_>, session: &SessionId) -> Result<()> {
    if tx.get::<Mailbox>(session).await?.is_none() {
        tx.put(Mailbox::new(session));
    }
    Ok(())
}

pub(super) async fn has_queued(tx: &mut Tx<'_>, session: &SessionId) -> Result<bool> {
    if mailbox(tx, session).await?.pending == 0 {
        return Ok(false);
    }
    // A damaged receipt can never move, so it must not end every wait at once.
    let queued = (session, ReceiptRecord::rank(ReceiptState::Queued));
    Ok(!tx.scan(ReceiptRecord::by(ReceiptRecord::PENDING, queued, 8)).await?.records.is_empty())
}

/// Moves a receipt forward to `to`, unless it is there or past it already.
pub(super) async fn advance(
    tx: &mut Tx<'_>,
    mut receipt: ReceiptRecord,
    to: ReceiptState,
) -> Result<ReceiptRecord> {
    let Some(state) = receipt::advance(receipt.state, to) else { return Ok(receipt) };
    (receipt.state, receipt.at) = (state, tx.now);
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
pub(super) async fn settle(tx: &mut Tx<'_>, receipt: ReceiptRecord) -> Result<()> {
    if receipt.pending {
        let mut mailbox = mailbox(tx, &receipt.session).await?;
        mailbox.pending = mailbox.pending.saturating_sub(1);
        tx.put(mailbox);
        tx.put(ReceiptRecord { pending: false, ..receipt });
    }
    Ok(())
}

/// A session's receipt for the message with this id.
pub(super) async fn find(
    tx: &mut Tx<'_>,
    session: &SessionId,
    id: &MessageId,
) -> Result<Option<ReceiptRecord>> {
    let Some(seq) = MessageRecord::seq_of(id) else { return Ok(None) };
    Ok(tx.get::<ReceiptRecord>((session, seq)).await?.filter(|receipt| receipt.message == *id))
}

fn view(receipt: ReceiptRecord) -> Receipt {
    let ReceiptRecord { message: message_id, session: session_id, state, at, refused, .. } =
        receipt;
    make!(Receipt { message_id, session_id, state, at, refused })
}

/// A message as a reader sees it who may know of the addressees `to`.
async fn message_view(
    tx: &mut Tx<'_>,
    message: MessageRecord,
    to: Vec<SessionId>,
) -> Result<Message> {
    Ok(make!(Message {
        conflicts_with: messages::rivals(tx, &message).await?,
        from_session_id: message.sender().cloned(),
        from: sender_name(&message),
        from_person: message.from.is_some_and(|sender| sender.person),
        to: if message.room { Vec::new() } else { to },
        truncated: false,
        id: message.id,
        seq: message.seq,
        kind: message.kind,
        room: message.room,
        subject: message.subject,
        text: message.text,
        artifacts: message.artifacts,
        sent_at: message.sent_at,
        expires_at: message.expires_at,
        thread_id: message.thread,
        reply_to: message.reply_to,
        phase: message.phase,
        task_id: message.task,
        standing: message.standing,
        supersedes: message.supersedes,
        withdraws: message.withdraws,
    }))
}

fn sender_name(message: &MessageRecord) -> String {
    message.from.as_ref().map_or("relay", |sender| sender.handle.as_str()).to_owned()
}

impl Rule for Acknowledge {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        if self.message_ids.is_empty() {
            return Err(Error::invalid("event_ids", "takes the id of at least one message"));
        }
        input.list("event_ids", &self.message_ids, 100)?;
        input.ids("event_ids", &self.message_ids)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Receipts> {
        let mut receipts = Vec::new();
        for id in &self.message_ids {
            let receipt =
                find(tx, actor.own_id()?, id).await?.ok_or_else(|| messages::not_found(id))?;
            receipts.push(view(advance(tx, receipt, ReceiptState::Acknowledged).await?));
        }
        Ok(make!(Receipts { receipts }))
    }
}

impl Rule for ReadMessage {
    const ACCESS: Access = Access::Read;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("event_id", &self.message_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<MessageDetail> {
        let (mut message, sight) = messages::find(tx, actor, &self.message_id).await?;
        if let Sight::As(own) = sight {
            message.to = own;
        }
        let mut receipts = Vec::new();
        for mut receipt in messages::receipts_of(tx, &message).await? {
            if !self.peek && actor.session_id() == Some(&receipt.session) {
                receipt = advance(tx, receipt, ReceiptState::Retrieved).await?;
            }
            receipts.push(view(receipt));
        }
        let to = message.to.clone();
        Ok(make!(MessageDetail { message: message_view(tx, message, to).await?, receipts }))
    }
}
