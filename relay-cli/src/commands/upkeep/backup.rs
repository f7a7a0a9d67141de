//! `relay backup` and `relay restore`. A backup of any store is one SQLite file.

use std::path::{Path, PathBuf};

use clap::Args;
use relay_core::{WorkspaceId, blocking};
use relay_store_sqlite::{Durability, SqliteOptions, SqliteStore};
use serde_json::json;
use tempfile::TempDir;

use super::{existing, interrupt, progress::Progress};
use crate::{
    context::Context,
    failure::{Failure, Outcome},
    store::{Location, make_private_folder},
};

#[derive(Debug, Args)]
pub(crate) struct Backup {
    /// The file to write
    file: PathBuf,
}

#[derive(Debug, Args)]
pub(crate) struct Restore {
    /// A file from `relay backup`
    file: PathBuf,
}

impl Backup {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        context.must_be_local()?;
        let location = context.store()?;
        let stop = interrupt::watch()?;
        if let Some(path) = location.file() {
            SqliteOptions::new().create(false).open(path)?.backup(&self.file)?;
        } else {
            let folder = scratch_beside(&self.file)?;
            let scratch = SqliteOptions::new().durability(Durability::ProcessCrash);
            let copy = scratch.open(folder.path().join("copy.db"))?;
            copy_all(&existing(context)?, &blocking::Relay::new(copy.clone()), || stop.check())?;
            copy.backup(&self.file)?;
        }
        let summary = format!("Backed up {location} to {}.", self.file.display());
        context.output.data(&json!({"file": self.file}), |output| output.line(summary))
    }
}

impl Restore {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        context.must_be_local()?;
        let location = context.store()?;
        let mut summary = format!("Restored {location} from {}.", self.file.display());
        let mut earlier = None;
        if let Location::Default(path) = &location {
            path.parent().map(make_private_folder).transpose()?;
        }
        if let Some(path) = location.file() {
            earlier = keep_what_is_there(path, &self.file);
            SqliteStore::restore(&self.file, path)?;
        } else {
            // Through a copy, which is checked, and may be upgraded without changing the backup.
            let folder = tempfile::tempdir()?;
            let copy = SqliteStore::restore(&self.file, folder.path().join("copy.db"))?;
            copy_all(&blocking::Relay::new(copy), &context.relay()?.into(), || Ok(()))?;
        }
        if let Some(earlier) = &earlier {
            summary += &format!(" What it held is now in {}.", earlier.display());
        }
        context
            .output
            .data(&json!({"file": self.file, "replaced": earlier}), |output| output.line(summary))
    }
}

/// Backs up a store that is about to be replaced, if it can still be read.
fn keep_what_is_there(store: &Path, backup: &Path) -> Option<PathBuf> {
    let mut name = store.as_os_str().to_owned();
    name.push("-replaced");
    let kept = PathBuf::from(name);
    // Restoring that very file undoes the last restore.
    if kept.canonicalize().ok() == backup.canonicalize().ok() {
        return None;
    }
    SqliteOptions::new().create(false).open(store).ok()?.backup(&kept).ok()?;
    Some(kept)
}

fn scratch_beside(file: &Path) -> Outcome<TempDir> {
    let make = || {
        let file = std::path::absolute(file)?;
        tempfile::Builder::new().prefix("relay-backup-").tempdir_in(file.parent().unwrap_or(&file))
    };
    make().map_err(|cause| Failure::file("write", file, cause.kind()))
}

fn copy_all(from: &blocking::Relay, to: &blocking::Relay, go_on: impl Fn() -> Outcome) -> Outcome {
    blocking::block_on(to.as_async().prepare())?;
    let mut progress = Progress::new();
    let mut after: Option<WorkspaceId> = None;
    loop {
        let mut page = blocking::block_on(from.as_async().workspaces(after, 1_000))?;
        for id in &page {
            go_on()?;
            progress.show(|| format!("Copying {id}"));
            match to.workspace(id)?.replace_with(&from.workspace(id)?) {
                // Its lone agent has left since it was listed.
                Err(error) if error.code() == relay_core::ErrorCode::NotFound => {}
                copied => drop(copied?),
            }
        }
        let Some(last) = page.pop() else { return Ok(()) };
        after = Some(last);
    }
}
