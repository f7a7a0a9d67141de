//! What every command starts from: a flag, else its variable, else the config, else the default.

use std::{
    env,
    io::{self, IsTerminal},
    path::{Path, PathBuf},
    time::Duration,
};

use clap::Args;
use relay_core::{
    Command, Error, ErrorCode, Identify, Inspect, Inspection, MemberId, Open, Relay, Secret,
    WorkspaceId, blocking,
};
use relay_server::{Caller, Remote};
use relay_store_sqlite::SqliteOptions;

use crate::{
    agent::{process, shell},
    caller::BlockingCaller,
    checkout::Checkout,
    config::Config,
    failure::{Failure, Outcome},
    input::{read_text, without_bom},
    joined::{self, Joined},
    output::Output,
    paths::{Paths, Scope},
    store::{Location, resolve},
    terminal::Format,
};

#[derive(Clone, Debug, Args)]
#[command(next_help_heading = "Global options")]
pub(crate) struct Globals {
    /// A SQLite file or a postgres:// URL [default: a private file in your state folder]
    #[arg(long, global = true, env = "RELAY_STORE", hide_env_values = true, value_name = "STORE")]
    pub store: Option<String>,
    /// The workspace [default: this git repository's, else this folder's]
    #[arg(long, global = true, env = "RELAY_WORKSPACE", value_name = "NAME")]
    pub workspace: Option<String>,
    #[arg(skip)]
    pub has_workspace_flag: bool,
    /// A workspace on a server, to use in place of a store. The token comes from RELAY_TOKEN
    #[arg(long, global = true, env = "RELAY_SERVER", value_name = "URL")]
    pub server: Option<String>,
    /// A TOML config [default: relay/config.toml in your config folder]
    #[arg(long, global = true, env = "RELAY_CONFIG", value_name = "FILE")]
    pub config: Option<String>,
    /// Act as this agent's session [default: in an agent's own shell, that agent's]
    #[arg(long = "as", global = true, value_name = "SESSION")]
    pub acting_as: Option<String>,
    /// Print data as JSON
    #[arg(long, global = true)]
    json: bool,
}

impl Globals {
    pub(crate) fn format(&self) -> Format {
        if self.json { Format::Json } else { Format::Text }
    }
}

pub(crate) struct Context {
    pub config: Config,
    pub output: Output,
    /// The folder whose repository is the default workspace.
    pub folder: PathBuf,
    /// How long a call may queue for the store, if not for as long as that store allows.
    pub lock_timeout: Option<Duration>,
    /// Where a hook keeps what it reads, so that the next need not open the store.
    pub reads_file: Option<PathBuf>,
    globals: Globals,
    /// The server that this repository has joined, unless something else has been named.
    joined: Option<Joined>,
}

impl Context {
    pub(crate) fn new(globals: Globals) -> Outcome<Self> {
        Self::in_folder(globals, PathBuf::from("."))
    }

    pub(crate) fn in_folder(mut globals: Globals, folder: PathBuf) -> Outcome<Self> {
        globals.workspace.take_if(|name| is_another_terminals("RELAY_WORKSPACE", name, &folder));
        globals.server.take_if(|url| is_another_terminals("RELAY_SERVER", url, &folder));
        // A variable that is set to nothing is not set.
        for value in
            [&mut globals.store, &mut globals.workspace, &mut globals.server, &mut globals.config]
        {
            value.take_if(|value| value.is_empty());
        }
        if globals.store.is_some() && globals.server.is_some() {
            return Err(Failure::invalid(
                "give --store (RELAY_STORE) or --server (RELAY_SERVER), not both",
            ));
        }
        let is_local = globals.store.is_some() || globals.workspace.is_some();
        let named = globals.server.as_deref().map(|url| url.trim_end_matches('/'));
        let joined = if is_local { None } else { joined::find(&folder)? };
        Ok(Self {
            joined: joined.filter(|joined| named.is_none_or(|url| url == joined.server)),
            config: Config::load(globals.config.as_deref().map(Path::new))?,
            output: Output::new(globals.format()),
            folder,
            lock_timeout: None,
            reads_file: None,
            globals,
        })
    }

