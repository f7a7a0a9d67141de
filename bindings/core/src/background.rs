//! One thread that runs the operations of every event loop in the process.

use std::{
    future::poll_fn,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    task::Poll,
};

use async_executor::Executor;
use event_listener::Event;
use futures_lite::{FutureExt, future};
use relay_core::blocking;

use crate::{Handle, Reply, operations::is_wait};

static EXECUTOR: Executor<'static> = Executor::new();
/// Operations under way, other than waits.
static CALLS: AtomicUsize = AtomicUsize::new(0);

fn spawn(work: impl Future<Output = ()> + Send + 'static) {
    EXECUTOR.spawn(work).detach();
}

/// Runs the operations in the background on this thread, until `done`. One thread must always do so.
pub fn drive_until<T>(done: impl Future<Output = T>) -> T {
    future::block_on(EXECUTOR.run(done))
}

/// Calls an operation off. One that was under way takes effect whole or not at all.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<(AtomicBool, Event)>);

impl Cancel {
    /// Calls it off, unless it has ended.
    pub fn cancel(&self) {
        self.0.0.store(true, SeqCst);
        self.0.1.notify(usize::MAX);
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.0.0.load(SeqCst)
    }

    pub(crate) async fn cancelled(&self) {
        let listener = self.0.1.listen();
        if !self.is_cancelled() {
            listener.await;
        }
    }

    async fn as_reply(&self) -> Reply {
        self.cancelled().await;
        Reply::cancelled()
    }
}

/// A call that is alone syncs on this thread, which saves two switches. With others about it leaves
/// the thread free, so that they can gather for the next commit.
async fn in_place_if_alone(work: impl Future<Output = Reply>) -> Reply {
    let mut work = pin!(work);
    poll_fn(|context| match CALLS.load(SeqCst) {
        1 => blocking::block_on(poll_fn(|_| Poll::Ready(work.as_mut().poll(context)))),
        _ => work.as_mut().poll(context),
    })
    .await
}

/// Runs an operation away from the caller's thread, and gives its reply to `done` exactly once.
pub fn in_background(
    handle: Handle,
    (operation, arguments): (String, String),
    cancel: Cancel,
    done: impl FnOnce(Reply) + Send + 'static,
) {
    if is_wait(&operation) {
        return spawn(
            async move { done(handle.run(operation, arguments).or(cancel.as_reply()).await) },
        );
    }
    CALLS.fetch_add(1, SeqCst);
    spawn(async move {
        let reply = in_place_if_alone(handle.run(operation, arguments)).or(cancel.as_reply()).await;
        CALLS.fetch_sub(1, SeqCst);
        done(reply);
    });
}

/// Drops a handle away from the caller's thread, since the last of a store's closes its file.
pub fn drop_later(handle: Handle) {
    spawn(async move { drop(handle) });
}
