//! Learning whom other engines' commits have concerned.

use relay_protocol::Event;

use crate::{
    Result,
    frame::{Tx, WakeSet},
    view::Record,
};

/// Whose waits the events after `seen` may have ended.
pub(crate) async fn concerned_since(tx: &mut Tx<'_>, seen: u64) -> Result<WakeSet> {
    let mut wake_set = WakeSet::default();
    if tx.head.last_event > seen {
        let page = tx.scan(Event::under((), 256).after(seen)).await?;
        page.records.iter().for_each(|event| wake_set.note(&event.kind));
        wake_set.everyone |= page.records.len() as u64 != tx.head.last_event - seen;
    }
    // Without a log, or with one that went back, there is no telling.
    wake_set.everyone |= tx.head.last_event == 0 || tx.head.last_event < seen;
    Ok(wake_set)
}
