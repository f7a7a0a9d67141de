use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use relay_harness::runs::{self, Filter, SourceState};
use relay_harness::{Error, Harness, Home};
use rusqlite::Connection;
use serde_json::json;

use crate::fixtures::append;

const HERMES: &str = "CREATE TABLE executions (id TEXT PRIMARY KEY, job_id, status, claimed_at, delivery_outcome, novel);";
const OLD: &str = "CREATE TABLE cron_run_logs (store_key, job_id, seq, ts, run_at_ms, status, delivered, entry_json);";
const NEW: &str = "CREATE TABLE task_runs (task_id, runtime, source_id, status, error, created_at, ended_at, detail_json);";

pub(crate) fn database(path: &Path, sql: &str) -> Connection {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let connection = Connection::open(path).unwrap();
    connection.execute_batch(sql).unwrap();
    connection
}

#[test]
fn runs_come_newest_first_from_every_profile_and_a_bad_source_hides_none() {
    let home = tempfile::tempdir().unwrap();
    let store = |folder: &str| home.path().join(folder).join("cron/executions.db");
    database(
        &store(""),
        &format!(
            "{HERMES} INSERT INTO executions VALUES
        ('early', 'j', 'succeeded', '2026-10-01T12:00:00+05:00', 'sent', 9007199254740993),
        (NULL, 'j', 'failed', NULL, NULL, NULL)"
        ),
    );
    database(
        &store("profiles/a #?%"),
        &format!(
            "{HERMES} INSERT INTO executions VALUES
        ('late', 'k', 'running', '2026-10-01T08:00:00+00:00', NULL, NULL)"
        ),
    );
    append(&store("profiles/bad"), &"not a database".repeat(20));
    fs::create_dir(home.path().join("profiles/empty")).unwrap();

    let homes = [Home::new(Harness::HERMES, home.path())];
    let listing = runs::list(&homes, &Filter::new()).unwrap();
    let ids = |filter| {
        runs::list(&homes, &filter).unwrap().runs.into_iter().map(|it| it.id).collect::<Vec<_>>()
    };
    assert_eq!(ids(Filter::new()), ["late", "early"]);
    assert_eq!([ids(Filter::new().limit(1)), ids(Filter::new().job("j"))], [["late"], ["early"]]);
    let states: Vec<_> = listing.sources.iter().map(|it| json!(it)["state"].clone()).collect();
    assert_eq!(states, ["read", "read", "unreadable", "absent_store"]);
    assert!(matches!(listing.sources[0].state, SourceState::Read { skipped_rows: 1, .. }));

    let found = json!(runs::get(&homes, &Filter::new(), "early").unwrap());
    assert_eq!(found["row"]["novel"], 9_007_199_254_740_993_i64);
    assert_eq!(
        (&found["run"]["status"], &found["run"]["delivery"]["state"]),
        (&json!("completed"), &json!("delivered"))
    );
    assert!(found["run"]["session_id"].is_null() && found["run"]["started_at"].is_null());

    let other =
        runs::list(&[Home::new(Harness::ORCHESTRATOR, home.path())], &Filter::new()).unwrap();
    assert_eq!(other.runs[0].harness, Harness::ORCHESTRATOR);
    let refusal = runs::list(&homes, &Filter::new().harness(Harness::PI)).unwrap_err();
    assert!(refusal.to_string().ends_with("hermes, openclaw, orchestrator"));
    assert!(matches!(runs::list(&homes, &Filter::new().limit(10_001)), Err(Error::TooMany { .. })));
}

#[test]
fn both_openclaw_layouts_are_read_and_a_migrated_run_appears_once() {
    let home = tempfile::tempdir().unwrap();
    database(
        &home.path().join("state/openclaw.sqlite"),
        &format!(
            r#"{OLD} {NEW}
        CREATE TABLE cron_jobs (store_key, job_id, job_json);
        INSERT INTO cron_jobs VALUES ('k', 'j', '{{"delivery":{{"channel":"slack","to":"ops"}}}}');
        INSERT INTO cron_run_logs VALUES ('k', 'j', 1, 2000, 1000, 'ok', 1, '{{"sessionId":"s0"}}'),
            ('k', 'j', 2, 4000, 3000, 'error', 0, '{{}}');
        INSERT INTO task_runs VALUES ('t1', 'cron', 'j', 'failed', 'column', 1, 4000,
            '{{"kind":"cron-run","storeKey":"k","runId":"r1","runAtMs":3000,"error":"detail","sessionId":"s1","deliveryStatus":"not-delivered"}}'),
            ('t2', 'subagent', 'j', 'running', NULL, 1, NULL, NULL);"#
        ),
    );
    let listing = runs::list(&[Home::new(Harness::OPENCLAW, home.path())], &Filter::new()).unwrap();
    let brief = |it: &runs::Run| {
        json!([
            it.id,
            it.status,
            it.error,
            it.native_id,
            it.finished_at,
            it.delivery.state,
            it.delivery.target
        ])
    };
    assert_eq!(
        listing.runs.iter().map(brief).collect::<Vec<_>>(),
        [
            json!([
                "r1",
                "failed",
                "detail",
                "s1",
                "1970-01-01T00:00:04Z",
                "not-delivered",
                "slack:ops"
            ]),
            json!([
                "k:j:1",
                "completed",
                null,
                "s0",
                "1970-01-01T00:00:02Z",
                "delivered",
                "slack:ops"
            ]),
        ]
    );
}

