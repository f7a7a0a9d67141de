//! Generations: the fence that leaves a session with one holder, and the two ways that it moves.

use std::sync::Arc;

use relay_protocol::{
    CloseReason, Error, ErrorCode, Handover, MemberId, Open, SessionId, SessionState,
};

use super::{
    binding, closing, machine,
    machine::Transition,
    names,
    parts::Activity,
    presence,
    records::{Fence, SessionRecord},
    writer,
    writer::Change,
};
use crate::{
    Result,
    features::{mail::records::Mailbox, seams},
    frame::{Input, Tx},
    text::quote,
};

/// The session behind a fence, if the fence is current and the session is not closed.
pub(crate) async fn check(tx: &mut Tx<'_>, fence: &Fence) -> Result<Arc<SessionRecord>> {
    match tx.get_shared::<SessionRecord>(&fence.session).await? {
        Some(session) if session.fence() == *fence && !session.is_closed() => Ok(session),
        Some(session) if session.generation > fence.generation => Err(stale(&session)),
        // Closed, or purged. After a purge another session may even have the same id.
        _ => Err(closed()),
    }
}

pub(crate) fn stale(session: &SessionRecord) -> Error {
    let message = format!(
        "session {} has moved to another conversation; stop using it here, or open a new session",
        session.id
    );
    Error::new(ErrorCode::StaleGeneration, message).with(|d| d.version = Some(session.generation))
}

pub(crate) fn closed() -> Error {
    Error::new(ErrorCode::Closed, "your session is closed; open a new one to go on")
}

pub(crate) fn admit_chosen_id(input: &Input<'_>, id: &SessionId) -> Result<()> {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._-:".contains(&byte);
    if id.as_str().len() > 128
        || !id.as_str().bytes().all(allowed)
        || id.as_str().starts_with("mem_")
    {
        return Err(Error::invalid(
            "session_id",
            "takes 1 to 128 of A-Z a-z 0-9 . _ - : and no mem_ first",
        ));
    }
    input.id("session_id", id)
}

/// Moves a session to the conversation of `open`, which may have `own` as a session already.
pub(crate) async fn hand_over(
    tx: &mut Tx<'_>,
    member: &MemberId,
    open: &Open,
    handover: &Handover,
    own: Option<SessionRecord>,
) -> Result<SessionRecord> {
    let theirs = |session: &SessionRecord| session.member == *member && session.is_agent();
    let name = handover.session.as_str();
    let Some(mut session) = names::by_handle(tx, name).await?.filter(theirs) else {
        let message = format!("you have no session {} to take over", quote(name));
        return Err(Error::new(ErrorCode::NotFound, message));
    };
    let holds_it = own.as_ref().is_some_and(|own| own.id == session.id);
    if holds_it
        && session.handed_over
        && session.generation.checked_sub(1) == Some(handover.generation)
    {
        // The winner is asking again after a lost reply.
        binding::describe(&mut session, open);
        writer::store(tx, &mut session, Change::Quiet).await?;
        return Ok(session);
    }
    if session.generation != handover.generation || session.state == SessionState::Starting {
        let message = format!(
            "session {} is {} at generation {}; it cannot be taken over from generation {}",
            session.id, session.state, session.generation, handover.generation
        );
        let error = Error::new(ErrorCode::Conflict, message);
        return Err(error.with(|details| details.version = Some(session.generation)));
    }
    if !holds_it && let Some(own) = own {
        displace(tx, own).await?;
    }
    next_generation(tx, &mut session, open, Change::HandedOver).await?;
    Ok(session)
}

pub(crate) async fn displace(tx: &mut Tx<'_>, own: SessionRecord) -> Result<()> {
    if tx.get::<Mailbox>(&own.id).await?.is_some() {
        let message = format!(
            "this conversation has sent or received mail as {}, and two histories cannot be \
             joined; close that session first, or take over from a new conversation",
            own.id
        );
        return Err(Error::new(ErrorCode::Conflict, message));
    }
    closing::close(tx, own, CloseReason::Displaced).await
}

/// Takes over a session whose name a host has chosen, if it is certainly finished with.
pub(crate) async fn replace(
    tx: &mut Tx<'_>,
    mut session: SessionRecord,
    open: &Open,
) -> Result<Option<SessionRecord>> {
    // Silence is never enough: a quiet session may be in the middle of long work.
    if session.state == SessionState::Starting
        || !(session.is_closed() || presence::is_dead(tx, &session))
    {
        return Ok(None);
    }
    next_generation(tx, &mut session, open, Change::Replaced).await?;
    Ok(Some(session))
}

/// Starts the next generation. Everything that is keyed by the session's id stays as it is.
pub(crate) async fn next_generation(
    tx: &mut Tx<'_>,
    session: &mut SessionRecord,
    open: &Open,
    change: Change,
) -> Result<()> {
    if session.is_closed() {
        closing::reserve_session_slot(tx, &session.member).await?;
    }
    session.activity = Activity::default();
    seams::generation_ending(tx, session).await?;
    session.handed_over = change == Change::HandedOver;
    session.state = machine::next(session.state, Transition::Succeed).unwrap_or(session.state);
    session.generation = session.generation.saturating_add(1);
    session.nonce = tx.host.random_number();
    session.last_seen = tx.now;
    // The old key's credential stays, so that its holder hears `stale_generation`.
    session.key = None;
    session.harness = open.harness.clone();
    session.native_id = open.native_id.clone();
    session.process = None;
    session.lease = None;
    session.departure = None;
    session.restarts = session.restarts.wrapping_add(1);
    session.heartbeat_seconds = None;
    session.enforces_claims = false;
    session.manages_life_cycle = false;
    session.takes_own_stops = false;
    binding::describe(session, open);
    binding::bind(tx, session).await?;
    session.renew_progress(tx.now);
    writer::store(tx, session, change).await
}
