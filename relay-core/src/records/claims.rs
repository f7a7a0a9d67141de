//! Claims.

use relay_protocol::{ClaimMode, SessionId, Timestamp};
use serde::{Deserialize, Serialize};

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
    pub expires_at: Timestamp,
}

impl Record for ClaimRecord {
    const TABLE: &'static Table =
        &Table::new("claims", &[Column::text("session"), Column::text("resource")], 2, &[]);

    fn cells(&self) -> Key {
        (&self.session, &self.resource).key()
    }
}
