//! The repository that a folder belongs to. Git's files are read directly, since starting `git`
//! would take longer than all the rest of a hook.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use relay_core::{Error, WorkspaceId};
use sha2::{Digest, Sha256};

/// The most outside folders whose claims in a repository are looked for.
const VISITORS: usize = 32;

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

    /// Itself, or for a submodule the outermost repository that it is a part of.
    pub(crate) fn project(self) -> Self {
        let Some(own) = self.git_folder.as_ref().filter(|own| !own.starts_with(&self.root)) else {
            return self;
        };
        let is_superproject =
            |outer: &Self| outer.git_file("modules").is_some_and(|all| own.starts_with(all));
        self.root.parent().map(Self::around).filter(is_superproject).map_or(self, Self::project)
    }

    /// Itself, and then each other project or plain folder that it lies in.
    pub(crate) fn and_enclosing(self) -> impl Iterator<Item = Self> {
        let home = self.home();
        let outer = |inner: &Self| Some(Self::around(inner.root.parent()?).project());
        // A worktree may lie inside another of the same repository.
        let others = std::iter::successors(outer(&self), outer).filter(move |it| it.home() != home);
        std::iter::once(self).chain(others)
    }

    pub(crate) fn is_repository(&self) -> bool {
        self.git_folder.is_some()
    }

    /// Where a path in this working tree is in the repository's first one.
    pub(crate) fn in_main_worktree(&self, path: &Path) -> PathBuf {
        let has_main = self.common_folder().is_some_and(|common| common.ends_with(".git"));
        match path.strip_prefix(&self.root) {
            Ok(inside) if has_main => self.home().components().chain(inside.components()).collect(),
            _ => path.to_owned(),
        }
    }

    /// What every clone of the repository is called, on any machine and whoever forked it: the last
    /// part of its remote's address, or with no remote its folder's name.
    pub(crate) fn repository(&self) -> Option<String> {
        // A clone of a folder on this machine is called what that one is.
        let source = |clone: &Self| {
            let root = clone.home().join(clone.address()?);
            if clone.setting("relay", "repository").is_some() {
                return None;
            }
            Some(Self { git_folder: Some(git_folder(&root)?), root })
        };
        let first = self.is_repository().then(|| self.clone());
        let first = std::iter::successors(first, source).take(4).last()?;
        let given = first.setting("relay", "repository").or_else(|| first.address());
        let address = given.unwrap_or_else(|| last_name(&first.home())).to_ascii_lowercase();
        let address = address.trim_end_matches('/').trim_end_matches(".git").trim_end_matches('/');
        let name = address.rsplit(['/', '\\', ':']).next().unwrap_or(address);
        let allowed = |c: char| if c.is_ascii_alphanumeric() || "._".contains(c) { c } else { '-' };
        let name: String = name.chars().map(allowed).take(100).collect();
        (name.contains(|c| c != '.') && name != "localhost").then_some(name)
    }

    fn address(&self) -> Option<String> {
        self.setting("remote \"origin\"", "url").or_else(|| self.setting("remote ", "url"))
    }

    /// Whether names that differ only in letter case are one file here.
    pub(crate) fn ignores_case(&self) -> bool {
        if !self.is_repository() {
            return cfg!(any(target_os = "macos", windows));
        }
        let set = self.setting("core", "ignorecase").unwrap_or_default().to_ascii_lowercase();
        ["true", "yes", "on", "1"].contains(&set.as_str())
    }

    /// The last value of a key in the repository's own config, in a section whose heading starts so.
    fn setting(&self, section: &str, key: &str) -> Option<String> {
        let config = fs::read_to_string(self.common_folder()?.join("config")).ok()?;
        let mut is_inside = false;
        let mut found = None;
        for line in config.lines().map(str::trim) {
            if let Some(heading) = line.strip_prefix('[') {
                is_inside = heading.to_ascii_lowercase().starts_with(section);
            } else if let Some((name, value)) = line.split_once('=')
                && is_inside
                && name.trim().eq_ignore_ascii_case(key)
            {
                let value = value.split(['#', ';']).next().unwrap_or(value);
                found = Some(value.trim().trim_matches('"').to_owned());
            }
        }
        found
    }

    /// One of git's files for this working tree.
    pub(crate) fn git_file(&self, name: &str) -> Option<PathBuf> {
        Some(self.git_folder.as_ref()?.join(name))
    }

    /// Git's folder for all of the repository's working trees.
    pub(crate) fn common_folder(&self) -> Option<PathBuf> {
        self.git_folder.as_ref().map(|own| match first_line(&own.join("commondir")) {
            Some(common) => canonical(&own.join(common)),
            None => own.clone(),
        })
    }

    /// Where the relay keeps what belongs to the repository, and moves with it.
    pub(crate) fn relay_folder(&self) -> Option<PathBuf> {
        Some(self.common_folder()?.join("relay"))
    }

    /// Notes that claims on its files are also kept in another checkout's workspace.
    pub(crate) fn note_visitor(&self, visitor: &Self) {
        if let Ok(workspace) = visitor.workspace() {
            self.note(&format!("visitors/{workspace}"), &visitor.root.to_string_lossy());
        }
    }

    /// The latest to have left such a note.
    pub(crate) fn visitors(&self) -> Vec<Self> {
        let notes = self.relay_folder().and_then(|own| own.join("visitors").read_dir().ok());
        let mut notes: Vec<_> = notes.into_iter().flatten().flatten().collect();
        notes.sort_by_cached_key(|note| note.metadata().and_then(|it| it.modified()).ok());
        let roots = notes.iter().rev().take(VISITORS).filter_map(|note| first_line(&note.path()));
        roots.map(|root| Self::around(Path::new(&root))).collect()
    }

    /// A repository that cannot be written, as from a sandbox, gets its note from the next hook.
    fn note(&self, name: &str, text: &str) -> Option<()> {
        let file = self.relay_folder()?.join(name);
        if !self.common_folder()?.join("HEAD").exists() {
            return None;
        }
        fs::create_dir_all(file.parent()?).ok()?;
        let mut draft = atomic_write_file::AtomicWriteFile::open(&file).ok()?;
        writeln!(draft, "{text}").and_then(|()| draft.commit()).ok()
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
        let shared = self.common_folder();
        // A folder keeps its workspace when it becomes a repository.
        match shared.as_deref() {
            Some(shared) if shared.ends_with(".git") => {
                shared.parent().unwrap_or(shared).to_owned()
            }
            shared => shared.unwrap_or(&self.root).to_owned(),
        }
    }

    /// The workspace that all worktrees and submodules of the repository share.
    pub(crate) fn workspace(&self) -> Result<WorkspaceId, Error> {
        let project = self.clone().project();
        match project.noted_workspace() {
            // A copy is another repository, and leaves the first where it was.
            Some((workspace, home)) if home == project.home() || !has_note(&home, &workspace) => {
                Ok(workspace)
            }
            _ => project.new_workspace(),
        }
    }

    /// The same, noted in the repository so that it is kept through a move.
    pub(crate) fn keep_workspace(&self) -> Result<WorkspaceId, Error> {
        let project = self.clone().project();
        let workspace = project.workspace()?;
        let home = project.home();
        if project.noted_workspace() != Some((workspace.clone(), home.clone())) {
            project.note("workspace", &format!("{workspace} {}", home.display()));
            if let Some((file, text)) = project.hooks_of_worktrees().filter(|it| it.0.exists()) {
                let _setup_mends_it = fs::write(file, text);
            }
        }
        Ok(workspace)
    }

    /// The git config that leads linked worktrees to the relay's hooks, and the text that it needs.
    /// It is the one thing there that has to name the repository's path.
    pub(crate) fn hooks_of_worktrees(&self) -> Option<(PathBuf, String)> {
        let own = self.relay_folder()?;
        let path = own.join("hooks").to_string_lossy().replace('\\', "/").replace('"', "\\\"");
        Some((own.join("worktrees.config"), format!("[core]\n\thooksPath = \"{path}\"\n")))
    }

    /// Its workspace, and where the repository was when that was last used.
    fn noted_workspace(&self) -> Option<(WorkspaceId, PathBuf)> {
        let note = first_line(&self.relay_folder()?.join("workspace"))?;
        let (workspace, home) = note.split_once(' ')?;
        Some((workspace.parse().ok()?, home.into()))
    }

    /// A readable name, and a digest of the path that tells it from other repositories of that name.
    fn new_workspace(&self) -> Result<WorkspaceId, Error> {
        let home = self.home();
        let allowed = |c: char| if c.is_ascii_alphanumeric() || c == '_' { c } else { '-' };
        let name: String = last_name(&home).chars().map(allowed).take(48).collect();
        let name = Some(name.trim_matches('-')).filter(|name| !name.is_empty()).unwrap_or("folder");
        let digest = Sha256::digest(home.as_os_str().as_encoded_bytes());
        WorkspaceId::new(&format!("{name}-{digest:.10x}"))
    }
}

fn has_note(home: &Path, workspace: &WorkspaceId) -> bool {
    let there = Checkout { root: home.into(), git_folder: git_folder(home).or(Some(home.into())) };
    there.noted_workspace().is_some_and(|(noted, _)| noted == *workspace)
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
