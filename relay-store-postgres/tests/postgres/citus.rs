//! Sharding by workspace. The tests that need a cluster run when `RELAY_TEST_CITUS_URL` is set.

use relay_core::{Open, blocking::Relay, conformance, port::*};
use relay_store_postgres::{PostgresOptions, PostgresStore};
use relay_test_postgres::{Proxy, fresh_citus_schema, fresh_schema};

use crate::notes::*;

#[test]
fn it_passes_the_adapter_suite_on_citus() {
    let Some(_) = fresh_citus_schema() else { return };
    conformance::run(|| {
        let schema = fresh_citus_schema().unwrap();
        move || PostgresStore::open(schema.url()).unwrap()
    })
    .unwrap();
}

#[test]
fn a_store_is_sharded_in_place_and_then_refuses_to_be_opened_as_a_plain_one() {
    let Some(schema) = fresh_citus_schema() else { return };
    let plain = schema.url().replace("citus=true", "citus=false");
    let open = |url: &str| {
        let team = Relay::new(PostgresStore::open(url).unwrap()).workspace("shop").unwrap();
        team.open(Open::new("test", "c1")).map(|session| session.id().clone())
    };
    let before = open(&plain).unwrap();
    assert_eq!(open(schema.url()).unwrap(), before);
    assert!(open(&plain).unwrap_err().message().contains("add citus=true"));
}

#[test]
fn the_option_is_refused_by_a_database_without_citus() {
    let Some(schema) = fresh_schema() else { return };
    let store = PostgresOptions::new().citus(true).open(schema.url()).unwrap();
    assert!(Relay::new(store).prepare().unwrap_err().message().contains("the extension citus"));
}

/// Plain PostgreSQL runs the sharded statements too, on tables that were made without the option.
#[test]
fn every_statement_of_a_call_names_its_workspace_for_each_table() {
    let Some(schema) = fresh_schema() else { return };
    let plain = open(schema.url());
    let proxy = Proxy::to(schema.url());
    let store = PostgresOptions::new().citus(true).open(proxy.url()).unwrap();
    let by_index =
        NOTES.indexes.iter().map(|index| Read::scan(&NOTES, index, vec!["ann".into()], 5));
    let reads: Vec<_> = by_index.chain([Read::get(&NOTES, vec!["a".into()])]).collect();
    for writes in
        [vec![put("a", "{}"), put("b", "{}")], vec![Write::Delete(&NOTES, vec!["a".into()])]]
    {
        block_on(begin(&store, Access::Read).load(&reads)).unwrap();
        let mut transaction = begin(&store, Access::Write);
        block_on(transaction.load(&reads)).unwrap();
        block_on(transaction.commit(update(writes))).unwrap();
    }
    let left = block_on(begin(&plain, Access::Read).load(&reads)).unwrap();
    assert_eq!((left[0].len(), left.last().unwrap().len()), (1, 0));

    let mut checked = 0;
    for statement in proxy.take_statements() {
        let count = |part: &str| statement.matches(part).count();
        // Every worker has the whole of `store`, and an insert's rows name their own workspace.
        let tables = count(&format!("\"{}\".", schema.name())) - count(".store ");
        let named = count("workspace = $1") + count("\"POSIX\" = $1") + count("workspace = 'shop'");
        let inserted = count("VALUES ($1") + count("body) SELECT workspace,");
        assert_eq!(tables, named + inserted, "{statement}");
        assert_eq!(count("ctid") + count("force_generic_plan"), 0, "{statement}");
        checked += tables;
    }
    assert!(checked > 10, "{checked}");
}
