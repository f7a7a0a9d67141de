//! The state behind a session's wakes.

use relay_protocol::{EffectId, SessionId, Timestamp};
use serde::{Deserialize, Serialize};

use super::machine::Budget;
use crate::{
    features::effects::records::EffectRecord,
    port::{Column, Key, Table},
    view::{DueAt, Findings, IntoKey, Record, Tie},
};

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
    const DUE_AT: Option<DueAt<Self>> = Some(|state| state.retry_at);
    const SESSIONS: &'static [Tie] = &[Tie::PartOf];

    fn cells(&self) -> Key {
        (&self.session).key()
    }

    fn check(&self, it: &mut Findings<'_>) {
        if let Some(effect) = &self.effect {
            it.needs(EffectRecord::at(effect));
        }
    }
}
