//! The small process between a runner and each agent or check, by which none is ever left behind.
//!
//! It runs one program. When that ends, when it is told to stop, or when its runner has died, it ends
//! whatever the program started. On Linux that includes daemons, which it adopts. Elsewhere it is the
//! program's process group.
//!
//! The `relay` program becomes one when its first argument is [`WORD`]. A host that has a program of
//! its own as [`Settings::relay`](crate::Settings::relay) does the same, and also serves `mcp`.

use std::{
    ffi::OsString,
    io,
    path::Path,
    process::{Child, Command, ExitCode},
};

/// The first argument that makes a program a keeper.
pub const WORD: &str = "keep-for-runner";

/// What a shell exits with for a program that cannot be run.
const CANNOT_RUN: u8 = 127;

/// Does a keeper's work, given the arguments that follow [`WORD`].
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let kept = keep(&Vec::from_iter(arguments));
    ExitCode::from(kept.unwrap_or_else(|cause| {
        eprintln!("{cause}");
        CANNOT_RUN
    }))
}

fn keep(arguments: &[OsString]) -> io::Result<u8> {
    let [runner, running, program, rest @ ..] = arguments else {
        return Err(io::Error::other("a keeper takes its runner's pid, a file and a program"));
    };
    let runner = runner.to_string_lossy().parse().map_err(io::Error::other)?;
    // Whoever next uses the folder waits until no keeper holds this.
    let running = crate::lock::open(Path::new(running))?;
    running.lock_shared()?;
    system::watch_over(runner, || {
        let started = Command::new(program).args(rest).spawn();
        started
            .map_err(|cause| io::Error::other(format!("cannot run {}: {cause}", program.display())))
    })
}

#[cfg(unix)]
mod system {
    use std::{
        sync::{
            Arc,
            atomic::{AtomicBool, Ordering::Relaxed},
        },
        thread,
        time::Duration,
    };

    use rustix::{
        io::Errno,
        process::{self, Pid, Signal, WaitOptions},
    };

    use super::{Child, io};

    /// How long a program has to end by itself once it is told to.
    const GRACE: Duration = Duration::from_secs(3);
    const PULSE: Duration = Duration::from_millis(50);

    pub(super) fn watch_over(
        runner: u32,
        start: impl FnOnce() -> io::Result<Child>,
    ) -> io::Result<u8> {
        let is_orphan = move || std::os::unix::process::parent_id() != runner;
        let is_told = Arc::new(AtomicBool::new(false));
        signal_hook::flag::register(signal_hook::consts::SIGTERM, is_told.clone())?;
        // An interrupt is asked for by another signal, since the keeper is in the group that gets it.
        let interrupts = Arc::new(AtomicBool::new(false));
        signal_hook::flag::register(signal_hook::consts::SIGINT, Arc::default())?;
        signal_hook::flag::register(signal_hook::consts::SIGUSR1, interrupts.clone())?;
        #[cfg(target_os = "linux")]
        process::set_child_subreaper(Some(process::getpid()))?;
        if is_orphan() {
            return Err(io::Error::other("the runner has ended"));
        }

        let program = Pid::from_child(&start()?);
        thread::spawn(move || {
            while !is_told.load(Relaxed) && !is_orphan() {
                if interrupts.swap(false, Relaxed) {
                    let _it_may_have_ended = process::kill_current_process_group(Signal::INT);
                }
                thread::sleep(PULSE);
            }
            let _it_may_have_ended = process::kill_current_process_group(Signal::TERM);
            thread::sleep(GRACE);
            let _it_may_have_ended = process::kill_process(program, Signal::KILL);
        });
        let status = loop {
            match process::wait(WaitOptions::empty()) {
                Ok(Some((pid, status))) if pid == program => break status,
                Ok(_) | Err(Errno::INTR) => {}
                Err(cause) => return Err(cause.into()),
            }
        };
        end_the_rest()?;
        let code = status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal));
        Ok(code.and_then(|code| u8::try_from(code).ok()).unwrap_or(1))
    }

    /// Each child that is killed leaves its own children to this process.
    #[cfg(target_os = "linux")]
    fn end_the_rest() -> io::Result<()> {
        use procfs_core::{FromRead, process::Stat};

        let own = process::getpid().as_raw_pid();
        loop {
            match process::wait(WaitOptions::NOHANG) {
                Err(Errno::CHILD) => return Ok(()),
                Ok(Some(_)) => continue,
                Ok(None) | Err(_) => {}
            }
            let entries = std::fs::read_dir("/proc")?.flatten();
            let all = entries.filter_map(|entry| Stat::from_file(entry.path().join("stat")).ok());
            let children = all.filter(|it| it.ppid == own).filter_map(|it| Pid::from_raw(it.pid));
            let killed =
                children.filter(|&child| process::kill_process(child, Signal::KILL).is_ok());
            // What is left runs as another user, and cannot be ended from here.
            if killed.count() == 0 {
                return Ok(());
            }
            thread::sleep(Duration::from_millis(1));
        }
    }

    #[cfg(not(target_os = "linux"))]
    fn end_the_rest() -> io::Result<()> {
        Ok(process::kill_current_process_group(Signal::TERM)?)
    }
}

#[cfg(not(unix))]
mod system {
    use super::{Child, io};

    pub(super) fn watch_over(_: u32, start: impl FnOnce() -> io::Result<Child>) -> io::Result<u8> {
        Ok(start()?.wait()?.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(1))
    }
}
