//! Small conversations in each source format, and what the environment provides.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use relay_harness::transcript::{Message, Transcript};
use serde_json::{Value, json};

pub(crate) const PIXEL: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

/// Something from outside the checkout. Without it a test is skipped, unless CI should have it.
pub(crate) fn provided(variable: &str) -> Option<PathBuf> {
    let path = std::env::var_os(variable).map(PathBuf::from);
    if path.is_none() {
        // The samples are other people's files, which CI has no way to install.
        let required =
            std::env::var("CI").as_deref() == Ok("true") && variable != "RELAY_TEST_SAMPLES";
        assert!(!required, "{variable} must be set in CI");
        // The test runner hides `eprintln!`, but not this.
        std::io::stderr()
            .write_all(format!("SKIPPED: {variable} is not set\n").as_bytes())
            .unwrap();
    }
    path
}

pub(crate) fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

pub(crate) fn append(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let mut file = fs::File::options().create(true).append(true).open(path).unwrap();
    file.write_all(text.as_bytes()).unwrap();
}

pub(crate) fn read(records: &[Value]) -> Transcript {
    Transcript::read(lines(records).as_bytes()).unwrap()
}

pub(crate) fn texts(transcript: &Transcript) -> Vec<String> {
    transcript.messages.iter().map(Message::text).filter(|text| !text.is_empty()).collect()
}

/// A record whose id is its number, written that many seconds into the session.
pub(crate) fn claude(kind: &str, number: u32, parent: Option<u32>, content: Value) -> Value {
    json!({
        "type": kind, "uuid": format!("m{number}"), "parentUuid": parent.map(|it| format!("m{it}")),
        "sessionId": "s1", "cwd": "/", "timestamp": format!("2025-10-01T10:00:{number:02}Z"),
        "message": { "role": kind, "content": content },
    })
}

/// Has parallel calls, a failure, a picture, a leading slash, and a last call with no result.
pub(crate) fn claude_conversation() -> Vec<Value> {
    let call = |id, path| json!({ "type": "tool_use", "id": id, "name": "Read", "input": { "path": path } });
    let result = |id, text, failed| json!([{ "type": "tool_result", "tool_use_id": id, "content": text, "is_error": failed }]);
    let text = |text| json!({ "type": "text", "text": text });
    let image = json!({ "type": "image", "source": { "type": "base64", "media_type": "image/png", "data": PIXEL } });
    let mut records = vec![
        claude("user", 1, None, json!("/src has FIRST_PROMPT")),
        claude(
            "assistant",
            2,
            Some(1),
            json!([{ "type": "thinking", "thinking": "PRIVATE" }, text("LOOKING")]),
        ),
        claude("assistant", 3, Some(2), json!([call("k1", "FIRST_ARGUMENT")])),
        claude("assistant", 4, Some(3), json!([call("k2", "b")])),
        claude("user", 5, Some(3), result("k1", "FIRST_RESULT", false)),
        claude("user", 6, Some(4), result("k2", "FAILED_RESULT", true)),
        claude("assistant", 7, Some(6), json!([text("FIRST_ANSWER")])),
        claude("user", 8, Some(7), json!([text("SECOND_PROMPT"), image])),
        claude("assistant", 9, Some(8), json!([call("k3", "LAST_ARGUMENT")])),
    ];
    records[1..4].iter_mut().for_each(|line| line["message"]["id"] = "reply".into());
    records
}

pub(crate) fn codex(kind: &str, payload: Value) -> Value {
    json!({ "timestamp": "2025-10-01T10:00:00Z", "type": kind, "payload": payload })
}

pub(crate) fn codex_header(id: &str, parent: Option<&str>) -> Value {
    codex(
        "session_meta",
        json!({ "id": id, "cwd": "/", "cli_version": "1.2", "parent_thread_id": parent }),
    )
}

pub(crate) fn codex_says(role: &str, text: &str) -> Value {
    let content = json!([{ "type": "input_text", "text": text }]);
    codex("response_item", json!({ "type": "message", "role": role, "content": content }))
}

pub(crate) fn codex_event(name: &str, turn: &str) -> Value {
    let mut event = codex("event_msg", json!({ "type": name, "turn_id": turn }));
    event["timestamp"] = json!(chrono::Utc::now());
    event
}

pub(crate) fn rollout(home: &Path, id: &str) -> PathBuf {
    home.join(format!("sessions/2025/10/01/rollout-2025-10-01T10-00-00-{id}.jsonl"))
}
