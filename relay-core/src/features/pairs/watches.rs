//! Watching across a pair.
//!
//! The watched relay picks the events, under its own scopes. The watcher's relay holds them for
//! digests and quiet hours, and works out `stalled` and `all_idle` from the roster.

use relay_protocol::{
    ApprovalKind, Error, ErrorCode, EventKind, MemberId, PairLevel, SessionId, Timestamp,
    WatchEvent,
};

use super::{
    access,
    machine::EVERY,
    outbox,
    records::{PairRecord, PairSessionState},
    registry, session_state, stand_ins,
    visitor::Visitor,
    wire::{Item, Name, RemoteRequest, RemoteSubscription},
};
use crate::{
    Result,
    features::{
        approvals, sessions,
        sessions::{Change, records::SessionRecord},
        watching::{
            machine::{Observation, SubscriptionState},
            records::Watcher,
            watchers,
        },
    },
    frame::{Actor, OrSkip, PAGE, Tx},
    limits::{EVENT_CHARS, LABEL_CHARS, seconds},
    view::Record,
};

fn crosses(event: &WatchEvent) -> bool {
    !matches!(event, WatchEvent::Stalled | WatchEvent::AllIdle | WatchEvent::RelayRestarted)
}

fn watches(subscription: &SubscriptionState, pair: &PairRecord) -> bool {
    !subscription.all && subscription.sessions.iter().any(|session| pair.owns(session))
}

/// What a subscription holds for `RELAY/*`, if the caller may watch all of that relay.
pub(crate) async fn all_of(tx: &mut Tx<'_>, actor: &Actor, relay: &str) -> Result<SessionId> {
    let pair = access::must_use_fully(tx, actor, relay).await?;
    Ok(format!("{}{EVERY}", pair.id).into())
}

fn interest(subscription: &SubscriptionState, pair: &PairRecord) -> RemoteSubscription {
    let there = subscription.sessions.iter().filter(|session| pair.owns(session));
    let (every, named): (Vec<_>, Vec<_>) = there.partition(|id| id.as_str().ends_with(EVERY));
    // A relay that met an event which it does not know would refuse the whole batch.
    let is_known = |event: &WatchEvent| *event != WatchEvent::SessionLost || pair.additions > 0;
    RemoteSubscription {
        id: Name::of(&subscription.id),
        sessions: named.into_iter().map(Name::of).collect(),
        all: !every.is_empty(),
        events: subscription.events.iter().copied().filter(crosses).filter(is_known).collect(),
        matching: subscription.matching.clone(),
    }
}

/// Tells each paired relay what a local session now watches there, if that has changed.
pub(crate) async fn publish(tx: &mut Tx<'_>, watcher: &Watcher) -> Result<()> {
    for pair in registry::all(tx).await?.into_iter().filter(|pair| !pair.is_revoked()) {
        let subscriptions = watcher.watch.subscriptions.iter().filter(|s| watches(s, &pair));
        let subscriptions: Vec<_> = subscriptions.map(|s| interest(s, &pair)).collect();
        let state = session_state::state_of(tx, &pair, &watcher.session).await?;
        if state.watching != subscriptions {
            tx.put(PairSessionState { watching: subscriptions.clone(), ..state });
            let session = tx.need(&watcher.session).await?;
            outbox::request(tx, &pair, &session, RemoteRequest::Watch { subscriptions }).await?;
        }
    }
    Ok(())
}

