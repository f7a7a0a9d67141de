//! An agent's or a check's process, under its keeper.

use std::{
    env,
    ffi::OsString,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use tokio::{
    process::{Child, ChildStdin, ChildStdout, Command},
    task::JoinSet,
    time::timeout,
};

use crate::{
    Error, Result, git, keeper,
    lock::Lock,
    log::{Log, Tail},
};

/// What would let a child act as the person, or take itself for whoever started the runner.
pub(crate) const NOT_INHERITED: &[&str] = &[
    crate::SESSION_VARIABLE,
    "RELAY_PERSON_TOKEN",
    "RELAY_TOKEN",
    "RELAY_SERVER",
    "RELAY_STORE",
    "RELAY_WORKSPACE",
    "RELAY_GRANT",
    "RELAY_WORKER",
    "CLAUDECODE",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_PID",
    "CODEX_SESSION_ID",
    "CODEX_THREAD_ID",
];
/// The exit code that tells of a usage limit: `EX_TEMPFAIL`.
pub(crate) const AT_A_LIMIT: i32 = 75;
/// How long a keeper may take to end once it is told to, and its output to be read after that.
const PATIENCE: Duration = Duration::from_secs(10);

/// A worktree that processes run in.
#[derive(Clone)]
pub(crate) struct Place {
    pub folder: PathBuf,
    /// The file that each keeper there holds a lock on.
    pub running: PathBuf,
}

impl Place {
    /// Waits until whatever was running here has ended, even if another runner started it.
    pub(crate) async fn until_quiet(&self) -> Result<()> {
        Lock::take(&self.running).await.map(drop)
    }
}

pub(crate) struct Launch(Command);

impl Launch {
    pub(crate) fn new(relay: &Path, place: &Place, words: &[OsString]) -> Self {
        let mut command = Command::new(relay);
        command.arg(keeper::WORD).arg(std::process::id().to_string()).arg(&place.running);
        command.args(words).current_dir(&place.folder).env("PWD", &place.folder);
        for name in NOT_INHERITED.iter().chain(git::PLACE_VARIABLES) {
            command.env_remove(name);
        }
        // Ctrl-C is for the runner, which then ends its children in good order.
        #[cfg(unix)]
        command.process_group(0);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Self(command)
    }

    /// Has `relay`, there, act as the worker.
    pub(crate) fn for_worker(mut self, relay: &Path, variables: &[(OsString, OsString)]) -> Self {
        let mut folders =
            Vec::from_iter(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
        if !which::which("relay").is_ok_and(|found| found == relay) {
            folders.splice(..0, relay.parent().map(Path::to_owned));
        }
        self.0
            .envs(env::join_paths(folders).map(|path| ("PATH", path)))
            .envs(variables.iter().cloned());
        self
    }

    /// Starts it with all of its output going to the log.
    pub(crate) fn start(self, log: &Log) -> Result<Process> {
        let mut process = self.spawn(log)?;
        if let Some(output) = process.child.stdout.take() {
            process.follow(output, log);
        }
        Ok(process)
    }

    /// Starts it to be spoken to on its standard streams.
    pub(crate) fn start_talking(mut self, log: &Log) -> Result<(Process, ChildStdin, ChildStdout)> {
        self.0.stdin(Stdio::piped());
        let mut process = self.spawn(log)?;
        let streams = process.child.stdin.take().zip(process.child.stdout.take());
        let (input, output) =
            streams.ok_or_else(|| Error::Machine("it has no pipes".to_owned()))?;
        Ok((process, input, output))
    }

    fn spawn(mut self, log: &Log) -> Result<Process> {
        let program = PathBuf::from(self.0.as_std().get_program());
        let child = self.0.spawn().map_err(|cause| Error::file("run", &program, cause))?;
        let group = child.id();
        let mut process = Process { child, group, tail: Tail::default(), readers: JoinSet::new() };
        if let Some(errors) = process.child.stderr.take() {
            process.follow(errors, log);
        }
        Ok(process)
    }
}

/// If it is dropped, it is told to end.
pub(crate) struct Process {
    child: Child,
    group: Option<u32>,
    pub tail: Tail,
    readers: JoinSet<()>,
}

#[derive(Clone, Copy)]
enum Signal {
    Interrupt,
    End,
    KillGroup,
}

impl Process {
    fn follow(&mut self, stream: impl tokio::io::AsyncRead + Unpin + Send + 'static, log: &Log) {
        let (log, tail) = (log.clone(), self.tail.clone());
        self.readers.spawn(async move { log.copy(stream, &tail).await });
    }

    /// Its exit code, which for a signal is 128 and that signal's number.
    pub(crate) async fn wait(&mut self) -> i32 {
        let code = self.child.wait().await.ok().and_then(|status| status.code());
        // A keeper that was killed has ended nothing. Outside Linux it only asks the rest to end.
        if code.is_none() || cfg!(not(target_os = "linux")) {
            self.send(Signal::KillGroup);
        }
        self.group = None;
        let read_all = async { while self.readers.join_next().await.is_some() {} };
        let _what_holds_a_pipe_open_is_not_waited_for = timeout(PATIENCE, read_all).await;
        code.unwrap_or(128 + 9)
    }

    /// Does what Ctrl-C would, which it may outlive.
    pub(crate) fn interrupt(&mut self) {
        self.send(Signal::Interrupt);
    }

    /// Ends it, with all that it has started.
    pub(crate) async fn end(&mut self) -> i32 {
        self.send(Signal::End);
        if timeout(PATIENCE, self.child.wait()).await.is_err() {
            self.send(Signal::KillGroup);
        }
        self.wait().await
    }

    #[cfg(unix)]
    fn send(&mut self, signal: Signal) {
        use rustix::process::{Pid, Signal as Unix, kill_process, kill_process_group};

        let pid = |id: Option<u32>| Pid::from_raw(id?.try_into().ok()?);
        let _it_may_have_ended = match signal {
            Signal::Interrupt => {
                pid(self.child.id()).map(|keeper| kill_process(keeper, Unix::USR1))
            }
            Signal::End => pid(self.child.id()).map(|keeper| kill_process(keeper, Unix::TERM)),
            Signal::KillGroup => pid(self.group).map(|group| kill_process_group(group, Unix::KILL)),
        };
    }

    #[cfg(not(unix))]
    fn send(&mut self, _: Signal) {
        let _it_may_have_ended = self.group.map(|_| self.child.start_kill());
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.send(Signal::End);
    }
}
