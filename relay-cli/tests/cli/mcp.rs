//! `relay mcp`, and the session that it shares with the hooks.

use serde_json::{Value, json};

use crate::{
    client::{ToolServer, event, text},
    machine::{Machine, Running, finish},
};

fn started_by_claude(machine: &Machine, id: &str) -> ToolServer {
    ToolServer::start(machine.relay(&["mcp"]).env("CLAUDE_CODE_SESSION_ID", id), "claude-code")
}

#[test]
fn a_hook_and_a_tool_server_share_one_session_and_both_keep_working() {
    for (client, delivery) in
        [("claude", "PostToolUse"), ("codex", "PostToolUse"), ("gemini", "AfterAgent")]
    {
        let machine = Machine::new();
        let mut command = machine.relay(&["mcp", "--harness", client]);
        let mut server = ToolServer::start(command.env("CLAUDE_CODE_SESSION_ID", "c1"), "any");
        server.meta = json!({"threadId": "c1", "sessionId": "c1"});
        let handle = machine.start(client, "c1");
        assert_eq!(server.call("relay_open", json!({"task": "Auth"}))["handle"], handle);

        let question = machine.ask(&handle, "Still there?");
        assert!(machine.hook(client, delivery, "c1", json!({})).to_string().contains(&question));
        server.call(
            "relay_reply",
            json!({"question_id": question, "answer": "Yes.", "request_id": "1"}),
        );
        assert_eq!(machine.handles(), [handle]);
    }
}

#[test]
fn the_tool_server_follows_a_clear_a_compaction_and_a_resume() {
    let machine = Machine::new();
    let first = machine.start("claude", "c1");
    let mut server = started_by_claude(&machine, "c1");
    let mut handle = || text(&machine.session(&server.session_id())["handle"]);
    let switch = |from, to, source| {
        machine.hook("claude", "SessionEnd", from, json!({"reason": source}));
        machine.hook("claude", "SessionStart", to, json!({"source": source}))
    };
    machine.hook("claude", "SessionStart", "c1", json!({"source": "compact"}));
    assert_eq!(handle(), first);

    let before_clear = machine.ask(&first, "One?");
    assert!(switch("c1", "c2", "clear").to_string().contains(&before_clear));
    assert_eq!((handle(), machine.handles()), (first.clone(), vec![first.clone()]));

    switch("c2", "other", "resume");
    let second = handle();
    assert_ne!(second, first);
    let for_first = machine.ask(&first, "Two?");
    let for_second = machine.ask(&second, "Three?");
    assert!(machine.hook("claude", "Stop", "other", json!({})).to_string().contains(&for_second));
    assert_eq!(machine.session(&first)["state"], "away");

    assert!(switch("other", "c2", "resume").to_string().contains(&for_first));
    assert_eq!(handle(), first);
}

#[test]
fn a_clear_keeps_the_session_though_the_store_was_busy_at_the_time() {
    let machine = Machine::new();
    let question = machine.ask(&machine.start("gemini", "c1"), "Still there?");
    let other = rusqlite::Connection::open(text(&machine.json(&["init"])["store"])).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    let clear = event("SessionStart", "c2", json!({"source": "clear"}));
    assert_ne!(finish(&mut machine.relay(&["hook", "gemini"]), &clear).err, "");
    drop(other);
    assert!(machine.hook("gemini", "BeforeAgent", "c2", json!({})).to_string().contains(&question));
}

#[test]
fn a_lone_agents_close_is_not_undone_by_its_hooks() {
    let machine = Machine::new();
    machine.start("claude", "c1");
    let mut server = started_by_claude(&machine, "c1");
    server.call("relay_close", json!({}));
    for fields in [json!({}), json!({"agent_id": "a1"})] {
        machine.hook("claude", "PostToolUse", "c1", fields);
    }
    let stop = event("Stop", "c1", json!({}));
    assert_eq!(finish(&mut machine.relay(&["hook", "claude", "--wait"]), &stop).code, 0);
    assert!(machine.handles().is_empty());

    let handle = text(&server.call("relay_open", json!({"task": "Back again"}))["handle"]);
    let question = machine.ask(&handle, "Still there?");
    assert!(machine.hook("claude", "PostToolUse", "c1", json!({})).to_string().contains(&question));
}

