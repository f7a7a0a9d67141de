//! The backlog.

use std::collections::BTreeMap;

use relay_core::{EventKind, JobStatus};
use serde_json::Value;

use super::{
    Check::{EachCommit, Whole},
    CommitState, Finding, Invariant, Verdict, ensure,
};
use crate::{
    history::{Action, History, Rows, Text},
    model::overlap,
};

pub(super) const INVARIANTS: &[Invariant] = &[
    ("a_job_has_one_taker", Whole(a_job_has_one_taker)),
    ("an_old_attempt_writes_nothing", EachCommit(an_old_attempt_writes_nothing)),
    ("no_job_starts_early", EachCommit(no_job_starts_early)),
    ("taken_jobs_never_collide", EachCommit(taken_jobs_never_collide)),
    ("a_job_and_its_claims_together", EachCommit(a_job_and_its_claims_together)),
    ("no_job_stays_with_the_departed", EachCommit(no_job_stays_with_the_departed)),
    ("no_ready_job_waits_while_a_taker_sleeps", Whole(no_ready_job_waits_while_a_taker_sleeps)),
];

fn texts<'a>(row: &'a Value, field: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    row[field].as_array().into_iter().flatten().filter_map(Value::as_str)
}

fn taken<'a>(state: &CommitState<'a>) -> impl Iterator<Item = &'a Value> + use<'a> {
    state.table("jobs").filter(|job| job["status"] == "taken")
}

/// A taker, and a new attempt, come only to a job that is ready.
fn a_job_has_one_taker(history: &History) -> Finding {
    let mut jobs = BTreeMap::new();
    for commit in &history.commits {
        for event in &commit.events {
            let EventKind::JobChanged { job_id, status, attempt, taker_id, .. } = &event.kind
            else {
                continue;
            };
            let Some((was, had, held_by)) = jobs.insert(job_id, (*status, *attempt, taker_id))
            else {
                continue;
            };
            let is_sound = match (was, status) {
                (JobStatus::Ready, JobStatus::Taken) => *attempt == had + 1,
                (JobStatus::Done | JobStatus::Cancelled, _) => false,
                _ => *attempt == had && (taker_id.is_none() || taker_id == held_by),
            };
            ensure!(
                is_sound,
                at commit.moment,
                "{job_id} went from {was} by {held_by:?} at attempt {had} to {status} by \
                 {taker_id:?} at {attempt}"
            );
        }
    }
    Ok(())
}

/// The workload begins each note with the attempt that its step names.
fn an_old_attempt_writes_nothing(state: &CommitState<'_>) -> Verdict {
    for (before, after) in state.commit.updated("jobs").filter(|(a, b)| a["note"] != b["note"]) {
        let named = after.text("note").strip_prefix("attempt ").and_then(|it| it.split_once(' '));
        let Some(named) = named.and_then(|(number, _)| number.parse::<u64>().ok()) else {
            continue;
        };
        let is_over = matches!(before.text("status"), "ready" | "failed");
        let earliest = before.number("attempt") + u64::from(is_over);
        ensure!(named >= earliest, "attempt {named} wrote to {} after it was over", after["id"]);
    }
    Ok(())
}

fn no_job_starts_early(state: &CommitState<'_>) -> Verdict {
    for job in state.commit.changed("jobs").filter_map(|change| change.after.as_deref()) {
        if matches!(job.text("status"), "waiting" | "cancelled") {
            continue;
        }
        for earlier in texts(job, "after") {
            let is_done =
                state.table("jobs").any(|it| it["id"] == earlier && it["status"] == "done");
            ensure!(is_done, "{} is {} before {earlier} is done", job["id"], job["status"]);
        }
    }
    Ok(())
}

fn taken_jobs_never_collide(state: &CommitState<'_>) -> Verdict {
    for (at, job) in taken(state).enumerate() {
        for other in taken(state).skip(at + 1) {
            let collide =
                texts(job, "resources").any(|a| texts(other, "resources").any(|b| overlap(a, b)));
            ensure!(!collide, "{} and {} are both taken, and collide", job["id"], other["id"]);
        }
    }
    Ok(())
}

fn a_job_and_its_claims_together(state: &CommitState<'_>) -> Verdict {
    let needed = taken(state).flat_map(|job| {
        texts(job, "resources").map(move |resource| (job.text("taker"), resource, job.text("id")))
    });
    let mut needed: Vec<_> = needed.collect();
    needed.sort_unstable();
    let held = state.table("claims").filter(|claim| !claim["job"].is_null());
    let held: Vec<_> =
        held.map(|it| (it.text("session"), it.text("resource"), it.text("job"))).collect();
    ensure!(needed == held, "the taken jobs need {needed:?}, and hold {held:?}");
    Ok(())
}

fn no_job_stays_with_the_departed(state: &CommitState<'_>) -> Verdict {
    for job in taken(state) {
        let taker = job.text("taker");
        let is_there = state.row("sessions", taker).is_some_and(|row| row["state"] == "open");
        ensure!(is_there, "{taker} has gone, and still has {}", job["id"]);
    }
    Ok(())
}

/// Whoever could take a ready job has been told of one, or the job is on offer and will be again.
/// That a notice ends its reader's wait is `no_wait_sleeps_through_mail`.
fn no_ready_job_waits_while_a_taker_sleeps(history: &History) -> Finding {
    // Tools can also set scopes, which hide jobs.
    if history.calls.iter().any(|call| matches!(call.action, Action::Tool(..))) {
        return Ok(());
    }
    let limits = relay_core::Limits::default();
    let mut workspaces = BTreeMap::<_, Rows>::new();
    for commit in &history.commits {
        let rows = workspaces.entry(&commit.workspace).or_default();
        commit.apply(rows);
        let state = CommitState { commit, previous: None, rows, limits: &limits };
        let is_there = |id: &str| {
            state.row("sessions", id).is_some_and(|session| {
                let pid = &session["process"]["pid"];
                let mut deaths = history.deaths.iter().filter(|death| death.moment < commit.moment);
                session["state"] == "open" && !deaths.any(|death| *pid == death.pid)
            })
        };
        for seeker in state.table("job_seekers").filter(|seeker| seeker["notice"].is_null()) {
            let id = seeker.text("session");
            let is_overlooked = |job: &&Value| {
                let mut rivals =
                    state.table("claims").filter(|it| it["session"] != id || !it["job"].is_null());
                job["status"] == "ready"
                    && job["queue"] == seeker["queue"]
                    && job["due_at"].is_null()
                    && !rivals
                        .any(|it| texts(job, "resources").any(|a| overlap(a, it.text("resource"))))
            };
            if is_there(id)
                && let Some(job) = state.table("jobs").find(is_overlooked)
            {
                return Err((
                    commit.moment,
                    format!("{} is ready, and {id} was not told", job["id"]),
                ));
            }
        }
    }
    Ok(())
}
