//! The relay's line in a hook, and in other files that take `#` comments.

use super::{Choices, HOOKS};
use crate::failure::{Failure, Outcome};

pub(super) const MARK: &str = "# relay setup git";
pub(super) const SHEBANG: &str = "#!/bin/sh\n";

/// Only a guarded claim stops the commit. A relay that is missing or cannot answer does not.
pub(super) fn line(choices: &Choices, hook: &str) -> Outcome<String> {
    let mut words = vec![choices.program.as_str(), "claims", "check", "--staged"];
    if hook != HOOKS[0] {
        words.push("--preparing");
    }
    words.extend(choices.globals.iter().map(String::as_str));
    let command = shlex::try_join(words).map_err(|cause| Failure::invalid(cause.to_string()))?;
    Ok(format!("{command} || [ $? -ne 5 ] || exit 1 {MARK}\n"))
}

/// The arguments of the relay's line, if there is one.
pub(super) fn words(text: &str) -> Option<Vec<String>> {
    shlex::split(text.lines().find(|line| is_marked(line))?)
}

pub(super) fn is_marked(line: &str) -> bool {
    line.trim_end().ends_with(MARK)
}

pub(super) fn takes_a_line(text: &str) -> bool {
    let is_shell = |word| ["sh", "bash", "dash", "zsh"].contains(&word);
    match text.lines().next() {
        Some(first) if first.starts_with("#!") => first.split(['/', ' ']).any(is_shell),
        _ => !text.contains('\0'),
    }
}

/// It goes first, since a script may end with `exec`.
pub(super) fn with_line(text: &str, line: &str) -> String {
    let others = without_line(text);
    let script = if others.is_empty() { SHEBANG } else { &others };
    match script.lines().next().filter(|first| first.starts_with("#!")) {
        Some(first) => format!("{first}\n{line}{}", script.split_once('\n').unwrap_or_default().1),
        None => format!("{line}{script}"),
    }
}

pub(super) fn without_line(text: &str) -> String {
    let others: String = text.split_inclusive('\n').filter(|line| !is_marked(line)).collect();
    if others == SHEBANG && others != text { String::new() } else { others }
}

/// Adds some lines at the end, unless they are there.
pub(super) fn ending_with(text: &str, lines: &str) -> String {
    if text.contains(lines) {
        return text.to_owned();
    }
    let others = without_line(text);
    let gap = if others.is_empty() || others.ends_with('\n') { "" } else { "\n" };
    format!("{others}{gap}{lines}")
}
