use std::collections::BTreeMap;

use serde::Serialize;

use super::{Activity, Evidence, Key, Monitor, Query, key};
use crate::{Time, Unreadable};

/// Reports how the answer to one query changes. The caller chooses when to poll.
#[derive(Debug)]
pub struct Subscription {
    monitor: Monitor,
    query: Query,
    sessions: BTreeMap<Key, Activity>,
    unreadable: Vec<Unreadable>,
}

/// What differs from the poll before.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Changes {
    /// One for each session whose state or evidence differs, other than in when it was observed.
    pub transitions: Vec<Transition>,
    /// Files that have become unreadable. Each is reported once for as long as it stays so.
    pub unreadable: Vec<Unreadable>,
}

/// A change in one session.
///
/// A whole turn that fits between two polls shows as idle to idle, with a later
/// [`since`](Evidence::since).
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Transition {
    /// `None` when the session is seen for the first time.
    pub before: Option<Activity>,
    /// Persisted and unknown when its evidence has gone.
    pub now: Activity,
}

impl Subscription {
    pub(super) fn new(monitor: Monitor, query: Query) -> Self {
        Self { monitor, query, sessions: BTreeMap::new(), unreadable: Vec::new() }
    }

    /// The monitor underneath, for [`Monitor::own`] or a question on the side.
    pub fn monitor(&mut self) -> &mut Monitor {
        &mut self.monitor
    }

    /// Looks at every home now. The first poll reports every session that the query selects.
    pub fn poll(&mut self) -> Changes {
        let report = self.monitor.report(&self.query);
        let sessions = report.sessions.into_iter().map(|now| (key(&now.locator), now)).collect();
        let mut earlier = std::mem::replace(&mut self.sessions, sessions);

        let mut transitions = Vec::new();
        for (key, now) in &self.sessions {
            let before = earlier.remove(key);
            if before.as_ref().is_none_or(|before| timeless(before) != timeless(now)) {
                transitions.push(Transition { before, now: now.clone() });
            }
        }
        for gone in earlier.into_values() {
            let parent_id = gone.parent_id.clone();
            let cwd = gone.cwd.clone();
            let now = Activity { parent_id, cwd, ..Activity::unproven(gone.locator.clone()) };
            transitions.push(Transition { before: Some(gone), now });
        }

        let known = std::mem::replace(&mut self.unreadable, report.unreadable);
        let unreadable = self.unreadable.iter().filter(|file| !known.contains(file)).cloned();
        Changes { transitions, unreadable: unreadable.collect() }
    }
}

fn timeless(activity: &Activity) -> Activity {
    let undated = |evidence| Evidence { observed_at: Time::UNIX_EPOCH, ..evidence };
    Activity { evidence: activity.evidence.clone().map(undated), ..activity.clone() }
}
