//! Several processes that write to one workspace.

use std::{
    io::stdin,
    time::{Duration, Instant},
};

use relay_store_postgres::PostgresOptions;
use relay_store_sqlite::SqliteStore;
use tokio::runtime::Runtime;

use super::Figures;
use crate::{
    Result,
    figure::{Figure, Ratio, Spread, Target::AtLeast},
    site::Site,
    team::{Caller, in_threads},
    timing::in_tasks,
    worker::{Worker, workspace_at},
};

fn start(store: &str, processes: usize, callers: usize) -> Result<Vec<Worker>> {
    let start = |nth| Worker::start(&["send", store, &format!("p{nth}"), &callers.to_string()]);
    (0..processes).map(start).collect()
}

/// Each process's sends a second, while all of them send. A send that fails ends the run.
fn race(site: &Site, workers: &mut [Worker]) -> Result<Vec<f64>> {
    let millis = site.scaled(600, 100);
    for worker in workers.iter_mut() {
        worker.tell(millis)?;
    }
    workers.iter_mut().map(|worker| Ok(worker.hear()? * 1e3 / millis as f64)).collect()
}

fn slowest(rates: &[f64]) -> f64 {
    rates.iter().copied().fold(f64::INFINITY, f64::min)
}

fn over(rounds: &[Vec<f64>], summary: impl Fn(&[f64]) -> f64) -> Spread {
    Spread::of(&rounds.iter().map(|rates| summary(rates)).collect::<Vec<_>>())
}

fn fairness(name: &str, what: &str, rounds: &[Vec<f64>]) -> Ratio {
    let mean = over(rounds, |rates| rates.iter().sum::<f64>() / rates.len() as f64);
    Ratio::new(name, what, "sends/s", over(rounds, slowest), mean)
}

pub(super) fn sqlite_fairness(site: &Site) -> Figures {
    let path = site.file();
    Caller::on(SqliteStore::open(&path)?, 1)?;
    let mut workers = start(&path.to_string_lossy(), 16, 1)?;
    let rounds = (0..site.scaled(5, 1)).map(|_| race(site, &mut workers));
    let rounds = rounds.collect::<Result<Vec<_>>>()?;
    let what = "The slowest of 16 blocking processes, against their mean";
    Ok(vec![fairness("sqlite_fairness", what, &rounds).aiming(AtLeast(0.5))])
}

pub(super) fn postgres_shared(site: &Site) -> Figures {
    let [Some(shared), Some(own)] = [site.schema(), site.schema()] else { return Ok(Vec::new()) };
    let mut two = start(shared.url(), 2, 16)?;
    let mut one = start(own.url(), 1, 32)?;
    let mut rounds = Vec::new();
    let mut alone = Vec::new();
    for _ in 0..site.scaled(5, 1) {
        rounds.push(race(site, &mut two)?);
        alone.push(race(site, &mut one)?);
    }
    let [total, alone] = [&rounds, &alone].map(|rounds| over(rounds, |rates| rates.iter().sum()));
    let against_one =
        "Two processes of 16 async callers in one PostgreSQL workspace, against one of 32";
    let what = "Two processes of 16 async callers in one PostgreSQL workspace, together";
    Ok(vec![
        Ratio::new("postgres_shared_ratio", against_one, "sends/s", total, alone)
            .aiming(AtLeast(0.6)),
        Figure::amount("postgres_shared", what, total.median, "sends/s"),
        Figure::amount(
            "postgres_shared_slower",
            "The slower of the two",
            over(&rounds, slowest).median,
            "sends/s",
        ),
    ])
}

/// Sends for as many milliseconds as each line of input says, and reports the count.
pub(super) fn send(store: &str, prefix: &str, callers: usize) -> Result {
    let runtime = Runtime::new()?;
    let team = workspace_at(store, &PostgresOptions::new().runtime(runtime.handle().clone()))?;
    let callers = Caller::open(&team, prefix, callers)?;
    println!("0");
    for line in stdin().lines() {
        let deadline = Instant::now() + Duration::from_millis(line?.parse()?);
        let sent = match callers.len() {
            1 => in_threads(&callers, deadline)?,
            _ => in_tasks(&runtime, &callers, deadline)?,
        };
        println!("{sent}");
    }
    Ok(())
}
