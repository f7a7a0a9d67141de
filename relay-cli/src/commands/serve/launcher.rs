//! The launcher that `[serve.launch]` describes, and the attendant of each of its launches.

use std::path::{Path, PathBuf};

use relay_core::{Configure, Profile, Provider, Workspace};
use relay_runner::{
    Agent, Protocol,
    spawned::{self, Launcher, Plan},
};

use crate::{
    caller,
    commands::work::{agent_named, configured},
    config::{
        Config,
        recipes::{Recipes, Start, working_folder},
    },
    context::Context,
    failure::{Failure, Outcome},
    store::{make_private_folder, resolve, state_folder},
};

struct Configured {
    recipes: Recipes,
    config: Config,
    /// Where sessions start.
    folder: PathBuf,
}

impl spawned::Recipes for Configured {
    fn catalog(&self) -> Vec<Provider> {
        self.recipes.catalog()
    }

    fn plan(&self, provider: &str, profile: &Profile) -> Result<Plan, String> {
        let agent = match self.recipes.start(provider, profile)? {
            Start::Program(words) => {
                Agent::new(provider, Protocol::Program, self.config.command_line(&words))
            }
            Start::Agent(name) => {
                let mut agent = agent_named(name, &self.config).map_err(|why| why.to_string())?;
                let Profile { model, effort, mode, .. } = profile.clone();
                for (option, chosen) in [("model", model), ("effort", effort), ("mode", mode)] {
                    agent.options.extend(chosen.map(|value| (option.to_owned(), value)));
                }
                agent
            }
        };
        Ok(Plan::new(agent, working_folder(&self.folder, profile.cwd.as_deref())?))
    }
}

/// Checks the settings and publishes the catalog.
pub(super) async fn new(
    context: &Context,
    recipes: &Recipes,
    workspace: Workspace,
) -> Outcome<Launcher> {
    let mut config = context.config.clone();
    config.folder = std::path::absolute(config.folder.join("."))?;
    for name in recipes.agents() {
        agent_named(name, &config)?;
    }
    let path = |text: &Option<String>| text.as_ref().map(|text| resolve(text, &config.folder));
    let folder = path(&recipes.folder).unwrap_or(context.folder.clone());
    let folder = folder.canonicalize().map_err(|cause| Failure::file("use", &folder, cause))?;
    let own = state_folder()?.join("launched").join(workspace.id().as_str());
    let logs = path(&recipes.logs).unwrap_or(own.join("logs"));
    let worktrees = path(&recipes.worktrees).unwrap_or(state_folder()?.join("worktrees"));
    for private in [&own, &logs, &worktrees] {
        make_private_folder(private)?;
    }
    if !workspace.call(Configure::new()).await?.spawning {
        context.output.remark("Nothing is launched until you run `relay team spawning on`.");
    }

    let configured = Configured { recipes: recipes.clone(), config, folder };
    let mut launcher = Launcher::new(workspace, configured, &own, &std::env::current_exe()?);
    launcher.logs = logs;
    launcher.worktrees = worktrees;
    let variables = context.variables_to_pass_on()?.into_iter();
    launcher.variables = variables.map(|(name, value)| (name.into(), value)).collect();
    launcher.publish_catalog().await?;
    Ok(launcher)
}

pub(crate) fn attend(context: &Context, folder: &Path) -> Outcome {
    let settings = configured(context, folder.to_owned())?;
    let attach = |open| {
        let agents =
            context.agents().map_err(|why| relay_runner::Error::Machine(why.to_string()))?;
        Ok(agents.attach(open)?)
    };
    Ok(caller::runtime()?.block_on(spawned::attend(folder, &settings, attach))?)
}
