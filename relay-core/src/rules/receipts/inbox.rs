//! The inbox: bounded pages of what is pending, and what showing them does to their receipts.

use relay_protocol::*;

use super::{advance, history, mailbox, message_view};
use crate::{
    Result,
    limits::seconds,
    port::Access,
    records::{Fence, MessageRecord, ReceiptRecord, SessionRecord},
    render,
    rules::{Actor, Input, Rule, Tx, coordination, selections, sessions, settings, wakes},
    text::{count, first_bytes, first_chars, json_bytes, one_line},
    view::Record,
};

/// What the keys around the messages take of an inbox's bytes.
const ENVELOPE_BYTES: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reading {
    /// Whole texts.
    Whole,
    /// Whole texts, and no receipt moves.
    Peek,
    /// Whole texts for new mail and one line for the rest, so that each costs its tokens once.
    Attached,
}

/// Fills one page of mail within its budgets.
pub(super) struct Pager {
    pub inbox: Inbox,
    reader: SessionId,
    reading: Reading,
    budget: usize,
    spent: usize,
}

impl Pager {
    pub(super) async fn new(tx: &mut Tx<'_>, reader: &SessionId, reading: Reading) -> Result<Self> {
        let mut inbox = Inbox::default();
        inbox.pending = mailbox(tx, reader).await?.pending;
        (inbox.tasks, inbox.damaged) = coordination::briefs(tx, reader).await?;
        let budget = tx.limits.inbox_bytes.saturating_sub(ENVELOPE_BYTES);
        let budget = budget.saturating_sub(fit_tasks(&mut inbox.tasks, budget / 2));
        Ok(Self { inbox, reader: reader.clone(), reading, budget, spent: 0 })
    }

    /// The message as the reader sees it. One that cannot be read is named instead.
    async fn load(
        &mut self,
        tx: &mut Tx<'_>,
        seq: u64,
        receipt: Option<&ReceiptRecord>,
    ) -> Result<Option<Message>> {
        if let Ok(message) = tx.need::<MessageRecord>(seq).await {
            return message_view(tx, message, vec![self.reader.clone()]).await.map(Some);
        }
        let name = receipt.map_or_else(|| format!("messages/{seq}"), |r| r.message.to_string());
        self.inbox.damaged.push(name);
        // It leaves the front of the queue, or it would end every wait at once.
        if let Some(receipt) = receipt.filter(|_| self.reading != Reading::Peek) {
            advance(tx, receipt.clone(), ReceiptState::Offered).await?;
        }
        Ok(None)
    }

    /// Adds a message and moves its receipt, or returns false if the page is full.
    pub(super) async fn add(
        &mut self,
        tx: &mut Tx<'_>,
        seq: u64,
        receipt: Option<ReceiptRecord>,
    ) -> Result<bool> {
        if self.inbox.messages.len() >= tx.limits.inbox_messages {
            return Ok(false);
        }
        let Some(mut message) = self.load(tx, seq, receipt.as_ref()).await? else {
            return Ok(true);
        };
        let seen = receipt.as_ref().is_some_and(|r| r.state >= ReceiptState::Retrieved);
        if seen && self.reading == Reading::Attached {
            let line = one_line(&message.text, 120);
            cut(&mut message, line);
        }
        let mut bytes = json_bytes(&message) + 1;
        if bytes > self.budget {
            // An escape can make a byte six, so even then this much leaves room for others.
            let start = first_bytes(&message.text, self.budget / 12).to_owned();
            cut(&mut message, start);
            bytes = json_bytes(&message) + 1;
        }
        if self.spent + bytes > self.budget && !self.inbox.messages.is_empty() {
            return Ok(false);
        }
        self.spent += bytes;
        if let Some(receipt) = receipt.filter(|_| self.reading != Reading::Peek) {
            let state =
                if message.truncated { ReceiptState::Offered } else { ReceiptState::Retrieved };
            advance(tx, receipt, state).await?;
        }
        self.inbox.messages.push(message);
        Ok(true)
    }

    /// The first pending receipts that are `wanted`: more than a page, so that damage cannot fill it.
    async fn pending(
        &mut self,
        tx: &mut Tx<'_>,
        page: usize,
        wanted: impl Fn(&ReceiptRecord) -> bool,
    ) -> Result<Vec<ReceiptRecord>> {
        if self.inbox.pending == 0 {
            return Ok(Vec::new());
        }
        let first = |size| ReceiptRecord::by(ReceiptRecord::PENDING, &self.reader, size);
        let mut found = tx.scan(first(2 * tx.limits.inbox_messages)).await?;
        if found.next.is_some() && found.records.iter().filter(|r| wanted(r)).count() < page {
            found = tx.scan(first(tx.limits.scan)).await?;
        }
        found.records.retain(wanted);
        self.inbox.damaged.extend(found.damaged);
        let reads: Vec<_> =
            found.records.iter().take(page).map(|r| MessageRecord::at(r.seq)).collect();
        tx.prefetch(reads).await?;
        Ok(found.records)
    }

    fn finish(mut self) -> Inbox {
        let listed = count(self.inbox.messages.len() + self.inbox.damaged.len());
        self.inbox.omitted = self.inbox.pending.saturating_sub(listed);
        self.inbox.has_more = self.inbox.omitted > 0;
        self.inbox
    }
}

/// Cuts objectives until the tasks fit in `bytes`, so that they leave room for mail. Returns their size.
fn fit_tasks(tasks: &mut [TaskBrief], bytes: usize) -> usize {
    let mut chars = 200;
    while json_bytes(&tasks) > bytes && chars > 0 {
        chars /= 2;
        tasks.iter_mut().for_each(|task| task.objective = one_line(&task.objective, chars));
    }
    json_bytes(&tasks)
}

