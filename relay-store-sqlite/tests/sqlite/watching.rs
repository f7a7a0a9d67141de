//! Waiting for a change.

use std::time::Duration;

use futures_lite::future::{block_on, poll_once};
use relay_core::port::{Access, Changes, Revision, Store, WorkspaceId};
use relay_store_sqlite::{Durability, SqliteOptions};

use crate::notes::*;

#[test]
fn a_commit_in_this_process_wakes_a_waiter_without_a_poll() {
    let (_folder, path) = scratch();
    let store = open_with(&path, &SqliteOptions::new().poll_interval(Duration::MAX));
    let shop = shop();
    for writer in [store.clone(), open(&path)] {
        let mut changed = store.changed(&shop, revision(&store));
        assert!(block_on(poll_once(&mut changed)).is_none());
        commit(&writer, note("a", 1, "{}"));
        assert_eq!(block_on(poll_once(changed)), Some(Ok(())));
    }
}

#[test]
fn a_commit_by_another_program_is_found_by_polling() {
    let (_folder, path) = scratch();
    let store = open_with(&path, &SqliteOptions::new().poll_interval(Duration::from_millis(25)));
    let shop = shop();
    commit(&store, note("a", 1, "{}"));
    let outside = rusqlite::Connection::open(&path).unwrap();
    // The pauses let the poller stop, so that each round must start it again.
    for _ in 0..3 {
        let mut changed = store.changed(&shop, revision(&store));
        assert!(block_on(poll_once(&mut changed)).is_none());
        outside.execute("UPDATE workspaces SET revision = revision + 1", []).unwrap();
        block_on(changed).unwrap();
        std::thread::sleep(Duration::from_millis(60));
    }
}

#[test]
fn the_log_stays_bounded_beside_an_idle_waiter() {
    let (_folder, path) = scratch();
    let watcher = open(&path);
    let quiet = WorkspaceId::new("quiet").unwrap();
    let mut changed = watcher.changed(&quiet, revision(&watcher));
    assert!(block_on(poll_once(&mut changed)).is_none());
    let writer = open_with(&path, &SqliteOptions::new().durability(Durability::ProcessCrash));
    for round in 0..2000 {
        commit(&writer, note("a", round, &(round % 10).to_string().repeat(30_000)));
    }
    assert!(log_bytes(&path) < 20 << 20, "of 80 MB written, {} remain", log_bytes(&path));
    assert!(block_on(poll_once(changed)).is_none());
}

#[test]
#[cfg(target_os = "linux")]
fn a_signal_wakes_a_waiter_that_would_never_poll() {
    let (_folder, path) = scratch();
    let store = open_with(&path, &SqliteOptions::new().poll_interval(Duration::MAX));
    let shop = shop();
    commit(&store, note("a", 1, "{}"));
    let outside = rusqlite::Connection::open(&path).unwrap();
    let elsewhere = WorkspaceId::new("elsewhere").unwrap();
    for round in 1..40 {
        let mut changed = store.changed(&shop, revision(&store));
        assert!(block_on(poll_once(&mut changed)).is_none());
        let move_on = "UPDATE workspaces SET revision = revision + 1 WHERE workspace = 'shop'";
        outside.execute(move_on, []).unwrap();
        // This commit wakes only its own workspace in this process, and signals to everyone.
        let other = block_on(store.begin(&elsewhere, Access::Write)).unwrap();
        block_on(other.commit(Changes::Purge { revision: Revision(round) })).unwrap();
        block_on(changed).unwrap();
    }
}
