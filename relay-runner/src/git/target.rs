//! The target branch, as one job's landing sees it.

use std::{
    ffi::OsStr,
    fs::{self, File},
    io::Read,
    time::Duration,
};

use async_trait::async_trait;
use tokio::time::timeout;

use super::{repository::Repository, worktree::Worktree};
use crate::{
    Error, Happening, Result, Settings,
    landing::{Merge, Target},
    lock::Lock,
    log::Log,
    process::Launch,
    shop::Voice,
    showing::DIFF_BYTES,
};

/// The most files of a conflict that are named.
const NAMED: usize = 50;

pub(crate) struct GitTarget<'a> {
    pub repository: &'a Repository,
    pub settings: &'a Settings,
    pub scratch: &'a Worktree,
    pub voice: &'a Voice,
    pub log: &'a Log,
    /// The message of the commit that lands the job.
    pub message: String,
}

#[async_trait]
impl Target for GitTarget<'_> {
    type Turn = Lock;

    async fn tip(&self) -> Result<String> {
        Ok(self.repository.tip().await?.commit)
    }

    async fn merge(&self, tip: &str, work: &str) -> Result<Merge> {
        let git = &self.repository.git;
        if git.is_ancestor(work, tip).await.map_err(Error::of_job)? {
            return Ok(Merge::Contained);
        }
        let merge = ["merge-tree", "--write-tree", "--name-only", "--no-messages", tip, work];
        let (is_clean, merged) = git.ask(&merge).await.map_err(Error::of_job)?;
        if !is_clean {
            return Ok(Merge::Conflict(
                merged.lines().skip(1).take(NAMED).map(str::to_owned).collect(),
            ));
        }
        let message = self.scratch.write("message", &self.message)?;
        let words = ["commit-tree", &merged, "-p", tip, "-p", work, "-F"].map(OsStr::new);
        git.run(&[&words[..], &[message.as_os_str()]].concat()).await.map(Merge::Clean)
    }

    async fn diff(&self, from: &str, to: &str) -> Result<Option<String>> {
        // Unlike `git diff`, this heeds none of the person's config.
        let diff = ["diff-tree", "--patch", "--find-renames", from, to, "--output"].map(OsStr::new);
        let path = self.scratch.write("work.diff", "")?;
        self.repository.git.run(&[&diff[..], &[path.as_os_str(), "--".as_ref()]].concat()).await?;
        let mut start = Vec::new();
        let enough = DIFF_BYTES as u64 + 1;
        let read = File::open(&path).and_then(|file| file.take(enough).read_to_end(&mut start));
        read.and(fs::remove_file(&path)).map_err(|cause| Error::file("read", &path, cause))?;
        Ok(Some(String::from_utf8_lossy(&start).into_owned()))
    }

    async fn check(&self, commit: &str) -> Result<Option<String>> {
        self.voice.say(Happening::Did("checking".to_owned()));
        check(self.settings, self.scratch, commit, self.log).await
    }

    async fn wait_for_turn(&self) -> Result<Lock> {
        self.voice.say(Happening::Did("landing".to_owned()));
        Lock::take(&self.settings.folder.join("landing.lock")).await
    }

    async fn advance(&self, from: &str, to: &str) -> Result<bool> {
        if self.repository.remote.is_none()
            && let Some(folder) = self.repository.tip().await?.checked_out_in
        {
            let target = &self.repository.target;
            self.voice.say(Happening::Waits(format!(
                "{target} is checked out in {folder}; switch away from it"
            )));
            while self.voice.sleep(Duration::from_secs(1)).await
                && self.repository.tip().await?.checked_out_in.is_some()
            {}
            return Ok(false);
        }
        self.repository.advance(from, to).await
    }
}

/// Runs the person's check on a commit, and returns the end of its output if it fails.
pub(crate) async fn check(
    settings: &Settings,
    scratch: &Worktree,
    commit: &str,
    log: &Log,
) -> Result<Option<String>> {
    let Some(check) = &settings.check else { return Ok(None) };
    scratch.show(commit).await?;
    log.remark(&format!("Checking {commit}: {check}"));
    let words = ["sh", "-c", check].map(Into::into);
    let mut process = Launch::new(&settings.relay, &scratch.place, &words).start(log)?;
    let ending = match timeout(settings.check_time_limit, process.wait()).await {
        Ok(0) => return Ok(None),
        Ok(code) => format!("The check exited with {code}."),
        Err(_) => {
            process.end().await;
            format!("The check was ended at its time limit of {:?}.", settings.check_time_limit)
        }
    };
    log.remark(&ending);
    Ok(Some(format!("{}\n{ending}", process.tail.text()).trim_start().to_owned()))
}
