//! Every format's fixture opens whole in this version, and its callers carry on.
#![allow(clippy::unwrap_used, reason = "a broken fixture fails its test")]

use std::{task::Poll, time::Duration};

use relay_core::{ReadThread, SearchMessages, blocking::Relay, host::ManualClock, port::Store};
use relay_store_postgres::PostgresStore;
use relay_store_sqlite::SqliteStore;
use relay_test_compat::stored::{Exports, Fixture, TORN, export, present_format, relay_on};
use serde_json::{Value, json};

#[test]
fn every_export_imports_whole() {
    for fixture in Fixture::all().unwrap() {
        opens_whole(&fixture, fixture.import().unwrap());
    }
}

#[test]
fn every_sqlite_file_opens_whole() {
    for fixture in Fixture::all().unwrap() {
        let folder = tempfile::tempdir().unwrap();
        let file = fixture.copy_sqlite(folder.path()).unwrap();
        opens_whole(&fixture, SqliteStore::open(file).unwrap());
    }
}

#[test]
fn every_postgres_dump_opens_whole() {
    for fixture in Fixture::all().unwrap() {
        let Some(schema) = relay_test_postgres::fresh_schema() else { return };
        fixture.restore_postgres(&schema).unwrap();
        opens_whole(&fixture, PostgresStore::open(schema.url()).unwrap());
    }
}

#[test]
fn an_upgrade_on_sqlite_can_be_killed_at_any_point_and_run_again() {
    for fixture in older() {
        let folder = tempfile::tempdir().unwrap();
        let file = fixture.copy_sqlite(folder.path()).unwrap();
        survives_kills(&fixture, || SqliteStore::open(&file).unwrap());
    }
}

#[test]
fn an_upgrade_on_postgres_can_be_killed_at_any_point_and_run_again() {
    for fixture in older() {
        let Some(schema) = relay_test_postgres::fresh_schema() else { return };
        fixture.restore_postgres(&schema).unwrap();
        survives_kills(&fixture, || PostgresStore::open(schema.url()).unwrap());
    }
}

fn older() -> Vec<Fixture> {
    let mut fixtures = Fixture::all().unwrap();
    fixtures.pop();
    fixtures
}

/// Drops one relay after another in mid-upgrade, each a storage call later than the last.
fn survives_kills<S: Store>(fixture: &Fixture, open: impl Fn() -> S) {
    let clock = ManualClock::new(fixture.calls().unwrap().at);
    let mut kills = 0;
    for mut steps in (1..).map(|round| 1 + round % 7 + round / 14) {
        let team = relay_on(open(), &clock, 300).workspace("shop").unwrap();
        let mut call = Box::pin(team.as_async().call(SearchMessages::new().query("nullable")));
        let ended = futures_lite::future::block_on(std::future::poll_fn(|context| {
            steps -= 1;
            match call.as_mut().poll(context) {
                Poll::Pending if steps == 0 => Poll::Ready(None),
                progress => progress.map(Some),
            }
        }));
        if let Some(found) = ended {
            // Only the upgrade puts an old answer in its thread's index.
            let thread = ReadThread::new(&found.unwrap().messages[0].id);
            assert_eq!(team.call(thread).unwrap().messages[1].text, "No.");
            break;
        }
        kills += 1;
    }
    assert!(kills > 10, "only {kills} kills");
    opens_whole(fixture, open());
}

