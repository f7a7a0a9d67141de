//! The workspace as a whole: its revisions, its phase, its log and its timers.

use std::collections::BTreeSet;

use relay_core::{ErrorCode, EventKind, port::Revision};
use serde_json::Value;

use super::{
    Check::{EachCommit, Whole},
    CommitState, Finding, Invariant, Verdict, ensure,
};
use crate::{
    history::{Call, Commit, History, Text},
    workload::WORKSPACE,
};

pub(super) const INVARIANTS: &[Invariant] = &[
    ("revisions_never_repeat", Whole(revisions_never_repeat)),
    ("no_answer_overtakes_a_commit", Whole(no_answer_overtakes_a_commit)),
    ("gapless_events", EachCommit(gapless_events)),
    ("one_materialisation", EachCommit(one_materialisation)),
    ("no_timer_is_missed", EachCommit(no_timer_is_missed)),
    ("no_secret_stored", EachCommit(no_secret_stored)),
    ("nothing_is_damaged", Whole(nothing_is_damaged)),
];

fn revisions_never_repeat(history: &History) -> Finding {
    let mut seen = BTreeSet::from([Revision::INITIAL.0]);
    for Commit { revision, moment, .. } in &history.commits {
        ensure!(seen.insert(revision.0), at * moment, "revision {:x} came back", revision.0);
    }
    Ok(())
}

/// Once an engine has answered a later call, a commit that it sent before can no longer land.
fn no_answer_overtakes_a_commit(history: &History) -> Finding {
    for commit in history.commits.iter().filter(|commit| commit.workspace.as_str() == WORKSPACE) {
        let engine = history.entries[commit.moment].engine;
        let overtakes = |call: &Call| {
            call.engine == engine
                && call.began >= commit.sent
                && call.request().is_some()
                && call
                    .ending
                    .as_ref()
                    .is_some_and(|end| end.result.is_ok() && end.moment < commit.moment)
                && history.crash(engine, commit.sent..call.began).is_none()
        };
        if let Some(index) = history.calls.iter().position(overtakes) {
            return Err((
                commit.moment,
                format!("a commit sent before call #{index} landed after it"),
            ));
        }
    }
    Ok(())
}

fn gapless_events(state: &CommitState<'_>) -> Verdict {
    let last_event = |commit: &Commit| commit.head["ledger"].number("last_event");
    let mut last = state.previous.map_or(0, last_event);
    ensure!(state.commit.updated("events").next().is_none(), "an event was rewritten");
    for event in state.commit.inserted("events") {
        last += 1;
        ensure!(event["seq"] == last, "event {} stands where {last} belongs", event["seq"]);
    }
    let named = last_event(state.commit);
    ensure!(named == last, "the log ends at {last}, and the head says {named}");
    Ok(())
}

fn one_materialisation(state: &CommitState<'_>) -> Verdict {
    let was_durable = state.previous.is_some_and(Commit::is_durable);
    let is_durable = state.commit.is_durable();
    ensure!(
        is_durable || !was_durable,
        "a durable workspace was purged, or became provisional again"
    );
    let events = state.commit.events.iter();
    let announced = events.filter(|event| matches!(event.kind, EventKind::Materialised { .. }));
    let announced: Vec<_> = announced.map(|event| event.seq).collect();
    let expected: &[u64] = if is_durable && !was_durable { &[1] } else { &[] };
    ensure!(announced == expected, "materialisation is announced at {announced:?}");
    for session in
        state.commit.inserted("sessions").filter(|row| was_durable && row["kind"] == "agent")
    {
        announced_once(state, session.text("id"))?;
    }
    if was_durable || state.commit.purges() {
        return Ok(());
    }
    let is_live = |session: &&Value| session["kind"] == "agent" && session["state"] != "closed";
    let live: Vec<_> = state.table("sessions").filter(is_live).map(|s| s.text("id")).collect();
    if !is_durable {
        ensure!(live.len() == 1, "a provisional workspace holds the sessions {live:?}");
        let mut durable = ["events", "messages", "claims", "tasks"].into_iter();
        let found = durable.find(|table| state.table(table).next().is_some());
        ensure!(found.is_none(), "a provisional workspace holds {}", found.unwrap_or_default());
        return Ok(());
    }
    for id in live {
        announced_once(state, id)?;
    }
    Ok(())
}

fn announced_once(state: &CommitState<'_>, id: &str) -> Verdict {
    let opens = |event: &&Value| event["type"] == "session.opened" && event["session_id"] == id;
    let count = state.table("events").filter(opens).count();
    ensure!(count == 1, "the opening of {id} was announced {count} times");
    Ok(())
}

fn no_timer_is_missed(state: &CommitState<'_>) -> Verdict {
    let first = state.table("timers").next().and_then(|timer| timer.time("due_at"));
    let named = state.commit.due_at;
    ensure!(first == named, "the first timer is due at {first:?}, and the head says {named:?}");
    Ok(())
}

fn holds_secret(value: &Value) -> bool {
    match value {
        Value::String(text) => text.split("rly_").skip(1).any(|rest| {
            let digits = rest.split_once('_').map_or("", |(_, digits)| digits);
            digits.bytes().take_while(u8::is_ascii_hexdigit).count() >= 32
        }),
        Value::Array(items) => items.iter().any(holds_secret),
        Value::Object(fields) => fields.values().any(holds_secret),
        _ => false,
    }
}

fn no_secret_stored(state: &CommitState<'_>) -> Verdict {
    ensure!(!holds_secret(&state.commit.head), "the head holds a secret");
    for change in &state.commit.changes {
        let table = change.table;
        ensure!(!change.after.as_deref().is_some_and(holds_secret), "{table} holds a secret");
    }
    Ok(())
}

/// No fault here harms a record, so any report of damage is the engine's own doing.
fn nothing_is_damaged(history: &History) -> Finding {
    for commit in &history.commits {
        if let Some(timer) = commit.inserted("timers_set_aside").next() {
            return Err((commit.moment, format!("a timer was set aside: {timer}")));
        }
    }
    for ending in history.calls.iter().filter_map(|call| call.ending.as_ref()) {
        if let Err(error) = &ending.result {
            ensure!(error.code() != ErrorCode::Corrupt, at ending.moment, "{error}");
        }
    }
    Ok(())
}
