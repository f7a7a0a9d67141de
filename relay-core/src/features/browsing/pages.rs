//! Filling one page with whole messages.

use std::collections::BTreeMap;

use relay_protocol::{BrowseInbox, MessageEntries, MessageEntry, SessionId, make};

use crate::{
    Result,
    features::{
        discovery, mail,
        mail::{
            Visibility,
            machine::Duty,
            records::{MessageRecord, ReceiptRecord},
        },
        sessions::records::SessionRecord,
    },
    frame::{Actor, Input, OrSkip, PAGE, Rule, Tx},
    port::Access,
    text::{count, json_bytes, one_line},
    view::Record,
};

const PAGE_BYTES: usize = 256 << 10;
const QUESTION_CHARS: usize = 200;

pub(super) fn admit_limit(input: &Input<'_>, limit: Option<u32>) -> Result<()> {
    input.range("limit", limit, 1..=100)
}

pub(super) fn page_size(limit: Option<u32>) -> usize {
    limit.unwrap_or(20) as usize
}

pub(super) struct MessageList {
    entries: Vec<MessageEntry>,
    names: BTreeMap<SessionId, String>,
    limit: usize,
    bytes: usize,
}

impl MessageList {
    pub(super) fn new(limit: Option<u32>) -> Self {
        Self { entries: Vec::new(), names: BTreeMap::new(), limit: page_size(limit), bytes: 0 }
    }

    pub(super) fn is_full(&self) -> bool {
        self.entries.len() >= self.limit || self.bytes >= PAGE_BYTES
    }

    /// Adds as much of a message as the caller may see, which may be nothing, if that is `wanted`.
    pub(super) async fn add(
        &mut self,
        tx: &mut Tx<'_>,
        actor: &Actor,
        mut message: MessageRecord,
        wanted: impl Fn(&MessageEntry) -> bool,
    ) -> Result<()> {
        match mail::visibility(tx, actor, &message).await? {
            Some(Visibility::Whole) => {}
            Some(Visibility::As(own)) => message.to = own,
            None => return Ok(()),
        }
        let receipts = mail::receipts_of(tx, &message).await?;
        let named: Vec<_> = message.to.iter().chain(message.sender()).cloned().collect();
        let mut question = None;
        if let Some(id) = &message.reply_to
            && let Some(asked) = mail::by_id(tx, id).await.or_skip()?
            && mail::visibility(tx, actor, &asked).await?.is_some()
        {
            question = Some(one_line(&asked.text, QUESTION_CHARS));
        }
        let to = message.to.clone();
        let entry = make!(MessageEntry {
            message: mail::message_view(tx, message, to).await?,
            receipts: receipts.into_iter().map(mail::receipt_view).collect(),
            question,
        });
        if !wanted(&entry) {
            return Ok(());
        }
        for id in named {
            if !self.names.contains_key(&id)
                && let Some(session) = tx.get::<SessionRecord>(&id).await.or_skip()?
            {
                let name = if session.is_agent() {
                    session.handle.to_string()
                } else {
                    discovery::person_of(tx, &session).await?
                };
                self.names.insert(id, name);
            }
        }
        self.bytes += json_bytes(&entry);
        self.entries.push(entry);
        Ok(())
    }

    pub(super) fn finish(self, next_cursor: Option<u64>) -> MessageEntries {
        let Self { entries, names, .. } = self;
        make!(MessageEntries { entries, names, pending: 0, next_cursor })
    }
}

/// A receipt's place in the listing of an inbox, which is also the cursor.
fn rank(receipt: &ReceiptRecord) -> u64 {
    let tier = match receipt.duty {
        Duty::Reply => 0,
        Duty::Acknowledge => 1,
        Duty::Keep | Duty::Read => 2,
    };
    tier << 48 | receipt.seq
}

impl Rule for BrowseInbox {
    const ACCESS: Access = Access::Read;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        admit_limit(input, self.limit)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<MessageEntries> {
        let pending = ReceiptRecord::by(ReceiptRecord::PENDING, actor.own_id()?, PAGE);
        let mut pending = tx.scan_all(pending).await?.records;
        let total = count(pending.len());
        pending.retain(|receipt| self.cursor.is_none_or(|cursor| rank(receipt) > cursor));
        pending.sort_by_key(rank);
        let first = pending.iter().take(page_size(self.limit));
        tx.prefetch(first.map(|receipt| MessageRecord::at(receipt.seq)).collect::<Vec<_>>())
            .await?;

        let mut list = MessageList::new(self.limit);
        let mut next_cursor = None;
        for (nth, receipt) in pending.iter().enumerate() {
            if let Some(message) = tx.need(receipt.seq).await.map(Some).or_skip()? {
                list.add(tx, actor, message, |_| true).await.or_skip()?;
            }
            if list.is_full() && nth + 1 < pending.len() {
                next_cursor = Some(rank(receipt));
                break;
            }
        }
        let mut page = list.finish(next_cursor);
        page.pending = total;
        Ok(page)
    }
}
