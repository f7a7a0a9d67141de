//! The commands for people.

use std::io::{BufRead, BufReader};

use serde_json::{Value, json};

use crate::{
    client::text,
    machine::{Machine, Running, finish},
};

#[test]
fn a_person_reads_an_agents_question_and_answers_it() {
    let machine = Machine::new();
    let mut agent = machine.tool_server(&[]);
    agent.call("relay_open", json!({"task": "Split the auth module", "handle": "auth"}));
    let who = machine.run(&["who"]).out;
    assert!(who.contains("shop (main)") && who.contains("Split the auth module"), "{who}");

    let ask =
        json!({"target_session_id": "ana", "question": "Ship it?\nToday?", "request_id": "1"});
    let question = text(&agent.call("relay_ask", ask)["result"]["event_id"]);
    let inbox = machine.run(&["inbox"]).out;
    assert!(inbox.contains(&question) && inbox.contains("  │ Ship it?\n  │ Today?\n"), "{inbox}");

    assert_eq!(finish(&mut machine.relay(&["reply", &question, "-"]), "Yes.\n").code, 0);
    assert_eq!(agent.call("relay_check", json!({}))["inbox"]["messages"][0]["text"], "Yes.");
    assert_eq!(machine.json(&["inbox"])["pending"], 0);
}

#[test]
fn only_someone_at_a_terminal_writes_as_a_person() {
    let machine = Machine::new();
    let mut agent = machine.tool_server(&[]);
    let id = agent.session_id();
    assert_eq!(machine.run(&["send", "-t", &id, "From", "a", "script"]).code, 0);
    assert_eq!(machine.at_terminal(&["send", "-t", &id, "From Ana"]).code, 0);
    let messages = agent.call("relay_check", json!({}))["inbox"]["messages"].take();
    assert_eq!(
        (&messages[0]["text"], &messages[0]["from_person"]),
        (&json!("From a script"), &Value::Null)
    );
    assert_eq!(messages[1]["from_person"], true);
}

#[test]
fn a_person_is_shown_that_two_decisions_conflict() {
    let machine = Machine::new();
    let decide = |more: &[&str]| {
        text(&machine.json(&[&["send", "--kind", "decision", "So"], more].concat())["event_id"])
    };
    let first = decide(&[]);
    let [left, right] = [(); 2].map(|()| decide(&["--supersedes", &first]));
    let shown = machine.run(&["inbox", &left]).out;
    assert!(shown.contains(&format!("in conflict with {right}")), "{shown}");
}

