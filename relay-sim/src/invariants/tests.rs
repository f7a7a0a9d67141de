//! Every invariant is shown a true history, and the same with one lie in it.

use std::{sync::Arc, time::Duration};

use relay_core::{Request, port::Value as Cell};
use serde_json::{Value, json};

use super::*;
use crate::{
    Plan,
    history::{Caller, Change},
};

/// Two agents who between them leave a row in every table that an invariant reads.
fn story() -> History {
    let open = json!({"session": {"open": {"keyed": true, "named": false}}});
    let take_over = json!({"session": {"take_over": {"session": 0, "keyed": false}}});
    let claim = json!({"claim": {"acquire": {"resource": 1, "shared": false, "brief": false}}});
    let ask = json!({"mail": {"ask": {"to": 0, "expires": false}}});
    let plan = json!({"conditions": {}, "agents": [
        {"before": [open, {"wake": {"hold": 60}}, {"watch": {"subscribe": {"digest": false, "quiet": true}}}], "ops": [
            {"mail": "wait"}, {"wake": "lease"}, {"mail": "check"},
            {"mail": {"answer": {"question": 0, "last": true}}}, claim,
            {"session": "heartbeat"}, take_over, {"session": "heartbeat"},
            {"job": {"add": {"after": 0, "resource": 4, "priority": 2, "review": false}}},
            {"job": {"take": null}}, {"job": {"step": {"attempt": 0, "step": "release"}}},
            {"job": {"take": null}},
        ]},
        {"before": [open], "ops": [
            {"sleep": 10}, ask, {"sleep": 10}, {"task": {"create": {"peer": 0, "brief": true}}},
            {"watch": {"report": {"error": false}}}, {"schedule": "ask_user"},
            {"schedule": {"create": {"series": true}}}, {"sleep": 200}, "tick", {"session": "close"},
        ]},
    ]});
    *plan.to_string().parse::<Plan>().unwrap().run().unwrap().history
}

/// Appends a commit that changes nothing, and gives it for the lie to fill.
pub(super) fn forge(history: &mut History) -> &mut Commit {
    let mut commit = history.commits.last().unwrap().clone();
    (commit.changes, commit.events) = Default::default();
    commit.revision.0 += 1;
    history.commits.push(commit);
    history.commits.last_mut().unwrap()
}

/// Where a forged row goes, in relation to the true one.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Instead,
    Beside,
}

/// Forges a commit with the latest row of `table` that has the `having` fields, changed by `forged`.
fn rewrite(history: &mut History, table: &'static str, having: Value, forged: Value, place: Place) {
    let copy = place == Place::Beside;
    let fits = |change: &&Change| {
        let mut fields = having.as_object().unwrap().iter();
        change.table == table
            && change
                .after
                .as_ref()
                .is_some_and(|row| fields.all(|(name, value)| row[name] == *value))
    };
    let changes = history.commits.iter().flat_map(|commit| &commit.changes);
    let Change { mut key, after: true_row, .. } = changes.rev().find(fits).unwrap().clone();
    let mut row = true_row.as_deref().unwrap().clone();
    row.as_object_mut().unwrap().extend(forged.as_object().unwrap().clone());
    let mut changes = Vec::new();
    if copy && matches!(table, "claims" | "effects") {
        // These end with time, so the true row is put back beside its copy.
        changes.push(Change {
            table,
            key: key.clone(),
            before: true_row.clone(),
            after: true_row.clone(),
        });
    }
    if copy {
        key.push(Cell::from("copy"));
    }
    let before = if !copy { true_row } else { None };
    changes.push(Change { table, key, before, after: Some(Arc::new(row)) });
    forge(history).changes = changes;
}

pub(super) fn change(history: &mut History, table: &'static str, having: Value, forged: Value) {
    rewrite(history, table, having, forged, Place::Instead);
}

fn copy(history: &mut History, table: &'static str, having: Value, forged: Value) {
    rewrite(history, table, having, forged, Place::Beside);
}

pub(super) fn insert(history: &mut History, table: &'static str, row: Value) {
    let key = vec![row["id"].as_str().unwrap().into()];
    forge(history).changes.push(Change { table, key, before: None, after: Some(Arc::new(row)) });
}

fn spawn(history: &mut History) {
    let lead = history.calls[0].reply().unwrap()["session_id"].clone();
    let id = history.commits.len().to_string();
    let place = json!({"spawn": {"creator": lead}});
    insert(history, "sessions", json!({"id": id, "state": "starting", "place": place}));
}

fn reschedule(history: &mut History, field: &str, forged: Value) {
    let rows = history.commits.iter().flat_map(|commit| commit.updated("schedules"));
    let mut schedule = rows.last().unwrap().1["schedule"].clone();
    schedule[field] = forged;
    change(history, "schedules", json!({}), json!({"schedule": schedule}));
}

/// The commit that tells the watcher what was reported.
fn news(history: &mut History) -> &mut Commit {
    let tells =
        |commit: &Commit| commit.inserted("messages").any(|row| row.to_string().contains("<news"));
    history.commits.iter_mut().find(|commit| tells(commit)).unwrap()
}

