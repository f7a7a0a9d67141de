//! Asking a person on behalf of a paired relay's session. The asking side picks the question's id.

use relay_protocol::{
    AskUser, Error, ErrorCode, PairLevel, SessionRef, UserQuestion, UserQuestionId,
};

use super::{
    access, outbox,
    visitor::Visitor,
    wire::{Name, RemoteQuestion, RemoteRequest},
};
use crate::{
    Result,
    features::{discovery::selections, sessions::records::SessionRecord, user_questions},
    frame::{Actor, Input, Rule, Tx, forbidden},
};

pub(super) fn for_wire(asked: UserQuestion) -> RemoteQuestion {
    RemoteQuestion {
        id: Name::of(&asked.id),
        session: Name::of(&asked.session_id),
        state: asked.state,
        question: asked.question,
        options: asked.options,
        recommendation: asked.recommendation,
        detail: asked.detail,
        urgency: asked.urgency,
        asked_at: asked.asked_at,
    }
}

/// Sends a question on, and keeps a copy that follows it.
pub(crate) async fn forward(
    tx: &mut Tx<'_>,
    actor: &Actor,
    ask: &AskUser,
    name: &SessionRef,
) -> Result<UserQuestion> {
    let stand_in = selections::promptable(tx, actor, name).await?;
    let relay = stand_in.stand_in().map_or("", |stand_in| &stand_in.relay);
    let pair = access::must_use_fully(tx, actor, relay).await?;
    let mut copy = user_questions::draft_within_limits(tx, actor, ask, &stand_in).await?;
    copy.id = pair.local(&Name::of(&copy.id));
    user_questions::store(tx, &copy);
    let asker = actor.session(tx).await?;
    let request = RemoteRequest::Ask(Box::new(for_wire(copy.clone())));
    outbox::request(tx, &pair, &asker, request).await?;
    Ok(copy)
}

pub(crate) async fn forward_withdrawal(
    tx: &mut Tx<'_>,
    actor: &Actor,
    copy: &UserQuestion,
) -> Result<()> {
    let stand_in: SessionRecord = tx.need(&copy.session_id).await?;
    let pair = access::must_steer(tx, actor, &stand_in).await?;
    let asker = actor.session(tx).await?;
    let request = RemoteRequest::Withdraw { question: Name::of(&copy.id) };
    outbox::request(tx, &pair, &asker, request).await
}

pub(super) async fn take(
    tx: &mut Tx<'_>,
    visitor: &Visitor<'_>,
    theirs: &RemoteQuestion,
) -> Result<()> {
    visitor.must_have(PairLevel::Full)?;
    let mut ask = AskUser::new(&theirs.question).options(&theirs.options).urgency(theirs.urgency);
    ask.recommendation.clone_from(&theirs.recommendation);
    ask.detail.clone_from(&theirs.detail);
    ask.admit(&mut Input::new(tx.host, tx.limits))?;
    let actor = &visitor.actor;
    let session = selections::promptable(tx, actor, &theirs.session.as_str().into()).await?;
    if !actor.shares_member_with(&session) {
        return Err(forbidden("a paired relay asks only for the owner's sessions"));
    }
    let id: UserQuestionId = theirs.id.id();
    if tx.get::<UserQuestion>(&id).await?.is_some() {
        return Err(Error::new(ErrorCode::Conflict, "a question has that id already"));
    }
    let mut question = user_questions::draft_within_limits(tx, actor, &ask, &session).await?;
    question.id = id;
    user_questions::ask(tx, &question, &session).await
}
