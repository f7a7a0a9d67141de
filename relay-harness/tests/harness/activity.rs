use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio, id as own_pid};

use relay_harness::activity::{Activity, Monitor, Presence, Query, Turn};
use relay_harness::{Error, Harness, Home, Locator};
use serde_json::{Value, json};

use crate::fixtures::*;

fn monitor(harness: Harness, home: &Path) -> Monitor {
    Monitor::new([Home::new(harness, home)]).unwrap()
}

fn states(monitor: &mut Monitor) -> Vec<String> {
    let describe = |it: &Activity| format!("{} {} {}", it.locator.native_id, it.presence, it.turn);
    monitor.report(&Query::all()).sessions.iter().map(describe).collect()
}

fn register(home: &Path, pid: u32, mut entry: Value) {
    entry["sessionId"] = "s".into();
    fs::create_dir_all(home.join("sessions")).unwrap();
    fs::write(home.join(format!("sessions/{pid}.json")), entry.to_string()).unwrap();
}

fn own_start() -> i64 {
    fs::read_to_string("/proc/self/stat").unwrap().split(' ').nth(21).unwrap().parse().unwrap()
}

fn hold(home: &Path, thread: &str) -> File {
    let path = home.join(format!("thread-writer-locks/{thread}.lock"));
    append(&path, "");
    let file = File::open(path).unwrap();
    file.lock().unwrap();
    file
}

#[test]
fn each_claude_status_has_its_turn() {
    let home = tempfile::tempdir().unwrap();
    for (entry, turn) in [
        (json!({ "status": "busy", "procStart": own_start().to_string() }), "working"),
        (json!({ "status": "idle" }), "idle"),
        (json!({ "status": "shell" }), "idle"),
        (json!({ "status": "waiting", "waitingFor": "permission prompt" }), "needs_input"),
        (json!({ "status": "waiting", "waitingFor": "dialog open" }), "unknown"),
        (json!({}), "unknown"),
    ] {
        register(home.path(), own_pid(), entry);
        assert_eq!(
            states(&mut monitor(Harness::CLAUDE_CODE, home.path())),
            [format!("s running {turn}")]
        );
    }
}

