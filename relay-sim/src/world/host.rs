//! One engine's clock, and its view of the fake processes.

use std::time::Duration;

use relay_core::{
    Process, Timestamp,
    host::{Clock, Liveness, ProcessProbe, Sleep},
};

use relay_core::{Error, Request, Response, host::Observer};
use serde_json::json;

use super::World;
use crate::history::{Happening, brief};

#[derive(Clone)]
pub(crate) struct EngineHost {
    pub world: World,
    pub engine: usize,
}

impl EngineHost {
    /// The one machine, on which every fake process runs.
    pub(crate) const MACHINE: &str = "sim";
}

/// Puts the calls of a user's own actors in the timeline. The built-in workload records its own.
impl Observer for EngineHost {
    fn begins(&self, request: &Request) -> u64 {
        let mut state = self.world.state();
        let Some(actor) = state.acting.clone() else { return 0 };
        state.observed += 1;
        let call = state.observed;
        let arguments = brief(&json!(request)["arguments"]);
        state.record(
            self.engine,
            Happening::Note(format!("{actor} calls #{call} {} {arguments}", request.name())),
        );
        call
    }

    fn ends(&self, call: u64, result: Result<&Response, &Error>) {
        let mut state = self.world.state();
        let Some(actor) = state.acting.clone() else { return };
        let result =
            result.map_or_else(|error| format!("ERROR {error}"), |reply| brief(&json!(reply)));
        state.record(self.engine, Happening::Note(format!("{actor} gets #{call} {result}")));
    }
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
