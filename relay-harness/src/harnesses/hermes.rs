//! Hermes: a table of cron executions in its home and in each profile.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::codex::export::FOR_IMPORT;
use super::{Adapter, DefaultHome, Harness};
use crate::activity::{Activity, Evidence, Presence, Probe, Turn};
use crate::database::{self, Failure, Snapshot};
use crate::handoff::{Carries, Start, Target, Written};
use crate::json::Field;
use crate::process::Process;
use crate::runs::{Collector, Delivery, Ledger, Run, Store};
use crate::{Locator, Time, Unreadable, file};

/// How far Hermes itself lets a recorded start differ from the process's, in clock ticks.
const START_DRIFT: u64 = 200;

impl Harness {
    /// Hermes: activity, runs, and a handoff target.
    pub const HERMES: Self = Self(&Adapter {
        home: Some(DefaultHome {
            on_windows: Some("hermes"),
            ..DefaultHome::new("HERMES_HOME", ".hermes")
        }),
        activity: Some(|home| Box::new(Executions { harness: Self::HERMES, home: home.into() })),
        runs: Some(Ledger { stores, read }),
        target: Some(TARGET),
        ..Adapter::named("hermes")
    });

    /// Any other scheduler whose home is laid out like Hermes': activity and runs.
    pub const ORCHESTRATOR: Self = Self(&Adapter {
        activity: Some(|home| {
            Box::new(Executions { harness: Self::ORCHESTRATOR, home: home.into() })
        }),
        runs: Some(Ledger { stores, read }),
        ..Adapter::named("orchestrator")
    });
}

/// Its import keeps only the text of messages: of a call the tool's name, and of a result nothing.
const TARGET: Target = Target {
    carries: Carries { images: false, subagents: false, error_marks: true, calls: false },
    start,
    // It takes a prompt that starts with any of a dozen tags for its source's own context.
    drops: |text| text.trim_start().starts_with('<'),
    ..FOR_IMPORT
};

fn start(written: &Written<'_>) -> Start {
    let import = ["sessions", "import", "--from", "codex", written.file];
    written.import_then_run("hermes", &import, &["--resume", Start::PRINTED_ID])
}

fn stores(home: &Path, unreadable: &mut Vec<Unreadable>) -> Vec<Store> {
    let store = |folder: &Path, profile| Store { path: folder.join("cron/executions.db"), profile };
    let profiles = file::below(&home.join("profiles"), 1, unreadable);
    let profiles = profiles.iter().filter(|folder| folder.is_dir());
    let profiles = profiles.map(|folder| store(folder, Some(file::name(folder).into())));
    std::iter::once(store(home, None)).chain(profiles).collect()
}

fn read(snapshot: &Snapshot, runs: &mut Collector<'_>) -> Result<bool, Failure> {
    if !snapshot.has("executions", &["id"])? {
        return Ok(false);
    }
    snapshot.rows("SELECT * FROM executions", |row| runs.add(run(&row, runs.harness), row))?;
    Ok(true)
}

fn id(row: &Value) -> Option<String> {
    row["id"].text().or_else(|| Some(row["id"].as_i64()?.to_string()))
}

// Hermes also keeps a ledger of deliveries, but nothing links its rows to an execution. Matching
// them by job and time could pin one run's failure on another.
fn run(row: &Value, harness: Harness) -> Option<Run> {
    let state = row["delivery_outcome"].text();
    let state = state.map(|state| if state == "sent" { "delivered".into() } else { state });
    Some(Run {
        job_id: row["job_id"].text(),
        claimed_at: row["claimed_at"].time(),
        started_at: row["started_at"].time(),
        finished_at: row["finished_at"].time(),
        error: row["error"].text(),
        native_id: row["session_id"].text(),
        delivery: Delivery { state, ..Delivery::default() },
        ..Run::new(id(row)?, harness, row["status"].text())
    })
}

struct Executions {
    harness: Harness,
    home: PathBuf,
}

impl Probe for Executions {
    fn observe(&mut self, now: Time, found: &mut Vec<Activity>, unreadable: &mut Vec<Unreadable>) {
        for Store { path, .. } in stores(&self.home, unreadable) {
            let open = database::read(&path, |snapshot| {
                let mut open = Vec::new();
                if snapshot.has("executions", &["id", "status", "pid"])? {
                    let sql = "SELECT * FROM executions WHERE status IN ('claimed', 'running')";
                    snapshot.rows(sql, |row| open.extend(self.activity(&row, &path, now)))?;
                }
                Ok(open)
            });
            match open {
                Ok(open) => found.extend(open.into_iter().flatten()),
                Err(problem) => unreadable.push(problem),
            }
        }
    }
}

impl Executions {
    /// An execution records no session id, so it goes by its own.
    fn activity(&self, row: &Value, path: &Path, now: Time) -> Option<Activity> {
        let recorded = row["process_started_at"].integer();
        let is_same =
            |process: Process| recorded.is_none_or(|it| process.may_have_started(it, START_DRIFT));
        let pid = row["pid"].integer().and_then(|pid| u32::try_from(pid).ok());
        let pid = pid.filter(|&pid| Process::live(pid).is_some_and(is_same));
        let (presence, turn, native_state) = match pid {
            Some(_) => (Presence::Running, Turn::Working, row["status"].text()),
            None => (Presence::Persisted, Turn::Unknown, Some("abandoned".into())),
        };
        let evidence = Evidence {
            native_state,
            since: pid.and(row["started_at"].time().or_else(|| row["claimed_at"].time())),
            trigger: row["job_id"].text().map(|job| format!("cron:{job}")),
            ..Evidence::new("hermes_execution", now)
        };
        let locator = Locator::new(self.harness, id(row)?).at(path);
        Some(Activity { pid, evidence: Some(evidence), ..Activity::new(locator, presence, turn) })
    }
}
