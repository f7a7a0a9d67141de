//! Sends from Python and from Node, beside the library's own.

use std::{path::Path, process::Command, time::Instant};

use relay_store_sqlite::SqliteStore;

use super::Figures;
use crate::{
    Result,
    figure::{Ratio, Target::AtLeast},
    site::Site,
    team::{Caller, TEXT, in_threads},
    timing::{in_tasks, rates},
    worker::{BINDINGS, Worker, has_bindings},
};

fn start(site: &Site, program: &str, script: &str) -> Result<Worker> {
    let mut command = Command::new(program);
    command.arg(Path::new(BINDINGS).join(script)).arg(site.file()).arg(TEXT);
    Worker::of(command)
}

#[expect(clippy::cast_possible_truncation, reason = "a count of sends, and a slice's milliseconds")]
fn send(worker: &mut Worker, until: Instant) -> Result<u64> {
    worker.tell(until.duration_since(Instant::now()).as_millis() as u64)?;
    Ok(worker.hear()? as u64)
}

pub(super) fn sends(site: &Site) -> Figures {
    if !has_bindings() {
        eprintln!("bindings: left out; run bindings/build, and then set RELAY_BENCH_BINDINGS=1");
        return Ok(Vec::new());
    }
    let mut python = start(site, "python3", "python/bench.py")?;
    let mut node = start(site, "node", "node/bench.js")?;
    let blocking = Caller::on(SqliteStore::open(site.file())?, 1)?;
    let tasks = Caller::on(SqliteStore::open(site.file())?, 1)?;
    let [python, node, blocking, tasks] = rates(
        site,
        [
            &mut |until| send(&mut python, until),
            &mut |until| send(&mut node, until),
            &mut |until| in_threads(&blocking, until),
            &mut |until| in_tasks(&site.runtime, &tasks, until),
        ],
    )?;
    let ratio = |name, what, ours, against| Ratio::new(name, what, "sends/s", ours, against);
    let what = "One blocking Python caller on SQLite, against one in Rust";
    let awaited = "One Node caller on SQLite, against one async caller in Rust";
    Ok(vec![
        ratio("python_send", what, python, blocking).aiming(AtLeast(0.85)),
        ratio("node_send", awaited, node, tasks).aiming(AtLeast(0.85)),
        ratio("node_send_blocking", "The same, against a blocking one", node, blocking).aside(),
    ])
}
