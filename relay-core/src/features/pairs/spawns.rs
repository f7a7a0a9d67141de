//! Spawning across a pair. The asking side picks the new session's id, so that it has an address at once.

use relay_protocol::{
    CloseReason, Error, ErrorCode, MemberId, PairLevel, Profile, SessionId, Spawn,
};

use super::{
    access, links, outbox,
    records::PairRecord,
    stand_ins,
    visitor::Visitor,
    wire::{Name, RemoteRequest},
};
use crate::{
    Result,
    features::{
        seams, sessions,
        sessions::{Change, closing, records::SessionRecord},
    },
    frame::{Actor, Input, Rule, Tx},
};

/// Asks a relay for a session, and returns its stand-in, which is linked under the caller.
pub(crate) async fn forward(
    tx: &mut Tx<'_>,
    actor: &Actor,
    spawn: &Spawn,
    relay: &str,
) -> Result<SessionRecord> {
    if spawn.group.is_some() || spawn.preset.is_some() {
        let field = if spawn.group.is_some() { "group" } else { "preset" };
        return Err(Error::invalid(field, "cannot cross to a paired relay"));
    }
    let pair = access::must_use_fully(tx, actor, relay).await?;
    let creator = actor.session(tx).await?;
    let to = Name::of(&tx.host.new_id::<SessionId>("ses"));
    let harness = spawn.provider.as_deref().unwrap_or(&creator.harness);
    let mut stand_in = stand_ins::expected(tx, &pair, &to, harness).await?;
    stand_in.place.paired_parent = Some(creator.id.clone());
    sessions::store(tx, &mut stand_in, Change::Opened).await?;
    let request = RemoteRequest::Spawn {
        to,
        text: spawn.text.clone(),
        provider: spawn.provider.clone(),
        profile: Box::new(seams::profile_of_spawn(spawn)),
    };
    outbox::request(tx, &pair, &creator, request).await?;
    Ok(stand_in)
}

pub(super) fn command(text: &str, provider: &Option<String>, profile: &Profile) -> Spawn {
    let mut spawn = Spawn::new(text).worktree(profile.worktree);
    let profile = profile.clone();
    spawn.provider.clone_from(provider);
    spawn.title = profile.title;
    spawn.model = profile.model;
    spawn.effort = profile.effort;
    spawn.mode = profile.mode;
    spawn.cwd = profile.cwd;
    spawn
}

/// Starts a session of the owner's, linked under the visitor.
pub(super) async fn take(
    tx: &mut Tx<'_>,
    visitor: &Visitor<'_>,
    name: &Name,
    mut spawn: Spawn,
) -> Result<()> {
    visitor.must_have(PairLevel::Full)?;
    spawn.admit(&mut Input::new(tx.host, tx.limits))?;
    let id: SessionId = name.id();
    if !id.as_str().starts_with("ses_") || tx.get::<SessionRecord>(&id).await?.is_some() {
        return Err(Error::new(ErrorCode::Conflict, "a new session cannot have that id"));
    }
    let mut session =
        seams::prepare_spawn(tx, &visitor.actor, &spawn, id, &MemberId::owner()).await?;
    session.checkout.clear();
    session.place.paired_parent = Some(visitor.session.id.clone());
    sessions::store(tx, &mut session, Change::Opened).await?;
    seams::launch_spawn(tx, &visitor.actor, &spawn, &session).await
}

/// Closes the stand-in of a session that will never be.
pub(super) async fn take_refusal(tx: &mut Tx<'_>, pair: &PairRecord, name: &Name) -> Result<()> {
    let Some(mut stand_in) = tx.get::<SessionRecord>(&pair.local::<SessionId>(name)).await? else {
        return Ok(());
    };
    links::detach(tx, &mut stand_in).await?;
    closing::close(tx, stand_in, CloseReason::Archived).await
}
