//! The head of a workspace.

use std::time::Duration;

use relay_protocol::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::Format;
use crate::{
    frame::Timer,
    port::{Head, Revision, StoreError},
    view::{Bookmark, Footprints, HeadState, is_default},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct HeadRecord<L = HeadState> {
    pub format: u32,
    #[serde(rename = "ledger")]
    pub state: L,
    pub marks: Marks,
    #[serde(default, skip_serializing_if = "is_default")]
    pub rebuild: Option<Rebuild>,
    /// Whether it takes no call, having been moved.
    #[serde(default, skip_serializing_if = "is_default")]
    pub frozen: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(rename = "deciders")]
    pub configurations: Configurations,
    #[serde(default, skip_serializing_if = "is_default")]
    pub footprints: Footprints,
}

/// The limits and the policies under which the workspace has lately been written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Configurations {
    /// Those of the latest commit, as they differ from the defaults.
    pub latest: Option<String>,
    /// Others, each with when it last gave way.
    #[serde(skip_serializing_if = "is_default")]
    pub earlier: Vec<(String, Timestamp)>,
}

impl Configurations {
    const KEPT: usize = 3;
    const KEPT_FOR: Duration = Duration::from_secs(86_400);

    /// Notes a commit under `own`, and returns those of the commit before if they were others.
    pub(crate) fn record(&mut self, own: &str, now: Timestamp) -> Option<String> {
        self.earlier.retain(|(other, until)| other != own && now.since(*until) < Self::KEPT_FOR);
        if self.latest.as_deref() == Some(own) {
            return None;
        }
        let other = self.latest.replace(own.to_owned())?;
        self.earlier.insert(0, (other.clone(), now));
        self.earlier.truncate(Self::KEPT);
        Some(other)
    }

    /// Those that have been in use within the last day, or were the last.
    pub(crate) fn recent(&self, now: Timestamp) -> impl Iterator<Item = &String> {
        let earlier = self.earlier.iter();
        let earlier = earlier.filter(move |(_, until)| now.since(*until) < Self::KEPT_FOR);
        self.latest.iter().chain(earlier.map(|(other, _)| other))
    }
}

/// Work on the whole workspace that takes many commits. No rule runs until it is over.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Rebuild {
    /// The workspace is purged if this import has not committed again by `until`.
    Import { id: i64, until: Timestamp },
    /// The rows before `place` are in the version after `from`, and the rest still in that one.
    Migration { from: u32, place: Option<Bookmark> },
    /// It stays until this restore ends or another takes over. Until it has begun, no row has changed.
    Restore { id: i64, has_begun: bool },
    /// The rows before `place` are gone, and the rest are to go.
    Deletion { place: Option<Bookmark> },
}

/// Lets an engine that lost a commit's reply find out whether the commit landed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Marks {
    /// The revision of the absence that the workspace was created from. It differs after a purge.
    pub origin: i64,
    /// How many commits there have been since.
    pub commits: u64,
    /// The latest commit of each recent engine, oldest first.
    latest: Vec<Mark>,
    /// The number of the newest commit that was pushed out of `latest`.
    forgotten: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub lineage: Option<Lineage>,
}

/// How far a workspace has come since it was made or restored. A copy keeps it, so that a backup can
/// tell whether it has all that an earlier one had.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Lineage {
    /// The first revision since then.
    start: i64,
    commits: u64,
}

/// An engine, its commit's number, and that commit's revision.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Mark(i64, u64, i64);

impl Marks {
    const KEPT: usize = 32;
    /// In commits.
    const LATELY: u64 = 32;

    pub(crate) fn record(&mut self, engine: i64, revision: Revision) {
        let lineage = self.lineage.get_or_insert(Lineage { start: revision.0, commits: 0 });
        lineage.commits = lineage.commits.saturating_add(1);
        self.commits = self.commits.saturating_add(1);
        self.latest.retain(|mark| mark.0 != engine);
        self.latest.push(Mark(engine, self.commits, revision.0));
        if self.latest.len() > Self::KEPT {
            self.forgotten = self.latest.remove(0).1;
        }
    }

