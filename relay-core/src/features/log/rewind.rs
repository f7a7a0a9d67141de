//! Undoing what a clock did while it was fast: whatever it put off comes when it should have.
//!
//! What it brought on early has happened, and stays so.

use serde::{Deserialize, Serialize};

use super::timers;
use crate::{
    Result,
    features::{
        sessions,
        sessions::{Change, Found, records::Shelf},
    },
    frame::{Chore, Timer, Tx, chores, unless_damaged},
    view::{CLOCK_STEP, Cells, Record, is_from_a_fast_clock},
};

/// The most sessions of a shelf, or timers, that one step goes through.
const STEP: usize = 200;

/// Takes sessions that were seen in the future as seen now. Says whether it found any.
async fn rewind_sessions(tx: &mut Tx<'_>) -> Result<bool> {
    let mut found = Found::default();
    for shelf in [Shelf::Live, Shelf::Away, Shelf::People] {
        found.merge(sessions::on_shelf(tx, shelf, (Some(tx.now + CLOCK_STEP), None), STEP).await?);
    }
    for session in &mut found.sessions {
        session.rewind_stamps(tx.now);
        sessions::store(tx, session, Change::Quiet).await?;
    }
    Ok(!found.sessions.is_empty())
}

/// Moves the next few timers that the fast clock set. Says where to go on from.
async fn rewind_timers(tx: &mut Tx<'_>, after: &Cells) -> Result<Option<Cells>> {
    let after = after.in_table(Timer::TABLE).unwrap_or_default();
    let page = tx.scan(Timer::under((), STEP).after(after)).await?;
    for timer in page.records {
        if is_from_a_fast_clock(timer.set_at, tx.now) && timer.due_at > tx.now {
            unless_damaged!(tx, timers::rewind(tx, &timer));
        }
    }
    Ok(page.next.map(|key| Cells::of(&key)))
}

/// Goes on from after this timer's key.
#[derive(Serialize, Deserialize)]
pub(super) struct Rewinding {
    after: Cells,
}

impl Chore for Rewinding {
    const KIND: &'static str = "rewind";

    async fn run(self, tx: &mut Tx<'_>) -> Result<()> {
        let next = if rewind_sessions(tx).await? {
            Some(self.after)
        } else {
            rewind_timers(tx, &self.after).await?
        };
        match next {
            Some(after) => chores::go_on(tx, Self { after }).await,
            None => Ok(()),
        }
    }
}

/// Starts that work if the clock has just come back.
pub(crate) async fn begin_if_needed(tx: &mut Tx<'_>) -> Result<()> {
    if tx.head.clock.take_clock_step(tx.now) {
        tracing::warn!("the clock was fast and has gone back; stored times are being set right");
        chores::go_on(tx, Rewinding { after: Cells::default() }).await?;
    }
    Ok(())
}
