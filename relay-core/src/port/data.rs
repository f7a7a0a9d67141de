//! What passes through the port.

use std::{cmp::Ordering, fmt, sync::Arc};

use super::{Index, Table, Timestamp, WorkspaceId};

/// Names one state of a workspace. The engine draws each at random, so none comes back after a
/// purge or a restore from backup. Only equality means anything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Revision(pub i64);

impl Revision {
    /// The revision of absence in a store that has never purged.
    pub const INITIAL: Self = Self(0);
}

/// The one record that every commit of a workspace rewrites.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Head {
    /// When the workspace's next timer is due, for [`WorkspaceQuery::ByDueTime`].
    pub due_at: Option<Timestamp>,
    /// JSON text that holds the format version, the phase and the counters. Kept byte for byte.
    pub body: Arc<str>,
}

/// The content of one column.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    /// Nothing, which keeps the row out of the column's indexes.
    Null,
    /// An integer.
    Int(i64),
    /// Text.
    Text(Arc<str>),
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Int(number)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Int(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

/// Values of consecutive columns of an index.
pub type Key = Vec<Value>;

/// One stored record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// One value for each of [`Table::columns`].
    pub cells: Vec<Value>,
    /// The whole record as JSON text. Kept byte for byte, so not as `jsonb`.
    pub body: Arc<str>,
}

/// A bounded scan of one index. A point read is a scan whose prefix is a whole key.
///
/// In SQL, with a prefix of one column and a bound of two:
///
/// ```sql
/// WHERE workspace = ? AND a = ? AND (b, c) > (?, ?) ORDER BY b, c LIMIT ?
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Read {
    /// The table.
    pub table: &'static Table,
    /// [`Table::key`], or one of [`Table::indexes`].
    pub index: &'static Index,
    /// What the index's first columns must equal. May be empty, and holds no null.
    pub prefix: Key,
    /// Rows must lie strictly beyond this, in the direction of the scan. It is compared with as many
    /// of the columns after the prefix as it has values. Empty means from the start. Holds no null.
    pub after: Key,
    /// Which way to go.
    pub direction: Direction,
    /// The most rows to return, at least 1.
    pub limit: usize,
}

/// Which way a scan goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Direction {
    /// Lowest first.
    Ascending,
    /// Highest first.
    Descending,
}

impl Read {
    /// The row with this key, if there is one.
    pub fn get(table: &'static Table, key: Key) -> Self {
        Self::scan(table, &table.key, key, 1)
    }

    /// The first `limit` rows of an index that start with `prefix`.
    pub fn scan(table: &'static Table, index: &'static Index, prefix: Key, limit: usize) -> Self {
        Self { table, index, prefix, after: Key::new(), direction: Direction::Ascending, limit }
    }

    /// Starts beyond `bound`.
    #[must_use]
    pub fn after(self, bound: Key) -> Self {
        Self { after: bound, ..self }
    }

    /// Goes from the highest down.
    #[must_use]
    pub fn descending(self) -> Self {
        Self { direction: Direction::Descending, ..self }
    }

    /// Whether this is a read by a whole primary key.
    pub fn is_point(&self) -> bool {
        self.index.name == self.table.key.name && self.prefix.len() == self.index.columns.len()
    }

    /// Whether an [entry](Index::entry_of) of the index lies within this scan's prefix and bound.
    pub fn admits(&self, entry: &[Value]) -> bool {
        let Some(rest) = entry.strip_prefix(self.prefix.as_slice()) else { return false };
        let beyond = match self.direction {
            Direction::Ascending => Ordering::Greater,
            Direction::Descending => Ordering::Less,
        };
        self.after.is_empty() || rest.iter().take(self.after.len()).cmp(&self.after) == beyond
    }
}

/// What one commit does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Changes {
    /// Replaces the head, creating the workspace if it is absent, and applies the writes.
    Update {
        /// The workspace's revision afterwards.
        revision: Revision,
        /// The head afterwards.
        head: Head,
        /// At most one for any row, grouped by table. May be empty.
        writes: Vec<Write>,
    },
    /// Removes the head and every row. The workspace may already be absent.
    Purge {
        /// The revision of absence afterwards.
        revision: Revision,
    },
}

/// A change to one row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Write {
    /// Inserts the row, or replaces the one with its key.
    Put(&'static Table, Row),
    /// Removes the row with this key, if there is one.
    Delete(&'static Table, Key),
}

/// Which workspaces to list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WorkspaceQuery {
    /// All of them, in the byte order of their ids.
    ById {
        /// The last of the page before.
        after: Option<WorkspaceId>,
        /// The most to return.
        limit: usize,
    },
    /// Those that have a timer, soonest first and then by id.
    ByDueTime {
        /// The last of the page before.
        after: Option<(Timestamp, WorkspaceId)>,
        /// The most to return.
        limit: usize,
    },
}
