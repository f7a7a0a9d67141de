//! A service with tenants, its own API keys, a quota and a guard, and the relay under `/relay`.
//!
//! ```sh
//! API_KEY=choose-one cargo run -p relay-server --example custom_server
//! curl localhost:8080/relay/workspaces/acme/call/identify -H 'X-Api-Key: choose-one-acme' --json '{}'
//! ```

use std::{collections::HashMap, env, sync::Arc};

use relay_core::host::{Action, Proposal};
use relay_core::{Client, Enrol, Error, ErrorCode, Limits, MemberId, Relay, Workspace};
use relay_server::http::axum::{Router, http::request::Parts, routing::get};
use relay_server::http::{Authenticate, Server, async_trait};
use relay_store_memory::MemoryStore;

/// Stands in for your own accounts: each key is one member of one tenant's workspace.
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

fn guard(proposal: &Proposal<'_>) -> Result<(), String> {
    match proposal.action {
        Action::Claim { resource: "file:**", .. } => Err("claim only what you will change".into()),
        _ => Ok(()),
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let secret = env::var("API_KEY").map_err(|_| "set API_KEY; each tenant's key is KEY-NAME")?;
    let mut small = Limits::default();
    small.quota_messages = 3;
    let small = Arc::new(small);
    let relay = Relay::builder(MemoryStore::new())
        .limits_of(move |tenant| (tenant.as_str() == "trial").then(|| small.clone()))
        .guard(guard)
        .build();

    let mut keys = ApiKeys(HashMap::new());
    for tenant in ["acme", "trial"] {
        let member =
            relay.workspace(tenant)?.call(Enrol::new("Ana").or_existing(true)).await?.member.id;
        keys.0.insert(format!("{secret}-{tenant}").into_bytes(), (tenant, member));
    }

    let server = Server::builder(relay).authenticator(keys).without_invitations().build()?;
    let app = Router::new().route("/", get("Our own page")).nest("/relay", server.router());
    let address = env::var("LISTEN").unwrap_or("127.0.0.1:8080".into());
    let listener = tokio::net::TcpListener::bind(address).await?;
    println!("MCP at http://{}/relay/workspaces/acme/mcp", listener.local_addr()?);

    let interrupted = async { tokio::signal::ctrl_c().await.map(|()| server.stop()) };
    Ok(tokio::join!(server.serve(listener, app), server.run_timers(), interrupted).2?)
}
