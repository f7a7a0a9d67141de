//! That jobs get to workers, and survive bad ones.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use relay_core::{ErrorCode, Limits, Queue, Request, Timestamp};
use serde_json::Value;

use super::{
    Check::{EachCommit, WholeWithin},
    CommitState, Finding, Invariant, Verdict, each_state, ensure,
    jobs::collide,
};
use crate::{
    Fault,
    history::{Action, Call, Caller, History, Text},
    model::overlap,
    workload::WORKSPACE,
};

pub(super) const INVARIANTS: &[Invariant] = &[
    (
        "no_ready_job_waits_while_a_taker_sleeps",
        EachCommit(no_ready_job_waits_while_a_taker_sleeps),
    ),
    ("a_job_that_can_be_taken_is_taken", WholeWithin(a_job_that_can_be_taken_is_taken)),
    ("one_bad_worker_fails_no_job_for_good", WholeWithin(one_bad_worker_fails_no_job_for_good)),
];

/// Scopes, a host's guard and takes by name change who gets which job. Only the built-in workload
/// is known to use none but the last, and only while it calls no tool.
fn is_plain(history: &History) -> bool {
    !history.calls.is_empty()
        && history.calls.iter().all(|call| !matches!(call.action, Action::Tool(..)))
}

/// The attempts of a job that a worker gave up, and that count against the job.
fn failures_by<'a>(job: &'a Value, worker: &'a str) -> impl Iterator<Item = &'a Value> {
    let failures =
        job.list("attempts").iter().filter(|it| it["end"] == "failed" && it["counts"] == true);
    failures.filter(move |it| it["worker"] == worker)
}

impl CommitState<'_> {
    /// Whether a session's process runs, and it is not rested.
    fn is_sound(&self, id: &str) -> bool {
        self.row("sessions", id).is_some_and(|session| {
            let silence = session.time("last_seen").map(|seen| self.commit.at.since(seen));
            let is_recent = silence < Some(Duration::from_secs(self.limits.offline_seconds.into()));
            session["state"] == "open" && self.runs(session) && is_recent
        }) && self.row("job_workers", id).is_none_or(|worker| worker["rests_until"].is_null())
    }

    fn is_free(&self, id: &str) -> bool {
        self.is_sound(id) && self.taken_jobs().all(|job| job["taker"] != id)
    }

    /// How many more of a queue's jobs may be taken.
    fn room_in(&self, name: &str) -> usize {
        let queue = self
            .row("job_queues", name)
            .map(|row| serde_json::from_value::<Queue>(row["queue"].clone()));
        let Some(Ok(queue)) = queue else { return 0 };
        let taken = self.taken_jobs().filter(|job| job["queue"] == name).count();
        match queue.max_taken {
            _ if queue.paused || queue.is_over_budget() => 0,
            max => max.map_or(usize::MAX, |max| (max as usize).saturating_sub(taken)),
        }
    }

    /// Whether nothing keeps a job from a worker once it is ready: no claim, no failure of that
    /// worker's, and no more urgent job that waits for the same resources.
    fn suits(&self, job: &Value, worker: &str) -> bool {
        let mut rivals =
            self.table("claims").filter(|it| it["session"] != worker || !it["job"].is_null());
        let is_claimed =
            rivals.any(|it| job.texts("resources").any(|a| overlap(a, it.text("resource"))));
        let gives_way = self.table("jobs").any(|other| {
            other["status"] == "ready"
                && other.number("priority") < job.number("priority")
                && collide(job, other)
        });
        !is_claimed && !gives_way && failures_by(job, worker).next().is_none()
    }
}

