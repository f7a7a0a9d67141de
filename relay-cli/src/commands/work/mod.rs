//! `relay work`: the runner, with its settings from flags and the config.

mod board;
mod demo;

use std::{ffi::OsString, path::PathBuf, sync::Arc, time::Duration};

use clap::Args;
use relay_core::{Error, ErrorCode, JobCounts, JobStatus, ListJobs, PollJobs, ReadBacklog};
use relay_runner::{Agent, Protocol, Runner, Settings};

use self::board::Board;
use super::{
    jobs::{self, showing},
    mcp::asked_to_stop,
};
use crate::{
    caller::{self, BlockingCaller},
    checkout::Checkout,
    config::Config,
    context::Context,
    failure::{Failure, Outcome},
    names::Names,
    paths::Scope,
    spans,
    store::{resolve, state_folder},
    terminal::Tone,
};

/// The exit code for a queue with jobs that cannot move, and that for Ctrl-C.
const UNFINISHED: u8 = 5;
const INTERRUPTED: u8 = 130;
/// The most jobs that are named at the end.
const LISTED: usize = 2_000;

#[derive(Debug, Args)]
pub(crate) struct Work {
    /// claude, codex, gemini, opencode or one from the config; repeat it for several
    #[arg(long = "agent", value_name = "NAME")]
    agents: Vec<String>,
    /// How many jobs to work on at once [default: one for each agent]
    #[arg(long, value_name = "N", default_value_t = 1, hide_default_value = true)]
    workers: usize,
    /// A shell command that must pass before work lands, such as 'cargo test'
    #[arg(long, value_name = "COMMAND")]
    check: Option<String>,
    /// The branch that work lands in, made from HEAD if it is missing [default: relay/done]
    #[arg(long, value_name = "BRANCH")]
    into: Option<String>,
    /// Keep that branch, and those of the jobs, on this git remote, as several machines must
    #[arg(long, value_name = "REMOTE")]
    remote: Option<String>,
    /// The queue [default: default]
    #[arg(long)]
    queue: Option<String>,
    /// Stay for new jobs, answers and reviews
    #[arg(long)]
    follow: bool,
    /// Also take the jobs of other members, which then run as you
    #[arg(long)]
    any_member: bool,
    /// Allow without asking you: a command's first words, or a kind of tool such as execute or fetch
    #[arg(long, value_name = "WHAT")]
    allow: Vec<String>,
    /// How long an agent may work in one attempt [default: 2h]
    #[arg(long, value_name = "SPAN", value_parser = spans::span)]
    time_limit: Option<Duration>,
    /// How long a check may take [default: 30m]
    #[arg(long, value_name = "SPAN", value_parser = spans::span)]
    check_time_limit: Option<Duration>,
    /// Show it all on a sample repository, with a scripted agent
    #[arg(long, exclusive = true)]
    demo: bool,
    /// A program to run in each job's worktree. RELAY_JOB names a file with the job
    #[arg(last = true, value_name = "PROGRAM")]
    program: Vec<OsString>,
}

impl From<relay_runner::Error> for Failure {
    fn from(error: relay_runner::Error) -> Self {
        match error {
            relay_runner::Error::Invalid(problem) => Self::invalid(problem),
            relay_runner::Error::Relay(error) => error.into(),
            other => Self::Other(other.to_string()),
        }
    }
}

pub(super) fn agent_named(name: &str, config: &Config) -> Outcome<Agent> {
    let own = config.work.agents.get(name).cloned().unwrap_or_default();
    let mut agent = match Agent::known(name) {
        _ if !own.command.is_empty() => {
            Agent::new(name, Protocol::Acp, config.command_line(&own.command))
        }
        Some(known) => known,
        None => {
            let known = Vec::from_iter(Agent::known_names()).join(", ");
            return Err(Failure::invalid(format!(
                "there is no agent {name}; name one of {known}, or give [work.agents.{name}] a command \
                 in the config"
            )));
        }
    };
    agent.options = own.options;
    agent.modes = own.modes;
    Ok(agent)
}

/// The settings that the config gives, for the repository here.
pub(super) fn configured(context: &Context, folder: PathBuf) -> Outcome<Settings> {
    let work = &context.config.work;
    let checkout = Checkout::around(&context.folder);
    let mut settings = Settings::new(&checkout.root, folder, std::env::current_exe()?);
    if context.paths()?.scope() == Scope::Shared {
        settings.repository_name = checkout.repository();
    }
    let variables = context.variables_to_pass_on()?.into_iter();
    settings.variables = variables.map(|(name, value)| (name.into(), value)).collect();
    settings.check.clone_from(&work.check);
    settings.target = work.into.clone().unwrap_or(settings.target);
    settings.allow.clone_from(&work.allow);
    settings.retries = work.retries.unwrap_or(settings.retries);
    for (setting, configured) in [
        (&mut settings.time_limit, &work.time_limit),
        (&mut settings.check_time_limit, &work.check_time_limit),
        (&mut settings.silence_limit, &work.silence_limit),
        (&mut settings.patience, &work.patience),
        (&mut settings.rest, &work.rest),
    ] {
        *setting = configured.as_ref().map_or(*setting, |span| span.0.0);
    }
    Ok(settings)
}

