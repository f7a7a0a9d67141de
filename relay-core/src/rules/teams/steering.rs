//! Steering another session: updating, prompting, stopping and archiving it.

use relay_protocol::*;

use super::{approvals, audit, catalog, groups, scopes::Viewpoint, spawns};
use crate::{
    Result,
    port::Access,
    records::{SessionRecord, wire::Wish},
    rules::{
        Actor, Input, Rule, Tx,
        attention::{background, user_questions, watchers},
        callers::forbidden,
        discovery, effects, messages, pairs, selections, sessions,
    },
    text::quote,
};

const HOST_SETTINGS: usize = 32;
/// A prompt is only a message, so it alone may go to another member's session.
const PROMPT: &str = "prompt";

/// The agent session that the caller names, if it is not the caller and is the caller's to steer.
async fn steered(
    tx: &mut Tx<'_>,
    actor: &Actor,
    name: &SessionRef,
    what: &str,
) -> Result<SessionRecord> {
    let session = sessions::find(tx, actor, name).await?;
    let why = if actor.session_id() == Some(&session.id) {
        format!("no session can {what} itself")
    } else if !session.is_agent() {
        format!("you can {what} only an agent's session")
    } else if what != PROMPT && !actor.shares_member_with(&session) {
        format!("you can {what} only your own member's sessions; send this one a message")
    } else {
        return Ok(session);
    };
    Err(audit::refusal(tx, actor, &[&session.id], what, forbidden(why)))
}

fn is_creator(actor: &Actor, session: &SessionRecord) -> bool {
    session.place.spawn.as_ref().is_some_and(|origin| actor.session_id() == Some(&origin.creator))
}

async fn require_control(
    tx: &mut Tx<'_>,
    actor: &Actor,
    session: &SessionRecord,
    what: &str,
) -> Result<()> {
    if is_creator(actor, session) {
        return Ok(());
    }
    if !actor.is_host() {
        actor.own_id()?;
    }
    let wish = format!(
        "{what} {}, and from then on to steer other sessions that it did not start",
        session.handle
    );
    approvals::require(tx, actor, ApprovalKind::Control, &wish).await
}

fn must_be_live(session: &SessionRecord) -> Result<()> {
    if session.is_closed() {
        return Err(Error::new(ErrorCode::Closed, format!("{} is closed", session.handle)));
    }
    Ok(())
}

/// Applies the settings that an update gives, and names those that changed.
fn revise(profile: &mut Profile, update: &UpdateSession) -> Vec<String> {
    let mut changed = Vec::new();
    for (name, field, given) in [
        ("model", &mut profile.model, &update.model),
        ("effort", &mut profile.effort, &update.effort),
        ("mode", &mut profile.mode, &update.mode),
        ("title", &mut profile.title, &update.title),
        ("cwd", &mut profile.cwd, &update.cwd),
    ] {
        if given.is_some() && field != given {
            field.clone_from(given);
            changed.push(name.to_owned());
        }
    }
    for (name, value) in &update.settings {
        let before = match value.as_str() {
            "" => profile.settings.remove(name),
            _ => profile.settings.insert(name.clone(), value.clone()),
        };
        changed.extend((before.unwrap_or_default() != *value).then(|| name.clone()));
    }
    changed
}

impl Rule for UpdateSession {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("session", &self.session)?;
        let Self { model, effort, mode, title, cwd, .. } = self;
        for (field, value) in
            [("model", model), ("effort", effort), ("mode", mode), ("title", title), ("cwd", cwd)]
        {
            spawns::admit_setting(input, field, value)?;
        }
        input.list("settings", &self.settings.keys().collect::<Vec<_>>(), HOST_SETTINGS)?;
        for (name, value) in &mut self.settings {
            input.id("settings", name)?;
            let mut given = Some(std::mem::take(value));
            spawns::admit_setting(input, "settings", &mut given)?;
            *value = given.unwrap_or_default();
        }
        groups::admit_name(input, "group", &mut self.group)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Updated> {
        let order = |to| pairs::steering::wish_of(self, to);
        if pairs::steering::forward(tx, actor, &self.session, order).await?.is_some() {
            return Ok(make!(Updated { changed: Vec::new(), redacted: tx.redacted }));
        }
        let mut session = steered(tx, actor, &self.session, "update").await?;
        must_be_live(&session)?;
        if self.model.is_some() {
            catalog::must_be_in_catalog(tx, &session.harness, self.model.as_deref()).await?;
        }
        let mut changed = revise(&mut session.place.profile, self);
        if session.place.profile.settings.len() > HOST_SETTINGS {
            return Err(Error::new(
                ErrorCode::Limit,
                format!("a session has at most {HOST_SETTINGS} settings"),
            ));
        }
        if self.cwd.is_some() && changed.iter().any(|name| name == "cwd") && session.is_working() {
            let message =
                format!("{} is at work; change its folder once it has stopped", session.handle);
            return Err(Error::new(ErrorCode::Conflict, message));
        }
        if let Some(allowed) = self.may_spawn {
            actor.must_administer(Role::Owner, "let a spawned session spawn")?;
            let differs = |origin: &mut crate::records::Origin| {
                std::mem::replace(&mut origin.may_spawn, allowed) != allowed
            };
            changed.extend(
                session.place.spawn.as_mut().is_some_and(differs).then(|| "may_spawn".to_owned()),
            );
        }
        if let Some(name) = &self.group
            && groups::place(tx, actor, &mut session, name).await?
        {
            changed.push("group".to_owned());
        }
        if !changed.is_empty() {
            tx.emit(EventKind::SessionUpdated { session_id: session.id.clone() });
            tx.put(session.clone());
        }
        require_control(tx, actor, &session, "update").await?;
        Ok(make!(Updated { changed, redacted: tx.redacted }))
    }
}

