//! A store whose files and folder may only be read, as from a sandbox.

#![cfg(target_os = "linux")]

use std::{fs, os::unix::fs::PermissionsExt, path::Path};

use relay_core::port::*;
use rusqlite::{Connection, config::DbConfig};

use crate::notes::*;

/// Runs `read` with no right to write anything beside the store.
fn confined<T>(path: &Path, read: impl FnOnce() -> T) -> T {
    #[expect(
        unsafe_code,
        reason = "root may write whatever the modes say, and std has no setfsuid"
    )]
    fn set_rights(folder: &Path, file_mode: u32, folder_mode: u32, user: u32) {
        // SAFETY: it takes a number, and changes only this thread. For anyone but root it does nothing.
        unsafe { libc::setfsuid(0) };
        for file in fs::read_dir(folder).unwrap() {
            fs::set_permissions(file.unwrap().path(), fs::Permissions::from_mode(file_mode))
                .unwrap();
        }
        fs::set_permissions(folder, fs::Permissions::from_mode(folder_mode)).unwrap();
        // SAFETY: as above.
        unsafe { libc::setfsuid(user) };
    }
    let folder = path.parent().unwrap();
    set_rights(folder, 0o444, 0o555, 65_534);
    let found = read();
    set_rights(folder, 0o644, 0o755, 0);
    found
}

#[test]
fn it_is_read_when_no_one_has_it_open_and_a_write_is_refused() {
    let (_folder, path) = scratch();
    commit(&open(&path), note("a", 1, "{}"));
    confined(&path, || {
        let reader = open(&path);
        assert_eq!(all(&reader).len(), 1);
        let refusal = block_on(reader.begin(&shop(), Access::Write)).err().unwrap();
        assert!(refusal.to_string().contains("read-only"), "{refusal}");
    });
}

#[test]
fn it_is_read_beside_a_writer_whose_commits_are_only_in_the_log() {
    let (_folder, path) = scratch();
    let writer = open(&path);
    let reader = confined(&path, || open(&path));
    for (count, id) in [(1, "a"), (2, "b")] {
        commit(&writer, note(id, 1, "{}"));
        assert_eq!(confined(&path, || all(&reader).len()), count);
    }
}

#[test]
fn the_log_of_a_writer_that_died_is_read() {
    let (_folder, path) = scratch();
    commit(&open(&path), note("a", 1, "{}"));
    let doomed = Connection::open(&path).unwrap();
    doomed.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).unwrap();
    doomed.execute("UPDATE notes SET body = '[]'", []).unwrap();
    drop(doomed);
    assert_eq!(confined(&path, || all(&open(&path)))[0].body, "[]".into());
}

#[test]
fn a_read_that_a_writer_overtakes_starts_again_and_shows_no_mixture() {
    let (_folder, path) = scratch();
    commit(&open(&path), note("a", 1, "{}"));
    let reader = confined(&path, || open(&path));
    let mut reading = confined(&path, || block_on(reader.begin(&shop(), Access::Read)).unwrap());
    let writer = Connection::open(&path).unwrap();
    writer.execute_batch("UPDATE notes SET body = '[]'; PRAGMA wal_checkpoint").unwrap();
    let scan = Read::scan(&NOTES, &NOTES.key, vec![], 10);
    assert_eq!(block_on(reading.load(&[scan])), Err(StoreError::Conflict));
}

#[test]
fn a_waiter_sees_the_commit_of_a_writer_that_has_come_and_gone() {
    let (_folder, path) = scratch();
    commit(&open(&path), note("a", 1, "{}"));
    let reader = confined(&path, || open(&path));
    let seen = confined(&path, || revision(&reader));
    let has_changed = || {
        let poll = async { futures_lite::future::poll_once(reader.changed(&shop(), seen)).await };
        confined(&path, || block_on(poll)).is_some()
    };
    assert!(!has_changed());
    commit(&open(&path), note("b", 1, "{}"));
    assert!(has_changed());
}

#[test]
fn writes_resume_once_they_are_allowed() {
    let (_folder, path) = scratch();
    commit(&open(&path), note("a", 1, "{}"));
    let store = confined(&path, || open(&path));
    commit(&store, note("b", 1, "{}"));
    assert_eq!(all(&store).len(), 2);
}
