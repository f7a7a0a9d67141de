//! A message before it is stored.

use relay_protocol::{MessageKind, Standing};

use super::{
    receipts,
    records::{MessageRecord, Sender},
};
use crate::{
    Result,
    features::sessions::records::SessionRecord,
    frame::{Actor, Tx},
    limits::seconds,
};

/// A message from the relay itself, numbered but not yet stored.
pub(crate) fn draft(tx: &mut Tx<'_>, kind: MessageKind, text: String) -> MessageRecord {
    tx.head.last_message = tx.head.last_message.saturating_add(1);
    let seq = tx.head.last_message;
    MessageRecord {
        seq,
        id: format!("msg_{seq}_{}", tx.host.random_word::<4>()).into(),
        kind,
        from: None,
        to: Vec::new(),
        room: false,
        subject: None,
        text,
        artifacts: Vec::new(),
        data: None,
        attachments: Vec::new(),
        sent_at: tx.now,
        expires_at: None,
        has_outlived_expiry: false,
        thread: None,
        reply_to: None,
        phase: None,
        task: None,
        verdict: false,
        standing: Standing::Current,
        supersedes: Vec::new(),
        withdraws: Vec::new(),
        roots: Vec::new(),
        hops: 0,
        crossings: 0,
        original: None,
        topic: None,
        causes: Vec::new(),
    }
}

pub(crate) async fn draft_from(
    tx: &mut Tx<'_>,
    actor: &Actor,
    kind: MessageKind,
    text: String,
) -> Result<MessageRecord> {
    let own = tx.need_shared::<SessionRecord>(actor.own_id()?).await?;
    let session = own.id.clone();
    let member = own.member.clone();
    let handle = own.handle.clone();
    let (hops, crossings) = next_hops(tx, actor).await?;
    let from = Some(Sender { session, member, handle, person: actor.verified });
    Ok(MessageRecord { from, hops, crossings, ..draft(tx, kind, text) })
}

/// The hops of whatever the caller sends next, and the crossings that have led to it.
pub(crate) async fn next_hops(tx: &mut Tx<'_>, actor: &Actor) -> Result<(u32, u32)> {
    if actor.verified {
        return Ok((0, 0));
    }
    let mailbox = receipts::mailbox(tx, actor.own_id()?).await?;
    Ok((mailbox.hops.saturating_add(1), mailbox.crossings))
}

pub(crate) fn expire_after(message: &mut MessageRecord, ttl_seconds: Option<u32>) {
    message.expires_at = ttl_seconds.map(|ttl| message.sent_at + seconds(ttl));
}

pub(super) fn join_thread(message: &mut MessageRecord, earlier: &MessageRecord) {
    message.thread = Some(earlier.thread.as_ref().unwrap_or(&earlier.id).clone());
}
