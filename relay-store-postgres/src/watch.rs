//! Wakes those who wait for a workspace to change.
//!
//! A commit through this store wakes them itself. For the others, one task listens, and one polls
//! every watched workspace at once in case a notification was lost.

use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock, Weak},
    time::Duration,
};

use event_listener::{Event, EventListener};
use futures_lite::FutureExt;
use parking_lot::Mutex;
use relay_core::port::{Announcement, Revision, WorkspaceId};
use sqlx::postgres::{PgListener, PgNotification, PgPoolOptions};
use tokio::{task::JoinSet, time};

use crate::{
    Shared,
    error::Failure,
    heads,
    heard::{Heard, Notice, Successor},
    listening::{Listener, Listening},
};

const RECONNECT_PAUSE: Duration = Duration::from_millis(500);

/// A listener that has heard nothing for this long checks that its connection is alive.
const HEARTBEAT: Duration = Duration::from_secs(30);

#[derive(Debug, Default)]
pub(crate) struct Watch {
    /// By workspace and by the revision that they have seen.
    waiters: Mutex<BTreeMap<(WorkspaceId, i64), Group>>,
    heard: Mutex<Heard>,
    /// Started by the first waiter, and ended with the store.
    tasks: OnceLock<JoinSet<()>>,
}

#[derive(Debug, Default)]
struct Group {
    size: usize,
    changed: Event,
}

/// A place among the waiters, given up when it is dropped.
struct Waiter<'w> {
    watch: &'w Watch,
    key: (WorkspaceId, i64),
    listener: EventListener,
}

impl Watch {
    pub(crate) async fn next_commit(
        shared: &Arc<Shared>,
        workspace: &WorkspaceId,
        seen: Revision,
    ) -> Result<Option<Announcement>, Failure> {
        let heard = &shared.watch.heard;
        // Listen first, or a commit could slip between the check and the sleep.
        let waiter = Self::listen(shared, workspace, seen);
        let successor = heard.lock().successor(workspace, seen);
        match successor {
            Successor::Known(commit) => return Ok(Some(commit)),
            Successor::Awaited => waiter.woken().await,
            Successor::Unknown => {
                if heads::revisions(shared, std::slice::from_ref(workspace)).await? == [seen] {
                    heard.lock().confirm(workspace, seen);
                    waiter.woken().await;
                }
            }
        }
        Ok(match heard.lock().successor(workspace, seen) {
            Successor::Known(commit) => Some(commit),
            _ => None,
        })
    }

    pub(crate) fn hear(&self, notice: &Notice) {
        if self.heard.lock().add(notice) {
            self.wake(&notice.workspace, notice.commit.revision);
        }
    }

    fn listen<'w>(shared: &'w Arc<Shared>, workspace: &WorkspaceId, seen: Revision) -> Waiter<'w> {
        let watch = &shared.watch;
        let key = (workspace.clone(), seen.0);
        watch.tasks.get_or_init(|| start(shared));
        let mut waiters = watch.waiters.lock();
        let group = waiters.entry(key.clone()).or_default();
        group.size += 1;
        Waiter { watch, key, listener: group.changed.listen() }
    }

    /// Wakes everyone who has seen a revision other than `current`.
    fn wake(&self, workspace: &WorkspaceId, current: Revision) {
        let all = (workspace.clone(), i64::MIN)..=(workspace.clone(), i64::MAX);
        for (_, group) in self.waiters.lock().range(all).filter(|((_, seen), _)| *seen != current.0)
        {
            group.changed.notify(usize::MAX);
        }
    }
}

impl Waiter<'_> {
    async fn woken(mut self) {
        (&mut self.listener).await;
    }
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        let mut waiters = self.watch.waiters.lock();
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
        let listening = shared.pool.listening.clone();
        tasks.spawn_on(keep_listening(store.clone(), listening), runtime);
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
    let mut watched: Vec<_> =
        shared.watch.waiters.lock().keys().map(|(id, _)| id.clone()).collect();
    watched.dedup();
    shared.watch.heard.lock().sweep(&watched);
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

async fn keep_listening(store: Weak<Shared>, listening: Arc<Listening>) {
    /// The pool may outlive this task, and its listener must be dropped inside the runtime.
    struct Closing(Arc<Listening>);
    impl Drop for Closing {
        fn drop(&mut self) {
            self.0.mark_down();
            self.0.slot.try_lock().into_iter().for_each(|mut slot| *slot = None);
        }
    }

    loop {
        let closing = Closing(listening.clone());
        if let Err(error) = hear(&store, &listening).await {
            tracing::debug!(%error, "not listening for commits; polling until we are");
        }
        drop(closing);
        if let Some(shared) = store.upgrade() {
            *shared.watch.heard.lock() = Heard::default();
        }
        time::sleep(RECONNECT_PAUSE).await;
    }
}

async fn connect(store: &Weak<Shared>) -> sqlx::Result<Listener> {
    let shared = store.upgrade().ok_or(sqlx::Error::PoolClosed)?;
    let server = shared.pool.server();
    let channel = shared.namespace.channel();
    drop(shared);
    let pool = PgPoolOptions::new().max_connections(1).acquire_timeout(Duration::from_secs(5));
    let mut connection = PgListener::connect_with(&pool.connect_lazy_with(server)).await?;
    connection.eager_reconnect(false);
    connection.listen(&channel).await?;
    Ok(Listener { connection, backend: None })
}

/// The next notification, or `None` if a call wants the connection or it has been quiet for long.
async fn next(listening: &Listening) -> sqlx::Result<Option<PgNotification>> {
    let lost = || sqlx::Error::from(std::io::Error::other("the connection was lost"));
    let mut slot = listening.slot.lock().await;
    // Out of its slot, so that no call is lent one that has failed.
    let mut listener = slot.take().ok_or_else(lost)?;
    let wanted = async {
        listening.wanted.notified().await;
        Ok(None)
    };
    let heard = async { listener.connection.try_recv().await?.ok_or_else(lost).map(Some) };
    let heard = match time::timeout(HEARTBEAT, heard.or(wanted)).await {
        Ok(heard) => heard?,
        Err(_) => {
            let ping =
                async { sqlx::raw_sql("").execute(&mut listener.connection).await.map(|_| None) };
            let pinged = time::timeout(HEARTBEAT, ping).await;
            pinged.map_err(|_| lost())??
        }
    };
    *slot = Some(listener);
    Ok(heard)
}

/// Returns when the connection is lost.
async fn hear(store: &Weak<Shared>, listening: &Listening) -> sqlx::Result<()> {
    let listener = connect(store).await?;
    *listening.slot.lock().await = Some(listener);
    if let Some(shared) = store.upgrade() {
        *shared.watch.heard.lock() = Heard::listening();
        if shared.pool.lends_listener() {
            listening.mark_up();
            shared.pool.trim_later();
        }
    }
    // Nothing told us of the commits made before now.
    poll(store).await;
    loop {
        let Some(notification) = next(listening).await? else { continue };
        let Some(shared) = store.upgrade() else { return Ok(()) };
        if let Some(notice) = Notice::parse(notification.payload()) {
            shared.watch.hear(&notice);
        }
    }
}
