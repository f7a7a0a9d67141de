//! Addressed messages and their receipts.

use relay_core::{
    Acknowledge, Answer, Ask, Check,
    ErrorCode::{self, Conflict, Forbidden, Invalid, Limit, NotFound},
    MessageId, MessageKind as Kind, Phase, Post, ReadMessage,
    ReceiptState::{self, Acknowledged, Answered, Offered, Queued, Retrieved},
    Standing, Target, Timestamp, Withdraw,
};
use serde_json::{Value, json};

use super::{Model, Name, Now, Outcome};

#[derive(Clone, Hash)]
pub(super) struct Message {
    name: Name,
    kind: Kind,
    from: Option<Name>,
    /// `None` where the relay words or redacts it.
    text: Option<Name>,
    /// Whether it stays in the inbox once it has been read.
    sticky: bool,
    standing: Standing,
    pub expires_at: Option<Timestamp>,
    /// The resources whose claims it says have run out.
    expiries: Vec<Name>,
    receipts: Vec<Receipt>,
}

#[derive(Clone, Hash)]
struct Receipt {
    session: Name,
    state: ReceiptState,
    replied: bool,
}

impl Message {
    pub(super) fn new(name: Name, kind: Kind, from: Option<&Name>, text: Option<&str>) -> Self {
        let text = text.filter(|text| !text.contains("rly_")).map(Name::from);
        let from = from.cloned();
        let sticky = !matches!(kind, Kind::Note | Kind::Prompt);
        let standing = Standing::Current;
        Self {
            name,
            kind,
            from,
            text,
            sticky,
            standing,
            expires_at: None,
            expiries: Vec::new(),
            receipts: Vec::new(),
        }
    }

    fn receipt(&mut self, session: &Name) -> Option<&mut Receipt> {
        self.receipts.iter_mut().find(|receipt| receipt.session == *session)
    }

    fn advance(&mut self, session: &Name, to: ReceiptState) -> Option<ReceiptState> {
        let receipt = self.receipt(session)?;
        receipt.state = receipt.state.max(to);
        Some(receipt.state)
    }

    /// The state of a session's receipt, while the message is in its inbox.
    fn pending(&self, session: &Name) -> Option<ReceiptState> {
        let state = self.receipts.iter().find(|receipt| receipt.session == *session)?.state;
        let leaves_at = if self.sticky { Acknowledged } else { Retrieved };
        (self.standing == Standing::Current && state < leaves_at).then_some(state)
    }

    fn is_answered(&self) -> bool {
        self.receipts.iter().all(|receipt| receipt.state == Answered)
    }

    fn end(&mut self, standing: Standing) {
        if self.standing == Standing::Current {
            self.standing = standing;
            self.expires_at = None;
        }
    }

    fn view(&self) -> Value {
        let mut view = json!({"id": self.name, "kind": self.kind, "from_session_id": self.from});
        if let Some(text) = &self.text {
            view["text"] = json!(text);
        }
        view
    }

    /// As its sender or the host sees it, or as `reader` does.
    fn status(&self, reader: Option<&Name>) -> Value {
        let whole = reader.is_none() || reader == self.from.as_ref();
        let shown =
            self.receipts.iter().filter(|receipt| whole || Some(&receipt.session) == reader);
        let receipts =
            shown.map(|receipt| json!({"session_id": receipt.session, "state": receipt.state}));
        let mut message = self.view();
        message["status"] = json!(Some(self.standing).filter(|&s| s != Standing::Current));
        json!({"message": message, "receipts": receipts.collect::<Vec<_>>()})
    }
}

impl Model {
    pub(super) fn deliver(&mut self, mut message: Message, to: Vec<Name>) -> Outcome {
        for session in to.iter().chain(&message.from) {
            self.sessions.get(session)?.has_history = true;
        }
        let receipts = to.iter().map(|session| json!({"session_id": session, "state": Queued}));
        let sent = json!({"event_id": message.name, "receipts": receipts.collect::<Vec<_>>()});
        let queued = |session| Receipt { session, state: Queued, replied: false };
        message.receipts = to.into_iter().map(queued).collect();
        self.messages.push(message);
        Ok(sent)
    }

    /// A session's inbox in its order, as places in the list of messages.
    fn inbox(&self, own: &Name) -> Vec<usize> {
        let pending = self.messages.iter().enumerate();
        let mut pending: Vec<_> =
            pending.filter_map(|(at, m)| Some((m.pending(own)?, at))).collect();
        pending.sort();
        pending.into_iter().map(|(_, at)| at).collect()
    }