fn cut(message: &mut Message, text: String) {
    message.truncated |= text != message.text || !message.artifacts.is_empty();
    message.text = text;
    message.artifacts.clear();
}

async fn pending_page(tx: &mut Tx<'_>, reader: &SessionId, reading: Reading) -> Result<Inbox> {
    let mut pager = Pager::new(tx, reader, reading).await?;
    for receipt in pager.pending(tx, tx.limits.inbox_messages, |_| true).await? {
        if !pager.add(tx, receipt.seq, Some(receipt)).await? {
            break;
        }
    }
    Ok(pager.finish())
}

/// The inbox that goes with another call's result. A dead generation's retry gets none.
pub(in crate::rules) async fn attached_inbox(
    tx: &mut Tx<'_>,
    fence: &Fence,
) -> Result<Option<Inbox>> {
    let current = |session: &SessionRecord| session.fence() == *fence && !session.is_closed();
    if tx.get(&fence.session).await?.filter(current).is_none() {
        return Ok(None);
    }
    pending_page(tx, &fence.session, Reading::Attached).await.map(Some)
}

async fn bind_late(tx: &mut Tx<'_>, session: &mut SessionRecord, native_id: &str) -> Result<()> {
    let conversation = Open::new(&session.harness, native_id);
    let taken = sessions::bound(tx, &session.member, &conversation).await?.is_some();
    if taken || session.native_id.is_some() || !session.is_agent() {
        let message =
            "the session or that conversation is already bound; hand over to move a session";
        return Err(Error::new(ErrorCode::Conflict, message));
    }
    session.native_id = Some(native_id.to_owned());
    sessions::bind(tx, session);
    tx.put(session.clone());
    Ok(())
}

impl Rule for Check {
    const ACCESS: Access = Access::Read;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.optional("task", &mut self.focus, input.limits.focus_chars)?;
        input.ids("native_session_id", &self.native_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Checked> {
        let mut session = actor.session(tx).await?;
        if let Some(id) =
            self.native_id.as_ref().filter(|&id| session.native_id.as_ref() != Some(id))
        {
            bind_late(tx, &mut session, id).await?;
        }
        if let Some(focus) = self.focus.as_ref().filter(|&focus| *focus != session.focus) {
            session.focus.clone_from(focus);
            tx.emit(EventKind::SessionUpdated { session_id: session.id.clone() });
            tx.put(session.clone());
        }
        let reading = if self.peek { Reading::Peek } else { Reading::Whole };
        let inbox = match self.after {
            Some(cursor) => history::incoming(tx, actor, cursor, reading).await?,
            None => pending_page(tx, &session.id, reading).await?,
        };
        let selections = selections::of(tx, &session).await?;
        let (session_id, focus) = (session.id, session.focus);
        Ok(make!(Checked { session_id, focus, selections, inbox, redacted: tx.redacted }))
    }
}

impl Rule for NextTurn {
    const ACCESS: Access = Access::Read;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.range("max_bytes", self.max_bytes, 1_000..=1_000_000)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Inbox> {
        let limits = tx.limits;
        let mut pager = Pager::new(tx, actor.own_id()?, Reading::Whole).await?;
        if pager.inbox.pending > 0 && settings::current(tx).await?.pause.is_some() {
            return Ok(pager.finish());
        }
        let budget = self.max_bytes.map_or(limits.inbox_bytes, |bytes| bytes as usize);
        let mut left = budget.saturating_sub(render::FRAME_BYTES);
        let now = tx.now;
        let due = |receipt: &ReceiptRecord| {
            let last_shown = receipt.reminded_at.unwrap_or(receipt.at).max(receipt.at);
            let overdue = now.since(last_shown) >= seconds(limits.reminder_seconds);
            receipt.state == ReceiptState::Queued
                || receipt.duty.is_owed() && (overdue || !self.mid_turn)
        };
        for mut receipt in pager.pending(tx, limits.turn_messages, due).await? {
            let is_new = receipt.state == ReceiptState::Queued;
            let Some(mut message) = pager.load(tx, receipt.seq, Some(&receipt)).await? else {
                continue;
            };
            let first = pager.inbox.messages.is_empty();
            let bytes = shorten(
                &mut message,
                if is_new { limits.turn_chars } else { 120 },
                first.then_some(left),
            );
            if bytes > left && !first || pager.inbox.messages.len() >= limits.turn_messages {
                break;
            }
            left = left.saturating_sub(bytes);
            pager.inbox.messages.push(message);
            if is_new {
                advance(tx, receipt, ReceiptState::Offered).await?;
            } else {
                receipt.reminded_at = Some(tx.now);
                tx.put(receipt);
            }
        }
        if !pager.inbox.messages.is_empty() {
            wakes::spend_request(tx).await?;
        }
        Ok(pager.finish())
    }
}

/// Cuts a message to `chars`, and further until it renders within `bytes`. Returns its size.
fn shorten(message: &mut Message, mut chars: usize, bytes: Option<usize>) -> usize {
    loop {
        let start = first_chars(&message.text, chars);
        if start.len() < message.text.len() || chars == 0 {
            let start = start.to_owned();
            cut(message, start);
        }
        let size = render::message(message).len() + 1;
        if chars == 0 || bytes.is_none_or(|bytes| size <= bytes) {
            return size;
        }
        chars /= 2;
        // Escaped, a subject or a list of rivals can be too long on its own.
        if let Some(subject) = &mut message.subject {
            subject.truncate(first_chars(subject, chars).len());
        }
        message.conflicts_with.truncate(chars.max(1));
    }
}
