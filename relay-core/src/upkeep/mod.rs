//! Moving a workspace between stores, and checking one. Pruning is a command: [`crate::Prune`].
//!
//! ```
//! use relay_core::{Open, Post, blocking::Relay};
//! use relay_store_memory::MemoryStore;
//!
//! let old = Relay::new(MemoryStore::new()).workspace("shop")?;
//! old.open(Open::new("my-harness", "c1"))?.call(Post::note("We are moving."))?;
//!
//! let mut file = Vec::new();
//! old.export(&mut file)?;
//! let new = Relay::new(MemoryStore::new()).workspace("shop")?;
//! new.import(file.as_slice())?;
//! assert!(new.doctor()?.problems.is_empty());
//! # Ok::<(), relay_core::Error>(())
//! ```

mod doctor;
mod export;
mod import;
mod invariants;
mod line;
mod reader;
#[cfg(test)]
mod second_version;

use std::{collections::BTreeMap, io};

use serde::Serialize;

use crate::{
    Result, Workspace, blocking,
    port::{Index, Key, Read, Row, Table, Transaction},
};

/// What an export wrote, or an import read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Transfer {
    /// How many records, by table.
    pub records: BTreeMap<String, u64>,
    /// How many of them cannot be read, and were carried over as they are.
    pub damaged: u64,
}

/// What a check of a workspace found.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// How many records were checked, by table.
    pub records: BTreeMap<String, u64>,
    /// The first 100 problems. A sound workspace has none.
    pub problems: Vec<Problem>,
    /// How many more there are.
    pub omitted: u64,
    /// What is amiss around the records, such as an engine with other limits than this one's.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// One broken invariant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Problem {
    /// The record's table and key, such as `messages/12`, or `head`.
    pub record: String,
    /// What is wrong, as a sentence that goes on from the record's name.
    pub fault: String,
}

impl Workspace {
    /// Writes one revision of the workspace as JSON Lines, while others go on using it.
    ///
    /// The export holds every message, and the hashes of tokens and keys. `to` is written on the
    /// thread that polls this, so an executor wants one that does not block for long.
    pub async fn export(&self, to: impl io::Write + Send) -> Result<Transfer> {
        export::run(&self.host.relay().engine, self.id(), to).await
    }

    /// Creates this workspace, which must not exist, from an export of any name and from any store.
    ///
    /// Until the last line has been checked, calls to the workspace are `unavailable`. A file that
    /// is refused is `invalid`, names its line, and leaves nothing. What an import that was dropped
    /// or killed has written is removed by the next import, or by any call or tick a minute later.
    /// `from` is read on the thread that polls this.
    pub async fn import(&self, from: impl io::Read + Send) -> Result<Transfer> {
        import::run(&self.host.relay().engine, self.id(), from).await
    }

    /// Puts a copy of one revision of `source`, which may be on any store, in this workspace's place.
    ///
    /// Both may be in use. Like an [`import`](Self::import) it takes many commits: if it fails or is
    /// killed after the first, this workspace is lost until it is run again.
    pub async fn replace_with(&self, source: &Workspace) -> Result<Transfer> {
        let from = (&source.host.relay().engine, source.id());
        import::copy(&self.host.relay().engine, self.id(), from).await
    }

    /// Removes the workspace and all that it holds, for good. Its tokens and keys stop working.
    ///
    /// It takes many small commits, so other workspaces go on. Once the first is made no call sees the
    /// workspace again, and if this is dropped or killed, the next call or tick finishes the work.
    /// The name is then free: the host, or an agent that it vouches for, would start it afresh.
    pub async fn delete(&self) -> Result<()> {
        self.host.relay().engine.delete(self.id()).await
    }

    /// Checks that every record can be read and that they agree with each other, as of one revision.
    pub async fn doctor(&self) -> Result<Diagnosis> {
        doctor::run(&self.host.relay().engine, self.id()).await
    }
}

impl blocking::Workspace {
    /// See [`Workspace::export`].
    pub fn export(&self, to: impl io::Write + Send) -> Result<Transfer> {
        blocking::block_on(self.as_async().export(to))
    }

    /// See [`Workspace::import`].
    pub fn import(&self, from: impl io::Read + Send) -> Result<Transfer> {
        blocking::block_on(self.as_async().import(from))
    }

    /// See [`Workspace::replace_with`].
    pub fn replace_with(&self, source: &Self) -> Result<Transfer> {
        blocking::block_on(self.as_async().replace_with(source.as_async()))
    }

    /// See [`Workspace::delete`].
    pub fn delete(&self) -> Result<()> {
        blocking::block_on(self.as_async().delete())
    }

    /// See [`Workspace::doctor`].
    pub fn doctor(&self) -> Result<Diagnosis> {
        blocking::block_on(self.as_async().doctor())
    }
}

/// A whole index, a page at a time.
struct Pages(Option<Read>);

impl Pages {
    fn of(table: &'static Table, index: &'static Index) -> Self {
        Self(Some(Read::scan(table, index, Key::new(), 500)))
    }

    async fn next(&mut self, store: &mut dyn Transaction) -> Result<Option<Vec<Row>>> {
        let Some(read) = self.0.take() else { return Ok(None) };
        let rows = store.load(std::slice::from_ref(&read)).await?.concat();
        if let Some(last) = rows.last().filter(|_| rows.len() >= read.limit) {
            // Going on from a key that the store cannot order would skip rows, or never end.
            let after = read.index.entry_of(last).filter(|after| *after > read.after);
            let name = crate::view::name(read.table, read.table.key_of(last));
            self.0 = Some(read.after(after.ok_or_else(|| crate::view::damaged(&name))?));
        }
        Ok(Some(rows))
    }
}
