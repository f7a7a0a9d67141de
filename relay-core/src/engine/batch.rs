//! A batch: calls decided in order over one view, and committed together.
//!
//! No answer leaves before the state that it saw is committed, not even a read or a refusal.
//!
//! A batch takes no more calls once it has written `Limits::batch_rows`, so one workspace cannot
//! hold a shared file's lock for long.
//!
//! A command that usually only reads starts in a read transaction, and runs again in a write one
//! only if it staged something. Activity stamps are coalesced, so an idle poll takes no lock.

use std::{
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use relay_protocol::{Error, ErrorCode};
use tracing::Instrument;

use super::{
    Engine,
    cached::{CachedState, keep_cached, take_cached},
    health, in_doubt,
    in_doubt::{CommitFate, InDoubtCommit},
    lane::{Answer, Lane, Seen},
    lock, optimism,
    prefetch::Prefetcher,
    read_only, rebuild, summary,
};
use crate::{
    format::HeadRecord,
    frame::{LostJob, Tx, WakeSet},
    host::Probed,
    port::{
        Access, Changes, CommitError, Head, Revision, StoreError, Timestamp, Transaction, Write,
    },
    run,
    run::{Call, WorkFor},
    view::{Cache, Footprints, HeadState, View, WorkspacePhase},
};

/// A batch that has been at it for this long is not decided a fourth time. A store that ends slow
/// transactions would end every one of them, while other callers waited.
const PATIENCE: Duration = Duration::from_secs(20);

pub(super) struct QueuedCall {
    pub ticket: u64,
    pub call: Option<Call>,
    /// Why writes have just failed. It is the call's answer, unless the call can do with reading.
    pub writes_failed: Option<Error>,
}

impl QueuedCall {
    pub(super) fn work(&self) -> Option<&WorkFor> {
        self.call.as_ref()?.alongside.as_ref()
    }
    pub(super) fn only_reads(&self) -> bool {
        self.call.as_ref().is_some_and(|call| call.access == Access::Read)
    }
}

#[derive(Default)]
pub(super) struct Finished {
    pub answers: Vec<(u64, Answer)>,
    /// Calls that did not fit this commit, and go first in the next batch.
    pub deferred: Vec<QueuedCall>,
    /// Why the store would not begin a write. Calls that queued meanwhile have waited as well, and
    /// must not wait as long again.
    pub locked_out: Option<Error>,
}

/// What is known of a batch across its attempts.
struct Progress {
    access: Access,
    /// The tickets of the calls that have had something to write.
    writers: Vec<u64>,
    is_locked_out: bool,
    /// Whether the latest attempt began with no lock.
    is_optimistic: bool,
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
    if calls.first().is_some_and(|queued| queued.writes_failed.is_some()) {
        return Box::pin(read_only::run(&engine, &lane, calls)).await;
    }
    let access = if calls.iter().any(writes) { Access::Write } else { Access::Read };
    let mut progress =
        Progress { access, writers: Vec::new(), is_locked_out: false, is_optimistic: false };
    let mut error = Error::from(StoreError::Conflict);
    let mut first_conflict_at = None;
    for number in 1..=engine.host.limits.attempts.max(2) {
        match attempt(&engine, &lane, &calls, &mut progress).await {
            Ok(answers) => {
                let deferred = calls.split_off(answers.len());
                let decided = calls.iter().filter(|queued| queued.call.is_some()).count() as u64;
                engine.meters.count(|counters| {
                    counters.calls += decided;
                    counters.batches += u64::from(decided > 0);
                });
                let answers = calls.iter().map(|queued| queued.ticket).zip(answers).collect();
                return Finished { answers, deferred, locked_out: None };
            }
            Err(AttemptError::Retry) => {
                engine.meters.count(|counters| counters.conflicts += 1);
                tracing::debug!(workspace = %lane.workspace, "deciding again");
                if progress.is_optimistic {
                    lock(&lane.caution).note_conflict();
                }
                let now = engine.host.clock.now();
                let retrying_for = now.since(*first_conflict_at.get_or_insert(now));
                if number >= 3 && retrying_for >= PATIENCE {
                    break;
                }
            }
            Err(AttemptError::MustWrite) => progress.access = Access::Write,
            Err(AttemptError::Failed(cause)) => {
                error = cause;
                break;
            }
        }
    }
    *lock(&engine.reachable_since) = None;
    fail(calls, &progress, error)
}

/// Answers the calls of a batch that could not be committed, but for those that may only read.
fn fail(calls: Vec<QueuedCall>, progress: &Progress, error: Error) -> Finished {
    let mut finished = Finished::default();
    for queued in calls {
        // Read again, one that wrote would miss what its own commit may have consumed.
        let may_have_written =
            error.code() == ErrorCode::OutcomeUnknown && progress.writers.contains(&queued.ticket);
        let may_read = progress.access == Access::Write && error.is_retryable();
        if may_read && queued.only_reads() && !may_have_written {
            finished.deferred.push(QueuedCall { writes_failed: Some(error.clone()), ..queued });
        } else {
            finished.answers.push((queued.ticket, Err(error.clone())));
        }
    }
    finished.locked_out = progress.is_locked_out.then_some(error);
    finished
}

/// Begins a transaction, and finds what is known of the workspace as that sees it.
async fn begin(
    engine: &Engine,
    lane: &Lane,
    calls: &[QueuedCall],
    progress: &mut Progress,
) -> Result<(Box<dyn Transaction>, CachedState), AttemptError> {
    let optimistic = optimism::begin(engine, lane, calls).await.transpose();
    progress.is_optimistic = optimistic.is_some();
    let begun = match optimistic {
        Some(begun) => begun.map(|begun| (begun.store, begun.loaded)),
        None => engine.begin(&lane.workspace, progress.access).await.map(|it| (it, Vec::new())),
    };
    progress.is_locked_out =
        progress.access == Access::Write && matches!(begun, Err(StoreError::Unavailable(_)));
    let (store, loaded) = begun?;
    let mut cached = take_cached(engine, lane, &*store)?;
    if progress.is_optimistic && (cached.head.is_none() || cached.record.rebuild.is_some()) {
        return Err(AttemptError::Retry);
    }
    for (read, rows) in loaded {
        if !cached.cache.holds(&read) {
            cached.cache.fill(&read, rows);
        }
    }
    Ok((store, cached))
}

/// Answers the first few calls: usually all, and none while timers or a rebuild fill the commit.
async fn attempt(
    engine: &Engine,
    lane: &Lane,
    calls: &[QueuedCall],
    progress: &mut Progress,
) -> Result<Vec<Answer>, AttemptError> {
    let access = progress.access;
    engine.prepare().await?;
    // An earlier batch's commit must land, or never land, before anything is decided after it.
    in_doubt::settle(engine, lane).await?;

    let mut probed = Probed::default();
    if access == Access::Write {
        let likely = std::mem::take(&mut *lock(&lane.processes));
        probed = Probed::ahead(&*engine.host.probe, likely);
    }
    let (mut store, mut cached) = begin(engine, lane, calls, progress).await?;
    if cached.record.rebuild.is_some() {
        return rebuild::advance(engine, lane, store, cached.record, access)
            .await
            .map(|()| Vec::new());
    }
    if cached.record.frozen {
        note_frozen(lane, &cached);
        return Ok(calls.iter().map(refuse_as_frozen).collect());
    }
    let view = View::new(&mut *store, &mut cached.cache);
    let limits = engine.host.limits_in(&lane.workspace);
    let mut tx = Tx::new(
        view,
        cached.record.state.clone(),
        &engine.host,
        (&lane.workspace, &limits),
        probed,
    );
    tx.reachable_since = *lock(&engine.reachable_since).get_or_insert(tx.now);
    catch_up(lane, &mut tx, cached.revision).await?;

    let answers = decide(&mut tx, calls, &mut cached.prefetcher, &mut progress.writers).await?;
    let counted = tx.count_bytes().await;
    tx.view.check()?;
    counted.map_err(AttemptError::Failed)?;
    let has_hosts_rows = run_hosts_work(&mut tx, calls, &answers).await?;
    // The host's rows need a commit, and purging what is absent leaves no trace of it.
    let purged = tx.purged || has_hosts_rows && tx.head.phase == WorkspacePhase::Absent;
    count_reads(engine, &tx.view);
    *lock(&lane.processes) = std::mem::take(&mut tx.probed).into_wanted();
    let unchanged =
        tx.view.savepoint() == 0 && tx.head == cached.record.state && !purged && !has_hosts_rows;
    if unchanged || access != Access::Write && !progress.is_optimistic {
        let has_replayed = tx.has_replayed;
        drop(tx);
        keep_cached(lane, cached);
        if unchanged && has_replayed {
            store.confirm().await.map_err(|cause| outcome_unknown(&cause))?;
        }
        return if unchanged { Ok(answers) } else { Err(AttemptError::MustWrite) };
    }

    progress.access = Access::Write;
    if purged && progress.is_optimistic {
        return Err(AttemptError::Retry);
    }
    tx.purged = purged;
    let decided = Decided::of(tx).map_err(AttemptError::Failed)?;
    carry_out(engine, lane, store, cached, decided).await?;
    Ok(answers)
}

/// All that is left of a batch's transaction once its calls have been decided.
struct Decided {
    /// `None` for a purge.
    writes: Option<Vec<Write>>,
    state: HeadState,
    wake_set: WakeSet,
    now: Timestamp,
    timer_lags: Vec<Duration>,
    lost_jobs: Vec<LostJob>,
}

impl Decided {
    fn of(tx: Tx<'_>) -> Result<Self, Error> {
        let Tx { view, head: state, wake_set, purged, now, timer_lags, lost_jobs, .. } = tx;
        let writes = if purged { None } else { Some(view.into_writes()?) };
        Ok(Self { writes, state, wake_set, now, timer_lags, lost_jobs })
    }
}

/// Commits what was decided, and then tells those whom it concerns.
async fn carry_out(
    engine: &Engine,
    lane: &Lane,
    mut store: Box<dyn Transaction>,
    mut cached: CachedState,
    decided: Decided,
) -> Result<(), AttemptError> {
    let Decided { writes, state, wake_set, now, timer_lags, lost_jobs } = decided;
    let revision = engine.new_revision();
    let commit_in_doubt =
        InDoubtCommit::new(cached.revision, revision, &cached.record, writes.is_none());
    let changes = if let Some(writes) = writes {
        cached.record.state = state;
        let head = sign_head(engine, lane, &mut cached, revision, &writes, now)?;
        store.announce(summary::encode(&cached.record.state, &wake_set));
        Changes::Update { revision, head, writes }
    } else {
        cached.record = HeadRecord::decode(None, revision, engine.format)?;
        cached.head = None;
        cached.cache = Cache::new(engine.host.limits.cache_bytes);
        Changes::Purge { revision }
    };
    cached.revision = revision;
    commit(engine, lane, store, changes, commit_in_doubt).await?;
    for (job, session, cause) in lost_jobs {
        engine.meters.count(|counters| counters.lost_jobs += 1);
        tracing::warn!(workspace = %lane.workspace, %job, %session, %cause, "a job was lost");
    }
    count_timers(engine, &timer_lags);
    note_seen(lane, revision, &cached.record.state);
    keep_cached(lane, cached);
    lane.waiters.notify(wake_set);
    Ok(())
}

/// Notes in the head who makes this commit, what it changes, and under which settings.
fn sign_head(
    engine: &Engine,
    lane: &Lane,
    cached: &mut CachedState,
    revision: Revision,
    writes: &[Write],
    now: Timestamp,
) -> Result<Head, StoreError> {
    let record = &mut cached.record;
    record.marks.record(engine.id(), revision);
    match record.marks.is_shared() {
        true => record.footprints.record(cached.revision, revision, writes),
        false => record.footprints = Footprints::default(),
    }
    if let Some(other) = record.configurations.record(&engine.configuration, now)
        && !engine.has_warned.swap(true, Ordering::Relaxed)
    {
        let disagreement = health::disagreement(&engine.configuration, &other);
        tracing::warn!(workspace = %lane.workspace, "{disagreement}");
    }
    Ok(cached.head.insert(record.encode()?).clone())
}

fn count_timers(engine: &Engine, lags: &[Duration]) {
    for &lag in lags {
        engine.meters.count(|counters| {
            counters.timers += 1;
            counters.timer_lag = counters.timer_lag.saturating_add(lag);
        });
    }
}

fn count_reads(engine: &Engine, view: &View<'_>) {
    let (hits, misses) = view.hits_and_misses();
    engine.meters.count(|counters| {
        counters.cache_hits += hits;
        counters.cache_misses += misses;
    });
}

/// What a workspace that has been moved says to a call.
fn refuse_as_frozen(queued: &QueuedCall) -> Answer {
    match queued.call {
        Some(_) => Err(rebuild::frozen()),
        None => Ok(None),
    }
}

/// Runs the work that came with a batch's only call, unless that was refused or is a retry.
async fn run_hosts_work(
    tx: &mut Tx<'_>,
    calls: &[QueuedCall],
    answers: &[Answer],
) -> Result<bool, AttemptError> {
    let (Some(work_for), [Ok(Some(outcome))]) = (calls.first().and_then(QueuedCall::work), answers)
    else {
        return Ok(false);
    };
    if tx.has_replayed {
        return Ok(false);
    }
    let Some(work) = work_for(outcome.response.clone()) else {
        return Ok(false);
    };
    tx.view.store().run(work).await.map_err(AttemptError::Failed)?;
    Ok(true)
}

async fn decide(
    tx: &mut Tx<'_>,
    calls: &[QueuedCall],
    prefetcher: &mut Prefetcher,
    writers: &mut Vec<u64>,
) -> Result<Vec<Answer>, AttemptError> {
    let settled = run::settle_due(tx).await;
    tx.view.check()?;
    let mut answers = Vec::with_capacity(calls.len());
    if !settled.map_err(AttemptError::Failed)? {
        return Ok(answers);
    }
    let _a_guess_may_fail = prefetcher.prefetch(tx, calls).await;
    tx.view.check()?;
    for queued in calls {
        let before = tx.view.savepoint();
        if prefetcher.is_needed() {
            tx.view.start_trail();
        }
        answers.push(match &queued.call {
            Some(call) => call.decide(tx).await.map(Some),
            None => Ok(None),
        });
        tx.view.check()?;
        if let (Some(trail), Some(call)) = (tx.view.take_trail(), &queued.call) {
            prefetcher.remember(call, trail);
        }
        if queued.only_reads() && tx.view.savepoint() > before {
            writers.push(queued.ticket);
        }
        if tx.purged {
            break;
        }
        // No call may see work that an earlier one left for a timer to finish.
        if tx.is_full() || tx.has_timer_due() {
            break;
        }
    }
    let tidied = run::tidy(tx).await;
    tx.view.check()?;
    tidied.map_err(AttemptError::Failed)?;
    Ok(answers)
}

pub(super) async fn commit(
    engine: &Engine,
    lane: &Lane,
    store: Box<dyn Transaction>,
    changes: Changes,
    commit_in_doubt: InDoubtCommit,
) -> Result<(), AttemptError> {
    *lock(&lane.in_doubt) = Some(commit_in_doubt);
    let rows = if let Changes::Update { writes, .. } = &changes { writes.len() } else { 0 };
    let span = tracing::debug_span!("relay.store.commit", workspace = %lane.workspace, rows);
    engine.meters.count(|counters| counters.commits += 1);
    let committed = store.commit(changes).instrument(span).await;
    let has_failed = !matches!(committed, Ok(()) | Err(CommitError::Conflict));
    engine.is_failing.store(has_failed, Ordering::Relaxed);
    let outcome = match committed {
        Ok(()) => Ok(()),
        Err(CommitError::Conflict) => Err(AttemptError::Retry),
        Err(CommitError::NotApplied(cause)) => Err(cause.into()),
        Err(CommitError::Unknown(cause)) => {
            tracing::warn!(workspace = %lane.workspace, %cause, "a commit's reply was lost");
            return match in_doubt::settle(engine, lane).await {
                Ok(CommitFate::Landed) => Ok(()),
                Ok(CommitFate::NeverLands) => Err(AttemptError::Retry),
                Ok(CommitFate::Unknowable) | Err(_) => Err(outcome_unknown(&cause)),
            };
        }
    };
    *lock(&lane.in_doubt) = None;
    outcome
}

fn outcome_unknown(cause: &StoreError) -> AttemptError {
    let message = format!("{cause}; it may have been stored, so retry with the same request_id");
    AttemptError::Failed(Error::new(ErrorCode::OutcomeUnknown, message))
}

/// Wakes the waiters whom other engines' commits have concerned since this lane last looked.
async fn catch_up(lane: &Lane, tx: &mut Tx<'_>, revision: Revision) -> Result<(), AttemptError> {
    let seen = lane.seen();
    if seen.is_some_and(|seen| seen.revision == revision) {
        return Ok(());
    }
    // With no one asleep, it only sends those at their first look back for another.
    let mut wake_set = Ok(WakeSet::everyone());
    if !lane.waiters.is_empty() {
        wake_set = run::concerned_since(tx, seen.map_or(0, |seen| seen.last_event)).await;
        tx.view.check()?;
    }
    lane.waiters.notify(wake_set.map_err(AttemptError::Failed)?);
    note_seen(lane, revision, &tx.head);
    Ok(())
}

/// Lets those who wait sleep until the next commit, since no timer runs before a thaw.
fn note_frozen(lane: &Lane, cached: &CachedState) {
    let last_event = cached.record.state.last_event;
    let seen = Seen { revision: cached.revision, last_event, next_timer: None };
    let before = lock(&lane.seen).replace(seen);
    if before.is_none_or(|before| before.revision != seen.revision) {
        lane.waiters.notify(WakeSet::everyone());
    }
}

fn note_seen(lane: &Lane, revision: Revision, state: &HeadState) {
    let HeadState { last_event, next_timer, .. } = *state;
    *lock(&lane.seen) = Some(Seen { revision, last_event, next_timer });
}
