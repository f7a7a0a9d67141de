//! Keyed MCP over streamable HTTP.

use relay_core::{ErrorCode, Identify, Revoke};
use relay_server::Remote;
use serde_json::{Value, json};

use crate::site::{Reply, Site, send};

async fn rpc(site: &Site, token: &str, method: &str, params: Value) -> Reply {
    let message = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
    send(site.post("mcp", token), message).await
}

async fn tool(site: &Site, name: &str, arguments: Value) -> Value {
    let params = json!({"name": name, "arguments": arguments});
    rpc(site, &site.agents, "tools/call", params).await.json["result"]["structuredContent"].take()
}

async fn invite(site: &Site) -> Value {
    let opened = tool(site, "relay_open", json!({"provider": "codex", "task": "Invite"})).await;
    tool(site, "relay_invite", json!({"session_key": opened["session_key"]})).await["result"].take()
}

#[tokio::test]
async fn the_handshake_needs_a_live_token_and_makes_no_session() {
    let site = Site::new().await;
    let client = json!({"name": "test", "version": "1"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    let bo = site.enrol("Bo").await;
    let token = bo.agent_token.unwrap();
    let welcome = rpc(&site, token.expose(), "initialize", hello.clone()).await;
    assert_eq!(welcome.json["result"]["protocolVersion"], "2025-06-18");
    assert!(!welcome.headers.contains_key("mcp-session-id"));

    site.team.call(Revoke::new(bo.member.id)).await.unwrap();
    let refused = rpc(&site, token.expose(), "initialize", hello).await;
    assert!(refused.status == 401 && refused.headers["www-authenticate"] == "Bearer");
}

#[tokio::test]
async fn an_invitations_link_can_be_redeemed_once() {
    let site = Site::new().await;
    let invitation = invite(&site).await;
    let link = invitation["join_url"].as_str().unwrap();
    assert_eq!(link, format!("{}/#join={}", site.url(), invitation["code"].as_str().unwrap()));

    Remote::join(link, "Bo", "first").await.unwrap();
    let token = Remote::join(link, "Bo", "first").await.unwrap().agent_token.unwrap();
    let me = site.remote(token.expose()).call(Identify::new()).await.unwrap();
    assert_eq!(me.member.unwrap().name, "Bo");
    let second = Remote::join(link, "Cy", "second").await.unwrap_err();
    assert_eq!(second.code(), ErrorCode::Unauthenticated);
}

#[tokio::test]
async fn links_use_the_public_url_and_are_absent_where_none_can_be_redeemed() {
    let site = Site::with(|server| server.public_url("https://example.test/team/")).await;
    let link = invite(&site).await["join_url"].take();
    assert!(link.as_str().unwrap().starts_with("https://example.test/team/workspaces/shop/#join="));

    let site = Site::with(relay_server::http::ServerBuilder::without_invitations).await;
    let invitation = invite(&site).await;
    assert!(invitation["code"].is_string() && invitation.get("join_url").is_none());
    let redeem = json!({"code": invitation["code"], "name": "Bo"});
    assert_eq!(send(site.post("join", ""), redeem).await.status, 404);
}

#[tokio::test]
async fn a_wait_that_is_cancelled_by_notification_ends() {
    let site = Site::new().await;
    let opened = tool(&site, "relay_open", json!({"provider": "codex", "task": "Wait"})).await;
    let arguments = json!({"session_key": opened["session_key"], "timeout_seconds": 50});
    let cancel =
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}});
    let cancelling = crate::site::eventually(async || {
        assert_eq!(send(site.post("mcp", &site.agents), &cancel).await.status, 202);
        false
    });
    tokio::select! {
        ended = tool(&site, "relay_wait", arguments) => assert_eq!(ended["code"], "unavailable"),
        () = cancelling => unreachable!(),
    }
}
