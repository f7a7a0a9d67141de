//! Servers on one PostgreSQL, with many workspaces whose agents wait for mail and read it.

use std::{
    env,
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use relay_test_postgres::FreshSchema;
use serde_json::Value;
use tokio::task::JoinSet;

use super::{Figures, footprint::resident_mebibytes};
use crate::{
    Result,
    command::{self, Running},
    figure::{Figure, Ratio, Spread, Target::AtLeast, percentile},
    http::{Agent, Connection},
    site::Site,
};

const WAITERS_EACH: usize = 5;
const SENDERS: usize = 16;
/// Names the `relay` of the last release, to be measured in the same run.
const RELEASED: &str = "RELAY_BENCH_RELEASED";

/// The calls by which an agent gets each message.
type Reading = &'static [&'static str];
const POLL_AND_CHECK: Reading = &[r#""command":"poll","wait_seconds":50"#, r#""command":"check""#];
const WAITING_CHECK: Reading = &[r#""command":"check","wait_seconds":50"#];

struct Fleet {
    servers: Vec<(Running, String)>,
    senders: Arc<[Agent]>,
    waiters: JoinSet<Result>,
    _schema: FreshSchema,
}

impl Fleet {
    fn start(
        site: &Site,
        program: &Path,
        servers: usize,
        reading: Reading,
    ) -> Result<Option<Self>> {
        let Some(schema) = site.schema() else { return Ok(None) };
        let home = command::home(site)?;
        let sender = |nth| {
            let workspace = format!("team-{nth}");
            let mut init = command::relay(program, &home, schema.url());
            let output =
                init.args(["--json", "--workspace", &workspace, "init", "--tokens"]).output()?;
            let owner: Value = serde_json::from_slice(&output.stdout)?;
            let token = owner["agent_token"].as_str().ok_or("no token was issued")?.to_owned();
            Ok(Agent { workspace, token, name: "sender".into() })
        };
        let senders: Arc<[Agent]> = (0..site.scaled(200, 2)).map(sender).collect::<Result<_>>()?;
        let serve = |_| Running::serve_with(program, site, schema.url());
        let servers = (0..servers).map(serve).collect::<Result<Vec<_>>>()?;

        let mut waiters = JoinSet::new();
        for (nth, sender) in senders.iter().enumerate() {
            for waiter in 0..WAITERS_EACH {
                let agent = Agent { name: format!("waiter-{waiter}"), ..sender.clone() };
                let address = &servers[(nth + waiter) % servers.len()].1;
                let mut connection = site.runtime.block_on(Connection::to(address))?;
                site.runtime.block_on(connection.call(&agent, r#""command":"heartbeat""#))?;
                waiters.spawn_on(read(connection, agent, reading), site.runtime.handle());
            }
        }
        let mut fleet = Self { servers, senders, waiters, _schema: schema };
        fleet.flood(site, site.scaled(3_000, 0))?;
        Ok(Some(fleet))
    }

    /// Sends for so many milliseconds. Gives the sends a second, and the milliseconds of each.
    fn flood(&mut self, site: &Site, milliseconds: u64) -> Result<(f64, Vec<f64>)> {
        let started = Instant::now();
        let end = started + Duration::from_millis(milliseconds);
        let start = |nth: usize| {
            let address = self.servers[nth % self.servers.len()].1.clone();
            let first = nth * self.senders.len() / SENDERS;
            site.runtime.spawn(send(address, self.senders.clone(), first, end))
        };
        let tasks: Vec<_> = (0..SENDERS).map(start).collect();
        let times = tasks.into_iter().map(|task| site.runtime.block_on(task)?);
        let times = times.collect::<Result<Vec<_>>>()?.concat();
        let rate = times.len() as f64 / started.elapsed().as_secs_f64();
        if let Some(ended) = self.waiters.try_join_next() {
            ended??;
        }
        Ok((rate, times))
    }

    /// How many the servers' engines have begun, once the last messages have been read.
    fn transactions(&self, site: &Site) -> Result<f64> {
        std::thread::sleep(Duration::from_millis(300));
        let of = |(_, address): &(Running, String)| -> Result<f64> {
            let metrics =
                site.runtime.block_on(async { Connection::to(address).await?.metrics().await })?;
            let count =
                metrics.lines().find_map(|line| line.strip_prefix("relay_transactions_total "));
            Ok(count.ok_or("the server counts no transactions")?.parse()?)
        };
        self.servers.iter().map(of).sum()
    }
}

async fn read(mut connection: Connection, agent: Agent, reading: Reading) -> Result {
    loop {
        for fields in reading {
            connection.call(&agent, fields).await?;
        }
    }
}

/// Goes round the workspaces until the deadline, and gives the milliseconds of each send.
async fn send(
    address: String,
    senders: Arc<[Agent]>,
    first: usize,
    end: Instant,
) -> Result<Vec<f64>> {
    let mut connection = Connection::to(&address).await?;
    let mut times = Vec::new();
    while times.is_empty() || Instant::now() < end {
        let turn = first + times.len();
        let to = format!("waiter-{}", (turn + turn / senders.len()) % WAITERS_EACH);
        let started = Instant::now();
        connection.send(&senders[turn % senders.len()], &to).await?;
        times.push(started.elapsed().as_secs_f64() * 1e3);
    }
    Ok(times)
}

/// The rate of two servers of this program, whose agents read as every release lets them.
fn rate_of(site: &Site, program: &Path) -> Result<Option<Spread>> {
    let Some(mut fleet) = Fleet::start(site, program, 2, POLL_AND_CHECK)? else { return Ok(None) };
    let rates = (0..site.scaled(5, 1)).map(|_| Ok(fleet.flood(site, site.scaled(1_600, 50))?.0));
    Ok(Some(Spread::of(&rates.collect::<Result<Vec<_>>>()?)))
}

pub(super) fn against_release(site: &Site) -> Figures {
    let Some(released) = env::var_os(RELEASED) else {
        eprintln!("server_workspaces: left out; set {RELEASED} to the last release's `relay`");
        return Ok(Vec::new());
    };
    let rates = rate_of(site, &command::program()?)?.zip(rate_of(site, released.as_ref())?);
    let what = "Two servers on one PostgreSQL, 200 workspaces and 1,000 agents who poll and check, against the last release";
    let ratio = |(ours, theirs)| Ratio::new("server_workspaces", what, "sends/s", ours, theirs);
    Ok(Vec::from_iter(rates.map(|rates| ratio(rates).aiming(AtLeast(3.0)))))
}

pub(super) fn by_servers(site: &Site) -> Figures {
    let mut figures = Vec::new();
    for servers in [1, 2, 4] {
        let fleet = Fleet::start(site, &command::program()?, servers, WAITING_CHECK)?;
        let Some(mut fleet) = fleet else { break };
        let before = fleet.transactions(site)?;
        let (rate, times) = fleet.flood(site, site.scaled(8_000, 50))?;
        let transactions = (fleet.transactions(site)? - before) / times.len() as f64;
        let memory = fleet.servers.iter().map(|(server, _)| resident_mebibytes(server.id()));
        for (name, what, value, unit) in [
            ("", "Messages sent, woken for and read by a check that waits", rate, "a second"),
            ("_transactions", "The transactions of each", transactions, "transactions"),
            ("_p99", "A send there, p99", percentile(&times, 99), "ms"),
            ("_memory", "Resident memory of all servers", memory.sum::<Result<f64>>()?, "MiB"),
        ] {
            figures.push(Figure::amount(&format!("servers_{servers}{name}"), what, value, unit));
        }
    }
    Ok(figures)
}
