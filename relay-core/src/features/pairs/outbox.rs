//! The outbox. An entry commits with its cause, and stays until the other relay acknowledges it.

use std::collections::BTreeMap;

use relay_protocol::SessionId;

use super::{
    cards,
    records::{OutboxRecord, PairRecord},
    registry, session_state,
    wire::{Batch, Item, OutboxEntry, RemoteRequest},
};
use crate::{
    Result,
    features::{mail, mail::Exemption, sessions::records::SessionRecord},
    frame::Tx,
    text::json_bytes,
    view::{Page, Record},
};

const SENT_BATCH_ENTRIES: usize = 64;

pub(super) const SENT_BATCH_BYTES: usize = 256 << 10;

pub(super) async fn push(tx: &mut Tx<'_>, pair: &PairRecord, item: Item) -> Result<()> {
    push_to_stream(tx, pair, None, item).await
}

async fn push_to_stream(
    tx: &mut Tx<'_>,
    pair: &PairRecord,
    stream: Option<String>,
    item: Item,
) -> Result<()> {
    let pair = registry::update(tx, &pair.relay, |pair| {
        pair.sent = pair.sent.saturating_add(1);
        pair.queued = pair.queued.saturating_add(1);
        pair.queued_events = pair.queued_events.saturating_add(stream.is_some().into());
    })
    .await?;
    let tag = Some(u32::from_le_bytes(tx.host.random_bytes()));
    let entry = OutboxEntry { seq: pair.sent, at: tx.now, tag, item };
    tx.put(OutboxRecord { pair: pair.id, stream, entry });
    Ok(())
}

fn note_removed(pair: &mut PairRecord, entry: &OutboxEntry) {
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
        registry::update(tx, &pair.relay, |pair| note_removed(pair, &oldest.entry)).await?;
    }
    push_to_stream(tx, pair, Some(stream), item).await
}

/// Queues a session's request, which also lets the other relay answer it with a notice.
pub(super) async fn request(
    tx: &mut Tx<'_>,
    pair: &PairRecord,
    from: &SessionRecord,
    request: RemoteRequest,
) -> Result<()> {
    let state = session_state::state_of(tx, pair, &from.id).await?;
    tx.put(state);
    let from = Box::new(cards::card(tx, from).await?);
    push(tx, pair, Item::Request { from, request }).await
}

async fn after(
    tx: &mut Tx<'_>,
    pair: &PairRecord,
    seq: u64,
) -> Result<(Page<OutboxRecord>, Option<u64>)> {
    let page = tx.scan(OutboxRecord::under(&pair.id, SENT_BATCH_ENTRIES).after(seq)).await?;
    let edge = page.next_number();
    Ok((page, edge))
}

/// Fills a batch with the first entries that have not been acknowledged.
pub(super) async fn fill(tx: &mut Tx<'_>, pair: &PairRecord, batch: &mut Batch) -> Result<()> {
    if pair.acked >= pair.sent {
        return Ok(());
    }
    let (page, edge) = after(tx, pair, pair.acked).await?;
    // A damaged entry stays for `relay doctor`, and must not hold up those behind it.
    batch.through = edge.unwrap_or(pair.sent);
    let mut bytes = 0;
    for OutboxRecord { entry, .. } in page.records {
        bytes += json_bytes(&entry);
        if bytes > SENT_BATCH_BYTES && !batch.entries.is_empty() {
            batch.through = entry.seq.saturating_sub(1);
            break;
        }
        batch.entries.push(entry);
    }
    batch.more = batch.through < pair.sent;
    Ok(())
}

/// Removes the entries up to `last`, and returns them.
async fn remove(tx: &mut Tx<'_>, pair: &PairRecord, last: u64) -> Result<Vec<OutboxEntry>> {
    let mut removed = Vec::new();
    let mut from = Some(pair.acked);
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
    registry::update(tx, &pair.relay, |pair| {
        pair.acked = ack;
        removed.iter().for_each(|entry| note_removed(pair, entry));
        if ack == pair.sent {
            pair.queued = 0;
            pair.queued_events = 0;
        }
    })
    .await
    .map(drop)
}

/// Empties a revoked pair's outbox, and tells each session whose messages were in it.
pub(super) async fn abandon(tx: &mut Tx<'_>, pair: &PairRecord) -> Result<()> {
    let mut stranded = BTreeMap::<SessionId, u32>::new();
    for entry in remove(tx, pair, pair.sent).await? {
        if let Item::Request { from, request: RemoteRequest::Message(_) } = entry.item {
            *stranded.entry(from.id.id()).or_default() += 1;
        }
    }
    for (session, count) in stranded {
        let text = format!(
            "The pair with {} was revoked before it confirmed {count} of your messages, which \
             may not have arrived.",
            pair.relay
        );
        mail::notify(tx, &session, text, Exemption::PairedRelay).await?;
    }
    Ok(())
}
