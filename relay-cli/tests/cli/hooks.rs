//! `relay hook`.

use std::io::Write;

use serde_json::{Value, json};

use crate::{
    client::{event, text},
    machine::{Machine, Running, eventually, finish},
};

#[test]
fn each_client_is_given_its_mail_in_its_own_shape() {
    for (client, prompt, stop, decision) in [
        ("claude", "UserPromptSubmit", "Stop", "block"),
        ("codex", "UserPromptSubmit", "Stop", "block"),
        ("gemini", "BeforeAgent", "AfterAgent", "deny"),
    ] {
        let machine = Machine::new();
        let agent = machine.start(client, "c1");
        assert_eq!(machine.hook(client, prompt, "c1", json!({})), Value::Null);

        let question = machine.ask(&agent, "Is tenant_id nullable?");
        let output = machine.hook(client, prompt, "c1", json!({"prompt": "Go on."}));
        assert_eq!(output["hookSpecificOutput"]["hookEventName"], prompt);
        assert!(text(&output["hookSpecificOutput"]["additionalContext"]).contains("tenant_id"));
        assert_eq!(machine.receipt(&question), "offered");

        machine.ask(&agent, "And user_id?");
        assert_eq!(
            machine.hook(client, stop, "c1", json!({"stop_hook_active": true})),
            Value::Null
        );
        let output = machine.hook(client, stop, "c1", json!({"stop_hook_active": false}));
        assert_eq!(output["decision"], decision);
        assert!(text(&output["reason"]).contains("user_id"));

        machine.hook(client, "SessionEnd", "c1", json!({"reason": "other"}));
        assert_eq!(machine.session(&agent)["state"], "away");
    }
}

#[test]
fn a_hook_exits_with_zero_and_prints_nothing_whatever_is_wrong() {
    let machine = Machine::new();
    machine.write("shop/broken.toml", "store = [");
    machine.write("shop/notes.txt", "These are my notes, and they are not a database.");
    let good = event("UserPromptSubmit", "c1", json!({}));
    let long_id = event("UserPromptSubmit", &"x".repeat(1_000), json!({}));
    for (arguments, input) in [
        ("hook claude", ""),
        ("hook claude", "not json"),
        ("hook claude", "{\"session_id\": 7}"),
        ("hook claude", &"[".repeat(100_000)),
        ("hook claude", &long_id),
        ("hook", &good),
        ("hook emacs", &good),
        ("hook codex --wait", &good),
        ("hook claude --no-such-flag", &good),
        ("--no-such-flag log hook claude", &good),
        ("hook claude --workspace ..", &good),
        ("hook claude --config broken.toml", &good),
        ("hook claude --store absent/relay.db", &good),
        ("hook claude --store notes.txt", &good),
        ("hook claude --server not-a-url", &good),
    ] {
        let ran = finish(&mut machine.relay(&arguments.split(' ').collect::<Vec<_>>()), input);
        assert_eq!((ran.code, ran.out.as_str()), (0, ""), "{arguments}");
        assert_ne!(ran.err, "", "{arguments}");
    }
}

/// Runs empty hooks until one leaves the next able to do without the store.
fn until_remembered(machine: &Machine) {
    let reads = machine.path("home/.local/state/relay/reads");
    let _there_may_be_none = std::fs::remove_dir_all(&reads);
    eventually(|| {
        assert_eq!(machine.hook("codex", "PostToolUse", "t1", json!({})), Value::Null);
        reads.exists().then_some(())
    });
}

#[test]
fn a_hook_that_remembers_the_store_misses_no_mail_and_no_claim() {
    for is_held_open in [false, true] {
        let machine = Machine::new();
        let agent = machine.start("codex", "t1");
        let other = machine.start("codex", "t2");
        let _server = is_held_open.then(|| {
            let mut server = machine.tool_server(&[]);
            server.session_id();
            server
        });
        for round in 0..3 {
            until_remembered(&machine);
            machine.json(&["send", "--to", &agent, &format!("Round {round}")]);
            let output = machine.hook("codex", "PostToolUse", "t1", json!({}));
            assert!(output.to_string().contains(&format!("Round {round}")), "{output}");
        }

        let patch = json!({"command": "*** Update File: a.rs"});
        let edit = || {
            let more = json!({"tool_name": "apply_patch", "tool_input": patch});
            machine.hook("codex", "PreToolUse", "t1", more)
        };
        until_remembered(&machine);
        assert_eq!(edit(), Value::Null);
        machine.json(&["--as", &other, "claims", "acquire", "--guarded", "a.rs"]);
        assert_eq!(edit()["hookSpecificOutput"]["permissionDecision"], "deny");
    }
}

