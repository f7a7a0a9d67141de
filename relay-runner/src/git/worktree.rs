//! A worktree of the runner's own: a job's, or the scratch one in which a worker checks.

use std::{
    ffi::OsStr,
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{Git, Ran, repository::JOB_BRANCHES};
use crate::{Error, Result, lock::Lock, process::Place};

/// How often a command that leaves its work half done is begun again.
const TRIES: usize = 5;
const CONFLICT_MARKERS: &str = "-G^(<{7}|>{7}) ";

/// A worktree that no one else uses for as long as this is held. It need not exist yet.
///
/// Beside it, in `home`, are the files that say how far its changes have got.
pub(crate) struct Worktree {
    name: String,
    pub home: PathBuf,
    pub place: Place,
    /// Git in the worktree.
    git: Git,
    /// Git in the person's repository, under this worktree's lock.
    outside: Git,
    /// Git's own files for it.
    own: PathBuf,
    /// The runner's folder.
    folder: PathBuf,
}

async fn remove_folder(folder: &Path) -> Result<()> {
    let path = folder.to_owned();
    match tokio::task::spawn_blocking(|| fs::remove_dir_all(path)).await {
        Ok(Err(cause)) if cause.kind() != io::ErrorKind::NotFound => {
            Err(Error::file("remove", folder, cause))
        }
        _ => Ok(()),
    }
}

fn remove_file(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
            Err(Error::file("remove", path, cause))
        }
        _ => Ok(()),
    }
}

impl Worktree {
    pub(crate) fn homes(folder: &Path) -> PathBuf {
        folder.join("trees")
    }

    pub(crate) fn lock_file(folder: &Path, name: &str) -> PathBuf {
        folder.join("locks").join(name)
    }

    /// Waits until no other worker has it, and nothing runs in it.
    pub(crate) async fn claim(git: &Git, folder: &Path, name: &str) -> Result<Self> {
        let lock = Lock::take(&Self::lock_file(folder, name)).await?;
        let worktree = Self::under(lock, git, folder, name);
        worktree.place.until_quiet().await?;
        Ok(worktree)
    }

    pub(crate) fn under(lock: Lock, git: &Git, folder: &Path, name: &str) -> Self {
        let home = Self::homes(folder).join(name);
        // Git names its own part after this, so it must be unlike any worktree of the person's.
        let last_name = format!("relay-{name}");
        let place = Place { folder: home.join(&last_name), running: home.join("running") };
        let outside = git.holding(Arc::new(lock));
        let own = git.common.join("worktrees").join(last_name);
        let git = Git { folder: place.folder.clone(), own: Some(own.clone()), ..outside.clone() };
        Self { name: name.to_owned(), home, place, git, outside, own, folder: folder.to_owned() }
    }

    pub(crate) fn branch(&self) -> String {
        format!("{JOB_BRANCHES}/{}", self.name)
    }

    fn branch_ref(&self) -> String {
        format!("refs/heads/{}", self.branch())
    }

    fn own(&self, file: &str) -> PathBuf {
        self.own.join(file)
    }

    /// Writes a file beside the worktree, and returns its path.
    pub(crate) fn write(&self, file: &str, text: &str) -> Result<PathBuf> {
        let path = self.home.join(file);
        let written = fs::create_dir_all(&self.home).and_then(|()| fs::write(&path, text));
        written.map_err(|cause| Error::file("write", &path, cause))?;
        Ok(path)
    }

    /// Whether it was made whole. Until then, no one has worked in it.
    pub(crate) fn exists(&self) -> bool {
        self.home.join("whole").exists() && self.place.folder.is_dir()
    }

    /// Makes it, on its branch if that is there, and otherwise on a new one from `start`.
    pub(crate) async fn make_on_branch(&self, start: &str) -> Result<()> {
        let branch = self.branch();
        if self.make(&["-b", &branch], start, 1).await.is_ok() {
            return Ok(());
        }
        if self.outside.commit(&self.branch_ref()).await?.is_none() {
            self.outside.run(&["update-ref", &self.branch_ref(), start]).await?;
        }
        self.make(&[], &branch, TRIES).await
    }

