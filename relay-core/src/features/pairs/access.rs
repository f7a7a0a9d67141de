//! Which sessions may use a pair, and for what.

use relay_protocol::{
    AuditAction, Done, Error, ErrorCode, MemberId, PairLevel, PairState, Role, SessionId,
    UnlockPair,
};

use super::{
    machine,
    machine::{Bar, Ties, is_remote},
    outbox,
    records::{PairRecord, PairSessionState},
    registry, session_state, stand_ins,
};
use crate::{
    Result,
    features::{audit, mail::records::MessageRecord, sessions, sessions::records::SessionRecord},
    frame::{Actor, Input, Rule, Tx, forbidden},
    text::json_bytes,
};

/// Whether a lock hides this session from the caller. One of a revoked pair is merely closed.
pub(crate) async fn is_locked(
    tx: &mut Tx<'_>,
    actor: &Actor,
    other: &SessionRecord,
) -> Result<bool> {
    if !other.is_remote() || actor.administers(Role::Member) {
        return Ok(false);
    }
    let Some(own) = actor.session_id() else { return Ok(true) };
    let own = tx.need(own).await?;
    is_locked_to(tx, &own, other).await
}

/// Refuses a stand-in that a lock hides, as if there were no such session.
pub(crate) async fn must_not_be_locked(
    tx: &mut Tx<'_>,
    actor: &Actor,
    stand_in: &SessionRecord,
) -> Result<()> {
    if is_locked(tx, actor, stand_in).await? {
        return Err(sessions::not_found(tx, actor, stand_in.id.as_str()).await?);
    }
    Ok(())
}

pub(crate) async fn is_locked_to(
    tx: &mut Tx<'_>,
    own: &SessionRecord,
    other: &SessionRecord,
) -> Result<bool> {
    let Some(pair) = registry::of(tx, other).await? else { return Ok(false) };
    let Ties { unlocked, called, linked } = session_state::ties(tx, &pair, own, other).await?;
    Ok(!(unlocked || called || linked))
}

