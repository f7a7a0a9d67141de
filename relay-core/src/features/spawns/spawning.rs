//! Asking for a new session.

use relay_protocol::{
    ApprovalKind, AuditAction, EffectKind, Error, ErrorCode, GroupId, HostSettings, MemberId,
    MessageKind, Profile, SessionId, SessionKind, SessionState, Spawn, Spawned, make,
};

use super::catalog;
use crate::{
    Result,
    features::{
        approvals,
        approvals::Purpose,
        audit, effects, mail,
        mail::Admitted,
        pairs, scopes,
        scopes::{
            machine,
            machine::{ListSource, Way},
        },
        sessions,
        sessions::{Change, closing, harness, parts::Origin, records::SessionRecord},
        settings,
        teams::{groups, lists, trees},
    },
    frame::{Actor, Input, PAGE, Rule, Tx, forbidden, guard},
    host::Action,
    limits::{LABEL_CHARS, seconds},
    text::quote,
    view::Record,
};

/// A session for a spawn, not yet placed.
async fn create_starting(
    tx: &mut Tx<'_>,
    id: SessionId,
    member: &MemberId,
    harness: &str,
) -> Result<SessionRecord> {
    closing::reserve_session_slot(tx, member).await?;
    let handle = sessions::generate_handle(tx, harness).await?;
    let mut session = SessionRecord::new(id, member.clone(), handle, SessionKind::Agent, tx.now);
    session.state = SessionState::Starting;
    session.nonce = tx.host.random_number();
    session.harness = harness.to_owned();

    Ok(session)
}

/// A setting that a host may put on a command line, where it must not pass for an option.
pub(crate) fn admit_setting(
    input: &mut Input<'_>,
    field: &str,
    value: &mut Option<String>,
) -> Result<()> {
    input.optional(field, value, LABEL_CHARS)?;
    let Some(value) = value else { return Ok(()) };
    *value = value.trim().to_owned();
    if value.starts_with('-') || value.contains(char::is_control) {
        return Err(Error::invalid(field, "takes one line that does not start with -"));
    }
    Ok(())
}

/// Where a spawned session is to run.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Site {
    Here,
    PairedRelay,
}

