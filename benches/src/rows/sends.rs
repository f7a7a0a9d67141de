//! Sends a second, beside the baselines.

use std::path::Path;

use relay_core::port::Store;
use relay_store_memory::MemoryStore;
use relay_store_postgres::{PostgresOptions, PostgresStore};
use relay_store_sqlite::SqliteStore;

use super::Figures;
use crate::{
    Result,
    baseline::{
        postgres::{self, Style},
        sqlite,
    },
    figure::{Ratio, Spread, Target::AtLeast},
    site::Site,
    team::{Caller, in_threads},
    timing::{in_tasks, rates, repeat},
};

fn ratio(name: &str, what: &str, ours: Spread, against: Spread) -> Ratio {
    Ratio::new(name, what, "sends/s", ours, against)
}

/// The rates of blocking callers, of async callers, of the SQLite baseline, and of a stronger one.
fn beside<S: Store>(
    site: &Site,
    store: impl Fn() -> Result<S>,
    callers: usize,
    stronger: &sqlite::Baseline,
) -> Result<[Spread; 4]> {
    let blocking = Caller::on(store()?, callers)?;
    let tasks = Caller::on(store()?, callers)?;
    let baseline = sqlite::Baseline::create(&site.file())?;
    rates(
        site,
        [
            &mut |until| in_threads(&blocking, until),
            &mut |until| in_tasks(&site.runtime, &tasks, until),
            &mut |until| repeat(until, || baseline.send()),
            &mut |until| Ok(repeat(until, || stronger.send())? * callers as u64),
        ],
    )
}

pub(super) fn sqlite(site: &Site) -> Figures {
    let blocking = Caller::on(SqliteStore::open(site.file())?, 1)?;
    let tasks = Caller::on(SqliteStore::open(site.file())?, 1)?;
    let baseline = sqlite::Baseline::create(&site.file())?;
    let [blocking, tasks, baseline] = rates(
        site,
        [
            &mut |until| in_threads(&blocking, until),
            &mut |until| in_tasks(&site.runtime, &tasks, until),
            &mut |until| repeat(until, || baseline.send()),
        ],
    )?;
    let what = "One blocking caller, against the SQLite baseline";
    Ok(vec![
        ratio("sqlite_send", what, blocking, baseline).aiming(AtLeast(0.75)),
        ratio("sqlite_send_async", "One async caller", tasks, baseline).aiming(AtLeast(0.7)),
    ])
}

pub(super) fn sqlite_64(site: &Site) -> Figures {
    let grouped = sqlite::Baseline::with_pairs(&site.file(), 64)?;
    let store = || Ok(SqliteStore::open(site.file())?);
    let [blocking, tasks, baseline, grouped] = beside(site, store, 64, &grouped)?;
    let what = "64 async callers, against the baseline with 64 pairs and 64 sends a commit";
    Ok(vec![
        ratio("sqlite_send_64_grouped", what, tasks, grouped).aiming(AtLeast(0.8)),
        ratio("sqlite_send_64", "The same, against one send a commit", tasks, baseline).aside(),
        ratio("sqlite_send_64_blocking", "64 blocking threads, against that", blocking, baseline)
            .aside(),
    ])
}

pub(super) fn memory(site: &Site) -> Figures {
    let floor = sqlite::Baseline::create(Path::new(":memory:"))?;
    let [blocking, tasks, baseline, floor] = beside(site, || Ok(MemoryStore::new()), 1, &floor)?;
    let what = "One blocking caller in memory, against the baseline on an in-memory SQLite";
    Ok(vec![
        ratio("memory_send_floor", what, blocking, floor).aiming(AtLeast(1.0)),
        ratio("memory_send", "The same, against the baseline on disk", blocking, baseline).aside(),
        ratio("memory_send_async", "One async caller, against that", tasks, baseline).aside(),
    ])
}

pub(super) fn postgres(site: &Site) -> Figures {
    let what = [
        "One async caller, against one client of the merged baseline",
        "One blocking caller, against that",
    ];
    on_postgres(site, "postgres_send", what, 1, 0.8)
}

pub(super) fn postgres_32(site: &Site) -> Figures {
    let what = [
        "32 async callers, against 32 clients of the merged baseline",
        "32 blocking threads, against that",
    ];
    on_postgres(site, "postgres_send_32", what, 32, 6.0)
}

fn on_postgres(site: &Site, name: &str, what: [&str; 2], callers: usize, least: f64) -> Figures {
    let [Some(first), Some(second), Some(third)] = [(); 3].map(|()| site.schema()) else {
        return Ok(Vec::new());
    };
    let runtime = &site.runtime;
    let hosted = PostgresOptions::new().runtime(runtime.handle().clone());
    let tasks = Caller::on(hosted.open(first.url())?, callers)?;
    let blocking = Caller::on(PostgresStore::open(second.url())?, callers)?;
    let plain = runtime.block_on(postgres::Baseline::create(&third, callers))?;
    let merged = postgres::Baseline::styled(&plain, Style::Merged);
    let [tasks, blocking, plain, merged] = rates(
        site,
        [
            &mut |until| in_tasks(runtime, &tasks, until),
            &mut |until| in_threads(&blocking, until),
            &mut |until| in_tasks(runtime, &plain, until),
            &mut |until| in_tasks(runtime, &merged, until),
        ],
    )?;
    Ok(vec![
        ratio(&format!("{name}_merged"), what[0], tasks, merged).aiming(AtLeast(least)),
        ratio(name, "The same, against the baseline of nine round trips", tasks, plain).aside(),
        ratio(&format!("{name}_blocking"), what[1], blocking, plain).aside(),
    ])
}
