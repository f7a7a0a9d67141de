//! Schedules.

use relay_protocol::{Handle, MemberId, MessageId, Schedule};
use serde::{Deserialize, Serialize};

use crate::{
    port::{Column, Index, Key, Table},
    view::{DueAt, IntoKey, Record, Tie, is_default},
};

/// A schedule that has not ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ScheduleRecord {
    pub schedule: Schedule,
    /// Whose session it fires into.
    pub member: MemberId,
    pub setter: Handle,
    pub setter_verified: bool,
    /// Whether it was set under approvals, which then hold whichever engine fires it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_supervised: bool,
    /// The hops and crossings of the call that set it.
    pub hops: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub crossings: u32,
    pub last_prompt: Option<MessageId>,
}

impl ScheduleRecord {
    pub(crate) const BY_TARGET: &Index = &Self::TABLE.indexes[0];
    pub(crate) const BY_SETTER: &Index = &Self::TABLE.indexes[1];
}

impl Record for ScheduleRecord {
    const TABLE: &'static Table = &Table::new(
        "schedules",
        &[Column::text("id"), Column::text("target"), Column::text("setter")],
        1,
        &[Index::new("by_target", &[1, 0]), Index::new("by_setter", &[2, 0])],
    );
    const DUE_AT: Option<DueAt<Self>> = Some(|record| record.schedule.next_at);
    const SESSIONS: &'static [Tie] = &[Tie::Needs(Self::BY_TARGET), Tie::Needs(Self::BY_SETTER)];

    fn cells(&self) -> Key {
        (&self.schedule.id, &self.schedule.session_id, &self.schedule.setter_id).key()
    }
}
