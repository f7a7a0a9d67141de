//! Who `relay` acts as, and what a person sees of the team.

use serde_json::json;

use crate::{
    client::text,
    machine::{Machine, finish},
};

#[test]
fn in_an_agents_shell_it_acts_as_that_agent_even_at_a_terminal() {
    for (client, variable, value) in [
        ("claude", "CLAUDE_CODE_SESSION_ID", "c1"),
        ("codex", "CODEX_THREAD_ID", "c1"),
        ("gemini", "GEMINI_CLI", "1"),
    ] {
        let machine = Machine::new();
        let agent = machine.start(client, "c1");
        let in_shell = |arguments: &[&str]| {
            let mut command = machine.relay(arguments);
            command.env(variable, value);
            Machine::on_terminal(command)
        };
        machine.json(&["send", "--to", &agent, "For the agent"]);
        assert!(in_shell(&["inbox"]).out.contains("For the agent"));
        let sent = in_shell(&["--json", "send", "From the agent"]).json();
        let message = machine.json(&["inbox", &text(&sent["event_id"])])["message"].take();
        assert_eq!((&message["from"], message.get("from_person")), (&json!(agent), None));
        assert_eq!(in_shell(&["team", "spawning", "on"]).code, 4);
        assert_eq!(in_shell(&["pause"]).code, 4);
    }
}

#[test]
fn a_shell_whose_agent_has_no_session_opens_none() {
    let machine = Machine::new();
    let mut send = machine.relay(&["send", "Hello"]);
    assert_eq!(finish(send.env("CODEX_THREAD_ID", "unknown"), "").code, 0);
    assert!(machine.handles().is_empty());
}

#[test]
fn as_names_the_session_outright() {
    let machine = Machine::new();
    let agent = machine.start("codex", "t1");
    let question = machine.ask(&agent, "Nullable?");
    machine.json(&["--as", &agent, "reply", &question, "No."]);
    assert_eq!(machine.receipt(&question), "answered");
    machine.run(&["--as", "nobody", "inbox"]).assert_failed(3, "nobody");
    machine.run(&["--as", "ana", "inbox"]).assert_failed(2, "not an agent");
}

#[test]
fn status_shows_the_team_and_what_waits() {
    let machine = Machine::new();
    assert!(machine.run(&["status"]).out.contains("No agent is here"));
    let [idle, working, waiting] = ["a", "b", "c"].map(|id| machine.start("claude", id));
    for id in ["b", "c"] {
        machine.hook("claude", "UserPromptSubmit", id, json!({"prompt": "Go"}));
    }
    machine.hook("claude", "PermissionRequest", "c", json!({"tool_name": "Bash"}));
    machine.json(&["--as", &working, "claims", "acquire", "src/a.rs"]);
    machine.json(&["--as", &working, "send", "--to", "ana", "Look"]);
    machine.json(&["jobs", "add", "Port it"]);

    let screen = machine.run(&["status"]).out;
    for (first, second) in
        [(&*idle, "idle"), (&working, "working"), (&waiting, "waiting for a person")]
    {
        assert!(
            screen.lines().any(|line| line.starts_with(first) && line.contains(second)),
            "{screen}"
        );
    }
    for part in ["file:src/a.rs", "Port it", "Waiting for you: 1 message"] {
        assert!(screen.contains(part), "{screen}");
    }
    let status = machine.json(&["status"]);
    assert_eq!(
        (&status["sessions"][0]["needs_input"], &status["waiting"]["messages"]),
        (&json!(true), &json!(1))
    );
    assert!(machine.run(&["--as", &idle, "status"]).out.contains("Nothing waits for you"));
}

#[test]
fn a_stop_that_no_host_makes_is_not_called_done() {
    let machine = Machine::new();
    let agent = machine.start("codex", "t1");
    let said = machine.at_terminal(&["team", "stop", &agent]).out;
    assert!(said.contains("has not been stopped"), "{said}");
}
