//! The turn events in the rollouts of threads that a live process holds.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde_json::Value;

use super::store::{Header, Store};
use crate::activity::{Activity, Evidence, Presence, Probe, Turn};
use crate::follower::{Event, Follower};
use crate::json::{self, Field};
use crate::process::{Locks, Process};
use crate::transcript::Records;
use crate::{Harness, Locator, Time, Unreadable, file};

/// Tools that only a person can answer. Approvals of other tools leave no trace in a rollout.
const QUESTIONS: [&str; 2] = ["request_user_input", "request_permissions"];

/// A line with none of these cannot start or end a turn, and is not worth parsing.
static MARKS: LazyLock<[Finder<'static>; 6]> = LazyLock::new(|| {
    ["session_meta", "\"task_", "turn_started", "turn_complete", "turn_aborted", "\"request_"]
        .map(Finder::new)
});

pub(super) fn probe(home: &Path) -> Box<dyn Probe> {
    Box::new(Threads { home: home.to_owned(), held: BTreeMap::new() })
}

struct Threads {
    home: PathBuf,
    held: BTreeMap<String, Thread>,
}

#[derive(Default)]
struct Thread {
    pid: u32,
    /// When that process started. Read once, so that a later step of the clock changes nothing.
    held_from: Option<Time>,
    /// Codex makes the rollout only when there is something to put in it.
    follower: Option<Follower>,
    state: State,
}

#[derive(Default)]
struct State {
    header: Option<Header>,
    /// The last turn event, and when it was.
    event: Option<(Turn, String, Option<Time>)>,
    turn_id: Option<String>,
    trigger: Option<String>,
    /// The unanswered questions of this turn, by call id: the tool, and when it was called.
    questions: BTreeMap<String, (String, Option<Time>)>,
    /// The latest line that may have been an event but could not be read.
    damage: Option<String>,
}

impl Probe for Threads {
    fn observe(&mut self, now: Time, found: &mut Vec<Activity>, unreadable: &mut Vec<Unreadable>) {
        if let Err(problem) = self.find_held(unreadable) {
            return unreadable.push(problem);
        }
        if self.held.is_empty() {
            return;
        }
        let store = Store::in_home(&self.home, unreadable);
        for (id, thread) in &mut self.held {
            let path = store.current(id);
            unreadable.extend(path.and_then(|path| thread.catch_up(path).err()));
            found.push(thread.activity(id, path, now));
        }

        // A thread that nobody holds can still be the link between two that somebody does.
        let mut known: BTreeSet<String> = self.held.keys().cloned().collect();
        for thread in self.held.values() {
            let mut next = thread.state.header.as_ref().and_then(|header| header.parent_id.clone());
            while let Some(id) = next.take().filter(|id| known.insert(id.clone())) {
                let path = store.current(&id);
                let header =
                    path.and_then(|it| Header::read(it).map_err(|e| unreadable.push(e)).ok());
                let Header { parent_id, cwd, .. } = header.unwrap_or_default();
                next.clone_from(&parent_id);
                found.push(Activity { parent_id, cwd, ..Activity::unproven(locator(&id, path)) });
            }
        }
    }
}

fn locator(id: &str, path: Option<&Path>) -> Locator {
    Locator { path: path.map(Path::to_owned), ..Locator::new(Harness::CODEX, id) }
}

impl Threads {
    fn find_held(&mut self, unreadable: &mut Vec<Unreadable>) -> Result<(), Unreadable> {
        let lock_files = file::below(&self.home.join("thread-writer-locks"), 1, unreadable);
        let locks = Locks::read()?;
        let mut earlier = std::mem::take(&mut self.held);
        for path in lock_files {
            let name = file::name(&path).strip_suffix(".lock");
            let Some(id) = name.filter(|id| !id.starts_with('.')) else { continue };
            let thread = earlier.remove(id);
            if let Some(pid) = locks.holder(&path, thread.as_ref().map(|thread| thread.pid)) {
                let mut thread = thread.unwrap_or_default();
                if thread.pid != pid {
                    thread.pid = pid;
                    thread.held_from = Process::live(pid).and_then(Process::started_at);
                }
                self.held.insert(id.into(), thread);
            }
        }
        Ok(())
    }
}

