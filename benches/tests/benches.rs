//! Every row runs, at a tiny size. No figure is judged here.

use std::{fs, process::Command};

use serde_json::Value;

fn benches() -> Command {
    Command::new(env!("CARGO_BIN_EXE_relay-benches"))
}

#[test]
fn a_quick_run_measures_every_target_and_rewrites_only_its_part_of_the_page() {
    let docs = tempfile::tempdir().unwrap();
    let read = |name: &str| fs::read_to_string(docs.path().join(name)).unwrap();
    let page = "Before\n<!-- measured -->\nStale\n<!-- /measured -->\nAfter\n";
    fs::write(docs.path().join("performance.md"), page).unwrap();
    let mut run = benches();
    let output =
        run.args(["--quick", "--json", "--page", "--docs"]).arg(docs.path()).output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{log}");

    let mut expected = vec![
        "sqlite_send",
        "sqlite_send_async",
        "sqlite_send_64_grouped",
        "sqlite_fairness",
        "postgres_send_merged",
        "postgres_send_32_merged",
        "memory_send_floor",
        "server_send_64",
        "server_send_32_postgres",
        "mcp_send",
        "idle_waiters",
        "scope_size",
        "schedule_tick",
        "job_take_size",
        "job_take_held_up",
        "plan_size",
        "job_cycle",
        "runner_cost",
        "runner_workers",
        "wake_sqlite_remote",
        "postgres_shared_ratio",
        "year",
        "history",
    ];
    if log.contains("SKIPPED") {
        relay_test_postgres::skip::<()>("the PostgreSQL rows found no server");
        expected.retain(|name| !name.contains("postgres"));
    }
    let lines = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    let rows: Vec<_> = lines.map(Result::unwrap).filter(|row| row["target"].is_object()).collect();
    assert_eq!(rows.iter().map(|row| &row["name"]).collect::<Vec<_>>(), expected);
    assert!(rows.iter().all(|row| row["ratio"].as_f64() > Some(0.0)), "{rows:?}");

    let page = read("performance.md");
    assert!(page.starts_with("Before\n") && page.ends_with("After\n") && !page.contains("Stale"));
    assert!(expected.iter().all(|name| page.contains(name)));
    assert!(benches().args(["--redraw", "--docs"]).arg(docs.path()).status().unwrap().success());
    assert_eq!(read("performance.md"), page);
}

#[test]
fn a_quick_wide_run_uses_each_feature_through_each_interface() {
    let output = benches().args(["--quick", "--wide", "1"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let table = String::from_utf8_lossy(&output.stdout);
    let checks = table.lines().filter(|line| line.starts_with("| check "));
    assert_eq!(checks.count(), 5, "{table}");
}

#[test]
fn an_unknown_row_is_refused_with_the_rows_that_exist() {
    let output = benches().arg("sqlite").output().unwrap();
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("sqlite_send_64"));
}