pub(super) fn call_named<'h>(history: &'h mut History, name: &str) -> &'h mut crate::history::Call {
    history.calls.iter_mut().rfind(|call| call.name() == name).unwrap()
}

pub(super) type Forgery = (&'static str, fn(&mut History));

const LIES: &[Forgery] = &[
    ("revisions_never_repeat", |history| forge(history).revision.0 -= 1),
    ("no_answer_overtakes_a_commit", |history| history.commits.last_mut().unwrap().sent = 0),
    ("gapless_events", |history| copy(history, "events", json!({}), json!({"seq": 1_000}))),
    ("one_materialisation", |history| forge(history).head = Value::Null),
    ("one_materialisation", |history| {
        let events = history.commits.iter().flat_map(Commit::events).take(1).cloned().collect();
        forge(history).events = events;
    }),
    ("no_timer_is_missed", |history| {
        copy(history, "timers", json!({}), json!({"due_at": "2027-01-04T09:00:00Z"}));
        forge(history).due_at = None;
    }),
    ("no_secret_stored", |history| {
        let text = format!("use rly_key_{}", "ab".repeat(32));
        change(history, "messages", json!({}), json!({"artifacts": [text]}));
    }),
    ("nothing_is_damaged", |history| {
        let error = relay_core::Error::new(relay_core::ErrorCode::Corrupt, "a record is missing");
        history.calls[0].ending.as_mut().unwrap().result = Err(error);
    }),
    ("one_winner_per_handover", |history| {
        let mut rival = call_named(history, "open").clone();
        let Some(Request::Open(open)) = rival.request().cloned() else { panic!() };
        rival.action = crate::history::Action::Command(open.native_id("rival").into());
        history.calls.push(rival);
    }),
    ("a_fenced_generation_writes_nothing", |history| {
        let Caller::Session { generation, opened_by, .. } =
            &mut call_named(history, "heartbeat").caller
        else {
            panic!()
        };
        *generation = 0;
        *opened_by = 0;
    }),
    ("a_fenced_generation_writes_nothing", |history| {
        let id = call_named(history, "answer").arguments()["request_id"].take();
        copy(history, "requests", json!({"id": id}), json!({"id": "late"}));
    }),
    ("nothing_resurrected", |history| {
        change(history, "sessions", json!({"state": "closed"}), json!({"state": "open"}));
    }),
    ("nothing_resurrected", |history| {
        change(history, "sessions", json!({"generation": 1}), json!({"generation": 0}));
    }),
    ("events_tell_the_truth", |history| {
        change(history, "sessions", json!({"generation": 1}), json!({"generation": 2}));
    }),
    ("events_tell_the_truth", |history| {
        change(
            history,
            "sessions",
            json!({"kind": "agent"}),
            json!({"intent": {"state": "active"}}),
        );
    }),
    ("events_tell_the_truth", |history| {
        history.commits[0].head["ledger"]["phase"]["provisional"]["held"] = json!([]);
    }),
    ("receipts_never_go_back", |history| {
        change(history, "receipts", json!({"state": "answered"}), json!({"state": "retrieved"}));
    }),
    ("inboxes_count_true", |history| {
        change(history, "mailboxes", json!({}), json!({"pending": 9}));
    }),
    ("one_final_answer", |history| {
        copy(history, "messages", json!({"kind": "answer"}), json!({"seq": 99}));
    }),
    ("one_effect_per_request_id", |history| {
        copy(history, "messages", json!({"kind": "question"}), json!({"seq": 99}));
    }),
    ("no_wait_sleeps_through_mail", |history| {
        let woken = call_named(history, "wait").ending.as_ref().unwrap().moment;
        for entry in history.entries[woken..].iter_mut() {
            entry.at = entry.at + Duration::from_secs(60);
        }
    }),
    ("no_overlapping_exclusive_claims", |history| {
        let forged = json!({"session": "other", "resource": "file:src/auth", "mode": "shared"});
        copy(history, "claims", json!({"job": null}), forged);
    }),
    ("claims_end_with_their_holder", |history| {
        change(history, "claims", json!({}), json!({"session": "gone"}));
    }),
    ("one_ending_per_task", |history| {
        copy(
            history,
            "task_steps",
            json!({}),
            json!({"entry": {"version": 3, "status": "complete"}}),
        );
    }),
    ("a_step_and_its_notice_together", |history| {
        change(history, "tasks", json!({}), json!({"version": 3}));
    }),
    ("a_step_and_its_notice_together", |history| {
        let offer = history.commits.iter_mut().find(|commit| commit.inserted("tasks").count() > 0);
        offer.unwrap().changes.retain(|change| change.table != "messages");
    }),
    ("active_tasks_stay_capped", |history| {
        for n in 0..=Limits::default().active_tasks {
            copy(history, "tasks", json!({}), json!({"status": "working", "id": n}));
        }
    }),
    ("a_lost_side_is_reported", |history| {
        change(history, "tasks", json!({}), json!({"status": "working"}));
        let open = json!({"state": "open", "generation": 0});
        change(history, "sessions", open, json!({"state": "away"}));
    }),
    ("a_job_has_one_taker", |history| {
        let mut events = history.commits.iter().flat_map(Commit::events);
        let is_take = |event: &&relay_core::Event| json!(event)["status"] == "taken";
        let again = vec![events.find(is_take).unwrap().clone(); 2];
        forge(history).events = again;
    }),
    ("an_old_attempt_writes_nothing", |history| {
        change(history, "jobs", json!({"attempt": 2}), json!({"note": "attempt 1 is late"}));
    }),
    ("no_job_starts_early", |history| {
        let id = call_named(history, "add_job").reply().unwrap()["job"]["id"].clone();
        copy(history, "jobs", json!({"status": "taken"}), json!({"id": "later", "after": [id]}));
    }),
    ("taken_jobs_never_collide", |history| {
        change(history, "jobs", json!({"status": "taken"}), json!({}));
        copy(history, "jobs", json!({"status": "taken"}), json!({"resources": ["file:**"]}));
    }),
    ("a_job_and_its_claims_together", |history| {
        change(history, "jobs", json!({"status": "taken"}), json!({}));
    }),
    ("no_job_stays_with_the_departed", |history| {
        change(history, "jobs", json!({"status": "taken"}), json!({"taker": "gone"}));
    }),
    ("one_wake_at_a_time", |history| copy(history, "effects", json!({"kind": "wake"}), json!({}))),
    ("an_effect_is_leased_once", |history| {
        change(history, "effects", json!({}), json!({"lease": "one"}));
        change(history, "effects", json!({}), json!({"lease": "another"}));
    }),
    ("an_unknown_wake_is_never_repeated", |history| {
        for _ in 0..2 {
            copy(history, "effects", json!({"kind": "wake"}), json!({"lease": "again"}));
        }
    }),
    ("trees_have_no_cycle", |history| {
        insert(history, "sessions", json!({"id": "a", "place": {"parent": "b"}}));
        insert(history, "sessions", json!({"id": "b", "place": {"parent": "a"}}));
    }),
    ("handles_are_unique", |history| copy(history, "sessions", json!({}), json!({"id": "twin"}))),
    ("a_head_is_in_its_group", |history| {
        let head = history.calls[0].reply().unwrap()["session_id"].clone();
        insert(history, "groups", json!({"id": "a", "head": head}));
    }),
    ("senders_keep_to_their_rate", |history| {
        for n in 0..Limits::supervised().recipient_per_minute {
            copy(history, "messages", json!({"kind": "question"}), json!({"seq": 100 + n}));
        }
    }),
    ("spawns_stay_capped", |history| {
        for _ in 0..=Limits::default().working_spawns {
            spawn(history);
        }
    }),
    ("spawning_waits_for_approval", spawn),
    ("a_grant_is_used_once", |history| {
        for _ in 0..2 {
            copy(history, "events", json!({}), json!({"type": "session.joined"}));
        }
    }),
    ("an_approval_has_a_session", |history| {
        insert(history, "approvals", json!({"id": "a", "approval": {"session_id": "gone"}}));
    }),
    ("each_slot_is_fired_or_counted_once", |history| {
        reschedule(history, "waiting_slots", json!(1_000));
    }),
    ("each_slot_is_fired_or_counted_once", |history| {
        reschedule(history, "next_at", json!("2027-02-01T00:00:00Z"));
    }),
    ("a_user_question_is_settled_once", |history| {
        change(
            history,
            "user_questions",
            json!({"state": "cancelled"}),
            json!({"state": "answered"}),
        );
    }),
    ("each_event_reaches_each_watcher_once", |history| {
        let again = news(history).clone();
        history.commits.push(again);
    }),
    ("each_event_reaches_each_watcher_once", |history| {
        news(history).changes.retain(|change| change.table != "messages");
    }),
    ("quiet_hours_are_kept", |history| news(history).at = "2027-01-04T09:20:00Z".parse().unwrap()),
    ("mutual_watchers_fall_silent", |history| {
        let woken = call_named(history, "wait").clone();
        history.calls = vec![woken; crate::workload::RESTLESS_TURNS];
    }),
];

#[test]
fn each_invariant_accepts_the_truth_and_rejects_a_lie() {
    rejects_each(&story(), LIES);
}

pub(super) fn rejects_each(truth: &History, lies: &[Forgery]) {
    let limits = Limits::supervised();
    check(truth, &limits).unwrap();
    for (name, forged) in lies {
        let mut history = truth.clone();
        forged(&mut history);
        let only = all().filter(|(invariant, _)| invariant == name);
        assert!(check_these(only, &history, &limits).is_err(), "{name} believed a lie");
    }
}

#[test]
fn every_invariant_is_told_a_lie_and_is_documented() {
    let page = include_str!("../../PROOF.md");
    for (name, _) in all() {
        let mut lies = LIES.iter().chain(backlog_tests::LIES);
        assert!(lies.any(|(told, _)| *told == name), "{name} is never tested");
        assert!(page.contains(&format!("`{name}`")), "{name} is not in PROOF.md");
    }
}