impl Thread {
    fn catch_up(&mut self, path: &Path) -> Result<(), Unreadable> {
        if self.follower.as_ref().is_none_or(|follower| follower.path() != path) {
            self.state = State::default();
            if file::name(path).ends_with(".zst") {
                let mut records = Records::open(path)?;
                while let Some((_, record)) = records.next()? {
                    self.state.apply(&record);
                }
            }
            self.follower = Some(Follower::new(path));
        }
        // A compressed rollout never grows: Codex unpacks it before it appends.
        if let Some(follower) = &mut self.follower
            && !file::name(path).ends_with(".zst")
        {
            while !follower.poll(|event| self.state.take(event))?.at_end {}
        }
        self.state.damage.as_ref().map_or(Ok(()), |cause| Err(Unreadable::new(path, cause)))
    }

    fn activity(&self, id: &str, path: Option<&Path>, now: Time) -> Activity {
        let Header { parent_id, cwd, version, .. } = self.state.header.clone().unwrap_or_default();
        let mut evidence =
            Evidence { harness_version: version, ..Evidence::new("codex_rollout", now) };
        let mut turn = Turn::Unknown;
        if let Some((shown, name, since)) = &self.state.event {
            turn = *shown;
            evidence.native_state = Some(name.clone());
            evidence.since = *since;
            evidence.trigger.clone_from(&self.state.trigger);
            // A crash leaves its turn open, and whoever resumes the thread is not running that turn.
            if turn == Turn::Working
                && since.zip(self.held_from).is_some_and(|(began, held)| began < held)
            {
                turn = Turn::Unknown;
            }
        }
        if let (Turn::Working, Some((tool, since))) = (turn, self.state.questions.values().next()) {
            turn = Turn::NeedsInput;
            evidence.waiting_for = Some(tool.clone());
            evidence.since = *since;
        }
        let state = Activity::new(locator(id, path), Presence::Running, turn);
        Activity { pid: Some(self.pid), parent_id, cwd, evidence: Some(evidence), ..state }
    }
}

impl State {
    fn take(&mut self, event: Event<'_>) {
        match event {
            Event::Restarted(_) => *self = Self::default(),
            Event::TooLong { number, length } => {
                self.damage = Some(format!("line {number}: {length} bytes is too long"));
            }
            Event::Line { number, bytes } => {
                if self.questions.is_empty() && MARKS.iter().all(|mark| mark.find(bytes).is_none())
                {
                    return;
                }
                match json::object(bytes) {
                    Ok(record) => self.apply(&record),
                    Err(cause) => self.damage = Some(format!("line {number}: {cause}")),
                }
            }
        }
    }

    fn apply(&mut self, record: &Value) {
        if self.header.is_none() {
            self.header = Header::parse(record);
        }
        let payload = &record["payload"];
        let at = record["timestamp"].time();
        let (Some(kind), Some(name)) = (record["type"].as_str(), payload["type"].as_str()) else {
            return;
        };
        let (turn, seconds) = match (kind, name) {
            ("event_msg", "task_started" | "turn_started") => {
                self.turn_id = payload["turn_id"].text();
                self.trigger = payload["turn_attribution"]["turn_trigger"].text();
                (Turn::Working, &payload["started_at"])
            }
            ("event_msg", "task_complete" | "turn_complete" | "turn_aborted") => {
                // A turn that another displaced may end after that one has begun.
                let ids = self.turn_id.as_deref().zip(payload["turn_id"].as_str());
                if ids.is_some_and(|(open, ended)| open != ended) {
                    return;
                }
                self.turn_id = None;
                (Turn::Idle, &payload["completed_at"])
            }
            ("response_item", _) => return self.track_question(name, payload, at),
            _ => return,
        };
        let since =
            at.or_else(|| Value::from(seconds.integer()?.checked_mul(1000)?).epoch_millis());
        self.event = Some((turn, name.into(), since));
        self.damage = None;
        self.questions.clear();
    }

    fn track_question(&mut self, item: &str, payload: &Value, at: Option<Time>) {
        let Some(call) = payload["call_id"].text() else { return };
        match (item, payload["name"].text()) {
            ("function_call", Some(tool)) if QUESTIONS.contains(&tool.as_str()) => {
                self.questions.insert(call, (tool, at));
            }
            ("function_call_output", _) => drop(self.questions.remove(&call)),
            _ => {}
        }
    }
}
