//! A relay in an application's own file.

use std::path::{Path, PathBuf};

use relay_core::{AddJob, ListJobs, blocking::Relay};
use relay_store_sqlite::{SqliteOptions, SqliteStore, rusqlite::Connection};

fn application(folder: &Path) -> (PathBuf, Connection) {
    let path = folder.join("app.db");
    let own = Connection::open(&path).unwrap();
    let sql = "PRAGMA user_version = 41; PRAGMA application_id = 7;
               CREATE TABLE jobs (workspace TEXT); INSERT INTO jobs VALUES ('shop');
               CREATE TABLE taken_jobs (workspace TEXT)";
    own.execute_batch(sql).unwrap();
    (path, own)
}

fn under(prefix: &str, path: &Path) -> relay_core::blocking::Workspace {
    Relay::new(SqliteOptions::new().table_prefix(prefix).open(path).unwrap())
        .workspace("shop")
        .unwrap()
}

#[test]
fn the_applications_tables_and_versions_are_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let (path, own) = application(folder.path());
    let team = under("relay_", &path);
    team.call(AddJob::new("Work")).unwrap();
    assert_eq!(team.doctor().unwrap().problems, []);
    team.delete().unwrap();
    let number = |sql: &str| own.query_row(sql, [], |row| row.get::<_, i64>(0)).unwrap();
    let found = [
        "PRAGMA user_version",
        "PRAGMA application_id",
        "SELECT count(*) FROM jobs",
        "SELECT count(*) FROM relay_jobs",
    ];
    assert_eq!(found.map(number), [41, 7, 1, 0]);
    assert!(number("SELECT format FROM relay_store") >= 3);
}

#[test]
fn a_file_with_one_relay_opens_with_no_prefix_given() {
    let folder = tempfile::tempdir().unwrap();
    let (path, _own) = application(folder.path());
    assert!(SqliteStore::open(&path).is_err());
    under("relay_", &path).call(AddJob::new("Work")).unwrap();
    assert_eq!(under("", &path).call(ListJobs::new()).unwrap().jobs.len(), 1);
}

#[test]
fn a_relay_leaves_alone_another_whose_prefix_starts_with_its_own() {
    let folder = tempfile::tempdir().unwrap();
    let (path, _own) = application(folder.path());
    let [short, long] = ["a_", "a_b_"].map(|prefix| under(prefix, &path));
    for team in [&short, &long] {
        team.call(AddJob::new("Work")).unwrap();
    }
    short.delete().unwrap();
    assert_eq!(under("a_b_", &path).call(ListJobs::new()).unwrap().jobs.len(), 1);
}

#[test]
fn a_prefix_that_is_no_name_or_gives_one_that_is_taken_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let (path, _own) = application(folder.path());
    assert!(SqliteOptions::new().table_prefix("a\"; DROP TABLE jobs; --").open(&path).is_err());
    assert!(under("taken_", &path).call(AddJob::new("Work")).is_err());
}

#[test]
fn a_restore_does_not_replace_the_applications_file() {
    let folder = tempfile::tempdir().unwrap();
    let (path, _own) = application(folder.path());
    under("relay_", &path).call(AddJob::new("Work")).unwrap();
    let other = SqliteStore::open(folder.path().join("other.db")).unwrap();
    Relay::new(other.clone()).workspace("shop").unwrap().call(AddJob::new("Other")).unwrap();
    other.backup(folder.path().join("backup.db")).unwrap();
    let refusal = SqliteStore::restore(folder.path().join("backup.db"), &path).unwrap_err();
    assert!(refusal.message().contains("application's file"), "{refusal}");
}

#[test]
fn it_conforms_there_too() {
    relay_core::conformance::run(|| {
        let folder = tempfile::tempdir().unwrap();
        application(folder.path());
        move || {
            SqliteOptions::new().table_prefix("relay_").open(folder.path().join("app.db")).unwrap()
        }
    })
    .unwrap();
}
