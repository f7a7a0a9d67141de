//! Claims, and what each session has lately changed.

use relay_protocol::{ClaimMode, JobId, SessionId, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{
    features::jobs::records::JobRecord,
    port::{Column, Key, Table},
    view::{DueAt, Findings, IntoKey, Record, Tie, is_default},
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

impl Record for ClaimRecord {
    const TABLE: &'static Table =
        &Table::new("claims", &[Column::text("session"), Column::text("resource")], 2, &[]);
    const DUE_AT: Option<DueAt<Self>> =
        Some(|claim| claim.job.is_none().then_some(claim.expires_at));
    const SESSIONS: &'static [Tie] = &[Tie::Needs(&Self::TABLE.key)];

    fn cells(&self) -> Key {
        (&self.session, &self.resource).key()
    }

    fn check(&self, it: &mut Findings<'_>) {
        it.require(self.fence <= it.head.last_fence, "has a fence past the head's last");
        if let Some(job) = &self.job {
            it.needs(JobRecord::at(JobRecord::seq_of(job).unwrap_or(0)));
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct RecentEdits {
    pub session: SessionId,
    /// The latest last.
    pub edits: Vec<Edit>,
}

impl Record for RecentEdits {
    const TABLE: &'static Table = &Table::new("recent_edits", &[Column::text("session")], 1, &[]);
    const SESSIONS: &'static [Tie] = &[Tie::PartOf];

    fn cells(&self) -> Key {
        (&self.session).key()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Edit {
    pub checkout: String,
    pub resource: String,
    pub at: Timestamp,
    /// Those who have changed it too, and have been told so because of this session's edit.
    #[serde(default, skip_serializing_if = "is_default")]
    pub told: Vec<SessionId>,
}
