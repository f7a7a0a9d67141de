//! What sessions are doing, who watches them, schedules, and questions for people.

use std::collections::VecDeque;

use relay_protocol::{
    BackgroundTask, Handle, MemberId, MessageId, Schedule, SessionId, Timestamp, UserQuestion,
};
use serde::{Deserialize, Serialize};

use super::{SessionRecord, is_default};
use crate::{
    machines::watch::{Lines, WatchState},
    port::{Column, Index, Key, Table},
    view::{IntoKey, Record},
};

/// What has been reported of a session's turns. It is empty, and not stored, if nothing has.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Activity {
    #[serde(skip_serializing_if = "is_default")]
    pub turn: Option<Turn>,
    #[serde(skip_serializing_if = "is_default")]
    pub needs_input: bool,
    /// Its last sign of work while it is working. A heartbeat is none.
    #[serde(skip_serializing_if = "is_default")]
    pub progress_at: Option<Timestamp>,
    /// The final answers that it has sent in this turn, and to whom.
    #[serde(skip_serializing_if = "is_default")]
    pub answers: Vec<(SessionId, MessageId)>,
}

impl SessionRecord {
    pub(crate) fn activity(&self) -> &Activity {
        &self.activity
    }

    pub(crate) fn activity_mut(&mut self) -> &mut Activity {
        &mut self.activity
    }

    pub(crate) fn progress_at(&self) -> Option<Timestamp> {
        self.activity.progress_at
    }

    /// Takes `now` for its last sign of work, if it is working.
    pub(crate) fn renew_progress(&mut self, now: Timestamp) {
        self.activity.progress_at = self.is_working().then_some(now);
    }

    /// Forgets what was reported by a conversation that has gone.
    pub(crate) fn reset_activity(&mut self) {
        self.activity = Activity::default();
    }

    /// Takes over what a stand-in's own relay says of its turn.
    pub(crate) fn mirror_activity(&mut self, progress_at: Option<Timestamp>, needs_input: bool) {
        self.activity.turn = Some(if progress_at.is_some() { Turn::Busy } else { Turn::Idle });
        self.activity.progress_at = progress_at;
        self.activity.needs_input = needs_input;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Turn {
    Idle,
    Busy,
    /// It only handles the relay's notices, which is not work: mutual watchers would loop.
    Notices,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct BackgroundRecord {
    pub session: SessionId,
    pub task: BackgroundTask,
    pub lines: VecDeque<String>,
    /// When its row goes, once it has ended.
    pub drop_at: Option<Timestamp>,
}

impl Record for BackgroundRecord {
    const TABLE: &'static Table =
        &Table::new("background_tasks", &[Column::text("session"), Column::text("id")], 2, &[]);

    fn cells(&self) -> Key {
        (&self.session, &self.task.id).key()
    }
}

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
    /// Its latest notice, which further events join while it is queued.
    pub notice: Option<(MessageId, Lines)>,
    /// Whether it is still handling a restart, and so is left out of the next.
    pub restarting: bool,
}

impl Record for Watcher {
    const TABLE: &'static Table = &Table::new("watchers", &[Column::text("session")], 1, &[]);

    fn cells(&self) -> Key {
        (&self.session).key()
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

    fn cells(&self) -> Key {
        (&self.target, &self.watcher).key()
    }
}

/// A schedule that has not ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ScheduleRecord {
    pub schedule: Schedule,
    /// Whose session it fires into.
    pub member: MemberId,
    pub setter: Handle,
    pub setter_verified: bool,
    /// The hops and crossings of the call that set it.
    pub hops: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub crossings: u32,
    pub last_prompt: Option<MessageId>,
}

impl ScheduleRecord {
    pub(crate) const BY_TARGET: &Index = &Self::TABLE.indexes[0];
    pub(crate) const BY_SETTER: &Index = &Self::TABLE.indexes[1];
}

impl Record for ScheduleRecord {
    const TABLE: &'static Table = &Table::new(
        "schedules",
        &[Column::text("id"), Column::text("target"), Column::text("setter")],
        1,
        &[Index::new("by_target", &[1, 0]), Index::new("by_setter", &[2, 0])],
    );

    fn cells(&self) -> Key {
        (&self.schedule.id, &self.schedule.session_id, &self.schedule.setter_id).key()
    }
}

pub(crate) mod user_questions {
    use super::*;

    /// Each of these goes by whether a question is settled, and then by when it last changed.
    pub(crate) const BY_SESSION: &Index = &UserQuestion::TABLE.indexes[0];
    pub(crate) const BY_ASKER: &Index = &UserQuestion::TABLE.indexes[1];
    pub(crate) const BY_AGE: &Index = &UserQuestion::TABLE.indexes[2];
}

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

    fn cells(&self) -> Key {
        let changed_at = self.settled_at.unwrap_or(self.asked_at);
        (&self.id, &self.session_id, &self.asker_id, self.settled_at.is_some(), changed_at).key()
    }
}
