//! A throw-away PostgreSQL for tests and benchmarks.
//!
//! ```
//! let Some(schema) = relay_test_postgres::fresh_schema() else { return };
//! // `PostgresStore::open(schema.url())` gives an empty store.
//! assert_eq!(schema.sql("SELECT 6 * 7"), ["42"]);
//! ```
//!
//! The server is the one at `RELAY_TEST_POSTGRES_URL`, or else a [`Cluster`] that all tests of a
//! binary share. With neither, tests are skipped aloud, and fail if `CI` is `true`.
#![allow(clippy::expect_used, clippy::panic, reason = "a broken fixture fails its test")]

mod cluster;
mod proxy;
mod system;

use std::{env, io::Write, sync::OnceLock, thread};

pub use cluster::Cluster;
pub use proxy::{Fault, Proxy};
use sqlx::{AssertSqlSafe, Connection, PgConnection, Row};

/// A schema name that nothing else uses. Dropping this drops the schema.
#[derive(Debug)]
pub struct FreshSchema {
    server: &'static str,
    name: String,
    url: String,
}

/// Names a new schema on the shared server, or gives `None` if the test must be skipped.
pub fn fresh_schema() -> Option<FreshSchema> {
    let Some(server) = shared_server() else {
        return skip("no PostgreSQL server is installed, and RELAY_TEST_POSTGRES_URL is not set");
    };
    Some(schema_on(server, ""))
}

/// Names a new sharded schema on the Citus at `RELAY_TEST_CITUS_URL`, if that is set.
pub fn fresh_citus_schema() -> Option<FreshSchema> {
    static SERVER: OnceLock<Option<String>> = OnceLock::new();
    let find = || env::var("RELAY_TEST_CITUS_URL").ok().filter(|url| !url.is_empty());
    Some(schema_on(SERVER.get_or_init(find).as_deref()?, "&citus=true"))
}

fn schema_on(server: &'static str, parameters: &str) -> FreshSchema {
    let name = format!("test_{:016x}", system::random());
    let joint = if server.contains('?') { '&' } else { '?' };
    let url = format!("{server}{joint}schema={name}{parameters}");
    FreshSchema { server, name, url }
}

fn shared_server() -> Option<&'static str> {
    static SERVER: OnceLock<Option<(String, Option<Cluster>)>> = OnceLock::new();
    let find = || match env::var("RELAY_TEST_POSTGRES_URL") {
        Ok(url) if !url.is_empty() => Some((url, None)),
        _ => Cluster::try_start().map(|cluster| (cluster.url(), Some(cluster))),
    };
    SERVER.get_or_init(find).as_ref().map(|(url, _)| url.as_str())
}

impl FreshSchema {
    /// The URL for `PostgresStore::open`, which names the schema.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The URL for any other client.
    pub fn server_url(&self) -> &str {
        self.server
    }

    /// The schema's name. It does not exist until something creates it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Runs statements with this schema as the search path. See [`sql`].
    pub fn sql(&self, statements: &str) -> Vec<String> {
        sql(self.server, &format!("SET search_path = {}; {statements}", self.name))
    }
}

impl Drop for FreshSchema {
    fn drop(&mut self) {
        let drop = format!("SET lock_timeout = '5s'; DROP SCHEMA IF EXISTS {} CASCADE", self.name);
        let _ = try_sql(self.server, &drop);
    }
}

/// Runs statements on a new connection, and gives each row as its columns' text joined by `|`.
///
/// # Panics
///
/// If any statement fails.
pub fn sql(url: &str, statements: &str) -> Vec<String> {
    try_sql(url, statements).unwrap_or_else(|error| panic!("{statements}: {error}"))
}

fn try_sql(url: &str, statements: &str) -> sqlx::Result<Vec<String>> {
    let run = async {
        let mut connection = PgConnection::connect(url).await?;
        let rows = sqlx::raw_sql(AssertSqlSafe(statements)).fetch_all(&mut connection).await?;
        connection.close().await?;
        let line = |row: &sqlx::postgres::PgRow| {
            let cell = |at| row.get_unchecked::<Option<&str>, _>(at).unwrap_or_default();
            (0..row.len()).map(cell).collect::<Vec<_>>().join("|")
        };
        Ok(rows.iter().map(line).collect())
    };
    // On a thread of its own, since the caller may be inside another runtime.
    thread::scope(|scope| {
        let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build();
        scope.spawn(move || runtime()?.block_on(run)).join().expect("the query's thread")
    })
}

/// Says that the current test is skipped, and gives `None`.
///
/// # Panics
///
/// If `CI` is `true`, where nothing may be skipped.
pub fn skip<T>(reason: &str) -> Option<T> {
    assert!(env::var("CI").as_deref() != Ok("true"), "CI may skip no test, but {reason}");
    // Written directly, because the test harness hides what a passing test prints.
    let test = thread::current();
    let _ = writeln!(std::io::stderr(), "SKIPPED {}: {reason}", test.name().unwrap_or("a test"));
    None
}
