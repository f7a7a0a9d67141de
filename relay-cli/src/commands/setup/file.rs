//! Changing a file that belongs to someone else: whole or not at all, and with a copy kept.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use relay_core::host::{Redactor, StandardRedactor};
use serde::Serialize;
use similar::{ChangeTag, TextDiff};
use tempfile::NamedTempFile;

use crate::{
    failure::{Failure, Outcome},
    input::{read_text, without_bom},
};

/// Claude Code keeps history in the file that lists its servers, so that one can be large.
const MAX_MIB: u64 = 128;

pub(super) struct ConfigFile {
    path: PathBuf,
    /// `None` if there is no such file yet.
    text: Option<String>,
    is_script: bool,
    keeps_copy: bool,
}

/// What a change does beyond giving the file its new text.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Edit,
    NewScript,
    /// Setup made the file, and nothing else has come into it.
    Removal,
    /// It is again what its first backup holds, which is then needless.
    Restoration,
}

#[derive(Serialize)]
pub(super) struct Change {
    pub path: PathBuf,
    pub changed: bool,
    pub backup: Option<PathBuf>,
    #[serde(skip)]
    before: Option<String>,
    #[serde(skip)]
    after: String,
    #[serde(skip)]
    kind: Kind,
    #[serde(skip)]
    keeps_copy: bool,
}

impl ConfigFile {
    pub(super) fn read(path: PathBuf) -> Outcome<Self> {
        let text = read(&path).map_err(|cause| Failure::file("read", &path, cause))?;
        Ok(Self { path, text, is_script: false, keeps_copy: true })
    }

    /// For a file that is the relay's own, or that it only adds one marked line to.
    pub(super) fn with_no_copy(self) -> Self {
        Self { keeps_copy: false, ..self }
    }

    /// It is made executable if it is new.
    pub(super) fn of_script(self) -> Self {
        Self { is_script: true, ..self }
    }

    pub(super) fn text(&self) -> &str {
        without_bom(self.text.as_deref().unwrap_or_default())
    }

    /// Takes out what `install` put in. Where nothing else has changed, no trace is left.
    pub(super) fn undo(
        self,
        install: impl Fn(&str) -> Result<String, String>,
        remove: impl Fn(&str) -> Result<String, String>,
    ) -> Outcome<Change> {
        let first = read(&first_backup(&self.path)).ok().flatten();
        let mut change = self.edit(&remove)?;
        // A backup that has the relay's entries was made by a later run, of a file that setup made.
        let original = first.filter(|text| remove(&plain(text)) == Ok(plain(text)));
        let left = plain(&change.after);
        match original {
            _ if !change.changed => {}
            Some(text)
                if install(&plain(&text)).and_then(|set_up| remove(&set_up)).as_ref()
                    == Ok(&left) =>
            {
                change.after = text;
                change.kind = Kind::Restoration;
            }
            None if left.chars().all(|c| c.is_whitespace() || "{}".contains(c))
                && !change.path.is_symlink() =>
            {
                change.after.clear();
                change.kind = Kind::Removal;
            }
            _ => {}
        }
        Ok(change)
    }

    /// `edit` sees no byte-order mark and no Windows line ends. The file keeps both.
    pub(super) fn edit(self, edit: impl Fn(&str) -> Result<String, String>) -> Outcome<Change> {
        let Self { path, text: before, is_script, keeps_copy } = self;
        let whole = before.as_deref().unwrap_or_default();
        let (bom, text) = whole.split_at(whole.len() - without_bom(whole).len());
        let plain = plain(text);
        let edited = edit(&plain).map_err(|problem| {
            Failure::invalid(format!("{}, {problem}. Nothing was changed", path.display()))
        })?;
        let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let changed = edited != plain;
        let after = format!("{bom}{}", edited.replace('\n', ending));
        let kind = if is_script && before.is_none() { Kind::NewScript } else { Kind::Edit };
        Ok(Change { path, changed, backup: None, before, after, kind, keeps_copy })
    }
}

