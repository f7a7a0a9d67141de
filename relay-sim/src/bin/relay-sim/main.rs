//! The `relay-sim` command.

mod drive;
mod soak;

use std::{
    error::Error,
    fs,
    io::{self, Read, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use clap::{Parser, Subcommand};
use relay_sim::{Plan, Race, StoreKind};

/// The largest plan file that is read.
const MAX_PLAN_BYTES: u64 = 1 << 20;

/// Runs Relay on a virtual clock with seeded races and faults.
///
/// The exit status is 0 if all held, 1 if a promise broke, and 2 for any other problem.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Runs seeded plans until one fails, then shrinks that one and saves it
    Run(soak::Options),
    /// Runs one plan and prints its timeline
    Replay {
        /// A plan that `run` saved
        #[arg(required_unless_present = "seed", conflicts_with = "seed")]
        file: Option<PathBuf>,
        /// The plan of this seed instead
        #[arg(long)]
        seed: Option<u64>,
    },
    /// Runs each of the named races in every order, on both kinds of store
    Races {
        /// How many agents race
        #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(2..=3))]
        agents: u8,
        /// The most orders to try for one race
        #[arg(long, default_value_t = 1_000_000)]
        limit: u64,
    },
    /// Answers each JSON line on stdin with one line, from a relay on a virtual clock
    Drive(drive::Options),
}

/// Whether every promise held.
type Outcome = Result<bool, Box<dyn Error>>;

fn main() -> ExitCode {
    let outcome = match Arguments::parse().command {
        Command::Run(options) => soak::run(&options),
        Command::Replay { file, seed } => replay(file.as_deref(), seed.unwrap_or(0)),
        Command::Races { agents, limit } => races(agents, limit),
        Command::Drive(options) => drive::run(&options),
    };
    let is_unread = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
    match outcome {
        Ok(held) => ExitCode::from(u8::from(!held)),
        Err(error) => {
            if !error.downcast_ref().is_some_and(is_unread) {
                eprintln!("relay-sim: {error}");
            }
            ExitCode::from(2)
        }
    }
}

fn read_plan(path: &Path) -> Result<Plan, Box<dyn Error>> {
    let mut bytes = Vec::new();
    fs::File::open(path)?.take(MAX_PLAN_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_PLAN_BYTES {
        return Err(format!("a plan takes at most {MAX_PLAN_BYTES} bytes").into());
    }
    let text = String::from_utf8(bytes).map_err(|_| "a plan is JSON in UTF-8; save it as that")?;
    Ok(text.parse().map_err(|error: relay_core::Error| error.message().to_owned())?)
}

fn replay(file: Option<&Path>, seed: u64) -> Outcome {
    let plan = match file {
        Some(path) => read_plan(path).map_err(|error| format!("{}: {error}", path.display()))?,
        None => Plan::seeded(seed),
    };
    let run = plan.run();
    let mut out = io::stdout().lock();
    match &run {
        Ok(report) => writeln!(out, "{}every check held", report.trace())?,
        Err(failure) => writeln!(out, "{}{failure}", failure.run().trace())?,
    }
    Ok(run.is_ok())
}

fn races(agents: u8, limit: u64) -> Outcome {
    let mut out = io::stdout().lock();
    let mut total = 0;
    writeln!(out, "optimistic    locking     hybrid  race of {agents}")?;
    for race in Race::all() {
        for store_kind in [StoreKind::Optimistic, StoreKind::Locking, StoreKind::Hybrid] {
            match race.explore(agents, store_kind, limit) {
                Ok(explored) => {
                    total += explored.interleavings;
                    let more = if explored.complete { ' ' } else { '+' };
                    write!(out, "{:>10}{more}", explored.interleavings)?;
                }
                Err(failure) => {
                    writeln!(out, " {}, {store_kind:?}{failure:?}", race.name())?;
                    return Ok(false);
                }
            }
        }
        writeln!(out, " {}", race.name())?;
    }
    writeln!(out, "{total} interleavings held; a + marks a race that --limit cut short")?;
    Ok(true)
}