    async fn make(&self, options: &[&str], start: &str, mut tries: usize) -> Result<()> {
        let mut words = Vec::from(["worktree", "add", "--quiet", "--no-checkout"].map(OsStr::new));
        words.extend(options.iter().map(OsStr::new));
        words.extend([self.place.folder.as_os_str(), start.as_ref()]);
        loop {
            self.erase().await?;
            // Git cannot add two at once.
            let turn = Lock::take(&self.folder.join("adding.lock")).await?;
            let ran = self.outside.run_once(&words).await?;
            drop(turn);
            tries -= 1;
            match ran.code {
                Some(0) => break,
                _ if tries == 0 => return Err(ran.failure("worktree add")),
                _ => {}
            }
        }
        self.git.run(&["reset", "--quiet", "--hard"]).await?;
        self.write("whole", "").map(drop)
    }

    /// Removes the worktree with whatever is in it, and leaves its branch.
    pub(crate) async fn erase(&self) -> Result<()> {
        remove_file(&self.home.join("whole"))?;
        // Without this file, git passes over the rest.
        remove_file(&self.own("gitdir"))?;
        remove_folder(&self.own("")).await?;
        remove_folder(&self.place.folder).await
    }

    /// Has exactly this commit checked out, but for ignored files, which keep builds quick.
    pub(crate) async fn show(&self, commit: &str) -> Result<()> {
        self.place.until_quiet().await?;
        let switch = async {
            self.git.run(&["checkout", "--quiet", "--force", "--detach", commit]).await?;
            self.git.run(&["clean", "--quiet", "-ffd"]).await
        };
        if self.exists() && switch.await.is_ok() {
            return Ok(());
        }
        self.make(&["--detach"], commit, TRIES).await
    }

    pub(crate) fn is_merging(&self) -> bool {
        self.own("MERGE_HEAD").exists()
    }

    /// The files that a merge could not decide, and that no one has added since.
    pub(crate) async fn conflicts(&self) -> Result<Vec<String>> {
        if !self.is_merging() {
            return Ok(Vec::new());
        }
        let listed = self.git.run(&["diff", "--name-only", "--diff-filter=U"]).await?;
        Ok(listed.lines().map(str::to_owned).collect())
    }

    /// The files in which a merge has left markers that are still there.
    pub(crate) async fn unresolved(&self) -> Result<Vec<String>> {
        if !self.is_merging() {
            return Ok(Vec::new());
        }
        let marked =
            async |side| self.git.run(&["diff", "--name-only", CONFLICT_MARKERS, side, "--"]).await;
        let (ours, theirs) = (marked("HEAD").await?, marked("MERGE_HEAD").await?);
        let in_neither = ours.lines().filter(|file| theirs.lines().any(|other| other == *file));
        Ok(in_neither.map(str::to_owned).collect())
    }

    /// Commits whatever has changed, which ends any merge, and returns the branch's commit.
    ///
    /// If the agent has left the branch, the two are merged, and that merge may be left open.
    pub(crate) async fn save(&self, message: &str) -> Result<String> {
        let head = fs::read_to_string(self.own("HEAD")).unwrap_or_default();
        if head.trim_end() == format!("ref: {}", self.branch_ref()) {
            self.commit_all(message).await?;
            return self.tip().await;
        }
        // No other branch may get this commit.
        self.git.run(&["update-ref", "--no-deref", "HEAD", "HEAD"]).await?;
        self.commit_all(message).await?;
        if let Some(left) = self.git.commit(&self.branch_ref()).await? {
            self.take_in(&left, message).await?;
        }
        if !self.is_merging() {
            self.git.run(&["update-ref", &self.branch_ref(), "HEAD"]).await?;
            self.git.run(&["symbolic-ref", "HEAD", &self.branch_ref()]).await?;
        }
        self.tip().await
    }

    async fn commit_all(&self, message: &str) -> Result<()> {
        self.git.run(&["add", "--all"]).await?;
        let message = self.write("message", message)?;
        let commit =
            ["commit".as_ref(), "--quiet".as_ref(), "--file".as_ref(), message.as_os_str()];
        let is_saved = |ran: &Ran| ran.code == Some(0) || ran.code == Some(1) && ran.err.is_empty();
        self.git.run_until(&commit, is_saved).await.map(drop)
    }

