//! Finding a message, and how much of it a caller may see.

use relay_protocol::{Error, ErrorCode, MessageId, Role, SessionId};

use super::records::{MessageRecord, ReceiptRecord};
use crate::{
    Result,
    features::{scopes, scopes::machine::Occasion, sessions},
    frame::{Actor, Tx},
    text::quote,
    view::Record,
};

/// The message with this id, whoever is asking.
pub(crate) async fn by_id(tx: &mut Tx<'_>, id: &MessageId) -> Result<Option<MessageRecord>> {
    let Some(seq) = MessageRecord::seq_of(id) else { return Ok(None) };
    Ok(tx.get::<MessageRecord>(seq).await?.filter(|message| message.id == *id))
}

pub(crate) fn not_found(id: &MessageId) -> Error {
    let message = format!("you have no message {}; use an id from your inbox", quote(id.as_str()));
    Error::new(ErrorCode::NotFound, message)
}

/// How much of a message a caller may see.
pub(crate) enum Visibility {
    /// It is the sender, or oversees the sender: every addressee and every receipt.
    Whole,
    /// The text, and the receipts of these recipients. There may be none, for the room's.
    As(Vec<SessionId>),
}

pub(crate) async fn visibility(
    tx: &mut Tx<'_>,
    actor: &Actor,
    message: &MessageRecord,
) -> Result<Option<Visibility>> {
    let sent = message.from.as_ref().is_some_and(|sender| {
        actor.session_id() == Some(&sender.session) || actor.oversees(&sender.member)
    });
    if sent || actor.administers(Role::Admin) {
        return Ok(Some(Visibility::Whole));
    }
    let own = sessions::own_or_overseen(tx, actor, message.to.iter().collect()).await?;
    let visible = !own.is_empty() || message.room && could_have_reached(tx, actor, message).await?;
    Ok(visible.then_some(Visibility::As(own)))
}

/// Whether scope would let a room message's sender write to the caller.
async fn could_have_reached(
    tx: &mut Tx<'_>,
    actor: &Actor,
    message: &MessageRecord,
) -> Result<bool> {
    let (Some(sender), Some(reader)) = (message.sender(), actor.session_id()) else {
        return Ok(false);
    };
    // A sender that has been pruned has taken its lists with it.
    let Some(sender) = tx.get(sender).await? else { return Ok(true) };
    let reader = tx.need(reader).await?;
    let occasion = Occasion { from_verified_person: message.is_from_person(), reply: false };
    scopes::may_reach(tx, &sender, &reader, occasion).await
}

/// The message that the caller names.
pub(super) async fn find(
    tx: &mut Tx<'_>,
    actor: &Actor,
    id: &MessageId,
) -> Result<(MessageRecord, Visibility)> {
    let message = by_id(tx, id).await?.ok_or_else(|| not_found(id))?;
    let visibility = visibility(tx, actor, &message).await?.ok_or_else(|| not_found(id))?;
    Ok((message, visibility))
}

pub(crate) async fn receipts_of(
    tx: &mut Tx<'_>,
    message: &MessageRecord,
) -> Result<Vec<ReceiptRecord>> {
    tx.prefetch(
        message.to.iter().map(|to| ReceiptRecord::at((to, message.seq))).collect::<Vec<_>>(),
    )
    .await?;
    let mut receipts = Vec::with_capacity(message.to.len());
    for to in &message.to {
        receipts.push(tx.need((to, message.seq)).await?);
    }
    Ok(receipts)
}
