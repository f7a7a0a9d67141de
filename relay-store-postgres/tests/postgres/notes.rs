//! A small schema, and a store that has it.

use std::sync::atomic::{AtomicI64, Ordering};

use relay_core::port::*;
use relay_store_postgres::{PostgresOptions, PostgresStore};

pub(crate) static NOTES: Table = Table::new(
    "notes",
    &[Column::text("id"), Column::text("owner"), Column::int("rank")],
    1,
    &[Index::new("by_owner", &[1, 0]), Index::new("by_rank", &[1, 2, 0])],
);
pub(crate) static SCHEMA: Schema = Schema::new(1, &[&NOTES]);

pub(crate) fn shop() -> WorkspaceId {
    WorkspaceId::new("shop").unwrap()
}

pub(crate) fn open(url: &str) -> PostgresStore {
    open_with(url, &PostgresOptions::new())
}

pub(crate) fn open_with(url: &str, options: &PostgresOptions) -> PostgresStore {
    let store = options.open(url).unwrap();
    block_on(store.prepare(&SCHEMA)).unwrap();
    store
}

pub(crate) fn update(writes: Vec<Write>) -> Changes {
    static NEXT: AtomicI64 = AtomicI64::new(1);
    let revision = Revision(NEXT.fetch_add(1, Ordering::Relaxed));
    Changes::Update { revision, head: Head { due_at: None, body: "{}".into() }, writes }
}

pub(crate) fn put(id: &str, body: &str) -> Write {
    Write::Put(&NOTES, Row { cells: vec![id.into(), "ann".into(), 1.into()], body: body.into() })
}

pub(crate) fn note(id: &str, body: &str) -> Changes {
    update(vec![put(id, body)])
}

pub(crate) fn begin(store: &PostgresStore, access: Access) -> Box<dyn Transaction> {
    block_on(store.begin(&shop(), access)).unwrap()
}

pub(crate) fn try_commit(store: &PostgresStore, changes: Changes) -> Result<(), CommitError> {
    let transaction = block_on(store.begin(&shop(), Access::Write));
    block_on(transaction.map_err(CommitError::NotApplied)?.commit(changes))
}

pub(crate) fn commit(store: &PostgresStore, changes: Changes) {
    try_commit(store, changes).unwrap();
}

/// Read under the lock, so that any commit in flight has ended.
pub(crate) fn ids(store: &PostgresStore) -> Vec<String> {
    let all = [Read::scan(&NOTES, &NOTES.key, vec![], 100)];
    let rows = block_on(begin(store, Access::Write).load(&all)).unwrap().concat();
    rows.iter().map(|row| row.cells[0].to_string()).collect()
}

pub(crate) fn until(mut holds: impl FnMut() -> bool) {
    for _ in 0..6000 {
        if holds() {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    panic!("waited a minute in vain");
}
