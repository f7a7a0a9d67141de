//! The engine: transactions, retries, commits in doubt, timers and waking. It holds no rule.

mod batch;
mod cached;
mod health;
mod in_doubt;
mod lane;
mod meters;
mod optimism;
mod prefetch;
mod read_only;
mod rebuild;
mod summary;
#[cfg(test)]
mod threads;
mod wait;
mod waiters;
mod watch;

use std::{
    collections::BTreeMap,
    sync::{
        Arc, Mutex, MutexGuard, OnceLock, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

pub(crate) use health::disagreement;
use lane::Lane;
pub use meters::Counters;
pub(crate) use rebuild::Edit;
use relay_protocol::{Error, ErrorCode, Timestamp, WorkspaceId};
use tracing::Instrument;
pub(crate) use waiters::WaitTopic;

use crate::{
    Result,
    format::{FORMAT, Format},
    host::Host,
    port::{Access, Revision, Store, StoreError, Transaction, WorkspaceQuery},
    run::{Call, Outcome},
};

pub(crate) struct Engine {
    pub store: Box<dyn Store>,
    pub host: Host,
    pub format: &'static Format,
    pub meters: meters::Meters,
    /// Its limits and its policy, as the head records them.
    pub configuration: String,
    /// Whether the log has been told that another engine's differ.
    has_warned: AtomicBool,
    /// Whether its latest commit failed.
    is_failing: AtomicBool,
    /// When it first used the store, or first did after a failure.
    reachable_since: Mutex<Option<Timestamp>>,
    prepared: AtomicBool,
    /// Until the store has declined to begin without a lock.
    may_be_optimistic: AtomicBool,
    /// Names this engine in the marks that its commits leave.
    id: OnceLock<i64>,
    lanes: Mutex<Lanes>,
}

#[derive(Default)]
struct Lanes {
    /// Each with the value of `uses` when it was last used.
    by_workspace: BTreeMap<WorkspaceId, (u64, Arc<Lane>)>,
    uses: u64,
    /// How many were left by the last eviction, all of them then busy or recent.
    kept: usize,
}

/// No state here is ever left half changed, so a panic elsewhere need not spread.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    #[cfg(test)]
    if let Some(guard) = threads::lock_in_turn(mutex) {
        return guard;
    }
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Engine {
    pub(crate) fn new(store: Box<dyn Store>, host: Host) -> Self {
        Self {
            store,
            configuration: health::configuration(&host),
            has_warned: false.into(),
            is_failing: false.into(),
            reachable_since: Mutex::default(),
            host,
            format: &FORMAT,
            meters: Default::default(),
            prepared: false.into(),
            may_be_optimistic: true.into(),
            id: OnceLock::new(),
            lanes: Mutex::default(),
        }
    }

    pub(crate) async fn prepare(&self) -> Result<(), StoreError> {
        if !self.prepared.load(Ordering::Acquire) {
            self.store.prepare(&self.format.schema()).await?;
            self.prepared.store(true, Ordering::Release);
        }
        Ok(())
    }

    async fn begin(
        &self,
        workspace: &WorkspaceId,
        access: Access,
    ) -> Result<Box<dyn Transaction>, StoreError> {
        let asked_at = (access == Access::Write).then(|| self.host.clock.now());
        let span = tracing::debug_span!("relay.store.begin", %workspace, ?access);
        let begun = self.store.begin(workspace, access).instrument(span).await;
        self.meters.count(|counters| counters.transactions += 1);
        if let Some(waited) = asked_at.map(|at| self.host.clock.now().since(at)) {
            self.meters.count(|counters| {
                counters.lock_waits += 1;
                counters.lock_wait = counters.lock_wait.saturating_add(waited);
            });
        }
        begun
    }

    fn id(&self) -> i64 {
        *self.id.get_or_init(|| self.host.random_number())
    }

    pub(crate) fn new_revision(&self) -> Revision {
        // A seeded generator can draw the revision of absence, as seed 0 does at once.
        let drawn = Revision(self.host.random_number());
        if drawn == Revision::INITIAL { Revision(1) } else { drawn }
    }

    fn lane(&self, workspace: &WorkspaceId) -> Arc<Lane> {
        let lanes = &mut *lock(&self.lanes);
        lanes.uses += 1;
        if let Some((used, lane)) = lanes.by_workspace.get_mut(workspace) {
            *used = lanes.uses;
            return lane.clone();
        }
        lanes.evict(self.host.limits.cached_workspaces);
        let lane = Lane::new(workspace.clone());
        lanes.by_workspace.insert(workspace.clone(), (lanes.uses, lane.clone()));
        lane
    }

    pub(crate) async fn call(
        self: &Arc<Self>,
        workspace: &WorkspaceId,
        call: Call,
    ) -> Result<Outcome> {
        let command = call.name();
        let session = call.session();
        let span = tracing::debug_span!("relay.call", %workspace, command);
        let outcome = self.lane(workspace).submit(self, Some(call)).instrument(span).await;
        if let Err(error) = &outcome {
            self.meters.count(|counters| counters.refusals += 1);
            // Its message may quote what a caller wrote.
            let session = session.as_ref().map(relay_protocol::SessionId::as_str);
            let field = error.details().field.as_deref();
            let code = error.code();
            tracing::info!(%workspace, command, session, %code, field, "a call was refused");
        }
        outcome?.ok_or_else(|| Error::new(ErrorCode::OutcomeUnknown, "the call was not answered"))
    }

    /// Runs every due timer of every workspace, and says when the next is due.
    pub(crate) async fn tick(self: &Arc<Self>) -> Result<Option<Timestamp>> {
        const PAGE: usize = 16;
        const RETRY: Duration = Duration::from_secs(30);

        self.prepare().await?;
        let now = self.host.clock.now();
        let mut after = None;
        let mut next = None::<Timestamp>;
        let mut note = |at: Option<Timestamp>| next = next.into_iter().chain(at).min();
        loop {
            let page =
                self.store.workspaces(&WorkspaceQuery::ByDueTime { after, limit: PAGE }).await?;
            after = page.get(PAGE - 1).and_then(|(id, at)| Some(((*at)?, id.clone())));
            for (workspace, due_at) in page {
                if due_at.is_none_or(|at| at > now) {
                    note(due_at);
                    return Ok(next);
                }
                let lane = self.lane(&workspace);
                match lane.submit(self, None).await {
                    Ok(_) => note(lane.seen().and_then(|seen| seen.next_timer)),
                    // One workspace that cannot be settled must not hold up the others.
                    Err(error) => {
                        tracing::warn!(%workspace, %error, "timers could not be settled");
                        note(Some(now + RETRY));
                    }
                }
            }
            if after.is_none() {
                return Ok(next);
            }
        }
    }
}

impl Lanes {
    /// Drops the idle lanes that were used longest ago, many at a time so that it is seldom done.
    fn evict(&mut self, capacity: usize) {
        if self.by_workspace.len() < capacity.max(self.kept + capacity / 2) {
            return;
        }
        // One with a commit in doubt stays, or a later call could be answered before that lands.
        let is_idle =
            |lane: &Arc<Lane>| Arc::strong_count(lane) == 1 && !lane.has_commit_in_doubt();
        let idle = self.by_workspace.iter().filter(|(_, (_, lane))| is_idle(lane));
        let mut idle: Vec<_> = idle.map(|(id, (used, _))| (*used, id.clone())).collect();
        idle.sort();
        idle.truncate(idle.len().saturating_sub(capacity / 2));
        idle.iter().for_each(|(_, id)| drop(self.by_workspace.remove(id)));
        self.kept = self.by_workspace.len();
    }
}
