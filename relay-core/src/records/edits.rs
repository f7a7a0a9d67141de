//! What a session has lately changed.

use relay_protocol::{SessionId, Timestamp};
use serde::{Deserialize, Serialize};

use super::is_default;
use crate::{
    port::{Column, Key, Table},
    view::{IntoKey, Record},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct RecentEdits {
    pub session: SessionId,
    /// The latest last.
    pub edits: Vec<Edit>,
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

impl Record for RecentEdits {
    const TABLE: &'static Table = &Table::new("recent_edits", &[Column::text("session")], 1, &[]);

    fn cells(&self) -> Key {
        (&self.session).key()
    }
}