/// Whoever could take a ready job has been told of one, or the job is on offer and will be again.
/// That a notice ends its reader's wait is `no_wait_sleeps_through_mail`.
fn no_ready_job_waits_while_a_taker_sleeps(state: &CommitState<'_>) -> Verdict {
    let offers = state.table("job_seekers").filter(|seeker| !seeker["offer"]["until"].is_null());
    let offered = offers
        .filter_map(|seeker| state.table("jobs").find(|job| job["seq"] == seeker["offer"]["job"]));
    let offered: Vec<_> = offered.collect();
    for seeker in state.table("job_seekers").filter(|seeker| seeker["offer"].is_null()) {
        let id = seeker.text("session");
        let queue = seeker.text("queue");
        let is_overlooked = |job: &&Value| {
            job["status"] == "ready"
                && job["queue"] == queue
                && !offered.iter().any(|other| other["id"] == job["id"] || collide(job, other))
                && state.suits(job, id)
        };
        let looks_again =
            state.row("job_queues", queue).is_some_and(|it| !it["look_again_at"].is_null());
        if let Some(job) = state.table("jobs").find(is_overlooked) {
            let is_owed = state.is_free(id) && state.room_in(queue) > offered.len() && !looks_again;
            ensure!(
                !is_owed || !is_plain(state.history),
                "{} is ready, and {id} was not told",
                job["id"]
            );
        }
    }
    Ok(())
}

/// From when a job waits for nothing but a worker.
fn ready_from(job: &Value) -> Option<Timestamp> {
    match job.text("status") {
        "ready" => Some(Timestamp::default()),
        "waiting" if job.list("waiting_for").is_empty() && job["accepted"] != true => {
            ["not_before", "snoozed_until", "backs_off_until"]
                .iter()
                .filter_map(|it| job.time(it))
                .max()
        }
        _ => None,
    }
}

/// How long a job may go untaken beside a waiting worker: two offers that no one takes up, and
/// whatever each fault so far can add.
fn patience(history: &History, limits: &Limits, moment: usize) -> Duration {
    let delay = |fault| match fault {
        Fault::Stall(seconds) => u64::from(seconds),
        Fault::Skew(seconds) => 2 * u64::from(seconds.unsigned_abs()),
        _ => 6,
    };
    let offers = 2 * u64::from(limits.job_offer_seconds);
    Duration::from_secs(offers + history.faults(0..moment).map(delay).sum::<u64>())
}

/// No job stays ready for long while a sound worker that has none is waiting for it.
fn a_job_that_can_be_taken_is_taken(history: &History, limits: &Limits) -> Finding {
    let waits =
        history.calls.iter().filter(|call| call.waits_for_job()).filter_map(|call| match call {
            // Its key was replaced while it waited, so it could take nothing.
            _ if call.error() == Some(ErrorCode::Unauthenticated) => None,
            Call { caller: Caller::Session { id, .. }, ending: Some(ending), .. } => {
                Some((id.as_str(), call.began, ending.moment))
            }
            _ => None,
        });
    let waits: Vec<_> = waits.collect();
    if waits.is_empty() {
        return Ok(());
    }
    let own = history.commits.iter().filter(|commit| commit.workspace.as_str() == WORKSPACE);
    let mut next_commits = own.skip(1).map(|commit| commit.moment);
    let mut since = BTreeMap::new();
    each_state(history, limits, |state| {
        if state.commit.workspace.as_str() != WORKSPACE {
            return Ok(());
        }
        let from = state.commit.moment;
        let to = next_commits.next().unwrap_or(history.moment());
        let earlier = std::mem::take(&mut since);
        for &(id, began, ended) in
            waits.iter().filter(|&&(_, began, ended)| began < to && from < ended)
        {
            // A death is no commit, so it is looked for up to the next.
            let until = to.min(ended);
            let has_died = state.row("sessions", id).is_some_and(|it| history.has_died(it, until));
            if has_died || !state.is_free(id) || state.room_in("default") == 0 {
                continue;
            }
            for job in
                state.table("jobs").filter(|job| job["queue"] == "default" && state.suits(job, id))
            {
                let Some(ready) = ready_from(job) else { continue };
                let key = (began, job.number("seq"));
                let start = earlier
                    .get(&key)
                    .copied()
                    .unwrap_or(history.time_at(from.max(began)))
                    .max(ready);
                let waited = history.time_at(until).since(start);
                since.insert(key, start);
                ensure!(
                    waited <= patience(history, limits, until),
                    at until,
                    "{} could be taken for {waited:?}, while {id} waited for a job", job["id"]
                );
            }
        }
        Ok(())
    })
}

