//! The stored format, and its versions. Whatever a release has written must always stay readable:
//! add fields with `#[serde(default)]`, and change anything else only through an [`Upgrade`].

mod head;
mod third;

use std::sync::LazyLock;

pub(crate) use head::{HeadRecord, Marks, Rebuild};

use crate::{
    features,
    frame::Kind,
    port::{Key, Schema, Table},
    view::HeadState,
};

/// Rewrites one record for the next version, as any number of records. The head's state passes
/// through as [`Format::HEAD_STATE`].
///
/// A record that is moved may be met again in the same migration, and must then be left as it is.
pub(crate) type Upgrade = fn(Loose) -> Vec<Loose>;

/// A record of any version.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Loose {
    pub table: String,
    /// Its key, unless that is the key of the record that it was made from.
    pub moved_to: Option<Key>,
    pub body: serde_json::Value,
}

/// All that one program knows about what is stored.
pub(crate) struct Format {
    pub kinds: Vec<&'static Kind>,
    /// The kinds' tables, and those that only earlier versions filled.
    pub tables: &'static [&'static Table],
    /// The first leads from version 1 to version 2, and so on.
    pub upgrades: &'static [Upgrade],
}

/// The format that this program writes. The second version only added to the first.
pub(crate) static FORMAT: LazyLock<Format> =
    LazyLock::new(|| Format::new(&[|record| vec![record], third::upgrade]));

impl Format {
    pub(crate) const HEAD_STATE: &str = "#ledger";

    pub(crate) fn new(upgrades: &'static [Upgrade]) -> Self {
        let kinds: Vec<_> = features::kinds().collect();
        let tables = kinds.iter().map(|kind| kind.table).chain(third::RETIRED.iter().copied());
        Self { tables: Vec::from_iter(tables).leak(), kinds, upgrades }
    }

    pub(crate) fn version(&self) -> u32 {
        crate::text::count(self.upgrades.len() + 1)
    }

    pub(crate) fn schema(&self) -> Schema {
        Schema::new(self.version(), self.tables)
    }

    pub(crate) fn kind(&self, table: &str) -> Option<&'static Kind> {
        self.kinds.iter().copied().find(|kind| kind.table.name == table)
    }

    pub(crate) fn table(&self, name: &str) -> Option<&'static Table> {
        self.tables.iter().copied().find(|table| table.name == name)
    }

    /// Brings a record from version `from` to version `to`, or says `None` if that changes nothing.
    pub(crate) fn upgrade(
        &self,
        table: &str,
        body: &str,
        from: u32,
        to: u32,
    ) -> Option<Vec<Loose>> {
        let steps =
            self.upgrades.get((from as usize).checked_sub(1)?..(to as usize).checked_sub(1)?)?;
        if steps.is_empty() {
            return None;
        }
        let body = serde_json::from_str(body).ok()?;
        let before = vec![Loose { table: table.to_owned(), moved_to: None, body }];
        let mut after = before.clone();
        for step in steps {
            after = after.into_iter().flat_map(step).collect();
        }
        (after != before).then_some(after)
    }

    /// The head's state in this version.
    pub(crate) fn head_state(&self, json: &str, from: u32) -> serde_json::Result<HeadState> {
        let upgraded = self.upgrade(Self::HEAD_STATE, json, from, self.version());
        match upgraded.and_then(|mut records| records.pop()) {
            Some(state) => serde_json::from_value(state.body),
            None => serde_json::from_str(json),
        }
    }
}
