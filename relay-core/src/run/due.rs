//! Firing timers. Every command first settles those that are due, so no result depends on ticking.

use relay_protocol::{Error, ErrorCode, EventKind};

use crate::{
    Result,
    features::{
        log::{materialisation, records::SetAside, rewind, timers},
        retention::lapses,
    },
    frame::{Timer, Tx, unless_damaged},
    port::{Key, Value},
    view::{Page, Record, WorkspacePhase},
};

/// The most timers that one commit settles.
const PER_COMMIT: usize = 64;

/// Runs due timers, in order. Returns whether commands may follow in the same commit.
pub(crate) async fn settle_due(tx: &mut Tx<'_>) -> Result<bool> {
    rewind::begin_if_needed(tx).await?;
    for _ in 0..PER_COMMIT {
        if tx.purged || tx.is_full() {
            return Ok(false);
        }
        if !tx.has_timer_due() {
            return Ok(true);
        }
        let mut first = tx.scan(Timer::under((), 1)).await?;
        tx.is_next_timer_stale = true;
        let key = first.next.take().unwrap_or_default();
        match Timer::due_at(&key) {
            Some(at) if at <= tx.now => fire(tx, key, first).await?,
            _ => tx.refresh_next_timer().await?,
        }
    }
    Ok(false)
}

async fn fire(tx: &mut Tx<'_>, key: Key, page: Page<Timer>) -> Result<()> {
    let due_at = Timer::due_at(&key).filter(|&at| at != Timer::at_once());
    tx.timer_lags.extend(due_at.map(|at| tx.now.since(at)));
    let name = key.last().map(Value::to_string).unwrap_or_default();
    tx.delete::<Timer>(key);
    let savepoint = tx.savepoint();
    let fired = async {
        for timer in page.whole()? {
            timers::fire(tx, &timer).await?;
        }
        materialisation::conclude(tx, &savepoint).await
    };
    if let Err(error) = fired.await {
        tx.view.check()?;
        tx.roll_back(&savepoint);
        set_aside(tx, name, &error).await?;
        materialisation::conclude(tx, &savepoint).await?;
    }
    Ok(())
}

async fn set_aside(tx: &mut Tx<'_>, name: String, error: &Error) -> Result<()> {
    debug_assert_eq!(error.code(), ErrorCode::Corrupt, "timer {name} refused: {error}");
    tracing::warn!(timer = name, %error, "a timer was set aside");
    tx.is_next_timer_stale = true;
    tx.emit(EventKind::TimerSetAside { timer: name.clone() });
    tx.replace(SetAside { name, at: tx.now, cause: error.to_string() }).await
}

/// Does the housekeeping that waits for a commit which has something else to write.
pub(crate) async fn tidy(tx: &mut Tx<'_>) -> Result<()> {
    let is_writing = tx.view.savepoint() > 0 && !tx.purged;
    let is_durable = tx.head.phase == WorkspacePhase::Durable;
    if !is_writing || !is_durable || tx.has_timer_due() || !lapses::may_be_due(tx) {
        return Ok(());
    }
    let savepoint = tx.savepoint();
    unless_damaged!(tx, Box::pin(lapses::step(tx)));
    materialisation::conclude(tx, &savepoint).await
}
