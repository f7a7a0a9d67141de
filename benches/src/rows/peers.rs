//! Doing a backlog's jobs from Python and from Node, beside the queues that users would pick instead.

use std::{path::Path, process::Command};

use super::Figures;
use crate::{
    Result,
    figure::{Ratio, Spread, Target::AtLeast},
    site::Site,
    worker::{STORE, Worker, has_bindings},
};

const PEERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/peers");

fn are_installed() -> bool {
    let are_installed = has_bindings() && Path::new(PEERS).join("venv").exists();
    if !are_installed {
        eprintln!(
            "drain: left out; run bindings/build and benches/peers/install, and then set \
             RELAY_BENCH_BINDINGS=1"
        );
    }
    are_installed
}

/// The jobs a second of each contender. They take turns, after one round to warm up.
fn rates<const N: usize>(site: &Site, mut contenders: [Worker; N]) -> Result<[Spread; N]> {
    let mut samples = [(); N].map(|()| Vec::new());
    for _ in 0..site.scaled(6, 2) {
        for (contender, samples) in contenders.iter_mut().zip(&mut samples) {
            contender.tell(site.scaled(1_600, 16))?;
            samples.push(contender.hear()?);
        }
    }
    Ok(samples.map(|samples| Spread::of(&samples[1..])))
}

pub(super) fn python(site: &Site) -> Figures {
    if !are_installed() {
        return Ok(Vec::new());
    }
    let folder = site.file();
    std::fs::create_dir(&folder)?;
    let mut figures = Vec::new();
    for (name, workers, target, what) in [
        ("drain_python", "1", 1.2, "One Python worker on SQLite, against one of honker's"),
        ("drain_python_8", "8", 2.0, "The same with eight processes"),
    ] {
        let start = |kind| {
            let mut command = Command::new(Path::new(PEERS).join("venv/bin/python"));
            command.env("PYTHONPATH", Path::new(PEERS).join("../../bindings/python"));
            command.arg(Path::new(PEERS).join("drain.py")).args([kind, workers]).arg(&folder);
            Worker::of(command)
        };
        let [ours, theirs] = rates(site, [start("relay")?, start("honker")?])?;
        figures.push(Ratio::new(name, what, "jobs/s", ours, theirs).aiming(AtLeast(target)));
    }
    Ok(figures)
}

pub(super) fn node(site: &Site) -> Figures {
    let schemas = are_installed().then(|| [(); 3].map(|()| site.schema()));
    let Some([Some(ours), Some(boss), Some(graphile)]) = schemas else { return Ok(Vec::new()) };
    let start = |kind, url: &str| {
        let mut command = Command::new("node");
        command.arg(Path::new(PEERS).join("drain.js")).args([kind, "16"]).env(STORE, url);
        Worker::of(command)
    };
    let contenders = [
        start("relay", ours.url())?,
        start("pg-boss", boss.url())?,
        start("graphile-worker", graphile.url())?,
    ];
    let [ours, boss, graphile] = rates(site, contenders)?;
    let faster = if boss.median > graphile.median { boss } else { graphile };
    let what = "16 Node workers on PostgreSQL, against the faster of pg-boss and graphile-worker";
    Ok(vec![Ratio::new("drain_node_postgres", what, "jobs/s", ours, faster).aiming(AtLeast(2.0))])
}
