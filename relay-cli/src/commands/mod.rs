//! The subcommands, one module to a noun.

mod completions;
mod members;
mod who;

use clap::Subcommand;

use crate::{
    context::{Context, Globals},
    failure::Outcome,
};

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// List the agents' sessions
    Who(who::Who),
    /// Name the workspace's owner, and issue tokens for a server
    Init(members::Init),
    /// Make a single-use invitation
    Invite,
    /// List the members, change a role or revoke access
    Members(members::Members),
    /// Print a shell's completion script
    Completions(completions::Completions),
}

impl Command {
    pub(crate) fn run(self, globals: Globals) -> Outcome {
        // Made on demand, so that a broken config stops only the commands that read it.
        let context = || Context::new(globals.clone());
        match self {
            Self::Who(who) => who.run(&context()?),
            Self::Init(init) => init.run(&context()?),
            Self::Invite => members::invite(&context()?),
            Self::Members(members) => members.run(&context()?),
            Self::Completions(completions) => completions.run(),
        }
    }
}
