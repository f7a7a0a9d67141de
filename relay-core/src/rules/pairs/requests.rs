//! Requests from a paired relay's sessions, and its refusals of ours.

use relay_protocol::*;

use super::{access, links, mail, outbox, roster, steering, watching};
use crate::{
    Result,
    records::{
        Dealings, PairRecord, SessionRecord,
        wire::{Card, Item, Name, Undo, Wish},
    },
    rules::{Actor, Input, Rule, Tx, attention::user_questions, messages, receipts},
    text::quote,
};

/// A session of the other relay, acting here through its stand-in.
pub(super) struct Visitor<'a> {
    pub pair: &'a PairRecord,
    pub session: SessionRecord,
    pub actor: Actor,
}

impl Visitor<'_> {
    pub(super) fn must_have(&self, needed: PairLevel) -> Result<()> {
        if self.pair.level < needed {
            return Err(access::level_too_low("that relay", self.pair.level, needed));
        }
        Ok(())
    }

    /// Runs a command just as if a local session had sent it.
    pub(super) async fn run<C: Rule>(&self, tx: &mut Tx<'_>, mut command: C) -> Result<C::Reply> {
        command.admit(&mut Input::new(tx.host))?;
        Box::pin(command.apply(tx, &self.actor)).await
    }
}

async fn grant(
    tx: &mut Tx<'_>,
    pair: &PairRecord,
    session: SessionRecord,
    wish: &Wish,
) -> Result<()> {
    let actor = Actor::visiting(&session, pair.level);
    let visitor = Visitor { pair, session, actor };
    match wish {
        Wish::Message(letter) => mail::take(tx, &visitor, letter).await,
        Wish::Watch { subscriptions } => watching::take_watch(tx, &visitor, subscriptions).await,
        Wish::Link { to } => links::take_link(tx, &visitor, to).await,
        Wish::Update { to, profile, group } => {
            steering::take(tx, &visitor, steering::update_of(to, profile, group)).await
        }
        Wish::Stop { to } => steering::take(tx, &visitor, Stop::new(to.as_str())).await,
        Wish::Archive { to } => steering::take(tx, &visitor, Archive::new(to.as_str())).await,
        Wish::Settle { question, option, text } => {
            steering::take_settlement(tx, &visitor, question, *option, text).await
        }
    }
}

fn undo_of(wish: &Wish) -> Undo {
    match wish.clone() {
        Wish::Message(letter) => Undo::Message { id: letter.id, to: letter.to },
        Wish::Watch { subscriptions } => {
            Undo::Watch { subscriptions: subscriptions.into_iter().map(|s| s.id).collect() }
        }
        Wish::Link { to } => Undo::Link { to },
        Wish::Update { to, .. } | Wish::Stop { to } | Wish::Archive { to } => Undo::Steer { to },
        Wish::Settle { question, .. } => Undo::Settle { question },
    }
}

/// Grants a request or queues its refusal, or returns false if it has only come too soon.
pub(super) async fn take(
    tx: &mut Tx<'_>,
    pair: &PairRecord,
    from: &Card,
    wish: &Wish,
) -> Result<bool> {
    // The stand-in outlasts a refusal, since an approval or an audit row may name it.
    let session = roster::sender(tx, pair, from).await;
    let before = tx.savepoint();
    let outcome = match session {
        Ok(session) => Box::pin(grant(tx, pair, session, wish)).await,
        Err(error) => Err(error),
    };
    let aftermath = std::mem::take(&mut tx.aftermath);
    let Err(error) = outcome else { return Ok(true) };
    tx.view.check()?;
    tx.roll_back(&before);
    // A relay that never acknowledges our refusals must not be able to pile them up.
    let queued = tx.need_shared::<PairRecord>(&pair.relay).await?.backlog();
    if error.code() == ErrorCode::RateLimited || queued >= tx.limits.outbox.saturating_mul(2) {
        return Ok(false);
    }
    for aftermath in aftermath {
        Box::pin(aftermath.keep(tx)).await?;
    }
    let error = Error::new(error.code(), error.message());
    let refusal = Item::Refused { to: from.id.clone(), request: undo_of(wish), error };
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
            mail::take_refusal(tx, &pair.local(to), &id.id()).await?;
            format!("your message {}", id.as_str())
        }
        Undo::Watch { subscriptions } => {
            watching::take_refusal(tx, pair, &own, subscriptions).await?;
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
            let is_listed = roster::listed(tx, pair).await?.questions.contains(&id);
            user_questions::take_back(tx, &id, is_listed).await?;
            "your answer to a question".to_owned()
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
    if tx.get::<Dealings>((&pair.id, &to)).await?.is_some()
        && receipts::mailbox(tx, &to).await?.pending < tx.limits.pending_messages
    {
        let words = quote(&roster::clean(tx, words, tx.limits.user_question_detail_chars));
        messages::notify(tx, &to, format!("The paired relay {} {did}: {words}", pair.relay))
            .await?;
    }
    Ok(())
}
