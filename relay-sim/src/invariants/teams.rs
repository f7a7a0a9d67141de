//! Trees, handles, groups, guards, spawned sessions and approvals.

use std::time::Duration;

use serde_json::Value;

use super::{Check::EachCommit, CommitState, Invariant, Verdict, ensure};
use crate::history::Text;

pub(super) const INVARIANTS: &[Invariant] = &[
    ("trees_have_no_cycle", EachCommit(trees_have_no_cycle)),
    ("handles_are_unique", EachCommit(handles_are_unique)),
    ("a_head_is_in_its_group", EachCommit(a_head_is_in_its_group)),
    ("senders_keep_to_their_rate", EachCommit(senders_keep_to_their_rate)),
    ("spawns_stay_capped", EachCommit(spawns_stay_capped)),
    ("a_grant_is_used_once", EachCommit(a_grant_is_used_once)),
    ("spawning_waits_for_approval", EachCommit(spawning_waits_for_approval)),
    ("an_approval_has_a_session", EachCommit(an_approval_has_a_session)),
];

fn creator(session: &Value) -> Option<&str> {
    session["place"]["spawn"]["creator"].as_str()
}

fn trees_have_no_cycle(state: &CommitState<'_>) -> Verdict {
    let parent = |session: &&Value| state.row("sessions", session["place"]["parent"].as_str()?);
    for session in state.commit.stored("sessions") {
        let most = state.limits.tree_depth;
        let depth = std::iter::successors(Some(session), parent).take(most + 1).count();
        ensure!(depth <= most, "{} is in a cycle, or too deep", session.text("id"));
    }
    Ok(())
}

fn handles_are_unique(state: &CommitState<'_>) -> Verdict {
    for session in state.commit.stored("sessions") {
        let handle = session.text("handle");
        let holders = state.table("sessions").filter(|other| other["handle"] == handle).count();
        ensure!(holders == 1, "{holders} sessions are called {handle}");
    }
    Ok(())
}

fn a_head_is_in_its_group(state: &CommitState<'_>) -> Verdict {
    for group in state.table("groups") {
        let (id, Some(head)) = (group.text("id"), group["head"].as_str()) else { continue };
        let is_in =
            |session: &Value| session["place"]["group"] == id && session["state"] != "closed";
        ensure!(
            state.row("sessions", head).is_some_and(is_in),
            "{head} heads {id}, and has left it"
        );
    }
    Ok(())
}

/// A message past the limit needs some sender's clock to have seen an earlier one leave the window.
fn senders_keep_to_their_rate(state: &CommitState<'_>) -> Verdict {
    let windows =
        [(state.limits.recipient_per_minute, 60), (state.limits.recipient_per_hour, 3_600)];
    let is_guarded = |message: &&Value| {
        let sender = state.row("sessions", message["from"].text("session"));
        matches!(message.text("kind"), "note" | "question" | "request" | "answer")
            && sender.is_some_and(|sender| sender["kind"] == "agent")
    };
    let recipients = |message: &Value| message["to"].as_array().cloned().unwrap_or_default();
    for (max, seconds) in windows.into_iter().filter(|(max, _)| *max > 0) {
        for message in state.commit.inserted("messages").filter(is_guarded) {
            let from = &message["from"]["session"];
            for to in recipients(message) {
                let pair = state.table("messages").filter(is_guarded).filter(|other| {
                    other.number("seq") <= message.number("seq")
                        && other["from"]["session"] == *from
                        && recipients(other).contains(&to)
                });
                let times: Vec<_> = pair.filter_map(|other| other.time("sent_at")).collect();
                let Some(times) = times.rchunks_exact(max as usize + 1).next() else { continue };
                let span = times.iter().map(|time| time.since(times[0])).max().unwrap_or_default();
                let sent = times.len();
                ensure!(
                    span >= Duration::from_secs(seconds),
                    "{from} sent {to} {sent} messages in {span:?}"
                );
            }
        }
    }
    Ok(())
}

fn spawns_stay_capped(state: &CommitState<'_>) -> Verdict {
    let is_working = |session: &Value| {
        let says_so = session["place"]["status"]["state"] == "working";
        session["state"] == "starting" || session["state"] == "open" && says_so
    };
    // A session may go back to work of its own accord, even just after a spawn in the same commit.
    let resumed = |session: &Value| {
        let mut updated = state.commit.updated("sessions");
        updated.any(|(before, after)| after["id"] == session["id"] && !is_working(before))
    };
    for lead in state.commit.inserted("sessions").filter_map(creator) {
        let counts = |row: &&Value| creator(row) == Some(lead) && is_working(row) && !resumed(row);
        let working = state.table("sessions").filter(counts).count();
        ensure!(working <= state.limits.working_spawns, "{lead} has {working} sessions at work");
    }
    Ok(())
}

fn a_grant_is_used_once(state: &CommitState<'_>) -> Verdict {
    let is_join = |event: &&Value| event["type"] == "session.joined";
    for session in state.commit.inserted("events").filter(is_join).map(|event| &event["session_id"])
    {
        let joins = state.table("events").filter(is_join).filter(|e| e["session_id"] == *session);
        ensure!(joins.count() == 1, "{session} was joined again");
    }
    Ok(())
}

fn spawning_waits_for_approval(state: &CommitState<'_>) -> Verdict {
    let leads = state.commit.inserted("sessions").filter_map(creator);
    for lead in leads.filter(|_| state.limits.approvals).filter_map(|id| state.row("sessions", id))
    {
        let permits = lead["place"]["permits"].as_array();
        let allowed = permits.is_some_and(|permits| permits.iter().any(|permit| permit == "spawn"));
        ensure!(allowed || lead["kind"] == "human", "{} spawned unapproved", lead.text("id"));
    }
    Ok(())
}

fn an_approval_has_a_session(state: &CommitState<'_>) -> Verdict {
    for session in state.commit.inserted("approvals").map(|row| row["approval"].text("session_id"))
    {
        ensure!(
            state.row("sessions", session).is_some(),
            "{session} awaits approval, and does not exist"
        );
    }
    Ok(())
}
