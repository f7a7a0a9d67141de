//! The `relay-sim` command, as real processes.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, Command, Output, Stdio},
};

use serde_json::{Value, json};

use crate::driver::{offer_a_task, tool};

fn start(arguments: &[&str]) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_relay-sim"));
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command.spawn().unwrap()
}

fn run(arguments: &[&str]) -> (Option<i32>, String) {
    let Output { status, stdout, stderr } = start(arguments).wait_with_output().unwrap();
    (status.code(), String::from_utf8([stdout, stderr].concat()).unwrap())
}

/// Everything that `drive` prints in one conversation, which waits for each answer.
fn transcript(arguments: &[&str]) -> String {
    let mut child = start(&[&["drive"], arguments].concat());
    let mut input = child.stdin.take().unwrap();
    let mut text = String::new();
    let mut output = BufReader::new(child.stdout.take().unwrap());
    let mut ask = |line: Value| -> Value {
        writeln!(input, "{line}").unwrap();
        let start = text.len();
        output.read_line(&mut text).unwrap();
        serde_json::from_str(&text[start..]).unwrap()
    };
    let [ana, ben] = offer_a_task(&mut ask);
    let question =
        json!({"request_id": "2", "question": "Is it café?", "target_session_id": "ben-1"});
    for line in [
        tool("ana", &ana, "relay_ask", question.clone()),
        tool("ben", &ben, "relay_claim", json!({"operation": "acquire", "resource": "src/**"})),
        tool("ben", &ben, "relay_wait", json!({"timeout_seconds": 20})),
        json!({"restart": true}),
        tool("ana", &ana, "relay_ask", question),
        tool("ana", &ana, "relay_wait", json!({"timeout_seconds": 50})),
        json!({"advance_seconds": 3600}),
        tool("ben", &ben, "relay_discover", json!({})),
        tool("ana", &ana, "relay_check", json!({})),
        json!({"command": "read_events"}),
    ] {
        let answer = ask(line);
        assert!(answer["ok"].is_object(), "{answer}");
    }
    drop(input);
    assert!(child.wait().unwrap().success());
    text
}

#[test]
fn drive_gives_the_same_bytes_for_a_seed_and_others_for_another() {
    assert_eq!(transcript(&["--seed", "7"]), transcript(&["--seed", "7"]));
    assert_ne!(transcript(&["--seed", "7"]), transcript(&["--seed", "8"]));
}

#[test]
#[cfg(feature = "sqlite")]
fn drive_gives_the_same_bytes_on_sqlite() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("relay.db");
    assert_eq!(transcript(&["--store", path.to_str().unwrap()]), transcript(&[]));
}

#[test]
#[cfg(feature = "postgres")]
fn drive_gives_the_same_bytes_on_postgres() {
    let Some(schema) = relay_test_postgres::fresh_schema() else { return };
    assert_eq!(transcript(&["--store", schema.url()]), transcript(&[]));
}

#[test]
fn drive_answers_an_unreadable_or_endless_line_and_goes_on() {
    let mut child = start(&["drive"]);
    let lines = [b"\xff\n\r\n".as_slice(), &vec![b'x'; 3 << 20], b"\n{\"restart\": true}"].concat();
    child.stdin.take().unwrap().write_all(&lines).unwrap();
    let output = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    let [binary, long, restart] = output.lines().collect::<Vec<_>>()[..] else {
        panic!("{output}")
    };
    assert!(binary.contains("UTF-8") && long.contains("at most") && restart.starts_with("{\"ok\""));
}

#[test]
fn run_reports_its_speed_and_the_states_that_it_reached() {
    let (status, text) = run(&["run", "--seeds", "5", "--from", "100"]);
    assert_eq!(status, Some(0), "{text}");
    assert!(text.contains("clean: 5 seeds") && text.contains("steps/s") && text.contains("model:"));
}

#[test]
fn replay_prints_the_same_timeline_for_a_seed_and_for_its_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("plan.json");
    std::fs::write(&path, relay_sim::Plan::seeded(4).to_string()).unwrap();
    let (status, timeline) = run(&["replay", path.to_str().unwrap()]);
    assert!(status == Some(0) && timeline.contains("COMMITS"), "{timeline}");
    assert_eq!(timeline, run(&["replay", "--seed", "4"]).1);

    std::fs::write(&path, "{").unwrap();
    let (status, text) = run(&["replay", path.to_str().unwrap()]);
    assert!(status == Some(2) && text.contains("plan.json: plan cannot be read"), "{text}");
}
