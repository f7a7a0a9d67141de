//! Who is waiting on a workspace, so that a commit wakes only those that it concerns.

use std::{collections::BTreeMap, sync::Mutex};

use event_listener::{Event, EventListener};
use relay_protocol::SessionId;

use super::lock;
use crate::rules::Stir;

/// What may end one wait.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Interest {
    /// Something that concerns this session.
    Session(SessionId),
    /// Any session going away or closing.
    Departure,
    /// Any commit.
    Anything,
}

#[derive(Default)]
pub(super) struct Sleepers {
    /// A bell for each interest, and how many are listening to it.
    bells: Mutex<BTreeMap<Interest, (usize, Event)>>,
    /// Whether one of the sleepers is watching the store for all of them.
    watched: Mutex<bool>,
    vacancy: Event,
}

/// One sleeper's registration, which ends when it is dropped.
pub(super) struct Bell<'a> {
    sleepers: &'a Sleepers,
    interest: Interest,
    pub rung: EventListener,
}

/// The duty of watching the store, which passes on when it is dropped.
pub(super) struct Watch<'a>(&'a Sleepers);

impl Sleepers {
    pub(super) fn is_empty(&self) -> bool {
        lock(&self.bells).is_empty()
    }

    pub(super) fn listen(&self, interest: Interest) -> Bell<'_> {
        let mut bells = lock(&self.bells);
        let (listeners, bell) = bells.entry(interest.clone()).or_default();
        *listeners += 1;
        Bell { sleepers: self, interest, rung: bell.listen() }
    }

    pub(super) fn ring(&self, stir: &Stir) {
        let bells = lock(&self.bells);
        let ring = |(_, bell): &(usize, Event)| _ = bell.notify(usize::MAX);
        if stir.everyone || bells.is_empty() {
            return bells.values().for_each(ring);
        }
        let sessions = stir.sessions.iter().cloned().map(Interest::Session);
        let general = stir.departure.then_some(Interest::Departure).into_iter();
        let interests = sessions.chain(general).chain([Interest::Anything]);
        interests.filter_map(|interest| bells.get(&interest)).for_each(ring);
    }

    /// Resolves once no other sleeper is watching.
    pub(super) async fn take_watch(&self) -> Watch<'_> {
        loop {
            let vacancy = self.vacancy.listen();
            if !std::mem::replace(&mut *lock(&self.watched), true) {
                return Watch(self);
            }
            vacancy.await;
        }
    }
}

impl Drop for Bell<'_> {
    fn drop(&mut self) {
        let mut bells = lock(&self.sleepers.bells);
        if let Some((listeners, _)) = bells.get_mut(&self.interest) {
            *listeners -= 1;
            if *listeners == 0 {
                bells.remove(&self.interest);
            }
        }
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        *lock(&self.0.watched) = false;
        self.0.vacancy.notify(1);
    }
}
