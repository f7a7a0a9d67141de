//! The JSON API, as a program in any language sees it.

use relay_core::{Enrol, Request};
use serde_json::{Value, json};

use crate::site::{Site, send};

#[tokio::test]
async fn a_session_key_in_a_header_names_the_session() {
    let site = Site::new().await;
    let open = json!({"command": "open", "arguments": {"provider": "script", "task": "Deploy"}});
    let opened = send(site.post("call", &site.agents), open).await.json;
    let key = opened["session_key"].as_str().unwrap();
    let request = site.post("call", &site.agents).header("relay-session-key", key);
    let checked = send(request, json!({"command": "check"})).await;
    assert_eq!((checked.status, &checked.json["session_id"]), (200, &opened["session_id"]));
    assert_eq!(checked.headers["cache-control"], "no-store");
}

#[tokio::test]
async fn a_token_reaches_no_other_workspace_and_no_other_members_session() {
    let site = Site::new().await;
    site.relay.workspace("bank").unwrap().call(Enrol::new("Cy")).await.unwrap();
    for other in ["bank", "absent"] {
        let url = format!("http://{}/relay/workspaces/{other}/call", site.address);
        let reply =
            send(site.post("call", &site.agents).uri(url), r#"{"command":"identify"}"#).await;
        assert_eq!((reply.status, &reply.json["code"]), (401, &json!("unauthenticated")));
    }
    assert_eq!(site.relay.workspaces(None, 10).await.unwrap().len(), 2);

    let conversation = json!({"provider": "script", "native_session_id": "c1"});
    let open = json!({"command": "open", "arguments": conversation});
    let anas = send(site.post("call", &site.agents), open).await.json;
    let bo = site.enrol("Bo").await.agent_token.unwrap();
    let key = anas["session_key"].as_str().unwrap();
    let request = site.post("call", bo.expose()).header("relay-session-key", key);
    assert_eq!(send(request, json!({"command": "check"})).await.status, 401);
    let check = json!({"command": "check", "conversation": conversation});
    let bos = send(site.post("call", bo.expose()), check).await;
    assert!(bos.status == 200 && bos.json["session_id"] != anas["session_id"]);
}

#[tokio::test]
async fn a_token_has_none_of_the_hosts_rights() {
    let site = Site::new().await;
    let enrol = json!({"command": "enrol", "arguments": {"name": "Ana", "tokens": true}});
    for token in [&site.agents, &site.person] {
        assert_eq!(send(site.post("call", token), &enrol).await.status, 403);
    }
}

#[tokio::test]
async fn a_malformed_call_names_the_field_at_fault() {
    let site = Site::new().await;
    for (body, field) in [
        ("", "body"),
        ("{} {}", "body"),
        (r#"{"command": "identify"} x"#, "body"),
        (r#"{"command": "chek"}"#, "command"),
        (r#"{"command": "check", "wait": 1}"#, "wait"),
        (r#"{"command": "check", "arguments": {"after": "x"}}"#, "after"),
        (r#"{"command": "check", "arguments": {"afer": 1}}"#, "afer"),
        (r#"{"command": "identify", "wait_seconds": 1}"#, "wait_seconds"),
        (r#"{"command": "poll", "wait_seconds": -1}"#, "wait_seconds"),
        (r#"{"command": "poll", "wait_seconds": 1e300}"#, "wait_seconds"),
    ] {
        let reply = send(site.post("call", &site.person), body).await;
        assert_eq!((reply.status, &reply.json["field"]), (400, &json!(field)), "{body}");
    }
}

#[tokio::test]
async fn the_schema_covers_every_command_and_every_reference_resolves() {
    fn references<'a>(value: &'a Value, found: &mut Vec<&'a str>) {
        found.extend(value.get("$ref").and_then(Value::as_str));
        let fields = value.as_object().into_iter().flat_map(|object| object.values());
        for child in fields.chain(value.as_array().into_iter().flatten()) {
            references(child, found);
        }
    }
    let schema = send(Site::new().await.get("/schema.json"), "").await.json;
    for name in Request::NAMES {
        assert!(schema["commands"][name]["reply"].is_object(), "{name}");
    }
    let mut found = vec!["#/$defs/Error", "#/$defs/Event"];
    references(&schema, &mut found);
    assert!(found.len() > 2 * Request::NAMES.len());
    for reference in found {
        assert!(schema.pointer(&reference[1..]).is_some(), "{reference}");
    }
}

#[tokio::test]
async fn a_known_token_costs_one_call_a_request_and_still_ends_at_once() {
    let site = Site::new().await;
    let bo = site.enrol("Bo").await;
    let token = bo.agent_token.unwrap();
    let list = || send(site.post("call", token.expose()), json!({"command": "list_members"}));
    assert_eq!(list().await.status, 200);
    let before = site.relay.counters().calls;
    assert_eq!(list().await.status, 200);
    assert_eq!(site.relay.counters().calls - before, 1);

    site.team.call(relay_core::Revoke::new(bo.member.id)).await.unwrap();
    assert_eq!(send(site.post("tools", token.expose()), json!({})).await.status, 401);
    assert_eq!(list().await.status, 401);
}
