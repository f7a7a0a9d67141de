use serde_json::json;

use crate::machine::Machine;

fn with_transcript() -> Machine {
    let machine = Machine::new();
    let record = |role: &str, uuid: &str, parent: Option<&str>, text: &str| {
        let message =
            json!({"id": uuid, "role": role, "content": [{"type": "text", "text": text}]});
        let record = json!({
            "type": role, "uuid": uuid, "parentUuid": parent, "sessionId": "s1", "message": message,
            "timestamp": "2027-01-04T09:00:00Z", "cwd": "/my work",
        });
        format!("{record}\r\n")
    };
    let lines = [
        record("user", "u1", None, "FIRST"),
        record("assistant", "a1", Some("u1"), "REPLY"),
        record("user", "u2", Some("a1"), "SECOND"),
    ];
    machine.write("shop/s1.jsonl", &lines.concat());
    machine
}

#[test]
fn a_handoff_writes_the_cut_conversation_and_says_how_to_start_it() {
    let machine = with_transcript();
    let handoff = ["harness", "handoff", "s1.jsonl", "--to", "pi", "--out", "out"];
    let written = machine.json(&[&handoff[..], &["--before", "u2"]].concat());
    let text = machine.read(&format!("shop/{}", written["files"][0].as_str().unwrap()));
    assert!(text.contains("REPLY") && !text.contains("SECOND"), "{text}");

    let told = machine.run(&handoff).out;
    assert!(told.contains("cd '/my work'") && told.contains("pi --session "), "{told}");
}

#[test]
fn a_branch_names_its_parent_and_refuses_what_it_cannot_find() {
    let machine = with_transcript();
    assert!(machine.run(&["harness", "branch", "s1.jsonl"]).out.contains("s1.jsonl"));
    machine.run(&["harness", "branch", "s1.jsonl", "--before", "u9"]).assert_failed(2, "u9");
    machine.run(&["harness", "branch", "gone.jsonl"]).assert_failed(1, "gone.jsonl");
}

#[test]
fn runs_are_listed_as_text_that_cannot_steer_a_terminal() {
    let machine = Machine::new();
    machine.write("home/.hermes/cron/executions.db", "");
    let store =
        rusqlite::Connection::open(machine.path("home/.hermes/cron/executions.db")).unwrap();
    let table = "CREATE TABLE executions (id, job_id, source, process_id, pid, status, claimed_at, error);
        INSERT INTO executions VALUES ('r1', 'nightly', 's', 'p', 1, 'failed', '2027-01-04T10:00:00+01:00', char(27) || '[2J')";
    store.execute_batch(table).unwrap();

    let listed = machine.run(&["harness", "runs"]).out;
    assert!(listed.contains("2027-01-04 09:00:00") && !listed.contains('\u{1b}'), "{listed}");
    assert_eq!(machine.json(&["harness", "runs", "r1"])["run"]["job_id"], "nightly");
    machine.run(&["harness", "runs", "r2"]).assert_failed(3, "no run");
}

#[cfg(target_os = "linux")]
#[test]
fn activity_is_read_from_a_live_registry() {
    let machine = Machine::new();
    let pid = std::process::id();
    let started = relay_core::host::SystemProbe::default().process(pid).unwrap().start_time;
    let entry =
        json!({"pid": pid, "sessionId": "s1", "procStart": started.to_string(), "status": "busy"});
    machine.write(&format!("home/.claude/sessions/{pid}.json"), &entry.to_string());
    assert_eq!(machine.json(&["harness", "activity"])["sessions"][0]["turn"], "working");
    assert!(
        machine
            .run(&["harness", "activity", "--session", "claude-code:s2"])
            .out
            .contains("persisted")
    );
}

#[test]
fn a_handoff_takes_a_sessions_handle() {
    let machine = with_transcript();
    let handle = machine.start("claude", "s1");
    let handoff = ["harness", "handoff", &handle, "--to", "pi", "--out", "out"];
    machine.run(&handoff).assert_failed(1, "no Claude Code or Codex transcript");
    machine.write("home/.claude/projects/-my-work/s1.jsonl", &machine.read("shop/s1.jsonl"));
    let file = machine.json(&handoff)["files"][0].take();
    assert!(machine.read(&format!("shop/{}", file.as_str().unwrap())).contains("REPLY"));
}
