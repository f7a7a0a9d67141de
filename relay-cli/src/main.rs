//! The `relay` command. It holds no rule: each subcommand turns its arguments into the library's
//! commands, and their replies into text.

mod agent;
mod caller;
mod checkout;
mod commands;
mod config;
mod context;
mod failure;
mod git;
mod guard;
mod input;
mod joined;
mod logging;
mod names;
mod notify;
mod output;
mod paths;
mod private;
mod retry;
mod spans;
mod store;
mod table;
mod terminal;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, parser::ValueSource};
use relay_core::hooks::Dialect;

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
    if std::env::args_os().nth(1).is_some_and(|word| word == relay_runner::keeper::WORD) {
        return relay_runner::keeper::run(std::env::args_os().skip(2));
    }
    let Cli { globals, command } = match parse() {
        Ok(cli) => cli,
        // A client takes the usual exit code, 2, as its hook's order to reject the user's prompt.
        Err(error) if is_meant_as_hook() => {
            let _nowhere_left_to_say_it = error.print();
            let mut words = std::env::args_os().skip_while(|word| word != "hook");
            commands::hook::give_up(words.find_map(|word| word.to_str()?.parse().ok()));
            return ExitCode::SUCCESS;
        }
        Err(error) => error.exit(),
    };
    let format = globals.format();
    match command.run(globals.clone()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => agent::sandbox::explain(failure, globals).report(format),
    }
}

fn parse() -> Result<Cli, clap::Error> {
    let matches = Cli::command().try_get_matches()?;
    let mut cli = Cli::from_arg_matches(&matches)?;
    cli.globals.has_workspace_flag =
        matches.value_source("workspace") == Some(ValueSource::CommandLine);
    Ok(cli)
}

/// Whether arguments that do not parse name `hook`, before any other subcommand or before a client.
fn is_meant_as_hook() -> bool {
    let words: Vec<_> =
        std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    let cli = Cli::command();
    let first = words.iter().find(|word| cli.find_subcommand(word).is_some());
    let is_hook = |pair: &[String]| pair[0] == "hook" && pair[1].parse::<Dialect>().is_ok();
    first.is_some_and(|word| word == "hook") || words.windows(2).any(is_hook)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_arguments_are_declared_consistently() {
        <super::Cli as clap::CommandFactory>::command().debug_assert();
    }
}
