//! The recorded firings of scheduled jobs.
//!
//! ```
//! use relay_harness::runs::{self, Filter, SourceState};
//! use relay_harness::{Harness, Home};
//!
//! # let folder = tempfile::tempdir()?;
//! # let hermes_home = folder.path();
//! let homes = [Home::new(Harness::HERMES, hermes_home)];
//! let listing = runs::list(&homes, &Filter::new().job("nightly").limit(10))?;
//! assert_eq!(listing.sources[0].state, SourceState::AbsentStore);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;

use crate::database::{self, Failure, Snapshot};
use crate::{Error, Harness, Home, Time, Unreadable};

/// Where a harness records runs, and how to read them.
pub(crate) struct Ledger {
    pub(crate) stores: fn(home: &Path, unreadable: &mut Vec<Unreadable>) -> Vec<Store>,
    /// Hands over every run. Answers `false` if the database has no table of runs.
    pub(crate) read: fn(&Snapshot, &mut Collector<'_>) -> Result<bool, Failure>,
}

pub(crate) struct Store {
    pub(crate) path: PathBuf,
    pub(crate) profile: Option<String>,
}

/// One firing of a job. What its store does not record is `None`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Run {
    /// The id that [`get`] takes.
    pub id: String,
    /// Who ran it.
    pub harness: Harness,
    /// The Hermes profile that it belongs to, unless that is the default.
    pub profile: Option<String>,
    /// The job that fired.
    pub job_id: Option<String>,
    /// As recorded, except that `succeeded` and `ok` read as `completed`, and `error` as `failed`.
    pub status: Option<String>,
    /// The status exactly as recorded.
    pub native_status: Option<String>,
    /// When a scheduler took it on.
    pub claimed_at: Option<Time>,
    /// When it began.
    pub started_at: Option<Time>,
    /// When it ended.
    pub finished_at: Option<Time>,
    /// Why it failed.
    pub error: Option<String>,
    /// The conversation that it ran in.
    #[serde(rename = "session_id")]
    pub native_id: Option<String>,
    /// What became of its output.
    pub delivery: Delivery,
}

impl Run {
    pub(crate) fn new(id: String, harness: Harness, native_status: Option<String>) -> Self {
        let status = native_status.as_deref().map(|status| match status {
            "succeeded" | "ok" => "completed".to_owned(),
            "error" => "failed".to_owned(),
            other => other.to_owned(),
        });
        Self {
            id,
            harness,
            profile: None,
            job_id: None,
            status,
            native_status,
            claimed_at: None,
            started_at: None,
            finished_at: None,
            error: None,
            native_id: None,
            delivery: Delivery::default(),
        }
    }

    /// When it fired: the first that is recorded of its claim, its start and its end.
    pub fn fired_at(&self) -> Option<Time> {
        self.claimed_at.or(self.started_at).or(self.finished_at)
    }
}

/// The sending of a run's output to a person or a channel.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Delivery {
    /// Where the job is now set to deliver, as `channel:recipient`.
    pub target: Option<String>,
    /// As recorded, except that `sent` reads as `delivered`.
    pub state: Option<String>,
    /// How often it was tried.
    pub attempts: Option<i64>,
    /// Why the last try failed.
    pub last_error: Option<String>,
    /// When it arrived.
    pub delivered_at: Option<Time>,
}

/// One place where runs were looked for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Source {
    /// Whose it is.
    pub harness: Harness,
    /// The Hermes profile, unless it is the default.
    pub profile: Option<String>,
    /// The database.
    #[serde(serialize_with = "crate::json::path")]
    pub path: PathBuf,
    /// What came of looking.
    #[serde(flatten)]
    pub state: SourceState,
}

/// What came of looking at a [`Source`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
#[non_exhaustive]
pub enum SourceState {
    /// It was read.
    #[non_exhaustive]
    Read {
        /// Rows that could not be understood as runs.
        skipped_rows: u64,
    },
    /// There is no such database, or it has no table of runs.
    AbsentStore,
    /// It could not be read.
    #[non_exhaustive]
    Unreadable {
        /// The cause, in words.
        reason: String,
    },
}

/// Which runs to look at.
#[derive(Clone, Debug)]
pub struct Filter {
    harness: Option<Harness>,
    job: Option<String>,
    limit: usize,
}

impl Default for Filter {
    fn default() -> Self {
        Self { harness: None, job: None, limit: 50 }
    }
}

impl Filter {
    /// The largest limit.
    pub const MOST: usize = 10_000;

    /// The newest 50 runs of every job.
    pub fn new() -> Self {
        Self::default()
    }

    /// Only this harness's homes.
    #[must_use]
    pub fn harness(self, harness: Harness) -> Self {
        Self { harness: Some(harness), ..self }
    }

    /// Only this job.
    #[must_use]
    pub fn job(self, id: impl Into<String>) -> Self {
        Self { job: Some(id.into()), ..self }
    }

