//! Messages and receipts across a pair. Each side stores its own copy, under its own id.

use relay_protocol::{
    Answer, Error, MessageId, MessageKind, PairLevel, Phase, Post, Prompt, ReceiptState, Sent,
    SessionId, Standing,
};

use super::{
    access,
    machine::is_remote,
    outbox,
    records::{Arrival, PairRecord},
    registry, session_state,
    visitor::Visitor,
    wire::{Item, Name, RemoteMessage, RemoteRequest, Thread},
};
use crate::{
    Result,
    features::{
        mail,
        mail::{
            receipts,
            records::{Mailbox, MessageRecord, ReceiptRecord},
        },
        sessions::records::SessionRecord,
    },
    frame::{Input, OrSkip, Rule, Tx},
    view::Record,
};

/// The stand-ins among some sessions, each with its pair.
async fn remote_among<'a>(
    tx: &mut Tx<'_>,
    ids: impl Iterator<Item = &'a SessionId>,
) -> Result<Vec<(SessionRecord, PairRecord)>> {
    let mut found = Vec::new();
    for id in ids {
        if is_remote(id) {
            let session = tx.need(id).await?;
            found.extend(registry::of(tx, &session).await?.map(|pair| (session, pair)));
        }
    }
    Ok(found)
}

/// How the other relay knows one of our messages, if it does.
async fn known_as(
    tx: &mut Tx<'_>,
    pair: &PairRecord,
    id: Option<&MessageId>,
) -> Result<Option<Thread>> {
    let Some(id) = id else { return Ok(None) };
    Ok(mail::by_id(tx, id).await?.and_then(|message| match &message.original {
        None => Some(Thread::Sender(Name::of(id))),
        Some(original) => {
            pair.owns(message.sender()?).then(|| Thread::Receiver(Name::of(original)))
        }
    }))
}

pub(super) async fn forward(tx: &mut Tx<'_>, id: &MessageId) -> Result<()> {
    let Some(message) = mail::by_id(tx, id).await? else { return Ok(()) };
    for (stand_in, pair) in remote_among(tx, message.to.iter()).await? {
        let Some(sender) = message.sender() else {
            // No receipt comes back for a notice, so it would otherwise stay pending for ever.
            let receipt = tx.need((&stand_in.id, message.seq)).await?;
            receipts::settle(tx, receipt).await?;
            let notice = Item::Notice { to: Name::of(&stand_in.id), text: message.text.clone() };
            outbox::push(tx, &pair, notice).await?;
            continue;
        };
        let sender: SessionRecord = tx.need(sender).await?;
        let ties = session_state::ties(tx, &pair, &sender, &stand_in).await?;
        let crossings = ties.crossings(message.kind, message.crossings, tx.limits.crossings);
        if crossings > 0 {
            let mut state = session_state::state_of(tx, &pair, &sender.id).await?;
            session_state::note_correspondent(&mut state.callees, &stand_in.id);
            tx.put(state);
        }
        let reply_to = match known_as(tx, &pair, message.reply_to.as_ref()).await? {
            Some(Thread::Receiver(question)) => Some(question),
            _ => None,
        };
        let incoming = RemoteMessage {
            id: Name::of(id),
            to: Name::of(&stand_in.id),
            kind: message.kind,
            text: message.text.clone(),
            subject: message.subject.clone(),
            artifacts: message.artifacts.clone(),
            reply_to,
            phase: message.phase,
            thread: known_as(tx, &pair, message.thread.as_ref()).await?,
            hops: message.hops,
            crossings,
        };
        outbox::request(tx, &pair, &sender, RemoteRequest::Message(Box::new(incoming))).await?;
    }
    Ok(())
}

pub(super) async fn forward_end(tx: &mut Tx<'_>, id: &MessageId) -> Result<()> {
    let Some(message) = mail::by_id(tx, id).await? else { return Ok(()) };
    let Some(from) = message.sender().map(Name::of) else { return Ok(()) };
    for (_, pair) in remote_among(tx, message.to.iter()).await? {
        let from = from.clone();
        let standing = message.standing;
        outbox::push(tx, &pair, Item::Ended { from, message: Name::of(id), standing }).await?;
    }
    Ok(())
}

pub(super) async fn forward_receipt(
    tx: &mut Tx<'_>,
    id: &MessageId,
    recipient: &SessionId,
    state: ReceiptState,
) -> Result<()> {
    // A damaged message can still be acknowledged, and then there is no telling whom to tell.
    let Some(message) = mail::by_id(tx, id).await.or_skip()? else { return Ok(()) };
    let Some(original) = &message.original else { return Ok(()) };
    for (_, pair) in remote_among(tx, message.sender().into_iter()).await? {
        let receipt =
            Item::Receipt { from: Name::of(recipient), message: Name::of(original), state };
        outbox::push(tx, &pair, receipt).await?;
    }
    Ok(())
}

async fn arrivals(tx: &mut Tx<'_>, sender: &SessionId, original: &Name) -> Result<Vec<Arrival>> {
    let copies = Arrival::under((sender, original.as_str()), tx.limits.room_recipients);
    Ok(tx.scan(copies).await?.records)
}

/// Our id for the first message of a message's thread, if its sender may see that here.
async fn thread_of(
    tx: &mut Tx<'_>,
    visitor: &Visitor<'_>,
    incoming: &RemoteMessage,
) -> Result<Option<MessageId>> {
    let mut candidates = Vec::new();
    match &incoming.thread {
        Some(Thread::Receiver(id)) => candidates.extend(mail::by_id(tx, &id.id()).await?),
        Some(Thread::Sender(id)) => {
            for arrival in arrivals(tx, &visitor.session.id, id).await? {
                candidates.extend(tx.get(arrival.seq).await?);
            }
        }
        None => {}
    }
    let parties = [visitor.session.id.clone(), incoming.to.id()];
    let is_shared = |first: &MessageRecord| {
        parties.iter().all(|party| first.sender() == Some(party) || first.to.contains(party))
    };
    Ok(candidates.into_iter().find(is_shared).map(|first| first.id))
}

