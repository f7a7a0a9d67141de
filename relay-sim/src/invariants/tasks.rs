//! Coordination tasks.

use serde_json::Value;

use super::{Check::EachCommit, CommitState, Invariant, Verdict, ensure};
use crate::history::Text;

pub(super) const INVARIANTS: &[Invariant] = &[
    ("one_ending_per_task", EachCommit(one_ending_per_task)),
    ("a_step_and_its_notice_together", EachCommit(a_step_and_its_notice_together)),
    ("active_tasks_stay_capped", EachCommit(active_tasks_stay_capped)),
];

fn is_active(status: &Value) -> bool {
    matches!(status.as_str(), Some("offered" | "working" | "submitted"))
}

fn one_ending_per_task(state: &CommitState<'_>) -> Verdict {
    ensure!(state.commit.updated("task_steps").next().is_none(), "a task's step was rewritten");
    for step in state.commit.inserted("task_steps") {
        let task = step.text("task");
        let version = step["entry"].number("version");
        let ended_it = |earlier: &Value| {
            let entry = &earlier["entry"];
            earlier["task"] == task
                && entry.number("version") < version
                && !is_active(&entry["status"])
        };
        ensure!(!state.table("task_steps").any(ended_it), "{task} moved after it had ended");
    }
    Ok(())
}

fn a_step_and_its_notice_together(state: &CommitState<'_>) -> Verdict {
    for change in state.commit.changed("tasks") {
        let Some(task) = change.after.as_deref() else { continue };
        let id = task.text("id");
        let was = change.before.as_ref().map_or(0, |t| t.number("version"));
        let steps: Vec<_> =
            state.commit.inserted("task_steps").filter(|s| s["task"] == id).collect();
        let made = steps.len() as u64;
        let version = task.number("version");
        ensure!(was + made == version, "{id} went from version {was} to {version} in {made} steps");
        for side in ["coordinator", "peer"].map(|side| &task[side]["session"]) {
            // The deadline is made by neither side, and so tells both.
            let due = steps.iter().filter(|step| step["entry"]["by"] != *side).count();
            let tells = |message: &&Value| message["task"] == id && message["to"][0] == *side;
            let told = state.commit.inserted("messages").filter(tells).count();
            ensure!(told == due, "{side} got {told} notices of {id}, and was due {due}");
        }
    }
    Ok(())
}

fn active_tasks_stay_capped(state: &CommitState<'_>) -> Verdict {
    let sides = |task: &'_ Value| ["coordinator", "peer"].map(|side| task[side]["session"].clone());
    for session in state.commit.inserted("tasks").flat_map(sides) {
        let involves = |task: &&Value| is_active(&task["status"]) && sides(task).contains(&session);
        let active = state.table("tasks").filter(involves).count();
        ensure!(active <= state.limits.active_tasks, "{session} has {active} active tasks");
    }
    Ok(())
}
