//! What a feature declares, so that code which knows no feature can look after it.

use relay_protocol::Error;

use super::{
    chores::{Chore, ChoreRecord},
    pruning::{History, Pass},
    timers::{Rewind, Timer},
    tx::{BoxedResult, Tx},
};
use crate::{
    Result,
    port::{Key, Row, Table},
    tools::spec::Spec,
    view::{Cells, Findings, Record, Tie},
};

pub(crate) struct Feature {
    pub records: &'static [Kind],
    pub chores: &'static [ChoreKind],
    pub tools: &'static [Spec],
}

impl Feature {
    pub(crate) const EMPTY: Self = Self { records: &[], chores: &[], tools: &[] };
}

/// A kind of record that has a [`Record::DUE_AT`].
pub(crate) trait Timed: Record {
    /// Its time has come. It must be removed, or stored with another time or none.
    fn on_due(self, tx: &mut Tx<'_>) -> impl Future<Output = Result<()>> + Send;

    /// The same for one that cannot be read. Unless this removes it, its timer is set aside.
    fn on_due_damaged(
        _tx: &mut Tx<'_>,
        _key: Key,
        damage: Error,
    ) -> impl Future<Output = Result<()>> + Send {
        async { Err(damage) }
    }

    fn rewind(&mut self, rewind: Rewind);
}

type ByKey = for<'a, 'tx> fn(&'a mut Tx<'tx>, Key) -> BoxedResult<'a, ()>;

/// One kind of record, for code that handles them all alike.
pub(crate) struct Kind {
    pub table: &'static Table,
    pub ties: &'static [Tie],
    /// The cells that belong with a body, if it is a record of this kind.
    pub cells: fn(&str) -> serde_json::Result<Key>,
    /// What a record has to answer for, its timer included.
    pub check: fn(&str, &mut Findings<'_>),
    /// Removes the record with this key, if there is one.
    pub remove: ByKey,
    pub on_due: Option<ByKey>,
    pub rewind: Option<Rewinder>,
    pub sweep: Option<Sweep>,
    /// Removes those that have outlived a session which they name.
    pub sweep_leftovers: Option<Sweep>,
}

type Rewinder = for<'a, 'tx> fn(&'a mut Tx<'tx>, Key, Rewind) -> BoxedResult<'a, ()>;
type Sweep = for<'a, 'tx> fn(&'a mut Tx<'tx>, &'a mut Pass) -> BoxedResult<'a, ()>;

/// Lists kinds of record, each with what else it is: `timed`, `history` or `leftover`.
macro_rules! kinds {
    ($($record:ty $(: $($role:ident)&+)?),* $(,)?) => {
        &[$($crate::frame::Kind::of::<$record>()$($(.$role::<$record>())+)?.complete::<$record>()),*]
    };
}

pub(crate) use kinds;

impl Kind {
    pub(crate) const fn of<T: Record>() -> Self {
        Self {
            table: T::TABLE,
            ties: T::SESSIONS,
            cells: |body| Ok(serde_json::from_str::<T>(body)?.cells()),
            check: check::<T>,
            remove: |tx, key| Box::pin(remove::<T>(tx, key)),
            on_due: None,
            rewind: None,
            sweep: None,
            sweep_leftovers: None,
        }
    }

    pub(crate) const fn timed<T: Timed>(self) -> Self {
        Self {
            on_due: Some(|tx, key| Box::pin(on_due::<T>(tx, key))),
            rewind: Some(|tx, key, by| Box::pin(rewind::<T>(tx, key, by))),
            ..self
        }
    }

    pub(crate) const fn history<T: History>(self) -> Self {
        Self { sweep: Some(|tx, pass| Box::pin(pass.sweep::<T>(tx))), ..self }
    }

    pub(crate) const fn leftover<T: History>(self) -> Self {
        Self { sweep_leftovers: Self::of::<T>().history::<T>().sweep, ..self }
    }

    pub(crate) const fn complete<T: Record>(self) -> Self {
        assert!(T::DUE_AT.is_some() == self.on_due.is_some(), "list what can be due as timed");
        self
    }

    /// The cells that a stored row should have, unless it is damaged.
    pub(crate) fn cells_of(&self, row: &Row) -> Option<Key> {
        (self.cells)(&row.body).ok().filter(|cells| cells.starts_with(self.table.key_of(row)))
    }
}

fn check<T: Record>(body: &str, it: &mut Findings<'_>) {
    let Ok(record) = serde_json::from_str::<T>(body) else { return };
    record.check(it);
    if let Some(due_at) = T::DUE_AT.and_then(|due_at| due_at(&record)) {
        let key = Cells::of(&record.primary_key());
        it.needs(Timer::at(Timer::key_of(due_at, T::TABLE.name, &key)));
    }
}

async fn remove<T: Record>(tx: &mut Tx<'_>, key: Key) -> Result<()> {
    if let Some(record) = tx.get::<T>(key).await? {
        tx.remove(&record);
    }
    Ok(())
}

async fn on_due<T: Timed>(tx: &mut Tx<'_>, key: Key) -> Result<()> {
    match tx.need::<T>(key.clone()).await {
        // An upgrade may have left it a timer that it no longer has.
        Ok(record) if T::DUE_AT.and_then(|due_at| due_at(&record)).is_none() => Ok(()),
        Ok(record) => record.on_due(tx).await,
        Err(damage) => T::on_due_damaged(tx, key, damage).await,
    }
}

async fn rewind<T: Timed>(tx: &mut Tx<'_>, key: Key, by: Rewind) -> Result<()> {
    let mut record: T = tx.need(key).await?;
    record.rewind(by);
    tx.stage(record);
    Ok(())
}

pub(crate) struct ChoreKind {
    pub name: &'static str,
    pub run: for<'a, 'tx> fn(&'a mut Tx<'tx>, ChoreRecord) -> BoxedResult<'a, ()>,
}

impl ChoreKind {
    pub(crate) const fn of<C: Chore>() -> Self {
        Self { name: C::KIND, run: |tx, record| Box::pin(run_chore::<C>(tx, record)) }
    }
}

async fn run_chore<C: Chore>(tx: &mut Tx<'_>, record: ChoreRecord) -> Result<()> {
    let damaged = |_| crate::view::damaged(&format!("chores/{}", C::KIND));
    serde_json::from_value::<C>(record.state).map_err(damaged)?.run(tx).await
}
