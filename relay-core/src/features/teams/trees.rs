//! Trees: links, names and statuses.

use relay_protocol::{
    AuditAction, Done, Error, ErrorCode, Handle, Link, Placed, Rename, RenameMachine, SetStatus,
    Status, Unlink, make,
};
use serde::{Deserialize, Serialize};

use crate::{
    Result,
    features::{
        approvals, audit, discovery,
        mail::rate_limits,
        pairs::links,
        scopes,
        scopes::{machine::ListSource, selector::ScopeEntry},
        sessions,
        sessions::{Change, PassCursor, records::SessionRecord},
    },
    frame::{Actor, Chore, Input, Rule, Tx, chores, forbidden},
    limits::INTENT_CHARS,
    view::Record,
};

fn refuse(tx: &mut Tx<'_>, actor: &Actor, session: &SessionRecord, what: &str, why: &str) -> Error {
    audit::refusal(tx, actor, &[&session.id], what, forbidden(why))
}

async fn placed(tx: &mut Tx<'_>, actor: &Actor, session: SessionRecord) -> Result<Placed> {
    let session = discovery::view_one(tx, actor, session).await?;
    Ok(make!(Placed { session, redacted: tx.redacted }))
}

/// A session and everyone under it, level by level.
async fn levels(tx: &mut Tx<'_>, root: &SessionRecord) -> Result<Vec<Vec<SessionRecord>>> {
    let mut levels = vec![vec![root.clone()]];
    let mut left = tx.limits.scan;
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
pub(crate) async fn must_fit_under(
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

/// Puts a session that is opening under the conversation that started it.
pub(crate) async fn place_subagent(
    tx: &mut Tx<'_>,
    session: &mut SessionRecord,
    parent: &SessionRecord,
) -> Result<()> {
    must_fit_under(tx, parent, 1).await?;
    session.place.parent = Some(parent.id.clone());
    session.place.subagent_of = Some(parent.id.clone());
    Ok(())
}

/// Whether a cap that a person set in this subtree would admit more under a new parent.
async fn would_outgrow_a_cap(tx: &mut Tx<'_>, subtree: &[Vec<SessionRecord>]) -> Result<bool> {
    let policy = &tx.host.policy;
    if [&policy.allow_in, &policy.allow_out]
        .into_iter()
        .flatten()
        .flatten()
        .any(ScopeEntry::grows_upward)
    {
        return Ok(true);
    }
    for session in subtree.iter().flatten() {
        let lists = scopes::lineage(tx, session).await?.swap_remove(0).lists;
        let mut caps = lists
            .iter()
            .filter(|list| matches!(list.source, ListSource::Person | ListSource::Group));
        if caps.any(|list| list.entries.iter().any(ScopeEntry::grows_upward)) {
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
        sessions::must_be_local(&session, "link it")?;
        let current = session.place.parent.as_ref().or(session.paired_parent());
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
        if parent.is_remote() {
            links::link(tx, actor, &mut session, &parent).await?;
            return placed(tx, actor, session).await;
        }
        if parent.id == session.id || scopes::is_above(tx, &session.id, &parent).await? {
            return conflict("a session cannot be put under itself or its own descendant");
        }
        if !by_person {
            // The pause is its root's, so a new root would end it.
            rate_limits::must_not_be_paused(tx, &session, &session.member).await?;
        }
        let subtree = levels(tx, &session).await?;
        must_fit_under(tx, &parent, subtree.len()).await?;
        if !by_person && would_outgrow_a_cap(tx, &subtree).await? {
            let why =
                "a cap on your tree would admit more under a parent; ask a person to link you";
            return Err(refuse(tx, actor, &session, "link", why));
        }
        if parent.member != session.member && !actor.oversees(&parent.member) {
            approvals::require_consent_to_link(tx, &session, &parent).await?;
        }
        session.place.parent = Some(parent.id.clone());
        sessions::store(tx, &mut session, Change::Placed).await?;
        audit::record(tx, actor, AuditAction::Linked, &[&session.id, &parent.id], "").await?;
        placed(tx, actor, session).await
    }
}

/// Whoever agreed to a link may end it.
async fn oversees_parent(tx: &mut Tx<'_>, actor: &Actor, child: &SessionRecord) -> Result<bool> {
    let Some(parent) = child.parent() else { return Ok(false) };
    Ok(tx.get::<SessionRecord>(parent).await?.is_some_and(|parent| actor.oversees(&parent.member)))
}

impl Rule for Unlink {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.ids("session", &self.session)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Placed> {
        let mut session = sessions::named_or_own(tx, actor, self.session.as_ref()).await?;
        let itself = actor.session_id() == Some(&session.id);
        let allowed = actor.oversees(&session.member)
            || itself && tx.host.policy.self_unlink
            || oversees_parent(tx, actor, &session).await?;
        if !allowed {
            return Err(refuse(
                tx,
                actor,
                &session,
                "unlink",
                "only a person can unlink a session",
            ));
        }
        links::unlink(tx, actor, &mut session).await?;
        if let Some(parent) = session.place.parent.take() {
            sessions::store(tx, &mut session, Change::Placed).await?;
            audit::record(tx, actor, AuditAction::Unlinked, &[&session.id, &parent], "").await?;
        }
        placed(tx, actor, session).await
    }
}

/// Who asks for a session to be renamed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Renamer {
    Itself,
    Another,
}
pub(crate) async fn rename(
    tx: &mut Tx<'_>,
    actor: &Actor,
    session: &mut SessionRecord,
    handle: &Handle,
    renamer: Renamer,
) -> Result<()> {
    let itself = renamer == Renamer::Itself;
    sessions::must_be_local(session, "rename it")?;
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
    sessions::store(tx, session, Change::Placed).await?;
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
            let renamer = if itself { Renamer::Itself } else { Renamer::Another };
            rename(tx, actor, &mut session, &self.handle, renamer).await?;
        }
        placed(tx, actor, session).await
    }
}

impl Rule for RenameMachine {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("from", &self.from)?;
        input.id("to", &self.to)
    }

    async fn apply(&self, tx: &mut Tx<'_>, _: &Actor) -> Result<Done> {
        MachineRename { from: self.from.clone(), to: self.to.clone(), after: None }.run(tx).await?;
        Ok(Done::default())
    }
}

impl Rule for SetStatus {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.optional("note", &mut self.note, INTENT_CHARS)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Placed> {
        let mut session = actor.session(tx).await?;
        let status = Some(make!(Status { state: self.state, note: self.note.clone() }));
        if session.status() != status.as_ref() {
            session.set_status(status);
            session.renew_progress(tx.now);
            sessions::store(tx, &mut session, Change::Updated).await?;
        }
        placed(tx, actor, session).await
    }
}

/// Renames the machine of the next few sessions that are on it.
#[derive(Serialize, Deserialize)]
pub(super) struct MachineRename {
    from: String,
    to: String,
    after: Option<PassCursor>,
}

impl Chore for MachineRename {
    const KIND: &'static str = "machine_rename";

    fn subject(&self) -> &str {
        &self.from
    }

    async fn run(self, tx: &mut Tx<'_>) -> Result<()> {
        let (sessions, next) = sessions::next_of_pass(tx, self.after.as_ref()).await?;
        for mut session in sessions {
            if let Some(process) = &mut session.process
                && process.machine == self.from
            {
                process.machine = self.to.clone();
                sessions::store(tx, &mut session, Change::Placed).await?;
            }
        }
        if next.is_some() {
            chores::go_on(tx, Self { after: next, ..self }).await?;
        }
        Ok(())
    }
}
