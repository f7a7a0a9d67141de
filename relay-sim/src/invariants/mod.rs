//! The named invariants, one module for each noun. They read the stored JSON, and none of the rules.

#[cfg(test)]
mod backlog_tests;
mod claims;
mod holds;
mod jobs;
mod log;
mod mail;
mod schedules;
mod sessions;
mod tasks;
mod teams;
#[cfg(test)]
mod tests;
mod wakes;
mod watching;
mod workers;

use std::collections::BTreeMap;

use relay_core::{Limits, port::Key};
use serde_json::Value;

use crate::{
    history::{Commit, History, Moment, Rows},
    world::EngineHost,
};

/// A broken promise.
#[derive(Debug)]
pub(crate) struct Violation {
    pub check: String,
    pub moment: Moment,
    pub problem: String,
}

impl Violation {
    pub(crate) fn new(check: &str, moment: Moment, problem: impl Into<String>) -> Self {
        Self { check: check.to_owned(), moment, problem: problem.into() }
    }
}

/// One commit, and its workspace as it left it.
struct CommitState<'a> {
    commit: &'a Commit,
    /// The workspace's commit before this one.
    previous: Option<&'a Commit>,
    rows: &'a Rows,
    history: &'a History,
    limits: &'a Limits,
}

impl<'a> CommitState<'a> {
    fn table(&self, table: &'static str) -> impl Iterator<Item = &'a Value> + use<'a> {
        let rows = self.rows.range((table, Key::new())..);
        rows.take_while(move |((name, _), _)| *name == table).map(|(_, row)| &**row)
    }

    fn row(&self, table: &'static str, id: &str) -> Option<&'a Value> {
        self.rows.get(&(table, vec![id.into()])).map(|row| &**row)
    }

    /// A row as this commit found it.
    fn row_before(&self, table: &'static str, id: &str) -> Option<&'a Value> {
        match self.commit.changed(table).find(|change| change.key == [id.into()]) {
            Some(change) => change.before.as_deref(),
            None => self.row(table, id),
        }
    }

    fn has_died(&self, session: &Value) -> bool {
        self.history.has_died(session, self.commit.moment)
    }

    /// Whether a session has a process that every engine sees alive.
    fn runs(&self, session: &Value) -> bool {
        session["process"]["machine"] == EngineHost::MACHINE && !self.has_died(session)
    }
}

type Verdict = Result<(), String>;
/// A verdict on a whole history, with where it went wrong.
type Finding = Result<(), (Moment, String)>;

#[derive(Clone, Copy)]
enum Check {
    EachCommit(fn(&CommitState<'_>) -> Verdict),
    Whole(fn(&History) -> Finding),
    WholeWithin(fn(&History, &Limits) -> Finding),
}

type Invariant = (&'static str, Check);

const NOUNS: &[&[Invariant]] = &[
    log::INVARIANTS,
    sessions::INVARIANTS,
    mail::INVARIANTS,
    claims::INVARIANTS,
    tasks::INVARIANTS,
    jobs::INVARIANTS,
    holds::INVARIANTS,
    workers::INVARIANTS,
    wakes::INVARIANTS,
    teams::INVARIANTS,
    schedules::INVARIANTS,
    watching::INVARIANTS,
];

fn all() -> impl Iterator<Item = Invariant> + Clone {
    NOUNS.iter().flat_map(|noun| noun.iter().copied())
}

/// Fails with a formatted problem unless the condition holds.
macro_rules! ensure {
    ($condition:expr, at $moment:expr, $($problem:tt)+) => {
        if $condition {} else { return Err(($moment, format!($($problem)+))); }
    };
    ($condition:expr, $($problem:tt)+) => {
        if $condition {} else { return Err(format!($($problem)+)); }
    };
}

use ensure;

pub(crate) fn check(history: &History, limits: &Limits) -> Result<(), Violation> {
    check_these(all(), history, limits)
}

/// Shows `look` each commit that a rule decided, with its workspace as it left it.
fn each_state<E>(
    history: &History,
    limits: &Limits,
    mut look: impl FnMut(&CommitState<'_>) -> Result<(), E>,
) -> Result<(), E> {
    let mut workspaces = BTreeMap::<_, (Rows, Option<&Commit>)>::new();
    for commit in &history.commits {
        let (rows, previous) = workspaces.entry(&commit.workspace).or_default();
        commit.apply(rows);
        let state =
            CommitState { commit, previous: previous.replace(commit), rows, history, limits };
        // No call sees what lies between these commits.
        if !commit.is_unfinished() && !state.previous.is_some_and(Commit::is_unfinished) {
            look(&state)?;
        }
    }
    Ok(())
}

fn check_these(
    invariants: impl Iterator<Item = Invariant> + Clone,
    history: &History,
    limits: &Limits,
) -> Result<(), Violation> {
    each_state(history, limits, |state| {
        for (name, check) in invariants.clone() {
            if let Check::EachCommit(check) = check {
                check(state)
                    .map_err(|problem| Violation::new(name, state.commit.moment, problem))?;
            }
        }
        Ok::<_, Violation>(())
    })?;
    for (name, check) in invariants {
        let finding = match check {
            Check::EachCommit(_) => continue,
            Check::Whole(check) => check(history),
            Check::WholeWithin(check) => check(history, limits),
        };
        finding.map_err(|(moment, problem)| Violation::new(name, moment, problem))?;
    }
    Ok(())
}

/// A session that is away has not gone while it can still be woken.
fn is_there(session: &Value) -> bool {
    session["state"] == "open" || session["state"] == "away" && !session["waker"].is_null()
}
