//! The config's `[work]` table.

use std::{collections::BTreeMap, str::FromStr, time::Duration};

use serde::Deserialize;

use super::serve::Parsed;
use crate::spans;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct WorkConfig {
    pub check: Option<String>,
    pub into: Option<String>,
    pub allow: Vec<String>,
    /// Where worktrees and logs are kept, in a folder for each repository.
    pub folder: Option<String>,
    pub retries: Option<u32>,
    pub time_limit: Option<Parsed<Span>>,
    pub check_time_limit: Option<Parsed<Span>>,
    pub silence_limit: Option<Parsed<Span>>,
    pub patience: Option<Parsed<Span>>,
    pub rest: Option<Parsed<Span>>,
    pub agents: BTreeMap<String, AgentConfig>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct AgentConfig {
    /// What starts it, speaking ACP. An agent that the runner knows needs none.
    pub command: Vec<String>,
    pub options: BTreeMap<String, String>,
    /// The modes that `relay team update` may choose.
    pub modes: Vec<String>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Span(pub Duration);

impl FromStr for Span {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        spans::span(text).map(Self)
    }
}
