//! Effects, and the state behind wakes.

use relay_protocol::{EffectId, EffectKind, LeaseId, Process, SessionId, Timestamp};
use serde::{Deserialize, Serialize};

use super::SessionRecord;
use crate::{
    machines::wake::Budget,
    port::{Column, Index, Key, Table},
    view::{IntoKey, Record},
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
    pub lease: Option<LeaseId>,
    /// When its lease ends or, while it has none, when it is given up.
    pub until: Timestamp,
}

impl EffectRecord {
    /// Those that no host has taken, by kind.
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

    fn cells(&self) -> Key {
        (&self.id, self.lease.is_none().then(|| self.kind.as_str()), self.order, &self.session)
            .key()
    }
}

/// A live connection that can wake a session.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Waker {
    pub lease: LeaseId,
    pub renewed_at: Timestamp,
    pub until: Timestamp,
    pub process: Option<Process>,
}

impl SessionRecord {
    pub(crate) fn waker(&self) -> Option<&Waker> {
        self.waker.as_ref()
    }

    pub(crate) fn set_waker_end(&mut self, at: Timestamp) {
        if let Some(waker) = &mut self.waker {
            waker.until = at;
        }
    }

    pub(crate) fn set_waker(&mut self, waker: Option<Waker>) {
        self.waker = waker;
    }
}

/// A session's wakes so far. It outlasts wakers and handovers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct WakeState {
    pub session: SessionId,
    /// The one wake that is out.
    pub effect: Option<EffectId>,
    /// Messages up to this one have had their wake, whatever came of it.
    pub covered: u64,
    /// What `covered` was before the wake that is out, in case that certainly fails.
    pub covered_before: u64,
    pub budget: Budget,
    /// When a wake that is being held back will be considered again.
    pub retry_at: Option<Timestamp>,
}

impl Record for WakeState {
    const TABLE: &'static Table = &Table::new("wakes", &[Column::text("session")], 1, &[]);

    fn cells(&self) -> Key {
        (&self.session).key()
    }
}
