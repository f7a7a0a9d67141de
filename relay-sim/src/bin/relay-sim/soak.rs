//! `relay-sim run`: many seeds, and what to do with one that fails.

use std::{
    fs,
    io::{self, Write},
    path::PathBuf,
    time::{Duration, Instant},
};

use relay_sim::{Coverage, Failure, Plan};

use crate::Outcome;

const PROGRESS_EVERY: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub(crate) struct Options {
    /// How many seeds to run
    #[arg(long, default_value_t = 1_000, value_parser = clap::value_parser!(u64).range(1..))]
    seeds: u64,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    from: u64,
    /// Where to save a plan that fails [default: relay-sim-SEED.json]
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Saves a plan that fails as it is
    #[arg(long)]
    no_shrink: bool,
}

pub(crate) fn run(options: &Options) -> Outcome {
    let started = Instant::now();
    let mut coverage = Coverage::default();
    let mut steps = 0;
    let mut next_report = PROGRESS_EVERY;
    let progress = |done: u64, steps: u64| {
        let seconds = started.elapsed().as_secs_f64();
        format!(
            "{done} seeds, {steps} steps, {seconds:.1} s, {:.0} steps/s",
            steps as f64 / seconds
        )
    };
    for done in 1..=options.seeds {
        let seed = options.from.wrapping_add(done - 1);
        match Plan::seeded(seed).run() {
            Ok(report) => {
                steps += report.steps();
                coverage.add(report.coverage());
            }
            Err(failure) => return report(options, seed, done, &failure),
        }
        if started.elapsed() >= next_report {
            next_report = started.elapsed() + PROGRESS_EVERY;
            eprintln!("{}", progress(done, steps));
        }
    }
    let mut out = io::stdout();
    write!(out, "{coverage}")?;
    for (heading, commands) in coverage.gaps() {
        writeln!(out, "{} commands {heading}: {}", commands.len(), commands.join(" "))?;
    }
    writeln!(out, "clean: {}", progress(options.seeds, steps))?;
    Ok(true)
}

fn report(options: &Options, seed: u64, done: u64, failure: &Failure) -> Outcome {
    let mut out = io::stdout();
    writeln!(out, "seed {seed} failed, after {done} seeds: {failure}")?;
    let plan = if options.no_shrink {
        Plan::seeded(seed)
    } else {
        // A panic has been shown once, and would be again by every run that shrinking makes.
        std::panic::set_hook(Box::new(|_| {}));
        Plan::shrunk(seed, |plan| plan.run().is_err_and(|again| again.check() == failure.check()))
    };
    let path = options.save.clone().unwrap_or_else(|| format!("relay-sim-{seed}.json").into());
    let shown = path.display();
    match fs::write(&path, format!("{plan}\n")) {
        Ok(()) => writeln!(out, "saved its plan; see it with: relay-sim replay {shown}")?,
        Err(error) => writeln!(out, "its plan could not be saved to {shown} ({error}):\n{plan}")?,
    }
    Ok(false)
}
