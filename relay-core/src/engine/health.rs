//! Whether writes get through, and whether the engines on a store decide alike.

use std::sync::atomic::Ordering;

use relay_protocol::WorkspaceId;

use super::Engine;
use crate::{
    Result,
    host::Host,
    port::{Access, Changes, CommitError, StoreError},
    secrets::Digest,
};

/// A workspace that is locked, and never made.
const PROBE: &str = "_relay.health";

impl Engine {
    pub(crate) async fn check_health(&self) -> Result<()> {
        self.prepare().await?;
        let store = self.store.begin(&WorkspaceId::new(PROBE)?, Access::Write).await?;
        // A commit costs a sync, so one is tried only to see whether a failure is over.
        if !self.is_failing.load(Ordering::Relaxed) || store.head().is_some() {
            return Ok(());
        }
        match store.commit(Changes::Purge { revision: self.new_revision() }).await {
            Ok(()) => self.is_failing.store(false, Ordering::Relaxed),
            Err(CommitError::Conflict) => return Err(StoreError::Conflict.into()),
            Err(CommitError::NotApplied(cause) | CommitError::Unknown(cause)) => {
                return Err(cause.into());
            }
        }
        Ok(())
    }
}

/// How a host's limits and policy differ from the defaults, in words that two hosts can compare.
pub(super) fn configuration(host: &Host) -> String {
    let mut words = host.limits.departures();
    if host.policy != crate::Policy::default() {
        let digest = Digest::fingerprint(serde_json::json!(host.policy).to_string().as_bytes());
        words.push(format!("policy={}", crate::text::first_chars(digest.as_str(), 8)));
    }
    words.join(" ")
}

/// What sets two such descriptions apart.
pub(crate) fn disagreement(own: &str, other: &str) -> String {
    let only = |these: &str, those: &str| {
        let is_shared = |word: &&str| those.split_whitespace().any(|theirs| theirs == *word);
        let words: Vec<_> = these.split_whitespace().filter(|word| !is_shared(word)).collect();
        if words.is_empty() { "the defaults".to_owned() } else { words.join(", ") }
    };
    format!(
        "another engine writes to it with other limits or another policy: {} there, {} here",
        only(other, own),
        only(own, other)
    )
}
