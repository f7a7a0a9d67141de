//! Many workspaces over HTTP, as an [`axum`] router.
//!
//! ```
//! use relay_core::Relay;
//! use relay_server::http::Server;
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let server = Server::builder(Relay::new(relay_store_memory::MemoryStore::new())).build()?;
//! let app = axum::Router::new().nest("/relay", server.router());
//! let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
//! # server.stop();
//! tokio::join!(server.serve(listener, app), server.run_timers());
//! # Ok(()) }
//! ```
//!
//! The manual's page on servers lists the routes.

mod api;
mod auth;
mod body;
mod events;
mod identities;
mod limits;
mod listener;
mod metrics;
mod openapi;
mod origin;
mod rate_limits;
mod refusal;
mod room;
mod schema;
mod timers;
mod waits;

use std::{fmt, sync::Arc};

pub use async_trait::async_trait;
pub use auth::{Authenticate, Tokens, bearer};
pub use axum;
use axum::{
    Router,
    middleware::from_fn_with_state,
    routing::{any, get, post},
};
pub use limits::HttpLimits;
use metrics::Metrics;
pub use openapi::openapi;
use origin::Origins;
use rate_limits::RateLimits;
use relay_core::{Relay, Result, tools::ToolSet};
pub use room::front_page;
pub use schema::schema;
use tokio_util::sync::CancellationToken;

/// A relay behind HTTP. Clones share everything.
///
/// It keeps nothing between requests but what its rate limits and metrics need, so any number of servers may
/// share a store, and a client may change servers at any request.
#[derive(Clone)]
pub struct Server(Arc<Shared>);

struct Shared {
    relay: Relay,
    authenticator: Box<dyn Authenticate>,
    origins: Origins,
    tool_sets: Vec<ToolSet>,
    limits: HttpLimits,
    invitations: bool,
    metrics_route: bool,
    page: bool,
    rate_limits: RateLimits,
    identities: identities::Identities,
    large_requests: Arc<tokio::sync::Semaphore>,
    waits: waits::Waits,
    health_checks: tokio::sync::Mutex<()>,
    metrics: Metrics,
    stopping: CancellationToken,
}

impl Server {
    /// By default it takes the relay's own tokens and answers only to loopback names.
    pub fn builder(relay: Relay) -> ServerBuilder {
        ServerBuilder {
            relay,
            authenticator: Box::new(Tokens),
            public_url: None,
            hosts: Vec::new(),
            origins: Vec::new(),
            tool_sets: ToolSet::DEFAULT.to_vec(),
            limits: HttpLimits::default(),
            invitations: true,
            metrics_route: true,
            page: true,
        }
    }

    /// The routes, to serve as they are or to nest under any prefix.
    pub fn router<S: Clone + Send + Sync + 'static>(&self) -> Router<S> {
        let mut router = Router::new()
            .route("/workspaces/{workspace}/mcp", any(api::mcp))
            .route("/workspaces/{workspace}/call", post(api::call))
            .route("/workspaces/{workspace}/call/{command}", post(api::call_named))
            .route("/openapi.json", get(openapi::publish))
            .route("/workspaces/{workspace}/tools", post(api::tools))
            .route("/workspaces/{workspace}/events", get(events::stream))
            .route("/workspaces/{workspace}/pair", post(api::pair))
            .route("/schema.json", get(schema::publish));
        if self.0.invitations {
            router = router.route("/workspaces/{workspace}/join", post(api::join));
        }
        if self.0.page {
            router = router.merge(room::routes());
        }
        if self.0.metrics_route {
            router = router.route("/metrics", get(metrics::publish));
        }
        router
            .route_layer(from_fn_with_state(self.clone(), origin::check))
            // Load balancers probe by address, so health answers to any host.
            .route("/health", get(api::health))
            .route_layer(from_fn_with_state(self.clone(), metrics::observe))
            .with_state(self.clone())
    }

    /// Begins a graceful shutdown: waits and streams end with `unavailable`, health fails, and
    /// [`serve`](Self::serve) and [`run_timers`](Self::run_timers) return.
    pub fn stop(&self) {
        self.0.stopping.cancel();
    }

    /// Resolves once [`stop`](Self::stop) has been called.
    pub async fn stopping(&self) {
        self.0.stopping.cancelled().await;
    }

    /// What `/metrics` gives, in the OpenMetrics text format.
    pub fn metrics(&self) -> String {
        self.0.metrics.encode()
    }

    /// Runs a wait until it ends or the server stops.
    async fn unless_stopping<T>(&self, wait: impl Future<Output = Result<T>>) -> Result<T> {
        self.0.stopping.run_until_cancelled(wait).await.ok_or_else(crate::mcp::stopping)?
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").finish_non_exhaustive()
    }
}

