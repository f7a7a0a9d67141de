//! How writers queue.

use std::{
    sync::{
        Barrier,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    thread,
    time::Duration,
};

use futures_lite::future;
use relay_core::port::*;
use relay_store_sqlite::SqliteOptions;

use crate::notes::*;

fn impatient() -> SqliteOptions {
    SqliteOptions::new().lock_timeout(Duration::from_millis(50))
}

#[test]
fn sixteen_stores_create_and_use_one_new_file_without_an_error() {
    for _ in 0..5 {
        let (_folder, path) = scratch();
        let start = Barrier::new(16);
        thread::scope(|scope| {
            for writer in 0..16 {
                let path = &path;
                let start = &start;
                scope.spawn(move || {
                    start.wait();
                    for at in 0..3 {
                        commit(&open(path), note(&format!("{writer}.{at}"), at, "{}"));
                    }
                });
            }
        });
        assert_eq!(all(&open(&path)).len(), 48);
    }
}

#[test]
fn a_writer_gives_up_in_time_and_its_abandoned_wait_blocks_nobody() {
    let (_folder, path) = scratch();
    let holder = open(&path);
    let waiter = open_with(&path, &impatient());
    let held = block_on(holder.begin(&shop(), Access::Write)).unwrap();
    for _ in 0..2 {
        let error = block_on(waiter.begin(&shop(), Access::Write)).err().unwrap();
        assert!(matches!(&error, StoreError::Unavailable(text) if text.contains("lock timeout")));
    }
    assert!(all(&waiter).is_empty());
    drop(held);
    commit(&holder, note("a", 1, "{}"));
}

#[test]
fn a_writer_that_has_had_its_turn_cannot_overtake_one_that_waits() {
    let (_folder, path) = scratch();
    let greedy = open(&path);
    let patient = open(&path);
    let shop = shop();
    let held = block_on(greedy.begin(&shop, Access::Write)).unwrap();
    let mut next = patient.begin(&shop, Access::Write);
    assert!(future::block_on(future::poll_once(&mut next)).is_none());
    drop(held);
    let mut again = greedy.begin(&shop, Access::Write);
    assert!(future::block_on(future::poll_once(&mut again)).is_none());
    block_on(block_on(next).unwrap().commit(note("a", 1, "{}"))).unwrap();
    assert!(block_on(again).unwrap().head().is_some());
}

#[test]
fn another_programs_lock_is_awaited_without_blocking_the_thread() {
    let (_folder, path) = scratch();
    let store = open(&path);
    let shop = shop();
    let outside = rusqlite::Connection::open(&path).unwrap();
    outside.execute_batch("BEGIN IMMEDIATE").unwrap();
    let refused = block_on(open_with(&path, &impatient()).begin(&shop, Access::Write));
    assert!(matches!(refused, Err(StoreError::Unavailable(_))));
    let mut begin = store.begin(&shop, Access::Write);
    assert!(future::block_on(future::poll_once(&mut begin)).is_none());
    outside.execute_batch("COMMIT").unwrap();
    future::block_on(async { begin.await.unwrap().commit(note("a", 1, "{}")).await }).unwrap();
    assert_eq!(all(&store).len(), 1);
}

#[test]
fn a_call_that_is_no_longer_polled_keeps_the_turn_from_no_one() {
    let (_folder, path) = scratch();
    let [ours, theirs] = [open(&path), open(&path)];
    let shop = shop();
    // Behind its own store's writer, behind another store's, and behind another program's.
    for holder in [&ours, &theirs] {
        let held = block_on(holder.begin(&shop, Access::Write)).unwrap();
        let mut forgotten = ours.begin(&shop, Access::Write);
        assert!(future::block_on(future::poll_once(&mut forgotten)).is_none());
        drop(held);
        commit(&theirs, note("a", 1, "{}"));
        commit(&ours, note("b", 1, "{}"));
        block_on(block_on(forgotten).unwrap().commit(note("c", 1, "{}"))).unwrap();
    }
    let outside = rusqlite::Connection::open(&path).unwrap();
    outside.execute_batch("BEGIN IMMEDIATE").unwrap();
    let mut forgotten = ours.begin(&shop, Access::Write);
    assert!(future::block_on(future::poll_once(&mut forgotten)).is_none());
    outside.execute_batch("COMMIT").unwrap();
    commit(&theirs, note("d", 1, "{}"));
}

#[test]
fn calls_that_queue_behind_a_suspended_writer_share_one_timeout_and_reads_go_on() {
    use relay_core::{Check, ErrorCode, Open, Post, Relay};

    let (_folder, path) = scratch();
    let store = Counting(impatient().open(&path).unwrap(), Default::default());
    let store = std::sync::Arc::new(store);
    let relay = Relay::new(store.clone());
    let me = block_on(relay.workspace("shop").unwrap().open(Open::new("test", "me"))).unwrap();
    let suspended = relay_store_sqlite::SqliteStore::open(&path).unwrap();
    let _held = block_on(suspended.begin(&shop(), Access::Write)).unwrap();

    store.1.store(0, SeqCst);
    let writes = future::zip(me.call(Post::note("First")), me.call(Post::note("Queued")));
    let ((first, queued), read) = future::block_on(future::zip(writes, me.call(Check::new())));
    assert_eq!([first, queued].map(|it| it.unwrap_err().code()), [ErrorCode::Unavailable; 2]);
    assert_eq!((read.unwrap().inbox.pending, store.1.load(SeqCst)), (0, 1));
    assert_eq!(block_on(relay.check_health()).unwrap_err().code(), ErrorCode::Unavailable);
}

/// Counts the waits for the write lock.
struct Counting(relay_store_sqlite::SqliteStore, AtomicUsize);

#[async_trait]
impl Store for Counting {
    async fn prepare(&self, schema: &Schema) -> Result<(), StoreError> {
        self.0.prepare(schema).await
    }

    async fn begin(
        &self,
        id: &WorkspaceId,
        access: Access,
    ) -> Result<Box<dyn Transaction>, StoreError> {
        self.1.fetch_add(usize::from(access == Access::Write), SeqCst);
        self.0.begin(id, access).await
    }

    async fn workspaces(
        &self,
        query: &WorkspaceQuery,
    ) -> Result<Vec<(WorkspaceId, Option<Timestamp>)>, StoreError> {
        self.0.workspaces(query).await
    }

    async fn changed(&self, id: &WorkspaceId, seen: Revision) -> Result<(), StoreError> {
        self.0.changed(id, seen).await
    }
}
