//! Approvals.

use relay_protocol::{Approval, ApprovalState, MemberId, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{
    port::{Column, Index, Key, Table},
    view::{DueAt, IntoKey, Record, Tie, is_default},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ApprovalRecord {
    pub approval: Approval,
    /// Who may decide: the session's member or, for a link, the parent's.
    pub member: MemberId,
    pub expires_at: Timestamp,
    /// Whether it is only the record of one that was given and has been acted on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_used: bool,
}

impl ApprovalRecord {
    pub(crate) const BY_SESSION: &Index = &Self::TABLE.indexes[0];
    pub(crate) const BY_AGE: &Index = &Self::TABLE.indexes[1];
}

impl Record for ApprovalRecord {
    const TABLE: &'static Table = &Table::new(
        "approvals",
        &[
            Column::text("id"),
            Column::text("session"),
            Column::int("settled"),
            Column::int("asked_at"),
        ],
        1,
        &[Index::new("by_session", &[1, 2, 3, 0]), Index::new("by_age", &[2, 3, 0])],
    );
    const DUE_AT: Option<DueAt<Self>> = Some(|record| Some(record.expires_at));
    const SESSIONS: &'static [Tie] = &[Tie::Needs(Self::BY_SESSION)];

    fn cells(&self) -> Key {
        let Approval { id, session_id, state, asked_at, .. } = &self.approval;
        (id, session_id, *state != ApprovalState::Pending, *asked_at).key()
    }
}
