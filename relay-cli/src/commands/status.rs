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
        sessions.sort_by_key(|session| (!session.needs_input, !session.working));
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
            waiting: Waiting { messages, questions, approvals },
        })
    }

    fn show(&self, output: &Output, names: &mut Names<'_>) -> Outcome {
        if self.sessions.is_empty() {
            output.line("No agent is here. `relay setup` connects a coding client.")?;
        }
        section(output, "Agents", "who", &self.sessions, |rows| show_sessions(output, rows))?;
        section(output, "Claims", "claims", &self.claims, |rows| claims::show(output, rows))?;
        section(output, "Tasks", "tasks", &self.tasks, |rows| tasks::show(output, names, rows))?;
        section(output, "Jobs", "jobs", &self.jobs, |rows| jobs::show(output, names, rows))?;

        let Waiting { messages, questions, approvals } = &self.waiting;
        let counts = [
            (*messages as usize, "message", "inbox"),
            (questions.len(), "question", "questions"),
            (approvals.len(), "approval", "approve"),
        ];
        let describe = |(count, noun, command): (usize, &str, &str)| {
            let plural = if count == 1 { "" } else { "s" };
            (count > 0).then(|| format!("{count} {noun}{plural} (relay {command})"))
        };
        let waiting: Vec<_> = counts.into_iter().filter_map(describe).collect();
        if waiting.is_empty() {
            return output.line("Nothing waits for you.");
        }
        output.spans(&[(Tone::Warning, "Waiting for you: "), (Tone::Plain, &waiting.join(", "))])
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
        let state = match (session.needs_input, session.working) {
            (true, _) => Cell::toned("waiting for a person", Tone::Warning),
            (false, true) => Cell::toned("working", Tone::Good),
            (false, false) => Cell::toned("idle", Tone::Faint),
        };
        let handle = Cell::toned(&session.handle, Tone::Strong);
        table.row([handle, state, (&session.checkout).into(), (&session.recap).into()]);
    }
    output.table(&table, "")
}
