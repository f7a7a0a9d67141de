//! `relay-sim drive`: the driver on stdin and stdout.

use std::{
    error::Error,
    io::{self, BufRead, Read, Write},
    sync::Arc,
};

use relay_core::{Limits, Timestamp, port::Store};
use relay_sim::Driver;
use serde_json::json;

use crate::Outcome;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Seeds every id and key
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// `memory`, the path of a SQLite file, or a postgres:// URL
    #[arg(long, default_value = "memory", value_name = "memory|PATH|URL")]
    store: String,
    /// Where the clock starts
    #[arg(long, default_value = "2027-01-04T09:00:00Z", value_name = "RFC3339")]
    start: Timestamp,
    /// Turns rate guards and approvals on
    #[arg(long)]
    supervised: bool,
}

fn open(store: &str) -> Result<Arc<dyn Store>, Box<dyn Error>> {
    match store.split_once("://") {
        None if store == "memory" => Ok(Arc::new(relay_store_memory::MemoryStore::new())),
        #[cfg(feature = "sqlite")]
        None => Ok(Arc::new(relay_store_sqlite::SqliteStore::open(store)?)),
        #[cfg(not(feature = "sqlite"))]
        None => Err("this build has no SQLite store; build it with the sqlite feature".into()),
        #[cfg(feature = "postgres")]
        Some(("postgres" | "postgresql", _)) => {
            Ok(Arc::new(relay_store_postgres::PostgresStore::open(store)?))
        }
        #[cfg(not(feature = "postgres"))]
        Some(("postgres" | "postgresql", _)) => {
            Err("this build has no PostgreSQL store; build it with the postgres feature".into())
        }
        // The URL is not repeated, since it may hold a password.
        Some(_) => Err("--store takes memory, a path, or a postgres:// URL".into()),
    }
}

pub(crate) fn run(options: &Options) -> Outcome {
    let limits = if options.supervised { Limits::supervised() } else { Limits::default() };
    let mut driver = Driver::new(open(&options.store)?, options.seed, options.start, limits)?;
    let mut input = io::stdin().lock();
    let mut out = io::stdout().lock();
    let mut line = Vec::new();
    let refusal = |problem: String| json!({"error": relay_core::Error::invalid("line", problem)});
    let max = Driver::MAX_LINE_BYTES;
    while input.by_ref().take(max as u64 + 1).read_until(b'\n', &mut line)? > 0 {
        let answer = match str::from_utf8(&line) {
            _ if line.len() > max && !line.ends_with(b"\n") => {
                input.skip_until(b'\n')?;
                Some(refusal(format!("takes at most {max} bytes")))
            }
            Ok(text) if text.trim().is_empty() => None,
            Ok(text) => Some(driver.answer(text)),
            Err(_) => Some(refusal("takes JSON in UTF-8".to_owned())),
        };
        if let Some(answer) = answer {
            writeln!(out, "{answer}")?;
        }
        line.clear();
    }
    Ok(true)
}
