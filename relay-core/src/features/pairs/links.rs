//! Links across a pair. The child stays a root, and all that the link does is let the two talk.

use relay_protocol::{AuditAction, Error, ErrorCode, MemberId, PairLevel, SessionId};

use super::{
    access, outbox,
    records::PairRecord,
    registry,
    visitor::Visitor,
    wire::{Item, Name, RemoteRequest},
};
use crate::{
    Result,
    features::{
        approvals, audit,
        discovery::selections,
        sessions,
        sessions::{Change, records::SessionRecord},
    },
    frame::{Actor, Tx},
};

fn must_fit(child: &SessionRecord, parent: &SessionRecord) -> Result<()> {
    if parent.paired_parent() == Some(&child.id) {
        return Err(Error::new(ErrorCode::Conflict, "a session cannot be put under its own child"));
    }
    if parent.stand_in().map_or(!parent.is_agent(), |stand_in| stand_in.human) {
        return Err(Error::invalid("parent", "takes an agent's session"));
    }
    Ok(())
}

async fn attach(
    tx: &mut Tx<'_>,
    actor: &Actor,
    child: &mut SessionRecord,
    parent: &SessionRecord,
) -> Result<()> {
    must_fit(child, parent)?;
    child.place.paired_parent = Some(parent.id.clone());
    sessions::store(tx, child, Change::Placed).await?;
    audit::record(tx, actor, AuditAction::Linked, &[&child.id, &parent.id], "").await
}

/// Puts a local root under a stand-in. The other relay may yet refuse, which undoes it.
pub(crate) async fn link(
    tx: &mut Tx<'_>,
    actor: &Actor,
    child: &mut SessionRecord,
    parent: &SessionRecord,
) -> Result<()> {
    let pair = access::must_use(tx, actor, parent, PairLevel::Prompt).await?;
    attach(tx, actor, child, parent).await?;
    outbox::request(tx, &pair, child, RemoteRequest::Link { to: Name::of(&parent.id) }).await
}

pub(super) async fn take_link(tx: &mut Tx<'_>, visitor: &Visitor<'_>, to: &Name) -> Result<()> {
    visitor.must_have(PairLevel::Prompt)?;
    let parent = selections::resolve(tx, &visitor.actor, &to.as_str().into(), None).await?;
    must_fit(&visitor.session, &parent)?;
    // The level is the owner's consent, and no other member's.
    let is_new = visitor.session.paired_parent() != Some(&parent.id);
    if is_new && parent.member != MemberId::owner() {
        approvals::require_consent_to_link(tx, &visitor.session, &parent).await?;
    }
    attach(tx, &visitor.actor, &mut visitor.session.clone(), &parent).await
}

/// Takes a session from its paired parent, on this side only, and returns that parent.
pub(super) async fn detach(
    tx: &mut Tx<'_>,
    child: &mut SessionRecord,
) -> Result<Option<SessionId>> {
    let parent = child.paired_parent().cloned();
    if parent.is_some() {
        child.place.paired_parent = None;
        sessions::store(tx, child, Change::Placed).await?;
    }
    Ok(parent)
}

/// Ends a child's link on both sides, whichever side the child is on.
pub(crate) async fn unlink(
    tx: &mut Tx<'_>,
    actor: &Actor,
    child: &mut SessionRecord,
) -> Result<()> {
    let Some(parent) = detach(tx, child).await? else { return Ok(()) };
    let Some(parent) = tx.get::<SessionRecord>(&parent).await? else { return Ok(()) };
    let (local, remote) = if child.is_remote() { (&parent, &*child) } else { (&*child, &parent) };
    if let Some(pair) = registry::of(tx, remote).await? {
        let from = Name::of(&local.id);
        let to = Name::of(&remote.id);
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
    let remote: SessionId = pair.local(from);
    let local: SessionId = to.id();
    for (child, parent) in [(&remote, &local), (&local, &remote)] {
        let is_linked = |child: &SessionRecord| child.paired_parent() == Some(parent);
        if let Some(mut child) = tx.get(child).await?.filter(is_linked) {
            detach(tx, &mut child).await?;
        }
    }
    Ok(())
}
