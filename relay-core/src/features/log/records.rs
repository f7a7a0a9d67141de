//! What the engine keeps on its own account: events, requests, and timers that could not run.

use relay_protocol::{Event, RequestId, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{
    port::{Column, Key, Table},
    secrets::Digest,
    view::{Findings, IntoKey, Record},
};

impl Record for Event {
    const TABLE: &'static Table = &Table::new("events", &[Column::int("seq")], 1, &[]);

    fn cells(&self) -> Key {
        self.seq.key()
    }

    fn check(&self, it: &mut Findings<'_>) {
        let kept = it.head.pruned_event.saturating_add(1)..=it.head.last_event;
        it.require(kept.contains(&self.seq), "is outside the log");
    }
}

/// A request that has been carried out, kept so that its retry changes nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RequestRecord {
    /// The session, the member or the host that the id belongs to.
    pub caller: String,
    /// The nonce of the session's generation, or 0.
    pub nonce: i64,
    pub id: RequestId,
    pub fingerprint: Digest,
    pub at: Timestamp,
    /// The reply, without any secret that it held.
    pub reply: Box<RawValue>,
}

impl Record for RequestRecord {
    const TABLE: &'static Table = &Table::new(
        "requests",
        &[Column::text("caller"), Column::int("nonce"), Column::text("id")],
        3,
        &[],
    );

    fn cells(&self) -> Key {
        (&self.caller, self.nonce, &self.id).key()
    }
}

/// A timer that could not run, kept for `relay doctor` so that it blocks nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SetAside {
    pub name: String,
    pub at: Timestamp,
    pub cause: String,
}

impl Record for SetAside {
    const TABLE: &'static Table = &Table::new("timers_set_aside", &[Column::text("name")], 1, &[]);

    fn cells(&self) -> Key {
        (&self.name).key()
    }

    fn check(&self, it: &mut Findings<'_>) {
        it.require(false, format_args!("did not run at {}: {}", self.at, self.cause));
    }
}
