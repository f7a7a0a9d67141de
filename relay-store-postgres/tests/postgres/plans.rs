//! What each call costs, counted in round trips and in rows.

use relay_core::port::*;
use relay_store_postgres::{PostgresOptions, PostgresStore};
use relay_test_postgres::{FreshSchema, Proxy, fresh_schema};

use crate::notes::*;

#[test]
fn a_begin_and_a_load_take_one_round_trip_each_and_a_commit_two() {
    let Some(schema) = fresh_schema() else { return };
    let proxy = Proxy::to(schema.url());
    let store = open(proxy.url());
    let trips = |count: usize| {
        let ids = || (0..count).map(|id| id.to_string());
        let scan = Read::scan(&NOTES, &NOTES.indexes[0], vec!["ann".into()], 5);
        let reads = ids().map(|id| Read::get(&NOTES, vec![id.as_str().into()])).chain([scan]);
        let start = proxy.requests();
        let mut transaction = begin(&store, Access::Write);
        let begun = proxy.requests();
        block_on(transaction.load(&Vec::from_iter(reads))).unwrap();
        let loaded = proxy.requests();
        block_on(transaction.commit(update(ids().map(|id| put(&id, "{}")).collect()))).unwrap();
        [begun - start, loaded - begun, proxy.requests() - loaded]
    };
    assert_eq!(trips(1), [1, 2, 3], "the first of each shape is prepared");
    assert_eq!(trips(40), [1, 1, 2]);
}

/// Reads and writes that should each touch a row or two.
fn exercise(store: &PostgresStore) {
    let [by_owner, by_rank] = NOTES.indexes else { panic!("two indexes") };
    let scans = [
        Read::scan(&NOTES, &NOTES.key, vec![], 2).after(vec!["5".into()]),
        Read::scan(&NOTES, by_owner, vec!["bob".into()], 2),
        Read::scan(&NOTES, by_owner, vec!["ann".into()], 2).after(vec!["5".into()]),
        Read::scan(&NOTES, by_owner, vec!["ann".into(), "7".into()], 2),
        Read::scan(&NOTES, by_rank, vec!["ann".into(), 2.into()], 2),
        Read::scan(&NOTES, by_rank, vec!["ann".into()], 2).after(vec![1.into(), "5".into()]),
        Read::get(&NOTES, vec!["7".into()]),
    ];
    let mut transaction = begin(store, Access::Write);
    block_on(transaction.load(&scans)).unwrap();
    block_on(transaction.load(&scans.map(Read::descending))).unwrap();
    let writes = vec![put("8", "{}"), Write::Delete(&NOTES, vec!["9".into()])];
    block_on(transaction.commit(update(writes))).unwrap();
}

/// Closes the store, since a session reports its counts as it ends.
fn rows_touched(schema: &FreshSchema, store: PostgresStore) -> u64 {
    drop(store);
    let sessions =
        format!("SELECT FROM pg_stat_activity WHERE application_name = '{}'", schema.name());
    until(|| schema.sql(&sessions).is_empty());
    let counts = "SELECT seq_tup_read + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes i \
                  WHERE i.relid = t.relid) FROM pg_stat_user_tables t WHERE relid = 'notes'::regclass";
    schema.sql(counts)[0].parse().unwrap()
}

#[test]
fn no_statistics_make_a_read_or_a_write_walk_the_workspace() {
    let fill =
        "INSERT INTO notes SELECT 'shop', n, 'ann', 1, '{}' FROM generate_series(10, 20000) n";
    let histories = [
        ("never analysed", "", fill.to_owned()),
        ("planned when empty", "ANALYZE notes", fill.to_owned()),
        ("all with one owner", "", format!("{fill}; ANALYZE notes")),
    ];
    for (history, before, then) in histories {
        let Some(schema) = fresh_schema() else { return };
        let url = format!("{}&application_name={}", schema.url(), schema.name());
        let store = open_with(&url, &PostgresOptions::new().max_connections(1));
        schema.sql(before);
        exercise(&store);
        schema.sql(&then);
        exercise(&store);
        let touched = rows_touched(&schema, store);
        assert!((10..200).contains(&touched), "{history}: {touched} rows");
    }
}
