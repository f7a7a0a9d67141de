//! Opening: finding the session that a native conversation has, or making one.

use relay_protocol::{
    Error, ErrorCode, Handle, Open, Opened, Secret, SessionId, SessionKind, internal::Shape, make,
};
use serde_json::json;

use crate::{
    Result,
    features::{
        discovery::selections,
        jobs,
        members::records::{Credential, Grants},
        sessions,
        sessions::{
            Change, closing, generations, harness,
            records::{SessionData, SessionRecord},
        },
        settings,
        spawns::launches,
        tasks,
        teams::{trees, trees::Renamer},
    },
    frame::{Actor, Feature, Input, Rule, SessionCheck, Tx, forbidden},
    limits::{FOCUS_CHARS, LABEL_CHARS},
    secrets,
    tools::{
        ToolSet,
        spec::{Spec, Values, only, param, plain},
    },
};

pub(super) static FEATURE: Feature = Feature { tools: &[TOOL], ..Feature::EMPTY };

impl Rule for Open {
    const SESSION_CHECK: SessionCheck = SessionCheck::Member;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        self.harness = harness::canonical(&self.harness);
        input.id("provider", &self.harness)?;
        input.ids("native_session_id", &self.native_id)?;
        input.ids("parent_native_id", &self.parent_native_id)?;
        input.optional("task", &mut self.focus, FOCUS_CHARS)?;
        input.optional("workspace", &mut self.checkout, LABEL_CHARS)?;
        input.optional("branch", &mut self.branch, LABEL_CHARS)?;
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
            Some(grant) => launches::granted(tx, &member, grant).await?,
            None => None,
        };
        let (mut session, resumed) =
            match (&self.handover, granted, sessions::bound(tx, &member, self).await?) {
                (Some(handover), _, own) => {
                    (generations::hand_over(tx, &member, self, handover, own).await?, true)
                }
                (None, Some(starting), own) => {
                    (launches::join(tx, starting, self, own).await?, false)
                }
                (None, None, Some(own)) => (resume(tx, own, self).await?, true),
                (None, None, None) if self.grant.is_some() => {
                    let message = "the grant is unknown, used or expired; open without it";
                    return Err(Error::new(ErrorCode::Unauthenticated, message));
                }
                (None, None, None) => start(tx, actor, self).await?,
            };
        if let Some(handle) = self.handle.as_ref().filter(|&handle| *handle != session.handle) {
            trees::rename(tx, actor, &mut session, handle, Renamer::Itself).await?;
        }
        if let Some(data) = self.data.clone() {
            tx.replace(SessionData { session: session.id.clone(), data }).await?;
        }
        if self.ignores_case {
            settings::ignore_case(tx).await?;
        }
        let mut key = None;
        if self.keyed || !actor.trusted {
            key = Some(rotate_key(tx, &mut session).await?);
        }
        Ok(make!(Opened {
            session_key: key,
            resumed,
            selections: selections::of(tx, &session).await?,
            tasks: tasks::briefs(tx, &session.id).await?.0,
            jobs: jobs::briefs(tx, &session).await?,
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

    async fn replay(&self, tx: &mut Tx<'_>, _: &Actor, mut reply: Opened) -> Result<Opened> {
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
    session.restarts = session.restarts.wrapping_add(1);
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
        && launches::granted(tx, &actor.member_or_owner(), grant).await?.is_none()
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
        trees::place_subagent(tx, &mut session, &parent).await?;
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

const TOOL: Spec = Spec {
    name: "relay_open",
    set: ToolSet::Core,
    about: "Say what you are working on and get your session, inbox and tasks back, as after \
                a restart. Takes over an earlier session only if your user asks.",
    operations: &[only::<Open>().adapt(adapt)],
    params: &[
        param("provider", "Your harness, such as codex.").required().keyed_only(),
        param("task", "What you are working on; others see it. Up to 1000 characters.").required(),
        param("workspace", "A label for your checkout."),
        param("native_session_id", "Your harness's id for this conversation.")
            .shaped(Shape::Id)
            .keyed_only(),
        param("handle", "A short name for you: a-z 0-9 . _ -"),
        param("grant", "If you were spawned with one."),
        param("resume_session_id", "A session to take over.").shaped(Shape::Id),
        param("expected_generation", "That session's current generation.")
            .counting_from_zero()
            .shaped(Shape::Whole(u64::MAX)),
        plain("data").unlisted(),
    ],
};

fn adapt(values: &mut Values) -> Result<()> {
    // A bound client's host knows it.
    values.entry("provider").or_insert("".into());
    if let Some(session) = values.remove("resume_session_id") {
        let missing = || Error::invalid("expected_generation", "is required for relay_open");
        let generation = values.remove("expected_generation").ok_or_else(missing)?;
        values.insert("handover".to_owned(), json!({"session": session, "generation": generation}));
    }
    Ok(())
}
