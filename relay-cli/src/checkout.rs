//! The repository that a folder belongs to. Git's files are read directly, since starting `git`
//! would take longer than all the rest of a hook.

use std::{
    fs,
    path::{Path, PathBuf},
};

use relay_core::{Error, WorkspaceId};
use sha2::{Digest, Sha256};

#[derive(Clone, Debug)]
pub(crate) struct Checkout {
    /// The top of the working tree, or the folder itself outside a repository.
    pub root: PathBuf,
    /// This working tree's own part of the repository.
    git_folder: Option<PathBuf>,
}

impl Checkout {
    pub(crate) fn around(folder: &Path) -> Self {
        let folder = canonical(folder);
        let found = folder.ancestors().find_map(|root| Some((root, git_folder(root)?)));
        match found {
            Some((root, git_folder)) => Self { root: root.into(), git_folder: Some(git_folder) },
            None => Self { root: folder, git_folder: None },
        }
    }

    /// What others are told: the folder's name, and not its path.
    pub(crate) fn label(&self) -> String {
        last_name(&self.root)
    }

    pub(crate) fn branch(&self) -> Option<String> {
        let head = first_line(&self.git_folder.as_ref()?.join("HEAD"))?;
        // With reftables, this file holds only a placeholder.
        head.strip_prefix("ref: refs/heads/").filter(|&name| name != ".invalid").map(str::to_owned)
    }

    /// The working tree of this same repository that a resolved path is in.
    pub(crate) fn sibling_around(&self, path: &Path) -> Option<Self> {
        let home = self.home();
        let at =
            |root: &Path| Some(Self { git_folder: Some(git_folder(root)?), root: root.into() });
        let sibling = path.ancestors().filter_map(at).find(|other| other.home() == home);
        sibling.or_else(|| path.starts_with(&self.root).then(|| self.clone()))
    }

    /// What tells it from every other working tree, on any machine, and does not show its path.
    pub(crate) fn id(&self, machine: &str) -> String {
        let place = [machine.as_bytes(), self.root.as_os_str().as_encoded_bytes()].join(&0);
        format!("{:.16x}", Sha256::digest(place))
    }

    /// The folder that all worktrees of the repository have in common.
    pub(crate) fn home(&self) -> PathBuf {
        let shared = self.git_folder.as_ref().map(|own| match first_line(&own.join("commondir")) {
            Some(common) => canonical(&own.join(common)),
            None => own.clone(),
        });
        // A folder keeps its workspace when it becomes a repository.
        match shared.as_deref() {
            Some(shared) if shared.ends_with(".git") => {
                shared.parent().unwrap_or(shared).to_owned()
            }
            shared => shared.unwrap_or(&self.root).to_owned(),
        }
    }

    /// The workspace that all worktrees of the repository share: a readable name, and a digest of
    /// the path that tells it from other repositories of that name.
    pub(crate) fn workspace(&self) -> Result<WorkspaceId, Error> {
        let home = self.home();
        let allowed = |c: char| if c.is_ascii_alphanumeric() || c == '_' { c } else { '-' };
        let name: String = last_name(&home).chars().map(allowed).take(48).collect();
        let name = Some(name.trim_matches('-')).filter(|name| !name.is_empty()).unwrap_or("folder");
        let digest = Sha256::digest(home.as_os_str().as_encoded_bytes());
        WorkspaceId::new(&format!("{name}-{digest:.10x}"))
    }
}

fn git_folder(root: &Path) -> Option<PathBuf> {
    let dot_git = root.join(".git");
    if dot_git.join("HEAD").exists() {
        return Some(canonical(&dot_git));
    }
    Some(canonical(&root.join(first_line(&dot_git)?.strip_prefix("gitdir: ")?)))
}

fn first_line(file: &Path) -> Option<String> {
    let text = file.is_file().then(|| fs::read_to_string(file))?.ok()?;
    text.lines().next().map(str::to_owned)
}

fn canonical(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn last_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}
