//! The PostgreSQL store, on real servers.
#![allow(clippy::unwrap_used, clippy::panic)]

mod citus;
mod connecting;
mod failover;
mod faults;
mod hosting;
mod notes;
mod plans;

use relay_core::conformance;
use relay_store_postgres::PostgresStore;
use relay_test_postgres::{Cluster, fresh_schema, sql};

#[test]
fn it_passes_the_adapter_suite() {
    let Some(_) = fresh_schema() else { return };
    conformance::run(|| {
        let schema = fresh_schema().unwrap();
        move || PostgresStore::open(schema.url()).unwrap()
    })
    .unwrap();
}

/// Runs the suite with a new schema for each check. `url` ends where a parameter may follow.
fn run_suite_at(url: &str) {
    let mut count = 0;
    conformance::run(|| {
        count += 1;
        let url = format!("{url}schema=Check-{count}");
        move || PostgresStore::open(&url).unwrap()
    })
    .unwrap();
}

#[test]
fn it_passes_the_adapter_suite_in_a_database_with_awkward_defaults() {
    let Some(cluster) = Cluster::start() else { return };
    let url = cluster.url();
    sql(
        &url,
        "CREATE DATABASE postgres_icu TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en'",
    );
    sql(
        &url,
        "ALTER DATABASE postgres_icu SET default_transaction_isolation = serializable;
         ALTER DATABASE postgres_icu SET standard_conforming_strings = off;
         ALTER DATABASE postgres_icu SET search_path = ''",
    );
    run_suite_at(&format!("{url}_icu?"));
}

#[test]
fn it_passes_the_adapter_suite_behind_pgbouncer() {
    let Some(mut cluster) = Cluster::start() else { return };
    let Some(url) = cluster.pgbouncer() else { return };
    run_suite_at(&format!("{url}?transaction_pooling=true&"));

    // The proxy now has several sessions, and deals them out in turn.
    let unaware = notes::open(&url);
    let refusal = (0..50).find_map(|_| notes::try_commit(&unaware, notes::note("a", "{}")).err());
    assert!(refusal.unwrap().to_string().contains("add transaction_pooling=true"));
}