#[test]
fn a_reused_pid_or_a_stray_file_proves_nothing() {
    let home = tempfile::tempdir().unwrap();
    register(home.path(), own_pid(), json!({ "status": "busy", "procStart": own_start() - 1 }));
    append(&home.path().join(format!("sessions/+{}.json", own_pid())), r#"{"sessionId":"s"}"#);
    let query = Query::locators([Locator::new(Harness::CLAUDE_CODE, "s")]).unwrap();
    let found = &monitor(Harness::CLAUDE_CODE, home.path()).report(&query).sessions[0];
    assert_eq!(
        (found.presence, found.turn, &found.evidence),
        (Presence::Persisted, Turn::Unknown, &None)
    );
}

#[test]
fn a_subscription_yields_changes_only_and_survives_a_half_written_file() {
    let home = tempfile::tempdir().unwrap();
    let mut child = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    register(home.path(), child.id(), json!({ "status": "busy" }));
    let mut changes =
        monitor(Harness::CLAUDE_CODE, home.path()).subscribe(Query::under([own_pid()]).unwrap());
    assert_eq!(changes.poll().transitions[0].now.turn, Turn::Working);
    assert_eq!(changes.poll().transitions, []);
    assert_eq!(changes.monitor().report(&Query::under([u32::MAX]).unwrap()).sessions, []);

    fs::write(home.path().join(format!("sessions/{}.json", child.id())), "{\"sess").unwrap();
    let torn = changes.poll();
    assert_eq!(
        (torn.transitions.len(), torn.unreadable.len(), changes.poll().unreadable.len()),
        (0, 1, 0)
    );

    register(home.path(), child.id(), json!({ "status": "idle" }));
    assert_eq!(changes.poll().transitions[0].now.turn, Turn::Idle);
    child.wait().unwrap();
    assert_eq!(changes.poll().transitions[0].now.presence, Presence::Persisted);
    assert_eq!(changes.poll().transitions, []);
}

#[test]
fn a_codex_turn_counts_only_while_its_thread_is_held() {
    let home = tempfile::tempdir().unwrap();
    let mut monitor = monitor(Harness::CODEX, home.path());
    let path = rollout(home.path(), "t");
    let lock = hold(home.path(), "t");
    assert_eq!(states(&mut monitor), ["t running unknown"]);
    let item = |kind| {
        codex(
            "response_item",
            json!({ "type": kind, "call_id": "q", "name": "request_user_input" }),
        )
    };
    for (record, turn) in [
        (codex_event("task_started", "1"), "working"),
        (item("function_call"), "needs_input"),
        (item("function_call_output"), "working"),
        (codex_event("task_complete", "0"), "working"),
        (codex_event("turn_aborted", "1"), "idle"),
        (codex_event("task_started", "2"), "working"),
    ] {
        append(&path, &lines(&[record]));
        assert_eq!(states(&mut monitor), [format!("t running {turn}")]);
    }
    lock.unlock().unwrap();
    assert_eq!(states(&mut monitor), [""; 0]);
}

#[test]
fn a_turn_left_open_by_an_earlier_process_is_not_working() {
    let home = tempfile::tempdir().unwrap();
    append(
        &rollout(home.path(), "t"),
        &lines(&[codex("event_msg", json!({ "type": "task_started" }))]),
    );
    let _lock = hold(home.path(), "t");
    assert_eq!(states(&mut monitor(Harness::CODEX, home.path())), ["t running unknown"]);
}

#[test]
fn a_root_shows_its_strongest_descendant_unless_the_caller_owns_it() {
    let home = tempfile::tempdir().unwrap();
    for (id, parent, event) in
        [("a", "c", "task_complete"), ("b", "a", "task_complete"), ("c", "b", "task_started")]
    {
        append(
            &rollout(home.path(), id),
            &lines(&[codex_header(id, Some(parent)), codex_event(event, "1")]),
        );
    }
    let _locks = [hold(home.path(), "a"), hold(home.path(), "c")];
    let mut monitor = monitor(Harness::CODEX, home.path());
    assert_eq!(
        states(&mut monitor),
        ["a running working", "b running working", "c running working"]
    );

    let root = Locator::new(Harness::CODEX, "a");
    monitor.own(Activity::new(root.clone(), Presence::ShuttingDown, Turn::Idle));
    assert_eq!(states(&mut monitor)[0], "a shutting_down idle");
    monitor.disown(&root);
    assert_eq!(states(&mut monitor)[0], "a running working");
}

#[test]
fn a_hermes_execution_is_working_or_abandoned() {
    let home = tempfile::tempdir().unwrap();
    let pid = own_pid();
    let start = own_start();
    crate::runs::database(
        &home.path().join("cron/executions.db"),
        &format!(
            "CREATE TABLE executions (id, status, pid, process_started_at);
         INSERT INTO executions VALUES ('a', 'claimed', {pid}, {start} + 200),
             ('b', 'running', {pid}, {start} + 201), ('c', 'completed', {pid}, {start});"
        ),
    );
    let mut monitor = monitor(Harness::HERMES, home.path());
    assert_eq!(states(&mut monitor), ["a running working", "b persisted unknown"]);
    let evidence = monitor.report(&Query::all()).sessions.remove(1).evidence.unwrap();
    assert_eq!(evidence.native_state.unwrap(), "abandoned");
}

#[test]
fn requests_past_a_limit_or_for_another_harness_are_refused() {
    let locators = |count| Query::locators(vec![Locator::new(Harness::CODEX, "t"); count]);
    assert!(locators(2048).is_ok() && matches!(locators(2049), Err(Error::TooMany { .. })));
    assert!(Query::under(0..1024).is_ok() && Query::under(0..1025).is_err());
    let refusal = Monitor::new([Home::new(Harness::PI, "")]).unwrap_err().to_string();
    assert!(refusal.ends_with("claude-code, codex, hermes, orchestrator"));
}
