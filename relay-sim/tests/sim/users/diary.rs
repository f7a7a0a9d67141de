//! What the agents and their person did and were told, in the order of real time.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet},
};

use relay_core::{Process, hooks::Dialect};

/// A place in the order of real time.
pub(super) type Tick = u32;

/// A model was told that it guards a file or a folder, and has not begun to let go.
#[derive(Clone, Debug)]
struct Guard {
    holder: String,
    path: String,
    job: Option<String>,
    since: Tick,
}

#[derive(Default)]
pub(super) struct Diary {
    clock: Cell<Tick>,
    guards: RefCell<Vec<Guard>>,
    /// The jobs that the person has begun to cancel, and when each was confirmed.
    pub cancelled: RefCell<BTreeMap<String, Option<Tick>>>,
    /// Each terminal's latest process.
    pub processes: RefCell<BTreeMap<String, Process>>,
    /// The questions that a model was told had gone to its user, each with who asked.
    pub questions: RefCell<BTreeMap<String, (Dialect, String)>>,
    /// The jobs that a model has at least tried to submit.
    pub submitted: RefCell<BTreeSet<String>>,
    /// Each property that broke, and how.
    broken: RefCell<BTreeMap<&'static str, String>>,
}

impl Diary {
    pub(super) fn now(&self) -> Tick {
        self.clock.set(self.clock.get() + 1);
        self.clock.get()
    }

    pub(super) fn guard(&self, holder: &str, path: &str, job: Option<&str>) {
        let guard = Guard {
            holder: holder.to_owned(),
            path: path.to_owned(),
            job: job.map(str::to_owned),
            since: self.now(),
        };
        self.guards.borrow_mut().push(guard);
    }

    pub(super) fn let_go(&self, holder: &str) {
        self.guards.borrow_mut().retain(|guard| guard.holder != holder);
    }

    /// Another agent that has guarded this file all the time since then.
    pub(super) fn rival(&self, writer: &str, file: &str, since: Tick) -> Option<String> {
        let is_cancelled = |job: &String| self.cancelled.borrow().contains_key(job);
        let is_in_the_way = |guard: &&Guard| {
            let covers = file == guard.path || file.starts_with(&format!("{}/", guard.path));
            let stands = guard.since < since && !guard.job.as_ref().is_some_and(is_cancelled);
            covers && stands && guard.holder != writer
        };
        self.guards.borrow().iter().find(is_in_the_way).map(|guard| guard.holder.clone())
    }

    pub(super) fn breaks(&self, property: &'static str, how: String) {
        self.broken.borrow_mut().entry(property).or_insert(how);
    }

    pub(super) fn verdict(&self, property: &str) -> Result<(), String> {
        self.broken.borrow().get(property).cloned().map_or(Ok(()), Err)
    }
}
