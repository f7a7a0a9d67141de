//! Pruning what the engine keeps on its own account.

use std::time::Duration;

use relay_protocol::{Event, Timestamp};

use super::records::{RequestRecord, SetAside};
use crate::{
    Result,
    frame::{History, Pass, Pruner, Tx, pruning::STEP_ROWS},
    port::Value,
    view::{Bookmark, IntoKey, Record},
};

/// How long a retry is recognised, whatever is pruned.
const REQUESTS_KEPT: Duration = Duration::from_secs(7 * 86_400);

/// Removes the start of the log and never more, so that what is left has no gap.
pub(crate) async fn prune_events(tx: &mut Tx<'_>, pass: &mut Pass) -> Result<()> {
    let dry_run = pass.pruner == Pruner::DryRun;
    let Some(after) = pass.start(Event::TABLE) else { return Ok(()) };
    let pruned = tx.head.pruned_event;
    // A dry run has removed nothing, so only its cursor says how far it has come.
    let from = match after.first() {
        Some(&Value::Int(seq)) if dry_run => pruned.max(seq.unsigned_abs()),
        _ => pruned,
    };
    let page = tx.scan(Event::under((), STEP_ROWS).after(from)).await?;
    let cutoff = pass.cutoff;
    let is_old = |event: &Event| event.at < cutoff;
    let old = page.records.iter().take_while(|event| is_old(event));
    let mut last = from;
    for event in old {
        // Those that are missing before it are damaged, or else a restore has undone them.
        let damaged = (event.seq - last - 1).min(page.damaged.len() as u64);
        (last + 1..=last + damaged).for_each(|seq| pass.delete::<Event>(tx, seq));
        pass.delete::<Event>(tx, event.seq);
        last = event.seq;
    }
    tx.head.pruned_event = last;
    // A damaged event has no time, so it goes with the first old one that follows it.
    let more = page.next.is_some() && last > from && page.records.iter().all(is_old);
    pass.next = more.then(|| Bookmark::new(Event::TABLE, &last.key()));
    Ok(())
}

impl History for RequestRecord {
    fn changed_at(&self) -> Timestamp {
        self.at
    }

    async fn prune(self, tx: &mut Tx<'_>, pass: &mut Pass) -> Result<()> {
        if self.at < tx.now - REQUESTS_KEPT {
            pass.remove(tx, &self);
        }
        Ok(())
    }
}

impl History for SetAside {
    fn changed_at(&self) -> Timestamp {
        self.at
    }

    async fn prune(self, tx: &mut Tx<'_>, pass: &mut Pass) -> Result<()> {
        pass.remove(tx, &self);
        Ok(())
    }
}
