//! `relay backup`, `restore`, `export`, `import`, `prune`, `doctor` and `workspaces`.

mod backup;
mod doctor;
mod interrupt;
mod moving;
mod progress;
mod prune;
mod workspaces;

use std::collections::BTreeMap;

pub(crate) use backup::{Backup, Restore};
pub(crate) use doctor::Doctor;
pub(crate) use moving::{Export, Import};
pub(crate) use prune::Prune;
use relay_core::blocking::Relay;
use relay_store_sqlite::SqliteOptions;
pub(crate) use workspaces::Workspaces;

use crate::{context::Context, failure::Outcome};

/// The relay over a store that is already there, so that a mistyped path is not taken for an empty one.
fn existing(context: &Context) -> Outcome<Relay> {
    context.must_be_local()?;
    Ok(context.relay_with(&SqliteOptions::new().create(false))?.into())
}

/// The total of some counts by table, in words.
fn records(by_table: &BTreeMap<String, u64>) -> String {
    match by_table.values().sum() {
        1_u64 => "1 record".to_owned(),
        total => format!("{total} records"),
    }
}
