//! Who is waiting on a workspace, so that a commit wakes only those that it concerns.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Mutex,
};

use event_listener::{Event, EventListener};

use super::lock;
use crate::frame::{SessionHash, WakeSet};

/// How many of the latest wake sets are kept for waiters that are still at their first look.
const RECENT: usize = 8;

/// What may end one wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum WaitTopic {
    /// Something that concerns this session.
    Session(SessionHash),
    /// Any session going away or closing.
    Departure,
    /// Any commit.
    Anything,
}

#[derive(Default)]
pub(super) struct Waiters(Mutex<State>);

#[derive(Default)]
struct State {
    /// How many are listening to each topic, and the event that notifies them.
    listeners: BTreeMap<WaitTopic, (usize, Event)>,
    /// How many wake sets there have been, and the last few, newest first.
    count: usize,
    recent: VecDeque<WakeSet>,
}

/// A moment, from which a waiter can ask what it has missed.
#[derive(Clone, Copy)]
pub(super) struct Mark(usize);

/// One waiter's registration, which ends when it is dropped.
pub(super) struct Listener<'a> {
    waiters: &'a Waiters,
    topic: WaitTopic,
    pub notified: EventListener,
}

fn topics(wake_set: &WakeSet) -> impl Iterator<Item = WaitTopic> {
    let sessions = wake_set.sessions.iter().copied().map(WaitTopic::Session);
    sessions.chain(wake_set.departure.then_some(WaitTopic::Departure)).chain([WaitTopic::Anything])
}

impl Waiters {
    pub(super) fn is_empty(&self) -> bool {
        lock(&self.0).listeners.is_empty()
    }

    pub(super) fn mark(&self) -> Mark {
        Mark(lock(&self.0).count)
    }

    /// Whether a listener would have been notified since then.
    pub(super) fn has_missed(&self, topic: WaitTopic, since: Mark) -> bool {
        let state = lock(&self.0);
        let missed = state.count.wrapping_sub(since.0);
        let concerns = |set: &WakeSet| set.everyone || topics(set).any(|other| other == topic);
        missed > RECENT || state.recent.iter().take(missed).any(concerns)
    }

    pub(super) fn listen(&self, topic: WaitTopic) -> Listener<'_> {
        let mut state = lock(&self.0);
        let (count, event) = state.listeners.entry(topic).or_default();
        *count += 1;
        Listener { waiters: self, topic, notified: event.listen() }
    }

    pub(super) fn notify(&self, wake_set: WakeSet) {
        let state = &mut *lock(&self.0);
        let notify = |(_, event): &(usize, Event)| _ = event.notify(usize::MAX);
        if wake_set.everyone {
            state.listeners.values().for_each(notify);
        } else {
            topics(&wake_set).filter_map(|topic| state.listeners.get(&topic)).for_each(notify);
        }
        state.count = state.count.wrapping_add(1);
        state.recent.truncate(RECENT - 1);
        state.recent.push_front(wake_set);
    }
}

impl Drop for Listener<'_> {
    fn drop(&mut self) {
        let listeners = &mut lock(&self.waiters.0).listeners;
        if let Some((count, _)) = listeners.get_mut(&self.topic) {
            *count -= 1;
            if *count == 0 {
                listeners.remove(&self.topic);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_topic_is_forgotten_with_its_last_listener() {
        let waiters = Waiters::default();
        let [first, second] = [(); 2].map(|()| waiters.listen(WaitTopic::Anything));
        drop(first);
        assert!(!waiters.is_empty());
        drop(second);
        assert!(waiters.is_empty());
    }

    #[test]
    fn a_waiter_has_missed_what_concerned_it_and_whatever_is_forgotten() {
        let waiters = Waiters::default();
        let wake = |session| {
            waiters.notify(WakeSet { sessions: vec![SessionHash(session)], ..WakeSet::default() });
        };
        wake(1);
        let mark = waiters.mark();
        wake(2);
        let has_missed =
            |session| waiters.has_missed(WaitTopic::Session(SessionHash(session)), mark);
        assert_eq!([1, 2].map(has_missed), [false, true]);
        (0..RECENT).for_each(|_| wake(3));
        assert_eq!([1, 2].map(has_missed), [true, true]);
    }
}
