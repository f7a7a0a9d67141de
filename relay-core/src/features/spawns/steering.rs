//! Steering another session: updating, prompting, stopping and archiving it.

use relay_protocol::{
    ApprovalKind, Archive, CloseReason, Closed, Done, Error, ErrorCode, MessageKind, Profile,
    Prompt, Sent, SessionRef, Stop, Target, UpdateSession, Updated, make,
};

use super::{catalog, relaunches, spawning};
use crate::{
    Result,
    features::{
        approvals,
        approvals::Purpose,
        audit,
        discovery::selections,
        effects, mail,
        mail::Addressees,
        pairs::{machine::is_remote, orders, orders::Order},
        sessions,
        sessions::{Change, closing, parts::Origin, records::SessionRecord},
        teams::{groups, groups::Regrouping},
    },
    frame::{Actor, Input, Rule, Tx, authority, forbidden},
};

const HOST_SETTINGS: usize = 32;

/// The agent session that the caller names, if it is not the caller and is the caller's to steer.
async fn steered(
    tx: &mut Tx<'_>,
    actor: &Actor,
    name: &SessionRef,
    order: Order<'_>,
) -> Result<SessionRecord> {
    let verb = order.verb();
    let session = sessions::other_agent(tx, actor, name, verb).await?;
    if actor.shares_member_with(&session) {
        return Ok(session);
    }
    let why = format!("you can {verb} only your own member's sessions; send this one a message");
    Err(audit::refusal(tx, actor, &[&session.id], verb, forbidden(why)))
}

fn is_creator(actor: &Actor, session: &SessionRecord) -> bool {
    session.place.spawn.as_ref().is_some_and(|origin| actor.session_id() == Some(&origin.creator))
}

async fn require_control(
    tx: &mut Tx<'_>,
    actor: &Actor,
    session: &SessionRecord,
    order: Order<'_>,
) -> Result<()> {
    if is_creator(actor, session) {
        return Ok(());
    }
    if !actor.is_host() {
        actor.own_id()?;
    }
    let action = format!(
        "{} {}, and from then on to steer other sessions that it did not start",
        order.verb(),
        session.handle
    );
    approvals::require(tx, actor, ApprovalKind::Control, action.as_str().into()).await
}

fn must_be_live(session: &SessionRecord) -> Result<()> {
    if session.is_closed() {
        return Err(Error::new(ErrorCode::Closed, format!("{} is closed", session.handle)));
    }
    Ok(())
}

/// Applies the settings that an update gives, and names those that changed.
fn apply_settings(profile: &mut Profile, update: &UpdateSession) -> Vec<String> {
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
            spawning::admit_setting(input, field, value)?;
        }
        input.list("settings", &self.settings.keys().collect::<Vec<_>>(), HOST_SETTINGS)?;
        for (name, value) in &mut self.settings {
            input.id("settings", name)?;
            let mut given = Some(std::mem::take(value));
            spawning::admit_setting(input, "settings", &mut given)?;
            *value = given.unwrap_or_default();
        }
        groups::admit_name(input, "group", &mut self.group)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Updated> {
        let order = Order::Update(self);
        if is_remote(&self.session) {
            orders::forward(tx, actor, &self.session, order).await?;
            let redacted = tx.redacted;
            return Ok(make!(Updated { changed: Vec::new(), forwarded: true, redacted }));
        }
        let mut session = steered(tx, actor, &self.session, order).await?;
        must_be_live(&session)?;
        if let Some(model) = &self.model {
            catalog::must_suit(tx, &session, model).await?;
        }
        let mut changed = apply_settings(&mut session.place.profile, self);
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
            authority::ALLOW_SPAWNING.check(actor)?;
            if let Some(origin) = &mut session.place.spawn
                && origin.may_spawn != allowed
            {
                origin.may_spawn = allowed;
                changed.push("may_spawn".to_owned());
            }
        }
        if let Some(name) = &self.group
            && let Regrouping::Moved(group) = groups::place(tx, actor, &session, name).await?
        {
            session.place.group = group;
            changed.push("group".to_owned());
        }
        if !changed.is_empty() {
            sessions::store(tx, &mut session, Change::Updated).await?;
        }
        require_control(tx, actor, &session, order).await?;
        Ok(make!(Updated { changed, forwarded: false, redacted: tx.redacted }))
    }
}

impl Rule for Prompt {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("session", &self.session)?;
        input.text("text", &mut self.text, input.limits.message_chars)?;
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Sent> {
        let mut session = selections::promptable(tx, actor, &self.session).await?;
        let may_launch = is_creator(actor, &session) || actor.shares_member_with(&session);
        if may_launch && relaunches::is_possible(tx, &session).await? {
            relaunches::must_have_slot(tx, &session).await?;
            relaunches::begin(tx, &mut session).await?;
        } else if is_creator(actor, &session) && !session.is_working() {
            spawning::must_have_slot(tx, actor.own_id()?).await?;
            // The slot is taken now, or many could be prompted before the first starts its turn.
            session.start_work();
            sessions::store(tx, &mut session, Change::Quiet).await?;
        }
        let prompt = mail::draft_from(tx, actor, MessageKind::Prompt, self.text.clone()).await?;
        let to = [Target::from(&session.id)];
        let sent = mail::send(tx, actor, prompt, &to, Addressees::Any).await?;
        if may_launch {
            relaunches::note_prompt(tx, &session.id, &sent.message_id).await?;
        }
        let words = &format!("prompt {} with", session.handle);
        approvals::count_prompt(tx, actor, Purpose { words, prompt: Some(&self.text) }).await?;
        Ok(sent)
    }
}

impl Rule for Stop {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("session", &self.session)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Done> {
        if is_remote(&self.session) {
            orders::forward(tx, actor, &self.session, Order::Stop).await?;
            return Ok(Done::default());
        }
        let session = steered(tx, actor, &self.session, Order::Stop).await?;
        must_be_live(&session)?;
        effects::raise_stop(tx, &session, actor.session_id()).await?;
        require_control(tx, actor, &session, Order::Stop).await?;
        Ok(Done::default())
    }
}

impl Rule for Archive {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("session", &self.session)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Closed> {
        if is_remote(&self.session) {
            let session_id = orders::forward(tx, actor, &self.session, Order::Archive).await?;
            return Ok(make!(Closed { closed: false, session_id }));
        }
        let session = steered(tx, actor, &self.session, Order::Archive).await?;
        if !session.is_closed() {
            require_control(tx, actor, &session, Order::Archive).await?;
            closing::close(tx, session.clone(), CloseReason::Archived).await?;
            // A launched process that is still running has to be ended too.
            let may_run = |origin: &Origin| !origin.exit_told || session.is_relaunching();
            if session.place.spawn.as_ref().is_some_and(may_run) {
                let closed = tx.need(&session.id).await?;
                effects::raise_stop(tx, &closed, None).await?;
            }
        }
        Ok(make!(Closed { closed: true, session_id: session.id }))
    }
}
