//! Selections.

use relay_protocol::{MemberId, SessionId};
use serde::{Deserialize, Serialize};

use crate::{
    features::sessions::records::SessionRecord,
    port::{Column, Key, Table},
    view::{Findings, IntoKey, Record},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SelectionRecord {
    pub session: SessionId,
    pub member: MemberId,
    pub target: SessionId,
}

impl Record for SelectionRecord {
    const TABLE: &'static Table =
        &Table::new("selections", &[Column::text("session"), Column::text("member")], 2, &[]);

    fn cells(&self) -> Key {
        (&self.session, &self.member).key()
    }

    fn check(&self, it: &mut Findings<'_>) {
        it.needs_unless_pruned(SessionRecord::at(&self.session));
        it.needs_unless_pruned(SessionRecord::at(&self.target));
    }
}
