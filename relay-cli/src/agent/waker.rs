//! Holding a session's waker, and taking its wakes while its conversation is idle.

use std::time::{Duration, Instant};

use futures_lite::FutureExt;
use relay_core::{
    Effect, EffectKind, HoldWaker, LeaseEffects, LeaseId, ReleaseWaker, Result,
    host::{Clock, SystemClock},
};
use relay_server::Caller;

use super::{journal::Activity, process};

/// A third of the lease, so that one missed renewal does not end it.
pub(crate) const RENEWAL: Duration = Duration::from_secs(20);
/// How often the client's journal is read.
pub(crate) const GLANCE: Duration = Duration::from_millis(250);
pub(crate) const RETRY: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Successor {
    /// The session stays wakeable for the minute in which the next waker comes.
    Expected,
    None,
}

pub(crate) struct Waker {
    session: Caller,
    lease: Option<LeaseId>,
}

impl Waker {
    pub(crate) fn new(session: Caller) -> Self {
        Self { session, lease: None }
    }

    /// The next wake, or `None` once the conversation has ended. A newer waker is `conflict`.
    ///
    /// No wake is taken during a turn: its hooks deliver the mail, and a wake would cost another.
    pub(crate) async fn next(&mut self, activity: impl Fn() -> Activity) -> Result<Option<Effect>> {
        while activity() != Activity::Ended {
            match self.hold_once(&activity).await {
                Ok(None) => {}
                Err(error) if error.is_retryable() => SystemClock.sleep(RETRY).await,
                outcome => return outcome,
            }
        }
        Ok(None)
    }

    async fn hold_once(&mut self, activity: &impl Fn() -> Activity) -> Result<Option<Effect>> {
        let mut hold = HoldWaker::new();
        hold.renew = self.lease.clone();
        hold.process = process::own();
        self.lease = Some(self.session.call(hold).await?.lease);
        let held = Instant::now();
        while let Some(left) = RENEWAL.checked_sub(held.elapsed()) {
            match activity() {
                Activity::Ended => break,
                Activity::Working => SystemClock.sleep(GLANCE).await,
                Activity::Idle => {
                    let lease = LeaseEffects::new().kinds([EffectKind::Wake]).limit(1);
                    let wakes = async {
                        self.session
                            .wait_for_effects(lease, left)
                            .await
                            .map(|mut it| it.effects.pop())
                    };
                    let disturbed = async {
                        while activity() == Activity::Idle {
                            SystemClock.sleep(GLANCE).await;
                        }
                        Ok(None)
                    };
                    if let Some(wake) = wakes.or(disturbed).await? {
                        return Ok(Some(wake));
                    }
                }
            }
        }
        Ok(None)
    }

    pub(crate) async fn release(self, successor: Successor) {
        let linger = successor == Successor::Expected;
        if let Some(lease) = self.lease {
            let _it_lapses_anyway =
                self.session.call(ReleaseWaker::new(lease).linger(linger)).await;
        }
    }
}
