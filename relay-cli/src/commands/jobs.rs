//! `relay jobs`.

use clap::{
    Args, Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
};
use relay_core::{
    AddJob, DecideJob, ErrorCode, Job, JobDecision, JobId, JobStatus, ListJobs, ReadJob,
};

use super::enclosures::{self, Enclosures};
use crate::{
    caller::BlockingCaller,
    context::{Context, at_terminal},
    failure::{Failure, Outcome},
    names::Names,
    output::Output,
    retry::Retry,
    table::{Cell, Table},
    terminal::Tone,
};

#[derive(Debug, Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Jobs {
    #[command(subcommand)]
    action: Option<Action>,
    /// Show this job whole
    id: Option<String>,
    /// Only these
    #[arg(long, ignore_case = true, value_parser = statuses())]
    status: Option<JobStatus>,
    /// Only of this queue
    #[arg(long)]
    queue: Option<String>,
    /// At most this many jobs
    #[arg(long, default_value_t = 100)]
    limit: usize,
}

fn statuses() -> impl TypedValueParser<Value = JobStatus> {
    PossibleValuesParser::new(JobStatus::NAMES).try_map(|status| status.parse())
}

#[derive(Debug, Subcommand)]
enum Action {
    /// Add a job, and print its id
    Add(Add),
    /// Take submitted work as done
    Accept(Decide),
    /// Send submitted work back
    Revise(Decide),
    /// Call an unfinished job off
    Cancel(Decide),
    /// Make a failed job ready again
    Retry(Decide),
}

#[derive(Debug, Args)]
struct Add {
    /// One line on what it is
    #[arg(required = true)]
    title: Vec<String>,
    /// What is to be done
    #[arg(long, short)]
    description: Option<String>,
    /// How to tell that it is done
    #[arg(long)]
    criteria: Option<String>,
    /// The queue that it waits in [default: default]
    #[arg(long)]
    queue: Option<String>,
    /// From 0, which is taken first, to 4 [default: 2]
    #[arg(long, short)]
    priority: Option<u32>,
    /// A job that must be done first; repeat it for several
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    after: Vec<String>,
    /// What its taker claims with it, such as src/auth/**; repeat it for several
    #[arg(long = "resource", value_name = "RESOURCE")]
    resources: Vec<String>,
    /// Have submitted work wait until it is accepted
    #[arg(long)]
    review: bool,
    #[command(flatten)]
    enclosures: Enclosures,
    #[command(flatten)]
    retry: Retry,
}

#[derive(Debug, Args)]
struct Decide {
    /// The job
    id: String,
    /// Why
    note: Vec<String>,
    #[command(flatten)]
    retry: Retry,
}

impl Jobs {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        match self.action {
            Some(Action::Add(add)) => add.run(context),
            Some(Action::Accept(decide)) => decide.run(context, JobDecision::Accept),
            Some(Action::Revise(decide)) => decide.run(context, JobDecision::Revise),
            Some(Action::Cancel(decide)) => decide.run(context, JobDecision::Cancel),
            Some(Action::Retry(decide)) => decide.run(context, JobDecision::Retry),
            None => self.show(context),
        }
    }

    fn show(self, context: &Context) -> Outcome {
        let caller = context.administrator()?;
        let mut names = Names::new(&caller);
        if let Some(id) = self.id {
            let read = caller.call(ReadJob::new(id))?;
            return context.output.data(&read, |output| show_whole(output, &mut names, &read.job));
        }
        let mut list = ListJobs::new();
        list.status = self.status;
        list.queue = self.queue;
        let listed = gather(&caller, list, self.limit)?;
        context.output.data(&listed, |output| {
            show(output, &mut names, &listed.jobs)?;
            output.damaged(&listed.damaged);
            if listed.next_cursor.is_some() {
                output.remark("There are more; raise --limit.");
            }
            Ok(())
        })
    }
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

