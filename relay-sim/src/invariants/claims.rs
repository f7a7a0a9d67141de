//! Claims.

use super::{Check::EachCommit, CommitState, Invariant, Verdict, ensure};
use crate::{history::Text, model::overlap};

pub(super) const INVARIANTS: &[Invariant] = &[
    ("no_overlapping_exclusive_claims", EachCommit(no_overlapping_exclusive_claims)),
    ("claims_end_with_their_holder", EachCommit(claims_end_with_their_holder)),
];

fn no_overlapping_exclusive_claims(state: &CommitState<'_>) -> Verdict {
    for claim in state.commit.changed("claims").filter_map(|change| change.after.as_deref()) {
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

fn claims_end_with_their_holder(state: &CommitState<'_>) -> Verdict {
    for claim in state.table("claims") {
        let holder = claim.text("session");
        let resource = claim.text("resource");
        let is_open = state.row("sessions", holder).is_some_and(|row| row["state"] != "closed");
        ensure!(is_open, "{holder} is closed, and still holds {resource}");
    }
    Ok(())
}