/// Refuses a message that the pair does not allow, and returns the crossings that it leaves its
/// recipient with.
async fn admit(tx: &mut Tx<'_>, visitor: &Visitor<'_>, incoming: &RemoteMessage) -> Result<u32> {
    let to: SessionId = incoming.to.id();
    let state = session_state::state_of(tx, visitor.pair, &to).await?;
    let is_reply = incoming.kind == MessageKind::Answer
        || incoming.crossings == 0
            && incoming.kind != MessageKind::Prompt
            && state.callees.contains(&visitor.session.id);
    if is_reply {
        return Ok(receipts::mailbox(tx, &to).await?.crossings);
    }
    let recipient = tx.get::<SessionRecord>(&to).await?;
    if !recipient.is_some_and(|recipient| recipient.is_linked_across(&visitor.session)) {
        visitor.must_have(PairLevel::Prompt)?;
    }
    if incoming.crossings > tx.limits.crossings {
        return Err(access::too_far(tx.limits.crossings));
    }
    let mut state = state;
    session_state::note_correspondent(&mut state.callers, &visitor.session.id);
    tx.put(state);
    Ok(incoming.crossings.max(1))
}

async fn send(tx: &mut Tx<'_>, visitor: &Visitor<'_>, incoming: &RemoteMessage) -> Result<Sent> {
    use MessageKind::{Decision, Handoff, Note, Question, Request};
    let RemoteMessage { to, text, artifacts, .. } = incoming;
    match (incoming.kind, &incoming.reply_to) {
        (MessageKind::Answer, Some(question)) => {
            let answer = Answer::new(question.as_str(), text).artifacts(artifacts);
            visitor.run(tx, answer.phase(incoming.phase.unwrap_or_default())).await
        }
        (MessageKind::Prompt, _) => visitor.run(tx, Prompt::new(to.as_str(), text)).await,
        (kind @ (Note | Question | Request | Decision | Handoff), _) => {
            let mut post = Post::note(text).to([to.as_str()]).artifacts(artifacts);
            post.subject.clone_from(&incoming.subject);
            post.thread_id = thread_of(tx, visitor, incoming).await?;
            // A handoff has been put together already, and is checked as any other text is.
            post.admit(&mut Input::new(tx.host, tx.limits))?;
            post.kind = kind;
            visitor.apply(tx, post).await
        }
        _ => Err(Error::invalid("kind", "takes a kind that a session can send")),
    }
}

pub(super) async fn take(
    tx: &mut Tx<'_>,
    visitor: &Visitor<'_>,
    incoming: &RemoteMessage,
) -> Result<()> {
    let sender = &visitor.session.id;
    let crossings = admit(tx, visitor, incoming).await?;
    // Its message builds on its mailbox, as any session's does.
    let mailbox = receipts::mailbox(tx, sender).await?;
    tx.put(Mailbox { hops: incoming.hops.saturating_sub(1), crossings, ..mailbox });
    let sent = send(tx, visitor, incoming).await?;
    if incoming.kind != MessageKind::Answer
        && sent
            .deliveries
            .iter()
            .any(|delivery| delivery.session_id.as_str() != incoming.to.as_str())
    {
        return Err(Error::invalid("to", "takes a session's id, not its handle"));
    }
    if let Some(copy) = mail::by_id(tx, &sent.message_id).await? {
        tx.put(Arrival { sender: sender.clone(), original: incoming.id.id(), seq: copy.seq });
        tx.put(MessageRecord { original: Some(incoming.id.id()), ..copy });
    }
    Ok(())
}

pub(super) async fn take_receipt(
    tx: &mut Tx<'_>,
    pair: &PairRecord,
    from: &Name,
    message: &Name,
    state: ReceiptState,
) -> Result<()> {
    if let Some(receipt) = receipts::find(tx, &pair.local(from), &message.id()).await? {
        // Only the answer itself, once it is stored here, makes a question answered.
        receipts::advance(tx, receipt, state.min(ReceiptState::Acknowledged)).await?;
    }
    Ok(())
}

pub(super) async fn take_end(
    tx: &mut Tx<'_>,
    pair: &PairRecord,
    from: &Name,
    message: &Name,
    standing: Standing,
) -> Result<()> {
    for arrival in arrivals(tx, &pair.local(from), message).await? {
        if standing != Standing::Current
            && let Some(copy) = tx.get(arrival.seq).await?
        {
            mail::end(tx, copy, standing).await?;
        }
    }
    Ok(())
}

pub(super) async fn take_refusal(tx: &mut Tx<'_>, to: &SessionId, id: &MessageId) -> Result<()> {
    if let Some(receipt) = receipts::find(tx, to, id).await? {
        let receipt = ReceiptRecord { refused: true, ..receipt };
        tx.put(receipt.clone());
        receipts::settle(tx, receipt).await?;
        if let Some(MessageRecord {
            from: Some(from),
            reply_to: Some(question),
            phase: Some(Phase::Final),
            ..
        }) = mail::by_id(tx, id).await?
            && let Some(owed) = receipts::find(tx, &from.session, &question).await?
        {
            tx.put(ReceiptRecord { answer_refused: true, ..owed });
        }
    }
    Ok(())
}
