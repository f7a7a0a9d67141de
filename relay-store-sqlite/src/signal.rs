//! Telling other processes at once that there has been a commit.
//!
//! A committer opens and closes the `-turn` file, which writes nothing, and inotify reports that to
//! whoever watches it. A committer that is killed first closes the file by dying. Other systems
//! report only writes, so there a committer writes one byte of `-signal`.

#[cfg(all(target_os = "linux", not(feature = "portable")))]
pub(crate) use linux::{Signals, send};
#[cfg(any(not(target_os = "linux"), feature = "portable"))]
pub(crate) use portable::{Signals, send};

#[cfg(target_os = "linux")]
#[cfg_attr(feature = "portable", expect(dead_code))]
mod linux {
    use std::{fs::File, io, os::fd::OwnedFd, path::Path, time::Duration};

    use rustix::{
        event::{PollFd, PollFlags, Timespec, poll},
        fs::inotify::{self, CreateFlags, WatchFlags},
    };

    use crate::{file::sibling, write_lock};

    pub(crate) fn send(database: &Path) {
        let _a_poll_finds_it_anyway = File::open(sibling(database, write_lock::TURN));
    }

    pub(crate) struct Signals(OwnedFd);

    impl Signals {
        pub(crate) fn of(database: &Path) -> io::Result<Self> {
            write_lock::open_beside(database, write_lock::TURN)?;
            let events = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?;
            let closed = WatchFlags::CLOSE_NOWRITE | WatchFlags::CLOSE_WRITE;
            inotify::add_watch(&events, sibling(database, write_lock::TURN), closed)?;
            Ok(Self(events))
        }

        /// Whether there was a signal since the last call, or within `timeout`.
        pub(crate) fn wait(&self, timeout: Duration) -> bool {
            let timeout = Timespec::try_from(timeout).unwrap_or_default();
            let _the_read_tells = poll(&mut [PollFd::new(&self.0, PollFlags::IN)], Some(&timeout));
            rustix::io::read(&self.0, &mut [0_u8; 1_024]).is_ok()
        }
    }
}

#[cfg(any(not(target_os = "linux"), feature = "portable"))]
mod portable {
    use std::{
        fs::OpenOptions,
        io::{self, Write},
        path::Path,
        sync::mpsc::{Receiver, sync_channel},
        time::Duration,
    };

    use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};

    use crate::{file::sibling, write_lock};

    const SIGNAL: &str = "-signal";

    /// The first waiter makes the file.
    pub(crate) fn send(database: &Path) {
        let file = OpenOptions::new().write(true).open(sibling(database, SIGNAL));
        let _a_poll_finds_it_anyway = file.and_then(|mut file| file.write_all(b"."));
    }

    pub(crate) struct Signals {
        written: Receiver<()>,
        _watcher: RecommendedWatcher,
    }

    impl Signals {
        pub(crate) fn of(database: &Path) -> io::Result<Self> {
            write_lock::open_beside(database, SIGNAL)?;
            let (sender, written) = sync_channel(1);
            let tell = move |event: notify::Result<Event>| {
                if event.is_ok_and(|event| event.kind.is_modify()) {
                    let _one_is_enough = sender.try_send(());
                }
            };
            let mut watcher = notify::recommended_watcher(tell).map_err(io::Error::other)?;
            let file = sibling(database, SIGNAL);
            watcher.watch(&file, RecursiveMode::NonRecursive).map_err(io::Error::other)?;
            Ok(Self { written, _watcher: watcher })
        }

        /// Whether there was a signal since the last call, or within `timeout`.
        pub(crate) fn wait(&self, timeout: Duration) -> bool {
            self.written.recv_timeout(timeout).is_ok()
        }
    }
}
