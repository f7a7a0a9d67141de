//! `relay tasks`.

use clap::{Args, Subcommand};
use relay_core::{
    ListTasks, ReadTask, ReassignTask, Step, StepTask, Task, TaskHistory, TaskStatus,
};

use super::enclosures;
use crate::{
    context::Context,
    failure::Outcome,
    names::Names,
    output::{Output, ago},
    table::{Cell, Table},
    terminal::Tone,
};

#[derive(Debug, Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Tasks {
    #[command(subcommand)]
    action: Option<Action>,
    /// Show this task, with every step
    id: Option<String>,
    /// At most this many tasks, up to 200
    #[arg(long, default_value_t = 20)]
    limit: u32,
    /// Go on from where an earlier listing ended
    #[arg(long)]
    cursor: Option<u64>,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// Call an active task off
    Cancel {
        /// The task
        id: String,
        /// What both sides are told
        #[arg(long, default_value = "A person cancelled it.")]
        note: String,
    },
    /// Offer an active task to another peer, with its history
    Reassign {
        /// The task
        id: String,
        /// The new peer
        session: String,
        /// What the new peer is told
        #[arg(long, default_value = "A person reassigned it.")]
        note: String,
    },
}

impl Action {
    fn run(self, context: &Context) -> Outcome {
        let (Self::Cancel { id, .. } | Self::Reassign { id, .. }) = &self;
        let version = context.administrator()?.call(ReadTask::new(id.as_str()))?.task.version;
        let stepped = match self {
            Self::Cancel { id, note } => {
                context.decide(StepTask::new(id, version, Step::Cancel, note))?
            }
            Self::Reassign { id, session, note } => {
                context.decide(ReassignTask::new(id, version, session.as_str(), note))?
            }
        };
        let said = format!("It is {}.", stepped.task.status);
        context.output.data(&stepped, |output| output.line(said))
    }
}

impl Tasks {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        if let Some(action) = self.action {
            return action.run(context);
        }
        let caller = context.administrator()?;
        let mut names = Names::new(&caller);
        if let Some(id) = self.id {
            let read = caller.call(ReadTask::new(id))?;
            return context.output.data(&read, |output| show_history(output, &mut names, &read));
        }
        let mut list = ListTasks::new().limit(self.limit);
        list.cursor = self.cursor;
        let listed = caller.call(list)?;
        context.output.data(&listed, |output| {
            show(output, &mut names, &listed.tasks)?;
            output.damaged(&listed.damaged);
            if let Some(cursor) = listed.next_cursor {
                output.remark(format!("More: relay tasks --cursor {cursor}"));
            }
            Ok(())
        })
    }
}

pub(super) fn show(output: &Output, names: &mut Names<'_>, tasks: &[Task]) -> Outcome {
    let mut table = Table::new(["ID", "STATUS", "COORDINATOR", "PEER", "DEADLINE", "OBJECTIVE"]);
    for task in tasks {
        let tone = match task.status {
            TaskStatus::Complete => Tone::Good,
            TaskStatus::Blocked => Tone::Warning,
            TaskStatus::Cancelled => Tone::Faint,
            _ => Tone::Plain,
        };
        table.row([
            (&task.id).into(),
            Cell::toned(task.status, tone),
            names.of(&task.coordinator_id).into(),
            names.of(&task.peer_id).into(),
            if task.status.is_active() { ago(task.deadline).into() } else { "-".into() },
            (&task.objective).into(),
        ]);
    }
    output.table(&table, "No tasks.")
}

fn show_history(output: &Output, names: &mut Names<'_>, read: &TaskHistory) -> Outcome {
    show(output, names, std::slice::from_ref(&read.task))?;
    for (label, text) in [("\nObjective", &read.task.objective), ("Criteria", &read.task.criteria)]
    {
        output.spans(&[(Tone::Strong, label)])?;
        output.quoted(Tone::Plain, text)?;
    }
    for entry in &read.history {
        let by = entry.by.as_ref().map_or_else(|| "the relay".to_owned(), |id| names.of(id));
        let step = format!("{}. {}", entry.version, entry.status);
        output.spans(&[
            (Tone::Strong, &step),
            (Tone::Plain, &format!(" by {by}, {}", ago(entry.at))),
        ])?;
        output.quoted(Tone::Plain, &entry.note)?;
        if let Some(evidence) = &entry.evidence {
            output.quoted(Tone::Plain, &format!("Evidence: {evidence}"))?;
        }
        enclosures::show(output, entry.data.as_ref(), &entry.attachments)?;
    }
    Ok(())
}
