//! Holds on jobs and on resources, and the notices that tell of them.

use std::time::Duration;

use serde_json::Value;

use super::{Check::EachCommit, CommitState, Invariant, Verdict, ensure};
use crate::history::{Action, Caller, Text};

pub(super) const INVARIANTS: &[Invariant] = &[
    ("no_hold_ends_untold", EachCommit(no_hold_ends_untold)),
    ("a_holder_who_is_there_keeps_its_hold", EachCommit(a_holder_who_is_there_keeps_its_hold)),
    ("a_taker_is_told_of_an_edit", EachCommit(a_taker_is_told_of_an_edit)),
    ("a_notice_goes_with_its_cause", EachCommit(a_notice_goes_with_its_cause)),
];

/// A hold that a commit ended against its holder's will, and that the holder did not get back in it.
struct Loss<'a> {
    holder: &'a str,
    /// A job's id, or a resource.
    what: &'a str,
    /// An attempt's end, or a claim's.
    cause: &'a str,
    /// The job or the claim as it was.
    before: &'a Value,
}

fn lost_jobs<'a>(state: &CommitState<'a>) -> impl Iterator<Item = Loss<'a>> + use<'a> {
    let held = state.commit.updated("jobs").filter(|(before, _)| before["status"] == "taken");
    held.filter_map(|(before, after)| {
        let holder = before.text("taker");
        let attempt = after.list("attempts").iter().rfind(|it| it["worker"] == holder)?;
        let cause = attempt.text("end");
        let is_lost = matches!(cause, "left" | "died" | "silent" | "timed_out" | "taken_back");
        is_lost.then_some(Loss { holder, what: before.text("id"), cause, before })
    })
}

fn lost_claims<'a>(state: &CommitState<'a>) -> impl Iterator<Item = Loss<'a>> + use<'a> {
    let commit = state.commit;
    commit.deleted("claims").filter(|claim| claim["job"].is_null()).filter_map(move |before| {
        let holder = before.text("session");
        let what = before.text("resource");
        let events = || {
            commit
                .inserted("events")
                .filter(|it| it["session_id"] == holder && it["resource"] == what)
        };
        let cause = events().next()?.text("reason");
        let is_regained = events().any(|it| it["type"] == "claim.acquired");
        let is_lost = matches!(cause, "expired" | "freed" | "taken_over") && !is_regained;
        is_lost.then_some(Loss { holder, what, cause, before })
    })
}

impl CommitState<'_> {
    fn has_event(&self, session: &str, types: &[&str]) -> bool {
        let mut events = self.commit.inserted("events");
        events.any(|event| event["session_id"] == session && types.contains(&event.text("type")))
    }

    /// Whether a job's author may have cancelled or changed it in this commit, and so needs no telling.
    fn may_be_own_doing(&self, job: &Value, session: &str) -> bool {
        let moment = self.commit.moment;
        let mut open = self.history.calls.iter().filter(|call| {
            call.began < moment && call.verdict().is_none_or(|ending| ending.moment > moment)
        });
        let is_by_a_session = open.any(|call| {
            let changes_jobs = matches!(call.action, Action::Tool(..))
                || matches!(call.name(), "decide_job" | "edit_job" | "apply_plan");
            changes_jobs && call.caller != Caller::Host
        });
        let is_person = self.row("sessions", session).is_some_and(|row| row["kind"] != "agent");
        (job["author"]["session"] == session || is_person)
            && (is_by_a_session || self.history.calls.is_empty())
    }
}

fn no_hold_ends_untold(state: &CommitState<'_>) -> Verdict {
    for Loss { holder, what, cause, before } in lost_jobs(state).chain(lost_claims(state)) {
        let is_told = state.commit.stored("messages").any(|notice| {
            notice["to"][0] == holder
                && matches!(notice.text("topic"), "losses" | "expiries")
                && notice.texts("causes").any(|it| it == what)
        });
        let needs_no_telling = state.has_event(holder, &["session.closed"])
            || cause == "taken_back" && state.may_be_own_doing(before, holder);
        ensure!(is_told || needs_no_telling, "{holder} lost {what} as {cause}, and was not told");
    }
    Ok(())
}