/// The same for `every` session of a relay at once.
pub(crate) async fn is_relay_locked_to(
    tx: &mut Tx<'_>,
    own: &SessionId,
    every: &SessionId,
) -> Result<bool> {
    let Some(pair) = registry::all(tx).await?.into_iter().find(|pair| pair.owns(every)) else {
        return Ok(true);
    };
    let anyone = stand_ins::unknown_session(tx, &pair);
    let own = tx.need(own).await?;
    is_locked_to(tx, &own, &anyone).await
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
pub(crate) async fn explain(tx: &mut Tx<'_>, actor: &Actor, name: &str) -> Result<Option<Error>> {
    let Some((prefix, _)) = name.split_once('/') else { return Ok(None) };
    let named = |pair: &PairRecord| pair.relay == prefix || pair.id == prefix;
    let Some(pair) = registry::all(tx).await?.into_iter().find(named) else { return Ok(None) };
    Ok(if pair.is_revoked() {
        Some(machine::revoked(&pair.relay))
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
        Some(own) => {
            session_state::state_of(tx, pair, &own.session).await?.unlocked == Some(own.generation)
        }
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
    let relay = stand_in.stand_in().map_or("", |stand_in| &stand_in.relay);
    registry::of(tx, stand_in).await?.ok_or_else(|| machine::revoked(relay))
}

/// The pair through which the caller may ask something of a stand-in's relay.
pub(crate) async fn must_use(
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

/// The pair of this name, for what needs the level `full` and the wire's additions.
pub(crate) async fn must_use_fully(
    tx: &mut Tx<'_>,
    actor: &Actor,
    relay: &str,
) -> Result<PairRecord> {
    let pair = registry::find(tx, relay).await?;
    let anyone = stand_ins::unknown_session(tx, &pair);
    let pair = must_steer(tx, actor, &anyone).await?;
    if pair.additions == 0 {
        return Err(forbidden(format!("{relay} runs an earlier release, which cannot do this")));
    }
    Ok(pair)
}

/// The pair through which the caller may steer a stand-in.
pub(super) async fn must_steer(
    tx: &mut Tx<'_>,
    actor: &Actor,
    stand_in: &SessionRecord,
) -> Result<PairRecord> {
    let pair = must_use(tx, actor, stand_in, PairLevel::Full).await?;
    if !has_the_owners_rights(actor) {
        return Err(forbidden("only the owner's agents, and admins, steer across a pair"));
    }
    Ok(pair)
}

/// There it acts with the rights of the owner's agents, so here it must have them.
fn has_the_owners_rights(actor: &Actor) -> bool {
    actor.member == Some(MemberId::owner()) || actor.administers(Role::Admin)
}

/// Whether the caller may look into a paired relay's session, as into one of its own member's.
pub(crate) async fn may_look_into(
    tx: &mut Tx<'_>,
    actor: &Actor,
    session: &SessionRecord,
) -> Result<bool> {
    let pair = registry::of(tx, session).await?;
    Ok(pair.is_some_and(|pair| granted(&pair) == PairLevel::Full) && has_the_owners_rights(actor))
}

pub(super) fn too_far(max: u32) -> Error {
    let message = format!(
        "this chain of messages has crossed between relays {max} times since a person spoke, \
         which is the limit; reply to whoever wrote to you, or tell your user"
    );
    Error::new(ErrorCode::Limit, message)
}

/// Refuses a message that may not cross to a stand-in's relay.
pub(crate) async fn must_cross(
    tx: &mut Tx<'_>,
    actor: &Actor,
    message: &MessageRecord,
    stand_in: &SessionRecord,
) -> Result<()> {
    if message.data.is_some() || !message.attachments.is_empty() {
        let field = if message.data.is_some() { "data" } else { "attachments" };
        return Err(Error::invalid(field, "cannot cross to a paired relay; put it in the text"));
    }
    // Only raised limits let a message be this large, and no batch could then carry it.
    if json_bytes(&(&message.text, &message.artifacts)) > outbox::SENT_BATCH_BYTES {
        let message =
            format!("at most {} bytes cross to a paired relay at once", outbox::SENT_BATCH_BYTES);
        return Err(Error::new(ErrorCode::Limit, message));
    }
    let pair = pair_of(tx, stand_in).await?;
    let own = actor.session(tx).await?;
    let mut ties = session_state::ties(tx, &pair, &own, stand_in).await?;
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
pub(crate) async fn unlock_named(tx: &mut Tx<'_>, id: &SessionId, words: &str) -> Result<()> {
    if tx.head.pairs == 0 || is_remote(id) {
        return Ok(());
    }
    let session = tx.need_shared::<SessionRecord>(id).await?;
    for pair in registry::all(tx).await? {
        if !pair.is_revoked() && machine::names(words, &pair.relay) {
            let state = session_state::state_of(tx, &pair, &session.id).await?;
            tx.put(PairSessionState { unlocked: Some(session.generation), ..state });
        }
    }
    Ok(())
}

impl Rule for UnlockPair {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        registry::admit_name(input, &self.relay)?;
        input.id("session", &self.session)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Done> {
        let session = sessions::find(tx, actor, &self.session).await?;
        if !actor.oversees(&session.member) {
            return Err(forbidden("only a person who oversees a session can unlock a pair for it"));
        }
        sessions::must_be_local(&session, "unlock a pair for it")?;
        let pair = registry::find(tx, &self.relay).await?;
        if pair.is_revoked() {
            return Err(machine::revoked(&pair.relay));
        }
        let state = session_state::state_of(tx, &pair, &session.id).await?;
        tx.put(PairSessionState { unlocked: (!self.lock).then_some(session.generation), ..state });
        let detail = format!("{} {}", pair.relay, if self.lock { "locked" } else { "unlocked" });
        audit::record(tx, actor, AuditAction::Unlocked, &[&session.id], &detail).await?;
        Ok(Done::default())
    }
}
