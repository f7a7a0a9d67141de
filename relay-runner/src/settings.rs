//! What a person chooses about a run. None of it ever comes from a job or an agent.

use std::{collections::BTreeMap, ffi::OsString, path::PathBuf, time::Duration};

use relay_core::{CheckEdits, Open};
use serde::{Deserialize, Serialize};

use crate::SESSION_VARIABLE;

const MINUTE: Duration = Duration::from_secs(60);

/// How a runner talks to an agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Protocol {
    /// The Agent Client Protocol, on its standard streams.
    Acp,
    /// It is run once for each try, with the job in the file that `RELAY_JOB` names. It exits with 0
    /// when it is done, and with 75 at a usage limit.
    Program,
}

/// Something that does jobs.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Agent {
    /// What its workers are called after, as in `claude-1`.
    pub name: String,
    /// How it is spoken to.
    pub protocol: Protocol,
    /// The program and its arguments.
    pub command: Vec<OsString>,
    /// ACP's settings for each conversation, such as `model` and `mode`.
    pub options: BTreeMap<String, String>,
    /// The modes that an update of its session may choose. Any other is passed over, since an agent
    /// can make that update, and a mode says what is done without asking.
    pub modes: Vec<String>,
    /// What to tell someone who lacks the program.
    pub how_to_install: Option<String>,
}

/// Each agent's name, its command and its package on npm.
const KNOWN: [(&str, &[&str], &str); 4] = [
    ("claude", &["claude-agent-acp"], "@agentclientprotocol/claude-agent-acp"),
    ("codex", &["codex-acp"], "@agentclientprotocol/codex-acp"),
    ("gemini", &["gemini", "--acp"], "@google/gemini-cli"),
    ("opencode", &["opencode", "acp"], "opencode-ai"),
];

impl Agent {
    /// An agent that this command starts.
    pub fn new(
        name: impl Into<String>,
        protocol: Protocol,
        command: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Self {
        let command = command.into_iter().map(Into::into).collect();
        Self {
            name: name.into(),
            protocol,
            command,
            options: BTreeMap::new(),
            modes: Vec::new(),
            how_to_install: None,
        }
    }

    /// One of those that [`known_names`](Self::known_names) gives.
    pub fn known(name: &str) -> Option<Self> {
        let (name, command, package) = KNOWN.into_iter().find(|(known, ..)| *known == name)?;
        let how_to_install = Some(format!("npm install --global {package}"));
        Some(Self { how_to_install, ..Self::new(name, Protocol::Acp, command) })
    }

    /// `claude`, `codex`, `gemini` and `opencode`.
    pub fn known_names() -> impl Iterator<Item = &'static str> {
        KNOWN.into_iter().map(|(name, ..)| name)
    }
}

/// All that a [`Runner`](crate::Runner) is told.
#[derive(Clone)]
#[non_exhaustive]
pub struct Settings {
    /// Any folder of the repository.
    pub repository: PathBuf,
    /// What claims call the repository, in a workspace where a file is `file://REPOSITORY/PATH`.
    pub repository_name: Option<String>,
    /// Where worktrees, logs and locks are kept: outside the repository, and the same for every
    /// runner on it.
    pub folder: PathBuf,
    /// The `relay` program, which serves agents their tools and [keeps](crate::keeper) their processes.
    pub relay: PathBuf,
    /// The variables by which that program reaches the runner's workspace.
    pub variables: Vec<(OsString, OsString)>,
    /// The agents, which are dealt to the workers in turn.
    pub agents: Vec<Agent>,
    /// How many jobs are worked on at once, up to 64. With fewer than there are agents, each has one.
    pub workers: usize,
    /// The queue. The default is `default`.
    pub queue: Option<String>,
    /// The branch that work lands in: `relay/done`. It is made from `HEAD` if it is missing.
    pub target: String,
    /// A remote whose branch of that name is the target, so that machines can share it.
    pub remote: Option<String>,
    /// A shell command that must pass on whatever the target moves to.
    pub check: Option<String>,
    /// Whether it stays for new jobs once nothing more can move.
    pub follow: bool,
    /// Whether it also takes other members' jobs, which it would run as this user.
    pub any_member: bool,
    /// What an agent may do without the person's word: kinds of tool, such as `execute` or `fetch`,
    /// and the first words of commands, such as `cargo test`.
    pub allow: Vec<String>,
    /// How often work goes back to its agent before the attempt fails: 3.
    pub retries: u32,
    /// How long an agent may work in one attempt: 2 hours.
    pub time_limit: Duration,
    /// How long a check may take: 30 minutes.
    pub check_time_limit: Duration,
    /// How long an agent that speaks ACP may say nothing: 20 minutes.
    pub silence_limit: Duration,
    /// How long an agent waits for a person's leave before its job is blocked on that: 10 minutes.
    pub patience: Duration,
    /// How long an agent rests at a usage limit whose end it does not name: 5 minutes. It doubles
    /// each time in a row, up to an hour.
    pub rest: Duration,
}

/// The variables may hold a token or a password, as may a remote's URL or an agent's command.
impl std::fmt::Debug for Settings {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut shown = formatter.debug_struct("Settings");
        shown.field("repository", &self.repository).field("folder", &self.folder);
        shown.field("queue", &self.queue).field("target", &self.target).finish_non_exhaustive()
    }
}

impl Settings {
    /// The defaults, with no agent and no check.
    pub fn new(
        repository: impl Into<PathBuf>,
        folder: impl Into<PathBuf>,
        relay: impl Into<PathBuf>,
    ) -> Self {
        Self {
            repository: repository.into(),
            repository_name: None,
            folder: folder.into(),
            relay: relay.into(),
            variables: Vec::new(),
            agents: Vec::new(),
            workers: 1,
            queue: None,
            target: "relay/done".to_owned(),
            remote: None,
            check: None,
            follow: false,
            any_member: false,
            allow: Vec::new(),
            retries: 3,
            time_limit: 120 * MINUTE,
            check_time_limit: 30 * MINUTE,
            silence_limit: 20 * MINUTE,
            patience: 10 * MINUTE,
            rest: 5 * MINUTE,
        }
    }

    /// The variables with which `relay` acts as the session of this conversation.
    pub(crate) fn variables_for(&self, conversation: &Open) -> Vec<(OsString, OsString)> {
        let id = conversation.native_id.clone().unwrap_or_default();
        self.variables.iter().cloned().chain([(SESSION_VARIABLE.into(), id.into())]).collect()
    }

    /// The queue that is worked on, whether or not one was named.
    pub fn queue_name(&self) -> &str {
        self.queue.as_deref().unwrap_or(relay_core::DEFAULT_QUEUE)
    }

    /// What the resource of each of the repository's files starts with.
    fn top(&self) -> String {
        self.repository_name.as_ref().map_or("file:".to_owned(), |name| format!("file://{name}/"))
    }

    /// Asks what stands in the way of changing these files, named from the top of a worktree.
    pub(crate) fn check_edits(&self, files: &[String]) -> CheckEdits {
        let literal = |file: &String| file.replace(|c: char| c == '*' || c.is_control(), "_");
        CheckEdits::new().resources(files.iter().map(|file| self.top() + &literal(file)))
    }

    /// The same for any file at all.
    pub(crate) fn check_any_edit(&self) -> CheckEdits {
        CheckEdits::new().resources([self.top() + "**"])
    }
}
