//! Trees, spawned sessions and approvals.

use serde_json::Value;

use super::{Check::EachCommit, Invariant, Scene, Verdict, ensure};
use crate::history::Text;

pub(super) const INVARIANTS: &[Invariant] = &[
    ("trees_have_no_cycle", EachCommit(trees_have_no_cycle)),
    ("spawns_stay_capped", EachCommit(spawns_stay_capped)),
    ("a_grant_is_used_once", EachCommit(a_grant_is_used_once)),
    ("spawning_waits_for_approval", EachCommit(spawning_waits_for_approval)),
    ("an_approval_has_a_session", EachCommit(an_approval_has_a_session)),
];

fn creator(session: &Value) -> Option<&str> {
    session["place"]["spawn"]["creator"].as_str()
}

fn trees_have_no_cycle(scene: &Scene<'_>) -> Verdict {
    let parent = |session: &&Value| scene.row("sessions", session["place"]["parent"].as_str()?);
    for session in scene.commit.changed("sessions").filter_map(|change| change.after.as_deref()) {
        let most = scene.limits.tree_depth;
        let depth = std::iter::successors(Some(session), parent).take(most + 1).count();
        ensure!(depth <= most, "{} is in a cycle, or too deep", session.text("id"));
    }
    Ok(())
}

fn spawns_stay_capped(scene: &Scene<'_>) -> Verdict {
    let is_working = |session: &Value| {
        let says_so = session["place"]["status"]["state"] == "working";
        session["state"] == "starting" || session["state"] == "open" && says_so
    };
    // A session may go back to work of its own accord, even just after a spawn in the same commit.
    let resumed = |session: &Value| {
        let mut updated = scene.commit.updated("sessions");
        updated.any(|(before, after)| after["id"] == session["id"] && !is_working(before))
    };
    for lead in scene.commit.inserted("sessions").filter_map(creator) {
        let counts = |row: &&Value| creator(row) == Some(lead) && is_working(row) && !resumed(row);
        let working = scene.table("sessions").filter(counts).count();
        ensure!(working <= scene.limits.working_spawns, "{lead} has {working} sessions at work");
    }
    Ok(())
}

fn a_grant_is_used_once(scene: &Scene<'_>) -> Verdict {
    let is_join = |event: &&Value| event["type"] == "session.joined";
    for session in scene.commit.inserted("events").filter(is_join).map(|event| &event["session_id"])
    {
        let joins = scene.table("events").filter(is_join).filter(|e| e["session_id"] == *session);
        ensure!(joins.count() == 1, "{session} was joined again");
    }
    Ok(())
}

fn spawning_waits_for_approval(scene: &Scene<'_>) -> Verdict {
    let leads = scene.commit.inserted("sessions").filter_map(creator);
    for lead in leads.filter(|_| scene.limits.approvals).filter_map(|id| scene.row("sessions", id))
    {
        let permits = lead["place"]["permits"].as_array();
        let allowed = permits.is_some_and(|permits| permits.iter().any(|permit| permit == "spawn"));
        ensure!(allowed || lead["kind"] == "human", "{} spawned unapproved", lead.text("id"));
    }
    Ok(())
}

fn an_approval_has_a_session(scene: &Scene<'_>) -> Verdict {
    for session in scene.commit.inserted("approvals").map(|row| row["approval"].text("session_id"))
    {
        ensure!(
            scene.row("sessions", session).is_some(),
            "{session} awaits approval, and does not exist"
        );
    }
    Ok(())
}
