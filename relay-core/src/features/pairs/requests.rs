//! Requests from a paired relay's sessions, and its refusals of ours.

use relay_protocol::{
    Archive, Error, ErrorCode, SessionId, Stop, UserQuestionState, WithdrawUserQuestion,
};

use super::{
    links, messages, orders, outbox, questions,
    records::{PairRecord, PairSessionState},
    spawns, stand_ins,
    visitor::Visitor,
    watches,
    wire::{Card, Item, Name, RemoteRequest, Undo},
};
use crate::{
    Result,
    features::{
        mail,
        mail::{Exemption, receipts},
        sessions::records::SessionRecord,
        user_questions,
    },
    frame::{Actor, Tx},
    text::quote,
};

async fn grant(
    tx: &mut Tx<'_>,
    pair: &PairRecord,
    session: SessionRecord,
    request: &RemoteRequest,
) -> Result<()> {
    let actor = Actor::visiting(&session, pair.level);
    let visitor = Visitor { pair, session, actor };
    match request {
        RemoteRequest::Message(incoming) => messages::take(tx, &visitor, incoming).await,
        RemoteRequest::Watch { subscriptions } => {
            watches::take_watch(tx, &visitor, subscriptions).await
        }
        RemoteRequest::Link { to } => links::take_link(tx, &visitor, to).await,
        RemoteRequest::Update { to, profile, group } => {
            orders::take_update(tx, &visitor, orders::update_of(to, profile, group)).await
        }
        RemoteRequest::Stop { to } => orders::take(tx, &visitor, Stop::new(to.as_str())).await,
        RemoteRequest::Archive { to } => {
            orders::take(tx, &visitor, Archive::new(to.as_str())).await
        }
        RemoteRequest::Settle { question, option, text } => {
            orders::take_settlement(tx, &visitor, question, *option, text).await
        }
        RemoteRequest::Spawn { to, text, provider, profile } => {
            spawns::take(tx, &visitor, to, spawns::command(text, provider, profile)).await
        }
        RemoteRequest::Ask(question) => questions::take(tx, &visitor, question).await,
        RemoteRequest::Withdraw { question } => {
            orders::take(tx, &visitor, WithdrawUserQuestion::new(question.as_str())).await
        }
    }
}

fn undo_of(request: &RemoteRequest) -> Undo {
    match request {
        RemoteRequest::Message(message) => {
            Undo::Message { id: message.id.clone(), to: message.to.clone() }
        }
        RemoteRequest::Watch { subscriptions } => {
            Undo::Watch { subscriptions: subscriptions.iter().map(|s| s.id.clone()).collect() }
        }
        RemoteRequest::Link { to } => Undo::Link { to: to.clone() },
        RemoteRequest::Update { to, .. }
        | RemoteRequest::Stop { to }
        | RemoteRequest::Archive { to } => Undo::Steer { to: to.clone() },
        RemoteRequest::Settle { question, .. } | RemoteRequest::Withdraw { question } => {
            Undo::Settle { question: question.clone() }
        }
        RemoteRequest::Spawn { to, .. } => Undo::Spawn { to: to.clone() },
        RemoteRequest::Ask(question) => Undo::Ask { question: question.id.clone() },
    }
}

/// Grants a request or queues its refusal, or returns false if it has only come too soon.
pub(super) async fn take(
    tx: &mut Tx<'_>,
    pair: &PairRecord,
    from: &Card,
    request: &RemoteRequest,
) -> Result<bool> {
    // The stand-in outlasts a refusal, since an approval or an audit row may name it.
    let session = stand_ins::sender(tx, pair, from).await;
    let before = tx.savepoint();
    let outcome = match session {
        Ok(session) => Box::pin(grant(tx, pair, session, request)).await,
        Err(error) => Err(error),
    };
    let kept_on_refusal = std::mem::take(&mut tx.kept_on_refusal);
    let Err(error) = outcome else { return Ok(true) };
    tx.view.check()?;
    tx.roll_back(&before);
    // A relay that never acknowledges our refusals must not be able to pile them up.
    let queued = tx.need_shared::<PairRecord>(&pair.relay).await?.backlog();
    if error.code() == ErrorCode::RateLimited || queued >= tx.limits.outbox.saturating_mul(2) {
        return Ok(false);
    }
    for kept in kept_on_refusal {
        kept.keep(tx).await?;
    }
    let error = Error::new(error.code(), error.message());
    let refusal = Item::Refused { to: from.id.clone(), request: undo_of(request), error };
    outbox::push(tx, pair, refusal).await.map(|()| true)
}

/// Takes back what a session did on the strength of a request that has been refused, and tells it.
pub(super) async fn undo(
    tx: &mut Tx<'_>,
    pair: &PairRecord,
    to: &Name,
    request: &Undo,
    error: &Error,
) -> Result<()> {
    let own: SessionId = to.id();
    let what = match request {
        Undo::Message { id, to } => {
            messages::take_refusal(tx, &pair.local(to), &id.id()).await?;
            format!("your message {}", id.as_str())
        }
        Undo::Watch { subscriptions } => {
            watches::take_refusal(tx, pair, &own, subscriptions).await?;
            "your subscriptions there, which have ended".to_owned()
        }
        Undo::Link { to: parent } => {
            links::take_unlink(tx, pair, parent, to).await?;
            "your link".to_owned()
        }
        Undo::Steer { to } => format!("to let you steer {}", to.as_str()),
        Undo::Settle { question } => {
            let id = pair.local(question);
            // One that the roster has dropped is over there, and nothing would ever settle it again.
            let is_listed = stand_ins::listed(tx, pair).await?.questions.contains(&id);
            let state =
                if is_listed { UserQuestionState::Pending } else { UserQuestionState::Cancelled };
            user_questions::take_back(tx, &id, state).await?;
            "your answer to a question".to_owned()
        }
        Undo::Spawn { to } => {
            spawns::take_refusal(tx, pair, to).await?;
            format!("to start {}", to.as_str())
        }
        Undo::Ask { question } => {
            user_questions::follow(tx, &pair.local(question), UserQuestionState::Cancelled).await?;
            format!("your question {}", question.as_str())
        }
    };
    pass_on(tx, pair, to, &format!("refused {what}"), &error.to_string()).await
}

/// Gives a session the other relay's words, quoted, if it has had to do with that relay at all.
pub(super) async fn pass_on(
    tx: &mut Tx<'_>,
    pair: &PairRecord,
    to: &Name,
    did: &str,
    words: &str,
) -> Result<()> {
    let to: SessionId = to.id();
    if tx.get::<PairSessionState>((&pair.id, &to)).await?.is_some()
        && receipts::mailbox(tx, &to).await?.pending < tx.limits.pending_messages
    {
        let words = quote(&stand_ins::clean(tx, words, tx.limits.user_question_detail_chars));
        let text = format!("The paired relay {} {did}: {words}", pair.relay);
        mail::notify(tx, &to, text, Exemption::PairedRelay).await?;
    }
    Ok(())
}