    /// Whether more than one engine has written lately.
    pub(crate) fn is_shared(&self) -> bool {
        let before_the_last = self.latest.iter().rev().nth(1);
        before_the_last.is_some_and(|mark| self.commits.saturating_sub(mark.1) <= Self::LATELY)
    }

    /// Whether commit `number` was the one with this revision, unless that has been forgotten.
    pub(crate) fn landed(&self, number: u64, revision: Revision) -> Option<bool> {
        let found = self.latest.iter().any(|mark| mark.2 == revision.0);
        (found || self.forgotten < number).then_some(found)
    }
}

impl HeadRecord {
    /// A head of an older format comes back in this one, with the migration of its rows ahead.
    pub(crate) fn decode(
        head: Option<&Head>,
        revision: Revision,
        known: &Format,
    ) -> Result<Self, StoreError> {
        #[derive(Deserialize)]
        struct Version {
            format: std::num::NonZeroU32,
        }

        let format = known.version();
        let Some(head) = head else {
            return Ok(Self {
                format,
                state: HeadState::default(),
                marks: Marks { origin: revision.0, ..Marks::default() },
                rebuild: None,
                frozen: false,
                configurations: Configurations::default(),
                footprints: Footprints::default(),
            });
        };
        let damaged = |_| StoreError::Corrupt("the workspace's head is damaged".to_owned());
        // The version is read alone first, since a newer head may have any other shape.
        let from = serde_json::from_str::<Version>(&head.body).map_err(damaged)?.format.get();
        if from > format {
            return Err(StoreError::newer_format(from, format));
        }
        if from == format {
            return serde_json::from_str(&head.body).map_err(damaged);
        }
        let old: HeadRecord<Box<RawValue>> = serde_json::from_str(&head.body).map_err(damaged)?;
        let state = known.head_state(old.state.get(), from).map_err(damaged)?;
        let rebuild = old.rebuild.or(Some(Rebuild::Migration { from, place: None }));
        let HeadRecord { marks, frozen, configurations, .. } = old;
        let footprints = Footprints::default();
        Ok(Self { format, state, marks, rebuild, frozen, configurations, footprints })
    }

    /// Whether every row is there, if perhaps in an older format.
    pub(crate) fn is_whole(&self) -> bool {
        matches!(
            self.rebuild,
            None | Some(Rebuild::Migration { .. } | Rebuild::Restore { has_begun: false, .. })
        )
    }

    /// Whether it is `earlier`, some commits on.
    pub(crate) fn follows(&self, earlier: &Self) -> bool {
        let both = self.marks.lineage.zip(earlier.marks.lineage);
        both.is_some_and(|(new, old)| new.start == old.start && new.commits >= old.commits)
    }

    pub(crate) fn encode(&self) -> Result<Head, StoreError> {
        let body = serde_json::to_string(self)
            .map_err(|error| StoreError::Corrupt(format!("the head cannot be written: {error}")))?;
        let due_at = match self.rebuild {
            Some(Rebuild::Import { until, .. }) => Some(until),
            // So that a tick finishes one whose caller has gone.
            Some(Rebuild::Deletion { .. }) => Some(Timer::at_once()),
            Some(Rebuild::Restore { .. }) => None,
            _ if self.frozen => None,
            _ => self.state.next_timer,
        };
        Ok(Head { due_at, body: body.into() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_stay_bounded_and_admit_what_they_have_forgotten() {
        let mut marks =
            HeadRecord::decode(None, Revision::INITIAL, &crate::format::FORMAT).unwrap().marks;
        marks.record(1, Revision(10));
        (0..100).for_each(|n| marks.record(2, Revision(100 + n)));
        assert_eq!(marks.landed(1, Revision(10)), Some(true));
        assert_eq!(marks.landed(1, Revision(11)), Some(false));

        (3..100).for_each(|engine| marks.record(engine, Revision(-engine)));
        assert_eq!(marks.latest.len(), Marks::KEPT);
        assert_eq!(marks.landed(1, Revision(10)), None);
        assert_eq!(marks.landed(marks.commits, Revision(11)), Some(false));
    }
}
