//! Answering reads while nothing can be written, as behind a stuck writer or in a sandbox.

use relay_protocol::Request;

use super::{
    Engine,
    batch::{Finished, QueuedCall},
    cached::take_cached,
    lane::Lane,
};
use crate::{
    frame::Tx,
    host::Probed,
    port::{Access, StoreError},
    run,
    run::{Call, Outcome},
    view::View,
};

/// Answers what can be answered without a write, not even the stamp of a session's activity.
pub(super) async fn run(engine: &Engine, lane: &Lane, calls: Vec<QueuedCall>) -> Finished {
    let mut outcomes = read(engine, lane, &calls).await.unwrap_or_default().into_iter();
    let answer = |queued: QueuedCall| {
        let failure = queued.writes_failed.unwrap_or_else(|| StoreError::Conflict.into());
        (queued.ticket, outcomes.next().flatten().map(Some).ok_or(failure))
    };
    Finished { answers: calls.into_iter().map(answer).collect(), ..Finished::default() }
}

async fn read(
    engine: &Engine,
    lane: &Lane,
    calls: &[QueuedCall],
) -> Result<Vec<Option<Outcome>>, StoreError> {
    // Settling it would take a write.
    if lane.has_commit_in_doubt() {
        return Ok(Vec::new());
    }
    let mut reader = engine.begin(&lane.workspace, Access::Read).await?;
    let mut cached = take_cached(engine, lane, &*reader)?;
    let view = View::new(&mut *reader, &mut cached.cache);
    let limits = engine.host.limits_in(&lane.workspace);
    let place = (&lane.workspace, &*limits);
    let mut tx = Tx::new(view, cached.record.state.clone(), &engine.host, place, Probed::default());
    if cached.record.rebuild.is_some() || cached.record.frozen {
        return Ok(Vec::new());
    }
    let calls: Vec<_> = calls.iter().filter_map(|queued| queued.call.as_ref()).collect();
    let committed = decide_each(&mut tx, &calls).await?;
    if !tx.has_timer_due() {
        return Ok(committed);
    }

    // The timers run in memory only. Whoever next writes runs them again, to the same effect.
    tx.reachable_since = tx.now;
    let settled = run::settle_due(&mut tx).await;
    tx.view.check()?;
    let mut settled = match settled {
        Ok(true) if !tx.purged => decide_each(&mut tx, &calls).await?.into_iter(),
        _ => Vec::new().into_iter(),
    };
    let choose = |(call, committed): (&&Call, Option<Outcome>)| {
        choose(call.request(), committed?, settled.next().flatten())
    };
    Ok(calls.iter().zip(committed).map(choose).collect())
}

/// `None` for each call that fails, or that has something to write.
async fn decide_each(tx: &mut Tx<'_>, calls: &[&Call]) -> Result<Vec<Option<Outcome>>, StoreError> {
    let mut outcomes = Vec::new();
    for &call in calls {
        let before = tx.savepoint();
        let outcome = call.clone().decide_without_stamp(tx).await.ok();
        tx.view.check()?;
        let has_written = tx.view.savepoint() > before.writes || tx.purged;
        outcomes.push(if has_written { None } else { outcome });
        tx.roll_back(&before);
    }
    Ok(outcomes)
}

/// Picks between a read's answers before and after the due timers. A message or an event that a
/// timer has only made in memory may get another id later, and so is never shown.
fn choose(request: &Request, committed: Outcome, settled: Option<Outcome>) -> Option<Outcome> {
    use Request::{CheckEdits, ReadEvents};
    match (request, settled) {
        (ReadEvents(_), _) | (CheckEdits(_), None) => Some(committed),
        (_, Some(settled)) if settled.response == committed.response => Some(committed),
        (_, Some(settled)) if run::shows_only_state(request) => {
            Some(Outcome { response: settled.response, ..committed })
        }
        _ => None,
    }
}
