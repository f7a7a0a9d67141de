//! What can be proven about whether a session is running, and whether it is in a turn.
//!
//! Ask a [`Monitor`] for the present state, or poll a [`Subscription`] for changes:
//!
//! ```
//! use relay_harness::activity::{Monitor, Query};
//! use relay_harness::{Harness, Home};
//!
//! # let folder = tempfile::tempdir()?;
//! # let codex_home = folder.path();
//! let mut changes = Monitor::new([Home::new(Harness::CODEX, codex_home)])?.subscribe(Query::all());
//! for transition in changes.poll().transitions {
//!     println!("{} is now {}", transition.now.locator.native_id, transition.now.turn);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod monitor;
mod subscription;

use std::fmt;

use serde::Serialize;

pub use monitor::{Monitor, Query, Report};
pub use subscription::{Changes, Subscription, Transition};

use crate::{Harness, Locator, Time, Unreadable};

/// Looks into one home of one harness.
pub(crate) trait Probe: Send {
    /// Adds every session for which there is evidence, and every file that could not be read.
    fn observe(&mut self, now: Time, found: &mut Vec<Activity>, unreadable: &mut Vec<Unreadable>);
}

/// Whether a process is behind a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Presence {
    /// Nothing shows that a process has it open.
    Persisted,
    /// A live process has it open.
    Running,
    /// Its process is ending. No store records this; only the caller's own runtime can say so.
    ShuttingDown,
}

/// What a session is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Turn {
    /// Nothing shows.
    Unknown,
    /// Between turns.
    Idle,
    /// In a turn.
    Working,
    /// In a turn that cannot go on without a person.
    NeedsInput,
}

impl fmt::Display for Presence {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Persisted => "persisted",
            Self::Running => "running",
            Self::ShuttingDown => "shutting_down",
        })
    }
}

impl fmt::Display for Turn {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Unknown => "unknown",
            Self::Idle => "idle",
            Self::Working => "working",
            Self::NeedsInput => "needs_input",
        })
    }
}

/// The state of one session.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Activity {
    /// Which session.
    pub locator: Locator,
    /// Whether a process is behind it.
    pub presence: Presence,
    /// What it is doing.
    pub turn: Turn,
    /// The live process that has it open.
    pub pid: Option<u32>,
    /// For a subagent, the session that started it.
    pub parent_id: Option<String>,
    /// Its working folder.
    pub cwd: Option<String>,
    /// What the state rests on, if anything.
    pub evidence: Option<Evidence>,
}

impl Activity {
    /// A state with no further detail, as for [`Monitor::own`].
    pub fn new(locator: Locator, presence: Presence, turn: Turn) -> Self {
        Self { locator, presence, turn, pid: None, parent_id: None, cwd: None, evidence: None }
    }

    pub(crate) fn unproven(locator: Locator) -> Self {
        Self::new(locator, Presence::Persisted, Turn::Unknown)
    }

    fn strength(&self) -> u8 {
        match (self.presence, self.turn) {
            (Presence::Persisted, _) => 0,
            (_, Turn::Unknown) => 1,
            (_, Turn::Idle) => 2,
            (_, Turn::Working) => 3,
            (_, Turn::NeedsInput) => 4,
        }
    }
}

/// What an [`Activity`] rests on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Evidence {
    /// `runtime`, `claude_registry`, `codex_rollout` or `hermes_execution`.
    pub source: &'static str,
    /// The harness's own word for the state.
    pub native_state: Option<String>,
    /// When it was looked at.
    pub observed_at: Time,
    /// When the state began.
    pub since: Option<Time>,
    /// What the session waits for.
    pub waiting_for: Option<String>,
    /// What started the turn.
    pub trigger: Option<String>,
    /// The version of the harness.
    pub harness_version: Option<String>,
    /// The descendant whose state is shown, when that is stronger than the session's own.
    pub descendant_id: Option<String>,
}

impl Evidence {
    /// Evidence from a runtime that the caller owns. Its other fields are the caller's to set.
    pub fn runtime(observed_at: Time) -> Self {
        Self::new("runtime", observed_at)
    }

    pub(crate) fn new(source: &'static str, observed_at: Time) -> Self {
        Self {
            source,
            native_state: None,
            observed_at,
            since: None,
            waiting_for: None,
            trigger: None,
            harness_version: None,
            descendant_id: None,
        }
    }
}

type Key = (Harness, String);

fn key(locator: &Locator) -> Key {
    (locator.harness, locator.native_id.clone())
}
