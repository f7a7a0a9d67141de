//! The one door for mail: who gets a message, and who is charged for it.
//!
//! Storing a message takes an [`Admitted`], and only this file can make one.

use relay_protocol::{Error, ErrorCode, SessionId, Target};

use super::{
    rate_limits, receipts,
    records::{Mailbox, MessageRecord},
};
use crate::{
    Result,
    features::{
        discovery::selections, scopes, scopes::machine::Occasion, seams, sessions,
        sessions::records::SessionRecord, usage,
    },
    frame::{Actor, OrSkip, Tx, guard},
    host::Action,
    view::Record,
};

/// A message that may be stored for these recipients.
pub(crate) struct Admitted {
    message: MessageRecord,
    recipients: Vec<SessionRecord>,
    payer: Payer,
}

/// Who is charged for a message.
#[derive(Clone, Debug)]
pub(crate) enum Payer {
    /// The rate limits of this session have counted it.
    Session(SessionId),
    Exempt(Exemption),
}

/// Why the relay may store a message of its own that no rate limit counts. Each says what bounds it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Exemption {
    /// A question expires once, and its asker was charged for it.
    Expiry,
    /// A task ends once, and its coordinator was charged for the offer.
    TaskEnd,
    /// A schedule's setter was charged for it, and each of its prompts replaces the last.
    Schedule,
    /// A job ends once for each take or decision, and its author and its taker were charged.
    Job,
    /// A hold ends once, and its holder took it.
    Hold,
    /// The recipient's take found nothing, and it is told once for that.
    ReadyJob,
    /// The host, or a person, has stepped in.
    Overseer,
    /// Someone awaits confirmation, which is told only while few do.
    Joining,
    /// A person has decided something.
    Verdict,
    /// The recipient has lapsed, which happens once until it comes back.
    Lapse,
    /// A budget has run out, which is told once until it recovers.
    Budget,
    /// The recipient subscribed, and events join the notice that it has yet to read.
    Subscription,
    /// A paired relay's word to a session that has dealt with it, within the inbox's cap.
    PairedRelay,
}

impl Admitted {
    /// A message for one recipient that the rule has already chosen, charged to the caller. The
    /// host has no rate limits.
    pub(crate) async fn charged(
        tx: &mut Tx<'_>,
        actor: &Actor,
        message: MessageRecord,
        to: SessionRecord,
    ) -> Result<Self> {
        if actor.is_host() {
            return Ok(Self::exempt(message, to, Exemption::Overseer));
        }
        let mut audience = Audience::new(actor, message);
        audience.add(tx, to).await?;
        audience.admit(tx).await
    }

    /// A notice of what `cause` did, charged to it. There is none if it has spent its limit, since
    /// what it did cannot be refused.
    pub(crate) async fn caused(
        tx: &mut Tx<'_>,
        cause: &SessionId,
        message: MessageRecord,
        to: SessionRecord,
    ) -> Result<Option<Self>> {
        let allowed = rate_limits::charge_cause(tx, cause, &to.id).await?;
        let payer = Payer::Session(cause.clone());
        Ok(allowed.then(|| Self { message, recipients: vec![to], payer }))
    }

    /// A message of the relay's own, for one recipient.
    pub(crate) fn exempt(message: MessageRecord, to: SessionRecord, reason: Exemption) -> Self {
        Self { message, recipients: vec![to], payer: Payer::Exempt(reason) }
    }

    pub(super) fn into_parts(self) -> (MessageRecord, Vec<SessionRecord>, Payer) {
        (self.message, self.recipients, self.payer)
    }
}

/// A caller's message, and its recipients so far.
pub(crate) struct Audience<'a> {
    actor: &'a Actor,
    pub message: MessageRecord,
    sessions: Vec<SessionRecord>,
    /// How many that were not named could not take it.
    pub skipped: u32,
}

impl<'a> Audience<'a> {
    pub(crate) fn new(actor: &'a Actor, message: MessageRecord) -> Self {
        Self { actor, message, sessions: Vec::new(), skipped: 0 }
    }

