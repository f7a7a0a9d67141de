//! Sends through `relay serve` and `relay mcp`, beside the library's own callers.

use std::sync::Arc;

use relay_store_postgres::PostgresOptions;
use tokio::sync::Mutex;

use super::Figures;
use crate::{
    Result,
    command::Running,
    figure::{Ratio, Target::AtLeast},
    http::{Agent, Connection},
    site::Site,
    team::{Caller, TEXT, agent_token, in_threads, request_id},
    timing::{Operation, in_tasks, rates, repeat},
    worker::workspace_at,
};

#[derive(Clone)]
struct HttpCaller {
    connection: Arc<Mutex<Connection>>,
    agent: Agent,
    to: String,
}

impl Operation for HttpCaller {
    async fn run(&self) -> Result {
        self.connection.lock().await.send(&self.agent, &self.to).await
    }
}

/// Takes two empty stores, one for the server and one for the library.
fn over_http(site: &Site, name: &str, what: &str, stores: [&str; 2], count: usize) -> Figures {
    let [served, linked] = stores;
    let options = PostgresOptions::new().runtime(site.runtime.handle().clone());
    let library = Caller::open(&workspace_at(linked, &options)?, "agent", count)?;
    let team = workspace_at(served, &options)?;
    let token = agent_token(&team)?;
    let pairs = Caller::open(&team, "agent", count)?;
    let (_server, address) = Running::serve(site, served)?;
    let mut callers = Vec::new();
    for (nth, pair) in pairs.into_iter().enumerate() {
        let connection = Arc::new(site.runtime.block_on(Connection::to(&address))?.into());
        let agent =
            Agent { workspace: "shop".into(), token: token.clone(), name: format!("agent-{nth}") };
        callers.push(HttpCaller { connection, agent, to: pair.to.to_string() });
    }
    let [http, library] = rates(
        site,
        [&mut |until| in_tasks(&site.runtime, &callers, until), &mut |until| {
            in_tasks(&site.runtime, &library, until)
        }],
    )?;
    Ok(vec![Ratio::new(name, what, "sends/s", http, library).aiming(AtLeast(0.6))])
}

pub(super) fn server_sqlite(site: &Site) -> Figures {
    let [served, linked] = [site.file(), site.file()].map(|path| path.display().to_string());
    let what = "64 HTTP callers with a token on SQLite, against 64 async library callers";
    over_http(site, "server_send_64", what, [&served, &linked], 64)
}

pub(super) fn server_postgres(site: &Site) -> Figures {
    let [Some(served), Some(linked)] = [site.schema(), site.schema()] else {
        return Ok(Vec::new());
    };
    let what = "32 HTTP callers with a token on PostgreSQL, against 32 async library callers";
    over_http(site, "server_send_32_postgres", what, [served.url(), linked.url()], 32)
}

pub(super) fn mcp(site: &Site) -> Figures {
    let [served, linked] = [site.file(), site.file()].map(|path| path.display().to_string());
    let options = PostgresOptions::new();
    let library = Caller::open(&workspace_at(&linked, &options)?, "agent", 1)?;
    let to = Caller::open(&workspace_at(&served, &options)?, "agent", 1)?.remove(0).to;
    let mut server = Running::mcp(site, &served, "agent-0", &[])?;
    let mut send = || {
        let id = request_id();
        let note =
            format!(r#"{{"operation":"note","text":"{TEXT}","to":["{to}"],"request_id":"{id}"}}"#);
        server.call_tool("relay_send", note).map(drop)
    };
    let [stdio, library] = rates(
        site,
        [&mut |until| repeat(until, &mut send), &mut |until| in_threads(&library, until)],
    )?;
    let what = "One caller of `relay mcp` on SQLite, against one blocking library caller";
    Ok(vec![Ratio::new("mcp_send", what, "sends/s", stdio, library).aiming(AtLeast(0.8))])
}
