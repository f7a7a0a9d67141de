//! One session's subscriptions: which events they let through, and when those go.

#[cfg(test)]
mod tests;

use std::{collections::BTreeMap, time::Duration};

use relay_protocol::{Handle, QuietHours, SessionId, SubscriptionId, Timestamp, WatchEvent};
use serde::{Deserialize, Serialize};

use crate::{
    Limits,
    features::{
        pairs::machine::{every_session_beside, is_remote},
        schedules::slots,
        watching::quiet::Quiet,
    },
    frame::Rewind,
    limits::{ALL_IDLE_SECONDS, EVENT_CHARS, NOTICE_EVENTS, seconds},
    text::{count, one_line, quote},
};

/// Past this many parcels an event keeps only its soonest route, which bounds how many there are.
const PARCELS: usize = 32;

fn minutes(count: u32) -> Duration {
    seconds(count) * 60
}

fn release(quiet_hours: Option<&QuietHours>, at: Timestamp) -> Timestamp {
    quiet_hours.and_then(|hours| Quiet::parse(hours).ok()).map_or(at, |quiet| quiet.release(at))
}

fn line_text(at: Timestamp, what: &str, text: &str) -> String {
    match one_line(text, EVENT_CHARS).as_str() {
        "" => format!("{at} {what}"),
        text => format!("{at} {what}: {}", quote(text)),
    }
}

fn is_urgent(event: WatchEvent) -> bool {
    matches!(
        event,
        WatchEvent::QuestionAsked
            | WatchEvent::QuestionAnswered
            | WatchEvent::Error
            | WatchEvent::SessionLost
    )
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SubscriptionState {
    pub id: SubscriptionId,
    pub all: bool,
    /// Those watched or, with `all`, those left out.
    pub sessions: Vec<SessionId>,
    pub events: Vec<WatchEvent>,
    pub once: bool,
    pub matching: Option<String>,
    pub stalled_minutes: u32,
    pub heartbeat_minutes: Option<u32>,
    pub digest_minutes: Option<u32>,
    pub quiet_hours: Option<QuietHours>,
    /// Where its digests' periods are counted from.
    pub since: Timestamp,
    /// When its sessions will have been idle long enough, if they were busy.
    pub idle_at: Option<Timestamp>,
    /// Its next heartbeat, while its sessions are busy.
    pub beat_at: Option<Timestamp>,
    pub busy: bool,
}

impl SubscriptionState {
    pub(crate) fn covers(&self, session: &SessionId) -> bool {
        let named = self.sessions.contains(session);
        if self.all {
            return !named && !is_remote(session);
        }
        named || every_session_beside(session).is_some_and(|every| self.sessions.contains(&every))
    }

    pub(crate) fn wants(&self, event: WatchEvent, text: &str) -> bool {
        let matches = |part: &String| text.to_lowercase().contains(&part.to_lowercase());
        self.events.contains(&event) && self.matching.as_ref().is_none_or(matches)
    }

    /// As much of an event's text as a notice shows, in a form that still matches.
    pub(crate) fn excerpt(&self, text: &str) -> String {
        let start = one_line(text, EVENT_CHARS);
        match self
            .matching
            .as_ref()
            .filter(|part| !start.to_lowercase().contains(&part.to_lowercase()))
        {
            Some(part) => format!("{start} {part}"),
            None => start,
        }
    }

    fn route(&self, urgent: bool, now: Timestamp, limits: &Limits) -> Route {
        let subscription = self.id.clone();
        let quiet_hours = if !urgent { self.quiet_hours.clone() } else { None };
        let (due, digest) = match self.digest_minutes.map(minutes) {
            _ if urgent => (now, false),
            // Periods that end in one quiet window share its end, and so one parcel.
            Some(period) => {
                let end = slots::passed(self.since, Some(period), now).1.unwrap_or(now);
                (release(quiet_hours.as_ref(), end), true)
            }
            None => (now + seconds(limits.gather_seconds), false),
        };
        Route { subscription, due, digest, quiet_hours }
    }
}

/// When one subscription lets an event go.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Route {
    subscription: SubscriptionId,
    due: Timestamp,
    /// Unless it is a digest's, it may go early along with others.
    digest: bool,
    quiet_hours: Option<QuietHours>,
}

