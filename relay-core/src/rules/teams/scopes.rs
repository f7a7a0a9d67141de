//! Scopes: gathering the facts for the decision, hiding what it refuses, and setting lists.

use relay_protocol::*;

use super::{audit, groups};
use crate::{
    Result,
    machines::{
        scope::{self, List, Node, Occasion, Source, Verdict, Way},
        selector::Entry,
    },
    policy,
    port::Access,
    records::{GroupRecord, SessionRecord},
    rules::{Actor, Input, Rule, Tx, callers::forbidden, pairs, sessions},
    text::quote,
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
        let machine = process.map(|process| process.host);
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

async fn reason(tx: &mut Tx<'_>, actor: &Actor, verdict: &Verdict) -> Result<String> {
    let sentence = match verdict {
        Verdict::Person => "people may always write and be written to",
        Verdict::Ancestor => "the sender is an ancestor of the recipient",
        Verdict::Reply => "it is a reply",
        Verdict::Linked => "they are parent and child across a pair",
        Verdict::BothRemote => "nothing passes through this relay from one paired relay to another",
        Verdict::Admitted => "every list that binds either side admits the other",
        Verdict::BeyondParent => "the sender's parent is capped and cannot reach the recipient",
        Verdict::Excluded(list) => {
            let side = if list.way == Way::Out { "the sender's out" } else { "the recipient's in" };
            return Ok(format!(
                "{side} list {}",
                describe(&list_view(tx, actor, list.clone()).await?)
            ));
        }
    };
    Ok(sentence.to_owned())
}

fn describe(list: &ScopeList) -> String {
    let names =
        |entries: &[Selector]| entries.iter().map(Selector::as_str).collect::<Vec<_>>().join(", ");
    let mut text = format!("({}) admits [{}]", list.source, names(&list.entries));
    if !list.widened.is_empty() {
        text += &format!(", and [{}] as far as its author reaches", names(&list.widened));
    }
    text
}

/// A list without the names of sessions that the caller may not see.
async fn list_view(tx: &mut Tx<'_>, actor: &Actor, list: List) -> Result<ScopeList> {
    let viewpoint = Viewpoint::of(tx, actor).await?;
    let mut shown = [Vec::new(), Vec::new()];
    for (entries, shown) in [list.entries, list.widened].into_iter().zip(&mut shown) {
        for entry in entries {
            let named = match &entry {
                Entry::Session(name) | Entry::TreeOf(name) => Some(SessionId::from(name.as_str())),
                _ => None,
            };
            if viewpoint.sees_all(tx, named.iter().collect()).await? {
                shown.push(Selector::from(entry.to_string()));
            }
        }
    }
    let source = match &list.source {
        Source::Ancestor(id) if !viewpoint.sees_all(tx, vec![id]).await? => "ancestor".to_owned(),
        source => source.to_string(),
    };
    let [entries, widened] = shown;
    Ok(make!(ScopeList { source, entries, widened }))
}

async fn scope_view(tx: &mut Tx<'_>, actor: &Actor, lists: Vec<List>) -> Result<Scope> {
    let mut scope = make!(Scope { allow_in: Vec::new(), allow_out: Vec::new() });
    for list in lists {
        let side = if list.way == Way::In { &mut scope.allow_in } else { &mut scope.allow_out };
        side.push(list_view(tx, actor, list).await?);
    }
    Ok(scope)
}

/// The session that a command names, or else the caller's own, if the caller is it or is above it.
async fn subject(
    tx: &mut Tx<'_>,
    actor: &Actor,
    name: Option<&SessionRef>,
) -> Result<SessionRecord> {
    let session = sessions::named_or_own(tx, actor, name).await?;
    if actor.session_id() == Some(&session.id) || has_authority(tx, actor, &session).await? {
        return Ok(session);
    }
    let error = forbidden("a session's scope is for itself, its ancestors and people");
    Err(audit::refusal(tx, actor, &[&session.id], "scope", error))
}

impl Rule for Explain {
    const ACCESS: Access = Access::Read;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("to", &self.to)?;
        input.ids("session", &self.session)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Explanation> {
        let from = subject(tx, actor, self.session.as_ref()).await?;
        let (viewpoint, found) =
            (Viewpoint::of(tx, actor).await?, sessions::by_handle(tx, self.to.as_str()).await?);
        if let Some(to) = viewpoint.filter(tx, found.into_iter().collect()).await?.pop() {
            let occasion =
                Occasion { from_verified_person: !from.is_agent() && actor.verified, reply: false };
            let verdict = decide(tx, &from, &to, occasion).await?;
            let reasons = vec![reason(tx, actor, &verdict).await?];
            return Ok(make!(Explanation { allowed: verdict.passes(), reasons }));
        }
        // The same words for a hidden session as for none at all.
        let mut reasons =
            vec![format!("no session that you may see is {}", quote(self.to.as_str()))];
        for list in scope::binding(&tx.host.policy, Way::Out, &lineage(tx, &from).await?) {
            reasons.push(reason(tx, actor, &Verdict::Excluded(list)).await?);
        }
        Ok(make!(Explanation { allowed: false, reasons }))
    }
}

pub(super) fn preset_entries(preset: Preset) -> Option<Vec<Entry>> {
    match preset {
        Preset::Open => None,
        Preset::Tree => Some(vec![Entry::Parent, Entry::Descendants(None)]),
        Preset::Parent => Some(vec![Entry::Parent]),
        _ => Some(Vec::new()),
    }
}

/// Each direction that the command sets, with its entries bound to ids. `None` is no list.
async fn wanted(
    tx: &mut Tx<'_>,
    actor: &Actor,
    command: &SetScope,
) -> Result<Vec<(Way, Option<Vec<Entry>>)>> {
    let mut wanted = Vec::new();
    for (way, field, selectors) in
        [(Way::In, "allow_in", &command.allow_in), (Way::Out, "allow_out", &command.allow_out)]
    {
        let mut entries = policy::parse(field, selectors)?;
        for entry in &mut entries {
            match entry {
                Entry::Session(name) | Entry::TreeOf(name) => {
                    *name = sessions::find_to_admit(tx, actor, name).await?.id.to_string();
                }
                Entry::Group(name) => *name = groups::find(tx, actor, name).await?.id.to_string(),
                _ => {}
            }
        }
        if entries.is_empty() {
            wanted.extend(command.preset.map(|preset| (way, preset_entries(preset))));
        } else {
            wanted.push((way, Some(entries)));
        }
    }
    Ok(wanted)
}

async fn set_for_session(tx: &mut Tx<'_>, actor: &Actor, command: &SetScope) -> Result<Vec<List>> {
    let mut session = subject(tx, actor, command.session.as_ref()).await?;
    let chain = lineage(tx, &session).await?;
    let height = chain.iter().position(|node| actor.session_id() == Some(&node.id));
    let source = match height {
        _ if actor.oversees(&session.member) => Source::Person,
        Some(height @ 1..) => Source::Ancestor(chain[height].id.clone()),
        _ => Source::Own,
    };
    // An agent replaces what it and its descendants set, and what no longer binds.
    let outranks = |list: &List| match &list.source {
        _ if source == Source::Person => true,
        Source::Own => true,
        Source::Ancestor(id) => chain.iter().position(|node| node.id == *id) <= height,
        _ => false,
    };
    let changes = wanted(tx, actor, command).await?;
    for (way, entries) in changes.clone() {
        let (replaced, others): (Vec<_>, Vec<_>) =
            scope::binding(&tx.host.policy, way, &chain).into_iter().partition(|list| {
                !matches!(list.source, Source::Policy | Source::Group) && outranks(list)
            });
        let opens = entries.as_ref().is_none_or(|entries| entries.contains(&Entry::Any));
        // Opening what only others have closed would do nothing, so it must not seem to succeed.
        if let Some(cap) = others.first().filter(|_| opens && replaced.is_empty()) {
            let cap = reason(tx, actor, &Verdict::Excluded(cap.clone())).await?;
            let error =
                forbidden(format!("{cap}, and is not yours to loosen; you can only narrow it"));
            return Err(audit::refusal(tx, actor, &[&session.id], "scope", error));
        }
        session.place.lists.retain(|list| list.way != way || !outranks(list));
        session.place.lists.extend(scope::succeed(way, source.clone(), &replaced, entries));
    }
    if !changes.is_empty() {
        tx.emit(EventKind::SessionPlaced { session_id: session.id.clone() });
        audit::record(tx, actor, AuditAction::Scoped, &[&session.id], "").await?;
        tx.put(session.clone());
    }
    let chain = lineage(tx, &session).await?;
    Ok([Way::In, Way::Out].map(|way| scope::binding(&tx.host.policy, way, &chain)).concat())
}

async fn set_for_group(
    tx: &mut Tx<'_>,
    actor: &Actor,
    command: &SetScope,
    name: &str,
) -> Result<Vec<List>> {
    actor.must_administer(Role::Admin, "set a group's scope")?;
    let (mut group, changes) =
        (groups::find(tx, actor, name).await?, wanted(tx, actor, command).await?);
    for (way, entries) in changes.clone() {
        group.lists.retain(|list| list.way != way);
        group.lists.extend(scope::succeed(way, Source::Group, &[], entries));
    }
    if !changes.is_empty() {
        audit::record(tx, actor, AuditAction::Scoped, &[], group.id.as_str()).await?;
        groups::store(tx, GroupRecord { kept: true, ..group.clone() });
    }
    Ok(group.lists)
}

impl Rule for SetScope {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.ids("session", &self.session)?;
        input.ids("group", &self.group)?;
        if self.session.is_some() && self.group.is_some() {
            return Err(Error::invalid("group", "cannot be given together with session"));
        }
        for (field, selectors) in [("allow_in", &self.allow_in), ("allow_out", &self.allow_out)] {
            input.list(field, selectors, input.limits.scope_entries)?;
            input.ids(field, selectors)?;
            policy::parse(field, selectors)?;
        }
        Ok(())
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Scope> {
        let lists = match &self.group {
            Some(name) => set_for_group(tx, actor, self, name).await?,
            None => set_for_session(tx, actor, self).await?,
        };
        scope_view(tx, actor, lists).await
    }
}
