//! What every command starts from: a flag, else its variable, else the config, else the default.

use std::{
    env,
    io::{self, IsTerminal},
    path::{Path, PathBuf},
};

use clap::Args;
use relay_core::{MemberId, Relay, WorkspaceId, blocking};
use relay_store_sqlite::SqliteOptions;

use crate::{
    checkout::Checkout, config::Config, failure::Outcome, output::Output, store::Location,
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
    /// A TOML config [default: relay/config.toml in your config folder]
    #[arg(long, global = true, env = "RELAY_CONFIG", value_name = "FILE")]
    pub config: Option<String>,
    /// Print data as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

pub(crate) struct Context {
    pub config: Config,
    pub output: Output,
    /// The folder whose repository is the default workspace.
    pub folder: PathBuf,
    globals: Globals,
}

impl Context {
    pub(crate) fn new(mut globals: Globals) -> Outcome<Self> {
        // A variable that is set to nothing is not set.
        for value in [&mut globals.store, &mut globals.workspace, &mut globals.config] {
            value.take_if(|value| value.is_empty());
        }
        Ok(Self {
            config: Config::load(globals.config.as_deref().map(Path::new))?,
            output: Output::new(globals.json),
            folder: PathBuf::from("."),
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
            (None, None) => Checkout::around(&self.folder).workspace()?,
        })
    }

    /// The relay over the store, which is created if it is missing.
    pub(crate) fn relay(&self) -> Outcome<Relay> {
        self.relay_with(&SqliteOptions::new())
    }

    pub(crate) fn relay_with(&self, options: &SqliteOptions) -> Outcome<Relay> {
        let login =
            || ["USER", "LOGNAME", "USERNAME"].into_iter().find_map(|name| env::var(name).ok());
        let name = self.config.name.clone().or_else(login).unwrap_or_default();
        Ok(self
            .store()?
            .open(options)?
            .limits(self.config.limits.clone())
            .owner_name(&name)
            .build())
    }

    /// The workspace, with all the rights of someone who can open its store.
    pub(crate) fn workspace(&self) -> Outcome<blocking::Workspace> {
        let id = self.workspace_id()?;
        Ok(self.relay()?.workspace(id)?.into())
    }

    /// Whoever may change members. Anyone who can open the store could do that by hand.
    pub(crate) fn administrator(&self) -> Outcome<blocking::Client> {
        Ok(self.workspace()?.as_host())
    }

    /// Whoever ran the command. Without a terminal that may be an agent, so it is not verified.
    pub(crate) fn person(&self) -> Outcome<blocking::Client> {
        let (workspace, owner) = (self.workspace()?, MemberId::owner());
        Ok(if at_terminal() { workspace.person(owner) } else { workspace.unverified_person(owner) })
    }
}

/// Whether a person is at the keyboard. Standard output may be piped; standard input may not.
pub(crate) fn at_terminal() -> bool {
    io::stdin().is_terminal()
}
