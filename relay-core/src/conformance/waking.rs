//! Waiting for a change.

use std::{
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use futures_lite::future::{self, poll_once};
use futures_timer::Delay;

use super::{
    subject::{Broken, Outcome, Subject, describe, ensure, same, update, wait},
    tables::pair,
};
use crate::port::{Access, Announcement};

/// A store may pass on nothing, but nothing false.
pub(super) fn announced(it: &Subject) -> Outcome {
    let other = it.ready()?.prepared_again()?;
    let mut seen = it.write(pair("0"))?;
    for round in 0..10 {
        let mut next = it.store.next_commit(&it.main, seen);
        let early = wait(poll_once(&mut next));
        let mut transaction = other.begin(Access::Write)?;
        let summary = vec![round, i64::MIN, i64::MAX];
        transaction.announce(summary.clone());
        wait(transaction.commit(update("{}", pair("1"))))?;
        seen = it.revision()?;
        if let Some(heard) = early.unwrap_or_else(|| wait(next))? {
            same("the commit that was passed on", heard, Announcement { revision: seen, summary })?;
        }
    }
    Ok(())
}

pub(super) fn changed(it: &Subject) -> Outcome {
    let other = it.ready()?.prepared_again()?;
    for writer in [it, &other] {
        wakes(it, || writer.write(pair("1")).map(drop))?;
        wakes(it, || writer.write(Vec::new()).map(drop))?;
        wakes(it, || writer.purge().map(drop))?;
    }
    let stale = it.revision()?;
    let current = other.write(pair("2"))?;
    wait(it.store.changed(&it.main, stale))?;

    let end = Instant::now() + Duration::from_millis(300);
    let mut early = 0;
    while let Some(left) = end.checked_duration_since(Instant::now()) {
        let expiry = async {
            Delay::new(left).await;
            Ok(())
        };
        wait(future::or(it.store.changed(&it.main, current), expiry))?;
        early += 1;
        ensure(early < 100, "it resolved 100 times in 300 ms with nothing changed")?;
    }
    Ok(())
}

/// Two wait, a third gives up, and then `change` must wake both. If not, the check times out.
fn wakes(it: &Subject, change: impl FnOnce() -> Outcome) -> Outcome {
    let seen = it.revision()?;
    let (asleep, all_asleep) = mpsc::channel::<()>();
    thread::scope(|scope| {
        let waiters = [asleep.clone(), asleep].map(|asleep| {
            scope.spawn(move || -> Outcome {
                let mut changed = it.store.changed(&it.main, seen);
                let early = wait(poll_once(&mut changed));
                drop(asleep);
                early.unwrap_or_else(|| wait(changed))?;
                while it.revision()? == seen {
                    wait(it.store.changed(&it.main, seen))?;
                }
                Ok(())
            })
        });
        let _ = all_asleep.recv();
        drop(wait(poll_once(it.store.changed(&it.main, seen))));
        // Time for an adapter that first asks its server to get the answer and go to sleep.
        thread::sleep(Duration::from_millis(30));
        change()?;
        for end in waiters {
            end.join().map_err(|it| Broken(describe(&*it)))??;
        }
        Ok(())
    })
}