pub(super) async fn take_watch(
    tx: &mut Tx<'_>,
    visitor: &Visitor<'_>,
    interests: &[RemoteSubscription],
) -> Result<()> {
    let limits = tx.limits;
    if interests.len() > limits.subscriptions
        || interests.iter().any(|interest| interest.sessions.len() > limits.watched_sessions)
    {
        return Err(Error::new(ErrorCode::Limit, "that is more than one session may watch here"));
    }
    let is_wide = interests.iter().any(|interest| interest.all);
    if is_wide {
        visitor.must_have(PairLevel::Full)?;
    }
    let subscription = |interest: &RemoteSubscription| SubscriptionState {
        id: visitor.pair.local(&interest.id),
        all: interest.all,
        sessions: if interest.all {
            Default::default()
        } else {
            interest.sessions.iter().map(Name::id).collect()
        },
        events: WatchEvent::ALL
            .iter()
            .copied()
            .filter(|e| crosses(e) && interest.events.contains(e))
            .collect(),
        once: false,
        matching: interest.matching.as_ref().map(|text| stand_ins::clean(tx, text, EVENT_CHARS)),
        stalled_minutes: limits.stalled_minutes,
        heartbeat_minutes: None,
        digest_minutes: None,
        quiet_hours: None,
        since: tx.now,
        idle_at: None,
        beat_at: None,
        busy: false,
    };
    let subscriptions = interests.iter().map(subscription).collect();
    let mut watcher = watchers::of(tx, &visitor.session).await?;
    watcher.watch.subscriptions = subscriptions;
    tx.emit(EventKind::SubscriptionsChanged { session_id: visitor.session.id.clone() });
    for worker in watchers::covered_workers(tx, &watcher).await? {
        watchers::set_busy(tx, &mut watcher, &worker, true).await?;
    }
    watchers::store(tx, watcher).await?;
    if is_wide {
        let action = "watch every session here".into();
        approvals::require(tx, &visitor.actor, ApprovalKind::WatchWidely, action).await?;
    }
    if !interests.is_empty() {
        approvals::require(tx, &visitor.actor, ApprovalKind::Watch, "watch sessions here".into())
            .await?;
    }
    Ok(())
}

pub(super) async fn take_refusal(
    tx: &mut Tx<'_>,
    pair: &PairRecord,
    own: &SessionId,
    refused: &[Name],
) -> Result<()> {
    let Some(mut watcher) = tx.get::<Watcher>(own).await? else { return Ok(()) };
    let is_refused = |s: &SubscriptionState| watches(s, pair) && refused.contains(&Name::of(&s.id));
    watcher.watch.subscriptions.retain(|subscription| !is_refused(subscription));
    tx.emit(EventKind::SubscriptionsChanged { session_id: own.clone() });
    watchers::store(tx, watcher).await
}

/// Queues an event for a watcher on a paired relay, if one of its subscriptions wants it.
pub(crate) async fn forward(
    tx: &mut Tx<'_>,
    watcher: &Watcher,
    subject: &SessionRecord,
    event: WatchEvent,
    text: &str,
) -> Result<()> {
    let mut stand_in: SessionRecord = tx.need(&watcher.session).await?;
    let Some(pair) = registry::of(tx, &stand_in).await? else { return Ok(()) };
    let trusted = pair.level == PairLevel::Full && subject.member == MemberId::owner();
    let text = if trusted || event == WatchEvent::QuestionAsked { text } else { "" };
    let wants = |s: &&SubscriptionState| s.covers(&subject.id) && s.wants(event, text);
    let Some(subscription) = watcher.watch.subscriptions.iter().find(wants) else { return Ok(()) };

    let sent = &mut stand_in.stand_in_mut().events;
    *sent = sent.saturating_add(1);
    let number = *sent;
    let text = subscription.excerpt(text);
    let item = Item::Event {
        from: Name::of(&subject.id),
        to: Name::of(&stand_in.id),
        number,
        event,
        text,
    };
    let stream = format!("{}/{}", stand_in.id, Name::of(&subscription.id).as_str());
    sessions::store(tx, &mut stand_in, Change::Quiet).await?;
    outbox::push_event(tx, &pair, stream, item).await
}

/// An event from a paired relay. Both times are by that relay's clock.
pub(super) struct News<'a> {
    pub from: &'a Name,
    pub event: WatchEvent,
    pub text: &'a str,
    pub at: Timestamp,
    pub sent_at: Timestamp,
}

