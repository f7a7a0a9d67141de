//! What a server's author controls: authentication, timers, metrics and shutdown.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::Duration,
};

use axum::http::request::Parts;
use relay_core::{
    Client, Error, ErrorCode, Invite, MemberId, Relay, Result, Timestamp, Workspace,
    host::ManualClock,
    port::{Store, WorkspaceQuery},
};
use relay_server::http::{Authenticate, HttpLimits, Server};
use relay_store_memory::MemoryStore;
use serde_json::json;

use crate::{
    events::{self, Stream},
    site::{Site, eventually, send},
};

struct Switch(Arc<AtomicBool>);

#[async_trait::async_trait]
impl Authenticate for Switch {
    async fn authenticate(&self, _: &Parts, workspace: &Workspace) -> Result<Client> {
        let person = self.0.load(SeqCst).then(|| workspace.person(MemberId::owner()));
        person.ok_or_else(|| Error::new(ErrorCode::Forbidden, "signed out"))
    }
}

#[tokio::test]
async fn a_hosts_own_authentication_replaces_tokens_and_can_end_a_stream() {
    let on = Arc::new(AtomicBool::new(true));
    let site = Site::with(|server| server.authenticator(Switch(on.clone()))).await;
    let identify = json!({"command": "identify"});
    assert_eq!(send(site.post("call", "none"), &identify).await.json["verified"], true);
    let stream = Stream::open(events::request(&site, "none", "0")).await;

    on.store(false, SeqCst);
    site.enrol("Bo").await;
    assert_eq!(stream.ending().await, "forbidden");
    assert_eq!(send(site.post("call", &site.person), identify).await.status, 403);
}

#[tokio::test]
async fn timers_run_while_no_one_calls() {
    let store = MemoryStore::new();
    let clock = ManualClock::new(Timestamp::default());
    let relay = Relay::builder(store.clone()).clock(clock.clone()).build();
    let site = Site::over(relay, |server| server).await;
    let timers = tokio::spawn({
        let server = site.server.clone();
        async move { server.run_timers().await }
    });
    let expiry = site.team.call(Invite::new()).await.unwrap().expires_at;
    // The store is asked directly, since a call would run the timer itself.
    let query = WorkspaceQuery::ByDueTime { after: None, limit: 1 };
    let due = async || store.workspaces(&query).await.unwrap().first().and_then(|(_, at)| *at);
    assert_eq!(due().await, Some(expiry));
    clock.advance(expiry.since(Timestamp::default()));
    eventually(async || {
        clock.advance(Duration::from_millis(1));
        due().await != Some(expiry)
    })
    .await;
    site.server.stop();
    timers.await.unwrap();
}

#[tokio::test]
async fn stopping_ends_waits_and_streams_with_a_reason() {
    let site = Site::new().await;
    let stream = Stream::open(events::request(&site, &site.person, "0")).await;
    let conversation = |id| json!({"provider": "test", "native_session_id": id});
    let poll = json!({"command": "poll", "wait_seconds": 50, "conversation": conversation("a")});
    let tool = json!({"name": "relay_wait", "conversation": conversation("b")});
    let waits = [("call", poll), ("tools", tool)]
        .map(|(route, body)| tokio::spawn(send(site.post(route, &site.agents), body)));
    let sessions = async || site.team.call(relay_core::Discover::new()).await.unwrap().total;
    eventually(async || sessions().await == 2).await;

    site.server.stop();
    for wait in waits {
        let reply = wait.await.unwrap();
        assert_eq!((reply.status, &reply.json["code"]), (503, &json!("unavailable")));
    }
    assert_eq!(stream.ending().await, "unavailable");
    site.served.await.unwrap();
}

