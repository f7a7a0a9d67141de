//! Questions for people.

use relay_protocol::UserQuestion;

use crate::{
    port::{Column, Index, Key, Table},
    view::{IntoKey, Record, Tie},
};

/// Each of these goes by whether a question is settled, and then by when it last changed.
pub(crate) const BY_SESSION: &Index = &UserQuestion::TABLE.indexes[0];
pub(crate) const BY_ASKER: &Index = &UserQuestion::TABLE.indexes[1];
pub(crate) const BY_AGE: &Index = &UserQuestion::TABLE.indexes[2];

impl Record for UserQuestion {
    const TABLE: &'static Table = &Table::new(
        "user_questions",
        &[
            Column::text("id"),
            Column::text("session"),
            Column::text("asker"),
            Column::int("settled"),
            Column::int("changed_at"),
        ],
        1,
        &[
            Index::new("by_session", &[1, 3, 4, 0]),
            Index::new("by_asker", &[2, 3, 4, 0]),
            Index::new("by_age", &[3, 4, 0]),
        ],
    );
    const SESSIONS: &'static [Tie] = &[Tie::Needs(BY_SESSION), Tie::Needs(BY_ASKER)];

    fn cells(&self) -> Key {
        let changed_at = self.settled_at.unwrap_or(self.asked_at);
        (&self.id, &self.session_id, &self.asker_id, self.settled_at.is_some(), changed_at).key()
    }
}
