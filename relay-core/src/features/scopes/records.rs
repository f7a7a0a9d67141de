//! Groups, whose lists bind their members.

use relay_protocol::{GroupId, SessionId};
use serde::{Deserialize, Serialize};

use super::machine::List;
use crate::{
    features::sessions::records::SessionRecord,
    port::{Column, Key, Table},
    view::{Findings, IntoKey, Record},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct GroupRecord {
    pub id: GroupId,
    pub name: Option<String>,
    pub head: Option<SessionId>,
    /// Whether a person made or arranged it, so that it stays when it is emptied.
    pub kept: bool,
    pub position: u64,
    /// Members placed by hand.
    pub order: Vec<SessionId>,
    pub lists: Vec<List>,
}

impl Record for GroupRecord {
    const TABLE: &'static Table = &Table::new("groups", &[Column::text("id")], 1, &[]);

    fn cells(&self) -> Key {
        (&self.id).key()
    }

    fn check(&self, it: &mut Findings<'_>) {
        for id in self.head.iter().chain(&self.order) {
            it.needs(SessionRecord::at(id));
        }
    }
}
