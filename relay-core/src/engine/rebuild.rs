//! Migrating, importing, restoring or deleting a workspace: many bounded commits, with no call let in
//! between them.

use std::{collections::BTreeMap, sync::Arc};

use relay_protocol::{Error, ErrorCode, WorkspaceId};

use super::{Engine, batch, batch::AttemptError, in_doubt::InDoubtCommit, lane::Lane};
use crate::{
    Result,
    format::{Format, HeadRecord, Loose, Rebuild},
    port::{Access, Changes, Row, StoreError, Table, Transaction, Value, Write},
    view::{Bookmark, Stored, WorkspacePhase},
};

/// The most rows that one commit of a migration reads.
const MIGRATION_ROWS: usize = 200;
/// The most that one commit of a deletion removes.
const DELETION_ROWS: usize = 1_000;

/// What one commit of a rebuild does, besides storing the head.
pub(crate) enum Edit {
    Nothing,
    Write(Vec<Write>),
    Purge,
}

fn importing() -> Error {
    let message = "this workspace is being imported; try again when that is done, or in a minute \
                   if the import was killed";
    Error::new(ErrorCode::Unavailable, message)
}

fn restoring() -> Error {
    let message = "this workspace is being restored; try again when that is done, or run the \
                   restore again if it was interrupted";
    Error::new(ErrorCode::Unavailable, message)
}

pub(super) fn frozen() -> Error {
    let message = "this workspace was frozen when it was moved; use its new store, or run \
                   `relay workspaces thaw`";
    Error::new(ErrorCode::Unavailable, message)
}

/// Takes a rebuild one commit further, in place of a batch. Every caller helps, so a rebuild
/// outlives the process that began it.
pub(super) async fn advance(
    engine: &Engine,
    lane: &Lane,
    mut store: Box<dyn Transaction>,
    mut head: HeadRecord,
    access: Access,
) -> Result<(), AttemptError> {
    let edit = match head.rebuild.take() {
        Some(Rebuild::Import { until, .. }) if until > engine.host.clock.now() => {
            return Err(AttemptError::Failed(importing()));
        }
        Some(Rebuild::Restore { .. }) => return Err(AttemptError::Failed(restoring())),
        _ if access != Access::Write => return Err(AttemptError::MustWrite),
        Some(Rebuild::Migration { from, place }) => {
            let (writes, rest) =
                migrate(engine.format, &mut *store, from, place, &mut head.state.stored).await?;
            head.rebuild = rest;
            Edit::Write(writes)
        }
        Some(Rebuild::Deletion { place }) => {
            match next_to_delete(engine.format, &mut *store, place).await? {
                Some((writes, place)) => {
                    head.rebuild = Some(Rebuild::Deletion { place: Some(place) });
                    Edit::Write(writes)
                }
                None => Edit::Purge,
            }
        }
        Some(Rebuild::Import { .. }) => Edit::Purge,
        None => Edit::Nothing,
    };
    commit(engine, lane, store, head, edit).await
}

/// The start of the next table. By name, since a later program may declare them in another order.
fn table_after(format: &Format, name: &str) -> Option<Bookmark> {
    let later = format.tables.iter().filter(|table| table.name > name);
    later.min_by_key(|table| table.name).map(|table| Bookmark::new(table, &[]))
}

fn lost() -> StoreError {
    StoreError::Corrupt("the head's record of a migration or a deletion is damaged".to_owned())
}

/// The next rows to remove, and where to go on from. `None` once a purge has little left to do.
async fn next_to_delete(
    format: &Format,
    store: &mut dyn Transaction,
    place: Option<Bookmark>,
) -> Result<Option<(Vec<Write>, Bookmark)>, StoreError> {
    let mut next = place.or_else(|| table_after(format, ""));
    while let Some(place) = next {
        let table = format.table(&place.table).ok_or_else(lost)?;
        let rows =
            store.load(&[place.read(table, DELETION_ROWS).ok_or_else(lost)?]).await?.concat();
        if let Some(last) = rows.last() {
            let writes = rows.iter().map(|row| Write::Delete(table, table.key_of(row).to_vec()));
            let is_full = rows.len() == DELETION_ROWS;
            let after_table = if !is_full { table_after(format, table.name) } else { None };
            return Ok(Some((
                writes.collect(),
                after_table.unwrap_or_else(|| Bookmark::new(table, table.key_of(last))),
            )));
        }
        next = table_after(format, table.name);
    }
    Ok(None)
}

