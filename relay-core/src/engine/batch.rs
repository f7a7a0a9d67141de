//! A batch: calls decided in order over one view, and committed together.
//!
//! No answer leaves before the state that it saw is committed, not even a read or a refusal.

use std::sync::Arc;

use relay_protocol::{Error, ErrorCode};

use super::{
    Engine,
    doubt::{self, CommitFate, Doubt},
    lane::{Answer, Lane, Seen},
    lock, rebuild,
};
use crate::{
    port::{Access, Changes, CommitError, Head, Revision, StoreError, Transaction},
    records::{HeadRecord, HeadState},
    rules::{self, Call, Tx},
    view::{Cache, View},
};

pub(super) struct QueuedCall {
    pub ticket: u64,
    pub call: Option<Call>,
}

pub(super) struct Finished {
    pub answers: Vec<(u64, Answer)>,
    /// Calls that did not fit this commit, and go first in the next batch.
    pub deferred: Vec<QueuedCall>,
}

/// What a lane knows about its workspace at one revision.
pub(super) struct CachedState {
    revision: Revision,
    head: Option<Head>,
    record: HeadRecord,
    cache: Cache,
}

/// Why an attempt has no answers.
pub(super) enum AttemptError {
    /// It has nothing to show for itself, and may be made again.
    Retry,
    /// It began by reading, and has something to write.
    MustWrite,
    Failed(Error),
}

impl From<StoreError> for AttemptError {
    fn from(error: StoreError) -> Self {
        if error == StoreError::Conflict { Self::Retry } else { Self::Failed(error.into()) }
    }
}

pub(super) async fn run(
    engine: Arc<Engine>,
    lane: Arc<Lane>,
    mut calls: Vec<QueuedCall>,
) -> Finished {
    let writes =
        |queued: &QueuedCall| queued.call.as_ref().is_some_and(|call| call.access == Access::Write);
    let mut access = if calls.iter().any(writes) { Access::Write } else { Access::Read };
    let mut error = Error::from(StoreError::Conflict);
    for _ in 0..engine.host.limits.attempts.max(2) {
        match attempt(&engine, &lane, &calls, access).await {
            Ok(answers) => {
                let deferred = calls.split_off(answers.len());
                let answers = calls.iter().map(|queued| queued.ticket).zip(answers).collect();
                return Finished { answers, deferred };
            }
            Err(AttemptError::Retry) => {
                tracing::debug!(workspace = %lane.workspace, "deciding again");
            }
            Err(AttemptError::MustWrite) => access = Access::Write,
            Err(AttemptError::Failed(cause)) => {
                error = cause;
                break;
            }
        }
    }
    let answers = calls.iter().map(|queued| (queued.ticket, Err(error.clone()))).collect();
    Finished { answers, deferred: Vec::new() }
}

/// Answers the first few calls: usually all, and none while timers or a rebuild fill the commit.
async fn attempt(
    engine: &Engine,
    lane: &Lane,
    calls: &[QueuedCall],
    access: Access,
) -> Result<Vec<Answer>, AttemptError> {
    engine.prepare().await?;
    // An earlier batch's commit must land, or never land, before anything is decided after it.
    doubt::settle(engine, lane).await?;

    let mut store = engine.store.begin(&lane.workspace, access).await?;
    let mut cached = take_cached(engine, lane, &*store)?;
    if cached.record.rebuild.is_some() {
        return rebuild::advance(engine, lane, store, cached.record, access)
            .await
            .map(|()| Vec::new());
    }
    let view = View::new(&mut *store, &mut cached.cache);
    let mut tx = Tx::new(view, cached.record.state.clone(), &engine.host);
    catch_up(lane, &mut tx, cached.revision).await?;

    let answers = decide(&mut tx, calls).await?;
    let Tx { view, head: state, wake_set, purged, .. } = tx;
    let unchanged = view.savepoint() == 0 && state == cached.record.state && !purged;
    if unchanged || access != Access::Write {
        drop(view);
        keep_cached(lane, cached);
        return if unchanged { Ok(answers) } else { Err(AttemptError::MustWrite) };
    }

    let revision = engine.new_revision();
    let doubt = Doubt::new(cached.revision, revision, &cached.record, purged);
    let changes = if purged {
        drop(view);
        cached.record = HeadRecord::decode(None, revision, engine.format)?;
        cached.head = None;
        cached.cache = Cache::new(engine.host.limits.cache_bytes);
        Changes::Purge { revision }
    } else {
        let writes = view.into_writes().map_err(AttemptError::Failed)?;
        cached.record.state = state;
        cached.record.marks.record(engine.id(), revision);
        let head = cached.record.encode()?;
        cached.head = Some(head.clone());
        Changes::Update { revision, head, writes }
    };
    cached.revision = revision;
    commit(engine, lane, store, changes, doubt).await?;
    note_seen(lane, revision, &cached.record.state);
    keep_cached(lane, cached);
    lane.waiters.notify(&wake_set);
    Ok(answers)
}

