//! Trees: links, names and statuses.

use relay_protocol::*;

use super::{audit, guards, scopes};
use crate::{
    Result,
    machines::{scope::Source, selector::Entry},
    records::SessionRecord,
    rules::{
        Actor, Input, Rule, Tx, attention::watchers, callers::forbidden, discovery, pairs, sessions,
    },
    view::Record,
};

fn refuse(tx: &mut Tx<'_>, actor: &Actor, session: &SessionRecord, what: &str, why: &str) -> Error {
    audit::refusal(tx, actor, &[&session.id], what, forbidden(why))
}

async fn placed(tx: &mut Tx<'_>, actor: &Actor, session: SessionRecord) -> Result<Placed> {
    let session = discovery::view_one(tx, actor, session).await?;
    Ok(make!(Placed { session, redacted: tx.redacted }))
}

fn store(tx: &mut Tx<'_>, session: &SessionRecord) {
    tx.emit(EventKind::SessionPlaced { session_id: session.id.clone() });
    tx.put(session.clone());
}

/// A session and everyone under it, level by level.
async fn levels(tx: &mut Tx<'_>, root: &SessionRecord) -> Result<Vec<Vec<SessionRecord>>> {
    let (mut levels, mut left) = (vec![vec![root.clone()]], tx.limits.scan);
    loop {
        let mut next = Vec::new();
        for parent in levels.last().into_iter().flatten() {
            let page =
                tx.scan(SessionRecord::by(SessionRecord::BY_PARENT, &parent.id, left)).await?;
            if page.next.is_some() {
                let message = format!("a tree of over {} sessions cannot be moved", tx.limits.scan);
                return Err(Error::new(ErrorCode::Limit, message));
            }
            left = left.saturating_sub(page.records.len());
            next.extend(page.whole()?);
        }
        if next.is_empty() {
            return Ok(levels);
        }
        levels.push(next);
    }
}

/// Refuses to hang `levels` more levels under `parent` if the tree would be too deep.
pub(in crate::rules) async fn must_fit_under(
    tx: &mut Tx<'_>,
    parent: &SessionRecord,
    levels: usize,
) -> Result<()> {
    let max = tx.limits.tree_depth;
    if scopes::ancestry(tx, parent.clone()).await?.len() + levels > max {
        return Err(Error::new(ErrorCode::Limit, format!("a tree is at most {max} levels deep")));
    }
    Ok(())
}

/// Whether a cap that a person set in this subtree would admit more under a new parent.
async fn would_outgrow_a_cap(tx: &mut Tx<'_>, subtree: &[Vec<SessionRecord>]) -> Result<bool> {
    let policy = &tx.host.policy;
    if [&policy.allow_in, &policy.allow_out]
        .into_iter()
        .flatten()
        .flatten()
        .any(Entry::grows_upward)
    {
        return Ok(true);
    }
    for session in subtree.iter().flatten() {
        let lists = scopes::lineage(tx, session).await?.swap_remove(0).lists;
        let mut caps =
            lists.iter().filter(|list| matches!(list.source, Source::Person | Source::Group));
        if caps.any(|list| list.entries.iter().any(Entry::grows_upward)) {
            return Ok(true);
        }
    }
    Ok(false)
}

impl Rule for Link {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("parent", &self.parent)?;
        input.ids("session", &self.session)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Placed> {
        let mut session = sessions::named_or_own(tx, actor, self.session.as_ref()).await?;
        let by_person = actor.oversees(&session.member);
        if !by_person && actor.session_id() != Some(&session.id) {
            return Err(refuse(
                tx,
                actor,
                &session,
                "link",
                "a session links only itself; ask a person",
            ));
        }
        let parent = sessions::find(tx, actor, &self.parent).await?;
        pairs::must_be_local(&session, "link it")?;
        let current = session.place.parent.as_ref().or(session.place.paired_parent.as_ref());
        if current == Some(&parent.id) {
            return placed(tx, actor, session).await;
        }
        if !session.is_agent() || !parent.is_agent() {
            return Err(Error::invalid("parent", "and the session must both be agents' sessions"));
        }
        if parent.is_closed() {
            return Err(Error::new(ErrorCode::Closed, format!("{} is closed", parent.handle)));
        }
        let conflict = |message| Err(Error::new(ErrorCode::Conflict, message));
        if current.is_some() {
            return conflict("only a root can be linked; it needs an unlink first");
        }
        if parent.stand_in.is_some() {
            pairs::links::link(tx, actor, &mut session, &parent).await?;
            return placed(tx, actor, session).await;
        }
        if parent.id == session.id || scopes::is_above(tx, &session.id, &parent).await? {
            return conflict("a session cannot be put under itself or its own descendant");
        }
        if !by_person {
            // The pause is its root's, so a new root would end it.
            guards::must_not_be_paused(tx, &session.id).await?;
        }
        let subtree = levels(tx, &session).await?;
        must_fit_under(tx, &parent, subtree.len()).await?;
        if !by_person && would_outgrow_a_cap(tx, &subtree).await? {
            let why =
                "a cap on your tree would admit more under a parent; ask a person to link you";
            return Err(refuse(tx, actor, &session, "link", why));
        }
        session.place.parent = Some(parent.id.clone());
        store(tx, &session);
        audit::record(tx, actor, AuditAction::Linked, &[&session.id, &parent.id], "").await?;
        placed(tx, actor, session).await
    }
}

