//! Groups: sessions that are shown, and may be scoped, together.

use std::cmp::Reverse;

use relay_protocol::{
    ArrangeGroup, Error, ErrorCode, EventKind, Group, GroupId, Groups, ListGroups, Role, SessionId,
    make,
};

use crate::{
    Result,
    features::{
        scopes,
        scopes::records::GroupRecord,
        sessions,
        sessions::{Viewpoint, records::SessionRecord},
    },
    frame::{Actor, Input, PAGE, Rule, Tx, authority, forbidden},
    limits::GROUP_NAME_CHARS,
    port::Access,
    text::{count, one_line, quote},
    view::Record,
};

pub(crate) fn admit_name(
    input: &mut Input<'_>,
    field: &str,
    name: &mut Option<String>,
) -> Result<()> {
    let max = GROUP_NAME_CHARS;
    input.optional(field, name, max)?;
    if let Some(name) = name {
        input.name(field, name, max)?;
    }
    Ok(())
}

fn title(session: &SessionRecord) -> String {
    let titles = [
        session.place.profile.title.as_deref(),
        Some(&session.focus),
        Some(session.handle.as_str()),
    ];
    let title = titles.into_iter().flatten().find(|title| !title.is_empty());
    one_line(title.unwrap_or_default(), GROUP_NAME_CHARS)
}

pub(crate) fn store(tx: &mut Tx<'_>, group: GroupRecord) {
    tx.emit(EventKind::GroupsChanged);
    tx.put(group);
}

/// What a group is called for someone who can see one of its members.
pub(crate) async fn name_of(
    tx: &mut Tx<'_>,
    viewpoint: &Viewpoint<'_>,
    group: &GroupRecord,
) -> Result<String> {
    if let Some(name) = &group.name {
        return Ok(name.clone());
    }
    if let Some(id) = &group.head
        && let Some(head) = tx.get::<SessionRecord>(id).await?
        && viewpoint.sees(tx, &head).await?
    {
        return Ok(title(&head));
    }
    Ok(group.id.to_string())
}

pub(crate) async fn all(tx: &mut Tx<'_>) -> Result<Vec<GroupRecord>> {
    let mut groups = tx.scan(GroupRecord::under((), tx.limits.groups)).await?.records;
    groups.sort_by_key(|group| group.position);
    Ok(groups)
}

async fn members(tx: &mut Tx<'_>, group: &GroupId, limit: usize) -> Result<Vec<SessionRecord>> {
    Ok(tx.scan(SessionRecord::by(SessionRecord::BY_GROUP, group, limit)).await?.records)
}

/// A group as a caller sees it, unless all of its members are hidden.
pub(crate) async fn view(
    tx: &mut Tx<'_>,
    viewpoint: &Viewpoint<'_>,
    group: &GroupRecord,
) -> Result<Option<Group>> {
    let everyone =
        tx.scan_all(SessionRecord::by(SessionRecord::BY_GROUP, &group.id, PAGE)).await?.records;
    let is_empty = everyone.is_empty();
    let mut shown = viewpoint.filter(tx, everyone).await?;
    if shown.is_empty() && !is_empty {
        return Ok(None);
    }
    let is_head = |session: &SessionRecord| group.head.as_ref() == Some(&session.id);
    shown.sort_by_key(|session| {
        let placed = group.order.iter().position(|id| *id == session.id);
        (!is_head(session), placed.unwrap_or(usize::MAX), Reverse(session.last_seen))
    });
    let head = shown.first().filter(|session| is_head(session));
    let name = group.name.clone().or_else(|| head.map(title));
    Ok(Some(make!(Group {
        id: group.id.clone(),
        name: name.unwrap_or_else(|| group.id.to_string()),
        head: head.map(|head| head.id.clone()),
        size: count(shown.len()),
        placed: count(
            shown.iter().filter(|it| !is_head(it) && group.order.contains(&it.id)).count()
        ),
        sessions: shown.into_iter().map(|session| session.id).collect(),
    })))
}

async fn visible(tx: &mut Tx<'_>, actor: &Actor) -> Result<Vec<(GroupRecord, Group)>> {
    let viewpoint = Viewpoint::of(tx, actor).await?;
    let mut found = Vec::new();
    for group in all(tx).await? {
        if let Some(view) = view(tx, &viewpoint, &group).await? {
            found.push((group, view));
        }
    }
    Ok(found)
}

fn is_called(group: &Group, name: &str) -> bool {
    group.id.as_str() == name || crate::names::look_of(&group.name) == crate::names::look_of(name)
}

/// The group with this id or name. The error lists those that there are.
pub(crate) async fn find(tx: &mut Tx<'_>, actor: &Actor, name: &str) -> Result<GroupRecord> {
    let mut groups = visible(tx, actor).await?;
    if let Some(at) = groups.iter().position(|(_, view)| is_called(view, name)) {
        return Ok(groups.swap_remove(at).0);
    }
    let names: Vec<_> = groups.into_iter().take(50).map(|(_, view)| view.name).collect();
    let listed: Vec<_> = names.iter().map(|name| quote(name)).collect();
    let message = format!("no group is {}; the groups are [{}]", quote(name), listed.join(", "));
    Err(Error::new(ErrorCode::NotFound, message).with(|details| details.suggestions = names))
}

