use std::time::Duration;

use relay_core::{host::*, *};
use relay_harness::activity::*;
use relay_server::http::{Server, Tokens as MyAccounts};
use relay_store_postgres::*;
use relay_store_sqlite::*;

async fn fragment(
    store: SqliteStore,
    relay: Relay,
    team: Workspace,
    [me, lead]: [blocking::SessionClient; 2],
    task: Task,
    pool: sqlx::PgPool,
    listener: tokio::net::TcpListener,
    my_routes: axum::Router,
) -> Result<(), Box<dyn std::error::Error>> {
    // The fragment
    Ok(())
}

fn main() {}