impl Rule for Unlink {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.ids("session", &self.session)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Placed> {
        let mut session = sessions::named_or_own(tx, actor, self.session.as_ref()).await?;
        let itself = actor.session_id() == Some(&session.id);
        if !(actor.oversees(&session.member) || itself && tx.host.policy.self_unlink) {
            return Err(refuse(
                tx,
                actor,
                &session,
                "unlink",
                "only a person can unlink a session",
            ));
        }
        pairs::links::unlink(tx, actor, &mut session).await?;
        if let Some(parent) = session.place.parent.take() {
            store(tx, &session);
            audit::record(tx, actor, AuditAction::Unlinked, &[&session.id, &parent], "").await?;
        }
        placed(tx, actor, session).await
    }
}

/// Gives a session another handle, which the caller stores. `itself` is for the session's own wish.
pub(in crate::rules) async fn rename(
    tx: &mut Tx<'_>,
    actor: &Actor,
    session: &mut SessionRecord,
    handle: &Handle,
    itself: bool,
) -> Result<()> {
    pairs::must_be_local(session, "rename it")?;
    let allowed = actor.oversees(&session.member)
        || itself && session.place.parent.is_none() && session.is_agent()
        || tx.host.policy.agents_rename
            && (itself || scopes::has_authority(tx, actor, session).await?);
    if !allowed {
        return Err(refuse(
            tx,
            actor,
            session,
            "rename",
            "only a root renames itself; ask a person",
        ));
    }
    if sessions::by_handle(tx, handle.as_str()).await?.is_some_and(|other| other.id != session.id) {
        return Err(sessions::taken(handle.as_str()));
    }
    let detail = format!("{} to {handle}", session.handle);
    session.handle = handle.clone();
    tx.emit(EventKind::SessionPlaced { session_id: session.id.clone() });
    audit::record(tx, actor, AuditAction::Renamed, &[&session.id], &detail).await
}

impl Rule for Rename {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.handle("handle", &self.handle)?;
        input.ids("session", &self.session)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Placed> {
        let mut session = sessions::named_or_own(tx, actor, self.session.as_ref()).await?;
        if session.handle != self.handle {
            let itself = actor.session_id() == Some(&session.id);
            rename(tx, actor, &mut session, &self.handle, itself).await?;
            tx.put(session.clone());
        }
        placed(tx, actor, session).await
    }
}

impl Rule for RenameMachine {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("from", &self.from)?;
        input.id("to", &self.to)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Done> {
        actor.must_administer(Role::Admin, "rename a machine")?;
        let there = |session: &SessionRecord| {
            session.process.as_ref().is_some_and(|p| p.machine == self.from)
        };
        for mut session in sessions::all_live(tx, there).await? {
            session.process.iter_mut().for_each(|process| process.machine.clone_from(&self.to));
            store(tx, &session);
        }
        Ok(Done::default())
    }
}

impl Rule for SetStatus {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.optional("note", &mut self.note, input.limits.intent_chars)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Placed> {
        let mut session = actor.session(tx).await?;
        let status = Some(make!(Status { state: self.state, note: self.note.clone() }));
        if session.place.status != status {
            let was_working = session.is_working();
            session.place.status = status;
            tx.emit(EventKind::SessionUpdated { session_id: session.id.clone() });
            watchers::note_work(tx, &mut session, was_working).await?;
        }
        placed(tx, actor, session).await
    }
}
