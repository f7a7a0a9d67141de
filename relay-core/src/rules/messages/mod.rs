//! Messages: writing them, and what ends them.

mod decisions;
mod delivery;
mod questions;

pub(super) use decisions::rivals;
pub(super) use delivery::{
    draft, draft_from, next_hops, notify, notify_of_verdict, notify_owner, send, store,
};
use relay_protocol::*;

use super::{Actor, Input, Rule, Tx, claims, receipts, sessions, teams::scopes, timers};
use crate::{
    Result,
    machines::scope::Occasion,
    records::{MessageRecord, ReceiptRecord, Timer},
    text::quote,
    view::Record,
};

/// The message with this id, whoever is asking.
pub(super) async fn by_id(tx: &mut Tx<'_>, id: &MessageId) -> Result<Option<MessageRecord>> {
    let Some(seq) = MessageRecord::seq_of(id) else { return Ok(None) };
    Ok(tx.get::<MessageRecord>(seq).await?.filter(|message| message.id == *id))
}

pub(super) fn not_found(id: &MessageId) -> Error {
    let message = format!("you have no message {}; use an id from your inbox", quote(id.as_str()));
    Error::new(ErrorCode::NotFound, message)
}

/// How much of a message a caller may see.
pub(super) enum Sight {
    /// It is the sender, or oversees the sender: every addressee and every receipt.
    Whole,
    /// The text, and the receipts of these recipients. There may be none, for the room's.
    As(Vec<SessionId>),
}

pub(super) async fn sight(
    tx: &mut Tx<'_>,
    actor: &Actor,
    message: &MessageRecord,
) -> Result<Option<Sight>> {
    let sent = message.from.as_ref().is_some_and(|sender| {
        actor.session_id() == Some(&sender.session) || actor.oversees(&sender.member)
    });
    if sent || actor.administers(Role::Admin) {
        return Ok(Some(Sight::Whole));
    }
    let own = super::events::own(tx, actor, message.to.iter().collect()).await?;
    let visible = !own.is_empty() || message.room && could_have_reached(tx, actor, message).await?;
    Ok(visible.then_some(Sight::As(own)))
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
    let (reader, occasion) = (
        tx.need(reader).await?,
        Occasion { from_verified_person: message.is_from_person(), reply: false },
    );
    Ok(scopes::decide(tx, &sender, &reader, occasion).await?.passes())
}

/// The message that the caller names.
pub(super) async fn find(
    tx: &mut Tx<'_>,
    actor: &Actor,
    id: &MessageId,
) -> Result<(MessageRecord, Sight)> {
    let message = by_id(tx, id).await?.ok_or_else(|| not_found(id))?;
    let sight = sight(tx, actor, &message).await?.ok_or_else(|| not_found(id))?;
    Ok((message, sight))
}

/// Takes a message out of every inbox. Receipts stay where they were, which is the honest record.
pub(super) async fn end(
    tx: &mut Tx<'_>,
    mut message: MessageRecord,
    standing: Standing,
) -> Result<()> {
    if message.standing != Standing::Current {
        return Ok(());
    }
    for receipt in receipts_of(tx, &message).await? {
        receipts::settle(tx, receipt).await?;
    }
    if let Some(at) = message.expires_at {
        timers::cancel(tx, at, Timer::Message(message.id.clone()));
    }
    decisions::retire(tx, &message);
    let (message_id, from) = (message.id.clone(), message.sender().cloned());
    tx.emit(EventKind::MessageEnded { message_id, from, standing });
    message.standing = standing;
    tx.put(message);
    Ok(())
}

