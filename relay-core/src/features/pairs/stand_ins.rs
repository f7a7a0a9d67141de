//! Keeping stand-ins for a paired relay's sessions and their questions.

use relay_protocol::{
    ErrorCode, Handle, Presence, SessionId, SessionKind, SessionState, Status, UserQuestion,
    UserQuestionId, UserQuestionState, make,
};

use super::{
    records::{PairRecord, RosterRecord},
    registry,
    wire::{Card, Name, RemoteQuestion, Roster},
};
use crate::{
    Result,
    features::{
        sessions,
        sessions::{Change, closing, parts::Activity, records::SessionRecord},
        user_questions,
    },
    frame::{Input, OrSkip, Tx},
    limits::{RECAP_CHARS, USER_QUESTION_OPTION_CHARS, USER_QUESTION_OPTIONS},
    text::one_line,
};

pub(super) const QUESTIONS: usize = 100;

/// Text from the other relay, made fit to store. Nobody is there to be asked for a shorter one.
pub(super) fn clean(tx: &Tx<'_>, text: &str, max: usize) -> String {
    Input::new(tx.host, tx.limits).salvage(text, max)
}

/// A session of which nothing is known but that it is on this pair's relay.
pub(super) fn unknown_session(tx: &Tx<'_>, pair: &PairRecord) -> SessionRecord {
    let id = format!("{}/", pair.id);
    let member = pair.member.clone();
    // It is not a person's, so that no rule can take it for one.
    let mut session =
        SessionRecord::new(id.as_str().into(), member, id.into(), SessionKind::Agent, tx.now);
    session.state = SessionState::Closed;
    session.stand_in_mut().relay.clone_from(&pair.relay);
    session
}

/// Gives a stand-in its handle. A holder that has been renamed, or has closed, falls back on its id.
async fn name(tx: &mut Tx<'_>, session: &mut SessionRecord, handle: Handle) -> Result<()> {
    if session.handle != handle
        && let Some(mut holder) = sessions::by_handle(tx, handle.as_str()).await?
    {
        // An id is never given up, and a relay that claims one as a handle goes without.
        if holder.id.as_str() == handle.as_str() {
            return Ok(());
        }
        holder.handle = holder.id.as_str().into();
        sessions::store(tx, &mut holder, Change::Quiet).await?;
    }
    session.handle = handle;
    Ok(())
}

/// Where a card came from. Only a roster gives a session's presence and its progress.
#[derive(Clone, Copy, PartialEq, Eq)]
enum CardSource {
    Roster,
    Request,
}

fn describe(tx: &Tx<'_>, session: &mut SessionRecord, card: &Card, source: CardSource) {
    let listed = source == CardSource::Roster;
    let line = |text: &str| one_line(&clean(tx, text, RECAP_CHARS), usize::MAX);
    session.harness = line(&card.harness);
    session.focus = line(&card.recap);
    session.checkout = line(&card.checkout);
    session.state = if card.state == SessionState::Open { card.state } else { SessionState::Away };
    session.last_seen = card.last_seen.min(tx.now);
    let status = card.status.as_ref().map(|status| {
        make!(Status { state: status.state, note: status.note.as_deref().map(line) })
    });
    session.set_status(status);
    let progress_at = if listed { card.progress_at.map(|at| at.min(tx.now)) } else { None };
    session.mirror_activity(progress_at, card.needs_input);
    let stand_in = session.stand_in_mut();
    stand_in.person = line(&card.person);
    stand_in.human = card.human;
    stand_in.presence = listed.then_some(card.presence);
}

/// Makes or updates the stand-in for a card. Its callers go on if it fails, so it then leaves nothing.
async fn mirror(
    tx: &mut Tx<'_>,
    pair: &PairRecord,
    card: &Card,
    source: CardSource,
) -> Result<SessionRecord> {
    let before = tx.savepoint();
    let outcome = make_or_update(tx, pair, card, source).await;
    if outcome.is_err() {
        tx.roll_back(&before);
    }
    outcome
}

async fn make_or_update(
    tx: &mut Tx<'_>,
    pair: &PairRecord,
    card: &Card,
    source: CardSource,
) -> Result<SessionRecord> {
    let id: SessionId = pair.local(&card.id);
    let before = tx.get::<SessionRecord>(&id).await?;
    if before.as_ref().is_none_or(SessionRecord::is_closed) {
        closing::reserve_session_slot(tx, &pair.member).await?;
    }
    let mut session = before.clone().unwrap_or_else(|| {
        let mut fresh = unknown_session(tx, pair);
        fresh.handle = id.as_str().into();
        fresh.id = id.clone();
        fresh
    });
    name(tx, &mut session, format!("{}/{}", pair.relay, card.handle.as_str()).into()).await?;

    describe(tx, &mut session, card, source);
    store(tx, before.as_ref(), &mut session).await?;
    Ok(session)
}

/// Whether discovery would show two stand-ins alike.
fn look_alike(a: &SessionRecord, b: &SessionRecord) -> bool {
    a.handle == b.handle
        && a.focus == b.focus
        && a.checkout == b.checkout
        && a.state == b.state
        && a.status() == b.status()
        && a.stand_in() == b.stand_in()
        && a.is_working() == b.is_working()
}

