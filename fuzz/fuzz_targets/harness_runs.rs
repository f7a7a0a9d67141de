//! Whatever its columns hold, each row becomes a run or is counted. Lines of input fill them in turn.
#![no_main]

use relay_harness::runs::{self, Filter, SourceState};
use relay_harness::{Harness, Home};
use rusqlite::{Connection, params_from_iter};

const TABLES: [(Harness, &str, &str, &str); 3] = [
    (Harness::HERMES, "cron/executions.db", "executions", "id, status, claimed_at"),
    (Harness::OPENCLAW, "state/openclaw.sqlite", "cron_run_logs", "entry_json, job_id, ts"),
    (Harness::OPENCLAW, "state/openclaw.sqlite", "task_runs", "detail_json, task_id, ended_at"),
];

libfuzzer_sys::fuzz_target!(|text: &str| {
    for (harness, file, table, columns) in TABLES {
        let home = tempfile::tempdir().unwrap();
        let path = home.path().join(file);
        std::fs::create_dir(path.parent().unwrap()).unwrap();
        let store = Connection::open(&path).unwrap();
        // An open log spares the reader its wait for a fresh file to settle.
        let setup = "PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL";
        store
            .execute_batch(&format!("{setup}; CREATE TABLE {table} ({columns}, runtime)"))
            .unwrap();
        let values = params_from_iter((0..3).map(|column| text.lines().nth(column)));
        store.execute(&format!("INSERT INTO {table} VALUES (?, ?, ?, 'cron')"), values).unwrap();

        let listing = runs::list(&[Home::new(harness, home.path())], &Filter::new()).unwrap();
        let SourceState::Read { skipped_rows, .. } = listing.sources[0].state else {
            panic!("{listing:?}")
        };
        assert_eq!(listing.total as u64 + skipped_rows, 1);
        serde_json::to_string(&listing).unwrap();
    }
});
