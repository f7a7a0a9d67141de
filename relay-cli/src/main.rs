//! The `relay` command. It holds no rule: each subcommand turns its arguments into the library's
//! commands, and their replies into text.

mod checkout;
mod commands;
mod config;
mod context;
mod failure;
mod output;
mod store;
mod table;

use std::process::ExitCode;

use clap::Parser;

use crate::{commands::Command, context::Globals};

/// Lets coding agents find each other, exchange messages and finish shared work
#[derive(Debug, Parser)]
#[command(name = "relay", version)]
struct Cli {
    #[command(flatten)]
    globals: Globals,
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    let Cli { globals, command } = Cli::parse();
    let json = globals.json;
    match command.run(globals) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(json),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_arguments_are_declared_consistently() {
        <super::Cli as clap::CommandFactory>::command().debug_assert();
    }
}
