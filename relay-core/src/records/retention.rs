//! How far history has been pruned.

use relay_protocol::Timestamp;

use super::HeadState;

impl HeadState {
    pub(crate) fn pruned_event(&self) -> u64 {
        self.pruned_event
    }

    pub(crate) fn set_pruned_event(&mut self, seq: u64) {
        self.pruned_event = seq;
    }

    pub(crate) fn pruned_message(&self) -> u64 {
        self.pruned_message
    }

    pub(crate) fn set_pruned_message(&mut self, seq: u64) {
        self.pruned_message = seq;
    }

    pub(crate) fn prune_at(&self) -> Option<Timestamp> {
        self.prune_at
    }

    pub(crate) fn set_prune_at(&mut self, at: Option<Timestamp>) {
        self.prune_at = at;
    }
}
