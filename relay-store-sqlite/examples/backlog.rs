//! A lead adds six jobs, three worker processes drain them, and one is killed in mid-job.
//! Run it with `cargo run --example backlog`. The lead has to wait up to 30 s to learn of the death.

use std::{
    env,
    error::Error as StdError,
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, Command as Program, Stdio},
    thread,
    time::Duration,
};

use relay_core::{
    blocking::{Relay, SessionClient, Workspace},
    *,
};
use relay_store_sqlite::SqliteStore;

type Outcome<T = ()> = std::result::Result<T, Box<dyn StdError>>;

/// The worker that never finishes its job.
const DOOMED: &str = "worker-1";

fn main() -> Outcome {
    match Vec::from_iter(env::args().skip(1)).as_slice() {
        [store, name] => work(&team(store.as_ref())?, name),
        _ => lead(&tempfile::tempdir()?.path().join("relay.db")),
    }
}

fn team(store: &Path) -> Outcome<Workspace> {
    Ok(Relay::new(SqliteStore::open(store)?).workspace("shop")?)
}

/// Takes jobs until none is left. While none is ready it sleeps, and the relay wakes it.
fn work(team: &Workspace, name: &str) -> Outcome {
    let process = host::SystemProbe::default()
        .process(std::process::id())
        .ok_or("this system has no way to name a process")?;
    let me = team.open(Open::new("example", name).handle(name).process(process))?;
    me.worker(TakeJob::new().until_done(true)).run(|job| {
        let left = job.note.as_ref().map(|note| format!(", from {note:?}")).unwrap_or_default();
        println!("{name} takes {:?} at attempt {}{left}", job.title, job.attempt);
        job.progress("Half way")?;
        if name == DOOMED {
            println!("{name} is half way");
            thread::sleep(Duration::MAX);
        }
        job.submit("The tests pass")?;
        Ok(())
    })?;
    Ok(())
}

fn add_jobs(lead: &SessionClient) -> Outcome {
    let add = |title: &str, files: &str, after: &[&JobId]| {
        let job = AddJob::new(title).resources([files]).after(after.iter().copied());
        lead.call(job).map(|added| added.job.id)
    };
    let schema = add("Add tenant_id", "migrations/**", &[])?;
    let style = add("Restyle the login page", "web/**", &[])?;
    let auth = add("Scope logins by tenant", "src/auth/**", &[&schema])?;
    let billing = add("Bill by tenant", "src/billing/**", &[&schema])?;
    let tests = add("Test both", "tests/**", &[&auth, &billing])?;
    add("Write the release notes", "docs/**", &[&style, &tests])?;
    Ok(())
}

/// A worker's process, which ends with the lead.
struct Worker(Child);

impl Worker {
    fn start(store: &Path, name: &str, output: Stdio) -> Outcome<Self> {
        Ok(Self(Program::new(env::current_exe()?).arg(store).arg(name).stdout(output).spawn()?))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _it_may_have_ended = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn lead(store: &Path) -> Outcome {
    let lead = team(store)?.open(Open::new("example", "lead").handle("lead"))?;
    add_jobs(&lead)?;

    let mut doomed = Worker::start(store, DOOMED, Stdio::piped())?;
    for line in BufReader::new(doomed.0.stdout.take().ok_or("no output")?).lines().take(2) {
        println!("{}", line?);
    }
    let start = |name| Worker::start(store, name, Stdio::inherit());
    let _others = [start("worker-2")?, start("worker-3")?];
    drop(doomed);
    println!("{DOOMED} is killed");

    let counts = lead.wait_for_jobs(PollJobs::new(), Duration::from_secs(120))?.counts;
    if counts.done < 6 {
        return Err(format!("not all are done: {counts:?}").into());
    }
    println!("all six jobs are done");
    Ok(())
}
