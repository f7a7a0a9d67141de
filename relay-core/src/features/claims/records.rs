//! Claims, and what each session has lately changed.

use relay_protocol::{ClaimMode, JobId, SessionId, Timestamp};
use serde::{Deserialize, Serialize};

use super::resource;
use crate::{
    features::{holds::machine::Hold, jobs::records::JobRecord},
    port::{Column, Index, Key, Table},
    view::{DueAt, Findings, HeadState, IntoKey, Record, Tie, is_default},
};

/// A live claim. Its row goes when it ends.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ClaimRecord {
    pub session: SessionId,
    pub resource: String,
    pub mode: ClaimMode,
    pub guarded: bool,
    pub reason: Option<String>,
    /// A job's claim has no timer of its own, and ends with the job's hold or its review.
    pub hold: Hold,
    /// 0 for a claim that format 1 granted.
    #[serde(default)]
    pub fence: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub job: Option<JobId>,
}

impl ClaimRecord {
    pub(crate) const BY_HOLDER: &Index = &Self::TABLE.indexes[0];
    /// By [`resource::stem`].
    pub(crate) const BY_STEM: &Index = &Self::TABLE.indexes[1];

    /// The first part of the key of a job's claims. That of any other is its holder, so the two
    /// never disturb each other.
    pub(crate) fn owner_for(job: &JobId) -> String {
        format!("#{job}")
    }
}

impl Record for ClaimRecord {
    const TABLE: &'static Table = &Table::new(
        "claims",
        &[
            Column::text("session"),
            Column::text("resource"),
            Column::text("holder"),
            Column::text("stem"),
        ],
        2,
        &[Index::new("by_holder", &[2, 1, 0]), Index::new("by_stem", &[3, 0, 1])],
    );
    const DUE_AT: Option<DueAt<Self>> =
        Some(|claim| claim.job.is_none().then_some(claim.hold.check_at));
    const SESSIONS: &'static [Tie] = &[Tie::Needs(Self::BY_HOLDER)];

    fn cells(&self) -> Key {
        let owner = self.job.as_ref().map_or_else(|| self.session.to_string(), Self::owner_for);
        (&owner, &self.resource, &self.session, &resource::stem(&self.resource)).key()
    }

    fn check(&self, it: &mut Findings<'_>) {
        it.is_one_of("claims", HeadState::NAME);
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

impl RecentEdits {
    /// By the checkout of their edits, and then by the time of the latest.
    pub(crate) const BY_CHECKOUT: &Index = &Self::TABLE.indexes[0];
    /// Stands for the checkout of one that has edited in more than one. No checkout has this id.
    pub(crate) const SEVERAL: &str = "";
}

impl Record for RecentEdits {
    const TABLE: &'static Table = &Table::new(
        "recent_edits",
        &[Column::text("session"), Column::text("checkout"), Column::int("latest")],
        1,
        &[Index::new("by_checkout", &[1, 2, 0])],
    );
    const SESSIONS: &'static [Tie] = &[Tie::PartOf];

    fn cells(&self) -> Key {
        let checkouts = self.edits.iter().map(|edit| edit.checkout.as_str());
        let checkout = checkouts.reduce(|all, one| if all == one { all } else { Self::SEVERAL });
        (&self.session, checkout, self.edits.iter().map(|edit| edit.at).max()).key()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Edit {
    pub checkout: String,
    pub resource: String,
    pub at: Timestamp,
    /// Whether it was made under the session's own guarded claim.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_guarded: bool,
    /// Those who have changed it too, and have been told so because of this session's edit.
    #[serde(default, skip_serializing_if = "is_default")]
    pub told: Vec<SessionId>,
}
