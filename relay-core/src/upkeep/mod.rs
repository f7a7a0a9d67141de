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

mod copying;
mod doctor;
mod export;
mod import;
mod invariants;
mod line;
mod reader;
mod rewrite;
#[cfg(test)]
mod second_version;

use std::{collections::BTreeMap, io};

use serde::Serialize;

use crate::{
    Result, Workspace, blocking,
    engine::Edit,
    format::{FORMAT, HeadRecord},
    port::{Head, Index, Key, Read, Revision, Row, Table, Transaction},
    view::WorkspacePhase,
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
        export::run(self.engine(), self.id(), to).await
    }

    /// Creates this workspace, which must not exist, from an export of any name and from any store.
    ///
    /// Until the last line has been checked, calls to the workspace are `unavailable`. A file that
    /// is refused is `invalid`, names its line, and leaves nothing. What an import that was dropped
    /// or killed has written is removed by the next import, or by any call or tick a minute later.
    /// `from` is read on the thread that polls this.
    pub async fn import(&self, from: impl io::Read + Send) -> Result<Transfer> {
        import::run(self, from).await
    }

    /// Puts a copy of one revision of `source`, which may be on any store, in this workspace's place.
    ///
    /// If this workspace does not exist, the copy is exact, as for a backup. If it does, this is a
    /// [`restore`](Self::restore) that keeps nothing.
    pub async fn replace_with(&self, source: &Workspace) -> Result<Transfer> {
        if self.engine().as_it_is(self.id()).await?.0.head().is_none() {
            return copying::copy(self, source).await;
        }
        copying::restore(self, source, None).await
    }

    /// Takes this workspace back to `backup`, having first copied it to `keep_in`, which must not
    /// exist. The three may be on any stores.
    ///
    /// Members who have been revoked stay so, a token, a key or a generation that has been replaced
    /// stays dead, and no fence is given twice. Calls are `unavailable` meanwhile, so all that was
    /// confirmed is in `keep_in`. A failure before that copy is whole changes nothing. After a later
    /// one, or a kill, calls stay `unavailable` until a restore has been run to its end.
    pub async fn restore(&self, backup: &Workspace, keep_in: &Workspace) -> Result<Transfer> {
        copying::restore(self, backup, Some(keep_in)).await
    }

    /// Refuses every call from now on, as `unavailable`, so that nothing is written behind an export.
    /// Returns whether it was frozen already. An export of it is not frozen.
    pub async fn freeze(&self) -> Result<bool> {
        let was_frozen = self.engine().snapshot(self.id()).await?.1.frozen;
        self.engine().edit(self.id(), |head| Ok(set_frozen(head, true))).await?;
        Ok(was_frozen)
    }

    /// Undoes [`freeze`](Self::freeze).
    pub async fn thaw(&self) -> Result<()> {
        self.engine().edit(self.id(), |head| Ok(set_frozen(head, false))).await
    }

    /// Finishes any migration, so that the workspace can be read with no write.
    #[doc(hidden)]
    pub async fn migrate(&self) -> Result<()> {
        self.engine().finish_rebuild(self.id()).await
    }

    /// Does to this copy of a backup what a restore would, for a store that puts it in place by itself.
    #[doc(hidden)]
    pub async fn amend_to_replace(&self, replaced: Option<&Workspace>) -> Result<()> {
        copying::amend_in_place(self, replaced).await
    }

    /// Removes the workspace and all that it holds, for good. Its tokens and keys stop working.
    ///
    /// It takes many small commits, so other workspaces go on. Once the first is made no call sees the
    /// workspace again, and if this is dropped or killed, the next call or tick finishes the work.
    /// The name is then free: the host, or an agent that it vouches for, would start it afresh.
    pub async fn delete(&self) -> Result<()> {
        self.engine().delete(self.id()).await
    }

    /// Checks that every record can be read and that they agree with each other, as of one revision.
    pub async fn doctor(&self) -> Result<Diagnosis> {
        doctor::run(self.engine(), self.id()).await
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

    /// See [`Workspace::restore`].
    pub fn restore(&self, backup: &Self, keep_in: &Self) -> Result<Transfer> {
        blocking::block_on(self.as_async().restore(backup.as_async(), keep_in.as_async()))
    }

    /// See [`Workspace::freeze`].
    pub fn freeze(&self) -> Result<bool> {
        blocking::block_on(self.as_async().freeze())
    }

    /// See [`Workspace::thaw`].
    pub fn thaw(&self) -> Result<()> {
        blocking::block_on(self.as_async().thaw())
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

fn set_frozen(head: &mut HeadRecord, frozen: bool) -> Edit {
    if head.frozen == frozen || head.state.phase == WorkspacePhase::Absent {
        return Edit::Nothing;
    }
    head.frozen = frozen;
    Edit::Write(Vec::new())
}

/// Whether a backup in which a workspace has the head `old` can give way to one in which it has `new`.
#[doc(hidden)]
pub fn is_superseded(old: &Head, new: Option<&Head>) -> bool {
    let decode = |head| HeadRecord::decode(Some(head), Revision::INITIAL, &FORMAT).ok();
    let Some(earlier) = decode(old) else { return false };
    // A lone agent's workspace is meant to leave no trace.
    let has_nothing = earlier.state.phase != WorkspacePhase::Durable;
    let follows = new.and_then(decode).is_some_and(|new| new.is_whole() && new.follows(&earlier));
    has_nothing || follows || new == Some(old)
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
        if rows.len() >= read.limit
            && let Some(last) = rows.last()
        {
            // Going on from a key that the store cannot order would skip rows, or never end.
            let after = read.index.entry_of(last).filter(|after| *after > read.after);
            let name = crate::view::name(read.table, read.table.key_of(last));
            self.0 = Some(read.after(after.ok_or_else(|| crate::view::damaged(&name))?));
        }
        Ok(Some(rows))
    }
}