/// Brings the next rows from version `from` to the one after it, and says what is left to do.
async fn migrate(
    format: &Format,
    store: &mut dyn Transaction,
    from: u32,
    place: Option<Bookmark>,
    stored: &mut Stored,
) -> Result<(Vec<Write>, Option<Rebuild>), StoreError> {
    let to = from.saturating_add(1);
    let is_last = to >= format.version();
    // What is stored is counted afresh, as it ends up.
    if is_last && place.is_none() {
        *stored = Stored::default();
    }
    let place = place.or_else(|| table_after(format, "")).ok_or_else(lost)?;
    let table = format.table(&place.table).ok_or_else(lost)?;
    let read = place.read(table, MIGRATION_ROWS).ok_or_else(lost)?;
    let rows = store.load(&[read]).await?.concat();
    let last = rows.get(MIGRATION_ROWS - 1).map(|last| table.key_of(last));
    // A row that is moved past what has been read is met again, and counted then.
    let is_ahead = |other: &Table, key: &[Value]| {
        other.name > table.name || other.name == table.name && last.is_some_and(|last| key > last)
    };

    let mut writes = BTreeMap::new();
    for old in &rows {
        let key = table.key_of(old);
        let upgraded = upgrade(format, table, old, from)?;
        if upgraded.iter().all(|(other, row)| other.name != table.name || other.key_of(row) != key)
        {
            writes.entry((table.name, key.to_vec())).or_insert(Write::Delete(table, key.to_vec()));
        }
        for (other, mut row) in upgraded {
            // Only this program's own version can be decoded, and so fill new columns.
            if is_last
                && let Some(cells) = format.kind(other.name).and_then(|kind| kind.cells_of(&row))
            {
                row.cells = cells;
            }
            if is_last && !is_ahead(other, other.key_of(&row)) {
                stored.count(other, &row);
            }
            if row != *old {
                writes.insert((other.name, other.key_of(&row).to_vec()), Write::Put(other, row));
            }
        }
    }
    let next = last.map(|last| Bookmark::new(table, last));
    let rest = match next.or_else(|| table_after(format, table.name)) {
        None if is_last => None,
        None => Some(Rebuild::Migration { from: to, place: None }),
        place => Some(Rebuild::Migration { from, place }),
    };
    Ok((writes.into_values().collect(), rest))
}

/// What a row of version `from` is in the next.
fn upgrade(
    format: &Format,
    table: &'static Table,
    old: &Row,
    from: u32,
) -> Result<Vec<(&'static Table, Row)>, StoreError> {
    let Some(records) = format.upgrade(table.name, &old.body, from, from.saturating_add(1)) else {
        // Even a damaged row goes from a table that is no longer used.
        return Ok(Vec::from_iter(format.kind(table.name).map(|_| (table, old.clone()))));
    };
    let to_row = |record: Loose| {
        let table = format.table(&record.table).ok_or_else(lost)?;
        let mut cells = record.moved_to.unwrap_or_else(|| old.cells.clone());
        cells.resize(table.columns.len(), Value::Null);
        Ok((table, Row { cells, body: record.body.to_string().into() }))
    };
    records.into_iter().map(to_row).collect()
}

