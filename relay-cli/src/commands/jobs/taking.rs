//! `relay jobs take` and `wait`.

use std::time::Duration;

use clap::Args;
use relay_core::{JobStatus, NoJob, Open, PollJobs, TakeJob, Taken};

use super::showing;
use crate::{
    agent,
    caller::BlockingCaller,
    checkout::Checkout,
    commands::enclosures,
    context::Context,
    failure::{Failure, Outcome},
    names::Names,
    output::Output,
    retry::Retry,
    spans,
    terminal::Tone,
};

/// Whose job it is.
#[derive(Debug, Args)]
pub(super) struct Worker {
    /// Work as a session of this name, as each of several scripts should [default: the agent whose
    /// shell this is, else you]
    #[arg(long, env = "RELAY_WORKER", value_name = "NAME")]
    worker: Option<String>,
}

impl Worker {
    pub(super) fn caller(&self, context: &Context) -> Outcome<BlockingCaller> {
        let Some(name) = self.worker.as_ref().filter(|name| !name.is_empty()) else {
            return context.caller();
        };
        let script = Open::new("script", name).handle(name.as_str());
        let script = agent::describe(script, &Checkout::around(&context.folder));
        BlockingCaller::new(context.agents()?.attach(script)?)
    }
}

#[derive(Debug, Args)]
pub(super) struct Take {
    /// This job and no other, by id or key
    #[arg(value_name = "JOB", conflicts_with_all = ["queue", "wait"])]
    id: Option<String>,
    /// The first of this queue [default: default]
    #[arg(long)]
    queue: Option<String>,
    /// Wait for one, until no job can move without a person, or for at most this long
    #[arg(long, value_name = "SPAN", num_args = 0..=1, default_missing_value = "52w", value_parser = spans::span)]
    wait: Option<Duration>,
    #[command(flatten)]
    worker: Worker,
    #[command(flatten)]
    retry: Retry,
}

impl Take {
    pub(super) fn run(self, context: &Context) -> Outcome {
        let caller = self.worker.caller(context)?;
        let mut take = TakeJob::new().until_done(true);
        take.job_id = self.id.map(Into::into);
        take.queue = self.queue;
        let taken = self.retry.run(0, |request| {
            let take = take.clone().request_id(request);
            caller.run(caller.as_async().wait_for_job(take, self.wait.unwrap_or_default()))
        })?;
        context.output.data(&taken, |output| show(output, &mut Names::new(&caller), &taken))?;
        if taken.job.is_none() {
            return Err(Failure::Quiet(3));
        }
        Ok(())
    }
}

pub(super) fn show(output: &Output, names: &mut Names<'_>, taken: &Taken) -> Outcome {
    let Some(job) = &taken.job else {
        output.remark(match taken.reason {
            Some(NoJob::Finished) => "Every job has ended.",
            Some(NoJob::NoSuchQueue) => "That queue has no jobs.",
            Some(NoJob::Paused) => "The queue is paused.",
            Some(NoJob::Full) => "As many jobs are taken as the queue allows.",
            Some(NoJob::OverBudget) => "The queue has reached its budget.",
            Some(NoJob::Resting) => "This worker has failed three jobs in a row, and is rested.",
            _ => "Jobs remain, but none can be taken now. `relay jobs` shows what each waits for.",
        });
        return Ok(());
    };
    showing::whole(output, names, job)?;
    for earlier in &taken.earlier {
        let name = earlier.key.as_deref().unwrap_or(earlier.id.as_str());
        output.spans(&[(Tone::Strong, &format!("What came of {name}"))])?;
        output.quoted(Tone::Plain, earlier.evidence.as_deref().unwrap_or_default())?;
        enclosures::show(output, earlier.data.as_ref(), &earlier.attachments)?;
    }
    Ok(())
}

#[derive(Debug, Args)]
pub(super) struct Wait {
    /// By id or key. With none, it waits until no job can move without a person
    #[arg(value_name = "JOB", conflicts_with = "queue")]
    ids: Vec<String>,
    /// Only the jobs of this queue count
    #[arg(long)]
    queue: Option<String>,
    /// Give up after this long, such as 8h
    #[arg(long, value_name = "SPAN", value_parser = spans::span)]
    timeout: Option<Duration>,
}

impl Wait {
    pub(super) fn run(self, context: &Context) -> Outcome {
        let caller = context.administrator()?;
        let mut poll = PollJobs::new().job_ids(self.ids);
        poll.queue = self.queue;
        let timeout = self.timeout.unwrap_or(Duration::MAX);
        let results = caller.run(caller.as_async().wait_for_jobs(poll, timeout))?;
        context.output.data(&results, |output| match results.jobs.as_slice() {
            [] => output.line(showing::counted(&results.counts)),
            jobs => showing::show(output, &mut Names::new(&caller), jobs),
        })?;
        if !results.is_over {
            context.output.remark("The time ran out.");
            return Err(Failure::Quiet(6));
        }
        let are_done = match results.jobs.as_slice() {
            [] => results.counts.unfinished() + results.counts.failed == 0,
            jobs => jobs.iter().all(|job| job.status == JobStatus::Done),
        };
        if !are_done {
            return Err(Failure::Quiet(1));
        }
        Ok(())
    }
}
