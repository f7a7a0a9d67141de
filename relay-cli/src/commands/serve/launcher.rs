//! Starts and interrupts the sessions that agents spawn, and reports what becomes of them.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs::File,
    io,
    path::{Path, PathBuf},
    process::Stdio,
    sync::Arc,
    time::Duration,
};

use relay_core::{
    Configure, Effect, EffectKind, EffectOutcome, Launch, LeaseEffects, MemberId, PublishCatalog,
    ReportExit, Request, SessionId, Workspace,
};
use relay_server::http::Server;
use tokio::{
    process::{Child, Command},
    sync::Notify,
    time::sleep,
};

use crate::{
    config::recipes::{Recipes, working_folder},
    context::Context,
    failure::{Failure, Outcome},
    store::{make_private_folder, resolve},
};

const MAX_RUNNING: usize = 64;
const BACKOFF: Duration = Duration::from_secs(2);
/// What would make a launched agent take itself for whoever started the server.
const NOT_INHERITED: &[&str] = &[
    "RELAY_SERVER",
    "RELAY_TOKEN",
    "RELAY_PERSON_TOKEN",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_PID",
    "CODEX_SESSION_ID",
    "CODEX_THREAD_ID",
];

pub(super) struct Launcher {
    workspace: Workspace,
    recipes: Recipes,
    config_folder: PathBuf,
    folder: PathBuf,
    logs: Option<PathBuf>,
    variables: Vec<(&'static str, OsString)>,
    /// What interrupts each session. Its watcher holds a clone until the process ends.
    running: BTreeMap<SessionId, Arc<Notify>>,
}

impl Launcher {
    /// Checks the settings and publishes the catalog.
    pub(super) async fn new(
        context: &Context,
        recipes: &Recipes,
        workspace: Workspace,
    ) -> Outcome<Self> {
        let config_folder = std::path::absolute(context.config.folder.join("."))?;
        let path = |text: &Option<String>| text.as_ref().map(|text| resolve(text, &config_folder));
        let folder = path(&recipes.folder).unwrap_or(context.folder.clone());
        let folder = folder.canonicalize().map_err(|cause| Failure::file("use", &folder, cause))?;
        let logs = path(&recipes.logs);
        logs.as_deref().map(make_private_folder).transpose()?;
        workspace.call(PublishCatalog::new().providers(recipes.catalog())).await?;
        if !workspace.call(Configure::new()).await?.spawning {
            context.output.remark("Nothing is launched until you run `relay team spawning on`.");
        }
        let recipes = recipes.clone();
        let variables = context.variables_to_pass_on()?;
        let running = BTreeMap::new();
        Ok(Self { workspace, recipes, config_folder, folder, logs, variables, running })
    }

    /// Runs until the server stops. What it has launched runs on, since that needs only the store.
    pub(super) async fn run(mut self, server: &Server) {
        let host = self.workspace.as_host();
        let kinds = [EffectKind::Launch, EffectKind::Stop];
        loop {
            let leasing = async {
                let lease = LeaseEffects::new().kinds(kinds);
                let leased = host.wait_for_effects(lease, Duration::from_secs(60)).await;
                if let Err(error) = &leased {
                    tracing::warn!(%error, "launches could not be read");
                    sleep(BACKOFF).await;
                }
                leased.map(|leased| leased.effects).unwrap_or_default()
            };
            let effects = tokio::select! {
                effects = leasing => effects,
                () = server.stopping() => return,
            };
            for effect in effects {
                self.carry_out(&effect).await;
            }
        }
    }

    async fn carry_out(&mut self, effect: &Effect) {
        self.running.retain(|_, interrupt| Arc::strong_count(interrupt) > 1);
        let session = &effect.session_id;
        let outcome = match (&effect.launch, self.running.get(session)) {
            (Some(launch), _) => self.start(effect, launch).map(Some),
            (None, Some(interrupt)) => {
                interrupt.notify_one();
                Ok(None)
            }
            (None, None) => Err("this server has no process for that session".to_owned()),
        };
        let verdict = match &outcome {
            Ok(_) => effect.report(EffectOutcome::Done),
            Err(why) => effect.report(EffectOutcome::Failed).detail(one_label(why)),
        };
        tracing::info!(%session, problem = verdict.detail, "{} {}", effect.kind, verdict.outcome);
        report(&self.workspace, verdict.into()).await;
        if let Ok(Some(child)) = outcome {
            let interrupt = self.running.entry(session.clone()).or_default().clone();
            tokio::spawn(watch(self.workspace.clone(), session.clone(), child, interrupt));
        }
    }

