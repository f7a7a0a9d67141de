//! OpenClaw: runs in `task_runs` or, in older versions, in `cron_run_logs`.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::{Adapter, DefaultHome, Harness};
use crate::database::{Failure, Snapshot};
use crate::json::{self, Field};
use crate::runs::{Collector, Delivery, Ledger, Run, Store};

impl Harness {
    /// OpenClaw: runs.
    pub const OPENCLAW: Self = Self(&Adapter {
        home: Some(DefaultHome::new("OPENCLAW_STATE_DIR", ".openclaw")),
        runs: Some(Ledger {
            stores: |home, _| {
                vec![Store { path: home.join("state/openclaw.sqlite"), profile: None }]
            },
            read,
        }),
        ..Adapter::named("openclaw")
    });
}

fn read(snapshot: &Snapshot, runs: &mut Collector<'_>) -> Result<bool, Failure> {
    let has_tasks = snapshot.has("task_runs", &["task_id", "runtime"])?;
    let has_logs = snapshot.has("cron_run_logs", &["job_id"])?;
    let targets = Targets::read(snapshot)?;

    // While a store has both tables, a run that was migrated is in each.
    let firing = |run: &Run| Some((run.job_id.clone()?, run.started_at?, run.finished_at));
    let mut migrated = HashSet::new();
    if has_tasks {
        snapshot.rows("SELECT * FROM task_runs WHERE runtime = 'cron'", |row| {
            let run = from_task(&row, &targets);
            if has_logs {
                migrated.extend(run.as_ref().and_then(firing));
            }
            runs.add(run, row);
        })?;
    }
    if has_logs {
        snapshot.rows("SELECT * FROM cron_run_logs", |row| {
            let run = from_log(&row, &targets);
            if !run.as_ref().and_then(firing).is_some_and(|it| migrated.contains(&it)) {
                runs.add(run, row);
            }
        })?;
    }
    Ok(has_tasks || has_logs)
}

/// A column that holds JSON as text. Null if it does not.
fn embedded(column: &Value) -> Value {
    column.as_str().and_then(|text| json::object(text.as_bytes()).ok()).unwrap_or_default()
}

fn from_task(row: &Value, targets: &Targets) -> Option<Run> {
    let detail = embedded(&row["detail_json"]);
    if detail["kind"] != "cron-run" {
        return None;
    }
    let either = |field: &str, column: &str| detail[field].text().or_else(|| row[column].text());
    let id = either("runId", "run_id").or_else(|| row["task_id"].text())?;
    let job_id = row["source_id"].text();
    Some(Run {
        started_at: detail["runAtMs"].epoch_millis().or_else(|| row["started_at"].epoch_millis()),
        finished_at: json::first(row, &["ended_at", "last_event_at", "created_at"]).epoch_millis(),
        error: either("error", "error"),
        native_id: detail["sessionId"].text(),
        delivery: Delivery {
            target: targets.of(&detail["storeKey"], job_id.as_deref()),
            state: detail["deliveryStatus"].text().or_else(|| delivered(&detail["delivered"])),
            last_error: detail["deliveryError"].text(),
            ..Delivery::default()
        },
        job_id,
        ..Run::new(id, Harness::OPENCLAW, either("status", "status"))
    })
}

fn from_log(row: &Value, targets: &Targets) -> Option<Run> {
    let entry = embedded(&row["entry_json"]);
    let either = |column: &str, field: &str| {
        if row[column].is_null() { &entry[field] } else { &row[column] }
    };
    let job_id = row["job_id"].text()?;
    let key = || Some(format!("{}:{job_id}:{}", row["store_key"].as_str()?, row["seq"].integer()?));
    let id = either("run_id", "runId").text().or_else(key)?;
    let state = either("delivery_status", "deliveryStatus").text();
    Some(Run {
        started_at: either("run_at_ms", "runAtMs").epoch_millis(),
        finished_at: either("ts", "ts").epoch_millis(),
        error: either("error", "error").text(),
        native_id: either("session_id", "sessionId").text(),
        delivery: Delivery {
            target: targets.of(&row["store_key"], Some(&job_id)),
            state: state.or_else(|| delivered(either("delivered", "delivered"))),
            last_error: either("delivery_error", "deliveryError").text(),
            ..Delivery::default()
        },
        job_id: Some(job_id),
        ..Run::new(id, Harness::OPENCLAW, either("status", "status").text())
    })
}

fn delivered(flag: &Value) -> Option<String> {
    let is_delivered = flag.as_bool().or_else(|| Some(flag.as_i64()? != 0))?;
    Some(if is_delivered { "delivered" } else { "not-delivered" }.into())
}

/// Where each job delivers, by store key and job id.
struct Targets(HashMap<(Option<String>, String), String>);

impl Targets {
    fn read(snapshot: &Snapshot) -> Result<Self, Failure> {
        let mut targets = HashMap::new();
        if snapshot.has("cron_jobs", &[])? {
            snapshot.rows("SELECT * FROM cron_jobs", |row| {
                let job = embedded(&row["job_json"]);
                let parts = [("channel", "delivery_channel"), ("to", "delivery_to")].map(
                    |(field, column)| job["delivery"][field].text().or_else(|| row[column].text()),
                );
                let target =
                    parts.into_iter().flatten().reduce(|channel, to| format!("{channel}:{to}"));
                let key = row["job_id"].text().map(|job| (row["store_key"].text(), job));
                targets.extend(key.zip(target));
            })?;
        }
        Ok(Self(targets))
    }

    fn of(&self, store_key: &Value, job_id: Option<&str>) -> Option<String> {
        self.0.get(&(store_key.text(), job_id?.to_owned())).cloned()
    }
}