impl Route {
    /// Quiet hours are applied to the time of delivery, so no delay can carry an event into them.
    fn goes_at(&self, now: Timestamp) -> Timestamp {
        release(self.quiet_hours.as_ref(), self.due.max(now))
    }

    fn may_go(&self, now: Timestamp) -> bool {
        (self.due <= now || !self.digest) && release(self.quiet_hours.as_ref(), now) == now
    }

    fn carries(&self, later: &Self) -> bool {
        let in_time = if self.digest { self.due == later.due } else { self.due <= later.due };
        in_time && *self == Self { due: self.due, ..later.clone() }
    }
}

/// One event, as its watcher will read it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct EventLine {
    order: u64,
    /// `None` for a heartbeat, or a remark of the relay's own.
    pub event: Option<WatchEvent>,
    pub about: Option<SessionId>,
    pub text: String,
}

/// The first few of some events, and a count of the rest.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Lines {
    pub listed: Vec<EventLine>,
    pub more: u32,
}

impl Lines {
    pub(crate) fn absorb(&mut self, other: Self) {
        self.listed.extend(other.listed);
        // What is urgent, or says that events are missing, is the last to be only counted.
        self.listed
            .sort_by_key(|line| (line.event.is_some_and(|event| !is_urgent(event)), line.order));
        let cut = count(self.listed.len().saturating_sub(NOTICE_EVENTS));
        self.listed.truncate(NOTICE_EVENTS);
        self.listed.sort_by_key(|line| line.order);
        self.more = self.more.saturating_add(other.more).saturating_add(cut);
    }

    pub(crate) fn len(&self) -> u32 {
        count(self.listed.len()).saturating_add(self.more)
    }
}

/// Events that wait for the same things. They go once, by whichever route allows it first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Parcel {
    routes: Vec<Route>,
    pub lines: Lines,
}

/// Something that happened, to a session or to the relay.
pub(crate) struct Observation<'a> {
    pub event: WatchEvent,
    pub about: Option<(&'a SessionId, &'a Handle)>,
    pub text: &'a str,
    pub at: Timestamp,
}

/// What is known about a busy session when its watcher's time comes.
pub(crate) struct Worker {
    pub id: SessionId,
    pub handle: Handle,
    pub progress_at: Timestamp,
    pub needs_input: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct WatchState {
    pub subscriptions: Vec<SubscriptionState>,
    /// The watched sessions that are busy, each with the progress after which it was last reported
    /// as stalled.
    pub busy: BTreeMap<SessionId, Option<Timestamp>>,
    stall_check_at: Option<Timestamp>,
    pub parcels: Vec<Parcel>,
    events: u64,
}

impl WatchState {
    /// Holds an event, once, if any subscription wants it. Says whether one did.
    pub(crate) fn observe(
        &mut self,
        observation: &Observation<'_>,
        now: Timestamp,
        limits: &Limits,
    ) -> bool {
        self.observe_by(observation, now, limits, |_| true)
    }

    fn observe_by(
        &mut self,
        &Observation { event, about, text, at }: &Observation<'_>,
        now: Timestamp,
        limits: &Limits,
        eligible: impl Fn(&SubscriptionState) -> bool,
    ) -> bool {
        let wanted = |s: &SubscriptionState| {
            eligible(s) && about.is_none_or(|(id, _)| s.covers(id)) && s.wants(event, text)
        };
        let urgent = is_urgent(event);
        let routes: Vec<_> = self
            .subscriptions
            .iter()
            .filter(|s| wanted(s))
            .map(|s| s.route(urgent, now, limits))
            .collect();
        if routes.is_empty() {
            return false;
        }
        self.subscriptions.retain(|subscription| !(subscription.once && wanted(subscription)));
        let who = about.map(|(_, handle)| format!("{handle} ")).unwrap_or_default();
        let text = line_text(at, &format!("{who}{event}"), text);
        self.hold(routes, Some(event), about.map(|(id, _)| id), text, now);
        true
    }

    /// Holds a remark of the relay's own for the subscriptions that it is `for`, whatever they match.
    pub(crate) fn mention(
        &mut self,
        remark: String,
        is_for: impl Fn(&SubscriptionState) -> bool,
        now: Timestamp,
        limits: &Limits,
    ) {
        let concerned = self.subscriptions.iter().filter(|subscription| is_for(subscription));
        let routes: Vec<_> = concerned.map(|s| s.route(false, now, limits)).collect();
        if !routes.is_empty() {
            self.hold(routes, None, None, format!("{now} {remark}"), now);
        }
    }

