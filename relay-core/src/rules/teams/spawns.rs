//! Spawned sessions. The relay decides and records, and the host launches.

use relay_protocol::*;

use super::{approvals, audit, catalog, groups, lists, scopes, trees};
use crate::{
    Result,
    limits::seconds,
    machines::{
        harness,
        scope::{self, Source, Way},
    },
    records::{Credential, Grants, Origin, SessionRecord, Timer},
    rules::{
        Actor, Input, Rule, Tx, attention::watchers, callers::forbidden, effects, generations,
        messages, sessions, settings, timers,
    },
    secrets::{self, Digest},
    text::{one_line, quote},
    view::Record,
};

/// A setting that a host may put on a command line, where it must not pass for an option.
pub(in crate::rules) fn admit_setting(
    input: &mut Input<'_>,
    field: &str,
    value: &mut Option<String>,
) -> Result<()> {
    input.optional(field, value, input.limits.label_chars)?;
    value.iter_mut().for_each(|value| *value = value.trim().to_owned());
    if value
        .as_ref()
        .is_some_and(|value| value.starts_with('-') || value.contains(char::is_control))
    {
        return Err(Error::invalid(field, "takes one line that does not start with -"));
    }
    Ok(())
}

/// Refuses one more working session for a creator that has its fill.
pub(super) async fn must_have_slot(tx: &mut Tx<'_>, creator: &SessionId) -> Result<()> {
    let max = tx.limits.working_spawns;
    let (working, mut count) =
        (SessionRecord::by(SessionRecord::WORKING_FOR, creator, tx.limits.scan), 0);
    for mut session in tx.scan(working).await?.whole()? {
        sessions::notice_death(tx, &mut session).await?;
        let is_gone = session.state == SessionState::Open
            && sessions::signs(tx, &session).presence(tx.limits) == Presence::Offline;
        count += usize::from(session.is_working() && !is_gone);
    }
    if count >= max {
        let message =
            format!("{max} of your spawned sessions are at work; wait for one, or archive it");
        return Err(Error::new(ErrorCode::Limit, message));
    }
    Ok(())
}

/// The group for a new session: a named one, its creator's, or a new one that its creator heads.
async fn choose_group(tx: &mut Tx<'_>, actor: &Actor, name: Option<&String>) -> Result<GroupId> {
    let mut creator = actor.session(tx).await?;
    match (name, groups::of(tx, &creator).await?) {
        (Some(name), _) => Ok(groups::find(tx, actor, name).await?.id),
        (None, Some(group)) => Ok(group.id),
        (None, None) => {
            let id = groups::create(tx, actor, None, Some(creator.id.clone())).await?;
            creator.place.group = Some(id.clone());
            tx.put(creator);
            Ok(id)
        }
    }
}

async fn must_be_allowed(tx: &mut Tx<'_>, actor: &Actor, creator: &SessionRecord) -> Result<()> {
    // A spawned session's subagents have no more right to spawn than it has.
    let ancestry = scopes::ancestry(tx, creator.clone()).await?;
    let origin = ancestry.iter().find_map(|session| session.place.spawn.as_ref());
    let why = if !settings::current(tx).await?.spawning {
        "spawning is off; ask the owner to turn it on"
    } else if origin.is_some_and(|origin| !origin.may_spawn) {
        "a spawned session cannot spawn unless the owner allows it to"
    } else {
        return Ok(());
    };
    Err(audit::refusal(tx, actor, &[], "spawn", forbidden(why)))
}

/// What a spawn chooses, for the person who is asked to approve it.
fn settings_text(spawn: &Spawn) -> String {
    let Spawn { title, model, effort, mode, cwd, .. } = spawn;
    let settings =
        [("title", title), ("model", model), ("effort", effort), ("mode", mode), ("folder", cwd)];
    let chosen =
        |(name, value): (&str, &Option<String>)| Some(format!("{name} {}", quote(value.as_ref()?)));
    let chosen: Vec<_> = settings.into_iter().filter_map(chosen).collect();
    if chosen.is_empty() { String::new() } else { format!(" ({})", chosen.join(", ")) }
}

