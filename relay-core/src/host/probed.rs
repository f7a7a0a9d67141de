//! What one batch knows of processes, so that it looks at each once, and seldom under a lock.

use std::sync::{Mutex, PoisonError};

use relay_protocol::Process;

use super::{Liveness, ProcessProbe};

/// The most processes that are looked at ahead of a batch, which may not ask about them.
const AHEAD: usize = 16;

#[derive(Default)]
pub(crate) struct Probed(Mutex<Vec<Finding>>);

struct Finding {
    process: Process,
    liveness: Liveness,
    is_wanted: bool,
}

impl Probed {
    /// Looks now at the processes that a batch is likely to ask about.
    pub(crate) fn ahead(probe: &dyn ProcessProbe, processes: Vec<Process>) -> Self {
        let look =
            |process| Finding { liveness: probe.liveness(&process), process, is_wanted: false };
        Self(Mutex::new(processes.into_iter().map(look).collect()))
    }

    pub(crate) fn liveness(&self, probe: &dyn ProcessProbe, process: &Process) -> Liveness {
        let mut findings = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(finding) = findings.iter_mut().find(|finding| finding.process == *process) {
            finding.is_wanted = true;
            return finding.liveness;
        }
        let liveness = probe.liveness(process);
        findings.push(Finding { process: process.clone(), liveness, is_wanted: true });
        liveness
    }

    /// The first few that were asked about. The next batch often concerns the same sessions.
    pub(crate) fn into_wanted(self) -> Vec<Process> {
        let findings = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        let wanted = findings.into_iter().filter(|finding| finding.is_wanted);
        wanted.take(AHEAD).map(|finding| finding.process).collect()
    }
}
