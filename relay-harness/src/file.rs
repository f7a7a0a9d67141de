//! Opening, listing and recognising files that another program may be changing.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::Value;
use walkdir::WalkDir;

use crate::{Unreadable, json};

const DOCUMENT_BYTES: u64 = 1 << 20;

/// Tells a file from another that later takes its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Identity {
    pub(crate) device: u64,
    pub(crate) inode: u64,
    // File systems hand a freed inode straight to the next new file.
    created: Option<SystemTime>,
}

impl Identity {
    pub(crate) fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let (device, inode) = {
            use std::os::unix::fs::MetadataExt;
            (metadata.dev(), metadata.ino())
        };
        #[cfg(not(unix))]
        let (device, inode) = (0, 0);
        Self { device, inode, created: metadata.created().ok() }
    }
}

/// What shows, without reading it, that a file has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub(crate) identity: Identity,
    pub(crate) size: u64,
    pub(crate) modified: Option<SystemTime>,
}

impl Stamp {
    pub(crate) fn of(metadata: &Metadata) -> Self {
        let modified = metadata.modified().ok();
        Self { identity: Identity::of(metadata), size: metadata.len(), modified }
    }

    /// Refuses anything but a regular file, since opening a pipe would block for ever.
    pub(crate) fn at(path: &Path) -> io::Result<Self> {
        let metadata = fs::metadata(path)?;
        if metadata.is_file() {
            Ok(Self::of(&metadata))
        } else {
            Err(io::Error::other("it is not a regular file"))
        }
    }
}

pub(crate) fn open(path: &Path) -> io::Result<File> {
    Stamp::at(path)?;
    File::open(path)
}

/// Reads a small file that holds one JSON object. A missing file is `None`.
pub(crate) fn document(path: &Path) -> Result<Option<Value>, Unreadable> {
    let mut bytes = Vec::new();
    match open(path).and_then(|file| file.take(DOCUMENT_BYTES + 1).read_to_end(&mut bytes)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Unreadable::new(path, error)),
        Ok(size) if size as u64 > DOCUMENT_BYTES => Err(Unreadable::new(path, "it is over 1 MiB")),
        Ok(_) => json::object(&bytes).map(Some).map_err(|cause| Unreadable::new(path, cause)),
    }
}

/// Everything down to `depth` below a folder, in order of name. A missing folder is empty.
pub(crate) fn below(folder: &Path, depth: usize, unreadable: &mut Vec<Unreadable>) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for entry in WalkDir::new(folder).min_depth(1).max_depth(depth).follow_links(true) {
        match entry {
            Ok(entry) => paths.push(entry.into_path()),
            Err(error) => match (error.path().unwrap_or(folder), error.io_error()) {
                (_, Some(cause)) if cause.kind() == io::ErrorKind::NotFound => {}
                (path, Some(cause)) => unreadable.push(Unreadable::new(path, cause)),
                (path, None) => unreadable.push(Unreadable::new(path, "its links form a loop")),
            },
        }
    }
    paths.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    paths
}

/// The last part of a path, or nothing if it is not Unicode.
pub(crate) fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
