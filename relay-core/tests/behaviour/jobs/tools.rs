use serde_json::{Value, json};

use super::*;
use crate::tools::{has_keys, refusal, run};

on_every_store![
    the_job_tool_reaches_every_operation,
    the_job_tool_names_a_wrong_argument,
    the_job_tool_plans_and_ends_a_job_in_each_way,
    the_job_tool_accepts_only_what_was_read
];

fn the_job_tool_plans_and_ends_a_job_in_each_way(world: World) {
    let agent = world.agent("agent");
    let call = |arguments: Value| run(&agent, "relay_job", arguments)["result"].take();
    let jobs = ["a", "b", "c", "d"].map(|key| json!({"key": key, "title": key}));
    assert_eq!(call(json!({"operation": "apply", "jobs": jobs}))["jobs"][3]["change"], "added");
    assert_eq!(
        call(json!({"operation": "edit", "job_id": "d", "title": "D"}))["job"]["title"],
        "D"
    );
    call(json!({"operation": "take"}));
    for (mut step, status) in [
        (json!({"operation": "block", "question": "Which?"}), "blocked"),
        (json!({"operation": "split", "parts": ["One", "Two"]}), "waiting"),
        (json!({"operation": "snooze", "seconds": 60}), "waiting"),
    ] {
        step["next"] = true.into();
        let reply = call(step);
        assert_eq!(
            (&reply["job"]["status"], &reply["next"]["job"]["status"]),
            (&json!(status), &json!("taken"))
        );
    }
    call(json!({"operation": "cancel", "job_id": "a"}));
    assert_eq!(call(json!({"operation": "reopen", "job_id": "a"}))["job"]["status"], "ready");
    assert_eq!(call(json!({"operation": "status"}))["counts"]["ready"], 3);
}

fn the_job_tool_accepts_only_what_was_read(world: World) {
    let [lead, first, second] = world.agents(["lead", "first", "second"]);
    let id = add(&lead, AddJob::new("Work").review(true));
    do_next(&first);
    first.call(Leave::new()).unwrap();
    decide(&world.owner(), &id, JobDecision::Revise).unwrap();
    do_next(&second);
    for read in ["attempt", "submission"] {
        let output =
            lead.call_tool("relay_job", json!({"operation": "accept", "job_id": id, read: 1}));
        assert!(output.is_error() && output.to_string().contains("conflict"), "{output}");
    }
}

fn the_job_tool_reaches_every_operation(world: World) {
    let [lead, worker] = world.agents(["lead", "worker"]);
    let call =
        |client: &Client, arguments: Value| run(client, "relay_job", arguments)["result"].take();
    let take = || call(&worker, json!({"operation": "take", "queue": "api"}));
    assert_eq!(take().get("job"), Some(&Value::Null));
    let added = call(
        &lead,
        json!({
            "operation": "add", "title": "Work", "description": "All", "criteria": "Green",
            "data": {"n": 1}, "queue": "api", "priority": 1, "after": [], "resources": ["a"],
            "review": true, "request_id": "1",
        }),
    );
    has_keys(&added["job"], "id title status attempt taker after queue priority");
    let id = &added["job"]["id"];
    let step = |operation: &str, attempt: &Value| {
        let step = json!({
            "operation": operation, "job_id": id, "attempt": attempt, "note": "So", "evidence": "So",
            "data": [1], "attachments": [{"name": "log", "text": "So"}],
        });
        call(&worker, step)["job"]["status"].take()
    };
    let decide = |operation: &str| {
        call(&lead, json!({"operation": operation, "job_id": id, "note": "So"}))["job"]["status"]
            .take()
    };
    assert_eq!(step("release", &take()["job"]["attempt"]), "ready");
    for expected in ["ready", "waiting", "failed"] {
        assert_eq!(step("fail", &take()["job"]["attempt"]), expected);
        world.run_for(HOUR);
    }
    assert_eq!(decide("retry"), "ready");
    let attempt =
        call(&worker, json!({"operation": "take", "job_id": id}))["job"]["attempt"].take();
    assert_eq!(step("progress", &attempt), "taken");
    assert_eq!([step("submit", &attempt), decide("revise")], ["submitted", "taken"]);
    assert_eq!([step("submit", &attempt), decide("accept")], ["submitted", "done"]);

    let other = call(&lead, json!({"operation": "add", "title": "Other"}))["job"]["id"].take();
    let cancelled = call(&lead, json!({"operation": "cancel", "job_id": other}));
    assert_eq!(cancelled["job"]["status"], "cancelled");
    let listed =
        call(&lead, json!({"operation": "list", "status": "done", "queue": "api", "limit": 5}));
    assert_eq!((&listed["jobs"][0]["id"], listed.get("next_cursor")), (id, Some(&Value::Null)));
    assert_eq!(call(&lead, json!({"operation": "read", "job_id": id}))["job"]["data"]["n"], 1);
}

fn the_job_tool_names_a_wrong_argument(world: World) {
    let agent = world.agent("agent");
    for (name, arguments) in [
        ("title", json!({"operation": "add"})),
        ("evidence", json!({"operation": "submit"})),
        ("question", json!({"operation": "block"})),
        ("status", json!({"operation": "list", "status": "stuck"})),
        ("queue", json!({"operation": "take", "queue": "api", "job_id": "job_1_0"})),
        ("attachments", json!({"operation": "add", "title": "So", "attachments": [{"name": "a"}]})),
    ] {
        assert_eq!(refusal(&agent, "relay_job", arguments), name);
    }
}

#[test]
fn the_job_tool_shows_the_latest_history_and_a_caution_with_each_job() {
    let world = World::memory();
    let [lead, worker] = world.agents(["lead", "worker"]);
    let [first, _] = ["First", "Second"].map(|title| add_plain(&lead, title));
    let call = |arguments: Value| run(&worker, "relay_job", arguments)["result"].take();
    take(&worker);
    for nth in 1..=5 {
        call(json!({"operation": "progress", "note": format!("Note {nth}")}));
    }
    let read = call(json!({"operation": "read", "job_id": first}));
    let notes = read["notes"].as_array().unwrap();
    assert_eq!((notes.len(), &notes[2]["text"]), (3, &json!("Note 5")));
    let next = call(json!({"operation": "submit", "evidence": "Green", "next": true}));
    assert!(read["caution"].is_string() && next["caution"].is_string());
}
