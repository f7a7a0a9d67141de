//! `relay jobs report`: the morning after.

use std::time::Duration;

use clap::Args;
use relay_core::{
    Backlog, Job, JobReply, JobStatus, ListJobs, ReadBacklog, ReadJob, Spend,
    host::{Clock, SystemClock},
};
use serde::Serialize;

use super::showing::{self, cost, tokens};
use crate::{
    context::Context,
    failure::Outcome,
    names::Names,
    output::{Output, ago},
    spans,
    table::Table,
    terminal::Tone,
};

/// The most jobs that a report lists, and the most failed ones whose history it gives.
const LISTED: usize = 20_000;
const EXPLAINED: usize = 50;

#[derive(Debug, Args)]
pub(super) struct Report {
    /// Of the jobs that have ended, only those that did within this span, such as 12h
    #[arg(long, value_name = "SPAN", value_parser = spans::span)]
    since: Option<Duration>,
    /// Only the jobs of this queue
    #[arg(long)]
    queue: Option<String>,
}

#[derive(Serialize)]
struct Account {
    /// The sums over `jobs`.
    seconds: u64,
    usage: Spend,
    jobs: Vec<Job>,
    failures: Vec<JobReply>,
    backlog: Backlog,
}

impl Report {
    pub(super) fn run(self, context: &Context) -> Outcome {
        let caller = context.administrator()?;
        let mut list = ListJobs::new();
        list.queue = self.queue;
        let listed = super::gather(&caller, list, LISTED)?;
        let mut jobs = listed.jobs;
        if let Some(span) = self.since {
            let now = SystemClock.now();
            jobs.retain(|job| !job.status.is_finished() || now.since(job.updated_at) <= span);
        }
        jobs.sort_by_key(|job| job.status.is_finished().then_some(job.updated_at));
        let mut usage = Spend::default();
        jobs.iter().for_each(|job| usage += job.usage);
        let failed = jobs.iter().filter(|job| job.status == JobStatus::Failed).take(EXPLAINED);
        let account = Account {
            seconds: jobs.iter().map(|job| job.seconds).sum(),
            usage,
            failures: failed
                .map(|job| caller.call(ReadJob::new(&job.id)))
                .collect::<Result<_, _>>()?,
            backlog: caller.call(ReadBacklog::new())?,
            jobs,
        };
        context.output.damaged(&listed.damaged);
        if listed.next_cursor.is_some() {
            context.output.remark(format!("Only {LISTED} jobs are listed and summed."));
        }
        context.output.data(&account, |output| account.show(output, &mut Names::new(&caller)))
    }
}

fn heading(output: &Output, text: &str) -> Outcome {
    output.spans(&[(Tone::Plain, "\n"), (Tone::Strong, text)])
}

impl Account {
    fn show(&self, output: &Output, names: &mut Names<'_>) -> Outcome {
        output.spans(&[(Tone::Strong, &showing::counted(&self.backlog.counts))])?;
        if self.jobs.is_empty() {
            return Ok(());
        }
        names.learn_jobs(&self.jobs);
        let mut took = format!("The work below took {}", spans::spoken(self.seconds));
        if self.usage != Spend::default() {
            took += &format!("; tokens {}; cost {}", tokens(self.usage), cost(self.usage));
        }
        output.line(took + ".")?;
        if !self.backlog.for_a_person.is_empty() {
            heading(output, "Waiting for you")?;
            showing::for_a_person(output, &self.backlog.for_a_person)?;
        }
        for JobReply { job, notes, .. } in &self.failures {
            heading(output, &format!("Failed: {}", job.name()))?;
            output.quoted(Tone::Plain, &job.title)?;
            showing::history(output, job, notes)?;
        }
        let (ended, unfinished): (Vec<_>, Vec<_>) =
            self.jobs.iter().cloned().partition(|job| job.status.is_finished());
        if !unfinished.is_empty() {
            heading(output, "Unfinished")?;
            showing::show(output, names, &unfinished)?;
        }
        if !ended.is_empty() {
            heading(output, "Ended")?;
            show_ended(output, &ended)?;
        }
        self.show_totals(output)
    }

    fn show_totals(&self, output: &Output) -> Outcome {
        if !self.backlog.workers.is_empty() {
            heading(output, "Workers, in all")?;
            let mut table = Table::new(["WORKER", "COST", "TOKENS", "RESTS UNTIL"]);
            for worker in &self.backlog.workers {
                let rest = worker.rests_until.map_or("-".to_owned(), ago);
                table.row([
                    (&worker.handle).into(),
                    cost(worker.usage).into(),
                    tokens(worker.usage).into(),
                    rest.into(),
                ]);
            }
            output.table(&table, "")?;
        }
        heading(output, "Queues, in all")?;
        showing::queues(output, &self.backlog.queues)
    }
}

fn show_ended(output: &Output, jobs: &[Job]) -> Outcome {
    let mut table =
        Table::new(["JOB", "STATUS", "WORKER", "ATTEMPTS", "TIME", "COST", "TOKENS", "TITLE"]);
    for job in jobs {
        let worker = job.attempts.last().and_then(|attempt| attempt.handle.as_ref());
        table.row([
            job.name().into(),
            job.status.into(),
            worker.map_or("-", |handle| handle.as_str()).into(),
            job.attempt.into(),
            spans::spoken(job.seconds).into(),
            cost(job.usage).into(),
            tokens(job.usage).into(),
            (&job.title).into(),
        ]);
    }
    output.table(&table, "")
}
