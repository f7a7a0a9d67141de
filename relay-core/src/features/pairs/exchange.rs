//! The exchange of batches: at least once on the wire, and exactly once here.
//!
//! An entry's effect commits together with the cursor that passes it, so a batch that comes twice
//! or late finds nothing left to do.

use relay_protocol::{Error, ErrorCode, Exchange, Exchanged, Secret, Timestamp, make};
use serde::Deserialize;

use super::{
    contact, links, messages, outbox,
    records::{OutboxRecord, PairRecord},
    registry, requests, roster, stand_ins, unpairing, watches,
    watches::News,
    wire::{ADDITIONS, Batch, Item, Name, OutboxEntry, VERSION},
};
use crate::{
    Result,
    features::members::records::{Credential, Grants},
    frame::{Actor, Input, OrSkip, Rule, Tx},
    port::Access,
    secrets::Digest,
    text::first_chars,
};

/// More than a batch of ours can take, with its roster.
const MAX_TAKEN_BYTES: usize = 1 << 20;

const MAX_TAKEN_ENTRIES: usize = 256;

fn parse(text: &str) -> Result<Batch> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }

    if text.len() > MAX_TAKEN_BYTES {
        return Err(Error::invalid("batch", format_args!("takes at most {MAX_TAKEN_BYTES} bytes")));
    }
    let unreadable = |error: serde_json::Error| {
        Error::invalid("batch", format_args!("is wrong: {}", first_chars(&error.to_string(), 200)))
    };
    // The version is read alone first, since another one may have any other shape.
    let Versioned { version } = serde_json::from_str(text).map_err(unreadable)?;
    if version != VERSION {
        let problem = format_args!("is of version {version}, and this relay speaks {VERSION}");
        return Err(Error::invalid("batch", problem));
    }
    let batch: Batch = serde_json::from_str(text).map_err(unreadable)?;
    let seqs = || [batch.after].into_iter().chain(batch.entries.iter().map(|entry| entry.seq));
    let in_order = seqs().is_sorted_by(|a, b| a < b) && seqs().all(|seq| seq <= batch.through);
    if !in_order || batch.entries.len() > MAX_TAKEN_ENTRIES {
        let problem =
            format_args!("takes at most {MAX_TAKEN_ENTRIES} entries, in the order of seq");
        return Err(Error::invalid("batch", problem));
    }
    Ok(batch)
}

async fn authenticate(tx: &mut Tx<'_>, key: &Secret) -> Result<PairRecord> {
    let refuse = |message| Error::new(ErrorCode::Unauthenticated, message);
    let Some(Credential { grants: Grants::Pair { relay, id }, .. }) =
        tx.get(&Digest::of(key)).await?
    else {
        return Err(refuse("the pair's key is unknown or was replaced; ask for a new one"));
    };
    let current = |pair: &PairRecord| pair.id == id && !pair.is_revoked();
    tx.get(&relay).await?.filter(current).ok_or_else(|| {
        refuse("the pair's key was revoked; ask for a new one").with(|d| d.revoked = true)
    })
}

/// Whether either relay has gone back, so that new entries would pass for repeats and be lost.
async fn has_gone_back(tx: &mut Tx<'_>, pair: &PairRecord, batch: &Batch) -> Result<bool> {
    if batch.ack > pair.sent
        || batch.after > pair.taken
        || batch.roster_ack.changes > tx.head.roster_changes
    {
        return Ok(true);
    }
    // The one that went back may since have given out the same numbers again.
    if pair.last_taken.is_some_and(|taken| batch.entries.iter().any(|it| it.usurps(taken))) {
        return Ok(true);
    }
    let Some(acked) = batch.ack_of.filter(|acked| acked.seq > pair.acked) else { return Ok(false) };
    let own = tx.get::<OutboxRecord>((&pair.id, acked.seq)).await.or_skip()?;
    Ok(own.is_some_and(|own| own.entry.usurps(acked)))
}

/// Takes all of a batch that is new, and says whether a rate limit left some of it for later.
async fn take(tx: &mut Tx<'_>, pair: PairRecord, batch: &Batch) -> Result<bool> {
    contact::note(tx, pair.clone(), batch);
    outbox::acknowledge(tx, &pair, batch.ack).await?;
    if let Some(roster) = batch.roster.as_ref().filter(|roster| roster.stamp > pair.roster_taken) {
        Box::pin(stand_ins::take(tx, &pair, roster)).await?;
    }
    let mut taken = pair.taken.max(batch.through);
    let mut last_taken = pair.last_taken;
    let mut held = false;
    for entry in batch.entries.iter().filter(|entry| entry.seq > pair.taken) {
        // A backlog that is refused for arriving all at once would be lost, so it waits instead.
        held = !Box::pin(take_entry(tx, &pair, entry, batch.at)).await?;
        if held {
            taken = entry.seq.saturating_sub(1);
            break;
        }
        last_taken = entry.tagged().or(last_taken);
    }
    if taken != pair.taken {
        let advance = |pair: &mut PairRecord| {
            pair.taken = taken;
            pair.last_taken = last_taken;
        };
        registry::update(tx, &pair.relay, advance).await?;
    }

    if !held && !batch.more && taken == batch.through {
        watches::catch_up(tx, &pair.relay).await?;
    }
    Ok(held)
}

