//! The life of a job.

use std::collections::{BTreeMap, BTreeSet};

use relay_core::{EventKind, JobDecision, JobStatus, Request};
use serde_json::Value;

use super::{
    Check::{EachCommit, Whole},
    CommitState, Finding, Invariant, Verdict, ensure, is_there,
};
use crate::{
    history::{Call, Caller, History, Text},
    model::overlap,
};

pub(super) const INVARIANTS: &[Invariant] = &[
    ("a_job_has_one_taker", Whole(a_job_has_one_taker)),
    ("an_old_attempt_writes_nothing", EachCommit(an_old_attempt_writes_nothing)),
    ("no_job_starts_early", EachCommit(no_job_starts_early)),
    ("no_edit_makes_a_cycle", EachCommit(no_edit_makes_a_cycle)),
    ("taken_jobs_never_collide", EachCommit(taken_jobs_never_collide)),
    ("a_job_and_its_claims_together", EachCommit(a_job_and_its_claims_together)),
    ("claims_last_through_review", EachCommit(claims_last_through_review)),
    ("no_job_stays_with_the_departed", EachCommit(no_job_stays_with_the_departed)),
    ("no_unread_submission_is_accepted", Whole(no_unread_submission_is_accepted)),
    ("no_session_accepts_its_own_work", Whole(no_session_accepts_its_own_work)),
];

pub(super) fn collide(a: &Value, b: &Value) -> bool {
    a.texts("resources").any(|a| b.texts("resources").any(|b| overlap(a, b)))
}

fn earlier(job: &Value) -> impl Iterator<Item = &str> {
    job.texts("after").chain(job.texts("parts"))
}

impl<'a> CommitState<'a> {
    pub(super) fn job(&self, name: &str) -> Option<&'a Value> {
        self.table("jobs").find(|job| job["id"] == name || job["key"] == name)
    }

    pub(super) fn taken_jobs(&self) -> impl Iterator<Item = &'a Value> + use<'a> {
        self.table("jobs").filter(|job| job["status"] == "taken")
    }
}

/// A job that is in no one's hands goes to a new attempt, or back to the worker of its last.
fn a_job_has_one_taker(history: &History) -> Finding {
    use JobStatus::{Done, Landing, Ready, Taken, Waiting};
    let mut jobs = BTreeMap::new();
    for commit in &history.commits {
        for event in &commit.events {
            let EventKind::JobChanged { job_id, status, attempt, taker_id, .. } = &event.kind
            else {
                continue;
            };
            let taker = taker_id.as_ref();
            let Some(&(was, had, worker)) = jobs.get(job_id) else {
                jobs.insert(job_id, (*status, *attempt, taker));
                continue;
            };
            let is_sound = match (was, *status) {
                (Done, status) if status != Done => false,
                (Ready | Landing | Waiting, Taken) if *attempt == had + 1 => true,
                _ => *attempt == had && (taker.is_none() || worker.is_none() || taker == worker),
            };
            ensure!(
                is_sound,
                at commit.moment,
                "{job_id} went from {was} by {worker:?} at attempt {had} to {status} by {taker:?} at {attempt}"
            );
            jobs.insert(job_id, (*status, *attempt, taker.or(worker)));
        }
    }
    Ok(())
}

/// The workload begins each note with the attempt that its step names, where 0 is its own. One that was lost or handed
/// in may yet go on.
fn an_old_attempt_writes_nothing(state: &CommitState<'_>) -> Verdict {
    for (before, after) in state.commit.updated("jobs").filter(|(a, b)| a["note"] != b["note"]) {
        let named = after.text("note").strip_prefix("attempt ").and_then(|it| it.split_once(' '));
        let Some(named) =
            named.and_then(|(number, _)| number.parse::<u64>().ok()).filter(|&named| named > 0)
        else {
            continue;
        };
        let end = before.list("attempts").last().map_or("", |last| last.text("end"));
        let is_over = matches!(end, "failed" | "split")
            || before["accepted"] != true
                && matches!(end, "released" | "blocked" | "snoozed" | "taken_back");
        let earliest = before.number("attempt") + u64::from(is_over);
        ensure!(named >= earliest, "attempt {named} wrote to {} after it was over", after["id"]);
    }
    Ok(())
}

fn no_job_starts_early(state: &CommitState<'_>) -> Verdict {
    for job in state.commit.stored("jobs") {
        if !matches!(job.text("status"), "ready" | "landing" | "taken") {
            continue;
        }
        for earlier in earlier(job).filter_map(|id| state.job(id)) {
            let is_done = earlier["status"] == "done";
            ensure!(is_done, "{} is {} before {} is done", job["id"], job["status"], earlier["id"]);
        }
    }
    Ok(())
}

