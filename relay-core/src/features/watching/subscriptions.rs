//! Subscriptions: making, listing, ending and transferring them.

use relay_protocol::{
    ApprovalKind, Done, Error, ErrorCode, EventKind, ListSubscriptions, PairLevel, QuietHours,
    Role, Subscribe, Subscription, SubscriptionId, Subscriptions, TransferSubscriptions,
    Unsubscribe, WatchEvent, make,
};

use super::{
    machine::{SubscriptionState, WatchState},
    quiet::Quiet,
    records::{WatchLink, Watcher},
    watchers,
};
use crate::{
    Result,
    features::{
        approvals,
        discovery::selections,
        pairs::machine::{EVERY, is_remote},
        seams, sessions,
        sessions::{Viewpoint, records::SessionRecord},
    },
    frame::{Actor, Input, PAGE, Rule, Tx, forbidden},
    limits::EVENT_CHARS,
    port::Access,
    text::quote,
    view::Record,
};

const DEFAULT_EVENTS: &[WatchEvent] = {
    use WatchEvent::*;
    &[QuestionAsked, Error, TurnEnd, SubagentFinished, TaskFailed, Stalled, AllIdle, SessionLost]
};

/// A subscription, without the sessions that the caller can no longer see.
async fn view(
    tx: &mut Tx<'_>,
    actor: &Actor,
    watcher: &Watcher,
    subscription: &SubscriptionState,
) -> Result<Subscription> {
    let viewpoint = Viewpoint::of(tx, actor).await?;
    let mut named = Vec::new();
    for id in &subscription.sessions {
        let is_seen = id.as_str().ends_with(EVERY) || viewpoint.sees_all(tx, vec![id]).await?;
        named.extend(is_seen.then(|| id.clone()));
    }
    let (held, held_until) = watcher.watch.held(&subscription.id, tx.now);
    let SubscriptionState { id, all, events, once, matching, quiet_hours, .. } =
        subscription.clone();
    let (sessions, exclude) = if all { (Vec::new(), named) } else { (named, Vec::new()) };
    Ok(make!(Subscription {
        watcher_id: watcher.session.clone(),
        stalled_minutes: subscription.stalled_minutes,
        heartbeat_minutes: subscription.heartbeat_minutes,
        digest_minutes: subscription.digest_minutes,
        id,
        all,
        sessions,
        exclude,
        events,
        once,
        matching,
        quiet_hours,
        held,
        held_until,
    }))
}

async fn list(tx: &mut Tx<'_>, actor: &Actor, watchers: &[Watcher]) -> Result<Subscriptions> {
    let mut subscriptions = Vec::new();
    for watcher in watchers {
        for subscription in &watcher.watch.subscriptions {
            subscriptions.push(view(tx, actor, watcher, subscription).await?);
        }
    }
    Ok(make!(Subscriptions { subscriptions }))
}

fn not_found(id: &SubscriptionId) -> Error {
    Error::new(
        ErrorCode::NotFound,
        format!("there is no subscription {}; list them", quote(id.as_str())),
    )
}

/// Stores a watcher whose subscriptions have grown, if they are within the limits.
async fn store_within_limits(
    tx: &mut Tx<'_>,
    mut watcher: Watcher,
    targets: Vec<SessionRecord>,
) -> Result<Watcher> {
    let max = tx.limits.subscriptions;
    if watcher.watch.subscriptions.len() > max {
        return Err(Error::new(
            ErrorCode::Limit,
            format!("a session has at most {max} subscriptions; end one"),
        ));
    }
    for target in targets {
        let busy = target.is_working() && watchers::may_watch(tx, &watcher, &target).await?;
        watchers::set_busy(tx, &mut watcher, &target, busy).await?;
    }
    let id = watcher.session.clone();
    let before = watcher.links.clone();
    tx.emit(EventKind::SubscriptionsChanged { session_id: id.clone() });
    watchers::store(tx, watcher.clone()).await?;
    let Some(stored) = tx.get::<Watcher>(&id).await? else { return Ok(watcher) };
    for target in stored.links.iter().filter(|target| !before.contains(target)) {
        if tx.scan(WatchLink::under(target, tx.limits.scan + 1)).await?.next.is_some() {
            let message = format!("at most {} sessions can watch the same thing", tx.limits.scan);
            return Err(Error::new(ErrorCode::Limit, message));
        }
    }
    // The sessions may have been quiet for a while already, so look at them at once.
    watchers::tick(tx, &id).await?;
    Ok(tx.get(&id).await?.unwrap_or(stored))
}

