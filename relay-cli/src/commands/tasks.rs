//! `relay tasks`.

use clap::Args;
use relay_core::{ListTasks, ReadTask, Task, TaskHistory, TaskStatus};

use crate::{
    context::Context,
    failure::Outcome,
    names::Names,
    output::{Output, Tone, ago},
    table::{Cell, Table},
};

#[derive(Debug, Args)]
pub(crate) struct Tasks {
    /// Show this task, with every step
    id: Option<String>,
    /// At most this many tasks, up to 200
    #[arg(long, default_value_t = 20)]
    limit: u32,
}

impl Tasks {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let link = context.administrator()?;
        let mut names = Names::new(&link);
        if let Some(id) = self.id {
            let read = link.call(ReadTask::new(id))?;
            return context.output.data(&read, |output| show_history(output, &mut names, &read));
        }
        let listed = link.call(ListTasks::new().limit(self.limit))?;
        context.output.data(&listed, |output| {
            show(output, &mut names, &listed.tasks)?;
            output.damaged(&listed.damaged);
            if listed.has_more {
                output.remark("There are older ones; raise --limit.");
            }
            Ok(())
        })
    }
}

fn show(output: &Output, names: &mut Names<'_>, tasks: &[Task]) -> Outcome {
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
        let by = entry.by.as_ref().map_or_else(|| "the deadline".to_owned(), |id| names.of(id));
        let step = format!("{}. {}", entry.version, entry.status);
        output.spans(&[
            (Tone::Strong, &step),
            (Tone::Plain, &format!(" by {by}, {}", ago(entry.at))),
        ])?;
        output.quoted(Tone::Plain, &entry.note)?;
        if let Some(evidence) = &entry.evidence {
            output.quoted(Tone::Plain, &format!("Evidence: {evidence}"))?;
        }
    }
    Ok(())
}