/// Nor does a plan or a split. A job that is done holds none up, and so is in none.
fn no_edit_makes_a_cycle(state: &CommitState<'_>) -> Verdict {
    for job in state.commit.stored("jobs") {
        let mut seen = BTreeSet::new();
        let mut left: Vec<_> = earlier(job).collect();
        while let Some(id) = left.pop() {
            if seen.insert(id)
                && let Some(other) = state.job(id).filter(|it| it["status"] != "done")
            {
                ensure!(job["id"] != id, "{id} comes after itself");
                left.extend(earlier(other));
            }
        }
    }
    Ok(())
}

fn taken_jobs_never_collide(state: &CommitState<'_>) -> Verdict {
    for (at, job) in state.taken_jobs().enumerate() {
        for other in state.taken_jobs().skip(at + 1) {
            ensure!(
                !collide(job, other),
                "{} and {} are both taken, and collide",
                job["id"],
                other["id"]
            );
        }
    }
    Ok(())
}

/// Whether its work has been handed in, and is not yet done.
pub(super) fn is_handed_in(job: &Value) -> bool {
    let is_finished = matches!(job.text("status"), "done" | "failed" | "cancelled");
    job["status"] == "submitted" || job["accepted"] == true && !is_finished
}

fn a_job_and_its_claims_together(state: &CommitState<'_>) -> Verdict {
    for job in state.taken_jobs() {
        for resource in job.texts("resources") {
            let mut claims = state.table("claims").filter(|it| it["job"] == job["id"]);
            let is_held =
                claims.any(|it| it["resource"] == resource && it["session"] == job["taker"]);
            ensure!(is_held, "{} is taken, and its taker has no claim on {resource}", job["id"]);
        }
    }
    for claim in state.table("claims").filter(|claim| !claim["job"].is_null()) {
        let resource = claim.text("resource");
        let is_needed = state.job(claim.text("job")).is_some_and(|job| {
            (job["status"] == "taken" || is_handed_in(job))
                && job.texts("resources").any(|it| it == resource)
        });
        ensure!(is_needed, "{} has a claim on {resource} that it does not need", claim["job"]);
    }
    Ok(())
}

fn claims_last_through_review(state: &CommitState<'_>) -> Verdict {
    for claim in state.commit.deleted("claims") {
        let Some(job) = state.job(claim.text("job")) else { continue };
        let resource = claim.text("resource");
        // It may also have lost them, and then been handed in late or by another.
        let has_other_cause =
            state.commit.inserted("events").any(|event| match event.text("type") {
                "claim.ended" => {
                    event["resource"] == resource
                        && matches!(event.text("reason"), "freed" | "taken_over")
                }
                "job.changed" => {
                    event["job_id"] == job["id"]
                        && matches!(event.text("status"), "ready" | "waiting" | "failed")
                }
                _ => false,
            });
        let is_needed = is_handed_in(job) && job.texts("resources").any(|it| it == resource);
        ensure!(
            !is_needed || has_other_cause,
            "{} lost {resource} before its work was done",
            job["id"]
        );
    }
    Ok(())
}

/// One that is away keeps its job only while something can wake it.
fn no_job_stays_with_the_departed(state: &CommitState<'_>) -> Verdict {
    for job in state.taken_jobs() {
        let taker = job.text("taker");
        ensure!(
            state.row("sessions", taker).is_some_and(is_there),
            "{taker} has gone, and still has {}",
            job["id"]
        );
    }
    Ok(())
}

/// The calls that asked for this decision.
fn decisions(
    history: &History,
    wanted: JobDecision,
) -> impl Iterator<Item = (&Call, &relay_core::DecideJob)> {
    history.calls.iter().filter_map(move |call| match call.request()? {
        Request::DecideJob(decide) if decide.decision == wanted => Some((call, decide)),
        _ => None,
    })
}

/// The job as a call left it, unless the call was refused or only repeats an earlier one.
fn decided(call: &Call) -> Option<&Value> {
    call.reply().filter(|reply| reply["replayed"] != true).map(|reply| &reply["job"])
}

/// Work that was handed in twice is accepted only by one who names it, or who sent the first back.
fn no_unread_submission_is_accepted(history: &History) -> Finding {
    for (call, accept) in decisions(history, JobDecision::Accept) {
        let Some(job) = decided(call) else { continue };
        let accepted = job.number("submission");
        let has_sent_back = decisions(history, JobDecision::Revise).any(|(other, revise)| {
            revise.job_id == accept.job_id
                && (other.caller == Caller::Host) == (call.caller == Caller::Host)
        });
        let is_read = match (accept.submission, accept.attempt) {
            (Some(read), _) => read == accepted,
            (None, Some(attempt)) => attempt == job.number("attempt"),
            (None, None) => accepted == 1 || has_sent_back,
        };
        ensure!(is_read, at call.began, "submission {accepted} of {} was accepted unread", job["id"]);
    }
    Ok(())
}

fn no_session_accepts_its_own_work(history: &History) -> Finding {
    for (call, _) in decisions(history, JobDecision::Accept) {
        if let (Caller::Session { id, .. }, Some(job)) = (&call.caller, decided(call)) {
            ensure!(job["taker"] != id.as_str(), at call.began, "{id} accepted its own work on {}", job["id"]);
        }
    }
    Ok(())
}
