//! Scope lists: setting them, showing them, and explaining what they decide.

use relay_protocol::{
    AuditAction, Error, Explain, Explanation, Preset, Scope, ScopeList, Selector, SessionId,
    SessionRef, SetScope, make,
};

use super::groups;
use crate::{
    Result,
    features::{
        audit, scopes,
        scopes::{
            machine,
            machine::{List, ListSource, Occasion, Verdict, Way},
            records::GroupRecord,
            selector::ScopeEntry,
        },
        sessions,
        sessions::{Change, Viewpoint, records::SessionRecord},
    },
    frame::{Actor, Input, Rule, Tx, authority, forbidden},
    limits::SCOPE_ENTRIES,
    policy,
    port::Access,
    text::quote,
};

pub(crate) async fn reason(tx: &mut Tx<'_>, actor: &Actor, verdict: &Verdict) -> Result<String> {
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
                ScopeEntry::Session(name) | ScopeEntry::TreeOf(name) => {
                    Some(SessionId::from(name.as_str()))
                }
                _ => None,
            };
            if viewpoint.sees_all(tx, named.iter().collect()).await? {
                shown.push(Selector::from(entry.to_string()));
            }
        }
    }
    let source = match &list.source {
        ListSource::Ancestor(id) if !viewpoint.sees_all(tx, vec![id]).await? => {
            "ancestor".to_owned()
        }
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
    if actor.session_id() == Some(&session.id) || scopes::has_authority(tx, actor, &session).await?
    {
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
        let viewpoint = Viewpoint::of(tx, actor).await?;
        let found = sessions::by_handle(tx, self.to.as_str()).await?;
        if let Some(to) = viewpoint.filter(tx, found.into_iter().collect()).await?.pop() {
            let occasion =
                Occasion { from_verified_person: !from.is_agent() && actor.verified, reply: false };
            let verdict = scopes::decide(tx, &from, &to, occasion).await?;
            let reasons = vec![reason(tx, actor, &verdict).await?];
            return Ok(make!(Explanation { allowed: verdict.passes(), reasons }));
        }
        // The same words for a hidden session as for none at all.
        let mut reasons =
            vec![format!("no session that you may see is {}", quote(self.to.as_str()))];
        for list in machine::binding(&tx.host.policy, Way::Out, &scopes::lineage(tx, &from).await?)
        {
            reasons.push(reason(tx, actor, &Verdict::Excluded(list)).await?);
        }
        Ok(make!(Explanation { allowed: false, reasons }))
    }
}

pub(crate) fn preset_entries(preset: Preset) -> Option<Vec<ScopeEntry>> {
    match preset {
        Preset::Open => None,
        Preset::Tree => Some(vec![ScopeEntry::Parent, ScopeEntry::Descendants(None)]),
        Preset::Parent => Some(vec![ScopeEntry::Parent]),
        _ => Some(Vec::new()),
    }
}

/// Each direction that the command sets, with its entries bound to ids. `None` is no list.
async fn wanted(
    tx: &mut Tx<'_>,
    actor: &Actor,
    command: &SetScope,
) -> Result<Vec<(Way, Option<Vec<ScopeEntry>>)>> {
    let mut wanted = Vec::new();
    for (way, field, selectors) in
        [(Way::In, "allow_in", &command.allow_in), (Way::Out, "allow_out", &command.allow_out)]
    {
        let mut entries = policy::parse(field, selectors)?;
        for entry in &mut entries {
            match entry {
                ScopeEntry::Session(name) | ScopeEntry::TreeOf(name) => {
                    *name = find_to_admit(tx, actor, name).await?.id.to_string();
                }
                ScopeEntry::Group(name) => {
                    *name = groups::find(tx, actor, name).await?.id.to_string();
                }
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
    let chain = scopes::lineage(tx, &session).await?;
    let height = chain.iter().position(|node| actor.session_id() == Some(&node.id));
    let source = match height {
        _ if actor.oversees(&session.member) => ListSource::Person,
        Some(height @ 1..) => ListSource::Ancestor(chain[height].id.clone()),
        _ => ListSource::Own,
    };
    // An agent replaces what it and its descendants set, and what no longer binds.
    let outranks = |list: &List| match &list.source {
        _ if source == ListSource::Person => true,
        ListSource::Own => true,
        ListSource::Ancestor(id) => chain.iter().position(|node| node.id == *id) <= height,
        _ => false,
    };
    let changes = wanted(tx, actor, command).await?;
    for (way, entries) in changes.clone() {
        let (replaced, others): (Vec<_>, Vec<_>) =
            machine::binding(&tx.host.policy, way, &chain).into_iter().partition(|list| {
                !matches!(list.source, ListSource::Policy | ListSource::Group) && outranks(list)
            });
        let opens = entries.as_ref().is_none_or(|entries| entries.contains(&ScopeEntry::Any));
        // Opening what only others have closed would do nothing, so it must not seem to succeed.
        if opens
            && replaced.is_empty()
            && let Some(cap) = others.first()
        {
            let cap = reason(tx, actor, &Verdict::Excluded(cap.clone())).await?;
            let error =
                forbidden(format!("{cap}, and is not yours to loosen; you can only narrow it"));
            return Err(audit::refusal(tx, actor, &[&session.id], "scope", error));
        }
        session.place.lists.retain(|list| list.way != way || !outranks(list));
        session.place.lists.extend(machine::replace(way, source.clone(), &replaced, entries));
    }
    if !changes.is_empty() {
        sessions::store(tx, &mut session, Change::Placed).await?;
        audit::record(tx, actor, AuditAction::Scoped, &[&session.id], "").await?;
    }
    let chain = scopes::lineage(tx, &session).await?;
    Ok([Way::In, Way::Out].map(|way| machine::binding(&tx.host.policy, way, &chain)).concat())
}

async fn set_for_group(
    tx: &mut Tx<'_>,
    actor: &Actor,
    command: &SetScope,
    name: &str,
) -> Result<Vec<List>> {
    authority::SCOPE_A_GROUP.check(actor)?;
    let mut group = groups::find(tx, actor, name).await?;
    let changes = wanted(tx, actor, command).await?;
    for (way, entries) in changes.clone() {
        group.lists.retain(|list| list.way != way);
        group.lists.extend(machine::replace(way, ListSource::Group, &[], entries));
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
            input.list(field, selectors, SCOPE_ENTRIES)?;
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

/// The session that a caller names as it rewrites its own lists, and so is not bound by them.
async fn find_to_admit(tx: &mut Tx<'_>, actor: &Actor, name: &str) -> Result<SessionRecord> {
    let mut own: Option<SessionRecord> = match actor.session_id() {
        Some(id) => tx.get(id).await?,
        None => None,
    };
    if let Some(own) = &mut own {
        own.place.lists.retain(|list| list.source != ListSource::Own);
    }
    let viewpoint = Viewpoint::from_session(actor, own);
    sessions::find_from(tx, actor, &viewpoint, name).await
}
