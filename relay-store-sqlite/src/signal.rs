//! Telling other processes at once that there has been a commit.
//!
//! A committer opens and closes the `-turn` file, which writes nothing, and inotify reports that to
//! whoever watches it. A committer that is killed first closes the file by dying.

#[cfg(not(target_os = "linux"))]
pub(crate) use elsewhere::{Signals, send};
#[cfg(target_os = "linux")]
pub(crate) use linux::{Signals, send};

#[cfg(target_os = "linux")]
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

#[cfg(not(target_os = "linux"))]
mod elsewhere {
    use std::{io, path::Path, time::Duration};

    pub(crate) fn send(_: &Path) {}

    pub(crate) enum Signals {}

    impl Signals {
        pub(crate) fn of(_: &Path) -> io::Result<Self> {
            Err(io::ErrorKind::Unsupported.into())
        }

        pub(crate) fn wait(&self, _: Duration) -> bool {
            match *self {}
        }
    }
}
