//! The tool calls that are waiting over MCP, for the clients that cancel one by a notification.
//!
//! With no MCP session, nothing else would connect that notification to its request, and the wait
//! would go on to retrieve mail into a reply that the client throws away.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use relay_core::{MemberId, WorkspaceId};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use relay_core::tools::may_wait;

/// Two clients of one member may use the same id. Then both waits end, and neither loses anything.
type Name = (WorkspaceId, Option<MemberId>, Value);

#[derive(Default)]
pub(super) struct Waits(Mutex<Vec<(Name, Weak<CancellationToken>)>>);

impl Waits {
    /// Acts on a JSON-RPC message, and returns what ends it if it is a wait. Hold that until then.
    pub(super) fn observe(
        &self,
        (workspace, member): (&WorkspaceId, &Option<MemberId>),
        message: &Value,
        stopping: &CancellationToken,
    ) -> Arc<CancellationToken> {
        let name = |id: &Value| (workspace.clone(), member.clone(), id.clone());
        let ending = Arc::new(stopping.child_token());
        let mut waits = self.0.lock();
        if message["method"] == "notifications/cancelled" {
            let cancelled = name(&message["params"]["requestId"]);
            let matching = waits.iter().filter(|(name, _)| *name == cancelled);
            for wait in matching.filter_map(|(_, wait)| wait.upgrade()) {
                wait.cancel();
            }
        } else if let Some(tool) = message["params"]["name"].as_str()
            && may_wait(tool, &message["params"]["arguments"])
        {
            waits.retain(|(_, wait)| wait.strong_count() > 0);
            waits.push((name(&message["id"]), Arc::downgrade(&ending)));
        }
        ending
    }
}
