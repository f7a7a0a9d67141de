//! What only the level `full` allows: steering sessions, and answering their user questions.

use relay_protocol::{
    Error, ErrorCode, PairLevel, Profile, SessionId, SessionRef, UpdateSession, UserQuestion, make,
};

use super::{
    access, outbox,
    visitor::Visitor,
    wire::{Item, Name, RemoteRequest},
};
use crate::{
    Result,
    features::{sessions, sessions::records::SessionRecord, user_questions},
    frame::{Actor, Input, Rule, Tx, forbidden},
};

async fn ask(
    tx: &mut Tx<'_>,
    actor: &Actor,
    stand_in: &SessionRecord,
    request: RemoteRequest,
) -> Result<()> {
    let pair = access::must_steer(tx, actor, stand_in).await?;
    let own = actor.session(tx).await?;
    outbox::request(tx, &pair, &own, request).await
}

/// Passes an order on to the relay that `name` is on, and returns the stand-in's id.
pub(crate) async fn forward(
    tx: &mut Tx<'_>,
    actor: &Actor,
    name: &SessionRef,
    order: Order<'_>,
) -> Result<SessionId> {
    let stand_in = sessions::find(tx, actor, name).await?;
    let to = Name::of(&stand_in.id);
    let request = match order {
        Order::Update(update) => request_for(update, to),
        Order::Stop => RemoteRequest::Stop { to },
        Order::Archive => RemoteRequest::Archive { to },
    };
    ask(tx, actor, &stand_in, request).await?;
    Ok(stand_in.id)
}

fn request_for(update: &UpdateSession, to: Name) -> RemoteRequest {
    let UpdateSession { title, model, effort, mode, cwd, settings, group, .. } = update.clone();
    let profile =
        Box::new(make!(Profile { worktree: false, title, model, effort, mode, cwd, settings }));
    RemoteRequest::Update { to, profile, group }
}

pub(super) fn update_of(to: &Name, profile: &Profile, group: &Option<String>) -> UpdateSession {
    let mut update = UpdateSession::new(to.as_str());
    let profile = profile.clone();
    update.title = profile.title;
    update.model = profile.model;
    update.effort = profile.effort;
    update.mode = profile.mode;
    update.cwd = profile.cwd;
    update.settings = profile.settings;
    update.group.clone_from(group);
    update
}

pub(super) async fn take(tx: &mut Tx<'_>, visitor: &Visitor<'_>, order: impl Rule) -> Result<()> {
    visitor.must_have(PairLevel::Full)?;
    visitor.run(tx, order).await.map(drop)
}

/// Updates a session, and tells the one that asked what that changed.
pub(super) async fn take_update(
    tx: &mut Tx<'_>,
    visitor: &Visitor<'_>,
    update: UpdateSession,
) -> Result<()> {
    visitor.must_have(PairLevel::Full)?;
    let name = update.session.clone();
    let changed = visitor.run(tx, update).await?.changed;
    let handle = sessions::find(tx, &visitor.actor, &name).await?.handle;
    let changed = if changed.is_empty() { "nothing".to_owned() } else { changed.join(", ") };
    let text = format!("your update of {handle} changed {changed}");
    outbox::push(tx, visitor.pair, Item::Notice { to: Name::of(&visitor.session.id), text }).await
}

/// Passes on what a person has made of a paired relay's user question.
pub(crate) async fn forward_settlement(
    tx: &mut Tx<'_>,
    actor: &Actor,
    settled: &UserQuestion,
) -> Result<()> {
    let stand_in = tx.need(&settled.session_id).await?;
    // By number, since the option's text may have been shortened on its way here.
    let picked = settled.options.iter().position(|option| Some(option) == settled.option.as_ref());
    let option = picked.map(|at| at + 1);
    let text = settled.answer.clone();
    ask(
        tx,
        actor,
        &stand_in,
        RemoteRequest::Settle { question: Name::of(&settled.id), option, text },
    )
    .await
}

pub(super) async fn take_settlement(
    tx: &mut Tx<'_>,
    visitor: &Visitor<'_>,
    id: &Name,
    option: Option<usize>,
    text: &Option<String>,
) -> Result<()> {
    visitor.must_have(PairLevel::Full)?;
    if !visitor.session.stand_in().is_some_and(|stand_in| stand_in.human) {
        return Err(forbidden("only a person can answer a question that is meant for one"));
    }
    let unknown = || Error::new(ErrorCode::NotFound, "there is no such question");
    let mut question: UserQuestion = tx.get(id.as_str()).await?.ok_or_else(unknown)?;
    let session = sessions::find(tx, &visitor.actor, &(&question.session_id).into()).await?;
    if !visitor.actor.shares_member_with(&session) {
        return Err(forbidden("a paired relay's people answer only for the owner's sessions"));
    }
    let by = format!("a person at the paired relay {}", visitor.pair.relay);
    let mut text = text.clone();
    Input::new(tx.host, tx.limits).optional(
        "text",
        &mut text,
        tx.limits.user_question_detail_chars,
    )?;
    let option = option.map(|number| {
        let option = number.checked_sub(1).and_then(|at| question.options.get(at));
        option.cloned().ok_or_else(|| Error::invalid("option", "takes an option's number"))
    });
    match (option.transpose()?, text) {
        (None, None) => user_questions::dismiss(tx, &mut question, &by).await.map(drop),
        answer => user_questions::answer(tx, &mut question, answer, &by).await.map(drop),
    }
}

/// What one session asks of another that it steers.
#[derive(Clone, Copy)]
pub(crate) enum Order<'a> {
    Update(&'a UpdateSession),
    Stop,
    Archive,
}

impl Order<'_> {
    pub(crate) fn verb(self) -> &'static str {
        match self {
            Self::Update(_) => "update",
            Self::Stop => "stop",
            Self::Archive => "archive",
        }
    }
}
