//! The check as a job of lefthook's, which writes its hooks afresh and runs no other.
//!
//! It goes in through `lefthook-local.yml`, the config that is one person's own. Each worktree has
//! its own.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{ConfigFile, HOOKS, Repository, Wanted, Work, script, text_of};
use crate::{failure::Outcome, git};

pub(crate) const LOCAL: &str = "lefthook-local.yml";
/// In git's folder.
const JOBS: &str = "relay/lefthook.yml";
const CANNOT: &str = "Add .git/relay/lefthook.yml to `extends` in your local lefthook config.";

/// The configs of this kind that a worktree has.
fn configs(top: &Path, name: &str) -> Vec<PathBuf> {
    let names = ["", ".", ".config/"].into_iter().flat_map(|start| {
        ["yml", "yaml", "toml", "json", "jsonc"].map(|end| format!("{start}{name}.{end}"))
    });
    names.map(|name| top.join(name)).filter(|path| path.exists()).collect()
}

pub(super) fn has_written(repository: &Repository, hook: &str) -> bool {
    text_of(&repository.hooks.join(hook)).contains("call_lefthook")
}

/// Whether lefthook has written this hook, or will when it is installed.
pub(super) fn manages(repository: &Repository, hook: &str) -> bool {
    let configs = configs(&repository.checkout.root, "lefthook");
    has_written(repository, hook) || configs.iter().any(|config| text_of(config).contains(hook))
}

/// The arguments of the relay's job, if there is one.
pub(super) fn words(repository: &Repository) -> Option<Vec<String>> {
    let jobs = text_of(&repository.checkout.common_folder()?.join(JOBS));
    let run = jobs.lines().find_map(|line| line.trim().strip_prefix("run: "))?;
    script::words(&serde_json::from_str::<String>(run).ok()?)
}

/// The line with which the worktree at `top` takes the relay's jobs.
pub(crate) fn extends(common: &Path, top: &Path) -> String {
    let jobs = common.join(JOBS);
    let path = json!(jobs.strip_prefix(top).unwrap_or(&jobs).to_string_lossy());
    format!("extends: [{path}] {}\n", script::MARK)
}

pub(super) fn plan(work: &mut Work<'_>, wanted: Wanted) -> Outcome {
    let Some(common) = work.repository.checkout.common_folder() else { return Ok(()) };
    let mut jobs = String::new();
    for hook in HOOKS.into_iter().filter(|hook| manages(&work.repository, hook)) {
        let run = json!(script::line(work.choices, hook)?.trim_end());
        jobs += &format!("{hook}:\n  commands:\n    relay-claims:\n      run: {run}\n");
    }
    work.whole(ConfigFile::read(common.join(JOBS))?, wanted, &jobs)?;

    let listed = git::run(&work.repository.checkout.root, &["worktree", "list", "--porcelain"])?;
    let tops = listed.lines().filter_map(|line| line.strip_prefix("worktree ")).map(Path::new);
    for top in tops.filter(|top| top.join(".git").exists()) {
        in_worktree(work, wanted, top, &extends(&common, top))?;
    }
    in_later_worktrees(work, wanted)?;

    let ignored = format!("{}\n/{LOCAL}\n", script::MARK);
    let file = ConfigFile::read(common.join("info/exclude"))?.with_no_copy();
    let add = |text: &str| script::ending_with(text, &ignored);
    work.change(file, wanted, add, |text| text.replace(&ignored, ""))
}

fn in_worktree(work: &mut Work<'_>, wanted: Wanted, top: &Path, extends: &str) -> Outcome {
    let local = top.join(LOCAL);
    let found = configs(top, "lefthook-local");
    let is_in_the_way = wanted == Wanted::Yes
        && (found.iter().any(|other| *other != local)
            || script::without_line(&text_of(&local)).lines().any(|it| it.starts_with("extends"))
            || git::run(top, &["ls-files", "--error-unmatch", LOCAL]).is_ok());
    if !is_in_the_way {
        let file = ConfigFile::read(local)?.with_no_copy();
        let add = |text: &str| script::ending_with(text, extends);
        return work.change(file, wanted, add, script::without_line);
    }
    if !found.iter().any(|config| text_of(config).contains(JOBS)) {
        work.plan.steps.push(CANNOT);
    }
    Ok(())
}

/// Git runs `post-checkout` in each worktree that it adds.
fn in_later_worktrees(work: &mut Work<'_>, wanted: Wanted) -> Outcome {
    const HOOK: &str = "post-checkout";

    let hook = work.repository.hooks.join(HOOK);
    let is_foreign = hook.is_symlink() || !script::takes_a_line(&text_of(&hook));
    if is_foreign || wanted == Wanted::Yes && manages(&work.repository, HOOK) {
        return Ok(());
    }
    let mark = script::MARK;
    let jobs = format!("$(git rev-parse --path-format=absolute --git-common-dir)/{JOBS}");
    let line = format!(
        "[ -d .git ] || [ -e {LOCAL} ] || echo \"extends: [\\\"{jobs}\\\"] {mark}\" >{LOCAL} {mark}\n"
    );
    let file = ConfigFile::read(hook)?.of_script();
    work.change(file, wanted, |text| script::with_line(text, &line), script::without_line)
}
