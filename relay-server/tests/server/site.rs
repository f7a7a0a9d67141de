//! A server on a loopback port, with one workspace whose owner has tokens.

use std::{net::SocketAddr, time::Duration};

use http_body_util::{BodyExt, Full};
use hyper::{HeaderMap, Request, Response, body::Bytes, body::Incoming, http::request::Builder};
use hyper_util::{client::legacy::Client, rt::TokioExecutor};
use relay_core::{Enrol, Enrolled, Open, Relay, Role, Workspace};
use relay_server::{
    Remote,
    http::{HttpLimits, Server, ServerBuilder},
};
use relay_store_memory::MemoryStore;
use serde_json::Value;
use tokio::{net::TcpListener, task::JoinHandle};

/// Longer than any test should take, so that reaching it is a failure.
pub(crate) const LONG: Duration = Duration::from_secs(50);

pub(crate) struct Site {
    pub relay: Relay,
    pub team: Workspace,
    pub server: Server,
    pub served: JoinHandle<()>,
    pub address: SocketAddr,
    /// The owner's tokens.
    pub agents: String,
    pub person: String,
}

pub(crate) struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    pub json: Value,
}

impl Site {
    pub(crate) async fn new() -> Self {
        Self::with(|builder| builder).await
    }

    pub(crate) async fn limited(change: impl FnOnce(&mut HttpLimits)) -> Self {
        let mut limits = HttpLimits::default();
        change(&mut limits);
        Self::with(|builder| builder.limits(limits)).await
    }

    pub(crate) async fn with(configure: impl FnOnce(ServerBuilder) -> ServerBuilder) -> Self {
        Self::over(Relay::new(MemoryStore::new()), configure).await
    }

    pub(crate) async fn over(
        relay: Relay,
        configure: impl FnOnce(ServerBuilder) -> ServerBuilder,
    ) -> Self {
        let team = relay.workspace("shop").unwrap();
        let owner = team.call(Enrol::new("Ana").role(Role::Owner).tokens(true)).await.unwrap();
        let [agents, person] =
            [owner.agent_token, owner.person_token].map(|token| token.unwrap().expose().to_owned());
        let server = configure(Server::builder(relay.clone())).build().unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        Self { relay, team, served: serve(&server, listener), server, address, agents, person }
    }

    pub(crate) fn url(&self) -> String {
        format!("http://{}/relay/workspaces/shop", self.address)
    }

    pub(crate) fn remote(&self, token: &str) -> Remote {
        Remote::new(&self.url(), token).unwrap()
    }

    /// One of the owner's conversations, whose handle is its native id.
    pub(crate) fn agent(&self, name: &str) -> Remote {
        self.remote(&self.agents).attach(Open::new("test", name).handle(name))
    }

    pub(crate) async fn enrol(&self, name: &str) -> Enrolled {
        self.team.call(Enrol::new(name).tokens(true)).await.unwrap()
    }

    pub(crate) fn get(&self, path: &str) -> Builder {
        Request::get(format!("http://{}/relay{path}", self.address))
    }

    pub(crate) fn post(&self, route: &str, token: &str) -> Builder {
        Request::post(format!("{}/{route}", self.url()))
            .header("authorization", format!("Bearer {token}"))
            .header("content-type", "application/json")
            .header("accept", "application/json, text/event-stream")
    }
}

/// Serves under a prefix, as a host would.
pub(crate) fn serve(server: &Server, listener: TcpListener) -> JoinHandle<()> {
    let (server, app) = (server.clone(), axum::Router::new().nest("/relay", server.router()));
    tokio::spawn(async move { server.serve(listener, app).await })
}

pub(crate) async fn open(request: Builder, body: impl ToString) -> Response<Incoming> {
    let client = Client::builder(TokioExecutor::new()).build_http();
    let body = Full::new(Bytes::from(body.to_string()));
    client.request(request.body(body).unwrap()).await.unwrap()
}

pub(crate) async fn send(request: Builder, body: impl ToString) -> Reply {
    let (head, body) = open(request, body).await.into_parts();
    let text = String::from_utf8(body.collect().await.unwrap().to_bytes().into()).unwrap();
    let json = text.parse().unwrap_or_default();
    Reply { status: head.status.as_u16(), headers: head.headers, text, json }
}

pub(crate) async fn eventually(mut holds: impl AsyncFnMut() -> bool) {
    let polling = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(LONG, polling).await.unwrap();
}
