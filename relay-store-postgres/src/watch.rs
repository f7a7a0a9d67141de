//! Wakes those who wait for a workspace to change.
//!
//! A commit through this store wakes them itself. For the others, one task listens, and one polls
//! every watched workspace at once in case a notification was lost.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak},
    time::Duration,
};

use event_listener::{Event, EventListener};
use relay_core::port::{Revision, WorkspaceId};
use sqlx::postgres::{PgConnectOptions, PgListener, PgPoolOptions};
use tokio::{task::JoinSet, time};

use crate::{Shared, heads};

const RECONNECT_PAUSE: Duration = Duration::from_millis(500);

/// A listener that has heard nothing for this long checks that its connection is alive.
const HEARTBEAT: Duration = Duration::from_secs(30);

#[derive(Debug, Default)]
pub(crate) struct Watch {
    /// By workspace and by the revision that they have seen.
    waiters: Mutex<BTreeMap<(WorkspaceId, i64), Group>>,
    /// Started by the first waiter, and ended with the store.
    tasks: OnceLock<JoinSet<()>>,
}

#[derive(Debug, Default)]
struct Group {
    size: usize,
    changed: Event,
}

/// A place among the waiters, given up when it is dropped.
pub(crate) struct Waiter<'w> {
    watch: &'w Watch,
    key: (WorkspaceId, i64),
    listener: EventListener,
}

impl Watch {
    pub(crate) fn listen<'w>(
        shared: &'w Arc<Shared>,
        workspace: &WorkspaceId,
        seen: Revision,
    ) -> Waiter<'w> {
        let watch = &shared.watch;
        let key = (workspace.clone(), seen.0);
        watch.tasks.get_or_init(|| start(shared));
        let mut waiters = watch.waiters();
        let group = waiters.entry(key.clone()).or_default();
        group.size += 1;
        Waiter { watch, key, listener: group.changed.listen() }
    }

    /// Wakes everyone who has seen a revision other than `current`.
    pub(crate) fn wake(&self, workspace: &WorkspaceId, current: Revision) {
        let all = (workspace.clone(), i64::MIN)..=(workspace.clone(), i64::MAX);
        for (_, group) in self.waiters().range(all).filter(|((_, seen), _)| *seen != current.0) {
            group.changed.notify(usize::MAX);
        }
    }

    fn waiters(&self) -> MutexGuard<'_, BTreeMap<(WorkspaceId, i64), Group>> {
        self.waiters.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Waiter<'_> {
    pub(crate) async fn woken(mut self) {
        (&mut self.listener).await;
    }
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        let mut waiters = self.watch.waiters();
        if let Some(group) = waiters.get_mut(&self.key) {
            group.size -= 1;
            if group.size == 0 {
                waiters.remove(&self.key);
            }
        }
    }
}

fn start(shared: &Arc<Shared>) -> JoinSet<()> {
    let mut tasks = JoinSet::new();
    let runtime = &shared.pool.runtime.0;
    let options = &shared.options;
    let usual = Duration::from_millis(if options.transaction_pooling { 100 } else { 1000 });
    let interval = options.poll_interval.unwrap_or(usual);
    let store = Arc::downgrade(shared);
    if !options.transaction_pooling {
        let server = shared.pool.server();
        let channel = shared.namespace.channel();
        tasks.spawn_on(keep_listening(store.clone(), server, channel), runtime);
    }
    let keep_polling = async move {
        loop {
            time::sleep(interval).await;
            poll(&store).await;
        }
    };
    tasks.spawn_on(keep_polling, runtime);
    tasks
}

/// A failure wakes nobody: waiters sleep through a restart of the server.
async fn poll(store: &Weak<Shared>) {
    let Some(shared) = store.upgrade() else { return };
    let mut watched: Vec<_> = shared.watch.waiters().keys().map(|(id, _)| id.clone()).collect();
    watched.dedup();
    for page in watched.chunks(1000) {
        match heads::revisions(&shared, page).await {
            Ok(revisions) => {
                for (id, now) in page.iter().zip(revisions) {
                    shared.watch.wake(id, now);
                }
            }
            Err(failure) => return tracing::debug!(?failure, "cannot poll for commits"),
        }
    }
}

async fn keep_listening(store: Weak<Shared>, server: PgConnectOptions, channel: String) {
    loop {
        if let Err(error) = hear(&store, &server, &channel).await {
            tracing::debug!(%error, "not listening for commits; polling until we are");
        }
        time::sleep(RECONNECT_PAUSE).await;
    }
}

/// Returns when the connection is lost.
async fn hear(store: &Weak<Shared>, server: &PgConnectOptions, channel: &str) -> sqlx::Result<()> {
    let pool = PgPoolOptions::new().max_connections(1).acquire_timeout(Duration::from_secs(5));
    let mut listener = PgListener::connect_with(&pool.connect_lazy_with(server.clone())).await?;
    listener.eager_reconnect(false);
    listener.listen(channel).await?;
    // Nothing told us of the commits made before now.
    poll(store).await;
    loop {
        let Ok(heard) = time::timeout(HEARTBEAT, listener.try_recv()).await else {
            let ping = sqlx::raw_sql("").execute(&mut listener);
            let Ok(answer) = time::timeout(HEARTBEAT, ping).await else { return Ok(()) };
            answer?;
            continue;
        };
        let (Some(notification), Some(shared)) = (heard?, store.upgrade()) else { return Ok(()) };
        if let Some((id, revision)) = notification.payload().split_once(' ')
            && let (Ok(id), Ok(revision)) = (id.parse(), revision.parse())
        {
            shared.watch.wake(&id, Revision(revision));
        }
    }
}