/// The agent session that the caller names, if the caller may prompt it.
async fn promptable(tx: &mut Tx<'_>, actor: &Actor, name: &SessionRef) -> Result<SessionRecord> {
    let session = steered(tx, actor, name, PROMPT).await?;
    selections::resolve(tx, actor, &Target::from(&session.id), None).await
}

/// The caller's own session, unless it names another that it may prompt.
pub(in crate::rules) async fn own_or_promptable(
    tx: &mut Tx<'_>,
    actor: &Actor,
    name: Option<&SessionRef>,
) -> Result<SessionRecord> {
    let session = sessions::named_or_own(tx, actor, name).await?;
    pairs::must_be_local(&session, "do this for it; send it a prompt")?;
    match name.filter(|_| actor.session_id() != Some(&session.id)) {
        Some(other) => promptable(tx, actor, other).await,
        None => Ok(session),
    }
}

impl Rule for Prompt {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("session", &self.session)?;
        input.text("text", &mut self.text, input.limits.message_chars)?;
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Sent> {
        let mut session = promptable(tx, actor, &self.session).await?;
        if is_creator(actor, &session) && !session.is_working() {
            spawns::must_have_slot(tx, actor.own_id()?).await?;
            // The slot is taken now, or many could be prompted before the first starts its turn.
            spawns::set_to_work(&mut session);
            watchers::note_work(tx, &mut session, false).await?;
        }
        let prompt =
            messages::draft_from(tx, actor, MessageKind::Prompt, self.text.clone()).await?;
        let sent = messages::send(tx, actor, prompt, &[Target::from(&session.id)], false).await?;
        let wish = format!("prompt {} with {}", session.handle, quote(&self.text));
        approvals::count_prompt(tx, actor, &wish).await?;
        Ok(sent)
    }
}

impl Rule for Stop {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("session", &self.session)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Done> {
        if pairs::steering::forward(tx, actor, &self.session, |to| Wish::Stop { to })
            .await?
            .is_some()
        {
            return Ok(Done::default());
        }
        let session = steered(tx, actor, &self.session, "stop").await?;
        must_be_live(&session)?;
        effects::raise_stop(tx, &session.id, actor.session_id()).await?;
        require_control(tx, actor, &session, "stop").await.map(|()| Done::default())
    }
}

impl Rule for Archive {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("session", &self.session)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Closed> {
        let order = |to| Wish::Archive { to };
        if let Some(session_id) = pairs::steering::forward(tx, actor, &self.session, order).await? {
            return Ok(make!(Closed { closed: false, session_id }));
        }
        let session = steered(tx, actor, &self.session, "archive").await?;
        if !session.is_closed() {
            require_control(tx, actor, &session, "archive").await?;
            sessions::close(tx, session.clone(), CloseReason::Archived).await?;
            // A launched process that is still running has to be ended too.
            if session.place.spawn.as_ref().is_some_and(|origin| !origin.exit_told) {
                effects::raise_once(tx, EffectKind::Stop, &session.id).await?;
            }
        }
        Ok(make!(Closed { closed: true, session_id: session.id }))
    }
}

impl Rule for Inspect {
    const ACCESS: Access = Access::Read;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("session", &self.session)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Inspection> {
        let mut session = sessions::find(tx, actor, &self.session).await?;
        sessions::notice_death(tx, &mut session).await?;
        let viewpoint = Viewpoint::of(tx, actor).await?;
        let group = match groups::of(tx, &session).await? {
            Some(group) => groups::view(tx, &viewpoint, &group).await?.map(|group| group.name),
            None => None,
        };
        let (mut profile, mut background_tasks, mut questions) = Default::default();
        if actor.shares_member_with(&session) {
            profile = session.place.profile.clone();
            background_tasks = background::background_tasks(tx, &session.id).await?;
            questions = user_questions::pending(tx, &session.id).await?;
        }
        let session = discovery::view_one(tx, actor, session).await?;
        Ok(make!(Inspection { session, profile, group, background_tasks, questions }))
    }
}
