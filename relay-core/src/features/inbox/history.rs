//! History: paging through settled and pending mail alike, anchored on a message's `seq`.

use relay_protocol::{Inbox, ListMessages, MessagePage, MessageSummary, make};

use super::pager::{Pager, Reading};
use crate::{
    Result,
    features::{
        mail,
        mail::{
            SeqRange,
            records::{MessageRecord, ReceiptRecord},
        },
    },
    frame::{Actor, Input, OrSkip, Rule, Tx, authority},
    limits::MAX_LISTING_PAGE,
    port::{Access, Direction},
    text::{count, first_bytes, json_bytes},
    view::{Record, Scan},
};

fn from_origin(origin: &str, size: usize) -> Scan<MessageRecord> {
    MessageRecord::by(MessageRecord::BY_ORIGIN, origin, size)
}

/// A session's incoming messages and the room's, oldest first.
pub(super) async fn incoming(
    tx: &mut Tx<'_>,
    actor: &Actor,
    cursor: u64,
    reading: Reading,
) -> Result<Inbox> {
    let own = actor.own_id()?;
    let size = tx.limits.inbox_messages + 1;
    let mut range = SeqRange::new(cursor, Direction::Ascending);
    range.include(tx, ReceiptRecord::under(own, size), |receipt| receipt.seq).await?;
    range.include(tx, from_origin(MessageRecord::ROOM, size), |message| message.seq).await?;
    let (seqs, edge) = range.ordered();
    tx.prefetch(seqs.iter().map(|&seq| MessageRecord::at(seq)).collect::<Vec<_>>()).await?;

    let mut pager = Pager::new(tx, own, reading).await?;
    let mut reached = cursor;
    let mut full = false;
    for seq in seqs {
        let receipt = tx.get::<ReceiptRecord>((own, seq)).await.or_skip()?;
        let wanted = receipt.is_some() || overheard(tx, actor, seq).await?;
        full = wanted && !pager.add(tx, seq, receipt).await?;
        if full {
            break;
        }
        reached = seq;
    }
    let mut inbox = pager.inbox;
    inbox.damaged.extend(range.damaged);
    inbox.pruned = cursor < tx.head.pruned_message;
    inbox.has_more = full || edge.is_some();
    inbox.next_cursor = Some(if full { reached } else { edge.unwrap_or(reached) });
    Ok(inbox)
}

/// Whether a room message that the caller did not receive belongs in its history.
async fn overheard(tx: &mut Tx<'_>, actor: &Actor, seq: u64) -> Result<bool> {
    let message: MessageRecord = tx.need(seq).await?;
    Ok(message.sender() != actor.session_id()
        && mail::visibility(tx, actor, &message).await.or_skip()?.is_some())
}

fn summary(message: MessageRecord) -> MessageSummary {
    make!(MessageSummary {
        from_session_id: message.sender().cloned(),
        from: mail::sender_name(&message),
        subject: message.subject.map(|subject| first_bytes(&subject, 160).to_owned()),
        text_bytes: message.text.len() as u64,
        artifacts: count(message.artifacts.len()),
        id: message.id,
        seq: message.seq,
        kind: message.kind,
        room: message.room,
        sent_at: message.sent_at,
        standing: message.standing,
    })
}

impl Rule for ListMessages {
    const ACCESS: Access = Access::Read;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.range("limit", self.limit, 1..=MAX_LISTING_PAGE)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<MessagePage> {
        let limit = self.limit.unwrap_or(20) as usize;
        // No index covers the kind, so a filter looks through a longer stretch for each page.
        let size = if self.kind.is_some() { limit.max(200) } else { limit } + 1;
        let mut range = SeqRange::new(self.cursor.unwrap_or(u64::MAX), Direction::Descending);
        if self.all {
            authority::LIST_ALL_MESSAGES.check(actor)?;
            range.include(tx, MessageRecord::under((), size), |message| message.seq).await?;
        } else {
            let own = actor.own_id()?;
            range.include(tx, ReceiptRecord::under(own, size), |receipt| receipt.seq).await?;
            for origin in [own.as_str(), MessageRecord::ROOM] {
                range.include(tx, from_origin(origin, size), |message| message.seq).await?;
            }
        }
        let (seqs, mut next_cursor) = range.ordered();
        tx.prefetch(seqs.iter().take(size).map(|&seq| MessageRecord::at(seq)).collect::<Vec<_>>())
            .await?;

        let mut messages = Vec::new();

        let mut bytes = 128;
        for seq in seqs {
            let Some(message) = tx.need::<MessageRecord>(seq).await.map(Some).or_skip()? else {
                continue;
            };
            let of_kind = self.kind.is_none_or(|kind| kind == message.kind);
            if !of_kind || mail::visibility(tx, actor, &message).await.or_skip()?.is_none() {
                continue;
            }
            let summary = summary(message);
            bytes += json_bytes(&summary) + 1;
            if messages.len() == limit || bytes > tx.limits.inbox_bytes && !messages.is_empty() {
                next_cursor = messages.last().map(|last: &MessageSummary| last.seq);
                break;
            }
            messages.push(summary);
        }
        Ok(make!(MessagePage { messages, next_cursor }))
    }
}