/// Refuses one more working session for a creator that has its fill.
pub(super) async fn must_have_slot(tx: &mut Tx<'_>, creator: &SessionId) -> Result<()> {
    let max = tx.limits.working_spawns;
    let working = SessionRecord::by(SessionRecord::WORKING_FOR, creator, PAGE);
    let mut count = 0;
    for mut session in tx.scan_all(working).await?.whole()? {
        sessions::notice_death(tx, &mut session).await?;
        let is_gone = session.state == SessionState::Open && !sessions::is_present(tx, &session);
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
    match (name, scopes::group_of(tx, &creator).await?) {
        (Some(name), _) => Ok(groups::find(tx, actor, name).await?.id),
        (None, Some(group)) => Ok(group.id),
        (None, None) => {
            let id = groups::create(tx, actor, None, Some(creator.id.clone())).await?;
            creator.place.group = Some(id.clone());
            sessions::store(tx, &mut creator, Change::Quiet).await?;
            Ok(id)
        }
    }
}

/// `is_here` is false for a spawn on a paired relay, whose own setting decides.
async fn must_be_allowed(
    tx: &mut Tx<'_>,
    actor: &Actor,
    creator: &SessionRecord,
    site: Site,
) -> Result<()> {
    // A spawned session's subagents have no more right to spawn than it has.
    let ancestry = scopes::ancestry(tx, creator.clone()).await?;
    let origin = ancestry.iter().find_map(|session| session.place.spawn.as_ref());
    let why = if site == Site::Here && !settings::current(tx).await?.spawning {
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
    let mut chosen: Vec<_> = settings.into_iter().filter_map(chosen).collect();
    chosen.extend(spawn.worktree.then(|| "in a new worktree".to_owned()));
    if chosen.is_empty() { String::new() } else { format!(" ({})", chosen.join(", ")) }
}

impl Rule for Spawn {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.text("text", &mut self.text, input.limits.message_chars)?;
        self.provider = self.provider.as_deref().map(harness::canonical);
        input.ids("provider", &self.provider)?;
        input.ids("relay", &self.relay)?;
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
        if let Some(relay) = &self.relay {
            must_be_allowed(tx, actor, &creator, Site::PairedRelay).await?;
            guard::ask(tx, Some(&creator.id), &[], Action::Spawn(self)).await?;
            let session = Box::pin(pairs::spawns::forward(tx, actor, self, relay)).await?;
            return give_prompt(tx, actor, self, session, "".into()).await;
        }
        let id = tx.host.new_id("ses");
        let mut session = prepare(tx, actor, self, id, &creator.member).await?;
        trees::must_fit_under(tx, &creator, 1).await?;
        let group_id = choose_group(tx, actor, self.group.as_ref()).await?;
        session.place.parent = creator.is_agent().then(|| creator.id.clone());
        session.place.group = Some(group_id.clone());
        let source = if creator.is_agent() {
            ListSource::Ancestor(creator.id.clone())
        } else {
            ListSource::Person
        };
        let cap = |way| {
            machine::replace(way, source.clone(), &[], self.preset.and_then(lists::preset_entries))
        };
        session.place.lists = [Way::In, Way::Out].into_iter().filter_map(cap).collect();
        sessions::store(tx, &mut session, Change::Opened).await?;
        launch(tx, actor, self, &session).await?;
        give_prompt(tx, actor, self, session, group_id).await
    }
}

/// The session that a spawn asks for, if it may be had. It is not yet placed or stored.
pub(crate) async fn prepare(
    tx: &mut Tx<'_>,
    actor: &Actor,
    spawn: &Spawn,
    id: SessionId,
    member: &MemberId,
) -> Result<SessionRecord> {
    let creator = actor.session(tx).await?;
    must_be_allowed(tx, actor, &creator, Site::Here).await?;
    guard::ask(tx, Some(&creator.id), &[], Action::Spawn(spawn)).await?;
    let harness = match &spawn.provider {
        Some(name) => name.clone(),
        None => catalog::default_harness(tx, &creator, spawn.model.as_ref()).await?,
    };
    catalog::must_be_in_catalog(tx, &harness, spawn.model.as_deref()).await?;
    must_have_slot(tx, &creator.id).await?;

    let mut session = create_starting(tx, id, member, &harness).await?;
    session.focus = spawn.title.clone().unwrap_or_default();
    session.checkout.clone_from(&creator.checkout);
    session.place.profile = profile_of(spawn);
    session.place.spawn = Some(Origin {
        creator: creator.id,
        grant: None,
        join_by: tx.now + seconds(tx.limits.join_seconds),
        may_spawn: false,
        exit_told: false,
        last_words: None,
        provider: harness,
        generation: 0,
        has_exited: false,
        prompt: None,
    });
    Ok(session)
}

pub(crate) fn profile_of(spawn: &Spawn) -> Profile {
    let Spawn { title, model, effort, mode, cwd, worktree, .. } = spawn.clone();
    make!(Profile { title, model, effort, mode, cwd, worktree, settings: HostSettings::new() })
}

fn purpose_words(spawn: &Spawn, session: &SessionRecord) -> String {
    format!("spawn {}{} with the prompt", session.harness, settings_text(spawn))
}

/// Has the host start a session that has been stored, if a person allows it.
pub(crate) async fn launch(
    tx: &mut Tx<'_>,
    actor: &Actor,
    spawn: &Spawn,
    session: &SessionRecord,
) -> Result<()> {
    effects::raise(tx, EffectKind::Launch, &session.id);
    audit::record(tx, actor, AuditAction::Spawned, &[&session.id], &session.harness).await?;
    let action = Purpose { words: &purpose_words(spawn, session), prompt: Some(&spawn.text) };
    approvals::require(tx, actor, ApprovalKind::Spawn, action).await
}

async fn give_prompt(
    tx: &mut Tx<'_>,
    actor: &Actor,
    spawn: &Spawn,
    session: SessionRecord,
    group_id: GroupId,
) -> Result<Spawned> {
    let prompt = mail::draft_from(tx, actor, MessageKind::Prompt, spawn.text.clone()).await?;
    let prompt = Admitted::charged(tx, actor, prompt, session.clone()).await?;
    let prompt_id = mail::store(tx, prompt).await?.message_id;
    let action = Purpose { words: &purpose_words(spawn, &session), prompt: Some(&spawn.text) };
    approvals::count_prompt(tx, actor, action).await?;
    let SessionRecord { id: session_id, handle, .. } = session;
    Ok(make!(Spawned { session_id, handle, group_id, prompt_id, redacted: tx.redacted }))
}

/// Takes over the mode that a session's harness reports.
pub(crate) fn note_mode(session: &mut SessionRecord, mode: &str) {
    session.place.profile.mode = Some(mode.to_owned());
}
