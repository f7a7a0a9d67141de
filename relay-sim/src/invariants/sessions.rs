//! Sessions and their generations.

use std::{collections::BTreeMap, ops::Range};

use relay_core::Request;
use serde_json::{Value, json};

use super::{
    Check::{EachCommit, Whole},
    CommitState, Finding, Invariant, Verdict, ensure,
};
use crate::history::{Call, Caller, Commit, History, Moment, Text};

pub(super) const INVARIANTS: &[Invariant] = &[
    ("one_winner_per_handover", Whole(one_winner_per_handover)),
    ("a_fenced_generation_writes_nothing", Whole(a_fenced_generation_writes_nothing)),
    ("nothing_resurrected", EachCommit(nothing_resurrected)),
    ("events_tell_the_truth", EachCommit(events_tell_the_truth)),
];

/// A chosen id can come back after a purge, so nothing is compared across one.
fn purged_within(history: &History, moments: Range<Moment>) -> bool {
    history.commits.iter().any(|commit| commit.purges() && moments.contains(&commit.moment))
}

fn one_winner_per_handover(history: &History) -> Finding {
    let mut winners = BTreeMap::new();
    for call in &history.calls {
        let (Some(Request::Open(open)), Some(reply), Some(ending)) =
            (call.request(), call.reply(), &call.ending)
        else {
            continue;
        };
        let Some(handover) = &open.handover else { continue };
        let session = reply.text("session_id");
        let from = handover.generation;
        let to = reply.number("generation");
        ensure!(to == from + 1, at ending.moment, "{session} went from generation {from} to {to}");
        if let Some((rival, began, ended)) =
            winners.insert((session, from), (&open.native_id, call.began, ending.moment))
        {
            ensure!(
                *rival == open.native_id || purged_within(history, began..ending.moment.max(ended)),
                at ending.moment,
                "{rival:?} and {:?} both took {session} from generation {from}",
                open.native_id
            );
        }
    }
    Ok(())
}

fn a_fenced_generation_writes_nothing(history: &History) -> Finding {
    let mut retired = BTreeMap::new();
    for commit in &history.commits {
        for request in commit.inserted("requests") {
            let session = request.text("caller");
            let id = &request["id"];
            ensure!(
                !retired.contains_key(&(session, request["nonce"].as_i64())),
                at commit.moment,
                "request {id} was carried out for a generation of {session} that had been fenced"
            );
        }
        for (before, _) in commit.updated("sessions").filter(|(a, b)| a["nonce"] != b["nonce"]) {
            retired.insert((before.text("id"), before["nonce"].as_i64()), (before, commit));
        }
    }
    for (index, call) in history.calls.iter().enumerate().filter(|(_, c)| c.reply().is_some()) {
        let Caller::Session { id, generation, opened_by, .. } = &call.caller else { continue };
        let opened = history.calls[*opened_by].began;
        let ended = call.ending.as_ref().map_or(call.began, |ending| ending.moment);
        let fences = |(session, commit): &(&Value, &Commit)| {
            (opened..call.began).contains(&commit.moment)
                && session["id"] == id.as_str()
                && session["generation"] == *generation
        };
        ensure!(
            !retired.values().any(fences)
                || is_retry(call, &history.calls)
                || purged_within(history, opened..ended),
            at call.began,
            "call #{index} was let in after generation {generation} of {id} had been fenced"
        );
    }
    Ok(())
}

fn is_retry(call: &Call, calls: &[Call]) -> bool {
    let id = call.arguments()["request_id"].take();
    !id.is_null() && calls.iter().filter(|other| other.arguments()["request_id"] == id).count() > 1
}

fn nothing_resurrected(state: &CommitState<'_>) -> Verdict {
    for (before, after) in state.commit.updated("sessions") {
        let id = after.text("id");
        let was = before.number("generation");
        let is = after.number("generation");
        ensure!(is >= was, "{id} went back from generation {was} to {is}");
        if is == was {
            ensure!(before["nonce"] == after["nonce"], "generation {is} of {id} was made twice");
            let reopened = before["state"] == "closed" && after["state"] != "closed";
            ensure!(!reopened, "{id} was reopened without a new generation");
        }
    }
    for (before, after) in state.commit.updated("members") {
        let restored = before["revoked"] == true && after["revoked"] != true;
        ensure!(!restored, "the revoked member {} is back", after["id"]);
    }
    Ok(())
}

/// Whoever follows the log, or will once it is released, knows each session as it is stored.
fn events_tell_the_truth(state: &CommitState<'_>) -> Verdict {
    // A log that has been pruned no longer tells the whole story.
    let first = state.table("events").next().map(|event| event.number("seq"));
    if state.commit.is_durable() && first != Some(1) {
        return Ok(());
    }
    let stored = |session: &Value| {
        let state = Some(session.text("state")).filter(|&state| state != "starting");
        let intent = &session["intent"];
        json!({
            "state": state.unwrap_or("open"), "generation": session["generation"],
            "intent": intent["state"], "intent_at": intent["updated_at"],
        })
    };
    let sessions: Vec<_> = if state.previous.is_some_and(Commit::is_durable) {
        let changes = state.commit.changed("sessions");
        let news =
            changes.filter(|c| c.before.as_deref().map(stored) != c.after.as_deref().map(stored));
        news.filter_map(|change| change.after.as_deref()).collect()
    } else {
        state.table("sessions").collect()
    };
    let held = state.commit.head["ledger"]["phase"]["provisional"]["held"].as_array();
    // A paired relay's sessions have a slash in their ids, and their events stay on that relay.
    let own = |session: &&Value| session["kind"] == "agent" && !session.text("id").contains('/');
    for session in sessions.into_iter().filter(own) {
        let events = state.table("events").chain(held.into_iter().flatten());
        let told =
            events.filter(|event| event["session_id"] == session["id"]).fold(Value::Null, learn);
        let id = session.text("id");
        let stored = stored(session);
        ensure!(told == stored, "{id} is {stored}, and its events say {told}");
    }
    Ok(())
}

fn learn(mut known: Value, event: &Value) -> Value {
    match event.text("type") {
        "session.opened" => {
            known = json!({"state": "open", "generation": 0, "intent": null, "intent_at": null});
        }
        "session.handed_over" | "session.replaced" => {
            known["state"] = "open".into();
            known["generation"] = event["generation"].clone();
        }
        "session.returned" => known["state"] = "open".into(),
        "session.away" => known["state"] = "away".into(),
        "session.closed" => known["state"] = "closed".into(),
        "intent.changed" => {
            known["intent"] = event["state"].clone();
            known["intent_at"] = event["at"].clone();
        }
        _ => {}
    }
    known
}
