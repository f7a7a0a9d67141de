//! Wakes, each of which costs a model's turn.

use std::collections::{BTreeMap, BTreeSet};

use relay_core::{EffectOutcome, EventKind};

use super::{
    Check::{EachCommit, Whole},
    CommitState, Finding, Invariant, Verdict, ensure,
};
use crate::history::{History, Text};

pub(super) const INVARIANTS: &[Invariant] = &[
    ("one_wake_at_a_time", EachCommit(one_wake_at_a_time)),
    ("an_effect_is_leased_once", EachCommit(an_effect_is_leased_once)),
    ("an_unknown_wake_is_never_repeated", Whole(an_unknown_wake_is_never_repeated)),
];

fn one_wake_at_a_time(state: &CommitState<'_>) -> Verdict {
    let mut sessions = BTreeSet::new();
    for wake in state.table("effects").filter(|effect| effect["kind"] == "wake") {
        let session = wake.text("session");
        ensure!(sessions.insert(session), "{session} has two wakes out");
    }
    Ok(())
}

fn an_effect_is_leased_once(state: &CommitState<'_>) -> Verdict {
    for (before, after) in state.commit.updated("effects") {
        let kept = before["lease"].is_null() || before["lease"] == after["lease"];
        ensure!(kept, "{} was given out twice", after.text("id"));
    }
    Ok(())
}

/// Unless a wake certainly failed, the next one needs a message that came after it.
fn an_unknown_wake_is_never_repeated(history: &History) -> Finding {
    // For each session, its newest message, and what that was when a host last took a wake.
    let mut newest = BTreeMap::new();
    let mut covered = BTreeMap::new();
    for commit in &history.commits {
        for event in &commit.events {
            if let EventKind::EffectEnded {
                session_id, outcome: Some(EffectOutcome::Failed), ..
            } = &event.kind
            {
                covered.remove(session_id.as_str());
            }
        }
        let before = commit.changed("effects").next().map(|_| newest.clone()).unwrap_or_default();
        newest.extend(
            commit.inserted("receipts").map(|row| (row.text("session"), row.number("seq"))),
        );
        for change in commit.changed("effects") {
            let was_free = change.before.as_ref().is_none_or(|effect| effect["lease"].is_null());
            let is_taken = |effect: &&serde_json::Value| {
                was_free && effect["kind"] == "wake" && !effect["lease"].is_null()
            };
            let Some(wake) = change.after.as_deref().filter(is_taken) else { continue };
            let session = wake.text("session");
            let last = covered.insert(session, before.get(session).copied()).flatten();
            ensure!(
                newest.get(session).copied() > last,
                at commit.moment,
                "{session} was woken again, with no new message"
            );
        }
    }
    Ok(())
}
