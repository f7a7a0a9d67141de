//! `relay backup` and `relay restore`. A backup of any store is one SQLite file.

use std::{
    fs,
    path::{Path, PathBuf},
};

use clap::Args;
use relay_core::{WorkspaceId, blocking};
use relay_store_sqlite::{Durability, SqliteOptions, SqliteStore};
use serde_json::json;
use tempfile::TempDir;

use super::{existing, interrupt, progress::Progress, workspaces::all};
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
    /// A file from `relay backup`. With --workspace only that one is restored
    file: PathBuf,
}

impl Backup {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        context.must_be_local()?;
        let location = context.store()?;
        let stop = interrupt::watch()?;
        let kept = if let Some(path) = location.file() {
            SqliteOptions::new().create(false).open(path)?.backup(&self.file)?
        } else {
            let folder = scratch_beside(&self.file)?;
            let scratch =
                SqliteOptions::new().one_machine(true).durability(Durability::ProcessCrash);
            let copy = scratch.open(folder.path().join("copy.db"))?;
            copy_all(&existing(context)?, &blocking::Relay::new(copy.clone()), &stop)?;
            copy.backup(&self.file)?
        };
        let mut summary = format!("Backed up {location} to {}.", self.file.display());
        if let Some(kept) = &kept {
            let kept = kept.display();
            summary += &format!(" The last backup has what the store lacks, and is now {kept}.");
        }
        let done = json!({"file": self.file, "replaced": kept});
        context.output.data(&done, |output| output.line(summary))
    }
}

impl Restore {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        context.must_be_local()?;
        let location = context.store()?;
        if let Location::Default(path) = &location {
            path.parent().map(make_private_folder).transpose()?;
        }
        crate::logging::start(tracing::level_filters::LevelFilter::WARN)?;
        let only = context.workspace_flag()?;
        let kept = match (location.file(), &only) {
            (Some(path), None) => SqliteStore::restore(&self.file, path)?,
            (path, _) => self.one_at_a_time(context, only.as_ref(), path.unwrap_or(&self.file))?,
        };
        let part = only.map(|id| format!("{id} in ")).unwrap_or_default();
        let mut summary = format!("Restored {part}{location} from {}.", self.file.display());
        match &kept {
            Some(kept) => summary += &format!(" What it held is now in {}.", kept.display()),
            None => summary += " If anyone was revoked since the backup, revoke them again.",
        }
        let done = json!({"file": self.file, "replaced": kept});
        context.output.data(&done, |output| output.line(summary))
    }

    /// Returns the file in which what was replaced is kept, if anything was.
    fn one_at_a_time(
        &self,
        context: &Context,
        only: Option<&WorkspaceId>,
        keep_beside: &Path,
    ) -> Outcome<Option<PathBuf>> {
        let folder = tempfile::tempdir()?;
        let backup = SqliteStore::copy_of(&self.file, folder.path().join("copy.db"))?;
        let backup = blocking::Relay::new(backup);
        let ids = only.map_or_else(|| all(&backup), |id| Ok(vec![id.clone()]))?;
        let store = blocking::Relay::from(context.relay()?);
        let name = SqliteStore::replaced_name(keep_beside);
        let kept = blocking::Relay::new(SqliteOptions::new().one_machine(true).open(&name)?);
        let mut progress = Progress::new();
        let restored = ids.iter().try_for_each(|id| {
            progress.show(|| format!("Restoring {id}"));
            store.workspace(id)?.restore(&backup.workspace(id)?, &kept.workspace(id)?).map(drop)
        });
        let is_empty = kept.workspaces(None, 1).is_ok_and(|all| all.is_empty());
        drop(kept);
        let unneeded = ["-queue", "-turn"].into_iter().chain(is_empty.then_some(""));
        for ending in unneeded {
            let mut path = name.clone().into_os_string();
            path.push(ending);
            let _it_does_no_harm = fs::remove_file(path);
        }
        if restored.is_err() && !is_empty {
            context.output.remark(format!("What was replaced so far is in {}.", name.display()));
        }
        restored?;
        Ok((!is_empty).then_some(name))
    }
}

fn scratch_beside(file: &Path) -> Outcome<TempDir> {
    let make = || {
        let file = std::path::absolute(file)?;
        tempfile::Builder::new().prefix("relay-backup-").tempdir_in(file.parent().unwrap_or(&file))
    };
    make().map_err(|cause| Failure::file("write", file, cause.kind()))
}

fn copy_all(from: &blocking::Relay, to: &blocking::Relay, stop: &interrupt::Stop) -> Outcome {
    blocking::block_on(to.as_async().prepare())?;
    let mut progress = Progress::new();
    for id in all(from)? {
        stop.check()?;
        progress.show(|| format!("Copying {id}"));
        match to.workspace(&id)?.replace_with(&from.workspace(&id)?) {
            // Its lone agent has left since it was listed.
            Err(error) if error.code() == relay_core::ErrorCode::NotFound => {}
            copied => drop(copied?),
        }
    }
    Ok(())
}
