//! Names, settings and parameters. A record's text reaches the server only as a parameter.

use std::fmt;

use relay_core::port::{ColumnType, Index, StoreError, Table, Value, WorkspaceId};
use sqlx::{Arguments, Encode, Postgres, Type, postgres::PgArguments};

use crate::{PostgresOptions, heard::Notice};

/// Every statement here has one right plan, a walk of one index, and it must not depend on how
/// full the table was when the plan was cached.
pub(crate) const PLANNER: [&str; 4] = ["enable_seqscan", "enable_bitmapscan", "enable_sort", "jit"];

/// The statements that turn those off, and have each plan kept.
pub(crate) fn planner(options: &PostgresOptions) -> String {
    let off = PLANNER.map(|setting| format!("SET LOCAL {setting} = off; ")).concat();
    // Citus finds the shard from the parameters, which a generic plan does not have.
    let plans = if options.citus { "auto" } else { "force_generic_plan" };
    format!("{off}SET LOCAL plan_cache_mode = {plans}")
}

/// The same settings, for the whole of a session that is ours alone.
pub(crate) fn session_planner() -> impl Iterator<Item = (&'static str, &'static str)> {
    PLANNER
        .map(|setting| (setting, "off"))
        .into_iter()
        .chain([("plan_cache_mode", "force_generic_plan")])
}

/// The name of the store's schema, which displays quoted.
#[derive(Debug)]
pub(crate) struct Namespace(String);

impl Namespace {
    pub(crate) fn new(name: &str) -> Result<Self, StoreError> {
        let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
        if (1..=63).contains(&name.len()) && name.bytes().all(allowed) {
            Ok(Self(name.to_owned()))
        } else {
            Err(StoreError::Incompatible("schema takes 1 to 63 of A-Z a-z 0-9 _ -".into()))
        }
    }

    pub(crate) fn name(&self) -> &str {
        &self.0
    }

    /// The key of a workspace's advisory lock, or with `None` of the layout's. Two that collide only
    /// wait for each other.
    pub(crate) fn lock_key(&self, workspace: Option<&WorkspaceId>) -> u64 {
        hash(&format!("{}/{}", self.0, workspace.map_or("", WorkspaceId::as_str))) >> 1
    }

    /// For after the commit, because a transaction that notifies holds a lock on the whole server
    /// while it syncs.
    pub(crate) fn notify(&self, notice: &Notice) -> String {
        format!("NOTIFY {}, '{}'", self.channel(), notice.payload())
    }

    pub(crate) fn channel(&self) -> String {
        format!("relay_{:016x}", hash(&self.0))
    }
}

impl fmt::Display for Namespace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", self.0)
    }
}

/// FNV-1a. It must never change, since every version has to take the same locks.
fn hash(text: &str) -> u64 {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    text.bytes().fold(0xcbf2_9ce4_8422_2325, step)
}

/// A workspace's alphabet has no quote and no backslash.
pub(crate) fn literal(workspace: &WorkspaceId) -> String {
    format!("'{workspace}'")
}

pub(crate) fn column(table: &Table, at: usize) -> String {
    format!("\"{}\"", table.columns[at].name)
}

pub(crate) fn column_list(table: &Table, positions: impl IntoIterator<Item = usize>) -> String {
    list(positions.into_iter().map(|at| column(table, at)))
}

pub(crate) fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

/// Kept within 63 bytes, past which the server would cut it short.
pub(crate) fn index_name(table: &Table, index: &Index) -> String {
    let name = format!("{}.{}", table.name, index.name);
    if name.len() < 64 { name } else { format!("{name:.47}{:016x}", hash(&name)) }
}

/// How an index spells its first column.
///
/// PostgreSQL has no hints, and with skewed statistics it will filter a whole workspace through
/// the wrong index. "POSIX" sorts as "C" does, but a read that names it cannot use the primary key.
pub(crate) fn leading_column(table: &Table, index: &Index) -> &'static str {
    if index.name == table.key.name { "workspace" } else { "workspace COLLATE \"POSIX\"" }
}

/// The predicate of a secondary index, which a read repeats. Its first term is always true, as no
/// workspace starts with a dot, and keeps the reads of every other index away from this one.
pub(crate) fn predicate(table: &Table, index: &Index) -> String {
    let nullable = index.columns.iter().filter(|&&at| at >= table.key.columns.len());
    let present = nullable.map(|&at| format!(" AND {} IS NOT NULL", column(table, at)));
    format!("workspace <> '.{}'{}", index.name, present.collect::<String>())
}

/// The parameters of one statement. `$1` is the workspace.
pub(crate) struct Parameters(pub(crate) PgArguments);

impl Parameters {
    pub(crate) fn new(workspace: &WorkspaceId) -> sqlx::Result<Self> {
        let mut parameters = Self(PgArguments::default());
        parameters.add(workspace.as_str())?;
        Ok(parameters)
    }

    /// Adds a value and gives its placeholder.
    pub(crate) fn add<'v>(
        &mut self,
        value: impl Encode<'v, Postgres> + Type<Postgres>,
    ) -> sqlx::Result<String> {
        self.0.add(value).map_err(sqlx::Error::Encode)?;
        Ok(format!("${}", self.0.len()))
    }

    /// Adds a column of values as one array, so that the statement is the same for any number.
    pub(crate) fn add_array<'v>(
        &mut self,
        kind: ColumnType,
        values: impl Iterator<Item = Option<&'v Value>>,
    ) -> sqlx::Result<String> {
        match kind {
            ColumnType::Int => self.add(Vec::from_iter(values.map(|value| match value {
                Some(Value::Int(number)) => Some(*number),
                _ => None,
            }))),
            ColumnType::Text => self.add(Vec::from_iter(values.map(|value| match value {
                Some(Value::Text(text)) => Some(&**text),
                _ => None,
            }))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lock_keys_and_channels_are_the_same_in_every_version() {
        assert_eq!(hash("foobar"), 0x8594_4171_f739_67e8);
        let namespace = Namespace::new("a").unwrap();
        assert_eq!(namespace.channel(), "relay_af63dc4c8601ec8c");
        assert_eq!(namespace.lock_key(Some(&"b".parse().unwrap())), hash("a/b") >> 1);
    }
}