impl Add {
    fn run(self, context: &Context) -> Outcome {
        let paths = crate::paths::Paths::from_folder(&context.folder);
        let resources = self.resources.iter().map(|word| paths.of_argument(word));
        let mut add = AddJob::new(self.title.join(" ")).after(self.after).resources(resources);
        add.description = self.description;
        add.criteria = self.criteria;
        add.queue = self.queue;
        add.priority = self.priority;
        add.review = self.review;
        add.attachments = self.enclosures.attachments(context)?;
        add.data = self.enclosures.data;
        let added = self.retry.call(context, |id| add.clone().request_id(id))?;
        context.output.data(&added, |output| {
            output.line(&added.job.id)?;
            let secret = if added.redacted { " A secret was removed from the text." } else { "" };
            output.remark(format!("It is {}.{secret}", standing(&added.job)));
            Ok(())
        })
    }
}

impl Decide {
    fn run(self, context: &Context, decision: JobDecision) -> Outcome {
        let mut decide = DecideJob::new(self.id, decision);
        decide.note = Some(self.note.join(" ")).filter(|note| !note.is_empty());
        let decided = self.retry.call(context, |id| decide.clone().request_id(id));
        if let Err(Failure::Relay(error)) = &decided
            && error.code() == ErrorCode::Forbidden
            && context.server().is_none()
            && !at_terminal()
        {
            context.output.remark("To decide as a person, run this at a terminal.");
        }
        let decided = decided?;
        let said = format!("It is {}.", standing(&decided.job));
        context.output.data(&decided, |output| output.line(said))
    }
}

fn standing(job: &Job) -> &'static str {
    if job.stuck { "stuck" } else { job.status.as_str() }
}

fn waits_for(job: &Job) -> String {
    match job.status {
        JobStatus::Waiting => {
            job.waiting_for.iter().map(JobId::as_str).collect::<Vec<_>>().join(" ")
        }
        JobStatus::Ready => "a taker".to_owned(),
        JobStatus::Submitted => "review".to_owned(),
        _ => "-".to_owned(),
    }
}

pub(crate) fn show(output: &Output, names: &mut Names<'_>, jobs: &[Job]) -> Outcome {
    let mut table =
        Table::new(["ID", "STATUS", "QUEUE", "PRIORITY", "TAKER", "WAITS FOR", "TITLE"]);
    for job in jobs {
        let tone = match job.status {
            _ if job.stuck => Tone::Warning,
            JobStatus::Submitted | JobStatus::Failed => Tone::Warning,
            JobStatus::Done => Tone::Good,
            JobStatus::Cancelled => Tone::Faint,
            _ => Tone::Plain,
        };
        table.row([
            (&job.id).into(),
            Cell::toned(standing(job), tone),
            (&job.queue).into(),
            job.priority.into(),
            job.taker.as_ref().map_or_else(|| "-".to_owned(), |id| names.of(id)).into(),
            waits_for(job).into(),
            (&job.title).into(),
        ]);
    }
    output.table(&table, "No jobs.")
}

fn show_whole(output: &Output, names: &mut Names<'_>, job: &Job) -> Outcome {
    show(output, names, std::slice::from_ref(job))?;
    output.line(format!("\nAttempt {}; {} failed or lost.", job.attempt, job.failures))?;
    let parts = [
        ("Description", job.description.clone()),
        ("Criteria", job.criteria.clone()),
        ("Resources", Some(job.resources.join("\n")).filter(|all| !all.is_empty())),
        ("Last note", job.note.clone()),
        ("Evidence", job.evidence.clone()),
        ("Output", job.output.as_ref().map(ToString::to_string)),
    ];
    for (label, text) in parts {
        let Some(text) = text else { continue };
        output.spans(&[(Tone::Strong, label)])?;
        output.quoted(Tone::Plain, &text)?;
    }
    if job.data.is_some() || !job.attachments.is_empty() {
        output.spans(&[(Tone::Strong, "With it")])?;
    }
    enclosures::show(output, job.data.as_ref(), &job.attachments)
}
