//! This program as a child of itself. The two exchange numbers, one a line.

use std::{
    io::{BufRead, BufReader, Write, stdin},
    process::{Child, ChildStdout, Command, Stdio},
    time::{Duration, Instant},
};

use relay_core::blocking::Workspace;
use relay_store_postgres::PostgresOptions;
use relay_store_sqlite::SqliteStore;
use tokio::runtime::Runtime;

use crate::{
    Result, rows,
    team::{self, Caller, in_threads},
    timing::in_tasks,
};

pub(crate) const FLAG: &str = "--worker";
/// Not an argument, which anyone could read: a URL may hold a password.
const STORE: &str = "RELAY_BENCHES_STORE";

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

    pub(crate) fn tell(&mut self, number: u64) -> Result {
        Ok(writeln!(self.child.stdin.as_ref().ok_or("a worker has no input")?, "{number}")?)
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

pub(crate) fn serve(job: &[String]) -> Result {
    let store = std::env::var(STORE)?;
    let say = |number: f64| println!("{number}");
    match job.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["send", prefix, callers] => send(&store, prefix, callers.parse()?),
        ["wait", count] => {
            rows::answer_wakes(&workspace_at(&store, &PostgresOptions::new())?, count.parse()?, say)
        }
        ["fill", count] => rows::fill_workspaces(&store, count.parse()?, say),
        _ => Err("no such job".into()),
    }
}

/// Sends for as many milliseconds as each line of input says, and reports the count.
fn send(store: &str, prefix: &str, callers: usize) -> Result {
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