/// Only its time limit, or someone's decision, takes a hold from a holder whose process runs or who
/// has lately called.
fn a_holder_who_is_there_keeps_its_hold(state: &CommitState<'_>) -> Verdict {
    let limits = state.limits;
    let seconds = |count: u32| Duration::from_secs(count.into());
    let now = state.commit.at;
    for Loss { holder, what, cause, before } in lost_jobs(state).chain(lost_claims(state)) {
        let Some(session) = state.row_before("sessions", holder) else { continue };
        let (limit, patience) = match before["resource"] {
            Value::Null => {
                let since = before["hold"].time("since");
                (
                    since.map(|since| since + seconds(limits.attempt_seconds)),
                    limits.job_lease_seconds,
                )
            }
            _ => (before["hold"].time("ends_at"), limits.claim_seconds),
        };
        let patience = if state.runs(session) {
            limits.offline_seconds
        } else {
            patience.min(limits.offline_without_process_seconds)
        };
        let has_gone = session["state"] != "open"
            || state.has_died(session)
            || state.row("sessions", holder).is_some_and(|after| state.has_died(after))
            || state.has_event(holder, &["session.away", "session.closed", "session.replaced"]);
        let is_silent =
            session.time("last_seen").is_some_and(|seen| now.since(seen) >= seconds(patience));
        let is_due = limit.is_some_and(|limit| limit <= now);
        let is_decided = matches!(cause, "taken_back" | "freed");
        ensure!(
            has_gone || is_silent || is_due || is_decided,
            "{holder} is there, and lost {what} as {cause}"
        );
    }
    Ok(())
}

fn a_taker_is_told_of_an_edit(state: &CommitState<'_>) -> Verdict {
    for (before, after) in state.commit.updated("jobs") {
        let taker = after.text("taker");
        let is_held_throughout =
            after["status"] == "taken" && before["hold"]["since"] == after["hold"]["since"] && {
                let mut events =
                    state.commit.inserted("events").filter(|it| it["job_id"] == after["id"]);
                events.all(|event| event["type"] != "job.changed" || event["status"] == "taken")
            };
        let is_edited = ["title", "priority", "queue", "after", "resources"]
            .iter()
            .any(|it| before[it] != after[it]);
        if is_held_throughout && is_edited && !state.may_be_own_doing(after, taker) {
            let topic = format!("job/{}", after.text("id"));
            let is_told = state
                .commit
                .stored("messages")
                .any(|it| it["to"][0] == taker && it["topic"] == topic);
            ensure!(is_told, "{} was edited, and {taker} was not told", after["id"]);
        }
    }
    Ok(())
}

/// No notice that is still in an inbox says that a held job is lost, that a job is the reader's or
/// awaits review when it is not, or that a job is on offer which cannot be taken.
fn a_notice_goes_with_its_cause(state: &CommitState<'_>) -> Verdict {
    if state.commit.changed("jobs").next().is_none() {
        return Ok(());
    }
    let is_pending = |notice: &&Value| {
        !notice["topic"].is_null()
            && state.table("receipts").any(|it| it["seq"] == notice["seq"] && it["pending"] == true)
    };
    for notice in state.table("messages").filter(is_pending) {
        let reader = &notice["to"][0];
        let holds = |id| {
            state.job(id).is_some_and(|job| job["status"] == "taken" && job["taker"] == *reader)
        };
        let has_status = |id, statuses: &[&str]| {
            state.job(id).is_some_and(|job| statuses.contains(&job.text("status")))
        };
        let text = notice.text("text");
        let topic = notice.text("topic");
        let is_true = match topic.split_once('/').unwrap_or((topic, "")) {
            ("losses", _) => !notice.texts("causes").any(holds),
            ("job", id) => holds(id),
            ("offer", _) => {
                text.split(' ').nth(1).is_some_and(|id| has_status(id, &["ready", "landing"]))
            }
            ("jobs", _) => {
                let reviews = text.lines().filter(|line| line.contains("; accept or revise it."));
                reviews
                    .filter_map(|line| line.split(' ').nth(1))
                    .all(|id| has_status(id, &["submitted"]))
            }
            _ => true,
        };
        ensure!(is_true, "{reader} still has the notice {text:?}");
    }
    Ok(())
}
