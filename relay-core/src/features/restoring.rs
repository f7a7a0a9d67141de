//! What a restore does not undo: whoever has been put out stays out, and no number is given twice.
//!
//! `tx` is the backup, and `undone` is the workspace whose place it takes. What cannot be read there
//! is unknown, like all of a workspace that was lost.

use relay_protocol::{EventKind, SessionState};

use crate::{
    Result,
    features::{
        jobs::orphans,
        log::materialisation,
        members,
        members::records::{Credential, InvitationRecord, MemberRecord},
        pairs::{records::PairRecord, unpairing},
        revocation, sessions,
        sessions::{Change, records::SessionRecord},
        spawns::launches,
        wakes,
    },
    frame::{Feature, OrSkip, PAGE, Timed, Tx, unless_damaged},
    secrets::Digest,
    view::Record,
};

pub(super) static FEATURE: Feature = Feature::EMPTY;

pub(crate) async fn restore(tx: &mut Tx<'_>, mut undone: Option<&mut Tx<'_>>) -> Result<()> {
    let start = tx.savepoint();
    let last_event = tx.head.last_event;
    let reached = undone.as_ref().map(|undone| undone.head.clone()).unwrap_or_default();
    tx.head.count_on_from(&reached, tx.now);
    tx.emit(EventKind::Restored { undone: tx.head.last_event - last_event });

    for invitation in all::<InvitationRecord>(tx).await? {
        let mut latest = None;
        if let Some(undone) = &mut undone {
            latest = undone.get::<InvitationRecord>(&invitation.id).await.or_skip()?;
        }
        let is_open = latest.is_some_and(|it| it.redeemed.is_none() && it.code == invitation.code);
        if invitation.redeemed.is_none() && !is_open {
            invitation.on_due(tx).await?;
        }
    }
    if let Some(undone) = undone {
        follow(tx, undone).await?;
    }
    materialisation::conclude(tx, &start).await
}

async fn follow(tx: &mut Tx<'_>, undone: &mut Tx<'_>) -> Result<()> {
    for page in all::<SessionRecord>(tx).await?.chunks(PAGE) {
        undone
            .prefetch(page.iter().map(|it| SessionRecord::at(&it.id)).collect::<Vec<_>>())
            .await?;
        for session in page {
            unless_damaged!(tx, follow_session(tx, undone, session));
        }
    }
    for pair in all::<PairRecord>(tx).await? {
        unless_damaged!(tx, follow_pair(tx, undone, pair));
    }
    for member in all::<MemberRecord>(undone).await?.into_iter().filter(|it| !it.paired) {
        follow_member(tx, undone, member).await?;
    }
    orphans::cancel(tx, 0).await
}

async fn all<T: Record>(tx: &mut Tx<'_>) -> Result<Vec<T>> {
    Ok(tx.scan_all(T::under((), PAGE)).await?.records)
}

/// Puts the secrets that are in force in place of those that the backup had.
async fn replace_secrets(
    tx: &mut Tx<'_>,
    undone: &mut Tx<'_>,
    old: &[Digest],
    new: &[Digest],
) -> Result<()> {
    for digest in old.iter().filter(|digest| !new.contains(digest)) {
        tx.delete::<Credential>(digest);
    }
    for digest in new.iter().filter(|digest| !old.contains(digest)) {
        if let Some(credential) = undone.get::<Credential>(digest).await.or_skip()? {
            tx.put(credential);
        }
    }
    Ok(())
}

async fn follow_member(tx: &mut Tx<'_>, undone: &mut Tx<'_>, latest: MemberRecord) -> Result<()> {
    let mut member = match tx.get::<MemberRecord>(&latest.id).await.or_skip()? {
        Some(member) => member,
        // They stay on record, or a later backup would bring them back.
        None if latest.revoked => {
            let member = MemberRecord { agents: 0, revoked: false, ..latest.clone() };
            sessions::create_human(tx, &member).await?;
            member
        }
        None => return Ok(()),
    };
    if member.revoked {
        return Ok(());
    }
    member.role = member.role.min(latest.role);
    member.unconfirmed |= latest.unconfirmed;
    // Only a revocation leaves a member with none, so this one's were never known here.
    if !latest.tokens.is_empty() {
        replace_secrets(tx, undone, &member.tokens, &latest.tokens).await?;
        member.tokens = latest.tokens;
    }
    member.revoked = latest.revoked;
    if !member.revoked {
        tx.put(member);
        return Ok(());
    }
    members::end_tokens(tx, &mut member);
    tx.put(member.clone());
    revocation::close_sessions(tx, &member.id).await
}

async fn follow_session(tx: &mut Tx<'_>, undone: &mut Tx<'_>, old: &SessionRecord) -> Result<()> {
    let Some(latest) = undone.get::<SessionRecord>(&old.id).await.or_skip()? else { return Ok(()) };
    if old.state == SessionState::Starting && latest.state != SessionState::Starting {
        launches::give_up(tx, &old.id, "was undone by a restore", None).await?;
        if !old.is_relaunching() {
            return Ok(());
        }
    }
    let has_moved = latest.generation > old.generation && latest.member == old.member;
    let has_new_key = latest.fence() == old.fence() && latest.key != old.key;
    if !has_moved && !has_new_key {
        return Ok(());
    }
    let mut session: SessionRecord = tx.need(&old.id).await?;
    // An earlier generation's key stays, so that its holder hears `stale_generation`.
    let old_key = if has_moved { None } else { session.key.clone() };
    replace_secrets(tx, undone, old_key.as_slice(), latest.key.as_slice()).await?;
    session.key = latest.key;
    if has_moved {
        wakes::drop_waker(tx, &mut session).await?;
        session.generation = latest.generation;
        session.nonce = latest.nonce;
        session.handed_over = latest.handed_over;
        session.harness = latest.harness;
        session.native_id = latest.native_id;
        session.process = latest.process;
        if let Some((origin, latest)) = session.place.spawn.as_mut().zip(latest.place.spawn) {
            origin.generation = latest.generation;
            origin.has_exited = latest.has_exited;
        }
        sessions::bind(tx, &session).await?;
    }
    sessions::store(tx, &mut session, Change::Quiet).await
}

async fn follow_pair(tx: &mut Tx<'_>, undone: &mut Tx<'_>, mut pair: PairRecord) -> Result<()> {
    let Some(latest) = undone.get::<PairRecord>(&pair.relay).await.or_skip()? else {
        return Ok(());
    };
    if pair.is_revoked() {
        return Ok(());
    }
    if latest.id != pair.id || latest.is_revoked() {
        return unpairing::end(tx, pair, "here").await.map(drop);
    }
    replace_secrets(tx, undone, pair.key.as_slice(), latest.key.as_slice()).await?;
    pair.key = latest.key;
    pair.level = pair.level.min(latest.level);
    if latest.sent > pair.sent || latest.taken > pair.taken {
        return unpairing::end(tx, pair, unpairing::BY_A_RESTORE).await.map(drop);
    }
    tx.put(pair);
    Ok(())
}
