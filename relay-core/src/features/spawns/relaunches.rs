//! Launching a spawned session again, for a prompt that its process did not stay for.
//!
//! It waits for the host's word that the process has exited, so that no session has two.

use relay_protocol::{
    AwayReason, EffectKind, MessageId, Open, ReceiptState, SessionId, SessionState,
};

use super::spawning;
use crate::{
    Result,
    features::{
        effects,
        mail::receipts,
        sessions,
        sessions::{Change, generations, machine, machine::Transition, records::SessionRecord},
        settings,
    },
    frame::Tx,
    limits::seconds,
};

pub(super) async fn is_possible(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<bool> {
    let Some(origin) = &session.place.spawn else { return Ok(false) };
    let has_gone = origin.has_exited
        && origin.generation == session.generation
        && session.state == SessionState::Away
        && !sessions::has_waker(tx, session);
    Ok(has_gone && settings::current(tx).await?.spawning)
}

/// It counts against its creator, whoever prompts it.
pub(super) async fn must_have_slot(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<()> {
    let Some(origin) = &session.place.spawn else { return Ok(()) };
    spawning::must_have_slot(tx, &origin.creator).await
}

pub(super) async fn begin(tx: &mut Tx<'_>, session: &mut SessionRecord) -> Result<()> {
    let Some(state) = machine::next(session.state, Transition::Relaunch) else { return Ok(()) };
    let Some(origin) = &mut session.place.spawn else { return Ok(()) };
    origin.join_by = tx.now + seconds(tx.limits.join_seconds);
    origin.prompt = None;
    session.state = state;
    session.departure = None;
    session.last_seen = tx.now;
    session.start_work();
    sessions::store(tx, session, Change::Updated).await?;
    effects::raise_once(tx, EffectKind::Launch, &session.id).await
}

/// Remembers a prompt to a spawned session whose process may be about to exit.
pub(super) async fn note_prompt(tx: &mut Tx<'_>, id: &SessionId, prompt: &MessageId) -> Result<()> {
    let mut session: SessionRecord = tx.need(id).await?;
    let Some(origin) = session.place.spawn.as_mut().filter(|it| !it.has_exited) else {
        return Ok(());
    };
    origin.prompt = Some(prompt.clone());
    sessions::store(tx, &mut session, Change::Quiet).await
}

/// Each prompt is good for one launch, so a process that never reads its mail is not kept going.
pub(super) async fn begin_if_prompted(tx: &mut Tx<'_>, id: &SessionId) -> Result<()> {
    let mut session: SessionRecord = tx.need(id).await?;
    let Some(prompt) = session.place.spawn.as_ref().and_then(|it| it.prompt.clone()) else {
        return Ok(());
    };
    let receipt = receipts::find(tx, id, &prompt).await?;
    let is_unread = receipt.is_some_and(|receipt| receipt.state == ReceiptState::Queued);
    if is_unread && is_possible(tx, &session).await? {
        begin(tx, &mut session).await?;
    }
    Ok(())
}

/// The new process goes on with the conversation that the last one had.
pub(super) async fn resume(
    tx: &mut Tx<'_>,
    session: &mut SessionRecord,
    open: &Open,
) -> Result<()> {
    session.process = None;
    session.restarts = session.restarts.wrapping_add(1);
    sessions::describe(session, open);
    sessions::arrive(tx, session).await
}

/// The new process has a conversation of its own, and the last one is fenced out.
pub(super) async fn succeed(
    tx: &mut Tx<'_>,
    session: &mut SessionRecord,
    open: &Open,
) -> Result<()> {
    if let Some(origin) = &mut session.place.spawn {
        origin.generation = session.generation.saturating_add(1);
        origin.exit_told = false;
        origin.has_exited = false;
    }
    generations::next_generation(tx, session, open, Change::Replaced).await
}

/// The session is as it was before the prompt, which stays in its inbox.
pub(super) async fn abandon(tx: &mut Tx<'_>, mut session: SessionRecord) -> Result<()> {
    session.state = machine::next(session.state, Transition::FailToJoin).unwrap_or(session.state);
    session.departure = Some(AwayReason::ProcessEnded);
    session.set_status(None);
    sessions::store(tx, &mut session, Change::Away(AwayReason::ProcessEnded)).await
}
