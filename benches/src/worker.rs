//! This program as a child of itself. It answers each line with a number.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Command, Stdio},
};

use relay_core::blocking::Workspace;
use relay_store_postgres::PostgresOptions;
use relay_store_sqlite::SqliteStore;

use crate::{Result, team};

pub(crate) const FLAG: &str = "--worker";
/// Not an argument, which anyone could read: a URL may hold a password.
pub(crate) const STORE: &str = "RELAY_BENCHES_STORE";

pub(crate) const BINDINGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../bindings");

/// Whether the run is to take in the Python and Node packages, which must then have been built.
pub(crate) fn has_bindings() -> bool {
    std::env::var_os("RELAY_BENCH_BINDINGS").is_some()
}

pub(crate) struct Worker {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Worker {
    /// Takes a job, its store and its arguments, and returns once the child is ready.
    pub(crate) fn start(job: &[&str]) -> Result<Self> {
        let [job, store, arguments @ ..] = job else { return Err("a job needs a store".into()) };
        let mut command = Command::new(std::env::current_exe()?);
        command.args([FLAG, job]).args(arguments).env(STORE, store);
        Self::of(command)
    }

    /// Starts any program that speaks as a worker does.
    pub(crate) fn of(mut command: Command) -> Result<Self> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = BufReader::new(child.stdout.take().ok_or("a worker has no output")?);
        let mut worker = Self { child, output };
        worker.hear()?;
        Ok(worker)
    }

    pub(crate) fn tell(&mut self, line: impl std::fmt::Display) -> Result {
        Ok(writeln!(self.child.stdin.as_ref().ok_or("a worker has no input")?, "{line}")?)
    }

    pub(crate) fn hear(&mut self) -> Result<f64> {
        let mut line = String::new();
        self.output.read_line(&mut line)?;
        Ok(line.trim().parse().map_err(|_| "a worker failed")?)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The workspace in a SQLite file, or at a PostgreSQL URL.
pub(crate) fn workspace_at(store: &str, options: &PostgresOptions) -> Result<Workspace> {
    team::workspace(if store.starts_with("postgres") {
        team::builder(options.open(store)?)
    } else {
        team::builder(SqliteStore::open(store)?)
    })
}
