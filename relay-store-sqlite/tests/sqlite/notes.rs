//! A small schema, and a store that has it.

use std::{
    path::{Path, PathBuf},
    sync::atomic::{AtomicI64, Ordering},
};

use relay_core::port::*;
use relay_store_sqlite::{SqliteOptions, SqliteStore};
use tempfile::TempDir;

pub(crate) static NOTES: Table = Table::new(
    "notes",
    &[Column::text("id"), Column::int("rank")],
    1,
    &[Index::new("by_rank", &[1, 0])],
);
pub(crate) static SCHEMA: Schema = Schema::new(1, &[&NOTES]);

pub(crate) fn shop() -> WorkspaceId {
    WorkspaceId::new("shop").unwrap()
}

pub(crate) fn scratch() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("relay.db");
    (folder, path)
}

pub(crate) fn open(path: &Path) -> SqliteStore {
    open_with(path, &SqliteOptions::new())
}

pub(crate) fn open_with(path: &Path, options: &SqliteOptions) -> SqliteStore {
    let store = options.open(path).unwrap();
    block_on(store.prepare(&SCHEMA)).unwrap();
    store
}

pub(crate) fn note(id: &str, rank: i64, body: &str) -> Changes {
    static NEXT: AtomicI64 = AtomicI64::new(1);
    let row = Row { cells: vec![id.into(), rank.into()], body: body.into() };
    Changes::Update {
        revision: Revision(NEXT.fetch_add(1, Ordering::Relaxed)),
        head: Head { due_at: Some(Timestamp::from_millis(5)), body: "{}".into() },
        writes: vec![Write::Put(&NOTES, row)],
    }
}

pub(crate) fn commit(store: &SqliteStore, changes: Changes) {
    block_on(async { store.begin(&shop(), Access::Write).await.unwrap().commit(changes).await })
        .unwrap();
}

pub(crate) fn revision(store: &SqliteStore) -> Revision {
    block_on(store.begin(&shop(), Access::Read)).unwrap().revision()
}

pub(crate) fn load(store: &SqliteStore, read: Read) -> Vec<Row> {
    let mut transaction = block_on(store.begin(&shop(), Access::Read)).unwrap();
    block_on(transaction.load(&[read])).unwrap().remove(0)
}

pub(crate) fn all(store: &SqliteStore) -> Vec<Row> {
    load(store, Read::scan(&NOTES, &NOTES.key, vec![], 100_000))
}

pub(crate) fn log_bytes(path: &Path) -> u64 {
    path.with_extension("db-wal").metadata().unwrap().len()
}
