//! The remote client against a real server.

use std::{sync::Arc, time::Duration};

use relay_core::{
    Answer, Ask, Check, ErrorCode, HoldWaker, Identify, LeaseEffects, Open, Revoke, tools::ToolSet,
};
use relay_server::{Caller, Remote, http::Server};
use rustls::{ServerConfig, pki_types::PrivateKeyDer};
use serde_json::json;
use tokio::{
    io::{AsyncReadExt, copy_bidirectional},
    net::{TcpListener, TcpStream},
};

use crate::site::{LONG, Site, eventually, serve};

/// Resolves once the server has answered this many calls.
async fn answered(site: &Site, calls: u32) {
    let line = format!(r#"{{route="call",status="200"}} {calls}"#);
    eventually(async || site.server.metrics().contains(&line)).await;
}

#[tokio::test]
async fn two_conversations_ask_wait_and_answer() {
    let site = Site::new().await;
    let a = site.agent("a");
    let b = site.agent("b");
    b.call(Check::new()).await.unwrap();
    let answering = async {
        assert!(!b.wait(LONG).await.unwrap().timed_out);
        let question = b.call(Check::new()).await.unwrap().inbox.messages.remove(0);
        b.call(Answer::new(question.id, "No.")).await.unwrap();
    };
    let asking = async {
        let sent = a.call(Ask::new("b", "Nullable?")).await.unwrap();
        assert!(!a.wait_for_answer(sent.message_id, LONG).await.unwrap().timed_out);
    };
    tokio::join!(answering, asking);
    assert_eq!(a.call(Check::new()).await.unwrap().inbox.messages[0].text, "No.");
    assert!(b.wait(Duration::from_millis(20)).await.unwrap().timed_out);
}

#[tokio::test]
async fn attached_tools_are_those_of_a_local_client_and_hold_no_key() {
    let site = Site::new().await;
    let local = Caller::from(site.team.attach(Open::new("test", "a")).unwrap());
    let remote = Caller::from(site.agent("a"));
    for sets in [ToolSet::ALL, &[ToolSet::Work]] {
        let list = async |caller: &Caller| caller.with_tools(sets.to_vec()).tools().await.unwrap();
        assert_eq!(list(&remote).await, list(&local).await);
    }
    let opened = remote.call_tool("relay_open", json!({"task": "Review"})).await;
    assert!(!opened.is_error() && !opened.to_string().contains("session_key"), "{opened}");
    for (name, arguments) in
        [("relay_check", json!({})), ("relay_chek", json!({})), ("relay_ask", json!(1))]
    {
        let expected = local.call_tool(name, arguments.clone()).await;
        assert_eq!(remote.call_tool(name, arguments).await, expected);
    }
}

#[tokio::test]
async fn a_wait_outlasts_a_restart_of_the_server() {
    let mut site = Site::new().await;
    let waiter = site.agent("a");
    let waiting = tokio::spawn(async move { waiter.wait(LONG).await });
    answered(&site, 1).await;
    site.server.stop();
    (&mut site.served).await.unwrap();

    let peer = site.team.open(Open::new("test", "b")).await.unwrap();
    peer.call(Ask::new("a", "Back?")).await.unwrap();
    let listener = TcpListener::bind(site.address).await.unwrap();
    serve(&Server::builder(site.relay.clone()).build().unwrap(), listener);
    assert!(!waiting.await.unwrap().unwrap().timed_out);
}

#[tokio::test]
async fn a_waker_is_handed_its_wake() {
    let site = Site::new().await;
    let idle = site.agent("a");
    idle.call(Check::new()).await.unwrap();
    idle.call(HoldWaker::new()).await.unwrap();
    let waiting =
        tokio::spawn(async move { idle.wait_for_effects(LeaseEffects::new(), LONG).await });
    answered(&site, 3).await;
    site.agent("b").call(Ask::new("a", "Awake?")).await.unwrap();
    assert_eq!(waiting.await.unwrap().unwrap().effects[0].messages, 1);
}

#[tokio::test]
async fn revocation_ends_a_wait() {
    let site = Site::new().await;
    let bo = site.enrol("Bo").await;
    let waiter = site.remote(bo.agent_token.unwrap().expose()).attach(Open::new("test", "b"));
    let waiting = tokio::spawn(async move { waiter.wait(LONG).await });
    answered(&site, 1).await;
    site.team.call(Revoke::new(bo.member.id)).await.unwrap();
    assert_eq!(waiting.await.unwrap().unwrap_err().code(), ErrorCode::Unauthenticated);
}

#[tokio::test]
async fn a_lost_reply_is_told_apart_from_a_server_that_was_never_reached() {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}/workspaces/shop", socket.local_addr().unwrap());
    let remote = Remote::new(&url, "token").unwrap();
    assert_eq!(remote.wait(LONG).await.unwrap_err().code(), ErrorCode::Unavailable);

    let listener = socket.listen(8).unwrap();
    let hang_up = async { listener.accept().await.unwrap().0.read_u8().await.unwrap() };
    let (lost, _) = tokio::join!(remote.call(Check::new()), hang_up);
    assert_eq!(lost.unwrap_err().code(), ErrorCode::OutcomeUnknown);
    let silent = remote.with_timeout(Duration::from_millis(50)).call(Check::new()).await;
    assert_eq!(silent.unwrap_err().code(), ErrorCode::OutcomeUnknown);
}

