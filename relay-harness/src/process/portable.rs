//! Processes, where there is no `/proc`. A start is in seconds since 1970.

use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

use super::Process;
use crate::Time;

impl Process {
    /// `None` for a process that has ended, even if its parent has not yet collected it.
    pub(crate) fn live(pid: u32) -> Option<Self> {
        let pid = Pid::from_u32(pid);
        let mut system = System::new();
        let only = ProcessesToUpdate::Some(&[pid]);
        system.refresh_processes_specifics(only, false, ProcessRefreshKind::nothing());
        let found = system.process(pid).filter(|found| found.status() != ProcessStatus::Zombie)?;
        let parent = found.parent().map_or(0, Pid::as_u32);
        Some(Self { parent, started: found.start_time().try_into().ok()? })
    }

    pub(crate) fn started_at(self) -> Option<Time> {
        Time::from_timestamp(self.started, 0)
    }

    /// The unit in which a harness records a start is known only on Linux.
    pub(crate) fn may_have_started(self, _recorded: i64, _drift: u64) -> bool {
        true
    }
}
