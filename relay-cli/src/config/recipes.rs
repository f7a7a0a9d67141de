//! The config's `[serve.launch]` table, and the command that it gives for one launch.
//!
//! Every setting of a launch is an agent's choice. So one reaches a command line only if it is a
//! word that the config lists, and a folder is used only if it lies inside the config's.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use relay_core::{Profile, Provider};
use serde::{Deserialize, Deserializer, de::Error};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Recipes {
    /// Where sessions start. The default is where the server did.
    pub folder: Option<String>,
    /// Where each session's output is kept. The default is in the state folder.
    pub logs: Option<String>,
    /// Where the worktrees that sessions ask for are made. The default is in the state folder.
    pub worktrees: Option<String>,
    #[serde(deserialize_with = "each_with_one_start")]
    providers: BTreeMap<String, Recipe>,
}

/// What a launch runs.
#[derive(Debug, PartialEq)]
pub(crate) enum Start<'a> {
    /// A program and its arguments.
    Program(Vec<String>),
    /// One of the runner's agents.
    Agent(&'a str),
}

fn each_with_one_start<'de, D: Deserializer<'de>>(
    table: D,
) -> Result<BTreeMap<String, Recipe>, D::Error> {
    let providers = BTreeMap::<String, Recipe>::deserialize(table)?;
    let mut all = providers.iter();
    match all.find(|(_, recipe)| recipe.command.is_some() == recipe.agent.is_some()) {
        Some((name, _)) => {
            Err(D::Error::custom(format!("{name} takes either a command or an agent")))
        }
        None => Ok(providers),
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Recipe {
    command: Option<CommandLine>,
    agent: Option<String>,
    #[serde(default)]
    models: Vec<String>,
    #[serde(default)]
    efforts: Vec<String>,
    #[serde(default)]
    modes: Vec<String>,
    usage: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Vec<Words>")]
struct CommandLine {
    program: String,
    /// Each group is left out unless every setting that it names was chosen.
    groups: Vec<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a command holds words, and lists of words that go together")]
enum Words {
    One(String),
    Together(Vec<String>),
}

impl TryFrom<Vec<Words>> for CommandLine {
    type Error = &'static str;

    fn try_from(words: Vec<Words>) -> Result<Self, Self::Error> {
        let mut words = words.into_iter();
        let Some(Words::One(program)) = words.next() else {
            return Err("a command starts with the name of a program");
        };
        let group = |words| match words {
            Words::One(word) => vec![word],
            Words::Together(words) => words,
        };
        Ok(Self { program, groups: words.map(group).collect() })
    }
}

impl Recipes {
    pub(crate) fn catalog(&self) -> Vec<Provider> {
        let describe = |(name, recipe): (&String, &Recipe)| {
            let mut provider = Provider::new(name, &recipe.models);
            provider.usage.clone_from(&recipe.usage);
            provider
        };
        self.providers.iter().map(describe).collect()
    }

    pub(crate) fn agents(&self) -> impl Iterator<Item = &String> {
        self.providers.values().filter_map(|recipe| recipe.agent.as_ref())
    }

    /// What to run, or what to tell the creator.
    pub(crate) fn start(&self, harness: &str, profile: &Profile) -> Result<Start<'_>, String> {
        let recipe = self.providers.get(harness).ok_or("there is no such provider")?;
        let settings = [
            ("model", &profile.model, &recipe.models),
            ("effort", &profile.effort, &recipe.efforts),
            ("mode", &profile.mode, &recipe.modes),
        ];
        let mut groups = recipe.command.as_ref().map(|it| it.groups.clone()).unwrap_or_default();
        for (name, chosen, allowed) in settings {
            let blank = format!("{{{name}}}");
            match chosen {
                None => groups.retain(|group| !group.iter().any(|word| word.contains(&blank))),
                Some(chosen) if allowed.contains(chosen) => {
                    for word in groups.iter_mut().flatten() {
                        *word = word.replace(&blank, chosen);
                    }
                }
                Some(_) if allowed.is_empty() => return Err(format!("{harness} takes no {name}")),
                Some(_) => return Err(format!("{name} takes one of: {}", allowed.join(", "))),
            }
        }
        Ok(match &recipe.command {
            Some(command) => {
                Start::Program([vec![command.program.clone()], groups.concat()].concat())
            }
            None => Start::Agent(recipe.agent.as_deref().unwrap_or_default()),
        })
    }
}

/// The folder to start in. `root` is canonical, and links are followed before the check.
pub(crate) fn working_folder(root: &Path, chosen: Option<&str>) -> Result<PathBuf, String> {
    let folder = root.join(chosen.unwrap_or_default()).canonicalize().ok();
    let folder = folder.filter(|folder| folder.starts_with(root) && folder.is_dir());
    folder.ok_or_else(|| format!("cwd takes a folder inside {}", root.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn arguments(profile: serde_json::Value) -> Result<Vec<String>, String> {
        let config = r#"
            [providers.codex]
            command = ["codex", ["--model", "{model}"], "--mode={mode}", "{other} $HOME"]
            models = ["big one"]
            modes = ["plan"]
        "#;
        let recipes: Recipes = toml_edit::de::from_str(config).unwrap();
        match recipes.start("codex", &serde_json::from_value(profile).unwrap())? {
            Start::Program(words) => Ok(words[1..].to_vec()),
            agent => panic!("{agent:?}"),
        }
    }

    #[test]
    fn only_listed_settings_reach_the_command_line() {
        use serde_json::json;
        assert_eq!(arguments(json!({})).unwrap(), ["{other} $HOME"]);
        let all = arguments(json!({"model": "big one", "mode": "plan"})).unwrap();
        assert_eq!(all, ["--model", "big one", "--mode=plan", "{other} $HOME"]);
        assert_eq!(arguments(json!({"mode": "yolo"})).unwrap_err(), "mode takes one of: plan");
        assert_eq!(arguments(json!({"effort": "high"})).unwrap_err(), "codex takes no effort");
    }

    #[test]
    #[cfg(unix)]
    fn no_path_or_link_leads_out_of_the_folder() {
        let outside = tempfile::tempdir().unwrap();
        let root = outside.path().canonicalize().unwrap().join("root");
        std::fs::create_dir_all(root.join("api")).unwrap();
        std::os::unix::fs::symlink(outside.path(), root.join("link")).unwrap();
        assert_eq!(working_folder(&root, None).unwrap(), root);
        assert_eq!(working_folder(&root, Some("api")).unwrap(), root.join("api"));
        for chosen in ["..", "link", "absent", outside.path().to_str().unwrap()] {
            assert!(working_folder(&root, Some(chosen)).is_err(), "{chosen}");
        }
    }
}
