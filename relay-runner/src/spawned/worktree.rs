//! The worktree of a spawned session that asked for one. Nothing removes it, since it holds work.

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
};

use crate::{Result, git::Git};

/// Makes `tree` and its branch from the commit that `folder` is at, unless an earlier launch has.
/// Returns the same folder in it.
pub(super) async fn enter(folder: &Path, tree: &Path, branch: &str) -> Result<PathBuf> {
    let git = Git { folder: folder.to_owned(), common: folder.to_owned(), own: None, lock: None };
    let below_the_top = git.run(&["rev-parse", "--show-prefix"]).await?;
    if !tree.join(".git").exists() {
        let mut words = Vec::from(["worktree", "add", "--quiet"].map(OsStr::new));
        match git.commit(&format!("refs/heads/{branch}")).await? {
            Some(_) => words.extend([tree.as_os_str(), branch.as_ref()]),
            None => words.extend(["-b".as_ref(), branch.as_ref(), tree.as_os_str()]),
        }
        git.run(&words).await?;
    }
    let same = tree.join(below_the_top);
    Ok(if same.is_dir() { same.components().collect() } else { tree.to_owned() })
}
