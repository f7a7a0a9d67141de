//! Sends a second, beside the baselines.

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

/// The rates of blocking callers, of async callers, and of the SQLite baseline.
fn against_sqlite(site: &Site, blocking: &[Caller], tasks: &[Caller]) -> Result<[Spread; 3]> {
    let baseline = sqlite::Baseline::create(&site.file())?;
    rates(
        site,
        [
            &mut |until| in_threads(blocking, until),
            &mut |until| in_tasks(&site.runtime, tasks, until),
            &mut |until| repeat(until, || baseline.send()),
        ],
    )
}

fn on_sqlite(site: &Site, callers: usize) -> Result<[Spread; 3]> {
    let open = || Caller::on(SqliteStore::open(site.file())?, callers);
    against_sqlite(site, &open()?, &open()?)
}

pub(super) fn sqlite(site: &Site) -> Figures {
    let [blocking, tasks, baseline] = on_sqlite(site, 1)?;
    Ok(vec![
        ratio(
            "sqlite_send",
            "One blocking caller, against the SQLite baseline",
            blocking,
            baseline,
        )
        .aiming(AtLeast(0.7)),
        ratio("sqlite_send_async", "One async caller", tasks, baseline).aside(),
    ])
}

pub(super) fn sqlite_64(site: &Site) -> Figures {
    let [blocking, tasks, baseline] = on_sqlite(site, 64)?;
    Ok(vec![
        ratio("sqlite_send_64", "64 async callers, against the SQLite baseline", tasks, baseline)
            .aiming(AtLeast(3.0)),
        ratio("sqlite_send_64_blocking", "64 blocking threads", blocking, baseline).aside(),
    ])
}

pub(super) fn memory(site: &Site) -> Figures {
    let open = || Caller::on(MemoryStore::new(), 1);
    let [blocking, tasks, baseline] = against_sqlite(site, &open()?, &open()?)?;
    Ok(vec![
        ratio(
            "memory_send",
            "One blocking caller, against the SQLite baseline",
            blocking,
            baseline,
        )
        .aiming(AtLeast(20.0)),
        ratio("memory_send_async", "One async caller", tasks, baseline).aside(),
    ])
}

pub(super) fn postgres(site: &Site) -> Figures {
    let what = ["One async caller, against one client of the baseline", "One blocking caller"];
    on_postgres(site, "postgres_send", what, 1, 0.8)
}

pub(super) fn postgres_32(site: &Site) -> Figures {
    let what = ["32 async callers, against 32 clients of the baseline", "32 blocking threads"];
    on_postgres(site, "postgres_send_32", what, 32, 5.0)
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
    let against_merged = "Async, against a baseline merged into five round trips";
    Ok(vec![
        ratio(name, what[0], tasks, plain).aiming(AtLeast(least)),
        ratio(&format!("{name}_blocking"), what[1], blocking, plain).aside(),
        ratio(&format!("{name}_merged"), against_merged, tasks, merged).aside(),
    ])
}
