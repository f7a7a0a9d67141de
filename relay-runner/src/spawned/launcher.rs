//! Carries out a workspace's launches and stops, and reports what becomes of each process.

use std::{
    collections::BTreeMap,
    convert::Infallible,
    ffi::OsString,
    fmt, fs,
    path::{Path, PathBuf},
    process::Stdio,
    sync::{Arc, OnceLock},
    time::Duration,
};

use relay_core::{
    Command, Effect, EffectKind, EffectOutcome, Launch, LeaseEffects, MemberId, Profile, Provider,
    PublishCatalog, ReadSession, ReportExit, SessionId, SessionState, Workspace,
    host::{Clock, SystemClock},
};
use tokio::{
    process::Child,
    sync::Mutex,
    task::JoinSet,
    time::{sleep, timeout},
};

use super::{
    GRANT_VARIABLE, WORD, home,
    home::{END, EXIT, Exit, Home, INTERRUPT, ORDER, Order},
    usage,
    usage::Usage,
    worktree,
};
use crate::{
    Agent, Error, Result, agents, lock, lock::Lock, log::one_line, process::NOT_INHERITED,
};

const MAX_RUNNING: usize = 64;
const BACKOFF: Duration = Duration::from_secs(2);
const WAIT: Duration = Duration::from_secs(60);
/// How long a launch waits for the last one of its session to be put away.
const PATIENCE: Duration = Duration::from_secs(10);
/// The most of a detail that is reported. A longer one would have the whole report refused.
const DETAIL_CHARS: usize = 400;
const USAGE: &str = "usage.json";

/// What the owner lets be launched.
pub trait Recipes: Send + Sync + 'static {
    /// The providers and their models. Each `usage` is the owner's own note.
    fn catalog(&self) -> Vec<Provider>;

    /// How one launch runs, or what to tell its creator. All of `profile` is an agent's choice.
    fn plan(&self, provider: &str, profile: &Profile) -> Result<Plan, String>;
}

/// How one launch runs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Plan {
    /// A program is given `RELAY_GRANT`, and joins by itself. An agent that speaks ACP is joined
    /// for, and has one turn.
    pub agent: Agent,
    /// Where it runs.
    pub folder: PathBuf,
}

impl Plan {
    /// This agent, in this folder.
    pub fn new(agent: Agent, folder: impl Into<PathBuf>) -> Self {
        Self { agent, folder: folder.into() }
    }
}

/// Launches for the owner's agents. A workspace should have only one at a time.
#[non_exhaustive]
pub struct Launcher {
    /// Where each session's output is kept. The default is `logs` in the launcher's folder.
    pub logs: PathBuf,
    /// Where worktrees are made. The default is `worktrees` there.
    pub worktrees: PathBuf,
    /// The variables by which the `relay` program reaches the workspace.
    pub variables: Vec<(OsString, OsString)>,
    relay: PathBuf,
    shared: Arc<Shared>,
}

/// What the watcher of each process shares with the launcher.
struct Shared {
    workspace: Workspace,
    recipes: Box<dyn Recipes>,
    folder: Home,
    usage: Mutex<BTreeMap<String, Usage>>,
    /// The recipes' name for each provider, by the relay's spelling of it.
    names: OnceLock<BTreeMap<String, String>>,
}

impl Launcher {
    /// `folder` must be private, and the same for each launcher of the workspace in its turn.
    /// `relay` is the program that [attends](super::attend).
    pub fn new(workspace: Workspace, recipes: impl Recipes, folder: &Path, relay: &Path) -> Self {
        let home = Home(folder.to_owned());
        let usage = Mutex::new(home.read(USAGE).unwrap_or_default());
        let recipes = Box::new(recipes);
        let shared = Shared { workspace, recipes, folder: home, usage, names: OnceLock::new() };
        Self {
            logs: folder.join("logs"),
            worktrees: folder.join("worktrees"),
            variables: Vec::new(),
            relay: relay.to_owned(),
            shared: Arc::new(shared),
        }
    }