/// Stores a stand-in, unless it is as it was.
async fn store(
    tx: &mut Tx<'_>,
    before: Option<&SessionRecord>,
    now: &mut SessionRecord,
) -> Result<()> {
    let change = match before {
        None => Change::Opened,
        Some(before) if !look_alike(before, now) => Change::Updated,
        Some(before) if before.last_seen == now.last_seen && before.activity == now.activity => {
            return Ok(());
        }
        Some(_) => Change::Quiet,
    };
    sessions::store(tx, now, change).await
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
        None => mirror(tx, pair, card, CardSource::Request).await,
    }
}

/// The stand-in for a session that the other relay is being asked to start.
pub(super) async fn expected(
    tx: &mut Tx<'_>,
    pair: &PairRecord,
    name: &Name,
    harness: &str,
) -> Result<SessionRecord> {
    closing::reserve_session_slot(tx, &pair.member).await?;
    let mut session = unknown_session(tx, pair);
    session.id = pair.local(name);
    session.handle = session.id.as_str().into();
    session.harness = harness.to_owned();
    session.state = SessionState::Away;
    Ok(session)
}

pub(super) async fn listed(tx: &mut Tx<'_>, pair: &PairRecord) -> Result<RosterRecord> {
    Ok(tx.get(&pair.id).await.or_skip()?.unwrap_or_default())
}

async fn set_presence(tx: &mut Tx<'_>, id: &SessionId, presence: Option<Presence>) -> Result<()> {
    let Some(before) = tx.get::<SessionRecord>(id).await.or_skip()? else { return Ok(()) };
    let mut session = before.clone();
    session.stand_in_mut().presence = presence;
    if presence.is_none() {
        session.state = SessionState::Away;
        session.activity = Activity::default();
    }
    store(tx, Some(&before), &mut session).await
}

/// Shows a silent relay's sessions as offline. Those at work stay so, since that is the last known.
pub(super) async fn take_offline(tx: &mut Tx<'_>, pair: &PairRecord) -> Result<()> {
    for id in listed(tx, pair).await?.sessions {
        set_presence(tx, &id, Some(Presence::Offline)).await?;
    }
    Ok(())
}

pub(super) async fn take(tx: &mut Tx<'_>, pair: &PairRecord, roster: &Roster) -> Result<()> {
    let before = listed(tx, pair).await?;
    let mut now = RosterRecord { pair: pair.id.clone(), ..RosterRecord::default() };
    for card in roster.sessions.iter().take(tx.limits.roster_sessions) {
        // One that is damaged here, or is one too many, must not hide the rest.
        match mirror(tx, pair, card, CardSource::Roster).await.map(Some).or_skip() {
            Err(error) if error.code() == ErrorCode::Limit => {}
            mirrored => now.sessions.extend(mirrored?.map(|session| session.id)),
        }
    }
    now.sessions.sort();
    for id in before.sessions.iter().filter(|id| !now.sessions.contains(id)) {
        set_presence(tx, id, None).await?;
    }
    for question in roster.questions.iter().take(QUESTIONS) {
        if now.sessions.contains(&pair.local(&question.session)) {
            now.questions.push(mirror_question(tx, pair, question).await?);
        }
    }
    for id in before.questions.iter().filter(|id| !now.questions.contains(id)) {
        user_questions::follow(tx, id, UserQuestionState::Cancelled).await?;
    }
    if now != before {
        tx.put(now);
    }
    let mut pair: PairRecord = tx.need(&pair.relay).await?;
    pair.roster_taken = roster.stamp;
    match pair.granted.replace(roster.level) {
        Some(granted) if granted == roster.level => tx.put(pair),
        _ => registry::announce(tx, &pair),
    }
    Ok(())
}

async fn mirror_question(
    tx: &mut Tx<'_>,
    pair: &PairRecord,
    theirs: &RemoteQuestion,
) -> Result<UserQuestionId> {
    let id: UserQuestionId = pair.local(&theirs.id);
    let limits = tx.limits;
    // One that an earlier roster had no room for was taken for cancelled.
    let copy = tx.get::<UserQuestion>(&id).await.or_skip()?;
    let is_new = copy.is_none_or(|copy| copy.state == UserQuestionState::Cancelled);
    if is_new && theirs.state == UserQuestionState::Pending {
        let text = |text: &Option<String>, max| text.as_ref().map(|text| clean(tx, text, max));
        let options = theirs.options.iter().take(USER_QUESTION_OPTIONS);
        let question = make!(UserQuestion {
            id: id.clone(),
            state: theirs.state,
            asker_id: pair.local(&theirs.session),
            session_id: pair.local(&theirs.session),
            member_id: pair.member.clone(),
            question: clean(tx, &theirs.question, limits.user_question_chars),
            options: options.map(|option| clean(tx, option, USER_QUESTION_OPTION_CHARS)).collect(),
            recommendation: text(&theirs.recommendation, limits.user_question_chars),
            detail: text(&theirs.detail, limits.user_question_detail_chars),
            urgency: theirs.urgency,
            option: None,
            answer: None,
            asked_at: theirs.asked_at.min(tx.now),
            settled_at: None,
            job_id: None,
            redacted: false,
        });
        user_questions::store(tx, &question);
    }
    user_questions::follow(tx, &id, theirs.state).await?;
    Ok(id)
}
