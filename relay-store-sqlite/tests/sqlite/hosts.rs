//! A host that uses the file itself. SQLite's own locks, which these connections take, are to the
//! store what another copy of SQLite's would be.
#![cfg(unix)]

use std::{fs, path::Path, process::Command};

use relay_core::{
    Open, Post,
    blocking::Relay,
    port::{Access, Store, block_on},
};
use relay_store_sqlite::SqliteStore;
use rusqlite::Connection;

use crate::notes::{open, scratch, shop};

const OTHER_PROCESS: &str = "RELAY_TEST_OTHER_PROCESS";

/// Whether another process can take the write lock. It then closes the file, as the last user would.
fn another_process_can_write(path: &Path) -> bool {
    let mut test = Command::new(std::env::current_exe().unwrap());
    let test = test.args(["--exact", "hosts::other_process", "--ignored"]).env(OTHER_PROCESS, path);
    test.output().unwrap().status.success()
}

#[test]
#[ignore = "run by the other tests"]
fn other_process() {
    let Some(path) = std::env::var_os(OTHER_PROCESS) else { return };
    let connection = Connection::open(path).unwrap();
    connection.execute_batch("PRAGMA busy_timeout = 0; BEGIN IMMEDIATE; COMMIT").unwrap();
}

#[test]
fn a_copy_of_the_folder_drops_none_of_the_stores_locks() {
    let (folder, path) = scratch();
    let store = open(&path);
    let writing = block_on(store.begin(&shop(), Access::Write)).unwrap();
    for file in fs::read_dir(folder.path()).unwrap() {
        fs::read(file.unwrap().path()).unwrap();
    }
    assert!(!another_process_can_write(&path));
    drop(writing);
    assert!(another_process_can_write(&path));
    assert!(path.with_extension("db-wal").exists());
}

#[test]
fn closing_the_store_drops_none_of_the_hosts_locks() {
    let (_folder, path) = scratch();
    let store = open(&path);
    let host = Connection::open(&path).unwrap();
    host.execute_batch("BEGIN IMMEDIATE").unwrap();
    drop(store);
    drop(open(&path));
    assert!(!another_process_can_write(&path));
}

#[test]
fn the_host_and_the_store_never_write_at_once() {
    let (_folder, path) = scratch();
    let store = open(&path);
    let host = Connection::open(&path).unwrap();
    let _writing = block_on(store.begin(&shop(), Access::Write)).unwrap();
    host.execute_batch("PRAGMA busy_timeout = 0; BEGIN IMMEDIATE").unwrap_err();
}

#[test]
#[cfg(target_os = "linux")]
fn no_descriptor_is_kept_once_the_file_is_free() {
    let (folder, path) = scratch();
    let open_files = || {
        let all = fs::read_dir("/proc/self/fd").unwrap().flatten();
        let targets = all.filter_map(|it| fs::read_link(it.path()).ok());
        targets.filter(|it| it.starts_with(folder.path())).count()
    };
    let holder = open(&path);
    drop(open(&path));
    let with_one_parked = open_files();
    (0..20).for_each(|_| drop(open(&path)));
    assert_eq!(open_files(), with_one_parked);
    drop(holder);
    assert_eq!(open_files(), 0);
}

#[test]
fn a_damaged_index_is_found_though_every_record_can_be_read() {
    let (_folder, path) = scratch();
    let store = SqliteStore::open(&path).unwrap();
    let team = Relay::new(store.clone()).workspace("shop").unwrap();
    team.open(Open::new("test", "me")).unwrap().call(Post::note("Hello")).unwrap();
    assert_eq!(store.damage().unwrap(), [""; 0]);
    let lose_an_index = "PRAGMA writable_schema = ON; \
        DELETE FROM sqlite_master WHERE name = 'sessions.by_group'";
    Connection::open(&path).unwrap().execute_batch(lose_an_index).unwrap();
    assert!(store.damage().unwrap()[0].contains("never used"));
}
