//! Which sessions may use a pair, and for what.

use relay_protocol::*;

use super::outbox;
use crate::{
    Result,
    machines::pair::{self, Bar, Ties},
    records::{Dealings, MessageRecord, PairRecord, SessionRecord},
    rules::{Actor, Input, Rule, Tx, callers::forbidden, sessions, teams::audit},
    text::json_bytes,
};

/// How many callers, and how many callees, are remembered for one session.
const CORRESPONDENTS: usize = 64;

pub(super) async fn dealings(
    tx: &mut Tx<'_>,
    pair: &PairRecord,
    session: &SessionId,
) -> Result<Dealings> {
    Ok(tx.get((&pair.id, session)).await?.unwrap_or_else(|| Dealings {
        pair: pair.id.clone(),
        session: session.clone(),
        unlocked: None,
        callers: Vec::new(),
        callees: Vec::new(),
        watching: Vec::new(),
        last_event: 0,
        kept: 0,
        dropped: 0,
    }))
}

pub(super) fn remember(correspondents: &mut Vec<SessionId>, latest: &SessionId) {
    correspondents.retain(|known| known != latest);
    correspondents.insert(0, latest.clone());
    correspondents.truncate(CORRESPONDENTS);
}

pub(super) async fn ties(
    tx: &mut Tx<'_>,
    pair: &PairRecord,
    own: &SessionRecord,
    stand_in: &SessionRecord,
) -> Result<Ties> {
    let dealings = dealings(tx, pair, &own.id).await?;
    Ok(Ties {
        unlocked: dealings.unlocked == Some(own.generation),
        called: dealings.callers.contains(&stand_in.id),
        linked: own.is_linked_across(stand_in),
    })
}

/// Whether a lock hides this session from the caller. One of a revoked pair is merely closed.
pub(in crate::rules) async fn is_locked(
    tx: &mut Tx<'_>,
    actor: &Actor,
    other: &SessionRecord,
) -> Result<bool> {
    if other.stand_in.is_none() || actor.administers(Role::Member) {
        return Ok(false);
    }
    let Some(own) = actor.session_id() else { return Ok(true) };
    let own = tx.need(own).await?;
    is_locked_to(tx, &own, other).await
}

pub(in crate::rules) async fn is_locked_to(
    tx: &mut Tx<'_>,
    own: &SessionRecord,
    other: &SessionRecord,
) -> Result<bool> {
    let Some(pair) = super::of(tx, other).await? else { return Ok(false) };
    let Ties { unlocked, called, linked } = ties(tx, &pair, own, other).await?;
    Ok(!(unlocked || called || linked))
}

fn locked(tx: &mut Tx<'_>, actor: &Actor, relay: &str) -> Error {
    let message = format!(
        "the pair with {relay} is locked in this conversation; ask your user to name it in a \
         prompt, or to unlock it for you"
    );
    audit::refusal(tx, actor, &[], "a locked pair", forbidden(message))
}

/// Why a remote name means nothing to the caller, if the cause is the pair and not the session.
///
/// A locked pair gives the same answer for every name, so it reveals none.
pub(in crate::rules) async fn explain(
    tx: &mut Tx<'_>,
    actor: &Actor,
    name: &str,
) -> Result<Option<Error>> {
    let Some((prefix, _)) = name.split_once('/') else { return Ok(None) };
    let named = |pair: &PairRecord| pair.relay == prefix || pair.id == prefix;
    let Some(pair) = super::all(tx).await?.into_iter().find(named) else { return Ok(None) };
    Ok(if pair.is_revoked() {
        Some(super::revoked(&pair.relay))
    } else if !is_unlocked(tx, actor, &pair).await? {
        Some(locked(tx, actor, &pair.relay))
    } else if pair.state == PairState::Waiting {
        let message =
            format!("{} has not been reached yet, so its sessions are unknown", pair.relay);
        Some(Error::new(ErrorCode::NotFound, message))
    } else {
        None
    })
}

async fn is_unlocked(tx: &mut Tx<'_>, actor: &Actor, pair: &PairRecord) -> Result<bool> {
    Ok(match &actor.fence {
        _ if actor.administers(Role::Member) => true,
        Some(own) => dealings(tx, pair, &own.session).await?.unlocked == Some(own.generation),
        None => false,
    })
}

/// `grantor` completes "this needs the level that ... grants".
pub(super) fn level_too_low(grantor: &str, granted: PairLevel, needed: PairLevel) -> Error {
    forbidden(format!(
        "{grantor} grants this pair the level {granted}, and this needs {needed}; its owner can \
         raise it"
    ))
}