fn watches_all(command: &Subscribe) -> bool {
    command.sessions.iter().any(|name| name.as_str().eq_ignore_ascii_case("all"))
}

impl Rule for Subscribe {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        for (field, names) in [("sessions", &self.sessions), ("exclude", &self.exclude)] {
            input.list(field, names, input.limits.watched_sessions)?;
            input.ids(field, names)?;
        }
        self.events.sort();
        self.events.dedup();
        if self.sessions.is_empty() && self.events != [WatchEvent::RelayRestarted] {
            return Err(Error::invalid("sessions", "takes the sessions to watch, or [\"all\"]"));
        }
        if watches_all(self) && self.sessions.len() > 1
            || !watches_all(self) && !self.exclude.is_empty()
        {
            return Err(Error::invalid(
                "sessions",
                "takes either names, or [\"all\"] with names in exclude",
            ));
        }
        input.optional("match", &mut self.matching, EVENT_CHARS)?;
        input.range("stalled_minutes", self.stalled_minutes, 1..=1_440)?;
        input.range("heartbeat_minutes", self.heartbeat_minutes, 1..=1_440)?;
        input.range("digest_minutes", self.digest_minutes, 1..=1_440)?;
        if let Some(hours) = &mut self.quiet_hours {
            *hours = QuietHours::new(hours.from.trim(), hours.to.trim(), hours.tz.trim());
            Quiet::parse(hours).map_err(|problem| Error::invalid("quiet_hours", problem))?;
        }
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Subscription> {
        let own = actor.session(tx).await?;
        let all = watches_all(self);
        let mut named: Vec<SessionRecord> = Vec::new();
        let mut relays = Vec::new();
        for name in if all { &self.exclude } else { &self.sessions } {
            if !all && let Some(relay) = name.as_str().strip_suffix(EVERY) {
                relays.push((name.as_str(), seams::all_of_relay(tx, actor, relay).await?));
                continue;
            }
            let session = sessions::find(tx, actor, name).await?;
            if !all && (session.id == own.id || !session.is_agent()) {
                return Err(Error::invalid(
                    "sessions",
                    "takes other agents' sessions, and not your own",
                ));
            }
            if !all && session.is_remote() {
                seams::must_use_pair(tx, actor, &session, PairLevel::Read).await?;
            }
            named.retain(|other| other.id != session.id);
            named.push(session);
        }
        let ids = named.iter().map(|session| &session.id);
        let subscription = SubscriptionState {
            id: tx.host.new_id("sub"),
            all,
            sessions: ids.chain(relays.iter().map(|(_, every)| every)).cloned().collect(),
            events: if self.events.is_empty() {
                DEFAULT_EVENTS.to_vec()
            } else {
                self.events.clone()
            },
            once: self.once,
            matching: self.matching.clone(),
            stalled_minutes: self.stalled_minutes.unwrap_or(tx.limits.stalled_minutes),
            heartbeat_minutes: self.heartbeat_minutes,
            digest_minutes: self.digest_minutes,
            quiet_hours: self.quiet_hours.clone(),
            since: tx.now,
            idle_at: None,
            beat_at: None,
            busy: false,
        };
        let names = named.iter().map(|session| session.handle.as_str());
        let names: Vec<_> = names.chain(relays.iter().map(|(name, _)| *name)).collect();
        let events: Vec<_> = subscription.events.iter().map(|event| event.as_str()).collect();
        let names = names.join(", ");
        let (kind, action) = if all {
            let but = if names.is_empty() { String::new() } else { format!(" but {names}") };
            let events = events.join(", ").replace('_', " ");
            (ApprovalKind::WatchWidely, format!("watch every session{but} for: {events}"))
        } else {
            let first = if names.is_empty() { "the relay itself" } else { &names };
            (ApprovalKind::Watch, format!("watch other sessions, starting with {first}"))
        };
        let mut watcher = watchers::of(tx, &own).await?;
        watcher.verified = actor.verified;
        watcher.watch.subscriptions.push(subscription.clone());
        let mut targets = named;
        if all || !relays.is_empty() {
            targets = watchers::covered_workers(tx, &watcher).await?;
        }
        let watcher = store_within_limits(tx, watcher, targets).await?;
        approvals::require(tx, actor, kind, action.as_str().into()).await?;
        view(tx, actor, &watcher, &subscription).await
    }
}

/// The watchers whose subscriptions are the caller's to see and end.
async fn overseen(tx: &mut Tx<'_>, actor: &Actor) -> Result<Vec<Watcher>> {
    if !actor.administers(Role::Member) {
        return Ok(tx.get(actor.own_id()?).await?.into_iter().collect());
    }
    let mut watchers = tx.scan_all(Watcher::under((), PAGE)).await?.records;
    watchers.retain(|watcher| actor.oversees(&watcher.member));
    Ok(watchers)
}

