//! Wakes those who wait for a workspace to change.
//!
//! A commit in this process wakes them itself. For other processes' commits, one thread per store
//! looks at a counter in shared memory when it is signalled, and now and then in any case. It holds
//! no snapshot between looks.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{Arc, Weak},
    thread,
    time::{Duration, Instant},
};

use event_listener::{Event, EventListener};
use parking_lot::Mutex;
use relay_core::port::{Revision, StoreError, WorkspaceId};
use rusqlite::Connection;

use crate::{Shared, error::is_busy, rows, signal::Signals};

const POLL_WITH_SIGNALS: Duration = Duration::from_millis(500);
const POLL_WITHOUT_SIGNALS: Duration = Duration::from_millis(25);
/// Every waiting process hears of every commit, so past a burst each looks only this often.
const LOOK_EVERY: Duration = Duration::from_millis(5);
const BURST: u32 = 16;

/// By workspace and by the revision that they have seen.
type Waiters = Mutex<BTreeMap<(WorkspaceId, i64), Group>>;

#[derive(Debug, Default)]
struct Group {
    size: usize,
    changed: Event,
}

#[derive(Debug)]
pub(crate) struct Watch {
    /// Shared by every store that this process has open on the file.
    waiters: Arc<Waiters>,
    poller: Mutex<Poller>,
    /// The poller's connection and its last `data_version`, which means nothing on another one.
    probe: Mutex<Option<Probe>>,
}

type Probe = (Connection, Option<i64>);

#[derive(Debug, Default)]
struct Poller {
    is_running: bool,
    waiters: usize,
}

/// A place among the waiters, given up when it is dropped.
pub(crate) struct Waiter<'w> {
    watch: &'w Watch,
    key: (WorkspaceId, i64),
    listener: EventListener,
}

impl Watch {
    pub(crate) fn new(path: &Path) -> Self {
        static BY_FILE: Mutex<BTreeMap<PathBuf, Weak<Waiters>>> = Mutex::new(BTreeMap::new());
        let mut by_file = BY_FILE.lock();
        by_file.retain(|_, waiters| waiters.strong_count() > 0);
        let waiters = by_file.get(path).and_then(Weak::upgrade).unwrap_or_default();
        by_file.insert(path.to_owned(), Arc::downgrade(&waiters));
        Self { waiters, poller: Mutex::default(), probe: Mutex::default() }
    }

    pub(crate) fn listen<'w>(
        shared: &'w Arc<Shared>,
        workspace: &WorkspaceId,
        seen: Revision,
    ) -> Result<Waiter<'w>, StoreError> {
        let watch = &shared.watch;
        let mut poller = watch.poller.lock();
        if !poller.is_running {
            start_polling(shared)?;
            poller.is_running = true;
        }
        poller.waiters += 1;
        let key = (workspace.clone(), seen.0);
        let mut waiters = watch.waiters.lock();
        let group = waiters.entry(key.clone()).or_default();
        group.size += 1;
        Ok(Waiter { watch, key, listener: group.changed.listen() })
    }

    /// Reads on the poller's connection if that is free. A waiter looks after every commit, and by
    /// taking the writer's connection would leave the writer one whose cached pages are stale.
    pub(crate) fn revision(shared: &Shared, workspace: &WorkspaceId) -> rusqlite::Result<Revision> {
        match shared.watch.probe.try_lock().as_deref_mut() {
            Some(probe) => {
                rows::revision(&opened(shared, probe)?.0, shared.pool.prefix(), workspace)
            }
            None => {
                rows::revision(&shared.pool.take()?.connection, shared.pool.prefix(), workspace)
            }
        }
    }

    pub(crate) fn wake(&self, workspace: &WorkspaceId) {
        let all = (workspace.clone(), i64::MIN)..=(workspace.clone(), i64::MAX);
        for (_, group) in self.waiters.lock().range(all) {
            group.changed.notify(usize::MAX);
        }
    }

    fn is_still_needed(&self) -> bool {
        let mut poller = self.poller.lock();
        poller.is_running = poller.waiters > 0;
        poller.is_running
    }
}

impl Waiter<'_> {
    pub(crate) async fn woken(mut self) {
        (&mut self.listener).await;
    }
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        self.watch.poller.lock().waiters -= 1;
        let mut waiters = self.watch.waiters.lock();
        if let Some(group) = waiters.get_mut(&self.key) {
            group.size -= 1;
            if group.size == 0 {
                waiters.remove(&self.key);
            }
        }
    }
}

fn start_polling(shared: &Arc<Shared>) -> Result<(), StoreError> {
    let store = Arc::downgrade(shared);
    // Before the waiter looks for itself. A user has only so many watches, and may get none.
    let signals = Signals::of(&shared.path).ok();
    let usual = if signals.is_some() { POLL_WITH_SIGNALS } else { POLL_WITHOUT_SIGNALS };
    let interval = shared.options.poll_interval.unwrap_or(usual);
    let run = move || {
        let mut paid_until = Instant::now();
        loop {
            let is_signalled = match &signals {
                Some(signals) => signals.wait(interval),
                None => {
                    thread::sleep(interval);
                    false
                }
            };
            // Between two waits there are no waiters, and a new watch costs milliseconds.
            let is_needed = |shared: &Arc<Shared>| is_signalled || shared.watch.is_still_needed();
            let Some(shared) = store.upgrade().filter(is_needed) else { return };
            // Each waiter then looks for itself, and so meets the error.
            if poll(&shared).is_err_and(|cause| !is_busy(&cause)) {
                for group in shared.watch.waiters.lock().values() {
                    group.changed.notify(usize::MAX);
                }
            }
            drop(shared);
            if is_signalled {
                let now = Instant::now();
                paid_until = paid_until.max(now) + LOOK_EVERY;
                thread::sleep((paid_until - now).saturating_sub(BURST * LOOK_EVERY));
            }
        }
    };
    match thread::Builder::new().name("relay-sqlite-watch".into()).spawn(run) {
        Ok(_) => Ok(()),
        Err(cause) => Err(StoreError::Unavailable(format!("cannot start a thread: {cause}"))),
    }
}

fn opened<'p>(shared: &Shared, probe: &'p mut Option<Probe>) -> rusqlite::Result<&'p mut Probe> {
    match probe {
        Some(probe) => Ok(probe),
        unopened => Ok(unopened.insert((shared.pool.connect()?, None))),
    }
}

fn poll(shared: &Shared) -> rusqlite::Result<()> {
    let watch = &shared.watch;
    if watch.waiters.lock().is_empty() {
        return Ok(());
    }
    let mut probe = watch.probe.lock();
    let (connection, last) = opened(shared, &mut probe)?;
    let version = connection.prepare_cached("PRAGMA data_version")?.query_row([], |r| r.get(0))?;
    if *last != Some(version) {
        // Listed before the snapshot is taken, so that nobody has seen a later state than it shows.
        let watched: Vec<_> = watch.waiters.lock().keys().cloned().collect();
        let _snapshot = connection.unchecked_transaction()?;
        for key in watched {
            if rows::revision(connection, shared.pool.prefix(), &key.0)?.0 != key.1
                && let Some(group) = watch.waiters.lock().get(&key)
            {
                group.changed.notify(usize::MAX);
            }
        }
        *last = Some(version);
    }
    Ok(())
}
