//! Watchers, and the links that find them.

use relay_protocol::{MemberId, SessionId, Timestamp};
use serde::{Deserialize, Serialize};

use super::machine::{Lines, WatchState};
use crate::{
    port::{Column, Key, Table},
    view::{DueAt, Findings, IntoKey, Record, Tie},
};

/// All of one session's watching, with one timer for all of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Watcher {
    pub session: SessionId,
    pub member: MemberId,
    pub watch: WatchState,
    /// Whether a verified person made its latest subscription.
    pub verified: bool,
    pub due_at: Option<Timestamp>,
    /// The targets of its [`WatchLink`]s.
    pub links: Vec<String>,
    /// What its latest notice says.
    #[serde(default)]
    pub told: Lines,
    /// Whether it is still handling a restart, and so is left out of the next.
    pub restarting: bool,
}

impl Record for Watcher {
    const TABLE: &'static Table = &Table::new("watchers", &[Column::text("session")], 1, &[]);
    const DUE_AT: Option<DueAt<Self>> = Some(|watcher| watcher.due_at);
    const SESSIONS: &'static [Tie] = &[Tie::Needs(&Self::TABLE.key)];

    fn cells(&self) -> Key {
        (&self.session).key()
    }

    fn check(&self, it: &mut Findings<'_>) {
        for target in &self.links {
            it.needs(WatchLink::at((target, &self.session)));
        }
    }
}

/// Finds the watchers of a session, of [`Self::ALL`] or of [`Self::RELAY`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct WatchLink {
    pub target: String,
    pub watcher: SessionId,
}

impl WatchLink {
    pub(crate) const ALL: &str = "#all";
    pub(crate) const RELAY: &str = "#relay";
}

impl Record for WatchLink {
    const TABLE: &'static Table =
        &Table::new("watch_links", &[Column::text("target"), Column::text("watcher")], 2, &[]);
    const SESSIONS: &'static [Tie] = &[Tie::Mentions(&Self::TABLE.key)];

    fn cells(&self) -> Key {
        (&self.target, &self.watcher).key()
    }

    fn check(&self, it: &mut Findings<'_>) {
        it.needs(Watcher::at(&self.watcher));
    }
}
