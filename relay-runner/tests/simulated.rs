//! The landing's steps under the simulator, on a model of git, with a crash at each.
#![allow(clippy::unwrap_used)]

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use async_trait::async_trait;
use futures_lite::{FutureExt, future};
use parking_lot::Mutex;
use relay_core::{
    AddJob, ApplyPlan, JobDecision, JobStatus, Limits, ListJobs, Open, TakeJob,
    worker::{Assignment, Worker},
};
use relay_runner::{
    Error,
    landing::{self, Merge, Outcome, Target},
};
use relay_sim::{ActorResult, Conditions, Node, Simulation, sweep};

/// `second` comes after `first`. The first work on `buggy` fails the check, and so do `left` and
/// `right` together, until one of them is mended.
const KEYS: [&str; 6] = ["first", "second", "buggy", "reviewed", "left", "right"];

#[derive(Clone, Default)]
struct Commit {
    /// With itself.
    history: BTreeSet<usize>,
    /// Whether each job's work in it has been mended.
    work: BTreeMap<String, bool>,
}

#[derive(Default)]
struct Repository {
    commits: Vec<Commit>,
    target: usize,
    /// The job that each merge was made for.
    merges: BTreeMap<usize, String>,
    passed: BTreeSet<usize>,
    branches: BTreeMap<String, usize>,
    /// The job of each move of the target.
    landed: Vec<String>,
    is_review_over: bool,
    /// How many points the runners have passed at which one could crash, and where one does.
    points: usize,
    crash_at: Option<usize>,
    has_crashed: BTreeSet<String>,
    faults: Vec<String>,
}

impl Repository {
    fn add(&mut self, parents: &[usize], change: Option<(&str, bool)>) -> usize {
        let mut commit = Commit { history: [self.commits.len()].into(), ..Commit::default() };
        for parent in parents.iter().map(|&parent| &self.commits[parent]) {
            commit.history.extend(&parent.history);
            for (key, &is_mended) in &parent.work {
                *commit.work.entry(key.clone()).or_default() |= is_mended;
            }
        }
        if let Some((key, is_mended)) = change {
            *commit.work.entry(key.to_owned()).or_default() |= is_mended;
        }
        self.commits.push(commit);
        self.commits.len() - 1
    }

    fn require(&mut self, holds: bool, fault: &str) {
        if !holds {
            self.faults.push(fault.to_owned());
        }
    }
}

#[derive(Clone)]
struct Model {
    node: Node,
    repository: Arc<Mutex<Repository>>,
    runner: &'static str,
    key: String,
}

fn number(id: &str) -> usize {
    id.parse().unwrap()
}

impl Model {
    /// Does something that takes time, with a point just before and just after at which to crash.
    async fn step<T>(&self, act: impl FnOnce(&mut Repository) -> T) -> Result<T, Error> {
        self.pass_a_point().await;
        let done = act(&mut self.repository.lock());
        self.pass_a_point().await;
        Ok(done)
    }

    async fn pass_a_point(&self) {
        self.node.sleep(Duration::from_millis(100 + self.node.random(400))).await;
        let crashes = {
            let repository = &mut *self.repository.lock();
            repository.points += 1;
            repository.crash_at == Some(repository.points)
                && repository.has_crashed.insert(self.runner.to_owned())
        };
        if crashes {
            future::pending::<()>().await;
        }
    }

    async fn agent(&self, is_mending: bool) -> String {
        let work = self.step(|repository| {
            let target = repository.target;
            let is_in_order =
                self.key != "second" || repository.commits[target].work.contains_key("first");
            repository.require(is_in_order, "a job started without the work before it");
            repository.require(
                !repository.landed.contains(&self.key),
                "work that had landed was done again",
            );
            let branch = repository.branches.get(&self.key).copied().unwrap_or(target);
            let commit = repository.add(&[branch, target], Some((&self.key, is_mending)));
            repository.branches.insert(self.key.clone(), commit);
            commit
        });
        work.await.unwrap().to_string()
    }
}

#[async_trait]
impl Target for Model {
    /// None is kept out, as between machines.
    type Turn = ();

    async fn tip(&self) -> Result<String, Error> {
        self.step(|repository| repository.target.to_string()).await
    }

    async fn merge(&self, tip: &str, work: &str) -> Result<Merge, Error> {
        self.step(|repository| {
            if repository.commits[number(tip)].history.contains(&number(work)) {
                return Merge::Contained;
            }
            let merge = repository.add(&[number(tip), number(work)], None);
            repository.merges.insert(merge, self.key.clone());
            Merge::Clean(merge.to_string())
        })
        .await
    }

    async fn check(&self, commit: &str) -> Result<Option<String>, Error> {
        self.step(|repository| {
            let is_raw =
                |key: &str| repository.commits[number(commit)].work.get(key) == Some(&false);
            if is_raw("buggy") || is_raw("left") && is_raw("right") {
                return Some("It is broken.".to_owned());
            }
            repository.passed.insert(number(commit));
            None
        })
        .await
    }

    async fn wait_for_turn(&self) -> Result<(), Error> {
        self.step(|_| ()).await
    }

