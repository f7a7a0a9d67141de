//! The person's repository, and the target branch in it or on its remote.

use std::path::PathBuf;

use super::Git;
use crate::{Error, Result, Settings};

/// Where the branches of jobs are.
pub(crate) const JOB_BRANCHES: &str = "relay/jobs";
/// The first with `merge-tree --write-tree`.
const OLDEST_GIT: (u32, u32) = (2, 38);

#[derive(Clone)]
pub(crate) struct Repository {
    pub git: Git,
    /// The target's short name.
    pub target: String,
    pub remote: Option<String>,
    /// The ref that this worker fetches into. Each has its own, so that their fetches never meet.
    fetched: String,
}

pub(crate) struct Tip {
    pub commit: String,
    /// The working tree that has the target checked out, which must then not move.
    pub checked_out_in: Option<String>,
}

fn invalid<T>(problem: String) -> Result<T> {
    Err(Error::Invalid(problem))
}

impl Repository {
    /// Finds the repository, and refuses one that work could not land in.
    pub(crate) async fn find(settings: &Settings) -> Result<Self> {
        let folder = settings.repository.clone();
        let mut git = Git { common: folder.clone(), folder, own: None, lock: None };
        if !git.folder.is_dir() {
            return invalid(format!("{} is not a folder", git.folder.display()));
        }
        let version = git.run(&["version"]).await?;
        let mut numbers = version.split([' ', '.']).filter_map(|word| word.parse::<u32>().ok());
        if numbers.next().zip(numbers.next()).is_some_and(|found| found < OLDEST_GIT) {
            return invalid(format!("git 2.38 or later is needed, and this is {version}"));
        }
        let asked = ["rev-parse", "--path-format=absolute", "--git-common-dir"];
        let found = git.run_until(&asked, |ran| ran.code.is_some()).await?;
        if found.code != Some(0) {
            return invalid(format!(
                "jobs are worked on in a git repository: {}",
                found.failure("rev-parse")
            ));
        }
        let common = PathBuf::from(found.out);
        git.common = common.canonicalize().map_err(|cause| Error::file("use", &common, cause))?;

        let target = settings.target.strip_prefix("refs/heads/").unwrap_or(&settings.target);
        let is_valid = git.ask(&["check-ref-format", &format!("refs/heads/{target}")]).await?.0;
        let is_ours =
            target == "relay" || format!("{target}/").starts_with(&format!("{JOB_BRANCHES}/"));
        if !is_valid || is_ours || target.starts_with('-') || target == "HEAD" {
            return invalid(format!("{target:?} cannot be the name of the target branch"));
        }
        if settings
            .remote
            .as_ref()
            .is_some_and(|remote| remote.starts_with('-') || remote.is_empty())
        {
            return invalid("the remote takes a remote's name or URL".to_owned());
        }
        if git.run_until(&["var", "GIT_COMMITTER_IDENT"], |ran| ran.code.is_some()).await?.code
            != Some(0)
        {
            return invalid(
                "git does not know who commits; set user.name and user.email".to_owned(),
            );
        }
        Ok(Self {
            git,
            target: target.to_owned(),
            remote: settings.remote.clone(),
            fetched: String::new(),
        })
    }

    pub(crate) fn for_worker(&self, name: &str) -> Self {
        Self { fetched: format!("refs/relay/fetched/{name}"), ..self.clone() }
    }

    fn target_ref(&self) -> String {
        format!("refs/heads/{}", self.target)
    }

    /// Makes the target from `HEAD` if it is missing, and returns where it is.
    pub(crate) async fn make_target(&self) -> Result<String> {
        if let Some(remote) = &self.remote {
            let asked = ["ls-remote", "--heads", remote, &self.target_ref()];
            let reached = self.git.run_until(&asked, |ran| ran.code.is_some()).await?;
            if reached.code != Some(0) {
                return invalid(format!(
                    "the remote cannot be reached: {}",
                    reached.failure("ls-remote")
                ));
            }
        }
        if self.look().await?.is_none() {
            let local = self.git.commit(&self.target_ref()).await?;
            let Some(start) = local.or(self.git.commit("HEAD").await?) else {
                return invalid("the repository has no commit to start from; make one".to_owned());
            };
            self.advance("", &start).await?;
        }
        let tip = self.tip().await?;
        match tip.checked_out_in {
            Some(folder) => invalid(format!(
                "the target {} is checked out in {folder}, whose files would fall behind it; switch to \
                 another branch there, or choose another target",
                self.target
            )),
            None => Ok(tip.commit),
        }
    }

    pub(crate) async fn tip(&self) -> Result<Tip> {
        let gone = || Error::Machine(format!("the target {} has been deleted", self.target));
        self.look().await?.ok_or_else(gone)
    }

    async fn look(&self) -> Result<Option<Tip>> {
        if self.remote.is_some() {
            let commit = self.fetch(&self.target).await?;
            return Ok(commit.map(|commit| Tip { commit, checked_out_in: None }));
        }
        let name = self.target_ref();
        let format = "--format=%(refname) %(objectname) %(worktreepath)";
        let listed = self.git.run(&["for-each-ref", format, &name]).await?;
        let found = listed.lines().find_map(|line| line.strip_prefix(&name)?.strip_prefix(' '));
        Ok(found.map(|found| {
            let (commit, folder) = found.split_once(' ').unwrap_or((found, ""));
            let checked_out_in = (!folder.is_empty()).then(|| folder.to_owned());
            Tip { commit: commit.to_owned(), checked_out_in }
        }))
    }

    /// Moves the target unless it is no longer at `from`, which is empty for one that is missing.
    ///
    /// A git that is killed may have moved it, and yet this says no. The caller looks again.
    pub(crate) async fn advance(&self, from: &str, to: &str) -> Result<bool> {
        let name = self.target_ref();
        let ran = match &self.remote {
            Some(remote) => {
                let lease = format!("--force-with-lease={name}:{from}");
                let push = ["push", "--porcelain", &lease, remote, &format!("{to}:{name}")];
                self.git
                    .run_until(&push, |ran| ran.code == Some(0) || ran.out.contains("(stale info)"))
                    .await?
            }
            None => {
                let has_moved =
                    |err: &str| err.contains("but expected") || err.contains("already exists");
                let update = ["update-ref", "--create-reflog", "-m", "relay work", &name, to, from];
                self.git
                    .run_until(&update, |ran| ran.code == Some(0) || has_moved(&ran.err))
                    .await?
            }
        };
        Ok(ran.code == Some(0))
    }

    /// Where a branch is on the remote, if there is a remote and it has that branch.
    pub(crate) async fn fetch(&self, branch: &str) -> Result<Option<String>> {
        let Some(remote) = &self.remote else { return Ok(None) };
        let refs = format!("+refs/heads/{branch}:{}", self.fetched);
        let fetch =
            ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--refmap=", remote, &refs];
        let is_missing = |err: &str| err.contains("couldn't find remote ref");
        let ran =
            self.git.run_until(&fetch, |ran| ran.code == Some(0) || is_missing(&ran.err)).await?;
        match ran.code {
            Some(0) => self.git.commit(&self.fetched).await,
            _ => Ok(None),
        }
    }

    /// Puts a job's branch on the remote, if there is one. An empty `commit` deletes it there.
    pub(crate) async fn share(&self, branch: &str, commit: &str) -> Result<()> {
        if let Some(remote) = &self.remote {
            self.git
                .run(&["push", "--quiet", remote, &format!("+{commit}:refs/heads/{branch}")])
                .await?;
        }
        Ok(())
    }
}
