//! Filling one page of mail, and what showing it does to its receipts.

use relay_protocol::{Inbox, Message, ReceiptState, SessionId, TaskBrief};

use crate::{
    Result,
    features::{
        mail,
        mail::{
            receipts,
            records::{MessageRecord, ReceiptRecord},
        },
        tasks,
    },
    frame::{OrSkip, PAGE, Tx},
    text::{count, json_bytes, one_line},
    view::Record,
};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reading {
    /// Whole texts.
    Whole,
    /// Whole texts, and no receipt moves.
    Peek,
    /// Whole texts for new mail and one line for the rest, so that each costs its tokens once.
    Attached,
    /// Only new mail.
    New,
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
        inbox.pending = receipts::mailbox(tx, reader).await?.pending;
        (inbox.tasks, inbox.damaged) = tasks::briefs(tx, reader).await?;
        let budget = tx.limits.inbox_bytes.saturating_sub(mail::ENVELOPE_BYTES);
        let budget = budget.saturating_sub(fit_tasks(&mut inbox.tasks, budget / 2));
        Ok(Self { inbox, reader: reader.clone(), reading, budget, spent: 0 })
    }

    /// The message as the reader sees it. One that cannot be read is named instead.
    pub(super) async fn load(
        &mut self,
        tx: &mut Tx<'_>,
        seq: u64,
        receipt: Option<&ReceiptRecord>,
    ) -> Result<Option<Message>> {
        if let Some(message) = tx.get::<MessageRecord>(seq).await.or_skip()? {
            return mail::message_view(tx, message, vec![self.reader.clone()]).await.map(Some);
        }
        let name = receipt.map_or_else(|| format!("messages/{seq}"), |r| r.message.to_string());
        self.inbox.damaged.push(name);
        // It leaves the front of the queue, or it would end every wait at once.
        if self.reading != Reading::Peek
            && let Some(receipt) = receipt
        {
            receipts::advance(tx, receipt.clone(), ReceiptState::Offered).await?;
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
            mail::cut(&mut message, line);
        }
        let bytes = mail::fit(&mut message, self.budget);
        if self.spent + bytes > self.budget && !self.inbox.messages.is_empty() {
            return Ok(false);
        }
        self.spent += bytes;
        if self.reading != Reading::Peek
            && let Some(receipt) = receipt
        {
            let state =
                if message.truncated { ReceiptState::Offered } else { ReceiptState::Retrieved };
            receipts::advance(tx, receipt, state).await?;
        }
        self.inbox.messages.push(message);
        Ok(true)
    }

    /// The first pending receipts that are `wanted`: more than a page, so that damage cannot fill it.
    pub(super) async fn pending(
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
            found = tx.scan_all(first(PAGE)).await?;
        }
        found.records.retain(wanted);
        self.inbox.damaged.extend(found.damaged);
        let reads: Vec<_> =
            found.records.iter().take(page).map(|r| MessageRecord::at(r.seq)).collect();
        tx.prefetch(reads).await?;
        Ok(found.records)
    }

    pub(super) fn finish(mut self) -> Inbox {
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
