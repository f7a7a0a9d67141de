//! `sessions/<pid>.json`: one file for each running session, which a crash leaves behind.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::activity::{Activity, Evidence, Presence, Probe, Turn};
use crate::json::Field;
use crate::process::Process;
use crate::{Harness, Locator, Time, Unreadable, file};

pub(super) fn probe(home: &Path) -> Box<dyn Probe> {
    Box::new(Registry { home: home.to_owned(), last_read: BTreeMap::new() })
}

struct Registry {
    home: PathBuf,
    /// Stands in for a file caught half written, which would otherwise look like an exit.
    last_read: BTreeMap<u32, (Process, Value)>,
}

impl Probe for Registry {
    fn observe(&mut self, now: Time, found: &mut Vec<Activity>, unreadable: &mut Vec<Unreadable>) {
        let mut earlier = std::mem::take(&mut self.last_read);
        for path in file::below(&self.home.join("sessions"), 1, unreadable) {
            let Some(pid) = pid_of(&path) else { continue };
            let Some(process) = Process::live(pid) else { continue };
            let entry = file::document(&path).unwrap_or_else(|problem| {
                unreadable.push(problem);
                earlier
                    .remove(&pid)
                    .filter(|(then, _)| then.started == process.started)
                    .map(|it| it.1)
            });
            let Some(entry) = entry else { continue };
            if entry["procStart"]
                .integer()
                .is_some_and(|started| !process.may_have_started(started, 0))
            {
                continue;
            }
            match self.activity(pid, &entry, now) {
                Some(activity) => found.push(activity),
                None => unreadable.push(Unreadable::new(&path, "it has no sessionId")),
            }
            self.last_read.insert(pid, (process, entry));
        }
    }
}

fn pid_of(path: &Path) -> Option<u32> {
    let digits = file::name(path).strip_suffix(".json")?;
    digits.bytes().all(|byte| byte.is_ascii_digit()).then(|| digits.parse().ok())?
}

impl Registry {
    fn activity(&self, pid: u32, entry: &Value, now: Time) -> Option<Activity> {
        let turn = match (entry["status"].as_str(), entry["waitingFor"].as_str()) {
            (Some("busy"), _) => Turn::Working,
            (Some("idle" | "shell"), _) => Turn::Idle,
            // A dialog such as the settings can be open over a turn or over none.
            (Some("waiting"), Some("dialog open")) => Turn::Unknown,
            (Some("waiting"), _) => Turn::NeedsInput,
            _ => Turn::Unknown,
        };
        let id = entry["sessionId"].text()?;
        let cwd = entry["cwd"].text();
        let is_file_name = !id.contains(['/', '\\']);
        let path = cwd.as_ref().map(|cwd| {
            self.home.join("projects").join(super::project(cwd)).join(format!("{id}.jsonl"))
        });
        let path = path.filter(|path| is_file_name && path.is_file());
        let is_waiting = entry["status"] == "waiting";
        let evidence = Evidence {
            native_state: entry["status"].text(),
            since: entry["statusUpdatedAt"].epoch_millis(),
            waiting_for: if is_waiting { entry["waitingFor"].text() } else { None },
            harness_version: entry["version"].text(),
            ..Evidence::new("claude_registry", now)
        };
        let locator = Locator { path, ..Locator::new(Harness::CLAUDE_CODE, id) };
        let state = Activity::new(locator, Presence::Running, turn);
        Some(Activity { pid: Some(pid), cwd, evidence: Some(evidence), ..state })
    }
}