    pub(crate) fn store(&self) -> Outcome<Location> {
        match (&self.globals.store, &self.config.store) {
            (Some(store), _) => Location::parse(store, Path::new("")),
            (None, Some(store)) => Location::parse(store, &self.config.folder),
            (None, None) => Location::in_state_folder(),
        }
    }

    pub(crate) fn workspace_id(&self) -> Outcome<WorkspaceId> {
        Ok(match (&self.globals.workspace, &self.config.workspace) {
            (Some(name), _) => name.parse()?,
            (None, Some(id)) => id.clone(),
            (None, None) => Checkout::around(&self.folder).keep_workspace()?,
        })
    }

    /// How this workspace names the files of this machine.
    pub(crate) fn paths(&self) -> Outcome<Paths> {
        let default = Checkout::around(&self.folder).workspace()?;
        let is_own = self.server().is_none() && self.workspace_id()? == default;
        Ok(Paths::new(&self.folder, if is_own { Scope::Own } else { Scope::Shared }))
    }

    /// The same settings, for the repository around another folder.
    pub(crate) fn moved_to(&self, folder: PathBuf) -> Outcome<Self> {
        Self::in_folder(self.globals.clone(), folder)
    }

    /// What a hook or a tool server would start from here, if it were given these flags.
    pub(crate) fn as_a_client_starts(&self, flags: &[String]) -> Outcome<Self> {
        let value = |flag| flags.windows(2).find(|it| it[0] == flag).map(|it| it[1].clone());
        let globals = Globals {
            store: value("--store"),
            workspace: value("--workspace"),
            server: value("--server"),
            config: value("--config").or_else(|| self.globals.config.clone()),
            ..self.globals.clone()
        };
        Self::in_folder(globals, self.folder.clone())
    }

    /// The workspace that this very command line names, for a command that is otherwise about all.
    pub(crate) fn workspace_flag(&self) -> Outcome<Option<WorkspaceId>> {
        self.globals.has_workspace_flag.then(|| self.workspace_id()).transpose()
    }

    /// The variables with which a child process reaches the same store and workspace.
    pub(crate) fn variables_to_pass_on(&self) -> Outcome<Vec<(&'static str, std::ffi::OsString)>> {
        let config = self.globals.config.as_ref().map(std::path::absolute).transpose()?;
        let mut variables = Vec::from_iter(config.map(|path| ("RELAY_CONFIG", path.into())));
        if let Some(url) = self.server() {
            variables.push(("RELAY_SERVER", url.into()));
            variables
                .extend(self.agent_token()?.map(|token| ("RELAY_TOKEN", token.expose().into())));
            return Ok(variables);
        }
        let store = match self.store()? {
            Location::File(path) | Location::Default(path) => std::path::absolute(path)?.into(),
            Location::Postgres(url) => url.into(),
        };
        variables.push(("RELAY_STORE", store));
        variables.push(("RELAY_WORKSPACE", self.workspace_id()?.as_str().into()));
        Ok(variables)
    }

    /// The relay over the store, which is created if it is missing.
    pub(crate) fn relay(&self) -> Outcome<Relay> {
        self.relay_with(&SqliteOptions::new())
    }

    pub(crate) fn relay_with(&self, options: &SqliteOptions) -> Outcome<Relay> {
        let builder = self.store()?.open(options, self.lock_timeout, self.reads_file.as_deref())?;
        let builder = builder.policy(self.config.policy.clone());
        Ok(builder.limits(self.config.limits.clone()).owner_name(&self.own_name()).build())
    }

    pub(crate) fn own_name(&self) -> String {
        let login =
            || ["USER", "LOGNAME", "USERNAME"].into_iter().find_map(|name| env::var(name).ok());
        self.config
            .name
            .clone()
            .filter(|name| !name.trim().is_empty())
            .or_else(login)
            .unwrap_or_default()
    }

    /// The workspace, with all the rights of someone who can open its store.
    pub(crate) fn workspace(&self) -> Outcome<blocking::Workspace> {
        self.must_be_local()?;
        let id = self.workspace_id()?;
        Ok(self.relay()?.workspace(id)?.into())
    }

    pub(crate) fn must_be_local(&self) -> Outcome {
        if self.server().is_some() {
            return Err(Failure::invalid(
                "this needs the store itself, not a server; give --store",
            ));
        }
        Ok(())
    }

