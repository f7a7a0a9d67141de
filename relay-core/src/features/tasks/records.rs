//! Tasks and their steps.

use relay_protocol::{
    Attachment, Data, MemberId, SessionId, TaskId, TaskRole, TaskStatus, TaskStep, Timestamp,
};
use serde::{Deserialize, Serialize};

use crate::{
    port::{Column, Index, Key, Table},
    view::{DueAt, Findings, IntoKey, Record, Tie, is_default},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TaskRecord {
    pub id: TaskId,
    /// The `seq` of the notice that offered it, which orders tasks without a clock.
    pub seq: u64,
    pub status: TaskStatus,
    pub version: u64,
    pub coordinator: Side,
    pub peer: Side,
    pub objective: String,
    pub criteria: String,
    pub note: String,
    pub evidence: Option<String>,
    pub deadline: Timestamp,
    pub updated_at: Timestamp,
    #[serde(default, skip_serializing_if = "is_default")]
    pub data: Option<Data>,
    /// Those of the latest step.
    #[serde(default, skip_serializing_if = "is_default")]
    pub attachments: Vec<Attachment>,
    /// The peers that it was taken from.
    #[serde(default, skip_serializing_if = "is_default")]
    pub former_peers: Vec<SessionId>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Side {
    pub session: SessionId,
    pub member: MemberId,
    /// Whether it has gone, and has not been back since.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lost: bool,
}

impl TaskRecord {
    pub(crate) const BY_COORDINATOR: &Index = &Self::TABLE.indexes[0];
    pub(crate) const BY_PEER: &Index = &Self::TABLE.indexes[1];
    pub(crate) const BY_AGE: &Index = &Self::TABLE.indexes[2];

    pub(crate) fn role_of(&self, session: &SessionId) -> Option<TaskRole> {
        [TaskRole::Coordinator, TaskRole::Peer]
            .into_iter()
            .find(|&role| self.side(role).session == *session)
    }

    pub(crate) fn side(&self, role: TaskRole) -> &Side {
        if role == TaskRole::Coordinator { &self.coordinator } else { &self.peer }
    }

    pub(crate) fn side_mut(&mut self, role: TaskRole) -> &mut Side {
        if role == TaskRole::Coordinator { &mut self.coordinator } else { &mut self.peer }
    }
}

impl Record for TaskRecord {
    const TABLE: &'static Table = &Table::new(
        "tasks",
        &[
            Column::text("id"),
            Column::text("coordinator"),
            Column::text("peer"),
            Column::int("active"),
            Column::int("seq"),
        ],
        1,
        &[
            Index::new("by_coordinator", &[1, 3, 4, 0]),
            Index::new("by_peer", &[2, 3, 4, 0]),
            Index::new("by_age", &[3, 4, 0]),
        ],
    );
    const DUE_AT: Option<DueAt<Self>> =
        Some(|task| task.status.is_active().then_some(task.deadline));
    const SESSIONS: &'static [Tie] = &[Tie::Needs(Self::BY_COORDINATOR), Tie::Needs(Self::BY_PEER)];

    fn cells(&self) -> Key {
        let active = self.status.is_active();
        (&self.id, &self.coordinator.session, &self.peer.session, active, self.seq).key()
    }

    fn check(&self, it: &mut Findings<'_>) {
        it.needs(StepRecord::at((&self.id, self.version)));
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct StepRecord {
    pub task: TaskId,
    pub entry: TaskStep,
}

impl Record for StepRecord {
    const TABLE: &'static Table =
        &Table::new("task_steps", &[Column::text("task"), Column::int("version")], 2, &[]);

    fn cells(&self) -> Key {
        (&self.task, self.entry.version).key()
    }

    fn check(&self, it: &mut Findings<'_>) {
        it.needs(match self.entry.version {
            0 | 1 => TaskRecord::at(&self.task),
            version => Self::at((&self.task, version - 1)),
        });
    }
}
