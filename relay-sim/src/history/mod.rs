//! What happened in a run, as data: the checkers read nothing else.

mod calls;
mod commits;
mod coverage;
mod timeline;

use std::{collections::BTreeMap, ops::Range};

pub(crate) use calls::{Action, Call, Caller, Source};
pub use commits::Commit;
pub(crate) use commits::{Change, DecidedFrom, Rows, Text};
pub use coverage::Coverage;
pub(crate) use coverage::Depth;
use relay_core::{Timestamp, WorkspaceId};
pub(crate) use timeline::brief;

use crate::Fault;

/// A place in [`History::entries`], which orders everything that happened.
pub(crate) type Moment = usize;

#[derive(Clone, Default)]
pub(crate) struct History {
    pub start: Timestamp,
    pub conditions: crate::Conditions,
    pub steps: u64,
    /// The step at which the race began, from which faults are counted.
    pub race_began: u64,
    pub entries: Vec<HistoryEntry>,
    pub commits: Vec<Commit>,
    /// Only the built-in workload records its calls.
    pub calls: Vec<Call>,
    pub deaths: Vec<Death>,
    pub readings: Vec<Reading>,
    /// Each workspace as the commits so far have left it.
    rows: BTreeMap<WorkspaceId, Rows>,
}

#[derive(Clone)]
pub(crate) struct HistoryEntry {
    pub step: u64,
    pub at: Timestamp,
    pub engine: usize,
    pub what: Happening,
}

#[derive(Clone)]
pub(crate) enum Happening {
    /// These three hold an index into the calls or the commits.
    Call(usize),
    Return(usize),
    Commit(usize),
    Storage(&'static str),
    Load(&'static str),
    Fault(Fault),
    Note(String),
}

/// The end of a fake process.
#[derive(Clone, Copy)]
pub(crate) struct Death {
    pub moment: Moment,
    pub pid: u32,
}

/// An engine's look at its clock.
#[derive(Clone, Copy)]
pub(crate) struct Reading {
    pub moment: Moment,
    pub engine: usize,
    pub time: Timestamp,
}

impl History {
    pub(crate) fn new(start: Timestamp) -> Self {
        Self { start, ..Self::default() }
    }

    pub(crate) fn moment(&self) -> Moment {
        self.entries.len()
    }

    pub(crate) fn record(&mut self, at: Timestamp, engine: usize, what: Happening) {
        self.entries.push(HistoryEntry { step: self.steps, at, engine, what });
    }

    pub(crate) fn note_reading(&mut self, engine: usize, time: Timestamp) {
        self.readings.push(Reading { moment: self.moment(), engine, time });
    }

    pub(crate) fn last_reading(&self, engine: usize) -> Timestamp {
        let last = self.readings.iter().rfind(|reading| reading.engine == engine);
        last.map_or(self.start, |reading| reading.time)
    }

    /// The true time at a moment, or at the last one if it lies past the end.
    pub(crate) fn time_at(&self, moment: Moment) -> Timestamp {
        self.entries.get(moment).or(self.entries.last()).map_or(self.start, |entry| entry.at)
    }

    /// Whether the process of a stored session had ended before a moment.
    pub(crate) fn has_died(&self, session: &serde_json::Value, moment: Moment) -> bool {
        self.deaths
            .iter()
            .any(|death| death.moment < moment && session["process"]["pid"] == death.pid)
    }

    /// The steps of the race at which a fault would meet a commit as it is sent, or just after its reply.
    pub(crate) fn steps_around_commits(&self) -> Vec<u32> {
        let step = |moment: Moment| self.entries[moment].step;
        let around = |commit: &Commit| {
            [step(commit.sent.saturating_sub(1)).saturating_sub(1), step(commit.moment) + 1]
        };
        let steps = self.commits.iter().flat_map(around);
        steps.filter_map(|step| u32::try_from(step.checked_sub(self.race_began)?).ok()).collect()
    }

    /// An engine's first crash within these moments.
    pub(crate) fn crash(&self, engine: usize, moments: Range<Moment>) -> Option<Moment> {
        (moments.start..moments.end.min(self.moment())).find(|&moment| {
            let entry = &self.entries[moment];
            entry.engine == engine && matches!(entry.what, Happening::Fault(Fault::Crash))
        })
    }

    /// Whether an engine met a fault, an outage or a conflict within these moments.
    pub(crate) fn has_trouble(&self, engine: usize, moments: Range<Moment>) -> bool {
        let entries = self.entries.iter().take(moments.end).skip(moments.start);
        entries.filter(|entry| entry.engine == engine).any(|entry| {
            matches!(
                entry.what,
                Happening::Fault(_)
                    | Happening::Storage(
                        "is cut off" | "conflicts at commit" | "conflicts at a load"
                    )
            )
        })
    }

    /// The faults that struck within these moments.
    pub(crate) fn faults(&self, moments: Range<Moment>) -> impl Iterator<Item = Fault> {
        let entries = self.entries.iter().take(moments.end).skip(moments.start);
        entries.filter_map(|entry| match entry.what {
            Happening::Fault(fault) => Some(fault),
            _ => None,
        })
    }
}
