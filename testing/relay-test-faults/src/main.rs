//! One agent's process, for the tests beside it to drive, starve and kill.
//!
//! `relay-test-faults LOCATION NAME` reads one order a line, and answers with lines that start
//! `ok` or `error`. It touches the store only when an order needs it.
//!
//! | Order | Does |
//! |---|---|
//! | `open` | opens its session and that of `sink` |
//! | `send FIRST COUNT` | sends numbered notes to `sink`, answering for each, until one fails |
//! | `wait` | waits for mail |
//! | `work` | does jobs until it is killed, answering for each that it has submitted |
//! | `tick HOURS` | runs the timers that will be due by then |
//! | `stop-clock MILLIS WORKSPACE` | picks the time and the workspace of its calls |
//! | `call [CONVERSATION, REQUEST]` | makes any call, and answers with its result as JSON |
//! | `hold` | takes the write lock and keeps it |
//! | `stall-timeout MS`, `room BYTES`, `unprivileged` | change its circumstances |

use std::{env, error::Error, io, sync::Arc, time::Duration};

use relay_core::{
    JobStep, Limits, Open, Post, Relay, RelayBuilder, Request, SessionClient, TakeJob, Timestamp,
    Workspace,
    host::{self, Clock, ManualClock, SystemClock},
    port::{self, Access, Store},
};
use relay_store_postgres::PostgresOptions;
use relay_store_sqlite::SqliteStore;

type Outcome<T = String> = Result<T, Box<dyn Error>>;

struct Worker {
    location: String,
    name: String,
    postgres: PostgresOptions,
    session: Option<SessionClient>,
    timeless: Option<Workspace>,
}

fn main() -> Outcome<()> {
    let [_, location, name] = <[_; 3]>::try_from(Vec::from_iter(env::args()))
        .map_err(|_| "usage: relay-test-faults LOCATION NAME")?;
    // The stores take another path for a blocking caller, so workers with an odd number are one.
    let is_blocking = name.ends_with(['1', '3', '5', '7', '9']);
    let mut worker =
        Worker { location, name, postgres: PostgresOptions::new(), session: None, timeless: None };
    for line in io::stdin().lines() {
        let line = line?;
        let work = worker.obey(&line);
        match if is_blocking { port::block_on(work) } else { futures_lite::future::block_on(work) }
        {
            Ok(answer) => println!("ok {answer}"),
            Err(error) => println!("error {error}"),
        }
    }
    Ok(())
}

impl Worker {
    async fn obey(&mut self, order: &str) -> Outcome {
        if let Some(call) = order.strip_prefix("call ") {
            return self.call(call).await;
        }
        match Vec::from_iter(order.split(' '))[..] {
            ["stop-clock", millis, workspace] => {
                let clock = ManualClock::new(Timestamp::from_millis(millis.parse()?));
                let relay = Relay::builder(self.store()?).clock(clock).build();
                // So that a kill meets a call, and not the opening of the store.
                relay.tick().await?;
                self.timeless = Some(relay.workspace(workspace)?);
            }
            ["open"] => drop(self.session().await?),
            ["send", first, count] => self.send(first.parse()?, count.parse()?).await?,
            ["wait"] => {
                let waited = self.session().await?.wait(Duration::from_secs(120)).await?;
                return Ok(waited.reason.to_string());
            }
            ["work"] => self.work().await?,
            ["tick", hours] => {
                let clock =
                    ManualClock::new(SystemClock.now() + Duration::from_hours(hours.parse()?));
                self.relay()?.clock(clock).build().tick().await?;
            }
            ["hold"] => {
                std::mem::forget(self.store()?.begin(&"shop".parse()?, Access::Write).await?);
            }
            ["stall-timeout", millis] => {
                let timeout = Duration::from_millis(millis.parse()?);
                self.postgres = PostgresOptions::new().stall_timeout(timeout);
            }
            #[cfg(target_os = "linux")]
            ["room", bytes] => {
                use rustix::process::{Resource::Fsize, Rlimit, getrlimit, setrlimit};
                let maximum = getrlimit(Fsize).maximum;
                setrlimit(Fsize, Rlimit { current: bytes.parse().ok().or(maximum), maximum })?;
            }
            #[cfg(target_os = "linux")]
            ["unprivileged"] => {
                if rustix::process::geteuid().is_root() {
                    rustix::thread::set_thread_uid(rustix::process::Uid::from_raw(65_534))?;
                }
            }
            _ => return Err(format!("no such order: {order}").into()),
        }
        Ok("done".into())
    }

    async fn call(&self, call: &str) -> Outcome {
        let (conversation, request): (Option<String>, Request) = serde_json::from_str(call)?;
        let team = self.timeless.as_ref().ok_or("stop the clock first")?;
        let client = match conversation {
            Some(native_id) => team.attach(Open::new("test", native_id))?,
            None => team.as_host(),
        };
        Ok(serde_json::to_string(&client.call(request).await)?)
    }

    fn store(&self) -> Outcome<Arc<dyn Store>> {
        Ok(if self.location.starts_with("postgres") {
            Arc::new(self.postgres.open(&self.location)?)
        } else {
            Arc::new(SqliteStore::open(&self.location)?)
        })
    }

    fn relay(&self) -> Outcome<RelayBuilder> {
        let mut limits = Limits::default();
        limits.pending_messages = u32::MAX;
        limits.job_attempts = u32::MAX;
        limits.job_offer_seconds = 1;
        limits.liveness_seconds = 1;
        Ok(Relay::builder(self.store()?).limits(limits))
    }

    async fn session(&mut self) -> Outcome<SessionClient> {
        if let Some(session) = &self.session {
            return Ok(session.clone());
        }
        let team = self.relay()?.build().workspace("shop")?;
        team.open(Open::new("test", "sink").handle("sink")).await?;
        let session = team.open(Open::new("test", &self.name).handle(&*self.name)).await?;
        Ok(self.session.insert(session).clone())
    }

    async fn work(&self) -> Outcome<()> {
        let process = host::SystemProbe::default()
            .process(std::process::id())
            .ok_or("this process has no name")?;
        let open = Open::new("test", &self.name).handle(&*self.name).process(process);
        let session = self.relay()?.build().workspace("shop")?.open(open).await?;
        loop {
            let Some(job) = session.call(TakeJob::new()).await?.job else {
                session.wait(Duration::from_secs(120)).await?;
                continue;
            };
            session.call(job.step(JobStep::Progress).note("Half way")).await?;
            let evidence = format!("{}/{}", self.name, job.attempt);
            session.call(job.submit(&evidence)).await?;
            println!("ok {} {evidence}", job.id);
        }
    }

    async fn send(&mut self, first: u32, count: u32) -> Outcome<()> {
        let session = self.session().await?;
        for number in first..first + count {
            let note = Post::note(format!("{} {number}", self.name)).to(["sink"]);
            let sent = session.call(note.request_id(number.to_string())).await?;
            println!("ok {number} {}", sent.message_id);
        }
        Ok(())
    }
}
