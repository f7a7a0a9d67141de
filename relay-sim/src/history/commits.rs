//! Commits, each with the rows that it changed as they were before and after.

use std::{collections::BTreeMap, fmt, sync::Arc};

use relay_core::{
    Event, Timestamp, WorkspaceId,
    port::{Changes, Key, Revision, Write},
};
use serde_json::Value;

use super::{Happening, History, Moment};

pub(crate) type Rows = BTreeMap<(&'static str, Key), Arc<Value>>;

/// One commit that landed.
#[derive(Clone)]
pub struct Commit {
    /// When it left its engine, and when it landed.
    pub(crate) sent: Moment,
    pub(crate) moment: Moment,
    pub(crate) workspace: WorkspaceId,
    pub(crate) at: Timestamp,
    pub(crate) revision: Revision,
    /// Null after a purge.
    pub(crate) head: Value,
    pub(crate) due_at: Option<Timestamp>,
    pub(crate) changes: Vec<Change>,
    pub(crate) events: Vec<Event>,
    /// Whether it was decided without a single load.
    pub(crate) from_cache: bool,
}

#[derive(Clone)]
pub(crate) struct Change {
    pub table: &'static str,
    pub key: Key,
    pub before: Option<Arc<Value>>,
    pub after: Option<Arc<Value>>,
}

impl Commit {
    /// The workspace that it changed.
    pub fn workspace(&self) -> &WorkspaceId {
        &self.workspace
    }

    /// When it was decided, by its engine's clock.
    pub fn at(&self) -> Timestamp {
        self.at
    }

    /// The events that it appended to the log.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    pub(crate) fn purges(&self) -> bool {
        self.head.is_null()
    }

    /// Whether it leaves the workspace half imported or deleted, or yet to be migrated.
    pub(crate) fn is_unfinished(&self) -> bool {
        !self.head["rebuild"].is_null() || self.head["format"] == 1
    }

    pub(crate) fn is_durable(&self) -> bool {
        self.head["ledger"]["phase"] == "durable"
    }

    pub(crate) fn changed(&self, table: &str) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(move |change| change.table == table)
    }

    /// The rows that it added to a table.
    pub(crate) fn inserted(&self, table: &str) -> impl Iterator<Item = &Value> {
        let new = self.changed(table).filter(|change| change.before.is_none());
        new.filter_map(|change| change.after.as_deref())
    }

    /// The rows of a table that it added or replaced, as it left them.
    pub(crate) fn stored(&self, table: &str) -> impl Iterator<Item = &Value> {
        self.changed(table).filter_map(|change| change.after.as_deref())
    }

    pub(crate) fn deleted(&self, table: &str) -> impl Iterator<Item = &Value> {
        let gone = self.changed(table).filter(|change| change.after.is_none());
        gone.filter_map(|change| change.before.as_deref())
    }

    /// The rows of a table that it replaced, each before and after.
    pub(crate) fn updated(&self, table: &str) -> impl Iterator<Item = (&Value, &Value)> {
        self.changed(table)
            .filter_map(|change| change.before.as_deref().zip(change.after.as_deref()))
    }

    /// Makes `rows` what this commit left.
    pub(crate) fn apply(&self, rows: &mut Rows) {
        if self.purges() {
            rows.clear();
        }
        for Change { table, key, after, .. } in &self.changes {
            match after {
                Some(row) => rows.insert((table, key.clone()), row.clone()),
                None => rows.remove(&(table, key.clone())),
            };
        }
    }
}

impl fmt::Debug for Commit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { workspace, at, events, .. } = self;
        let mut fields = f.debug_struct("Commit");
        fields.field("workspace", workspace).field("at", at).field("events", events);
        fields.finish_non_exhaustive()
    }
}

/// Reads the fields of stored rows, which the core keeps private, from their JSON.
pub(crate) trait Text {
    /// The text of a field, or nothing.
    fn text(&self, field: &str) -> &str;
    fn number(&self, field: &str) -> u64;

    fn list(&self, field: &str) -> &[Value];

    fn texts(&self, field: &str) -> impl Iterator<Item = &str> {
        self.list(field).iter().filter_map(Value::as_str)
    }
    fn time(&self, field: &str) -> Option<Timestamp> {
        self.text(field).parse().ok()
    }
}

impl Text for Value {
    fn list(&self, field: &str) -> &[Value] {
        self[field].as_array().map_or(&[], Vec::as_slice)
    }

    fn text(&self, field: &str) -> &str {
        self[field].as_str().unwrap_or_default()
    }

    fn number(&self, field: &str) -> u64 {
        self[field].as_u64().unwrap_or_default()
    }
}

fn parse(body: &str) -> Value {
    serde_json::from_str(body).unwrap_or_else(|_| body.into())
}

/// Where a transaction got the rows that it read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum DecidedFrom {
    Cache,
    Store,
}

impl History {
    pub(crate) fn add_commit(
        &mut self,
        workspace: WorkspaceId,
        (sent, at): (Moment, Timestamp),
        decided_from: DecidedFrom,
        changes: Changes,
    ) -> Happening {
        let (revision, head, due_at, writes) = match changes {
            Changes::Update { revision, head, writes } => {
                (revision, parse(&head.body), head.due_at, writes)
            }
            Changes::Purge { revision } => (revision, Value::Null, None, Vec::new()),
        };
        let moment = self.moment();
        let mut events = Vec::new();
        let rows = self.rows.entry(workspace.clone()).or_default();
        let change = |write| {
            let (table, key, after) = match write {
                Write::Put(table, row) => {
                    if table.name == "events" {
                        events.extend(serde_json::from_str::<Event>(&row.body));
                    }
                    (table.name, table.key_of(&row).to_vec(), Some(Arc::new(parse(&row.body))))
                }
                Write::Delete(table, key) => (table.name, key, None),
            };
            Change { before: rows.get(&(table, key.clone())).cloned(), table, key, after }
        };
        let changes = writes.into_iter().map(change).collect();
        // Another caller may have read the clock since the batch did.
        let at = events.last().map_or(at, |event| event.at);
        let commit = Commit {
            sent,
            moment,
            workspace,
            at,
            revision,
            head,
            due_at,
            changes,
            events,
            from_cache: decided_from == DecidedFrom::Cache,
        };
        commit.apply(rows);
        self.commits.push(commit);
        Happening::Commit(self.commits.len() - 1)
    }
}
