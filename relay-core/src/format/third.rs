//! From the second version to the third, in which a timer names its record or is a chore, and jobs
//! and claims have holds. What needs more than one row is left to `features::upgrading`.

use relay_protocol::{MemberId, Timestamp};
use serde_json::{Value as Json, json};

use super::{Format, Loose};
use crate::{
    features::{claims::records::ClaimRecord, jobs::records::JobRecord},
    frame::Timer,
    port::{Column, Table},
    view::IntoKey,
};

pub(super) const RETIRED: &[&Table] =
    &[&Table::new("job_news", &[Column::text("session")], 1, &[])];

pub(super) fn upgrade(record: Loose) -> Vec<Loose> {
    let upgraded = match record.table.as_str() {
        "timers" => from_timer(&record.body),
        "messages" => with_expiry(&record),
        "claims" => claim(record.clone()),
        "jobs" => job(record.clone()),
        "job_seekers" => seeker(record.clone()),
        "job_news" => Some(Vec::new()),
        "members" if record.body["id"] == MemberId::owner().as_str() => {
            with_adoption(record.clone())
        }
        Format::HEAD_STATE => head(record.clone()),
        _ => None,
    };
    upgraded.unwrap_or_else(|| vec![record])
}

fn time(json: &Json) -> Option<Timestamp> {
    json.as_str()?.parse().ok()
}

/// A timer for a record, at the times that `times` has.
fn timer(times: &Json, table: &str, key: Json) -> Option<Loose> {
    let due_at = time(&times["due_at"])?;
    let set_at = time(&times["set_at"]).unwrap_or_default();
    let cells = serde_json::from_value(key.clone()).ok()?;
    let body = json!({"due_at": due_at, "table": table, "key": key, "set_at": set_at});
    let moved_to = Some(Timer::key_of(due_at, table, &cells));
    Some(Loose { table: "timers".to_owned(), moved_to, body })
}

fn chore(times: &Json, kind: &str, subject: &str, state: Json) -> Option<Vec<Loose>> {
    let body = json!({"kind": kind, "subject": subject, "due_at": times["due_at"], "state": state});
    let chore = Loose { table: "chores".to_owned(), moved_to: Some((kind, subject).key()), body };
    Some(vec![chore, timer(times, "chores", json!([kind, subject]))?])
}

fn from_timer(old: &Json) -> Option<Vec<Loose>> {
    let (name, about) = match &old["timer"] {
        Json::String(name) => return chore(old, name, "", Json::Null),
        other => other.as_object()?.iter().next()?,
    };
    let (table, key) = match name.as_str() {
        "invitation" => ("invitations", json!([about])),
        "claim" => ("claims", about.clone()),
        "deadline" => ("tasks", json!([about])),
        "effect" => ("effects", json!([about])),
        "waker" | "join" => ("sessions", json!([about])),
        "wake" => ("wakes", json!([about])),
        "approval" => ("approvals", json!([about])),
        "watcher" => ("watchers", json!([about])),
        "schedule" => ("schedules", json!([about])),
        "output" => ("background_tasks", about.clone()),
        "contact" => ("pairs", json!([about])),
        "job" => ("jobs", json!([JobRecord::seq_of(&about.as_str()?.into())?])),
        // Each message brings its own.
        "message" => return Some(Vec::new()),
        "retention" => return chore(old, name, "", json!({"resume": about})),
        "rewind" => return chore(old, name, "", json!({"after": []})),
        "dependents" => {
            return chore(
                old,
                name,
                about[0].as_str()?,
                json!({"job": about[0], "after": about[1]}),
            );
        }
        "sessions" => return from_pass(old, &about[0], &about[1]),
        _ => return None,
    };
    Some(vec![timer(old, table, key)?])
}

fn from_pass(old: &Json, pass: &Json, after: &Json) -> Option<Vec<Loose>> {
    let (kind, about) = pass.as_object()?.iter().next()?;
    let (subject, mut state) = match kind.as_str() {
        "revocation" => (about, json!({"member": about})),
        "unpairing" => (about, json!({"pair": about})),
        _ => (&about["from"], about.clone()),
    };
    state.as_object_mut()?.insert("after".to_owned(), after.clone());
    chore(old, kind, subject.as_str()?, state)
}

fn claim(mut claim: Loose) -> Option<Vec<Loose>> {
    let body = claim.body.as_object_mut()?;
    let until = body.remove("expires_at")?;
    body.insert(
        "hold".to_owned(),
        json!({"since": Timestamp::default(), "check_at": until, "ends_at": until}),
    );
    if let Some(job) = body.get("job").and_then(Json::as_str) {
        let owner = ClaimRecord::owner_for(&job.into());
        claim.moved_to = Some((&owner, body.get("resource")?.as_str()?).key());
    }
    Some(vec![claim])
}

fn job(mut job: Loose) -> Option<Vec<Loose>> {
    let old = job.body.clone();
    let body = job.body.as_object_mut()?;
    body.remove("stuck_on");
    body.insert("added_at".to_owned(), old["updated_at"].clone());
    body.insert("result_attempt".to_owned(), old["attempt"].clone());
    if old["status"] == "submitted" || old["status"] == "done" {
        body.insert("submission".to_owned(), 1.into());
    }
    if let Some(until) = body.remove("due_at")
        && old["status"] == "taken"
    {
        body.insert(
            "hold".to_owned(),
            json!({"since": old["updated_at"], "check_at": until, "ends_at": until}),
        );
    }
    Some(vec![job])
}

/// One that has been told of a job stays out of line until its next take.
fn seeker(mut seeker: Loose) -> Option<Vec<Loose>> {
    let body = seeker.body.as_object_mut()?;
    if !body.remove("notice")?.is_null() {
        body.insert("offer".to_owned(), json!({"job": 0, "until": null}));
    }
    Some(vec![seeker])
}

/// Every workspace has an owner, so that row brings the chore which finishes the upgrade.
fn with_adoption(owner: Loose) -> Option<Vec<Loose>> {
    let mut rows = vec![owner];
    rows.extend(chore(&json!({"due_at": Timer::at_once()}), "adopting", "", "claims".into())?);
    Some(rows)
}

fn head(mut head: Loose) -> Option<Vec<Loose>> {
    head.body.as_object_mut()?.insert("next_timer".to_owned(), json!(Timer::at_once()));
    Some(vec![head])
}

/// A question that had outlived its expiry had no timer left. It gets one, and is marked when that runs.
fn with_expiry(message: &Loose) -> Option<Vec<Loose>> {
    let body = &message.body;
    if body.get("standing").is_some_and(|standing| standing != "current") {
        return None;
    }
    let times = json!({"due_at": body.get("expires_at")?, "set_at": body["sent_at"]});
    Some(vec![message.clone(), timer(&times, "messages", json!([body["seq"]]))?])
}