#[test]
fn a_hook_that_finds_nothing_changed_does_not_open_the_store() {
    let machine = Machine::new();
    machine.start("codex", "t1");
    machine.start("codex", "t2");
    let store = std::path::PathBuf::from(text(&machine.json(&["init"])["store"]));
    // Opening it makes a log beside it, and closing it removes that.
    let touched = || store.parent().unwrap().metadata().unwrap().modified().unwrap();
    until_remembered(&machine);
    eventually(|| {
        let before = touched();
        std::thread::sleep(std::time::Duration::from_millis(20));
        machine.hook("codex", "PostToolUse", "t1", json!({}));
        (touched() == before).then_some(())
    });
}

#[test]
fn a_hook_gives_up_on_a_busy_store_and_the_mail_stays() {
    let machine = Machine::new();
    let question = machine.ask(&machine.start("codex", "t1"), "Still there?");
    let other = rusqlite::Connection::open(text(&machine.json(&["init"])["store"])).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    let ran = finish(&mut machine.relay(&["hook", "codex"]), &event("Stop", "t1", json!({})));
    assert_eq!((ran.code, ran.out.as_str()), (0, ""));
    drop(other);
    assert_eq!(machine.receipt(&question), "queued");
}

#[test]
#[cfg(feature = "postgres")]
fn a_hook_that_gives_up_leaves_nothing_waiting_in_postgresql() {
    use relay_core::{
        blocking::block_on,
        port::{Access, Store},
    };
    use relay_store_postgres::PostgresOptions;
    use std::{thread, time::Duration};

    let Some(cluster) = relay_test_postgres::Cluster::start() else { return };
    let machine = Machine::new();
    let url = cluster.url();
    let flags = ["--store", &url, "--workspace", "shop"];
    machine.json(&[&["init"], &flags[..]].concat());
    let store = PostgresOptions::new().stall_timeout(Duration::MAX).open(&url).unwrap();
    let _held = block_on(store.begin(&"shop".parse().unwrap(), Access::Write)).unwrap();
    let ran =
        finish(machine.relay(&["hook", "codex"]).args(flags), &event("Stop", "t1", json!({})));
    assert!(ran.code == 0 && !ran.err.is_empty(), "{ran:?}");
    thread::sleep(Duration::from_secs(2));
    assert_eq!(
        relay_test_postgres::sql(&url, "SELECT count(*) FROM pg_locks WHERE NOT granted"),
        ["0"]
    );
}

#[test]
fn a_hook_ends_though_its_input_does_not() {
    let machine = Machine::new();
    let hook = Running::start(&mut machine.relay(&["hook", "codex"]));
    hook.0.stdin.as_ref().unwrap().write_all(b"{\"session_id\":").unwrap();
    let ran = hook.end();
    assert!(ran.code == 0 && ran.err.contains("gave up"), "{ran:?}");
}

#[test]
fn a_large_or_broken_tool_result_does_not_stop_delivery() {
    let machine = Machine::new();
    machine.ask(&machine.start("claude", "c1"), "Still there?");
    let result =
        format!("{}\"\\ud83d{}\"{}", "[".repeat(500), "x".repeat(300_000), "]".repeat(500));
    let input = format!(
        r#"{{"tool_response":{result},"session_id":"c1","hook_event_name":"PostToolUse"}}"#
    );
    assert!(finish(&mut machine.relay(&["hook", "claude"]), &input).out.contains("Still there?"));
}

#[test]
fn an_agent_that_changes_folder_keeps_its_workspace() {
    let machine = Machine::new();
    machine.ask(&machine.start("claude", "c1"), "Still there?");
    let mut hook = machine.relay(&["hook", "claude"]);
    hook.current_dir(machine.path("home")).env("CLAUDE_PROJECT_DIR", machine.path("shop"));
    let input = event("PostToolUse", "c1", json!({"cwd": machine.path("home")}));
    assert!(finish(&mut hook, &input).out.contains("Still there?"));
}
