//! What only rivals can show. An adapter may make them wait or make them conflict.

use std::{
    sync::{
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    thread,
    time::Duration,
};

use futures_lite::future::poll_once;

use super::{
    subject::{
        Broken, Outcome, Subject, bodies, describe, ensure, everything, landed, new_revision,
        pair_bodies, race, same, unless_conflict, update, wait,
    },
    tables::{USER, pair},
};
use crate::port::{Access, Changes, Transaction, Write};

const RIVALS: usize = 6;

pub(super) fn stale_revision(it: &Subject) -> Outcome {
    let rival = it.ready()?.prepared_again()?;
    it.write(pair("0"))?;
    overtake(it, &rival, update("1", pair("1")))?;
    overtake(it, &rival, Changes::Purge { revision: new_revision() })?;

    it.commit(update("0", pair("0")))?;
    race(RIVALS, |number| {
        let handle = if number < RIVALS / 2 { it } else { &rival };
        for _ in 0..20 {
            increment(handle)?;
        }
        Ok(())
    })?;
    same("a counter that rivals raised", it.bodies()?, pair_bodies(&(RIVALS * 20).to_string()))
}

pub(super) fn optimistic(it: &Subject) -> Outcome {
    let rival = it.ready()?.prepared_again()?;
    let first = it.write(pair("0"))?;
    let reads = everything();
    let begin = || wait(it.store.begin_optimistic(&it.main, &reads));
    let (Some((mut reader, rows)), Some((late, _))) = (begin()?, begin()?) else { return Ok(()) };
    same("what it began with", (reader.revision(), bodies(rows)), (first, pair_bodies("0")))?;

    rival.write(pair("1"))?;
    if let Some(rows) = unless_conflict(wait(reader.load(&reads)))? {
        same("a load after a rival's commit", bodies(rows), pair_bodies("0"))?;
    }
    let emptied = vec![Write::Delete(&USER, vec!["a".into()])];
    ensure(!landed(wait(late.commit(update("2", emptied))))?, "a stale commit landed")?;
    same("the rows after a stale commit", it.bodies()?, pair_bodies("1"))?;

    let Some((quick, _)) = begin()? else { return Ok(()) };
    let holder = rival.begin(Access::Write)?;
    let quick_won = landed(wait(quick.commit(update("3", pair("3")))))?;
    let holder_won = landed(wait(holder.commit(update("4", pair("4")))))?;
    ensure(quick_won != holder_won, "not exactly one of two rival commits landed")?;
    same("the rows after a race", it.bodies()?, pair_bodies(if quick_won { "3" } else { "4" }))?;

    let Some((alone, _)) = begin()? else { return Ok(()) };
    wait(alone.commit(update("5", pair("5"))))?;
    same("the rows after a commit with no rival", rival.bodies()?, pair_bodies("5"))
}

pub(super) fn racing_creation(it: &Subject) -> Outcome {
    let rival = it.ready()?.prepared_again()?;
    overtake(it, &rival, update("1", pair("1")))?;
    for round in 0..10 {
        let name = format!("new{round}");
        let won = race(RIVALS, |number| {
            let handle = if number < RIVALS / 2 { it } else { &rival };
            let transaction = handle.at(&name)?.begin(Access::Write)?;
            let is_absent = transaction.head().is_none();
            let body = number.to_string();
            let won = is_absent && landed(wait(transaction.commit(update(&body, pair(&body)))))?;
            Ok(won.then_some(body))
        })?;
        let winners: Vec<_> = won.into_iter().flatten().collect();
        same("the number of creators", winners.len(), 1)?;
        same("the new workspace", it.at(&name)?.bodies()?, pair_bodies(&winners[0]))?;
    }
    Ok(())
}

pub(super) fn atomicity(it: &Subject) -> Outcome {
    let other = it.ready()?.prepared_again()?;
    it.commit(update("0", pair("0")))?;
    for round in 0..24 {
        // Unlike any body before it, or half a commit would look whole.
        let body = (1000 * (round + 1)).to_string();
        let mut commit = it.begin(Access::Write)?.commit(update(&body, pair(&body)));
        for _ in 0..round % 4 {
            if wait(poll_once(&mut commit)).is_some() {
                break;
            }
            thread::sleep(Duration::from_micros(round * 20));
        }
        drop(commit);
        is_whole(other.begin(Access::Snapshot)?.as_mut())?;
        // This is the engine's barrier: once it has landed, the dropped commit no longer may.
        increment(&other)?;
    }

    let is_writing = AtomicBool::new(true);
    let watch = |access| {
        while is_writing.load(Ordering::Relaxed) {
            is_whole(other.begin(access)?.as_mut())?;
            thread::yield_now();
        }
        Ok(())
    };
    race(3, |number| match number {
        0 => watch(Access::Read),
        1 => watch(Access::Snapshot),
        _ => {
            let outcome = (0..100).try_for_each(|_| increment(it));
            is_writing.store(false, Ordering::Relaxed);
            outcome
        }
    })
    .map(drop)
}

/// Begins, lets a rival commit if the adapter allows it, and only then commits `changes`.
fn overtake(it: &Subject, rival: &Subject, changes: Changes) -> Outcome {
    let slow = it.begin(Access::Write)?;
    let start = slow.revision();
    let (Changes::Update { revision, .. } | Changes::Purge { revision }) = changes;
    let (signal, signals) = mpsc::channel();
    let (slow_landed, fast) = thread::scope(|scope| {
        let fast = scope.spawn(move || -> Outcome<_> {
            let _ = signal.send(());
            let fast = rival.begin(Access::Write)?;
            Ok((fast.revision(), landed(wait(fast.commit(update("2", pair("2")))))?))
        });
        // The rival's end closes the channel. Under a lock that never comes, so the wait is short.
        let _ = signals.recv().map(|()| signals.recv_timeout(Duration::from_millis(300)));
        (landed(wait(slow.commit(changes))), fast.join())
    });
    let (fast_start, fast_landed) = fast.map_err(|panic| Broken(describe(&*panic)))??;
    match (slow_landed?, fast_landed) {
        (true, true) => ensure(fast_start != start, "both commits landed")?,
        (true, false) => return same("the revision", it.revision()?, revision),
        (false, true) => {}
        (false, false) => return Err(Broken("neither commit landed".into())),
    }
    same("the rows after the rival's commit", it.bodies()?, pair_bodies("2"))
}

/// Raises the number in the head and the rows by one, however many attempts that takes.
fn increment(it: &Subject) -> Outcome {
    loop {
        let transaction = it.begin(Access::Write)?;
        let count: usize = transaction.head().map_or("", |head| &head.body).parse()?;
        let next = (count + 1).to_string();
        if landed(wait(transaction.commit(update(&next, pair(&next)))))? {
            return Ok(());
        }
    }
}

/// Every commit here writes one body to the head and to both tables.
fn is_whole(transaction: &mut dyn Transaction) -> Outcome {
    let expected = transaction.head().map(|head| pair_bodies(&head.body)).unwrap_or_default();
    match unless_conflict(wait(transaction.load(&everything())))? {
        Some(found) => same("the rows beside a head", bodies(found), expected),
        None => Ok(()),
    }
}