pub(super) async fn take_event(
    tx: &mut Tx<'_>,
    pair: &PairRecord,
    to: &Name,
    number: u64,
    News { from, event, text, at, sent_at }: News<'_>,
) -> Result<()> {
    let to: SessionId = to.id();
    let Some(mut state) = tx.get::<PairSessionState>((&pair.id, &to)).await? else { return Ok(()) };
    let is_stale = sent_at.since(at) > seconds(tx.limits.replay_seconds);
    let dropped = number.saturating_sub(state.last_event).saturating_sub(u64::from(!is_stale));
    let replayed = !is_stale && (pair.catching_up || dropped > 0 || state.dropped > 0);
    state.last_event = state.last_event.max(number);
    state.dropped = state.dropped.saturating_add(dropped);
    state.kept = state.kept.saturating_add(replayed.into());
    tx.put(state);
    if dropped > 0 {
        registry::update(tx, &pair.relay, |pair| pair.catching_up = true).await?;
    }

    let subject = tx.get::<SessionRecord>(&pair.local::<SessionId>(from)).await?;
    if let (Some(subject), Some(mut watcher)) = (subject, tx.get::<Watcher>(&to).await?)
        && !is_stale
        && crosses(&event)
        && watchers::may_watch(tx, &watcher, &subject).await?
    {
        // A short turn can begin and end between two rosters, and still calls for `all_idle`.
        if event == WatchEvent::TurnEnd && !subject.is_working() {
            watcher.watch.set_busy(&subject.id, true);
            watcher.watch.review(tx.now);
            watcher.watch.set_busy(&subject.id, false);
        }
        let text = stand_ins::clean(tx, text, LABEL_CHARS);
        let about = Some((&subject.id, &subject.handle));
        watcher.watch.observe(&Observation { event, about, text: &text, at }, tx.now, tx.limits);
        watchers::store(tx, watcher).await?;
    }
    Ok(())
}

async fn all_states(tx: &mut Tx<'_>, pair: &PairRecord) -> Result<Vec<PairSessionState>> {
    Ok(tx.scan_all(PairSessionState::under(&pair.id, PAGE)).await?.records)
}

/// Tells a session of a pair that it watches across, whichever events it subscribes to.
async fn tell(
    tx: &mut Tx<'_>,
    pair: &PairRecord,
    state: &PairSessionState,
    news: &str,
) -> Result<()> {
    if !state.watching.is_empty()
        && let Some(mut watcher) = tx.get::<Watcher>(&state.session).await.or_skip()?
    {
        let news = format!("the paired relay {} {news}", pair.relay);
        watcher.watch.mention(news, |s| watches(s, pair), tx.now, tx.limits);
        watchers::store(tx, watcher).await?;
    }
    Ok(())
}

pub(super) async fn tell_of_gap(tx: &mut Tx<'_>, pair: &PairRecord) -> Result<()> {
    let since = pair.contact_at.unwrap_or(tx.now);
    let news = format!("is down: nothing has been heard from it since {since}");
    for state in all_states(tx, pair).await? {
        tell(tx, pair, &state, &news).await?;
    }
    Ok(())
}

/// Tells watchers what came of a gap, now that the other relay has nothing more to send.
pub(super) async fn catch_up(tx: &mut Tx<'_>, relay: &str) -> Result<()> {
    let pair: PairRecord = tx.need(relay).await?;
    if !pair.catching_up {
        return Ok(());
    }
    tx.put(PairRecord { catching_up: false, ..pair.clone() });
    for state in all_states(tx, &pair).await? {
        let PairSessionState { kept, dropped, .. } = state;
        if kept > 0 || dropped > 0 {
            tx.put(PairSessionState { kept: 0, dropped: 0, ..state.clone() });
        }
        let news =
            format!("is back: of your events from the gap, {kept} kept and {dropped} dropped");
        tell(tx, &pair, &state, &news).await?;
    }
    Ok(())
}

/// Tells a revoked pair's watchers, and forgets what each session had to do with it.
pub(super) async fn end(tx: &mut Tx<'_>, pair: &PairRecord) -> Result<()> {
    for state in all_states(tx, pair).await? {
        tell(tx, pair, &state, "was revoked, so no more events will come from it").await?;
        tx.delete::<PairSessionState>((&pair.id, &state.session));
    }
    Ok(())
}