async fn commit(
    engine: &Engine,
    lane: &Lane,
    store: Box<dyn Transaction>,
    mut head: HeadRecord,
    edit: Edit,
) -> Result<(), AttemptError> {
    let revision = engine.new_revision();
    let commit_in_doubt =
        InDoubtCommit::new(store.revision(), revision, &head, matches!(edit, Edit::Purge));
    let changes = match edit {
        Edit::Nothing => return Ok(()),
        Edit::Purge => Changes::Purge { revision },
        Edit::Write(writes) => {
            head.marks.record(engine.id(), revision);
            Changes::Update { revision, head: head.encode()?, writes }
        }
    };
    batch::commit(engine, lane, store, changes, commit_in_doubt).await
}

impl Engine {
    /// Makes one commit that no rule decides. `decide` may run several times, and is given the
    /// head as it then stands.
    pub(crate) async fn edit(
        &self,
        workspace: &WorkspaceId,
        decide: impl Fn(&mut HeadRecord) -> Result<Edit>,
    ) -> Result<()> {
        self.prepare().await?;
        // A lane of its own, since the shared one has room for only one commit in doubt.
        let lane = Lane::new(workspace.clone());
        for _ in 0..self.host.limits.attempts.max(2) {
            let attempt = async {
                let store = self.begin(workspace, Access::Write).await?;
                let mut head = HeadRecord::decode(store.head(), store.revision(), self.format)?;
                let edit = decide(&mut head).map_err(AttemptError::Failed)?;
                commit(self, &lane, store, head, edit).await
            };
            match attempt.await {
                Ok(()) => return Ok(()),
                Err(AttemptError::Failed(error)) => return Err(error),
                Err(AttemptError::Retry | AttemptError::MustWrite) => {}
            }
        }
        Err(StoreError::Conflict.into())
    }

    pub(crate) async fn delete(self: &Arc<Self>, workspace: &WorkspaceId) -> Result<()> {
        let begin = |head: &mut HeadRecord| {
            if head.state.phase == WorkspacePhase::Absent
                || matches!(head.rebuild, Some(Rebuild::Deletion { .. }))
            {
                return Ok(Edit::Nothing);
            }
            head.rebuild = Some(Rebuild::Deletion { place: None });
            Ok(Edit::Write(Vec::new()))
        };
        self.edit(workspace, begin).await?;
        self.run_what_is_due(workspace).await
    }

    /// One revision of a workspace as it is, to be read at leisure. It may be absent, or half rebuilt.
    pub(crate) async fn as_it_is(
        &self,
        workspace: &WorkspaceId,
    ) -> Result<(Box<dyn Transaction>, HeadRecord)> {
        self.prepare().await?;
        let store = self.begin(workspace, Access::Snapshot).await?;
        let head = HeadRecord::decode(store.head(), store.revision(), self.format)?;
        Ok((store, head))
    }

    /// Runs a workspace's due timers, the chores that finish an upgrade among them.
    pub(crate) async fn run_what_is_due(self: &Arc<Self>, workspace: &WorkspaceId) -> Result<()> {
        self.lane(workspace).submit(self, None).await.map(drop)
    }

    /// Finishes a migration or a deletion that is under way.
    pub(crate) async fn finish_rebuild(self: &Arc<Self>, workspace: &WorkspaceId) -> Result<()> {
        let (store, head) = self.as_it_is(workspace).await?;
        drop(store);
        if matches!(head.rebuild, Some(Rebuild::Migration { .. } | Rebuild::Deletion { .. })) {
            self.run_what_is_due(workspace).await?;
        }
        Ok(())
    }

    /// One revision of a whole workspace in this program's format.
    pub(crate) async fn snapshot(
        self: &Arc<Self>,
        workspace: &WorkspaceId,
    ) -> Result<(Box<dyn Transaction>, HeadRecord)> {
        for _ in 0..2 {
            let (store, head) = self.as_it_is(workspace).await?;
            if store.head().is_none() {
                let message = format!("this store has no workspace {workspace}");
                return Err(Error::new(ErrorCode::NotFound, message));
            }
            if matches!(head.rebuild, None | Some(Rebuild::Restore { has_begun: false, .. })) {
                return Ok((store, head));
            }
            drop(store);
            self.run_what_is_due(workspace).await?;
        }
        Err(importing())
    }
}
