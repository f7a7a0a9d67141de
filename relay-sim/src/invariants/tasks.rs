//! Coordination tasks.

use serde_json::Value;

use super::{Check::EachCommit, CommitState, Invariant, Verdict, ensure, is_there};
use crate::history::Text;

pub(super) const INVARIANTS: &[Invariant] = &[
    ("one_ending_per_task", EachCommit(one_ending_per_task)),
    ("a_step_and_its_notice_together", EachCommit(a_step_and_its_notice_together)),
    ("a_lost_side_is_reported", EachCommit(a_lost_side_is_reported)),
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
        // Some of the notices are then for a peer that the row no longer names.
        if steps.iter().any(|step| !step["entry"]["reassigned_from"].is_null()) && made > 1 {
            continue;
        }
        for (side, other) in [("coordinator", "peer"), ("peer", "coordinator")] {
            let side = &task[side]["session"];
            // The deadline is made by neither side, and so tells both.
            let due = steps.iter().filter(|step| step["entry"]["by"] != *side).count();
            let told = notices(state, task, side);
            let other = &task[other]["session"];
            // A peer may have left just before it was replaced.
            let former = change.before.as_ref().map(|task| &task["peer"]["session"]);
            let former = former.filter(|&former| former != other && former != side);
            let losses = departures(state, other) + former.map_or(0, |it| departures(state, it));
            ensure!(
                (due..=due + losses).contains(&told),
                "{side} got {told} notices of {id}, and was due {due}"
            );
        }
    }
    Ok(())
}

fn notices(state: &CommitState<'_>, task: &Value, reader: &Value) -> usize {
    let tells = |message: &&Value| message["task"] == task["id"] && message["to"][0] == *reader;
    state.commit.inserted("messages").filter(tells).count()
}

fn departures(state: &CommitState<'_>, session: &Value) -> usize {
    let departs = |event: &&Value| {
        matches!(event.text("type"), "session.away" | "session.closed")
            && event["session_id"] == *session
    };
    // One that was away when it was given the task is reported when it is next looked for.
    let was_away = state
        .row_before("sessions", session.as_str().unwrap_or_default())
        .is_some_and(|it| it["state"] == "away");
    state.commit.inserted("events").filter(departs).count() + usize::from(was_away)
}

fn a_lost_side_is_reported(state: &CommitState<'_>) -> Verdict {
    let gone = state.commit.updated("sessions");
    for (was, gone) in gone.filter(|(was, is)| is_there(was) && !is_there(is)) {
        for task in state.table("tasks").filter(|task| is_active(&task["status"])) {
            let mut sides = ["coordinator", "peer"].map(|side| &task[side]["session"]);
            if *sides[1] == gone["id"] {
                sides.reverse();
            }
            let reader = state.row("sessions", sides[1].as_str().unwrap_or_default());
            // It may have been reported already, if its waker's process died first.
            let was_reported = |before: &Value| {
                let sides = [&before["coordinator"], &before["peer"]];
                sides.iter().any(|side| side["session"] == gone["id"] && side["lost"] == true)
            };
            let was_away = was["state"] == "away";
            let is_due = *sides[0] == gone["id"]
                && !(was_away
                    && state.row_before("tasks", task.text("id")).is_some_and(was_reported))
                && reader.is_some_and(|reader| reader["state"] != "closed")
                && state.commit.inserted("task_steps").all(|step| step["task"] != task["id"]);
            let is_told = notices(state, task, sides[1]) > 0;
            ensure!(is_told || !is_due, "{} was not told that {} has gone", sides[1], sides[0]);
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
