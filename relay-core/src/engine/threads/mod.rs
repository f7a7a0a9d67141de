//! Races between threads in the lanes, the waiters and the cache, explored by shuttle.

mod stage;

use std::{pin::Pin, time::Duration};

use futures_lite::future::poll_once;
use relay_protocol::*;
use shuttle::{
    future::block_on,
    rand::{Rng, thread_rng},
    thread::{self, JoinHandle},
};
use stage::explore;
pub(super) use stage::lock_in_turn;

use crate::{Client, Workspace};

type Unfinished = Pin<Box<dyn Future<Output = ()> + Send>>;

fn agent(team: &Workspace, name: &str) -> Client {
    let agent = team.attach(Open::new("test", name).handle(name)).unwrap();
    block_on(agent.call(Heartbeat::new())).unwrap();
    agent
}

fn spawn<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> JoinHandle<T> {
    thread::spawn(move || block_on(work))
}

async fn note(from: Client, to: &'static str) {
    from.call(Post::note("Hello").to([SessionRef::from(to)])).await.unwrap();
}

async fn hear(agent: Client) {
    assert!(!agent.wait(Duration::from_secs(60)).await.unwrap().timed_out);
}

fn pending_for(agent: &Client) -> usize {
    block_on(agent.call(Check::new().peek(true))).unwrap().inbox.messages.len()
}

/// Polls some work a few times on a thread of its own, and then gives it back as it is.
fn neglect(work: impl Future<Output = ()> + Send + 'static) -> JoinHandle<Unfinished> {
    thread::spawn(|| {
        let mut work: Unfinished = Box::pin(work);
        for _ in 0..thread_rng().gen_range(1..6) {
            if block_on(poll_once(&mut work)).is_some() {
                break;
            }
            thread::yield_now();
        }
        work
    })
}

#[test]
fn each_caller_is_answered_and_takes_effect_once() {
    explore(|stage| {
        let team = stage.engine();
        let [ana, ben] = ["ana", "ben"].map(|name| agent(&team, name));
        for sender in [(); 3].map(|()| spawn(note(ana.clone(), "ben"))) {
            sender.join().unwrap();
        }
        assert_eq!(pending_for(&ben), 3);
    });
}

#[test]
fn a_dropped_caller_strands_no_other_and_is_settled_by_the_next_call() {
    explore(|stage| {
        let team = stage.engine();
        let [ana, ben] = ["ana", "ben"].map(|name| agent(&team, name));
        let dropped = neglect(note(ana.clone(), "ben"));
        let sender = spawn(note(ana.clone(), "ben"));
        drop(dropped.join().unwrap());
        sender.join().unwrap();
        let settled = pending_for(&ben);
        assert!(settled == 1 || settled == 2, "{settled}");
        assert_eq!(pending_for(&agent(&stage.engine(), "ben")), settled);
    });
}

#[test]
fn a_caller_that_is_no_longer_polled_strands_no_other() {
    explore(|stage| {
        let team = stage.engine();
        let [ana, ben] = ["ana", "ben"].map(|name| agent(&team, name));
        let neglected = neglect(note(ana.clone(), "ben"));
        let senders = [(); 2].map(|()| spawn(note(ana.clone(), "ben")));
        let _kept = neglected.join().unwrap();
        for sender in senders {
            sender.join().unwrap();
        }
        assert!(pending_for(&ben) >= 2);
    });
}

#[test]
fn a_waiter_hears_of_its_own_engines_commit() {
    explore(|stage| {
        let team = stage.engine();
        let [ana, ben] = ["ana", "ben"].map(|name| agent(&team, name));
        let waiter = spawn(hear(ben));
        spawn(note(ana, "ben")).join().unwrap();
        waiter.join().unwrap();
    });
}

#[test]
fn waiters_hear_of_another_engines_commits() {
    explore(|stage| {
        let team = stage.engine();
        let ana = agent(&stage.engine(), "ana");
        let waiters = ["ben", "cy"].map(|name| agent(&team, name)).map(hear).map(spawn);
        block_on(note(ana.clone(), "ben"));
        block_on(note(ana, "cy"));
        for waiter in waiters {
            waiter.join().unwrap();
        }
    });
}

#[test]
fn a_waiter_that_is_dropped_or_no_longer_polled_strands_no_other() {
    explore(|stage| {
        let team = stage.engine();
        let ana = agent(&stage.engine(), "ana");
        let [ben, cy] = ["ben", "cy"].map(|name| agent(&team, name));
        let neglected = neglect(hear(cy));
        let waiter = spawn(hear(ben));
        let sender = spawn(note(ana, "ben"));
        let _kept = if thread_rng().r#gen() { Some(neglected.join().unwrap()) } else { None };
        sender.join().unwrap();
        waiter.join().unwrap();
    });
}

#[test]
fn no_cache_lets_two_engines_grant_one_claim() {
    explore(|stage| {
        let [near, far] = [stage.engine(), stage.engine()];
        let agents = [agent(&near, "ana"), agent(&near, "ben"), agent(&far, "cy")];
        for team in [&near, &far] {
            block_on(team.call(ListClaims::new())).unwrap();
        }
        let claim = |agent: Client| async move {
            let acquired = agent.call(AcquireClaim::new("file:a")).await;
            let listed = agent.call(ListClaims::new()).await.unwrap();
            assert_eq!(listed.claims.len(), 1);
            acquired.map(drop).map_err(|error| error.code())
        };
        let mut outcomes = agents.map(claim).map(spawn).map(|rival| rival.join().unwrap());
        outcomes.sort_by_key(Result::is_err);
        assert_eq!(outcomes, [Ok(()), Err(ErrorCode::Conflict), Err(ErrorCode::Conflict)]);
    });
}
