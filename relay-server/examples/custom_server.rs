//! A service that mounts the relay under `/relay` and authenticates with its own API keys.
//!
//! ```sh
//! API_KEY=choose-one cargo run -p relay-server --example custom_server
//! curl localhost:8080/relay/workspaces/acme/call -H 'X-Api-Key: choose-one' \
//!   --json '{"command": "identify"}'
//! ```

use std::{collections::HashMap, env};

use relay_core::{Client, Enrol, Error, ErrorCode, MemberId, Relay, Workspace};
use relay_server::http::{
    Authenticate, Server, async_trait,
    axum::{Router, http::request::Parts, routing::get},
};
use relay_store_memory::MemoryStore;

/// Stands in for your own accounts: each key is one member of one workspace.
struct ApiKeys(HashMap<Vec<u8>, (&'static str, MemberId)>);

#[async_trait]
impl Authenticate for ApiKeys {
    async fn authenticate(&self, request: &Parts, workspace: &Workspace) -> Result<Client, Error> {
        match request.headers.get("x-api-key").and_then(|key| self.0.get(key.as_bytes())) {
            Some((home, member)) if *home == workspace.id().as_str() => {
                Ok(workspace.agents_of(member))
            }
            _ => Err(Error::new(ErrorCode::Unauthenticated, "send this workspace's X-Api-Key")),
        }
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let key = env::var("API_KEY").map_err(|_| "set API_KEY to the key that Ana will send")?;
    let relay = Relay::new(MemoryStore::new());
    let ana = relay.workspace("acme")?.call(Enrol::new("Ana")).await?.member.id;
    let keys = ApiKeys(HashMap::from([(key.into_bytes(), ("acme", ana))]));

    let server = Server::builder(relay).authenticator(keys).without_invitations().build()?;
    let app = Router::new().route("/", get("Acme's own page")).nest("/relay", server.router());

    let address = env::var("LISTEN").unwrap_or("127.0.0.1:8080".into());
    let listener = tokio::net::TcpListener::bind(address).await?;
    println!("MCP at http://{}/relay/workspaces/acme/mcp", listener.local_addr()?);
    let interrupted = async { tokio::signal::ctrl_c().await.map(|()| server.stop()) };
    Ok(tokio::join!(server.serve(listener, app), server.run_timers(), interrupted).2?)
}