    fn hold(
        &mut self,
        mut routes: Vec<Route>,
        event: Option<WatchEvent>,
        about: Option<&SessionId>,
        text: String,
        now: Timestamp,
    ) {
        self.events = self.events.saturating_add(1);
        let lines = Lines {
            listed: vec![EventLine { order: self.events, event, about: about.cloned(), text }],
            more: 0,
        };
        if self.parcels.len() >= PARCELS {
            routes.sort_by_key(|route| route.goes_at(now));
            routes.truncate(1);
        }
        let carries = |parcel: &&mut Parcel| {
            parcel.routes.len() == routes.len()
                && parcel.routes.iter().zip(&routes).all(|(a, b)| a.carries(b))
        };
        match self.parcels.iter_mut().find(carries) {
            Some(parcel) => parcel.lines.absorb(lines),
            None => self.parcels.push(Parcel { routes, lines }),
        }
    }

    /// Follows a session into or out of work. Call [`review`](Self::review) afterwards.
    pub(crate) fn set_busy(&mut self, session: &SessionId, busy: bool) {
        if busy {
            self.busy.entry(session.clone()).or_default();
        } else {
            self.busy.remove(session);
        }
    }

    /// Starts and stops each subscription's clocks after a change to it or to who is busy.
    pub(crate) fn review(&mut self, now: Timestamp) {
        self.busy.retain(|session, _| self.subscriptions.iter().any(|s| s.covers(session)));
        self.stall_check_at = if !self.busy.is_empty() { self.stall_check_at } else { None };
        for subscription in &mut self.subscriptions {
            let busy = self.busy.keys().any(|session| subscription.covers(session));
            let was_busy = std::mem::replace(&mut subscription.busy, busy);
            let wants = &subscription.events;
            if busy != was_busy {
                let idle = !busy && wants.contains(&WatchEvent::AllIdle);
                subscription.idle_at = idle.then(|| now + seconds(ALL_IDLE_SECONDS));
                subscription.beat_at = if busy {
                    subscription.heartbeat_minutes.map(|every| now + minutes(every))
                } else {
                    None
                };
            }
            if busy && wants.contains(&WatchEvent::Stalled) {
                let at = now + minutes(subscription.stalled_minutes);
                self.stall_check_at =
                    Some(self.stall_check_at.map_or(at, |earlier| earlier.min(at)));
            }
        }
    }

    /// Makes the events that only the passing of time causes. `workers` are the busy sessions.
    pub(crate) fn tick(&mut self, workers: &[Worker], now: Timestamp, limits: &Limits) {
        self.stall_check_at = None;
        workers.iter().for_each(|worker| self.check_stall(worker, now, limits));

        let is_due = |at: Option<Timestamp>| at.is_some_and(|at| at <= now);
        let idle = Observation { event: WatchEvent::AllIdle, about: None, text: "", at: now };
        self.observe_by(&idle, now, limits, |subscription| is_due(subscription.idle_at));
        let mut beats = Vec::new();
        for subscription in &mut self.subscriptions {
            subscription.idle_at.take_if(|at| *at <= now);
            if is_due(subscription.beat_at)
                && let Some(every) = subscription.heartbeat_minutes
            {
                subscription.beat_at = Some(now + minutes(every));
                let busy = workers.iter().filter(|worker| subscription.covers(&worker.id));
                let busy: Vec<_> = busy.map(|worker| worker.handle.as_str()).collect();
                beats.push((
                    subscription.route(false, now, limits),
                    format!("{} busy: {}", busy.len(), busy.join(", ")),
                ));
            }
        }
        for (route, text) in beats {
            self.hold(vec![route], None, None, line_text(now, "heartbeat", &text), now);
        }
        self.review(now);
    }

