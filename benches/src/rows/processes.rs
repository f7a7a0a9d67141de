//! Several processes that write to one workspace.

use relay_store_sqlite::SqliteStore;

use super::Figures;
use crate::{
    Result,
    figure::{Figure, Ratio, Spread, Target::AtLeast},
    site::Site,
    team::Caller,
    worker::Worker,
};

/// Each process's sends a second, round by round. A send that fails ends the run.
fn race(site: &Site, store: &str, processes: usize, callers: usize) -> Result<Vec<Vec<f64>>> {
    let (rounds, millis) = site.scaled((5, 600), (1, 100));
    let start = |nth| Worker::start(&["send", store, &format!("p{nth}"), &callers.to_string()]);
    let mut workers = (0..processes).map(start).collect::<Result<Vec<_>>>()?;
    let mut round = || {
        for worker in workers.iter_mut() {
            worker.tell(millis)?;
        }
        workers.iter_mut().map(|worker| Ok(worker.hear()? * 1e3 / millis as f64)).collect()
    };
    (0..rounds).map(|_| round()).collect()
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
    let rounds = race(site, &path.to_string_lossy(), 16, 1)?;
    let what = "The slowest of 16 blocking processes, against their mean";
    Ok(vec![fairness("sqlite_fairness", what, &rounds).aiming(AtLeast(0.5))])
}

pub(super) fn postgres_shared(site: &Site) -> Figures {
    let Some(schema) = site.schema() else { return Ok(Vec::new()) };
    let rounds = race(site, schema.url(), 2, 16)?;
    let total = over(&rounds, |rates| rates.iter().sum()).median;
    let what = "Two processes of 16 async callers in one PostgreSQL workspace, together";
    Ok(vec![
        Figure::amount("postgres_shared", what, total, "sends/s"),
        Figure::amount(
            "postgres_shared_slower",
            "The slower of the two",
            over(&rounds, slowest).median,
            "sends/s",
        ),
    ])
}
