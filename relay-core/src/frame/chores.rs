//! Chores: work at a set time that belongs to no one record.

use relay_protocol::Timestamp;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{damage::OrSkip, timers::Timer, tx::Tx};
use crate::{
    Result,
    port::{Column, Key, Read, Table},
    view::{DueAt, IntoKey, Record},
};

pub(crate) trait Chore: Serialize + DeserializeOwned + Send + 'static {
    /// Part of the stored format.
    const KIND: &'static str;

    /// Tells it from others of its kind that may be set at the same time.
    fn subject(&self) -> &str {
        ""
    }

    fn run(self, tx: &mut Tx<'_>) -> impl Future<Output = Result<()>> + Send;
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ChoreRecord {
    pub kind: String,
    pub subject: String,
    pub due_at: Timestamp,
    pub state: serde_json::Value,
}

impl Record for ChoreRecord {
    const TABLE: &'static Table =
        &Table::new("chores", &[Column::text("kind"), Column::text("subject")], 2, &[]);
    const DUE_AT: Option<DueAt<Self>> = Some(|chore| Some(chore.due_at));

    fn cells(&self) -> Key {
        (&self.kind, &self.subject).key()
    }
}

/// Sets a chore, in place of any of its kind and subject.
pub(crate) async fn set<C: Chore>(tx: &mut Tx<'_>, due_at: Timestamp, chore: C) -> Result<()> {
    let subject = chore.subject().to_owned();
    let state = serde_json::json!(chore);
    tx.replace(ChoreRecord { kind: C::KIND.to_owned(), subject, due_at, state }).await
}

/// Sets the next step of long work. Calls wait behind due timers, so none sees the work half done.
pub(crate) async fn go_on(tx: &mut Tx<'_>, chore: impl Chore) -> Result<()> {
    set(tx, Timer::at_once(), chore).await
}

/// The read of the chore of this kind that has no subject.
pub(crate) fn at<C: Chore>() -> Read {
    ChoreRecord::at((C::KIND, ""))
}

pub(crate) async fn is_set<C: Chore>(tx: &mut Tx<'_>) -> Result<bool> {
    Ok(tx.get_shared::<ChoreRecord>((C::KIND, "")).await.or_skip()?.is_some())
}

pub(crate) async fn cancel<C: Chore>(tx: &mut Tx<'_>) -> Result<()> {
    if let Some(chore) = tx.get::<ChoreRecord>((C::KIND, "")).await.or_skip()? {
        tx.remove(&chore);
    }
    Ok(())
}