impl Rule for Spawn {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.text("text", &mut self.text, input.limits.message_chars)?;
        self.provider = self.provider.as_deref().map(harness::canonical);
        input.ids("provider", &self.provider)?;
        let Self { model, effort, mode, title, cwd, .. } = self;
        for (field, value) in
            [("model", model), ("effort", effort), ("mode", mode), ("title", title), ("cwd", cwd)]
        {
            admit_setting(input, field, value)?;
        }
        groups::admit_name(input, "group", &mut self.group)?;
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Spawned> {
        let creator = actor.session(tx).await?;
        must_be_allowed(tx, actor, &creator).await?;
        let harness = match &self.provider {
            Some(name) => name.clone(),
            None => catalog::default_harness(tx, &creator, self.model.as_ref()).await?,
        };
        catalog::must_be_in_catalog(tx, &harness, self.model.as_deref()).await?;
        must_have_slot(tx, &creator.id).await?;
        trees::must_fit_under(tx, &creator, 1).await?;
        let group_id = choose_group(tx, actor, self.group.as_ref()).await?;

        let mut session = sessions::create_starting(tx, &creator.member, &harness).await?;
        let Self { title, model, effort, mode, cwd, .. } = self.clone();
        session.focus = title.clone().unwrap_or_default();
        session.checkout.clone_from(&creator.checkout);
        session.place.profile =
            make!(Profile { title, model, effort, mode, cwd, settings: HostSettings::new() });
        session.place.parent = creator.is_agent().then(|| creator.id.clone());
        session.place.group = Some(group_id.clone());
        let source =
            if creator.is_agent() { Source::Ancestor(creator.id.clone()) } else { Source::Person };
        let cap = |way| {
            scope::succeed(way, source.clone(), &[], self.preset.and_then(lists::preset_entries))
        };
        session.place.lists = [Way::In, Way::Out].into_iter().filter_map(cap).collect();
        let join_by = tx.now + seconds(tx.limits.join_seconds);
        session.place.spawn = Some(Origin {
            creator: creator.id,
            grant: None,
            join_by,
            may_spawn: false,
            exit_told: false,
        });
        timers::set(tx, join_by, Timer::Join(session.id.clone()));
        watchers::note_work(tx, &mut session, false).await?;

        let prompt =
            messages::draft_from(tx, actor, MessageKind::Prompt, self.text.clone()).await?;
        let prompt_id =
            messages::store(tx, prompt, std::slice::from_ref(&session)).await?.message_id;
        effects::raise(tx, EffectKind::Launch, &session.id);
        audit::record(tx, actor, AuditAction::Spawned, &[&session.id], &harness).await?;

        let wish =
            format!("spawn {harness}{} with the prompt {}", settings_text(self), quote(&self.text));
        approvals::require(tx, actor, ApprovalKind::Spawn, &wish).await?;
        approvals::count_prompt(tx, actor, &wish).await?;
        let SessionRecord { id: session_id, handle, .. } = session;
        Ok(make!(Spawned { session_id, handle, group_id, prompt_id, redacted: tx.redacted }))
    }
}

/// Mints the grant as a host leases the launch, so that it is never stored.
pub(in crate::rules) fn launch(tx: &mut Tx<'_>, mut session: SessionRecord) -> Option<Launch> {
    let origin =
        session.place.spawn.as_mut().filter(|_| session.state == SessionState::Starting)?;
    let (grant, digest) = secrets::mint(tx.host, "grant");
    origin.grant = Some(digest.clone());
    tx.put(Credential { digest, grants: Grants::Spawn(session.id.clone()) });
    tx.put(session.clone());
    Some(make!(Launch { grant, member_id: session.member, profile: session.place.profile }))
}

/// Ends what a session holds only while it is starting. The caller stores the session.
pub(in crate::rules) fn stop_starting(tx: &mut Tx<'_>, session: &mut SessionRecord) {
    if let Some(origin) =
        session.place.spawn.as_mut().filter(|_| session.state == SessionState::Starting)
    {
        origin.grant.take().iter().for_each(|grant| tx.delete::<Credential>(grant));
        timers::cancel(tx, origin.join_by, Timer::Join(session.id.clone()));
    }
}

