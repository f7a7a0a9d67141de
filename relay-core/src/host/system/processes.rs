//! This machine's processes.

use std::sync::OnceLock;

use relay_protocol::Process;
use sha2::{Digest, Sha256};

use crate::host::probe::{Liveness, ProcessProbe};

/// Looks at this machine's processes.
#[derive(Clone, Debug, Default)]
pub struct SystemProbe {
    /// What all of this machine's processes have in common, with no pid of its own.
    here: OnceLock<Process>,
}

impl SystemProbe {
    /// Names the running process with this pid, for [`Open::process`](crate::Open::process()).
    pub fn process(&self, pid: u32) -> Option<Process> {
        let ProcessState::Running { start_time } = os::look(pid) else { return None };
        let mut process = self.here().clone();
        process.pid = pid;
        process.start_time = start_time;
        Some(process)
    }

    fn here(&self) -> &Process {
        self.here.get_or_init(|| {
            let mut here = Process::new(gethostname::gethostname().to_string_lossy(), 0, 0);
            os::describe(&mut here);
            here
        })
    }
}

impl ProcessProbe for SystemProbe {
    fn liveness(&self, process: &Process) -> Liveness {
        let here = self.here();
        let is_apart = process.namespace.is_some() && process.namespace != here.namespace;
        if !is_same_machine(process, here) || is_apart {
            return Liveness::Unknown;
        }
        if process.boot.is_some() && process.boot != here.boot {
            let has_restarted = process.system.is_some() && process.system == here.system;
            return if has_restarted { Liveness::Dead } else { Liveness::Unknown };
        }
        match os::look(process.pid) {
            ProcessState::Running { start_time } if start_time == process.start_time => {
                Liveness::Alive
            }
            ProcessState::Running { .. } | ProcessState::Gone => Liveness::Dead,
            ProcessState::Hidden => Liveness::Unknown,
        }
    }

    #[cfg(any(target_os = "linux", target_os = "macos"))]
    fn time_asleep(&self) -> std::time::Duration {
        use nix::time::ClockId;

        #[cfg(target_os = "linux")]
        let clocks = [ClockId::CLOCK_BOOTTIME, ClockId::CLOCK_MONOTONIC];
        #[cfg(target_os = "macos")]
        let clocks =
            [nix::libc::CLOCK_MONOTONIC_RAW, nix::libc::CLOCK_UPTIME_RAW].map(ClockId::from);
        match clocks.map(|clock| clock.now().map(std::time::Duration::from)) {
            [Ok(since_start), Ok(awake)] => since_start.saturating_sub(awake),
            _ => std::time::Duration::ZERO,
        }
    }
}

/// A laptop may take a new name on each network, so the name is only one of the signs.
fn is_same_machine(a: &Process, b: &Process) -> bool {
    let has_same_id = match (a.boot, b.boot) {
        // A Mac names no boot, and its system is its hardware's id, which no copy of a disk shares.
        (None, None) => a.system.is_some() && a.system == b.system,
        (a, b) => a == b,
    };
    has_same_id || a.machine == b.machine
}

/// A machine's id is not to be shown, and JavaScript could not hold a longer number.
fn digest(id: &[u8]) -> Option<u32> {
    let digest = (id.len() >= 32).then(|| Sha256::digest(id))?;
    digest.first_chunk().copied().map(u32::from_le_bytes)
}

#[cfg(all(target_os = "linux", not(feature = "portable")))]
use linux as os;
#[cfg(any(not(target_os = "linux"), feature = "portable"))]
use portable as os;

enum ProcessState {
    Running { start_time: u64 },
    Gone,
    Hidden,
}

#[cfg(target_os = "linux")]
#[cfg_attr(feature = "portable", expect(dead_code))]
mod linux {
    use std::{fs, io::ErrorKind, os::unix::fs::MetadataExt};

    use procfs_core::{FromRead, process::Stat};

    use super::{Process, ProcessState};

    /// The kernel gives this number to the set of pids that is outside every container.
    const OUTERMOST: u64 = 0xEFFF_FFFC;

    pub(super) fn describe(here: &mut Process) {
        here.namespace = fs::metadata("/proc/self/ns/pid").ok().map(|namespace| namespace.ino());
        here.boot = digest("/proc/sys/kernel/random/boot_id");
        // The containers of one image share that file, on whichever machine they run.
        here.system =
            if here.namespace == Some(OUTERMOST) { digest("/etc/machine-id") } else { None };
    }

    fn digest(path: &str) -> Option<u32> {
        super::digest(&fs::read(path).ok()?)
    }

    pub(super) fn look(pid: u32) -> ProcessState {
        match fs::read(format!("/proc/{pid}/stat")) {
            Ok(bytes) => match Stat::from_read(bytes.as_slice()) {
                Ok(Stat { state: 'Z' | 'X', .. }) => ProcessState::Gone,
                Ok(stat) => ProcessState::Running { start_time: stat.starttime },
                Err(_) => ProcessState::Hidden,
            },
            // A missing entry proves nothing where /proc hides processes, as it then does pid 1.
            Err(error) if error.kind() == ErrorKind::NotFound => match fs::exists("/proc/1/stat") {
                Ok(true) => ProcessState::Gone,
                _ => ProcessState::Hidden,
            },
            Err(_) => ProcessState::Hidden,
        }
    }
}