    /// The URL of the workspace, if it is to be reached through a server.
    pub(crate) fn server(&self) -> Option<&str> {
        if self.globals.store.is_some() {
            return None;
        }
        let joined = self.joined.as_ref().map(|joined| joined.server.as_str());
        self.globals.server.as_deref().or(joined).or(self.config.server.as_deref())
    }

    /// The user's agents, to attach a conversation to.
    pub(crate) fn agents(&self) -> Outcome<Caller> {
        if let Some(url) = self.server() {
            let token = self.agent_token()?.ok_or_else(|| no_token("RELAY_TOKEN", "token_file"))?;
            return Ok(Remote::new(url, token)?.into());
        }
        let id = self.workspace_id()?;
        Ok(self.relay()?.workspace(id)?.agents_of(MemberId::owner()).into())
    }

    /// The session that `--as` names, or that of the agent whose shell this is.
    pub(crate) fn session(&self) -> Outcome<Option<BlockingCaller>> {
        if let Some(name) = &self.globals.acting_as {
            let (inspection, native_id) = self.conversation_of(name)?;
            let agents = match self.server() {
                Some(_) => self.agents()?,
                None => self.workspace()?.as_async().agents_of(inspection.session.member_id).into(),
            };
            return BlockingCaller::new(
                agents.attach(Open::new(inspection.session.harness, native_id))?,
            )
            .map(Some);
        }
        let conversations = shell::conversations();
        if conversations.is_empty() || self.server().is_some() && self.agent_token()?.is_none() {
            return Ok(None);
        }
        let agents = self.agents()?;
        let mut refusal = None;
        for conversation in conversations {
            let caller = BlockingCaller::new(agents.attach(conversation)?)?;
            match caller.call(Identify::new()) {
                Ok(identity) if identity.session_id.is_some() => return Ok(Some(caller)),
                Err(error) if error.is_retryable() => return Err(error.into()),
                Err(error) if error.code() != ErrorCode::NotFound => refusal = Some(error),
                // It has no session in this workspace.
                _ => {}
            }
        }
        // An agent that is turned away must not go on as the person.
        refusal.map_or(Ok(None), |error| Err(error.into()))
    }

    /// A session, and its harness's id for its conversation.
    pub(crate) fn conversation_of(&self, name: &str) -> Outcome<(Inspection, String)> {
        let mut inspection = self.overseer()?.call(Inspect::new(name))?;
        let native_id = inspection.native_id.take().ok_or_else(|| {
            Failure::invalid(format!("{name} is not an agent of yours whose conversation is known"))
        })?;
        Ok((inspection, native_id))
    }

    /// The agent that runs the command, or else whoever may oversee the workspace.
    pub(crate) fn administrator(&self) -> Outcome<BlockingCaller> {
        self.session()?.map_or_else(|| self.overseer(), Ok)
    }

    /// Anyone who can open the store could oversee it by hand.
    fn overseer(&self) -> Outcome<BlockingCaller> {
        match self.server() {
            Some(_) => self.in_person(),
            None => BlockingCaller::new(self.workspace()?.as_async().as_host()),
        }
    }

    /// Whoever runs the command: an agent from its own shell, or else the person.
    pub(crate) fn caller(&self) -> Outcome<BlockingCaller> {
        self.session()?.map_or_else(|| self.in_person(), Ok)
    }

    /// Without a terminal it may be a script, so it is not verified.
    fn in_person(&self) -> Outcome<BlockingCaller> {
        if let Some(url) = self.server() {
            let token = match &self.joined {
                Some(joined) => Some(read_token(&joined.person_token_file)?),
                None => self.token("RELAY_PERSON_TOKEN", &self.config.person_token_file)?,
            };
            let token = token.ok_or_else(|| no_token("RELAY_PERSON_TOKEN", "person_token_file"))?;
            return BlockingCaller::new(Remote::new(url, token)?);
        }
        let workspace = self.workspace()?;
        let owner = MemberId::owner();
        let person = if at_terminal() {
            workspace.person(owner)
        } else {
            workspace.unverified_person(owner)
        };
        BlockingCaller::new(person.as_async().clone())
    }

