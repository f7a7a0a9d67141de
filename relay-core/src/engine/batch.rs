//! A batch: calls decided in order over one view, and committed together.
//!
//! No answer leaves before the state that it saw is committed, not even a read or a refusal.

use std::sync::Arc;

use relay_protocol::{Error, ErrorCode};

use super::{
    Engine,
    doubt::{self, Doubt, Verdict},
    lane::{Answer, Lane, Seen},
    lock, rebuild,
};
use crate::{
    port::{Access, Changes, CommitError, Head, Revision, StoreError, Transaction},
    records::HeadRecord,
    rules::{self, Call, Stir, Tx},
    view::{Cache, View},
};

pub(super) struct Job {
    pub ticket: u64,
    pub call: Option<Call>,
}

pub(super) struct Finished {
    pub answers: Vec<(u64, Answer)>,
    /// Jobs that did not fit this commit, and go first in the next batch.
    pub deferred: Vec<Job>,
}

/// What a lane knows about its workspace at one revision.
pub(super) struct Memory {
    revision: Revision,
    head: Option<Head>,
    record: HeadRecord,
    cache: Cache,
}

/// Why an attempt has no answers.
pub(super) enum Setback {
    /// It has nothing to show for itself, and may be made again.
    Retry,
    /// It began by reading, and has something to write.
    MustWrite,
    Failed(Error),
}

impl From<StoreError> for Setback {
    fn from(error: StoreError) -> Self {
        if error == StoreError::Conflict { Self::Retry } else { Self::Failed(error.into()) }
    }
}

pub(super) async fn run(engine: Arc<Engine>, lane: Arc<Lane>, mut jobs: Vec<Job>) -> Finished {
    let writes = |job: &Job| job.call.as_ref().is_some_and(|call| call.access == Access::Write);
    let mut access = if jobs.iter().any(writes) { Access::Write } else { Access::Read };
    let mut error = Error::from(StoreError::Conflict);
    for _ in 0..engine.host.limits.attempts.max(2) {
        match attempt(&engine, &lane, &jobs, access).await {
            Ok(answers) => {
                let deferred = jobs.split_off(answers.len());
                let answers = jobs.iter().map(|job| job.ticket).zip(answers).collect();
                return Finished { answers, deferred };
            }
            Err(Setback::Retry) => tracing::debug!(workspace = %lane.workspace, "deciding again"),
            Err(Setback::MustWrite) => access = Access::Write,
            Err(Setback::Failed(cause)) => {
                error = cause;
                break;
            }
        }
    }
    let answers = jobs.iter().map(|job| (job.ticket, Err(error.clone()))).collect();
    Finished { answers, deferred: Vec::new() }
}

/// Answers the first few jobs: usually all, and none while timers or a rebuild fill the commit.
async fn attempt(
    engine: &Engine,
    lane: &Lane,
    jobs: &[Job],
    access: Access,
) -> Result<Vec<Answer>, Setback> {
    engine.prepare().await?;
    // An earlier batch's commit must land, or never land, before anything is decided after it.
    doubt::settle(engine, lane).await?;

    let mut store = engine.store.begin(&lane.workspace, access).await?;
    let mut memory = recall(engine, lane, &*store)?;
    if memory.record.rebuild.is_some() {
        return rebuild::attend(engine, lane, store, memory.record, access)
            .await
            .map(|()| Vec::new());
    }
    let view = View::new(&mut *store, &mut memory.cache);
    let mut tx = Tx::new(view, memory.record.ledger.clone(), &engine.host);
    catch_up(lane, &mut tx, memory.revision).await?;

    let answers = decide(&mut tx, jobs).await?;
    let Tx { view, ledger, stir, purged, .. } = tx;
    let unchanged = view.savepoint() == 0 && ledger == memory.record.ledger && !purged;
    if unchanged || access != Access::Write {
        drop(view);
        remember(lane, memory);
        return if unchanged { Ok(answers) } else { Err(Setback::MustWrite) };
    }

    let revision = engine.new_revision();
    let doubt = Doubt::new(memory.revision, revision, &memory.record, purged);
    let changes = if purged {
        drop(view);
        memory.record = HeadRecord::decode(None, revision, engine.format)?;
        (memory.head, memory.cache) = (None, Cache::new(engine.host.limits.cache_bytes));
        Changes::Purge { revision }
    } else {
        let writes = view.into_writes().map_err(Setback::Failed)?;
        memory.record.ledger = ledger;
        memory.record.marks.record(engine.id(), revision);
        let head = memory.record.encode()?;
        memory.head = Some(head.clone());
        Changes::Update { revision, head, writes }
    };
    memory.revision = revision;
    commit(engine, lane, store, changes, doubt).await?;
    note_seen(lane, revision, &memory.record.ledger);
    remember(lane, memory);
    lane.sleepers.ring(&stir);
    Ok(answers)
}

