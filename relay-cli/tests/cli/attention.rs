//! Questions for people, and what hooks report of turns.

use serde_json::json;

use crate::{client::text, machine::Machine};

#[test]
fn only_a_person_answers_or_dismisses_an_agents_question() {
    let machine = Machine::new();
    let mut agent = machine.tool_server(&["--tools", "core,attention"]);
    let [first, second] = ["Which store?", "And the port?"].map(|question| {
        let ask = json!({"operation": "ask", "question": question, "options": ["SQLite", "PostgreSQL"], "request_id": question});
        text(&agent.call("relay_ask_user", ask)["result"]["question_id"])
    });
    let listed = machine.run(&["questions"]).out;
    assert!(listed.contains(&first) && listed.contains("  2. PostgreSQL\n"), "{listed}");

    machine.run(&["answer", &first, "-o", "2"]).assert_failed(4, "at a terminal");
    machine.at_terminal(&["answer", &first, "-o", "3"]).assert_failed(2, "option");
    assert_eq!(machine.at_terminal(&["answer", &first, "-o", "2", "Version", "17"]).code, 0);
    assert_eq!(machine.at_terminal(&["answer", &second, "--dismiss"]).code, 0);
    assert!(agent.call("relay_check", json!({})).to_string().contains("Version 17"));
    assert_eq!(machine.json(&["questions"])["questions"], json!([]));
    assert!(machine.run(&["questions", "--all"]).out.contains("Picked: PostgreSQL"));
}

#[test]
fn a_turn_lasts_from_the_prompt_to_the_stop_that_lets_it_end() {
    let machine = Machine::new();
    let handle = machine.start("claude", "c1");
    let look = || machine.json(&["team", "show", &handle]);
    machine.hook(
        "claude",
        "UserPromptSubmit",
        "c1",
        json!({"prompt": "Go.", "permission_mode": "plan"}),
    );
    assert_eq!(
        (&look()["session"]["working"], &look()["profile"]["mode"]),
        (&json!(true), &json!("plan"))
    );
    machine.ask(&handle, "One more thing?");
    machine.hook("claude", "Stop", "c1", json!({}));
    assert_eq!(look()["session"]["working"], true);
    machine.hook(
        "claude",
        "Stop",
        "c1",
        json!({"stop_hook_active": true, "last_assistant_message": "x ".repeat(9_000)}),
    );
    assert_eq!(look()["session"]["working"].as_bool(), None);
}
