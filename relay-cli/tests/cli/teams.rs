//! `relay team`, approvals, and joining as a spawned session.

use relay_core::{LeaseEffects, blocking::Relay};
use relay_store_sqlite::SqliteStore;
use serde_json::{Value, json};

use crate::{
    client::{ToolServer, event, text},
    machine::{Machine, finish},
};

#[track_caller]
fn decide(machine: &Machine, arguments: &str) {
    let ran = machine.at_terminal(&arguments.split(' ').collect::<Vec<_>>());
    assert_eq!(ran.code, 0, "{ran:?}");
}

#[test]
fn a_person_arranges_a_team_and_a_script_only_looks() {
    let machine = Machine::new();
    for name in ["lead", "worker", "other"] {
        decide(&machine, &format!("team rename {} {name}", machine.start("codex", name)));
    }
    machine.run(&["team", "link", "worker", "lead"]).assert_failed(4, "at a terminal");
    decide(&machine, "team link worker lead");
    let tree = machine.run(&["team"]).out;
    assert!(
        tree.split("\nlead").nth(1).unwrap().lines().nth(1).unwrap().starts_with("  worker"),
        "{tree}"
    );

    decide(&machine, "team scope worker --preset parent");
    machine.run(&["team", "scope", "worker", "--preset", "open"]).assert_failed(4, "at a terminal");
    assert!(machine.run(&["team", "scope", "worker"]).out.contains("out   person  parent"));
    assert!(machine.run(&["team", "explain", "worker", "other"]).out.starts_with("Refused"));
    assert!(machine.run(&["team", "explain", "worker", "lead"]).out.starts_with("Allowed"));

    decide(&machine, "team move worker backend");
    decide(&machine, "team group backend --name api");
    assert_eq!(machine.json(&["team", "groups"])["groups"][0]["name"], "api");
    assert!(machine.run(&["team", "show", "worker"]).out.contains(" api\n"));
    assert!(machine.run(&["team", "audit"]).out.contains("worker, lead"));
    decide(&machine, "team unlink worker");
    decide(&machine, "team archive other");
    assert_eq!(machine.session("worker")["parent_id"], Value::Null);
    assert_eq!(machine.session("other")["state"], "closed");
}

#[test]
fn a_spawn_is_approved_by_a_person_and_only_one_conversation_joins_with_its_grant() {
    let machine = Machine::new();
    let mut lead = machine.tool_server(&["--tools", "core,team"]);
    let lead_id = lead.session_id();
    decide(&machine, "team spawning on");
    let spawn = json!({"operation": "create", "text": "Add the index", "provider": "claude", "request_id": "1"});
    let approval = {
        let refused =
            lead.request("tools/call", json!({"name": "relay_spawn", "arguments": spawn}));
        assert_eq!(refused["structuredContent"]["code"], "approval_required");
        text(&machine.json(&["approve"])["approvals"][0]["id"])
    };
    assert!(machine.run(&["approve"]).out.contains(&approval));
    machine.run(&["approve", &approval]).assert_failed(4, "at a terminal");
    decide(&machine, &format!("approve {approval}"));
    machine.at_terminal(&["deny", &approval]).assert_failed(5, "conflict");
    let worker = text(&lead.call("relay_spawn", spawn)["result"]["session_id"]);

    let place = machine.json(&["init"]);
    let host = Relay::new(SqliteStore::open(text(&place["store"])).unwrap());
    let effects = host.workspace(text(&place["workspace"])).unwrap().call(LeaseEffects::new());
    let grant = effects.unwrap().effects.remove(0).launch.unwrap().grant;
    let launched = |arguments: &[&str], id: &str| {
        let mut command = machine.relay(arguments);
        command.env("RELAY_GRANT", grant.expose()).env("CLAUDE_CODE_SESSION_ID", id);
        command
    };
    let started =
        finish(&mut launched(&["hook", "claude"], "w"), &event("SessionStart", "w", json!({})));
    assert!(started.out.contains("Add the index"), "{started:?}");
    let mut tools = ToolServer::start(&mut launched(&["mcp"], "w"), "claude-code");
    assert_eq!(tools.call("relay_open", json!({"task": "Indexing"}))["session_id"], worker);
    assert_eq!(machine.session(&worker)["parent_id"], lead_id);

    let mut heir = ToolServer::start(&mut launched(&["mcp", "--harness", "other"], "w"), "other");
    assert_ne!(heir.call("relay_open", json!({"task": "Helping"}))["session_id"], worker);
    assert!(tools.process().wait().unwrap().success());
    assert_eq!(machine.session(&worker)["state"], "away");
}

#[test]
fn a_codex_subagent_is_a_child_session() {
    let machine = Machine::new();
    let parent = machine.session(&machine.start("codex", "t1"));
    let mut child = machine.tool_server(&[]);
    child.meta = json!({"threadId": "a1", "sessionId": "t1"});
    assert_eq!(machine.session(&child.session_id())["parent_id"], parent["id"]);
}

#[test]
fn the_command_is_supervised_unless_the_config_says_otherwise() {
    let machine = Machine::new();
    machine.write("home/.config/relay/config.toml", "[limits]\nrecipient_per_hour = 100");
    let mut sender = machine.tool_server(&[]);
    let peer = machine.start("codex", "t1");
    let mut code_of = |number: u32| {
        let note = json!({"operation": "note", "to": peer, "text": "Hi", "request_id": number});
        sender.request("tools/call", json!({"name": "relay_send", "arguments": note}))["structuredContent"]["code"].take()
    };
    assert!((0..100).any(|number| code_of(number) == "rate_limited"));

    machine.write("home/.config/relay/config.toml", "[policy]\nallow_out = ['parent']");
    let other = machine.start("codex", "t2");
    assert_eq!(machine.json(&["team", "explain", &peer, &other])["allowed"], false);
}
