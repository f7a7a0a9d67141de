//! The memory store passes the adapter suite, and the suite catches each way of breaking it.
#![allow(clippy::unwrap_used, clippy::panic)]

mod flawed;

use std::time::Duration;

use relay_core::conformance::{self, Failure, Guarantee};
use relay_store_memory::MemoryStore;

use crate::flawed::{Flaw, Flawed};

#[test]
fn it_passes_the_adapter_suite() {
    conformance::run(|| {
        let store = MemoryStore::new();
        move || store.clone()
    })
    .unwrap();
}

fn run(flaw: Flaw, limit: Duration) -> Result<(), Failure> {
    conformance::run_within(limit, || {
        let inner = MemoryStore::new();
        move || Flawed { inner: inner.clone(), flaw }
    })
}

#[test]
fn the_suite_names_the_guarantee_that_each_flaw_breaks() {
    let expected = [
        (Flaw::TrimsBodies, Guarantee::RoundTrip),
        (Flaw::CreatesOnBegin, Guarantee::DroppedTransaction),
        (Flaw::SortsAsUtf16, Guarantee::KeyOrder),
        (Flaw::IgnoresLaterBoundColumns, Guarantee::ScanBounds),
        (Flaw::FoldsWorkspaceCase, Guarantee::Isolation),
        (Flaw::PurgesNothing, Guarantee::Purge),
        (Flaw::ForgetsPurges, Guarantee::AbsentRevision),
        (Flaw::ListsOnePage, Guarantee::Listing),
        (Flaw::KeepsOldTimers, Guarantee::DueTimers),
        (Flaw::LastWriterWins, Guarantee::StaleRevision),
        (Flaw::LastCreatorWins, Guarantee::RacingCreation),
        (Flaw::ReadsLatest, Guarantee::ConsistentLoads),
        (Flaw::HasNoSnapshots, Guarantee::Snapshot),
        (Flaw::CommitsInTwoSteps, Guarantee::Atomicity),
        (Flaw::Spins, Guarantee::Changed),
        (Flaw::NeverAlters, Guarantee::SchemaGrowth),
        (Flaw::IgnoresFormat, Guarantee::NewerFormat),
    ];
    for (flaw, guarantee) in expected {
        let failure = run(flaw, Duration::from_secs(120)).expect_err(&format!("{flaw:?}"));
        assert_eq!(failure.guarantee, guarantee, "{flaw:?}: {failure}");
        assert!(failure.to_string().contains(&format!("{guarantee:?} ({guarantee})")));
    }
}

#[test]
fn a_failure_names_the_usual_mistake() {
    let failure = run(Flaw::SortsAsUtf16, Duration::from_secs(120)).unwrap_err();
    assert!(failure.to_string().contains("UTF-16 order"), "{failure}");
}

#[test]
fn an_adapter_that_hangs_or_panics_fails_instead_of_stopping_the_suite() {
    let hung = run(Flaw::Hangs, Duration::from_millis(50)).unwrap_err();
    assert_eq!(hung.detail, "still waiting after 50ms");
    let panicked = run(Flaw::Panics, Duration::from_secs(120)).unwrap_err();
    assert_eq!(panicked.detail, "a panic: not written yet");
}

#[test]
fn an_adapter_that_never_wakes_a_waiter_is_caught() {
    let failure = run(Flaw::NeverWakes, Duration::from_secs(15)).unwrap_err();
    assert_eq!(failure.guarantee, Guarantee::Changed, "{failure}");
}