#[test]
fn a_url_that_names_no_workspace_is_refused_without_being_repeated() {
    for url in [
        "",
        "localhost:7420",
        "http://localhost",
        "http://localhost/workspaces/shop/mcp",
        "ftp://localhost/workspaces/shop",
        "http://ana:hunter2@localhost/workspaces/shop",
    ] {
        let error = Remote::new(url, "token").unwrap_err();
        assert!(
            error.code() == ErrorCode::Invalid && !error.message().contains("hunter2"),
            "{url}"
        );
    }
}

#[tokio::test]
async fn https_works_only_with_a_certificate_that_is_trusted() {
    let site = Site::new().await;
    let ours = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = PrivateKeyDer::Pkcs8(ours.signing_key.serialize_der().into());
    #[allow(deprecated, reason = "it is the provider that the client is built with")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let tls = tls.unwrap().with_no_client_auth();
    let tls = tls.with_single_cert(vec![ours.cert.der().clone()], key).unwrap();
    let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(tls));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("https://{}/relay/workspaces/shop", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            if let Ok(mut outer) = acceptor.accept(stream).await {
                let mut inner = TcpStream::connect(site.address).await.unwrap();
                let _ = copy_bidirectional(&mut outer, &mut inner).await;
            }
        }
    });
    let remote = Remote::new(&url, &*site.agents).unwrap();
    assert_eq!(remote.call(Identify::new()).await.unwrap_err().code(), ErrorCode::Unavailable);
    let trusting = remote.with_roots(ours.cert.pem().as_bytes()).unwrap();
    assert_eq!(trusting.call(Identify::new()).await.unwrap().member.unwrap().name, "Ana");
}

#[tokio::test]
async fn a_remote_opens_at_once_and_can_bring_its_own_header() {
    let site = Site::new().await;
    let credential = format!("Bearer {}", site.agents);
    let agents = site.remote("").with_header("authorization", credential).unwrap();
    let (first, opened) = agents.open(Open::new("test", "a")).await.unwrap();
    let heir = Open::new("test", "b").handover(&opened);
    let (second, _) = agents.open(heir).await.unwrap();
    assert_eq!(second.call(relay_core::Check::new()).await.unwrap().session_id, opened.session_id);
    let fenced = first.call(relay_core::Check::new()).await.unwrap_err();
    assert_eq!(fenced.code(), relay_core::ErrorCode::StaleGeneration);
}

#[tokio::test]
async fn a_job_with_the_largest_attachment_is_done_over_http() {
    use relay_core::{AddJob, JobStatus, ReadAttachment, TakeJob};

    let site = Site::new().await;
    let [lead, worker] = ["lead", "worker"].map(|name| site.agent(name));
    let log = "x".repeat(4 << 20);
    assert_eq!(worker.call(TakeJob::new()).await.unwrap().job, None);
    let add = AddJob::new("Read the log").attachments([("log", log.as_str())]);
    let (waited, added) = tokio::join!(worker.wait(LONG), lead.call(add));
    assert!(!waited.unwrap().timed_out && added.is_ok());

    let job = worker.call(TakeJob::new()).await.unwrap().job.unwrap();
    let last = ReadAttachment::new(&job.attachments[0].id).offset((4_u64 << 20) - 3);
    assert_eq!(worker.call(last).await.unwrap().text, "xxx");
    assert_eq!(worker.call(job.submit("Read")).await.unwrap().job.status, JobStatus::Done);
}

#[tokio::test]
async fn a_call_with_no_request_id_is_made_once_though_its_reply_is_lost() {
    let site = Site::new().await;
    let b = site.agent("b");
    b.call(Check::new()).await.unwrap();
    let proxy = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url =
        site.url().replace(&site.address.to_string(), &proxy.local_addr().unwrap().to_string());
    let a = Remote::new(&url, site.agents.as_str()).unwrap().attach(Open::new("test", "a"));
    let lose_the_first_reply = async {
        let (mut client, mut server) =
            (proxy.accept().await.unwrap().0, TcpStream::connect(site.address).await.unwrap());
        let (mut reply, mut request) = server.split();
        tokio::select! {
            _ = tokio::io::copy(&mut client, &mut request) => {}
            _ = reply.read_u8() => {}
        }
        drop(client);
        let (mut client, mut server) =
            (proxy.accept().await.unwrap().0, TcpStream::connect(site.address).await.unwrap());
        copy_bidirectional(&mut client, &mut server).await
    };
    tokio::select! {
        sent = a.call(Ask::new("b", "Once?")) => drop(sent.unwrap()),
        ended = lose_the_first_reply => unreachable!("{ended:?}"),
    }
    assert_eq!(b.call(Check::new()).await.unwrap().inbox.messages.len(), 1);
}