#[tokio::test]
async fn metrics_count_by_route_and_name_no_workspace() {
    let site = Site::new().await;
    for token in [&site.agents, &site.agents, "wrong"] {
        send(site.post("call", token), json!({"command": "identify"})).await;
    }
    let metrics = send(site.get("/metrics"), "").await.text;
    assert!(metrics.contains(r#"relay_requests_total{route="call",status="200"} 2"#), "{metrics}");
    assert!(metrics.contains(r#"relay_requests_total{route="call",status="401"} 1"#));
    assert!(!metrics.contains("shop"));
}

#[tokio::test]
async fn the_page_and_every_file_that_it_names_are_served_under_a_prefix() {
    let site = Site::new().await;
    let bare = send(site.get("/workspaces/shop"), "").await;
    assert!(bare.status == 308 && bare.headers["location"] == "./shop/");
    let page = send(site.get("/workspaces/shop/"), "").await;
    assert!(page.headers["content-security-policy"].as_bytes().starts_with(b"default-src 'none'"));
    assert!(page.text.contains(r#"src="../../room/main.js""#));
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/room")).unwrap() {
        let name = file.unwrap().file_name().into_string().unwrap();
        let status = send(site.get(&format!("/room/{name}")), "").await.status;
        let is_a_part = [".js", ".css", ".svg"].iter().any(|ending| name.ends_with(ending));
        assert_eq!(status == 200, is_a_part, "{name}");
    }
    let site = Site::with(relay_server::http::ServerBuilder::without_page).await;
    assert_eq!(send(site.get("/workspaces/shop/"), "").await.status, 404);
}

#[test]
fn a_setting_that_cannot_be_used_is_named() {
    let server = || Server::builder(Relay::new(MemoryStore::new()));
    let mut limits = HttpLimits::default();
    limits.requests_per_second = 0;
    for (builder, field) in [
        (server().limits(limits), "requests_per_second"),
        (server().public_url("example.test"), "public_url"),
        (server().allow_host("example.test:80"), "allowed_hosts"),
        (server().allow_host("*"), "allowed_hosts"),
        (server().allow_origin("null"), "allowed_origins"),
    ] {
        assert_eq!(builder.build().unwrap_err().details().field.as_deref(), Some(field));
    }
}

struct OnlyTeamTools;

#[async_trait::async_trait]
impl Authenticate for OnlyTeamTools {
    async fn authenticate(&self, _: &Parts, workspace: &Workspace) -> Result<Client> {
        Ok(workspace.agents_of(MemberId::owner()).with_tools([relay_core::tools::ToolSet::Team]))
    }
}

#[tokio::test]
async fn the_tools_that_an_authenticator_chooses_are_the_ones_offered() {
    let site = Site::with(|server| server.authenticator(OnlyTeamTools)).await;
    let over_mcp = site.post("mcp", "none").header("accept", "application/json, text/event-stream");
    for listed in [
        send(site.post("tools", "none"), json!({})).await,
        send(site.post("tools", "none"), json!({"sets": ["core", "team"]})).await,
        send(over_mcp, json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})).await,
    ] {
        assert!(
            listed.text.contains("\"relay_team\"") && !listed.text.contains("\"relay_ask\""),
            "{}",
            listed.text
        );
    }
}

#[tokio::test]
async fn a_command_in_the_path_is_answered_counted_and_described() {
    let site = Site::new().await;
    assert_eq!(
        send(site.post("call/identify", &site.person), json!({})).await.json["verified"],
        true
    );
    assert_eq!(
        send(site.post("call/dance", &site.person), json!({})).await.json["field"],
        "command"
    );
    let unbound = json!({"conversation": {"provider": "test"}});
    let refusal = send(site.post("call/check", &site.agents), unbound).await.json;
    assert_eq!(refusal["message"], "native_session_id is needed to attach");

    let metrics = site.server.metrics();
    assert!(
        metrics.contains("route=\"call\",status=\"200\"")
            && metrics.contains("relay_timer_lag_seconds_total"),
        "{metrics}"
    );
    assert!(
        metrics.contains(&format!("relay_calls_total {}", site.relay.counters().calls)),
        "{metrics}"
    );

    let api = relay_server::http::openapi();
    let reply = |name| {
        &api["paths"][format!("/workspaces/{{workspace}}/call/{name}")]["post"]["responses"]["200"]
    };
    assert!(
        relay_core::Request::NAMES
            .iter()
            .all(|name| reply(*name).to_string().contains("#/components/schemas/"))
    );
    assert!(reply("ask").to_string().contains("/Sent\"") && !api.to_string().contains("```"));
}