    /// At most this many runs in a [`list`].
    #[must_use]
    pub fn limit(self, limit: usize) -> Self {
        Self { limit, ..self }
    }
}

/// The answer of [`list`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Listing {
    /// Newest first, across every source.
    pub runs: Vec<Run>,
    /// How many runs match, before the limit.
    pub total: usize,
    /// Every place that was looked at.
    pub sources: Vec<Source>,
}

/// The answer of [`get`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Lookup {
    /// `None` if no readable source has it.
    pub run: Option<Run>,
    /// The row that it was read from, with every column. A blob appears as `{"hex": "..."}`.
    pub row: Option<Value>,
    /// Every place that was looked at.
    pub sources: Vec<Source>,
}

/// Lists runs, newest first. A source that cannot be read is reported and hides no other.
pub fn list(homes: &[Home], filter: &Filter) -> Result<Listing, Error> {
    if filter.limit > Filter::MOST {
        return Err(Error::TooMany { what: "runs", given: filter.limit, limit: Filter::MOST });
    }
    let (found, sources) = search(homes, filter, None)?;
    let runs = found.runs.into_iter().map(|(run, _)| run).collect();
    Ok(Listing { runs, total: found.total, sources })
}

/// Finds one run by id. An id that several runs share is refused.
pub fn get(homes: &[Home], filter: &Filter, id: &str) -> Result<Lookup, Error> {
    let (mut found, sources) = search(homes, &filter.clone().limit(1), Some(id))?;
    if found.total > 1 {
        return Err(Error::AmbiguousRun { id: id.into(), matches: found.total });
    }
    let (run, row) = found.runs.pop().unzip();
    Ok(Lookup { run, row, sources })
}

#[derive(Default)]
struct Found {
    runs: Vec<(Run, Value)>,
    total: usize,
}

impl Found {
    fn keep_newest(&mut self, limit: usize) {
        let order = |run: &Run| Reverse(run.fired_at());
        self.runs.sort_by(|(a, _), (b, _)| (order(a), &a.id).cmp(&(order(b), &b.id)));
        self.runs.truncate(limit);
    }
}

/// Takes every run of one store, and holds only those that could make the answer.
pub(crate) struct Collector<'a> {
    pub(crate) harness: Harness,
    filter: &'a Filter,
    id: Option<&'a str>,
    found: Found,
    skipped_rows: u64,
}

impl Collector<'_> {
    /// `None` counts a row that is not understood.
    pub(crate) fn add(&mut self, run: Option<Run>, row: Value) {
        let Some(run) = run else {
            self.skipped_rows += 1;
            return;
        };
        let is_other_job = self.filter.job.is_some() && self.filter.job != run.job_id;
        if is_other_job || self.id.is_some_and(|id| id != run.id) {
            return;
        }
        self.found.total += 1;
        self.found.runs.push((run, if self.id.is_some() { row } else { Value::Null }));
        if self.found.runs.len() > 2 * self.filter.limit {
            self.found.keep_newest(self.filter.limit);
        }
    }
}

fn search(
    homes: &[Home],
    filter: &Filter,
    id: Option<&str>,
) -> Result<(Found, Vec<Source>), Error> {
    let ledger_of = |harness: Harness| harness.part("for runs", |adapter| &adapter.runs);
    filter.harness.map(ledger_of).transpose()?;
    let mut all = Found::default();
    let mut sources = Vec::new();
    let mut visited = BTreeSet::new();

    for &Home { harness, ref path } in homes {
        let ledger = ledger_of(harness)?;
        if filter.harness.is_some_and(|wanted| wanted != harness) {
            continue;
        }
        let mut unlisted = Vec::new();
        for Store { path, profile } in (ledger.stores)(path, &mut unlisted) {
            if !visited.insert(path.canonicalize().unwrap_or_else(|_| path.clone())) {
                continue;
            }
            let outcome = database::read(&path, |snapshot| {
                let found = Found::default();
                let mut collector = Collector { harness, filter, id, found, skipped_rows: 0 };
                Ok((ledger.read)(snapshot, &mut collector)?.then_some(collector))
            });
            let state = match outcome.map(Option::flatten) {
                Ok(Some(Collector { mut found, skipped_rows, .. })) => {
                    found.runs.iter_mut().for_each(|(run, _)| run.profile.clone_from(&profile));
                    all.total += found.total;
                    all.runs.append(&mut found.runs);
                    all.keep_newest(filter.limit);
                    SourceState::Read { skipped_rows }
                }
                Ok(None) => SourceState::AbsentStore,
                Err(unreadable) => SourceState::Unreadable { reason: unreadable.cause },
            };
            sources.push(Source { harness, profile, path, state });
        }
        sources.extend(unlisted.into_iter().map(|Unreadable { path, cause }| Source {
            harness,
            profile: None,
            path,
            state: SourceState::Unreadable { reason: cause },
        }));
    }
    Ok((all, sources))
}
