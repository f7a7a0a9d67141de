//! `relay export` and `relay import`.

use std::{
    fs::{self, File},
    io::{self, IsTerminal, Read, Write},
    path::{Path, PathBuf},
};

use clap::Args;
use relay_core::{blocking::Workspace, upkeep::Transfer};

use super::{
    existing,
    interrupt::{self, Interruptible},
    progress::{Metered, Progress},
    records,
};
use crate::{
    context::Context,
    failure::{Failure, Outcome},
};

#[derive(Debug, Args)]
pub(crate) struct Export {
    /// The file to write, or - for standard output
    file: PathBuf,
    /// For a move: first make the workspace refuse every call, so that nothing is left behind
    #[arg(long)]
    freeze: bool,
}

#[derive(Debug, Args)]
pub(crate) struct Import {
    /// A file from `relay export`, or - for standard input
    file: PathBuf,
}

fn is_standard(file: &Path) -> bool {
    file.as_os_str() == "-"
}

impl Export {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let workspace = existing(context)?.workspace(context.workspace_id()?)?;
        let has_frozen_it = self.freeze && !workspace.freeze()?;
        let exported = self.write(context, &workspace);
        if exported.is_err() && has_frozen_it {
            workspace.thaw()?;
        }
        exported
    }

    fn write(&self, context: &Context, workspace: &Workspace) -> Outcome {
        if is_standard(&self.file) {
            if io::stdout().is_terminal() {
                return Err(Failure::invalid(
                    "an export is not for a terminal; name a file, or pipe it",
                ));
            }
            // Whatever reads the pipe may draw its own progress, as `relay import` does.
            let transfer = export(workspace, io::stdout(), Progress::hidden())?;
            warn_of_damage(context, &transfer);
            return Ok(());
        }
        let transfer = export_to_file(workspace, &self.file)?;
        let id = workspace.as_async().id();
        let file = self.file.display();
        report(
            context,
            &transfer,
            format!("Exported {} of {id} to {file}.", records(&transfer.records)),
        )
    }
}

fn export(workspace: &Workspace, to: impl Write + Send, progress: Progress) -> Outcome<Transfer> {
    Ok(workspace.export(Metered::new(to, "Exported", None, progress))?)
}

/// Writes a private file and moves it to `path`, so a failure spares the last export. On Linux it
/// has no name until then, and not even `kill -9` leaves it behind.
fn export_to_file(workspace: &Workspace, path: &Path) -> Outcome<Transfer> {
    let unwritable = |cause: io::Error| Failure::file("write", path, cause.kind());
    if let Ok(found) = fs::metadata(path) {
        if !found.is_file() {
            let device = File::options().write(true).open(path).map_err(unwritable)?;
            return export(workspace, device, Progress::new());
        }
        must_be_replaceable(path)?;
    }
    let target = path.canonicalize().or_else(|_| std::path::absolute(path)).map_err(unwritable)?;
    let stop = interrupt::watch()?;
    let mut draft = crate::private::draft(&target).map_err(unwritable)?;
    let exported =
        export(workspace, Interruptible { to: &mut draft, stop: &stop }, Progress::new());
    stop.check()?;
    let transfer = exported?;
    draft.commit().map_err(unwritable)?;
    Ok(transfer)
}

/// One slip of a name must not replace the store itself, or anything else that is not an export.
fn must_be_replaceable(path: &Path) -> Outcome {
    const START: &[u8] = br#"{"relay_export""#;
    let mut start = Vec::new();
    let read =
        File::open(path).and_then(|file| file.take(START.len() as u64).read_to_end(&mut start));
    read.map_err(|cause| Failure::file("read", path, cause))?;
    if !START.starts_with(&start) {
        let path = path.display();
        return Err(Failure::invalid(format!(
            "{path} exists and is not an export; name another file"
        )));
    }
    Ok(())
}

impl Import {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let (from, size): (Box<dyn Read + Send>, _) = if is_standard(&self.file) {
            (Box::new(io::stdin()), None)
        } else {
            let unreadable = |cause| Failure::file("read", &self.file, cause);
            let file = File::open(&self.file).map_err(unreadable)?;
            let found = file.metadata().map_err(unreadable)?;
            if found.is_dir() {
                return Err(unreadable(io::ErrorKind::IsADirectory.into()));
            }
            (Box::new(file), Some(found.len()))
        };
        let workspace = context.workspace()?;
        let transfer = workspace.import(Metered::new(from, "Imported", size, Progress::new()))?;
        let id = workspace.as_async().id();
        report(context, &transfer, format!("Imported {} into {id}.", records(&transfer.records)))
    }
}

fn report(context: &Context, transfer: &Transfer, summary: String) -> Outcome {
    warn_of_damage(context, transfer);
    context.output.data(transfer, |output| output.line(summary))
}

fn warn_of_damage(context: &Context, transfer: &Transfer) {
    if let damaged @ 1.. = transfer.damaged {
        context
            .output
            .remark(format!("Damaged, and copied as found: {damaged}. See `relay doctor`."));
    }
}
