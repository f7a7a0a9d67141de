//! What must happen while no one is calling.

use std::time::Duration;

use relay_core::{Error, Result, Sweep};

use super::Server;

/// Other processes set timers too, and say nothing when they do.
const LOOK_AGAIN: Duration = Duration::from_secs(1);
const SWEEP_EVERY: Duration = Duration::from_secs(30);
const BACKOFF: Duration = Duration::from_secs(5);

impl Server {
    /// Until [`stop`](Self::stop), runs every workspace's timers as they fall due, and every 30
    /// seconds makes away the sessions whose process on this machine has died.
    ///
    /// It sleeps on the relay's clock. Several servers may run it on one store.
    pub async fn run_timers(&self) {
        let both = async { tokio::join!(self.tick_for_ever(), self.sweep_for_ever()) };
        self.0.stopping.run_until_cancelled(both).await;
    }

    async fn tick_for_ever(&self) {
        let clock = self.0.relay.clock();
        loop {
            let rest = match self.0.relay.tick().await {
                Ok(next) => next.map_or(LOOK_AGAIN, |at| at.since(clock.now()).min(LOOK_AGAIN)),
                Err(error) => self.failed("timers could not be run", &error),
            };
            clock.sleep(rest.max(Duration::from_millis(1))).await;
        }
    }

    async fn sweep_for_ever(&self) {
        loop {
            let rest = match self.sweep().await {
                Ok(()) => SWEEP_EVERY,
                Err(error) => self.failed("workspaces could not be listed", &error),
            };
            self.0.relay.clock().sleep(rest).await;
        }
    }

    async fn sweep(&self) -> Result<()> {
        let relay = &self.0.relay;
        let mut after = None;
        loop {
            let mut page = relay.workspaces(after, 256).await?;
            for id in &page {
                if let Err(error) = relay.workspace(id)?.call(Sweep::new()).await {
                    self.failed(&format!("workspace {id} could not be swept"), &error);
                }
                tokio::task::yield_now().await;
            }
            let Some(last) = page.pop() else { return Ok(()) };
            after = Some(last);
        }
    }

    /// Reports a failure, and returns how long to leave the store alone.
    fn failed(&self, what: &str, error: &Error) -> Duration {
        self.0.metrics.timer_failures.inc();
        tracing::warn!(%error, "{what}");
        BACKOFF
    }
}