async fn decide(tx: &mut Tx<'_>, jobs: &[Job]) -> Result<Vec<Answer>, Setback> {
    let settled = rules::settle_due(tx).await;
    tx.view.check()?;
    let mut answers = Vec::with_capacity(jobs.len());
    if !settled.map_err(Setback::Failed)? {
        return Ok(answers);
    }
    if jobs.len() > 1 {
        let reads = jobs.iter().filter_map(|job| job.call.as_ref()?.first_read()).collect();
        tx.view.prefetch(reads).await.or_else(|_| tx.view.check())?;
    }
    for job in jobs {
        answers.push(match &job.call {
            Some(call) => call.decide(tx).await.map(Some),
            None => Ok(None),
        });
        tx.view.check()?;
        if tx.purged {
            break;
        }
    }
    Ok(answers)
}

pub(super) async fn commit(
    engine: &Engine,
    lane: &Lane,
    store: Box<dyn Transaction>,
    changes: Changes,
    doubt: Doubt,
) -> Result<(), Setback> {
    *lock(&lane.doubt) = Some(doubt);
    let outcome = match store.commit(changes).await {
        Ok(()) => Ok(()),
        Err(CommitError::Conflict) => Err(Setback::Retry),
        Err(CommitError::NotApplied(cause)) => Err(cause.into()),
        Err(CommitError::Unknown(cause)) => {
            tracing::warn!(workspace = %lane.workspace, %cause, "a commit's reply was lost");
            return match doubt::settle(engine, lane).await {
                Ok(Verdict::Landed) => Ok(()),
                Ok(Verdict::NeverLands) => Err(Setback::Retry),
                Ok(Verdict::Unknowable) | Err(_) => Err(Setback::Failed(Error::new(
                    ErrorCode::OutcomeUnknown,
                    format!("{cause}; it may have been stored, so retry with the same request_id"),
                ))),
            };
        }
    };
    *lock(&lane.doubt) = None;
    outcome
}

/// What the lane knows, if the workspace is still as it left it, or else a fresh start.
fn recall(engine: &Engine, lane: &Lane, store: &dyn Transaction) -> Result<Memory, StoreError> {
    let (revision, head) = (store.revision(), store.head());
    let current = |memory: &Memory| memory.revision == revision && memory.head.as_ref() == head;
    if let Some(memory) = lock(&lane.memory).take().filter(current) {
        return Ok(memory);
    }
    let (record, cache) = (
        HeadRecord::decode(head, revision, engine.format)?,
        Cache::new(engine.host.limits.cache_bytes),
    );
    Ok(Memory { revision, head: head.cloned(), record, cache })
}

fn remember(lane: &Lane, mut memory: Memory) {
    memory.cache.trim();
    *lock(&lane.memory) = Some(memory);
}

/// Wakes the sleepers whom other engines' commits have concerned since this lane last looked.
async fn catch_up(lane: &Lane, tx: &mut Tx<'_>, revision: Revision) -> Result<(), Setback> {
    let seen = lane.seen();
    if seen.is_some_and(|seen| seen.revision == revision) {
        return Ok(());
    }
    if !lane.sleepers.is_empty() {
        let stir = Stir::since(tx, seen.map_or(0, |seen| seen.last_event)).await;
        tx.view.check()?;
        lane.sleepers.ring(&stir.map_err(Setback::Failed)?);
    }
    note_seen(lane, revision, &tx.ledger);
    Ok(())
}

fn note_seen(lane: &Lane, revision: Revision, ledger: &crate::records::Ledger) {
    let (last_event, next_timer) = (ledger.last_event, ledger.next_timer);
    *lock(&lane.seen) = Some(Seen { revision, last_event, next_timer });
}
