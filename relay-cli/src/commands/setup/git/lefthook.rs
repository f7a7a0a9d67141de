//! The check as a job of lefthook's, which writes its hooks afresh and runs no other.
//!
//! It goes in through `lefthook-local.yml`, the config that is one person's own.

use std::path::PathBuf;

use super::{ConfigFile, HOOKS, Repository, Wanted, Work, script, text_of};
use crate::{failure::Outcome, git};

const LOCAL: &str = "lefthook-local.yml";
const JOBS: &str = "lefthook.yml";
const CANNOT: &str =
    "Add the lefthook.yml in git's folder `relay` to `extends` in your local lefthook config.";

/// The configs of this kind that the checkout has.
fn configs(repository: &Repository, name: &str) -> Vec<PathBuf> {
    let names = ["", ".", ".config/"].into_iter().flat_map(|start| {
        ["yml", "yaml", "toml", "json", "jsonc"].map(|end| format!("{start}{name}.{end}"))
    });
    names.map(|name| top(repository).join(name)).filter(|path| path.exists()).collect()
}

fn top(repository: &Repository) -> PathBuf {
    repository.checkout.in_main_worktree(&repository.checkout.root)
}

/// Whether lefthook has written this hook, and would put nothing else in its place.
pub(super) fn manages(repository: &Repository, hook: &str) -> bool {
    text_of(&repository.hooks.join(hook)).contains("call_lefthook")
}

/// The arguments of the relay's job, if there is one.
pub(super) fn words(repository: &Repository) -> Option<Vec<String>> {
    let jobs = text_of(&repository.checkout.relay_folder()?.join(JOBS));
    let run = jobs.lines().find_map(|line| line.trim().strip_prefix("run: "))?;
    script::words(&serde_json::from_str::<String>(run).ok()?)
}

pub(super) fn plan(work: &mut Work<'_>, wanted: Wanted) -> Outcome {
    let repository = &work.repository;
    let (Some(own), Some(common)) =
        (repository.checkout.relay_folder(), repository.checkout.common_folder())
    else {
        return Ok(());
    };
    let mut jobs = String::new();
    for hook in HOOKS.into_iter().filter(|hook| manages(repository, hook)) {
        let run = serde_json::json!(script::line(work.choices, hook)?.trim_end());
        jobs += &format!("{hook}:\n  commands:\n    relay-claims:\n      run: {run}\n");
    }
    let top = top(repository);
    let file = own.join(JOBS);
    let path = serde_json::json!(file.strip_prefix(&top).unwrap_or(&file).to_string_lossy());
    let extends = format!("extends: [{path}] {}\n", script::MARK);
    let local = top.join(LOCAL);
    let is_in_the_way = wanted == Wanted::Yes
        && (configs(repository, "lefthook-local").iter().any(|other| *other != local)
            || script::without_line(&text_of(&local)).lines().any(|it| it.starts_with("extends"))
            || git::run(&top, &["ls-files", "--error-unmatch", LOCAL]).is_ok());
    let is_added = configs(repository, "lefthook-local")
        .iter()
        .any(|it| text_of(it).contains("relay/lefthook.yml"));

    work.whole(ConfigFile::read(file)?, wanted, &jobs)?;
    if is_in_the_way {
        work.plan.steps.extend((!is_added).then_some(CANNOT));
        return Ok(());
    }
    let add = |text: &str| script::ending_with(text, &extends);
    work.change(ConfigFile::read(local)?, wanted, add, script::without_line)?;
    let ignored = format!("{}\n/{LOCAL}*\n", script::MARK);
    let file = ConfigFile::read(common.join("info/exclude"))?;
    let add = |text: &str| script::ending_with(text, &ignored);
    work.change(file, wanted, add, |text| text.replace(&ignored, ""))
}