/// The tests above find the same records in the dump and the exports.
#[test]
fn no_table_is_empty_in_any_fixture() {
    for fixture in Fixture::all().unwrap() {
        let folder = tempfile::tempdir().unwrap();
        let file = fixture.copy_sqlite(folder.path()).unwrap();
        if fixture.format == present_format().unwrap() {
            // This adds any table that the format has gained without a new version.
            let relay = relay_core::Relay::new(SqliteStore::open(&file).unwrap());
            relay_core::blocking::block_on(relay.prepare()).unwrap();
        }
        let sqlite = rusqlite::Connection::open(file).unwrap();
        let mut tables =
            sqlite.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").unwrap();
        let tables =
            tables.query_map([], |row| row.get::<_, String>(0)).unwrap().map(Result::unwrap);
        let has_rows = |table: &String| {
            sqlite.prepare(&format!("SELECT 1 FROM \"{table}\"")).unwrap().exists([]).unwrap()
        };
        // Format 3 has this table only to read the earlier ones.
        let is_retired = |table: &String| fixture.format >= 3 && table == "job_news";
        let tables = tables.filter(|table| !is_retired(table));
        let (filled, empty): (Vec<_>, Vec<_>) = tables.partition(has_rows);
        assert!(
            !filled.is_empty() && empty.is_empty(),
            "format {} has no {empty:?}",
            fixture.format
        );
    }
}

fn opens_whole(fixture: &Fixture, store: impl Store) {
    let saved = fixture.exports().unwrap();
    let calls = fixture.calls().unwrap();
    let clock = ManualClock::new(calls.at);
    let relay = relay_on(store, &clock, 200);
    assert_sound(&relay, &saved);

    let exports = export(&relay).unwrap();
    if fixture.format == present_format().unwrap() {
        assert_eq!(exports, saved);
    } else {
        // An upgrade may rewrite records, but it loses none, and does the same in every store.
        assert_eq!(counts(&exports), counts(&saved));
        assert_eq!(exports, export(&relay_on(fixture.import().unwrap(), &clock, 201)).unwrap());
    }

    for call in &calls.calls {
        let reply = call.make(&relay).unwrap();
        if let Some(old) = &call.reply {
            assert_kept(old, &reply, call.request.name());
        }
    }
    // Every timer that was stored comes due.
    clock.advance(Duration::from_secs(40 * 86_400));
    let now = relay.as_async().clock().now();
    let mut ticks = (0..1_000).map(|_| relay.tick().unwrap());
    assert!(ticks.any(|next| next.is_none_or(|next| next > now)), "the timers never settled");
    assert_sound(&relay, &export(&relay).unwrap());
}

#[track_caller]
fn assert_sound(relay: &Relay, workspaces: &Exports) {
    for name in workspaces.keys() {
        let problems = relay.workspace(name).unwrap().doctor().unwrap().problems;
        let tables: Vec<_> = problems.iter().filter_map(|it| it.record.split('/').next()).collect();
        let expected: &[&str] = if name == TORN { &["timers_set_aside"] } else { &[] };
        assert_eq!(tables, expected, "{name}: {problems:?}");
    }
}

/// From each export's trailer, how many records it has in each table that has any. It leaves out the
/// engine's own notes, which an upgrade may lay out afresh, and which the doctor checks.
fn counts(exports: &Exports) -> Vec<Value> {
    let counts = |text: &String| {
        let mut trailer: Value = text.lines().last().unwrap().parse().unwrap();
        trailer["end"].as_object_mut().unwrap().retain(|table, count| {
            let derived = ["timers", "chores", "job_news", "job_queues"];
            *count != 0 && !derived.contains(&table.as_str())
        });
        trailer
    };
    exports.values().map(counts).collect()
}

/// A reply may gain fields, and nothing else about it may change.
fn assert_kept(old: &Value, new: &Value, at: &str) {
    match (old, new) {
        (Value::Object(old), Value::Object(_)) => {
            for (key, old) in old.iter() {
                assert_kept(old, &new[key], &format!("{at}.{key}"));
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            for (old, new) in old.iter().zip(new) {
                assert_kept(old, new, &format!("{at}[]"));
            }
        }
        _ => assert_eq!(new, old, "{at}"),
    }
}

#[test]
#[should_panic = "read.list[].lost"]
fn a_field_that_a_reply_has_lost_is_noticed() {
    assert_kept(&json!({"list": [{"lost": 1}]}), &json!({"list": [{"gained": 1}]}), "read");
}
