//! Links across a pair. The child stays a root, and all that the link does is let the two talk.

use relay_protocol::*;

use super::{access, outbox, requests::Visitor};
use crate::{
    Result,
    records::{
        PairRecord, SessionRecord,
        wire::{Item, Name, Wish},
    },
    rules::{Actor, Tx, selections, teams::audit},
};

fn must_fit(child: &SessionRecord, parent: &SessionRecord) -> Result<()> {
    if parent.place.paired_parent.as_ref() == Some(&child.id) {
        return Err(Error::new(ErrorCode::Conflict, "a session cannot be put under its own child"));
    }
    if parent.stand_in.as_ref().map_or(!parent.is_agent(), |stand_in| stand_in.human) {
        return Err(Error::invalid("parent", "takes an agent's session"));
    }
    Ok(())
}

async fn tie(
    tx: &mut Tx<'_>,
    actor: &Actor,
    child: &mut SessionRecord,
    parent: &SessionRecord,
) -> Result<()> {
    must_fit(child, parent)?;
    child.place.paired_parent = Some(parent.id.clone());
    tx.emit(EventKind::SessionPlaced { session_id: child.id.clone() });
    tx.put(child.clone());
    audit::record(tx, actor, AuditAction::Linked, &[&child.id, &parent.id], "").await
}

/// Puts a local root under a stand-in. The other relay may yet refuse, which undoes it.
pub(in crate::rules) async fn link(
    tx: &mut Tx<'_>,
    actor: &Actor,
    child: &mut SessionRecord,
    parent: &SessionRecord,
) -> Result<()> {
    let pair = access::must_use(tx, actor, parent, PairLevel::Prompt).await?;
    tie(tx, actor, child, parent).await?;
    outbox::request(tx, &pair, child, Wish::Link { to: Name::of(&parent.id) }).await
}

pub(super) async fn take_link(tx: &mut Tx<'_>, visitor: &Visitor<'_>, to: &Name) -> Result<()> {
    visitor.must_have(PairLevel::Prompt)?;
    let parent = selections::resolve(tx, &visitor.actor, &to.as_str().into(), None).await?;
    tie(tx, &visitor.actor, &mut visitor.session.clone(), &parent).await
}

/// Takes a session from its paired parent, on this side only, and returns that parent.
pub(super) fn cut(tx: &mut Tx<'_>, child: &mut SessionRecord) -> Option<SessionId> {
    let parent = child.place.paired_parent.take()?;
    tx.emit(EventKind::SessionPlaced { session_id: child.id.clone() });
    tx.put(child.clone());
    Some(parent)
}

/// Ends a child's link on both sides, whichever side the child is on.
pub(in crate::rules) async fn unlink(
    tx: &mut Tx<'_>,
    actor: &Actor,
    child: &mut SessionRecord,
) -> Result<()> {
    let Some(parent) = cut(tx, child) else { return Ok(()) };
    let parent: SessionRecord = tx.need(&parent).await?;
    let (local, remote) =
        if child.stand_in.is_some() { (&parent, &*child) } else { (&*child, &parent) };
    if let Some(pair) = super::of(tx, remote).await? {
        let (from, to) = (Name::of(&local.id), Name::of(&remote.id));
        outbox::push(tx, &pair, Item::Unlinked { from, to }).await?;
    }
    audit::record(tx, actor, AuditAction::Unlinked, &[&child.id, &parent.id], "").await
}

pub(super) async fn take_unlink(
    tx: &mut Tx<'_>,
    pair: &PairRecord,
    from: &Name,
    to: &Name,
) -> Result<()> {
    let (remote, local): (SessionId, SessionId) = (pair.local(from), to.id());
    for (child, parent) in [(&remote, &local), (&local, &remote)] {
        let is_linked = |child: &SessionRecord| child.place.paired_parent.as_ref() == Some(parent);
        if let Some(mut child) = tx.get(child).await?.filter(is_linked) {
            cut(tx, &mut child);
        }
    }
    Ok(())
}
