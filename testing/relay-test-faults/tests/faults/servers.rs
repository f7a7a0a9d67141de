//! A PostgreSQL server that crashes, and connections to it that fail.

use std::time::Duration;

use relay_test_postgres::{Cluster, Fault, Proxy};

use crate::{
    site::{Site, follow, notes_in, until},
    worker::Worker,
};

#[test]
fn a_server_that_stops_abruptly_loses_no_confirmed_send_and_the_same_processes_go_on() {
    let Some(cluster) = Cluster::start() else { return };
    let site = Site::on_server(cluster.url());
    let mut workers = Vec::from_iter((0..4).map(|at| site.worker(&format!("w{at}"))));
    let mut waiter = site.worker("waiter");
    waiter.ask("open").unwrap();
    waiter.order("wait");
    for _ in 0..3 {
        for worker in workers.iter_mut() {
            worker.send(1_000_000);
        }
        for worker in workers.iter_mut() {
            for _ in 0..10 {
                assert_eq!(worker.step(), None);
            }
        }
        cluster.crash();
        for worker in &mut workers {
            let error = worker.answer().unwrap_err();
            let is = |code| error.starts_with(&format!("error {code}:"));
            assert!(is("unavailable") || is("outcome_unknown"), "{error}");
        }
        cluster.restart();
    }
    for worker in workers.iter_mut() {
        worker.send_all(1).unwrap();
    }
    site.assert_holds_exactly(&workers);

    site.session("sink").call(relay_core::Post::note("Still there?").to(["waiter"])).unwrap();
    assert_eq!(waiter.answer().unwrap(), "message");
}

#[test]
fn connections_cut_in_mid_commit_reach_no_caller_and_double_no_send() {
    let Some(site) = Site::postgres() else { return };
    let proxy = Proxy::to(&site.location);
    let mut workers =
        Vec::from_iter((0..3).map(|at| Worker::start(proxy.url(), &format!("w{at}"))));
    for worker in workers.iter_mut() {
        worker.ask("open").unwrap();
    }
    let faults =
        [Fault::LoseRequest, Fault::LoseReply, Fault::DeliverLate(Duration::from_millis(30))];
    let mut dice = fastrand::Rng::with_seed(1);
    for _ in 0..15 {
        // More than one at a time, so that the barriers that settle a doubt are cut too.
        for _ in 0..3 {
            proxy.inject(faults[dice.usize(..3)]);
        }
        for worker in workers.iter_mut() {
            worker.send(2);
        }
        for worker in workers.iter_mut() {
            worker.answer().unwrap();
        }
        assert_eq!(proxy.pending_faults(), 0);
    }
    site.assert_holds_exactly(&workers);
}

#[test]
fn a_reader_sees_both_a_writer_that_stalls_before_its_commit_and_the_next() {
    let Some(site) = Site::postgres() else { return };
    let proxy = Proxy::to(&site.location);
    let mut slow = Worker::start(proxy.url(), "slow");
    let mut quick = site.worker("quick");
    slow.ask("open").and(quick.ask("open")).unwrap();
    proxy.inject(Fault::Stall(Duration::from_millis(500)));
    slow.send(1);
    until(|| proxy.pending_faults() == 0);
    quick.send(1);

    let team = site.team();
    let mut seen = Vec::new();
    until(|| follow(&team, &mut seen) && notes_in(&seen) == 2);
    slow.answer().and(quick.answer()).unwrap();
    assert_eq!(seen, site.events());
    site.assert_holds_exactly([&slow, &quick]);
}

#[test]
fn a_stalled_client_loses_the_lock_and_its_send_is_decided_again() {
    let Some(site) = Site::postgres() else { return };
    let proxy = Proxy::to(&site.location);
    // So that it takes the lock with no race before.
    let mut stalled =
        Worker::start(&format!("{}&transaction_pooling=true", proxy.url()), "stalled");
    let mut other = site.worker("other");
    stalled.ask("stall-timeout 1000").and(stalled.ask("open")).and(other.ask("open")).unwrap();
    // Longer than the other waits for a lock, so only the server can have freed it.
    proxy.inject(Fault::Stall(Duration::from_secs(60)));
    stalled.send(1);
    until(|| proxy.pending_faults() == 0);
    other.send_all(1).unwrap();
    stalled.answer().unwrap();
    site.assert_holds_exactly([&stalled, &other]);
}