#[test]
fn a_tool_server_that_was_told_the_wrong_id_takes_the_hooks() {
    let machine = Machine::new();
    let mut server = started_by_claude(&machine, "made-before-the-resume");
    machine.hook("claude", "SessionStart", "c1", json!({"source": "resume"}));
    server.session_id();
    assert_eq!(machine.handles().len(), 1);
}

#[test]
fn a_server_whose_input_closes_exits_and_leaves_no_ghost() {
    let machine = Machine::new();
    let flags = ["--harness", "mine", "--native-id", "b"];
    let mut server = machine.tool_server(&flags);
    let id = server.session_id();
    let question = machine.ask(&id, "Still there?");
    assert!(server.process().wait().unwrap().success());
    assert_eq!(machine.session(&id)["state"], "away");

    let mut server = machine.tool_server(&flags);
    assert_eq!(server.call("relay_check", json!({}))["inbox"]["messages"][0]["id"], question);
    assert_eq!(machine.session(&id)["presence"], "online");
    drop(server);
    assert_eq!(machine.session(&id)["presence"], "offline");
}

#[test]
fn a_session_is_offline_once_the_client_behind_its_hooks_has_died() {
    let machine = Machine::new();
    let client = Running::start(machine.program("sleep").arg("600"));
    let mut hook = machine.relay(&["hook", "claude"]);
    finish(
        hook.env("CLAUDE_PID", client.0.id().to_string()),
        &event("SessionStart", "c1", json!({})),
    );
    let handle = machine.handles().remove(0);
    assert_eq!(machine.session(&handle)["presence"], "online");
    drop(client);
    assert_eq!(machine.session(&handle)["presence"], "offline");
}

#[test]
fn a_subagent_never_reads_its_parents_inbox() {
    let machine = Machine::new();
    let claude = machine.start("claude", "c1");
    let codex = machine.start("codex", "t1");
    let questions = [machine.ask(&claude, "One?"), machine.ask(&codex, "Two?")];

    let inside = json!({"agent_id": "a1", "tool_name": "mcp__relay__relay_check"});
    assert_eq!(machine.hook("claude", "PostToolUse", "c1", inside.clone()), Value::Null);
    assert_eq!(machine.hook("codex", "UserPromptSubmit", "t1", inside.clone()), Value::Null);
    let refusal = machine.hook("claude", "PreToolUse", "c1", inside);
    assert_eq!(refusal["hookSpecificOutput"]["permissionDecision"], "deny");

    let mut thread = machine.tool_server(&["--harness", "codex"]);
    thread.meta = json!({"threadId": "a1", "sessionId": "t1"});
    let parent = Running::start(machine.program("sleep").arg("600"));
    let mut command = machine.relay(&["mcp"]);
    command.env("CLAUDE_CODE_SESSION_ID", "c1").env("CLAUDE_PID", parent.0.id().to_string());
    for child in [&mut thread, &mut ToolServer::start(&mut command, "another-agent")] {
        assert_eq!(
            child.call("relay_check", json!({"task": "The child's"}))["inbox"]["pending"],
            0
        );
    }
    assert_eq!(questions.map(|question| machine.receipt(&question)), ["queued"; 2]);
    assert_eq!([claude, codex].map(|parent| text(&machine.session(&parent)["recap"])), [""; 2]);
}

#[test]
fn no_result_holds_a_key_and_a_pasted_one_is_redacted() {
    let machine = Machine::new();
    let token = text(&machine.json(&["init", "--tokens"])["agent_token"]);
    let mut server = machine.tool_server(&["--tools", "core,work,team,attention"]);
    server.request("tools/list", json!({}));
    let id =
        text(&server.call("relay_open", json!({"task": format!("Use {token}")}))["session_id"]);
    assert!(!server.transcript.contains("session_key") && !server.transcript.contains(&token));
    assert_eq!(machine.session(&id)["recap"], "Use [redacted]");
}

#[test]
fn listing_tools_opens_no_session_and_a_bad_flag_stops_the_server() {
    let machine = Machine::new();
    let listed =
        machine.tool_server(&["--tools", "work"]).request("tools/list", json!({})).to_string();
    assert!(listed.contains("\"relay_claim\"") && !listed.contains("\"relay_ask\""));
    assert!(machine.handles().is_empty());
    machine.run(&["mcp", "--native-id", "a\nb"]).assert_failed(2, "native_session_id");
}
