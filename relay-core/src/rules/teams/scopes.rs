//! Scopes: gathering the facts for the decision, and hiding what it refuses.

use relay_protocol::*;

use super::{audit, lists::reason};
use crate::{
    Result,
    machines::scope::{self, Node, Occasion, Source, Verdict},
    records::{GroupRecord, SessionRecord},
    rules::{Actor, Tx, callers::forbidden, pairs, sessions},
};

/// A session and its ancestors, up to its root.
pub(in crate::rules) async fn ancestry(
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

pub(super) async fn lineage(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<Vec<Node>> {
    let mut nodes = Vec::new();
    for session in ancestry(tx, session.clone()).await? {
        let (mut lists, mut group) = (session.place.lists, None);
        if let Some(id) = &session.place.group
            && let Some(found) = tx.get::<GroupRecord>(id).await?
        {
            lists.extend(found.lists);
            group = Some((found.id, found.name));
        }
        let paired_parent = session.place.paired_parent;
        let SessionRecord { id, handle, kind, harness, checkout: label, process, .. } = session;
        let machine = process.map(|process| process.machine);
        nodes.push(Node { id, handle, kind, harness, label, machine, group, lists, paired_parent });
    }
    Ok(nodes)
}

/// Whether no list could bear on this session, which spares the decision altogether.
fn is_unbound(tx: &Tx<'_>, session: &SessionRecord) -> bool {
    let (place, policy) = (&session.place, &tx.host.policy);
    place.parent.is_none()
        && place.group.is_none()
        && place.lists.is_empty()
        && policy.allow_in.is_none()
        && policy.allow_out.is_none()
}

pub(in crate::rules) async fn decide(
    tx: &mut Tx<'_>,
    from: &SessionRecord,
    to: &SessionRecord,
    occasion: Occasion,
) -> Result<Verdict> {
    if from.stand_in.is_some() && to.stand_in.is_some() {
        return Ok(Verdict::BothRemote);
    }
    if is_unbound(tx, from) && is_unbound(tx, to) {
        return Ok(Verdict::Admitted);
    }
    let (from, to) = (Box::pin(lineage(tx, from)).await?, Box::pin(lineage(tx, to)).await?);
    Ok(scope::decide(&tx.host.policy, &from, &to, occasion))
}

pub(in crate::rules) async fn is_above(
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
pub(in crate::rules) async fn has_authority(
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

/// Where a caller looks from. It sees whom it may message and whom it has authority over.
pub(in crate::rules) struct Viewpoint<'a> {
    actor: &'a Actor,
    own: Option<SessionRecord>,
}

impl<'a> Viewpoint<'a> {
    pub(in crate::rules) async fn of(tx: &mut Tx<'_>, actor: &'a Actor) -> Result<Self> {
        let own = match actor.session_id() {
            Some(id) => tx.get(id).await?,
            None => None,
        };
        Ok(Self { actor, own })
    }

    pub(in crate::rules) fn without(mut self, source: &Source) -> Self {
        self.own.iter_mut().for_each(|own| own.place.lists.retain(|list| list.source != *source));
        self
    }

    pub(in crate::rules) async fn sees(
        &self,
        tx: &mut Tx<'_>,
        other: &SessionRecord,
    ) -> Result<bool> {
        if other.stand_in.is_some()
            && Box::pin(pairs::access::is_locked(tx, self.actor, other)).await?
        {
            return Ok(false);
        }
        let occasion = Occasion { from_verified_person: self.actor.verified, reply: false };
        let reaches = match &self.own {
            Some(own) => own.id == other.id || decide(tx, own, other, occasion).await?.passes(),
            // An agent with no session could be any of them, so it sees only what all could.
            None => !other.is_agent() || is_unbound(tx, other),
        };
        Ok(reaches || has_authority(tx, self.actor, other).await?)
    }

    /// A session that is damaged or pruned counts as hidden, from all but those who see everything.
    pub(in crate::rules) async fn sees_all(
        &self,
        tx: &mut Tx<'_>,
        ids: Vec<&SessionId>,
    ) -> Result<bool> {
        for id in ids.into_iter().filter(|_| !self.actor.administers(Role::Admin)) {
            let Ok(Some(other)) = tx.get(id).await else { return Ok(false) };
            if !self.sees(tx, &other).await? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(in crate::rules) async fn filter(
        &self,
        tx: &mut Tx<'_>,
        all: Vec<SessionRecord>,
    ) -> Result<Vec<SessionRecord>> {
        let mut seen = Vec::with_capacity(all.len());
        for session in all {
            if self.sees(tx, &session).await.unwrap_or(false) {
                seen.push(session);
            }
        }
        Ok(seen)
    }
}

/// Refuses a message that scope does not allow, as if `name` named no one unless the sender has
/// authority over it.
pub(in crate::rules) async fn must_reach(
    tx: &mut Tx<'_>,
    actor: &Actor,
    name: &str,
    to: &SessionRecord,
    reply: bool,
) -> Result<()> {
    let from = tx.need_shared(actor.own_id()?).await?;
    let occasion = Occasion { from_verified_person: actor.verified, reply };
    let verdict = decide(tx, &from, to, occasion).await?;
    if verdict.passes() {
        return Ok(());
    }
    Box::pin(refuse(tx, actor, name, to, &verdict)).await
}

async fn refuse(
    tx: &mut Tx<'_>,
    actor: &Actor,
    name: &str,
    to: &SessionRecord,
    verdict: &Verdict,
) -> Result<()> {
    let error = if has_authority(tx, actor, to).await? {
        forbidden(format!("{}; change that scope first", reason(tx, actor, verdict).await?))
    } else {
        sessions::not_found(tx, actor, name).await?
    };
    Err(audit::refusal(tx, actor, &[&to.id], "out of scope", error))
}
