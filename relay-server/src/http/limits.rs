//! What one server accepts.

use std::time::Duration;

use relay_core::{Error, Result};
use serde::{Deserialize, Serialize};

/// The limits of one server process. Start from the default and change fields. None may be 0.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct HttpLimits {
    /// The size of a request's body: 1 MiB.
    pub body_bytes: u32,
    /// How much larger a member's request may be if it has attachments: 40 MiB, which is room for
    /// eight of the largest. It has six times as long to arrive.
    pub attachment_bytes: u32,
    /// Such larger requests that the server holds at once: 4.
    pub large_requests: u32,
    /// How deeply its JSON nests: 32.
    pub nesting: u32,
    /// How long its head, and then its body, may take to arrive: 10 s. A connection that is idle
    /// for as long is closed.
    pub read_seconds: u32,
    /// How long a client may take none of a reply before its connection is closed: 30 s.
    pub write_seconds: u32,
    /// The requests of one member's agents: 100 a second, with ten seconds' worth in a burst. The
    /// person has as many again, here and in the next limit.
    pub requests_per_second: u32,
    /// Their requests, waits and streams that are open at once: 128.
    pub open_requests: u32,
    /// Refused tokens and invitations from one address: 60 a minute. Past that, only credentials
    /// that have already worked are tried.
    pub failures_per_minute: u32,
    /// Connections that [`Server::serve`](super::Server::serve) holds: 900, which fits the usual
    /// limit of 1,024 open files.
    pub connections: u32,
    /// How long a shutdown lets requests finish: 10 s.
    pub shutdown_seconds: u32,
}

impl Default for HttpLimits {
    fn default() -> Self {
        Self {
            body_bytes: 1 << 20,
            attachment_bytes: 40 << 20,
            large_requests: 4,
            nesting: 32,
            read_seconds: 10,
            write_seconds: 30,
            requests_per_second: 100,
            open_requests: 128,
            failures_per_minute: 60,
            connections: 900,
            shutdown_seconds: 10,
        }
    }
}

impl HttpLimits {
    pub(super) fn check(&self) -> Result<()> {
        let fields = serde_json::json!(self);
        match fields.as_object().into_iter().flatten().find(|(_, value)| **value == 0) {
            Some((name, _)) => Err(Error::invalid(name, "takes 1 or more")),
            None => Ok(()),
        }
    }

    pub(super) fn large_body_bytes(&self) -> usize {
        (self.body_bytes as usize).saturating_add(self.attachment_bytes as usize)
    }

    pub(super) fn write_time(&self) -> Duration {
        Duration::from_secs(self.write_seconds.into())
    }

    pub(super) fn read_time(&self) -> Duration {
        Duration::from_secs(self.read_seconds.into())
    }
}
