//! The same as [`tests`](super::tests), with a history of plans, reviews and losses.

use std::time::Duration;

use relay_core::{JobDecision, Request};
use serde_json::json;

use super::tests::{Forgery, call_named, change, forge, insert, rejects_each};
use crate::{
    Commit, Plan,
    history::{Action, Caller, Change, History, Text},
};

/// A worker's job is edited, sent back and accepted. It then loses a job and a claim, and waits.
fn story() -> History {
    let open = json!({"session": {"open": {"keyed": true, "named": false}}});
    let add = |review| json!({"job": {"add": {"after": 0, "resource": 4, "priority": 2, "review": review}}});
    let take = json!({"job": {"take": null}});
    let submit = json!({"job": {"step": {"attempt": 0, "step": "submit"}}});
    let decide = |decision| json!({"author": {"decide": {"job": 0, "decision": decision, "naming": "submission", "as_host": true}}});
    let plan = json!({"conditions": {}, "agents": [
        {"before": [open, add(true)]},
        {"before": [
            open, take, {"author": {"edit": {"job": 0, "change": "title", "as_host": true}}},
            submit, decide("revise"), submit, decide("accept"),
            add(false), take, {"session": "leave"}, {"shift": {"conduct": "is_sound", "waits": true}},
            {"claim": {"keep": 0}}, {"claim": {"acquire": {"resource": 3, "shared": false, "brief": true}}},
            {"sleep": 200}, "tick",
        ]},
    ]});
    *plan.to_string().parse::<Plan>().unwrap().run().unwrap().history
}

/// Drops every commit after the first that stores a row of `table` with this text in it.
fn stop_at<'h>(history: &'h mut History, table: &str, text: &str) -> &'h mut Commit {
    let has_it = |commit: &Commit| commit.stored(table).any(|row| row.to_string().contains(text));
    history.commits.truncate(history.commits.iter().position(has_it).unwrap() + 1);
    history.commits.last_mut().unwrap()
}

fn leave_out(commit: &mut Commit, table: &str) {
    commit.changes.retain(|change| change.table != table);
}

fn leave_a_job_beside_a_seeker(history: &mut History) {
    let sound = history.calls[0].reply().unwrap().text("session_id").to_owned();
    stop_at(history, "jobs", LEAVING);
    insert(history, "job_seekers", json!({"id": "s", "session": sound, "queue": "default"}));
}

const LEAVING: &str = r#""end":"left""#;
const EXPIRY: &str = r#""reason":"expired""#;
const EDIT: &str = r#""title":"edit"#;

pub(super) const LIES: &[Forgery] = &[
    ("no_edit_makes_a_cycle", |history| {
        insert(history, "jobs", json!({"id": "a", "after": ["b"]}));
        insert(history, "jobs", json!({"id": "b", "parts": ["a"]}));
    }),
    ("claims_last_through_review", |history| {
        stop_at(history, "jobs", r#""status":"submitted""#);
        let claim = history.commits.iter().flat_map(|commit| commit.changed("claims")).last();
        let Change { table, key, after, .. } = claim.unwrap().clone();
        forge(history).changes = vec![Change { table, key, before: after, after: None }];
    }),
    ("no_unread_submission_is_accepted", |history| {
        let call = call_named(history, "decide_job");
        let Some(Request::DecideJob(accept)) = call.request().cloned() else { panic!() };
        assert_eq!((accept.decision, accept.submission), (JobDecision::Accept, Some(2)));
        call.action = Action::Command(accept.submission(1_u64).into());
    }),
    ("no_session_accepts_its_own_work", |history| {
        let worker: Caller = call_named(history, "step_job").caller.clone();
        call_named(history, "decide_job").caller = worker;
    }),
    ("no_hold_ends_untold", |history| leave_out(stop_at(history, "jobs", LEAVING), "messages")),
    ("no_hold_ends_untold", |history| leave_out(stop_at(history, "events", EXPIRY), "messages")),
    ("a_holder_who_is_there_keeps_its_hold", |history| {
        leave_out(stop_at(history, "jobs", LEAVING), "events");
    }),
    ("a_holder_who_is_there_keeps_its_hold", |history| {
        let start = history.start;
        stop_at(history, "events", EXPIRY).at = start + Duration::from_secs(30);
    }),
    ("a_taker_is_told_of_an_edit", |history| leave_out(stop_at(history, "jobs", EDIT), "messages")),
    ("a_notice_goes_with_its_cause", |history| {
        stop_at(history, "jobs", EDIT);
        change(history, "jobs", json!({}), json!({"status": "ready"}));
    }),
    ("no_ready_job_waits_while_a_taker_sleeps", leave_a_job_beside_a_seeker),
    ("a_job_that_can_be_taken_is_taken", |history| {
        let began = call_named(history, "take_job").began;
        for entry in &mut history.entries[began + 1..] {
            entry.at = entry.at + Duration::from_secs(300);
        }
    }),
    ("one_bad_worker_fails_no_job_for_good", |history| {
        let attempts = json!([{"number": 1, "worker": "bad", "end": "failed", "counts": true}]);
        for id in ["a", "b", "c"] {
            insert(history, "jobs", json!({"id": id}));
            change(history, "jobs", json!({"id": id}), json!({"attempts": attempts}));
        }
    }),
    ("one_bad_worker_fails_no_job_for_good", |history| {
        leave_a_job_beside_a_seeker(history);
        let attempts = json!([{"number": 1, "worker": "bad", "end": "failed", "counts": true}]);
        let again = json!({"status": "taken", "taker": "bad", "attempt": 2, "attempts": attempts});
        change(history, "jobs", json!({"status": "ready"}), again);
    }),
];

#[test]
fn each_invariant_of_the_backlog_accepts_the_truth_and_rejects_a_lie() {
    rejects_each(&story(), LIES);
}
