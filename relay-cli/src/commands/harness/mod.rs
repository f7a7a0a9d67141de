//! `relay harness`: what coding harnesses leave on disk.

mod activity;
mod conversations;
mod runs;

use clap::Subcommand;
use relay_harness::Home;

use crate::{
    context::Context,
    failure::{Failure, Outcome},
    output::Output,
};

#[derive(Debug, Subcommand)]
pub(crate) enum Harness {
    /// Show which sessions are running, and whether they are in a turn
    Activity(activity::ActivityArgs),
    /// List the runs of scheduled jobs, or show one
    Runs(runs::RunsArgs),
    /// Print a prompt with which a new agent can start from a conversation
    Branch(conversations::BranchArgs),
    /// Write a conversation in another harness's format, and say how to start it
    Handoff(conversations::HandoffArgs),
}

impl Harness {
    pub(crate) fn run(self, output: &Output, context: &dyn Fn() -> Outcome<Context>) -> Outcome {
        match self {
            Self::Activity(args) => activity::show(args, output),
            Self::Runs(args) => runs::show(args, output),
            Self::Branch(args) => conversations::branch(args, output, context),
            Self::Handoff(args) => conversations::hand_off(args, output, context),
        }
    }
}

impl From<relay_harness::Error> for Failure {
    fn from(error: relay_harness::Error) -> Self {
        use relay_harness::Error::{Unreadable, Unwritable};
        match error {
            Unreadable { .. } | Unwritable { .. } => Self::Other(error.to_string()),
            _ => Self::invalid(error.to_string()),
        }
    }
}

/// The homes that were named, or else the usual one of each harness that is `wanted`.
fn homes(named: Vec<Home>, wanted: fn(relay_harness::Harness) -> bool) -> Vec<Home> {
    let harnesses = relay_harness::Harness::all().filter(|&harness| wanted(harness));
    let usual = harnesses.filter_map(|harness| Home::from_env(harness).ok());
    if named.is_empty() { usual.collect() } else { named }
}

fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or_else(|| "-".to_owned(), |value| value.to_string())
}