/// Configures a [`Server`].
#[must_use]
pub struct ServerBuilder {
    relay: Relay,
    authenticator: Box<dyn Authenticate>,
    public_url: Option<String>,
    hosts: Vec<String>,
    origins: Vec<String>,
    tool_sets: Vec<ToolSet>,
    limits: HttpLimits,
    invitations: bool,
    metrics_route: bool,
    page: bool,
}

impl ServerBuilder {
    /// Replaces [`Tokens`].
    pub fn authenticator(mut self, authenticator: impl Authenticate) -> Self {
        self.authenticator = Box::new(authenticator);
        self
    }

    /// Where others reach the router, such as `https://example.com/relay`. Invitations link to it,
    /// and its host and origin are allowed.
    pub fn public_url(mut self, url: impl Into<String>) -> Self {
        self.public_url = Some(url.into());
        self
    }

    /// Also answers to this host name or address, on any port.
    pub fn allow_host(mut self, host: impl Into<String>) -> Self {
        self.hosts.push(host.into());
        self
    }

    /// Also answers pages from this origin, such as `https://app.example.com`. To let them read
    /// the replies, add a CORS layer.
    pub fn allow_origin(mut self, origin: impl Into<String>) -> Self {
        self.origins.push(origin.into());
        self
    }

    /// The sets of tools that MCP offers. They are no permission: the JSON API has every command.
    pub fn tools(mut self, sets: impl IntoIterator<Item = ToolSet>) -> Self {
        self.tool_sets = sets.into_iter().collect();
        self
    }

    /// Replaces the default limits.
    pub fn limits(mut self, limits: HttpLimits) -> Self {
        self.limits = limits;
        self
    }

    /// Leaves out the route that redeems invitations, for a host that enrols members itself.
    pub fn without_invitations(mut self) -> Self {
        self.invitations = false;
        self
    }

    /// Leaves out the room page, for a host with an interface of its own.
    pub fn without_page(mut self) -> Self {
        self.page = false;
        self
    }

    /// Leaves out `/metrics`, which asks for no token. [`Server::metrics`] still has them.
    pub fn without_metrics_route(mut self) -> Self {
        self.metrics_route = false;
        self
    }

    /// The server, or `invalid` naming the URL, host, origin or limit that cannot be used.
    pub fn build(self) -> Result<Server> {
        self.limits.check()?;
        self.relay.limits().check()?;
        Ok(Server(Arc::new(Shared {
            origins: Origins::new(self.public_url.as_deref(), &self.hosts, &self.origins)?,
            metrics: Metrics::new(self.relay.clone()),
            relay: self.relay,
            authenticator: self.authenticator,
            tool_sets: self.tool_sets,
            rate_limits: RateLimits::new(&self.limits),
            large_requests: Arc::new(tokio::sync::Semaphore::new(
                self.limits.large_requests as usize,
            )),
            limits: self.limits,
            invitations: self.invitations,
            metrics_route: self.metrics_route,
            page: self.page,
            identities: Default::default(),
            waits: Default::default(),
            health_checks: Default::default(),
            stopping: CancellationToken::new(),
        })))
    }
}

impl fmt::Debug for ServerBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerBuilder").finish_non_exhaustive()
    }
}
