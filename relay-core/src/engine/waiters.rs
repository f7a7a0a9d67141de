//! Who is waiting on a workspace, so that a commit wakes only those that it concerns.

use std::{collections::BTreeMap, sync::Mutex};

use event_listener::{Event, EventListener};
use relay_protocol::SessionId;

use super::lock;
use crate::frame::WakeSet;

/// What may end one wait.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum WaitTopic {
    /// Something that concerns this session.
    Session(SessionId),
    /// Any session going away or closing.
    Departure,
    /// Any commit.
    Anything,
}

#[derive(Default)]
pub(super) struct Waiters {
    /// How many are listening to each topic, and the event that notifies them.
    listeners: Mutex<BTreeMap<WaitTopic, (usize, Event)>>,
}

/// One waiter's registration, which ends when it is dropped.
pub(super) struct Listener<'a> {
    waiters: &'a Waiters,
    topic: WaitTopic,
    pub notified: EventListener,
}

impl Waiters {
    pub(super) fn is_empty(&self) -> bool {
        lock(&self.listeners).is_empty()
    }

    pub(super) fn listen(&self, topic: WaitTopic) -> Listener<'_> {
        let mut listeners = lock(&self.listeners);
        let (count, event) = listeners.entry(topic.clone()).or_default();
        *count += 1;
        Listener { waiters: self, topic, notified: event.listen() }
    }

    pub(super) fn notify(&self, wake_set: &WakeSet) {
        let listeners = lock(&self.listeners);
        let notify = |(_, event): &(usize, Event)| _ = event.notify(usize::MAX);
        if wake_set.everyone || listeners.is_empty() {
            return listeners.values().for_each(notify);
        }
        let sessions = wake_set.sessions.iter().cloned().map(WaitTopic::Session);
        let general = wake_set.departure.then_some(WaitTopic::Departure).into_iter();
        let topics = sessions.chain(general).chain([WaitTopic::Anything]);
        topics.filter_map(|topic| listeners.get(&topic)).for_each(notify);
    }
}

impl Drop for Listener<'_> {
    fn drop(&mut self) {
        let mut listeners = lock(&self.waiters.listeners);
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
}