/// Carries an entry out, or refuses it, or returns false to leave it for later.
async fn take_entry(
    tx: &mut Tx<'_>,
    pair: &PairRecord,
    entry: &OutboxEntry,
    sent_at: Timestamp,
) -> Result<bool> {
    let before = tx.savepoint();
    let outcome = match &entry.item {
        Item::Request { from, request } => return requests::take(tx, pair, from, request).await,
        Item::Refused { to, request, error } => requests::undo(tx, pair, to, request, error).await,
        Item::Receipt { from, message, state } => {
            messages::take_receipt(tx, pair, from, message, *state).await
        }
        Item::Ended { from, message, standing } => {
            messages::take_end(tx, pair, from, message, *standing).await
        }
        Item::Notice { to, text } => requests::pass_on(tx, pair, to, "says", text).await,
        Item::Event { from, to, number, event, text } => {
            let news = News { from, event: *event, text, at: entry.at, sent_at };
            watches::take_event(tx, pair, to, *number, news).await
        }
        Item::Unlinked { from, to } => links::take_unlink(tx, pair, from, to).await,
    };
    // An entry that meets a damaged record, or is refused here, must not hold up the whole pair.
    if let Err(error) = outcome {
        tx.view.check()?;
        tx.roll_back(&before);
        tracing::warn!(relay = pair.relay, seq = entry.seq, %error, "an entry was skipped");
    }
    Ok(true)
}

async fn compose(tx: &mut Tx<'_>, pair: &PairRecord, held: bool) -> Result<Batch> {
    let mut batch = Batch {
        version: VERSION,
        additions: ADDITIONS,
        pair: Name::of(&pair.id),
        at: tx.now,
        ack: pair.taken,
        ack_of: pair.last_taken,
        roster_ack: pair.roster_taken,
        after: pair.acked,
        through: pair.acked,
        entries: Vec::new(),
        more: false,
        held,
        revoked: pair.is_revoked(),
        roster: None,
    };
    if !batch.revoked {
        outbox::fill(tx, pair, &mut batch).await?;
        batch.roster = Box::pin(roster::compose(tx, pair)).await?;
    }
    Ok(batch)
}

fn has_news(batch: &Batch) -> bool {
    batch.through > batch.after || batch.roster.is_some() || batch.revoked
}

impl Rule for Exchange {
    const ACCESS: Access = Access::Read;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        if self.relay.is_some() == self.key.is_some() {
            return Err(Error::invalid("relay", "or key is needed, and not both"));
        }
        self.relay.iter().try_for_each(|relay| registry::admit_name(input, relay))
    }

    async fn apply(&self, tx: &mut Tx<'_>, _: &Actor) -> Result<Exchanged> {
        let pair = match &self.key {
            Some(key) => authenticate(tx, key).await?,
            None => registry::find(tx, self.relay.as_deref().unwrap_or_default()).await?,
        };
        let relay = pair.relay.clone();
        let theirs = self.batch.as_deref().map(parse).transpose()?;
        let mut held = false;
        match (&theirs, &self.failure) {
            _ if pair.is_revoked() => {}
            (Some(batch), _) if batch.revoked && pair.peer.iter().all(|p| *p == batch.pair) => {
                Box::pin(unpairing::end(tx, pair, "by the other relay")).await?;
            }
            (Some(batch), _) if pair.peer.iter().any(|peer| *peer != batch.pair) => {
                let message =
                    "the key is already in use by another pair; revoke the pair, and pair again";
                return Err(Error::new(ErrorCode::Conflict, message));
            }
            (Some(batch), _) if has_gone_back(tx, &pair, batch).await? => {
                Box::pin(unpairing::end(tx, pair, unpairing::BY_A_RESTORE)).await?;
            }
            (Some(batch), _) => held = take(tx, pair, batch).await?,
            // A pair that is dialled, or has had no contact, may only have the name of the revoked one.
            (None, Some(failure))
                if failure.details().revoked && pair.key.is_none() && pair.peer.is_some() =>
            {
                Box::pin(unpairing::end(tx, pair, "by the other relay")).await?;
            }
            (None, Some(failure)) => contact::note_failure(tx, pair, failure),
            (None, None) => {}
        }
        let pair: PairRecord = tx.need(&relay).await?;
        let ours = compose(tx, &pair, held).await?;
        Ok(make!(Exchanged {
            ready: theirs.iter().chain([&ours]).any(has_news),
            held: held || theirs.iter().any(|batch| batch.held),
            state: pair.state,
            batch: serde_json::to_string(&ours)
                .map_err(|error| Error::new(ErrorCode::Corrupt, error.to_string()))?,
        }))
    }
}