    pub(super) fn must_have_room(&self, session: &Name, now: &Now<'_>) -> Result<(), ErrorCode> {
        if self.inbox(session).len() < now.limits.pending_messages as usize {
            Ok(())
        } else {
            Err(Limit)
        }
    }

    fn send(&mut self, own: &Name, message: Message, to: &[Target], now: &Now<'_>) -> Outcome {
        let mut recipients = Vec::new();
        for target in to {
            let recipient = self.addressee(own, target)?;
            self.must_have_room(&recipient, now)?;
            if !recipients.contains(&recipient) {
                self.charge(own, &recipient, now)?;
                recipients.push(recipient);
            }
        }
        self.deliver(message, recipients)
    }

    pub(super) fn ask(&mut self, own: &Name, ask: &Ask, now: &Now<'_>) -> Outcome {
        let mut message =
            Message::new(now.name('m'), Kind::Question, Some(own), Some(&ask.question));
        message.expires_at = ask.ttl_seconds.map(|ttl| now.after(ttl));
        self.send(own, message, std::slice::from_ref(&ask.to), now)
    }

    pub(super) fn post(&mut self, own: &Name, post: &Post, now: &Now<'_>) -> Outcome {
        let mut message = Message::new(now.name('m'), post.kind, Some(own), Some(&post.text));
        message.expires_at = post.ttl_seconds.map(|ttl| now.after(ttl));
        self.send(own, message, &post.to, now)
    }

    /// A message that `reader` sent or received. The host reads any.
    fn message(
        &mut self,
        reader: Option<&Name>,
        id: &MessageId,
    ) -> Result<&mut Message, ErrorCode> {
        let name = self.names.of(id);
        let message =
            self.messages.iter_mut().find(|message| message.name == name).ok_or(NotFound)?;
        let may_see = reader
            .is_none_or(|own| message.from.as_ref() == Some(own) || message.receipt(own).is_some());
        if may_see { Ok(message) } else { Err(NotFound) }
    }

    fn question(&mut self, own: &Name, id: &MessageId) -> Result<&mut Message, ErrorCode> {
        Some(self.message(Some(own), id)?).filter(|m| m.kind == Kind::Question).ok_or(Invalid)
    }

    pub(super) fn answer(&mut self, own: &Name, answer: &Answer, now: &Now<'_>) -> Outcome {
        let question = self.question(own, &answer.question_id)?;
        let asker = question.from.clone().ok_or(Forbidden)?;
        let standing = question.standing;
        let receipt = question.receipt(own).ok_or(Forbidden)?;
        if receipt.state == Answered || standing != Standing::Current {
            return Err(Conflict);
        }
        // A first reply gets in however full the inbox is.
        if receipt.replied {
            self.must_have_room(&asker, now)?;
        }
        self.charge(own, &asker, now)?;
        let receipt = self.question(own, &answer.question_id)?.receipt(own).ok_or(Forbidden)?;
        receipt.state = if answer.phase == Phase::Progress { Acknowledged } else { Answered };
        receipt.replied = true;
        let message = Message::new(now.name('m'), Kind::Answer, Some(own), Some(&answer.answer));
        self.deliver(message, vec![asker])
    }

    pub(super) fn withdraw(&mut self, own: &Name, withdraw: &Withdraw) -> Outcome {
        let question = self.question(own, &withdraw.message_id)?;
        if question.from.as_ref() != Some(own) {
            return Err(Forbidden);
        }
        if question.is_answered() {
            return Err(Conflict);
        }
        question.end(Standing::Withdrawn);
        Ok(question.status(Some(own)))
    }

    pub(super) fn expire_message(&mut self, at: usize) {
        let message = &mut self.messages[at];
        message.expires_at = None;
        if message.kind == Kind::Question && message.is_answered() {
            return;
        }
        message.end(Standing::Expired);
        if let (Kind::Question, Some(asker)) = (message.kind, message.from.clone()) {
            let name = format!("{}.expired", message.name).into();
            self.notify(name, asker);
        }
    }

    /// One note tells of every claim that runs out before it is shown, or before a wake covers it.
    pub(super) fn tell_of_expiry(
        &mut self,
        name: Name,
        holder: Name,
        resource: Name,
        now: &Now<'_>,
    ) {
        let may_be_covered = self.sessions.get(&holder).is_ok_and(|session| session.has_held_waker);
        let latest = self
            .messages
            .iter_mut()
            .rfind(|it| !it.expiries.is_empty() && it.pending(&holder).is_some());
        match latest {
            Some(note)
                if note.pending(&holder) == Some(Queued) && !(may_be_covered && now.either()) =>
            {
                note.expiries.push(resource);
            }
            _ => {
                let note = Message {
                    expiries: vec![resource],
                    ..Message::new(name, Kind::Note, None, None)
                };
                self.deliver_notice(note, holder);
            }
        }
    }

