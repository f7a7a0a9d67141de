//! Rosters: telling a paired relay who is here, and keeping stand-ins for those who are there.

use std::time::Duration;

use relay_protocol::*;

use crate::{
    Result,
    limits::seconds,
    machines::{pair::is_remote, scope::Occasion},
    records::{
        MemberRecord, PairRecord, RosterRecord, SessionRecord, StandIn, Turn,
        wire::{Card, Name, Question, Roster, Stamp},
    },
    rules::{
        Input, Tx,
        attention::{user_questions, watchers},
        discovery, sessions,
        teams::scopes,
    },
    text::{json_bytes, one_line},
};

/// Presence changes with no event, so a roster is also sent when it is this old.
const REFRESH: Duration = Duration::from_secs(30);
const SESSION_BYTES: usize = 256 << 10;
const QUESTION_BYTES: usize = 128 << 10;
const QUESTIONS: usize = 100;

/// Text from the other relay, made fit to store. Nobody is there to be asked for a shorter one.
pub(super) fn clean(tx: &Tx<'_>, text: &str, max: usize) -> String {
    Input::new(tx.host).salvage(text, max)
}

pub(super) fn is_changed_by(event: &EventKind) -> bool {
    use EventKind::*;
    match event {
        SessionOpened { session_id, .. }
        | SessionUpdated { session_id }
        | SessionHandedOver { session_id, .. }
        | SessionReplaced { session_id, .. }
        | SessionJoined { session_id }
        | SessionPlaced { session_id }
        | SessionAway { session_id, .. }
        | SessionReturned { session_id }
        | SessionClosed { session_id, .. }
        | UserQuestionChanged { session_id, .. } => !is_remote(session_id),
        other => matches!(other, GroupsChanged | MemberChanged { .. }),
    }
}

pub(super) fn note_change(tx: &mut Tx<'_>) {
    tx.ledger.roster_changes = tx.ledger.roster_changes.saturating_add(1);
}