fn plain(text: &str) -> String {
    without_bom(text).replace("\r\n", "\n")
}

fn first_backup(path: &Path) -> PathBuf {
    path.with_added_extension("relay.bak")
}

pub(super) fn is_executable(path: &Path) -> bool {
    #[cfg(unix)]
    return path.metadata().is_ok_and(|it| std::os::unix::fs::MetadataExt::mode(&it) & 0o100 != 0);
    #[cfg(not(unix))]
    path.exists()
}

fn read(path: &Path) -> io::Result<Option<String>> {
    match read_text(path, MAX_MIB) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound && !path.is_symlink() => Ok(None),
        text => text.map(Some),
    }
}

impl Change {
    pub(super) fn text_before(&self) -> &str {
        self.before.as_deref().unwrap_or_default()
    }

    pub(super) fn removes_file(&self) -> bool {
        self.kind == Kind::Removal
    }

    pub(super) fn save(&mut self) -> Outcome {
        let saved = match self.kind {
            _ if !self.changed => Ok(()),
            Kind::Removal => fs::remove_file(&self.path),
            Kind::Restoration => {
                self.replace().and_then(|()| fs::remove_file(first_backup(&self.path)))
            }
            Kind::Edit | Kind::NewScript => self.replace(),
        };
        saved.map_err(|cause| Failure::file("write", &self.path, cause))
    }

    fn replace(&mut self) -> io::Result<()> {
        // A link into a repository of dotfiles must stay a link.
        let target = self.path.canonicalize().unwrap_or_else(|_| self.path.clone());
        let new = beside(&target, &self.after)?;
        if let Some(before) = &self.before {
            let old = target.metadata()?;
            if old.permissions().readonly() {
                return Err(io::Error::other("it is read-only"));
            }
            new.as_file().set_permissions(old.permissions())?;
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                let _only_root_can = fchown(new.as_file(), Some(old.uid()), Some(old.gid()));
            }
            if self.keeps_copy && self.kind != Kind::Restoration {
                self.backup = Some(back_up(&self.path, before)?);
            }
        }
        #[cfg(unix)]
        if self.kind == Kind::NewScript {
            new.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        }
        if read(&self.path)? != self.before {
            return Err(io::Error::other("it has just changed; close the client and try again"));
        }
        Ok(new.persist(target).map(drop)?)
    }

    /// The lines that go and come. Their neighbours are left out, as they may hold keys.
    pub(super) fn difference(&self) -> Vec<String> {
        let before = self.before.as_deref().unwrap_or_default();
        let diff = TextDiff::from_lines(before, if self.changed { &self.after } else { before });
        let changes = diff.iter_all_changes().filter(|line| line.tag() != ChangeTag::Equal);
        let shown = |line: &str| StandardRedactor.redact(line).unwrap_or_else(|| line.to_owned());
        changes.map(|line| format!("{} {}", line.tag(), shown(line.value().trim_end()))).collect()
    }
}

/// A private file with this text, synced, in the folder of `path`.
fn beside(path: &Path, text: &str) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    Ok(file)
}

/// Never replaces an earlier backup, so the first still holds the file as it was before any setup.
fn back_up(path: &Path, text: &str) -> io::Result<PathBuf> {
    let numbered = (2..1_000).map(|number| format!("relay-{number}.bak"));
    for suffix in ["relay.bak".to_owned()].into_iter().chain(numbered) {
        let backup = path.with_added_extension(suffix);
        match read(&backup) {
            Ok(None) => {
                return Ok(beside(path, text)?.persist_noclobber(&backup).map(|_| backup)?);
            }
            Ok(Some(earlier)) if earlier == text => return Ok(backup),
            _ => {}
        }
    }
    Err(io::Error::other("it has too many backups; delete some"))
}
