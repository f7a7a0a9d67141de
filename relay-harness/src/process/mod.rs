//! What the system says about processes and, on Linux, the files that they have locked.

use std::collections::BTreeSet;
use std::fs;
use std::io::Read;
use std::path::Path;

use crate::Unreadable;
use crate::file::{Identity, Stamp};

/// Deeper than any real tree; it only ends a walk that races with the reuse of a pid.
const ANCESTORS: usize = 256;

const PAGE_BYTES: usize = 4_096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Process {
    parent: u32,
    /// When it started, in the system's own unit, which tells it from a later one with the same pid.
    pub(crate) started: i64,
}

#[cfg(all(target_os = "linux", not(feature = "portable")))]
mod linux;
#[cfg(any(not(target_os = "linux"), feature = "portable"))]
mod portable;

pub(crate) fn check_visible() -> Result<(), Unreadable> {
    let cause = "this system's processes cannot be seen";
    Process::live(std::process::id()).map(drop).ok_or(Unreadable::new(Path::new("/proc"), cause))
}

/// Whether a process is one of `roots` or descends from one.
pub(crate) fn is_under(pid: u32, roots: &BTreeSet<u32>) -> bool {
    let line = std::iter::successors(Some(pid), |&pid| Some(Process::live(pid)?.parent));
    line.take(ANCESTORS).take_while(|&pid| pid != 0).any(|pid| roots.contains(&pid))
}

/// The kernel's table of exclusive file locks. Trying a lock would also show whether it is held,
/// but could make its owner's own attempt fail.
pub(crate) struct Locks(Vec<Lock>);

#[derive(Debug, PartialEq, Eq)]
struct Lock {
    pid: u32,
    device: u64,
    inode: u64,
}

impl Locks {
    /// The kernel serves up to a page at a time and goes on by line number, so a lock that is
    /// released between two reads hides another's line. A short table is therefore taken in one
    /// read, and a longer one twice.
    pub(crate) fn read() -> Result<Self, Unreadable> {
        let path = Path::new("/proc/locks");
        let append_to = |table: &mut String| {
            let read = fs::File::open(path).and_then(|mut file| file.read_to_string(table));
            read.map_err(|cause| Unreadable::new(path, cause))
        };
        let mut table = String::with_capacity(2 * PAGE_BYTES);
        if append_to(&mut table)? > PAGE_BYTES / 2 {
            append_to(&mut table)?;
        }
        Ok(Self(table.lines().filter_map(Lock::parse).collect()))
    }

    /// The live process that holds a file.
    ///
    /// A long table can still miss a line, so the last known holder is asked directly before it is
    /// given up.
    pub(crate) fn holder(&self, path: &Path, last_known: Option<u32>) -> Option<u32> {
        let file = Stamp::at(path).ok()?.identity;
        // On btrfs and overlays the table names another device than `stat` does.
        let listed = self.0.iter().find(|lock| {
            lock.inode == file.inode && (lock.device == file.device || holds(lock.pid, file))
        });
        let pid = listed.map(|lock| lock.pid).or(last_known.filter(|&pid| holds(pid, file)))?;
        Process::live(pid).map(|_| pid)
    }
}

impl Lock {
    fn parse(line: &str) -> Option<Self> {
        // A process that only waits for the lock has "->" as a further field, and does not match.
        let fields: Vec<&str> = line.split_whitespace().collect();
        let [_, _, _, "WRITE", pid, file, ..] = fields[..] else { return None };
        let mut file = file.split(':');
        let mut hex = || u64::from_str_radix(file.next()?, 16).ok();
        let major = hex()?;
        let minor = hex()?;
        let device = (minor & 0xFF) | (major << 8) | ((minor & !0xFF) << 12);
        Some(Self { pid: pid.parse().ok()?, device, inode: file.next()?.parse().ok()? })
    }
}

fn holds(pid: u32, file: Identity) -> bool {
    let descriptors = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    descriptors
        .filter(|descriptor| Stamp::at(&descriptor.path()).is_ok_and(|open| open.identity == file))
        .map(|descriptor| format!("/proc/{pid}/fdinfo/{}", descriptor.file_name().display()))
        .filter_map(|info| fs::read_to_string(info).ok())
        .any(|info| info.lines().any(|line| line.starts_with("lock:") && line.contains("WRITE")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_granted_exclusive_lock_counts() {
        let held = Lock::parse("1: FLOCK  ADVISORY  WRITE 36 fe:101:21 0 EOF");
        assert_eq!(held, Some(Lock { pid: 36, device: 0x10_FE01, inode: 21 }));
        assert_eq!(Lock::parse("1: -> FLOCK  ADVISORY  WRITE 37 fe:00:21 0 EOF"), None);
        assert_eq!(Lock::parse("2: FLOCK  ADVISORY  READ 38 fe:00:21 0 EOF"), None);
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_held_lock_is_listed_while_another_comes_and_goes() {
        let [held, other] = [(); 2].map(|()| tempfile::NamedTempFile::new().unwrap());
        let is_listed = || Locks::read().unwrap().holder(held.path(), None).is_some();
        let misses = std::thread::scope(|scope| {
            // Taken on this thread, the two stand side by side in the table.
            held.as_file().lock().unwrap();
            let reader = scope.spawn(|| (0..500).filter(|_| !is_listed()).count());
            while !reader.is_finished() {
                other.as_file().lock().unwrap();
                other.as_file().unlock().unwrap();
            }
            reader.join().unwrap()
        });
        assert_eq!(misses, 0);
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_holder_that_the_table_skipped_is_still_found() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let empty = Locks(Vec::new());
        let me = Some(std::process::id());
        assert_eq!(empty.holder(file.path(), me), None);
        file.as_file().lock().unwrap();
        assert_eq!(empty.holder(file.path(), me), me);
    }
}
