//! Host, Origin and the limits.

use serde_json::json;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::{
    events::{self, Stream},
    site::{Site, eventually, send},
};

const IDENTIFY: &str = r#"{"command": "identify"}"#;

#[tokio::test]
async fn only_known_hosts_and_origins_are_answered() {
    let site = Site::with(|server| {
        let server = server.public_url("https://relay.example.test").allow_host("Box.Lan");
        server.allow_origin("https://app.example.test/")
    })
    .await;
    let own = format!("http://{}", site.address);
    for (header, value, status) in [
        ("host", "LOCALHOST:1", 200),
        ("host", "[::1]:80", 200),
        ("host", "relay.example.test", 200),
        ("host", "box.lan:7420", 200),
        ("host", "other.test", 403),
        ("host", "localhost.other.test", 403),
        ("host", "other.test@localhost", 403),
        ("origin", &own, 200),
        ("origin", "https://relay.example.test", 200),
        ("origin", "https://app.example.test", 200),
        ("origin", "http://app.example.test", 403),
        ("origin", "http://127.0.0.1:1", 403),
        ("origin", "null", 403),
    ] {
        let reply = send(site.post("call", &site.agents).header(header, value), IDENTIFY).await;
        assert_eq!(reply.status, status, "{header}: {value}");
    }
    for route in ["mcp", "tools", "join"] {
        let request = site.post(route, &site.agents).header("origin", "https://other.test");
        assert_eq!(send(request, "{}").await.status, 403, "{route}");
    }
    assert_eq!(send(site.get("/health").header("host", "other.test"), "").await.status, 200);
}

#[tokio::test]
async fn large_deep_and_mistyped_bodies_are_refused_on_every_route() {
    let site = Site::limited(|limits| limits.body_bytes = 1_000).await;
    for route in ["call", "tools", "mcp", "join"] {
        let large = send(site.post(route, &site.agents), " ".repeat(1_001)).await;
        assert_eq!((large.status, &large.json["code"]), (413, &json!("limit")), "{route}");
        let chunked = site.post(route, &site.agents).header("transfer-encoding", "chunked");
        assert_eq!(send(chunked, " ".repeat(1_001)).await.status, 413, "{route}");
        let deep = send(site.post(route, &site.agents), "[".repeat(33)).await;
        assert!(deep.status == 400 && deep.text.contains("nests more than 32"), "{route}");
        let mut form = site.post(route, &site.agents);
        form.headers_mut().unwrap().insert("content-type", "text/plain".parse().unwrap());
        assert_eq!(send(form, IDENTIFY).await.status, 415, "{route}");
    }
}

fn attaching(bytes: usize) -> serde_json::Value {
    serde_json::json!({
        "command": "add_job",
        "arguments": {"title": "Read", "attachments": [{"name": "log", "text": "x".repeat(bytes)}]},
    })
}

#[tokio::test]
async fn a_member_may_send_more_for_attachments_up_to_a_limit() {
    let site = Site::limited(|limits| {
        limits.body_bytes = 1_000;
        limits.attachment_bytes = 9_000;
    })
    .await;
    assert_eq!(send(site.post("call", &site.person), attaching(9_000)).await.status, 200);
    assert_eq!(send(site.post("call", &site.person), attaching(10_000)).await.status, 413);
    assert_eq!(send(site.post("join", &site.person), attaching(9_000)).await.status, 413);
}

#[tokio::test]
async fn only_so_many_large_requests_are_held_at_once() {
    use tokio::io::AsyncWriteExt;

    let site = Site::limited(|limits| {
        limits.body_bytes = 1_000;
        limits.large_requests = 1;
    })
    .await;
    let status = async |bytes| send(site.post("call", &site.person), attaching(bytes)).await.status;
    let mut slow = tokio::net::TcpStream::connect(site.address).await.unwrap();
    let start = format!(
        "POST /relay/workspaces/shop/call HTTP/1.1\r\nhost: {}\r\nauthorization: Bearer {}\r\n\
         content-type: application/json\r\ncontent-length: 5000\r\n\r\n{}",
        site.address,
        site.agents,
        " ".repeat(2_000)
    );
    slow.write_all(start.as_bytes()).await.unwrap();
    tokio::time::sleep(std::time::Duration::from_millis(200)).await;
    crate::site::eventually(async || status(2_000).await == 503).await;
    assert_eq!(status(10).await, 200);
    drop(slow);
    crate::site::eventually(async || status(2_000).await == 200).await;
}

