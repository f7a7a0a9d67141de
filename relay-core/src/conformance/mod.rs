//! The suite that proves a storage adapter: one call, and no runtime.
//!
//! ```
//! use relay_core::conformance;
//! use relay_store_memory::MemoryStore;
//!
//! conformance::run(|| {
//!     // Make somewhere empty, such as a new file or schema, and say how to open it.
//!     let store = MemoryStore::new();
//!     move || store.clone()
//! })?;
//! # Ok::<(), conformance::Failure>(())
//! ```
//!
//! The suite opens each place several times at once, as several processes would. Some databases let
//! a file be opened only once. For those, keep one handle for each path, and give out clones:
//!
//! ```
//! use std::{collections::BTreeMap, sync::Mutex};
//!
//! use relay_core::conformance;
//! # use relay_store_memory::MemoryStore as OneHandleStore;
//! # fn open_exclusively(_: &str) -> OneHandleStore { OneHandleStore::new() }
//!
//! fn open(path: &str) -> OneHandleStore {
//!     static OPEN: Mutex<BTreeMap<String, OneHandleStore>> = Mutex::new(BTreeMap::new());
//!     let mut open = OPEN.lock().unwrap();
//!     open.entry(path.to_owned()).or_insert_with(|| open_exclusively(path)).clone()
//! }
//!
//! let mut places = 0;
//! conformance::run(|| {
//!     places += 1;
//!     let path = format!("place-{places}");
//!     move || open(&path)
//! })?;
//! # Ok::<(), conformance::Failure>(())
//! ```
#![allow(clippy::disallowed_methods, reason = "the suite drives real stores in real time")]

mod commits;
mod lifecycle;
mod model;
mod races;
mod scans;
mod subject;
mod tables;
mod waking;

use std::{
    fmt,
    sync::{Arc, mpsc},
    thread,
    time::Duration,
};

use self::subject::{Outcome, Subject};
use crate::port::Store;

/// Checks every [`Guarantee`], simplest first, and stops at the first that is broken.
///
/// `fresh` is called once for each. It makes an empty place to store things, and returns a function
/// that opens a store there, as another process would, each time that it is called.
///
/// A check that panics, or that takes more than two minutes, fails.
pub fn run<S, Open>(fresh: impl FnMut() -> Open) -> Result<(), Failure>
where
    S: Store,
    Open: Fn() -> S + Send + Sync + 'static,
{
    run_within(Duration::from_secs(120), fresh)
}

/// Like [`run`], with another limit on the time that each check may take.
pub fn run_within<S, Open>(limit: Duration, mut fresh: impl FnMut() -> Open) -> Result<(), Failure>
where
    S: Store,
    Open: Fn() -> S + Send + Sync + 'static,
{
    for &(guarantee, check) in CHECKS {
        let open = fresh();
        let (report, outcome) = mpsc::channel();
        // A thread of its own, so that an adapter that hangs is reported rather than awaited.
        let checker = thread::spawn(move || {
            let outcome = Subject::new(move || Arc::new(open())).and_then(|it| check(&it));
            let _ = report.send(outcome);
        });
        let detail = match outcome.recv_timeout(limit) {
            Ok(Ok(())) => continue,
            Ok(Err(broken)) => broken.0,
            Err(mpsc::RecvTimeoutError::Timeout) => format!("still waiting after {limit:?}"),
            Err(mpsc::RecvTimeoutError::Disconnected) => {
                checker.join().err().map(|panic| subject::describe(&*panic)).unwrap_or_default()
            }
        };
        return Err(Failure { guarantee, detail });
    }
    Ok(())
}

/// A guarantee that an adapter broke. `Debug` prints the same sentence as `Display`, so `unwrap`
/// gives a readable test failure.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("broken guarantee {guarantee:?} ({guarantee}): {detail}")]
#[non_exhaustive]
pub struct Failure {
    /// What was promised.
    pub guarantee: Guarantee,
    /// What happened instead.
    pub detail: String,
}

impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

type Check = fn(&Subject) -> Outcome;

/// States each promise once, for the docs and for the failure's text.
macro_rules! guarantees {
    ($($name:ident: $promise:literal => $check:path,)*) => {
        /// Something that the engine relies on a store to do.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Guarantee {
            $(#[doc = $promise] $name,)*
        }

        impl fmt::Display for Guarantee {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self { $(Self::$name => $promise,)* })
            }
        }

        const CHECKS: &[(Guarantee, Check)] = &[$((Guarantee::$name, $check),)*];
    };
}

guarantees! {
    RoundTrip: "Heads, cells and bodies come back byte for byte." => commits::round_trip,
    SecondOpen: "A store can be opened again while it is open, and each sees the other's commits."
        => lifecycle::second_open,
    DroppedTransaction: "A dropped transaction writes nothing and frees its lock."
        => commits::dropped_transaction,
    KeyOrder: "Text sorts by its UTF-8 bytes, and integers by value." => scans::key_order,
    ScanBounds: "A scan keeps to its prefix, bound, direction and limit." => scans::bounds,
    Indexes: "Indexes follow every write, and leave out rows with a null." => scans::indexes,
    Isolation: "No read or write reaches another workspace." => commits::isolation,
    Purge: "A purge removes a workspace's head and all its rows, and no others."
        => lifecycle::purge,
    AbsentRevision: "Each purge gives absence a new revision." => lifecycle::absent_revision,
    Listing: "Workspaces are listed in pages, in the byte order of their ids."
        => lifecycle::listing,
    DueTimers: "Workspaces with a timer are listed soonest first." => lifecycle::due_timers,
    StaleRevision: "Of two commits made from one revision, at most one lands."
        => races::stale_revision,
    RacingCreation: "Of several that create one workspace, exactly one does."
        => races::racing_creation,
    ConsistentLoads: "A load sees its transaction's revision, or conflicts."
        => commits::consistent_loads,
    Snapshot: "A snapshot keeps its revision, and holds up no writer." => commits::snapshot,
    Atomicity: "A commit lands whole or not at all, even if its future is dropped."
        => races::atomicity,
    Changed: "`changed` resolves after a commit by anyone, and does not spin." => waking::changed,
    Announced: "A commit that is passed on is the one that followed, with its summary."
        => waking::announced,
    Optimistic: "A transaction with no lock sees one revision, and commits only from that."
        => races::optimistic,
    Reopening: "What was committed is there when the store is opened again."
        => lifecycle::reopening,

    SchemaGrowth: "`prepare` adds tables, columns and indexes, loses nothing and is safe to race."
        => lifecycle::schema_growth,
    NewIndex: "`prepare` fills a new index from the rows that every workspace already has."
        => lifecycle::new_index,
    NewerFormat: "A store in a newer format is refused and left as it is."
        => lifecycle::newer_format,
    Model: "Random commits and reads agree with a reference model." => model::compare,
}
