//! The store under test, behind calls that block and that report what went wrong.

use std::{
    any::Any,
    fmt::Debug,
    sync::{
        Arc, Barrier,
        atomic::{AtomicI64, Ordering},
    },
    thread,
};

pub(super) use futures_lite::future::block_on as wait;

use super::tables::{ORDER, SCHEMA, USER};
use crate::port::{
    Access, Changes, CommitError, Head, Read, Revision, Row, Store, StoreError, Table, Transaction,
    WorkspaceId, Write,
};

/// What an adapter did instead of keeping its promise.
pub(super) struct Broken(pub(super) String);

impl<E: std::error::Error> From<E> for Broken {
    fn from(error: E) -> Self {
        Self(format!("an unexpected error: {error}"))
    }
}

pub(super) type Outcome<T = ()> = Result<T, Broken>;

type Open = dyn Fn() -> Arc<dyn Store> + Send + Sync;

pub(super) struct Subject {
    pub(super) store: Arc<dyn Store>,
    /// The workspace that most checks use.
    pub(super) main: WorkspaceId,
    open: Arc<Open>,
}

impl Subject {
    /// Opens the store without preparing it, which [`Self::ready`] does.
    pub(super) fn new(open: impl Fn() -> Arc<dyn Store> + Send + Sync + 'static) -> Outcome<Self> {
        Ok(Self { store: open(), main: WorkspaceId::new("main")?, open: Arc::new(open) })
    }

    pub(super) fn ready(&self) -> Outcome<&Self> {
        wait(self.store.prepare(&SCHEMA))?;
        Ok(self)
    }

    /// The same place, as another process would open it.
    pub(super) fn another(&self) -> Self {
        Self { store: (self.open)(), main: self.main.clone(), open: self.open.clone() }
    }

    pub(super) fn prepared_again(&self) -> Outcome<Self> {
        let other = self.another();
        other.ready()?;
        Ok(other)
    }

    /// The same store, with another workspace as the main one.
    pub(super) fn at(&self, workspace: &str) -> Outcome<Self> {
        let main = WorkspaceId::new(workspace)?;
        Ok(Self { store: self.store.clone(), main, open: self.open.clone() })
    }

    pub(super) fn begin(&self, access: Access) -> Outcome<Box<dyn Transaction>> {
        Ok(wait(self.store.begin(&self.main, access))?)
    }

    pub(super) fn revision(&self) -> Outcome<Revision> {
        Ok(self.begin(Access::Read)?.revision())
    }

    pub(super) fn head(&self) -> Outcome<Option<Head>> {
        Ok(self.begin(Access::Read)?.head().cloned())
    }

    /// Commits with no rival, and so may not conflict.
    pub(super) fn commit(&self, changes: Changes) -> Outcome<Revision> {
        let (Changes::Update { revision, .. } | Changes::Purge { revision }) = changes;
        wait(self.begin(Access::Write)?.commit(changes))?;
        Ok(revision)
    }

    pub(super) fn write(&self, writes: Vec<Write>) -> Outcome<Revision> {
        self.commit(update("{}", writes))
    }

    pub(super) fn purge(&self) -> Outcome<Revision> {
        self.commit(Changes::Purge { revision: new_revision() })
    }

    pub(super) fn load(&self, reads: &[Read]) -> Outcome<Vec<Vec<Row>>> {
        let answers = wait(self.begin(Access::Read)?.load(reads))?;
        same("the number of answers to a load", answers.len(), reads.len())?;
        Ok(answers)
    }

    pub(super) fn read(&self, read: Read) -> Outcome<Vec<Row>> {
        Ok(self.load(&[read])?.concat())
    }

    /// The body of every row, once for each index that it is in.
    pub(super) fn bodies(&self) -> Outcome<Vec<Arc<str>>> {
        Ok(bodies(self.load(&everything())?))
    }
}

/// Revisions are random in use, so these are spread over both signs and all 64 bits.
pub(super) fn new_revision() -> Revision {
    static NEXT: AtomicI64 = AtomicI64::new(1);
    Revision(NEXT.fetch_add(1, Ordering::Relaxed).wrapping_mul(0x61c8_8646_80b5_83eb))
}

pub(super) fn update(head: &str, writes: Vec<Write>) -> Changes {
    let head = Head { due_at: None, body: head.into() };
    Changes::Update { revision: new_revision(), head, writes }
}

pub(super) fn whole(table: &'static Table) -> Read {
    Read::scan(table, &table.key, Vec::new(), 10_000)
}

/// A scan of each index of each table.
pub(super) fn everything() -> Vec<Read> {
    let others = ORDER.indexes.iter().map(|index| Read::scan(&ORDER, index, Vec::new(), 10_000));
    others.chain([whole(&ORDER), whole(&USER)]).collect()
}

pub(super) fn bodies(answers: Vec<Vec<Row>>) -> Vec<Arc<str>> {
    answers.into_iter().flatten().map(|row| row.body).collect()
}

/// What [`Subject::bodies`] gives for a [`pair`](super::tables::pair).
pub(super) fn pair_bodies(body: &str) -> Vec<Arc<str>> {
    vec![body.into(); everything().len()]
}

/// Whether a commit landed. A conflict is the only other outcome that a healthy store may give.
pub(super) fn landed(outcome: Result<(), CommitError>) -> Outcome<bool> {
    match outcome {
        Err(CommitError::Conflict) => Ok(false),
        other => Ok(other.map(|()| true)?),
    }
}

pub(super) fn unless_conflict<T>(outcome: Result<T, StoreError>) -> Outcome<Option<T>> {
    match outcome {
        Err(StoreError::Conflict) => Ok(None),
        other => Ok(Some(other?)),
    }
}

pub(super) fn same<T: PartialEq + Debug>(what: &str, found: T, expected: T) -> Outcome {
    if found == expected {
        return Ok(());
    }
    let found = format!("{found:?}");
    let expected = format!("{expected:?}");
    // A long answer is shown from just before where it goes wrong.
    let agreed = found.chars().zip(expected.chars()).take_while(|(a, b)| a == b).count();
    let skipped = agreed.saturating_sub(120);
    let excerpt = |text: &str| -> String {
        let opening = if skipped > 0 { "…" } else { "" };
        opening.chars().chain(text.chars().skip(skipped).take(400)).collect()
    };
    Err(Broken(format!("{what}: found {}, expected {}", excerpt(&found), excerpt(&expected))))
}

pub(super) fn ensure(holds: bool, otherwise: &str) -> Outcome {
    if holds { Ok(()) } else { Err(Broken(otherwise.to_owned())) }
}

/// Runs `work` on `count` threads that start together.
pub(super) fn race<T: Send>(
    count: usize,
    work: impl Fn(usize) -> Outcome<T> + Sync,
) -> Outcome<Vec<T>> {
    let start = &Barrier::new(count);
    let work = &work;
    thread::scope(|scope| {
        let racer = |number| {
            scope.spawn(move || {
                start.wait();
                // An adapter may take another path for a blocking caller, so half of them are.
                match number % 2 {
                    0 => work(number),
                    _ => crate::port::block_on(async { work(number) }),
                }
            })
        };
        let racers: Vec<_> = (0..count).map(racer).collect();
        let ends: Vec<_> = racers.into_iter().map(thread::ScopedJoinHandle::join).collect();
        ends.into_iter().map(|end| end.map_err(|panic| Broken(describe(&*panic)))?).collect()
    })
}

pub(super) fn describe(panic: &(dyn Any + Send)) -> String {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    format!("a panic: {}", text.or(panic.downcast_ref().copied()).unwrap_or("with no message"))
}
