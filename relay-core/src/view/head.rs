//! The part of a workspace's head that rules read and change.

use std::{collections::BTreeSet, fmt};

use relay_protocol::{Event, JobCounts, Spend, Timestamp};
use serde::{Deserialize, Serialize};

use super::clock::ClockMarks;
use crate::{
    port::{Row, Table},
    view::is_default,
};

/// The part of the head that rules read and change.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct HeadState {
    pub phase: WorkspacePhase,
    pub last_event: u64,
    pub last_message: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub last_audit: u64,
    /// Pairs that are not revoked. With none, no rule looks for any.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pairs: u32,
    /// How often what they are told of this relay has changed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub roster_changes: u64,
    /// Events up to this one have been pruned.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pruned_event: u64,
    /// No later message than this one has been pruned.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pruned_message: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub next_timer: Option<Timestamp>,
    /// No session can lapse before this.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lapse_at: Option<Timestamp>,
    /// Whether a retention has removed any session, which other records may then name in vain.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_pruned_sessions: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub clock: ClockMarks,
    /// The fence of the latest claim.
    #[serde(default, skip_serializing_if = "is_default")]
    pub last_fence: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub claims: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub backlog: BacklogState,
    #[serde(default, skip_serializing_if = "is_default")]
    pub stored: Stored,
}

impl HeadState {
    /// Goes on from the numbers that `other` has given out, so that none is given twice.
    ///
    /// `other` may know less than was given, as when a store was lost. So fences also leap to the
    /// time in microseconds, which no count reaches.
    pub(crate) fn count_on_from(&mut self, other: &Self, now: Timestamp) {
        let leap = now.millis().unsigned_abs().saturating_mul(1_000);
        self.last_fence = self.last_fence.max(other.last_fence).max(leap);
        self.last_event = self.last_event.max(other.last_event);
        self.last_message = self.last_message.max(other.last_message);
        self.last_audit = self.last_audit.max(other.last_audit);
        self.roster_changes = self.roster_changes.max(other.roster_changes).saturating_add(1);
        self.backlog.last_job = self.backlog.last_job.max(other.backlog.last_job);
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum WorkspacePhase {
    /// Never stored: the workspace has no head, or is about to lose it.
    #[default]
    #[serde(skip)]
    Absent,
    /// One lone agent, whose events are held back until the workspace materialises.
    Provisional {
        held: Vec<Event>,
    },
    Durable,
}

/// The backlog's part of the head. While it is empty, no rule looks for a job.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct BacklogState {
    pub last_job: u64,
    /// The number of the latest ending of a job.
    #[serde(skip_serializing_if = "is_default")]
    pub last_ending: u64,
    pub counts: JobCounts,
    #[serde(skip_serializing_if = "is_default")]
    pub usage: Spend,
    /// How many sessions wait for a job, each once for each queue.
    pub seekers: u32,
    /// Long lines of held-up jobs that may now be free, and that takes therefore look into.
    #[serde(skip_serializing_if = "is_default")]
    pub open_lines: Vec<String>,
    /// The queues in which the current command may have made something to offer.
    #[serde(skip)]
    pub stirred: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stored {
    pub messages: u64,
    /// Of the bodies of all rows that [count](Self::counts).
    pub bytes: u64,
}

impl Stored {
    /// A timer is small, belongs to a record that counts, and is cancelled without being read.
    pub(crate) fn counts(table: &Table) -> bool {
        table.name != "timers"
    }

    pub(crate) fn count(&mut self, table: &Table, row: &Row) {
        let is_message = table.name == "messages";
        let bytes = if Self::counts(table) { row.body.len() as u64 } else { 0 };
        self.messages = self.messages.saturating_add(is_message.into());
        self.bytes = self.bytes.saturating_add(bytes);
    }
}

impl fmt::Display for Stored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} messages and {} bytes", self.messages, self.bytes)
    }
}
