//! Lets any thread poll futures that need tokio.

use std::{future::poll_fn, pin::pin, sync::OnceLock, time::Duration};

use relay_core::port::StoreError;
use tokio::runtime::{Builder, Handle};

use crate::error::Failure;

/// The runtime that watches the sockets and the timers. The caller's own thread does the rest.
#[derive(Clone, Debug)]
pub(crate) struct Runtime(pub(crate) Handle);

impl Runtime {
    pub(crate) fn new(host: Option<Handle>) -> Result<Self, StoreError> {
        static OWN: OnceLock<std::io::Result<tokio::runtime::Runtime>> = OnceLock::new();
        if let Some(handle) = host {
            return Ok(Self(handle));
        }
        let start = || {
            let mut builder = Builder::new_multi_thread();
            builder.worker_threads(1).thread_name("relay-postgres").enable_all().build()
        };
        match OWN.get_or_init(start) {
            Ok(runtime) => Ok(Self(runtime.handle().clone())),
            Err(cause) => Err(StoreError::Unavailable(format!("cannot start a thread: {cause}"))),
        }
    }

    /// Runs `work` for at most `limit`.
    pub(crate) async fn run<T>(
        &self,
        limit: Duration,
        work: impl Future<Output = sqlx::Result<T>>,
    ) -> Result<T, Failure> {
        // A blocking call made inside a tokio task never yields to it, so its budget of polls would
        // run out and never be refilled.
        let bounded = async { tokio::time::timeout(limit, work).await };
        let mut bounded = pin!(tokio::task::unconstrained(bounded));
        let outcome = poll_fn(|context| {
            let _inside = self.0.enter();
            bounded.as_mut().poll(context)
        });
        outcome.await.map_err(|_| Failure::TimedOut(limit))?.map_err(Failure::Driver)
    }
}
