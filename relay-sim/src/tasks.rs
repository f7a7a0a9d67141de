//! Tasks that an actor starts beside itself.

use std::{
    cell::RefCell,
    fmt,
    pin::Pin,
    rc::Rc,
    task::{Context, Poll, Waker},
    time::Duration,
};

use crate::{Node, simulation::Running};

thread_local! {
    /// What the task that is being polled has spawned. It is here, and not in the world, so that a
    /// task need not be `Send` though a [`Node`] is.
    static SPAWNED: RefCell<Vec<Running<'static>>> = const { RefCell::new(Vec::new()) };
}

pub(crate) fn take_spawned() -> Vec<Running<'static>> {
    SPAWNED.take()
}

/// A task that [`Node::spawn`] started. Await it for its result; dropping it lets the task run on.
pub struct Spawned<T>(Rc<RefCell<Slot<T>>>);

struct Slot<T> {
    result: Option<T>,
    waiter: Option<Waker>,
}

impl Node {
    /// Runs a task beside the actor, as `tokio::spawn` would. It is dropped when the actor ends, or
    /// is dropped by a fault.
    ///
    /// ```
    /// use std::{cell::Cell, time::Duration};
    ///
    /// use relay_core::{Heartbeat, Open};
    /// use relay_sim::{Conditions, Simulation, sweep};
    ///
    /// let timeouts = Cell::new(0);
    /// sweep(0..10, |seed| {
    ///     Simulation::new(Conditions::seeded(seed).faults_within(20))
    ///         .actor("worker", async |node| {
    ///             let me = node.relay().workspace("shop")?.attach(Open::new("my-harness", "c1"))?;
    ///             let (beating, clock) = (me.clone(), node.clone());
    ///             node.spawn(async move {
    ///                 while beating.call(Heartbeat::new()).await.is_ok() {
    ///                     clock.sleep(Duration::from_secs(20 + clock.random(10))).await;
    ///                 }
    ///             });
    ///             if node.timeout(Duration::from_secs(90), me.wait(Duration::MAX)).await.is_none() {
    ///                 node.note("no one wrote");
    ///                 timeouts.set(timeouts.get() + 1);
    ///             }
    ///             Ok(())
    ///         })
    ///         .check("the worker ended", |run| match run.timeline().contains("worker: ends") {
    ///             true => Ok(()),
    ///             false => Err("it is not in the timeline".into()),
    ///         })
    /// })?;
    /// assert!(timeouts.get() > 0);
    /// # Ok::<(), relay_sim::Failure>(())
    /// ```
    pub fn spawn<T: 'static>(&self, task: impl Future<Output = T> + 'static) -> Spawned<T> {
        let slot = Rc::new(RefCell::new(Slot { result: None, waiter: None }));
        let filled = slot.clone();
        let running = Box::pin(async move {
            let result = task.await;
            let mut slot = filled.borrow_mut();
            slot.result = Some(result);
            slot.waiter.take().into_iter().for_each(Waker::wake);
            Ok(())
        });
        SPAWNED.with_borrow_mut(|spawned| spawned.push(running));
        Spawned(slot)
    }

    /// The result of `work`, or `None` if it takes longer than this in virtual time. It is then dropped.
    pub async fn timeout<T>(&self, span: Duration, work: impl Future<Output = T>) -> Option<T> {
        let late = async {
            self.sleep(span).await;
            None
        };
        futures_lite::future::or(async { Some(work.await) }, late).await
    }
}

impl<T> Future for Spawned<T> {
    type Output = T;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        let mut slot = self.0.borrow_mut();
        slot.waiter = Some(context.waker().clone());
        slot.result.take().map_or(Poll::Pending, Poll::Ready)
    }
}

impl<T> fmt::Debug for Spawned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Spawned").finish_non_exhaustive()
    }
}
