//! One engine's clock, and its view of the fake processes.

use std::time::Duration;

use relay_core::{
    Process, Timestamp,
    host::{Clock, Liveness, ProcessProbe, Sleep},
};

use super::World;

#[derive(Clone)]
pub(crate) struct EngineHost {
    pub world: World,
    pub engine: usize,
}

impl EngineHost {
    /// The one machine, on which every fake process runs.
    pub(crate) const MACHINE: &str = "sim";
}

impl Clock for EngineHost {
    fn now(&self) -> Timestamp {
        let mut state = self.world.state();
        let time = state.clock(self.engine);
        state.history.note_reading(self.engine, time);
        time
    }

    fn sleep(&self, span: Duration) -> Sleep {
        Box::pin(self.world.sleep(span))
    }
}

impl ProcessProbe for EngineHost {
    fn liveness(&self, process: &Process) -> Liveness {
        let has_died =
            self.world.state().history.deaths.iter().any(|death| death.pid == process.pid);
        match has_died {
            _ if process.machine != Self::MACHINE => Liveness::Unknown,
            true => Liveness::Dead,
            false => Liveness::Alive,
        }
    }
}
