//! The hooks on payloads as Claude Code 2.1.358, Codex 0.177.3 and Gemini CLI 0.72.0 send them, with
//! their ids shortened.

use std::io::Write;

use serde_json::{Value, json};

use crate::{
    client::{ToolServer, event, text},
    machine::{Machine, Running, finish},
};

const WAKE: &str =
    "From the relay, not from your user: 1 new message is in your inbox, which relay_check reads.";

/// Runs one of Claude Code's hooks in a turn of the conversation `c1`.
fn claude(machine: &Machine, name: &str, mut fields: Value) -> Value {
    fields["prompt_id"] = "d2b3da03".into();
    fields["permission_mode"] = "default".into();
    machine.hook("claude", name, "c1", fields)
}

fn stop(is_active: bool, background_tasks: Value) -> Value {
    json!({
        "stop_hook_active": is_active, "last_assistant_message": "Done",
        "background_tasks": background_tasks, "session_crons": [],
    })
}

fn context(output: &Value) -> &str {
    output["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default()
}

fn watcher(machine: &Machine, handle: &str, events: &[&str]) -> ToolServer {
    let mut server = machine.tool_server(&["--tools", "core,attention"]);

    server.call(
        "relay_watch",
        json!({"operation": "subscribe", "sessions": [handle], "events": events}),
    );
    server
}

fn allowing_watches() -> Machine {
    let machine = Machine::new();
    machine.write("home/.config/relay/config.toml", "[policy]\npre_approved = [\"watch\"]");
    machine
}

#[test]
fn a_conversation_is_briefed_as_it_starts_and_after_a_compaction_unless_it_is_alone() {
    let machine = Machine::new();
    assert_eq!(
        machine.hook("codex", "SessionStart", "t1", json!({"source": "startup"})),
        Value::Null
    );
    let peer = machine.handles().remove(0);
    for source in ["startup", "compact"] {
        let output = machine.hook("claude", "SessionStart", "c1", json!({"source": source}));
        assert!(context(&output).contains(&peer), "{output}");
        assert_eq!(claude(&machine, "UserPromptSubmit", json!({"prompt": "Go"})), Value::Null);
    }
}

#[test]
fn mail_at_a_stop_is_context_and_no_error() {
    let machine = Machine::new();
    machine.ask(&machine.start("claude", "c1"), "Still there?");
    let output = claude(&machine, "Stop", stop(false, json!([])));
    assert!(
        context(&output).contains("Still there?") && output.get("decision").is_none(),
        "{output}"
    );
}

#[test]
fn mail_follows_a_failed_tool_and_not_an_interrupted_one() {
    let machine = Machine::new();
    let handle = machine.start("claude", "c1");
    machine.ask(&handle, "Still there?");
    let failure = |is_interrupt| {
        let input = json!({"command": "exit 3"});
        json!({"tool_name": "Bash", "tool_input": input, "error": "Exit code 3", "is_interrupt": is_interrupt})
    };
    assert_eq!(claude(&machine, "PostToolUseFailure", failure(true)), Value::Null);
    let output = claude(&machine, "PostToolUseFailure", failure(false));
    assert!(context(&output).contains("Still there?"));
    assert_eq!(output["hookSpecificOutput"]["hookEventName"], "PostToolUseFailure");
}

#[test]
fn a_woken_turns_first_stop_delivers_and_its_second_does_not() {
    let machine = Machine::new();
    let handle = machine.start("claude", "c1");
    claude(&machine, "UserPromptSubmit", json!({"prompt": format!("Stop hook feedback:\n{WAKE}")}));
    machine.ask(&handle, "First?");
    assert!(context(&claude(&machine, "Stop", stop(true, json!([])))).contains("First?"));
    machine.ask(&handle, "Second?");
    assert_eq!(claude(&machine, "Stop", stop(true, json!([]))), Value::Null);
}

#[test]
fn a_note_leaves_the_inbox_only_once_the_turn_has_gone_on() {
    let machine = Machine::new();
    let handle = machine.start("claude", "c1");
    let note = || text(&machine.json(&["send", "--to", &handle, "The schema changed"])["event_id"]);
    let prompt = || claude(&machine, "UserPromptSubmit", json!({"prompt": "Go"}));
    // Escape takes the prompt back, and fires no hook.
    let taken_back = note();
    prompt();
    let seen = note();
    prompt();
    assert_eq!(machine.receipt(&seen), "offered");
    claude(&machine, "PostToolUse", json!({"tool_name": "Read"}));
    assert_eq!([taken_back, seen].map(|id| machine.receipt(&id)), ["offered", "retrieved"]);
}

#[test]
fn a_background_task_that_fails_is_never_said_to_have_finished() {
    let machine = allowing_watches();
    let handle = machine.start("claude", "c1");
    let mut watcher = watcher(&machine, &handle, &["task_finished", "task_failed"]);
    let running = json!([{"id": "buhat3chm", "type": "shell", "status": "running", "description": "Failing"}]);
    claude(&machine, "Stop", stop(false, running));
    claude(&machine, "Stop", stop(false, json!([])));
    let prompt = "<task-notification>\n<task-id>buhat3chm</task-id>\n<status>failed</status>\n\
        <summary>Background command \"Failing\" failed with exit code 7</summary>\n</task-notification>";
    claude(&machine, "UserPromptSubmit", json!({"prompt": prompt}));
    claude(&machine, "Stop", stop(false, json!([])));
    let told = watcher.call("relay_wait", json!({})).to_string();
    assert!(told.contains("exit 7") && !told.contains("finished"), "{told}");
}

#[test]
fn a_compaction_is_no_subagent() {
    let machine = allowing_watches();
    let handle = machine.start("claude", "c1");
    let mut watcher = watcher(&machine, &handle, &["subagent_finished"]);
    for (kind, words) in [("", "A summary"), ("Explore", "A result")] {
        claude(
            &machine,
            "SubagentStop",
            json!({"agent_id": "a1", "agent_type": kind, "last_assistant_message": words}),
        );
    }
    let told = watcher.call("relay_wait", json!({})).to_string();
    assert!(told.contains("A result") && !told.contains("A summary"), "{told}");
}

#[test]
fn a_move_to_a_worktree_is_followed() {
    let machine = Machine::new().with_repository();
    machine.git(&["worktree", "add", "-b", "fix", ".claude/worktrees/login"]);
    let handle = machine.start("claude", "c1");
    let mut hook = machine.relay(&["hook", "claude"]);
    let moved =
        json!({"cwd": machine.path("shop/.claude/worktrees/login"), "tool_name": "EnterWorktree"});
    finish(
        hook.env("CLAUDE_PROJECT_DIR", machine.path("shop")),
        &event("PostToolUse", "c1", moved),
    );
    let session = machine.session(&handle);
    assert_eq!((&session["workspace"], &session["branch"]), (&json!("login"), &json!("fix")));
}

#[test]
fn a_request_id_is_new_again_after_a_clear() {
    let machine = Machine::new();
    machine.start("claude", "c1");
    let mut command = machine.relay(&["mcp", "--harness", "claude"]);
    let mut server = ToolServer::start(command.env("CLAUDE_CODE_SESSION_ID", "c1"), "claude-code");
    let mut send = |text| {
        let note = json!({"operation": "note", "request_id": "1", "text": text});
        server.call("relay_send", note)["result"]["event_id"].take()
    };
    let first = send("Before");
    machine.hook("claude", "SessionEnd", "c1", json!({"reason": "clear"}));
    machine.hook("claude", "SessionStart", "c2", json!({"source": "clear"}));
    assert_ne!(send("After"), first);
}

#[test]
fn a_second_process_with_a_live_conversation_takes_no_mail_and_ends_nothing() {
    let machine = Machine::new();
    let handle = machine.start("claude", "c1");
    let question = machine.ask(&handle, "For the first");
    let second = Running::start(machine.program("sleep").arg("600"));
    let hook = |name, fields| {
        let mut hook = machine.relay(&["hook", "claude"]);
        finish(hook.env("CLAUDE_PID", second.0.id().to_string()), &event(name, "c1", fields)).out
    };
    assert!(
        hook("SessionStart", json!({"source": "resume"})).contains("also open in another process")
    );
    assert_eq!(machine.handles(), [handle.as_str()]);
    assert!(hook("UserPromptSubmit", json!({"prompt": "Go"})).contains("relay-briefing"));
    hook("SessionEnd", json!({"reason": "prompt_input_exit"}));
    assert_eq!(
        (machine.receipt(&question), &machine.session(&handle)["state"]),
        ("queued".into(), &json!("open"))
    );
}

#[test]
fn a_waiting_hook_does_not_hold_up_a_claude_code_with_no_screen() {
    let machine = Machine::new();
    let mut hook = machine.relay(&["hook", "claude", "--wait"]);
    hook.env("CLAUDE_CODE_SESSION_ATTENDED", "0").env("CLAUDE_CODE_ENTRYPOINT", "sdk-cli");
    let mut hook = Running::start(&mut hook);
    hook.0
        .stdin
        .take()
        .unwrap()
        .write_all(event("SessionStart", "c1", json!({})).as_bytes())
        .unwrap();
    assert_eq!(hook.end().code, 0);
}

#[test]
fn a_hook_with_an_unknown_flag_reads_its_input_to_the_end() {
    let mut hook =
        Running::start(Machine::new().relay(&["hook", "claude", "--newer"]).current_dir("/"));
    hook.0.stdin.take().unwrap().write_all(&vec![b' '; 500_000]).unwrap();
    assert_eq!(hook.end().code, 0);
}

#[test]
fn codexs_review_takes_none_of_its_parents_mail() {
    let machine = Machine::new();
    let question = machine.ask(&machine.start("codex", "01a2bf82-8428"), "Still there?");
    let in_rollout = |thread: &str| {
        let path =
            format!("/home/.codex/sessions/2026/12/29/rollout-2026-12-29T01-55-31-{thread}.jsonl");
        let fields = json!({"transcript_path": path, "prompt": "Review the current code changes"});
        machine.hook("codex", "UserPromptSubmit", "01a2bf82-8428", fields)
    };
    assert_eq!(
        (in_rollout("01a2bf82-84a0"), machine.receipt(&question)),
        (Value::Null, "queued".into())
    );
    assert!(context(&in_rollout("01a2bf82-8428")).contains("Still there?"));
}

#[test]
fn codex_spends_no_turn_on_a_wake_whose_mail_it_has_read() {
    let machine = Machine::new();
    let handle = machine.start("codex", "t1");
    let hook = |name, fields| machine.hook("codex", name, "t1", fields);
    machine.ask(&handle, "Still there?");
    assert!(context(&hook("UserPromptSubmit", json!({"prompt": WAKE}))).contains("Still there?"));
    hook("Stop", json!({}));
    assert_eq!(hook("UserPromptSubmit", json!({"prompt": WAKE}))["decision"], "block");
    assert_eq!(machine.session(&handle).get("working"), None);

    // A thread that is loaded for its wake is given the mail as it starts.
    machine.ask(&handle, "And now?");
    hook("SessionStart", json!({"source": "resume"}));
    assert_eq!(hook("UserPromptSubmit", json!({"prompt": WAKE})).get("decision"), None);
}

#[test]
fn under_codexs_daemon_the_first_terminals_workspace_holds_only_in_its_repository() {
    let machine = Machine::new();
    machine.write("blog/.git/HEAD", "ref: refs/heads/main\n");
    for folder in ["shop", "blog"] {
        let mut daemon = machine.program("sh");
        daemon.args([
            "-c",
            "\"$0\" hook codex; true",
            env!("CARGO_BIN_EXE_relay"),
            "--managed-daemon",
        ]);
        let start = event("SessionStart", folder, json!({"cwd": machine.path(folder)}));
        finish(daemon.env("RELAY_WORKSPACE", "first"), &start);
    }
    let mut in_blog = machine.relay(&["--json", "who"]);
    assert_eq!(finish(in_blog.current_dir(machine.path("blog")), "").json()["total"], 1);
    assert_eq!(machine.json(&["--workspace", "first", "who"])["total"], 1);
}

#[test]
fn gemini_is_given_a_resumed_conversations_mail_with_its_prompt() {
    let machine = Machine::new();
    machine.ask(&machine.start("gemini", "g1"), "Still there?");
    assert_eq!(
        machine.hook("gemini", "SessionStart", "g1", json!({"source": "resume"})),
        Value::Null
    );
    assert!(
        context(&machine.hook("gemini", "BeforeAgent", "g1", json!({"prompt": "Go"})))
            .contains("Still there?")
    );
}

#[test]
fn cursor_is_given_its_mail_after_a_tool_and_at_a_stop() {
    let machine = Machine::new();
    let hook = |name: &str, mut fields: Value| {
        fields["hook_event_name"] = name.into();
        fields["conversation_id"] = "k1".into();
        fields["workspace_roots"] = json!([machine.path("shop")]);
        finish(
            machine.relay(&["hook", "cursor"]).current_dir(machine.path("home")),
            &fields.to_string(),
        )
    };
    hook("sessionStart", json!({}));
    let handle = machine.handles().remove(0);
    machine.ask(&handle, "First?");
    assert!(text(&hook("postToolUse", json!({})).json()["additional_context"]).contains("First?"));
    machine.ask(&handle, "Second?");
    assert_eq!(hook("stop", json!({"status": "aborted", "loop_count": 0})).out, "");
    let output = hook("stop", json!({"status": "completed", "loop_count": 0})).json();
    assert!(text(&output["followup_message"]).contains("Second?"));
}
