//! Waking idle clients, and the pause.

use std::{fs, io::Write, process::Command};

use serde_json::{Value, json};

use crate::{
    client::{event, text},
    machine::{Machine, Running, eventually},
};

fn wait_with(machine: &Machine, handle: &str, command: &mut Command) -> Running {
    let mut hook = Running::start(command);
    hook.0.stdin.take().unwrap().write_all(event("Stop", "c1", json!({})).as_bytes()).unwrap();
    eventually(|| machine.session(handle)["wakeable"].as_bool());
    hook
}

fn waiting_hook(machine: &Machine, handle: &str) -> Running {
    wait_with(machine, handle, &mut machine.relay(&["hook", "claude", "--wait"]))
}

/// The outcome of each wake that has ended.
fn wakes(machine: &Machine) -> Vec<Value> {
    let log = machine.run(&["log", "--json"]).out;
    let events = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    events
        .filter(|event| event["type"] == "effect.ended")
        .map(|mut event| event["outcome"].take())
        .collect()
}

#[test]
fn a_waiting_hook_wakes_claude_with_a_count_and_no_peer_text() {
    let machine = Machine::new();
    let handle = machine.start("claude", "c1");
    let hook = waiting_hook(&machine, &handle);
    machine.json(&["send", "-t", &handle, "A note wakes no one."]);
    let question = machine.ask(&handle, "Is tenant_id nullable?");
    let ran = hook.end();
    ran.assert_failed(2, "1 new message is");
    assert!(!ran.err.contains("tenant_id"));
    assert_eq!(
        (machine.receipt(&question), wakes(&machine)),
        ("queued".into(), vec![json!("done")])
    );
}

#[test]
fn a_waiting_hook_ends_quietly_with_its_conversation_or_its_client() {
    let machine = Machine::new();
    let handle = machine.start("claude", "c1");
    let hook = waiting_hook(&machine, &handle);
    machine.hook("claude", "SessionStart", "c2", json!({"source": "resume"}));
    assert_eq!(hook.end().code, 0);

    let client = Running::start(machine.program("sleep").arg("600"));
    let mut command = machine.relay(&["hook", "claude", "--wait"]);
    let hook = wait_with(&machine, &handle, command.env("CLAUDE_PID", client.0.id().to_string()));
    drop(client);
    assert_eq!(hook.end().code, 0);
    assert_eq!(machine.session(&handle)["wakeable"], Value::Null);
}

#[test]
fn the_waiting_hook_of_a_clear_wakes_the_session_that_was_handed_over() {
    let machine = Machine::new();
    let handle = machine.start("claude", "c1");
    let clear = json!({"source": "clear"});
    let mut hook = Running::start(&mut machine.relay(&["hook", "claude", "--wait"]));
    let input = event("SessionStart", "c2", clear.clone());
    hook.0.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    machine.hook("claude", "SessionStart", "c2", clear);
    eventually(|| machine.session(&handle)["wakeable"].as_bool());
    machine.ask(&handle, "Still there?");
    assert_eq!(hook.end().code, 2);
}

#[test]
fn a_killed_waiting_hook_lapses() {
    let machine = Machine::new();
    let handle = machine.start("claude", "c1");
    drop(waiting_hook(&machine, &handle));
    assert_eq!(machine.session(&handle)["wakeable"], Value::Null);
}

#[test]
fn a_pause_holds_back_deliveries_and_wakes_until_a_person_lifts_it_by_name() {
    let machine = Machine::new();
    let handle = machine.start("claude", "c1");
    let hook = waiting_hook(&machine, &handle);
    let pause = text(&machine.json(&["pause", "Lunch"])["pause"]["id"]);
    machine.ask(&handle, "Still there?");
    assert_eq!(machine.hook("claude", "Stop", "c1", json!({})), Value::Null);
    assert!(!machine.run(&["log"]).out.contains("effect."));

    machine.run(&["resume"]).assert_failed(2, &format!("relay resume {pause}"));
    machine.run(&["resume", &pause]).assert_failed(4, "at a terminal");
    machine.at_terminal(&["resume", "pause_other"]).assert_failed(5, &pause);
    assert_eq!(machine.at_terminal(&["resume", &pause]).code, 0);
    assert_eq!(hook.end().code, 2);
}

#[test]
fn codex_is_sent_a_queued_message_only_between_turns() {
    let machine = Machine::new();
    let config = r#"wake.codex = ["sh", "-c", 'echo "$@" | tee -a ../queued', "codex"]"#;
    machine.write("home/.config/relay/config.toml", config);
    let mut server = machine.tool_server(&["--harness", "codex"]);
    let handle = machine.start("codex", "t1");
    machine.hook("codex", "UserPromptSubmit", "t1", json!({}));
    eventually(|| machine.session(&handle)["wakeable"].as_bool());
    machine.ask(&handle, "Asked in mid-turn?");
    assert_eq!(machine.hook("codex", "Stop", "t1", json!({}))["decision"], "block");
    machine.hook("codex", "Stop", "t1", json!({"stop_hook_active": true}));
    assert_eq!(eventually(|| wakes(&machine).pop()), Value::Null);

    machine.ask(&handle, "Asked while idle?");
    eventually(|| wakes(&machine).pop().filter(|outcome| outcome == "done"));
    let queued = fs::read_to_string(machine.path("queued")).unwrap();
    assert!(queued.starts_with("queue --thread=t1 --message=From the relay"), "{queued}");
    assert!(queued.lines().count() == 1 && !queued.contains("Asked"), "{queued}");
    assert!(server.request("tools/list", json!({}))["tools"].is_array());
}

#[test]
fn codex_is_woken_at_once_after_an_interrupt() {
    let machine = Machine::new();
    machine.write("home/.config/relay/config.toml", "wake.codex = ['true']");
    let _server = machine.tool_server(&["--harness", "codex"]);
    let handle = machine.start("codex", "t1");
    machine.hook("codex", "UserPromptSubmit", "t1", json!({}));
    assert_eq!(machine.hook("codex", "Interrupt", "t1", json!({})), Value::Null);
    machine.ask(&handle, "Still there?");
    assert_eq!(eventually(|| wakes(&machine).pop()), "done");
}

#[test]
fn a_codex_that_cannot_be_run_is_reported_and_the_mail_stays() {
    let machine = Machine::new();
    machine.write("home/.config/relay/config.toml", "wake.codex = ['./absent']");
    let mut server = machine.tool_server(&[]);
    server.meta = json!({"threadId": "t1", "sessionId": "t1"});
    let question = machine.ask(&server.session_id(), "Still there?");
    assert_eq!(eventually(|| wakes(&machine).pop()), "failed");
    assert_eq!(machine.receipt(&question), "queued");
}
