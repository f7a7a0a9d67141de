//! The real stores under this test build. They are linked against the ordinary build of the crate,
//! here called `relay_core`, whose port has the same shape as ours but other types.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::SeqCst},
};

use relay_core::port as real;

use crate::port::*;

#[derive(Clone)]
pub(crate) struct Bridge {
    pub store: Arc<dyn real::Store>,
    /// How many more commits get through, as for a process that is about to be killed.
    pub commits_left: Arc<AtomicUsize>,
}

fn real_table(table: &Table) -> &'static real::Table {
    let column = |column: &Column| match column.kind {
        ColumnType::Int => real::Column::int(column.name),
        ColumnType::Text => real::Column::text(column.name),
    };
    let columns = Vec::from_iter(table.columns.iter().map(column)).leak();
    let index = |index: &Index| real::Index::new(index.name, index.columns);
    let indexes = Vec::from_iter(table.indexes.iter().map(index)).leak();
    Box::leak(Box::new(real::Table::new(table.name, columns, table.key.columns.len(), indexes)))
}

fn real_key(key: &[Value]) -> real::Key {
    let cell = |cell: &Value| match cell {
        Value::Null => real::Value::Null,
        Value::Int(number) => real::Value::Int(*number),
        Value::Text(text) => real::Value::Text(text.clone()),
    };
    key.iter().map(cell).collect()
}

fn real_read(read: &Read) -> real::Read {
    let table = real_table(read.table);
    let index = table.indexes.iter().find(|index| index.name == read.index.name);
    let scan =
        real::Read::scan(table, index.unwrap_or(&table.key), real_key(&read.prefix), read.limit);
    let scan = scan.after(real_key(&read.after));
    if read.direction == Direction::Descending { scan.descending() } else { scan }
}

fn real_write(write: Write) -> real::Write {
    match write {
        Write::Put(table, Row { cells, body }) => {
            real::Write::Put(real_table(table), real::Row { cells: real_key(&cells), body })
        }
        Write::Delete(table, key) => real::Write::Delete(real_table(table), real_key(&key)),
    }
}

fn our_row(row: real::Row) -> Row {
    let cell = |cell| match cell {
        real::Value::Null => Value::Null,
        real::Value::Int(number) => Value::Int(number),
        real::Value::Text(text) => Value::Text(text),
    };
    Row { cells: row.cells.into_iter().map(cell).collect(), body: row.body }
}

fn our_error(error: real::StoreError) -> StoreError {
    match error {
        real::StoreError::Conflict => StoreError::Conflict,
        real::StoreError::Incompatible(cause) => StoreError::Incompatible(cause),
        other => StoreError::Unavailable(other.to_string()),
    }
}

#[async_trait]
impl Store for Bridge {
    async fn prepare(&self, schema: &Schema) -> Result<(), StoreError> {
        let tables = Vec::from_iter(schema.tables.iter().map(|table| real_table(table))).leak();
        self.store.prepare(&real::Schema::new(schema.format, tables)).await.map_err(our_error)
    }

    async fn begin(
        &self,
        id: &WorkspaceId,
        access: Access,
    ) -> Result<Box<dyn Transaction>, StoreError> {
        let access = match access {
            Access::Read => real::Access::Read,
            Access::Snapshot => real::Access::Snapshot,
            Access::Write => real::Access::Write,
        };
        let inner = self.store.begin(id, access).await.map_err(our_error)?;
        let head = inner.head().map(|head| Head { due_at: head.due_at, body: head.body.clone() });
        Ok(Box::new(Bridged { inner, head, commits_left: self.commits_left.clone() }))
    }

    async fn workspaces(
        &self,
        query: &WorkspaceQuery,
    ) -> Result<Vec<(WorkspaceId, Option<Timestamp>)>, StoreError> {
        let query = match query.clone() {
            WorkspaceQuery::ById { after, limit } => real::WorkspaceQuery::ById { after, limit },
            WorkspaceQuery::ByDueTime { after, limit } => {
                real::WorkspaceQuery::ByDueTime { after, limit }
            }
        };
        self.store.workspaces(&query).await.map_err(our_error)
    }

    async fn changed(&self, id: &WorkspaceId, seen: Revision) -> Result<(), StoreError> {
        self.store.changed(id, real::Revision(seen.0)).await.map_err(our_error)
    }
}

struct Bridged {
    inner: Box<dyn real::Transaction>,
    head: Option<Head>,
    commits_left: Arc<AtomicUsize>,
}

#[async_trait]
impl Transaction for Bridged {
    fn revision(&self) -> Revision {
        Revision(self.inner.revision().0)
    }

    fn head(&self) -> Option<&Head> {
        self.head.as_ref()
    }

    async fn load(&mut self, reads: &[Read]) -> Result<Vec<Vec<Row>>, StoreError> {
        let reads: Vec<_> = reads.iter().map(real_read).collect();
        let loaded = self.inner.load(&reads).await.map_err(our_error)?;
        Ok(loaded.into_iter().map(|rows| rows.into_iter().map(our_row).collect()).collect())
    }

    async fn commit(self: Box<Self>, changes: Changes) -> Result<(), CommitError> {
        if self.commits_left.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)).is_err() {
            return Err(CommitError::NotApplied(StoreError::Unavailable("killed".to_owned())));
        }
        let changes = match changes {
            Changes::Update { revision, head: Head { due_at, body }, writes } => {
                real::Changes::Update {
                    revision: real::Revision(revision.0),
                    head: real::Head { due_at, body },
                    writes: writes.into_iter().map(real_write).collect(),
                }
            }
            Changes::Purge { revision } => {
                real::Changes::Purge { revision: real::Revision(revision.0) }
            }
        };
        self.inner.commit(changes).await.map_err(|error| match error {
            real::CommitError::Conflict => CommitError::Conflict,
            real::CommitError::NotApplied(cause) => CommitError::NotApplied(our_error(cause)),
            real::CommitError::Unknown(cause) => CommitError::Unknown(our_error(cause)),
        })
    }
}
