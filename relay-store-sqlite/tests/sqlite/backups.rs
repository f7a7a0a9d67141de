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

fn column(path: &Path, sql: &str) -> Vec<String> {
    let connection = rusqlite::Connection::open(path).unwrap();
    let mut statement = connection.prepare(sql).unwrap();
    statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

#[test]
fn all_that_is_confirmed_during_restores_is_in_the_store_or_in_a_file_that_was_kept() {
    let (_folder, path) = scratch();
    let me = writer(&path, "First");
    let host = rusqlite::Connection::open(&path).unwrap();
    host.execute_batch("CREATE TABLE app (text TEXT)").unwrap();
    let backup = back_up(&path);
    let is_done = &AtomicBool::new(false);
    let until_done = |write: &mut dyn FnMut(&str), name: &str| {
        let texts = (0..).map(|nth| format!("{name} {nth}")).take_while(|_| !is_done.load(SeqCst));
        texts.inspect(|text| write(text)).collect::<Vec<_>>()
    };
    let (confirmed, kept) = thread::scope(|scope| {
        let sent =
            scope.spawn(|| until_done(&mut |it| drop(me.call(Post::note(it)).unwrap()), "a"));
        let own = scope.spawn(move || {
            let mut insert = |text: &str| {
                host.execute("INSERT INTO app VALUES (?)", [text]).unwrap();
                thread::sleep(std::time::Duration::from_millis(2));
            };
            until_done(&mut insert, "host")
        });
        let restore = |()| SqliteStore::restore(&backup, &path).unwrap().unwrap();
        let kept = scope.spawn(move || [(); 3].map(restore)).join();
        is_done.store(true, SeqCst);
        ([sent.join().unwrap(), own.join().unwrap()].concat(), kept.unwrap())
    });
    let all = "SELECT body ->> 'text' FROM messages UNION SELECT text FROM app";
    let found: Vec<_> = kept.iter().chain([&path]).flat_map(|file| column(file, all)).collect();
    assert!(confirmed.len() > 3 && confirmed.iter().all(|text| found.contains(text)));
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
fn no_restore_writes_over_what_an_earlier_one_kept() {
    let (_folder, path) = scratch();
    let me = writer(&path, "Monday");
    let backup = back_up(&path);
    me.call(Post::note("A week of work")).unwrap();
    let kept = SqliteStore::restore(&backup, &path).unwrap().unwrap();
    SqliteStore::restore(path.with_file_name("mistyped.db"), &path).unwrap_err();
    assert_ne!(SqliteStore::restore(&backup, &path).unwrap().unwrap(), kept);
    SqliteStore::restore(kept, &path).unwrap();
    assert_eq!(texts(&path), ["Monday", "A week of work"]);
}

#[test]
fn a_restore_leaves_alone_a_workspace_that_the_backup_lacks() {
    let (_folder, path) = scratch();
    writer(&path, "Monday");
    let backup = back_up(&path);
    let blog = Relay::new(SqliteStore::open(&path).unwrap()).workspace("blog").unwrap();
    let sent = blog.open(Open::new("test", "me")).unwrap().call(Post::note("Mine")).unwrap();
    SqliteStore::restore(&backup, &path).unwrap();
    blog.call(relay_core::ReadMessage::new(sent.message_id)).unwrap();
    assert_eq!(blog.doctor().unwrap().problems, []);
}

#[test]
fn a_restore_of_the_whole_file_does_not_bring_back_a_revoked_member() {
    let (_folder, path) = scratch();
    let bea = team(&path).call(relay_core::Enrol::new("Bea").tokens(true)).unwrap();
    let backup = back_up(&path);
    team(&path).call(relay_core::Revoke::new(bea.member.id)).unwrap();
    SqliteStore::restore(&backup, &path).unwrap();
    let refusal =
        team(&path).with_token(bea.agent_token.unwrap()).call(relay_core::Identify::new());
    assert_eq!(refusal.unwrap_err().code(), ErrorCode::Unauthenticated);
}

#[test]
fn a_store_with_damaged_pages_is_restored_and_kept_as_it_was() {
    let (_folder, path) = scratch();
    writer(&path, "Before");
    let backup = back_up(&path);
    writer(&path, "Only here");
    let page: usize =
        column(&path, "SELECT '' || rootpage FROM sqlite_master WHERE name = 'members'")[0]
            .parse()
            .unwrap();
    let mut bytes = fs::read(&path).unwrap();
    bytes[(page - 1) * 2_048..][..2_048].fill(7);
    fs::write(&path, bytes).unwrap();
    let kept = SqliteStore::restore(&backup, &path).unwrap().unwrap();
    assert_eq!(texts(&path), ["Before"]);
    assert_eq!(column(&kept, "SELECT body ->> 'text' FROM messages"), ["Before", "Only here"]);
}

#[test]
fn a_backup_gives_way_only_to_one_that_has_all_that_it_had() {
    let (_folder, path) = scratch();
    let backup = path.with_file_name("nightly.db");
    let back_up = || SqliteStore::open(&path).unwrap().backup(&backup).unwrap();
    for text in ["Monday", "Tuesday"] {
        writer(&path, text);
        assert_eq!([back_up(), back_up()], [None, None]);
    }
    fs::remove_file(&path).unwrap();
    (0..9).for_each(|_| drop(writer(&path, "In a store that an agent made afresh")));
    SqliteStore::restore(back_up().unwrap(), &path).unwrap();
    assert_eq!(texts(&path), ["Monday", "Tuesday"]);
}

#[test]
fn a_backup_is_refused_while_another_writes_that_file_and_clears_up_after_a_dead_one() {
    let (folder, path) = scratch();
    writer(&path, "Kept");
    let draft = folder.path().join("backup.db-partial");
    fs::create_dir(&draft).unwrap();
    fs::write(draft.join("backup.db"), "half written").unwrap();
    let other = fs::File::create(draft.join("lock")).unwrap();
    other.lock().unwrap();
    let refusal = SqliteStore::open(&path).unwrap().backup(folder.path().join("backup.db"));
    assert!(refusal.unwrap_err().to_string().contains("another backup"));
    assert_eq!(fs::read(draft.join("backup.db")).unwrap(), b"half written");
    other.unlock().unwrap();
    SqliteStore::restore(back_up(&path), &path).unwrap();
    assert!(!draft.exists());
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

#[test]
fn a_bad_page_costs_a_restore_only_the_workspace_that_is_on_it() {
    let (_folder, path) = scratch();
    writer(&path, "Before");
    let backup = back_up(&path);
    let relay = Relay::new(SqliteStore::open(&path).unwrap());
    for (id, text) in [("sound", "Short".to_owned()), ("torn", "Long ".repeat(1_500))] {
        let me = relay.workspace(id).unwrap().open(Open::new("test", "me")).unwrap();
        me.call(Post::note(text)).unwrap();
    }
    drop(relay);
    rusqlite::Connection::open(&path)
        .unwrap()
        .execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")
        .unwrap();
    let overflow =
        "SELECT '' || pageno FROM dbstat WHERE name = 'messages' AND pagetype = 'overflow'";
    let page: usize = column(&path, overflow)[0].parse().unwrap();
    let mut bytes = fs::read(&path).unwrap();
    bytes[(page - 1) * 2_048..][..2_048].fill(7);
    fs::write(&path, bytes).unwrap();
    SqliteStore::restore(&backup, &path).unwrap();
    assert_eq!(column(&path, "SELECT workspace FROM workspaces ORDER BY 1"), ["shop", "sound"]);
}

#[test]
fn a_file_that_has_a_drafts_name_is_named_and_kept() {
    let (folder, path) = scratch();
    writer(&path, "Kept");
    let mine = folder.path().join("backup.db-partial");
    fs::write(&mine, "mine").unwrap();
    let refusal = SqliteStore::open(&path).unwrap().backup(folder.path().join("backup.db"));
    assert!(refusal.unwrap_err().to_string().contains("backup.db-partial"));
    assert_eq!(fs::read(mine).unwrap(), b"mine");
}

#[test]
fn a_restore_does_not_move_an_applications_file_that_is_damaged() {
    let (_folder, path) = scratch();
    writer(&path, "Kept");
    let backup = back_up(&path);
    fs::write(&path, "torn").unwrap();
    let shared = relay_store_sqlite::SqliteOptions::new().table_prefix("relay_");
    assert_eq!(shared.restore(backup, &path).unwrap_err().code(), ErrorCode::IncompatibleStore);
    assert_eq!(fs::read(path).unwrap(), b"torn");
}
