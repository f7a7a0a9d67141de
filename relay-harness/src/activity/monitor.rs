use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use chrono::Utc;
use serde::Serialize;

use super::{Activity, Evidence, Key, Presence, Probe, Subscription, key};
use crate::{Error, Home, Locator, Unreadable, process};

/// Which sessions to report.
#[derive(Clone, Debug)]
pub struct Query(Selection);

#[derive(Clone, Debug)]
enum Selection {
    All,
    Locators(Vec<Locator>),
    Under(BTreeSet<u32>),
}

impl Query {
    /// The most locators in one query.
    pub const LOCATOR_LIMIT: usize = 2048;
    /// The most pids in one query.
    pub const PID_LIMIT: usize = 1024;

    /// Every session for which there is evidence.
    pub fn all() -> Self {
        Self(Selection::All)
    }

    /// One answer for each locator, in order, whether or not there is evidence for it.
    pub fn locators(locators: impl IntoIterator<Item = Locator>) -> Result<Self, Error> {
        Ok(Self(Selection::Locators(at_most(Self::LOCATOR_LIMIT, "locators", locators)?)))
    }

    /// Every session whose process is one of these, or descends from one.
    pub fn under(pids: impl IntoIterator<Item = u32>) -> Result<Self, Error> {
        Ok(Self(Selection::Under(at_most(Self::PID_LIMIT, "pids", pids)?.into_iter().collect())))
    }
}

fn at_most<T>(
    limit: usize,
    what: &'static str,
    items: impl IntoIterator<Item = T>,
) -> Result<Vec<T>, Error> {
    let items: Vec<T> = items.into_iter().collect();
    let given = items.len();
    if given > limit { Err(Error::TooMany { what, given, limit }) } else { Ok(items) }
}

/// The answer to a [`Query`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The sessions that the query selects.
    pub sessions: Vec<Activity>,
    /// Files that might have held more evidence.
    pub unreadable: Vec<Unreadable>,
}

/// Watches some homes. Keep one for repeated questions: it reads only what is new in each file.
pub struct Monitor {
    probes: Vec<(Home, Box<dyn Probe>)>,
    owned: BTreeMap<Key, Activity>,
}

impl Monitor {
    /// Refuses a home whose harness leaves no evidence of activity. Reads nothing yet.
    pub fn new(homes: impl IntoIterator<Item = Home>) -> Result<Self, Error> {
        let with_probe = |home: Home| {
            let probe = home.harness.part("for activity", |adapter| &adapter.activity)?(&home.path);
            Ok((home, probe))
        };
        let probes = homes.into_iter().map(with_probe).collect::<Result<_, Error>>()?;
        Ok(Self { probes, owned: BTreeMap::new() })
    }

    /// States what a runtime of the caller's own is doing. That wins over anything on disk.
    pub fn own(&mut self, mut activity: Activity) {
        activity.evidence.get_or_insert_with(|| Evidence::runtime(Utc::now()));
        self.owned.insert(key(&activity.locator), activity);
    }

    /// Goes back to what the disk shows for a session.
    pub fn disown(&mut self, locator: &Locator) {
        self.owned.remove(&key(locator));
    }

    /// Looks at every home now.
    pub fn report(&mut self, query: &Query) -> Report {
        let mut found = Vec::new();
        let mut unreadable = Vec::new();
        match process::check_visible() {
            Ok(()) => {
                let now = Utc::now();
                for (_, probe) in &mut self.probes {
                    probe.observe(now, &mut found, &mut unreadable);
                }
            }
            Err(blind) => unreadable.push(blind),
        }
        // Two processes can have one conversation open; the stronger state is collected last.
        found.sort_by_key(Activity::strength);
        let mut sessions: BTreeMap<Key, Activity> =
            found.into_iter().map(|activity| (key(&activity.locator), activity)).collect();
        for (key, owned) in &self.owned {
            let mut owned = owned.clone();
            if let Some(seen) = sessions.remove(key) {
                owned.locator.path = owned.locator.path.or(seen.locator.path);
                owned.pid = owned.pid.or(seen.pid);
                owned.parent_id = owned.parent_id.or(seen.parent_id);
                owned.cwd = owned.cwd.or(seen.cwd);
            }
            sessions.insert(key.clone(), owned);
        }
        self.lift_descendants(&mut sessions);
        Report { sessions: select(sessions, query), unreadable }
    }

    /// Turns the monitor into a source of transitions.
    pub fn subscribe(self, query: Query) -> Subscription {
        Subscription::new(self, query)
    }

    /// Gives each session the strongest state among itself and its descendants.
    fn lift_descendants(&self, sessions: &mut BTreeMap<Key, Activity>) {
        let is_live_child = |a: &&Activity| a.parent_id.is_some() && a.strength() > 0;
        let mut children: Vec<Activity> =
            sessions.values().filter(is_live_child).cloned().collect();
        children.sort_by_key(|child| Reverse(child.strength()));
        // The strongest climb first, so no session needs a second visit, and a cycle ends itself.
        let mut visited = BTreeSet::new();
        for child in children {
            let mut next = child.parent_id.clone();
            while let Some(key) = next.map(|id| (child.locator.harness, id))
                && visited.insert(key.clone())
                && let Some(ancestor) = sessions.get_mut(&key)
            {
                if child.strength() > ancestor.strength() && !self.owned.contains_key(&key) {
                    let descendant_id = Some(child.locator.native_id.clone());
                    let evidence = child.evidence.clone();
                    ancestor.evidence = evidence.map(|own| Evidence { descendant_id, ..own });
                    ancestor.presence = Presence::Running;
                    ancestor.turn = child.turn;
                    ancestor.pid = ancestor.pid.or(child.pid);
                }
                next = ancestor.parent_id.clone();
            }
        }
    }
}

fn select(sessions: BTreeMap<Key, Activity>, query: &Query) -> Vec<Activity> {
    let answer = |asked: &Locator| {
        let found = sessions.get(&key(asked)).cloned();
        let mut activity = found.unwrap_or_else(|| Activity::unproven(asked.clone()));
        activity.locator.path = activity.locator.path.or_else(|| asked.path.clone());
        activity
    };
    match &query.0 {
        Selection::All => sessions.into_values().filter(|found| found.evidence.is_some()).collect(),
        Selection::Locators(locators) => locators.iter().map(answer).collect(),
        Selection::Under(roots) => sessions
            .into_values()
            .filter(|found| found.pid.is_some_and(|pid| process::is_under(pid, roots)))
            .collect(),
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let homes: Vec<&Home> = self.probes.iter().map(|(home, _)| home).collect();
        formatter.debug_struct("Monitor").field("homes", &homes).finish_non_exhaustive()
    }
}
