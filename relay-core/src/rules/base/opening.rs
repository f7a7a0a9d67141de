//! Opening: finding the session that a native conversation has, or making one.

use relay_protocol::{
    Error, ErrorCode, Handle, Open, Opened, Secret, SessionId, SessionKind, make,
};

use super::{closing, coordination, generations, selections, sessions};
use crate::{
    Result,
    machines::harness,
    records::{Credential, Grants, SessionData, SessionRecord},
    rules::{
        base::sessions::Change,
        frame::{Actor, Input, Rule, SessionCheck, Tx, forbidden},
        seams,
    },
    secrets,
};

impl Rule for Open {
    const SESSION_CHECK: SessionCheck = SessionCheck::Member;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        let limits = input.limits;
        self.harness = harness::canonical(&self.harness);
        input.id("provider", &self.harness)?;
        input.ids("native_session_id", &self.native_id)?;
        input.ids("parent_native_id", &self.parent_native_id)?;
        input.optional("task", &mut self.focus, limits.focus_chars)?;
        input.optional("workspace", &mut self.checkout, limits.label_chars)?;
        input.optional("branch", &mut self.branch, limits.label_chars)?;
        self.handle.iter().try_for_each(|handle| input.handle("handle", handle))?;
        self.session_id.iter().try_for_each(|id| generations::admit_chosen_id(input, id))?;
        input.ids("process.machine", self.process.iter().map(|process| &process.machine))?;
        input.range("heartbeat_seconds", self.heartbeat_seconds, 1..=3_600)?;
        if let Some(handover) = &self.handover {
            input.id("resume_session_id", &handover.session)?;
            if self.native_id.is_none() {
                return Err(Error::invalid("native_session_id", "is needed for a handover"));
            }
        }
        input.data(&mut self.data)?;
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Opened> {
        if self.session_id.is_some() && !actor.trusted {
            return Err(forbidden("only the host can choose a session's id"));
        }
        let member = actor.member_or_owner();
        let granted = match &self.grant {
            Some(grant) => seams::granted_session(tx, &member, grant).await?,
            None => None,
        };
        let (mut session, resumed) =
            match (&self.handover, granted, sessions::bound(tx, &member, self).await?) {
                (Some(handover), _, own) => {
                    (generations::hand_over(tx, &member, self, handover, own).await?, true)
                }
                (None, Some(starting), own) => {
                    (seams::join_granted_session(tx, starting, self, own).await?, false)
                }
                (None, None, Some(own)) => (resume(tx, own, self).await?, true),
                (None, None, None) if self.grant.is_some() => {
                    let message = "the grant is unknown, used or expired; open without it";
                    return Err(Error::new(ErrorCode::Unauthenticated, message));
                }
                (None, None, None) => start(tx, actor, self).await?,
            };
        if let Some(handle) = self.handle.as_ref().filter(|&handle| *handle != session.handle) {
            seams::rename_itself(tx, actor, &mut session, handle).await?;
        }
        if let Some(data) = self.data.clone() {
            tx.replace(SessionData { session: session.id.clone(), data }).await?;
        }
        let mut key = None;
        if self.keyed || !actor.trusted {
            key = Some(rotate_key(tx, &mut session).await?);
        }
        Ok(make!(Opened {
            session_key: key,
            resumed,
            selections: selections::of(tx, &session).await?,
            tasks: coordination::briefs(tx, &session.id).await?.0,
            jobs: seams::jobs_of(tx, &session).await?,
            redacted: tx.redacted,
            session_id: session.id,
            generation: session.generation,
            handle: session.handle,
            focus: session.focus,
            intent: session.intent,
        }))
    }

    fn concealed(reply: &Opened) -> Option<Opened> {
        let mut reply = reply.clone();
        reply.session_key = reply.session_key.map(|_| Secret::default());
        Some(reply)
    }

