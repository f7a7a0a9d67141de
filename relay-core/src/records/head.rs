//! The head of a workspace.

use relay_protocol::{Event, Timestamp};
use serde::{Deserialize, Serialize};

use super::{FORMAT, is_default};
use crate::port::{Head, Revision, StoreError};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct HeadRecord {
    pub format: u32,
    pub ledger: Ledger,
    pub marks: Marks,
}

/// The part of the head that rules read and change.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ledger {
    pub phase: Phase,
    pub last_event: u64,
    pub last_message: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub last_audit: u64,
    /// Events up to this one have been pruned.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pruned_event: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub next_timer: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Phase {
    /// Never stored: the workspace has no head, or is about to lose it.
    #[default]
    #[serde(skip)]
    Absent,
    /// One lone agent, whose events are held back until the workspace materialises.
    Provisional {
        held: Vec<Event>,
        check_at: Timestamp,
    },
    Durable,
}

/// Lets an engine that lost a commit's reply find out whether the commit landed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Marks {
    /// The revision of the absence that the workspace was created from. It differs after a purge.
    pub origin: i64,
    /// How many commits there have been since.
    pub commits: u64,
    /// The latest commit of each recent engine, oldest first.
    latest: Vec<Mark>,
    /// The number of the newest commit that was pushed out of `latest`.
    forgotten: u64,
}

/// An engine, its commit's number, and that commit's revision.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Mark(i64, u64, i64);

impl Marks {
    const KEPT: usize = 32;

    pub(crate) fn record(&mut self, engine: i64, revision: Revision) {
        self.commits = self.commits.saturating_add(1);
        self.latest.retain(|mark| mark.0 != engine);
        self.latest.push(Mark(engine, self.commits, revision.0));
        if self.latest.len() > Self::KEPT {
            self.forgotten = self.latest.remove(0).1;
        }
    }

    /// Whether commit `number` was the one with this revision, unless that has been forgotten.
    pub(crate) fn landed(&self, number: u64, revision: Revision) -> Option<bool> {
        let found = self.latest.iter().any(|mark| mark.2 == revision.0);
        (found || self.forgotten < number).then_some(found)
    }
}

impl HeadRecord {
    pub(crate) fn decode(head: Option<&Head>, revision: Revision) -> Result<Self, StoreError> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }

        let Some(head) = head else {
            let marks = Marks { origin: revision.0, commits: 0, latest: Vec::new(), forgotten: 0 };
            return Ok(Self { format: FORMAT, ledger: Ledger::default(), marks });
        };
        let damaged = |_| StoreError::Corrupt("the workspace's head is damaged".to_owned());
        // The version is read alone first, since a newer head may have any other shape.
        match serde_json::from_str(&head.body).map_err(damaged)? {
            Version { format } if format > FORMAT => Err(StoreError::newer_format(format, FORMAT)),
            _ => serde_json::from_str(&head.body).map_err(damaged),
        }
    }

    pub(crate) fn encode(&self) -> Result<Head, StoreError> {
        let body = serde_json::to_string(self)
            .map_err(|error| StoreError::Corrupt(format!("the head cannot be written: {error}")))?;
        Ok(Head { due_at: self.ledger.next_timer, body: body.into() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_stay_bounded_and_admit_what_they_have_forgotten() {
        let mut marks = HeadRecord::decode(None, Revision::INITIAL).unwrap().marks;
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