    fn check_stall(&mut self, worker: &Worker, now: Timestamp, limits: &Limits) {
        // Once for each quiet spell, which is named by the progress that it follows.
        if worker.needs_input || self.busy.get(&worker.id) == Some(&Some(worker.progress_at)) {
            return;
        }
        let stalls_at = |subscription: &SubscriptionState| {
            worker.progress_at + minutes(subscription.stalled_minutes)
        };
        let text = format!("quiet for {} minutes", now.since(worker.progress_at).as_secs() / 60);
        let observation = Observation {
            event: WatchEvent::Stalled,
            about: Some((&worker.id, &worker.handle)),
            text: &text,
            at: now,
        };
        if self.observe_by(&observation, now, limits, |subscription| stalls_at(subscription) <= now)
        {
            self.busy.insert(worker.id.clone(), Some(worker.progress_at));
            return;
        }
        let watching = self
            .subscriptions
            .iter()
            .filter(|s| s.covers(&worker.id) && s.events.contains(&WatchEvent::Stalled));
        self.stall_check_at =
            watching.map(stalls_at).filter(|&at| at > now).chain(self.stall_check_at).min();
    }

    /// Brings forward what a fast clock has set.
    pub(crate) fn rewind(&mut self, by: Rewind) {
        let rewind = |at: &mut Timestamp| by.apply(at);
        for subscription in &mut self.subscriptions {
            rewind(&mut subscription.since);
            subscription.idle_at.iter_mut().chain(&mut subscription.beat_at).for_each(rewind);
        }
        self.stall_check_at.iter_mut().for_each(rewind);
        for route in self.parcels.iter_mut().flat_map(|parcel| &mut parcel.routes) {
            rewind(&mut route.due);
        }
    }

    /// Takes what goes now: nothing until something is due, and then all that may go with it.
    pub(crate) fn take_due(&mut self, now: Timestamp) -> Option<Lines> {
        self.routes().find(|route| route.goes_at(now) <= now)?;
        let going = self
            .parcels
            .extract_if(.., |parcel| parcel.routes.iter().any(|route| route.may_go(now)));
        let mut lines = Lines::default();
        going.for_each(|parcel| lines.absorb(parcel.lines));
        Some(lines)
    }

    fn routes(&self) -> impl Iterator<Item = &Route> {
        self.parcels.iter().flat_map(|parcel| &parcel.routes)
    }

    pub(crate) fn next_due(&self, now: Timestamp) -> Option<Timestamp> {
        let clocks = self
            .subscriptions
            .iter()
            .flat_map(|s| [s.idle_at, s.beat_at])
            .chain([self.stall_check_at]);
        self.routes().map(|route| route.goes_at(now)).chain(clocks.flatten()).min()
    }

    fn lines(&self) -> impl Iterator<Item = &EventLine> {
        self.parcels.iter().flat_map(|parcel| &parcel.lines.listed)
    }

    pub(crate) fn holds(&self, event: WatchEvent) -> bool {
        self.lines().any(|line| line.event == Some(event))
    }

    /// How many events a subscription is holding, and when the first of them go.
    pub(crate) fn held(&self, id: &SubscriptionId, now: Timestamp) -> (u32, Option<Timestamp>) {
        let own = || {
            self.parcels
                .iter()
                .filter(|parcel| parcel.routes.iter().any(|route| route.subscription == *id))
        };
        let first = own().flat_map(|parcel| &parcel.routes).map(|route| route.goes_at(now)).min();
        (own().map(|parcel| parcel.lines.len()).fold(0, u32::saturating_add), first)
    }

    /// Takes out the subscriptions that are `chosen`, with the events that only they were holding.
    pub(crate) fn split_off(&mut self, chosen: impl Fn(&SubscriptionId) -> bool) -> Self {
        let subscriptions = self.subscriptions.extract_if(.., |s| chosen(&s.id)).collect();
        let only_theirs =
            |parcel: &mut Parcel| parcel.routes.iter().all(|route| chosen(&route.subscription));
        let parcels = self.parcels.extract_if(.., only_theirs).collect();
        self.parcels
            .iter_mut()
            .for_each(|parcel| parcel.routes.retain(|route| !chosen(&route.subscription)));
        Self { subscriptions, parcels, busy: self.busy.clone(), ..Self::default() }
    }

    pub(crate) fn merge(&mut self, mut other: Self) {
        // Both may have been holding the same event, whose text has its time and its session.
        for parcel in &mut other.parcels {
            parcel.lines.listed.retain(|line| self.lines().all(|own| own.text != line.text));
        }
        self.subscriptions.extend(other.subscriptions);
        self.parcels.extend(other.parcels.into_iter().filter(|parcel| parcel.lines.len() > 0));
        self.busy.extend(other.busy);
        self.events = self.lines().map(|line| line.order).fold(self.events, u64::max);
    }
}