    async fn replay(&self, tx: &mut Tx<'_>, mut reply: Opened) -> Result<Opened> {
        let mut session = match tx.get::<SessionRecord>(&reply.session_id).await? {
            Some(session) if session.generation != reply.generation => {
                return Err(generations::stale(&session));
            }
            Some(session) if !session.is_closed() => session,
            _ => return Err(generations::closed()),
        };
        if reply.session_key.is_some() {
            reply.session_key = Some(rotate_key(tx, &mut session).await?);
        }
        Ok(reply)
    }
}

async fn resume(tx: &mut Tx<'_>, mut session: SessionRecord, open: &Open) -> Result<SessionRecord> {
    if open.session_id.as_ref().is_some_and(|id| *id != session.id) {
        let message = format!("this conversation already has the session {}", session.id);
        return Err(Error::new(ErrorCode::Conflict, message));
    }
    // Someone is opening it, so a dead process is no longer the one behind it.
    if sessions::is_dead(tx, &session) {
        session.process = None;
    }
    sessions::describe(&mut session, open);
    sessions::arrive(tx, &mut session).await?;
    Ok(session)
}

/// Opens the session of a conversation that has none yet, as its first call arrives.
pub(crate) async fn open_at_first_use(
    tx: &mut Tx<'_>,
    actor: &Actor,
    open: &Open,
) -> Result<SessionRecord> {
    let mut open = open.clone();
    // A grant is inherited with the environment, and is only for the first conversation to use it.
    if let Some(grant) = &open.grant
        && seams::granted_session(tx, &actor.member_or_owner(), grant).await?.is_none()
    {
        open.grant = None;
    }
    let opened = open.apply(tx, actor).await?;
    tx.need(&opened.session_id).await
}

/// Makes a session, or takes over the one that holds the chosen name. Says which.
async fn start(tx: &mut Tx<'_>, actor: &Actor, open: &Open) -> Result<(SessionRecord, bool)> {
    let member = actor.member_or_owner();
    let chosen = open.session_id.as_ref().map(SessionId::as_str);
    if let Some(name) = chosen.or(open.handle.as_ref().map(Handle::as_str))
        && let Some(holder) = sessions::by_handle(tx, name).await?
    {
        if !holder.is_agent() {
            let message = format!("{} is a person's own handle; pick another name", holder.handle);
            return Err(Error::new(ErrorCode::Conflict, message));
        }
        let may_replace = actor.trusted && !open.insert_only && holder.member == member;
        let replaced =
            if may_replace { generations::replace(tx, holder, open).await? } else { None };
        return replaced.map(|session| (session, true)).ok_or_else(|| sessions::taken(name));
    }
    closing::reserve_session_slot(tx, &member).await?;
    let handle = match &open.handle {
        Some(handle) if sessions::by_handle(tx, handle.as_str()).await?.is_some() => {
            return Err(sessions::taken(handle.as_str()));
        }
        Some(handle) => handle.clone(),
        None => sessions::generate_handle(tx, &open.harness).await?,
    };
    let id = open.session_id.clone().unwrap_or_else(|| tx.host.new_id("ses"));
    let mut session = SessionRecord::new(id, member, handle, SessionKind::Agent, tx.now);
    session.nonce = tx.host.random_number();
    session.harness = open.harness.clone();
    session.native_id = open.native_id.clone();
    if let Some(parent) = &open.parent_native_id
        && let Some(parent) =
            sessions::bound(tx, &session.member, &Open::new(&open.harness, parent)).await?
    {
        seams::subagent_opening(tx, &mut session, &parent).await?;
    }
    sessions::describe(&mut session, open);
    sessions::bind(tx, &session).await?;
    sessions::store(tx, &mut session, Change::Opened).await?;
    Ok((session, false))
}

async fn rotate_key(tx: &mut Tx<'_>, session: &mut SessionRecord) -> Result<Secret> {
    let (key, digest) = secrets::mint(tx.host, "key");
    if let Some(old) = session.key.replace(digest.clone()) {
        tx.delete::<Credential>(&old);
    }
    tx.put(Credential { digest, grants: Grants::Session(session.member.clone(), session.fence()) });
    sessions::store(tx, session, Change::Quiet).await?;
    Ok(key)
}