#[test]
fn a_send_that_is_run_again_is_stored_once() {
    let machine = Machine::new();
    let agent = machine.start("codex", "t1");
    let send = |words| machine.run(&["send", "--json", "-t", &agent, "--request-id", "r1", words]);
    assert_eq!(send("Rebase.").json()["event_id"], send("Rebase.").json()["event_id"]);
    send("Something else.").assert_failed(5, r#""code":"conflict""#);
    assert_eq!(machine.run(&["log"]).out.matches("message.sent").count(), 1);
}

#[test]
fn sixteen_senders_share_a_new_store_without_a_lock_error() {
    let machine = Machine::new();
    let senders: Vec<_> =
        (0..16).map(|_| Running::start(&mut machine.relay(&["send", "hello"]))).collect();
    for ran in senders.into_iter().map(Running::end) {
        assert_eq!(ran.code, 0, "{ran:?}");
    }
    assert_eq!(machine.run(&["log"]).out.matches("message.sent").count(), 16);
}

#[test]
fn each_kind_of_failure_has_its_exit_code() {
    let machine = Machine::new();
    let agent = machine.start("codex", "t1");
    machine.run(&["send", "-k", "question", "Anyone?"]).assert_failed(2, "invalid");
    machine
        .run(&["send", "-t", &format!("{agent}x"), "Hi"])
        .assert_failed(3, &format!("mean {agent}?"));
    machine.run(&["pause", "--budget", "5"]).assert_failed(4, "run this at a terminal");
    machine.run(&["who", "--store", "absent/relay.db"]).assert_failed(6, "absent");
    finish(&mut machine.relay(&["send", "-"]), &"x".repeat(50_000))
        .assert_failed(2, "at most 8000");
}

#[test]
fn colour_is_for_terminals_and_a_peer_cannot_add_any() {
    let machine = Machine::new();
    let mut agent = machine.tool_server(&[]);
    let hostile = "a\x1b[2J\u{9b}2J\rb\u{202e}c";
    agent.call("relay_check", json!({"task": hostile}));
    agent.call("relay_send", json!({"operation": "decision", "to": "ana", "text": hostile, "subject": hostile, "request_id": "1"}));
    for arguments in [&["who"][..], &["inbox"], &["who", "--json"], &["inbox", "--json"], &["log"]]
    {
        let piped = machine.run(arguments).out;
        assert!(
            !piped.is_empty() && !piped.contains(['\x1b', '\u{9b}', '\r', '\u{202e}']),
            "{piped:?}"
        );
    }
    let shown = machine.at_terminal(&["inbox"]).out;
    assert!(shown.contains("\x1b[1m") && !shown.contains("\x1b[2J"), "{shown:?}");
}

#[test]
fn tasks_are_listed_with_their_steps() {
    let machine = Machine::new();
    let mut lead = machine.tool_server(&[]);
    let peer = machine.start("codex", "t1");
    let create = json!({
        "operation": "create", "request_id": "1", "target_session_id": peer,
        "objective": "Add the index", "criteria": "The plan uses it", "note": "Soon, please",
    });
    let id = text(&lead.call("relay_coordinate", create)["result"]["task"]["id"]);
    let listed = machine.run(&["tasks"]).out;
    assert!(
        [&id, &peer, "offered", "Add the index"].iter().all(|word| listed.contains(word)),
        "{listed}"
    );
    assert!(machine.run(&["tasks", &id]).out.contains("│ Soon, please"));
}

#[test]
fn a_followed_log_prints_what_other_processes_do() {
    let machine = Machine::new();
    let mut log =
        Running::start(&mut machine.relay(&["log", "--follow", "--json", "--after", "0"]));
    let mut lines = BufReader::new(log.0.stdout.take().unwrap()).lines();
    for words in ["first", "second"] {
        let id = text(&machine.json(&["send", words])["event_id"]);
        let line = lines.find(|line| line.as_ref().unwrap().contains(&id)).unwrap().unwrap();
        assert_eq!(serde_json::from_str::<Value>(&line).unwrap()["type"], "message.sent");
    }
}

#[test]
fn who_goes_through_every_page_up_to_its_limit() {
    let machine = Machine::new();
    machine.write("home/.config/relay/config.toml", "[limits]\ndiscovery_page = 2");
    for number in 0..5 {
        drop(machine.start("codex", &format!("t{number}")));
    }
    assert_eq!(machine.handles().len(), 5);
    assert_eq!(machine.json(&["who", "--limit", "3"])["sessions"].as_array().unwrap().len(), 3);
}

#[test]
fn the_owner_is_named_and_can_invite() {
    let machine = Machine::new();
    let first = machine.json(&["init", "--name", "Ana B", "--tokens"]);
    assert_ne!(text(&first["agent_token"]), text(&first["person_token"]));
    assert_eq!(machine.json(&["init"])["member"], first["member"]);
    assert!(machine.run(&["members"]).out.contains("Ana B  owner"));
    assert!(machine.json(&["invite"])["code"].is_string());
    machine.run(&["members", "revoke", "ana b"]).assert_failed(4, "at a terminal");
    machine.run(&["members", "role", "ana b", "admin"]).assert_failed(4, "at a terminal");
    machine.at_terminal(&["members", "revoke", "ana b"]).assert_failed(4, "owner");
    machine.run(&["members", "role", "bo", "admin"]).assert_failed(3, "no member");
}

#[test]
fn completions_need_no_config() {
    let ran = Machine::new().run(&["completions", "bash", "--config", "absent.toml"]);
    assert!(ran.code == 0 && ran.out.contains("--dry-run"), "{ran:?}");
}
