//! `relay status`: the team on one screen.

use relay_core::{
    ApprovalState, Check, Discover, Job, ListApprovals, ListClaims, ListJobs, ListTasks,
    ListUserQuestions, Presence, Session, UserQuestionState,
};
use serde::Serialize;

use super::{claims, jobs, tasks, who};
use crate::{
    caller::BlockingCaller,
    context::Context,
    failure::Outcome,
    names::Names,
    output::Output,
    table::{Cell, Table},
    terminal::Tone,
};

/// The most rows of each kind that are read, and that are shown.
const READ: u32 = 200;
const SHOWN: usize = 6;

#[derive(Serialize)]
struct Status {
    sessions: Vec<Session>,
    claims: Vec<relay_core::Claim>,
    tasks: Vec<relay_core::Task>,
    jobs: Vec<Job>,
    backlog: relay_core::Backlog,
    waiting: Waiting,
}

/// What waits for whoever asks.
#[derive(Serialize)]
struct Waiting {
    messages: u32,
    questions: Vec<relay_core::UserQuestion>,
    approvals: Vec<relay_core::Approval>,
}

pub(super) fn run(context: &Context) -> Outcome {
    let overseer = context.administrator()?;
    let status = Status::read(&overseer, &context.caller()?)?;
    context.output.data(&status, |output| status.show(output, &mut Names::new(&overseer)))
}

impl Status {
    fn read(overseer: &BlockingCaller, caller: &BlockingCaller) -> Outcome<Self> {
        let mut sessions = who::find(overseer, Discover::new(), READ)?.sessions;
        sessions.retain(|session| session.presence != Presence::Offline);
        sessions.sort_by_key(|session| {
            (!session.needs_input, session.error.is_none(), !session.working)
        });
        let mut tasks = overseer.call(ListTasks::new().limit(READ))?.tasks;
        tasks.retain(|task| task.status.is_active());
        let mut jobs = jobs::gather(overseer, ListJobs::new(), READ as usize)?.jobs;
        jobs.retain(|job| !job.status.is_finished());
        jobs.sort_by_key(|job| (!job.stuck, job.taker.is_none()));

        let mut questions = overseer.call(ListUserQuestions::new())?.questions;
        questions.retain(|question| question.state == UserQuestionState::Pending);
        let mut approvals = overseer.call(ListApprovals::new())?.approvals;
        approvals.retain(|approval| approval.state == ApprovalState::Pending);
        let messages = caller.call(Check::new().peek(true))?.inbox.pending;
        let claims = overseer.call(ListClaims::new())?.claims;
        Ok(Self {
            sessions,
            claims,
            tasks,
            jobs,
            backlog: overseer.call(relay_core::ReadBacklog::new())?,
            waiting: Waiting { messages, questions, approvals },
        })
    }

    fn show(&self, output: &Output, names: &mut Names<'_>) -> Outcome {
        self.show_what_waits(output)?;
        let counts = &self.backlog.counts;
        if self.sessions.is_empty() {
            let advice =
                if counts.total() == 0 { " `relay setup` connects a coding client." } else { "" };
            output.line(format!("No agent is here.{advice}\n"))?;
        }
        section(output, "Agents", "who", &self.sessions, |rows| show_sessions(output, rows))?;
        section(output, "Claims", "claims", &self.claims, |rows| claims::show(output, rows))?;
        section(output, "Tasks", "tasks", &self.tasks, |rows| tasks::show(output, names, rows))?;
        if counts.total() > 0 {
            let shown = &self.jobs[..self.jobs.len().min(SHOWN)];
            output.spans(&[
                (Tone::Strong, &jobs::counted(counts)),
                (Tone::Faint, "  relay jobs report"),
            ])?;
            if !shown.is_empty() {
                jobs::show(output, names, shown)?;
            }
        }
        Ok(())
    }

    fn show_what_waits(&self, output: &Output) -> Outcome {
        let relay_core::Backlog { for_a_person, queues, workers, .. } = &self.backlog;

        let Waiting { messages, questions, approvals } = &self.waiting;
        let counts = [
            (*messages as usize, "message", "inbox"),
            (questions.len(), "question", "questions"),
            (approvals.len(), "approval", "approve"),
            (for_a_person.len(), "job", "jobs report"),
            (
                queues.iter().filter(|queue| queue.is_over_budget()).count(),
                "spent budget",
                "jobs queue",
            ),
            (queues.iter().filter(|queue| queue.paused).count(), "paused queue", "jobs queue"),
            (
                workers.iter().filter(|it| it.rests_until.is_some()).count(),
                "rested worker",
                "jobs report",
            ),
            (self.sessions.iter().filter(|it| it.error.is_some()).count(), "agent's error", "who"),
        ];
        let describe = |(count, noun, command): (usize, &str, &str)| {
            let plural = if count == 1 { "" } else { "s" };
            (count > 0).then(|| format!("{count} {noun}{plural} (relay {command})"))
        };
        let waiting: Vec<_> = counts.into_iter().filter_map(describe).collect();
        if waiting.is_empty() {
            return output.line("Nothing waits for you.\n");
        }
        output
            .spans(&[(Tone::Warning, "Waiting for you: "), (Tone::Plain, &waiting.join(", "))])?;
        if !for_a_person.is_empty() {
            jobs::for_a_person(output, &for_a_person[..for_a_person.len().min(SHOWN)])?;
        }
        output.line("")
    }
}

fn section<T>(
    output: &Output,
    heading: &str,
    command: &str,
    rows: &[T],
    show: impl FnOnce(&[T]) -> Outcome,
) -> Outcome {
    if rows.is_empty() {
        return Ok(());
    }
    let shown = rows.len().min(SHOWN);
    let more = match rows.len() - shown {
        0 => String::new(),
        more => format!("  {more} more: relay {command}"),
    };
    output.spans(&[(Tone::Strong, heading), (Tone::Faint, &more)])?;
    show(&rows[..shown])?;
    output.line("")
}

fn show_sessions(output: &Output, sessions: &[Session]) -> Outcome {
    let mut table = Table::new(["HANDLE", "STATE", "CHECKOUT", "TASK"]);
    for session in sessions {
        let state = match &session.error {
            _ if session.needs_input => Cell::toned("waiting for a person", Tone::Warning),
            Some(error) => Cell::toned(format!("error: {error}"), Tone::Warning),
            None if session.working => Cell::toned("working", Tone::Good),
            None => Cell::toned("idle", Tone::Faint),
        };
        let handle = Cell::toned(&session.handle, Tone::Strong);
        table.row([handle, state, (&session.checkout).into(), (&session.recap).into()]);
    }
    output.table(&table, "")
}
