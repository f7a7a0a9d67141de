//! A history as text for a person.

use std::fmt::Write;

use serde_json::{Value, json};

use super::{Call, Commit, Happening, History, HistoryEntry, Text};

/// The most characters of one call's arguments or reply.
const DETAIL: usize = 400;

impl History {
    /// What callers asked and were told, with the faults, and the commits that logged an event.
    pub(crate) fn timeline(&self) -> String {
        self.lines(|what| match what {
            Happening::Storage(_) | Happening::Load(_) => false,
            Happening::Commit(index) => {
                !self.commits[*index].events.is_empty() || self.commits[*index].purges()
            }
            _ => true,
        })
    }

    /// The same, with every storage call and every commit.
    pub(crate) fn trace(&self) -> String {
        self.lines(|_| true)
    }

    /// One line for each thing that happened: the step, the seconds since the start, the engine.
    fn lines(&self, is_shown: impl Fn(&Happening) -> bool) -> String {
        let mut text = format!("{:>5} {:>11}  engine\n", "step", "seconds");
        let same_loads = |a: &HistoryEntry, b: &HistoryEntry| {
            a.engine == b.engine
                && matches!((&a.what, &b.what), (Happening::Load(_), Happening::Load(_)))
        };
        for run in self.entries.chunk_by(same_loads).filter(|run| is_shown(&run[0].what)) {
            let HistoryEntry { step, at, engine, .. } = &run[0];
            let seconds = at.since(self.start).as_secs_f64();
            _ = writeln!(text, "{step:>5} {seconds:>11.1}  e{engine}  {}", self.describe(run));
        }
        text
    }

    fn describe(&self, run: &[HistoryEntry]) -> String {
        match &run[0].what {
            Happening::Call(index) => {
                let call = &self.calls[*index];
                let Call { actor, caller, .. } = call;
                let name = call.name();
                let arguments = brief(&call.arguments());
                format!("agent {actor} calls #{index} {name} as {caller} {arguments}")
            }
            Happening::Return(index) => {
                let call = &self.calls[*index];
                let result = match call.ending.as_ref().map(|ending| &ending.result) {
                    Some(Ok(reply)) => brief(reply),
                    Some(Err(error)) => printable(&error.to_string()),
                    None => String::new(),
                };
                format!("agent {} gets #{index} {result}", call.actor)
            }
            Happening::Commit(index) => format!("    {}", summary(&self.commits[*index])),
            Happening::Storage(what) => format!("    {what}"),
            Happening::Load(_) => {
                let table = |entry: &HistoryEntry| match entry.what {
                    Happening::Load(table) => Some(table),
                    _ => None,
                };
                let mut tables: Vec<_> = run.iter().filter_map(table).collect();
                tables.dedup();
                format!("    loads {}", tables.join(", "))
            }
            Happening::Fault(fault) => format!("FAULT {}", brief(&json!(fault))),
            Happening::Note(note) => printable(note),
        }
    }
}

fn summary(commit: &Commit) -> String {
    let Commit { workspace, revision, changes, .. } = commit;
    if commit.purges() {
        return format!("PURGES {workspace}, revision {:x}", revision.0);
    }
    let events = commit.changed("events").filter_map(|change| change.after.as_deref());
    let events: Vec<_> = events.map(|event| event.text("type")).collect();
    let rows = changes.len();
    let events = events.join(", ");
    format!("COMMITS {rows} rows to {workspace}, revision {:x} [{events}]", revision.0)
}

/// Leaves out what is empty, and the times and histories that would push the rest off the line.
fn gist(value: &Value) -> Value {
    let tells = |(name, field): &(&String, &Value)| {
        let is_empty = field.is_null() || field.as_array().is_some_and(Vec::is_empty);
        // A take's `null` is its whole answer.
        *name == "job"
            || !is_empty
                && !matches!(
                    name.as_str(),
                    "added_at" | "updated_at" | "lease_ends_at" | "attempts"
                )
    };
    match value {
        Value::Object(fields) => {
            fields.iter().filter(tells).map(|(name, field)| (name.clone(), gist(field))).collect()
        }
        Value::Array(items) => items.iter().map(gist).collect(),
        other => other.clone(),
    }
}

pub(crate) fn brief(value: &Value) -> String {
    if value.is_null() {
        return String::new();
    }
    let text = printable(&gist(value).to_string());
    match text.char_indices().nth(DETAIL) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

/// Keeps one entry on one line, and its text from steering a terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
