//! Effects.

use relay_protocol::{EffectId, EffectKind, LeaseId, SessionId, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{
    port::{Column, Index, Key, Table},
    view::{DueAt, IntoKey, Record, Tie, is_default},
};

/// Something that must happen outside. Its row goes once its outcome is known.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct EffectRecord {
    pub id: EffectId,
    pub kind: EffectKind,
    pub session: SessionId,
    /// The number of events before it, which orders effects without a clock.
    pub order: u64,
    /// Who is told if a stop is not carried out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub asker: Option<SessionId>,
    /// Whether only its session is offered it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_own: bool,
    pub lease: Option<LeaseId>,
    /// When its lease ends or, while it has none, when it is given up.
    pub until: Timestamp,
}

impl EffectRecord {
    /// Those that the host may take, by kind.
    pub(crate) const READY: &Index = &Self::TABLE.indexes[0];
    pub(crate) const BY_SESSION: &Index = &Self::TABLE.indexes[1];
}

impl Record for EffectRecord {
    const TABLE: &'static Table = &Table::new(
        "effects",
        &[
            Column::text("id"),
            Column::text("ready"),
            Column::int("position"),
            Column::text("session"),
        ],
        1,
        &[Index::new("ready", &[1, 2, 0]), Index::new("by_session", &[3, 2, 0])],
    );
    const DUE_AT: Option<DueAt<Self>> = Some(|effect| Some(effect.until));
    const SESSIONS: &'static [Tie] = &[Tie::Needs(Self::BY_SESSION)];

    fn cells(&self) -> Key {
        let is_ready = self.lease.is_none() && !self.is_own;
        (&self.id, is_ready.then(|| self.kind.as_str()), self.order, &self.session).key()
    }
}
