//! Blocking calls on a relay, wherever it is. Only one behind a server costs a Tokio runtime.

use std::{io, time::Duration};

use relay_core::{Command, EventPage, ReadEvents, Result, Waited, blocking::block_on};
use relay_server::Caller;
use tokio::runtime::{Builder, Runtime};

use crate::failure::Outcome;

#[derive(Debug)]
pub(crate) struct BlockingCaller {
    caller: Caller,
    runtime: Option<Runtime>,
}

impl BlockingCaller {
    pub(crate) fn new(caller: impl Into<Caller>) -> Outcome<Self> {
        let caller = caller.into();
        let runtime = if matches!(caller, Caller::Local(_)) { None } else { Some(runtime()?) };
        Ok(Self { caller, runtime })
    }

    pub(crate) fn as_async(&self) -> &Caller {
        &self.caller
    }

    /// Runs work that uses [`as_async`](Self::as_async).
    pub(crate) fn run<T>(&self, work: impl Future<Output = T>) -> T {
        match &self.runtime {
            Some(runtime) => runtime.block_on(work),
            None => block_on(work),
        }
    }

    pub(crate) fn call<C: Command>(&self, command: C) -> Result<C::Reply> {
        self.run(self.caller.call(command))
    }

    pub(crate) fn wait(&self, timeout: Duration) -> Result<Waited> {
        self.run(self.caller.wait(timeout))
    }

    pub(crate) fn wait_for_events(&self, read: ReadEvents, timeout: Duration) -> Result<EventPage> {
        self.run(self.caller.wait_for_events(read, timeout))
    }
}

/// A runtime on the calling thread.
pub(crate) fn runtime() -> io::Result<Runtime> {
    Builder::new_current_thread().enable_all().build()
}
