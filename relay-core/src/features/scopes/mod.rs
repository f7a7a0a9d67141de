//! Scopes: gathering the facts for the decision, and hiding what it refuses.

pub(crate) mod machine;
pub(crate) mod records;
pub(crate) mod selector;

use relay_protocol::{Error, ErrorCode, SessionId};

use self::{
    machine::{Node, Occasion, Verdict},
    records::GroupRecord,
};
use crate::{
    Result,
    features::sessions::records::SessionRecord,
    frame::{Actor, Feature, Tx, kinds},
};

pub(super) static FEATURE: Feature = Feature { records: kinds![GroupRecord], ..Feature::EMPTY };

/// A session and its ancestors, up to its root.
pub(crate) async fn ancestry(
    tx: &mut Tx<'_>,
    session: SessionRecord,
) -> Result<Vec<SessionRecord>> {
    let mut chain = vec![session];
    while let Some(parent) = chain.last().and_then(|last| last.place.parent.clone()) {
        if chain.iter().any(|session| session.id == parent) {
            return Err(Error::new(ErrorCode::Corrupt, "a tree has a cycle; see `relay doctor`"));
        }
        // A parent that has been pruned leaves its child a root.
        let Some(parent) = tx.get(&parent).await? else { break };
        chain.push(parent);
    }
    Ok(chain)
}

pub(crate) async fn lineage(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<Vec<Node>> {
    let mut nodes = Vec::new();
    for session in ancestry(tx, session.clone()).await? {
        let mut lists = session.place.lists.clone();
        let mut group = None;
        if let Some(id) = &session.place.group
            && let Some(found) = tx.get::<GroupRecord>(id).await?
        {
            lists.extend(found.lists);
            group = Some((found.id, found.name));
        }
        let paired_parent = session.paired_parent().cloned();
        let SessionRecord { id, handle, kind, harness, checkout: label, process, .. } = session;
        let machine = process.map(|process| process.machine);
        nodes.push(Node { id, handle, kind, harness, label, machine, group, lists, paired_parent });
    }
    Ok(nodes)
}

/// Whether no list could bear on this session, which spares the decision altogether.
fn is_unbound(tx: &Tx<'_>, session: &SessionRecord) -> bool {
    let place = &session.place;
    let policy = &tx.host.policy;
    place.parent.is_none()
        && place.group.is_none()
        && place.lists.is_empty()
        && policy.allow_in.is_none()
        && policy.allow_out.is_none()
}

pub(crate) async fn decide(
    tx: &mut Tx<'_>,
    from: &SessionRecord,
    to: &SessionRecord,
    occasion: Occasion,
) -> Result<Verdict> {
    if from.is_remote() && to.is_remote() {
        return Ok(Verdict::BothRemote);
    }
    if is_unbound(tx, from) && is_unbound(tx, to) {
        return Ok(Verdict::Admitted);
    }
    let from = Box::pin(lineage(tx, from)).await?;
    let to = Box::pin(lineage(tx, to)).await?;
    Ok(machine::decide(&tx.host.policy, &from, &to, occasion))
}

pub(crate) async fn is_above(
    tx: &mut Tx<'_>,
    upper: &SessionId,
    lower: &SessionRecord,
) -> Result<bool> {
    if lower.place.parent.is_none() {
        return Ok(false);
    }
    Ok(ancestry(tx, lower.clone()).await?.iter().skip(1).any(|session| session.id == *upper))
}

/// Whether the caller is a person who oversees this session, or an ancestor of it.
pub(crate) async fn has_authority(
    tx: &mut Tx<'_>,
    actor: &Actor,
    over: &SessionRecord,
) -> Result<bool> {
    match actor.session_id() {
        _ if actor.oversees(&over.member) => Ok(true),
        Some(own) => is_above(tx, own, over).await,
        None => Ok(false),
    }
}

/// A caller sees whom it may write to, and whom it has authority over.
pub(crate) async fn may_see(
    tx: &mut Tx<'_>,
    actor: &Actor,
    own: Option<&SessionRecord>,
    other: &SessionRecord,
) -> Result<bool> {
    let occasion = Occasion { from_verified_person: actor.verified, reply: false };
    let reaches = match own {
        Some(own) => own.id == other.id || decide(tx, own, other, occasion).await?.passes(),
        // An agent with no session could be any of them, so it sees only what all could.
        None => !other.is_agent() || is_unbound(tx, other),
    };
    Ok(reaches || has_authority(tx, actor, other).await?)
}

/// The group that a session is in, if it still exists.
pub(crate) async fn group_of(
    tx: &mut Tx<'_>,
    session: &SessionRecord,
) -> Result<Option<GroupRecord>> {
    match &session.place.group {
        Some(id) => tx.get(id).await,
        None => Ok(None),
    }
}

/// Whether scope lets one session write to another.
pub(crate) async fn may_reach(
    tx: &mut Tx<'_>,
    from: &SessionRecord,
    to: &SessionRecord,
    occasion: Occasion,
) -> Result<bool> {
    Ok(decide(tx, from, to, occasion).await?.passes())
}