fn granted(pair: &PairRecord) -> PairLevel {
    pair.granted.unwrap_or(PairLevel::Read)
}

fn must_have_room(tx: &Tx<'_>, pair: &PairRecord) -> Result<()> {
    if pair.backlog() >= tx.limits.outbox {
        let PairRecord { relay, queued, .. } = pair;
        let message =
            format!("{queued} entries are waiting for {relay}; try again when it is back");
        return Err(Error::new(ErrorCode::Limit, message));
    }
    Ok(())
}

async fn pair_of(tx: &mut Tx<'_>, stand_in: &SessionRecord) -> Result<PairRecord> {
    let relay = stand_in.stand_in.as_ref().map_or("", |stand_in| &stand_in.relay);
    super::of(tx, stand_in).await?.ok_or_else(|| super::revoked(relay))
}

/// The pair through which the caller may ask something of a stand-in's relay.
pub(in crate::rules) async fn must_use(
    tx: &mut Tx<'_>,
    actor: &Actor,
    stand_in: &SessionRecord,
    needed: PairLevel,
) -> Result<PairRecord> {
    let pair = pair_of(tx, stand_in).await?;
    if !is_unlocked(tx, actor, &pair).await? {
        return Err(locked(tx, actor, &pair.relay));
    }
    if granted(&pair) < needed {
        return Err(level_too_low(&pair.relay, granted(&pair), needed));
    }
    must_have_room(tx, &pair).map(|()| pair)
}

pub(super) fn too_far(max: u32) -> Error {
    let message = format!(
        "this chain of messages has crossed between relays {max} times since a person spoke, \
         which is the limit; reply to whoever wrote to you, or tell your user"
    );
    Error::new(ErrorCode::Limit, message)
}

/// Refuses a message that may not cross to a stand-in's relay.
pub(in crate::rules) async fn must_cross(
    tx: &mut Tx<'_>,
    actor: &Actor,
    message: &MessageRecord,
    stand_in: &SessionRecord,
) -> Result<()> {
    // Only raised limits let a message be this large, and no batch could then carry it.
    if json_bytes(&(&message.text, &message.artifacts)) > outbox::BATCH_BYTES {
        let message =
            format!("at most {} bytes cross to a paired relay at once", outbox::BATCH_BYTES);
        return Err(Error::new(ErrorCode::Limit, message));
    }
    let (pair, own) = (pair_of(tx, stand_in).await?, actor.session(tx).await?);
    let mut ties = ties(tx, &pair, &own, stand_in).await?;
    ties.unlocked |= actor.verified;
    let max = tx.limits.crossings;
    match ties.bar(message.kind, granted(&pair), message.crossings, max) {
        None => must_have_room(tx, &pair),
        Some(Bar::Locked) => Err(locked(tx, actor, &pair.relay)),
        Some(Bar::Level) => Err(level_too_low(&pair.relay, granted(&pair), PairLevel::Prompt)),
        Some(Bar::Distance) => {
            Err(audit::refusal(tx, actor, &[], "the crossings of a chain", too_far(max)))
        }
    }
}

/// Unlocks for a session every pair that a person's words to it name.
pub(in crate::rules) async fn unlock_named(
    tx: &mut Tx<'_>,
    session: &SessionRecord,
    words: &str,
) -> Result<()> {
    if tx.ledger.pairs == 0 || session.stand_in.is_some() {
        return Ok(());
    }
    for pair in super::all(tx).await? {
        if !pair.is_revoked() && pair::names(words, &pair.relay) {
            let dealings = dealings(tx, &pair, &session.id).await?;
            tx.put(Dealings { unlocked: Some(session.generation), ..dealings });
        }
    }
    Ok(())
}

impl Rule for UnlockPair {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        super::admit_name(input, &self.relay)?;
        input.id("session", &self.session)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Done> {
        let session = sessions::find(tx, actor, &self.session).await?;
        if !actor.oversees(&session.member) {
            return Err(forbidden("only a person who oversees a session can unlock a pair for it"));
        }
        super::must_be_local(&session, "unlock a pair for it")?;
        let pair = super::find(tx, &self.relay).await?;
        if pair.is_revoked() {
            return Err(super::revoked(&pair.relay));
        }
        let dealings = dealings(tx, &pair, &session.id).await?;
        tx.put(Dealings { unlocked: (!self.lock).then_some(session.generation), ..dealings });
        let detail = format!("{} {}", pair.relay, if self.lock { "locked" } else { "unlocked" });
        audit::record(tx, actor, AuditAction::Unlocked, &[&session.id], &detail).await?;
        Ok(Done::default())
    }
}
