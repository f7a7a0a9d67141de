//! The line in a repository's pre-commit hook, which also covers files that were edited through a shell.

use std::path::{Path, PathBuf};

use super::launch::Choices;
use crate::{failure::Outcome, git};

const MARK: &str = "# relay setup git";
const SHEBANG: &str = "#!/bin/sh\n";

pub(super) fn hook_file(folder: &Path) -> Outcome<PathBuf> {
    let found = git::run(folder, &["rev-parse", "--git-path", "hooks/pre-commit"])?;
    Ok(std::path::absolute(folder.join(found.trim_end_matches(['\r', '\n'])))?)
}

/// The arguments of the relay's line, if there is one.
pub(super) fn earlier(text: &str) -> Option<Vec<String>> {
    shlex::split(text.lines().find(|line| line.ends_with(MARK))?)
}

/// Only a guarded claim stops the commit. A relay that is missing or cannot answer does not.
pub(super) fn line(choices: &Choices) -> Result<String, String> {
    let words = [&choices.program, "claims", "check", "--staged"].map(str::to_owned);
    let words = words.iter().chain(&choices.globals).map(String::as_str);
    let command = shlex::try_join(words).map_err(|cause| cause.to_string())?;
    Ok(format!("{command} || [ $? -ne 5 ] || exit 1 {MARK}\n"))
}

/// Gives a script this line of the relay's, or none. It goes first, since a script may end with `exec`.
pub(super) fn edit(text: &str, line: Option<&str>) -> Result<String, String> {
    let others: String =
        text.split_inclusive('\n').filter(|it| !it.trim_end().ends_with(MARK)).collect();
    let Some(line) = line else {
        return Ok(if others == SHEBANG && others != text { String::new() } else { others });
    };
    let script = if others.is_empty() { SHEBANG } else { &others };
    let Some(first) = script.lines().next().filter(|first| first.starts_with("#!")) else {
        return Ok(format!("{line}{script}"));
    };
    if !first.split(['/', ' ']).any(|word| ["sh", "bash", "dash", "zsh"].contains(&word)) {
        return Err("it is not a shell script; have it fail when `relay claims check --staged` exits with 5".to_owned());
    }
    Ok(format!("{first}\n{line}{}", script.split_once('\n').map_or("", |(_, rest)| rest)))
}
