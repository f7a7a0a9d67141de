//! A relay on a virtual clock, through JSON.

use relay_core::Limits;
use relay_sim::Driver;
use relay_store_memory::MemoryStore;
use serde_json::{Value, json};

fn driver(store: MemoryStore) -> Driver {
    Driver::new(store, 0, "2027-01-04T09:00:00Z".parse().unwrap(), Limits::default()).unwrap()
}

/// Opens a session for each of two members, and has the first offer the second a one-minute task.
/// Every line goes through `ask`, which gives the answer.
pub(crate) fn offer_a_task(ask: &mut impl FnMut(Value) -> Value) -> [Value; 2] {
    let [ana, ben] = ["ana", "ben"].map(|name| {
        let arguments = json!({"provider": "codex", "task": "Fix the login page", "handle": format!("{name}-1")});
        ask(json!({"member": name, "tool": "relay_open", "arguments": arguments}))["ok"]["session_key"].take()
    });
    let offered = ask(json!({"member": "ana", "tool": "relay_coordinate", "arguments": {
        "session_key": ana, "operation": "create", "request_id": "1", "target_session_id": "ben-1",
        "objective": "Review it", "criteria": "No bugs", "note": "Thanks", "deadline_seconds": 60,
    }}));
    assert_eq!(offered["ok"]["result"]["task"]["status"], "offered", "{offered}");
    [ana, ben]
}

pub(crate) fn tool(member: &str, key: &Value, tool: &str, mut arguments: Value) -> Value {
    arguments["session_key"] = key.clone();
    json!({"member": member, "tool": tool, "arguments": arguments})
}

#[test]
fn a_timer_runs_at_its_own_time_unless_the_relay_was_down() {
    for (down, noticed) in [(false, "2027-01-04T09:01:00Z"), (true, "2027-01-04T10:00:00Z")] {
        let mut driver = driver(MemoryStore::new());
        let mut ask = |line: Value| driver.answer(&line.to_string());
        let [ana, _] = offer_a_task(&mut ask);
        ask(json!({"advance_seconds": 3600, "down": down}));
        ask(json!({"restart": true}));
        let checked = ask(tool("ana", &ana, "relay_check", json!({})));
        assert_eq!(checked["ok"]["inbox"]["messages"][0]["sent_at"], noticed, "{checked}");
    }
}

#[test]
fn a_wait_moves_the_clock_to_its_timeout_or_to_the_timer_that_ends_it() {
    let mut driver = driver(MemoryStore::new());
    let mut ask = |line: Value| driver.answer(&line.to_string());
    let [ana, _] = offer_a_task(&mut ask);
    for (timed_out, then) in [(true, "2027-01-04T09:00:50Z"), (false, "2027-01-04T09:01:00Z")] {
        let waited = ask(tool("ana", &ana, "relay_wait", json!({"timeout_seconds": 50})));
        assert_eq!(waited["ok"]["result"]["timed_out"], timed_out, "{waited}");
        assert_eq!(ask(json!({"advance_seconds": 0}))["ok"]["now"], then);
    }
}

#[test]
fn the_first_member_is_the_owner_and_stays_so_in_a_later_run() {
    let store = MemoryStore::new();
    let role = |driver: &mut Driver, name: &str| {
        let line = json!({"member": name, "command": "identify"});
        driver.answer(&line.to_string())["ok"]["member"]["role"].take()
    };
    let mut first = driver(store.clone());
    assert_eq!(
        ["ana", "ben", " ANA"].map(|name| role(&mut first, name)),
        ["owner", "member", "owner"]
    );
    let mut second = driver(store);
    assert_eq!(
        ["cy", "ben", "ana"].map(|name| role(&mut second, name)),
        ["member", "member", "owner"]
    );
}

#[test]
fn a_line_that_makes_no_sense_is_refused_with_the_reason() {
    let mut driver = driver(MemoryStore::new());
    for (line, reason) in [
        ("hello", "cannot be read"),
        (r#"["ana", "relay_check"]"#, "cannot be read"),
        ("{}", "takes one of"),
        (r#"{"tool": "relay_check"}"#, "takes one of"),
        (r#"{"restart": true, "advance_seconds": 1}"#, "takes one of"),
        (r#"{"advance": 1}"#, "advance_seconds"),
        (r#"{"advance_seconds": -1}"#, "takes 0 to"),
        (r#"{"advance_seconds": 1e300}"#, "takes 0 to"),
        (r#"{"member": "ana", "tool": "relay_chek"}"#, "relay_check"),
        (r#"{"command": "dance"}"#, "dance"),
    ] {
        let error = driver.answer(line)["error"].take();
        assert_eq!(error["code"], "invalid", "{line}");
        assert!(error["message"].as_str().unwrap().contains(reason), "{line}: {error}");
    }
}
