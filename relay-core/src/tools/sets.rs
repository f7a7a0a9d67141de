//! Tools, and the sets in which a host offers them.

use std::str::FromStr;

use relay_protocol::Error;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Result;

/// A group of tools that a host may offer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToolSet {
    /// Finding, asking, answering and coordinating.
    Core,
    /// Notes, decisions, handoffs, intents, claims and jobs.
    Work,
    /// Trees, scopes and spawned sessions.
    Team,
    /// Subscriptions, schedules and questions for people.
    Attention,
    /// What an agent needs every day, in a third of the bytes: mail, questions for peers and for
    /// its user, claims and jobs. Beside another set, that one's tool of the same name is offered.
    Small,
}

impl ToolSet {
    /// Every set.
    pub const ALL: &[Self] = &[Self::Core, Self::Work, Self::Team, Self::Attention, Self::Small];
    /// The sets that a client offers unless it is told otherwise.
    pub const DEFAULT: &[Self] = &[Self::Core, Self::Work];

    /// Its name in a config or on a command line.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Core => "core",
            Self::Work => "work",
            Self::Team => "team",
            Self::Attention => "attention",
            Self::Small => "small",
        }
    }
}

impl FromStr for ToolSet {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let named = |set: &Self| set.as_str().eq_ignore_ascii_case(name.trim());
        let unknown = || Error::invalid("tools", "takes small, core, work, team or attention");
        Self::ALL.iter().copied().find(named).ok_or_else(unknown)
    }
}

/// One tool, as a model is shown it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tool {
    /// Its name.
    pub name: String,
    /// What it is for.
    pub description: String,
    /// A flat JSON Schema object, with no unions or references.
    pub input_schema: Value,
    /// Whether it can end something that cannot be started again.
    pub destructive: bool,
}
