//! Taking a timer to the record that it is for.

use relay_protocol::Error;

use crate::{
    Result, features,
    frame::{ChoreRecord, Kind, Rewind, Timed, Timer, Tx},
    port::Key,
    view,
    view::{IntoKey, Record},
};

fn unknown(table: &str, name: &str) -> Error {
    view::damaged(&view::name(Timer::TABLE, &(table, name).key()))
}

/// The kind and the key of the record that a timer is for.
pub(crate) fn subject_of(timer: &Timer) -> Result<(&'static Kind, Key)> {
    let kind = features::kinds().find(|kind| kind.table.name == timer.table);
    let subject = kind.and_then(|kind| Some((kind, timer.key.in_table(kind.table)?)));
    subject.ok_or_else(|| unknown(&timer.table, &timer.key.to_string()))
}

pub(crate) async fn fire(tx: &mut Tx<'_>, timer: &Timer) -> Result<()> {
    let (kind, key) = subject_of(timer)?;
    let on_due = kind.on_due.ok_or_else(|| unknown(&timer.table, &timer.key.to_string()))?;
    on_due(tx, key).await
}

pub(super) async fn rewind(tx: &mut Tx<'_>, timer: &Timer) -> Result<()> {
    let (kind, key) = subject_of(timer)?;
    let Some(rewind) = kind.rewind else { return Ok(()) };
    rewind(tx, key, Rewind { now: tx.now, by: timer.set_at.since(tx.now) }).await
}

impl Timed for ChoreRecord {
    async fn on_due(self, tx: &mut Tx<'_>) -> Result<()> {
        tx.remove(&self);
        let mut kinds = features::ALL.iter().flat_map(|feature| feature.chores);
        match kinds.find(|kind| kind.name == self.kind) {
            Some(kind) => (kind.run)(tx, self).await,
            None => Err(unknown(Self::TABLE.name, &self.kind)),
        }
    }

    fn rewind(&mut self, rewind: Rewind) {
        rewind.apply(&mut self.due_at);
    }
}
