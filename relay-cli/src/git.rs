//! Running git, for what its files alone do not say.

use std::{
    ffi::OsStr,
    path::Path,
    process::{Command, Stdio},
};

use crate::failure::{Failure, Outcome};

/// What the command prints, or what it says of its failure.
pub(crate) fn run(folder: &Path, arguments: &[impl AsRef<OsStr>]) -> Outcome<String> {
    let ran = Command::new("git").current_dir(folder).args(arguments).stdin(Stdio::null()).output();
    let ran = ran.map_err(|cause| Failure::Other(format!("cannot run git: {cause}")))?;
    if !ran.status.success() {
        let said = String::from_utf8_lossy(&ran.stderr);
        let why = said.lines().find(|line| line.starts_with("fatal: ")).or(said.lines().next());
        return Err(Failure::Other(format!("git failed: {}", why.unwrap_or_default())));
    }
    Ok(String::from_utf8_lossy(&ran.stdout).into_owned())
}
