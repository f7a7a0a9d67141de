//! Processes that die with no warning.

use std::{env, thread, time::Duration};

use relay_core::{Check, SetIntent};

use crate::{site::Site, worker::Worker};

on_both_stores!(
    kills_at_random_moments_lose_no_confirmed_send_and_double_no_retried_one,
    killing_the_holder_of_the_lock_lets_the_queue_move_at_once,
);

pub(crate) fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |value| value.parse().unwrap())
}

fn kills_at_random_moments_lose_no_confirmed_send_and_double_no_retried_one(site: &Site) {
    let kills = setting("RELAY_TEST_KILLS", 30);
    let seed = setting("RELAY_TEST_SEED", 1);
    let mut dice = fastrand::Rng::with_seed(seed);
    let start = |mut worker: Worker| {
        worker.send(1_000_000);
        worker
    };
    let mut workers = Vec::from_iter((0..3).map(|at| start(site.worker(&format!("w{at}")))));
    for kill in 0..kills {
        // The first die young, so some are caught creating the store or opening their session.
        let victim = &mut workers[dice.usize(..3)];
        if kill > 2 && dice.u8(..4) > 0 {
            assert_eq!(victim.step(), None);
        }
        thread::sleep(Duration::from_micros(dice.u64(..8_000)));
        victim.kill();
        site.session("witness")
            .call(SetIntent::new(format!("Still writable after {kill}")))
            .unwrap();
        *victim = start(victim.successor(&site.location));
    }

    workers.iter_mut().for_each(Worker::kill);
    let stored = site.session("sink").call(Check::new().peek(true)).unwrap().inbox.pending;
    println!("{kills} kills with seed {seed}, during {stored} sends");
    for worker in &mut workers {
        *worker = worker.successor(&site.location);
        worker.send_all(1).unwrap();
    }
    site.assert_holds_exactly(&workers);
}

fn killing_the_holder_of_the_lock_lets_the_queue_move_at_once(site: &Site) {
    let [mut holder, mut next, mut last] = ["w0", "w1", "w2"].map(|name| site.worker(name));
    next.ask("open").and(last.ask("open")).unwrap();
    holder.ask("stall-timeout 600000").and(holder.ask("hold")).unwrap();
    for waiter in [&mut next, &mut last] {
        waiter.send(1);
        thread::sleep(Duration::from_millis(100));
    }
    next.kill();
    holder.kill();
    last.answer().unwrap();
    site.assert_holds_exactly([&last]);
}