    /// A session has claimed a resource again, so that the news of its loss goes.
    pub(super) fn take_back_expiry(&mut self, holder: &Name, resource: &Name) {
        let is_about_it =
            |it: &&mut Message| it.expiries.contains(resource) && it.pending(holder).is_some();
        for note in self.messages.iter_mut().filter(is_about_it) {
            note.expiries.retain(|other| other != resource);
            if note.expiries.is_empty() {
                note.end(Standing::Withdrawn);
            }
        }
    }

    /// Sends a notice that leaves the inbox once it is read.
    pub(super) fn notify(&mut self, name: Name, to: Name) {
        let notice = Message { sticky: false, ..Message::new(name, Kind::Notice, None, None) };
        self.deliver_notice(notice, to);
    }

    /// Sends a task's notice, which stays until it is acknowledged or superseded.
    pub(super) fn notify_of_task(&mut self, name: Name, to: Name) {
        self.deliver_notice(Message::new(name, Kind::Notice, None, None), to);
    }

    fn deliver_notice(&mut self, notice: Message, to: Name) {
        // Sessions are never removed from a workspace that has mail.
        _ = self.deliver(notice, vec![to]);
    }

    pub(super) fn acknowledge_notice(&mut self, name: &Name, reader: &Name) {
        for notice in self.messages.iter_mut().filter(|message| message.name == *name) {
            notice.advance(reader, Acknowledged);
        }
    }

    pub(super) fn supersede_notice(&mut self, name: &Name, reader: &Name) {
        for notice in self.messages.iter_mut().filter(|message| message.name == *name) {
            if notice.pending(reader).is_some() {
                notice.end(Standing::Superseded);
            }
        }
    }

    fn page(&mut self, own: &Name, shown: &[usize], to: ReceiptState) -> Value {
        let pending = self.inbox(own).len();
        let show = |&at: &usize| {
            self.messages[at].advance(own, to);
            self.messages[at].view()
        };
        let messages: Vec<_> = shown.iter().map(show).collect();
        json!({"messages": messages, "pending": pending, "coordination_tasks": self.active_tasks(own)})
    }

    pub(super) fn check(&mut self, own: &Name, check: &Check, now: &Now<'_>) -> Outcome {
        let mut shown = self.inbox(own);
        shown.truncate(now.limits.inbox_messages);
        let inbox = self.page(own, &shown, if check.peek { Queued } else { Retrieved });
        Ok(json!({"session_id": own, "selections": self.selections(own), "inbox": inbox}))
    }

    pub(super) fn next_turn(&mut self, own: &Name, now: &Now<'_>) -> Outcome {
        let mut shown = self.inbox(own);
        let message = |at: usize| &self.messages[at];
        shown.retain(|&at| {
            message(at).pending(own) == Some(Queued) || message(at).kind == Kind::Question
        });
        shown.truncate(now.limits.turn_messages);
        Ok(self.page(own, &shown, Offered))
    }

    pub(super) fn acknowledge(&mut self, own: &Name, acknowledge: &Acknowledge) -> Outcome {
        let mut receipts = Vec::new();
        for id in &acknowledge.message_ids {
            let state = self.message(Some(own), id)?.advance(own, Acknowledged).ok_or(NotFound)?;
            receipts.push(json!({"state": state}));
        }
        Ok(json!({"receipts": receipts}))
    }

    pub(super) fn read_message(&mut self, reader: Option<&Name>, read: &ReadMessage) -> Outcome {
        let message = self.message(reader, &read.message_id)?;
        reader.filter(|_| !read.peek).and_then(|own| message.advance(own, Retrieved));
        Ok(message.status(reader))
    }

    pub(super) fn withdraw_if_pending(&mut self, name: &Name, reader: &Name) {
        let is_it = |m: &&mut Message| m.name == *name && m.pending(reader).is_some();
        self.messages.iter_mut().filter(is_it).for_each(|it| it.end(Standing::Withdrawn));
    }

    pub(super) fn is_queued(&self, name: &Name, reader: &Name) -> bool {
        self.messages.iter().any(|m| m.name == *name && m.pending(reader) == Some(Queued))
    }

    pub(super) fn poll(&self, own: &Name) -> Outcome {
        let has_mail = self.messages.iter().any(|message| message.pending(own) == Some(Queued));
        Ok(json!({"timed_out": !has_mail}))
    }
}