async fn decide(tx: &mut Tx<'_>, calls: &[QueuedCall]) -> Result<Vec<Answer>, AttemptError> {
    let settled = rules::settle_due(tx).await;
    tx.view.check()?;
    let mut answers = Vec::with_capacity(calls.len());
    if !settled.map_err(AttemptError::Failed)? {
        return Ok(answers);
    }
    if calls.len() > 1 {
        let reads = calls.iter().filter_map(|queued| queued.call.as_ref()?.first_read()).collect();
        tx.view.prefetch(reads).await.or_else(|_| tx.view.check())?;
    }
    for queued in calls {
        answers.push(match &queued.call {
            Some(call) => call.decide(tx).await.map(Some),
            None => Ok(None),
        });
        tx.view.check()?;
        if tx.purged {
            break;
        }
        // No call may see work that an earlier one left for a timer to finish.
        if tx.is_full() || tx.has_timer_due() {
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
) -> Result<(), AttemptError> {
    *lock(&lane.doubt) = Some(doubt);
    let outcome = match store.commit(changes).await {
        Ok(()) => Ok(()),
        Err(CommitError::Conflict) => Err(AttemptError::Retry),
        Err(CommitError::NotApplied(cause)) => Err(cause.into()),
        Err(CommitError::Unknown(cause)) => {
            tracing::warn!(workspace = %lane.workspace, %cause, "a commit's reply was lost");
            return match doubt::settle(engine, lane).await {
                Ok(CommitFate::Landed) => Ok(()),
                Ok(CommitFate::NeverLands) => Err(AttemptError::Retry),
                Ok(CommitFate::Unknowable) | Err(_) => Err(AttemptError::Failed(Error::new(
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
fn take_cached(
    engine: &Engine,
    lane: &Lane,
    store: &dyn Transaction,
) -> Result<CachedState, StoreError> {
    let revision = store.revision();
    let head = store.head();
    let current =
        |cached: &CachedState| cached.revision == revision && cached.head.as_ref() == head;
    if let Some(cached) = lock(&lane.cached).take().filter(current) {
        return Ok(cached);
    }
    let record = HeadRecord::decode(head, revision, engine.format)?;
    let cache = Cache::new(engine.host.limits.cache_bytes);
    Ok(CachedState { revision, head: head.cloned(), record, cache })
}

fn keep_cached(lane: &Lane, mut cached: CachedState) {
    cached.cache.trim();
    *lock(&lane.cached) = Some(cached);
}

/// Wakes the waiters whom other engines' commits have concerned since this lane last looked.
async fn catch_up(lane: &Lane, tx: &mut Tx<'_>, revision: Revision) -> Result<(), AttemptError> {
    let seen = lane.seen();
    if seen.is_some_and(|seen| seen.revision == revision) {
        return Ok(());
    }
    if !lane.waiters.is_empty() {
        let wake_set = rules::concerned_since(tx, seen.map_or(0, |seen| seen.last_event)).await;
        tx.view.check()?;
        lane.waiters.notify(&wake_set.map_err(AttemptError::Failed)?);
    }
    note_seen(lane, revision, &tx.head);
    Ok(())
}

fn note_seen(lane: &Lane, revision: Revision, state: &HeadState) {
    let HeadState { last_event, next_timer, .. } = *state;
    *lock(&lane.seen) = Some(Seen { revision, last_event, next_timer });
}