pub(super) async fn receipts_of(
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

pub(super) async fn expire(tx: &mut Tx<'_>, id: &MessageId) -> Result<()> {
    // It may have been pruned since.
    let Some(message) = by_id(tx, id).await? else { return Ok(()) };
    if questions::is_question(&message) {
        return questions::expire(tx, message).await;
    }
    end(tx, message, Standing::Expired).await
}

fn admit_envelope(
    input: &mut Input<'_>,
    to: &[Target],
    subject: &mut Option<String>,
    artifacts: &mut [String],
    ttl_seconds: Option<u32>,
) -> Result<()> {
    let limits = input.limits;
    input.list("to", to, limits.recipients)?;
    to.iter().try_for_each(|target| input.target(target))?;
    input.optional("subject", subject, limits.label_chars)?;
    input.labels("artifacts", artifacts, limits.artifacts)?;
    input.range("ttl_seconds", ttl_seconds, 1..=limits.max_ttl_seconds)
}

impl Rule for Post {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        use MessageKind::{Decision, Note, Question, Request};
        match self.kind {
            Question | Request if self.to.is_empty() => {
                return Err(Error::invalid("to", format_args!("is needed for a {}", self.kind)));
            }
            Note | Question | Request | Decision => {}
            _ => return Err(Error::invalid("kind", "takes note, question, request or decision")),
        }
        input.text("text", &mut self.text, input.limits.message_chars)?;
        admit_envelope(input, &self.to, &mut self.subject, &mut self.artifacts, self.ttl_seconds)?;
        input.ids("thread_id", &self.thread_id)?;
        decisions::admit(input, self)?;
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Sent> {
        let mut message = delivery::draft_from(tx, actor, self.kind, self.text.clone()).await?;
        (message.subject, message.artifacts) = (self.subject.clone(), self.artifacts.clone());
        delivery::expire_after(&mut message, self.ttl_seconds);
        let mut replying_to = None;
        if let Some(id) = &self.thread_id {
            let (earlier, _) = Box::pin(find(tx, actor, id)).await?;
            delivery::join_thread(&mut message, &earlier);
            let to_caller = !earlier.room && earlier.to.contains(actor.own_id()?);
            replying_to = earlier.sender().filter(|_| to_caller).cloned();
        }
        let mut audience = delivery::Audience::new(actor, message);
        audience.address(tx, &self.to, self.live, replying_to.as_ref()).await?;
        let concerned = decisions::link(tx, actor, &mut audience.message, self).await?;
        if !concerned.is_empty() {
            Box::pin(audience.widen(tx, concerned)).await?;
        }
        audience.deliver(tx).await
    }
}

/// The parts of a handoff as one text.
fn handoff_text(handoff: &Handoff) -> String {
    let parts = [
        ("", handoff.text.as_ref()),
        ("Done: ", Some(&handoff.done)),
        ("Remaining: ", handoff.remaining.as_ref()),
        ("Blockers: ", handoff.blockers.as_ref()),
        ("Verification: ", handoff.verification.as_ref()),
    ];
    let present = parts.into_iter().filter_map(|(label, text)| Some(format!("{label}{}", text?)));
    present.collect::<Vec<_>>().join("\n")
}

impl Rule for Handoff {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        let max = input.limits.message_chars;
        input.text("done", &mut self.done, max)?;
        input.optional("remaining", &mut self.remaining, max)?;
        input.optional("blockers", &mut self.blockers, max)?;
        input.optional("verification", &mut self.verification, max)?;
        input.optional("text", &mut self.text, max)?;
        if handoff_text(self).chars().count() > max {
            let problem = format!("and the other parts of a handoff take {max} characters in all");
            return Err(Error::invalid("done", problem));
        }
        admit_envelope(input, &self.to, &mut self.subject, &mut self.artifacts, self.ttl_seconds)?;
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Sent> {
        let text = handoff_text(self);
        let mut message = delivery::draft_from(tx, actor, MessageKind::Handoff, text).await?;
        (message.subject, message.artifacts) = (self.subject.clone(), self.artifacts.clone());
        delivery::expire_after(&mut message, self.ttl_seconds);
        let sent = send(tx, actor, message, &self.to, false).await?;
        if self.release_claims {
            claims::end_all(tx, actor.own_id()?, ClaimEnd::Released).await?;
        }
        if self.close {
            let session = actor.session(tx).await?;
            sessions::must_be_closable(&session)?;
            sessions::close(tx, session, CloseReason::Closed).await?;
        }
        Ok(sent)
    }
}