pub(super) async fn card(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<Card> {
    let progress_at = session.activity.progress_at.unwrap_or(session.last_seen);
    Ok(Card {
        id: Name::of(&session.id),
        handle: Name::of(&session.handle),
        person: tx.need_shared::<MemberRecord>(&session.member).await?.name.clone(),
        human: !session.is_agent(),
        harness: session.harness.clone(),
        recap: discovery::recap(tx, session),
        checkout: one_line(&session.checkout, tx.limits.recap_chars),
        state: session.state,
        presence: sessions::signs(tx, session).presence(tx.limits),
        last_seen: session.last_seen,
        status: session.place.status.clone(),
        progress_at: session.is_working().then_some(progress_at),
        needs_input: session.activity.needs_input,
    })
}

/// A session of which nothing is known but that it is on this pair's relay.
pub(super) fn stranger(tx: &Tx<'_>, pair: &PairRecord) -> SessionRecord {
    let (id, member) = (format!("{}/", pair.id), pair.member.clone());
    // It is not a person's, so that no rule can take it for one.
    let mut session =
        sessions::blank(tx, id.as_str().into(), member, id.into(), SessionKind::Agent);
    session.state = SessionState::Closed;
    session.stand_in = Some(Box::new(StandIn { relay: pair.relay.clone(), ..StandIn::default() }));
    session
}

/// Our roster, unless the other relay has a recent one.
///
/// It lists the sessions that any session of that relay could write to, and those linked to one.
pub(super) async fn compose(tx: &mut Tx<'_>, pair: &PairRecord) -> Result<Option<Roster>> {
    let stamp = Stamp { changes: tx.ledger.roster_changes, at: tx.now };
    let acked = pair.roster_acked;
    if acked.changes >= stamp.changes && tx.now.since(acked.at) < REFRESH {
        return Ok(None);
    }
    let anyone = SessionRecord { handle: format!("{}/", pair.relay).into(), ..stranger(tx, pair) };
    let since = tx.now - seconds(tx.limits.inactive_seconds);
    let live = sessions::recent(tx, SessionRecord::LIVE, Some(since)).await?.sessions;
    let children = live.iter().filter(|session| pair.owns(&session.id));
    let parents: Vec<_> = children.filter_map(|child| child.place.paired_parent.as_ref()).collect();

    let (mut cards, mut bytes) = (Vec::new(), 0);
    for session in live.iter().filter(|session| session.stand_in.is_none()) {
        if cards.len() >= tx.limits.roster_sessions || bytes > SESSION_BYTES {
            break;
        }
        let linked = parents.contains(&&session.id)
            || session.place.paired_parent.as_ref().is_some_and(|parent| pair.owns(parent));
        let verdict = scopes::decide(tx, &anyone, session, Occasion::default()).await;
        if linked || verdict.is_ok_and(|verdict| verdict.passes()) {
            let card = card(tx, session).await?;
            bytes += json_bytes(&card);
            cards.push(card);
        }
    }
    let questions = questions_of(tx, &cards).await?;
    Ok(Some(Roster { stamp, level: pair.level, sessions: cards, questions }))
}

async fn questions_of(tx: &mut Tx<'_>, cards: &[Card]) -> Result<Vec<Question>> {
    let mut questions = user_questions::recent(tx).await?;
    questions.retain(|q| cards.iter().any(|card| card.id.as_str() == q.session_id.as_str()));
    let mut bytes = 0;
    let questions = questions.into_iter().take(QUESTIONS).map(|asked| Question {
        id: Name::of(&asked.id),
        session: Name::of(&asked.session_id),
        state: asked.state,
        question: asked.question,
        options: asked.options,
        recommendation: asked.recommendation,
        detail: asked.detail,
        urgency: asked.urgency,
        asked_at: asked.asked_at,
    });
    let fits = |question: &Question| {
        bytes += json_bytes(question);
        bytes <= QUESTION_BYTES
    };
    Ok(questions.take_while(fits).collect())
}

/// Gives a stand-in its handle. A holder that has been renamed, or has closed, falls back on its id.
async fn name(tx: &mut Tx<'_>, session: &mut SessionRecord, handle: Handle) -> Result<()> {
    if session.handle != handle
        && let Some(holder) = sessions::by_handle(tx, handle.as_str()).await?
    {
        // An id is never given up, and a relay that claims one as a handle goes without.
        if holder.id.as_str() == handle.as_str() {
            return Ok(());
        }
        tx.put(SessionRecord { handle: holder.id.as_str().into(), ..holder });
    }
    session.handle = handle;
    Ok(())
}

fn describe(tx: &Tx<'_>, session: &mut SessionRecord, card: &Card, listed: bool) {
    let line = |text: &str| one_line(&clean(tx, text, tx.limits.recap_chars), usize::MAX);
    session.harness = line(&card.harness);
    (session.focus, session.checkout) = (line(&card.recap), line(&card.checkout));
    session.state = if card.state == SessionState::Open { card.state } else { SessionState::Away };
    session.last_seen = card.last_seen.min(tx.now);
    session.place.status = card.status.as_ref().map(|status| {
        make!(Status { state: status.state, note: status.note.as_deref().map(line) })
    });
    let progress_at = card.progress_at.filter(|_| listed).map(|at| at.min(tx.now));
    session.activity.turn = Some(if progress_at.is_some() { Turn::Busy } else { Turn::Idle });
    (session.activity.progress_at, session.activity.needs_input) = (progress_at, card.needs_input);
    let stand_in = session.stand_in.get_or_insert_default();
    (stand_in.person, stand_in.human) = (line(&card.person), card.human);
    stand_in.presence = listed.then_some(card.presence);
}

/// Makes or updates the stand-in for a card. Only a roster, which is `listed`, gives its presence.
async fn mirror(
    tx: &mut Tx<'_>,
    pair: &PairRecord,
    card: &Card,
    listed: bool,
) -> Result<SessionRecord> {
    let id: SessionId = pair.local(&card.id);
    let before = tx.get::<SessionRecord>(&id).await?;
    if before.as_ref().is_none_or(SessionRecord::is_closed) {
        sessions::count_in(tx, &pair.member).await?;
    }
    let fresh =
        || SessionRecord { handle: id.as_str().into(), id: id.clone(), ..stranger(tx, pair) };
    let mut session = before.clone().unwrap_or_else(fresh);
    name(tx, &mut session, format!("{}/{}", pair.relay, card.handle.as_str()).into()).await?;

    describe(tx, &mut session, card, listed);
    store(tx, before.as_ref(), &session).await?;
    Ok(session)
}

async fn store(tx: &mut Tx<'_>, before: Option<&SessionRecord>, now: &SessionRecord) -> Result<()> {
    let shown = |session: &SessionRecord| {
        let SessionRecord { handle, focus, checkout, state, place, stand_in, .. } = session.clone();
        (handle, focus, checkout, state, place.status, stand_in, session.is_working())
    };
    match before {
        None => sessions::announce(tx, now),
        Some(before) if shown(before) != shown(now) => {
            tx.emit(EventKind::SessionUpdated { session_id: now.id.clone() });
        }
        Some(before) if (before.last_seen, &before.activity) == (now.last_seen, &now.activity) => {
            return Ok(());
        }
        Some(_) => {}
    }
    let was_working = before.is_some_and(SessionRecord::is_working);
    watchers::note_work(tx, &mut now.clone(), was_working).await?;
    // Again, since its progress is as its own relay saw it.
    tx.put(now.clone());
    Ok(())
}

/// The stand-in for the sender of a request. An entry may be older than the roster, so a listed
/// session is left as the roster has it.
pub(super) async fn sender(
    tx: &mut Tx<'_>,
    pair: &PairRecord,
    card: &Card,
) -> Result<SessionRecord> {
    let known = tx.get::<SessionRecord>(&pair.local::<SessionId>(&card.id)).await?;
    match known.filter(|session| session.told_presence().is_some()) {
        Some(listed) => Ok(listed),
        None => mirror(tx, pair, card, false).await,
    }
}

pub(super) async fn listed(tx: &mut Tx<'_>, pair: &PairRecord) -> Result<RosterRecord> {
    Ok(tx.get(&pair.id).await.unwrap_or_default().unwrap_or_default())
}

async fn restate(tx: &mut Tx<'_>, id: &SessionId, presence: Option<Presence>) -> Result<()> {
    let Ok(Some(before)) = tx.get::<SessionRecord>(id).await else { return Ok(()) };
    let mut session = before.clone();
    session.stand_in.get_or_insert_default().presence = presence;
    if presence.is_none() {
        (session.state, session.activity) = (SessionState::Away, Default::default());
    }
    store(tx, Some(&before), &session).await
}

/// Shows a silent relay's sessions as offline. Those at work stay so, since that is the last known.
pub(super) async fn take_offline(tx: &mut Tx<'_>, pair: &PairRecord) -> Result<()> {
    for id in listed(tx, pair).await?.sessions {
        restate(tx, &id, Some(Presence::Offline)).await?;
    }
    Ok(())
}

pub(super) async fn take(tx: &mut Tx<'_>, pair: &PairRecord, roster: &Roster) -> Result<()> {
    let before = listed(tx, pair).await?;
    let mut now = RosterRecord { pair: pair.id.clone(), ..RosterRecord::default() };
    for card in roster.sessions.iter().take(tx.limits.roster_sessions) {
        // One that is damaged here, or is one too many, must not hide the rest.
        now.sessions.extend(mirror(tx, pair, card, true).await.ok().map(|session| session.id));
    }
    now.sessions.sort();
    for id in before.sessions.iter().filter(|id| !now.sessions.contains(id)) {
        restate(tx, id, None).await?;
    }
    for question in roster.questions.iter().take(QUESTIONS) {
        if now.sessions.contains(&pair.local(&question.session)) {
            now.questions.push(mirror_question(tx, pair, question).await);
        }
    }
    for id in before.questions.iter().filter(|id| !now.questions.contains(id)) {
        user_questions::follow(tx, id, UserQuestionState::Cancelled).await;
    }
    if now != before {
        tx.put(now);
    }
    let mut pair: PairRecord = tx.need(&pair.relay).await?;
    pair.roster_taken = roster.stamp;
    match pair.granted.replace(roster.level) {
        Some(granted) if granted == roster.level => tx.put(pair),
        _ => super::announce(tx, &pair),
    }
    Ok(())
}

async fn mirror_question(tx: &mut Tx<'_>, pair: &PairRecord, theirs: &Question) -> UserQuestionId {
    let (id, limits): (UserQuestionId, _) = (pair.local(&theirs.id), tx.limits);
    // One that an earlier roster had no room for was taken for cancelled.
    let copy = tx.get::<UserQuestion>(&id).await.unwrap_or_default();
    let is_new = copy.is_none_or(|copy| copy.state == UserQuestionState::Cancelled);
    if is_new && theirs.state == UserQuestionState::Pending {
        let text = |text: &Option<String>, max| text.as_ref().map(|text| clean(tx, text, max));
        let options = theirs.options.iter().take(limits.user_question_options);
        let question = make!(UserQuestion {
            id: id.clone(),
            state: theirs.state,
            asker_id: pair.local(&theirs.session),
            session_id: pair.local(&theirs.session),
            member_id: pair.member.clone(),
            question: clean(tx, &theirs.question, limits.user_question_chars),
            options: options
                .map(|option| clean(tx, option, limits.user_question_option_chars))
                .collect(),
            recommendation: text(&theirs.recommendation, limits.user_question_chars),
            detail: text(&theirs.detail, limits.user_question_detail_chars),
            urgency: theirs.urgency,
            option: None,
            answer: None,
            asked_at: theirs.asked_at.min(tx.now),
            settled_at: None,
            redacted: false,
        });
        user_questions::store(tx, &question);
    }
    user_questions::follow(tx, &id, theirs.state).await;
    id
}
