//! Telling a paired relay who is here.

use std::time::Duration;

use super::{
    cards,
    records::PairRecord,
    stand_ins,
    wire::{Card, RemoteQuestion, Roster, Stamp},
};
use crate::{
    Result,
    features::{
        scopes, scopes::machine::Occasion, sessions, sessions::records::Shelf, user_questions,
    },
    frame::{OrSkip, Tx},
    limits::seconds,
    text::json_bytes,
    view::is_from_a_fast_clock,
};

/// Presence changes with no event, so a roster is also sent when it is this old.
const REFRESH: Duration = Duration::from_secs(30);

const SESSION_BYTES: usize = 256 << 10;

const QUESTION_BYTES: usize = 128 << 10;

/// Our roster, unless the other relay has a recent one.
///
/// It lists the sessions that any session of that relay could write to, and those linked to one.
pub(super) async fn compose(tx: &mut Tx<'_>, pair: &PairRecord) -> Result<Option<Roster>> {
    let stamp = Stamp { changes: tx.head.roster_changes, at: tx.now };
    let acked = pair.roster_acked;
    if acked.changes >= stamp.changes
        && tx.now.since(acked.at) < REFRESH
        && !is_from_a_fast_clock(acked.at, tx.now)
    {
        return Ok(None);
    }
    let mut anyone = stand_ins::unknown_session(tx, pair);
    anyone.handle = format!("{}/", pair.relay).into();
    let since = tx.now - seconds(tx.limits.inactive_seconds);
    let mut found = sessions::live(tx).await?;
    found.merge(sessions::on_shelf(tx, Shelf::People, (Some(since), None), usize::MAX).await?);
    found.merge(sessions::ended(tx, Some(since), tx.limits.roster_sessions).await?);
    let mut live = found.sessions;
    live.retain(|session| session.heard_at() > since);
    // The roster has a cap, which those that have ended must be the ones to miss.
    live.sort_by_cached_key(|session| !sessions::is_present(tx, session));
    let children = live.iter().filter(|session| pair.owns(&session.id));
    let parents: Vec<_> = children.filter_map(|child| child.paired_parent()).collect();

    let mut cards = Vec::new();
    let mut bytes = 0;
    for session in live.iter().filter(|session| !session.is_remote()) {
        if cards.len() >= tx.limits.roster_sessions || bytes > SESSION_BYTES {
            break;
        }
        let linked = parents.contains(&&session.id)
            || session.paired_parent().is_some_and(|parent| pair.owns(parent));
        let is_listed = linked
            || scopes::may_reach(tx, &anyone, session, Occasion::default()).await.or_skip()?;
        if is_listed && let Some(card) = cards::card(tx, session).await.map(Some).or_skip()? {
            bytes += json_bytes(&card);
            cards.push(card);
        }
    }
    let questions = questions_of(tx, &cards).await?;
    Ok(Some(Roster { stamp, level: pair.level, sessions: cards, questions }))
}

async fn questions_of(tx: &mut Tx<'_>, cards: &[Card]) -> Result<Vec<RemoteQuestion>> {
    let mut questions = user_questions::recent(tx).await?;
    questions.retain(|q| cards.iter().any(|card| card.id.as_str() == q.session_id.as_str()));
    let mut bytes = 0;
    let questions =
        questions.into_iter().take(stand_ins::QUESTIONS).map(super::questions::for_wire);
    let fits = |question: &RemoteQuestion| {
        bytes += json_bytes(question);
        bytes <= QUESTION_BYTES
    };
    Ok(questions.take_while(fits).collect())
}
