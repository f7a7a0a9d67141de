//! One module for each harness. To add one, write its module and name it in the two lists here.

mod claude_code;
mod codex;
mod gemini;
mod goose;
mod grok;
mod hermes;
mod openclaw;
mod opencode;
mod pi;

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Error;
use crate::activity::Probe;
use crate::handoff::Target;
use crate::runs::Ledger;
use crate::transcript::Format;

const ALL: &[Harness] = &[
    Harness::CLAUDE_CODE,
    Harness::CODEX,
    Harness::GEMINI,
    Harness::GOOSE,
    Harness::GROK,
    Harness::HERMES,
    Harness::OPENCLAW,
    Harness::OPENCODE,
    Harness::ORCHESTRATOR,
    Harness::PI,
];

/// All that the rest of the crate knows of a harness. Each fills in the parts that it has.
pub(crate) struct Adapter {
    pub(crate) name: &'static str,
    pub(crate) home: Option<DefaultHome>,
    pub(crate) activity: Option<NewProbe>,
    pub(crate) runs: Option<Ledger>,
    pub(crate) transcripts: Option<Format>,
    pub(crate) target: Option<Target>,
}

type NewProbe = fn(home: &Path) -> Box<dyn Probe>;

pub(crate) struct DefaultHome {
    pub(crate) variable: &'static str,
    /// Under the user's home folder, when the variable is not set.
    pub(crate) folder: &'static str,
    /// Under `LOCALAPPDATA`, if that is where it is on Windows.
    pub(crate) on_windows: Option<&'static str>,
}

impl DefaultHome {
    const fn new(variable: &'static str, folder: &'static str) -> Self {
        Self { variable, folder, on_windows: None }
    }
}

impl Adapter {
    const fn named(name: &'static str) -> Self {
        Self { name, home: None, activity: None, runs: None, transcripts: None, target: None }
    }
}

/// A program that runs coding agents. It parses from, and prints as, its [name](Harness::name).
#[derive(Clone, Copy)]
pub struct Harness(&'static Adapter);

impl Harness {
    /// Every harness that this crate knows, in order of name.
    pub fn all() -> impl Iterator<Item = Self> {
        ALL.iter().copied()
    }

    /// Its name on the command line and in JSON, such as `claude-code`.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// Whether a [`Monitor`](crate::activity::Monitor) can watch its home.
    pub fn has_activity(self) -> bool {
        self.0.activity.is_some()
    }

    /// Whether [`runs`](crate::runs) can be read from its home.
    pub fn has_runs(self) -> bool {
        self.0.runs.is_some()
    }

    /// Whether a conversation can be [handed off](crate::handoff::Handoff) to it.
    pub fn is_target(self) -> bool {
        self.0.target.is_some()
    }

    pub(crate) fn adapter(self) -> &'static Adapter {
        self.0
    }

    /// One part of the adapter, or a refusal that names the harnesses which have that part.
    pub(crate) fn part<T>(
        self,
        purpose: &'static str,
        pick: fn(&Adapter) -> &Option<T>,
    ) -> Result<&'static T, Error> {
        pick(self.0).as_ref().ok_or_else(|| Error::Unsupported {
            name: self.name().into(),
            purpose,
            supported: Self::all().filter(|other| pick(other.0).is_some()).collect(),
        })
    }
}

impl FromStr for Harness {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let spelled = name.trim().to_ascii_lowercase().replace('_', "-");
        // The relay's name for it.
        if spelled == "claude" {
            return Ok(Self::CLAUDE_CODE);
        }
        Self::all().find(|harness| harness.name() == spelled).ok_or_else(|| Error::Unsupported {
            name: name.into(),
            purpose: "as a harness",
            supported: ALL.to_vec(),
        })
    }
}

impl fmt::Display for Harness {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl fmt::Debug for Harness {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl PartialEq for Harness {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Harness {}

impl PartialOrd for Harness {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Harness {
    fn cmp(&self, other: &Self) -> Ordering {
        self.name().cmp(other.name())
    }
}

impl Hash for Harness {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}

impl Serialize for Harness {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Harness {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
