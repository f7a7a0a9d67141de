//! What `relay work` costs beside git, and what more workers buy.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Instant,
};

use super::Figures;
use crate::{
    Result, command,
    figure::{
        Ratio, Spread,
        Target::{AtLeast, AtMost},
    },
    site::Site,
};

/// A new repository in a home of its own.
struct Shop {
    home: PathBuf,
    repository: PathBuf,
}

impl Shop {
    fn new(site: &Site) -> Result<Self> {
        let home = site.file().with_extension("home");
        let shop = Self { repository: home.join("shop"), home };
        fs::create_dir_all(&shop.repository)?;
        fs::write(
            shop.home.join(".gitconfig"),
            "[user]\nname = Bench\nemail = bench@example.com\n",
        )?;
        shop.git(&shop.repository, "init --quiet")?;
        shop.git(&shop.repository, "commit --quiet --allow-empty --message Start")?;
        Ok(shop)
    }

    fn run(&self, command: &mut Command) -> Result {
        // With `PATH` cleared or set, std forks to find git, at a cost that follows this process's memory.
        for (name, _) in env::vars_os().filter(|(name, _)| name != "PATH") {
            command.env_remove(name);
        }
        command.env("HOME", &self.home);
        let ran = command.stdin(Stdio::null()).output()?;
        if !ran.status.success() {
            return Err(
                format!("{command:?} failed: {}", String::from_utf8_lossy(&ran.stderr)).into()
            );
        }
        Ok(())
    }

    fn git(&self, folder: &Path, words: &str) -> Result {
        self.run(Command::new("git").current_dir(folder).args(words.split(' ')))
    }

    fn relay(&self, words: &[&str]) -> Result {
        self.run(Command::new(command::program()?).current_dir(&self.repository).args(words))
    }

    /// The seconds that `relay work` takes over independent jobs, each of which runs this script.
    fn work(&self, jobs: usize, workers: &str, script: &str) -> Result<f64> {
        let job = |nth| format!("[[job]]\nkey = 'j{nth}'\ntitle = 'Add a file'\n");
        fs::write(self.home.join("plan.toml"), String::from_iter((0..jobs).map(job)))?;
        self.relay(&["jobs", "apply", "../plan.toml"])?;
        let started = Instant::now();
        self.relay(&["work", "--workers", workers, "--check", "true", "--", "sh", "-c", script])?;
        Ok(started.elapsed().as_secs_f64())
    }

    /// The seconds that git alone takes over the same, with nothing done about failures or races.
    fn work_by_hand(&self, jobs: usize) -> Result<f64> {
        let (tree, scratch) = (self.home.join("tree"), self.home.join("scratch"));
        let started = Instant::now();
        self.git(&self.repository, "branch done")?;
        self.git(&self.repository, "worktree add --quiet --detach ../scratch done")?;
        for nth in 0..jobs {
            self.git(&self.repository, "worktree add --quiet -b job ../tree done")?;
            fs::write(tree.join(nth.to_string()), "")?;
            self.git(&tree, "add --all")?;
            self.git(&tree, "-c maintenance.auto=false commit --quiet --message Work")?;
            self.git(&scratch, "checkout --quiet --detach done")?;
            self.git(
                &scratch,
                "-c maintenance.auto=false merge --quiet --no-ff --message Land job",
            )?;
            self.git(&scratch, "update-ref refs/heads/done HEAD")?;
            self.git(&self.repository, "worktree remove ../tree")?;
            self.git(&self.repository, "branch --quiet -D job")?;
        }
        Ok(started.elapsed().as_secs_f64())
    }
}

/// Makes an empty file that is named for the job, and starts no process.
const ADD_A_FILE: &str = r#": >"${PWD##*/}""#;

pub(super) fn cost(site: &Site) -> Figures {
    let jobs = site.scaled(40, 2);
    let (mut ours, mut bare) = (Vec::new(), Vec::new());
    for _ in 0..site.scaled(5, 1) {
        ours.push(Shop::new(site)?.work(jobs, "1", ADD_A_FILE)? * 1e3 / jobs as f64);
        bare.push(Shop::new(site)?.work_by_hand(jobs)? * 1e3 / jobs as f64);
    }
    let what =
        "A job under `relay work` whose agent and check do nothing, against the bare git commands";
    let ratio = Ratio::new("runner_cost", what, "ms", Spread::of(&ours), Spread::of(&bare));
    Ok(vec![ratio.aiming(AtMost(2.0))])
}

pub(super) fn workers(site: &Site) -> Figures {
    let jobs = site.scaled(24, 2);
    let script = format!("sleep {}; {ADD_A_FILE}", site.scaled(1, 0));
    let (mut eight, mut one) = (Vec::new(), Vec::new());
    for _ in 0..site.scaled(3, 1) {
        eight.push(jobs as f64 / Shop::new(site)?.work(jobs, "8", &script)?);
        one.push(jobs as f64 / Shop::new(site)?.work(jobs, "1", &script)?);
    }
    let what = "Eight workers on independent jobs of one second, against one";
    let ratio = Ratio::new("runner_workers", what, "jobs/s", Spread::of(&eight), Spread::of(&one));
    Ok(vec![ratio.aiming(AtLeast(5.0))])
}
