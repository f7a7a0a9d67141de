//! Backing up, restoring, and files that go from under a store.

use std::{
    fs,
    path::Path,
    sync::atomic::{AtomicBool, Ordering::SeqCst},
    thread,
};

use relay_core::{
    ErrorCode, Open, Post, SearchMessages,
    blocking::{Relay, SessionClient, Workspace},
    port::StoreError,
};
use relay_store_sqlite::SqliteStore;

use crate::notes::scratch;

fn team(path: &Path) -> Workspace {
    Relay::new(SqliteStore::open(path).unwrap()).workspace("shop").unwrap()
}

fn writer(path: &Path, first: &str) -> SessionClient {
    let me = team(path).open(Open::new("test", "me")).unwrap();
    me.call(Post::note(first)).unwrap();
    me
}

fn texts(path: &Path) -> Vec<String> {
    let team = team(path);
    assert_eq!(team.doctor().unwrap().problems, []);
    let found = team.call(SearchMessages::new().limit(100)).unwrap().messages;
    found.into_iter().rev().map(|message| message.excerpt).collect()
}

fn back_up(path: &Path) -> std::path::PathBuf {
    let backup = path.with_file_name("backup.db");
    SqliteStore::open(path).unwrap().backup(&backup).unwrap();
    backup
}

#[test]
fn backups_and_restores_beside_a_busy_writer_leave_a_sound_store() {
    let (_folder, path) = scratch();
    let me = writer(&path, "First");
    let is_done = AtomicBool::new(false);
    let outcome = thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(SeqCst) {
                me.call(Post::note("Busy")).unwrap();
            }
        });
        let rounds = scope.spawn(|| {
            for _ in 0..3 {
                SqliteStore::restore(back_up(&path), &path).unwrap();
            }
        });
        let outcome = rounds.join();
        is_done.store(true, SeqCst);
        outcome
    });
    outcome.unwrap();
    assert_eq!(team(&path).doctor().unwrap().problems, []);
    let outside = rusqlite::Connection::open(&path).unwrap();
    assert_eq!(
        outside.query_row("PRAGMA integrity_check", [], |row| row.get(0)),
        Ok("ok".to_owned())
    );
}

#[test]
fn a_running_process_goes_on_from_the_restored_state_and_the_backup_is_unchanged() {
    let (folder, path) = scratch();
    let me = writer(&path, "Before");
    let backup = back_up(&path);
    let bytes = fs::read(&backup).unwrap();
    me.call(Post::note("Undone")).unwrap();
    SqliteStore::restore(&backup, &path).unwrap();
    me.call(Post::note("After")).unwrap();
    assert_eq!(texts(&path), ["Before", "After"]);
    assert_eq!(fs::read(&backup).unwrap(), bytes);
    let names = fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().file_name());
    assert_eq!(names.filter(|name| !name.to_str().unwrap().starts_with("relay.db")).count(), 1);
}

#[test]
fn a_store_that_is_missing_or_wrecked_is_restored_whatever_log_lies_beside_it() {
    for wreck in [None, Some(vec![7_u8; 8_192])] {
        let (_folder, path) = scratch();
        let me = writer(&path, "Before");
        let backup = back_up(&path);
        me.call(Post::note("Only in the log")).unwrap();
        let log = path.with_extension("db-wal");
        let stale = fs::read(&log).unwrap();
        drop(me);
        fs::remove_file(&path).unwrap();
        match wreck {
            Some(bytes) => fs::write(&path, bytes).unwrap(),
            None => fs::write(&log, stale).unwrap(),
        }
        SqliteStore::restore(&backup, &path).unwrap();
        assert_eq!(texts(&path), ["Before"]);
    }
}

#[test]
fn a_backup_that_is_damaged_or_is_none_changes_nothing() {
    let (_folder, path) = scratch();
    writer(&path, "Kept");
    let backup = back_up(&path);
    let whole = fs::read(&backup).unwrap();
    for bytes in [&whole[..whole.len() / 2], b"not a database", b""] {
        fs::write(&backup, bytes).unwrap();
        SqliteStore::restore(&backup, &path).unwrap_err();
    }
    SqliteStore::restore(path.with_file_name("missing.db"), &path).unwrap_err();
    assert_eq!(texts(&path), ["Kept"]);
}

#[test]
fn a_backup_replaces_only_a_backup_and_a_restore_only_a_store() {
    let (_folder, path) = scratch();
    writer(&path, "Kept");
    let backup = [back_up(&path), back_up(&path)][1].clone();
    let notes = path.with_file_name("notes.txt");
    fs::write(&notes, "mine").unwrap();
    for other in [&notes, &path] {
        let refusal = SqliteStore::open(&path).unwrap().backup(other).unwrap_err();
        assert!(matches!(refusal, StoreError::Incompatible(text) if text.contains("not a backup")));
    }
    SqliteStore::restore(backup, &notes).unwrap_err();
    assert_eq!(fs::read_to_string(notes).unwrap(), "mine");
    assert_eq!(texts(&path), ["Kept"]);
}

#[test]
#[cfg(unix)]
fn a_process_whose_files_have_gone_confirms_no_write() {
    let ways: [fn(&Path); 3] = [
        |path| fs::remove_file(path).unwrap(),
        |path| fs::rename(back_up(path), path).unwrap(),
        |path| fs::remove_file(path.with_extension("db-wal")).unwrap(),
    ];
    for lose in ways {
        let (_folder, path) = scratch();
        let me = writer(&path, "Before");
        lose(&path);
        me.call(Post::note("Lost")).unwrap_err();
        let error = me.call(Post::note("Lost")).unwrap_err();
        assert!(
            error.code() == ErrorCode::IncompatibleStore && error.message().contains("deleted")
        );
    }
}

#[test]
fn a_backup_is_restored_over_a_store_with_pages_of_another_size() {
    let folder = tempfile::tempdir().unwrap();
    let [small, large, backup] =
        ["small.db", "large.db", "backup.db"].map(|name| folder.path().join(name));
    rusqlite::Connection::open(&large).unwrap().execute_batch("PRAGMA journal_mode = WAL").unwrap();
    let page_size = |path| {
        let connection = rusqlite::Connection::open(path).unwrap();
        connection.query_row("PRAGMA page_size", [], |row| row.get::<_, i64>(0)).unwrap()
    };
    for (from, to) in [(&small, &large), (&large, &small)] {
        let [source, target] = [from, to].map(|path| SqliteStore::open(path).unwrap());
        let [there, here] = [&source, &target].map(|store| {
            relay_core::blocking::Relay::new(store.clone()).workspace("shop").unwrap()
        });
        here.open(relay_core::Open::new("test", "replaced")).unwrap();
        let me = there.open(relay_core::Open::new("test", "kept")).unwrap();
        let sent = me.call(relay_core::Post::note("Kept")).unwrap();
        source.backup(&backup).unwrap();
        SqliteStore::restore(&backup, to).unwrap();
        assert_eq!(
            here.call(relay_core::ReadMessage::new(sent.message_id)).unwrap().message.text,
            "Kept"
        );
    }
    assert_eq!([page_size(&small), page_size(&large)], [2_048, 4_096]);
}