#[cfg(any(not(target_os = "linux"), feature = "portable"))]
mod portable {
    use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

    use super::{Process, ProcessState};

    /// These systems tell when they started, but move that time as their clock is set.
    pub(super) fn describe(here: &mut Process) {
        // Windows keeps its name, and the copies of one of its images share their id.
        let id = if cfg!(windows) { None } else { machine_uid::get().ok() };
        here.system = id.and_then(|id| super::digest(id.as_bytes()));
    }

    /// macOS leaves out of its listing a process whose name it may not read.
    #[cfg(unix)]
    fn exists(pid: u32) -> bool {
        let Ok(pid @ 1..) = i32::try_from(pid) else { return false };
        nix::sys::signal::kill(nix::unistd::Pid::from_raw(pid), None) != Err(nix::Error::ESRCH)
    }

    #[cfg(not(unix))]
    fn exists(_: u32) -> bool {
        false
    }

    pub(super) fn look(pid: u32) -> ProcessState {
        let pid = Pid::from_u32(pid);
        let mut system = System::new();
        let own = Pid::from_u32(std::process::id());
        let both = ProcessesToUpdate::Some(&[pid, own]);
        system.refresh_processes_specifics(both, false, ProcessRefreshKind::nothing());
        match system.process(pid) {
            // A look that failed lists nothing, not even this process.
            None if system.process(own).is_none() => ProcessState::Hidden,
            None if exists(pid.as_u32()) => ProcessState::Hidden,
            None => ProcessState::Gone,
            Some(found) if found.status() == ProcessStatus::Zombie => ProcessState::Gone,
            Some(found) if found.start_time() == 0 => ProcessState::Hidden,
            Some(found) => ProcessState::Running { start_time: found.start_time() },
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_process_is_alive_until_it_ends() {
        let probe = SystemProbe::default();
        let mut child = std::process::Command::new("sleep").arg("600").spawn().unwrap();
        let process = probe.process(child.id()).unwrap();
        assert_eq!(probe.liveness(&process), Liveness::Alive);
        child.kill().unwrap();
        child.wait().unwrap();
        assert_eq!(probe.liveness(&process), Liveness::Dead);
    }

    #[test]
    fn a_recycled_pid_is_dead_and_another_machine_is_unknown() {
        let probe = SystemProbe::default();
        let me = probe.process(std::process::id()).unwrap();
        let changed = |change: fn(&mut Process)| {
            let mut process = me.clone();
            change(&mut process);
            probe.liveness(&process)
        };
        assert_eq!(changed(|process| process.start_time += 1), Liveness::Dead);
        let elsewhere = |process: &mut Process| *process = Process::new("far", process.pid, 1);
        assert_eq!(changed(elsewhere), Liveness::Unknown);
        assert_eq!(changed(|process| process.namespace = Some(1)), Liveness::Unknown);
    }

    #[test]
    fn another_boot_of_one_name_is_dead_only_if_it_was_this_system() {
        let of = |boot, system| {
            let mut process = Process::new("build", u32::MAX - 1, 1);
            process.boot = Some(boot);
            process.system = system;
            process
        };
        let probe = |here| SystemProbe { here: OnceLock::from(here) };
        assert_eq!(probe(of(1, Some(7))).liveness(&of(2, Some(7))), Liveness::Dead);
        assert_eq!(probe(of(1, Some(7))).liveness(&of(2, Some(8))), Liveness::Unknown);
        assert_eq!(probe(of(1, None)).liveness(&of(2, None)), Liveness::Unknown);
    }

    #[test]
    fn a_machine_is_known_under_a_new_name_and_its_copy_is_not_taken_for_it() {
        let liveness = |[then, now]: [(Option<u32>, Option<u32>); 2]| {
            let of = |name, (boot, system)| {
                let mut process = Process::new(name, 0x7FFF_FFF0, 1);
                process.boot = boot;
                process.system = system;
                process
            };
            SystemProbe { here: OnceLock::from(of("office", now)) }.liveness(&of("home", then))
        };
        assert_eq!(liveness([(Some(1), None); 2]), Liveness::Dead);
        assert_eq!(liveness([(None, Some(7)); 2]), Liveness::Dead);
        assert_eq!(liveness([(Some(1), Some(7)), (Some(2), Some(7))]), Liveness::Unknown);
        assert_eq!(liveness([(None, None); 2]), Liveness::Unknown);
    }

    #[test]
    #[cfg(all(target_os = "linux", not(feature = "portable")))]
    fn a_process_names_its_boot_and_its_set_of_pids() {
        let me = SystemProbe::default().process(std::process::id()).unwrap();
        assert!(me.boot.is_some() && me.namespace.is_some(), "{me:?}");
    }
}