#[tokio::test]
async fn one_members_flood_slows_only_that_member() {
    let site = Site::limited(|limits| limits.requests_per_second = 1).await;
    let mut served = 0;
    let refused = loop {
        let reply = send(site.post("call", &site.agents), IDENTIFY).await;
        if reply.status != 200 {
            break reply;
        }
        served += 1;
        assert!(served < 200);
    };
    assert!(served >= 10 && refused.status == 429 && refused.headers["retry-after"] == "1");
    assert!(refused.json["retry_after_ms"].is_u64());
    let bo = site.enrol("Bo").await.agent_token.unwrap();
    assert_eq!(send(site.post("call", bo.expose()), IDENTIFY).await.status, 200);
}

#[tokio::test]
async fn repeated_wrong_tokens_are_slowed_without_locking_members_out() {
    let site = Site::limited(|limits| limits.failures_per_minute = 1).await;
    let status = async |token: &str| send(site.post("call", token), IDENTIFY).await.status;
    assert_eq!(status(&site.agents).await, 200);
    assert_eq!([status("wrong").await, status("wrong").await], [401, 429]);
    let redeem = json!({"code": "wrong", "name": "Bo"});
    assert_eq!(send(site.post("join", ""), redeem).await.status, 429);
    assert_eq!(status(&site.agents).await, 200);
}

#[tokio::test]
async fn one_expired_token_that_keeps_coming_holds_up_no_newcomer() {
    let site = Site::limited(|limits| limits.failures_per_minute = 2).await;
    let status = async |token: &str| send(site.post("call", token), IDENTIFY).await.status;
    assert_eq!([status("old").await, status("old").await, status("old").await], [401, 401, 429]);
    assert_eq!(status(&site.agents).await, 200);
}

#[tokio::test]
async fn a_hosts_good_key_is_never_held_up_by_its_bad_ones() {
    struct Keys;

    #[relay_server::http::async_trait]
    impl relay_server::http::Authenticate for Keys {
        async fn authenticate(
            &self,
            request: &axum::http::request::Parts,
            workspace: &relay_core::Workspace,
        ) -> relay_core::Result<relay_core::Client> {
            let expired = relay_core::Error::new(relay_core::ErrorCode::Unauthenticated, "expired");
            let is_good = request.headers["x-api-key"] == "good";
            is_good.then(|| workspace.agents_of(relay_core::MemberId::owner())).ok_or(expired)
        }
    }

    let mut limits = relay_server::http::HttpLimits::default();
    limits.failures_per_minute = 1;
    let site = Site::with(|builder| builder.limits(limits).authenticator(Keys)).await;
    let status =
        async |key| send(site.post("call", "").header("x-api-key", key), IDENTIFY).await.status;
    assert_eq!([status("old").await, status("old").await, status("good").await], [401, 429, 200]);
}

#[tokio::test]
async fn behind_a_proxy_each_sender_is_counted_by_its_own_address() {
    let site = Site::limited(|limits| limits.failures_per_minute = 1).await;
    let status = async |token: &str, chain: &str| {
        send(site.post("call", token).header("x-forwarded-for", chain), IDENTIFY).await.status
    };
    assert_eq!(status("guess-1", "203.0.113.7").await, 401);
    assert_eq!(status("guess-2", "198.51.100.1, 203.0.113.7, 10.0.0.2").await, 429);
    assert_eq!(status(&site.agents, "203.0.113.8").await, 200);
}

