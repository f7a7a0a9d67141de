//! Telling that a SQLite file has had no commit, without opening it as a database.

use std::{
    fs::{self, File},
    io::{ErrorKind, Read},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

/// The index of the log starts with two copies of a header, which every commit rewrites.
const HEADER: usize = 48;
const IS_READY: usize = 12;
const FRAMES: std::ops::Range<usize> = 16..20;

/// A text that is never the same again once another commit has ended, or `None` if there is no
/// telling just now.
///
/// It is only for a process that has no other copy of SQLite, whose locks would go as the index is closed.
pub(super) fn of(database: &Path) -> Option<String> {
    // The log first: a commit that has left it by then is in the file.
    let header = match fs::metadata(beside(database, "-wal")) {
        Ok(_) => Some(header(database)?),
        Err(cause) if cause.kind() == ErrorKind::NotFound => None,
        Err(_) => return None,
    };
    let file = fs::metadata(database).ok()?;
    let has_frames = header.is_some_and(|header| header[FRAMES] != [0; 4]);
    if !has_frames && is_too_fresh(file.modified().ok()?) {
        return None;
    }
    Some(format!("{header:?} {}", identity(&file)?))
}

fn beside(database: &Path, suffix: &str) -> PathBuf {
    let mut path = database.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}

fn header(database: &Path) -> Option<[u8; HEADER]> {
    let mut copies = [[0; HEADER]; 2];
    File::open(beside(database, "-shm")).ok()?.read_exact(copies.as_flattened_mut()).ok()?;
    (copies[0] == copies[1] && copies[0][IS_READY] != 0).then_some(copies[0])
}

/// Whether a later write could be given the same time. Some file systems keep only whole seconds.
fn is_too_fresh(written_at: SystemTime) -> bool {
    let since_1970 = written_at.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    let grain = Duration::from_millis(if since_1970.subsec_nanos() == 0 { 3_000 } else { 50 });
    !written_at.elapsed().is_ok_and(|age| age > grain)
}

#[cfg(unix)]
fn identity(file: &fs::Metadata) -> Option<String> {
    use std::os::unix::fs::MetadataExt;
    let times = [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()];
    Some(format!("{} {} {} {times:?}", file.dev(), file.ino(), file.len()))
}

/// Windows may not move a file's time until its writer has closed it.
#[cfg(not(unix))]
fn identity(_: &fs::Metadata) -> Option<String> {
    None
}
