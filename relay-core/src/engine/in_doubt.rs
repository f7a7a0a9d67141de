//! Finding out what became of a commit whose reply was lost.
//!
//! Each commit has a random revision, and the head lists the latest commit of each of the last 32
//! engines. When a commit's reply is lost, or its future is dropped, the engine looks:
//!
//! | It finds | It concludes |
//! |---|---|
//! | The revision that the commit started from | It could still land. A barrier is committed, so that it cannot, and the calls are decided again. |
//! | The commit's own revision, or its mark in the head | It landed. Once the store says that it is safe, the held replies are released. |
//! | Another revision, and no mark | It never will land. The calls are decided again. |
//! | The mark pushed out, the workspace purged, or the store down | `outcome_unknown`. The caller retries with the same request id. |

use super::{Engine, lane::Lane, lock};
use crate::{
    format::HeadRecord,
    port::{Access, Changes, CommitError, Revision, StoreError, Transaction},
};

/// A commit that has been sent and not answered.
#[derive(Clone, Copy)]
pub(super) struct InDoubtCommit {
    /// The revision that it needs in order to land.
    base: Revision,
    /// The revision that it would make.
    revision: Revision,
    /// The life of the workspace that it belongs to, and its number in that life.
    origin: i64,
    number: u64,
    purges: bool,
    /// The latest barrier that was sent against it.
    barrier: Option<Revision>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum CommitFate {
    Landed,
    NeverLands,
    /// It can no longer land, but the evidence of whether it did is gone.
    Unknowable,
}

impl InDoubtCommit {
    pub(super) fn new(base: Revision, revision: Revision, head: &HeadRecord, purges: bool) -> Self {
        let origin = head.marks.origin;
        let number = head.marks.commits.saturating_add(1);
        Self { base, revision, origin, number, purges, barrier: None }
    }

    /// What the workspace says about the commit, or `None` while the commit could still land.
    fn judge(&self, store: &dyn Transaction, head: &HeadRecord) -> Option<CommitFate> {
        let same_life = store.head().is_some() && head.marks.origin == self.origin;
        Some(match store.revision() {
            revision if revision == self.base => return None,
            revision if revision == self.revision => CommitFate::Landed,
            revision if Some(revision) == self.barrier => CommitFate::NeverLands,
            _ if same_life && self.purges => CommitFate::NeverLands,
            _ if same_life => match head.marks.landed(self.number, self.revision) {
                Some(true) => CommitFate::Landed,
                Some(false) => CommitFate::NeverLands,
                None => CommitFate::Unknowable,
            },
            // It was created from the very absence that our purge made.
            _ if head.marks.origin == self.revision.0 => CommitFate::Landed,
            _ => CommitFate::Unknowable,
        })
    }
}

/// Settles the lane's doubt, if it has one. After an error the doubt remains for the next batch.
pub(super) async fn settle(engine: &Engine, lane: &Lane) -> Result<CommitFate, StoreError> {
    const ATTEMPTS: usize = 8;

    let Some(mut pending) = *lock(&lane.in_doubt) else { return Ok(CommitFate::NeverLands) };
    let mut failure = StoreError::Conflict;
    for _ in 0..ATTEMPTS {
        match examine(engine, lane, &mut pending).await {
            Ok(fate) => {
                *lock(&lane.in_doubt) = None;
                return Ok(fate);
            }
            Err(error @ (StoreError::Conflict | StoreError::Unavailable(_))) => failure = error,
            Err(error) => return Err(error),
        }
    }
    Err(failure)
}

async fn examine(
    engine: &Engine,
    lane: &Lane,
    pending: &mut InDoubtCommit,
) -> Result<CommitFate, StoreError> {
    let store = engine.begin(&lane.workspace, Access::Write).await?;
    let mut head = HeadRecord::decode(store.head(), store.revision(), engine.format)?;
    if let Some(fate) = pending.judge(&*store, &head) {
        if fate == CommitFate::Landed {
            store.confirm().await?;
        }
        return Ok(fate);
    }
    // Commit a barrier first, or the doubtful commit could land after we report that it failed.
    let revision = engine.new_revision();
    pending.barrier = Some(revision);
    let barrier = if store.head().is_some() {
        head.marks.record(engine.id(), revision);
        Changes::Update { revision, head: head.encode()?, writes: Vec::new() }
    } else {
        // Purging what is absent moves its revision and leaves no trace.
        Changes::Purge { revision }
    };
    match store.commit(barrier).await {
        Ok(()) => Ok(CommitFate::NeverLands),
        Err(CommitError::Conflict) => Err(StoreError::Conflict),
        Err(CommitError::NotApplied(cause) | CommitError::Unknown(cause)) => Err(cause),
    }
}
