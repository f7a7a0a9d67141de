//! From a store's name and some options to a relay.

use std::ffi::OsStr;

use relay_core::{
    Error, Limits, Relay, RelayBuilder, Result, Timestamp, blocking,
    host::{ManualClock, SeededRandom},
};
use relay_store_memory::MemoryStore;
use relay_store_postgres::PostgresStore;
use relay_store_sqlite::SqliteOptions;
use serde::Deserialize;

use crate::{handle::Engine, sql::Dialect};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Options {
    virtual_time: Option<Timestamp>,
    seed: Option<u64>,
    limits: Option<Limits>,
    owner_name: Option<String>,
    table_prefix: Option<String>,
}

fn builder(store: &OsStr, table_prefix: Option<&str>) -> Result<(RelayBuilder, Option<Dialect>)> {
    let text = store.to_str().unwrap_or_default();
    let is_file = !text.contains("://") && text != ":memory:";
    if table_prefix.is_some() && !is_file {
        return Err(Error::invalid("table_prefix", "is for a SQLite file"));
    }
    Ok(match text.split_once("://") {
        Some(("postgres" | "postgresql", _)) => {
            (Relay::builder(PostgresStore::open(text)?), Some(Dialect::Postgres))
        }
        Some(_) => {
            return Err(Error::invalid("store", "takes a path, :memory: or a postgres:// URL"));
        }
        None if !is_file => (Relay::builder(MemoryStore::new()), None),
        None => {
            let options = SqliteOptions::new().table_prefix(table_prefix.unwrap_or_default());
            (Relay::builder(options.open(store)?), Some(Dialect::Sqlite))
        }
    })
}

pub(crate) fn open(store: &OsStr, options: Options) -> Result<Engine> {
    let (builder, dialect) = builder(store, options.table_prefix.as_deref())?;
    let mut builder = builder.limits(options.limits.unwrap_or_default());
    let clock = options.virtual_time.map(ManualClock::new);
    if let Some(clock) = &clock {
        builder = builder.clock(clock.clone());
    }
    if let Some(seed) = options.seed {
        builder = builder.random(SeededRandom::new(seed));
    }
    if let Some(name) = &options.owner_name {
        builder = builder.owner_name(name);
    }
    let relay = builder.build();
    blocking::block_on(relay.prepare())?;
    Ok(Engine { relay, clock, dialect, life: None })
}