    /// The same for work that is not finished, whose open merge stays open.
    pub(crate) async fn save_so_far(&self, message: &str) -> Result<String> {
        self.undo_half_a_merge().await?;
        if self.is_merging() {
            return self.tip().await;
        }
        self.save(message).await
    }

    async fn tip(&self) -> Result<String> {
        self.git.run(&["rev-parse", "--verify", &self.branch_ref()]).await
    }

    /// The folders that git has saved as a link to another repository, though they have files and are
    /// no submodule. Those files are in no commit.
    pub(crate) async fn nested_repositories(&self) -> Result<Vec<String>> {
        let listed = self.git.run(&["ls-files", "--stage", "-z"]).await?;
        let links = listed.split('\0').filter(|entry| entry.starts_with("160000 "));
        let has_files = |name: &&str| {
            fs::read_dir(self.place.folder.join(name)).is_ok_and(|mut it| it.next().is_some())
        };
        let names = links.filter_map(|entry| Some(entry.split_once('\t')?.1));
        let mut nested = Vec::from_iter(names.filter(has_files).map(str::to_owned));
        if !nested.is_empty() {
            let paths = ["config", "-z", "--file", ".gitmodules", "--get-regexp", r"\.path$"];
            let (_, submodules) = self.git.ask(&paths).await?;
            nested.retain(|name| !submodules.contains(&format!("\n{name}\0")));
        }
        Ok(nested)
    }

    /// Merges a commit into the branch, and leaves any conflict for the agent. All must be saved.
    pub(crate) async fn take_in(&self, commit: &str, message: &str) -> Result<()> {
        let merge = [
            "merge",
            "--quiet",
            "--ff",
            "--no-autostash",
            "--no-verify-signatures",
            "-m",
            message,
            commit,
        ];
        for tries_left in (0..TRIES).rev() {
            self.undo_half_a_merge().await?;
            if self.is_merging() {
                break;
            }
            let mark = self.write("merging", "")?;
            let ran = self.git.run_once(&merge).await?;
            if ran.code == Some(0) || ran.code == Some(1) && self.is_merging() {
                return remove_file(&mark);
            }
            if tries_left == 0 {
                self.undo_half_a_merge().await?;
                return Err(ran.failure("merge"));
            }
        }
        Ok(())
    }

    /// A merge that was killed leaves files half written. All was saved before it began.
    async fn undo_half_a_merge(&self) -> Result<()> {
        let mark = self.home.join("merging");
        if mark.exists() {
            self.git.run(&["reset", "--quiet", "--hard"]).await?;
            self.git.run(&["clean", "--quiet", "-fd"]).await?;
            remove_file(&mark)?;
        }
        Ok(())
    }

    /// The files that `work` has changed since it parted from `tip`.
    pub(crate) async fn changed_files(&self, tip: &str, work: &str) -> Result<Vec<String>> {
        let range = format!("{tip}...{work}");
        let listed =
            self.git.run(&["diff", "--name-only", "--no-renames", "-z", &range, "--"]).await?;
        Ok(listed.split_terminator('\0').map(str::to_owned).collect())
    }

    /// Removes the worktree and its branch, unless they have work that `tip` lacks. Says whether it did.
    pub(crate) async fn remove_if_in(self, tip: &str) -> Result<bool> {
        let status = ["status", "--porcelain", "--untracked-files=normal"];
        if self.exists() && !self.git.run(&status).await?.is_empty() {
            return Ok(false);
        }
        let branch = self.branch_ref();
        let landed = ["for-each-ref", "--format=%(objectname)", "--merged", tip, &branch];
        let commit = self.outside.run(&landed).await?;
        if commit.is_empty() && self.outside.commit(&branch).await?.is_some() {
            return Ok(false);
        }
        self.erase().await?;
        if !commit.is_empty() {
            self.outside.run(&["update-ref", "-d", &branch]).await?;
        }
        remove_folder(&self.home).await?;
        remove_file(&Self::lock_file(&self.folder, &self.name))?;
        Ok(true)
    }
}