pub(crate) async fn create(
    tx: &mut Tx<'_>,
    actor: &Actor,
    name: Option<String>,
    head: Option<SessionId>,
) -> Result<GroupId> {
    let groups = all(tx).await?;
    let max = tx.limits.groups;
    if groups.len() >= max {
        return Err(Error::new(ErrorCode::Limit, format!("a workspace has at most {max} groups")));
    }
    let position = groups.last().map_or(0, |last| last.position.saturating_add(1));
    let id: GroupId = tx.host.new_id("grp");
    let kept = actor.administers(Role::Member);
    store(
        tx,
        GroupRecord { id: id.clone(), name, head, kept, position, order: vec![], lists: vec![] },
    );
    Ok(id)
}

/// What is to become of a session's group.
pub(crate) enum Regrouping {
    Unchanged,
    /// It has left its own, and belongs in this one.
    Moved(Option<GroupId>),
}

/// Who takes a session out of its group. One that a person empties is kept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mover {
    Agent,
    Person,
}

/// Finds the group with this name, made if need be, or with `none` no group, for a session.
pub(crate) async fn place(
    tx: &mut Tx<'_>,
    actor: &Actor,
    session: &SessionRecord,
    name: &str,
) -> Result<Regrouping> {
    let wanted = match visible(tx, actor).await?.into_iter().find(|(_, view)| is_called(view, name))
    {
        _ if name.eq_ignore_ascii_case("none") => None,
        Some((group, _)) => Some(group.id),
        None => Some(create(tx, actor, Some(name.to_owned()), None).await?),
    };
    let current = scopes::group_of(tx, session).await?;
    if wanted.as_ref() == current.as_ref().map(|group| &group.id) {
        return Ok(Regrouping::Unchanged);
    }
    if current.is_some_and(|group| !group.lists.is_empty()) && !actor.administers(Role::Admin) {
        return Err(forbidden("its group has a scope, so only the owner or an admin can move it"));
    }
    let mover = if actor.administers(Role::Member) { Mover::Person } else { Mover::Agent };
    leave(tx, session, mover).await?;
    Ok(Regrouping::Moved(wanted))
}

/// Tidies the group that a session is leaving, or is closing in.
pub(crate) async fn leave(tx: &mut Tx<'_>, session: &SessionRecord, mover: Mover) -> Result<()> {
    let Some(mut group) = scopes::group_of(tx, session).await? else { return Ok(()) };
    let emptied = members(tx, &group.id, 2).await?.iter().all(|member| member.id == session.id);
    if emptied && !group.kept && mover == Mover::Agent {
        tx.emit(EventKind::GroupsChanged);
        tx.delete::<GroupRecord>(&group.id);
        return Ok(());
    }
    if group.head.take_if(|head| *head == session.id).is_some() {
        group.name = group.name.or_else(|| Some(title(session)));
    }
    group.order.retain(|id| *id != session.id);
    store(tx, group);
    Ok(())
}

impl Rule for ListGroups {
    const ACCESS: Access = Access::Read;

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Groups> {
        let groups = visible(tx, actor).await?.into_iter().map(|(_, view)| view).collect();
        Ok(make!(Groups { groups }))
    }
}

impl Rule for ArrangeGroup {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("group", &self.group)?;
        admit_name(input, "name", &mut self.name)?;
        input.list("order", &self.order, 200)?;
        input.ids("order", &self.order)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Groups> {
        let mut group = GroupRecord { kept: true, ..find(tx, actor, &self.group).await? };
        if self.dissolve {
            if !group.lists.is_empty() {
                authority::DISSOLVE_A_SCOPED_GROUP.check(actor)?;
            }
            // A session that names a group which is gone is in none.
            tx.emit(EventKind::GroupsChanged);
            tx.delete::<GroupRecord>(&group.id);
            return ListGroups::new().apply(tx, actor).await;
        }
        if let Some(name) = &self.name {
            let taken = visible(tx, actor)
                .await?
                .iter()
                .any(|(_, other)| other.id != group.id && is_called(other, name));
            if taken || name.eq_ignore_ascii_case("none") {
                return Err(Error::new(ErrorCode::Conflict, format!("{} is taken", quote(name))));
            }
            group.name = Some(name.clone());
        }
        if !self.order.is_empty() {
            group.order.clear();
        }
        for name in &self.order {
            let member = sessions::find(tx, actor, name).await?;
            if member.place.group.as_ref() != Some(&group.id) {
                return Err(Error::invalid(
                    "order",
                    format_args!("names {}, which is not in the group", member.handle),
                ));
            }
            group.order.push(member.id);
        }
        store(tx, group.clone());
        if let Some(position) = self.position {
            let mut groups = all(tx).await?;
            groups.retain(|other| other.id != group.id);
            groups.insert(groups.len().min(position as usize), group);
            for (position, group) in (0..).zip(groups) {
                tx.put(GroupRecord { position, ..group });
            }
        }
        ListGroups::new().apply(tx, actor).await
    }
}
