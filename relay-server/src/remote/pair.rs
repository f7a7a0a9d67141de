//! The way to a paired relay over HTTP.

use std::{fmt, time::Duration};

use relay_core::{Error, Result, Secret, pairing::Transport, port::async_trait};

use super::endpoint::Endpoint;
use crate::wire::{is_loopback, web_address};

/// A paired relay's server, to [dial](relay_core::Workspace::dial). Like a
/// [`Remote`](crate::Remote), it needs a Tokio runtime.
///
/// ```no_run
/// # async fn run(team: relay_core::Workspace, key: &str) -> relay_core::Result<()> {
/// let rack = relay_server::HttpTransport::new("https://rack.example.com/workspaces/shop", key)?;
/// team.dial("rack", &rack).await
/// # }
/// ```
#[derive(Clone)]
pub struct HttpTransport(Endpoint);

impl HttpTransport {
    /// The workspace at `url`, which must be `https` unless it is on loopback.
    pub fn new(url: &str, key: impl Into<Secret>) -> Result<Self> {
        let address = web_address("url", url)?;
        let is_local = address.host().is_some_and(|host| is_loopback(&host.to_owned()));
        if address.scheme() != "https" && !is_local {
            let problem = "takes https, or the key and all mail could be overheard; allow plain \
                           HTTP only on a network that you trust";
            return Err(Error::invalid("url", problem));
        }
        Self::allowing_http(url, key)
    }

    /// The same, even over plain HTTP to another machine.
    pub fn allowing_http(url: &str, key: impl Into<Secret>) -> Result<Self> {
        Endpoint::new(web_address("url", url)?, Some(key.into())).map(Self)
    }

    /// The same, trusting these PEM certificates in place of the system's.
    pub fn with_roots(&self, pem: &[u8]) -> Result<Self> {
        self.0.trusting(pem).map(Self)
    }
}

#[async_trait]
impl Transport for HttpTransport {
    async fn exchange(&self, batch: String) -> Result<String> {
        self.0.post_text("pair", batch, Duration::ZERO).await
    }
}

impl fmt::Debug for HttpTransport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HttpTransport").field("url", &self.0.base).finish_non_exhaustive()
    }
}
