//! The `git` program. Every command here may be run twice, since one that is killed is run again.

pub(crate) mod repository;
pub(crate) mod target;
pub(crate) mod worktree;

use std::{
    env,
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
    process::Stdio,
    sync::Arc,
    time::{Duration, Instant},
};

use tokio::{
    process::Command,
    time::{sleep, timeout},
};

use crate::{Error, Result, lock::Lock, log};

/// What would point git at the repository of whoever started the runner, as inside a git hook.
pub(crate) const PLACE_VARIABLES: &[&str] =
    &["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"];
/// Nothing asks a question, starts a daemon or resolves a conflict by itself.
const SETTINGS: &[&str] = &[
    "gc.auto=0",
    "maintenance.auto=false",
    "core.fsmonitor=false",
    "core.quotePath=false",
    "commit.gpgSign=false",
    "rerere.enabled=false",
    "submodule.recurse=false",
];
const TIME_LIMIT: Duration = Duration::from_secs(30 * 60);
/// The pauses before each further try, in milliseconds.
const PAUSES: &[u64] = &[20, 100, 400, 1_500];
const PAUSES_FOR_A_REMOTE: &[u64] = &[20, 200, 1_000, 3_000, 10_000, 30_000];
/// How long one of git's own lock files lasts before it is taken for that of a git that was killed.
const STALE: Duration = Duration::from_secs(10);

/// Where git runs, and under which lock.
#[derive(Clone)]
pub(crate) struct Git {
    pub folder: PathBuf,
    /// The folder that all worktrees of the repository share.
    pub common: PathBuf,
    /// A worktree's own part of that. It is named, so that git never finds another repository.
    pub own: Option<PathBuf>,
    pub lock: Option<Arc<Lock>>,
}

pub(crate) struct Ran {
    /// `None` if it was killed.
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub(crate) fn failure(&self, action: &str) -> Error {
        let mut lines = self.err.lines();
        let why = lines.find(|line| line.starts_with("fatal: ") || line.starts_with("error: "));
        let why = why.unwrap_or(if self.code.is_some() { &self.err } else { "it was killed" });
        Error::Machine(format!("git {action} failed: {}", log::one_line(&log::redacted(why), 500)))
    }
}

impl Git {
    pub(crate) fn holding(&self, lock: Arc<Lock>) -> Self {
        Self { lock: Some(lock), ..self.clone() }
    }

    /// What a command that must succeed prints.
    pub(crate) async fn run(&self, words: &[impl AsRef<OsStr> + Sync]) -> Result<String> {
        Ok(self.run_until(words, |ran| ran.code == Some(0)).await?.out)
    }

    /// Runs a command that exits with 0 for yes and with 1 for no, and returns what it printed too.
    pub(crate) async fn ask(&self, words: &[&str]) -> Result<(bool, String)> {
        let ran = self.run_until(words, |ran| matches!(ran.code, Some(0 | 1))).await?;
        Ok((ran.code == Some(0), ran.out))
    }

    /// The commit that a name stands for, if it stands for one.
    pub(crate) async fn commit(&self, name: &str) -> Result<Option<String>> {
        let name = format!("{name}^{{commit}}");
        let (exists, id) = self.ask(&["rev-parse", "--quiet", "--verify", &name]).await?;
        Ok(exists.then_some(id))
    }

    pub(crate) async fn is_ancestor(&self, earlier: &str, later: &str) -> Result<bool> {
        Ok(self.ask(&["merge-base", "--is-ancestor", earlier, later]).await?.0)
    }

    /// Runs a command until it gives a verdict. It may have been killed, or have met another git.
    pub(crate) async fn run_until(
        &self,
        words: &[impl AsRef<OsStr> + Sync],
        is_verdict: impl Fn(&Ran) -> bool,
    ) -> Result<Ran> {
        let action = action_of(words);
        let is_remote = matches!(action.as_str(), "fetch" | "push");
        let mut pauses = if is_remote { PAUSES_FOR_A_REMOTE } else { PAUSES }.iter();
        loop {
            let ran = self.run_once(words).await?;
            if is_verdict(&ran) {
                return Ok(ran);
            }
            let Some(&pause) = pauses.next() else { return Err(ran.failure(&action)) };
            sleep(Duration::from_millis(pause)).await;
        }
    }

    /// Runs a command. If one of git's lock files was in its way, that has gone when this returns.
    pub(crate) async fn run_once(&self, words: &[impl AsRef<OsStr> + Sync]) -> Result<Ran> {
        let cannot_run = |cause| Error::Machine(format!("cannot run git: {cause}"));
        let mut command = Command::new("git");
        command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        // Git LFS uploads its files from the hook of a push.
        if action_of(words) != "push" {
            command.args(["-c", "core.hooksPath=/dev/null"]);
        }
        command.args(words).current_dir(&self.folder);
        command.env("LC_ALL", "C").env("GIT_TERMINAL_PROMPT", "0");
        // Ssh would ask on the terminal, and be stopped there for being in the background.
        command.env("SSH_ASKPASS_REQUIRE", "force");
        command.env("SSH_ASKPASS", env::var_os("SSH_ASKPASS").unwrap_or("false".into()));
        for name in PLACE_VARIABLES {
            command.env_remove(name);
        }
        if let Some(own) = &self.own {
            command.env("GIT_DIR", own).env("GIT_WORK_TREE", &self.folder);
        }
        // Ctrl-C must not stop it half way.
        #[cfg(unix)]
        command.process_group(0);
        let input = self.lock.as_ref().map_or(Ok(Stdio::null()), |lock| lock.as_input());
        command.stdin(input.map_err(cannot_run)?).kill_on_drop(true);

        let output = timeout(TIME_LIMIT, command.output()).await;
        let output = output.map_err(|_| Error::Machine("git took over 30 minutes".to_owned()))?;
        let output = output.map_err(cannot_run)?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim_end().to_owned();
        let ran = Ran {
            code: output.status.code(),
            out: text(&output.stdout),
            err: text(&output.stderr),
        };
        if let Some(lock) = self.lock_in_the_way(&ran) {
            outlast(&lock).await;
        }
        Ok(ran)
    }

    fn lock_in_the_way(&self, ran: &Ran) -> Option<PathBuf> {
        let (_, rest) = ran.err.split_once("Unable to create '")?;
        let path = self.folder.join(rest.split_once("': File exists")?.0).canonicalize().ok()?;
        let is_a_lock = path.extension() == Some("lock".as_ref()) && path.starts_with(&self.common);
        // The checkout's own index is the person's affair.
        (is_a_lock && path != self.common.join("index.lock")).then_some(path)
    }
}

fn action_of(words: &[impl AsRef<OsStr>]) -> String {
    words.first().map(|word| word.as_ref().display().to_string()).unwrap_or_default()
}

/// Waits until a lock file has gone, and removes one that stays as it is for too long.
async fn outlast(lock: &Path) {
    let changed_at = || fs::metadata(lock).and_then(|file| file.modified()).ok();
    let Some(first) = changed_at() else { return };
    let patience = STALE.saturating_sub(first.elapsed().unwrap_or_default());
    let started = Instant::now();
    while changed_at() == Some(first) {
        if started.elapsed() >= patience {
            let _the_next_try_says_if_it_stays = fs::remove_file(lock);
            return;
        }
        sleep(Duration::from_millis(20)).await;
    }
}
