//! Processes, by `/proc`. A start is in clock ticks since the boot.

use std::fs;

use procfs_core::{FromRead, process::Stat};

use super::Process;
use crate::Time;

const TICKS_PER_SECOND: i64 = 100;

impl Process {
    /// `None` for a process that has ended, even if its parent has not yet collected it.
    pub(crate) fn live(pid: u32) -> Option<Self> {
        Self::parse(&fs::read(format!("/proc/{pid}/stat")).ok()?)
    }

    /// Up to two seconds early, never late.
    pub(crate) fn started_at(self) -> Option<Time> {
        let stat = fs::read_to_string("/proc/stat").ok()?;
        let booted: i64 =
            stat.lines().find_map(|line| line.strip_prefix("btime "))?.parse().ok()?;
        Time::from_timestamp(booted + self.started / TICKS_PER_SECOND, 0)
    }

    /// Whether the start that a harness recorded is this process's.
    pub(crate) fn may_have_started(self, recorded: i64, drift: u64) -> bool {
        recorded.abs_diff(self.started) <= drift
    }

    fn parse(bytes: &[u8]) -> Option<Self> {
        let stat = Stat::from_read(bytes).ok()?;
        if matches!(stat.state, 'Z' | 'X') {
            return None;
        }
        Some(Self { parent: stat.ppid.try_into().ok()?, started: stat.starttime.try_into().ok()? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_programs_name_cannot_shift_the_fields_after_it() {
        let rest = " 0".repeat(30);
        let stat = format!("7 (a) Z (b) S 3 7 7 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 987654{rest}");
        assert_eq!(Process::parse(stat.as_bytes()), Some(Process { parent: 3, started: 987_654 }));
        assert_eq!(Process::parse(stat.replace(") S", ") Z").as_bytes()), None);
    }
}
