//! Showing a relay on another machine that this process, and so its client, still runs.

use std::{convert::Infallible, time::Duration};

use relay_core::{Heartbeat, KeepAlive};
use relay_server::Caller;

use super::conversations::Conversations;
use crate::retry::random_id;

/// A third of a lease, so that one renewal may be lost.
const EVERY: Duration = Duration::from_secs(20);

/// The tools through which a session comes to hold something that others wait for.
const HOLDING_TOOLS: [&str; 3] = ["relay_job", "relay_claim", "relay_coordinate"];

pub(super) struct Lease {
    promise: KeepAlive,
    has_begun: std::sync::atomic::AtomicBool,
}

impl Lease {
    pub(super) fn new() -> Self {
        Self { promise: KeepAlive::new(random_id()), has_begun: false.into() }
    }

    /// Makes the promise before the first call that may take something, so that there is no moment
    /// at which a kill goes unnoticed.
    pub(super) async fn begin_for(&self, tool: Option<&str>, caller: &Caller) {
        let may_hold = tool.is_some_and(|tool| HOLDING_TOOLS.contains(&tool));
        if may_hold && !self.has_begun.swap(true, std::sync::atomic::Ordering::Relaxed) {
            // The promise opens no session.
            let _the_call_will_say_why = caller.call(Heartbeat::new()).await;
            let _it_is_renewed_soon = caller.call(self.promise.clone()).await;
        }
    }

    pub(super) async fn renew(&self, conversations: &Conversations) -> Infallible {
        loop {
            for caller in conversations.present() {
                let _it_is_renewed_soon =
                    tokio::time::timeout(EVERY / 2, caller.call(self.promise.clone())).await;
            }
            tokio::time::sleep(EVERY).await;
        }
    }
}
