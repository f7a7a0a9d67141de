//! Where a run keeps its files and its database, and what machine that is.

use std::{cell::Cell, fs, path::PathBuf};

use relay_test_postgres::FreshSchema;
use tempfile::TempDir;
use tokio::runtime::Runtime;

use crate::{Result, figure::Figure};

pub(crate) struct Site {
    /// Tokio's default: a worker for each core.
    pub runtime: Runtime,
    folder: TempDir,
    files: Cell<u32>,
    quick: bool,
    /// The load average before the run, which tells a reader whether to trust its figures.
    load: Option<String>,
}

impl Site {
    pub(crate) fn new(quick: bool) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("relay-benches-").tempdir()?;
        let loads = fs::read_to_string("/proc/loadavg").unwrap_or_default();
        let load = loads.split_whitespace().next().map(str::to_owned);
        Ok(Self { runtime: Runtime::new()?, folder, files: Cell::new(0), quick, load })
    }

    pub(crate) fn scaled<T>(&self, full: T, quick: T) -> T {
        if self.quick { quick } else { full }
    }

    /// The path for a new SQLite file.
    pub(crate) fn file(&self) -> PathBuf {
        self.folder.path().join(format!("{}.db", self.files.replace(self.files.get() + 1)))
    }

    /// A new PostgreSQL schema, or `None` once it has said aloud that there is no server.
    pub(crate) fn schema(&self) -> Option<FreshSchema> {
        relay_test_postgres::fresh_schema()
    }

    pub(crate) fn describe(&self) -> Figure {
        let cpus = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let model = cpus.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
        let postgres = self.schema().and_then(|schema| schema.sql("SHOW server_version").pop());
        let description = format!(
            "{} cores of {} under {}, with SQLite {} and PostgreSQL {}, from a load average of {}",
            std::thread::available_parallelism().map_or(1, usize::from),
            model.map_or(std::env::consts::ARCH, |(_, model)| model),
            std::env::consts::OS,
            rusqlite::version(),
            postgres.as_deref().and_then(|version| version.split(' ').next()).unwrap_or("absent"),
            self.load.as_deref().unwrap_or("unknown"),
        );
        Figure::Machine { name: "machine".into(), description }
    }
}