    fn start(&self, effect: &Effect, launch: &Launch) -> Result<Child, String> {
        // The process gets this account's files and the store itself, which no token grants.
        if launch.member_id != MemberId::owner() {
            return Err("this server launches only for the owner's agents".into());
        }
        if self.running.len() >= MAX_RUNNING {
            return Err(format!("{MAX_RUNNING} launched processes are running already"));
        }
        let (program, arguments) = self.recipes.command(&effect.harness, &launch.profile)?;
        // A relative path must not depend on the folder that an agent chose.
        let is_bare = Path::new(program).components().count() == 1;
        let path = if is_bare { program.into() } else { resolve(program, &self.config_folder) };
        let mut command = Command::new(path);
        command.args(arguments).stdin(Stdio::null());
        let mut folder = working_folder(&self.folder, launch.profile.cwd.as_deref())?;
        if launch.profile.worktree {
            let made = tokio::task::block_in_place(|| self.worktree(&effect.session_id, &folder));
            folder = made.map_err(|cause| format!("no worktree could be made: {cause}"))?;
        }
        command.current_dir(folder);
        for name in NOT_INHERITED {
            command.env_remove(name);
        }
        command.envs(self.variables.iter().cloned()).env("RELAY_GRANT", launch.grant.expose());
        let output = self.output(&effect.session_id);
        let (out, err) = output.map_err(|cause| format!("its log cannot be written: {cause}"))?;
        // In a group of its own, so that an interrupt reaches all of it and nothing else.
        #[cfg(unix)]
        command.process_group(0);
        command.stdout(out).stderr(err).spawn().map_err(|cause| format!("{program}: {cause}"))
    }

    /// Makes a worktree and a branch from the commit that `folder` is at, and returns the same
    /// folder in it. Nothing removes them, since they hold the session's work.
    fn worktree(&self, session: &SessionId, folder: &Path) -> Outcome<PathBuf> {
        let parent = match &self.recipes.worktrees {
            Some(parent) => resolve(parent, &self.config_folder),
            None => crate::store::state_folder()?.join("worktrees"),
        };
        make_private_folder(&parent)?;
        let tree = parent.join(session.as_str());
        let branch = format!("relay/{session}");
        let words = ["worktree", "add", "--quiet", "-b", &branch].map(std::ffi::OsStr::new);
        crate::git::run(folder, &[&words[..], &[tree.as_os_str()]].concat())?;
        let top = crate::checkout::Checkout::around(folder).root;
        let same = tree.join(folder.strip_prefix(top).unwrap_or(Path::new("")));
        Ok(if same.is_dir() { same } else { tree })
    }

    fn output(&self, session: &SessionId) -> io::Result<(Stdio, Stdio)> {
        let Some(logs) = &self.logs else { return Ok((Stdio::null(), Stdio::null())) };
        let file = File::create(logs.join(format!("{session}.log")))?;
        Ok((file.try_clone()?.into(), file.into()))
    }
}

async fn watch(workspace: Workspace, session: SessionId, mut child: Child, asked: Arc<Notify>) {
    let ended = loop {
        tokio::select! {
            ended = child.wait() => break ended,
            () = asked.notified() => if let Err(error) = interrupt(&mut child) {
                tracing::warn!(%session, %error, "could not be interrupted");
            },
        }
    };
    let detail = ended.map_or_else(|cause| cause.to_string(), |status| status.to_string());
    tracing::info!(%session, detail, "exited");
    report(&workspace, ReportExit::new(session).detail(detail).into()).await;
}

/// The child has not been reaped, so its id cannot be another process's.
#[cfg(unix)]
fn interrupt(child: &mut Child) -> io::Result<()> {
    use rustix::process::{Pid, Signal, kill_process_group};

    let group = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
    group.map_or(Ok(()), |group| Ok(kill_process_group(group, Signal::INT)?))
}

#[cfg(not(unix))]
fn interrupt(child: &mut Child) -> io::Result<()> {
    child.start_kill()
}

/// Outlasts a short outage of the store. After a longer one, the relay's timers tell the creator.
async fn report(workspace: &Workspace, request: Request) {
    for tries_left in (0..5).rev() {
        match workspace.call(request.clone()).await {
            Ok(_) => return,
            Err(error) if error.is_retryable() && tries_left > 0 => sleep(BACKOFF).await,
            Err(error) => return tracing::warn!(%error, "{} failed", request.name()),
        }
    }
}

/// A longer detail would have the whole report refused.
fn one_label(text: &str) -> String {
    text.chars().take(200).collect()
}