impl Rule for ListSubscriptions {
    const ACCESS: Access = Access::Read;

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Subscriptions> {
        let watchers = overseen(tx, actor).await?;
        list(tx, actor, &watchers).await
    }
}

impl Rule for Unsubscribe {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("subscription_id", &self.subscription_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Done> {
        for mut watcher in overseen(tx, actor).await? {
            if !watcher.watch.split_off(|id| *id == self.subscription_id).subscriptions.is_empty() {
                tx.emit(EventKind::SubscriptionsChanged { session_id: watcher.session.clone() });
                return watchers::store(tx, watcher).await.map(|()| Done::default());
            }
        }
        Err(not_found(&self.subscription_id))
    }
}

/// Leaves out of moved subscriptions what their new watcher may not watch, itself included.
async fn fit_to(tx: &mut Tx<'_>, moved: &mut WatchState, taker: &Watcher) -> Result<()> {
    let to = &taker.session;
    moved.busy.remove(to);
    for subscription in moved.subscriptions.iter_mut().filter(|subscription| !subscription.all) {
        for id in std::mem::take(&mut subscription.sessions) {
            // The lock is the conversation's own, and no other can lend it a way across.
            let subject = if is_remote(&id) { tx.get(&id).await? } else { None };
            let barred = match subject {
                Some(subject) => !watchers::may_watch(tx, taker, &subject).await?,
                None if id.as_str().ends_with(EVERY) => {
                    !taker.verified && seams::is_relay_locked_to(tx, to, &id).await?
                }
                None => id == *to,
            };
            subscription.sessions.extend((!barred).then_some(id));
        }
    }
    let is_useful = |s: &SubscriptionState| {
        s.all || !s.sessions.is_empty() || s.events.contains(&WatchEvent::RelayRestarted)
    };
    moved.subscriptions.retain(is_useful);
    for parcel in &mut moved.parcels {
        for line in std::mem::take(&mut parcel.lines.listed) {
            let allowed = match &line.about {
                Some(id) => match tx.get(id).await? {
                    Some(subject) => watchers::may_watch(tx, taker, &subject).await?,
                    None => false,
                },
                // A heartbeat names sessions, and is stale by now in any case.
                None => line.event.is_some(),
            };
            parcel.lines.listed.extend(allowed.then_some(line));
        }
    }
    moved.parcels.retain(|parcel| parcel.lines.len() > 0);
    Ok(())
}

impl Rule for TransferSubscriptions {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.ids("from", &self.from)?;
        input.ids("to", &self.to)?;
        input.ids("subscription_id", &self.subscription_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Subscriptions> {
        let from = sessions::named_or_own(tx, actor, self.from.as_ref()).await?;
        let to = sessions::named_or_own(tx, actor, self.to.as_ref()).await?;
        [&from, &to]
            .into_iter()
            .try_for_each(|side| sessions::must_be_local(side, "move its subscriptions"))?;
        if from.id == to.id {
            return Err(Error::invalid(
                "from",
                "takes another session, whose subscriptions become yours",
            ));
        }
        let takes_part = [&from, &to].iter().any(|session| actor.session_id() == Some(&session.id));
        if from.member != to.member || !(takes_part || actor.oversees(&from.member)) {
            return Err(forbidden(
                "subscriptions move only to or from you, within one member's sessions",
            ));
        }
        selections::must_take_mail(tx, &to).await?;
        let mut giver = watchers::of(tx, &from).await?;
        let mut moved = giver
            .watch
            .split_off(|id| self.subscription_id.as_ref().is_none_or(|chosen| chosen == id));
        if moved.subscriptions.is_empty()
            && let Some(id) = self.subscription_id.as_ref()
        {
            return Err(not_found(id));
        }
        let mut taker = watchers::of(tx, &to).await?;
        if !moved.subscriptions.is_empty() || !moved.parcels.is_empty() {
            fit_to(tx, &mut moved, &taker).await?;
            tx.emit(EventKind::SubscriptionsChanged { session_id: from.id.clone() });
            watchers::store(tx, giver).await?;
            taker.watch.merge(moved);
            let action = format!("move subscriptions from {} to {}", from.handle, to.handle);
            taker = store_within_limits(tx, taker, vec![from]).await?;
            approvals::require(tx, actor, ApprovalKind::WatchWidely, action.as_str().into())
                .await?;
        }
        list(tx, actor, &[taker]).await
    }
}
