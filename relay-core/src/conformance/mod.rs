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
#[error("broken guarantee {guarantee:?} ({guarantee}): {detail}\nThe usual mistake: {}", guarantee.usual_mistake())]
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
    ($($name:ident => $check:path { promise: $promise:literal, mistake: $mistake:literal, })*) => {
        /// Something that the engine relies on a store to do.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Guarantee {
            $(#[doc = concat!($promise, "\n\nThe usual mistake: ", $mistake)] $name,)*
        }

        impl Guarantee {
            fn usual_mistake(self) -> &'static str {
                match self { $(Self::$name => $mistake,)* }
            }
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
    RoundTrip => commits::round_trip {
        promise: "Heads, cells and bodies come back byte for byte.",
        mistake: "Storing bodies as `jsonb`, integers as floats, or names unquoted.",
    }
    SecondOpen => lifecycle::second_open {
        promise: "A store can be opened again while it is open, and each sees the other's commits.",
        mistake: "A file lock that refuses the second handle, or a cache that it does not share.",
    }
    DroppedTransaction => commits::dropped_transaction {
        promise: "A dropped transaction writes nothing and frees its lock.",
        mistake: "Creating the workspace in order to lock it, or leaking a connection.",
    }
    KeyOrder => scans::key_order {
        promise: "Text sorts by its UTF-8 bytes, and integers by value.",
        mistake: "A locale's collation, or UTF-16 order, in place of `COLLATE \"C\"`.",
    }
    ScanBounds => scans::bounds {
        promise: "A scan keeps to its prefix, bound, direction and limit.",
        mistake: "Comparing a bound column by column instead of as a tuple.",
    }
    Indexes => scans::indexes {
        promise: "Indexes follow every write, and leave out rows with a null.",
        mistake: "Leaving a replaced row's old entry, or indexing nulls.",
    }
    Isolation => commits::isolation {
        promise: "No read or write reaches another workspace.",
        mistake: "Keys joined without a separator, or ids compared without case.",
    }
    Purge => lifecycle::purge {
        promise: "A purge removes a workspace's head and all its rows, and no others.",
        mistake: "Leaving rows behind.",
    }
    AbsentRevision => lifecycle::absent_revision {
        promise: "Each purge gives absence a new revision.",
        mistake: "Going back to revision 0.",
    }
    Listing => lifecycle::listing {
        promise: "Workspaces are listed in pages, in the byte order of their ids.",
        mistake: "Paging that drops ties.",
    }
    DueTimers => lifecycle::due_timers {
        promise: "Workspaces with a timer are listed soonest first.",
        mistake: "Paging that drops ties, or keeping a timer that was cleared.",
    }
    StaleRevision => races::stale_revision {
        promise: "Of two commits made from one revision, at most one lands.",
        mistake: "A lock or a check that needs the head to exist.",
    }
    RacingCreation => races::racing_creation {
        promise: "Of several that create one workspace, exactly one does.",
        mistake: "A lock or a check that needs the head to exist.",
    }
    ConsistentLoads => commits::consistent_loads {
        promise: "A load sees its transaction's revision, or conflicts.",
        mistake: "Reading the latest rows instead of the transaction's.",
    }
    Snapshot => commits::snapshot {
        promise: "A snapshot keeps its revision, and holds up no writer.",
        mistake: "Reading the latest rows instead of the transaction's.",
    }
    Atomicity => races::atomicity {
        promise: "A commit lands whole or not at all, even if its future is dropped.",
        mistake: "Writing the head and the rows in separate steps.",
    }
    Changed => waking::changed {
        promise: "`changed` resolves after a commit by anyone, and does not spin.",
        mistake: "Hearing only this process's commits, or returning at once.",
    }
    Announced => waking::announced {
        promise: "A commit that is passed on is the one that followed, with its summary.",
        mistake: "Passing on a later commit than the next.",
    }
    Optimistic => races::optimistic {
        promise: "A transaction with no lock sees one revision, and commits only from that.",
        mistake: "Committing past a lock's holder.",
    }
    Reopening => lifecycle::reopening {
        promise: "What was committed is there when the store is opened again.",
        mistake: "Keeping the revision of absence in memory.",
    }
    SchemaGrowth => lifecycle::schema_growth {
        promise: "`prepare` adds tables, columns and indexes, loses nothing and is safe to race.",
        mistake: "Leaving out a new column or its nulls, or purging only known tables.",
    }
    NewIndex => lifecycle::new_index {
        promise: "`prepare` fills a new index from the rows that every workspace already has.",
        mistake: "Creating the index empty, or filling it for one workspace or one page of rows.",
    }
    NewerFormat => lifecycle::newer_format {
        promise: "A store in a newer format is refused and left as it is.",
        mistake: "Not recording the format.",
    }
    Model => model::compare {
        promise: "Random commits and reads agree with a reference model.",
        mistake: "Anything that no other check names. It tries 300 seeded commits.",
    }
}
