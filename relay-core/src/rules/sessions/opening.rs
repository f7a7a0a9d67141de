//! Opening: finding the session that a native conversation has, or making one.

use relay_protocol::*;

use super::{arrive, by_handle, count_in, names};
use crate::{
    Result,
    machines::harness,
    records::{Binding, Credential, Grants, MemberRecord, SessionRecord},
    rules::{
        Actor, Gate, Input, Rule, Tx,
        callers::forbidden,
        coordination, generations, selections,
        teams::{spawns, trees},
    },
    secrets,
};

impl Rule for Open {
    const GATE: Gate = Gate::Member;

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
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Opened> {
        if self.session_id.is_some() && !actor.trusted {
            return Err(forbidden("only the host can choose a session's id"));
        }
        let member = actor.member_or_owner();
        let granted = match &self.grant {
            Some(grant) => spawns::granted(tx, &member, grant).await?,
            None => None,
        };
        let (mut session, resumed) =
            match (&self.handover, granted, bound(tx, &member, self).await?) {
                (Some(handover), _, own) => {
                    (generations::hand_over(tx, &member, self, handover, own).await?, true)
                }
                (None, Some(starting), own) => {
                    (spawns::join(tx, starting, self, own).await?, false)
                }
                (None, None, Some(own)) => (resume(tx, own, self)?, true),
                (None, None, None) if self.grant.is_some() => {
                    let message = "the grant is unknown, used or expired; open without it";
                    return Err(Error::new(ErrorCode::Unauthenticated, message));
                }
                (None, None, None) => start(tx, actor, self).await?,
            };
        if let Some(handle) = self.handle.as_ref().filter(|&handle| *handle != session.handle) {
            trees::rename(tx, actor, &mut session, handle, true).await?;
        }
        let key = (self.keyed || !actor.trusted).then(|| rotate_key(tx, &mut session));
        tx.put(session.clone());
        Ok(make!(Opened {
            session_key: key,
            resumed,
            selections: selections::of(tx, &session).await?,
            tasks: coordination::briefs(tx, &session.id).await?.0,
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
            reply.session_key = Some(rotate_key(tx, &mut session));
            tx.put(session);
        }
        Ok(reply)
    }
}

/// The session that this conversation holds now, unless it has closed or been handed on.
pub(in crate::rules) async fn bound(
    tx: &mut Tx<'_>,
    member: &MemberId,
    open: &Open,
) -> Result<Option<SessionRecord>> {
    let Some(native_id) = &open.native_id else { return Ok(None) };
    let Some(binding) = tx.get::<Binding>((member, &open.harness, native_id)).await? else {
        return Ok(None);
    };
    let current =
        |session: &SessionRecord| session.fence() == binding.fence && !session.is_closed();
    Ok(tx.get(&binding.fence.session).await?.filter(current))
}

pub(in crate::rules) fn bind(tx: &mut Tx<'_>, session: &SessionRecord) {
    if let Some(native_id) = session.native_id.clone() {
        let (member, harness) = (session.member.clone(), session.harness.clone());
        tx.put(Binding { member, harness, native_id, fence: session.fence() });
    }
}

/// Takes over whatever an open says about its session. What it leaves out is kept, since a hook
/// and a tool server each know only a part.
pub(in crate::rules) fn describe(session: &mut SessionRecord, open: &Open) {
    fn update<T: Clone>(field: &mut T, given: &Option<T>) {
        given.iter().for_each(|value| field.clone_from(value));
    }

    update(&mut session.focus, &open.focus);
    update(&mut session.checkout, &open.checkout);
    session.branch = open.branch.clone().or(session.branch.take());
    session.process = open.process.clone().or(session.process.take());
    session.heartbeat_seconds = open.heartbeat_seconds.or(session.heartbeat_seconds);
    session.enforces_claims |= open.enforces_claims;
    session.manages_life_cycle |= open.manages_life_cycle;
}

fn resume(tx: &mut Tx<'_>, mut session: SessionRecord, open: &Open) -> Result<SessionRecord> {
    if open.session_id.as_ref().is_some_and(|id| *id != session.id) {
        let message = format!("this conversation already has the session {}", session.id);
        return Err(Error::new(ErrorCode::Conflict, message));
    }
    // Someone is opening it, so a dead process is no longer the one behind it.
    if super::is_dead(tx, &session) {
        session.process = None;
    }
    describe(&mut session, open);
    arrive(tx, &mut session);
    Ok(session)
}

/// Opens the session of a conversation that has none yet, as its first call arrives.
pub(in crate::rules) async fn open_at_first_use(
    tx: &mut Tx<'_>,
    actor: &Actor,
    open: &Open,
) -> Result<SessionRecord> {
    let mut open = open.clone();
    // A grant is inherited with the environment, and is only for the first conversation to use it.
    if let Some(grant) = &open.grant
        && spawns::granted(tx, &actor.member_or_owner(), grant).await?.is_none()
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
        && let Some(holder) = by_handle(tx, name).await?
    {
        if !holder.is_agent() {
            let message = format!("{} is a person's own handle; pick another name", holder.handle);
            return Err(Error::new(ErrorCode::Conflict, message));
        }
        let may_replace = actor.trusted && !open.insert_only && holder.member == member;
        let replaced =
            if may_replace { generations::replace(tx, holder, open).await? } else { None };
        return replaced.map(|session| (session, true)).ok_or_else(|| names::taken(name));
    }
    count_in(tx, &member).await?;
    let handle = match &open.handle {
        Some(handle) if by_handle(tx, handle.as_str()).await?.is_some() => {
            return Err(names::taken(handle.as_str()));
        }
        Some(handle) => handle.clone(),
        None => names::make_up(tx, &open.harness, false).await?,
    };
    let id = open.session_id.clone().unwrap_or_else(|| tx.host.new_id("ses"));
    let mut session = blank(tx, id, member, handle, SessionKind::Agent);
    session.nonce = tx.host.random_number();
    (session.harness, session.native_id) = (open.harness.clone(), open.native_id.clone());
    if let Some(parent) = &open.parent_native_id
        && let Some(parent) = bound(tx, &session.member, &Open::new(&open.harness, parent)).await?
    {
        trees::must_fit_under(tx, &parent, 1).await?;
        session.place.parent = Some(parent.id);
    }
    describe(&mut session, open);
    bind(tx, &session);
    announce(tx, &session);
    Ok((session, false))
}

/// A session for a spawn, which the caller places and stores.
pub(in crate::rules) async fn create_starting(
    tx: &mut Tx<'_>,
    member: &MemberId,
    harness: &str,
) -> Result<SessionRecord> {
    count_in(tx, member).await?;
    let handle = names::make_up(tx, harness, false).await?;
    let mut session = blank(tx, tx.host.new_id("ses"), member.clone(), handle, SessionKind::Agent);
    (session.state, session.nonce) = (SessionState::Starting, tx.host.random_number());
    session.harness = harness.to_owned();
    announce(tx, &session);
    Ok(session)
}

pub(in crate::rules) fn announce(tx: &mut Tx<'_>, session: &SessionRecord) {
    let SessionRecord { id: session_id, member: member_id, handle, .. } = session.clone();
    tx.emit(EventKind::SessionOpened { session_id, member_id, handle });
}

pub(in crate::rules) fn blank(
    tx: &Tx<'_>,
    id: SessionId,
    member: MemberId,
    handle: Handle,
    kind: SessionKind,
) -> SessionRecord {
    SessionRecord {
        id,
        member,
        kind,
        handle,
        state: SessionState::Open,
        generation: 0,
        nonce: 0,
        handed_over: false,
        harness: kind.to_string(),
        native_id: None,
        key: None,
        focus: String::new(),
        checkout: String::new(),
        branch: None,
        process: None,
        heartbeat_seconds: None,
        enforces_claims: false,
        manages_life_cycle: false,
        intent: None,
        waker: None,
        place: Default::default(),
        activity: Default::default(),
        stand_in: None,
        opened_at: tx.now,
        last_seen: tx.now,
    }
}

fn rotate_key(tx: &mut Tx<'_>, session: &mut SessionRecord) -> Secret {
    let (key, digest) = secrets::mint(tx.host, "key");
    if let Some(old) = session.key.replace(digest.clone()) {
        tx.delete::<Credential>(&old);
    }
    tx.put(Credential { digest, grants: Grants::Session(session.member.clone(), session.fence()) });
    key
}

pub(in crate::rules) async fn create_human(tx: &mut Tx<'_>, member: &MemberRecord) -> Result<()> {
    let handle = names::make_up(tx, &member.name, true).await?;
    let mut session =
        blank(tx, member.session.clone(), member.id.clone(), handle, SessionKind::Human);
    // The person has not been seen until they call.
    session.last_seen = Timestamp::default();
    tx.put(session);
    Ok(())
}

pub(in crate::rules) async fn rename_human(tx: &mut Tx<'_>, member: &MemberRecord) -> Result<()> {
    let mut session: SessionRecord = tx.need(&member.session).await?;
    session.handle = names::make_up(tx, &member.name, true).await?;
    tx.put(session);
    Ok(())
}