/// A worker gets no second go at a job that it failed while a sound one waits for work, and three
/// different jobs that it fails in a row are not held to blame.
fn one_bad_worker_fails_no_job_for_good(history: &History, limits: &Limits) -> Finding {
    if limits.worker_rest_seconds == 0
        || history.commits.iter().all(|it| it.changed("job_workers").next().is_none())
    {
        return Ok(());
    }
    // The jobs and attempts that each worker has failed since it last handed work in.
    let mut streaks: BTreeMap<String, BTreeSet<(String, u64)>> = BTreeMap::new();
    each_state(history, limits, |state| {
        let moment = state.commit.moment;
        for (before, after) in state.commit.updated("jobs") {
            gets_no_second_go(state, before, after).map_err(|problem| (moment, problem))?;
            let is_new = |it: &&Value| {
                !before
                    .list("attempts")
                    .iter()
                    .any(|old| old["number"] == it["number"] && old["end"] == "failed")
            };
            for failure in
                after.list("attempts").iter().filter(|it| it["end"] == "failed").filter(is_new)
            {
                let streak = streaks.entry(failure.text("worker").to_owned()).or_default();
                streak.insert((after.text("id").to_owned(), failure.number("number")));
            }
        }
        for (before, after) in state.commit.updated("jobs") {
            let has_landed = after["status"] == "done"
                && before["status"] != "done"
                && after["accepted"] == true;
            if has_landed || before["submission"] != after["submission"] {
                let since = before.number("attempt");
                for attempt in
                    after.list("attempts").iter().filter(|it| it.number("number") >= since)
                {
                    streaks.remove(attempt.text("worker"));
                }
            }
        }
        for (worker, streak) in &streaks {
            let counts = |(id, number): &&(String, u64)| {
                state
                    .job(id)
                    .is_some_and(|job| failures_by(job, worker).any(|it| it["number"] == *number))
            };
            let blamed: BTreeSet<_> = streak.iter().filter(counts).map(|(id, _)| id).collect();
            let is_fair = blamed.len() < 3 || !is_plain(history);
            ensure!(is_fair, at moment, "{worker} failed {blamed:?} in a row, and each is held to blame");
        }
        Ok(())
    })
}

fn gets_no_second_go(state: &CommitState<'_>, before: &Value, after: &Value) -> Verdict {
    let taker = after.text("taker");
    let is_second_go = after["status"] == "taken"
        && after["attempt"] != before["attempt"]
        && after["queue"] == before["queue"]
        && failures_by(after, taker).next().is_some();
    let names_it = |call: &Call| matches!(call.request(), Some(Request::TakeJob(take)) if take.job_id.as_ref().is_some_and(|id| after["id"] == id.as_str()));
    if !is_second_go || !is_plain(state.history) || state.history.calls.iter().any(names_it) {
        return Ok(());
    }
    for seeker in state
        .table("job_seekers")
        .filter(|it| it["queue"] == after["queue"] && it["offer"].is_null())
    {
        let id = seeker.text("session");
        let is_as_it_was = ["job_seekers", "job_workers", "sessions"]
            .iter()
            .all(|table| state.commit.changed(table).all(|change| change.key[0] != id.into()));
        let could_have_it = state.is_sound(id)
            && failures_by(after, id).chain(failures_by(before, id)).next().is_none()
            && (after["accepted"] != true || seeker["wish"]["lands"] == true);
        ensure!(
            !(is_as_it_was && could_have_it),
            "{taker} got {} again, which it had failed, while {id} waited",
            after["id"]
        );
    }
    Ok(())
}
