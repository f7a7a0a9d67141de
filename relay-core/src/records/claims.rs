//! Claims.

use relay_protocol::{ClaimMode, JobId, SessionId, Timestamp};
use serde::{Deserialize, Serialize};

use super::{HeadState, is_default};
use crate::{
    port::{Column, Key, Table},
    view::{IntoKey, Record},
};

/// A live claim. Its row goes when it ends.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ClaimRecord {
    pub session: SessionId,
    pub resource: String,
    pub mode: ClaimMode,
    pub guarded: bool,
    pub reason: Option<String>,
    /// For a job's claim this is only the first end of its lease, and it has no timer of its own.
    pub expires_at: Timestamp,
    /// 0 for a claim that format 1 granted.
    #[serde(default)]
    pub fence: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub job: Option<JobId>,
}

impl HeadState {
    pub(crate) fn last_fence(&self) -> u64 {
        self.last_fence
    }

    pub(crate) fn next_fence(&mut self) -> u64 {
        self.last_fence = self.last_fence.saturating_add(1);
        self.last_fence
    }
}

impl Record for ClaimRecord {
    const TABLE: &'static Table =
        &Table::new("claims", &[Column::text("session"), Column::text("resource")], 2, &[]);

    fn cells(&self) -> Key {
        (&self.session, &self.resource).key()
    }
}
