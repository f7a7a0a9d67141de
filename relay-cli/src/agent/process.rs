//! Finding the coding client among this process's ancestors.

use std::{
    ffi::{OsStr, OsString},
    path::PathBuf,
};

use relay_core::{Process, host::SystemProbe};

/// Programs that a client runs a command through. Any other ancestor is taken for the client, so an
/// agent that another agent started never passes for its parent.
const GO_BETWEENS: &[&str] = &[
    "sh",
    "ash",
    "bash",
    "dash",
    "fish",
    "ksh",
    "zsh",
    "env",
    "timeout",
    "cmd",
    "powershell",
    "pwsh",
];
const MAX_GO_BETWEENS: usize = 8;

struct Entry {
    name: String,
    parent: u32,
}

pub(crate) fn own() -> Option<Process> {
    SystemProbe::default().process(std::process::id())
}

pub(crate) fn client() -> Option<Process> {
    let mut pid = system::entry(std::process::id())?.parent;
    for _ in 0..MAX_GO_BETWEENS {
        let entry = system::entry(pid)?;
        if !GO_BETWEENS.contains(&entry.name.trim_end_matches(".exe")) {
            return SystemProbe::default().process(pid);
        }
        pid = entry.parent;
    }
    None
}

/// This process's parent, and so on upward.
pub(crate) fn ancestors() -> impl Iterator<Item = Process> {
    const MOST: usize = 32;
    let parent = |pid: &u32| Some(system::entry(*pid)?.parent).filter(|&parent| parent > 0);
    let pids = std::iter::successors(Some(std::process::id()), parent).skip(1).take(MOST);
    pids.filter_map(|pid| SystemProbe::default().process(pid))
}

/// The process that Claude Code names as itself, to its hooks and its shell commands.
pub(crate) fn named_by_claude() -> Option<Process> {
    SystemProbe::default().process(std::env::var("CLAUDE_PID").ok()?.parse().ok()?)
}

/// A program as a shell would find it. On Windows npm installs `codex` as `codex.cmd`, which the
/// standard library does not look for.
pub(crate) fn find_program(name: impl AsRef<OsStr>) -> PathBuf {
    which::which(&name).unwrap_or_else(|_| name.as_ref().into())
}

pub(crate) fn program(process: &Process) -> Option<PathBuf> {
    system::program(process.pid)
}

pub(crate) fn folder(process: &Process) -> Option<PathBuf> {
    system::folder(process.pid)
}

/// Whether it was started with this value of a variable.
pub(crate) fn has_variable(process: &Process, name: &str, value: &str) -> bool {
    system::variables(process.pid).contains(&OsString::from(format!("{name}={value}")))
}

pub(crate) fn arguments(process: &Process) -> Vec<String> {
    system::arguments(process.pid)
}

pub(crate) fn has_argument(process: &Process, wanted: &[&str]) -> bool {
    system::arguments(process.pid).iter().any(|argument| wanted.contains(&argument.as_str()))
}

#[cfg(all(target_os = "linux", not(feature = "portable")))]
use linux as system;
#[cfg(any(not(target_os = "linux"), feature = "portable"))]
use portable as system;

#[cfg(target_os = "linux")]
#[cfg_attr(feature = "portable", expect(dead_code))]
mod linux {
    use std::{
        ffi::{OsStr, OsString},
        fs,
        os::unix::ffi::OsStrExt,
        path::PathBuf,
    };

    use procfs_core::{FromRead, process::Stat};

    use super::Entry;

    pub(super) fn entry(pid: u32) -> Option<Entry> {
        let stat = Stat::from_file(format!("/proc/{pid}/stat")).ok()?;
        Some(Entry { name: stat.comm, parent: stat.ppid.try_into().ok()? })
    }

    pub(super) fn program(pid: u32) -> Option<PathBuf> {
        fs::read_link(format!("/proc/{pid}/exe")).ok()
    }

    pub(super) fn folder(pid: u32) -> Option<PathBuf> {
        fs::read_link(format!("/proc/{pid}/cwd")).ok()
    }

    pub(super) fn variables(pid: u32) -> Vec<OsString> {
        let all = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
        all.split(|&byte| byte == 0).map(|entry| OsStr::from_bytes(entry).to_owned()).collect()
    }

    pub(super) fn arguments(pid: u32) -> Vec<String> {
        let line = fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
        String::from_utf8_lossy(&line).split('\0').map(str::to_owned).collect()
    }
}

#[cfg(any(not(target_os = "linux"), feature = "portable"))]
mod portable {
    use std::path::PathBuf;

    use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

    use super::Entry;

    fn look<T>(pid: u32, read: impl FnOnce(&Process) -> Option<T>) -> Option<T> {
        let pid = Pid::from_u32(pid);
        let mut system = System::new();
        let wanted = ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always);
        let wanted = wanted.with_exe(UpdateKind::Always).with_cwd(UpdateKind::Always);
        let wanted = wanted.with_environ(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
        read(system.process(pid)?)
    }

    pub(super) fn entry(pid: u32) -> Option<Entry> {
        look(pid, |process| {
            let name = process.name().to_string_lossy().into_owned();
            Some(Entry { name, parent: process.parent()?.as_u32() })
        })
    }

    pub(super) fn program(pid: u32) -> Option<PathBuf> {
        look(pid, |process| process.exe().map(PathBuf::from))
    }

    pub(super) fn folder(pid: u32) -> Option<PathBuf> {
        look(pid, |process| process.cwd().map(PathBuf::from))
    }

    pub(super) fn variables(pid: u32) -> Vec<std::ffi::OsString> {
        look(pid, |process| Some(process.environ().to_vec())).unwrap_or_default()
    }

    pub(super) fn arguments(pid: u32) -> Vec<String> {
        let text = |word: &std::ffi::OsString| word.to_string_lossy().into_owned();
        look(pid, |process| Some(process.cmd().iter().map(text).collect())).unwrap_or_default()
    }
}
