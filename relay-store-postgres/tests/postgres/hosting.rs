//! Living inside a host's runtime and pool.

use relay_core::{conformance, port::*};
use relay_store_postgres::{PostgresOptions, PostgresStore, sqlx};
use relay_test_postgres::fresh_schema;
use sqlx::postgres::PgPoolOptions;
use tokio::runtime::{Builder, Runtime};

use crate::notes::*;

#[test]
fn it_passes_the_adapter_suite_on_a_hosts_pool() {
    let Some(server) = fresh_schema() else { return };
    let runtime = Runtime::new().unwrap();
    let pool = runtime.block_on(sqlx::PgPool::connect(server.server_url())).unwrap();
    conformance::run(|| {
        let schema = fresh_schema().unwrap();
        let pool = pool.clone();
        let options = PostgresOptions::new().runtime(runtime.handle().clone());
        move || options.clone().schema(schema.name()).with_pool(pool.clone()).unwrap()
    })
    .unwrap();
}

#[test]
fn a_hosts_only_connection_comes_back_as_it_was_lent() {
    let Some(schema) = fresh_schema() else { return };
    Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let pool =
            PgPoolOptions::new().max_connections(1).connect(schema.server_url()).await.unwrap();
        // A stored function's first call loads its language, which lists settings of its own.
        let sql = "SELECT pg_backend_pid() || string_agg(setting, ',' ORDER BY name) \
                   FROM pg_settings WHERE name NOT LIKE 'plpgsql.%'";
        let session = async || sqlx::query_scalar::<_, String>(sql).fetch_one(&pool).await.unwrap();
        let before = session().await;
        let store = PostgresOptions::new().schema(schema.name()).with_pool(pool.clone()).unwrap();
        store.prepare(&SCHEMA).await.unwrap();
        let writing = store.begin(&shop(), Access::Write).await.unwrap();
        writing.commit(note("a", "{}")).await.unwrap();
        drop(store.begin(&shop(), Access::Write).await.unwrap());
        store.changed(&shop(), Revision::INITIAL).await.unwrap();
        assert_eq!(session().await, before);
        pool.close().await;
    });
}

#[test]
fn a_store_outlives_the_runtime_that_first_used_it_and_can_block_inside_another() {
    let Some(schema) = fresh_schema() else { return };
    // Neither runtime has I/O or timers.
    let runtime = || Builder::new_current_thread().build().unwrap();
    let store = runtime().block_on(async {
        let store = PostgresStore::open(schema.url()).unwrap();
        store.prepare(&SCHEMA).await.unwrap();
        store
    });
    runtime().block_on(async move {
        for _ in 0..100 {
            commit(&store, note("a", "{}"));
        }
        assert_eq!(ids(&store), ["a"]);
    });
}