    async fn advance(&self, from: &str, to: &str) -> Result<bool, Error> {
        self.step(|repository| {
            let (from, to) = (number(from), number(to));
            if repository.target != from {
                return false;
            }
            repository.require(
                repository.passed.contains(&to),
                "the target moved to an unchecked commit",
            );
            repository
                .require(repository.commits[to].history.contains(&from), "the target lost work");
            repository.require(
                self.key != "reviewed" || repository.is_review_over,
                "work landed before its review",
            );
            repository.landed.push(repository.merges[&to].clone());
            repository.target = to;
            true
        })
        .await
    }
}

async fn attempt(worker: &Worker, job: &mut Assignment, model: &Model) -> Result<(), Error> {
    let mut outcome = landing::resume(worker, job, model).await?;
    while let None | Some(Outcome::Refused(_)) = outcome {
        let work = model.agent(outcome.is_some()).await;
        outcome = Some(landing::hand_in(worker, job, model, &work, "It is done.").await?);
    }
    Ok(())
}

async fn run_once(
    node: &Node,
    repository: &Arc<Mutex<Repository>>,
    runner: &'static str,
) -> ActorResult {
    let me = node.relay().workspace("shop")?.attach(Open::new("runner", runner))?;
    let worker = me.worker(TakeJob::new().lands(true).supervises(true).until_done(true));
    let jobs = async {
        while let Some(mut job) = worker.next().await? {
            let key = job.name().to_owned();
            let model = Model { node: node.clone(), repository: repository.clone(), runner, key };
            if let Err(error) = attempt(&worker, &mut job, &model).await {
                job.abandon(error.to_string()).await?;
            }
        }
        Ok(())
    };
    let renewal = async {
        worker.renewal().await;
        future::pending().await
    };
    jobs.or(renewal).await
}

/// A runner that crashes stays down for `downtime`, which may be longer than its lease.
async fn run(
    node: Node,
    repository: &Arc<Mutex<Repository>>,
    runner: &'static str,
    downtime: u64,
) -> ActorResult {
    let crashed = async {
        while !repository.lock().has_crashed.remove(runner) {
            node.sleep(Duration::from_secs(1)).await;
        }
        None
    };
    if let Some(ended) = async { Some(run_once(&node, repository, runner).await) }.or(crashed).await
    {
        return ended;
    }
    node.sleep(Duration::from_secs(downtime)).await;
    run_once(&node, repository, runner).await
}

fn simulation(
    conditions: Conditions,
    repository: Arc<Mutex<Repository>>,
    downtime: u64,
) -> Simulation<'static> {
    repository.lock().add(&[], None);
    let mut limits = Limits::default();
    limits.job_attempts = 50;
    let [one, two, three, last] = [(); 4].map(|()| repository.clone());
    Simulation::new(conditions)
        .limits(limits)
        .before("plan", async |node| {
            let job = |key| {
                AddJob::new(key)
                    .key(key)
                    .review(key == "reviewed")
                    .after((key == "second").then_some("first"))
            };
            node.relay().workspace("shop")?.call(ApplyPlan::new().jobs(KEYS.map(job))).await?;
            Ok(())
        })
        .actor("one", async move |node| run(node, &one, "one", downtime).await)
        .actor("two", async move |node| run(node, &two, "two", downtime).await)
        .after("review", async move |node| {
            let team = node.relay().workspace("shop")?;
            three.lock().is_review_over = true;
            for job in team.call(ListJobs::new().status(JobStatus::Submitted)).await?.jobs {
                team.call(job.decide(JobDecision::Accept)).await?;
            }
            run(node, &three, "one", downtime).await?;
            let done = team.call(ListJobs::new().status(JobStatus::Done)).await?.jobs.len();
            if done == KEYS.len() { Ok(()) } else { Err(format!("only {done} are done").into()) }
        })
        .check("every job is in the target once, checked", move |_| {
            let Repository { landed, faults, .. } = &*last.lock();
            let is_once = |key: &&str| landed.iter().filter(|it| it == key).count() == 1;
            if faults.is_empty() && KEYS.iter().all(is_once) {
                Ok(())
            } else {
                Err(format!("{faults:?} {landed:?}"))
            }
        })
}

#[test]
fn a_crash_before_or_after_any_step_lands_every_job_once() {
    for downtime in [1, 90] {
        for point in 1.. {
            let repository =
                Arc::new(Mutex::new(Repository { crash_at: Some(point), ..Repository::default() }));
            let ran = simulation(Conditions::default(), repository.clone(), downtime).run();
            ran.map_err(|failure| format!("at point {point}, down for {downtime} s: {failure}"))
                .unwrap();
            if repository.lock().points < point {
                assert!(point > 80, "only {point} points were reached");
                break;
            }
        }
    }
}

#[test]
fn lost_replies_outages_and_crashes_at_random_land_every_job_once() {
    let seeds = std::env::var("RELAY_SEEDS").map_or(100, |seeds| seeds.parse().unwrap());
    sweep(0..seeds, |seed| {
        simulation(Conditions::seeded(seed).faults_within(300), Arc::default(), 0)
    })
    .unwrap();
}