#[test]
fn reading_changes_and_creates_no_file() {
    let files = |folder: &Path| {
        let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        paths
            .map(|it| (it.clone(), fs::read(it).unwrap()))
            .collect::<std::collections::BTreeMap<_, _>>()
    };
    let [live, crashed] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let sql =
        format!("PRAGMA journal_mode = WAL; {HERMES} INSERT INTO executions (id) VALUES ('a')");
    let writer = database(&live.path().join("cron/executions.db"), &sql);
    fs::create_dir(crashed.path().join("cron")).unwrap();
    for (path, bytes) in files(&live.path().join("cron")) {
        fs::write(crashed.path().join("cron").join(path.file_name().unwrap()), bytes).unwrap();
    }
    drop(writer);
    for home in [live.path(), crashed.path()] {
        let before = files(&home.join("cron"));
        let listing = runs::list(&[Home::new(Harness::HERMES, home)], &Filter::new()).unwrap();
        assert_eq!(listing.total, 1, "{listing:?}");
        assert!(files(&home.join("cron")) == before);
    }
}

/// The other process of the next test. It commits two rows at a time until its input closes.
#[test]
#[ignore = "a child process of another test"]
fn writer() {
    let Ok(job) = std::env::var("RELAY_TEST_WRITER") else { return };
    let (path, insert, reopens): (PathBuf, String, bool) = serde_json::from_str(&job).unwrap();
    let input = std::thread::spawn(|| std::io::read_to_string(std::io::stdin()));
    let open = || database(&path, "PRAGMA busy_timeout = 60000; PRAGMA synchronous = OFF");
    let kept = (!reopens).then(open);
    while !input.is_finished() {
        let sql = format!("BEGIN IMMEDIATE; {insert}; {insert}; COMMIT");
        kept.as_ref()
            .map_or_else(|| open().execute_batch(&sql), |it| it.execute_batch(&sql))
            .unwrap();
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[test]
fn runs_are_read_whole_while_another_process_writes() {
    let layouts = [
        (
            Harness::HERMES,
            "cron/executions.db",
            HERMES,
            "INSERT INTO executions (id) VALUES (hex(randomblob(16)))",
        ),
        (
            Harness::OPENCLAW,
            "state/openclaw.sqlite",
            OLD,
            "INSERT INTO cron_run_logs (store_key, job_id, seq) VALUES ('k', 'j', random())",
        ),
        (
            Harness::OPENCLAW,
            "state/openclaw.sqlite",
            NEW,
            r#"INSERT INTO task_runs (task_id, runtime, detail_json) VALUES (hex(randomblob(16)), 'cron', '{"kind":"cron-run"}')"#,
        ),
    ];
    for (harness, file, schema, insert) in layouts {
        for (journal, reopens) in [("WAL", false), ("WAL", true), ("DELETE", true)] {
            let home = tempfile::tempdir().unwrap();
            let path = home.path().join(file);
            database(&path, &format!("PRAGMA journal_mode = {journal}; {schema}"));
            let mut writer = Command::new(std::env::current_exe().unwrap())
                .args(["--ignored", "--exact", "runs::writer"])
                .env("RELAY_TEST_WRITER", json!([path, insert, reopens]).to_string())
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .spawn()
                .unwrap();
            let mut total = 0;
            let mut growths = 0;
            let began = Instant::now();
            while growths < 8 {
                assert!(began.elapsed() < Duration::from_secs(120), "no progress was seen");
                let listing =
                    runs::list(&[Home::new(harness, home.path())], &Filter::new()).unwrap();
                match &listing.sources[0].state {
                    SourceState::Read { skipped_rows: 0, .. } => {}
                    // On a busy machine the writer may never rest for as long as one reading takes.
                    SourceState::Unreadable { reason, .. } if reason.contains("kept changing") => {
                        continue;
                    }
                    _ => panic!("{journal} {reopens}: {listing:?}"),
                }
                assert!(
                    listing.total >= total && listing.total.is_multiple_of(2),
                    "half a commit was seen"
                );
                growths += usize::from(listing.total > total);
                total = listing.total;
            }
            assert!(writer.wait().unwrap().success(), "the writer was disturbed");
        }
    }
}