    /// Tells the workspace what can be launched. Call it before [`run`](Self::run).
    pub async fn publish_catalog(&self) -> Result<()> {
        self.shared.publish(&*self.shared.usage.lock().await).await
    }

    /// Works until it is dropped. What it has launched runs on, for the next launcher to find.
    pub async fn run(&self) -> Infallible {
        let mut watchers = JoinSet::new();
        for entry in fs::read_dir(self.homes()).into_iter().flatten().flatten() {
            let home = Home(entry.path());
            if let Some(order) = home.read::<Order>(ORDER)
                && self.shared.persist(ReadSession::new(&order.session)).await.is_ok()
            {
                watchers.spawn(self.shared.clone().watch(home, order, None));
            }
        }
        let host = self.shared.workspace.as_host();
        let lease = LeaseEffects::new().kinds([EffectKind::Launch, EffectKind::Stop]);
        loop {
            match host.wait_for_effects(lease.clone(), WAIT).await {
                Ok(leased) => {
                    for effect in leased.effects {
                        self.carry_out(&effect, &mut watchers).await;
                    }
                }
                Err(error) => {
                    tracing::warn!(%error, "launches could not be read");
                    sleep(BACKOFF).await;
                }
            }
        }
    }

    fn homes(&self) -> PathBuf {
        self.shared.folder.0.join("sessions")
    }

    async fn carry_out(&self, effect: &Effect, watchers: &mut JoinSet<()>) {
        while watchers.try_join_next().is_some() {}
        let session = &effect.session_id;
        let home = Home(self.homes().join(home::name_of(session)));
        let outcome = match &effect.launch {
            Some(_) if watchers.len() >= MAX_RUNNING => {
                Err(Error::Invalid(format!("{MAX_RUNNING} launched processes are running already")))
            }
            Some(launch) => self.start(effect, launch, &home).await.map(Some),
            None => self.stop(session, &home).await.map(|()| None),
        };
        let verdict = match &outcome {
            Ok(_) => effect.report(EffectOutcome::Done),
            Err(why) => effect
                .report(EffectOutcome::Failed)
                .detail(one_line(&why.to_string(), DETAIL_CHARS)),
        };
        tracing::info!(%session, problem = verdict.detail, "{} {}", effect.kind, verdict.outcome);
        if let Err(error) = self.shared.persist(verdict).await {
            tracing::warn!(%session, %error, "the outcome of a {} was refused", effect.kind);
        }
        if let Ok(Some((order, child))) = outcome {
            watchers.spawn(self.shared.clone().watch(home, order, Some(child)));
        }
    }

    async fn stop(&self, session: &SessionId, home: &Home) -> Result<()> {
        if !home.has(ORDER) {
            return Err(Error::Invalid("this server has no process for that session".to_owned()));
        }
        let state = self.shared.persist(ReadSession::new(session)).await?.state;
        home.write(if state == SessionState::Closed { END } else { INTERRUPT }, &())
    }

    async fn order(&self, effect: &Effect, launch: &Launch) -> Result<Order> {
        // The process gets this account's files and the store itself, which no token grants.
        if launch.member_id != MemberId::owner() {
            return Err(Error::Invalid("this server launches only for the owner's agents".into()));
        }
        let name = self.shared.names.get().and_then(|names| names.get(&effect.harness));
        let provider = name.unwrap_or(&effect.harness).clone();
        let plan = self.shared.recipes.plan(&provider, &launch.profile);
        let Plan { mut agent, mut folder } = plan.map_err(Error::Invalid)?;
        agents::find_program(&mut agent)?;
        let name = home::name_of(&effect.session_id);
        if launch.profile.worktree {
            let tree = self.worktrees.join(&name);
            let entered = worktree::enter(&folder, &tree, &format!("relay/{name}")).await;
            let failure = |cause| Error::Machine(format!("no worktree could be made: {cause}"));
            folder = entered.map_err(failure)?;
        }
        Ok(Order {
            session: effect.session_id.clone(),
            provider,
            agent,
            folder: folder.into(),
            log: self.logs.join(format!("{name}.log")).into(),
        })
    }

