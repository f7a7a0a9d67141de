//! Delivery: who gets a message, and storing it together with their receipts.

use relay_protocol::*;

use crate::{
    Result,
    limits::seconds,
    machines::{scope::Occasion, wake::Urgency},
    records::{Mailbox, MemberRecord, MessageRecord, ReceiptRecord, Sender, SessionRecord, Timer},
    rules::{
        Actor, Deciding, Tx, pairs, receipts, selections, sessions,
        teams::{approvals, guards, scopes},
        timers, wakes,
    },
    view::Record,
};

/// A message from the relay itself, numbered but not yet stored.
pub(in crate::rules) fn draft(tx: &mut Tx<'_>, kind: MessageKind, text: String) -> MessageRecord {
    tx.ledger.last_message = tx.ledger.last_message.saturating_add(1);
    let seq = tx.ledger.last_message;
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
        sent_at: tx.now,
        expires_at: None,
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
    }
}

pub(in crate::rules) async fn draft_from(
    tx: &mut Tx<'_>,
    actor: &Actor,
    kind: MessageKind,
    text: String,
) -> Result<MessageRecord> {
    let own = tx.need_shared::<SessionRecord>(actor.own_id()?).await?;
    let (session, member, handle) = (own.id.clone(), own.member.clone(), own.handle.clone());
    let (hops, crossings) = next_hops(tx, actor).await?;
    let from = Some(Sender { session, member, handle, person: actor.verified });
    Ok(MessageRecord { from, hops, crossings, ..draft(tx, kind, text) })
}

/// The hops of whatever the caller sends next, and the crossings that have led to it.
pub(in crate::rules) async fn next_hops(tx: &mut Tx<'_>, actor: &Actor) -> Result<(u32, u32)> {
    if actor.verified {
        return Ok((0, 0));
    }
    let mailbox = receipts::mailbox(tx, actor.own_id()?).await?;
    Ok((mailbox.hops.saturating_add(1), mailbox.crossings))
}

pub(super) fn expire_after(message: &mut MessageRecord, ttl_seconds: Option<u32>) {
    message.expires_at = ttl_seconds.map(|ttl| message.sent_at + seconds(ttl));
}

pub(super) fn join_thread(message: &mut MessageRecord, earlier: &MessageRecord) {
    message.thread = Some(earlier.thread.as_ref().unwrap_or(&earlier.id).clone());
}

/// Sends a message to its addressees, or with none to the room.
pub(in crate::rules) async fn send(
    tx: &mut Tx<'_>,
    actor: &Actor,
    message: MessageRecord,
    to: &[Target],
    live: bool,
) -> Result<Sent> {
    let mut audience = Audience::new(actor, message);
    audience.address(tx, to, live, None).await?;
    audience.deliver(tx).await
}

/// One message, and its recipients so far.
pub(super) struct Audience<'a> {
    actor: &'a Actor,
    pub message: MessageRecord,
    sessions: Vec<SessionRecord>,
    skipped: u32,
}

impl<'a> Audience<'a> {
    pub(super) fn new(actor: &'a Actor, message: MessageRecord) -> Self {
        Self { actor, message, sessions: Vec::new(), skipped: 0 }
    }

    /// Adds the addressees, of whom one refusal fails the whole send; or, with none, the room.
    pub(super) async fn address(
        &mut self,
        tx: &mut Tx<'_>,
        to: &[Target],
        live: bool,
        replying_to: Option<&SessionId>,
    ) -> Result<()> {
        if to.is_empty() {
            self.message.room = true;
            let since = tx.now - seconds(tx.limits.offline_seconds);
            let mut present =
                sessions::recent(tx, SessionRecord::LIVE, Some(since)).await?.sessions;
            present.retain(|other| {
                other.stand_in.is_none()
                    && sessions::signs(tx, other).presence(tx.limits) != Presence::Offline
            });
            return Box::pin(self.widen(tx, present)).await;
        }
        for target in to {
            let session = selections::resolve(tx, self.actor, target, replying_to).await?;
            if live && !sessions::signs(tx, &session).is_live(tx.limits) {
                let message = format!("{} is not there; nothing was queued", session.handle);
                return Err(Error::new(ErrorCode::NotLive, message));
            }
            must_have_room(tx, &self.message, &session).await?;
            self.add(tx, session).await?;
        }
        Ok(())
    }

    /// Adds a recipient that scope allows and whose inbox can take it, if the guards agree.
    pub(super) async fn add(&mut self, tx: &mut Tx<'_>, session: SessionRecord) -> Result<()> {
        if !self.includes(&session.id) {
            if session.stand_in.is_some() {
                Box::pin(pairs::access::must_cross(tx, self.actor, &self.message, &session))
                    .await?;
            }
            guards::admit_to(tx, self.actor, &session).await?;
            self.sessions.push(session);
        }
        Ok(())
    }

    fn includes(&self, id: &SessionId) -> bool {
        self.sessions.iter().any(|session| session.id == *id)
    }

