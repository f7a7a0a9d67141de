//! Putting one workspace's rows in another's place, as a backup and a restore do.

use std::collections::BTreeMap;

use relay_protocol::{Error, ErrorCode};

use super::{
    Pages, Transfer,
    rewrite::{Existing, Rewrite},
};
use crate::{
    Result, Workspace,
    engine::Edit,
    features::restoring,
    format::{HeadRecord, Rebuild},
    frame::Tx,
    port::{Key, Read, Row, Table, Transaction, Write},
    view::{Cache, HeadState, View},
};

/// One revision of a workspace.
type Snapshot = (Box<dyn Transaction>, HeadRecord);

/// What a restore writes in place of the backup's own rows.
#[derive(Default)]
struct Amendments(BTreeMap<(&'static str, Key), Write>);

impl Amendments {
    fn new(writes: Vec<Write>) -> Self {
        let address = |write: &Write| match write {
            Write::Put(table, row) => (table.name, table.key_of(row).to_vec()),
            Write::Delete(table, key) => (table.name, key.clone()),
        };
        Self(writes.into_iter().map(|write| (address(&write), write)).collect())
    }

    fn covers(&self, table: &'static Table, row: &Row) -> bool {
        self.0.contains_key(&(table.name, table.key_of(row).to_vec()))
    }

    fn into_writes(self) -> Vec<Write> {
        self.0.into_values().collect()
    }
}

/// Makes `target`, which must not exist, an exact copy.
pub(super) async fn copy(target: &Workspace, source: &Workspace) -> Result<Transfer> {
    let (mut rows, head) = source.engine().snapshot(source.id()).await?;
    let rewrite = Rewrite::begin(target, Existing::Refuse).await?;
    let copied = async {
        let transfer = put_all(target, &rewrite, &mut *rows, &Amendments::default()).await?;
        rewrite.finish(Vec::new(), head.state, Some(&head.marks)).await?;
        Ok(transfer)
    };
    rewrite.give_up_unless(copied.await).await
}

pub(super) async fn restore(
    target: &Workspace,
    backup: &Workspace,
    keep_in: Option<&Workspace>,
) -> Result<Transfer> {
    // A backup that cannot be used holds up no one.
    drop(snapshot_of_backup(backup).await?);
    let rewrite = Rewrite::begin(target, Existing::Replace).await?;
    let restored = async {
        let held = target.engine().as_it_is(target.id()).await?.1.rebuild;
        // One that has begun is what an interrupted restore left, and that kept it.
        if let (Some(kept), Some(Rebuild::Restore { has_begun: false, .. })) = (keep_in, held) {
            copy(kept, target).await?;
        }
        let mut from = snapshot_of_backup(backup).await?;
        let mut undone = target.engine().as_it_is(target.id()).await?;
        let (amendments, state) = amend(target, &mut from, Some(&mut undone)).await?;
        // No row is removed only to be put back, so a restore that takes over finds who was revoked.
        remove_others(target, &rewrite, (&mut *undone.0, &mut *from.0), &amendments).await?;
        drop(undone);
        let transfer = put_all(target, &rewrite, &mut *from.0, &amendments).await?;
        rewrite.finish(amendments.into_writes(), state, None).await?;
        Ok(transfer)
    };
    rewrite.give_up_unless(restored.await).await
}

/// Amends a copy of a backup where it lies, for a store that then puts it in place by itself.
pub(super) async fn amend_in_place(copy: &Workspace, replaced: Option<&Workspace>) -> Result<()> {
    let mut from = snapshot_of_backup(copy).await?;
    let mut undone = match replaced {
        Some(replaced) => Some(replaced.engine().as_it_is(replaced.id()).await?),
        None => None,
    };
    let frozen = undone.as_ref().is_some_and(|(_, head)| head.frozen);
    let (amendments, state) = amend(copy, &mut from, undone.as_mut()).await?;
    drop(from);
    let writes = amendments.into_writes();
    let store = |head: &mut HeadRecord| {
        head.rebuild = None;
        head.frozen = frozen;
        head.state = state.clone();
        head.marks.lineage = None;
        Ok(Edit::Write(writes.clone()))
    };
    copy.engine().edit(copy.id(), store).await
}

async fn snapshot_of_backup(backup: &Workspace) -> Result<Snapshot> {
    backup.engine().finish_rebuild(backup.id()).await?;
    let (rows, head) = backup.engine().as_it_is(backup.id()).await?;
    let id = backup.id();
    if rows.head().is_none() {
        return Err(Error::new(ErrorCode::NotFound, format!("the backup has no workspace {id}")));
    }
    if !head.is_whole() {
        let message = format!("the backup was made while {id} was half imported or half restored");
        return Err(Error::new(ErrorCode::Invalid, message));
    }
    Ok((rows, head))
}

/// Runs the rule of restoring over the backup, and returns what it would write.
async fn amend(
    target: &Workspace,
    (backup, head): &mut Snapshot,
    undone: Option<&mut Snapshot>,
) -> Result<(Amendments, HeadState)> {
    let host = &target.engine().host;
    let limits = host.limits_in(target.id());
    let place = (target.id(), &*limits);
    let [mut cache, mut other_cache] = [Cache::default(), Cache::default()];
    let view = View::new(&mut **backup, &mut cache);
    let mut tx = Tx::new(view, head.state.clone(), host, place, Default::default());
    let mut undone = undone.map(|(rows, head)| {
        let view = View::new(&mut **rows, &mut other_cache);
        Tx::new(view, head.state.clone(), host, place, Default::default())
    });
    restoring::restore(&mut tx, undone.as_mut()).await?;
    undone.iter().try_for_each(|undone| undone.view.check())?;
    tx.count_bytes().await?;
    tx.view.check()?;
    Ok((Amendments::new(tx.view.into_writes()?), tx.head))
}

/// Removes the target's rows that the backup lacks.
async fn remove_others(
    target: &Workspace,
    rewrite: &Rewrite<'_>,
    (own, backup): (&mut dyn Transaction, &mut dyn Transaction),
    amendments: &Amendments,
) -> Result<()> {
    for &table in target.engine().format.tables {
        let mut pages = Pages::of(table, &table.key);
        while let Some(mut rows) = pages.next(own).await? {
            rows.retain(|row| !amendments.covers(table, row));
            let reads = rows.iter().map(|row| Read::get(table, table.key_of(row).to_vec()));
            let reads: Vec<_> = reads.collect();
            let found = if reads.is_empty() { Vec::new() } else { backup.load(&reads).await? };
            let lacking = reads.into_iter().zip(found).filter(|(_, found)| found.is_empty());
            let deletes = lacking.map(|(read, _)| Write::Delete(table, read.prefix));
            rewrite.write(deletes.collect()).await?;
        }
    }
    Ok(())
}

async fn put_all(
    target: &Workspace,
    rewrite: &Rewrite<'_>,
    source: &mut dyn Transaction,
    amendments: &Amendments,
) -> Result<Transfer> {
    let mut transfer = Transfer::default();
    for kind in &target.engine().format.kinds {
        let table = kind.table;
        let mut pages = Pages::of(table, &table.key);
        while let Some(mut rows) = pages.next(source).await? {
            for row in &rows {
                *transfer.records.entry(table.name.to_owned()).or_default() += 1;
                transfer.damaged += u64::from(kind.cells_of(row).is_none());
            }
            rows.retain(|row| !amendments.covers(table, row));
            rewrite.write(rows.into_iter().map(|row| Write::Put(table, row)).collect()).await?;
        }
    }
    Ok(transfer)
}
