//! Requests that cannot be served, which both transports of MCP must answer by their ids.

use serde_json::{Value, json};

use crate::{
    site::{Site, send},
    stdio::Wire,
};

/// Each request with its id, which comes last as JavaScript writes it, and words of its error.
fn requests() -> Vec<(String, Value, &'static str)> {
    let call = |arguments: &str| {
        let params = format!(r#"{{"name":"relay_check","arguments":{arguments}}}"#);
        format!(r#"{{"method":"tools/call","params":{params},"jsonrpc":"2.0","id":7}}"#)
    };
    let ping = |fields: &str| format!(r#"{{"method":"ping",{fields}}}"#);
    let deep = format!("{}{}", "[".repeat(500), "]".repeat(500));
    vec![
        (call(r#"{"task":"a\qb"}"#), json!(7), "invalid escape"),
        (call("{\"task\":\"a\tb\"}"), json!(7), "control character"),
        (call(r#"{"limit":NaN,"id":3}"#), json!(7), "not valid JSON"),
        (call(r#"{"limit":1e999}"#), json!(7), "out of range"),
        (call(r#"{"task":"\"id\":3",}"#), json!(7), "trailing comma"),
        (call(&deep), json!(7), ""),
        (call(r#""text""#), json!(7), "tools/call"),
        (call("{}") + " x", json!(7), "trailing characters"),
        (r#"{"jsonrpc":"2.0","id":"a,}","method":"pi"#.into(), json!("a,}"), "EOF"),
        (r#"{"jsonrpc":"2.0","id":7}"#.into(), json!(7), "method must"),
        (r#"{"jsonrpc":"2.0","id":7,"method":"tools/call"}"#.into(), json!(7), "tools/call"),
        (r#"{"jsonrpc":"2.0","id":7,"method":"notifications/x"}"#.into(), json!(7), "/x"),
        (ping(r#""id":7"#), json!(7), "jsonrpc must"),
        (ping(r#""jsonrpc":"2.0","params":[],"id":7"#), json!(7), "params must"),
        (ping(r#""jsonrpc":"2.0","params":{"_meta":1},"id":7"#), json!(7), "_meta must"),
        (ping(r#""jsonrpc":"2.0","id":1.5"#), json!(1.5), "id must"),
        (ping(r#""jsonrpc":"2.0","id":18446744073709551615"#), json!(u64::MAX), "id must"),
    ]
}

#[track_caller]
fn assert_error(reply: &Value, id: &Value, words: &str) {
    assert_eq!(&reply["id"], id, "{reply}");
    assert!(reply["error"]["message"].as_str().unwrap().contains(words), "{reply}");
}

#[tokio::test]
async fn stdio_answers_each_by_its_id_and_goes_on() {
    let mut wire = Wire::initialized().await;
    for (request, id, words) in requests() {
        wire.write(request).await;
        assert_error(&wire.receive().await, &id, words);
    }
    assert_eq!(wire.request("ping", json!({})).await["result"], json!({}));
}

#[tokio::test]
async fn http_answers_each_by_its_id() {
    let site = Site::new().await;
    for (request, id, words) in requests() {
        assert_error(&send(site.post("mcp", &site.agents), request).await.json, &id, words);
    }
}

#[tokio::test]
async fn each_request_of_a_batch_gets_an_error() {
    let batch = r#"[{"id":1,"method":"ping"},{"method":"note"},{"method":"ping","id":"b"}]"#;
    let mut wire = Wire::initialized().await;
    wire.write(batch).await;
    let site = Site::new().await;
    for reply in [wire.receive().await, send(site.post("mcp", &site.agents), batch).await.json] {
        assert_eq!(reply.as_array().unwrap().len(), 2);
        assert_error(&reply[0], &json!(1), "batches");
        assert_error(&reply[1], &json!("b"), "batches");
    }
}

#[tokio::test]
async fn requests_that_share_a_line_each_get_an_error() {
    let mut wire = Wire::initialized().await;
    wire.write(r#"{"id":1,"method":"ping"}{"id":2,"method":"ping"}"#).await;
    assert_error(&wire.receive().await, &json!(1), "trailing");
    assert_error(&wire.receive().await, &json!(2), "trailing");
}

#[tokio::test]
async fn bytes_that_are_not_utf_8_get_an_error() {
    let mut wire = Wire::initialized().await;
    wire.write(b"{\"method\":\"caf\xE9\",\"jsonrpc\":\"2.0\",\"id\":7}").await;
    assert_error(&wire.receive().await, &json!(7), "unicode");
}

#[tokio::test]
async fn an_id_is_found_after_a_line_has_outgrown_the_limit() {
    let mut wire = Wire::initialized().await;
    let long = "x".repeat(42 << 20);
    wire.write(format!(r#"{{"method":"ping","params":{{"a":"{long}"}},"id":7}}"#)).await;
    assert_error(&wire.receive().await, &json!(7), "at most 42991616 bytes");
}

#[tokio::test]
async fn notifications_and_responses_are_never_answered() {
    let mut wire = Wire::new();
    wire.write(r#"{"method":"notifications/initialized","params":3}"#).await;
    wire.write(r#"{"jsonrpc":"2.0","id":5,"result":{}}"#).await;
    wire.write(r#"{"id":6,"error":NaN}"#).await;
    assert_eq!(wire.request("ping", json!({})).await["result"], json!({}));
}

#[tokio::test]
async fn half_a_surrogate_pair_is_ordinary_input_on_stdio() {
    let mut wire = Wire::initialized().await;
    let params = r#"{"name":"relay_check","arguments":{"task":"cut \ud83d"}}"#;
    wire.write(format!(r#"{{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{params}}}"#))
        .await;
    let reply = wire.receive().await;
    assert!(reply["result"].to_string().contains("cut \u{fffd}"), "{reply}");
}

#[tokio::test]
async fn half_a_surrogate_pair_is_ordinary_input_over_http() {
    let site = Site::new().await;
    let call = r#"{"name":"relay_open","arguments":{"provider":"codex","task":"cut \ud83d"}}"#;
    let rpc = format!(r#"{{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{call}}}"#);
    for (route, body) in [("mcp", rpc.as_str()), ("tools", call)] {
        let reply = send(site.post(route, &site.agents), body).await;
        assert!(reply.text.contains("session_key"), "{}", reply.text);
    }
}
