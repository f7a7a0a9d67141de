//! The migration path, exercised by versions that exist only here.
//!
//! Each marks every message's text, so a row that is migrated twice or not at all shows.

use std::sync::{Arc, LazyLock};

use relay_protocol::*;
use serde_json::Value;

use crate::{
    blocking::{Relay, Workspace},
    engine::Engine,
    format::{FORMAT, Format, Loose},
    host::Host,
    port::bridge::Bridge,
};

type RealStore = Arc<dyn relay_core::port::Store>;

/// Enough for several commits of one table.
const MESSAGES: usize = 250;

static FIRST: LazyLock<Format> = LazyLock::new(|| Format::new(&[]));
static SECOND: LazyLock<Format> = LazyLock::new(|| Format::new(&[to_second]));
static THIRD: LazyLock<Format> = LazyLock::new(|| Format::new(&[to_second, to_third]));

fn mark(message: &mut Value, mark: &str) {
    message["text"] = format!("{}{mark}", message["text"].as_str().unwrap()).into();
}

fn to_second(mut loose: Loose) -> Vec<Loose> {
    let table = loose.table.as_str();
    let record = &mut loose.body;
    match table {
        "messages" => mark(record, " 2"),
        // An indexed field, whose column has to follow.
        "sessions" if record["handle"] == "b" => record["handle"] = "renamed".into(),
        Format::HEAD_STATE => {
            record["last_message"] = 1_000.into();
            // The real first version kept no count.
            record.as_object_mut().unwrap().remove("stored");
        }
        _ => {}
    }
    vec![loose]
}

fn to_third(mut loose: Loose) -> Vec<Loose> {
    let table = loose.table.as_str();
    let record = &mut loose.body;
    if table == "messages" {
        mark(record, " 3");
    }
    vec![loose]
}

/// The workspace under a program of this format, which dies after `commits`.
fn program(store: &RealStore, format: &'static Format, commits: usize) -> Workspace {
    let bridge = Bridge { store: store.clone(), commits_left: Arc::new(commits.into()) };
    let mut engine = Engine::new(Box::new(bridge), Host::default());
    engine.format = format;
    Relay::from(crate::Relay { engine: Arc::new(engine), repeats: Arc::default() })
        .workspace("shop")
        .unwrap()
}

/// Runs `test` on each store, with a first-version program that has filled it and is still open.
fn on_every_store(test: fn(&RealStore, Workspace)) {
    let folder = tempfile::tempdir().unwrap();
    let schema = relay_test_postgres::fresh_schema();
    let mut stores: Vec<RealStore> = vec![
        Arc::new(relay_store_memory::MemoryStore::new()),
        Arc::new(relay_store_sqlite::SqliteStore::open(folder.path().join("relay.db")).unwrap()),
    ];
    if let Some(schema) = &schema {
        stores.push(Arc::new(relay_store_postgres::PostgresStore::open(schema.url()).unwrap()));
    }
    for store in stores {
        let old = program(&store, &FIRST, usize::MAX);
        let [a, _b] =
            ["a", "b"].map(|name| old.open(Open::new("test", name).handle(name)).unwrap());
        (0..MESSAGES).for_each(|_| drop(a.call(Post::note("1").to(["b"])).unwrap()));
        test(&store, old);
    }
}

#[track_caller]
fn assert_migrated(team: &Workspace, text: &str) {
    let mut export = Vec::new();
    team.export(&mut export).unwrap();
    let marked = format!("\"text\":\"{text}\"");
    assert_eq!(String::from_utf8(export).unwrap().matches(&marked).count(), MESSAGES);
    assert_eq!(team.doctor().unwrap().problems, []);
    let a = team.open(Open::new("test", "a")).unwrap();
    let sent = a.call(Post::note("New").to(["renamed"])).unwrap();
    assert!(sent.message_id.as_str().starts_with("msg_1001_"));
}

#[test]
fn an_upgrade_stops_a_running_older_program_from_its_first_commit() {
    on_every_store(|store, old| {
        let client = old.open(Open::new("test", "a")).unwrap();
        program(store, &SECOND, 1).call(ListMembers::new()).unwrap_err();
        for error in [
            client.call(Post::note("Late")).unwrap_err(),
            old.export(Vec::new()).unwrap_err(),
            program(store, &FIRST, usize::MAX).call(ListMembers::new()).unwrap_err(),
        ] {
            assert_eq!(error.code(), ErrorCode::IncompatibleStore);
            assert!(error.message().contains("upgrade this program"), "{error}");
        }
        assert_migrated(&program(store, &SECOND, usize::MAX), "1 2");
    });
}

#[test]
fn a_migration_that_is_killed_after_every_commit_resumes_and_lets_no_call_in() {
    on_every_store(|store, _| {
        let mut deaths = 0;
        while let Err(error) = program(store, &SECOND, 1).call(ListMembers::new()) {
            assert_eq!(error.code(), ErrorCode::Unavailable);
            deaths += 1;
        }
        assert!(deaths > FORMAT.tables.len(), "{deaths}");
        assert_migrated(&program(store, &SECOND, usize::MAX), "1 2");
    });
}

#[test]
fn a_third_version_finishes_what_the_second_began_in_mid_table() {
    on_every_store(|store, _| {
        // A commit for each small table, one more for the events, and the first of the messages.
        let commits = FORMAT.tables.iter().filter(|table| table.name < "messages").count() + 2;
        program(store, &SECOND, commits).call(ListMembers::new()).unwrap_err();
        let id = "shop".parse().unwrap();
        let stored =
            crate::port::block_on(store.begin(&id, relay_core::port::Access::Read)).unwrap();
        assert!(stored.head().unwrap().body.contains(r#""table":"messages","after":[200]"#));
        drop(stored);
        assert_migrated(&program(store, &THIRD, usize::MAX), "1 2 3");
    });
}

#[test]
fn what_the_first_version_stored_is_counted_once() {
    for format in [&SECOND, &THIRD] {
        let store: RealStore = Arc::new(relay_store_memory::MemoryStore::new());
        let old = program(&store, &FIRST, usize::MAX);
        old.open(Open::new("test", "a")).unwrap().call(Post::note("1")).unwrap();
        assert_eq!(program(&store, format, usize::MAX).call(ReadUsage::new()).unwrap().messages, 1);
    }
}

#[test]
fn racing_programs_migrate_each_row_once() {
    on_every_store(|store, _| {
        std::thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| {
                    program(store, &SECOND, usize::MAX).call(ListMembers::new()).unwrap()
                });
            }
        });
        assert_migrated(&program(store, &SECOND, usize::MAX), "1 2");
    });
}

#[test]
fn an_older_export_is_migrated_as_it_is_read_and_a_newer_one_is_refused() {
    on_every_store(|_, old| {
        let fresh = |format| {
            program(&(Arc::new(relay_store_memory::MemoryStore::new()) as _), format, usize::MAX)
        };
        let new = fresh(&THIRD);
        let mut first = Vec::new();
        let mut third = Vec::new();
        old.export(&mut first).unwrap();
        new.import(first.as_slice()).unwrap();
        assert_migrated(&new, "1 2 3");

        new.export(&mut third).unwrap();
        let refused = fresh(&SECOND).import(third.as_slice()).unwrap_err();
        assert_eq!(refused.code(), ErrorCode::IncompatibleStore);
    });
}
