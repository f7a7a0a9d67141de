//! Two servers on one PostgreSQL, with many workspaces whose agents wait for mail and read it.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use relay_core::blocking;
use relay_store_postgres::PostgresStore;
use tokio::task::JoinSet;

use super::{Figures, footprint::resident_mebibytes, served::agent_token};
use crate::{
    Result,
    command::Running,
    figure::{Figure, percentile},
    http::{Agent, Connection},
    site::Site,
    team::{self, conversation},
};

const WAITERS_EACH: usize = 5;
const SENDERS: usize = 16;

/// A sender in each workspace, beside the sessions that will wait.
fn populate(url: &str, workspaces: usize) -> Result<Vec<Agent>> {
    let relay = blocking::Relay::from(team::builder(PostgresStore::open(url)?).build());
    let one = |nth| {
        let workspace = format!("team-{nth}");
        let team = relay.workspace(&workspace)?;
        let token = agent_token(&team)?;
        team.open(conversation("sender"))?;
        for waiter in 0..WAITERS_EACH {
            team.open(conversation(&format!("waiter-{waiter}")))?;
        }
        Ok(Agent { workspace, token, name: "sender".into() })
    };
    (0..workspaces).map(one).collect()
}

async fn wait_and_read(address: String, agent: Agent) -> Result {
    let mut connection = Connection::to(&address).await?;
    loop {
        connection.call(&agent, r#""command":"poll","wait_seconds":50"#).await?;
        connection.call(&agent, r#""command":"check""#).await?;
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

pub(super) fn server_workspaces(site: &Site) -> Figures {
    let Some(schema) = site.schema() else { return Ok(Vec::new()) };
    let senders: Arc<[Agent]> = populate(schema.url(), site.scaled(200, 2))?.into();
    let servers = [Running::serve(site, schema.url())?, Running::serve(site, schema.url())?];
    let address = |nth: usize| servers[nth % 2].1.clone();
    let mut waiters = JoinSet::new();
    for (nth, sender) in senders.iter().enumerate() {
        for waiter in 0..WAITERS_EACH {
            let agent = Agent { name: format!("waiter-{waiter}"), ..sender.clone() };
            waiters.spawn_on(wait_and_read(address(nth + waiter), agent), site.runtime.handle());
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    let flood = |span: Duration| -> Result<Vec<f64>> {
        let end = Instant::now() + span;
        let start = |nth| send(address(nth), senders.clone(), nth * senders.len() / SENDERS, end);
        let tasks: Vec<_> = (0..SENDERS).map(|nth| site.runtime.spawn(start(nth))).collect();
        let times = tasks.into_iter().map(|task| site.runtime.block_on(task)?);
        Ok(times.collect::<Result<Vec<_>>>()?.concat())
    };
    flood(Duration::from_millis(site.scaled(2_000, 0)))?;
    let started = Instant::now();
    let times = flood(Duration::from_millis(site.scaled(8_000, 50)))?;
    let rate = times.len() as f64 / started.elapsed().as_secs_f64();
    if let Some(ended) = waiters.try_join_next() {
        ended??;
    }
    let what =
        "Two servers on one PostgreSQL, 200 workspaces, 1,000 waiting agents who read each send";
    let memory = servers.iter().map(|(server, _)| resident_mebibytes(server.id()));
    let memory = memory.sum::<Result<f64>>()?;
    Ok(vec![
        Figure::amount("server_workspaces", what, rate, "sends/s"),
        Figure::amount("server_workspaces_p99", "A send there, p99", percentile(&times, 99), "ms"),
        Figure::amount(
            "server_workspaces_memory",
            "Resident memory of both servers",
            memory,
            "MiB",
        ),
    ])
}