    /// Adds sessions that were not named. Those that cannot take the message are only counted.
    pub(super) async fn widen(
        &mut self,
        tx: &mut Tx<'_>,
        others: Vec<SessionRecord>,
    ) -> Result<()> {
        let reads = others.iter().take(tx.limits.room_recipients);
        tx.prefetch(reads.map(|other| Mailbox::at(&other.id)).collect::<Vec<_>>()).await?;
        let sender = self.actor.session(tx).await?;
        let occasion = Occasion { from_verified_person: self.actor.verified, reply: false };
        for other in others {
            if sender.id == other.id || self.includes(&other.id) {
                continue;
            }
            let added = self.sessions.len() < tx.limits.room_recipients
                && !other.is_closed()
                && scopes::decide(tx, &sender, &other, occasion)
                    .await
                    .is_ok_and(|verdict| verdict.passes())
                && must_have_room(tx, &self.message, &other).await.is_ok()
                && self.add(tx, other).await.is_ok();
            self.skipped += u32::from(!added);
        }
        Ok(())
    }

    pub(super) async fn deliver(self, tx: &mut Tx<'_>) -> Result<Sent> {
        let only_to_people =
            !self.message.room && !self.sessions.iter().any(SessionRecord::is_agent);
        guards::admit_message(tx, self.actor, &self.message, only_to_people).await?;
        let from_person = self.message.is_from_person() && !self.message.room;
        for recipient in self.sessions.iter().filter(|_| from_person) {
            Box::pin(pairs::access::unlock_named(tx, recipient, &self.message.text)).await?;
        }
        let mut sent = store(tx, self.message, &self.sessions).await?;
        for recipient in self.sessions.iter().filter(|_| from_person) {
            approvals::reset_prompts(tx, &recipient.id).await?;
        }
        sent.skipped = self.skipped;
        Ok(sent)
    }
}

pub(super) async fn must_have_room(
    tx: &mut Tx<'_>,
    message: &MessageRecord,
    recipient: &SessionRecord,
) -> Result<()> {
    let exempt = message.from.as_ref().is_none_or(|sender| sender.person);
    let pending = receipts::mailbox(tx, &recipient.id).await?.pending;
    if !exempt && pending >= tx.limits.pending_messages {
        let message = format!(
            "{} has {pending} messages pending and takes no more until it reads some",
            recipient.handle
        );
        return Err(Error::new(ErrorCode::Limit, message));
    }
    Ok(())
}

/// Stores a message with one queued receipt for each recipient. Every check has been made.
pub(in crate::rules) async fn store(
    tx: &mut Tx<'_>,
    mut message: MessageRecord,
    recipients: &[SessionRecord],
) -> Result<Sent> {
    let (message_id, from) = (message.id.clone(), message.sender().cloned());
    let urgency = message.urgency();
    let mut deliveries = Vec::with_capacity(recipients.len());
    for recipient in recipients {
        let signs = sessions::signs(tx, recipient);
        let (reach, state) = (signs.reach(tx.limits), ReceiptState::Queued);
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
        });
        message.to.push(recipient.id.clone());
        let (session_id, recent_activity) = (recipient.id.clone(), signs.is_recent(tx.limits));
        deliveries.push(make!(Delivery { session_id, state, reach, recent_activity }));
    }
    if let Some(sender) = &from {
        receipts::open_mailbox(tx, sender).await?;
    }
    if let Some(at) = message.expires_at {
        timers::set(tx, at, Timer::Message(message_id.clone()));
    }
    let (kind, to, room) = (message.kind, message.to.clone(), message.room);
    tx.emit(EventKind::MessageSent { message_id: message_id.clone(), kind, from, to, room });
    tx.put(message);
    for recipient in recipients.iter().filter(|_| urgency > Urgency::Quiet) {
        Box::pin(wakes::consider(tx, recipient)).await?;
    }
    Ok(make!(Sent { message_id, deliveries, skipped: 0, redacted: tx.redacted }))
}

/// Tells a session something in the relay's own name. Text that a peer wrote must be quoted.
pub(in crate::rules) async fn notify(
    tx: &mut Tx<'_>,
    to: &SessionId,
    text: String,
) -> Result<MessageId> {
    let recipient = tx.need(to).await?;
    let notice = draft(tx, MessageKind::Notice, text);
    Ok(store(tx, notice, &[recipient]).await?.message_id)
}

/// Tells a session what a person has decided, which wakes it as that person's own message would.
pub(in crate::rules) async fn notify_of_verdict(
    tx: &mut Tx<'_>,
    to: &SessionId,
    text: String,
) -> Result<()> {
    let recipient = tx.need(to).await?;
    let notice = MessageRecord { verdict: true, ..draft(tx, MessageKind::Notice, text) };
    store(tx, notice, &[recipient]).await.map(drop)
}

/// Boxed by name, since a notice can raise a wake and a wake can raise a notice.
pub(in crate::rules) fn notify_owner<'a>(tx: &'a mut Tx<'_>, text: String) -> Deciding<'a, ()> {
    Box::pin(async move {
        let owner: MemberRecord = tx.need(&MemberId::owner()).await?;
        notify(tx, &owner.session, text).await.map(drop)
    })
}
