//! Time.

use std::{
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering::SeqCst},
    },
    time::Duration,
};

use event_listener::Event;
use relay_protocol::Timestamp;

/// A sleep in progress.
pub type Sleep = Pin<Box<dyn Future<Output = ()> + Send>>;

/// The engine's only source of time. It may jump or disagree with other hosts' clocks: order never
/// comes from it.
pub trait Clock: Send + Sync + 'static {
    /// The time now.
    fn now(&self) -> Timestamp;

    /// Resolves once `span` has passed. Only waiting uses it.
    fn sleep(&self, span: Duration) -> Sleep;
}

/// A clock that moves only when it is told to. Clones share their time.
#[derive(Clone, Debug)]
pub struct ManualClock(Arc<(AtomicI64, Event)>);

impl ManualClock {
    /// A clock stopped at `start`.
    pub fn new(start: Timestamp) -> Self {
        Self(Arc::new((AtomicI64::new(start.millis()), Event::new())))
    }

    /// Moves the time forward, which ends the sleeps that are then over.
    pub fn advance(&self, span: Duration) {
        self.set(self.now() + span);
    }

    /// Moves the time to anywhere, even back.
    pub fn set(&self, now: Timestamp) {
        let (millis, moved) = &*self.0;
        millis.store(now.millis(), SeqCst);
        moved.notify(usize::MAX);
    }
}

impl Clock for ManualClock {
    fn now(&self) -> Timestamp {
        Timestamp::from_millis(self.0.0.load(SeqCst))
    }

    fn sleep(&self, span: Duration) -> Sleep {
        let clock = self.clone();
        let until = self.now() + span;
        Box::pin(async move {
            loop {
                let moved = clock.0.1.listen();
                if clock.now() >= until {
                    return;
                }
                moved.await;
            }
        })
    }
}
