//! Background tasks.

use std::collections::VecDeque;

use relay_protocol::{BackgroundTask, SessionId, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{
    port::{Column, Key, Table},
    view::{DueAt, IntoKey, Record, Tie},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct BackgroundRecord {
    pub session: SessionId,
    pub task: BackgroundTask,
    pub lines: VecDeque<String>,
    /// When its row goes, once it has ended.
    pub drop_at: Option<Timestamp>,
}

impl Record for BackgroundRecord {
    const TABLE: &'static Table =
        &Table::new("background_tasks", &[Column::text("session"), Column::text("id")], 2, &[]);
    const DUE_AT: Option<DueAt<Self>> = Some(|record| record.drop_at);
    const SESSIONS: &'static [Tie] = &[Tie::Needs(&Self::TABLE.key)];

    fn cells(&self) -> Key {
        (&self.session, &self.task.id).key()
    }
}
