//! Reading one message, and acknowledging it.

use relay_protocol::{
    Acknowledge, Error, Message, MessageDetail, ReadMessage, Receipt, ReceiptState, Receipts,
    SessionId, make,
};

use super::{
    decisions, lookup,
    lookup::Visibility,
    receipts,
    records::{MessageRecord, ReceiptRecord},
};
use crate::{
    Result,
    frame::{Actor, Input, Rule, Tx},
    port::Access,
    text::{first_bytes, json_bytes},
};

/// What the keys around a page's items take of its bytes.
pub(crate) const ENVELOPE_BYTES: usize = 256;

pub(crate) fn receipt_view(receipt: ReceiptRecord) -> Receipt {
    let ReceiptRecord { message: message_id, session: session_id, state, at, refused, .. } =
        receipt;
    make!(Receipt { message_id, session_id, state, at, refused })
}

/// A message as a reader sees it who may know of the addressees `to`.
pub(crate) async fn message_view(
    tx: &mut Tx<'_>,
    message: MessageRecord,
    to: Vec<SessionId>,
) -> Result<Message> {
    Ok(make!(Message {
        conflicts_with: decisions::rivals(tx, &message).await?,
        from_session_id: message.sender().cloned(),
        from: sender_name(&message),
        from_person: message.from.is_some_and(|sender| sender.person),
        to: if message.room { Vec::new() } else { to },
        truncated: false,
        verdict: message.verdict,
        id: message.id,
        seq: message.seq,
        kind: message.kind,
        room: message.room,
        subject: message.subject,
        text: message.text,
        artifacts: message.artifacts,
        data: message.data,
        attachments: message.attachments,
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

pub(crate) fn sender_name(message: &MessageRecord) -> String {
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
            let receipt = receipts::find(tx, actor.own_id()?, id)
                .await?
                .ok_or_else(|| lookup::not_found(id))?;
            receipts.push(receipt_view(
                receipts::advance(tx, receipt, ReceiptState::Acknowledged).await?,
            ));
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
        let (mut message, visibility) = lookup::find(tx, actor, &self.message_id).await?;
        if let Visibility::As(own) = visibility {
            message.to = own;
        }
        let mut receipts = Vec::new();
        for mut receipt in lookup::receipts_of(tx, &message).await? {
            if !self.peek && actor.session_id() == Some(&receipt.session) {
                receipt = receipts::advance(tx, receipt, ReceiptState::Retrieved).await?;
            }
            receipts.push(receipt_view(receipt));
        }
        let to = message.to.clone();
        Ok(make!(MessageDetail { message: message_view(tx, message, to).await?, receipts }))
    }
}

/// Leaves a message only this text, and marks it if that is not all that it had.
pub(crate) fn cut(message: &mut Message, text: String) {
    message.truncated |=
        text != message.text || !message.artifacts.is_empty() || message.data.is_some();
    message.data = None;
    message.text = text;
    message.artifacts.clear();
}

/// Cuts a message that is too large for a page of `budget` bytes. Returns its size in a list.
pub(crate) fn fit(message: &mut Message, budget: usize) -> usize {
    let bytes = json_bytes(message) + 1;
    if bytes <= budget {
        return bytes;
    }
    // An escape can make a byte six, so even then this much leaves room for others.
    let start = first_bytes(&message.text, budget / 12).to_owned();
    cut(message, start);
    json_bytes(message) + 1
}
