//! The outbox. An entry commits with its cause, and stays until the other relay acknowledges it.

use std::collections::BTreeMap;

use relay_protocol::{EventKind, SessionId};

use super::{access, mail, roster};
use crate::{
    Result,
    machines::pair::is_remote,
    port::Value,
    records::{
        OutboxRecord, PairRecord, SessionRecord,
        wire::{Batch, Entry, Item, Wish},
    },
    rules::{Tx, messages},
    text::json_bytes,
    view::{Page, Record},
};

const BATCH_ENTRIES: usize = 64;
pub(super) const BATCH_BYTES: usize = 256 << 10;

pub(super) async fn push(tx: &mut Tx<'_>, pair: &PairRecord, item: Item) -> Result<()> {
    push_to_stream(tx, pair, None, item).await
}

async fn push_to_stream(
    tx: &mut Tx<'_>,
    pair: &PairRecord,
    stream: Option<String>,
    item: Item,
) -> Result<()> {
    let mut pair: PairRecord = tx.need(&pair.relay).await?;
    (pair.sent, pair.queued) = (pair.sent.saturating_add(1), pair.queued.saturating_add(1));
    pair.queued_events = pair.queued_events.saturating_add(stream.is_some().into());
    let entry = Entry { seq: pair.sent, at: tx.now, item };
    tx.put(OutboxRecord { pair: pair.id.clone(), stream, entry });
    tx.put(pair);
    Ok(())
}

fn count_out(pair: &mut PairRecord, entry: &Entry) {
    let is_event = matches!(entry.item, Item::Event { .. });
    pair.queued = pair.queued.saturating_sub(1);
    pair.queued_events = pair.queued_events.saturating_sub(is_event.into());
}

/// Queues an event, in place of the oldest of its stream if that has its fill.
pub(super) async fn push_event(
    tx: &mut Tx<'_>,
    pair: &PairRecord,
    stream: String,
    item: Item,
) -> Result<()> {
    let kept =
        OutboxRecord::by(OutboxRecord::BY_STREAM, (&pair.id, &stream), tx.limits.replay_events);
    let kept = tx.scan(kept).await?;
    if let Some(oldest) = kept.next.and(kept.records.first()) {
        tx.delete::<OutboxRecord>((&pair.id, oldest.entry.seq));
        super::update(tx, &pair.relay, |pair| count_out(pair, &oldest.entry)).await?;
    }
    push_to_stream(tx, pair, Some(stream), item).await
}

/// Queues a session's request, which also lets the other relay answer it with a notice.
pub(super) async fn request(
    tx: &mut Tx<'_>,
    pair: &PairRecord,
    from: &SessionRecord,
    request: Wish,
) -> Result<()> {
    let dealings = access::dealings(tx, pair, &from.id).await?;
    tx.put(dealings);
    let from = Box::new(roster::card(tx, from).await?);
    push(tx, pair, Item::Request { from, request }).await
}

/// Queues whatever the paired relays must hear of the events that have just been staged.
pub(in crate::rules) async fn forward(tx: &mut Tx<'_>) -> Result<()> {
    use EventKind::*;
    for event in tx.events.clone() {
        match &event {
            MessageSent { message_id, to, .. } if to.iter().any(is_remote) => {
                mail::forward(tx, message_id).await?;
            }
            MessageEnded { message_id, .. } => mail::forward_end(tx, message_id).await?,
            ReceiptMoved { message_id, from: Some(from), session_id, state } if is_remote(from) => {
                mail::forward_receipt(tx, message_id, session_id, *state).await?;
            }
            event if roster::is_changed_by(event) => roster::note_change(tx),
            _ => {}
        }
    }
    Ok(())
}

async fn after(
    tx: &mut Tx<'_>,
    pair: &PairRecord,
    seq: u64,
) -> Result<(Page<OutboxRecord>, Option<u64>)> {
    let page = tx.scan(OutboxRecord::under(&pair.id, BATCH_ENTRIES).after(seq)).await?;
    let edge = match page.next.as_deref() {
        Some(&[Value::Int(seq)]) => Some(seq.unsigned_abs()),
        _ => None,
    };
    Ok((page, edge))
}

/// Fills a batch with the first entries that have not been acknowledged.
pub(super) async fn fill(tx: &mut Tx<'_>, pair: &PairRecord, batch: &mut Batch) -> Result<()> {
    if pair.acked >= pair.sent {
        return Ok(());
    }
    let (page, edge) = after(tx, pair, pair.acked).await?;
    // A damaged entry stays for `relay doctor`, and must not hold up those behind it.
    page.damaged.iter().for_each(|entry| tracing::warn!(entry, "a damaged entry was not sent"));
    batch.through = edge.unwrap_or(pair.sent);
    let mut bytes = 0;
    for OutboxRecord { entry, .. } in page.records {
        bytes += json_bytes(&entry);
        if bytes > BATCH_BYTES && !batch.entries.is_empty() {
            batch.through = entry.seq.saturating_sub(1);
            break;
        }
        batch.entries.push(entry);
    }
    batch.more = batch.through < pair.sent;
    Ok(())
}

/// Removes the entries up to `last`, and returns them.
async fn remove(tx: &mut Tx<'_>, pair: &PairRecord, last: u64) -> Result<Vec<Entry>> {
    let (mut removed, mut from) = (Vec::new(), Some(pair.acked));
    while let Some(seq) = from.filter(|&seq| seq < last) {
        let page;
        (page, from) = after(tx, pair, seq).await?;
        removed.extend(page.records.into_iter().map(|r| r.entry).filter(|e| e.seq <= last));
    }
    removed.iter().for_each(|entry| tx.delete::<OutboxRecord>((&pair.id, entry.seq)));
    Ok(removed)
}

pub(super) async fn acknowledge(tx: &mut Tx<'_>, pair: &PairRecord, ack: u64) -> Result<()> {
    if ack <= pair.acked {
        return Ok(());
    }
    let removed = remove(tx, pair, ack).await?;
    super::update(tx, &pair.relay, |pair| {
        pair.acked = ack;
        removed.iter().for_each(|entry| count_out(pair, entry));
        if ack == pair.sent {
            (pair.queued, pair.queued_events) = (0, 0);
        }
    })
    .await
}

/// Empties a revoked pair's outbox, and tells each session whose messages were in it.
pub(super) async fn abandon(tx: &mut Tx<'_>, pair: &PairRecord) -> Result<()> {
    let mut stranded = BTreeMap::<SessionId, u32>::new();
    for entry in remove(tx, pair, pair.sent).await? {
        if let Item::Request { from, request: Wish::Message(_) } = entry.item {
            *stranded.entry(from.id.id()).or_default() += 1;
        }
    }
    for (session, count) in stranded {
        let text = format!(
            "The pair with {} was revoked before it confirmed {count} of your messages, which \
             may not have arrived.",
            pair.relay
        );
        messages::notify(tx, &session, text).await?;
    }
    Ok(())
}
