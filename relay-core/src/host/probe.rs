//! Whether a process is still running.

use relay_protocol::Process;

/// What is known about a process. It is exhaustive on purpose: there is no fourth answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Liveness {
    /// It is running.
    Alive,
    /// It has ended, even if another process now has its pid.
    Dead,
    /// It cannot be seen from here.
    Unknown,
}

/// Looks at processes. It is called inside transactions, so it must be quick.
pub trait ProcessProbe: Send + Sync + 'static {
    /// Says [`Liveness::Dead`] only when that is certain, since it lets a host take a session over.
    fn liveness(&self, process: &Process) -> Liveness;

    /// How long the machine has slept since it started, as a laptop does. That time is not held
    /// against a process that is alive on it.
    fn time_asleep(&self) -> std::time::Duration {
        std::time::Duration::ZERO
    }
}

impl<F: Fn(&Process) -> Liveness + Send + Sync + 'static> ProcessProbe for F {
    fn liveness(&self, process: &Process) -> Liveness {
        self(process)
    }
}