#[tokio::test]
async fn a_crowd_of_values_is_refused_before_it_is_parsed_on_every_route() {
    let site = Site::new().await;
    for crowd in ["{},".repeat(16_000), "1,".repeat(100_000)] {
        // It is not even valid, which a parser would have said.
        let body = format!(r#"{{"id": 1, "attachments": [], "data": [{crowd}"#);
        for route in ["call", "call/post", "tools", "mcp", "join"] {
            let reply = send(site.post(route, &site.agents), &body).await;
            assert!(reply.status == 400 && reply.text.contains("100000 values"), "{}", reply.text);
        }
    }
}

/// The server has this test's one thread, so it answers only if the cleaning is elsewhere.
#[tokio::test]
async fn others_are_answered_while_a_large_attachment_is_cleaned() {
    let gate = std::sync::Arc::new(std::sync::Barrier::new(2));
    let inside = gate.clone();
    let redactor = move |text: &str| {
        if text.len() > 100_000 {
            inside.wait();
            inside.wait();
        }
        None
    };
    let relay =
        relay_core::Relay::builder(relay_store_memory::MemoryStore::new()).redactor(redactor);
    let site = Site::over(relay.build(), |builder| builder).await;
    let file = json!([{"name": "log", "text": "x".repeat(200_000)}]);
    let add = json!({"operation": "add", "title": "t", "request_id": "r", "attachments": file});
    let tool = json!({"name": "relay_job", "arguments": add, "conversation": {"provider": "t", "native_session_id": "c"}});
    let requests = [("call", &site.person, attaching(200_000)), ("tools", &site.agents, tool)];
    for (route, token, body) in requests {
        let large = tokio::spawn(send(site.post(route, token), body));
        let pass = || {
            tokio::task::spawn_blocking({
                let gate = gate.clone();
                move || gate.wait()
            })
        };
        pass().await.unwrap();
        assert_eq!(send(site.post("call", &site.person), IDENTIFY).await.status, 200);
        pass().await.unwrap();
        assert_eq!(large.await.unwrap().status, 200);
    }
}

#[tokio::test]
async fn a_stream_holds_one_of_its_members_open_requests_until_it_is_dropped() {
    let site = Site::limited(|limits| limits.open_requests = 1).await;
    let status = async || send(site.post("call", &site.agents), IDENTIFY).await.status;
    let stream = Stream::open(events::request(&site, &site.agents, "0")).await;
    assert_eq!(status().await, 429);
    drop(stream);
    eventually(async || status().await == 200).await;
}

#[tokio::test]
async fn agents_cannot_use_up_what_their_person_needs_to_pause_them() {
    let site = Site::limited(|limits| {
        limits.requests_per_second = 1;
        limits.open_requests = 1;
    })
    .await;
    let _stream = Stream::open(events::request(&site, &site.agents, "0")).await;
    for _ in 0..20 {
        assert_eq!(send(site.post("call", &site.agents), IDENTIFY).await.status, 429);
    }
    assert_eq!(send(site.post("call", &site.person), r#"{"command": "pause"}"#).await.status, 200);
}

#[tokio::test]
async fn a_connection_past_the_limit_is_told_so() {
    let site = Site::limited(|limits| limits.connections = 1).await;
    let stream = Stream::open(events::request(&site, &site.person, "0")).await;
    let refused = send(site.get("/health"), "").await;
    assert!(refused.status == 503 && refused.text.contains("too many connections"));
    drop(stream);
    eventually(async || send(site.get("/health"), "").await.status == 200).await;
}

#[tokio::test]
async fn a_request_that_stalls_is_cut_off() {
    let site = Site::limited(|limits| limits.read_seconds = 1).await;
    let head = "POST /relay/workspaces/shop/join HTTP/1.1\r\nhost: localhost\r\n\
                content-type: application/json\r\ncontent-length: 9\r\n";
    let stall = async |start: &str| {
        let mut stream = TcpStream::connect(site.address).await.unwrap();
        let mut reply = String::new();
        stream.write_all(start.as_bytes()).await.unwrap();
        stream.read_to_string(&mut reply).await.unwrap();
        reply
    };
    let half_a_body = format!("{head}\r\n{{");
    let (in_head, in_body) = tokio::join!(stall(head), stall(&half_a_body));
    assert!(in_head.is_empty() && in_body.starts_with("HTTP/1.1 408"), "{in_head} {in_body}");
}

#[tokio::test]
async fn a_client_that_stops_reading_loses_its_connection() {
    use tokio::io::AsyncWriteExt;

    let site = Site::limited(|limits| (limits.write_seconds, limits.read_seconds) = (1, 600)).await;
    let mut stream = tokio::net::TcpStream::connect(site.address).await.unwrap();
    let request = "GET /relay/schema.json HTTP/1.1\r\nhost: localhost\r\n\r\n";
    stream.write_all(request.repeat(300).as_bytes()).await.unwrap();
    for open in ["relay_connections 1", "relay_connections 0"] {
        crate::site::eventually(async || site.server.metrics().contains(open)).await;
    }
}
