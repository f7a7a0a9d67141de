//! Claims.

use serde_json::Value;

use super::{Check::EachCommit, CommitState, Invariant, Verdict, ensure, jobs::is_handed_in};
use crate::{history::Text, model::overlap};

pub(super) const INVARIANTS: &[Invariant] = &[
    ("no_overlapping_exclusive_claims", EachCommit(no_overlapping_exclusive_claims)),
    ("claims_end_with_their_holder", EachCommit(claims_end_with_their_holder)),
];

fn no_overlapping_exclusive_claims(state: &CommitState<'_>) -> Verdict {
    for claim in state.commit.stored("claims") {
        for other in state.table("claims").filter(|other| other["session"] != claim["session"]) {
            let a = claim.text("resource");
            let b = other.text("resource");
            let shared = claim["mode"] == "shared" && other["mode"] == "shared";
            let first = claim.text("session");
            let second = other.text("session");
            ensure!(shared || !overlap(a, b), "{first} holds {a} while {second} holds {b}");
        }
    }
    Ok(())
}

/// Those of work that was handed in are its job's, and outlast its worker.
fn claims_end_with_their_holder(state: &CommitState<'_>) -> Verdict {
    let is_for_review = |claim: &&Value| state.job(claim.text("job")).is_some_and(is_handed_in);
    for claim in state.table("claims").filter(|claim| !is_for_review(claim)) {
        let holder = claim.text("session");
        let resource = claim.text("resource");
        let is_open = state.row("sessions", holder).is_some_and(|row| row["state"] != "closed");
        ensure!(is_open, "{holder} is closed, and still holds {resource}");
    }
    Ok(())
}
