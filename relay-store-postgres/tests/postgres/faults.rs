//! Cut connections, stalled clients and restarts.

use std::{thread, time::Duration};

use futures_lite::future::poll_once;
use relay_core::port::*;
use relay_store_postgres::PostgresOptions;
use relay_test_postgres::{Cluster, Fault, Proxy, fresh_schema, sql};

use crate::notes::*;

const MOMENT: Duration = Duration::from_millis(200);

#[test]
fn a_commit_that_is_cut_off_is_unknown_and_settled_by_the_next_lock() {
    let Some(schema) = fresh_schema() else { return };
    let proxy = Proxy::to(schema.url());
    let store = open(proxy.url());
    let faults = [Fault::LoseRequest, Fault::LoseReply, Fault::DeliverLate(MOMENT)];
    for (id, fault) in ["a", "b", "c"].into_iter().zip(faults) {
        proxy.inject(fault);
        let outcome = try_commit(&store, note(id, "{}"));
        assert!(matches!(outcome, Err(CommitError::Unknown(_))), "{fault:?}: {outcome:?}");
    }
    assert_eq!(ids(&store), ["b", "c"]);
}

#[test]
fn a_silent_server_ends_a_commit_as_unknown() {
    let Some(schema) = fresh_schema() else { return };
    let proxy = Proxy::to(schema.url());
    let options = PostgresOptions::new().request_timeout(MOMENT * 15).stall_timeout(MOMENT * 30);
    let store = open_with(proxy.url(), &options);
    proxy.inject(Fault::Stall(Duration::from_secs(3600)));
    let error = try_commit(&store, note("a", "{}")).unwrap_err();
    assert!(matches!(error, CommitError::Unknown(_)) && error.to_string().contains("not answer"));
    // The server then ends the abandoned transaction, which frees the schema.
    assert!(ids(&open(schema.url())).is_empty());
}

#[test]
fn a_stalled_client_loses_its_lock_and_cannot_commit() {
    let Some(schema) = fresh_schema() else { return };
    let other = open(schema.url());
    let sleepy = open_with(schema.url(), &PostgresOptions::new().stall_timeout(MOMENT));
    let stalled = begin(&sleepy, Access::Write);
    commit(&other, note("a", "{}"));
    assert_eq!(block_on(stalled.commit(note("b", "{}"))), Err(CommitError::Conflict));
    assert_eq!(ids(&other), ["a"]);
}

#[test]
fn a_writer_gives_up_in_time_and_other_workspaces_do_not_wait() {
    let Some(schema) = fresh_schema() else { return };
    let holder = open_with(schema.url(), &PostgresOptions::new().stall_timeout(Duration::MAX));
    let store = open_with(schema.url(), &PostgresOptions::new().lock_timeout(MOMENT * 10));
    let _held = begin(&holder, Access::Write);
    assert!(block_on(store.begin(&"other".parse().unwrap(), Access::Write)).is_ok());
    let error = block_on(store.begin(&shop(), Access::Write)).err().unwrap();
    assert!(matches!(&error, StoreError::Unavailable(text) if text.contains("lock timeout")));
}

#[test]
fn a_roles_statement_timeout_does_not_cut_the_wait_for_a_lock() {
    let Some(schema) = fresh_schema() else { return };
    let holder = open_with(schema.url(), &PostgresOptions::new().stall_timeout(Duration::MAX));
    let hasty = format!("{}&options[statement_timeout]=1000", schema.url());
    let store = open_with(&hasty, &PostgresOptions::new().lock_timeout(MOMENT * 10));
    let _held = begin(&holder, Access::Write);
    let error = block_on(store.begin(&shop(), Access::Write)).err().unwrap();
    assert!(error.to_string().contains("past the lock timeout"), "{error}");
}

#[test]
fn a_full_disk_is_unavailable_and_work_resumes_when_there_is_room() {
    let Some(schema) = fresh_schema() else { return };
    let store = open(schema.url());
    schema.sql(
        "CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
         CREATE TRIGGER fill BEFORE INSERT ON notes FOR EACH ROW EXECUTE FUNCTION fill()",
    );
    let full = StoreError::Unavailable("the PostgreSQL server's disk is full".into());
    assert_eq!(try_commit(&store, note("a", "{}")), Err(CommitError::NotApplied(full)));
    schema.sql("DROP TRIGGER fill ON notes");
    commit(&store, note("b", "{}"));
    assert_eq!(ids(&store), ["b"]);
}

#[test]
fn a_crash_loses_no_commit_and_a_waiter_sleeps_through_it() {
    let Some(cluster) = Cluster::start() else { return };
    let url = cluster.url();
    sql(&url, "ALTER ROLE relay SET synchronous_commit = off");
    let never = PostgresOptions::new().poll_interval(Duration::MAX);
    let writer = open(&url);
    let watcher = open_with(&format!("{url}?application_name=watcher"), &never);
    // An idle store keeps no connection but its listener.
    let listeners =
        || sql(&url, "SELECT pid FROM pg_stat_activity WHERE application_name = 'watcher'");
    commit(&writer, note("a", "{}"));
    let mut open_one = begin(&writer, Access::Read);
    cluster.crash();
    assert_eq!(
        block_on(open_one.load(&[Read::get(&NOTES, vec!["a".into()])])),
        Err(StoreError::Conflict)
    );
    assert!(matches!(try_commit(&writer, note("b", "{}")), Err(CommitError::NotApplied(_))));
    cluster.restart();
    assert_eq!(ids(&writer), ["a"]);

    let shop = shop();
    let seen = begin(&watcher, Access::Read).revision();
    let mut changed = watcher.changed(&shop, seen);
    let mut settle = || {
        for _ in 0..20 {
            // While it is not polled, its first look at the revision keeps a second connection.
            until(|| {
                assert_eq!(block_on(poll_once(&mut changed)), None);
                listeners().len() == 1
            });
        }
    };
    settle();
    cluster.crash();
    cluster.restart();
    settle();
    commit(&writer, note("c", "{}"));
    block_on(changed).unwrap();
}

#[test]
fn a_commit_with_no_notification_is_found_by_polling() {
    let Some(schema) = fresh_schema() else { return };
    let store = open_with(schema.url(), &PostgresOptions::new().poll_interval(MOMENT));
    commit(&store, note("a", "{}"));
    let seen = begin(&store, Access::Read).revision();
    thread::scope(|scope| {
        scope.spawn(|| block_on(store.changed(&shop(), seen)).unwrap());
        thread::sleep(MOMENT);
        schema.sql("UPDATE workspaces SET revision = -1");
    });
}

#[test]
fn a_missing_store_row_is_damage_and_never_an_absent_workspace() {
    let Some(schema) = fresh_schema() else { return };
    let store = open(schema.url());
    commit(&store, note("a", "{}"));
    schema.sql("DELETE FROM store");
    for access in [Access::Read, Access::Write] {
        assert!(matches!(block_on(store.begin(&shop(), access)), Err(StoreError::Corrupt(_))));
    }
}
