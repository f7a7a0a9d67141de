//! Jobs, attachments and search, from the command line.

use std::io::{BufRead, BufReader};

use serde_json::{Value, json};

use crate::{
    client::text,
    machine::{Machine, Running},
};

#[test]
fn a_person_adds_jobs_sees_what_each_waits_for_and_reviews_them() {
    let machine = Machine::new();
    let mut agent = machine.tool_server(&[]);
    let first =
        machine.run(&["jobs", "add", "Split", "auth", "--review", "--resource", "src/**"]).out;
    let first = first.trim();
    let later = text(&machine.json(&["jobs", "add", "Document it", "--after", first])["job"]["id"]);
    let listed = machine.run(&["jobs"]).out;
    let row = listed.lines().find(|row| row.starts_with(&later)).unwrap();
    assert!(row.contains("waiting") && row.contains(first), "{listed}");

    let submit = json!({"operation": "submit", "job_id": first, "attempt": 1, "evidence": "Green"});
    agent.call("relay_job", json!({"operation": "take"}));
    agent.call("relay_job", submit.clone());
    assert!(machine.run(&["jobs", first]).out.contains("│ Green"));
    assert_eq!(machine.run(&["jobs", "revise", first, "Add a test"]).out, "It is taken.\n");
    agent.call("relay_job", submit);
    assert_eq!(machine.run(&["jobs", "accept", first]).out, "It is done.\n");
    assert_eq!(machine.json(&["jobs", "--status", "ready"])["jobs"][0]["id"], later);
    machine.run(&["jobs", "retry", &later]).assert_failed(5, "cannot retry");
}

#[test]
fn only_someone_at_a_terminal_decides_on_an_agents_job() {
    let machine = Machine::new();
    let mut agent = machine.tool_server(&[]);
    let id = text(
        &agent.call("relay_job", json!({"operation": "add", "title": "Work"}))["result"]["job"]["id"],
    );
    machine.run(&["jobs", "cancel", &id]).assert_failed(4, "at a terminal");
    assert_eq!(machine.at_terminal(&["jobs", "cancel", &id]).out, "It is cancelled.\n");
}

#[test]
fn a_person_reassigns_and_cancels_a_task() {
    let machine = Machine::new();
    let mut lead = machine.tool_server(&[]);
    let [peer, other] = ["t1", "t2"].map(|id| machine.start("codex", id));
    let create = json!({
        "operation": "create", "request_id": "1", "target_session_id": peer,
        "objective": "Add the index", "criteria": "The plan uses it", "note": "Soon",
    });
    let id = text(&lead.call("relay_coordinate", create)["result"]["task"]["id"]);
    machine.run(&["tasks", "cancel", &id]).assert_failed(4, "at a terminal");
    assert_eq!(machine.at_terminal(&["tasks", "reassign", &id, &other]).code, 0);
    assert!(machine.run(&["tasks"]).out.contains(&other));
    assert_eq!(machine.at_terminal(&["tasks", "cancel", &id]).out, "It is cancelled.\n");
}

#[test]
fn a_file_is_attached_and_comes_back_byte_for_byte() {
    let machine = Machine::new();
    let mut agent = machine.tool_server(&[]);
    let diff = "-old\r\n+\tnew é\r\n".repeat(200_000);
    machine.write("shop/fix.diff", &diff);
    let to = agent.session_id();
    machine.json(&["send", "-t", &to, "--attach", "fix.diff", "--data", r#"{"n":1}"#, "See"]);
    let message = agent.call("relay_check", json!({}))["inbox"]["messages"][0].take();
    assert_eq!(
        (&message["data"]["n"], &message["attachments"][0]["name"]),
        (&json!(1), &json!("fix.diff"))
    );
    assert!(machine.run(&["attachment", &text(&message["attachments"][0]["id"])]).out == diff);

    let attachments = json!([{"name": "back.diff", "text": diff}]);
    agent.call(
        "relay_job",
        json!({"operation": "add", "title": "Apply", "attachments": attachments}),
    );
    machine.run(&["send", "--attach", "absent.diff", "See"]).assert_failed(1, "absent.diff");
    machine.run(&["send", "--data", "{", "See"]).assert_failed(2, "--data");
}

#[test]
fn messages_are_searched_and_read_by_thread() {
    let machine = Machine::new();
    let mut agent = machine.tool_server(&[]);
    machine.json(&["send", "Unrelated"]);
    let ask = json!({"target_session_id": "ana", "question": "Is tenant_id nullable?", "request_id": "1"});
    let question = text(&agent.call("relay_ask", ask)["result"]["event_id"]);
    machine.json(&["reply", &question, "Never"]);
    assert_eq!(
        machine.json(&["messages", "--search", "NULLABLE tenant"])["messages"][0]["id"],
        question
    );
    let thread = machine.run(&["messages", "--thread", &question]).out;
    assert!(thread.find("nullable").unwrap() < thread.find("Never").unwrap());
    assert!(!thread.contains("Unrelated") && machine.run(&["messages"]).out.contains("Unrelated"));
}

#[test]
fn followed_messages_are_printed_as_they_are_sent() {
    let machine = Machine::new();
    machine.json(&["send", "earlier"]);
    let mut follow = Running::start(&mut machine.relay(&["messages", "--follow", "--json"]));
    let mut lines = BufReader::new(follow.0.stdout.take().unwrap()).lines();
    let mut next = || lines.next().unwrap().unwrap().parse::<Value>().unwrap()["text"].take();
    assert_eq!(next(), "earlier");
    machine.json(&["send", "later"]);
    assert_eq!(next(), "later");
}