    /// Adds the addressees, of whom one refusal fails the whole send; or, with none, the room.
    pub(super) async fn address(
        &mut self,
        tx: &mut Tx<'_>,
        to: &[Target],
        addressees: Addressees,
        replying_to: Option<&SessionId>,
    ) -> Result<()> {
        if to.is_empty() {
            return Box::pin(self.address_room(tx)).await;
        }
        for target in to {
            let session = selections::resolve(tx, self.actor, target, replying_to).await?;
            if addressees == Addressees::Live && !sessions::signs(tx, &session).is_live(tx.limits) {
                let message = format!("{} is not there; nothing was queued", session.handle);
                return Err(Error::new(ErrorCode::NotLive, message));
            }
            must_have_room(tx, self.actor, &session).await?;
            self.add(tx, session).await?;
        }
        Ok(())
    }

    async fn address_room(&mut self, tx: &mut Tx<'_>) -> Result<()> {
        // Before the room is read, so that a refusal is cheap.
        rate_limits::must_have_fan_out_left(tx, self.actor).await?;
        self.message.room = true;
        let mut present = sessions::present(tx).await?;
        present.retain(|other| !other.is_remote());
        self.widen(tx, present).await
    }

    /// Adds a recipient that scope allows and whose inbox can take it, if the rate limits agree.
    pub(super) async fn add(&mut self, tx: &mut Tx<'_>, session: SessionRecord) -> Result<()> {
        if !self.includes(&session.id) {
            seams::charge_for_recipient(tx, self.actor, &self.message, &session).await?;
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
            let is_wanted = self.sessions.len() < tx.limits.room_recipients
                && !other.is_closed()
                && scopes::may_reach(tx, &sender, &other, occasion).await.or_skip()?;
            // A full inbox or a rate limit refuses only this recipient.
            let is_added = is_wanted
                && must_have_room(tx, self.actor, &other).await.is_ok()
                && self.add(tx, other).await.is_ok();
            self.skipped += u32::from(!is_added);
        }
        Ok(())
    }

    /// Charges the caller for the message as a whole.
    pub(super) async fn admit(self, tx: &mut Tx<'_>) -> Result<Admitted> {
        propose(tx, self.actor, &self.message, &self.sessions).await?;
        usage::must_have_room_for(tx, &self.message)?;
        rate_limits::charge_for_message(tx, self.actor, &self.message, &self.sessions).await?;
        let payer = Payer::Session(self.actor.own_id()?.clone());
        Ok(Admitted { message: self.message, recipients: self.sessions, payer })
    }
}

/// Puts a message to the host's guard.
pub(crate) async fn propose(
    tx: &mut Tx<'_>,
    actor: &Actor,
    message: &MessageRecord,
    to: &[SessionRecord],
) -> Result<()> {
    let MessageRecord { kind, subject, text, data, .. } = message;
    let action =
        Action::Message { kind: *kind, subject: subject.as_deref(), text, data: data.as_ref() };
    guard::ask(tx, actor.session_id(), to, action).await
}

/// Which addressees a message may go to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Addressees {
    Any,
    /// Only those that are there now.
    Live,
}

impl Addressees {
    pub(super) fn of(live: bool) -> Self {
        if live { Self::Live } else { Self::Any }
    }
}

/// Charges the caller now for a message that the relay will store later, as [`Exemption`].
pub(crate) async fn charge_ahead(tx: &mut Tx<'_>, actor: &Actor, to: &SessionRecord) -> Result<()> {
    must_have_room(tx, actor, to).await?;
    rate_limits::charge_ahead(tx, actor, to).await
}

/// Refuses an agent whose recipient has a full inbox.
pub(crate) async fn must_have_room(
    tx: &mut Tx<'_>,
    actor: &Actor,
    recipient: &SessionRecord,
) -> Result<()> {
    let pending = receipts::mailbox(tx, &recipient.id).await?.pending;
    if !actor.verified && pending >= tx.limits.pending_messages {
        let message = format!(
            "{} has {pending} messages pending and takes no more until it reads some",
            recipient.handle
        );
        return Err(Error::new(ErrorCode::Limit, message));
    }
    Ok(())
}
