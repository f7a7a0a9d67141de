//! A primary with a real standby, and how many connections a store holds.

use std::{thread, time::Duration};

use relay_core::{
    Check, ErrorCode, Open, Post,
    blocking::{Relay, SessionClient, block_on},
};
use relay_store_postgres::{PostgresOptions, PostgresStore};
use relay_test_postgres::{Cluster, sql};

fn agent(store: &PostgresStore, name: &str) -> SessionClient {
    let team = Relay::new(store.clone()).workspace("shop").unwrap();
    team.open(Open::new("test", name).handle(name)).unwrap()
}

#[test]
fn a_commit_that_the_standby_lacks_is_never_confirmed_and_a_retry_after_failover_is_stored_once() {
    let Some(primary) = Cluster::start() else { return };
    let standby = primary.synchronous_standby();
    let url = format!("{}?target_session_attrs=read-write", standby.url_with(&primary));
    let options = PostgresOptions::new().request_timeout(Duration::from_secs(1));
    let store = options.open(&url).unwrap();
    let [a, b] = ["a", "b"].map(|name| agent(&store, name));
    let again_elsewhere = agent(&options.open(&url).unwrap(), "a");
    let note = || Post::note("Once").to(["b"]).request_id("n1");

    standby.crash();
    let waiting =
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'";
    thread::scope(|scope| {
        let sent = scope.spawn(|| a.call(note()));
        primary.await_row(waiting);
        primary.await_row("SELECT 1 FROM relay.messages");
        assert_eq!(again_elsewhere.call(note()).unwrap_err().code(), ErrorCode::OutcomeUnknown);
        primary.crash();
        assert_eq!(sent.join().unwrap().unwrap_err().code(), ErrorCode::OutcomeUnknown);
    });
    standby.restart();
    standby.promote();
    assert_eq!(sql(&standby.url(), "SELECT count(*) FROM relay.messages"), ["0"]);

    assert_eq!(a.call(note()).unwrap(), again_elsewhere.call(note()).unwrap());
    assert_eq!(b.call(Check::new()).unwrap().inbox.messages.len(), 1);
}

#[test]
fn a_standby_alone_is_unavailable_and_unhealthy() {
    let Some(primary) = Cluster::start() else { return };
    let standby = primary.synchronous_standby();
    agent(&PostgresStore::open(&primary.url()).unwrap(), "a");
    standby.await_row("SELECT 1 FROM pg_tables WHERE tablename = 'sessions'");
    for url in [standby.url(), format!("{}?target_session_attrs=primary", standby.url())] {
        let relay = relay_core::Relay::new(PostgresStore::open(&url).unwrap());
        assert_eq!(block_on(relay.check_health()).unwrap_err().code(), ErrorCode::Unavailable);
    }
}

#[test]
fn an_agent_that_waits_holds_one_connection_and_still_hears_and_calls_on_it() {
    let Some(cluster) = Cluster::start() else { return };
    let named = |name| format!("{}?application_name={name}", cluster.url());
    // So that only a notification can end the wait.
    let never_polling = PostgresOptions::new().poll_interval(Duration::from_secs(3_600));
    let idle = agent(&never_polling.open(&named("idle")).unwrap(), "idle");
    let other = agent(&PostgresStore::open(&named("other")).unwrap(), "other");
    let pids = "SELECT pid FROM pg_stat_activity WHERE application_name = 'idle'";

    thread::scope(|scope| {
        let waited = scope.spawn(|| idle.wait(Duration::from_secs(120)));
        cluster.await_row(&format!("SELECT 1 FROM ({pids}) AS own HAVING count(*) = 2"));
        cluster.await_row(&format!("SELECT 1 FROM ({pids}) AS own HAVING count(*) = 1"));
        let before = sql(&cluster.url(), pids);
        idle.call(Check::new()).unwrap();
        assert_eq!(sql(&cluster.url(), pids), before);
        other.call(Post::note("Wake up").to(["idle"])).unwrap();
        assert!(!waited.join().unwrap().unwrap().timed_out);
    });
    assert!(
        !cluster.log().contains("setsockopt") && !cluster.log().contains("ERROR"),
        "{}",
        cluster.log()
    );
}
