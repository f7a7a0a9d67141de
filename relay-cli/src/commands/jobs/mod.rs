//! `relay jobs`.

mod adding;
mod deciding;
mod plan;
mod report;
pub(crate) mod showing;
mod steps;
mod taking;

use clap::{
    Args, Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
};
use relay_core::{JobDecision, JobStatus, JobStep, ListJobs, ReadJob};
pub(crate) use showing::{counted, for_a_person, show};

use crate::{caller::BlockingCaller, context::Context, failure::Outcome, names::Names};

#[derive(Debug, Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Jobs {
    #[command(subcommand)]
    action: Option<Action>,
    /// Show these jobs whole, by id or key
    #[arg(value_name = "JOB")]
    ids: Vec<String>,
    /// Only these
    #[arg(long, ignore_case = true, value_parser = statuses())]
    status: Option<JobStatus>,
    /// Only of this queue
    #[arg(long)]
    queue: Option<String>,
    /// Only those with this label
    #[arg(long)]
    label: Option<String>,
    /// Only those that hold all these words
    #[arg(long, value_name = "WORDS")]
    search: Option<String>,
    /// At most this many jobs
    #[arg(long, default_value_t = 100)]
    limit: usize,
}

fn statuses() -> impl TypedValueParser<Value = JobStatus> {
    PossibleValuesParser::new(JobStatus::NAMES).try_map(|status| status.parse())
}

#[derive(Debug, Subcommand)]
enum Action {
    /// Add the jobs of a plan, or bring them in line with it
    Apply(plan::Apply),
    /// Add a job, and print its id
    Add(adding::Add),
    /// Change an unfinished job
    Edit(adding::Edit),
    /// Show jobs whole, with their history
    Show {
        /// By id or key
        #[arg(value_name = "JOB", required = true)]
        ids: Vec<String>,
    },
    /// Say what was done, what failed and why, what waits, and what it all took
    Report(report::Report),
    /// Wait until jobs have ended. It fails unless all are done
    Wait(taking::Wait),
    /// Take submitted work as done
    Accept(deciding::Decide),
    /// Send submitted work back
    Revise(deciding::Decide),
    /// Call jobs off
    Cancel(deciding::Decide),
    /// Start failed jobs again
    Retry(deciding::Decide),
    /// Start cancelled jobs again
    Reopen(deciding::Decide),
    /// List the queues, or pause, limit or budget one
    Queue(deciding::Queue),
    /// As a worker: take a job. It fails with 3 if there is none
    Take(taking::Take),
    /// Leave a note on the job in hand: progress [JOB] NOTE
    Progress(steps::Step),
    /// Hand it in: submit [JOB] EVIDENCE
    Submit(steps::Step),
    /// Give up, which uses an attempt: fail [JOB] [NOTE]
    Fail(steps::Step),
    /// Give it back: release [JOB] [NOTE]
    Release(steps::Step),
    /// Give it back until a person answers: block [JOB] QUESTION
    Block(steps::Step),
    /// Give it back until its parts are done: split [JOB] TITLE...
    Split(steps::Step),
    /// Give it back until a time, or for 15m: snooze [JOB] [WHEN]
    Snooze(steps::Step),
}

impl Jobs {
    pub(crate) fn run(mut self, context: &Context) -> Outcome {
        let Some(action) = self.action.take() else { return self.list(context) };
        match action {
            Action::Apply(apply) => apply.run(context),
            Action::Add(add) => add.run(context),
            Action::Edit(edit) => edit.run(context),
            Action::Show { ids } => show_each(context, &ids),
            Action::Report(report) => report.run(context),
            Action::Wait(wait) => wait.run(context),
            Action::Accept(decide) => decide.run(context, JobDecision::Accept),
            Action::Revise(decide) => decide.run(context, JobDecision::Revise),
            Action::Cancel(decide) => decide.run(context, JobDecision::Cancel),
            Action::Retry(decide) => decide.run(context, JobDecision::Retry),
            Action::Reopen(decide) => decide.run(context, JobDecision::Reopen),
            Action::Queue(queue) => queue.run(context),
            Action::Take(take) => take.run(context),
            Action::Progress(step) => step.run(context, JobStep::Progress),
            Action::Submit(step) => step.run(context, JobStep::Submit),
            Action::Fail(step) => step.run(context, JobStep::Fail),
            Action::Release(step) => step.run(context, JobStep::Release),
            Action::Block(step) => step.run(context, JobStep::Block),
            Action::Split(step) => step.run(context, JobStep::Split),
            Action::Snooze(step) => step.run(context, JobStep::Snooze),
        }
    }

    fn list(self, context: &Context) -> Outcome {
        if !self.ids.is_empty() {
            return show_each(context, &self.ids);
        }
        let caller = context.administrator()?;
        let mut list = ListJobs::new();
        list.status = self.status;
        list.queue = self.queue;
        list.label = self.label;
        list.query = self.search;
        let listed = gather(&caller, list, self.limit)?;
        context.output.data(&listed, |output| {
            show(output, &mut Names::new(&caller), &listed.jobs)?;
            output.damaged(&listed.damaged);
            if listed.next_cursor.is_some() {
                output.remark("There are more; raise --limit.");
            }
            Ok(())
        })
    }
}

fn show_each(context: &Context, ids: &[String]) -> Outcome {
    let caller = context.administrator()?;
    let mut names = Names::new(&caller);
    for id in ids {
        let read = caller.call(ReadJob::new(id.as_str()))?;
        context.output.data(&read, |output| {
            showing::whole(output, &mut names, &read.job)?;
            showing::history(output, &read.job, &read.notes)
        })?;
    }
    Ok(())
}

/// Goes through pages until it has `limit` jobs.
pub(crate) fn gather(
    caller: &BlockingCaller,
    list: ListJobs,
    limit: usize,
) -> Outcome<relay_core::Jobs> {
    let page_of = |wanted: usize| list.clone().limit(u32::try_from(wanted).unwrap_or(100).min(100));
    let mut all = caller.call(page_of(limit))?;
    while let Some(cursor) = all.next_cursor
        && all.jobs.len() < limit
    {
        let page = caller.call(page_of(limit - all.jobs.len()).cursor(cursor))?;
        all.jobs.extend(page.jobs);
        all.damaged.extend(page.damaged);
        all.next_cursor = page.next_cursor;
    }
    Ok(all)
}