impl Work {
    pub(crate) fn run(self, context: impl FnOnce() -> Outcome<Context>) -> Outcome {
        if self.demo {
            return demo::run();
        }
        let context = &context()?;
        let settings = self.settings(context)?;
        crate::logging::start(tracing::level_filters::LevelFilter::WARN)?;
        let queue = settings.queue_name().to_owned();
        let target = settings.target.clone();
        if settings.check.is_none() {
            context.output.remark("No --check was given, so work lands unchecked.");
        }

        let agents = context.agents()?;
        let runtime = caller::runtime()?;
        let counts = runtime.block_on(agents.call(PollJobs::new().queue(&queue)))?.counts;
        if counts.total() == 0 && !settings.follow {
            let message =
                format!("the queue {queue} has no jobs; add some with `relay jobs apply`");
            return Err(Error::new(ErrorCode::NotFound, message).into());
        }
        // Only a host is given pushes. Behind a server, that server's own config has the command.
        if context.server().is_none() && context.config.notify.is_some() {
            let host = context.workspace()?.as_async().as_host();
            runtime.spawn(crate::notify::run(host, context.config.notify.clone()));
        }
        let board = Arc::new(Board::new(context.output));
        let listener = board.clone();
        let runner = Runner::new(
            settings,
            move |open| agents.attach(open),
            move |event| listener.show(&event),
        );
        let mut was_interrupted = false;
        let worked = runtime.block_on(async {
            tokio::select! {
                worked = runner.run() => Some(worked),
                () = stop_at_signals(&runner, &mut was_interrupted) => None,
                never = board.tick() => match never {},
            }
        });
        board.clear();
        let counts = worked.ok_or(Failure::Quiet(INTERRUPTED))??;
        conclude(context, &queue, &target, counts)?;
        match counts.unfinished() + counts.failed {
            0 => Ok(()),
            _ if was_interrupted => Err(Failure::Quiet(INTERRUPTED)),
            _ => Err(Failure::Quiet(UNFINISHED)),
        }
    }

    fn settings(self, context: &Context) -> Outcome<Settings> {
        let Config { work, folder: config_folder, .. } = &context.config;
        let checkout = Checkout::around(&context.folder);
        let folder = match &work.folder {
            Some(folder) => resolve(folder, config_folder),
            None => state_folder()?.join("work"),
        };
        let mut settings = configured(context, folder.join(checkout.workspace()?.as_str()))?;
        for name in &self.agents {
            settings.agents.push(agent_named(name, &context.config)?);
        }
        if !self.program.is_empty() {
            settings.agents.push(Agent::new("worker", Protocol::Program, self.program));
        }
        if settings.agents.is_empty() {
            return Err(Failure::invalid(
                "give an agent, as in --agent claude, or a program after --",
            ));
        }
        settings.workers = self.workers;
        settings.queue = self.queue;
        settings.remote = self.remote;
        settings.follow = self.follow;
        settings.any_member = self.any_member;
        settings.check = self.check.or(settings.check);
        settings.target = self.into.unwrap_or(settings.target);
        settings.allow.extend(self.allow);
        settings.time_limit = self.time_limit.unwrap_or(settings.time_limit);
        settings.check_time_limit = self.check_time_limit.unwrap_or(settings.check_time_limit);
        Ok(settings)
    }
}

/// Stops the runner at a first signal, and returns at a second.
async fn stop_at_signals(runner: &Runner, was_interrupted: &mut bool) {
    asked_to_stop().await;
    *was_interrupted = true;
    runner.stop();
    asked_to_stop().await;
}

/// Says how the queue stands, and what waits for whom.
fn conclude(context: &Context, queue: &str, target: &str, counts: JobCounts) -> Outcome {
    let summary = serde_json::json!({"event": "finished", "target": target, "counts": counts});
    context.output.data(&summary, |output| {
        output.spans(&[(Tone::Strong, &showing::counted(&counts))])?;
        if counts.done > 0 {
            output.line(format!("What is done is in the branch {target}."))?;
        }
        if counts.unfinished() + counts.failed == 0 {
            return Ok(());
        }
        let caller = BlockingCaller::new(context.agents()?)?;
        let mut left = jobs::gather(&caller, ListJobs::new().queue(queue), LISTED)?.jobs;
        let mut names = Names::new(&caller);
        names.learn_jobs(&left);
        left.retain(|job| !matches!(job.status, JobStatus::Done | JobStatus::Cancelled));
        showing::show(output, &mut names, &left)?;

        let mut backlog = caller.call(ReadBacklog::new())?;
        backlog.for_a_person.retain(|job| job.queue == queue);
        if !backlog.for_a_person.is_empty() {
            output.spans(&[(Tone::Plain, "\n"), (Tone::Strong, "Waiting for you")])?;
            showing::for_a_person(output, &backlog.for_a_person)?;
        }
        for stopped in backlog.queues.iter().filter(|it| it.name == queue) {
            if stopped.paused {
                output.line("The queue is paused.")?;
            } else if stopped.is_over_budget() {
                output.line("The queue has reached its budget.")?;
            }
        }
        Ok(())
    })
}