/// The starting session that a grant opens for this member, if it is still good.
pub(in crate::rules) async fn granted(
    tx: &mut Tx<'_>,
    member: &MemberId,
    grant: &Secret,
) -> Result<Option<SessionRecord>> {
    let Some(Credential { grants: Grants::Spawn(id), .. }) = tx.get(&Digest::of(grant)).await?
    else {
        return Ok(None);
    };
    Ok(Some(tx.need::<SessionRecord>(&id).await?).filter(|session| session.member == *member))
}

/// Gives a starting session to the conversation of `open`, which may have `own` as a session already.
pub(in crate::rules) async fn join(
    tx: &mut Tx<'_>,
    mut session: SessionRecord,
    open: &Open,
    own: Option<SessionRecord>,
) -> Result<SessionRecord> {
    if let Some(own) = own {
        generations::displace(tx, own).await?;
    }
    stop_starting(tx, &mut session);
    (session.state, session.last_seen) = (SessionState::Open, tx.now);
    (session.harness, session.native_id) = (open.harness.clone(), open.native_id.clone());
    set_to_work(&mut session);
    session.activity.progress_at = Some(tx.now);
    sessions::describe(&mut session, open);
    sessions::bind(tx, &session);
    tx.emit(EventKind::SessionJoined { session_id: session.id.clone() });
    Ok(session)
}

/// It has a prompt to do, and so holds a slot until its turn ends or it says otherwise.
pub(super) fn set_to_work(session: &mut SessionRecord) {
    session.activity.turn = None;
    session.place.status = Some(make!(Status { state: WorkState::Working, note: None }));
}

async fn tell_creator(
    tx: &mut Tx<'_>,
    session: &SessionRecord,
    what: &str,
    detail: Option<&str>,
) -> Result<()> {
    let Some(origin) = &session.place.spawn else { return Ok(()) };
    if tx.get::<SessionRecord>(&origin.creator).await?.is_none() {
        return Ok(());
    }
    let detail =
        detail.map(|detail| format!(": {}", quote(&one_line(detail, 500)))).unwrap_or_default();
    let text = format!(
        "The session that you spawned, {} ({}), {what}{detail}.",
        session.handle, session.id
    );
    messages::notify(tx, &origin.creator, text).await.map(drop)
}

/// Closes a session that will never join, if it is still starting, and tells its creator.
pub(in crate::rules) async fn give_up(
    tx: &mut Tx<'_>,
    id: &SessionId,
    what: &str,
    detail: Option<&str>,
) -> Result<()> {
    let session: SessionRecord = tx.need(id).await?;
    if session.state == SessionState::Starting {
        tell_creator(tx, &session, what, detail).await?;
        sessions::close(tx, session, CloseReason::NeverJoined).await?;
    }
    Ok(())
}

/// Tells a creator, once, that a spawned session's process has ended. The caller stores the session.
pub(in crate::rules) async fn exited(
    tx: &mut Tx<'_>,
    session: &mut SessionRecord,
    detail: Option<&str>,
) -> Result<()> {
    if session
        .place
        .spawn
        .as_mut()
        .is_some_and(|origin| !std::mem::replace(&mut origin.exit_told, true))
    {
        tell_creator(tx, session, "has exited", detail).await?;
    }
    Ok(())
}

impl Rule for ReportExit {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("session", &self.session)?;
        input.optional("detail", &mut self.detail, input.limits.label_chars)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Done> {
        actor.must_be_host("report an exit")?;
        let (mut session, detail) =
            (sessions::find(tx, actor, &self.session).await?, self.detail.as_deref());
        if session.state == SessionState::Starting {
            give_up(tx, &session.id, "exited without joining", detail).await?;
        } else if !session.is_closed() && session.generation == 0 {
            // After a handover the session is no longer the launched process's.
            exited(tx, &mut session, detail).await?;
            tx.put(session.clone());
            sessions::go_away(tx, &mut session, AwayReason::ProcessEnded).await?;
        }
        Ok(Done::default())
    }
}