    /// Makes a call that only a person may. The relay would refuse anyone else too, but could not
    /// say that a terminal is what is missing.
    pub(crate) fn decide<C: Command>(&self, command: C) -> Outcome<C::Reply> {
        // An agent's shell may have a terminal, and is given what its session may do and no more.
        if let Some(session) = self.session()? {
            return Ok(session.call(command)?);
        }
        if self.server().is_none() && !at_terminal() {
            let message = "only a person can do this; run this at a terminal";
            return Err(Error::new(ErrorCode::Forbidden, message).into());
        }
        Ok(self.in_person()?.call(command)?)
    }

    /// A joined server is never shown a token from elsewhere, which may be another server's.
    fn agent_token(&self) -> Outcome<Option<Secret>> {
        match &self.joined {
            Some(joined) => read_token(&joined.token_file).map(Some),
            None => self.token("RELAY_TOKEN", &self.config.token_file),
        }
    }

    /// Never from a flag, which other users can see, nor from the config itself, which gets shared.
    fn token(&self, variable: &str, file: &Option<String>) -> Outcome<Option<Secret>> {
        if let Some(token) = env::var(variable).ok().filter(|token| !token.is_empty()) {
            return Ok(Some(token.into()));
        }
        file.as_ref().map(|file| read_token(&resolve(file, &self.config.folder))).transpose()
    }

    pub(crate) fn lacks_token_file(&self) -> bool {
        self.server().is_some() && self.joined.is_none() && self.config.token_file.is_none()
    }

    /// The flags with which a command that starts elsewhere reaches the same workspace.
    pub(crate) fn flags_to_pass_on(&self) -> Outcome<Vec<String>> {
        let absolute =
            |path: &Path| Ok::<_, Failure>(std::path::absolute(path)?.display().to_string());
        let store = match self.globals.store.as_ref().map(|_| self.store()).transpose()? {
            Some(Location::File(path) | Location::Default(path)) => Some(absolute(&path)?),
            Some(Location::Postgres(url)) if may_hold_password(&url) => {
                return Err(Failure::invalid(
                    "a password would show in the list of processes; put the URL in the relay's config as `store`",
                ));
            }
            Some(Location::Postgres(url)) => Some(url),
            None => None,
        };
        let config = self.globals.config.as_deref().map(Path::new).map(absolute).transpose()?;
        let workspace = self.globals.workspace.as_ref().map(|_| self.workspace_id()).transpose()?;
        // Checked now, since a hook could not say what is wrong with it.
        self.globals.server.as_ref().map(|url| Remote::new(url, "")).transpose()?;
        let flags = [
            ("--store", store),
            ("--workspace", workspace.map(|id| id.to_string())),
            ("--server", self.globals.server.clone()),
            ("--config", config),
        ];
        Ok(flags
            .into_iter()
            .filter_map(|(flag, value)| Some([flag.to_owned(), value?]))
            .flatten()
            .collect())
    }
}

/// Codex's terminals share one daemon, which passes the first one's variables on to them all. So
/// there, a variable that names a workspace holds only in the repository where the daemon started.
fn is_another_terminals(variable: &str, value: &str, folder: &Path) -> bool {
    if env::var(variable).as_deref() != Ok(value) || env::args_os().any(|word| word == value) {
        return false;
    }
    let is_daemon = |ancestor: &_| process::has_argument(ancestor, &["--managed-daemon"]);
    let daemon = process::ancestors().take(4).find(is_daemon);
    let daemon = daemon.filter(|daemon| process::has_variable(daemon, variable, value));
    let first = daemon.as_ref().and_then(process::folder);
    first.is_some_and(|first| Checkout::around(&first).home() != Checkout::around(folder).home())
}

fn read_token(path: &Path) -> Outcome<Secret> {
    let text = read_text(path, 1).map_err(|cause| Failure::file("read", path, cause))?;
    Ok(without_bom(&text).into())
}

fn no_token(variable: &str, key: &str) -> Failure {
    let message = format!("a server needs a token; set {variable}, or {key} in the config");
    Error::new(ErrorCode::Unauthenticated, message).into()
}

fn may_hold_password(url: &str) -> bool {
    let login = url.split_once("://").and_then(|(_, rest)| rest.rsplit_once('@'));
    login.is_some_and(|(login, _)| login.contains(':')) || url.contains("password=")
}

/// Whether a person is at the keyboard. Standard output may be piped; standard input may not.
pub(crate) fn at_terminal() -> bool {
    io::stdin().is_terminal()
}
