//! Room taken on disk and in memory.

use std::process::Command;

use relay_core::{blocking::Relay, port::Store};
use relay_store_postgres::PostgresStore;
use relay_store_sqlite::{Durability, SqliteOptions, SqliteStore};

use super::Figures;
use crate::{
    Result,
    figure::Figure,
    site::Site,
    team::{self, Caller, note, together},
    worker::Worker,
};

fn send_many(store: impl Store, count: usize) -> Result {
    let Some(Caller { session, to }) = Caller::on(store, 1)?.pop() else { return Ok(()) };
    for _ in 0..count / 100 {
        together((0..100).map(|_| session.as_async().call(note(&to))))?;
    }
    Ok(())
}

pub(super) fn bytes_per_message(site: &Site) -> Figures {
    let count = site.scaled(10_000, 100);
    let figure = |name, title, bytes: f64| {
        let what = format!("A 200-byte message on {title}, with its receipt, event and request");
        Figure::amount(name, &what, bytes / count as f64, "bytes")
    };
    let file_size = |count| -> Result<f64> {
        let path = site.file();
        // Closing the store folds its log into the file.
        send_many(SqliteStore::open(&path)?, count)?;
        Ok(path.metadata()?.len() as f64)
    };
    let growth = file_size(count)? - file_size(0)?;
    let mut figures = vec![figure("bytes_per_message_sqlite", "SQLite", growth)];
    if let Some(schema) = site.schema() {
        let size_after = |count| -> Result<f64> {
            send_many(PostgresStore::open(schema.url())?, count)?;
            let sum = "SELECT sum(pg_total_relation_size(oid)) FROM pg_class \
                       WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace";
            Ok(schema.sql(sum).concat().parse()?)
        };
        let empty = size_after(0)?;
        figures.push(figure(
            "bytes_per_message_postgres",
            "PostgreSQL",
            size_after(count)? - empty,
        ));
    }
    Ok(figures)
}

pub(super) fn resident_mebibytes(process: u32) -> Result<f64> {
    let id = process.to_string();
    let kibibytes = match std::fs::read_to_string(format!("/proc/{id}/status")) {
        Ok(status) => status.lines().filter_map(|line| line.strip_prefix("VmRSS:")).collect(),
        Err(_) => String::from_utf8(Command::new("ps").args(["-o", "rss=", &id]).output()?.stdout)?,
    };
    Ok(kibibytes.trim_end_matches("kB").trim().parse::<f64>()? / 1024.0)
}

/// Reports the process's memory before it starts, after a tenth of the workspaces, and after all.
pub(super) fn fill_workspaces(path: &str, count: usize, report: impl Fn(f64)) -> Result {
    let store = SqliteOptions::new().durability(Durability::ProcessCrash).open(path)?;
    let relay = Relay::from(team::builder(store).build());
    for nth in 0..=count {
        if [0, count / 10, count].contains(&nth) {
            report(resident_mebibytes(std::process::id())?);
        }
        let callers = Caller::open(&relay.workspace(format!("team-{nth}"))?, "agent", 1)?;
        callers.iter().try_for_each(Caller::send)?;
    }
    Ok(())
}

pub(super) fn memory_workspaces(site: &Site) -> Figures {
    let count = site.scaled("10000", "20");
    let mut worker = Worker::start(&["fill", &site.file().to_string_lossy(), count])?;
    let mut figure = |name, count| -> Result<_> {
        let what = format!("Resident memory after a send in each of {count} SQLite workspaces");
        Ok(Figure::amount(name, &what, worker.hear()?, "MiB"))
    };
    Ok(vec![figure("memory_workspaces_1000", "1,000")?, figure("memory_workspaces", "10,000")?])
}
