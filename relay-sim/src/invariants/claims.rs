//! Claims.

use super::{Check::EachCommit, Invariant, Scene, Verdict, ensure};
use crate::{history::Text, model::overlap};

pub(super) const INVARIANTS: &[Invariant] = &[
    ("no_overlapping_exclusive_claims", EachCommit(no_overlapping_exclusive_claims)),
    ("claims_end_with_their_holder", EachCommit(claims_end_with_their_holder)),
];

fn no_overlapping_exclusive_claims(scene: &Scene<'_>) -> Verdict {
    for claim in scene.commit.changed("claims").filter_map(|change| change.after.as_deref()) {
        for other in scene.table("claims").filter(|other| other["session"] != claim["session"]) {
            let (a, b) = (claim.text("resource"), other.text("resource"));
            let shared = claim["mode"] == "shared" && other["mode"] == "shared";
            let (first, second) = (claim.text("session"), other.text("session"));
            ensure!(shared || !overlap(a, b), "{first} holds {a} while {second} holds {b}");
        }
    }
    Ok(())
}

fn claims_end_with_their_holder(scene: &Scene<'_>) -> Verdict {
    for claim in scene.table("claims") {
        let (holder, resource) = (claim.text("session"), claim.text("resource"));
        let is_open = scene.row("sessions", holder).is_some_and(|row| row["state"] != "closed");
        ensure!(is_open, "{holder} is closed, and still holds {resource}");
    }
    Ok(())
}