    async fn start(&self, effect: &Effect, launch: &Launch, home: &Home) -> Result<(Order, Child)> {
        let order = self.order(effect, launch).await?;
        let lock = timeout(PATIENCE, Lock::take(&home.attended())).await;
        let lock = lock.map_err(|_| Error::Invalid("its last process still runs".to_owned()))??;
        for stale in [EXIT, INTERRUPT, END] {
            home.remove(stale);
        }
        let log = Path::new(&order.log);
        let log = lock::open(log).map_err(|cause| Error::file("write", log, cause))?;
        home.write(ORDER, &order)?;

        let mut command = tokio::process::Command::new(&self.relay);
        command.arg(WORD).arg(&home.0).current_dir(&order.folder);
        for name in NOT_INHERITED {
            command.env_remove(name);
        }
        command.envs(self.variables.iter().cloned()).env(GRANT_VARIABLE, launch.grant.expose());
        // Ctrl-C is for the server alone.
        #[cfg(unix)]
        command.process_group(0);
        command.stdout(Stdio::null()).stderr(log);
        match lock.as_input().and_then(|lock| command.stdin(lock).spawn()) {
            Ok(child) => Ok((order, child)),
            Err(cause) => {
                home.remove(ORDER);
                Err(Error::file("run", &self.relay, cause))
            }
        }
    }
}

impl fmt::Debug for Launcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Launcher").field("folder", &self.shared.folder.0).finish_non_exhaustive()
    }
}

impl Shared {
    /// Makes a call until the store gives a verdict.
    async fn persist<C: Command + Clone>(&self, command: C) -> relay_core::Result<C::Reply> {
        loop {
            match self.workspace.call(command.clone()).await {
                Err(error) if error.is_retryable() => sleep(BACKOFF).await,
                verdict => return verdict,
            }
        }
    }

    async fn publish(&self, usage: &BTreeMap<String, Usage>) -> Result<()> {
        let mut providers = self.recipes.catalog();
        for provider in &mut providers {
            let words = usage::words(usage.get(&provider.name), provider.usage.as_deref());
            provider.usage = Some(words);
        }
        let names = Vec::from_iter(providers.iter().map(|provider| provider.name.clone()));
        let published = self.workspace.call(PublishCatalog::new().providers(providers)).await?;
        let spellings = published.providers.into_iter().map(|provider| provider.name);
        self.names.get_or_init(|| spellings.zip(names).collect());
        Ok(())
    }

    async fn count(&self, provider: &str, exit: &Exit) -> Result<()> {
        let now = SystemClock.now();
        let mut usage = self.usage.lock().await;
        usage.entry(provider.to_owned()).or_insert_with(|| Usage::since(now)).count(exit, now);
        self.folder.write(USAGE, &*usage)?;
        self.publish(&usage).await
    }

    /// `child` is the attendant, unless an earlier launcher started it.
    async fn watch(self: Arc<Self>, home: Home, order: Order, child: Option<Child>) {
        if let Some(mut child) = child {
            let _its_own_word_says_more = child.wait().await;
        }
        if let Err(error) = self.report_exit(&home, &order).await {
            tracing::warn!(session = %order.session, %error, "an exit could not be reported");
        }
    }

    async fn report_exit(&self, home: &Home, order: &Order) -> Result<()> {
        // The next launch of the session waits for this lock, which the report may bring about.
        let _held = Lock::take(&home.attended()).await?;
        home.place(order.folder.as_ref()).until_quiet().await?;
        let detail = "it was killed, or its log says why it could not start".to_owned();
        let killed = || Exit { detail, ..Exit::default() };
        let exit = home.read(EXIT).unwrap_or_else(killed);
        if let Err(error) = self.count(&order.provider, &exit).await {
            tracing::warn!(%error, "the catalog's usage is out of date");
        }
        let detail = one_line(&exit.detail, DETAIL_CHARS);
        // The detail has the agent's own words, which are for its creator and its log.
        tracing::info!(session = %order.session, "exited");
        let reported = self.persist(ReportExit::new(&order.session).detail(detail)).await;
        home.remove(ORDER);
        Ok(reported.map(drop)?)
    }
}
