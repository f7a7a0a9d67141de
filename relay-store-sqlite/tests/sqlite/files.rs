//! Which files are opened, and what happens to those that are not.

use std::{collections::BTreeMap, fs, path::Path};

use relay_core::port::*;
use relay_store_sqlite::{SqliteOptions, SqliteStore};
use rusqlite::{Connection, config::DbConfig};

use crate::notes::*;

/// Every file but the log's index, which any reader rebuilds.
fn contents(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.map(|path| (path.display().to_string(), fs::read(path).unwrap()));
    files.filter(|(name, _)| !name.ends_with("-shm")).collect()
}

fn refusal(path: &Path) -> StoreError {
    let before = contents(path.parent().unwrap());
    let error = SqliteStore::open(path).and_then(|it| block_on(it.prepare(&SCHEMA))).unwrap_err();
    assert!(before == contents(path.parent().unwrap()), "changed by: {error}");
    error
}

/// Runs SQL as a program that dies before it can checkpoint.
fn run_and_abandon(path: &Path, sql: &str) {
    let connection = Connection::open(path).unwrap();
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).unwrap();
    connection.execute_batch(sql).unwrap();
}

#[test]
fn a_file_that_is_no_database_is_refused_and_left_alone() {
    for content in ["\n".to_owned(), "hello".into(), "a long letter\n".repeat(999)] {
        let (_folder, path) = scratch();
        fs::write(&path, content).unwrap();
        let StoreError::Incompatible(text) = refusal(&path) else { panic!("the wrong kind") };
        assert!(text.contains("relay.db is not a SQLite database"), "{text}");
    }
}

#[test]
fn another_programs_database_is_refused_and_left_alone() {
    let wal = "PRAGMA journal_mode = WAL; CREATE TABLE mine (x)";
    for sql in
        ["CREATE TABLE mine (x)", "PRAGMA application_id = 7", "PRAGMA user_version = 3", wal]
    {
        let (_folder, path) = scratch();
        Connection::open(&path).unwrap().execute_batch(sql).unwrap();
        assert!(refusal(&path).to_string().contains("another program's database"), "{sql}");
    }
    let (_folder, path) = scratch();
    run_and_abandon(&path, wal);
    assert!(refusal(&path).to_string().contains("another program's database"));
}

#[test]
fn a_newer_format_is_refused_and_left_alone_even_with_a_log_to_fold_in() {
    let (_folder, path) = scratch();
    block_on(open(&path).prepare(&Schema::new(2, SCHEMA.tables))).unwrap();
    assert_eq!(refusal(&path), StoreError::newer_format(2, 1));
    run_and_abandon(&path, "PRAGMA user_version = 3");
    assert_eq!(refusal(&path), StoreError::newer_format(3, 1));
}

#[test]
fn a_truncated_store_is_reported_as_damaged() {
    let (_folder, path) = scratch();
    commit(&open(&path), note("a", 1, "{}"));
    fs::File::options().write(true).open(&path).unwrap().set_len(5000).unwrap();
    assert!(matches!(refusal(&path), StoreError::Corrupt(_)));
}

#[test]
fn a_path_that_cannot_be_a_store_is_explained() {
    let (folder, path) = scratch();
    let error = |path: &Path| SqliteStore::open(path).unwrap_err().to_string();
    assert!(error(&folder.path().join("no/relay.db")).contains("its folder does not exist"));
    assert!(error(folder.path()).contains("is a folder"));
    assert!(error(Path::new("")).contains("path is empty"));
    let absent = SqliteOptions::new().create(false).open(path).unwrap_err();
    assert!(absent.to_string().contains("there is no store at"));
    assert!(contents(folder.path()).is_empty());
}

#[test]
#[cfg(unix)]
fn every_file_is_private_and_a_closed_store_is_whole_in_one() {
    use std::os::unix::fs::PermissionsExt;
    let (folder, path) = scratch();
    let store = open(&path);
    commit(&store, note("a", 1, "{}"));
    let modes = fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().metadata());
    let modes: Vec<_> = modes.map(|found| found.unwrap().permissions().mode() & 0o777).collect();
    assert_eq!(modes, [0o600; 5]);
    drop(store);
    let (_elsewhere, copy) = scratch();
    fs::copy(&path, &copy).unwrap();
    assert_eq!(all(&open(&copy)).len(), 1);
}

#[test]
fn opening_and_reading_a_complete_store_writes_nothing() {
    let (folder, path) = scratch();
    commit(&open(&path), note("a", 1, "{}"));
    let before = contents(folder.path());
    assert_eq!(all(&open(&path)).len(), 1);
    assert!(before == contents(folder.path()));
}

#[test]
fn a_backup_made_with_vacuum_goes_back_to_write_ahead_logging() {
    let (_folder, path) = scratch();
    let (_elsewhere, copy) = scratch();
    commit(&open(&path), note("a", 1, "{}"));
    Connection::open(&path).unwrap().execute("VACUUM INTO ?", [copy.to_str()]).unwrap();
    let restored = open(&copy);
    commit(&restored, note("b", 2, "{}"));
    assert!(log_bytes(&copy) > 0);
    assert_eq!(all(&restored).len(), 2);
}

#[test]
fn a_commit_that_changes_no_indexed_value_writes_no_index_page() {
    let (_folder, path) = scratch();
    let store = open(&path);
    commit(&store, note("a", 1, "{}"));
    let pages = |changes| {
        let before = log_bytes(&path);
        commit(&store, changes);
        (log_bytes(&path) - before) / 2048
    };
    assert_eq!(pages(note("a", 1, "[1]")), 2);
    assert_eq!(pages(note("a", 2, "[2]")), 3);
}

#[test]
fn a_purge_spares_a_table_that_the_user_added() {
    let (_folder, path) = scratch();
    let store = open(&path);
    commit(&store, note("a", 1, "{}"));
    let outside = Connection::open(&path).unwrap();
    outside.execute_batch("CREATE TABLE mine AS SELECT * FROM notes").unwrap();
    commit(&store, Changes::Purge { revision: Revision(-1) });
    assert!(all(&store).is_empty());
    assert_eq!(outside.query_row("SELECT count(*) FROM mine", [], |row| row.get(0)), Ok(1));
}

#[test]
fn deleted_text_does_not_stay_in_the_file() {
    let (_folder, path) = scratch();
    let holds_text = || fs::read(&path).unwrap().windows(7).any(|bytes| bytes == b"private");
    commit(&open(&path), note("a", 1, &"private ".repeat(5_000)));
    assert!(holds_text());
    commit(&open(&path), Changes::Purge { revision: Revision(-1) });
    assert!(!holds_text());
}
