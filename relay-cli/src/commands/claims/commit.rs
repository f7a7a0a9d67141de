//! What git is about to commit, and how much of that is its author's own work.

use std::{collections::BTreeSet, fs, path::PathBuf};

use crate::{agent::process, checkout::Checkout, failure::Outcome, git};

#[derive(Default)]
pub(super) struct Commit {
    /// The files that its author has changed.
    pub authored: Vec<PathBuf>,
    /// Those that a merge brings in as the other side has them, or as git has joined them.
    pub merged: Vec<PathBuf>,
}

impl Commit {
    pub(super) fn staged(checkout: &Checkout) -> Outcome<Self> {
        let staged = differing_from(checkout, None)?;
        let mut authored = staged.clone();
        let merging = checkout.git_file("MERGE_HEAD").and_then(|it| fs::read_to_string(it).ok());
        if let Some(others) = merging {
            for other in others.lines() {
                authored = &authored & &differing_from(checkout, Some(other))?;
            }
            // Git keeps what it made of the merge, though not under every strategy.
            if let Ok(changed) = differing_from(checkout, Some("AUTO_MERGE")) {
                authored = &authored & &changed;
            }
        }
        let whole =
            |names: &BTreeSet<String>| names.iter().map(|name| checkout.root.join(name)).collect();
        Ok(Self { merged: whole(&(&staged - &authored)), authored: whole(&authored) })
    }
}

/// Both names of a renamed file count. A submodule's own files are checked as they are committed.
fn differing_from(checkout: &Checkout, commit: Option<&str>) -> Outcome<BTreeSet<String>> {
    const DIFF: &str = "diff --cached --name-only --no-renames --no-relative -z";
    let words: Vec<_> = DIFF.split(' ').chain(commit).chain(["--"]).collect();
    Ok(git::run(&checkout.root, &words)?.split_terminator('\0').map(str::to_owned).collect())
}

/// What a git command that runs its `prepare-commit-msg` hook is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Occasion {
    /// It has run its `pre-commit` hook, which a hook manager may since have taken over.
    Commit,
    /// It runs no `pre-commit` hook.
    Merge,
    Pick,
    /// It was told to skip its checks, or it replays commits that have been checked.
    Unchecked,
}

impl Occasion {
    /// Git tells a hook none of this, so it is read from the command lines of the processes above.
    pub(super) fn of_hook() -> Self {
        let lines = process::ancestors().map(|process| process::arguments(&process));
        let mut occasions = lines.filter_map(|words| Self::of_command(&words));
        match (occasions.next(), occasions.next()) {
            // To open an editor, a pick runs `git commit -n`.
            (Some(_), Some(Self::Pick)) => Self::Pick,
            (nearest, _) => nearest.unwrap_or(Self::Unchecked),
        }
    }

    fn of_command(words: &[String]) -> Option<Self> {
        let (program, words) = words.split_first()?;
        let name = program.rsplit(['/', '\\']).next()?;
        if name.trim_end_matches(".exe") != "git" {
            return None;
        }
        let mut words = words.iter().map(String::as_str);
        let command = loop {
            match words.next()? {
                "-c" | "-C" | "--git-dir" | "--work-tree" | "--namespace" => drop(words.next()),
                option if option.starts_with('-') => {}
                command => break command,
            }
        };
        let mut options = words.take_while(|&word| word != "--");
        Some(match command {
            "cherry-pick" | "revert" => Self::Pick,
            "merge" => Self::Merge,
            "commit" if !options.any(skips_checks) => Self::Commit,
            _ => Self::Unchecked,
        })
    }
}

/// `--no-verify`, or an `n` among short options before one that takes the rest as its value.
fn skips_checks(word: &str) -> bool {
    let letters = word.strip_prefix('-').filter(|rest| !rest.starts_with('-')).unwrap_or_default();
    word.starts_with("--no-veri")
        || letters.chars().take_while(|c| !"mFCctuS".contains(*c)).any(|c| c == 'n')
}
